"""The values of C at all the corners of the region, in O(nm).

The region enters as α = nδ and β = mδ. Games here are centred: they hold Ã and B̃.
"""

from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper
from classify.compiled.lanes import larger, smaller, work_array
from classify.games.numbers import Array, Floats
from classify.verdict.rounding import centring_error, corner_error


class CornerSpace(NamedTuple):
    planes: Array
    rows: Array
    columns: Array


def corner_space(n: int, m: int, wide: bool = False) -> CornerSpace:
    return CornerSpace(*(work_array(shape, wide) for shape in [(2, n, m), (2, n), (2, m)]))


@helper
def fill_means(matrix: Array, rows: Array, columns: Array) -> Any:
    """Fill in the row and column means, and return the overall mean."""
    n, m = matrix.shape
    for k in range(m):
        columns[k] = 0.0
    total = columns[0]
    for j in range(n):
        across = matrix[j, 0]
        for k in range(1, m):
            across = across + matrix[j, k]
        for k in range(m):
            columns[k] = columns[k] + matrix[j, k]
        rows[j] = across * (1 / m)
        total = total + rows[j]
    for k in range(m):
        columns[k] = columns[k] * (1 / n)
    return total * (1 / n)


@helper
def centre(matrix: Array, rows: Array, columns: Array) -> None:
    mean = fill_means(matrix, rows, columns)
    for j in range(matrix.shape[0]):
        for k in range(matrix.shape[1]):
            matrix[j, k] = matrix[j, k] - (rows[j] - mean) - columns[k]


@helper
def variance_at(mean: Any, row: Any, column: Any, entry: Any, alpha: float, beta: float) -> Any:
    """tr(Σₓ Ã Σ_y B̃ᵀ)/αβ at a corner, from the means and the entry of the product Ã∘B̃."""
    return mean + (1 - alpha) * row + (1 - beta) * (column + (1 - alpha) * entry)


@helper
def fill_corner_values(
    game: Array, alpha: float, beta: float, values: Array, rows: Array, columns: Array
) -> tuple[Any, Any]:
    """Fill in C/αβ at every corner, and return the least and the greatest."""
    n, m = values.shape
    for j in range(n):
        for k in range(m):
            values[j, k] = game[0, j, k] * game[1, j, k]
    mean = fill_means(values, rows, columns)
    low = high = 0 - variance_at(mean, rows[0], columns[0], values[0, 0], alpha, beta)
    for j in range(n):
        for k in range(m):
            value = 0 - variance_at(mean, rows[j], columns[k], values[j, k], alpha, beta)
            values[j, k] = value
            low, high = smaller(value, low), larger(value, high)
    return low, high


def corner_values(stack: Floats, alpha: float, beta: float) -> tuple[Floats, Floats]:
    """C/αβ at every corner of each game of a stack, and each game's error bound."""
    n, m = stack.shape[2:]
    centred = stack - stack.mean(axis=3, keepdims=True)
    centred -= centred.mean(axis=2, keepdims=True)
    products = centred[:, 0] * centred[:, 1]
    rows, columns = products.mean(axis=2, keepdims=True), products.mean(axis=1, keepdims=True)
    values = -variance_at(rows.mean(axis=1, keepdims=True), rows, columns, products, alpha, beta)
    errors, peaks = (
        centring_error(n, m, np.abs(stack).max(axis=(2, 3)).T),
        np.abs(centred).max(axis=(2, 3)).T,
    )
    return values, corner_error(peaks[0], errors[0], peaks[1], errors[1])
