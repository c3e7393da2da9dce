"""The paper's matrix domination, Definition 4, and the test that rests on it, Theorem 9.

If |ΔZ| ≥ |ΔK| on every rectangle, and by θ > 0 on one, then C ≥ θ²δ⁴ on the region, so MWU is
chaotic. Exchange Z and K for OMWU.

Z dominates K just when ΔA·ΔB ≤ 0 on every rectangle: for each pair of rows, the differences a in A
and b in B are in opposite order. So one sort for each pair decides it. `sign` is 1 for Z
dominating K, and −1 for the reverse.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel_without_allocation
from classify.errors import InputError
from classify.games.decomposition import anchored
from classify.games.numbers import Array, Exacts, Floats, Indices, as_integers, read_numbers
from classify.games.shapes import check_shape, shape_text
from classify.stopping import stop_if_abandoned
from classify.verdict import decisions as words
from classify.verdict.decisions import Finding, Method, proof_in
from classify.verdict.exact_case import ExactCase
from classify.verdict.float_stack import FloatStack
from classify.verdict.mean_cycle import difference_range, row_spreads
from classify.verdict.rounding import DIFFERENCE_ERROR, FRAGILE, largest_entry, scaled

Rectangle = tuple[int, int, int, int]
Pair = tuple[Any, Any]
Rows = Sequence[int]

_HOLDS, _FAILS, _UNCLEAR = range(3)
# Rows of up to this many entries are sorted by insertion alone.
_SHORT = 24
# Beyond this many rectangles, the exact pass settles ties faster by sorting.
_MOST_RECTANGLES = 2**16


@dataclass(frozen=True)
class Domination:
    """Whether one matrix dominates another.

    Attributes
    ----------
    holds : bool
        Whether its second difference is at least as large, in size, on every rectangle.
    theta : float or None
        The largest lead on any rectangle, which may be 0. It is None if domination fails.
    rectangle : tuple of int, or None
        (row, later row, column, later column), counted from 0: the one that attains θ, or one that
        breaks domination. It is None for a matrix of one row or one column.
    """

    holds: bool
    theta: float | None
    rectangle: Rectangle | None


def dominates(matrix: Any, other: Any) -> Domination:
    """Decide exactly whether one matrix dominates another, as in the paper's Definition 4.

    Parameters
    ----------
    matrix, other : array_like
        Two matrices of one shape. Theorem 9 takes a game's two parts, (A − B)/2 and (A + B)/2.

    Returns
    -------
    Domination
        Whether `|Δmatrix| ≥ |Δother|` on every rectangle, where Δ is the second difference.

    Examples
    --------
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


class _SortSpace(NamedTuple):
    keys: Array  # Rows: a, b, and both before sorting.
    buckets: Array
    unclear: Array  # The pairs of rows that floats could not settle.


def _sort_space(rows: int, columns: int) -> _SortSpace:
    buckets = np.zeros(2 * columns + 2, np.int64)
    return _SortSpace(np.zeros((4, columns)), buckets, np.zeros((rows, rows), np.bool_))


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
    game: Array, j: int, other: int, sign: int, errors: Pair, slack: Pair, space: _SortSpace
) -> int:
    """_FAILS if a and sign·b surely rise together by more than `slack`. Ties need no rule here."""
    keys, m = space.keys, game.shape[2]
    for k in range(m):
        keys[0, k] = game[0, j, k] - game[0, other, k]
        keys[1, k] = sign * (game[1, j, k] - game[1, other, k])
    _sort_by_first(keys, space.buckets)
    exact = errors[0] == 0 and errors[1] == 0
    status, behind, least = _HOLDS, 0, keys[1, 0]
    for k in range(1, m):
        while keys[0, k] - keys[0, behind] > errors[0] + slack[0]:
            least = min(least, keys[1, behind])
            behind += 1
        if behind > 0 and keys[1, k] - least > errors[1] + slack[1]:
            return _FAILS
        apart = keys[0, k] - keys[0, k - 1] > errors[0] and keys[1, k - 1] - keys[1, k] > errors[1]
        if not (exact or apart):
            status = _UNCLEAR
    return status


@helper
def _scan_pairs(
    game: Array, sign: int, errors: Pair, slack: Pair, space: _SortSpace
) -> tuple[int, int, int]:
    """The status over all pairs of rows, and the pair that fails."""
    status = _HOLDS
    for j in range(game.shape[1]):
        for other in range(j):
            order = _pair_order(game, j, other, sign, errors, slack, space)
            if order == _FAILS:
                return _FAILS, other, j
            space.unclear[other, j] = order == _UNCLEAR
            status = max(status, order)
    return status, 0, 0


_SCAN = kernel_without_allocation(_scan_pairs)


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
        self._scaled = [scaled(each) for each in self._game]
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
            space = _sort_space(*first.shape)
            status, pair = self._scan(sign, slack, space)
            if status == _FAILS:
                return Outcome(None, self._breaking(sign, pair))
            if self._error == 0:
                status, pair = self._scan(sign, (0.0, 0.0), space)
            unclear = np.argwhere(space.unclear).tolist() if status == _UNCLEAR else []
            for suspect in [pair] if status == _FAILS else unclear:
                if (np.diff(self._columns_in_order(sign, suspect)[1]) > 0).any():
                    return Outcome(None, self._breaking(sign, suspect), fragile=True)
        return self._attaining(sign)

    def _scan(self, sign: int, slack: Any, space: _SortSpace) -> tuple[int, tuple[int, int]]:
        _, n, m = self._game.shape
        run = _SCAN.for_work(5 * n * n * m)
        status, j, other = run(self._floats, sign, (self._error, self._error), slack, space)
        return status, (j, other)

    def _columns_in_order(self, sign: int, pair: Rows) -> tuple[list[int], Exacts]:
        """The columns by a ascending, ties by b descending; and b in that order."""
        stop_if_abandoned()
        a, b = self._game[:, pair[0]] - self._game[:, pair[1]]
        order = sorted(range(len(a)), key=lambda k: (a[k], -sign * b[k]))
        return order, sign * b[order]

    def _breaking(self, sign: int, pair: Rows) -> Rectangle:
        order, b = self._columns_in_order(sign, pair)
        end = int((b - np.minimum.accumulate(b)).argmax())
        return self._rectangle(pair, (order[int(b[:end].argmin())], order[end]))

    def _attaining(self, sign: int) -> Outcome:
        pair = max(self._likely_widest(), key=self._margin)
        order, _ = self._columns_in_order(sign, pair)
        return Outcome(self._margin(pair), self._rectangle(pair, (order[0], order[-1])))

    def _margin(self, pair: Rows) -> Any:
        stop_if_abandoned()
        return np.ptp(self._game[:, pair[0]] - self._game[:, pair[1]], axis=1).min()

    def _likely_widest(self) -> Any:
        """Pairs of rows among which one attains θ."""
        shift = self._scaled[0].unit.bit_length() - self._scaled[1].unit.bit_length()
        weights = [math.ldexp(1, min(max(each, 0), 200)) for each in (shift, -shift)]
        rows, others = np.triu_indices(self._game.shape[1], 1)
        spreads = np.array([row_spreads(each)[rows, others] for each in self._floats]).T
        lows, highs = (((spreads + e) * weights).min(axis=1) for e in (-self._error, self._error))
        only_one = self._error == 0 or not self._floats.any(axis=(1, 2)).all()
        chosen = [lows.argmax()] if only_one else np.flatnonzero(highs >= lows.max())
        return np.column_stack([rows[chosen], others[chosen]]).tolist()

    def _rectangle(self, rows: Rows, columns: Rows) -> Rectangle:
        if self._tall:
            rows, columns = columns, rows
        return min(rows), max(rows), min(columns), max(columns)


def _rate(theta: Any, delta: Any) -> Any:
    """Theorem 9."""
    return (theta * delta * delta) ** 2


@helper
def _theta(game: Floats, ranges: Floats) -> float:
    """θ, given that domination holds. Two rows cannot beat the sum of their ranges in A."""
    theta = 0.0
    for j in range(game.shape[1]):
        low = high = game[0, j, 0]
        for payoff in game[0, j]:
            low, high = min(low, payoff), max(high, payoff)
        ranges[j] = high - low
        for other in range(j):
            if ranges[j] + ranges[other] > theta:
                first_low, first_high = difference_range(game[0], j, other)
                second_low, second_high = difference_range(game[1], j, other)
                theta = max(theta, min(first_high - first_low, second_high - second_low))
    return theta


@kernel_without_allocation
def _test_stack_for_domination(
    payoffs: Floats,
    games: Indices,
    statistics: tuple[Floats, ...],
    space: _SortSpace,
    thetas: Floats,
) -> None:
    """`thetas` gets θ where Z dominates, −θ where K does, 0 for neither and NaN for too close."""
    error_shares, sizes, radii = statistics
    for place in range(len(games)):
        index = games[place]
        game = payoffs[index]
        errors = error_shares[place] * sizes[0, index], error_shares[place] * sizes[1, index]
        slack = FRAGILE * sizes[0, index], FRAGILE * sizes[1, index]
        for part in range(2):
            sign, status = 1 - 2 * part, _HOLDS
            # Every matrix dominates a trivial one.
            if radii[1 - part, index] != 0:
                status = _scan_pairs(game, sign, errors, slack, space)[0]
            if status != _FAILS:
                thetas[place] = sign * _theta(game, space.keys[0]) if status == _HOLDS else np.nan
                break


def _all_second_differences(payoffs: Any) -> Any:
    (later, earlier), (right, left) = (np.tril_indices(n, -1) for n in payoffs.shape[1:3])
    by_rows = payoffs[:, later] - payoffs[:, earlier]
    return by_rows[:, :, right] - by_rows[:, :, left]


def _settle_ties(stack: FloatStack, games: Indices) -> Floats:
    """The kernel's answer for games with ties among long floats, from every rectangle exactly."""
    rectangles = math.prod(math.comb(n, 2) for n in stack.problem.shape)
    thetas = np.full(len(games), np.nan)
    if rectangles > _MOST_RECTANGLES or stack.fractions is not None:
        return thetas
    step = _MOST_RECTANGLES // rectangles
    for start in range(0, len(games), step):
        group = games[start : start + step]
        (first, second), known = stack.differences(group, _all_second_differences)
        slack, products = FRAGILE * stack.statistics.sizes[:, group], first * second
        plain = (np.abs(first) > slack[0]) & (np.abs(second) > slack[1])
        theta = np.minimum(np.abs(first), np.abs(second)).max(axis=(0, 1))
        signed_theta, narrowly = np.zeros(len(group)), np.zeros(len(group), np.bool_)
        for sign in (1, -1):
            breaks = sign * products > 0
            signed_theta += sign * theta * ~breaks.any(axis=(0, 1))
            narrowly |= ~(breaks & plain).any(axis=(0, 1))
        stack.out.fragile[group] |= narrowly & (signed_theta == 0)
        thetas[start : start + step] = np.where(known, signed_theta, np.nan)
    return thetas


def _in_floats(stack: FloatStack, games: Indices) -> None:
    stats, out, (n, m) = stack.statistics, stack.out, stack.payoffs.shape[2:]
    error_shares = np.where(stats.whole[games], 0, DIFFERENCE_ERROR)
    statistics = error_shares, stats.sizes, stats.radii
    thetas = np.zeros(len(games))
    # Most games fail on their first rows, and a few go through every pair.
    run = _test_stack_for_domination.for_work((len(games) + 5) * n * n * m)
    run(stats.payoffs, games, statistics, _sort_space(n, m), thetas)
    if (tied := np.isnan(thetas)).any():
        thetas[tied] = _settle_ties(stack, games[tied])
        stack.give_up(games[np.isnan(thetas)])
    if len(holds := np.flatnonzero(np.abs(thetas) > 0)) == 0:
        return
    games, signs, thetas = games[holds], np.sign(thetas[holds]), np.abs(thetas[holds])
    out.domination[games] = np.where(signs > 0, words.MWU, words.OMWU)
    out.theta[games] = thetas / stats.scale[games]
    if stack.problem.power != 0:
        errors = error_shares[holds] * np.maximum(*stats.sizes.take(games, 1))
        least = np.maximum(thetas - errors, 0)
        rates = _rate(least, float(stack.problem.proof_region.delta))
        stack.offer_rates(games, signs, stack.unscaled(games, rates), words.DOMINATION)


def _outcomes(case: ExactCase) -> list[Outcome]:
    """Of Z over K, then of K over Z, so that a rule's code is an index."""
    test = DominationTest(*case.normal_form.integer_payoffs()[0])
    return [test.run(sign) for sign in words.RULE_SIGNS.values()]


def _dominant(case: ExactCase) -> tuple[int, Fraction]:
    """The rule for which the theorem holds, or NONE, and its θ."""
    for rule, outcome in enumerate(case.shared(_outcomes)):
        if outcome.theta:
            return rule, Fraction(outcome.theta, case.normal_form.integer_payoffs()[1])
    return words.NONE, Fraction(0)


def domination_exactly(case: ExactCase) -> Finding | None:
    rule, theta = _dominant(case)
    if rule == words.NONE:
        return None
    rectangle = case.shared(_outcomes)[rule].rectangle
    proof = {"kind": "domination", "theta": theta, "rectangle": rectangle}
    rate = _rate(theta, case.problem.proof_region.delta)
    return Finding(words.VERDICT_OF_SIGN[words.RULE_SIGNS[rule]], words.DOMINATION, rate, proof)


def domination_columns(case: ExactCase) -> dict[str, Any]:
    """What a result of the exact pass says of this test."""
    rule, theta = _dominant(case)
    if rule == words.NONE:
        return {"fragile": any(each.fragile for each in case.shared(_outcomes))}
    return {"domination": rule, "theta": float(theta), "fragile": False}


METHOD = Method(
    (words.DOMINATION,),
    applies=lambda problem: problem.is_bimatrix,
    in_floats=_in_floats,
    prove=lambda case, _: proof_in(domination_exactly(case)),
    # The theorem's rate does not carry over to the Euclidean regularizer.
    exactly=lambda case: domination_exactly(case) if case.problem.power != 0 else None,
    loose=True,
)
