"""Proving in floats that a basis is a simple vertex of a best-reply polytope {y ≥ 0 : Py ≤ 1}.

At a simple vertex, every basic variable is above 0. A `basis` has a flag for each variable, and
`space` holds the arrays to work in: P, a tableau with its `basic` and `free`, and the point y.
"""

from typing import Any

import numpy as np

from classify.compiled.kernel import helper
from classify.games.numbers import ROUNDOFF, Floats
from classify.outlook.kernels.simplex import (
    EXACT_LIMIT,
    Flags,
    Indices,
    pivot,
    read_point,
    start_at_origin,
)
from classify.verdict.rounding import UNDERFLOW


def vertex_space(n: int, m: int) -> tuple[Any, ...]:
    basic, free = np.empty(n, np.int64), np.empty(m, np.int64)
    return np.empty((n, m)), np.empty((n + 1, m + 1)), basic, free, np.empty(m)


@helper
def make_positive(payoffs: Floats, matrix: Floats) -> tuple[float, float]:
    """Write P, which has the same best replies and lies in [1, 2].

    Returns its unit, and the `noise` of a weighted sum of its entries: for each unit of weight, a
    bound on P's own error and on the rounding of the sum.
    """
    n, m = payoffs.shape
    unit = size = 0.0
    for column in range(m):
        least = payoffs[0, column]
        for row in range(n):
            least = min(least, payoffs[row, column])
        for row in range(n):
            matrix[row, column] = payoffs[row, column] - least
            unit, size = max(unit, matrix[row, column]), max(size, abs(payoffs[row, column]))
    for row in range(n):
        for column in range(m):
            matrix[row, column] = matrix[row, column] / unit + 1
    error = (2 * ROUNDOFF * size + UNDERFLOW) / unit + 8 * ROUNDOFF
    return unit, error + 4 * (m + 2) * ROUNDOFF


@helper
def _move_to(basis: Flags, matrix: Floats, tableau: Floats, basic: Indices, free: Indices) -> float:
    """Pivot from the origin to a vertex. Returns the determinant of its tight rows and columns."""
    n, m = matrix.shape
    for row in range(n):
        for column in range(m):
            tableau[row, column] = matrix[row, column]
    start_at_origin(tableau, basic, free)
    determinant = 1.0
    for column in range(m):
        if basis[column]:
            best = -1
            for row in range(n):
                must_leave = not basis[basic[row]]
                if must_leave and (
                    best < 0 or abs(tableau[row, column]) > abs(tableau[best, column])
                ):
                    best = row
            determinant *= pivot(tableau, basic, free, best, column)
    return determinant


@helper
def _inverse_norm(
    matrix: Floats, noise: float, tableau: Floats, basic: Indices, free: Indices
) -> float:
    """A bound on ‖M⁻¹‖∞, where M is the true P on the tight rows and the played columns.

    The tableau holds an approximate inverse R, and ‖I − RM‖ ≤ ½ gives ‖M⁻¹‖ ≤ 2‖R‖.
    """
    n, m = matrix.shape
    norm = 0.0
    for row in range(n):
        if basic[row] < m:
            size = miss = 0.0
            for k in range(m):
                if free[k] >= m:
                    size += abs(tableau[row, k])
            for other in range(n):
                if basic[other] < m:
                    entry = -1.0 if other == row else 0.0
                    for k in range(m):
                        if free[k] >= m:
                            entry += tableau[row, k] * matrix[free[k] - m, basic[other]]
                    miss += abs(entry) + (size + 1) * noise
            if not miss < 0.25:
                return np.inf
            norm = max(norm, size)
    return 2 * norm


@helper
def _is_simple_vertex(
    basis: Flags, matrix: Floats, point: Floats, norm: float, noise: float
) -> bool:
    """Whether every basic variable is certainly above 0 at the true vertex near `point`."""
    n, m = matrix.shape
    least_weight, least_slack, residual, total = np.inf, np.inf, 0.0, 0.0
    for column in range(m):
        total += point[column]
        if basis[column]:
            least_weight = min(least_weight, point[column])
    for row in range(n):
        slack = 1.0
        for column in range(m):
            slack -= matrix[row, column] * point[column]
        if basis[m + row]:
            least_slack = min(least_slack, slack)
        else:
            residual = max(residual, abs(slack))
    slack_noise = (total + 1) * noise
    distance = 2 * norm * (residual + slack_noise)
    clear = least_weight > distance and least_slack > 3 * m * distance + slack_noise
    return clear and total < 2 and noise < 0.25


@helper
def visit(basis: Flags, noise: float, space: Any) -> tuple[bool, float]:
    """Solve for the point afresh. Returns whether it is a simple vertex, and its determinant."""
    matrix, tableau, basic, free, point = space
    determinant = _move_to(basis, matrix, tableau, basic, free)
    read_point(tableau, basic, point)
    norm = _inverse_norm(matrix, noise, tableau, basic, free)
    return _is_simple_vertex(basis, matrix, point, norm, noise), determinant


@helper
def mark_best_replies(payoffs: Floats, weights: Floats, replies: Flags) -> int:
    """For whole payoffs and weights: how many more rows are best replies than columns are played.

    It is exact. Where it cannot be, no row is marked and the answer is not above 0.
    """
    best, played, found = -np.inf, 0, 0
    for row in range(len(payoffs)):
        best = max(best, _exactly_earned(payoffs[row], weights))
    for weight in weights:
        played += weight > 0
    for row in range(len(payoffs)):
        replies[row] = played > 0 and _exactly_earned(payoffs[row], weights) == best < np.inf
        found += replies[row]
    return found - played


@helper
def _exactly_earned(payoffs: Floats, weights: Floats) -> float:
    """∞ if the sum is too large to be exact."""
    earned = size = 0.0
    for k in range(len(weights)):
        earned += weights[k] * payoffs[k]
        size += weights[k] * abs(payoffs[k])
    return earned if size < EXACT_LIMIT else np.inf
