"""Running one rule in one game, and writing down where its orbits are at given times."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from classify.caching import cached_property
from classify.compiled.kernel import kernel_without_allocation
from classify.compiled.lanes import WIDTH, any_greater, by_lane, numbers, smaller, work_array
from classify.dynamics.engine import (
    DUAL,
    MIXTURE,
    SUBSTEPS,
    System,
    centre_tangents,
    dimension,
    evaluate,
    helmert_basis,
    orthonormalize,
    orthonormalize_across_lanes,
)
from classify.dynamics.flat_games import Field, Tables, TableStack
from classify.dynamics.rules import (
    RULES,
    Rule,
    first_states,
    in_groups,
    kernel_for,
    step_operations,
    step_parameters,
    take_step,
)
from classify.games.learning import Learning
from classify.games.numbers import Array, Floats, by_player
from classify.games.volume import float_rates
from classify.stopping import stop_if_abandoned

# Veltkamp's constant, by which a float64 is rounded to the 24 bits of a float32.
_TO_SINGLE = 2.0**29 + 1
# A call of this many operations leaves room for Ctrl-C.
_CALL_OPERATIONS = 150_000_000
# With more tangent vectors than this, eight orbits' worth would not fit in the cache.
_MOST_VECTORS_IN_A_LANE = 48


class Trace(NamedTuple):
    """Arrays shaped (orbits, times, ...). One with no last axis to fill is not recorded.

    `stretches` is the logarithm of each tangent vector's stretching since the start. `exits` is
    each orbit's first time outside the region, or −1.
    """

    times: Array
    duals: Floats
    profiles: Floats
    stretches: Floats
    exits: Array


class _Plan(NamedTuple):
    """How to record, and work arrays by group of lanes, each beside its view as floats."""

    least_share: float
    single_precision: bool
    lasting_slots: int
    across_lanes: bool
    state_floats: Floats
    stretches: Array
    stretch_floats: Floats
    shares: Array
    share_floats: Floats


@kernel_without_allocation
def _record_orbits(work: System, plan: _Plan, span: tuple[int, int, int], trace: Trace) -> None:
    """Record the states at the times `begin:end`, and step on from each.

    `span` holds those two times, and the first row of the trace that has yet to be written.
    """
    layout, power, payoffs, parameters, states, scratch = work
    (begin, end, first_row), (times, duals, profiles, logs, exits) = span, trace
    lasting, size = plan.lasting_slots, states.shape[3]
    # Eight lanes that hold one orbit count as one in the trace.
    width = 1 if plan.across_lanes else WIDTH
    for g in range(len(states)):
        state, floats, row = numbers(states)[g], plan.state_floats[g], first_row
        stretches, shares = numbers(plan.stretches)[g], numbers(plan.shares)[g]
        sums = plan.share_floats[g]
        system = System(layout, power, payoffs[0], numbers(parameters)[g], state, numbers(scratch))
        places = range(g * width, min(g * width + width, len(exits)))
        for time in range(begin, end):
            evaluate(system, DUAL)
            least = state[MIXTURE, 0, 0]
            for j in range(size):
                least = smaller(least, state[MIXTURE, 0, j])
            if any_greater(plan.least_share, least):
                shares[0] = least
                for lane, place in enumerate(places):
                    if sums[0, lane] < plan.least_share and exits[place] < 0:
                        exits[place] = time
            if row < len(times) and time == times[row]:
                for lane, place in enumerate(places):
                    for j in range(duals.shape[2]):
                        duals[place, row, j] = floats[DUAL, 0, j, lane]
                    for j in range(size):
                        profiles[place, row, j] = floats[MIXTURE, 0, j, lane]
                    for vector in range(logs.shape[2]):
                        j, k = divmod(vector, WIDTH) if plan.across_lanes else (vector, lane)
                        logs[place, row, vector] = plan.stretch_floats[g, j, k]
                row += 1
            take_step(system, time)
            for j in range(size * plan.single_precision):
                spread = state[DUAL, 0, j] * _TO_SINGLE
                state[DUAL, 0, j] = spread - (spread - state[DUAL, 0, j])
            if logs.shape[2] > 0:
                centre_tangents(system)
                if plan.across_lanes:
                    orthonormalize_across_lanes(state, floats, lasting, stretches, shares, sums)
                else:
                    orthonormalize(state, lasting, stretches)


def _as_floats(work: Array) -> Floats:
    return by_lane(work).reshape(*work.shape, WIDTH)


class Recorder:
    """Orbits from `duals` (starts, d), which each call of `record` carries further.

    With `tangent`, each has the d − N tangent vectors of `helmert_basis`. With `single_precision`,
    cumulative payoffs are rounded as in float32 after every step.
    """

    def __init__(
        self,
        learner: "Learner",
        duals: Floats,
        tangent: bool = False,
        single_precision: bool = False,
    ) -> None:
        field, learning, parameters = learner.field, learner.learning, learner.parameters
        if single_precision:
            field = replace(field, payoffs=field.payoffs.astype(np.float32).astype(np.float64))
        self._starts, size = duals.shape
        self._vectors = dimension(field.shape) * tangent
        tangents = helmert_basis(field.shape) if self._vectors else np.zeros((1, size))
        # A few starts would leave most lanes idle, so each spreads its vectors over all of them.
        across = self._vectors > (WIDTH // 2 if self._starts <= 2 else _MOST_VECTORS_IN_A_LANE)
        if across:
            rows = np.pad(tangents, ((0, -len(tangents) % WIDTH), (0, 0))).reshape(-1, WIDTH, size)
            duals = np.repeat(duals, WIDTH, axis=0)
            tangents = np.tile(rows.swapaxes(0, 1), (self._starts, 1, 1))
        rule, count = learner.rule, tangents.shape[-2]
        states, rows = first_states(rule, duals, tangents), np.tile(parameters, (len(duals), 1))
        self._system = in_groups(field, learning, states, rows, None)
        self._kernel, self._time, self._size = kernel_for(_record_orbits, learning), 0, size
        groups = len(self._system.state)
        stretches, shares = (work_array((groups, count + more), wide=True) for more in (0, 1))
        self._plan = _Plan(
            0.0,
            single_precision,
            rule.lasting_slots,
            across,
            _as_floats(self._system.state),
            stretches,
            _as_floats(stretches),
            shares,
            _as_floats(shares),
        )
        one = step_operations(field, rule, parameters[SUBSTEPS], max(count, self._vectors))
        self._operations = one * (self._starts if across else -(-self._starts // WIDTH) * 2)

    def record(self, times: Array, *, with_duals: bool = False, least_share: float = 0.0) -> Trace:
        """The states at ascending times, which are later than any that were recorded before.

        An orbit has left the region when some probability is under `least_share`.
        """
        size = self._size
        trace = Trace(
            np.array(times, np.int64),
            np.empty((self._starts, len(times), size * with_duals)),
            np.empty((self._starts, len(times), size)),
            np.empty((self._starts, len(times), self._vectors)),
            np.full(self._starts, -1),
        )
        plan = self._plan._replace(least_share=least_share)
        # Lanes cannot be interpreted. One very long step runs where Ctrl-C can interrupt it.
        call = self._kernel.for_work(max(self._operations, _CALL_OPERATIONS))
        length, end = max(1, _CALL_OPERATIONS // self._operations), int(times[-1]) + 1
        for begin in range(self._time, end, length):
            stop_if_abandoned()
            span = begin, min(begin + length, end), int(np.searchsorted(times, begin))
            call(self._system, plan, span, trace)
        self._time = end
        return trace


# A replay holds this many numbers at a time.
_REPLAY_NUMBERS = 2**16
_PREDICTION_NUMBERS = 2**22


@dataclass(frozen=True, eq=False)
class Learner:
    """A rule in a game. `steps`, one a player, multiply the tables and not the game's own payoffs.

    Its flat profiles have the players of `shape`, who in self-play are one.
    """

    tables: Tables
    learning: Learning
    steps: tuple[float, ...]

    @property
    def rule(self) -> Rule:
        return RULES[self.learning.rule]

    @property
    def power(self) -> float:
        return float(self.learning.regularizer.power)

    @cached_property
    def _stack(self) -> TableStack:
        return self.tables.stack.in_self_play() if self.learning.self_play else self.tables.stack

    @property
    def shape(self) -> tuple[int, ...]:
        return self._stack.shape

    @property
    def field(self) -> Field:
        return self._stack.field

    @cached_property
    def parameters(self) -> Floats:
        steps = np.array([self.steps[: len(self.shape)]])
        loss = np.array([self.learning.memory_loss])
        return step_parameters(self.rule, steps, self._stack.spreads, loss).ravel()

    def for_all_players(self, flat: Array) -> Array:
        """In self-play, repeat the one player's numbers for the other."""
        return np.tile(flat, 2) if self.learning.self_play else flat

    def operations(self, tangent: bool) -> int:
        """About what one step from one start costs."""
        vectors = max(1, dimension(self.shape) * tangent)
        return step_operations(self.field, self.rule, self.parameters[SUBSTEPS], vectors)

    def replay(self, dual: Floats, steps: int) -> Iterator[tuple[int, Floats]]:
        """One orbit's profiles at the times 0 to `steps`, in spans, each after its first time."""
        recorder, length = Recorder(self, dual[None]), max(16, _REPLAY_NUMBERS // len(dual))
        for time in range(0, steps + 1, length):
            yield time, recorder.record(np.arange(time, min(time + length, steps + 1))).profiles[0]

    @property
    def predicts_volume(self) -> bool:
        """With memory loss or in self-play, volume changes at first order and C says nothing."""
        return not (self.learning.memory_loss or self.learning.self_play)

    def predicted_growth(self, profiles: Array, time: int) -> Array:
        """±ε²C for the step out of each state of (..., times, d), the first at `time`."""
        signs = np.array([*self.rule.first_signs, self.rule.volume_sign])
        times = time + np.arange(profiles.shape[-2])
        # A step for each player is the largest step, with the others' payoffs scaled down.
        weighted = self.tables.with_weights(np.divide(self.steps, max(self.steps)).tolist())
        rates = rates_at(weighted, profiles, self.power)
        growth: Array = max(self.steps) ** 2 * signs.take(times, mode="clip") * rates
        return growth

    def idle_stretches(self, times: Array) -> Floats:
        """The logarithm of how much memory loss has shrunk a constant added to a player's p."""
        loss = self.learning.memory_loss
        if self.rule.continuous:
            return 0.0 - loss * times
        moves = np.maximum(times - self.rule.first_signs.count(0), 0)
        if loss == 1:
            return np.where(moves > 0, -np.inf, 0.0)
        stretches: Floats = np.log1p(-loss) * moves + 0.0
        return stretches


def rates_at(tables: Tables, profiles: Array, power: float) -> Array:
    """C, in the tables' unit, at flat profiles shaped (..., d), in bounded memory."""
    flat = profiles.reshape(-1, profiles.shape[-1])
    pair = max(tables.shape)
    each = max(pair if part.ndim == 3 else part.size for part in tables.parts.values())
    batch = max(1, _PREDICTION_NUMBERS // each)
    rates = [
        float_rates(tables.game, by_player(flat[first : first + batch], tables.shape), power)
        for first in range(0, len(flat), batch)
    ]
    return np.concatenate(rates).reshape(profiles.shape[:-1])
