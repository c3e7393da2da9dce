"""Two searches for a point of the missing sign, at which C is then evaluated exactly."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

import numpy as np

from classify.games.game import Game
from classify.games.region import Profile, Region
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.method import Method
from classify.verdict.decisions import Finding
from classify.verdict.verdicts import WITNESS_SEARCH
from classify.verdict.witnesses.descent import descend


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


def _try_descent(case: ExactCase) -> Finding | None:
    descend(case.scaled, case.problem, case.witnesses, case.hints)
    return case.refute(WITNESS_SEARCH)


DESCENT = Method((WITNESS_SEARCH,), exactly=_try_descent)
