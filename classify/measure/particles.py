"""What the estimators for rare families share: populations, replicates, and the law of a cell.

Each estimator keeps a population of games, its *particles*, and leads it through ever smaller sets
that all contain the family. Work is in the units of `plain_sampling`.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel_without_allocation
from classify.games.generators import correlate
from classify.games.numbers import Floats
from classify.measure.ensembles import CellLaw, Ensemble
from classify.measure.plain_sampling import Tally, tally_verdicts
from classify.stopping import stop_if_abandoned

_WORK = 8e9
_REPLICATES = 20
_FEWEST_PARTICLES = 64
# More effort than this many times the default buys replicates, so that memory stays bounded.
_MOST_GROWTH = 8


class Replicate(NamedTuple):
    """One unbiased run. `log_masses` are those of ever smaller sets that all hold the family.

    `tally` is of games from the last set, and empty if the run stopped short. Those games share
    ancestors, and `effective_size` says how many independent games they are worth.
    """

    log_masses: list[float]
    tally: Tally
    effective_size: float


class Plan(NamedTuple):
    """Call `run(particles, random)` once a replicate."""

    run: Callable[[int, np.random.Generator], Replicate]
    particles: int
    replicates: int

    @staticmethod
    def for_work(
        run: Callable[[int, np.random.Generator], Replicate], cost: float, most: int, effort: float
    ) -> "Plan":
        """A plan for particles that each cost this much, with at most `most` at an effort of 1."""
        growth = min(effort, _MOST_GROWTH)
        particles = min(_WORK / _REPLICATES / cost, most) * growth
        replicates = math.ceil(_REPLICATES * (effort / growth))
        return Plan(run, max(round(particles), _FEWEST_PARTICLES), replicates)


def particle_allowance(effort: float) -> float:
    """The most work that one particle may take. A run that needs more stops short."""
    return 2 * _WORK * max(effort, 1) / (_REPLICATES * _FEWEST_PARTICLES)


class Population:
    """Equally weighted games from ever smaller sets, with the log mass of each set so far."""

    def __init__(self, games: Floats, random: np.random.Generator) -> None:
        self.games, self.random = games, random
        self._log_masses = [0.0]
        self._ancestors = np.arange(len(games))

    def select(self, weights: Floats) -> bool:
        """Resample systematically, and say whether any game has survived."""
        stop_if_abandoned()
        count, totals = len(weights), np.cumsum(weights)
        if not totals[-1] > 0:
            return False
        self._log_masses.append(self._log_masses[-1] + math.log(totals[-1]) - math.log(count))
        marks = np.minimum(totals / totals[-1] * count + self.random.random(), count).astype(int)
        parents = np.repeat(np.arange(count), np.diff(marks, prepend=0))
        self.games, self._ancestors = self.games.take(parents, axis=0), self._ancestors[parents]
        return True

    def replicate(self, ensemble: Ensemble | None) -> Replicate:
        """Decide the last games. With no ensemble, record that the run stopped short."""
        if ensemble is None:
            return Replicate([*self._log_masses, -math.inf], Tally(), 0)
        # Games with one ancestor are alike, so they count as one, and only one member is kept.
        tally = tally_verdicts(ensemble.oriented(self.games), ensemble, keep=1)
        effective_size = len(self.games) ** 2 / np.square(np.bincount(self._ancestors)).sum()
        return Replicate(self._log_masses, tally, float(effective_size))


_LEAST_TAIL = 1e-300


def draw_games(
    law: CellLaw, shape: tuple[int, ...], count: int, random: np.random.Generator
) -> Floats:
    size = (count, 2, *shape)
    if law.cube:
        return random.uniform(-1, 1, size)
    return correlate(random.standard_normal(size), law.correlation)


@helper
def energy(law: CellLaw, a: Any, b: Any) -> Any:
    """Minus the logarithm of a cell's density, up to a constant."""
    if law.cube:
        return 0.0 if max(abs(a), abs(b)) <= 1 else math.inf
    rho = law.correlation
    return (a * a - 2 * rho * a * b + b * b) * (0.5 / (1 - rho * rho))


@helper
def _below(cube: bool, x: float) -> float:
    return min(max((x + 1) / 2, 0.0), 1.0) if cube else math.erfc(-x * math.sqrt(0.5)) / 2


@helper
def _normal_quantile(chance: float) -> float:
    """Abramowitz and Stegun's 26.2.23, and one step of Halley's method: good to about 1e-9."""
    tail = max(min(chance, 1 - chance), _LEAST_TAIL)
    t = math.sqrt(-2 * math.log(tail))
    x = (2.515517 + t * (0.802853 + t * 0.010328)) / (
        1 + t * (1.432788 + t * (0.189269 + t * 0.001308))
    ) - t
    miss = (_below(False, x) - tail) * math.sqrt(2 * math.pi) * math.exp(x * x / 2)
    x -= miss / (1 + x * miss / 2)
    return x if chance < 0.5 else -x


@helper
def mass_between(cube: bool, low: float, high: float) -> float:
    """The chance that one payoff is in an interval. The lower tail keeps its digits."""
    if low > 0:
        low, high = -high, -low
    return _below(cube, high) - _below(cube, low)


@helper
def draw_between(cube: bool, low: float, high: float, uniform: float) -> float:
    """One payoff, given that it is in an interval."""
    sign = 1.0
    if low > 0:
        low, high, sign = -high, -low, -1.0
    start = _below(cube, low)
    chance = start + uniform * (_below(cube, high) - start)
    value = 2 * chance - 1 if cube else _normal_quantile(chance)
    return sign * min(max(value, low), high)


@kernel_without_allocation
def _shift_rows(own: Floats, other: Floats, law: CellLaw, uniforms: Floats) -> None:
    count, n, m = own.shape
    spread = math.sqrt((1 - law.correlation * law.correlation) / m)
    for game in range(count):
        for j in range(n):
            low, high, offset = math.inf, -math.inf, 0.0
            for k in range(m):
                low, high = min(low, own[game, j, k]), max(high, own[game, j, k])
                offset += law.correlation * other[game, j, k] - own[game, j, k]
            if law.cube:
                shift = uniforms[game, j] * (2 - high + low) - 1 - low
            else:
                shift = offset / m + spread * _normal_quantile(uniforms[game, j])
            for k in range(m):
                own[game, j, k] += shift


def redraw_offsets(
    games: Floats, n: int, m: int, law: CellLaw, random: np.random.Generator
) -> None:
    """Draw anew the level of each row and column of the first n×m cells, given all else.

    That adds trivial matrices, so a game stays in every family that it was in.
    """
    uniforms = random.random((len(games), 2, n + m))
    for side in range(2):
        own, other = games[:, side, :n, :m], games[:, 1 - side, :n, :m]
        _shift_rows(own, other, law, uniforms[:, side, :n])
        _shift_rows(own.swapaxes(1, 2), other.swapaxes(1, 2), law, uniforms[:, side, n:])
