"""Where in a cell C is lowest, and where to halve it.

A coefficient names an edge of each player's simplex. Their product is a *face*, on which C is a
quadratic in each of two shares.
"""

import math
from typing import NamedTuple

from classify.compiled.kernel import helper
from classify.games.numbers import Array, Floats
from classify.verdict.bounds.cells import LIFT_UNIT, VALUES, Path, Place, add_vertex, coefficient

# A face is searched for a witness on a grid of this many steps a side.
_GRID = 4
# A lift stops this far short of the curve, so that the checker agrees that it is outside.
_LIFT_RESERVE = 1e-9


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
def _on_edge(start: float, middle: float, end: float, share: float) -> float:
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
