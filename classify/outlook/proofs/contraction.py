"""With memory loss α, MWU's step is a contraction if ε₁ε₂·max|ΔA|·max|ΔB| < 16α²."""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.games.decomposition import require_bimatrix
from classify.games.numbers import ROUNDOFF, Floats
from classify.outlook.cases import Case, Cases
from classify.outlook.outlooks import CONTRACTION, LARGE_STEP, OUT_OF_BUDGET, TOO_CLOSE
from classify.outlook.work import Obstacle, Work, allowance
from classify.verdict.decisions import Proof
from classify.verdict.rounding import GREATEST_SIZE, LEAST_SIZE, SAFE, UNDERFLOW

_MOST_EXACT_WORK = 100**3


def row_pair_work(shape: tuple[int, ...]) -> int:
    """The operations that it takes to compare every two rows, along a matrix's shorter side."""
    return min(shape) ** 2 * max(shape)


def widest_rectangle(matrices: NDArray[Any]) -> Any:
    """max|ΔM| for each matrix on the last two axes, in floats or in integers."""
    if matrices.shape[-2] > matrices.shape[-1]:
        matrices = matrices.swapaxes(-1, -2)
    widest = np.zeros_like(matrices[..., 0, 0])
    for row in range(1, matrices.shape[-2]):
        differences = matrices[..., :row, :] - matrices[..., row : row + 1, :]
        widest = np.maximum(widest, np.ptp(differences, axis=-1).max(axis=-1))
    return widest


def _width_errors(matrices: Floats) -> Any:
    return 32 * ROUNDOFF * abs(matrices).max(axis=(-2, -1)) + UNDERFLOW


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


def in_floats(cases: Cases) -> Any:
    if row_pair_work(cases.payoffs.shape[2:]) > allowance(cases.budget):
        return np.full(len(cases), OUT_OF_BUDGET)
    errors, limit = _width_errors(cases.payoffs), 16 * cases.memory_loss**2
    return compare_with_limit(cases, widest_rectangle(cases.payoffs), errors, limit, CONTRACTION)


def _exact_limit(case: Case) -> Fraction | None:
    """What ε₁ε₂ must stay below. None if a player's payoffs are trivial: any step will do."""
    first, second, denominator = case.matrices()
    widths = int(widest_rectangle(np.stack([first, second])).prod())
    return 16 * (case.memory_loss * denominator) ** 2 / widths if widths else None


def step_limit(case: Case) -> Fraction | None:
    """The exact limit, or in a large game a slightly lower one from floats."""
    if row_pair_work(case.game.shape) <= _MOST_EXACT_WORK:
        return _exact_limit(case)
    payoffs = require_bimatrix(case.game, "").payoffs
    first, second = map(Fraction, widest_rectangle(payoffs) + _width_errors(payoffs))
    return 16 * case.memory_loss**2 / (first * second)


def prove(case: Case) -> Proof:
    Work(case.budget).spend_exactly(row_pair_work(case.game.shape))
    limit = _exact_limit(case)
    if limit is not None and case.step_sizes[0] * case.step_sizes[1] >= limit:
        raise Obstacle(LARGE_STEP)
    return {}
