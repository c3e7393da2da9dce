"""OMWU converges in a strategically zero-sum game if ε₁ε₂·r(A)·r(B) < ¼.

The argument is the usual one for optimistic mirror descent, with the players' Kullback-Leibler
divergences from an equilibrium weighted t to 1. An equilibrium of largest support keeps play off
the faces that matter, and strict complementarity makes the probability outside it summable.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from classify.outlook.cases import Case, Cases, Method, Obstacle, Work, allowance
from classify.outlook.contraction import compare_with_limit, row_pair_work
from classify.outlook.outlooks import (
    CONVERGES,
    LARGE_STEP,
    NOT_ZERO_SUM,
    OMWU_BOUND,
    OUT_OF_BUDGET,
    TOO_CLOSE,
)
from classify.outlook.zero_sum import zero_sum_in_floats, zero_sum_weight
from classify.verdict.decisions import Proof
from classify.verdict.lp import enclose, trivial_distance
from classify.verdict.rounding import UNDERFLOW, radius_error

_LIMIT = Fraction(1, 4)


def _in_floats(cases: Cases) -> Any:
    zero_sum, not_zero_sum, _ = zero_sum_in_floats(cases.payoffs, cases.whole)
    reasons, shape = np.where(not_zero_sum, NOT_ZERO_SUM, TOO_CLOSE), cases.payoffs.shape[2:]
    if row_pair_work(shape) > allowance(cases.budget):
        reasons[zero_sum] = OUT_OF_BUDGET
    elif zero_sum.any():
        chosen = cases.only(np.flatnonzero(zero_sum))
        radii = trivial_distance(chosen.payoffs.reshape(-1, *shape)).r.reshape(-1, 2)
        sizes = abs(chosen.payoffs).max(axis=(2, 3))
        errors = radius_error(min(shape), 2 * sizes) + UNDERFLOW
        reasons[zero_sum] = compare_with_limit(chosen, radii, errors, float(_LIMIT), OMWU_BOUND)
    return reasons


def _step_limit(case: Case) -> Fraction:
    first, second, denominator = case.matrices()
    weight = zero_sum_weight(first, second)
    Work(case.budget).spend(row_pair_work(first.shape))
    return _LIMIT / (weight * enclose(first, denominator, "cycle").high ** 2)


def _prove(case: Case) -> Proof:
    first, second, denominator = case.matrices()
    weight, work = zero_sum_weight(first, second), Work(case.budget)
    # r(B) = t·r(A), because B differs from −tA by a trivial matrix.
    factor = case.step_sizes[0] * case.step_sizes[1] * weight
    work.spend(row_pair_work(first.shape))
    radius = enclose(first, denominator, "cycle")
    if factor * radius.low**2 < _LIMIT <= factor * radius.high**2:
        work.spend_exactly(20 * row_pair_work(first.shape))
        radius = enclose(first, denominator, None)
    if factor * radius.high**2 >= _LIMIT:
        raise Obstacle(LARGE_STEP)
    return {"weight": weight, "g": radius.row_terms, "h": radius.column_terms}


BY_OMWU_BOUND = Method(
    OMWU_BOUND,
    CONVERGES,
    "converges to an equilibrium from every start, {steps}",
    "The game is zero-sum, but for the players' units and for terms that leave the players' "
    "interaction as it is. In such a game optimism damps the cycles.",
    _in_floats,
    _prove,
    ("omwu",),
    step_limit=_step_limit,
)
