"""Eqn. (8) as a maximum mean cycle, by Karp's algorithm.

With W[a, b] = max_k (M[a, k] − M[b, k]), r(M) is half the largest mean weight of a cycle in W.
Matrices here have no more rows than columns. The helpers run on floats, lanes and Fractions.
"""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel, read_only
from classify.compiled.lanes import WIDTH, by_lane, larger, numbers, smaller, work_array
from classify.games.numbers import Array, Floats
from classify.verdict.paper.policy_iteration import Cycle, is_large, iterate_policies

# Eight larger games at once would fall out of the cache.
_MOST_WIDE_ENTRIES = 2**15


class Solution(NamedTuple):
    """A solver's claim, which nothing trusts: row terms g, and a cycle of (row, column) cells.

    Each cell counts positively, and the next cell's row in its column negatively.
    """

    row_terms: Array
    cycle: Cycle


def use_lanes(count: int, rows: int, columns: int) -> bool:
    return count >= WIDTH // 2 and rows * columns <= _MOST_WIDE_ENTRIES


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
def _solve(matrix: Array, gaps: Array, walks: Array, answer: Array) -> None:
    r = radius(matrix, gaps, walks)
    _fill_terms(matrix, walks, r, answer)
    answer[len(answer) - 2], answer[len(answer) - 1] = r, largest_size(matrix)


@kernel
def _trivial_distances(
    stack: Floats, inlet: Floats, work: tuple[Array, ...], outlet: Floats, answers: Floats
) -> None:
    matrix, gaps, walks, answer = work
    width = inlet.shape[1]
    for start in range(0, len(stack), width):
        lanes = min(width, len(stack) - start)
        for entry in range(stack.shape[1]):
            for lane in range(lanes):
                inlet[entry, lane] = stack[start + lane, entry]
        _solve(numbers(matrix), numbers(gaps), numbers(walks), numbers(answer))
        for lane in range(lanes):
            for entry in range(len(outlet)):
                answers[start + lane, entry] = outlet[entry, lane]


def _solve_stack(stack: Floats) -> tuple[Floats, tuple[Array, ...]]:
    count, n, m = stack.shape
    wide = use_lanes(count, n, m)
    work = tuple(work_array(shape, wide) for shape in [(n, m), (n, n), (n + 2, n), (n + m + 3,)])
    answers = np.empty((count, n + m + 3))
    run = _trivial_distances if wide else _trivial_distances.for_work(count * karp_work(n, m))
    run(read_only(stack.reshape(count, n * m)), by_lane(work[0]), work, by_lane(work[3]), answers)
    return answers, work


def solve_stack(stack: Floats) -> Floats:
    """For each matrix a row of g, h, max |M − g − h|, r, and the size of its largest entry."""
    if is_large(stack.shape[1]):
        return np.array([_solve_large(matrix) for matrix in stack])
    return _solve_stack(stack)[0]


def _solve_large(matrix: Floats) -> Floats:
    solution = iterate_policies(matrix)
    row: Floats = solution[0] if solution else _solve_stack(matrix[None])[0][0]
    return row


def row_spreads(matrix: Floats) -> Floats:
    """The largest second difference on each pair of rows."""
    gaps: Floats = _solve_stack(matrix[None])[1][1]
    return gaps + gaps.T


def solve_by_cycle(matrix: Array) -> Solution:
    """Solve in floats, or exactly if the matrix holds Fractions."""
    n, m = matrix.shape
    if matrix.dtype != object and is_large(n) and (solution := iterate_policies(matrix)):
        return Solution(solution[0][:n], solution[1])
    if matrix.dtype == object:
        gaps, walks, answer = (np.zeros(s, object) for s in [(n, n), (n + 2, n), n + m + 3])
        _solve(matrix, gaps, walks, answer)
    else:
        _, gaps, walks, answer = _solve_stack(matrix[None])[1]
    # Every cycle on the heaviest walk of n steps from the best row is optimal.
    path = [int(walks[n + 1].argmax())]
    while path[-1] not in path[:-1]:
        path.append(int((gaps[path[-1]] + walks[n - len(path)]).argmax()))
    loop = path[path.index(path[-1]) :]
    return Solution(
        answer[:n], [(a, int((matrix[a] - matrix[b]).argmax())) for a, b in pairwise(loop)]
    )
