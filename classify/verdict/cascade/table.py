"""The order of the methods, which the float pass, the exact pass and certificates all follow."""

from functools import lru_cache

from classify.verdict.cascade.method import Method
from classify.verdict.methods import (
    constant,
    corner_bound,
    corners,
    curved_subdivision,
    domination,
    lp,
    neutral,
    payment,
    sampled_corners,
    semidefinite,
    subdivision,
    witness_search,
)
from classify.verdict.settings import Problem

# Cheapest first, but the paper's tests come early, since every result reports them.
CASCADE = (
    corners.FAR_APART,
    neutral.TRIVIAL_PAYOFFS,
    domination.METHOD,
    lp.METHOD,
    constant.METHOD,
    corners.METHOD,
    sampled_corners.METHOD,
    corner_bound.METHOD,
    neutral.CANCELLING_PAIRS,
    witness_search.FLAT_POINTS,
    payment.METHOD,
    curved_subdivision.METHOD,
    subdivision.METHOD,
    witness_search.DESCENT,
    subdivision.IN_FRACTIONS,
    semidefinite.METHOD,
)

LOOSE_CODES = frozenset(code for method in CASCADE if method.loose for code in method.codes)


@lru_cache(maxsize=256)
def methods_for(problem: Problem) -> tuple[Method, ...]:
    return tuple(method for method in CASCADE if method.applies(problem))
