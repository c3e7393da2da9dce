"""Exact linear programming: a tableau of integers, and optimal strategies of a zero-sum game."""

from typing import Any

import numpy as np

from classify.compiled.kernel import read_only
from classify.games.numbers import Exacts
from classify.outlook.kernels.simplex import optimal_basis
from classify.outlook.work import Work
from classify.verdict.rounding import largest_entry, scaled

# Up to this many payoffs, exact pivots are quicker than a guess in floats and its check.
_MOST_PIVOTED_ENTRIES = 100


class Tableau:
    """The polytope {y ≥ 0 : Py ≤ 1} of a positive integer matrix, seen from one vertex.

    It is laid out as in `kernels.simplex`, but its entries are integers over `determinant`.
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

    def point(self) -> Exacts:
        """A positive multiple of y."""
        return self._by_variable(self.basic, self.entries[:-1, -1])[: len(self.free)]

    def duals(self) -> Exacts:
        """A positive multiple of the rows' dual values."""
        return self._by_variable(self.free, self.entries[-1, :-1])[len(self.free) :]

    def _by_variable(self, variables: list[int], values: Exacts) -> Exacts:
        spread = np.zeros(len(self.basic) + len(self.free), object)
        spread[variables] = values
        return spread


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
    return tableau.duals(), tableau.point()


def weighted_rows(weights: Exacts, matrix: Exacts) -> Exacts:
    """weights @ matrix, without the cost of the rows whose weight is 0."""
    played = np.flatnonzero(weights)
    total: Exacts = weights[played] @ matrix[played]
    return total


def _from_float_basis(positive: Exacts, work: Work) -> tuple[Exacts, Exacts] | None:
    """Solve exactly on the supports that floats suggest. None if they are not optimal."""
    n, m = positive.shape
    search = optimal_basis.for_work(4 * positive.size * min(n, m))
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
