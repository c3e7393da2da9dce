"""Measuring how fast log-volume grows, at a step size that is halved until the answer is clear.

The measurement is log |det ∂pᵗ/∂p⁰| along an orbit, which does not use the formula for C. Its error
is taken as twice its gap to the prediction ±ε²C, plus rounding. While that formula is right, the
true value is then inside the error whatever the step size, so a true claim cannot be contradicted.
A gap that does not shrink with the step is no error, though: then the measurement counts.

These runs are so short that they are plain NumPy. Compiling the engine would take a thousand times
as long as they do.
"""

from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

import numpy as np

from classify.caching import cached_property
from classify.dynamics.engine import dimension, duals_of
from classify.dynamics.flat_games import Tables, max_by_player, scaled_tables
from classify.dynamics.learning_options import least_share
from classify.dynamics.recording import rates_at
from classify.games.decomposition import strategic_part
from classify.games.graphical import AnyGame
from classify.games.numbers import ROUNDOFF, Floats, by_player, nearest_float
from classify.games.region import Region
from classify.games.volume import local_payoffs
from classify.stopping import stop_if_abandoned

# The rules that verdicts speak of. A small step multiplies volume by 1 + sign·Cε².
VOLUME_SIGNS = {"mwu": 1, "omwu": -1}
SHORTEST_STAY = 4
# For payoffs scaled to about 1. At the last, ε² is near the rounding of a logarithm.
_STEP_SIZES = [2.0**-halvings for halvings in range(4, 21)]
# The share of a measurement, or for a claim of no growth the share of ε², that its error may be.
_AGREEMENT, _FLATNESS = 0.05, 1e-3
_MOST_NEWTON_STEPS = 50


@dataclass(frozen=True)
class Probe:
    """One measurement. `Confirmation` describes the fields."""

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


class Claim(NamedTuple):
    """That C has a sign, and at least this size; that it is 0; or, for no sign, nothing."""

    sign: int | None
    rate: Fraction = Fraction(0)


@dataclass(frozen=True)
class VolumeMeter:
    """Measures growth in one game, inside a region, under the regularizer of this `power`."""

    game: AnyGame
    power: float
    region: Region

    @property
    def step_operations(self) -> int:
        """About what one step from one start costs."""
        size, vectors = sum(self.game.shape), max(1, dimension(self.game.shape))
        payoffs = sum(part.size for part in self._tables.parts.values())
        return payoffs * vectors + size * (30 + vectors**2)

    def probe(self, rule: str, place: str, starts: Floats, steps: int, claim: Claim) -> list[Probe]:
        """Test a claim from each flat profile. One whose stay is always too short is left out."""
        found: dict[int, Probe] = {}
        gaps: dict[int, list[float]] = {index: [] for index in range(len(starts))}
        doubted: set[int] = set()
        for step in _STEP_SIZES:
            if not (pending := list(gaps)):
                break
            stop_if_abandoned()
            least, most = self._limits(claim, rule, step)
            units = dict.fromkeys(self._tables.units[:2])
            sizes = tuple(nearest_float(Fraction(step) / unit) for unit in units)
            # Orbits go on after they have left the region, and may overflow there.
            with np.errstate(all="ignore"):
                readings = self._read(rule, starts[pending], step, steps)
            for index, stay, measured, predicted in zip(pending, *readings, strict=True):
                if stay < min(steps, SHORTEST_STAY) or not np.isfinite(measured + predicted):
                    continue
                gap = measured - predicted
                gaps[index].append(gap / step**2)
                error = self._error(abs(gap), gaps[index])
                if outside := not least - error <= measured <= most + error:
                    agrees = False if index in doubted else None
                    doubted.add(index)
                else:
                    agrees = self._is_clear(measured, gap, claim, step) or None
                    doubted.discard(index)
                found[index] = Probe(
                    rule, place, sizes, stay, measured, predicted, error, least, most, agrees
                )
                # Once rounding is the larger error, a smaller step only weakens the signal.
                if agrees is not None or (not outside and abs(gap) < self._rounding):
                    del gaps[index]
        return [found[index] for index in sorted(found)]

    def _limits(self, claim: Claim, rule: str, step: float) -> tuple[float, float]:
        if claim.sign is None:
            return -np.inf, np.inf
        if claim.sign == 0:
            return 0.0, 0.0
        bound = nearest_float(claim.rate / self._tables.rate_unit) * step**2
        return (bound, np.inf) if claim.sign == VOLUME_SIGNS[rule] else (-np.inf, 0.0 - bound)

    def _error(self, gap: float, gaps: list[float]) -> float:
        stuck = len(gaps) >= 4 and np.ptp(gaps[-4:]) < abs(gaps[-1]) / 100
        return self._rounding + gap * (0.1 if stuck and gap > 100 * self._rounding else 2)

    def _is_clear(self, measured: float, gap: float, claim: Claim, step: float) -> bool:
        error = self._rounding + 2 * abs(gap)
        if claim.sign == 0:
            return abs(measured) + error <= _FLATNESS * self._natural_rate * step**2
        return error <= _AGREEMENT * abs(measured)

    @cached_property
    def _tables(self) -> Tables:
        return scaled_tables(self.game, balance=True)

    @cached_property
    def _rounding(self) -> float:
        """A generous bound on the rounding of one step's growth."""
        return float(16 * ROUNDOFF * (dimension(self.game.shape) + 1) ** 1.5)

    @cached_property
    def _natural_rate(self) -> float:
        """The size of C if nothing in it cancelled, or 1 if no two players interact."""
        strategic, total = scaled_tables(self.game, strategic_part, balance=True), 0.0
        for part in strategic.parts.values():
            total += sum(a * b for a, b in combinations([np.abs(each).max() for each in part], 2))
        if total == 0:
            return 1.0
        return nearest_float(Fraction(total) * strategic.rate_unit / self._tables.rate_unit)

    def _read(
        self, rule: str, starts: Floats, step: float, steps: int
    ) -> tuple[list[int], list[float], list[float]]:
        """Each orbit's steps in the region, and its mean growth there, measured and predicted.

        OMWU starts with a step of MWU, which is left out.
        """
        skipped = int(optimistic := rule == "omwu")
        profiles = self._orbits(starts, step, skipped + steps, optimistic)
        # A lone step is taken at a given point of the region, which rounding must not rule out.
        least = least_share(self.region) / (1 if steps > 1 else 2)
        inside = np.logical_and.accumulate((profiles >= least).all(axis=2))
        stays = np.maximum(inside.sum(axis=0), skipped)
        profiles, inside = profiles[: max(stays.max(), 1)], inside[: max(stays.max(), 1)]

        # Over so short a time the tangent map keeps its digits. Any loss would count as error.
        maps = [np.tile(np.eye(starts.shape[1]), (len(starts), 1, 1))]
        before = None
        for jacobian in step * self._jacobians(profiles):
            now = jacobian @ maps[-1]
            maps.append(maps[-1] + (now if before is None else now + now - before))
            before = now if optimistic else None
        ends = [maps[stay][orbit] for orbit, stay in enumerate(stays)]
        measured = np.linalg.slogdet(ends)[1] - np.linalg.slogdet(maps[skipped])[1]
        rates = np.where(inside, rates_at(self._tables, profiles, self.power), 0)
        predicted = VOLUME_SIGNS[rule] * step**2 * rates[skipped:].sum(axis=0)
        counts = stays - skipped
        return counts.tolist(), (measured / counts).tolist(), (predicted / counts).tolist()

    def _orbits(self, starts: Floats, step: float, steps: int, optimistic: bool) -> Floats:
        """The profiles from which the steps are taken, shaped (steps, starts, d)."""
        duals, profiles, before = duals_of(starts, self.power), [starts], None
        # A payoff is linear in each opponent's mixture, so every opponent's block gives all of it.
        scale = step / (len(next(iter(self._tables.parts))) - 1)
        for _ in range(steps - 1):
            now = scale * (self._slopes(profiles[-1]) @ profiles[-1][..., None])[..., 0]
            duals = duals + (now if before is None else now + now - before)
            before = now if optimistic else None
            profiles.append(self._play(duals))
        return np.array(profiles)

    def _play(self, duals: Floats) -> Floats:
        """The mixtures at some cumulative payoffs, as long as no probability is 0."""
        if self.power == 1:
            mixtures: Floats = np.exp(duals)
        else:
            # Newton's method finds the μ at which the x_j = (1 + k(μ − p_j))^(−1/k) sum to 1.
            shape, k = self.game.shape, self.power - 1
            level = np.repeat(max_by_player(duals, shape), shape, axis=-1)
            for _ in range(_MOST_NEWTON_STEPS):
                mixtures = np.exp(np.log1p(k * (level - duals)) / -k)
                total = mixtures @ self._same_player
                slope = mixtures**self.power @ self._same_player
                level = level + (total**k - 1) * total / (k * slope)
                if not (total > 1 + 1e-12).any():
                    break
        return mixtures / (mixtures @ self._same_player)

    @cached_property
    def _same_player(self) -> Floats:
        """1 where two strategies are one player's. A product with it sums over each player."""
        players = np.repeat(np.arange(self.game.players), self.game.shape)
        return np.equal.outer(players, players).astype(np.float64)

    def _jacobians(self, profiles: Floats) -> Floats:
        """∂F/∂p = ∂F/∂x · (diag(w) − wwᵀ/Σw), with the weights w = xˢ."""
        weights = profiles[..., None, :] ** self.power
        weighted = self._slopes(profiles) * weights
        jacobians: Floats = weighted - weighted @ self._same_player * (
            weights / (weights @ self._same_player)
        )
        return jacobians

    def _slopes(self, profiles: Floats) -> Floats:
        """∂F/∂x, whose blocks are each pair's payoffs, averaged over the other players."""
        if len(next(iter(self._tables.parts))) == 2:
            return self._constant_slopes
        (payoffs,) = self._tables.parts.values()
        pairs = local_payoffs(payoffs, by_player(profiles, self.game.shape))
        return self._in_blocks({(i, k): pair for i, k, pair in pairs}, profiles.shape[:-1])

    @cached_property
    def _constant_slopes(self) -> Floats:
        return self._in_blocks(self._tables.parts, ())

    def _in_blocks(self, pairs: dict[tuple[int, ...], Floats], leading: tuple[int, ...]) -> Floats:
        ends = np.cumsum([0, *self.game.shape]).tolist()
        slopes = np.zeros((*leading, ends[-1], ends[-1]))
        for (i, k), (first, second) in pairs.items():
            slopes[..., ends[i] : ends[i + 1], ends[k] : ends[k + 1]] = first
            slopes[..., ends[k] : ends[k + 1], ends[i] : ends[i + 1]] = second.swapaxes(-1, -2)
        return slopes
