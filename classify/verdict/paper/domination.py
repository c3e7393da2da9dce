"""Theorem 9: matrix domination, by sorting.

Z dominates K when ΔA·ΔB ≤ 0 on every rectangle: for each pair of rows, the differences a in A and
b in B are oppositely ordered. `sign` is 1 for that, and −1 for K dominating Z.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel
from classify.errors import InputError
from classify.games.decomposition import anchored
from classify.games.numbers import Array, Exacts, as_integers, read_numbers
from classify.games.shapes import check_shape, shape_text
from classify.verdict.paper.cycles import difference_range, row_spreads
from classify.verdict.paper.long_rows import first_disorder, widest_pair
from classify.verdict.rounding import DIFFERENCE_ERROR, FRAGILE, Scaled, largest_entry, scaled

Rectangle = tuple[int, int, int, int]
Pair = tuple[Any, Any]

HOLDS, FAILS, UNCLEAR = range(3)
_SHORT = 24


class SortSpace(NamedTuple):
    keys: Array  # Rows: a, b, and both before sorting.
    buckets: Array
    unclear: Array  # The pairs of rows that floats could not settle.


def sort_space(rows: int, columns: int) -> SortSpace:
    buckets = np.zeros(2 * columns + 2, np.int64)
    return SortSpace(np.zeros((4, columns)), buckets, np.zeros((rows, rows), np.bool_))


@helper
def _distribute(keys: Array, buckets: Array) -> int:
    """Nearly sort in linear time, by buckets of equal width. Returns the fullest bucket's size."""
    m = keys.shape[1]
    low = high = keys[0, 0]
    for k in range(m):
        keys[2, k], keys[3, k] = keys[0, k], keys[1, k]
        low, high = min(low, keys[0, k]), max(high, keys[0, k])
    if high == low:
        return 0
    for bucket in range(len(buckets)):
        buckets[bucket] = 0
    for k in range(m):
        buckets[int((keys[2, k] - low) / (high - low) * 2 * m) + 1] += 1
    fullest = 0
    for bucket in range(1, len(buckets)):
        fullest = max(fullest, buckets[bucket])
        buckets[bucket] += buckets[bucket - 1]
    for k in range(m):
        bucket = int((keys[2, k] - low) / (high - low) * 2 * m)
        keys[0, buckets[bucket]], keys[1, buckets[bucket]] = keys[2, k], keys[3, k]
        buckets[bucket] += 1
    return fullest


@helper
def _sort_by_first(keys: Array, buckets: Array) -> None:
    """Shell sort, with only the gaps that the buckets leave necessary."""
    m = keys.shape[1]
    disorder = m if m <= _SHORT else _distribute(keys, buckets)
    gap = 1
    while gap * _SHORT < disorder:
        gap = 3 * gap + 1
    while gap > 0:
        for k in range(gap, m):
            a, b, place = keys[0, k], keys[1, k], k
            while place >= gap and keys[0, place - gap] > a:
                keys[0, place], keys[1, place] = keys[0, place - gap], keys[1, place - gap]
                place -= gap
            keys[0, place], keys[1, place] = a, b
        gap //= 3


@helper
def _pair_order(
    game: Array, j: int, other: int, sign: int, errors: Pair, slack: Pair, space: SortSpace
) -> int:
    """FAILS if a and sign·b surely rise together by more than `slack`. Ties need no rule here."""
    keys, m = space.keys, game.shape[2]
    for k in range(m):
        keys[0, k] = game[0, j, k] - game[0, other, k]
        keys[1, k] = sign * (game[1, j, k] - game[1, other, k])
    _sort_by_first(keys, space.buckets)
    exact = errors[0] == 0 and errors[1] == 0
    status, behind, least = HOLDS, 0, keys[1, 0]
    for k in range(1, m):
        while keys[0, k] - keys[0, behind] > errors[0] + slack[0]:
            least = min(least, keys[1, behind])
            behind += 1
        if behind > 0 and keys[1, k] - least > errors[1] + slack[1]:
            return FAILS
        apart = keys[0, k] - keys[0, k - 1] > errors[0] and keys[1, k - 1] - keys[1, k] > errors[1]
        if not (exact or apart):
            status = UNCLEAR
    return status


@helper
def scan_pairs(
    game: Array, sign: int, errors: Pair, slack: Pair, space: SortSpace
) -> tuple[int, int, int]:
    """The status over all pairs of rows, and the pair that fails."""
    status = HOLDS
    for j in range(game.shape[1]):
        for other in range(j):
            order = _pair_order(game, j, other, sign, errors, slack, space)
            if order == FAILS:
                return FAILS, other, j
            space.unclear[other, j] = order == UNCLEAR
            status = max(status, order)
    return status, 0, 0


@kernel
def _test_domination(
    game: Array, sign: int, errors: Pair, slack: Pair, space: SortSpace
) -> tuple[int, int, int]:
    return scan_pairs(game, sign, errors, slack, space)


@helper
def pair_margin(game: Array, j: int, other: int) -> Any:
    """θ on one pair of rows, given that domination holds."""
    first_low, first_high = difference_range(game[0], j, other)
    second_low, second_high = difference_range(game[1], j, other)
    return min(first_high - first_low, second_high - second_low)


@helper
def domination_rate(theta: Any, delta: Any) -> Any:
    return (theta * delta * delta) ** 2


@dataclass(frozen=True)
class Domination:
    """Whether one matrix dominates another, and if so the largest θ (which may be 0).

    `rectangle` is (row, later row, column, later column), counted from 0: the one that attains θ,
    or one that breaks domination. It is None for a matrix of one row or one column.
    """

    holds: bool
    theta: float | None
    rectangle: Rectangle | None


class Outcome(NamedTuple):
    """An exact answer. `theta` is None if domination fails, and in the integers' units if not."""

    theta: int | None
    rectangle: Rectangle | None
    fragile: bool = False  # It fails, but only on second differences that look like float error.


class DominationTest:
    """Exact domination tests on two integer matrices. Floats settle the pairs that they can."""

    def __init__(self, first: Exacts, second: Exacts) -> None:
        self._sizes = largest_entry(first), largest_entry(second)
        self._tall = first.shape[0] > first.shape[1]
        self._game = np.stack(
            [anchored(each.T if self._tall else each) for each in (first, second)]
        )
        self._scaled: list[Scaled] = [scaled(each) for each in self._game]
        self._floats = np.stack([each.floats for each in self._scaled])
        self._error = 0.0 if all(each.exact for each in self._scaled) else DIFFERENCE_ERROR

    def run(self, sign: int) -> Outcome:
        if min(self._game.shape[1:]) == 1:
            return Outcome(0, None)
        first, second = self._game
        if first.any() and second.any() and not np.array_equal(first, -sign * second):
            slack = tuple(
                float(min(Fraction(FRAGILE) * size / each.unit, Fraction(8)))
                for size, each in zip(self._sizes, self._scaled, strict=True)
            )
            space = sort_space(*first.shape)
            status, pair = self._scan(sign, slack, space)
            if status == FAILS:
                return Outcome(None, self._breaking(sign, pair))
            if self._error == 0:
                status, pair = self._scan(sign, (0.0, 0.0), space)
            failed = pair if status == FAILS else None
            if status == UNCLEAR:
                failed = first_disorder(
                    np.stack([first, -sign * second]), np.argwhere(space.unclear)
                )
            if failed:
                return Outcome(None, self._breaking(sign, failed), fragile=True)
        return self._attaining(sign)

    def _scan(self, sign: int, slack: Any, space: SortSpace) -> tuple[int, tuple[int, int]]:
        _, n, m = self._game.shape
        run = _test_domination.for_work(5 * n * n * m)
        status, j, other = run(self._floats, sign, (self._error, self._error), slack, space)
        return status, (j, other)

    def _columns_in_order(self, sign: int, pair: tuple[int, int]) -> tuple[list[int], Exacts]:
        """The columns by a ascending, ties by b descending; and b in that order."""
        a, b = self._game[:, pair[0]] - self._game[:, pair[1]]
        order = sorted(range(len(a)), key=lambda k: (a[k], -sign * b[k]))
        return order, sign * b[order]

    def _breaking(self, sign: int, pair: tuple[int, int]) -> Rectangle:
        order, b = self._columns_in_order(sign, pair)
        end = int((b - np.minimum.accumulate(b)).argmax())
        return self._rectangle(pair, (order[int(b[:end].argmin())], order[end]))

    def _attaining(self, sign: int) -> Outcome:
        pairs = self._likely_widest()
        pair = widest_pair(self._game, pairs) if len(pairs) > 1 else tuple(pairs[0].tolist())
        order, _ = self._columns_in_order(sign, pair)
        return Outcome(pair_margin(self._game, *pair), self._rectangle(pair, (order[0], order[-1])))

    def _likely_widest(self) -> Array:
        """Pairs of rows among which one attains θ."""
        shift = self._scaled[0].unit.bit_length() - self._scaled[1].unit.bit_length()
        weights = [math.ldexp(1, min(max(each, 0), 200)) for each in (shift, -shift)]
        rows, others = np.triu_indices(self._game.shape[1], 1)
        spreads = np.array([row_spreads(each)[rows, others] for each in self._floats]).T
        lows, highs = (((spreads + e) * weights).min(axis=1) for e in (-self._error, self._error))
        only_one = self._error == 0 or not self._floats.any(axis=(1, 2)).all()
        chosen = [lows.argmax()] if only_one else np.flatnonzero(highs >= lows.max())
        return np.column_stack([rows[chosen], others[chosen]])

    def _rectangle(self, rows: tuple[int, int], columns: tuple[int, int]) -> Rectangle:
        if self._tall:
            rows, columns = columns, rows
        return min(rows), max(rows), min(columns), max(columns)


def dominates(matrix: Any, other: Any) -> Domination:
    """Whether |Δmatrix| ≥ |Δother| on every rectangle (Definition 4), decided exactly.

    >>> dominates([[1, -1], [-1, 1]], [[1, 0], [0, 0]])
    Domination(holds=True, theta=3.0, rectangle=(0, 1, 0, 1))
    """
    parts = read_numbers(matrix, "the first matrix"), read_numbers(other, "the second matrix")
    shapes = [floats.shape for floats, _ in parts]
    if len(shapes[0]) != 2 or shapes[0] != shapes[1]:
        raise InputError(
            f"expected two matrices of one shape; got {' and '.join(map(shape_text, shapes))}"
        )
    check_shape(shapes[0])
    (big, big_unit), (small, small_unit) = (as_integers(*part) for part in parts)
    unit = math.lcm(big_unit, small_unit)
    big, small = big * (unit // big_unit), small * (unit // small_unit)
    theta, rectangle, _ = DominationTest(small + big, small - big).run(1)
    return Domination(theta is not None, None if theta is None else theta / unit, rectangle)
