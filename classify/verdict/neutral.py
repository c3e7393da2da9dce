"""Games whose C is the same at every profile.

C is 0 if in each pair of players one has no second difference across the two. With three players
or more, the pairs' shares of C may also cancel, which makes every coefficient 0. And with the
Euclidean regularizer C is a constant in every game, though seldom 0.
"""

from fractions import Fraction
from itertools import combinations

import numpy as np

from classify.games.decomposition import anchored
from classify.games.game import Game
from classify.games.numbers import Indices
from classify.games.region import uniform_profile
from classify.games.volume import exact_rate
from classify.verdict import decisions as words
from classify.verdict.bernstein import spare_exact_operations
from classify.verdict.decisions import Finding, Method
from classify.verdict.exact_case import ExactCase
from classify.verdict.float_stack import FloatStack
from classify.verdict.problem import Problem
from classify.verdict.rounding import CLEAR

_TRIVIAL_PROOF = {"kind": "trivial"}
_CONSTANT_PROOF = {"kind": "constant"}
TRIVIAL_FINDING = Finding(words.NEUTRAL, words.TRIVIAL, None, _TRIVIAL_PROOF)


def _trivial_in_floats(stack: FloatStack, games: Indices) -> None:
    if not stack.problem.is_bimatrix:
        return
    stats = stack.statistics
    # With so little left after centring, a game is admitted only if it is trivial or whole.
    faint = stats.peaks.take(games, 1) <= CLEAR * stats.sizes.take(games, 1)
    games = games[faint[0] | faint[1]]
    if len(games):
        strategic = np.all(anchored(stats.payoffs[games], 2, 3).any(axis=(2, 3)), axis=1)
        stack.settle(games[~(strategic & stats.whole[games])], words.NEUTRAL, words.TRIVIAL)


def _trivial_exactly(case: ExactCase) -> Finding | None:
    if not isinstance(case.game, Game):
        return None
    payoffs, _ = case.game.integer_payoffs()
    for i, k in combinations(range(case.game.players), 2):
        if anchored(payoffs[i], i, k).any() and anchored(payoffs[k], i, k).any():
            return None
    return TRIVIAL_FINDING


TRIVIAL_PAYOFFS = Method(
    (words.TRIVIAL,),
    in_floats=_trivial_in_floats,
    prove=lambda *_: _TRIVIAL_PROOF,
    exactly=_trivial_exactly,
)


def _affordable(problem: Problem) -> bool:
    return problem.power == 1 and spare_exact_operations(problem.shape, problem.settings.budget) > 0


def _coefficients_vanish(case: ExactCase) -> Finding | None:
    if case.witnesses.sign or case.scaled.exact_coefficients(case.problem.region).any():
        return None
    return Finding(words.NEUTRAL, words.ZERO_COEFFICIENTS, None, {"kind": "zero-coefficients"})


CANCELLING_PAIRS = Method((words.ZERO_COEFFICIENTS,), _affordable, exactly=_coefficients_vanish)


def _constant_in_floats(stack: FloatStack, games: Indices) -> None:
    # Equal weights put every corner at the centre of the region.
    values = stack.statistics.corners[0, games]
    rates = np.abs(values) - stack.statistics.corner_error[games]
    stack.offer_rates(games, np.sign(values), stack.unscaled(games, rates), words.CONSTANT)


def constant_rate(case: ExactCase) -> Finding:
    shape = case.problem.shape
    weights = tuple((Fraction(1),) * count for count in shape)
    value = exact_rate(case.game, uniform_profile(shape), weights)
    if value == 0:
        return Finding(words.NEUTRAL, words.CONSTANT, None, _CONSTANT_PROOF)
    return Finding(
        words.VERDICT_OF_SIGN[1 if value > 0 else -1], words.CONSTANT, abs(value), _CONSTANT_PROOF
    )


EUCLIDEAN = Method(
    (words.CONSTANT,),
    applies=lambda problem: problem.power == 0,
    in_floats=_constant_in_floats,
    prove=lambda *_: _CONSTANT_PROOF,
    exactly=constant_rate,
)
