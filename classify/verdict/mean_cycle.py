"""Eqn. (8) as a maximum mean cycle, which is far quicker to find than the LP's optimum.

With W[a, b] = max_k (M[a, k] − M[b, k]), r(M) is half the largest mean weight of a cycle in W.
Karp's algorithm finds it in O(n²m), on floats, lanes or Fractions. Large matrices go to Howard's
policy iteration, which costs O(nm) a round. Matrices here have no more rows than columns.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel, read_only
from classify.compiled.lanes import LaneKernel, first_lane, larger, numbers, smaller
from classify.games.numbers import ROUNDOFF, Array, Floats
from classify.stopping import stop_if_abandoned

# Cells (row, column). Each counts positively, and the next cell's row in its column negatively.
Cycle = list[tuple[int, int]]

_LEAST_ROWS = 200
_MOST_ROUNDS = 200


class Solution(NamedTuple):
    """A solver's claim, which nothing trusts: the row terms g, and an optimal cycle."""

    row_terms: Array
    cycle: Cycle


def is_large(rows: int) -> bool:
    return rows >= _LEAST_ROWS


def exact_limit(rows: int) -> float:
    """A whole matrix whose size times its rows is below this gets r = 0 only if it is trivial."""
    return 2.0**40 if is_large(rows) else 2.0**50


def karp_work(rows: int, columns: int) -> int:
    return rows * rows * (rows + columns) + 10 * rows * columns


@helper
def difference_range(matrix: Array, a: int, b: int) -> tuple[Any, Any]:
    """The least and the greatest entry of row a minus row b."""
    low = high = matrix[a, 0] - matrix[b, 0]
    for k in range(1, matrix.shape[1]):
        difference = matrix[a, k] - matrix[b, k]
        low, high = smaller(difference, low), larger(difference, high)
    return low, high


@helper
def fill_gaps(matrix: Array, gaps: Array) -> None:
    for a in range(matrix.shape[0]):
        gaps[a, a] = 0
        for b in range(a):
            low, high = difference_range(matrix, a, b)
            gaps[a, b], gaps[b, a] = high, 0 - low


@helper
def radius(matrix: Array, gaps: Array, walks: Array) -> Any:
    """r(M). `walks[t, a]` becomes the heaviest walk of t steps from a; row n + 1, Karp's ratios."""
    n = matrix.shape[0]
    fill_gaps(matrix, gaps)
    for a in range(n):
        walks[0, a] = gaps[a, a] * matrix[0, 0] + 0
    for t in range(n):
        for a in range(n):
            best = gaps[a, 0] + walks[t, 0]
            for b in range(1, n):
                best = larger(gaps[a, b] + walks[t, b], best)
            walks[t + 1, a] = best
    mean = walks[0, 0]
    for a in range(n):
        ratio = walks[n, a] / n
        for t in range(1, n):
            ratio = smaller((walks[n, a] - walks[t, a]) / (n - t), ratio)
        walks[n + 1, a] = ratio
        mean = larger(ratio, mean)
    return mean / 2


@helper
def _fill_terms(matrix: Array, walks: Array, r: Any, terms: Array) -> None:
    """g, the longest paths in W − 2r, then h, the midranges of what g leaves; then the
    largest entry of M − g − h in size."""
    n, m = matrix.shape
    for a in range(n):
        longest = walks[0, a]
        for t in range(1, n):
            longest = larger(walks[t, a] - 2 * t * r, longest)
        terms[a] = longest
    terms[n + m] = 0
    for k in range(m):
        low = high = matrix[0, k] - terms[0]
        for a in range(1, n):
            left = matrix[a, k] - terms[a]
            low, high = smaller(left, low), larger(left, high)
        terms[n + k] = (low + high) / 2
        terms[n + m] = larger((high - low) / 2, terms[n + m])


@helper
def largest_size(matrix: Array) -> Any:
    size = abs(matrix[0, 0])
    for j in range(matrix.shape[0]):
        for k in range(matrix.shape[1]):
            size = larger(abs(matrix[j, k]), size)
    return size


@helper
def _trivial_distances(work: tuple[Array, ...], _: tuple[float, ...]) -> None:
    matrix, walks, answer = numbers(work[0]), numbers(work[2]), numbers(work[3])
    r = radius(matrix, numbers(work[1]), walks)
    _fill_terms(matrix, walks, r, answer)
    answer[len(answer) - 2], answer[len(answer) - 1] = r, largest_size(matrix)


_KARP = LaneKernel(_trivial_distances)


def _work_shapes(n: int, m: int) -> list[tuple[int, ...]]:
    return [(n, n), (n + 2, n), (n + m + 3,)]


def _by_karp(stack: Floats) -> tuple[Floats, tuple[Array, ...]]:
    count, n, m = stack.shape
    answers = np.empty((n + m + 3, count))
    return answers.T, _KARP.run(stack, _work_shapes(n, m), answers, karp_work(n, m))


def solve_stack(stack: Floats) -> Floats:
    """For each matrix a row of g, h, max |M − g − h|, r, and the size of its largest entry."""
    if is_large(stack.shape[1]):
        return np.array([_solve_large(matrix) for matrix in stack])
    return _by_karp(stack)[0]


def _solve_large(matrix: Floats) -> Floats:
    solution = iterate_policies(matrix)
    row: Floats = solution[0] if solution else _by_karp(matrix[None])[0][0]
    return row


def row_spreads(matrix: Floats) -> Floats:
    """The largest second difference on each pair of rows."""
    gaps = first_lane(_by_karp(matrix[None])[1][1])
    return gaps + gaps.T


def solve_by_cycle(matrix: Array) -> Solution:
    """Solve in floats, or exactly if the matrix holds Fractions."""
    n, m = matrix.shape
    if matrix.dtype != object and is_large(n) and (solution := iterate_policies(matrix)):
        return Solution(solution[0][:n], solution[1])
    if matrix.dtype == object:
        gaps, walks, answer = (np.zeros(s, object) for s in _work_shapes(n, m))
        _trivial_distances((matrix, gaps, walks, answer), ())
    else:
        gaps, walks, answer = map(first_lane, _by_karp(matrix[None])[1][1:])
    # Every cycle on the heaviest walk of n steps from the best row is optimal.
    path = [int(walks[n + 1].argmax())]
    while path[-1] not in path[:-1]:
        path.append(int((gaps[path[-1]] + walks[n - len(path)]).argmax()))
    loop = path[path.index(path[-1]) :]
    return Solution(
        answer[:n], [(a, int((matrix[a] - matrix[b]).argmax())) for a, b in pairwise(loop)]
    )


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
    run out.

    A *policy* sends each row a to a row b through a column k, with weight M[a, k] − M[b, k]. The
    iteration stops only when its cycle and its terms g enclose r(M) tightly.
    """
    (n, m), size = matrix.shape, float(max(matrix.max(), -matrix.min()))
    matrix, tolerance = read_only(matrix), 64 * n * ROUNDOFF * size
    terms, gains, ranges = np.zeros(n), np.empty(n), np.empty((2, m))
    moves, policy = np.zeros((3, m), np.int64), np.zeros((2, n), np.int64)
    mean, loop = -math.inf, [0]
    for _ in range(_MOST_ROUNDS):
        stop_if_abandoned()
        _best_moves.for_work(2 * n * m)(matrix, terms, ranges, moves, gains)
        better = gains - terms > mean + tolerance
        if not better.any():
            ends = [(ranges[1] - ranges[0]).max() / 2, max(mean, 0.0) / 2, size]
            cycle = [(row, int(policy[0, row])) for row in loop]
            return np.concatenate([terms, ranges.mean(axis=0), ends]), cycle
        policy[:, better] = moves[:2, :n][:, better]
        mean, loop = _evaluate(matrix, policy, terms)
    return None
