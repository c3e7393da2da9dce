"""Two ways in which C is 0 everywhere.

In each pair of players, one may have no second difference across the two. Or, with three players
or more, the pairs' shares of C may cancel, which makes every coefficient 0.
"""

from itertools import combinations

import numpy as np

from classify.games.decomposition import anchored
from classify.games.game import Game
from classify.verdict.bounds.costs import spare_exact_operations
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method
from classify.verdict.decisions import Finding
from classify.verdict.rounding import CLEAR
from classify.verdict.settings import Problem
from classify.verdict.verdicts import NEUTRAL, TRIVIAL, ZERO_COEFFICIENTS

_PROOF = {"kind": "trivial"}
TRIVIAL_FINDING = Finding(NEUTRAL, TRIVIAL, None, _PROOF)


def _trivial_in_floats(stack: FloatStack, games: Indices) -> None:
    if not stack.problem.is_bimatrix:
        return
    stats = stack.statistics
    # With so little left after centring, a game is admitted only if it is trivial or whole.
    faint = stats.peaks.take(games, 1) <= CLEAR * stats.sizes.take(games, 1)
    games = games[faint[0] | faint[1]]
    if len(games):
        whole = (stack.payoffs[games] * stats.scale[games, None, None, None]).round()
        strategic = np.all(anchored(whole, 2, 3).any(axis=(2, 3)), axis=1)
        stack.settle(games[~(strategic & stats.whole[games])], NEUTRAL, TRIVIAL)


def _trivial_exactly(case: ExactCase) -> Finding | None:
    if not isinstance(case.game, Game):
        return None
    payoffs, _ = case.game.integer_payoffs()
    for i, k in combinations(range(case.game.players), 2):
        if anchored(payoffs[i], i, k).any() and anchored(payoffs[k], i, k).any():
            return None
    return TRIVIAL_FINDING


TRIVIAL_PAYOFFS = Method(
    (TRIVIAL,), in_floats=_trivial_in_floats, prove=lambda *_: _PROOF, exactly=_trivial_exactly
)


def _affordable(problem: Problem) -> bool:
    return problem.power == 1 and spare_exact_operations(problem.shape, problem.settings.budget) > 0


def _coefficients_vanish(case: ExactCase) -> Finding | None:
    if case.witnesses.sign or case.scaled.exact_coefficients(case.problem.region).any():
        return None
    return Finding(NEUTRAL, ZERO_COEFFICIENTS, None, {"kind": "zero-coefficients"})


CANCELLING_PAIRS = Method((ZERO_COEFFICIENTS,), _affordable, exactly=_coefficients_vanish)
