"""Eqn. (8) for large matrices, by Howard's policy iteration for the maximum mean cycle.

A *policy* sends each row a to a row b through a column k, with weight M[a, k] − M[b, k]. A round
costs O(nm), where Karp's algorithm costs O(n²m) in all, and a few dozen rounds are the rule. The
iteration stops only when its cycle and its terms g enclose r(M) tightly.
"""

import math

import numpy as np

from classify.compiled.kernel import kernel, read_only
from classify.games.numbers import ROUNDOFF, Array, Floats

# Cells (row, column). Each counts positively, and the next cell's row in its column negatively.
Cycle = list[tuple[int, int]]

_LEAST_ROWS = 200
_MOST_ROUNDS = 200


def is_large(rows: int) -> bool:
    return rows >= _LEAST_ROWS


def exact_limit(rows: int) -> float:
    """A whole matrix whose size times its rows is below this gets r = 0 only if it is trivial."""
    return 2.0**40 if is_large(rows) else 2.0**50


@kernel
def _best_moves(matrix: Floats, terms: Floats, ranges: Floats, moves: Array, gains: Floats) -> None:
    """Fill in the range of each column of M − g, and each row's best move with its weight plus
    g[b]. `moves` has a row of columns, a row of next rows, and the lowest row of each column."""
    n, m = matrix.shape
    lows, highs = ranges[0], ranges[1]
    for k in range(m):
        lows[k], highs[k] = math.inf, -math.inf
    for b in range(n):
        for k in range(m):
            left = matrix[b, k] - terms[b]
            highs[k] = max(highs[k], left)
            if left < lows[k]:
                lows[k], moves[2, k] = left, b
    for a in range(n):
        best, column = -math.inf, 0
        for k in range(m):
            if matrix[a, k] - lows[k] > best:
                best, column = matrix[a, k] - lows[k], k
        gains[a], moves[0, a], moves[1, a] = best, column, moves[2, column]


def _loops(next_rows: list[int]) -> list[list[int]]:
    """The cycles of a policy, as lists of rows."""
    loops, first_reached_from = [], [-1] * len(next_rows)
    for start in range(len(next_rows)):
        row, walk = start, []
        while first_reached_from[row] < 0:
            first_reached_from[row] = start
            walk.append(row)
            row = next_rows[row]
        if first_reached_from[row] == start and walk:
            loops.append(walk[walk.index(row) :])
    return loops


def _evaluate(matrix: Floats, policy: Array, terms: Floats) -> tuple[float, list[int]]:
    """Lead every row to the policy's best cycle, and make `terms` the rows' excess weights on the
    way there. Returns that cycle's mean weight and its rows."""
    columns, next_rows = policy
    weights = matrix[np.arange(len(matrix)), columns] - matrix[next_rows, columns]
    *worse, best = sorted(_loops(next_rows.tolist()), key=lambda loop: weights[loop].mean())
    mean, root = float(weights[best].mean()), min(best)
    for row, *_ in worse:
        gaps = matrix[row] - matrix[root]
        columns[row], next_rows[row], weights[row] = gaps.argmax(), root, gaps.max()
    following, excess, values = next_rows.tolist(), (weights - mean).tolist(), {root: 0.0}
    for row in range(len(matrix)):
        walk = []
        while row not in values:
            walk.append(row)
            row = following[row]
        for row in reversed(walk):
            values[row] = excess[row] + values[following[row]]
    terms[list(values)] = list(values.values())
    return mean, best


def iterate_policies(matrix: Floats) -> tuple[Floats, Cycle] | None:
    """g, h, max |M − g − h|, r and max |M| in one row, and an optimal cycle; or None if the rounds
    run out. The matrix has no more rows than columns."""
    (n, m), size = matrix.shape, float(max(matrix.max(), -matrix.min()))
    matrix, tolerance = read_only(matrix), 64 * n * ROUNDOFF * size
    terms, gains, ranges = np.zeros(n), np.empty(n), np.empty((2, m))
    moves, policy = np.zeros((3, m), np.int64), np.zeros((2, n), np.int64)
    mean, loop = -math.inf, [0]
    for _ in range(_MOST_ROUNDS):
        _best_moves.for_work(2 * n * m)(matrix, terms, ranges, moves, gains)
        better = gains - terms > mean + tolerance
        if not better.any():
            ends = [(ranges[1] - ranges[0]).max() / 2, max(mean, 0.0) / 2, size]
            cycle = [(row, int(policy[0, row])) for row in loop]
            return np.concatenate([terms, ranges.mean(axis=0), ends]), cycle
        policy[:, better] = moves[:2, :n][:, better]
        mean, loop = _evaluate(matrix, policy, terms)
    return None
