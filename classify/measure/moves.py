"""Scores and Markov moves for splitting, on eight games at once.

Z = (A − B)/2 and K = (A + B)/2 are a game's zero-sum and coordination parts, and a tilde marks a
matrix with its row and column means removed. The *score* is r(Z)/r(K), or the least ‖Z‖/‖K‖ over
some points of the region. Trivial matrices do not change it, and multiplying K̃ by a factor divides
it by that factor.

Each move keeps the law of the games whose score is above a level. A Metropolis move is accepted if
the game's energy rises by less than `allowed_rise`, an exponential random number.
"""

import math
from typing import NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel
from classify.compiled.lanes import WIDTH, by_lane, numbers, smaller, work_array
from classify.games.numbers import Array, Floats
from classify.measure.ensembles import CellLaw
from classify.measure.particles import energy
from classify.verdict.bernstein import pair_counts, pair_number
from classify.verdict.float_stack import centre, fill_corner_values
from classify.verdict.mean_cycle import karp_work, radius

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


@kernel
def _move_cells(
    games: Floats,
    scores: Floats,
    rule: tuple[CellLaw, Score, float],
    proposals: tuple[Array, Floats, Floats],
    lane_views: tuple[Floats, Floats],
    space: ScoreSpace,
) -> None:
    law, score, level = rule
    cells, steps, allowed_rise = proposals
    lane_parts, lane_scores = lane_views
    entries, squared_level = games.shape[2], level * level
    for start in range(0, len(games), WIDTH):
        block = games[start : start + WIDTH]
        for cell in range(entries):
            for lane in range(len(block)):
                a, b = block[lane, 0, cell], block[lane, 1, cell]
                lane_parts[cell, lane], lane_parts[entries + cell, lane] = a - b, a + b
        rescore(score, 1, space)
        for side in range(2):
            sign = 2.0 * side - 1
            for move in range(cells.shape[1]):
                cell = cells[side, move]
                values = lane_parts[side * entries + cell]
                for lane in range(len(block)):
                    values[lane] += 2 * steps[side, move, start + lane]
                rescore(score, side, space)
                for lane in range(len(block)):
                    a, b = block[lane, 0, cell], block[lane, 1, cell]
                    step = steps[side, move, start + lane]
                    rise = energy(law, a + step, b + sign * step) - energy(law, a, b)
                    # A product, not a branch, which would be mispredicted half of the time.
                    step *= (lane_scores[0, lane] > squared_level) & (
                        rise < allowed_rise[side, move, start + lane]
                    )
                    a, b = a + step, b + sign * step
                    block[lane, 0, cell], block[lane, 1, cell], values[lane] = a, b, a + sign * b
            rescore(score, side, space)
        for lane in range(len(block)):
            scores[start + lane] = math.sqrt(lane_scores[0, lane])


def move_cells(
    games: Floats,
    rule: tuple[CellLaw, Score, float],
    step_sizes: tuple[float, float],
    moves: int,
    random: np.random.Generator,
) -> Floats:
    """Metropolis steps within `step_sizes` on `moves` cells of Z, then of K. Returns the scores."""
    count, _, n, m = games.shape
    space, scores = score_space(rule[1], n, m), np.empty(count)
    cells = np.stack([np.resize(random.permutation(n * m), moves) for _ in range(2)])
    steps = random.uniform(-1, 1, (2, moves, count))
    steps *= np.reshape(step_sizes, (2, 1, 1))
    allowed_rise = np.ones_like(steps) if rule[0].cube else random.standard_exponential(steps.shape)
    lane_views = by_lane(space.parts), by_lane(space.squared_score)
    _move_cells(
        games.reshape(count, 2, -1), scores, rule, (cells, steps, allowed_rise), lane_views, space
    )
    return scores


@kernel
def _stretch_parts(
    games: Floats,
    law: CellLaw,
    factors: Floats,
    allowed_rise: Floats,
    work: tuple[Floats, ...],
    done: Array,
) -> None:
    change, rows, columns = work
    count, _, n, m = games.shape
    for index in range(count):
        game = games[index]
        main, rest = (factors[0, index] - 1) / 2, (factors[1, index] - 1) / 2
        for side in range(2):
            for j in range(n):
                for k in range(m):
                    own, other = game[side, j, k], game[1 - side, j, k]
                    change[side, j, k] = main * (own - other) + rest * (own + other)
            centre(change[side], rows, columns)
        rise = 0.0
        for j in range(n):
            for k in range(m):
                a, b = game[0, j, k], game[1, j, k]
                rise += energy(law, a + change[0, j, k], b + change[1, j, k]) - energy(law, a, b)
        done[index] = rise < allowed_rise[index]
        if done[index]:
            for side in range(2):
                for j in range(n):
                    for k in range(m):
                        game[side, j, k] += change[side, j, k]


def _stretch(games: Floats, law: CellLaw, factors: Floats, allowed_rise: Floats) -> Array:
    """Multiply Z̃ and K̃ by two factors, in the games whose energy rises little enough."""
    count, _, n, m = games.shape
    done = np.empty(count, np.bool_)
    _stretch_parts(
        games, law, factors, allowed_rise, (np.empty((2, n, m)), np.empty(n), np.empty(m)), done
    )
    return done


def centred_dimension(shape: tuple[int, ...]) -> int:
    """The dimension of the centred matrices."""
    return (shape[-2] - 1) * (shape[-1] - 1)


def rescale(games: Floats, law: CellLaw, random: np.random.Generator) -> None:
    """Scale Z̃ and K̃ alike, which keeps the score. A large Z̃ is slow to change cell by cell."""
    dimension = 2 * centred_dimension(games.shape)
    logs = random.uniform(-2, 2, len(games)) / math.sqrt(dimension)
    allowed_rise = random.standard_exponential(len(games)) + dimension * logs
    _stretch(games, law, np.tile(np.exp(logs), (2, 1)), allowed_rise)


def redraw_scores(
    games: Floats, scores: Floats, law: CellLaw, level: float, random: np.random.Generator
) -> Floats:
    """Propose a new length for K̃, among those that keep the score above the level.

    Once K̃ is small this is nearly always accepted. Each game's draw is uniform, but together they
    are spread evenly, so that the share which passes the next level has almost no noise.
    Returns the scores.
    """
    count = len(games)
    even = 1 - (random.permutation(count) + random.random()) / count
    proposed = level * even ** (-1 / centred_dimension(games.shape))
    factors = np.stack([np.ones(count), scores / proposed])
    done = _stretch(games, law, factors, random.standard_exponential(count))
    return np.where(done, proposed, scores)
