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

from classify.compiled.kernel import Kernel, helper, kernel_without_allocation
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


# Each of the next three fills `sizes` with the squared sizes of a `part`, given its work arrays.


@helper
def _fill_radius(part: Array, score: Score, sizes: Array, work: tuple[Array, ...]) -> None:
    r = radius(part, numbers(work[0]), numbers(work[1]))
    sizes[0, 0] = r * r


@helper
def _fill_corner_norms(part: Array, score: Score, sizes: Array, work: tuple[Array, ...]) -> None:
    """The game (M, M) has C = −‖M‖², and the factor −1/αβ cancels in the ratio."""
    pair, lines = numbers(work[0]), numbers(work[1])
    for side in range(2):
        for j in range(part.shape[0]):
            for k in range(part.shape[1]):
                pair[side, j, k] = pair[0, j, k] if side else part[j, k]
        if side == 0:
            centre(pair[0], lines[0], lines[1])
    fill_corner_values(pair, score.alpha, score.beta, sizes, lines[0], lines[1])


@helper
def _fill_midpoint_norms(part: Array, score: Score, sizes: Array, work: tuple[Array, ...]) -> None:
    """‖M‖² = tr(Σₓ M̃ Σ_y M̃ᵀ) at every pair of midpoints.

    Halfway between corners a and b, Σₓ = αH/n + α(1−α)ssᵀ + (1−α)ddᵀ, where s and d are half the
    sum and half the difference of the centred unit vectors a and b.
    """
    matrix, lines, gram = numbers(work[0]), numbers(work[1]), numbers(work[2])
    (n, m), alpha, beta = matrix.shape, score.alpha, score.beta
    sums, differences, own = lines[0], lines[1], lines[2]
    for j in range(n):
        for k in range(m):
            matrix[j, k] = part[j, k]
    centre(matrix, sums, differences)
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
                    sizes[row, place] = own[c] + own[e] + product * of_products
                    place += 1


# Each copy of the next kernel has one of those three in this place.
_fill_sizes = _fill_radius


@kernel_without_allocation
def _move_cells(
    games: Floats,
    rule: tuple[CellLaw, Score, float],
    proposals: tuple[Array, Floats, Floats],
    lanes: tuple[Array, Floats, Array, Floats],
    work: tuple[Array, ...],
    scores: Floats,
) -> None:
    """`parts` holds A − B and A + B, and `sizes` their squared sizes, with the score at the end."""
    (law, score, level), (cells, steps, allowed_rise) = rule, proposals
    parts, lane_parts, sizes, lane_sizes = numbers(lanes[0]), lanes[1], numbers(lanes[2]), lanes[3]
    entries, first = games.shape[2], sizes[0].size * 2
    for start in range(0, len(games), WIDTH):
        count = min(WIDTH, len(games) - start)
        for cell in range(entries):
            for lane in range(count):
                a, b = games[start + lane, 0, cell], games[start + lane, 1, cell]
                lane_parts[cell, lane], lane_parts[entries + cell, lane] = a - b, a + b
        # K is measured, then Z is moved, then K. After its last move a part is measured again.
        for turn in range(3):
            side, moves = (turn + 1) % 2, cells.shape[1] if turn else 0
            sign = 2.0 * side - 1
            for move in range(moves + 1):
                cell, moving = (cells[side, move], count) if move < moves else (0, 0)
                place = side * entries + cell
                for lane in range(moving):
                    lane_parts[place, lane] += 2 * steps[side, move, start + lane]
                _fill_sizes(parts[side], score, sizes[side], work)
                least = sizes[0, 0, 0] / sizes[1, 0, 0]
                for j in range(sizes.shape[1]):
                    for k in range(sizes.shape[2]):
                        least = smaller(sizes[0, j, k] / sizes[1, j, k], least)
                sizes[2, 0, 0] = least
                for lane in range(moving):
                    game = start + lane
                    a, b, step = games[game, 0, cell], games[game, 1, cell], steps[side, move, game]
                    rise = energy(law, a + step, b + sign * step) - energy(law, a, b)
                    # A product, not a branch, which would be mispredicted half of the time.
                    passes = lane_sizes[first, lane] > level * level
                    step *= passes & (rise < allowed_rise[side, move, game])
                    games[game, 0, cell], games[game, 1, cell] = a, b = a + step, b + sign * step
                    lane_parts[place, lane] = a + sign * b
        for lane in range(count):
            scores[start + lane] = math.sqrt(lane_sizes[first, lane])


# A copy for each kind of score, so that a job compiles only its own.
_MOVERS: tuple[Kernel[..., None], ...] = tuple(
    _move_cells.with_helpers(_fill_sizes=each)
    for each in (_fill_radius, _fill_corner_norms, _fill_midpoint_norms)
)


def move_cells(
    games: Floats,
    rule: tuple[CellLaw, Score, float],
    step_sizes: tuple[float, float],
    moves: int,
    random: np.random.Generator,
) -> Floats:
    """Metropolis steps within `step_sizes` on `moves` cells of Z, then of K. Returns the scores."""
    (count, _, n, m), (law, score, _) = games.shape, rule
    cells = np.stack([np.resize(random.permutation(n * m), moves) for _ in range(2)])
    steps = random.uniform(-1, 1, (2, moves, count))
    steps *= np.reshape(step_sizes, (2, 1, 1))
    allowed_rise = np.ones_like(steps) if law.cube else random.standard_exponential(steps.shape)
    shapes = ([(n, n), (n + 2, n)], [(2, n, m), (2, m)], [(n, m), (3, m), (m, m)])[score.kind]
    parts, sizes, *work = (
        work_array(shape, wide=True) for shape in [(2, n, m), (3, *score.points(n, m)), *shapes]
    )
    flat, scores = games.reshape(count, 2, -1), np.empty(count)
    lanes = parts, by_lane(parts), sizes, by_lane(sizes)
    _MOVERS[score.kind](flat, rule, (cells, steps, allowed_rise), lanes, tuple(work), scores)
    return scores


def _stretch(games: Floats, law: CellLaw, factors: Floats, allowed_rise: Floats) -> Array:
    """Multiply Z̃ and K̃ by two factors, in the games whose energy rises little enough."""
    # With the games on the last axis, NumPy's inner loops are long.
    old = np.ascontiguousarray(games.transpose(1, 2, 3, 0))
    new = np.stack([old[0] - old[1], old[0] + old[1]])
    new -= new.mean(axis=1, keepdims=True)
    new -= new.mean(axis=2, keepdims=True)
    new *= (factors[:, None, None] - 1) / 2
    new[0], new[1] = old[0] + (new[1] + new[0]), old[1] + (new[1] - new[0])
    if law.cube:
        done: Array = np.abs(new).max(axis=(0, 1, 2)) <= 1
        done &= allowed_rise > 0
    else:
        done = (energy(law, *new) - energy(law, *old)).sum(axis=(0, 1)) < allowed_rise
    games[:] = np.where(done, new, old).transpose(3, 0, 1, 2)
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
