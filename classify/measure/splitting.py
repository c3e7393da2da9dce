"""Multilevel splitting for the LP and the chaotic family, and the radial cross-check on it.

The LP test passes when r(Z)/r(K) > 1/δ. A chaotic game has ‖Z‖/‖K‖ > 1 throughout the region, so
at its corners and their midpoints too, and `certify` finds which such games are chaotic. Splitting
raises one of these scores level by level. A pilot run fixes the levels and the step sizes, so the
replicates adapt to nothing and are unbiased.

In Gaussian games, ‖Z̃‖_F and ‖K̃‖_F are independent of the directions of Z̃ and K̃. The radial
estimator draws the directions, and the F distribution gives the chance that the LP test passes.
"""

import math
from collections import Counter
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special

from classify.games.learning import ENTROPY
from classify.games.numbers import Floats
from classify.measure import moves
from classify.measure.ensembles import CellLaw, Ensemble
from classify.measure.moves import CORNERS, MIDPOINTS, RADII, Score
from classify.measure.particles import (
    Plan,
    Population,
    Replicate,
    draw_games,
    particle_allowance,
    redraw_offsets,
)
from classify.measure.plain_sampling import Tally, verdict_cost
from classify.verdict.mean_cycle import karp_work, solve_stack
from classify.verdict.rounding import CLEAR

_PILOT_PARTICLES = 192
_MOST_PARTICLES = 1500
# A cell's largest step, in units of the spread of its part's centred entries.
_STEP_SPREADS = 3.0
# Smaller steps would drown in the rounding of the payoffs.
_LEAST_STEP, _LEAST_DELTA = 1e-11, 1e-6
# Under FTRL, about this share of the last games needs exact arithmetic.
_EXACT_FTRL_SHARE = 0.2


class _Level(NamedTuple):
    """The score to pass, and the largest steps of a cell of Z and of K among games that do."""

    score: float
    step_sizes: tuple[float, float]


class _Schedule(NamedTuple):
    """Levels of a score. They are `complete` if the last is the goal."""

    score: Score
    levels: list[_Level]
    complete: bool


def _moves(shape: tuple[int, ...]) -> int:
    return -(-shape[-2] * shape[-1] // 2)


def _start(
    ensemble: Ensemble, score: Score, particles: int, random: np.random.Generator
) -> tuple[Population, Floats]:
    games = draw_games(ensemble.law, ensemble.sorted_shape, particles, random)
    scores = moves.move_cells(games, (ensemble.law, score, 0.0), (0.0, 0.0), 0, random)
    return Population(games, random), scores


def _mix(population: Population, law: CellLaw, score: Score, level: _Level) -> Floats:
    """Move every game within the level, and return the new scores."""
    games, random = population.games, population.random
    if law.cube:
        redraw_offsets(games, games.shape[2], games.shape[3], law, random)
    moves.rescale(games, law, random)
    rule = law, score, level.score
    scores = moves.move_cells(games, rule, level.step_sizes, _moves(games.shape), random)
    return moves.redraw_scores(games, scores, law, level.score, random)


def _step_size(parts: Floats) -> float:
    """From the second differences of neighbouring cells, which trivial matrices do not change."""
    return _STEP_SPREADS * math.sqrt(np.square(np.diff(np.diff(parts, axis=1), axis=2)).mean()) / 2


def _level_cost(ensemble: Ensemble, score: Score) -> float:
    n, m = shape = ensemble.sorted_shape
    return 2 * _moves(shape) * (30 + score.cost(n, m)) + 30 * n * m


def score_width(count: int, delta: float, power: float, kind: int) -> float:
    """A player's α = nδ for the score.

    FTRL's volume rate has the sign of MWU's at the weights xˢ, normalised. So δ becomes the least
    such weight at a corner, or at a midpoint of two. Every point that the score then looks at
    stands for a point of the real region, so a chaotic game still passes.
    """
    if power == 1:
        return count * delta
    favoured = 2 if kind == MIDPOINTS and count > 2 else 1
    most = (1 - (count - favoured) * delta) / favoured
    weight = 1 / (count - favoured + favoured * math.pow(most / delta, power))
    return min(count * max(weight, _LEAST_DELTA), 1.0)


def _pilot(ensemble: Ensemble, kind: int, effort: float, random: np.random.Generator) -> _Schedule:
    """Find levels that each keep half of the games, as far towards the goal as the effort goes."""
    # A larger δ gives a larger set, which still holds the family, and its norms keep their digits.
    delta = max(float(ensemble.region.delta), _LEAST_STEP**2 if kind == RADII else _LEAST_DELTA)
    power = float(ensemble.regularizer.power)
    score = Score(
        kind, *(score_width(count, delta, power, kind) for count in ensemble.sorted_shape)
    )
    goal = 1 / delta if kind == RADII else 1.0
    population, scores = _start(ensemble, score, _PILOT_PARTICLES, random)
    levels: list[_Level] = []
    for _ in range(int(particle_allowance(effort) / _level_cost(ensemble, score))):
        passing = min(float(np.median(scores)), goal)
        if not population.select((scores > passing).astype(np.float64)):
            break
        first, second = population.games.swapaxes(0, 1)
        levels.append(
            _Level(passing, (_step_size(first - second) / 2, _step_size(first + second) / 2))
        )
        if passing == goal:
            return _Schedule(score, levels, complete=True)
        if min(levels[-1].step_sizes) < _LEAST_STEP:
            break
        scores = _mix(population, ensemble.law, score, levels[-1])
    return _Schedule(score, levels, complete=False)


def _run(
    ensemble: Ensemble, schedule: _Schedule, particles: int, random: np.random.Generator
) -> Replicate:
    population, scores = _start(ensemble, schedule.score, particles, random)
    for level in schedule.levels:
        if not population.select((scores > level.score).astype(np.float64)):
            return population.replicate(None)
        scores = _mix(population, ensemble.law, schedule.score, level)
    return population.replicate(ensemble if schedule.complete else None)


def plan_splitting(
    ensemble: Ensemble, family: str, effort: float, random: np.random.Generator
) -> Plan:
    schedule = _pilot(ensemble, RADII if family == "lp" else MIDPOINTS, effort, random)
    if family == "chaotic" and not schedule.complete:
        # Corners cost far less, but unless δ is large, few games that pass there are chaotic.
        schedule = _pilot(ensemble, CORNERS, effort, random)
    cost = len(schedule.levels) * _level_cost(ensemble, schedule.score)
    exact = 0 if ensemble.regularizer == ENTROPY else _EXACT_FTRL_SHARE
    cost += verdict_cost(ensemble, subdivided=family == "chaotic", exact=exact)
    if schedule.complete and min(schedule.levels[-1].step_sizes) < 100 * CLEAR:
        # A part this small sends the cascade to exact arithmetic.
        cost += 1e5 * moves.centred_dimension(ensemble.shape)
    return Plan.for_work(partial(_run, ensemble, schedule), cost, _MOST_PARTICLES, effort)


_MOST_PAIRS = 10_000


def _log_peakedness(matrices: Floats) -> Floats:
    """log(r(M)/‖M̃‖_F)."""
    centred = matrices - matrices.mean(axis=1, keepdims=True)
    centred -= centred.mean(axis=2, keepdims=True)
    ratios: Floats = solve_stack(centred)[:, -2] / np.linalg.norm(centred, axis=(1, 2))
    return np.log(ratios)


def log_f_distribution(log_ratios: Floats, dimension: int) -> Floats:
    """The logarithm of the F(k, k) distribution function, by a series that cannot underflow."""
    half, lower = dimension / 2, -np.abs(log_ratios)
    tail = (
        half * (special.log_expit(lower) + special.log_expit(-lower))
        + np.log(special.hyp2f1(2 * half, 1, half + 1, special.expit(lower)))
        - math.log(half)
        - special.betaln(half, half)
    )
    return np.where(log_ratios < 0, tail, np.log1p(-np.exp(tail)))


def _run_radial(ensemble: Ensemble, pairs: int, random: np.random.Generator) -> Replicate:
    shape, rho = ensemble.sorted_shape, ensemble.law.correlation
    main, rest = (_log_peakedness(random.standard_normal((pairs, *shape))) for _ in range(2))
    offset = 2 * math.log(ensemble.region.delta) + math.log((1 - rho) / (1 + rho))
    chances = log_f_distribution(2 * (main - rest) + offset, moves.centred_dimension(shape))
    log_mass = float(special.logsumexp(chances)) - math.log(pairs)
    # The mass is already the family's own, so every draw counts as a member.
    return Replicate([0.0, log_mass], Tally(pairs, hits=Counter(lp=pairs)), pairs)


def plan_radial(ensemble: Ensemble, effort: float) -> Plan:
    cost = 500 + karp_work(*ensemble.sorted_shape) + 50 * math.prod(ensemble.shape)
    return Plan.for_work(partial(_run_radial, ensemble), cost, _MOST_PAIRS, effort)
