"""Advancing orbits of one game, and writing down where they are at given times."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import Kernel, helper, inlined, kernel_without_allocation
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
from classify.dynamics.flat_games import Field
from classify.dynamics.rules import (
    Buffers,
    Rule,
    from_lanes,
    load,
    start_orbits,
    step_operations,
    take_step,
    to_lanes,
)
from classify.games.learning import Learning
from classify.games.numbers import Array, Floats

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
    """How to record, and work arrays of lanes, each beside its view as floats."""

    least_share: float
    single_precision: bool
    lasting_slots: int
    across_lanes: bool
    state_floats: Floats
    totals: Floats  # Each orbit's stretching so far.
    stretches: Array
    stretch_lanes: Floats
    shares: Array
    share_lanes: Floats


@inlined
def _note_exits(state: Array, plan: _Plan, exits: Array, places: range, time: int) -> None:
    least: Any = 1.0
    for j in range(state.shape[2]):
        least = smaller(least, state[MIXTURE, 0, j])
    if any_greater(plan.least_share, least):
        numbers(plan.shares)[0] = least
        for lane, place in enumerate(places):
            if plan.share_lanes[0, lane] < plan.least_share and exits[place] < 0:
                exits[place] = time


@helper
def _write_row(plan: _Plan, trace: Trace, places: range, row: int) -> None:
    for lane, place in enumerate(places):
        for j in range(trace.duals.shape[2]):
            trace.duals[place, row, j] = plan.state_floats[DUAL, 0, j, lane]
        for j in range(trace.profiles.shape[2]):
            trace.profiles[place, row, j] = plan.state_floats[MIXTURE, 0, j, lane]
        for vector in range(trace.stretches.shape[2]):
            at = divmod(vector, WIDTH) if plan.across_lanes else (vector, lane)
            trace.stretches[place, row, vector] = plan.stretch_lanes[at]


@helper
def _round_to_single(state: Array) -> None:
    for j in range(state.shape[2]):
        spread = state[DUAL, 0, j] * _TO_SINGLE
        state[DUAL, 0, j] = spread - (spread - state[DUAL, 0, j])


@inlined
def _measure_stretches(system: System, plan: _Plan) -> None:
    state, lasting, stretches = system.state, plan.lasting_slots, numbers(plan.stretches)
    centre_tangents(system)
    if plan.across_lanes:
        floats, shares = plan.state_floats, numbers(plan.shares)
        orthonormalize_across_lanes(state, floats, lasting, stretches, shares, plan.share_lanes)
    else:
        orthonormalize(state, lasting, stretches)


@kernel_without_allocation
def _record_orbits(
    work: System,
    buffers: Buffers,
    plan: _Plan,
    orbits: Array,
    span: tuple[int, int, int],
    trace: Trace,
) -> None:
    """Record the states at the times `begin:end`, and step on from each.

    `span` holds those two times, and the first row of the trace that has yet to be written.
    """
    state, scratch, (begin, end, first_row) = numbers(work.state), numbers(work.scratch), span
    system = System(work.layout, work.power, work.payoffs, numbers(work.parameters), state, scratch)
    times, exits, has_tangents = trace.times, trace.exits, trace.stretches.shape[2] > 0
    for start in range(0, len(orbits), WIDTH):
        group, row = orbits[start : start + WIDTH], first_row
        places = range(start, start + len(group))
        if plan.across_lanes:
            # Eight lanes that hold one orbit count as one in the trace.
            places = range(start // WIDTH, start // WIDTH + 1)
        load(buffers, group)
        to_lanes(plan.totals, group, plan.stretch_lanes)
        for time in range(begin, end):
            evaluate(system, DUAL)
            _note_exits(state, plan, exits, places, time)
            if row < len(times) and time == times[row]:
                _write_row(plan, trace, places, row)
                row += 1
            take_step(system, time)
            if plan.single_precision:
                _round_to_single(state)
            if has_tangents:
                _measure_stretches(system, plan)
        from_lanes(buffers.state_lanes, group, buffers.states)
        from_lanes(plan.stretch_lanes, group, plan.totals)


@cache
def _kernel_for(rule: Rule) -> Kernel[..., None]:
    return _record_orbits.with_helpers(take_step=rule.step)


class Recorder:
    """Orbits from `duals` (starts, d), which each call of `record` carries further.

    With `tangent`, each has the d − N tangent vectors of `helmert_basis`. With `single_precision`,
    cumulative payoffs are rounded as in float32 after every step.
    """

    def __init__(
        self,
        field: Field,
        learning: Learning,
        duals: Floats,
        parameters: Floats,
        tangent: bool,
        single_precision: bool,
    ) -> None:
        self._starts, size = duals.shape
        self._vectors = dimension(field.shape) * tangent
        tangents = helmert_basis(field.shape) if self._vectors else np.zeros((1, size))
        # A few starts would leave most lanes idle, so each spreads its vectors over all of them.
        across = self._vectors > (WIDTH // 2 if self._starts <= 2 else _MOST_VECTORS_IN_A_LANE)
        if across:
            rows = np.pad(tangents, ((0, -len(tangents) % WIDTH), (0, 0))).reshape(-1, WIDTH, size)
            duals = np.repeat(duals, WIDTH, axis=0)
            tangents = np.tile(rows.swapaxes(0, 1), (self._starts, 1, 1))
        self._orbits = orbits = start_orbits(field, learning, duals, tangents, None, parameters)
        self._time, count, state = 0, tangents.shape[-2], orbits.system.state
        stretches, shares = work_array((count,), wide=True), work_array((count + 1,), wide=True)
        self._plan = _Plan(
            0.0,
            single_precision,
            orbits.rule.lasting_slots,
            across,
            by_lane(state).reshape(*state.shape, WIDTH),
            np.zeros((len(duals), count)),
            stretches,
            by_lane(stretches),
            shares,
            by_lane(shares),
        )
        one = step_operations(field, orbits.rule, parameters[SUBSTEPS], max(count, self._vectors))
        self._operations = one * (self._starts if across else -(-self._starts // WIDTH) * 2)

    def record(self, times: Array, *, with_duals: bool = False, least_share: float = 0.0) -> Trace:
        """The states at ascending times, which are later than any that were recorded before.

        An orbit has left the region when some probability is under `least_share`.
        """
        orbits, size = self._orbits, self._orbits.states.shape[-1]
        trace = Trace(
            np.array(times, np.int64),
            np.empty((self._starts, len(times), size * with_duals)),
            np.empty((self._starts, len(times), size)),
            np.empty((self._starts, len(times), self._vectors)),
            np.full(self._starts, -1),
        )
        plan, everyone = self._plan._replace(least_share=least_share), np.arange(len(orbits.states))
        run = _kernel_for(orbits.rule).for_work(max(self._operations, _CALL_OPERATIONS))
        length, end = max(1, _CALL_OPERATIONS // self._operations), int(times[-1]) + 1
        for begin in range(self._time, end, length):
            span = begin, min(begin + length, end), int(np.searchsorted(times, begin))
            run(orbits.system, orbits.buffers, plan, everyone, span, trace)
        self._time = end
        return trace
