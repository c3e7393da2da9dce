"""Semidefinite blocks, for the long, flat valleys on which subdivision spends its budget."""

from classify.verdict.bounds.semidefinite import affordable, semidefinite_bound
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.method import Method
from classify.verdict.decisions import Finding
from classify.verdict.verdicts import BEYOND_REGULARIZER, SEMIDEFINITE, TOO_LARGE, VERDICT_OF_SIGN


def _exactly(case: ExactCase) -> Finding | None:
    sign = case.sign
    if sign == 0 or case.obstacle in (BEYOND_REGULARIZER, TOO_LARGE):
        return None
    roots, noise = case.scaled.float_coefficients(case.problem.proof_region)
    bound = semidefinite_bound(sign * roots[0], float(noise[0]), case.game.shape, case.scaled.unit)
    return None if bound is None else Finding(VERDICT_OF_SIGN[sign], SEMIDEFINITE, *bound)


METHOD = Method(
    (SEMIDEFINITE,),
    applies=lambda problem: affordable(problem.shape, problem.settings.budget),
    exactly=_exactly,
)
