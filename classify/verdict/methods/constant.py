"""With the Euclidean regularizer, C is the same at every profile."""

from fractions import Fraction

import numpy as np

from classify.games.region import uniform_profile
from classify.games.volume import exact_rate
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method
from classify.verdict.decisions import Finding
from classify.verdict.verdicts import CONSTANT, NEUTRAL, VERDICT_OF_SIGN

_PROOF = {"kind": "constant"}


def _in_floats(stack: FloatStack, games: Indices) -> None:
    # Equal weights put every corner at the centre of the region.
    values = stack.statistics.corners[0, games]
    rates = np.abs(values) - stack.statistics.corner_error[games]
    stack.offer_rates(games, np.sign(values), stack.unscaled(games, rates), CONSTANT)


def evaluate(case: ExactCase) -> Finding:
    shape = case.problem.shape
    weights = tuple((Fraction(1),) * count for count in shape)
    value = exact_rate(case.game, uniform_profile(shape), weights)
    if value == 0:
        return Finding(NEUTRAL, CONSTANT, None, _PROOF)
    return Finding(VERDICT_OF_SIGN[1 if value > 0 else -1], CONSTANT, abs(value), _PROOF)


METHOD = Method(
    (CONSTANT,),
    applies=lambda problem: problem.power == 0,
    in_floats=_in_floats,
    prove=lambda *_: _PROOF,
    exactly=evaluate,
)
