"""Markov moves for splitting. Each keeps the law of the games whose score is above a level.

A score is a size of Z over a size of K: r(Z)/r(K), or the least ‖Z‖/‖K‖ over the corners. Trivial
matrices do not change it, and shrinking K̃ by a factor divides it by that factor.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.compiled.kernel import helper, kernel
from classify.compiled.lanes import WIDTH, by_lane, numbers, smaller, work_array
from classify.criteria.corners import centre, fill_corner_values
from classify.criteria.cycles import radius
from classify.games.numbers import Floats
from classify.measure.laws import Law, energy

Array = NDArray[Any]


class Score(NamedTuple):
    """By the corners of the region with α = nδ and β = mδ, or else by the radii."""

    by_corners: bool
    alpha: float
    beta: float


class _Space(NamedTuple):
    """Work arrays of lanes. `parts` holds A − B and A + B, and `sizes` their sizes."""

    parts: Array
    sizes: Array
    pair: Array
    gaps: Array
    walks: Array
    rows: Array
    columns: Array
    ratio: Array


@helper
def _rescore(score: Score, side: int, space: _Space) -> None:
    """Measure one part anew, and put the score (squared, if by corners) in `space.ratio`."""
    part, sizes, pair = numbers(space.parts)[side], numbers(space.sizes), numbers(space.pair)
    rows, columns, (n, m) = numbers(space.rows), numbers(space.columns), part.shape
    if score.by_corners:
        for j in range(n):
            for k in range(m):
                pair[0, j, k] = part[j, k]
        centre(pair[0], rows, columns)
        for j in range(n):
            for k in range(m):
                pair[1, j, k] = pair[0, j, k]
        fill_corner_values(pair, score.alpha, score.beta, sizes[side], rows, columns)
    else:
        sizes[side, 0, 0] = radius(part, numbers(space.gaps), numbers(space.walks))
        n = m = 1
    least = sizes[0, 0, 0] / sizes[1, 0, 0]
    for j in range(n):
        for k in range(m):
            least = smaller(sizes[0, j, k] / sizes[1, j, k], least)
    numbers(space.ratio)[0] = least


@kernel
def _move_cells(
    games: Floats,
    scores: Floats,
    rule: tuple[Law, Score, float],
    proposals: tuple[Array, Floats, Floats],
    ports: tuple[Floats, Floats],
    space: _Space,
) -> None:
    law, score, level = rule
    cells, steps, slack = proposals
    inlet, outlet = ports
    entries, bar = games.shape[2], level * level if score.by_corners else level
    for start in range(0, len(games), WIDTH):
        block = games[start : start + WIDTH]
        for cell in range(entries):
            for lane in range(len(block)):
                a, b = block[lane, 0, cell], block[lane, 1, cell]
                inlet[cell, lane], inlet[entries + cell, lane] = a - b, a + b
        _rescore(score, 1, space)
        for side in range(2):
            sign = 2.0 * side - 1
            for move in range(cells.shape[1]):
                cell = cells[side, move]
                values = inlet[side * entries + cell]
                for lane in range(len(block)):
                    values[lane] += 2 * steps[side, move, start + lane]
                _rescore(score, side, space)
                for lane in range(len(block)):
                    a, b = block[lane, 0, cell], block[lane, 1, cell]
                    step = steps[side, move, start + lane]
                    rise = energy(law, a + step, b + sign * step) - energy(law, a, b)
                    # A product, not a branch, which would be mispredicted half of the time.
                    step *= (outlet[0, lane] > bar) & (rise < slack[side, move, start + lane])
                    a, b = a + step, b + sign * step
                    block[lane, 0, cell], block[lane, 1, cell], values[lane] = a, b, a + sign * b
            _rescore(score, side, space)
        for lane in range(len(block)):
            scores[start + lane] = (
                math.sqrt(outlet[0, lane]) if score.by_corners else outlet[0, lane]
            )


def move_cells(
    games: Floats,
    rule: tuple[Law, Score, float],
    reaches: tuple[float, float],
    moves: int,
    random: np.random.Generator,
) -> Floats:
    """Metropolis steps within `reaches` on `moves` cells of Z, then of K. Returns the scores."""
    count, _, n, m = games.shape
    shapes = [(2, n, m)] * 3 + [(n, n), (n + 2, n), (n,), (m,), (1,)]
    space, scores = _Space(*(work_array(shape, wide=True) for shape in shapes)), np.empty(count)
    cells = np.stack([np.resize(random.permutation(n * m), moves) for _ in range(2)])
    steps = random.uniform(-1, 1, (2, moves, count))
    steps *= np.reshape(reaches, (2, 1, 1))
    slack = np.ones_like(steps) if rule[0].cube else random.standard_exponential(steps.shape)
    ports = by_lane(space.parts), by_lane(space.ratio)
    _move_cells(games.reshape(count, 2, -1), scores, rule, (cells, steps, slack), ports, space)
    return scores


@kernel
def _stretch_parts(
    games: Floats, law: Law, factors: Floats, slack: Floats, work: tuple[Floats, ...], done: Array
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
        done[index] = rise < slack[index]
        if done[index]:
            for side in range(2):
                for j in range(n):
                    for k in range(m):
                        game[side, j, k] += change[side, j, k]


def _stretch(games: Floats, law: Law, factors: Floats, slack: Floats) -> Array:
    """Multiply Z̃ and K̃ by two factors, in the games whose energy rises by less than the slack."""
    count, _, n, m = games.shape
    done = np.empty(count, np.bool_)
    _stretch_parts(
        games, law, factors, slack, (np.empty((2, n, m)), np.empty(n), np.empty(m)), done
    )
    return done


def freedom(shape: tuple[int, ...]) -> int:
    """The dimension of the centred matrices."""
    return (shape[-2] - 1) * (shape[-1] - 1)


def rescale(games: Floats, law: Law, random: np.random.Generator) -> None:
    """Scale Z̃ and K̃ alike, which keeps the score. A large Z̃ is slow to change cell by cell."""
    dimension = 2 * freedom(games.shape)
    logs = random.uniform(-2, 2, len(games)) / math.sqrt(dimension)
    slack = random.standard_exponential(len(games)) + dimension * logs
    _stretch(games, law, np.tile(np.exp(logs), (2, 1)), slack)


def redraw_scores(
    games: Floats, scores: Floats, law: Law, level: float, random: np.random.Generator
) -> Floats:
    """Propose for K̃ a uniform point of its cone's part above the level. Returns the scores.

    Once K̃ is small this is nearly always accepted. Each game's draw is uniform, but together they
    are spread evenly, so that the share which passes the next level has almost no noise.
    """
    count = len(games)
    even = 1 - (random.permutation(count) + random.random()) / count
    proposed = level * even ** (-1 / freedom(games.shape))
    factors = np.stack([np.ones(count), scores / proposed])
    done = _stretch(games, law, factors, random.standard_exponential(count))
    return np.where(done, proposed, scores)
