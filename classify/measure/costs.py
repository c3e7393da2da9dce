"""What a game costs to draw and decide, in units of about a nanosecond.

Sample sizes come from these figures and never from a clock, so that a seed fixes the answer.
"""

import math

import numpy as np

from classify.games.numbers import Floats
from classify.games.regularizers import ENTROPY
from classify.measure.ensembles import Ensemble
from classify.outlook import outlooks
from classify.outlook.work import most_vertices
from classify.verdict.bounds.costs import root_work
from classify.verdict.cascade.float_pass import decide_in_floats
from classify.verdict.decisions import Codes, Columns
from classify.verdict.paper.cycles import karp_work
from classify.verdict.verdicts import (
    CURVED_SUBDIVISION,
    PAYMENT,
    SEMIDEFINITE,
    SUBDIVISION,
    UNDECIDED,
    WITNESS_SEARCH,
)

# Roughly where floats can no longer decide a game, and exact arithmetic takes over.
_LEAST_DELTA, _LEAST_DECORRELATION = 1e-20, 1e-10
_EXACT_WORK, _WITNESS_WORK, _SEMIDEFINITE_WORK, _TIE_WORK = 1e6, 2e6, 5e7, 2e5
# Under another regularizer than the entropy, what floats leave open is far harder.
_EXACT_FTRL_WORK = 1e7


def verdict_cost(ensemble: Ensemble, subdivided: float = 0, exact: float = 0) -> float:
    """Of one game, given the shares of games that need subdivision and exact arithmetic."""
    shape, correlation = ensemble.shape, ensemble.distribution.correlation
    cost = 200.0 + 10 * len(shape) * math.prod(shape)
    if ensemble.is_bimatrix:
        cost += karp_work(*ensemble.sorted_shape) / 8
    nearly_degenerate = 0 < 1 - abs(correlation) < _LEAST_DECORRELATION
    if min(shape) == 1 or ensemble.problem.proof_region.delta < _LEAST_DELTA or nearly_degenerate:
        exact = 1
    exact_work = _EXACT_WORK if ensemble.regularizer == ENTROPY else _EXACT_FTRL_WORK
    cost = (1 - exact) * cost + exact * (exact_work + 100 * cost)
    subdivision = root_work(shape) if ensemble.is_bimatrix else math.pow(root_work(shape), 1.15)
    return cost + subdivided * (1500 + subdivision)


def may_need_exact_arithmetic(ensemble: Ensemble) -> bool:
    """Whether only trying can show how often floats fail, as with ties in a user's games."""
    return not ensemble.distribution.is_generated or ensemble.regularizer != ENTROPY


def verdicts_work(ensemble: Ensemble, games: Floats, decisions: Columns) -> float:
    """What some games have cost, given how each was decided."""
    # A game has paid for every method up to the one that decided it.
    semidefinite = (decisions.method == SEMIDEFINITE) | (decisions.verdict == UNDECIDED)
    searched = semidefinite | (decisions.method == WITNESS_SEARCH)
    subdivided = searched | np.isin(decisions.method, (PAYMENT, SUBDIVISION, CURVED_SUBDIVISION))
    exact = 0.0
    if may_need_exact_arithmetic(ensemble):
        exact = float((decide_in_floats(games, ensemble.problem).verdict < 0).mean())
    work = len(games) * verdict_cost(ensemble, float(subdivided.mean()), exact)
    return work + int(searched.sum()) * _WITNESS_WORK + int(semidefinite.sum()) * _SEMIDEFINITE_WORK


def outlook_cost(ensemble: Ensemble, walked: float = 0, tied: float = 0) -> float:
    """Of one game, given the shares whose best-reply polytopes are walked, and that have ties."""
    shape = ensemble.shape
    cost = 1500.0 + 20 * len(shape) * math.prod(shape) * max(shape)
    if ensemble.is_bimatrix:
        rows, columns = ensemble.sorted_shape
        vertices = most_vertices(rows, columns, ensemble.budget)
        if vertices:
            typical = min(math.isqrt(math.comb(rows + columns, rows)), vertices)
            cost += walked * 40 * typical * (rows + 1) * (columns + 1)
    return cost + tied * _TIE_WORK


def outlooks_work(ensemble: Ensemble, games: Floats, reasons: Codes) -> float:
    """What some games' outlooks have cost, given the reason for each."""
    walks = [outlooks.NONDEGENERATE, outlooks.DEGENERATE, outlooks.OUT_OF_BUDGET]
    ties = [outlooks.WEAK_EQUILIBRIUM, outlooks.DEGENERATE]
    walked, tied = (float(np.isin(reasons, each).mean()) for each in (walks, ties))
    return len(games) * outlook_cost(ensemble, walked, tied)
