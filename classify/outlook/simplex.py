"""The simplex method on the polytope {y ≥ 0 : Py ≤ 1} of a positive matrix P.

It comes in floats, whose findings the callers check, and in exact integers.

A tableau has a row for each of P's n rows and a column for each of its m columns. One more row
holds the objective Σy, and one more column the values. The variables are numbered: y first, then
the rows' slacks. `basic` names the variable of each row, and `free` that of each column.
"""

from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel, read_only
from classify.games.numbers import Exacts, Floats, Indices
from classify.outlook.cases import Work
from classify.verdict.rounding import largest_entry, scaled

_NEGLIGIBLE = 1e-11
# Floats hold every whole number up to this size.
EXACT_LIMIT = 2.0**53
# Up to this many payoffs, exact pivots are quicker than a guess in floats and its check.
_MOST_PIVOTED_ENTRIES = 100


@helper
def start_at_origin(matrix: Floats, tableau: Floats, basic: Indices, free: Indices) -> None:
    n, m = len(basic), len(free)
    for row in range(n):
        for column in range(m):
            tableau[row, column] = matrix[row, column]
        tableau[row, m], basic[row] = 1.0, m + row
    for column in range(m):
        tableau[n, column], free[column] = -1.0, column
    tableau[n, m] = 0.0


@helper
def pivot(tableau: Floats, basic: Indices, free: Indices, row: int, column: int) -> Any:
    """Exchange a row's variable with a column's. Returns the factor that the determinant gains."""
    entry = tableau[row, column]
    inverse = 1 / entry
    for k in range(tableau.shape[1]):
        tableau[row, k] *= inverse
    for other in range(tableau.shape[0]):
        if other != row:
            factor = tableau[other, column]
            for k in range(tableau.shape[1]):
                tableau[other, k] -= factor * tableau[row, k]
            tableau[other, column] = -factor * inverse
    tableau[row, column] = inverse
    basic[row], free[column] = free[column], basic[row]
    return entry


@helper
def leaving_row(tableau: Floats, column: int) -> int:
    """The ratio test: the row whose variable first falls to 0 as the column's rises, or −1."""
    best, value, slope = -1, 1.0, 0.0
    for row in range(tableau.shape[0] - 1):
        entry = tableau[row, column]
        if entry > _NEGLIGIBLE and tableau[row, -1] * slope < value * entry:
            best, value, slope = row, tableau[row, -1], entry
    return best


@helper
def maximize(
    tableau: Floats, basic: Indices, free: Indices, enough: float, most_pivots: int
) -> tuple[int, float]:
    """Raise Σy until it is greatest or exceeds `enough`. Returns the pivots and the determinant."""
    pivots, determinant = 0, 1.0
    # Ties can make the method cycle, so it stops well after it would usually have finished.
    most_pivots = min(most_pivots, 20 * (len(basic) + len(free)))
    while pivots < most_pivots and tableau[-1, -1] <= enough:
        column = 0
        for k in range(len(free)):
            if tableau[-1, k] < tableau[-1, column]:
                column = k
        row = leaving_row(tableau, column)
        if tableau[-1, column] > -_NEGLIGIBLE or row < 0:
            break
        determinant *= pivot(tableau, basic, free, row, column)
        pivots += 1
    return pivots, determinant


@helper
def read_point(tableau: Floats, basic: Indices, point: Floats) -> None:
    """Write the tableau's y into `point`, with nothing below 0."""
    for k in range(len(point)):
        point[k] = 0.0
    for row in range(len(basic)):
        if basic[row] < len(point) and tableau[row, -1] > 0:
            point[basic[row]] = tableau[row, -1]


@helper
def clear_denominators(point: Floats, basic: Indices, determinant: float, unit: float) -> None:
    """Scale y to whole numbers, by Cramer's rule, given that `unit`·P is whole."""
    factor = abs(determinant) / unit
    for row in range(len(basic)):
        if basic[row] < len(point):
            factor *= unit
    for k in range(len(point)):
        point[k] = np.rint(point[k] * factor)


@kernel
def _optimal_basis(matrix: Floats, most_pivots: int) -> tuple[Indices, int]:
    """The basic variables at which Σy seems greatest, and the number of pivots made."""
    n, m = matrix.shape
    tableau = np.empty((n + 1, m + 1))
    basic, free = np.empty(n, np.int64), np.empty(m, np.int64)
    start_at_origin(matrix, tableau, basic, free)
    pivots, _ = maximize(tableau, basic, free, np.inf, most_pivots)
    return basic, pivots


class Tableau:
    """The polytope {y ≥ 0 : Py ≤ 1} of a positive integer matrix, seen from one vertex.

    It is laid out as in floats, but its entries are integers over `determinant`.
    """

    def __init__(self, positive: Exacts) -> None:
        n, m = positive.shape
        self.entries = np.empty((n + 1, m + 1), object)
        self.entries[:n, :m], self.entries[:n, m] = positive, 1
        self.entries[n, :m], self.entries[n, m] = -1, 0
        self.basic, self.free = list(range(m, m + n)), list(range(m))
        self.determinant = 1

    def pivot(self, row: int, column: int) -> None:
        """Exchange a row's variable with a column's. Doing it twice changes nothing."""
        old, entry = self.entries, self.entries[row, column]
        new = (old * entry - np.outer(old[:, column], old[row])) // self.determinant
        new[row], new[:, column] = old[row], -old[:, column]
        new[row, column] = self.determinant
        self.entries, self.determinant = new, entry
        self.basic[row], self.free[column] = self.free[column], self.basic[row]

    def leaving_rows(self, column: int) -> list[int]:
        """The ratio test: every row whose variable is first to fall to 0 as the column's rises."""
        rows: list[int] = []
        least_value, least_slope = 1, 0
        for row, (value, slope) in enumerate(self.entries[:-1, [-1, column]].tolist()):
            if slope > 0 and (excess := value * least_slope - least_value * slope) <= 0:
                rows = [*rows, row] if excess == 0 else [row]
                least_value, least_slope = value, slope
        return rows

    def solution(self) -> tuple[Exacts, Exacts]:
        """Positive multiples of the rows' dual values, and of y."""
        duals, point = np.zeros((2, len(self.basic) + len(self.free)), object)
        duals[self.free], point[self.basic] = self.entries[-1, :-1], self.entries[:-1, -1]
        return duals[len(self.free) :], point[: len(self.free)]


def optimal_strategies(matrix: Exacts, work: Work) -> tuple[Exacts, Exacts]:
    """Whole weights of the row player, who maximizes, and of the column player, who minimizes."""
    least = matrix.min()
    positive = matrix + (max(matrix.max() - least, 1) - least)
    if positive.size > _MOST_PIVOTED_ENTRIES and (found := _from_float_basis(positive, work)):
        return found
    tableau = Tableau(positive)
    # Bland's rule, which never cycles: of several variables, take the one numbered lowest.
    while rising := [k for k, cost in enumerate(tableau.entries[-1, :-1]) if cost < 0]:
        work.spend_exactly(tableau.entries.size, tableau.determinant.bit_length())
        column = min(rising, key=tableau.free.__getitem__)
        tableau.pivot(min(tableau.leaving_rows(column), key=tableau.basic.__getitem__), column)
    return tableau.solution()


def weighted_rows(weights: Exacts, matrix: Exacts) -> Exacts:
    """weights @ matrix, without the cost of the rows whose weight is 0."""
    played = np.flatnonzero(weights)
    total: Exacts = weights[played] @ matrix[played]
    return total


def _from_float_basis(positive: Exacts, work: Work) -> tuple[Exacts, Exacts] | None:
    """Solve exactly on the supports that floats suggest. None if they are not optimal."""
    n, m = positive.shape
    search = _optimal_basis.for_work(4 * positive.size * min(n, m))
    basic, pivots = search(read_only(scaled(positive).floats), work.left // positive.size)
    columns, rows = basic[basic < m], np.setdiff1d(np.arange(n), basic - m)
    bits = len(rows) * largest_entry(positive).bit_length()
    work.spend((pivots + 1) * positive.size + len(rows) * (n + m) * (100 + bits // 16))
    square, x, y = positive[np.ix_(rows, columns)], np.zeros(n, object), np.zeros(m, object)
    try:
        x[rows], y[columns] = _equalizing(square.T), _equalizing(square)
    except ZeroDivisionError:
        return None
    if min(x.min(), y.min()) < 0 or not x.any():
        return None
    floor, ceiling = weighted_rows(x, positive).min(), weighted_rows(y, positive.T).max()
    return (x, y) if floor * y.sum() == ceiling * x.sum() else None


def _equalizing(square: Exacts) -> list[Any]:
    """Whole weights on the columns against which every row earns the same positive amount."""
    import flint

    ones = flint.fmpz_mat([[1]] * len(square))
    solution: Any = flint.fmpz_mat(square.tolist()).solve(ones)
    weights, _ = solution.numer_denom()
    return [int(weight) for weight in weights.entries()]
