"""Iterated elimination of strictly dominated strategies. If one profile is left, play goes there.

In floats, a strategy goes only when a mixture certainly beats it, and stays only when it is
certainly a best reply to some belief about the others. One of the two is always true. A `table`
holds one player's payoffs, with a row for each strategy and a column for each remaining profile.
In a graphical game the player has a table for each edge, and gets one column of each.
"""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel, read_only
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.numbers import ROUNDOFF, Exacts, Flags, Floats, Indices
from classify.outlook.cases import (
    Case,
    Cases,
    Method,
    Neighbours,
    Obstacle,
    Survivors,
    Work,
    allowance,
    neighbours_of,
    parts,
    written_weights,
)
from classify.outlook.outlooks import ABSENT, ADDITIVE_RULES, CONVERGES, ELIMINATION
from classify.outlook.simplex import (
    EXACT_LIMIT,
    clear_denominators,
    maximize,
    optimal_strategies,
    read_point,
    start_at_origin,
    weighted_rows,
)
from classify.outlook.traps import strict_equilibria
from classify.verdict.cascade import plain_form
from classify.verdict.decisions import Proof
from classify.verdict.rounding import UNDERFLOW

# How elimination in floats ended in one game.
COMPLETE, UNSURE, EXHAUSTED = range(3)
# The gains over a strategy are scaled into [−1, 1] and raised by this, which makes them positive.
_SHIFT = 2.0
# Most strategies are settled by fewer profiles than this, without a look at the whole table.
_PROFILES_BEFORE_CHAINS = 4


def _prove(case: Case) -> Proof:
    """The removals themselves are added when a certificate is written."""
    if any(len(strategies) > 1 for strategies in case.survivors):
        raise Obstacle(ABSENT)
    return {}


def _in_floats(cases: Cases) -> Any:
    return np.where(cases.surviving.sum(axis=1) == cases.payoffs.shape[1], ELIMINATION, ABSENT)


BY_ELIMINATION = Method(
    ELIMINATION,
    CONVERGES,
    "converges from every start, {steps}, to the one equilibrium, where {profile}",
    "Removing strictly dominated strategies, again and again, leaves each player one. Under this "
    "rule a dominated strategy dies out.",
    _in_floats,
    _prove,
    ADDITIVE_RULES,
    any_players=True,
    any_regularizer=True,
    on_core=True,
    equilibria=strict_equilibria,
)


def eliminate_exactly(
    game: AnyGame, budget: float, kept: Survivors | None = None
) -> tuple[Survivors, bool, list[Proof]]:
    """The strategies that are left, whether the budget sufficed, and the removals in order.

    The strategies in `kept` are known to survive, so they are not examined.
    """
    game, alive = plain_form(game), [list(range(count)) for count in game.shape]
    neighbours = neighbours_of(game) if isinstance(game, GraphicalGame) else []
    queue, waiting = deque(range(game.players)), set(range(game.players))
    work, removals, complete = Work(budget), list[Proof](), True
    try:
        while queue:
            player = queue.popleft()
            waiting.remove(player)
            before, tables = len(removals), _tables(game, neighbours, alive, player)
            # A best reply to any of these pure profiles is not dominated.
            earned = tables[0] + sum(table[:, :1] for table in tables[1:])
            safe = {*np.nonzero(earned == earned.max(axis=0))[0], *(kept[player] if kept else ())}
            for strategy in [each for each in alive[player] if each not in safe]:
                if (weights := _dominator(tables, alive[player], strategy, work)) is not None:
                    # Most weights are 0, and text is far quicker to write than a Fraction.
                    by, played = np.full(len(weights), "0", object), np.flatnonzero(weights)
                    by[played] = written_weights(weights[played])
                    removals.append({"player": player, "strategy": strategy, "by": by.tolist()})
                    alive[player].remove(strategy)
            if len(removals) > before:
                work.spend_exactly(sum(table.size for table in tables))
                affected = neighbours[player] if neighbours else range(game.players)
                queue.extend(each for each in affected if each not in waiting and each != player)
                waiting.update(each for each in affected if each != player)
    except Obstacle:
        complete = False
    return tuple(map(tuple, alive)), complete, removals


def _tables(
    game: AnyGame, neighbours: Neighbours, alive: Sequence[Sequence[int]], player: int
) -> list[Exacts]:
    """All of the player's strategies, removed ones included, against the others' remaining ones."""
    if isinstance(game, GraphicalGame):
        tables = [table[:, alive[other]] for other, table in neighbours[player].items()]
        return tables or [np.zeros((1, 1), object)]
    chosen = [*alive[:player], range(game.shape[player]), *alive[player + 1 :]]
    tensor = game.integer_payoffs()[0][player][np.ix_(*chosen)]
    return [np.moveaxis(tensor, player, 0).reshape(game.shape[player], -1)]


def _dominator(tables: list[Exacts], alive: list[int], strategy: int, work: Work) -> Exacts | None:
    """Whole weights of a mixture that beats the strategy against every profile, if there is one.

    The profiles can be too many to list. So the mixture is chosen against a few of them, and the
    profile at which it does worst joins those, until it does well at all or fails at the few.
    """
    rivals = [each for each in alive if each != strategy]
    weights, gains = np.zeros(len(tables[0]), object), np.empty((len(rivals), 0), object)
    weights[rivals[0]] = 1
    while True:
        work.spend_exactly(int(np.count_nonzero(weights)) * sum(len(each.T) for each in tables))
        leads = (weighted_rows(weights, each) - weights.sum() * each[strategy] for each in tables)
        worst = sum(each[:, lead.argmin()] for each, lead in zip(tables, leads, strict=True))
        worst_gains = np.asarray(worst)[rivals] - np.asarray(worst)[strategy]
        if weights[rivals] @ worst_gains > 0:
            return weights
        gains = np.column_stack([gains, worst_gains])
        if len(gains.T) == _PROFILES_BEFORE_CHAINS and len(tables) == 1:
            work.spend_exactly(tables[0].size)
            if (chain := _chain(tables[0] - tables[0][strategy])) is not None:
                return chain
        weights[rivals] = optimal_strategies(gains, work)[0]
        if weighted_rows(weights[rivals], gains).min() <= 0:
            return None


def _chain(gains: Exacts) -> Exacts | None:
    """Mix rows of which each does at least as well wherever those before it only tie.

    In the traveller's dilemma this needs a hundred rows, with weights too unequal for floats.
    """
    better, worse, tied = gains > 0, gains < 0, np.ones(len(gains.T), np.bool_)
    weights, leads = np.zeros(len(gains), object), np.zeros(len(gains.T), object)
    while tied.any():
        helpful = better[:, tied].any(axis=1) & ~worse[:, tied].any(axis=1)
        if not helpful.any():
            return None
        row = helpful.argmax()
        # The earlier rows' weights grow until they outweigh whatever this one loses.
        factor = 1 + (-gains[row, ~tied] // leads[~tied]).max(initial=0)
        weights, leads = weights * factor, leads * factor + gains[row]
        weights[row] += 1
        tied &= ~better[row]
    return weights


def eliminate_in_floats(payoffs: Floats, whole: Flags, budget: int) -> tuple[Flags, Any]:
    """Which strategies survive, (count, d), and for each game how the search ended."""
    count, players, *shape = payoffs.shape
    flat, counts = read_only(payoffs.reshape(count, players, -1)), np.array(shape, np.int64)
    surviving, ends = np.ones((count, sum(shape)), np.bool_), np.empty(count, np.int64)
    for part in parts(count, 4 * flat[0].size * max(shape)):
        eliminate = _eliminate_dominated.for_work(4 * flat[part].size * max(shape))
        eliminate(flat[part], counts, whole[part], allowance(budget), surviving[part], ends[part])
    return surviving, ends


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
def _judge(table: Floats, strategy: int, whole: bool, left: int, space: Any) -> tuple[int, int]:
    """1 if the strategy is dominated, 0 if it is not, −1 if unsure; and the operations spent."""
    tableau, basic, free, belief = space
    dominated, spent = _dominated_by_chain(table, strategy, belief)
    if dominated:
        return 1, spent
    # P holds the other rows' gains over the strategy.
    n, m = table.shape
    unit = 0.0
    for row in range(n):
        for column in range(m):
            unit = max(unit, abs(table[row, column] - table[strategy, column]))
    for row in range(n):
        for column in range(m):
            gain = (table[row, column] - table[strategy, column]) / unit
            tableau[row, column] = 0.0 if row == strategy else gain + _SHIFT
    start_at_origin(tableau, tableau, basic, free)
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
def _eliminate_dominated(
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
