"""Running every start of many experiments, each until its behaviour is clear."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from classify.compiled.lanes import WIDTH
from classify.dynamics.flat_games import centred
from classify.dynamics.rules import RULES, step_parameters
from classify.forecasting.behaviours import (
    PERIODIC,
    SETTLES,
    UNCLEAR,
    Evidence,
    History,
    exponent_bounds,
    judge,
    may_yet_settle,
)
from classify.forecasting.experiments import Experiments
from classify.forecasting.limits import Standing
from classify.forecasting.watching import Watcher, stage_ends
from classify.games.learning import ENTROPY
from classify.games.numbers import Array, Floats

# A run of no given length stops at a power of two: the most steps that these operations pay for.
_RUN_OPERATIONS, _SHORTEST_CAP, _LONGEST_CAP = 2**30, 2**11, 2**20
# A run that is about to settle there may go on for this many times as long.
_EXTENSION = 4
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


def _blank_observations(count: int, size: int, late_steps: int) -> Observations:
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
    found = _blank_observations(len(outlooks) * starts, size, late_steps)
    shared = sum(part[0].size for part in experiments.gains.parts.values()) > _MOST_LANE_PAYOFFS
    games = np.repeat(experiments.games if shared else np.zeros_like(experiments.games), starts)
    length = max(WIDTH, _BATCH_STRATEGIES // size // WIDTH * WIDTH)
    for game in np.unique(games):
        together = np.flatnonzero(games == game)
        for orbits in np.split(together, range(length, len(together), length)):
            cases, places = np.unique(orbits // starts, return_inverse=True)
            batch = _Batch(experiments.select(cases), places, orbits % starts, shared)
            seen = batch.run(outlooks[orbits // starts], late_steps)
            for whole, part in zip(found, seen, strict=True):
                whole[orbits] = part
    return Observations(*(each.reshape(len(outlooks), starts, *each.shape[1:]) for each in found))


class _Batch:
    """Orbit i is of the experiment `cases[i]`, from the start `starts[i]`.

    If `shared`, all are in one game, which is not copied into the lanes.
    """

    def __init__(self, experiments: Experiments, cases: Array, starts: Array, shared: bool) -> None:
        settings, learning = experiments.settings, experiments.settings.learning
        rule, (tables, self._gains) = RULES[learning.rule], experiments.played_tables()
        self._games, self._settings = experiments.games[cases], settings
        self._memory_loss = experiments.memory_loss[cases]
        sizes = experiments.step_sizes[cases, : len(tables.shape)]
        steps = np.ldexp(sizes, tables.exponents[self._games, None])
        self._steps = np.ldexp(sizes.max(axis=1), self._gains.exponents[self._games])
        parameters = step_parameters(rule, steps, tables.spreads[self._games], self._memory_loss)

        random = np.random.default_rng([settings.seed, 1])
        tangents = centred(random.standard_normal(experiments.starts.shape), tables.shape)[starts]
        tangents /= np.sqrt((tangents**2).sum(axis=1, keepdims=True)).clip(min=1e-300)
        profiles, games = experiments.starts[starts], None if shared else self._games
        self._watcher = Watcher(tables.field, learning, profiles, tangents, parameters, games)
        self._trap_narrowing = rule.trap_narrowing if learning.regularizer == ENTROPY else None
        self._volume_sign = 0 if learning.self_play else rule.volume_sign
        keeps_volume = rule.volume_sign == 0 and len(tables.shape) == 2
        self._conserves = self._gains.zero_sum[self._games] if keeps_volume else None

    def run(self, outlooks: Array, late_steps: int) -> Observations:
        watcher, given = self._watcher, self._settings.steps
        caps = 2 ** np.log2(_RUN_OPERATIONS / watcher.costs).clip(0).astype(np.int64)
        lengths = caps.clip(_SHORTEST_CAP, _LONGEST_CAP) if given is None else 0 * caps + given
        longest = lengths * (_EXTENSION if given is None else 1)
        # Lanes wait for each other's substeps, so orbits of like cost should be neighbours.
        running = np.argsort(watcher.costs, kind="stable")
        found = _blank_observations(len(running), watcher.totals.shape[1], late_steps)
        history = History.empty(len(running))
        for begin, end in pairwise([0, *stage_ends(int(longest.max()))]):
            stage = watcher.stage(running, begin, end)
            seen = Evidence(
                stage,
                history.after(stage),
                Standing(self._gains, self._games[running], stage.profiles),
                lengths[running] <= end,
                outlooks[running],
                self._steps[running],
                self._memory_loss[running],
                self._trap_narrowing,
                self._volume_sign,
                isinstance(self._settings.starts, int),
                None if self._conserves is None else self._conserves[running],
            )
            behaviours = judge(seen)
            clear = behaviours != UNCLEAR if given is None else behaviours == SETTLES
            hopeful = may_yet_settle(seen, longest[running] - end)
            done = (clear & (begin > 0)) | (seen.ended & ~hopeful)
            if done.any():
                _write_down(found, running[done], seen, behaviours, done)
            running, history = running[~done], seen.history.of(~done)
            if len(running) == 0:
                break
        found.horizon[:] = watcher.horizons
        found.nash_gap[:] = self._nash_gaps(found.profiles)
        found.average_nash_gap[:] = self._nash_gaps(watcher.totals / (found.steps[:, None] + 1))
        if late_steps:
            found.late_orbit[:] = watcher.next_profiles(late_steps)
        return found

    def _nash_gaps(self, profiles: Floats) -> Floats:
        gaps = Standing(self._gains, self._games, profiles).nash_gaps()
        # In self-play the one mixture stands for both players.
        doublings = self._gains.exponents[self._games] + self._settings.learning.self_play
        in_payoffs: Floats = np.ldexp(gaps, doublings)
        return in_payoffs


def _write_down(
    found: Observations, orbits: Array, seen: Evidence, behaviours: Array, done: Array
) -> None:
    stage = seen.stage
    found.behaviour[orbits], found.steps[orbits] = behaviours[done], stage.end
    found.period[orbits] = np.where(behaviours == PERIODIC, seen.periods, np.inf)[done]
    found.exponent[orbits] = stage.exponent[done]
    low, high = exponent_bounds(seen, behaviours)
    found.exponent_low[orbits], found.exponent_high[orbits] = low[done], high[done]
    found.profiles[orbits], found.ends[orbits] = stage.profiles[done], seen.ends[done]
