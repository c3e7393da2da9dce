"""Elimination in floats, for games in normal form.

A strategy goes only when a mixture certainly beats it, and stays only when it is certainly a best
reply to some belief about the others. One of the two is always true. A `table` holds one player's
payoffs, with a row for each remaining strategy and a column for each remaining profile.
"""

from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel
from classify.games.numbers import ROUNDOFF, Floats
from classify.outlook.kernels.simplex import (
    EXACT_LIMIT,
    Flags,
    Indices,
    clear_denominators,
    maximize,
    read_point,
    start_at_origin,
)
from classify.verdict.rounding import UNDERFLOW

# How elimination ended in one game.
COMPLETE, UNSURE, EXHAUSTED = range(3)
# The gains over a strategy are scaled into [−1, 1] and raised by this, which makes them positive.
_SHIFT = 2.0


@helper
def _lead(weights: Floats, first: Floats, second: Floats, whole: bool) -> tuple[float, float]:
    """Σ weights·(first − second), and a bound on its error. `whole` says that all are integers."""
    total, size, terms = 0.0, 0.0, 0
    for k in range(len(weights)):
        # Equal floats stand for equal payoffs, so such a term is exactly 0.
        if weights[k] != 0 and first[k] != second[k]:
            total += weights[k] * (first[k] - second[k])
            size += weights[k] * (abs(first[k]) + abs(second[k]))
            terms += 1
    if terms == 0 or (whole and size < EXACT_LIMIT):
        return total, 0.0
    return total, 2 * (terms + 3) * ROUNDOFF * size + UNDERFLOW


@helper
def _is_best_reply(table: Floats, strategy: int, belief: Floats, whole: bool) -> bool:
    for row in range(len(table)):
        lead, error = _lead(belief, table[strategy], table[row], whole)
        if not (lead >= error and error < np.inf):
            return False
    weight = 0.0
    for share in belief:
        weight += share
    return weight > 0


@helper
def _duals_dominate(table: Floats, strategy: int, tableau: Floats, free: Indices) -> bool:
    """Whether the mixture that the tableau's dual values make certainly beats the strategy."""
    columns = len(free)
    for column in range(columns):
        lead, size, own = 0.0, 0.0, table[strategy, column]
        for k in range(columns):
            if free[k] >= columns and tableau[-1, k] > 0:
                other = table[free[k] - columns, column]
                lead += tableau[-1, k] * (other - own)
                size += tableau[-1, k] * (abs(other) + abs(own))
        if not lead > 2 * (len(table) + 3) * ROUNDOFF * size + UNDERFLOW:
            return False
    return True


@helper
def _dominated_by_chain(table: Floats, strategy: int, tied: Floats) -> tuple[bool, int]:
    """Whether a chain of rows beats the strategy, and the number of comparisons made.

    Each row of a chain does at least as well wherever those before it only tie, until no tie is
    left. A mixture with steeply falling weights then dominates. One row alone is the usual case.
    """
    n, m = table.shape
    for column in range(m):
        tied[column] = 1.0
    row, idle, ties, comparisons = 0, 0, m, 0
    while ties > 0 and idle < n:
        column, before = 0, ties
        while column < m and (tied[column] == 0 or table[row, column] >= table[strategy, column]):
            column += 1
        comparisons += column + 1
        if column == m:
            for column in range(m):
                if tied[column] == 1 and table[row, column] > table[strategy, column]:
                    tied[column], ties = 0.0, ties - 1
        row, idle = (row + 1) % n, (idle + 1 if ties == before else 0)
    return ties == 0, comparisons


@helper
def _mark_pure_best_replies(table: Floats, marked: Flags) -> None:
    for column in range(table.shape[1]):
        best = table[0, column]
        for row in range(len(table)):
            best = max(best, table[row, column])
        for row in range(len(table)):
            marked[row] |= table[row, column] == best


@helper
def _fill_with_gains(table: Floats, strategy: int, tableau: Floats) -> float:
    """Make P from the other rows' gains over the strategy. Returns the unit that they are in."""
    n, m = table.shape
    unit = 0.0
    for row in range(n):
        for column in range(m):
            unit = max(unit, abs(table[row, column] - table[strategy, column]))
    for row in range(n):
        for column in range(m):
            gain = (table[row, column] - table[strategy, column]) / unit
            tableau[row, column] = 0.0 if row == strategy else gain + _SHIFT
    return unit


@helper
def _judge(table: Floats, strategy: int, whole: bool, left: int, space: Any) -> tuple[int, int]:
    """1 if the strategy is dominated, 0 if it is not, −1 if unsure; and the operations spent."""
    tableau, basic, free, belief = space
    dominated, spent = _dominated_by_chain(table, strategy, belief)
    if dominated:
        return 1, spent
    unit = _fill_with_gains(table, strategy, tableau)
    start_at_origin(tableau, basic, free)
    # Once Σy passes 1/_SHIFT, y is a belief against which no other row gains.
    enough = (1 + 1e-6) / _SHIFT
    pivots, determinant = maximize(tableau, basic, free, enough, left // tableau.size)
    spent += (pivots + 2) * tableau.size
    read_point(tableau, basic, belief)
    if _is_best_reply(table, strategy, belief, False):
        return 0, spent
    if _duals_dominate(table, strategy, tableau, free):
        return 1, spent
    clear_denominators(belief, basic, determinant, unit)
    return (0 if whole and _is_best_reply(table, strategy, belief, True) else -1), spent


@helper
def _list_profiles(shape: Indices, alive: Flags, player: int, offsets: Indices) -> tuple[int, int]:
    """Write where the others' remaining profiles lie in a flat tensor.

    Returns their number, and the distance between two of the player's own strategies.
    """
    offsets[0], count, stride, own_stride, end = 0, 1, 1, 1, len(alive)
    for other in range(len(shape) - 1, -1, -1):
        end -= shape[other]
        if other == player:
            own_stride = stride
        else:
            # The first `count` offsets are read by every copy, so they are overwritten last.
            copies = 0
            for strategy in range(shape[other]):
                copies += alive[end + strategy]
            place = copies
            for strategy in range(shape[other] - 1, -1, -1):
                if alive[end + strategy]:
                    place -= 1
                    for k in range(count):
                        offsets[place * count + k] = offsets[k] + strategy * stride
            count *= copies
        stride *= shape[other]
    return count, own_stride


@kernel
def eliminate_dominated(
    payoffs: Floats, shape: Indices, whole: Flags, allowance: int, surviving: Flags, ends: Indices
) -> None:
    """Clear the dominated strategies in `surviving` (count, d), and say in `ends` how it ended.

    `payoffs` is (count, players, profiles). `allowance` limits the operations for each game.
    """
    players = len(shape)
    offsets, own = np.empty(payoffs.shape[2], np.int64), np.empty(surviving.shape[1], np.int64)
    for game in range(len(payoffs)):
        alive, left = surviving[game], allowance
        # `settled` counts the players in a row who have no more to lose, as things stand.
        player, first, settled, unsure = 0, 0, 0, False
        while settled < players and left >= 0:
            n = 0
            for strategy in range(shape[player]):
                if alive[first + strategy]:
                    own[n] = strategy
                    n += 1
            m, stride = _list_profiles(shape, alive, player, offsets)
            table, safe = np.empty((n, m)), np.zeros(n, np.bool_)
            for row in range(n):
                for column in range(m):
                    table[row, column] = payoffs[game, player, own[row] * stride + offsets[column]]
            _mark_pure_best_replies(table, safe)
            basic, free = np.empty(n, np.int64), np.empty(m, np.int64)
            space = np.empty((n + 1, m + 1)), basic, free, np.empty(m)
            lost = doubted = False
            for row in range(n):
                if not safe[row] and left >= 0:
                    answer, spent = _judge(table, row, whole[game], left, space)
                    left -= spent + n
                    alive[first + own[row]] = answer != 1
                    lost, doubted = lost or answer == 1, doubted or answer == -1
            if lost:
                settled, unsure, left = 0, False, left - table.size
            settled, unsure = settled + 1, unsure or doubted
            first = (first + shape[player]) % len(alive)
            player = (player + 1) % players
        ends[game] = EXHAUSTED if left < 0 else UNSURE if unsure else COMPLETE
