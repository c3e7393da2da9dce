"""What splitting raises: a size of Z over a size of K, for eight games at once.

The score is r(Z)/r(K), or the least ‖Z‖/‖K‖ over some points of the region. Trivial matrices do
not change it, and multiplying K̃ by a factor divides it by that factor.
"""

from typing import NamedTuple

from classify.compiled.kernel import helper
from classify.compiled.lanes import numbers, smaller, work_array
from classify.games.numbers import Array
from classify.verdict.bounds.bernstein import pair_counts, pair_number
from classify.verdict.bounds.corners import centre, fill_corner_values
from classify.verdict.paper.cycles import karp_work, radius

# The points are each player's corners of the region; or those and the midpoints between them.
RADII, CORNERS, MIDPOINTS = range(3)


class Score(NamedTuple):
    """A kind of score, on the region with α = nδ and β = mδ."""

    kind: int
    alpha: float
    beta: float

    def points(self, n: int, m: int) -> tuple[int, ...]:
        return ((1, 1), (n, m), pair_counts((n, m)))[self.kind]

    def cost(self, n: int, m: int) -> float:
        rows, columns = self.points(n, m)
        return karp_work(n, m) / 30 if self.kind == RADII else rows * columns / 2


class ScoreSpace(NamedTuple):
    """Work arrays of lanes. `parts` holds A − B and A + B, and `sizes` their squared sizes."""

    parts: Array
    sizes: Array
    pair: Array
    gaps: Array
    walks: Array
    gram: Array
    lines: Array
    squared_score: Array


def score_space(score: Score, n: int, m: int) -> ScoreSpace:
    shapes = [(2, n, m), (2, *score.points(n, m)), (2, n, m), (n, n), (n + 2, n), (m, m), (3, m)]
    return ScoreSpace(*(work_array(shape, wide=True) for shape in [*shapes, (1,)]))


@helper
def _fill_midpoint_norms(
    matrix: Array, score: Score, gram: Array, lines: Array, out: Array
) -> None:
    """‖M‖² = tr(Σₓ M̃ Σ_y M̃ᵀ) at every pair of midpoints.

    Halfway between corners a and b, Σₓ = αH/n + α(1−α)ssᵀ + (1−α)ddᵀ, where s and d are half the
    sum and half the difference of the centred unit vectors a and b.
    """
    (n, m), alpha, beta = matrix.shape, score.alpha, score.beta
    sums, differences, own = lines[0], lines[1], lines[2]
    of_sums, of_differences = (alpha * (1 - alpha) / 4) ** 0.5, ((1 - alpha) / 4) ** 0.5
    of_squares, of_products = (1 - beta) * (beta + 1) / 4, (1 - beta) * (beta - 1) / 2
    for c in range(m):
        for e in range(c + 1):
            total = matrix[0, c] * matrix[0, e]
            for j in range(1, n):
                total = total + matrix[j, c] * matrix[j, e]
            gram[c, e] = total * (alpha / n)
    for a in range(n):
        for b in range(a + 1):
            trace = gram[0, 0] * 0.0
            for c in range(m):
                s = sums[c] = (matrix[a, c] + matrix[b, c]) * of_sums
                d = differences[c] = (matrix[a, c] - matrix[b, c]) * of_differences
                own[c] = gram[c, c] + s * s + d * d
                trace = trace + own[c]
            for c in range(m):
                own[c] = own[c] * of_squares + trace * (beta / (2 * m))
            row, place = pair_number(a, b), 0
            for c in range(m):
                for e in range(c + 1):
                    product = gram[c, e] + sums[c] * sums[e] + differences[c] * differences[e]
                    out[row, place] = own[c] + own[e] + product * of_products
                    place += 1


@helper
def rescore(score: Score, side: int, space: ScoreSpace) -> None:
    """Measure one part anew, and fill in the squared score."""
    part, sizes, pair = numbers(space.parts)[side], numbers(space.sizes), numbers(space.pair)
    lines, (n, m) = numbers(space.lines), part.shape
    if score.kind == RADII:
        r = radius(part, numbers(space.gaps), numbers(space.walks))
        sizes[side, 0, 0] = r * r
    else:
        for j in range(n):
            for k in range(m):
                pair[0, j, k] = part[j, k]
        centre(pair[0], lines[0], lines[1])
        if score.kind == MIDPOINTS:
            _fill_midpoint_norms(pair[0], score, numbers(space.gram), lines, sizes[side])
        else:
            # The game (M, M) has C = −‖M‖², and the factor −1/αβ cancels in the ratio.
            for j in range(n):
                for k in range(m):
                    pair[1, j, k] = pair[0, j, k]
            fill_corner_values(pair, score.alpha, score.beta, sizes[side], lines[0], lines[1])
    least = sizes[0, 0, 0] / sizes[1, 0, 0]
    for j in range(sizes.shape[1]):
        for k in range(sizes.shape[2]):
            least = smaller(sizes[0, j, k] / sizes[1, j, k], least)
    numbers(space.squared_score)[0] = least
