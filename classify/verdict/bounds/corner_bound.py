"""The corner bound, for a stack of bimatrix games, and the sizes that come with it.

For any balance t > 0, sign·C = (‖tA − sign·B‖² − ‖tA + sign·B‖²)/4t. The first norm is concave in
each mixture and the second is below a bilinear function, so the difference is least at a corner.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel_without_allocation, read_only
from classify.compiled.lanes import by_lane, larger, numbers, smaller, square_root, work_array
from classify.games.numbers import Array, Floats
from classify.verdict.bounds.corners import (
    CornerSpace,
    centre,
    corner_space,
    fill_means,
    variance_at,
)
from classify.verdict.paper.cycles import largest_size, use_lanes
from classify.verdict.rounding import SAFE, UNDERFLOW, centring_error, corner_error

# Where the kernel reads the sign and puts its answers. The last three take two rows each.
_SIGN, _BOUND, _BALANCE, _ERRORS, _NORMS, _RADII, _ROWS = 0, 1, 2, 3, 5, 7, 9


class CornerBounds(NamedTuple):
    """An entry for each game; or for `errors`, `norms` and `radii`, a row for A and one for B."""

    bounds: Floats  # On sign·C over the region. They may be negative.
    balances: Floats  # t = ‖B̃‖_F/‖Ã‖_F.
    errors: Floats  # Of an entry of Ã or B̃, as computed.
    norms: Floats  # Upper bounds on ‖Ã‖_F and ‖B̃‖_F.
    radii: Floats  # Upper bounds on r(A) and r(B).
    rests: Floats  # tÃ + sign·B̃, if it was asked for.


@helper
def _centre_and_measure(game: Array, rows: Array, columns: Array, out: Array) -> None:
    _, n, m = game.shape
    for side in range(2):
        error = centring_error(n, m, largest_size(game[side]))
        centre(game[side], rows, columns)
        squares = 0 * error
        for j in range(n):
            across = 0 * error
            for k in range(m):
                across = across + game[side, j, k] * game[side, j, k]
            squares = squares + across
        out[_ERRORS + side], out[_RADII + side] = error, largest_size(game[side]) + error
        out[_NORMS + side] = square_root(squares)
    out[_BALANCE] = out[_NORMS + 1] / out[_NORMS]
    for side in range(2):
        out[_NORMS + side] = out[_NORMS + side] + 2 * math.sqrt(n * m) * out[_ERRORS + side]


@helper
def _bound(game: Array, alpha: float, beta: float, space: CornerSpace, out: Array) -> None:
    """Fill in `out`, and leave tÃ + sign·B̃ in the place of A."""
    planes, rows, columns = numbers(space.planes), numbers(space.rows), numbers(space.columns)
    _centre_and_measure(game, rows[0], columns[0], out)
    (_, n, m), sign, balance = game.shape, out[_SIGN], out[_BALANCE]
    main_peak = rest_peak = 0 * balance
    for j in range(n):
        for k in range(m):
            main = balance * game[0, j, k] - sign * game[1, j, k]
            game[0, j, k] = rest = balance * game[0, j, k] + sign * game[1, j, k]
            planes[0, j, k], planes[1, j, k] = main * main, rest * rest
            main_peak, rest_peak = larger(abs(main), main_peak), larger(abs(rest), rest_peak)
    main_mean = fill_means(planes[0], rows[0], columns[0])
    rest_mean = fill_means(planes[1], rows[1], columns[1])
    least = 0 * balance + math.inf
    for j in range(n):
        for k in range(m):
            main = variance_at(main_mean, rows[0, j], columns[0, k], planes[0, j, k], alpha, beta)
            all_rows = beta * rest_mean + (1 - beta) * columns[1, k]
            own_row = beta * rows[1, j] + (1 - beta) * planes[1, j, k]
            least = smaller(alpha * beta * main - (alpha * all_rows + (1 - alpha) * own_row), least)
    error = 2 * (balance * out[_ERRORS] + out[_ERRORS + 1])
    least = least - alpha * beta * corner_error(main_peak, error, main_peak, error)
    least = (least - corner_error(rest_peak, error, rest_peak, error) - UNDERFLOW) / (4 * balance)
    out[_BOUND] = smaller(least * SAFE, least / SAFE)


@kernel_without_allocation
def _bound_by_corners(
    stack: Floats,
    games: Array,
    widths: tuple[float, float],
    ports: tuple[Floats, Floats],
    work: tuple[Array, Array],
    space: CornerSpace,
    table: Floats,
    rests: Floats,
) -> None:
    (game_lanes, out_lanes), (game, out) = ports, work
    width = game_lanes.shape[1]
    for start in range(0, len(games), width):
        lanes = min(width, len(games) - start)
        for lane in range(lanes):
            out_lanes[_SIGN, lane] = table[_SIGN, start + lane]
            for entry in range(stack.shape[1]):
                game_lanes[entry, lane] = stack[games[start + lane], entry]
        _bound(numbers(game), widths[0], widths[1], space, numbers(out))
        for lane in range(lanes):
            for row in range(_ROWS):
                table[row, start + lane] = out_lanes[row, lane]
            for entry in range(rests.shape[1]):
                rests[start + lane, entry] = game_lanes[entry, lane]


def corner_bounds(
    stack: Floats, games: Array, signs: Any, widths: tuple[float, ...], with_rests: bool = False
) -> CornerBounds:
    """Bound sign·C in some games of a stack. No matrix is trivial. `widths` starts with α and β."""
    (n, m), count = stack.shape[2:], len(games)
    wide = use_lanes(count, n, m)
    game, out = work_array((2, n, m), wide), work_array((_ROWS,), wide)
    table, rests = np.empty((_ROWS, count)), np.empty((count, n * m if with_rests else 0))
    table[_SIGN] = signs
    run = _bound_by_corners if wide else _bound_by_corners.for_work(60 * count * n * m)
    flat, ports = read_only(stack.reshape(len(stack), -1)), (by_lane(game), by_lane(out))
    run(
        flat,
        games,
        (widths[0], widths[1]),
        ports,
        (game, out),
        corner_space(n, m, wide),
        table,
        rests,
    )
    errors, norms, radii = table[_ERRORS:].reshape(3, 2, count)
    return CornerBounds(table[_BOUND], table[_BALANCE], errors, norms, radii, rests)
