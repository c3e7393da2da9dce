"""The numbers that every bimatrix game of a stack needs, whichever method decides it.

Computing them takes no branch that depends on the game, so it runs on eight games at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.compiled.kernel import helper, kernel_without_allocation
from classify.compiled.lanes import by_lane, numbers, work_array
from classify.games.numbers import Array, Floats
from classify.verdict.bounds.corners import CornerSpace, centre, corner_space, fill_corner_values
from classify.verdict.paper.cycles import karp_work, largest_size, radius, solve_stack, use_lanes
from classify.verdict.paper.policy_iteration import exact_limit, is_large
from classify.verdict.rounding import centring_error, corner_error, ordinary

# Where the kernel puts each statistic. The first five take two rows each.
_SIZES, _PEAKS, _RADII, _PART_SIZES, _CORNERS, _CORNER_ERROR, _SCALE = 0, 2, 4, 6, 8, 10, 11
_MOST_SCALE = 1e12
_NO_SCALE, _UNUSABLE = 0.0, -1.0


class Statistics(NamedTuple):
    """Arrays whose last axis runs over the games. A game's payoffs are multiplied by its `scale`.

    Short decimals are scaled to whole numbers, on which sums are exact and ties are real.
    """

    usable: NDArray[np.bool_]  # False if a payoff is NaN, huge or tiny.
    whole: NDArray[np.bool_]
    scale: Floats  # A power of ten, which is 1 unless the game is `whole`.
    sizes: Floats  # The largest entry, in size, of A and of B.
    peaks: Floats  # The same of Ã and of B̃.
    part_sizes: Floats  # The same of A − B and of A + B.
    radii: Floats  # r(A − B) and r(A + B).
    corners: Floats  # The least and the greatest value of C/αβ at a corner.
    corner_error: Floats


@helper
def _whole_scale(payoffs: Floats, limit: float) -> float:
    """The power of ten that makes every payoff a whole number up to `limit`, if there is one.

    A decimal of so few digits that rounds to a float is that float's shortest decimal.
    """
    unusable = 0
    for payoff in payoffs:
        unusable += not ordinary(payoff)
    if unusable:
        return _UNUSABLE
    # A long float shows itself at once, and most payoffs are long or all are short.
    if abs(payoffs[0]) < 1000 and np.rint(payoffs[0] * _MOST_SCALE) / _MOST_SCALE != payoffs[0]:
        return _NO_SCALE
    scale, size = 1.0, 0.0
    for payoff in payoffs:
        size = max(size, abs(payoff))
        while np.rint(payoff * scale) / scale != payoff:
            scale *= 10
            if scale > _MOST_SCALE:
                return _NO_SCALE
    return scale if size * scale <= limit else _NO_SCALE


@helper
def _times_scale(payoff: float, scale: float) -> Any:
    return np.rint(payoff * scale) if scale > 1 else payoff


@helper
def copy_scaled(payoffs: Floats, scale: float, game: Floats) -> None:
    """Copy one game into a work array, in the units of its statistics."""
    for side in range(2):
        for j in range(game.shape[1]):
            for k in range(game.shape[2]):
                game[side, j, k] = _times_scale(payoffs[side, j, k], scale)


@helper
def _measure(
    game: Array, gaps: Array, walks: Array, space: CornerSpace, widths: Any, out: Array
) -> None:
    part = numbers(space.planes)[0]
    rows, columns = numbers(space.rows)[0], numbers(space.columns)[0]
    n, m = part.shape
    for side in range(2):
        sign = 2.0 * side - 1
        for j in range(n):
            for k in range(m):
                part[j, k] = game[0, j, k] + sign * game[1, j, k]
        out[_PART_SIZES + side] = largest_size(part)
        if len(gaps):
            out[_RADII + side] = radius(part, gaps, walks)
    for side in range(2):
        out[_SIZES + side] = largest_size(game[side])
        centre(game[side], rows, columns)
        out[_PEAKS + side] = largest_size(game[side])
    low, high = fill_corner_values(game, widths[0], widths[1], part, rows, columns)
    out[_CORNERS], out[_CORNERS + 1] = low, high
    first, second = centring_error(n, m, out[_SIZES]), centring_error(n, m, out[_SIZES + 1])
    out[_CORNER_ERROR] = corner_error(out[_PEAKS], first, out[_PEAKS + 1], second)


@kernel_without_allocation
def _measure_games(
    stack: Floats,
    limit: float,
    widths: tuple[float, ...],
    ports: tuple[Floats, Floats],
    work: tuple[Array, ...],
    space: CornerSpace,
    table: Floats,
) -> None:
    inlet, outlet = ports
    game, gaps, walks, out = work
    width = inlet.shape[1]
    for start in range(0, len(stack), width):
        lanes = min(width, len(stack) - start)
        for lane in range(lanes):
            scale = table[_SCALE, start + lane] = _whole_scale(stack[start + lane], limit)
            for entry in range(stack.shape[1]):
                inlet[entry, lane] = _times_scale(stack[start + lane, entry], scale)
        _measure(numbers(game), numbers(gaps), numbers(walks), space, widths, numbers(out))
        for row in range(_SCALE):
            for lane in range(lanes):
                table[row, start + lane] = outlet[row, lane]


def measure(stack: Floats, widths: tuple[float, ...], exact: bool) -> Statistics:
    """The statistics of a read-only stack (count, 2, n, m) with n ≤ m. `widths` is α and β.

    Floats that are not `exact` are only the nearest to the payoffs, so they never count as whole.
    """
    count, _, n, m = stack.shape
    wide = use_lanes(count, n, m)
    # The kernel leaves the radii alone if it is given no room for Karp's algorithm.
    rows = 0 if is_large(n) else n
    shapes = (2, n, m), (rows, rows), (rows + 2, rows), (_SCALE,)
    work = tuple(work_array(shape, wide) for shape in shapes)
    # Up to this size the radii are exact, and no second difference is fragile.
    limit = min(4e12, exact_limit(n) / (n + 1)) if exact else 0.0
    table = np.empty((_SCALE + 1, count))
    run = _measure_games if wide else _measure_games.for_work(3 * count * karp_work(n, m))
    ports = by_lane(work[0]), by_lane(work[3])
    run(stack.reshape(count, -1), limit, widths, ports, work, corner_space(n, m, wide), table)
    scale = table[_SCALE]
    for index in np.flatnonzero(scale != _UNUSABLE) if is_large(n) else ():
        for side, combine in enumerate([np.subtract, np.add]):
            part = combine(*stack[index])
            if scale[index] > 1:
                part = combine(*np.rint(stack[index] * scale[index]))
            table[_RADII + side, index] = solve_stack(part[None])[0, -2]
    return Statistics(
        usable=scale != _UNUSABLE,
        whole=scale > 0,
        scale=np.maximum(scale, 1),
        sizes=table[_SIZES:][:2],
        peaks=table[_PEAKS:][:2],
        part_sizes=table[_PART_SIZES:][:2],
        radii=table[_RADII:][:2],
        corners=table[_CORNERS:][:2],
        corner_error=table[_CORNER_ERROR],
    )
