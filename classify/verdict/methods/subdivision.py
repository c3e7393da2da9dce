"""Cut the region into cells until the Bernstein coefficients of C agree in sign on each.

The coefficients are stored. Bimatrix games come here only to be searched in Fractions, since
`payment` searches them faster in floats.
"""

import math
from fractions import Fraction

import numpy as np

from classify.games.numbers import Floats
from classify.verdict.bounds.bernstein import float_coefficients, pair_counts
from classify.verdict.bounds.costs import (
    can_store,
    games_at_a_time,
    most_cells,
    root_work,
    spare_exact_operations,
)
from classify.verdict.bounds.subdivision import BOTH_SIGNS, PROVEN, STUCK, Outcomes, subdivide
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method, proof_in
from classify.verdict.decisions import Decision, Finding, Proof
from classify.verdict.rounding import SAFE
from classify.verdict.settings import Problem
from classify.verdict.verdicts import (
    BEYOND_REGULARIZER,
    INDEFINITE,
    OUT_OF_PRECISION,
    SUBDIVISION,
    VERDICT_OF_SIGN,
)
from classify.verdict.witnesses.points import profile_at_corner_weights

# The exact pass repeats a search that failed in floats. A costly one is left to that pass alone.
_MOST_WORK_TWICE = 2**21


def _applies(problem: Problem) -> bool:
    return problem.reduces_to_mwu and can_store(problem.shape, problem.settings.budget)


def _subdivide(roots: Floats, noises: Floats, problem: Problem) -> Outcomes:
    cells = most_cells(problem.shape, problem.settings.budget)
    return subdivide(problem.shape, roots, noises, cells)


def _in_floats(stack: FloatStack, games: Indices) -> None:
    problem = stack.problem
    if root_work(problem.shape) > _MOST_WORK_TWICE:
        return
    outcomes = _subdivide(*float_coefficients(stack.payoffs[games], problem.region), problem)
    stack.offer_rates(games, outcomes.signs, outcomes.bounds * SAFE, SUBDIVISION)
    stack.settle(games[outcomes.status == BOTH_SIGNS], INDEFINITE, SUBDIVISION)


def note_failure(case: ExactCase, status: int, lowest_point: Floats) -> None:
    """Tell later methods how a search of `proof_region` ended without a bound."""
    case.hints = [lowest_point]
    if status == STUCK:
        case.obstacle = OUT_OF_PRECISION
    elif status == BOTH_SIGNS and case.problem.power != 1:
        # C changes sign on the larger region, so no bound can be proven there.
        case.obstacle = BEYOND_REGULARIZER


def _conclude(case: ExactCase, outcomes: Outcomes, unit: Fraction) -> Finding | None:
    """What one game's search has shown, where C is `unit` times the polynomial searched."""
    if outcomes.status[0] == PROVEN:
        verdict = VERDICT_OF_SIGN[int(outcomes.signs[0])]
        proof = {"kind": "subdivision", "tree": outcomes.last_tree()}
        return Finding(verdict, SUBDIVISION, Fraction(outcomes.bounds[0]) * unit, proof)
    note_failure(case, int(outcomes.status[0]), outcomes.points[0])
    points = (profile_at_corner_weights(each, case.problem) for each in outcomes.points)
    return case.refute(SUBDIVISION, points)


def _prove(case: ExactCase, _: Decision) -> Proof:
    roots, noise = float_coefficients(case.normal_form.payoffs[None], case.problem.region)
    outcomes = _subdivide(roots, noise, case.problem)
    return proof_in(_conclude(case, outcomes, Fraction(1)))


def _exactly(case: ExactCase) -> Finding | None:
    roots, noise = case.scaled.float_coefficients(case.problem.proof_region)
    outcomes = _subdivide(roots, noise, case.problem)
    return _conclude(case, outcomes, case.scaled.unit * Fraction(SAFE))


def _in_fractions(case: ExactCase) -> Finding | None:
    """Search again without rounding, if rounding is what stopped the search."""
    if case.obstacle != OUT_OF_PRECISION:
        return None
    shape, budget = case.game.shape, case.problem.settings.budget
    cells = spare_exact_operations(shape, budget) // (4 * math.prod(pair_counts(shape)))
    if cells <= 0:
        return None
    roots = case.scaled.exact_coefficients(case.problem.proof_region)
    outcomes = subdivide(shape, roots, np.zeros(1, object), min(cells, budget))
    return _conclude(case, outcomes, Fraction(1))


METHOD = Method(
    (SUBDIVISION,),
    applies=lambda problem: not problem.is_bimatrix and _applies(problem),
    in_floats=_in_floats,
    prove=_prove,
    exactly=_exactly,
    group_size=lambda problem: games_at_a_time(problem.shape),
)
IN_FRACTIONS = Method((SUBDIVISION,), _applies, exactly=_in_fractions)
