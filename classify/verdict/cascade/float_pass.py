"""The cascade on a stack of games, in floats with proven error bounds."""

import math
import time

import numpy as np

from classify.games.numbers import Exacts, Floats
from classify.verdict.cascade.admission import admit
from classify.verdict.cascade.float_stack import OPEN, FloatStack
from classify.verdict.cascade.table import LOOSE_CODES, methods_for
from classify.verdict.decisions import Columns, empty_columns
from classify.verdict.guarantees import float_guarantees
from classify.verdict.rounding import SAFE
from classify.verdict.settings import Problem
from classify.verdict.verdicts import METHODS, MWU_CHAOTIC

# Below this δ, powers of it come near underflow.
_LEAST_DELTA = 1e-20
# Below this one, C at a corner can be smaller than the slack of a Tsallis witness.
_LEAST_TSALLIS_DELTA = 1e-9
# By method code. The last entry is for NONE.
_IS_LOOSE = np.array([*(code in LOOSE_CODES for code in range(len(METHODS))), False])


def decide_in_floats(
    payoffs: Floats, problem: Problem, fractions: Exacts | None = None, deadline: float = math.inf
) -> Columns:
    """The decisions that floats can prove. The other games keep a negative verdict code.

    `fractions` holds the stack exactly, if its floats do not. Once `time.monotonic()` passes the
    deadline, the slow methods stop, and the columns cover only the leading games, at least one.
    """
    if len(payoffs) == 0 or not _suits_floats(problem):
        return empty_columns(len(payoffs))
    stack = FloatStack(payoffs, problem, fractions)
    # Unusable payoffs overflow or give NaN on the way to being turned down.
    with np.errstate(all="ignore"):
        admit(stack)
        finished = _run_methods(stack, deadline)
    if problem.is_bimatrix:
        _finish_rates(stack)
    return stack.out.head(finished)


def _suits_floats(problem: Problem) -> bool:
    least = _LEAST_DELTA if problem.power.denominator == 1 else _LEAST_TSALLIS_DELTA
    if problem.proof_region.delta < least:
        return False
    return problem.settings.solver == "cycle" if problem.is_bimatrix else problem.power == 1


def _run_methods(stack: FloatStack, deadline: float) -> int:
    """Returns how many of the leading games went through every method."""
    out, finished = stack.out, len(stack.payoffs)
    unfinished = without_verdict = np.flatnonzero(out.verdict == OPEN)
    for method in methods_for(stack.problem):
        games = unfinished if method.sharpens else without_verdict
        if method.in_floats is None or len(games) == 0:
            continue
        step = method.group_size(stack.problem) if method.group_size else len(games)
        for start in range(0, len(games), step):
            if start and time.monotonic() > deadline:
                finished = int(games[start])
                unfinished = unfinished[unfinished < finished]
                break
            method.in_floats(stack, games[start : start + step])
        is_open = out.verdict[unfinished] == OPEN
        without_verdict = unfinished[is_open]
        unfinished = unfinished[is_open | _IS_LOOSE[out.method[unfinished]]]
    stack.give_up(without_verdict)
    return finished


def _finish_rates(stack: FloatStack) -> None:
    """Turn MWU's rates into FTRL's, or for MWU itself add the step size and the margin."""
    out, problem = stack.out, stack.problem
    if problem.power != 1:
        out.rate[:] *= float(problem.rate_factor) * SAFE
    elif len(games := np.flatnonzero(out.rate > 0)):
        expanding = out.verdict[games] == MWU_CHAOTIC
        margins, steps = float_guarantees(stack.payoffs, games, out.rate[games], expanding)
        out.payoff_margin[games], out.max_step[games[expanding]] = margins, steps
