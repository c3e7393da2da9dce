"""The sequential estimator of domination: build the games cell by cell.

Z dominates K when ΔA·ΔB ≤ 0 on every rectangle. Given its other three cells, a rectangle asks
(A_jk − a)(B_jk − b) ≤ 0 for some point (a, b), so together they confine a cell to a staircase of
boxes. Its mass is a game's weight, and the product of the mean weights is unbiased.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, product
from typing import NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel_without_allocation
from classify.games.numbers import Floats
from classify.measure.ensembles import CellLaw, Ensemble
from classify.measure.particles import (
    Plan,
    Population,
    Replicate,
    draw_between,
    mass_between,
    particle_allowance,
    redraw_offsets,
)
from classify.stopping import stop_if_abandoned

_MOST_PARTICLES = 5000
# A sweep draws every cell of a sub-game again, given the others. Below this many cells, more
# particles are a better use of the time.
_LEAST_SWEPT = 25
# A sub-game is swept again once it has grown by this factor.
_GROWTH = 1.12


class _Step(NamedTuple):
    """Draw cell (j, k) given the rest of the first n×m cells: anew, or if `moving`, again."""

    j: int
    k: int
    n: int
    m: int
    moving: bool

    @property
    def rectangles(self) -> int:
        return (self.n - 1) * (self.m - 1)


class _Stairs(NamedTuple):
    """Box i is edges[i] < A < edges[i + 1] by floors[i] < B < ceilings[i].

    `points` holds each rectangle's (a, b), `totals` the running sum of the boxes' masses, and
    `draws` one value of A in each box.
    """

    points: Floats
    edges: Floats
    floors: Floats
    ceilings: Floats
    totals: Floats
    draws: Floats


@helper
def _fill_stairs(game: Floats, step: _Step, stairs: _Stairs) -> int:
    """Fill in the staircase that the other cells leave to this one, and count its boxes."""
    j, k, n, m, _ = step
    points, edges, floors, ceilings, _, _ = stairs
    count = 0
    for row in range(n):
        for column in range(m):
            if row != j and column != k:
                points[0, count] = game[0, j, column] + game[0, row, k] - game[0, row, column]
                points[1, count] = game[1, j, column] + game[1, row, k] - game[1, row, column]
                count += 1
    for point in range(count):
        # Sorting by counting has no branches to mispredict, and runs on vectors.
        a, rank = points[0, point], 0
        for other in range(count):
            rank += (points[0, other] < a) | ((points[0, other] == a) & (other < point))
        edges[rank + 1] = a
        floors[rank] = ceilings[rank + 1] = points[1, point]
    edges[0] = floors[count] = -math.inf
    edges[count + 1] = ceilings[0] = math.inf
    for box in range(count):
        ceilings[box + 1] = min(ceilings[box + 1], ceilings[box])
        floors[count - 1 - box] = max(floors[count - 1 - box], floors[count - box])
    return count + 1


@helper
def _draw_cell(
    cell: Floats, boxes: int, stairs: _Stairs, law: CellLaw, moving: bool, u: Floats
) -> float:
    """Draw a cell from its staircase, and return the staircase's mass.

    With a correlation, a box's mass is estimated without bias from one draw of A in it. A cell that
    is `moving` takes its own A as its box's draw, which keeps the move exact.
    """
    _, edges, floors, ceilings, totals, draws = stairs
    cube, rho = law
    spread, total = math.sqrt(1 - rho * rho), 0.0
    for box in range(boxes):
        draws[box] = 0.0
        if floors[box] < ceilings[box]:
            left, right = edges[box], edges[box + 1]
            if rho != 0:
                if moving and left < cell[0] < right:
                    draws[box] = cell[0]
                else:
                    draws[box] = draw_between(cube, left, right, u[2 + box])
            mean = rho * draws[box]
            height = mass_between(
                cube, (floors[box] - mean) / spread, (ceilings[box] - mean) / spread
            )
            total += mass_between(cube, left, right) * height
        totals[box] = total
    if total > 0:
        box = 0
        while box < boxes - 1 and totals[box] <= u[1] * total:
            box += 1
        cell[0] = draws[box] if rho != 0 else draw_between(cube, edges[box], edges[box + 1], u[2])
        mean = rho * draws[box]
        low, high = (floors[box] - mean) / spread, (ceilings[box] - mean) / spread
        cell[1] = mean + spread * draw_between(cube, low, high, u[0])
    return total


@kernel_without_allocation
def _draw_from_staircases(
    games: Floats, step: _Step, law: CellLaw, uniforms: Floats, stairs: _Stairs, masses: Floats
) -> None:
    for index in range(len(games)):
        cell = games[index, :, step.j, step.k]
        boxes = _fill_stairs(games[index], step, stairs)
        masses[index] = _draw_cell(cell, boxes, stairs, law, step.moving, uniforms[index])


def _draw(population: Population, step: _Step, law: CellLaw) -> Floats:
    stop_if_abandoned()
    games, points = population.games, step.rectangles
    stairs = _Stairs(np.empty((2, points)), *np.empty((5, points + 2)))
    uniforms = population.random.random((len(games), 3 + (points if law.correlation else 0)))
    masses = np.empty(len(games))
    _draw_from_staircases(games, step, law, uniforms, stairs, masses)
    return masses


def _stages(rows: int, columns: int) -> Iterator[list[_Step]]:
    """Each stage adds a column or a row, so that the sub-game grows through squares.

    Resampling leaves few distinct early cells, so a large sub-game is first swept by Gibbs moves.
    """
    yield [_Step(0, 0, 1, 1, False)]
    n, m, due = 1, 1, float(_LEAST_SWEPT)
    while (n, m) != (rows, columns):
        sweep = []
        if n * m >= due:
            sweep = [_Step(j, k, n, m, True) for j, k in product(range(n), range(m))]
            due = _GROWTH * n * m
        if m <= n or n == rows:
            line, m = [(j, m) for j in range(n)], m + 1
        else:
            line, n = [(n, k) for k in range(m)], n + 1
        yield sweep + [_Step(j, k, j + 1, k + 1, False) for j, k in line]


def _run(
    ensemble: Ensemble, stages: list[list[_Step]], particles: int, random: np.random.Generator
) -> Replicate:
    law, shape = ensemble.law, ensemble.sorted_shape
    population = Population(np.zeros((particles, 2, *shape)), random)
    for stage in stages:
        for step in stage:
            masses = _draw(population, step, law)
            if not step.moving and not population.select(masses):
                return population.replicate(None)
        redraw_offsets(population.games, step.n, step.m, law, random)
    return population.replicate(ensemble if (step.n, step.m) == shape else None)


def plan_sequential(ensemble: Ensemble, effort: float) -> Plan:
    stages = list(_stages(*ensemble.sorted_shape))
    drawing = 2000 if ensemble.law.correlation else 400 if ensemble.law.cube else 900
    costs = [
        sum(drawing + 12 * step.rectangles + step.rectangles**2 / 6 for step in stage)
        for stage in stages
    ]
    count = sum(spent <= particle_allowance(effort) for spent in accumulate(costs))
    run = partial(_run, ensemble, stages[:count])
    return Plan.for_work(run, sum(costs[:count]), _MOST_PARTICLES, effort)
