"""Eqn. (8) as a linear program, through highspy and through cvxpy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import ClassifyError
from classify.games.numbers import Floats
from classify.verdict.paper.cycles import Solution
from classify.verdict.paper.policy_iteration import Cycle


def minimize_with_highs(
    costs: Floats,
    bounds: tuple[Floats, Floats],
    row_bounds: tuple[Floats, Floats],
    indices: NDArray[np.int_],
    values: Floats,
) -> tuple[Floats, Floats]:
    """A solution and the rows' duals. Row i has `values[i]` in the columns `indices[i]`."""
    import highspy

    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("presolve", "off")
    model.addVars(len(costs), *bounds)
    model.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
    starts = np.arange(0, indices.size, indices.shape[1], dtype=np.int32)
    flat_indices = indices.ravel().astype(np.int32)
    model.addRows(len(indices), *row_bounds, indices.size, starts, flat_indices, values.ravel())
    model.run()
    if model.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        raise ClassifyError(f"HiGHS stopped: {model.modelStatusToString(model.getModelStatus())}")
    solution = model.getSolution()
    return np.array(solution.col_value), np.array(solution.row_dual)


def solve_by_highs(matrix: Floats) -> Solution:
    n, m = matrix.shape
    rows, columns = np.indices((n, m)).reshape(2, -1)
    # The variables are g, h, r. First g + h + r ≥ M for every cell, then −g − h + r ≥ −M.
    indices = np.tile(np.column_stack([rows, n + columns, np.full(n * m, n + m)]), (2, 1))
    values = np.repeat([[1.0, 1, 1], [-1, -1, 1]], n * m, axis=0)
    floors = np.concatenate([matrix.ravel(), -matrix.ravel()])
    free = np.full(n + m + 1, np.inf)
    costs = np.append(np.zeros(n + m), 1.0)
    point, duals = minimize_with_highs(
        costs, (-free, free), (floors, np.full(2 * n * m, np.inf)), indices, values
    )
    above, below = np.abs(duals).reshape(2, n, m)
    return Solution(point[:n], _cycle_in(above - below))


def solve_by_cvxpy(matrix: Floats) -> Solution:
    import cvxpy

    n, m = matrix.shape
    r, g, h = cvxpy.Variable(), cvxpy.Variable((n, 1)), cvxpy.Variable((1, m))
    residual = matrix - g @ np.ones((1, m)) - np.ones((n, 1)) @ h
    below, above = -r <= residual, residual <= r
    cvxpy.Problem(cvxpy.Minimize(r), [below, above]).solve(solver=cvxpy.CLARABEL)
    if g.value is None:
        raise ClassifyError("cvxpy found no solution of Eqn. (8)")
    return Solution(g.value[:, 0], _cycle_in(above.dual_value - below.dual_value))


def _cycle_in(flow: Any) -> Cycle:
    """A cycle in a dual solution, whose rows and columns all sum to 0."""
    column_of: dict[int, int] = {}
    row = int(flow.max(axis=1).argmax())
    while row not in column_of:
        column_of[row] = int(flow[row].argmax())
        row = int(flow[:, column_of[row]].argmin())
    return list(column_of.items())[list(column_of).index(row) :]
