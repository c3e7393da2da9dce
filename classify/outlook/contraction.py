"""With memory loss α, MWU's step is a contraction if ε₁ε₂·max|ΔA|·max|ΔB| < 16α².

What shrinks at every step is a distance between two runs' cumulative payoffs: the spread (greatest
less least) of their difference, suitably weighted. Their mixtures can move apart for a while.
"""

from fractions import Fraction
from typing import Any

import numpy as np

from classify.games.decomposition import anchored
from classify.games.numbers import ROUNDOFF, Array, Exacts, Floats
from classify.outlook.cases import Case, Cases, Method, Obstacle, Work, allowance
from classify.outlook.outlooks import CONTRACTION, CONVERGES, LARGE_STEP, OUT_OF_BUDGET, TOO_CLOSE
from classify.stopping import stop_if_abandoned
from classify.verdict.decisions import Proof
from classify.verdict.rounding import GREATEST_SIZE, LEAST_SIZE, SAFE, UNDERFLOW, largest_entry

# Second differences of integers this long fit in 64 bits.
_MACHINE_BITS = 60


def row_pair_work(shape: tuple[int, ...]) -> int:
    """The operations that it takes to compare every two rows, along a matrix's shorter side."""
    return min(shape) ** 2 * max(shape)


def _widest_rectangle(tables: Array) -> Any:
    """max|ΔM| over the two leading axes, in floats or in integers."""
    tables = np.ascontiguousarray(
        tables if len(tables) <= len(tables[0]) else tables.swapaxes(0, 1)
    )
    widest = np.zeros_like(tables[0, 0])
    for row in range(1, len(tables)):
        stop_if_abandoned()
        widest = np.maximum(widest, np.ptp(tables[:row] - tables[row], axis=1).max(axis=0))
    return widest


def widths_in_floats(tables: Floats) -> tuple[Floats, Floats]:
    """max|ΔM| for each matrix on the last two axes, and bounds on the errors."""
    lanes = np.ascontiguousarray(np.moveaxis(tables, (-2, -1), (0, 1)))
    return _widest_rectangle(lanes), 32 * ROUNDOFF * abs(lanes).max(axis=(0, 1)) + UNDERFLOW


def exact_width(tables: Exacts, work: Work) -> int:
    """max|ΔM| over the matrices on the last two axes, rounded up past 17 digits."""
    tables = np.moveaxis(anchored(tables, -2, -1), (-2, -1), (0, 1))
    work.spend(tables.size * min(tables.shape[:2]))
    shift = max(0, largest_entry(tables).bit_length() - _MACHINE_BITS)
    widest = int(_widest_rectangle((tables >> shift).astype(np.int64)).max())
    return (widest + 2) << shift if shift else widest


def compare_with_limit(cases: Cases, sizes: Floats, errors: Any, limit: Any, proof: int) -> Any:
    """`proof` where the product of both players' step·size is certainly below the limit.

    LARGE_STEP where it certainly is not, and TOO_CLOSE elsewhere. The arrays are (count, 2).
    """
    steps = cases.step_sizes
    with np.errstate(all="ignore"):
        high = (steps * (sizes + errors)).prod(axis=1)
        low = (steps * np.maximum(sizes - errors, 0)).prod(axis=1)
    ordinary = ((steps > LEAST_SIZE) & (steps < GREATEST_SIZE)).all(axis=1) & (limit > LEAST_SIZE)
    answers = [~ordinary, high < limit * SAFE, low * SAFE > limit]
    return np.select(answers, [TOO_CLOSE, proof, LARGE_STEP], TOO_CLOSE)


def _in_floats(cases: Cases) -> Any:
    if row_pair_work(cases.payoffs.shape[2:]) > allowance(cases.budget):
        return np.full(len(cases), OUT_OF_BUDGET)
    widths, errors = widths_in_floats(cases.payoffs)
    return compare_with_limit(cases, widths, errors, 16 * cases.memory_loss**2, CONTRACTION)


def _step_limit(case: Case) -> Fraction | None:
    """None if a player's payoffs are trivial."""
    first, second, denominator = case.matrices()
    widths = exact_width(first, Work(case.budget)) * exact_width(second, Work(case.budget))
    return 16 * (case.memory_loss * denominator) ** 2 / widths if widths else None


def _prove(case: Case) -> Proof:
    limit = _step_limit(case)
    if limit is not None and case.step_sizes[0] * case.step_sizes[1] >= limit:
        raise Obstacle(LARGE_STEP)
    return {}


BY_CONTRACTION = Method(
    CONTRACTION,
    CONVERGES,
    "converges from every start, {steps}. Its limit is the one logit equilibrium, a softened best "
    "reply for each player, which need not be a Nash equilibrium",
    "The memory loss is so strong, for this step size, that every step brings the cumulative "
    "payoffs of any two runs closer. Their mixtures can move apart for a while.",
    _in_floats,
    _prove,
    forgetful_rules=("mwu",),
    step_limit=_step_limit,
)
