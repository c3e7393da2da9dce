"""FTRL: subdivision that follows the curved edge of the region's weights.

The other methods work on a simplex that holds those weights with room to spare, and C may change
sign in that room alone.
"""

from functools import partial

from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.method import Method
from classify.verdict.decisions import Finding
from classify.verdict.methods import payment
from classify.verdict.settings import Problem
from classify.verdict.verdicts import BEYOND_REGULARIZER, CURVED_SUBDIVISION

# Lifts are too coarse to follow the edge at smaller weights.
_LEAST_WEIGHT = 1e-9


def _applies(problem: Problem) -> bool:
    curved = problem.power > 1 and problem.proof_region.delta >= _LEAST_WEIGHT
    return curved and payment.applies(problem)


def _exactly(case: ExactCase) -> Finding | None:
    return payment.exactly(case, curved=True) if case.obstacle == BEYOND_REGULARIZER else None


METHOD = Method(
    (CURVED_SUBDIVISION,),
    _applies,
    in_floats=partial(payment.in_floats, curved=True),
    prove=partial(payment.prove, curved=True),
    exactly=_exactly,
    group_size=payment.METHOD.group_size,
)
