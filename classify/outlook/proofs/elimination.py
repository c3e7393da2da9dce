"""Iterated elimination of strictly dominated strategies, and the core that it leaves."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import read_only
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.numbers import Exacts, Floats
from classify.outlook.cases import Case, Cases, Flags, Survivors, in_whole_numbers
from classify.outlook.kernels.dominance import eliminate_dominated
from classify.outlook.outlooks import ABSENT, ELIMINATION
from classify.outlook.proofs.dominators import dominator
from classify.outlook.work import Obstacle, Work, allowance, written_weights
from classify.verdict.decisions import Proof

# For each player of a graphical game, its payoffs against each neighbour, in one whole unit.
Neighbours = list[dict[int, Exacts]]


class Elimination(NamedTuple):
    """The strategies that are left, whether no more can go, and the removals in order."""

    survivors: Survivors
    complete: bool
    removals: list[Proof]


def eliminate_in_floats(payoffs: Floats, budget: int) -> tuple[Flags, Any]:
    """Which strategies survive, (count, d), and for each game how `kernels.dominance` ended."""
    count, players, *shape = payoffs.shape
    scaled, whole = in_whole_numbers(payoffs)
    surviving, ends = np.ones((count, sum(shape)), np.bool_), np.empty(count, np.int64)
    eliminate_dominated.for_work(4 * payoffs.size * max(shape))(
        read_only(scaled.reshape(count, players, -1)),
        np.array(shape, np.int64),
        whole,
        allowance(budget),
        surviving,
        ends,
    )
    return surviving, ends


def eliminate_exactly(game: AnyGame, budget: float, kept: Survivors | None = None) -> Elimination:
    """Remove dominated strategies until none is left, or the budget ends.

    The strategies in `kept` are known to survive, so they are not examined.
    """
    alive = [list(range(count)) for count in game.shape]
    neighbours = neighbours_of(game) if isinstance(game, GraphicalGame) else []
    queue, waiting = deque(range(game.players)), set(range(game.players))
    work, removals, complete = Work(budget), list[Proof](), True
    try:
        while queue:
            player = queue.popleft()
            waiting.remove(player)
            before, tables = len(removals), _tables(game, neighbours, alive, player)
            safe = {*_plain_best_replies(tables), *(kept[player] if kept else ())}
            for strategy in [each for each in alive[player] if each not in safe]:
                if (weights := dominator(tables, alive[player], strategy, work)) is not None:
                    removals.append(_removal(player, strategy, weights))
                    alive[player].remove(strategy)
            if len(removals) > before:
                work.spend_exactly(sum(table.size for table in tables))
                affected = neighbours[player] if neighbours else range(game.players)
                queue.extend(each for each in affected if each not in waiting and each != player)
                waiting.update(each for each in affected if each != player)
    except Obstacle:
        complete = False
    return Elimination(tuple(map(tuple, alive)), complete, removals)


def _removal(player: int, strategy: int, weights: Exacts) -> Proof:
    # Most weights are 0, and text is far quicker to write than a Fraction.
    by, played = np.full(len(weights), "0", object), np.flatnonzero(weights)
    by[played] = written_weights(weights[played])
    return {"player": player, "strategy": strategy, "by": by.tolist()}


def neighbours_of(game: GraphicalGame) -> Neighbours:
    units = [1] * game.players
    for ends, edge in game.edges.items():
        for player in ends:
            units[player] = math.lcm(units[player], edge.integer_payoffs()[1])
    neighbours: Neighbours = [{} for _ in units]
    for (i, k), edge in game.edges.items():
        (first, second), unit = edge.integer_payoffs()
        neighbours[i][k] = first * (units[i] // unit)
        neighbours[k][i] = second.T * (units[k] // unit)
    return neighbours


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


def _plain_best_replies(tables: list[Exacts]) -> list[int]:
    """The best replies to each column of the first table, beside the first column of the rest."""
    earned = tables[0] + sum(table[:, :1] for table in tables[1:])
    return np.flatnonzero((earned == earned.max(axis=0)).any(axis=1)).tolist()


def restricted(game: AnyGame, survivors: Survivors) -> AnyGame:
    """The game on these strategies. Those without labels get their old numbers, counted from 1."""
    if tuple(map(len, survivors)) == game.shape:
        return game
    smaller: AnyGame
    if isinstance(game, GraphicalGame):
        edges = {
            (i, k): restricted(edge, (survivors[i], survivors[k]))
            for (i, k), edge in game.edges.items()
        }
        smaller = GraphicalGame(edges, name=game.name)
    else:
        payoffs = game.payoffs if game.floats_are_exact else game.exact_payoffs
        labels = [
            [game.labels[player][each] if game.labels else str(each + 1) for each in strategies]
            for player, strategies in enumerate(survivors)
        ]
        chosen = np.ix_(*survivors)
        smaller = Game(*(tensor[chosen] for tensor in payoffs), name=game.name, labels=labels)
        if game.stderr is not None:
            smaller.stderr = read_only(np.stack([tensor[chosen] for tensor in game.stderr]))
    smaller.source, smaller.position = game.source, game.position
    return smaller


def in_floats(cases: Cases) -> Any:
    solved = cases.surviving.sum(axis=1) == cases.payoffs.shape[1]
    return np.where(solved, ELIMINATION, ABSENT)


def prove(case: Case) -> Proof:
    """The removals themselves are added when a certificate is written."""
    if any(len(strategies) > 1 for strategies in case.survivors):
        raise Obstacle(ABSENT)
    return {}
