"""Two corners of the region at which C differs in sign. They settle most random games.

With two players, all nm corner values cost O(nm). With more there are too many corners to try, so
large games try a sample. Small ones leave it to subdivision, which starts from every corner.
"""

import math
from collections.abc import Iterator

import numpy as np

from classify.games.numbers import ROUNDOFF, Floats, Indices
from classify.games.region import Profile, Region, uniform_profile
from classify.games.volume import local_payoffs, weighted_rate
from classify.verdict import decisions as words
from classify.verdict import rounding
from classify.verdict.decisions import Decision, Finding, Method, Proof, proof_in
from classify.verdict.exact_case import ExactCase
from classify.verdict.float_stack import FloatStack, variance_at
from classify.verdict.problem import Problem
from classify.verdict.rounding import FRAGILE

_MOST_TIED_CORNERS = 8
_SAMPLES = 24
_LEAST_PROFILES = 512


def corner_values(stack: Floats, alpha: float, beta: float) -> tuple[Floats, Floats]:
    """C/αβ at every corner of each game, and each game's error bound. α is nδ, and β is mδ."""
    n, m = stack.shape[2:]
    centred = stack - stack.mean(axis=3, keepdims=True)
    centred -= centred.mean(axis=2, keepdims=True)
    products = centred[:, 0] * centred[:, 1]
    rows, columns = products.mean(axis=2, keepdims=True), products.mean(axis=1, keepdims=True)
    values = -variance_at(rows.mean(axis=1, keepdims=True), rows, columns, products, alpha, beta)
    errors = rounding.centring_error(n, m, np.abs(stack).max(axis=(2, 3)).T)
    peaks = np.abs(centred).max(axis=(2, 3)).T
    return values, rounding.corner_error(peaks[0], errors[0], peaks[1], errors[1])


def _far_apart(stack: FloatStack, games: Indices) -> None:
    """Corners this far apart in sign also show that the paper's tests fail, and not narrowly."""
    stats, (alpha, beta) = stack.statistics, stack.widths[2:]
    gaps = (np.minimum(-stats.corners[0], stats.corners[1]) - stats.corner_error) * (alpha * beta)
    apart = gaps > 2 * FRAGILE * stats.sizes[0] * stats.sizes[1]
    stack.settle(games[apart[games]], words.INDEFINITE, words.CORNERS)


def _in_floats(stack: FloatStack, games: Indices) -> None:
    stats, (alpha, beta), problem = stack.statistics, stack.widths[2:], stack.problem
    # With whole payoffs and δ = p/q, MWU's C at a corner is a multiple of q⁻⁴.
    least_size = (1 / problem.delta.denominator) ** 4 / (alpha * beta) if problem.power == 1 else 0
    low, high = rounding.settled_signs(
        stats.corners.take(games, 1), stats.corner_error[games], least_size * stats.whole[games]
    )
    stack.settle(games[(low <= 0) & (high >= 0)], words.INDEFINITE, words.CORNERS)
    stack.give_up(games[np.isnan(low + high)])


def _first_points(case: ExactCase) -> Iterator[Profile]:
    region, shape = case.problem.region, case.problem.shape
    if case.problem.is_bimatrix:
        table, (error,) = corner_values(
            case.scaled.blocks[0].floats[None], *case.problem.widths[2:]
        )
        values = table.ravel()
        order = values.argsort(None, "stable")
        near_zero = order[np.abs(values[order]) <= error][:_MOST_TIED_CORNERS]
        for place in (order[0], order[-1], *near_zero):
            yield region.corner(divmod(int(place), shape[1]))
    yield uniform_profile(shape)
    # Unless C is identically 0, it is almost surely not 0 at a random point.
    random = np.random.default_rng(0)
    for _ in range(2):
        if case.witnesses.sign == 0:
            yield tuple(region.mixture(random.integers(1, 999, n).tolist()) for n in shape)


def try_corners(case: ExactCase) -> Finding | None:
    """Evaluate C at the extreme corners and a few more points, which also shows later methods the
    one sign that they could prove."""
    return case.refute(words.CORNERS, _first_points(case))


def opposite_corners(payoffs: Floats, problem: Problem) -> list[tuple[int, int] | None]:
    """For bimatrix games that floats decided: the corners, numbered by row and then by column,
    with the least and the greatest C; or None unless those plainly differ in sign."""
    (n, m), (alpha, beta) = problem.shape, problem.widths[2:]
    if problem.power.denominator > 1:
        return [None] * len(payoffs)  # Tsallis witnesses need their weights, which are exact work.
    values, errors = corner_values(payoffs, alpha, beta)
    values = values.reshape(-1, n * m)
    clear = np.minimum(-values.min(axis=1), values.max(axis=1)) > errors
    ends = zip(values.argmin(axis=1).tolist(), values.argmax(axis=1).tolist(), strict=True)
    return [pair if is_clear else None for pair, is_clear in zip(ends, clear.tolist(), strict=True)]


def _prove(case: ExactCase, _: Decision) -> Proof:
    (ends,) = opposite_corners(case.normal_form.payoffs[None], case.problem)
    if ends is None:
        return proof_in(try_corners(case))
    low, high = (case.problem.region.corner(divmod(end, case.game.shape[1])) for end in ends)
    return {"kind": "witnesses", "low": low, "high": high}


def _rate_error(payoffs: Floats) -> float:
    """The error of C at a profile, computed in floats from the local games."""
    shape, sizes = payoffs.shape[1:], np.abs(payoffs).reshape(len(payoffs), -1).max(axis=1)
    # C is a sum, over the pairs, of four averages of products of their payoffs.
    roundings = sum(4 * n + 12 for n in shape) + len(shape) ** 2
    errors = roundings * ROUNDOFF * sizes
    return float(
        8 * np.triu(rounding.product_error(sizes[:, None], errors[:, None], sizes, errors), 1).sum()
    )


def _opposite_samples(payoffs: Floats, region: Region) -> tuple[Profile, Profile] | None:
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


def _sample_in_floats(stack: FloatStack, games: Indices) -> None:
    if math.prod(stack.problem.shape) < _LEAST_PROFILES:
        return
    # A potential game's C is nowhere positive.
    for index in games[~stack.out.potential[games]]:
        if _opposite_samples(stack.payoffs[index], stack.problem.region):
            stack.settle(index, words.INDEFINITE, words.CORNERS)


def _prove_by_sample(case: ExactCase, _: Decision) -> Proof:
    profiles = _opposite_samples(case.normal_form.payoffs, case.problem.region)
    assert profiles is not None
    return {"kind": "witnesses", "low": profiles[0], "high": profiles[1]}


FAR_APART = Method(
    (words.CORNERS,), applies=lambda problem: problem.is_bimatrix, in_floats=_far_apart
)
METHOD = Method(
    (words.CORNERS,),
    applies=lambda problem: problem.is_bimatrix and problem.power != 0,
    in_floats=_in_floats,
    prove=_prove,
    exactly=try_corners,
)
SAMPLED = Method(
    (words.CORNERS,),
    applies=lambda problem: not problem.is_bimatrix and problem.power != 0,
    in_floats=_sample_in_floats,
    prove=_prove_by_sample,
    exactly=try_corners,
    group_size=lambda problem: 16 if math.prod(problem.shape) >= _LEAST_PROFILES else 2**20,
)
