"""Pure equilibria that hold the play near them, at any step size.

A strict equilibrium is a trap. One with ties is a weak trap if no tied reply does better while the
others keep to their best replies. docs/outlooks.md gives the argument.

All of this only compares payoffs, and floats are ordered as the decimals that they stand for.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from classify.games.game import Game
from classify.games.numbers import Array, Flags
from classify.outlook import outlooks as words
from classify.outlook.cases import (
    Case,
    Cases,
    Method,
    Neighbours,
    Obstacle,
    Survivors,
    Work,
    allowance,
    cores_by_shape,
    neighbours_of,
)
from classify.outlook.outlooks import ABSENT, TRAP, WEAK_TRAP
from classify.stopping import stop_if_abandoned
from classify.verdict.cascade import plain_form
from classify.verdict.decisions import Proof

# A search for any pure equilibrium, beside those for a TRAP and for a WEAK_TRAP.
_ANY_EQUILIBRIUM = ABSENT + 1
_MOST_LISTED = 100
_MOST_SWEEPS = 20
# Looking at one edge takes about as long as this many operations on Python integers.
_EDGE_COST = 100
_PAYOFFS_A_ROUND = 2**18


def _in_lanes(payoffs: Array) -> Array:
    """A stack as (players, n1, ..., nN, count), in which NumPy is far quicker on small games."""
    return np.ascontiguousarray(np.moveaxis(payoffs, 0, -1))


def _pure_equilibria(lanes: Array, *, strict: bool = False, self_play: bool = False) -> Flags:
    """Marks, (n1, ..., nN, count). Self-play reaches only the diagonal."""
    marked = np.ones(lanes.shape[1:], np.bool_)
    for player, own in enumerate(lanes):
        best = own == own.max(axis=player, keepdims=True)
        marked &= best & (best.sum(axis=player, keepdims=True) == 1) if strict else best
    return marked & np.eye(len(marked), dtype=np.bool_)[..., None] if self_play else marked


def has_pure_equilibrium(payoffs: Array, **options: bool) -> Any:
    return _pure_equilibria(_in_lanes(payoffs), **options).any(axis=tuple(range(payoffs.shape[1])))


def mixed_cores(cases: Cases) -> Iterator[tuple[Array, Array]]:
    """`cores_by_shape`, for the games that have no pure equilibrium."""
    mixed = np.flatnonzero(~has_pure_equilibrium(cases.payoffs))
    for group, cores in cores_by_shape(cases.payoffs[mixed], cases.surviving[mixed]):
        yield mixed[group], cores


def _are_weak_traps(lanes: Array, games: Array, profiles: Array) -> Any:
    """For pure equilibria, (players, count), each in its one of `games`."""
    players = len(lanes)
    inside = np.ones((*lanes.shape[1:-1], len(games)), np.bool_)
    beaten = ~inside
    for player, own in enumerate(lanes):
        others = tuple(each for each in range(players) if each != player)
        earned = np.moveaxis(own, player, 0)[(slice(None), *profiles[list(others)], games)]
        inside &= np.expand_dims(earned == earned.max(axis=0), others)
        tensors, kept = own.take(games, axis=-1), np.expand_dims(profiles[[player]], others)
        beaten |= tensors > np.take_along_axis(tensors, kept, player)
    return ~(inside & beaten).any(axis=tuple(range(players)))


def _find_weak_traps(payoffs: Array, self_play: bool, budget: float) -> tuple[Array, Array]:
    """For each game of a stack: WEAK_TRAP, ABSENT or OUT_OF_BUDGET, and a trap's profile."""
    lanes, size = _in_lanes(payoffs), payoffs[0].size
    waiting = np.argwhere(np.moveaxis(_pure_equilibria(lanes, self_play=self_play), -1, 0))
    reasons, found = np.full(len(payoffs), ABSENT), np.zeros(payoffs.shape[:2], np.int64)
    turns = np.arange(len(waiting)) - np.searchsorted(waiting[:, 0], waiting[:, 0])
    paid = turns < allowance(budget) // (16 * size)
    reasons[waiting[~paid, 0]], waiting = words.OUT_OF_BUDGET, waiting[paid]
    while len(waiting):
        stop_if_abandoned()
        tried, waiting = np.split(waiting, [1 + _PAYOFFS_A_ROUND // size])
        traps = tried[_are_weak_traps(lanes, tried[:, 0], tried[:, 1:].T)]
        games, firsts = np.unique(traps[:, 0], return_index=True)
        reasons[games], found[games] = WEAK_TRAP, traps[firsts, 1:]
        waiting = waiting[reasons[waiting[:, 0]] != WEAK_TRAP]
    return reasons, found


def _strict_in_floats(cases: Cases) -> Any:
    found = has_pure_equilibrium(cases.payoffs, strict=True, self_play=cases.learning.self_play)
    return np.where(found, TRAP, ABSENT)


def _weak_in_floats(cases: Cases) -> Any:
    return _find_weak_traps(cases.payoffs, cases.learning.self_play, cases.budget)[0]


def _search(sought: int, case: Case) -> Proof:
    """Profiles that are a TRAP, a WEAK_TRAP or _ANY_EQUILIBRIUM. Raises Obstacle if none is."""
    game, self_play = plain_form(case.game), case.learning.self_play
    if not isinstance(game, Game):
        neighbours, work, profile = neighbours_of(game), Work(case.budget), dict[int, int]()
        for players in _components(neighbours):
            found = _by_best_replies(sought, neighbours, players, case.survivors)
            profile |= found or _by_backtracking(sought, neighbours, players, case.survivors, work)
        return {"profiles": [[profile[player] for player in range(game.players)]]}
    payoffs = game.payoffs if game.floats_are_exact else game.integer_payoffs()[0]
    if sought == WEAK_TRAP:
        # Only the payoffs' order matters, and ranks compare far quicker than long integers.
        ranks = np.searchsorted(np.unique(payoffs), payoffs)
        (reason,), profiles = _find_weak_traps(ranks[None], self_play, case.budget)
    else:
        marked = _pure_equilibria(payoffs[..., None], strict=sought == TRAP, self_play=self_play)
        profiles = np.argwhere(marked[..., 0])[:_MOST_LISTED]
        reason = sought if len(profiles) else ABSENT
    if reason != sought:
        raise Obstacle(int(reason))
    return {"profiles": profiles.tolist()}


def lacks_pure_equilibrium(case: Case) -> bool:
    """False also if the budget ends the search."""
    try:
        _search(_ANY_EQUILIBRIUM, case)
    except Obstacle as obstacle:
        return obstacle.args == (ABSENT,)
    return False


def _equilibria(case: Case, proof: Proof) -> list[Any]:
    return [
        [[each == own for each in kept] for own, kept in zip(pure, case.survivors, strict=True)]
        for pure in proof["profiles"]
    ]


def strict_equilibria(case: Case, _: Proof) -> list[Any]:
    """Those that the proof by a trap would list, for the proofs that come before it."""
    try:
        return [] if case.memory_loss else _equilibria(case, _search(TRAP, case))
    except Obstacle:
        return []


BY_TRAP = Method(
    TRAP,
    words.CAN_CONVERGE,
    "converges, {steps}, if it starts near enough to a strict equilibrium, such as the one where "
    "{profile}. Nothing is proven of other starts",
    "At a strict equilibrium each player's strategy is its only best reply, so play that comes "
    "near enough is drawn in.",
    _strict_in_floats,
    partial(_search, TRAP),
    words.ADDITIVE_RULES,
    any_players=True,
    equilibria=_equilibria,
)
BY_WEAK_TRAP = BY_TRAP._replace(
    reason=WEAK_TRAP,
    claim="converges, {steps}, if it starts near enough to the equilibrium where {profile}. Its "
    "limit is near that equilibrium, but need not be it. Nothing is proven of other starts",
    grounds="Some player has a second best reply to that equilibrium. But no such reply does "
    "better while the others keep to their best replies too, and all other strategies die out.",
    in_floats=_weak_in_floats,
    prove=partial(_search, WEAK_TRAP),
)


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


def _leads(neighbours: Neighbours, profile: dict[int, int], player: int) -> Array:
    """The lead of the player's choice over each strategy, if undecided neighbours help it most."""
    own, leads = profile[player], np.zeros(1, object)
    for other, table in neighbours[player].items():
        columns = table[:, [profile[other]]] if other in profile else table
        leads = leads + (columns[own] - columns).max(axis=1)
    return leads


def _may_stay(sought: int, neighbours: Neighbours, profile: dict[int, int], player: int) -> bool:
    """Whether the player's part of the condition can still hold. It is exact once all decide."""
    leads, own = _leads(neighbours, profile, player), profile[player]
    strict = bool((leads > 0).sum() == len(leads) - 1)
    if strict or sought == TRAP or leads.min() < 0:
        return strict
    if sought != WEAK_TRAP or not neighbours[player].keys() <= profile.keys():
        return True
    least = np.zeros(len(leads), object)
    for other, table in neighbours[player].items():
        known = neighbours[other].keys() <= profile.keys()
        replies = _leads(neighbours, profile, other) <= 0 if known else [profile[other]]
        least += (table[own] - table)[:, replies].min(axis=1)
    return bool(least[leads == 0].min() >= 0)


def _by_best_replies(
    sought: int, neighbours: Neighbours, players: list[int], survivors: Survivors
) -> dict[int, int] | None:
    """Let the players improve in turn, which soon ends at an equilibrium in a potential game."""
    profile = {player: survivors[player][0] for player in players}
    for _ in range(_MOST_SWEEPS):
        stop_if_abandoned()
        before = dict(profile)
        for player in players:
            earned = sum(table[:, profile[other]] for other, table in neighbours[player].items())
            profile[player] = int(np.argmax(earned))
        if profile == before:
            break
    stay = all(_may_stay(sought, neighbours, profile, player) for player in players)
    return profile if stay else None


def _by_backtracking(
    sought: int, neighbours: Neighbours, players: list[int], survivors: Survivors, work: Work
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
        if sought == WEAK_TRAP:
            # Once a player's best replies are known, they bear on its neighbours' conditions.
            known = [each for each in affected if neighbours[each].keys() <= profile.keys()]
            affected = list({*affected, *(other for each in known for other in neighbours[each])})
        tables = (table for each in affected for table in neighbours[each].values())
        work.spend_exactly(sum(_EDGE_COST + table.size for table in tables))
        if all(_may_stay(sought, neighbours, profile, each) for each in affected):
            if len(profile) == len(players):
                return profile
            untried.append(list(survivors[players[len(untried)]]))
    raise Obstacle(ABSENT)
