"""A bound on a bimatrix game's C from semidefinite blocks, for valleys that defeat subdivision.

If T[ab, cd] − X_ab[c, d] − Y_cd[a, b] ≥ t for all root coefficients T, with every X_ab and Y_cd
positive semidefinite, then C ≥ t on the region.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.games.numbers import ROUNDOFF, Floats
from classify.verdict import decisions as words
from classify.verdict.bernstein import pair_counts
from classify.verdict.decisions import Finding, Method, Proof
from classify.verdict.exact_case import ExactCase
from classify.verdict.problem import short_below

# Blocks are rounded to LLᵀ with L a whole multiple of 1/_GRID.
_GRID = 2**24
_COST_PER_COEFFICIENT = 2
# SCS catches Ctrl-C itself, and then returns this status.
_INTERRUPTED = -5


def _affordable(shape: tuple[int, ...], budget: int) -> bool:
    return len(shape) == 2 and _COST_PER_COEFFICIENT * math.prod(pair_counts(shape)) <= budget


def _solve(table: Floats, shape: tuple[int, ...]) -> list[Floats] | None:
    """The blocks X and the blocks Y that maximise t, approximately."""
    import cvxpy

    sides = [
        [cvxpy.Variable((size, size), PSD=True) for _ in range(count)]
        for count, size in zip(table.shape, shape[::-1], strict=True)
    ]
    rows, columns = (
        cvxpy.vstack([block[np.tril_indices(block.shape[0])] for block in side]) for side in sides
    )
    least = cvxpy.Variable()
    problem = cvxpy.Problem(cvxpy.Maximize(least), [table - rows - columns.T >= least])
    # `problem.solve` would warn of an inaccurate answer, which does no harm as it is checked here,
    # and would report Ctrl-C as a failure of the solver.
    options = {"eps_abs": 1e-7, "eps_rel": 1e-7, "max_iters": 5000}
    data, chain, inverse = problem.get_problem_data(cvxpy.SCS)
    answer = chain.solve_via_data(problem, data, solver_opts=options)
    if answer["info"]["status_val"] == _INTERRUPTED:
        raise KeyboardInterrupt
    solution = chain.invert(answer, inverse)
    if solution.status not in (cvxpy.OPTIMAL, cvxpy.OPTIMAL_INACCURATE):
        return None
    problem.unpack(solution)
    return [np.array([block.value for block in side]) for side in sides]


def _factors(blocks: Floats) -> NDArray[np.int64]:
    values, vectors = np.linalg.eigh(blocks)
    roots: Floats = vectors * np.sqrt(np.clip(values, 0, 1e6))[:, None]
    return np.rint(roots * _GRID).astype(np.int64)


def _bound(
    coefficients: Floats, noise: float, shape: tuple[int, ...], unit: Fraction
) -> tuple[Fraction, Proof] | None:
    """A positive lower bound on the polynomial with `unit` times these coefficients, if found."""
    scale = math.ldexp(1, math.frexp(np.abs(coefficients).max())[1])
    table = coefficients.reshape(pair_counts(shape)) / scale
    blocks = _solve(table, shape)
    if blocks is None or not all(np.isfinite(side).all() for side in blocks):
        return None
    factors: list[Any] = [_factors(side) for side in blocks]
    rounded = [(side / _GRID) @ (side / _GRID).swapaxes(1, 2) for side in factors]
    rows, columns = (side[:, *np.tril_indices(side.shape[1])] for side in rounded)
    # No entry of LLᵀ, nor the sum of the sizes of its terms, exceeds the largest diagonal entry.
    error = 4 * (max(shape) + 4) * ROUNDOFF * (1 + rows.max() + columns.max()) + noise / scale
    least = float((table - rows - columns.T).min() - error)
    if least <= 0:
        return None
    real_scale = Fraction(scale) * unit
    return Fraction(least) * real_scale, {
        "kind": "semidefinite",
        "scale": short_below(real_scale / _GRID**2, 30),
        "row_factors": factors[0].tolist(),
        "column_factors": factors[1].tolist(),
    }


def _exactly(case: ExactCase) -> Finding | None:
    sign = case.sign
    if sign == 0 or case.obstacle in (words.BEYOND_REGULARIZER, words.TOO_LARGE):
        return None
    roots, noise = case.scaled.float_coefficients(case.problem.proof_region)
    bound = _bound(sign * roots[0], float(noise[0]), case.game.shape, case.scaled.unit)
    return (
        None if bound is None else Finding(words.VERDICT_OF_SIGN[sign], words.SEMIDEFINITE, *bound)
    )


METHOD = Method(
    (words.SEMIDEFINITE,),
    applies=lambda problem: _affordable(problem.shape, problem.settings.budget),
    exactly=_exactly,
)
