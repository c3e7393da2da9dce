"""A bound on a bimatrix game's C from semidefinite blocks, for valleys that defeat subdivision.

If T[ab, cd] − X_ab[c, d] − Y_cd[a, b] ≥ t for all root coefficients T, with every X_ab and Y_cd
positive semidefinite, then C ≥ t on the region.
"""

import math
import warnings
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.games.numbers import ROUNDOFF, Floats
from classify.verdict.bounds.bernstein import pair_counts
from classify.verdict.decisions import Proof
from classify.verdict.settings import short_below

# Blocks are rounded to LLᵀ with L a whole multiple of 1/_GRID.
_GRID = 2**24
_COST_PER_COEFFICIENT = 2


def affordable(shape: tuple[int, ...], budget: int) -> bool:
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
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=cvxpy.SCS, eps_abs=1e-7, eps_rel=1e-7, max_iters=5000)
    except cvxpy.SolverError:
        return None
    if least.value is None:
        return None
    return [np.array([block.value for block in side]) for side in sides]


def _factors(blocks: Floats) -> NDArray[np.int64]:
    values, vectors = np.linalg.eigh(blocks)
    roots: Floats = vectors * np.sqrt(np.clip(values, 0, 1e6))[:, None]
    return np.rint(roots * _GRID).astype(np.int64)


def semidefinite_bound(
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
