"""Strict pure equilibria. Each has a trap round it, from which play converges to it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.games.game import Game
from classify.outlook.cases import Case, Cases, Flags, Survivors
from classify.outlook.outlooks import ABSENT, TRAP
from classify.outlook.proofs.elimination import Neighbours, neighbours_of
from classify.outlook.work import Obstacle, Work
from classify.verdict.decisions import Proof

_MOST_LISTED = 100
_MOST_SWEEPS = 20
# Looking at one edge takes about as long as this many operations on Python integers.
_EDGE_COST = 100


def pure_equilibria(payoffs: NDArray[Any], strict: bool) -> Flags:
    """Mark the pure equilibria, (count, n1, ..., nN), of a stack of games.

    This only compares payoffs, and floats are ordered as the decimals that they stand for.
    """
    marked = np.ones(payoffs[:, 0].shape, np.bool_)
    for player in range(payoffs.shape[1]):
        own = payoffs[:, player]
        best = own == own.max(axis=player + 1, keepdims=True)
        marked &= best & (best.sum(axis=player + 1, keepdims=True) == 1) if strict else best
    return marked


def has_pure_equilibrium(payoffs: NDArray[Any], strict: bool) -> Any:
    return pure_equilibria(payoffs, strict).reshape(len(payoffs), -1).any(axis=1)


def in_floats(cases: Cases) -> Any:
    return np.where(has_pure_equilibrium(cases.payoffs, strict=True), TRAP, ABSENT)


def prove(case: Case) -> Proof:
    game = case.game
    if isinstance(game, Game):
        payoffs = game.payoffs if game.floats_are_exact else game.integer_payoffs()[0]
        profiles = np.argwhere(pure_equilibria(payoffs[None], strict=True)[0])[:_MOST_LISTED]
        if len(profiles) == 0:
            raise Obstacle(ABSENT)
        return {"profiles": profiles.tolist()}
    neighbours, work, profile = neighbours_of(game), Work(case.budget), dict[int, int]()
    for players in _components(neighbours):
        found = _by_best_replies(neighbours, players, case.survivors)
        profile |= found or _by_backtracking(neighbours, players, case.survivors, work)
    return {"profiles": [[profile[player] for player in range(game.players)]]}


def _components(neighbours: Neighbours) -> Iterator[list[int]]:
    """The connected parts of the graph, each in breadth-first order."""
    seen: set[int] = set()
    for start in range(len(neighbours)):
        if start not in seen:
            players = [start]
            seen.add(start)
            for player in players:
                players += [other for other in neighbours[player] if other not in seen]
                seen.update(neighbours[player])
            yield players


def _may_be_strict(neighbours: Neighbours, profile: dict[int, int], player: int) -> bool:
    """Whether the player's choice beats each other one, if undecided neighbours help it most."""
    own, leads = profile[player], np.zeros(1, object)
    for other, table in neighbours[player].items():
        columns = table[:, [profile[other]]] if other in profile else table
        leads = leads + (columns[own] - columns).max(axis=1)
    return bool((leads > 0).sum() == len(leads) - 1)


def _by_best_replies(
    neighbours: Neighbours, players: list[int], survivors: Survivors
) -> dict[int, int] | None:
    """Let the players improve in turn, which soon ends at an equilibrium in a potential game."""
    profile = {player: survivors[player][0] for player in players}
    for _ in range(_MOST_SWEEPS):
        before = dict(profile)
        for player in players:
            earned = sum(table[:, profile[other]] for other, table in neighbours[player].items())
            profile[player] = int(np.argmax(earned))
        if profile == before:
            break
    strict = all(_may_be_strict(neighbours, profile, player) for player in players)
    return profile if strict else None


def _by_backtracking(
    neighbours: Neighbours, players: list[int], survivors: Survivors, work: Work
) -> dict[int, int]:
    """Try every profile, but drop a partial one as soon as some player would rather move."""
    profile: dict[int, int] = {}
    untried = [list(survivors[players[0]])]
    while untried:
        player = players[len(untried) - 1]
        if not untried[-1]:
            untried.pop()
            del profile[player]
            continue
        profile[player] = untried[-1].pop()
        affected = [player, *(other for other in neighbours[player] if other in profile)]
        tables = (table for each in affected for table in neighbours[each].values())
        work.spend_exactly(sum(_EDGE_COST + table.size for table in tables))
        if all(_may_be_strict(neighbours, profile, each) for each in affected):
            if len(profile) == len(players):
                return profile
            untried.append(list(survivors[players[len(untried)]]))
    raise Obstacle(ABSENT)
