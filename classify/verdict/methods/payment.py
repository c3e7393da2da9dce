"""Subdivision of a bimatrix game's region, in which a cell's positive coefficients may pay for its
negative ones. Most games need no halving at all. If no payment was needed either, the result
names the method `subdivision`."""

from fractions import Fraction
from typing import Any

import numpy as np

from classify.games.numbers import Floats
from classify.verdict.bounds.bimatrix_search import Searches, search
from classify.verdict.bounds.cells import LIFT_UNIT
from classify.verdict.bounds.costs import fits_budget, games_at_a_time
from classify.verdict.bounds.faces import STRAIGHT, ftrl_curve
from classify.verdict.bounds.subdivision import BOTH_SIGNS, LEAF, PROVEN
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method, proof_in
from classify.verdict.decisions import Decision, Finding, Proof
from classify.verdict.methods import corners
from classify.verdict.methods.subdivision import note_failure
from classify.verdict.rounding import SAFE
from classify.verdict.settings import Problem, short_below
from classify.verdict.verdicts import (
    CURVED_SUBDIVISION,
    INDEFINITE,
    METHODS,
    PAYMENT,
    SUBDIVISION,
    VERDICT_OF_SIGN,
    VERDICT_SIGNS,
)
from classify.verdict.witnesses.points import profile_at_corner_weights


def applies(problem: Problem) -> bool:
    suits = problem.is_bimatrix and problem.power != 0
    return suits and fits_budget(problem.shape, problem.settings.budget)


def _search(stack: FloatStack, games: Any, signs: Floats, curved: bool) -> Searches:
    problem = stack.problem
    floors, curve = tuple(float(problem.proof_region.delta) for _ in range(2)), STRAIGHT
    if curved:
        floors = tuple(map(float, problem.weight_floors[:: -1 if stack.transposed else 1]))
        curve = ftrl_curve(
            float(problem.delta), float(1 / problem.power), min(floors), max(problem.shape)
        )
    return search(stack.payoffs[games], signs, floors, curve, problem.settings.budget)


def in_floats(stack: FloatStack, games: Indices, curved: bool = False) -> None:
    signs = stack.corner_signs(games)
    searches = _search(stack, games, signs, curved)
    plain = CURVED_SUBDIVISION if curved else SUBDIVISION
    methods = np.where((searches.debt_counts > 0) & (not curved), PAYMENT, plain)
    stack.offer_rates(games, signs, searches.bounds * SAFE, methods)
    # FTRL's witnesses must lie in the real region, not the larger one of its straight proofs.
    if curved or stack.problem.power == 1:
        stack.settle(games[searches.status == BOTH_SIGNS], INDEFINITE, plain)


def _tree(searches: Searches, transposed: bool, curved: bool) -> list[Any]:
    """A lone game's search, as a certificate lists it."""
    order = [2, 3, 0, 1, 4] if transposed else slice(None)
    debts, nodes = searches.debts[: searches.debt_counts[0], order], list[Any]()
    for player, a, b, lift in searches.tree[: searches.cells[0]].tolist():
        if player == LEAF:
            own, debts = debts[:a], debts[a:]
            nodes.append({"debts": own.tolist()} if a else None)
        else:
            nodes.append([player ^ transposed, a, b, *[Fraction(lift * LIFT_UNIT)] * curved])
    return nodes


def _conclude(
    case: ExactCase, stack: FloatStack, sign: int, unit: Fraction, curved: bool
) -> Finding | None:
    """Search a stack of one game, whose C times `unit` is the case's."""
    problem, searches = case.problem, _search(stack, slice(None), np.array([float(sign)]), curved)
    method = CURVED_SUBDIVISION if curved else SUBDIVISION
    if searches.status[0] == PROVEN:
        method = PAYMENT if searches.debt_counts[0] and not curved else method
        bound = Fraction(searches.bounds[0]) * unit
        proof: Proof = {"kind": METHODS[method], "tree": _tree(searches, stack.transposed, curved)}
        if method != SUBDIVISION:
            proof["bound"] = short_below(bound, 17)
        if curved:
            proof |= {"deltas": problem.weight_floors, "factor": problem.rate_factor}
        return Finding(VERDICT_OF_SIGN[sign], method, bound * Fraction(SAFE), proof)
    lowest = _lowest_point(searches, stack)
    if not curved:
        note_failure(case, int(searches.status[0]), lowest)
    return case.refute(method, [profile_at_corner_weights(lowest, problem, curved)])


def _lowest_point(searches: Searches, stack: FloatStack) -> Floats:
    """Where a lone game's search stopped, as the two players' weights on corners, side by side."""
    rows = searches.point[1::-1] if stack.transposed else searches.point[:2]
    return np.concatenate([row[:n] for row, n in zip(rows, stack.problem.shape, strict=True)])


def prove(case: ExactCase, decision: Decision, curved: bool = False) -> Proof:
    stack, problem = FloatStack(case.normal_form.payoffs[None], case.problem), case.problem
    if decision.verdict != INDEFINITE:
        sign = VERDICT_SIGNS[decision.verdict]
        return proof_in(_conclude(case, stack, sign, Fraction(1), curved))
    # C has one sign at every corner, and the search found a point with the other.
    signs = stack.corner_signs(np.array([0]))
    if curved:
        return proof_in(
            corners.evaluate(case) or _conclude(case, stack, int(signs[0]), Fraction(1), True)
        )
    lowest = _lowest_point(_search(stack, slice(None), signs, False), stack)
    ends = profile_at_corner_weights(lowest, problem), problem.region.corner((0, 0))
    low, high = ends[:: int(signs[0])]
    return {"kind": "witnesses", "low": low, "high": high}


def exactly(case: ExactCase, curved: bool = False) -> Finding | None:
    if case.sign == 0:
        return None
    stack = FloatStack(case.scaled.blocks[0].floats[None], case.problem)
    return _conclude(case, stack, case.sign, case.scaled.unit, curved)


METHOD = Method(
    (SUBDIVISION, PAYMENT),
    applies,
    in_floats,
    prove,
    exactly,
    group_size=lambda problem: games_at_a_time(problem.shape),
    sharpens=True,
)
