"""Searches for a witness: a point of the region at which C has the sign that has not been seen.

Nothing here is trusted. It only proposes points, which `Witnesses` evaluates exactly. The main
search is a descent, one player at a time, since C is quadratic in each player's mixture.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from classify.games.game import Game
from classify.games.numbers import Floats, by_player
from classify.games.region import Mixture, Profile, Region
from classify.games.volume import average, local_payoffs, weighted_rate
from classify.stopping import stop_if_abandoned
from classify.verdict.decisions import WITNESS_SEARCH, Finding, Method
from classify.verdict.exact_case import Block, ExactCase, ScaledGame
from classify.verdict.problem import Problem

_MOST_ROUNDS = 30
_RANDOM_STARTS = 12
# Work is counted in about nanoseconds: what a unit of budget buys, and what a visit to one pair of
# players costs for each payoff and for each axis.
_WORK_PER_UNIT, _COST_PER_PAYOFF, _COST_PER_AXIS = 100_000, 40, 25_000


def profile_at_corner_weights(weights: Floats, problem: Problem, curved: bool = False) -> Profile:
    """A point of the region at or near the one with these weights on the corners.

    Those are the corners of `proof_region`, or if `curved`, of each player's own weights.
    """
    parts = by_player(weights, problem.shape)
    if problem.power == 1:
        return tuple(problem.region.mixture(part.tolist()) for part in parts)
    floors = problem.weight_floors if curved else [problem.proof_region.delta] * len(parts)
    pairs = zip(map(float, floors), parts, strict=True)
    return _profile_near([floor + (1 - len(part) * floor) * part for floor, part in pairs], problem)


def _profile_near(weights: Sequence[Floats], problem: Problem, grid: int = 2**40) -> Profile:
    """A rational point of the region near the one with these normalised FTRL weights."""
    return tuple(_mixture_near(each, problem, grid) for each in weights)


def _mixture_near(weights: Floats, problem: Problem, grid: int) -> Mixture:
    shares = np.maximum(weights, 0) ** float(1 / problem.power)
    excess = np.maximum(shares / shares.sum() - float(problem.delta), 0) + 1e-300
    # The counts sum to `grid`. With one denominator for all players, a graph's C stays short.
    marks = np.rint(excess.cumsum() / excess.sum() * grid).astype(np.int64)
    return problem.region.mixture(np.diff(marks, prepend=0).tolist())


def _simple_profiles_near(weights: Sequence[Floats], problem: Problem) -> Iterable[Profile]:
    """Nearby points with small denominators, where C may touch 0 without crossing it."""
    for largest in (12, 1000):
        profile = tuple(
            tuple(Fraction(share).limit_denominator(largest) for share in each.tolist())
            for each in weights
        )
        if all(sum(mixture) == 1 and min(mixture) >= problem.delta for mixture in profile):
            yield profile
    yield _profile_near(weights, problem, grid=60)


def _value(game: ScaledGame, mixtures: list[Floats]) -> float:
    total = 0.0
    for block in game.blocks:
        own = [mixtures[player] for player in block.players]
        for i, k, (first, second) in local_payoffs(block.floats, own):
            total += weighted_rate(first, second, own[i], own[k])
    return total


class _Quadratic(NamedTuple):
    """(xᵀ·left)·(xᵀ·right) + xᵀ·linear. Its n×n matrix would dwarf a long, thin game."""

    left: Floats
    right: Floats
    linear: Floats


def _in_own_mixture(game: ScaledGame, mixtures: list[Floats], mover: int, sign: int) -> _Quadratic:
    """sign·C as a function of the mover's mixture, up to a constant, the other players fixed."""
    lefts, rights, linear = [], [], np.zeros(game.shape[mover])
    for block in game.blocks_of[mover]:
        own, me = [mixtures[player] for player in block.players], block.players.index(mover)
        for i, k in combinations(range(len(own)), 2):
            kept = sorted({i, k, me})
            first, second = (
                np.moveaxis(average(block.floats[each], own, kept), kept.index(me), 0)
                for each in (i, k)
            )
            others = [own[each] for each in kept if each != me]
            for axis, mixture in enumerate(others, 1):
                first = np.moveaxis(first, axis, -1)
                first = np.moveaxis((first - (first @ mixture)[..., None]) * mixture, -1, axis)
            left, right = first.reshape(len(linear), -1), second.reshape(len(linear), -1)
            if me in (i, k):
                linear -= (left * right).sum(axis=1)
            lefts.append(left if me in (i, k) else -left)
            rights.append(right)
    return _Quadratic(sign * np.hstack(lefts), np.hstack(rights), sign * linear)


def _lower(quadratic: _Quadratic, mixture: Floats, floor: float) -> Floats:
    """Jump to the best corner if it is better, then move mass between pairs of strategies."""
    (left, right, linear), peak = quadratic, 1 - len(mixture) * floor
    at_left, at_right, at_linear = (floor * each.sum(axis=0) + peak * each for each in quadratic)
    corners = (at_left * at_right).sum(axis=1) + at_linear
    mixture = mixture.copy()
    if corners.min() < (mixture @ left) @ (mixture @ right) + mixture @ linear:
        mixture = floor + peak * (np.arange(len(mixture)) == corners.argmin())
    slopes = left @ (mixture @ right) + right @ (mixture @ left) + linear
    for _ in range(min(2 * len(mixture), 40)):
        giver, taker = np.where(mixture > floor, slopes, -np.inf).argmax(), slopes.argmin()
        fall = slopes[giver] - slopes[taker]
        if fall <= 1e-14 * abs(slopes[taker]):
            break
        along_left, along_right = left[taker] - left[giver], right[taker] - right[giver]
        curvature, spare = 2 * along_left @ along_right, mixture[giver] - floor
        moved = min(spare, fall / curvature) if curvature > 0 else spare
        mixture[giver], mixture[taker] = floor + (spare - moved), mixture[taker] + moved
        slopes += moved * (left @ along_right + right @ along_left)
    return mixture


def _worst_rectangle(game: Floats, sign: int, cell: tuple[int, ...]) -> list[Floats]:
    """The midpoints of the edges of a rectangle on which sign·ΔA·ΔB is locally largest."""
    for _ in range(3):
        j, k = anchor = cell
        first, second = game - game[:, [j]] - game[:, :, [k]] + game[:, [j]][:, :, [k]]
        cell = tuple(map(int, np.unravel_index((sign * first * second).argmax(), first.shape)))
    ends = zip(game.shape[1:], anchor, cell, strict=True)
    return [np.bincount([a, b], minlength=count) / 2 for count, a, b in ends]


def _starts(game: ScaledGame, sign: int, hints: list[Floats]) -> Iterator[list[Floats]]:
    """Starting points, as weights on each player's corners."""
    for hint in hints:
        yield list(by_player(hint, game.shape))
    yield [np.full(count, 1 / count) for count in game.shape]
    random = np.random.default_rng(0)
    for turn in range(_RANDOM_STARTS):
        if len(game.shape) == 2 and turn % 3 < 2:
            floats = game.blocks[0].floats
            cell = np.unravel_index((sign * floats[0] * floats[1]).argmax(), game.shape)
            start = random.integers(game.shape) if turn else cell
            yield _worst_rectangle(floats, sign, tuple(map(int, start)))
        else:
            yield [random.dirichlet(np.full(count, 0.3)) for count in game.shape]


def _round_cost(block: Block) -> int:
    """Of moving each of a block's players once. Each move visits every pair of them."""
    players = len(block.players)
    visit = _COST_PER_PAYOFF * math.prod(block.game.shape) + _COST_PER_AXIS * players
    return players * math.comb(players, 2) * visit


def _descend(case: ExactCase) -> Finding | None:
    game, problem, witnesses = case.scaled, case.problem, case.witnesses
    sign, floors = witnesses.sign or 1, [float(floor) for floor in problem.weight_floors]
    round_cost = sum(map(_round_cost, game.blocks))
    rounds = problem.settings.budget * _WORK_PER_UNIT // round_cost
    # Large graphs and bimatrix games get a few rounds too, at a cost linear in their size.
    if len(game.blocks[0].players) == 2:
        rounds = max(rounds, min(problem.settings.budget // 1000, 4))
    for start in _starts(game, sign, case.hints):
        mixtures = [low + (1 - len(x) * low) * x for x, low in zip(start, floors, strict=True)]
        first = value = sign * _value(game, mixtures)
        for _ in range(min(rounds, _MOST_ROUNDS)):
            if value < -1e-9 * abs(first) and problem.power == 1:
                break
            rounds -= 1
            for mover, count in enumerate(game.shape):
                stop_if_abandoned()
                if count > 1:
                    quadratic = _in_own_mixture(game, mixtures, mover, sign)
                    mixtures[mover] = _lower(quadratic, mixtures[mover], floors[mover])
            before, value = value, sign * _value(game, mixtures)
            if before - value <= 1e-3 * abs(before):
                break
        if value <= 1e-9 and witnesses.examine([_profile_near(mixtures, problem)]):
            break
        if abs(value) <= 1e-6 and witnesses.examine(_simple_profiles_near(mixtures, problem)):
            break
        if rounds <= 0:
            break
    return case.refute(WITNESS_SEARCH)


def _flat_points(game: Game, region: Region) -> Iterator[Profile]:
    """In a 2×2×2 game, the points where every pair's local game is trivial for one of the two.

    A pair's second difference is linear in the third player's mixture. A potential game's C
    touches 0 at the three roots without crossing it, so no halving or descent lands there.
    """
    movers = [player for player, count in enumerate(game.shape) if count > 1]
    payoffs = game.integer_payoffs()[0][movers].reshape(3, 2, 2, 2)
    choices = []
    for i, k in [(1, 2), (0, 2), (0, 1)]:
        ends = (np.diff(np.diff(payoffs[each], axis=i), axis=k).ravel() for each in (i, k))
        roots = {Fraction(b, b - a) if a != b else Fraction(1, 2) for a, b in ends}
        choices.append([(x, 1 - x) for x in sorted(roots) if min(x, 1 - x) >= region.delta])
    for mixtures in product(*choices):
        chosen = dict(zip(movers, mixtures, strict=True))
        yield tuple(chosen.get(player, (Fraction(1),)) for player in range(game.players))


def _try_flat_points(case: ExactCase) -> Finding | None:
    if not isinstance(case.game, Game):
        return None
    return case.refute(WITNESS_SEARCH, _flat_points(case.game, case.problem.region))


FLAT_POINTS = Method(
    (WITNESS_SEARCH,),
    applies=lambda problem: [count for count in problem.shape if count > 1] == [2, 2, 2],
    exactly=_try_flat_points,
)
DESCENT = Method((WITNESS_SEARCH,), exactly=_descend)
