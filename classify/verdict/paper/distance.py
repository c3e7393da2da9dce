"""Eqn. (8): the distance r(M) from a matrix to the trivial matrices, in the max norm."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from classify.errors import InputError, one_of
from classify.games.decomposition import anchored
from classify.games.numbers import (
    Exacts,
    Floats,
    as_fractions,
    as_integers,
    read_numbers,
)
from classify.games.shapes import check_shape
from classify.games.volume import over_common_denominator
from classify.verdict.paper.cycles import Solution, solve_by_cycle, solve_stack
from classify.verdict.paper.lp_solvers import solve_by_cvxpy, solve_by_highs
from classify.verdict.paper.policy_iteration import Cycle, exact_limit
from classify.verdict.rounding import CLEAR, scaled

SOLVERS: dict[str, Callable[[Any], Solution]] = {
    "cycle": solve_by_cycle,
    "highs": solve_by_highs,
    "cvxpy": solve_by_cvxpy,
}
# A solver's answer is kept if its exact bounds agree this well; otherwise we solve exactly.
_AGREEMENT = Fraction(1, 10**6)


def lp_rate(main: Any, rest: Any, delta: Any) -> Any:
    """Theorem 11's rate, from a lower bound on the main part's radius and an upper on the rest."""
    return (delta * main - rest) * (delta * main + rest)


@dataclass(frozen=True)
class Enclosure:
    """Exact bounds on r(M): the cycle proves `low`, and the terms (g, h) prove `high`."""

    low: Fraction
    high: Fraction
    cycle: Cycle
    row_terms: list[Fraction]
    column_terms: list[Fraction]


def enclose(integers: Exacts, denominator: int, solver: str | None) -> Enclosure:
    """Bound r(integers/denominator) from a solver's answer, or with None find it exactly."""
    if integers.shape[0] > integers.shape[1]:
        wide = enclose(integers.T, denominator, solver)
        cycle = [(column, row) for row, column in reversed(wide.cycle)]
        return Enclosure(wide.low, wide.high, cycle, wide.column_terms, wide.row_terms)
    core = anchored(integers)
    if not core.any():
        solution, unit = Solution(np.zeros(len(core)), [(0, 0)]), 1
    elif solver is None:
        solution, unit = solve_by_cycle(as_fractions(core, 1)), 1
    else:
        floats, unit, _ = scaled(core)
        solution = SOLVERS[solver](floats)
    terms = [
        Fraction(g) * unit + row[0] for g, row in zip(solution.row_terms, integers, strict=True)
    ]
    enclosure = _check(integers, denominator, terms, solution.cycle)
    if enclosure.high - enclosure.low > _AGREEMENT * enclosure.high:
        return enclose(integers, denominator, None)
    return enclosure


def _check(integers: Exacts, denominator: int, terms: list[Fraction], cycle: Cycle) -> Enclosure:
    steps = zip(cycle, cycle[1:] + cycle[:1], strict=True)
    weight = sum(integers[j, k] - integers[following, k] for (j, k), (following, _) in steps)
    tops, unit = over_common_denominator(terms)
    # One column at a time, so that a large matrix's long integers are never all held.
    residuals = (column * unit - tops for column in integers.T)
    ranges = [(each.min(), each.max()) for each in residuals]
    whole = 2 * unit * denominator
    return Enclosure(
        Fraction(weight, 2 * len(cycle) * denominator),
        Fraction(max(high - low for low, high in ranges), whole),
        cycle,
        [term / denominator for term in terms],
        [Fraction(low + high, whole) for low, high in ranges],
    )


@dataclass(frozen=True, eq=False)
class TrivialDistance:
    """The optimum of Eqn. (8): |M[j, k] − g[j] − h[k]| ≤ r. A stack adds a leading axis to each."""

    r: Any
    g: Floats
    h: Floats


def trivial_distance(matrix: Any, solver: str = "cycle") -> TrivialDistance:
    """Solve Eqn. (8) for a matrix (n, m) or a stack (count, n, m).

    `solver` is `cycle`, `highs` or `cvxpy`. The answer is in floats, but r is 0 only for a matrix
    that is exactly trivial, and offsets and scale do not cost it its leading digits.

    >>> trivial_distance([[1, -1], [-1, 1]]).r
    1.0
    """
    solver = one_of("the solver", solver, SOLVERS)
    floats, fractions = read_numbers(matrix, "the matrix")
    if floats.ndim not in (2, 3):
        raise InputError(f"expected a matrix (n, m) or a stack (count, n, m); got {floats.shape}")
    n, m = floats.shape[-2:]
    check_shape((n, m))
    stack = floats.reshape(-1, n, m)
    if solver == "cycle" and fractions is None:
        r, g, h, unclear = _in_floats(stack)
    else:
        r, g, h = np.empty(len(stack)), np.empty((len(stack), n)), np.empty((len(stack), m))
        unclear = np.arange(len(stack))
    for index in unclear:
        exact = None if fractions is None else fractions.reshape(-1, n, m)[index]
        bounds = enclose(*as_integers(stack[index], exact), solver)
        r[index], g[index], h[index] = bounds.low, bounds.row_terms, bounds.column_terms
    return (
        TrivialDistance(r, g, h) if floats.ndim == 3 else TrivialDistance(float(r[0]), g[0], h[0])
    )


def _in_floats(stack: Floats) -> tuple[Floats, Floats, Floats, Any]:
    """r, g and h, and the indices of the matrices whose r drowns in rounding."""
    _, n, m = stack.shape
    answers = solve_stack(stack if n <= m else stack.swapaxes(1, 2))
    r, size = answers[:, -2], answers[:, -1]
    short, long = answers[:, : min(n, m)], answers[:, min(n, m) : n + m]
    small = np.flatnonzero(r < CLEAR * size)
    # On small integers every sum is exact.
    whole = (stack[small] % 1 == 0).all(axis=(1, 2)) & (
        size[small] * (n + m) < exact_limit(min(n, m))
    )
    return (r, *((short, long) if n <= m else (long, short)), small[~whole])
