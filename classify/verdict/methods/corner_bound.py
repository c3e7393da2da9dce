"""A lower bound on sign·C that is weakest at a corner of the region, and so costs O(nm)."""

from fractions import Fraction

import numpy as np

from classify.verdict.bounds.corner_bound import corner_bounds
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method
from classify.verdict.decisions import Decision, Finding, Proof
from classify.verdict.verdicts import CORNER_BOUND, VERDICT_OF_SIGN


def _in_floats(stack: FloatStack, games: Indices) -> None:
    signs = stack.corner_signs(games)
    bounds, stack.out.balance[games], *_ = corner_bounds(stack.payoffs, games, signs, stack.widths)
    stack.offer_rates(games, signs, bounds, CORNER_BOUND)


def _prove(_: ExactCase, decision: Decision) -> Proof:
    return {"kind": "corner-bound", "balance": Fraction(decision.balance)}


def lower_bound(case: ExactCase, sign: int) -> tuple[Fraction, Proof]:
    """A lower bound on sign·C, which may be negative."""
    block = case.scaled.blocks[0]
    answer = corner_bounds(block.floats[None], np.array([0]), sign, case.problem.widths)
    balance = Fraction(answer.balances[0]) * block.units[1] / block.units[0]
    bound = Fraction(answer.bounds[0]) * case.scaled.unit
    return bound, {"kind": "corner-bound", "balance": balance}


def _exactly(case: ExactCase) -> Finding | None:
    if (sign := case.sign) == 0:
        return None
    bound, proof = lower_bound(case, sign)
    return Finding(VERDICT_OF_SIGN[sign], CORNER_BOUND, bound, proof) if bound > 0 else None


METHOD = Method(
    (CORNER_BOUND,),
    applies=lambda problem: problem.is_bimatrix and problem.power != 0,
    in_floats=_in_floats,
    prove=_prove,
    exactly=_exactly,
    sharpens=True,
)
