"""With three players or more: C at a few corners, in the hope of both signs.

There are too many corners to try them all. Small games skip this in floats, since subdivision
gives every corner's value at less cost.
"""

import math

import numpy as np

from classify.games.numbers import ROUNDOFF, Floats
from classify.games.region import Profile, Region
from classify.games.volume import local_payoffs, weighted_rate
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method
from classify.verdict.decisions import Decision, Proof
from classify.verdict.methods import corners
from classify.verdict.rounding import product_error
from classify.verdict.verdicts import CORNERS, INDEFINITE

_SAMPLES = 24
_LEAST_PROFILES = 512


def _rate_error(payoffs: Floats) -> float:
    """The error of C at a profile, computed in floats from the local games."""
    shape, sizes = payoffs.shape[1:], np.abs(payoffs).reshape(len(payoffs), -1).max(axis=1)
    # C is a sum, over the pairs, of four averages of products of their payoffs.
    roundings = sum(4 * n + 12 for n in shape) + len(shape) ** 2
    errors = roundings * ROUNDOFF * sizes
    return float(
        8 * np.triu(product_error(sizes[:, None], errors[:, None], sizes, errors), 1).sum()
    )


def _opposite_corners(payoffs: Floats, region: Region) -> tuple[Profile, Profile] | None:
    """A corner with C < 0 and one with C > 0, if floats show them among the samples."""
    random, error, by_sign = np.random.default_rng(0), _rate_error(payoffs), dict[bool, Profile]()
    for _ in range(_SAMPLES):
        corner = region.corner(random.integers(region.shape).tolist())
        mixtures = [np.array(mixture, np.float64) for mixture in corner]
        pairs = local_payoffs(payoffs, mixtures)
        value = sum(weighted_rate(u, v, mixtures[i], mixtures[k]) for i, k, (u, v) in pairs)
        if abs(value) > error:
            by_sign.setdefault(bool(value > 0), corner)
        if len(by_sign) == 2:
            return by_sign[False], by_sign[True]
    return None


def _in_floats(stack: FloatStack, games: Indices) -> None:
    if math.prod(stack.problem.shape) < _LEAST_PROFILES:
        return
    # A potential game's C is nowhere positive.
    for index in games[~stack.out.potential[games]]:
        if _opposite_corners(stack.payoffs[index], stack.problem.region):
            stack.settle(index, INDEFINITE, CORNERS)


def _prove(case: ExactCase, _: Decision) -> Proof:
    profiles = _opposite_corners(case.normal_form.payoffs, case.problem.region)
    assert profiles is not None
    return {"kind": "witnesses", "low": profiles[0], "high": profiles[1]}


METHOD = Method(
    (CORNERS,),
    applies=lambda problem: not problem.is_bimatrix and problem.power != 0,
    in_floats=_in_floats,
    prove=_prove,
    exactly=corners.evaluate,
    group_size=lambda problem: 16 if math.prod(problem.shape) >= _LEAST_PROFILES else 2**20,
)
