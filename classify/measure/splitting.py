"""Multilevel splitting, for the LP and the chaotic family: raise a score, level by level.

The LP test passes when r(Z)/r(K) > 1/δ. A chaotic game has ‖Z‖/‖K‖ > 1 at every corner, and the
cascade finds which of those games are chaotic. A pilot run fixes the levels and the step sizes,
so that the replicates adapt to nothing and are unbiased.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from classify.criteria.cycles import karp_work
from classify.criteria.rounding import CLEAR
from classify.games.numbers import Floats
from classify.measure.ensembles import Ensemble
from classify.measure.laws import Law, draw_games, redraw_offsets
from classify.measure.moves import Score, freedom, move_cells, redraw_scores, rescale
from classify.measure.particles import Plan, Population, Replicate, particle_allowance

_PILOT_PARTICLES = 192
_MOST_PARTICLES = {"lp": 1500, "chaotic": 3000}
# A cell's largest step, in units of the spread of its part's centred entries.
_REACH = 3.0
# Smaller steps would drown in the rounding of the payoffs.
_LEAST_REACH = 1e-11


class _Level(NamedTuple):
    """The score to pass, and the largest steps of a cell of Z and of K among games that do."""

    score: float
    reaches: tuple[float, float]


def _moves(shape: tuple[int, ...]) -> int:
    return -(-shape[-2] * shape[-1] // 2)


def _start(
    ensemble: Ensemble, score: Score, particles: int, random: np.random.Generator
) -> tuple[Population, Floats]:
    games = draw_games(ensemble.law, ensemble.sorted_shape, particles, random)
    scores = move_cells(games, (ensemble.law, score, 0.0), (0.0, 0.0), 0, random)
    return Population(games, random), scores


def _mix(population: Population, law: Law, score: Score, level: _Level) -> Floats:
    """Move every game within the level, and return the new scores."""
    games, random = population.games, population.random
    if law.cube:
        redraw_offsets(games, games.shape[2], games.shape[3], law, random)
    rescale(games, law, random)
    rule = law, score, level.score
    scores = move_cells(games, rule, level.reaches, _moves(games.shape), random)
    return redraw_scores(games, scores, law, level.score, random)


def _reach(parts: Floats) -> float:
    """From the second differences of neighbouring cells, which trivial matrices do not change."""
    return _REACH * math.sqrt(np.square(np.diff(np.diff(parts, axis=1), axis=2)).mean()) / 2


def _pilot(
    ensemble: Ensemble, score: Score, goal: float, most: int, random: np.random.Generator
) -> list[_Level]:
    """Levels that each keep half of the games, up to the goal if `most` of them get there."""
    population, scores = _start(ensemble, score, _PILOT_PARTICLES, random)
    levels: list[_Level] = []
    while len(levels) < most:
        passing = min(float(np.median(scores)), goal)
        if not population.select((scores > passing).astype(np.float64)):
            break
        first, second = population.games.swapaxes(0, 1)
        levels.append(_Level(passing, (_reach(first - second) / 2, _reach(first + second) / 2)))
        if passing == goal or min(levels[-1].reaches) < _LEAST_REACH:
            break
        scores = _mix(population, ensemble.law, score, levels[-1])
    return levels


def _run(
    ensemble: Ensemble,
    score: Score,
    levels: list[_Level],
    complete: bool,
    particles: int,
    random: np.random.Generator,
) -> Replicate:
    population, scores = _start(ensemble, score, particles, random)
    for level in levels:
        if not population.select((scores > level.score).astype(np.float64)):
            return population.replicate(None)
        scores = _mix(population, ensemble.law, score, level)
    return population.replicate(ensemble if complete else None)


def plan_splitting(
    ensemble: Ensemble, family: str, effort: float, random: np.random.Generator
) -> Plan:
    n, m = shape = ensemble.sorted_shape
    score = Score(family == "chaotic", float(n * ensemble.delta), float(m * ensemble.delta))
    goal = 1.0 if score.by_corners else 1 / max(float(ensemble.delta), _LEAST_REACH**2)
    move_cost = 30 + (n * m / 2 if score.by_corners else karp_work(n, m) / 30)
    level_cost = 2 * _moves(shape) * move_cost + 30 * n * m
    levels = _pilot(ensemble, score, goal, int(particle_allowance(effort) / level_cost), random)
    complete = bool(levels) and levels[-1].score == goal
    cost = len(levels) * level_cost + ensemble.game_cost(subdivided=score.by_corners)
    if complete and min(levels[-1].reaches) < 100 * CLEAR:
        cost += 1e5 * freedom(shape)  # A part this small sends the cascade to exact arithmetic.
    run = partial(_run, ensemble, score, levels, complete)
    return Plan.for_work(run, cost, _MOST_PARTICLES[family], effort)
