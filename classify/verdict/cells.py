"""The Bernstein coefficients of a bimatrix game's C on one cell, computed as they are needed.

T[ab, cd] is the coefficient at the row player's vertices a ≤ b and the column player's c ≤ d.
Write X and Y for the matrices whose rows are those vertices, A′ = XAYᵀ and B′ = XBYᵀ. Then

    4·T[ab, cd] = R[a, cd] + R[b, cd] + G[ab, c] + G[ab, d]
                  − A′[a,c]·B′[b,d] − A′[a,d]·B′[b,c] − A′[b,c]·B′[a,d] − A′[b,d]·B′[a,c]

where R[a, cd] averages (AYᵀ)[j,c]·(BYᵀ)[j,d] + (AYᵀ)[j,d]·(BYᵀ)[j,c] over vertex a, and G[ab, c]
is its mirror image less (X(A∘B)Yᵀ)[a,c] and [b,c]. Only G is stored, so with n ≤ m a cell needs
O(n²m) memory for its O(n²m²) coefficients.

A coefficient names an edge of each player's simplex. Their product is a *face*, on which C is a
quadratic in each of two shares. Faces show where in a cell C is lowest, and where to halve it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper
from classify.compiled.lanes import WIDTH, smaller, vectors, work_array
from classify.games.numbers import ROUNDOFF, Array, Floats
from classify.verdict.bernstein import MAX_DEPTH, pair_counts, pair_number
from classify.verdict.rounding import product_error

# A coefficient's (a, b, c, d).
Place = tuple[int, int, int, int]
Tables = tuple[Floats, ...]

# A lift is a whole number of these.
LIFT_UNIT = 2.0**-40
# The planes of a cell. `_Y` marks a matrix that is averaged over the column player's vertices,
# `_X` over the row player's, and `_XY` over both. VALUES holds C at the vertices. _DIAGONAL holds
# R[a, cc], and _SLAB holds R[a, cd] for one d at a time.
A, B, _A_Y, _B_Y, _A_XY, _B_XY, _AB_XY, _DIAGONAL, _A_X, _B_X, VALUES, _SLAB = range(12)
# Keeps the columns that only fill up a vector from ever looking low.
_FAR = 1e200
# A face is searched for a witness on a grid of this many steps a side.
_GRID = 4
# A lift stops this far short of the curve, so that the checker agrees that it is outside.
_LIFT_RESERVE = 1e-9


class Path(NamedTuple):
    """A cell, which is a product of two simplices, known by the halvings that lead to it.

    A halving (player, a, b, lift) moves the player's vertex a to the midpoint of a and b, then
    the share `lift` of the way to the uniform mixture. Where lifts are used, each player has the
    uniform mixture as one more vertex, the last.
    """

    strategies: tuple[int, ...]
    vertices: tuple[int, ...]
    floors: tuple[float, ...]  # Each player's least probability in the region.
    halvings: Array
    depth: int  # How many of the halvings are in force.


def empty_tables(rows: int, columns: int) -> Tables:
    """The planes, G, and room for one sweep. Rows are padded to whole vectors."""
    pairs, blocks = rows * (rows + 1) // 2, -(-columns // WIDTH)
    shapes = (_SLAB + 1, rows, blocks), (pairs, blocks), (5 * rows,), (pairs + 1,)
    return tuple(work_array(shape, True).view(np.float64) for shape in shapes)


def tables_across_games(rows: int, columns: int) -> Tables:
    """The planes and G, for a game that `across_games` made of a stack."""
    planes = np.zeros((_SLAB + 1, rows, columns), object)
    return planes, np.zeros((*pair_counts([rows]), columns), object)


@helper
def coefficient_error(n: int, m: int, peaks: tuple[float, float], errors: Any) -> Any:
    """The error of a coefficient in any cell, from the sizes and errors of A's and B's entries."""
    roundings = 2 * (n + m) + 40 + 8 * MAX_DEPTH
    inherited = product_error(peaks[0], errors[0], peaks[1], errors[1])
    # The products in a coefficient have weights whose sizes sum to at most 4.
    return 8 * (inherited + roundings * ROUNDOFF * peaks[0] * peaks[1])


@helper
def _average_across(table: Floats, path: Path) -> None:
    """In each row, turn a value for each column into its average under each column vertex."""
    m, floor, wide = path.strategies[1], path.floors[1], vectors(table)
    peak = 1 - m * floor
    for row in range(len(table)):
        total = 0.0
        for k in range(m):
            total += table[row, k]
        for block in range(wide.shape[1]):
            wide[row, block] = floor * total + peak * wide[row, block]
        if path.vertices[1] > m:
            table[row, m] = total / m
    for step in range(path.depth):
        if path.halvings[step, 0] == 1:
            c, d = path.halvings[step, 1], path.halvings[step, 2]
            lift, last = path.halvings[step, 3] * LIFT_UNIT, path.vertices[1] - 1
            for row in range(len(table)):
                middle = (1 - lift) / 2 * (table[row, c] + table[row, d])
                table[row, c] = middle + lift * table[row, last]


@helper
def _average_down(table: Floats, columns: int, path: Path) -> None:
    """The same for the row player, down at least the first `columns` columns."""
    n, floor, wide = path.strategies[0], path.floors[0], vectors(table)
    peak, blocks = 1 - n * floor, _blocks(columns, table)
    for block in range(blocks):
        total = wide[0, block]
        for j in range(1, n):
            total = total + wide[j, block]
        for j in range(n):
            wide[j, block] = floor * total + peak * wide[j, block]
        if path.vertices[0] > n:
            wide[n, block] = total / n
    for step in range(path.depth):
        if path.halvings[step, 0] == 0:
            a, b = path.halvings[step, 1], path.halvings[step, 2]
            lift = path.halvings[step, 3] * LIFT_UNIT
            for block in range(blocks):
                middle = (1 - lift) / 2 * (wide[a, block] + wide[b, block])
                wide[a, block] = middle + lift * wide[-1, block]


@helper
def _blocks(columns: int, table: Floats) -> int:
    """How many elements of `vectors(table)` hold this many columns."""
    return columns if vectors(table).shape[1] == table.shape[1] else (columns + WIDTH - 1) // WIDTH


@helper
def add_vertex(share: float, player: int, vertex: int, path: Path, point: Floats) -> None:
    """Add a share of a vertex, as weights on the player's corners of the region, to a point.

    `point` has a row for each player, and one more to work in.
    """
    count, weights = path.strategies[player], point[2]
    for j in range(count):
        weights[j] = share if j == vertex else 0.0
    centre = share if vertex == count else 0.0
    for step in range(path.depth - 1, -1, -1):
        if path.halvings[step, 0] == player:
            a, b = path.halvings[step, 1], path.halvings[step, 2]
            lift = path.halvings[step, 3] * LIFT_UNIT
            centre += lift * weights[a]
            weights[a] *= (1 - lift) / 2
            weights[b] += weights[a]
    for j in range(count):
        point[player, j] += weights[j] + centre / count


@helper
def prepare(planes: Floats, pair_terms: Floats, path: Path) -> None:
    """From the planes A and B, which hold the game, fill in the others and G."""
    wide, terms, (rows, columns) = vectors(planes), vectors(pair_terms), path.vertices
    for j in range(rows):
        for block in range(wide.shape[2]):
            wide[_A_Y, j, block] = wide[_A_X, j, block] = wide[A, j, block]
            wide[_B_Y, j, block] = wide[_B_X, j, block] = wide[B, j, block]
            wide[_AB_XY, j, block] = wide[A, j, block] * wide[B, j, block]
    for plane in (_A_Y, _B_Y, _AB_XY):
        _average_across(planes[plane], path)
    for j in range(rows):
        for block in range(wide.shape[2]):
            wide[_A_XY, j, block] = wide[_A_Y, j, block]
            wide[_B_XY, j, block] = wide[_B_Y, j, block]
            wide[_DIAGONAL, j, block] = 2 * wide[_A_Y, j, block] * wide[_B_Y, j, block]
        for padding in range(columns, planes.shape[2]):
            planes[_AB_XY, j, padding] = -_FAR
    for plane in range(_A_XY, _B_X + 1):
        _average_down(planes[plane], planes.shape[2], path)
    first, second, products = wide[_A_X], wide[_B_X], wide[_AB_XY]
    for b in range(rows):
        for a in range(b + 1):
            for block in range(wide.shape[2]):
                both = first[a, block] * second[b, block] + first[b, block] * second[a, block]
                terms[b * (b + 1) // 2 + a, block] = both
    _average_across(pair_terms, path)
    for b in range(rows):
        start = b * (b + 1) // 2
        for block in range(wide.shape[2]):
            for a in range(b + 1):
                both = products[a, block] + products[b, block]
                terms[start + a, block] = terms[start + a, block] - both
            rest = terms[start + b, block] / 2 - wide[_A_XY, b, block] * wide[_B_XY, b, block]
            wide[VALUES, b, block] = wide[_DIAGONAL, b, block] / 2 + rest


@helper
def coefficient(planes: Floats, pair_terms: Floats, path: Path, place: Place) -> Any:
    """One coefficient of a prepared cell, in O(n)."""
    a, b, c, d = place
    averages = planes[_DIAGONAL, a, c] + planes[_DIAGONAL, b, c]
    if c != d:
        first, second, slab = planes[_A_Y], planes[_B_Y], vectors(planes[_SLAB])
        for j in range(path.strategies[0]):
            slab[j, 0] = first[j, c] * second[j, d] + first[j, d] * second[j, c]
        _average_down(planes[_SLAB], 1, path)
        averages = planes[_SLAB, a, 0] + planes[_SLAB, b, 0]
    first, second, terms = planes[_A_XY], planes[_B_XY], pair_terms[pair_number(a, b)]
    crossed = first[a, c] * second[b, d] + second[b, c] * first[a, d]
    crossed += first[b, c] * second[a, d] + second[a, c] * first[b, d]
    return (averages + (terms[c] + terms[d]) - crossed) / 4


@helper
def _sweep_pairs(operands: Floats, terms: Floats, terms_d: Floats, rows: int, out: Floats) -> None:
    """The formula of `coefficient` for every pair ab and one block of c; after them, their least.

    Nearly all of a search's time is spent here. `operands` holds five vectors for each vertex.
    """
    pair, lowest = 0, operands[0] * 0.0 + _FAR
    for b in range(rows):
        slab_b, first_b, second_b = operands[5 * b], operands[5 * b + 1], operands[5 * b + 2]
        first_bd, second_bd = operands[5 * b + 3], operands[5 * b + 4]
        for a in range(b + 1):
            crossed = operands[5 * a + 1] * second_bd + second_b * operands[5 * a + 3]
            crossed += first_b * operands[5 * a + 4] + operands[5 * a + 2] * first_bd
            value = (operands[5 * a] + slab_b) + (terms[pair + a] + terms_d[pair + a]) - crossed
            out[pair + a], lowest = value, smaller(value, lowest)
        pair += b + 1
    out[pair] = lowest


@helper
def collect_below(
    ceiling: float, tables: Tables, path: Path, places: Array, values: Floats
) -> tuple[int, float]:
    """Count the coefficients below `ceiling`, and return the least, or the ceiling if none is.

    As many as fit go into `places` and `values`. The last row of `places` is kept for the least.
    """
    planes, pair_terms, operand_floats, swept = tables
    wide, operands, (rows, columns) = vectors(planes), vectors(operand_floats), path.vertices
    width, pairs, count, least = planes.shape[2] // wide.shape[2], len(pair_terms), 0, ceiling
    for d in range(columns):
        for j in range(rows):
            first_jd, second_jd = planes[_A_Y, j, d], planes[_B_Y, j, d]
            for k in range(d // width + 1):
                wide[_SLAB, j, k] = wide[_A_Y, j, k] * second_jd + first_jd * wide[_B_Y, j, k]
            operands[5 * j + 3], operands[5 * j + 4] = planes[_A_XY, j, d], planes[_B_XY, j, d]
        _average_down(planes[_SLAB], d + 1, path)
        for k in range(d // width + 1):
            for a in range(rows):
                operands[5 * a] = wide[_SLAB, a, k]
                operands[5 * a + 1], operands[5 * a + 2] = wide[_A_XY, a, k], wide[_B_XY, a, k]
            _sweep_pairs(
                operands, vectors(pair_terms)[:, k], pair_terms[:, d], rows, vectors(swept)
            )
            for lane in range(min(width, d + 1 - k * width)):
                if swept[pairs * width + lane] >= 4 * ceiling:
                    continue
                a = b = 0
                for pair in range(pairs):
                    low = swept[pair * width + lane] / 4
                    if low < ceiling:
                        if count < len(values):
                            values[count] = low
                            _note(places, count, (a, b, k * width + lane, d))
                        if low < least:
                            least = low
                            _note(places, len(values), (a, b, k * width + lane, d))
                        count += 1
                    a, b = (a + 1, b) if a < b else (0, b + 1)
    return count, least


@helper
def _note(places: Array, row: int, place: Place) -> None:
    places[row, 0], places[row, 1], places[row, 2], places[row, 3] = place


class Curve(NamedTuple):
    """The weights xˢ, normalised, of the mixtures with x ≥ `delta`. A `root` of 1 is no curve."""

    delta: float
    root: float  # 1/s.
    # A lifted vertex is just outside the weights. Moving it inside changes C by less than this
    # share of the product of A's and B's largest entries.
    slack: float


STRAIGHT = Curve(0.0, 1.0, 0.0)


def ftrl_curve(delta: float, root: float, least_weight: float, strategies: int) -> Curve:
    # A probability falls short of δ by a lift's reserve and coarseness, and is then rounded.
    shortfall = delta * (_LIFT_RESERVE + LIFT_UNIT / least_weight) + LIFT_UNIT
    return Curve(delta, root, 100 * strategies**2 * shortfall)


@helper
def vertex_range(planes: Floats, path: Path) -> tuple[float, float, int, int]:
    """The least and the greatest value of C at a vertex, and the vertex of the least."""
    low = high = planes[VALUES, 0, 0]
    row = column = 0
    for a in range(path.vertices[0]):
        for c in range(path.vertices[1]):
            high = max(high, planes[VALUES, a, c])
            if planes[VALUES, a, c] < low:
                low, row, column = planes[VALUES, a, c], a, c
    return low, high, row, column


@helper
def fill_face(planes: Floats, pair_terms: Floats, path: Path, place: Array, face: Floats) -> None:
    """The nine coefficients on the two edges that a place names: (aa, ab, bb) by (cc, cd, dd)."""
    for row in range(3):
        for column in range(3):
            a, b = place[row // 2], place[(row + 1) // 2]
            c, d = place[2 + column // 2], place[2 + (column + 1) // 2]
            face[row, column] = coefficient(planes, pair_terms, path, (a, b, c, d))


@helper
def _on_edge(start: Any, middle: Any, end: Any, share: Any) -> Any:
    """The quadratic with these coefficients, at this share of the way along."""
    return (1 - share) * ((1 - share) * start + 2 * share * middle) + share * share * end


@helper
def lowest_on_face(face: Floats) -> tuple[float, float, float]:
    """The least value of C on a grid, and the shares of b and of d there."""
    best = math.inf, 0.0, 0.0
    for row in range(_GRID + 1):
        s = row / _GRID
        at_c = _on_edge(face[0, 0], face[1, 0], face[2, 0], s)
        across = _on_edge(face[0, 1], face[1, 1], face[2, 1], s)
        at_d = _on_edge(face[0, 2], face[1, 2], face[2, 2], s)
        for column in range(_GRID + 1):
            t = column / _GRID
            value = _on_edge(at_c, across, at_d, t)
            if value < best[0]:
                best = value, s, t
    return best


def grid_on_face(face: Floats) -> Floats:
    """All the values that `lowest_on_face` compares, for a stack of faces along a last axis."""
    shares = np.arange(_GRID + 1)[:, None, None] / _GRID
    along = _on_edge(face[0], face[1], face[2], shares)
    values: Floats = _on_edge(along[:, 0], along[:, 1], along[:, 2], shares)
    return values


@helper
def choose_halving(face: Floats, place: Array, path: Path, halving: Array) -> bool:
    """Of the face's two edges, take the one along which C bends more. Edges to the centre stay.

    The end that looks higher moves first, so that the search heads downhill.
    """
    most = -math.inf
    for player in range(2):
        one, other = place[2 * player], place[2 * player + 1]
        at_one, at_other = face[player, 1 - player], face[2 - player, 1 + player]
        if one < other < path.strategies[player] and at_one + at_other > most:
            most, halving[0], halving[3] = at_one + at_other, player, 0
            halving[1], halving[2] = (one, other) if at_one >= at_other else (other, one)
    return most > -math.inf


@helper
def largest_lift(weights: Floats, floor: float, curve: Curve) -> int:
    """The largest lift that leaves a vertex outside the curve, or 0 if it is inside."""
    count, low, high = len(weights), 0, int(1 / LIFT_UNIT)
    while high - low > 1:
        middle = (low + high) // 2
        lift, least, total = middle * LIFT_UNIT, math.inf, 0.0
        for weight in weights:
            share = (
                (1 - lift) * (floor + (1 - count * floor) * weight) + lift / count
            ) ** curve.root
            least, total = min(least, share), total + share
        low, high = (
            (middle, high) if least < (1 - _LIFT_RESERVE) * curve.delta * total else (low, middle)
        )
    return low


@helper
def set_point(path: Path, place: Place, shares: tuple[float, float], point: Floats) -> None:
    """The point with these shares of b and of d on the edges that a place names."""
    for player in range(2):
        for j in range(point.shape[1]):
            point[player, j] = 0.0
        for end in range(2):
            share = shares[player] if end else 1 - shares[player]
            add_vertex(share, player, place[2 * player + end], path, point)
