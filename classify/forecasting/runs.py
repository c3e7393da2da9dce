"""Running every start of many experiments, each until its behaviour is clear."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from classify.dynamics.flat_games import centred
from classify.dynamics.rules import RULES, step_parameters
from classify.forecasting.behaviours import (
    PERIODIC,
    SETTLES,
    UNCLEAR,
    Evidence,
    History,
    judge,
)
from classify.forecasting.experiments import Experiments
from classify.forecasting.limits import Standing
from classify.forecasting.watching import Watcher, stage_ends
from classify.games.learning import ENTROPY
from classify.games.numbers import Array, Floats

# A run of no given length stops at a power of two: the most steps that these operations pay for.
_RUN_OPERATIONS, _SHORTEST_CAP, _LONGEST_CAP = 2**30, 2**11, 2**20
# Orbits go in batches of about this many strategies, whose statistics stay in the cache.
_BATCH_STRATEGIES = 2**15
# A game with more payoffs than this is not copied into each lane, so it is run on its own.
_MOST_LANE_PAYOFFS = 2**11


class Observations(NamedTuple):
    """What was seen of each orbit, in arrays shaped (experiments, starts, ...).

    A period or a horizon that was not found is ∞. `profiles` holds the last profile, and `ends`
    the one that a settled orbit is closing in on, or else NaN. `late_orbit` holds the profiles of
    some steps after the end.
    """

    behaviour: Array
    period: Floats
    exponent: Floats
    exponent_low: Floats
    exponent_high: Floats
    horizon: Floats
    nash_gap: Floats
    average_nash_gap: Floats
    steps: Array
    profiles: Floats
    ends: Floats
    late_orbit: Array


def blank_observations(count: int, size: int, late_steps: int) -> Observations:
    return Observations(*np.full((len(Observations._fields), count), np.inf))._replace(
        behaviour=np.full(count, UNCLEAR, np.int8),
        steps=np.zeros(count, np.int64),
        profiles=np.zeros((count, size)),
        ends=np.full((count, size), np.nan),
        late_orbit=np.zeros((count, late_steps, size), np.float32),
    )


def observe(experiments: Experiments, outlooks: Array, late_steps: int = 0) -> Observations:
    """Run each experiment from each of its starts. `outlooks` says what is proven of each."""
    starts, size = experiments.starts.shape
    found = blank_observations(len(outlooks) * starts, size, late_steps)
    for orbits, shared in _batches(experiments):
        cases, places = np.unique(orbits // starts, return_inverse=True)
        batch = _Batch(experiments.select(cases), places, orbits % starts, shared)
        for whole, part in zip(found, batch.run(outlooks[cases][places], late_steps), strict=True):
            whole[orbits] = part
    return Observations(*(each.reshape(len(outlooks), starts, *each.shape[1:]) for each in found))


def _batches(experiments: Experiments) -> Iterator[tuple[Array, bool]]:
    """Indices of orbits that run together, and whether they are all of one large game."""
    starts, size = experiments.starts.shape
    shared = sum(part[0].size for part in experiments.gains.parts.values()) > _MOST_LANE_PAYOFFS
    games = np.repeat(experiments.games if shared else np.zeros_like(experiments.games), starts)
    length = max(8, _BATCH_STRATEGIES // size // 8 * 8)
    for game in np.unique(games):
        orbits = np.flatnonzero(games == game)
        for first in range(0, len(orbits), length):
            yield orbits[first : first + length], shared


class _Batch:
    """Orbit i is of the experiment `cases[i]`, from the start `starts[i]`."""

    def __init__(self, experiments: Experiments, cases: Array, starts: Array, shared: bool) -> None:
        settings, learning = experiments.settings, experiments.settings.learning
        rule, (tables, self._gains) = RULES[learning.rule], experiments.played_tables()
        self._games, self._settings = experiments.games[cases], settings
        self._memory_loss = experiments.memory_loss[cases]
        sizes = experiments.step_sizes[cases, : len(tables.shape)]
        steps = np.ldexp(sizes, tables.exponents[self._games, None])
        self._steps = np.ldexp(sizes.max(axis=1), self._gains.exponents[self._games])
        parameters = step_parameters(rule, steps, tables.spreads[self._games], self._memory_loss)

        profiles = experiments.starts[starts]
        random = np.random.default_rng([settings.seed, 1])
        tangents = centred(random.standard_normal(experiments.starts.shape), tables.shape)[starts]
        tangents /= np.sqrt((tangents**2).sum(axis=1, keepdims=True)).clip(min=1e-300)
        games = None if shared else self._games
        self._watcher = Watcher(tables.field, learning, profiles, tangents, parameters, games)
        operations = self._watcher.costs
        caps = 2 ** np.log2(_RUN_OPERATIONS / operations).clip(0).astype(np.int64)
        self._lengths = caps.clip(_SHORTEST_CAP, _LONGEST_CAP)
        if settings.steps is not None:
            self._lengths[:] = settings.steps
        # Lanes wait for each other's substeps, so orbits of like cost should be neighbours.
        self._by_cost = np.argsort(operations, kind="stable")
        has_traps = learning.regularizer == ENTROPY
        self._trap_narrowing = rule.trap_narrowing if has_traps else None
        self._expands = rule.volume_sign > 0 and not learning.self_play

    def run(self, outlooks: Array, late_steps: int) -> Observations:
        running, begin, watcher = self._by_cost, 0, self._watcher
        found = blank_observations(len(running), watcher.totals.shape[1], late_steps)
        history = History.empty(len(running))
        for end in stage_ends(int(self._lengths.max())):
            stage = watcher.stage(running, begin, end)
            history = history.after(stage)
            seen = Evidence(
                stage,
                history,
                Standing(self._gains, self._games[running], stage.profiles),
                self._lengths[running] <= end,
                outlooks[running],
                self._steps[running],
                self._memory_loss[running],
                self._trap_narrowing,
                self._expands,
                isinstance(self._settings.starts, int),
            )
            behaviours = judge(seen)
            clear = behaviours != UNCLEAR if self._settings.steps is None else behaviours == SETTLES
            done = seen.ended | (clear & (begin > 0))
            if done.any():
                _write_down(found, running[done], seen, behaviours, done)
            running, history, begin = running[~done], history.of(~done), end
            if len(running) == 0:
                break
        self._finish(found, late_steps)
        return found

    def _finish(self, found: Observations, late_steps: int) -> None:
        watcher, gains = self._watcher, self._gains
        found.horizon[:] = watcher.horizons
        averages = watcher.totals / (found.steps[:, None] + 1)
        last = found.profiles
        for gaps, profiles in ((found.nash_gap, last), (found.average_nash_gap, averages)):
            gaps[:] = Standing(gains, self._games, profiles).nash_gaps()
            # In self-play the one mixture stands for both players.
            gaps[:] = np.ldexp(
                gaps, gains.exponents[self._games] + self._settings.learning.self_play
            )
        if late_steps:
            found.late_orbit[:] = watcher.next_profiles(late_steps)


def _write_down(
    found: Observations, orbits: Array, seen: Evidence, behaviours: Array, done: Array
) -> None:
    stage = seen.stage
    found.behaviour[orbits], found.steps[orbits] = behaviours[done], stage.end
    found.period[orbits] = np.where(behaviours == PERIODIC, seen.periods, np.inf)[done]
    found.exponent[orbits] = stage.exponent[done]
    found.exponent_low[orbits] = (stage.exponent - stage.exponent_error)[done]
    found.exponent_high[orbits] = (stage.exponent + stage.exponent_error)[done]
    found.profiles[orbits], found.ends[orbits] = stage.profiles[done], seen.ends[done]
