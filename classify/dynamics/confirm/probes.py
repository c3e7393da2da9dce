"""Measuring the growth of log-volume, at a step size that is halved until the answer is clear.

A measurement's error is taken as twice its gap to the prediction ±ε²C, plus rounding. While the
formula for C is right, the true value is then inside the error whatever the step size, so a true
claim cannot be contradicted. A gap that does not shrink with the step is no error of the
measurement, though: it is then the measurement that counts.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

import numpy as np

from classify.caching import cached_property
from classify.dynamics.engine import dimension, duals_of
from classify.dynamics.flat_games import Tables, scaled_tables
from classify.dynamics.learner import Learner
from classify.dynamics.learning_options import least_share
from classify.games.decomposition import strategic_part
from classify.games.graphical import AnyGame
from classify.games.learning import Learning
from classify.games.numbers import ROUNDOFF, Floats, nearest_float
from classify.games.region import Region
from classify.games.regularizers import Regularizer

# Step sizes for payoffs scaled to about 1. At the last, ε² is near the rounding of a logarithm.
_STEPS = [2.0**-halvings for halvings in range(4, 21)]
# The share of a measurement, or for a claim of no growth the share of ε², that its error may be.
_AGREEMENT = 0.05
_FLATNESS = 1e-3
SHORTEST_STAY = 4


@dataclass(frozen=True)
class Probe:
    """The mean growth of log-volume a step, over `steps` steps in the region from one place.

    `step_sizes` holds one size, or one a player. The verdict says that the growth lies between
    `least` and `most`. `agrees` is True if it was clearly so, and as predicted; False if clearly
    not, at this step size and at twice it; None if it could not be told.
    """

    rule: str
    place: str
    step_sizes: tuple[float, ...]
    steps: int
    measured: float
    predicted: float
    error: float
    least: float
    most: float
    agrees: bool | None


@dataclass(frozen=True)
class Claim:
    """That C has a sign, and at least this size; that it is 0; or, for no sign, nothing."""

    sign: int | None
    rate: Fraction = Fraction(0)


@dataclass(frozen=True)
class _Reading:
    steps: int
    measured: float
    predicted: float

    @property
    def gap(self) -> float:
        return self.measured - self.predicted


@dataclass(frozen=True)
class VolumeMeter:
    """Measures how fast log-volume grows in one game, inside a region."""

    game: AnyGame
    regularizer: Regularizer
    region: Region

    @cached_property
    def tables(self) -> Tables:
        return scaled_tables(self.game, balance=True)

    @cached_property
    def _rounding(self) -> float:
        """A generous bound on the rounding of one step's growth: a sum of logarithms of norms."""
        size = dimension(self.game.shape) + 1
        return float(16 * ROUNDOFF * size**1.5)

    @cached_property
    def _natural_rate(self) -> float:
        """The size of C if nothing in it cancelled, or 1 if no two players interact."""
        strategic, total = scaled_tables(self.game, strategic_part, balance=True), 0.0
        for part in strategic.parts.values():
            total += sum(a * b for a, b in combinations([np.abs(each).max() for each in part], 2))
        if total == 0:
            return 1.0
        return nearest_float(Fraction(total) * strategic.rate_unit / self.tables.rate_unit)

    def learner(self, rule: str, step: float) -> Learner:
        return Learner(self.tables, Learning(rule, self.regularizer), (step,) * self.game.players)

    def probe(self, rule: str, place: str, starts: Floats, steps: int, claim: Claim) -> list[Probe]:
        """Test a claim from each flat profile. One whose stay is always too short is left out."""
        duals = duals_of(starts, float(self.regularizer.power))
        found: dict[int, Probe] = {}
        gaps: dict[int, list[float]] = {index: [] for index in range(len(starts))}
        doubted: set[int] = set()
        for step in _STEPS:
            if not (pending := list(gaps)):
                break
            learner = self.learner(rule, step)
            least, most = self._limits(claim, learner)
            readings = self._read(learner, duals[pending], steps)
            for index, reading in zip(pending, readings, strict=True):
                if reading is None:
                    continue
                gaps[index].append(reading.gap / step**2)
                measured, error = reading.measured, self._error(reading, gaps[index])
                outside = not least - error <= measured <= most + error
                agrees = None
                if outside:
                    agrees = False if index in doubted else None
                    doubted.add(index)
                else:
                    doubted.discard(index)
                    agrees = self._is_clear(reading, claim, step) or None
                found[index] = Probe(
                    rule=rule,
                    place=place,
                    step_sizes=self._step_sizes(step),
                    steps=reading.steps,
                    measured=measured,
                    predicted=reading.predicted,
                    error=error,
                    least=least,
                    most=most,
                    agrees=agrees,
                )
                # Once rounding is the larger error, a smaller step only weakens the signal.
                if agrees is not None or (not outside and abs(reading.gap) < self._rounding):
                    del gaps[index]
        return [found[index] for index in sorted(found)]

    def _read(self, learner: Learner, duals: Floats, steps: int) -> list[_Reading | None]:
        skipped = len(learner.rule.first_signs)
        # A lone step is taken at a given point of the region, which rounding must not rule out.
        least = least_share(self.region) / (1 if steps > 1 else 2)
        times = np.arange(skipped + steps + 1)
        trace = learner.recorder(duals, tangent=True).record(times, least_share=least)
        with np.errstate(invalid="ignore"):
            measured = np.diff(trace.stretches, axis=1).sum(axis=-1)
        predicted = learner.predicted_growth(trace.profiles[:, :-1], 0)
        stays = np.where(trace.exits < 0, times[-1], trace.exits)
        readings: list[_Reading | None] = []
        for ours, theirs, stay in zip(measured, predicted, stays, strict=True):
            ours, theirs = ours[skipped:stay], theirs[skipped:stay]
            usable = len(ours) >= min(steps, SHORTEST_STAY) and np.isfinite([ours, theirs]).all()
            readings.append(
                _Reading(len(ours), float(ours.mean()), float(theirs.mean())) if usable else None
            )
        return readings

    def _limits(self, claim: Claim, learner: Learner) -> tuple[float, float]:
        if claim.sign is None:
            return -np.inf, np.inf
        if claim.sign == 0:
            return 0.0, 0.0
        bound = nearest_float(claim.rate / self.tables.rate_unit) * learner.steps[0] ** 2
        expands = claim.sign == learner.rule.volume_sign
        return (bound, np.inf) if expands else (-np.inf, 0.0 - bound)

    def _error(self, reading: _Reading, gaps: list[float]) -> float:
        gap, recent = abs(reading.gap), gaps[-4:]
        stuck = len(recent) == 4 and np.ptp(recent) < abs(gaps[-1]) / 100
        return self._rounding + gap * (0.1 if stuck and gap > 100 * self._rounding else 2)

    def _is_clear(self, reading: _Reading, claim: Claim, step: float) -> bool:
        error = self._rounding + 2 * abs(reading.gap)
        if claim.sign == 0:
            return abs(reading.measured) + error <= _FLATNESS * self._natural_rate * step**2
        return error <= _AGREEMENT * abs(reading.measured)

    def _step_sizes(self, step: float) -> tuple[float, ...]:
        units = dict.fromkeys(self.tables.units[:2])
        return tuple(nearest_float(Fraction(step) / unit) for unit in units)
