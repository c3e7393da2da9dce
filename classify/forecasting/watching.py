"""The kernel that advances orbits by a block of steps, and keeps a few statistics of each.

A *log-ratio* is a strategy's cumulative payoff less its player's largest. With the entropy, that
is the logarithm of its probability over the largest probability.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import Kernel, helper, inlined, kernel_without_allocation
from classify.compiled.lanes import (
    WIDTH,
    by_lane,
    exp,
    larger,
    numbers,
    smaller,
    where_greater,
    work_array,
)
from classify.dynamics.engine import DUAL, MIXTURE, System, centre_tangents, evaluate, normalize
from classify.dynamics.rules import Buffers, Orbits, from_lanes, load, take_step, to_lanes
from classify.games.numbers import Array, Floats

# Statistics of each strategy. In the last block: its least and greatest log-ratio, and its
# log-ratio and probability at the beginning. Then its probability now, and summed over the run.
LOW, HIGH, FIRST_RATIO, FIRST_SHARE, SHARE, TOTAL = range(6)
# Statistics of each orbit. In the last block: the farthest that any probability and any log-ratio
# went from the beginning, and the first time of coming back to it. In the whole run: the logarithm
# of the tangent vector's stretching, and the horizon. A time that has not come is ∞.
SWING, REACH, RETURN, GROWTH, HORIZON = range(5)

# A strategy with a lower log-ratio than this moves no other by as much as a rounding.
DORMANT = -50.0
# An orbit has come back when its log-ratios, but for the dormant ones, are this close.
RETURN_DISTANCE = 1e-9
# The horizon is when starts that were this far apart in the dual space differ by 0.1 in some
# probability, going by the tangent vector.
START_DISTANCE = 1e-9
_PARTED, _MOST_GROWTH = 0.1 / START_DISTANCE, 300.0
# So few steps can neither overflow the tangent vector nor round it away.
_STEPS_BETWEEN_SCALINGS = 4


class _Notes(NamedTuple):
    """The two tables of statistics, each with its work array and the float view of that."""

    strategies: Floats
    strategy_work: Array
    strategy_lanes: Floats
    orbits: Floats
    orbit_work: Array
    orbit_lanes: Floats


@helper
def _begin_block(state: Array, strategies: Array, orbit: Array) -> None:
    for j in range(state.shape[2]):
        strategies[LOW, j] = strategies[HIGH, j] = state[DUAL, 0, j]
        strategies[FIRST_RATIO, j] = larger(state[DUAL, 0, j], DORMANT)
        strategies[FIRST_SHARE, j] = state[MIXTURE, 0, j]
    orbit[SWING] = orbit[REACH] = 0.0
    orbit[RETURN] = math.inf


@inlined
def _observe(
    state: Array, strategies: Array, orbit: Array, stretch: Any, elapsed: int, time: int
) -> None:
    """`stretch` is the length that the tangent vector has been divided by so far."""
    swing: Any = 0.0
    distance = shift = swing
    for j in range(state.shape[2]):
        ratio, share = state[DUAL, 0, j], state[MIXTURE, 0, j]
        strategies[LOW, j] = smaller(strategies[LOW, j], ratio)
        strategies[HIGH, j] = larger(strategies[HIGH, j], ratio)
        strategies[TOTAL, j] += share
        swing = larger(swing, abs(share - strategies[FIRST_SHARE, j]))
        distance = larger(distance, abs(larger(ratio, DORMANT) - strategies[FIRST_RATIO, j]))
        shift = larger(shift, abs(state[MIXTURE, 1, j]))
    orbit[SWING], orbit[REACH] = larger(orbit[SWING], swing), larger(orbit[REACH], distance)
    back = where_greater(RETURN_DISTANCE, distance, elapsed, math.inf)
    parted = where_greater(shift * stretch, _PARTED, time, math.inf)
    orbit[RETURN], orbit[HORIZON] = smaller(orbit[RETURN], back), smaller(orbit[HORIZON], parted)


@kernel_without_allocation
def _watch_orbits(
    work: System, buffers: Buffers, notes: _Notes, chosen: Array, span: tuple[int, int, int]
) -> None:
    """Step from the time `begin` to `end`. `span` holds those, and the rule's `lasting_slots`."""
    state, payoffs, (begin, end, lasting) = numbers(work.state), numbers(work.payoffs), span
    parameters, scratch = numbers(work.parameters), numbers(work.scratch)
    system = System(work.layout, work.power, payoffs, parameters, state, scratch)
    strategies, orbit = numbers(notes.strategy_work), numbers(notes.orbit_work)
    for start in range(0, len(chosen), WIDTH):
        group = chosen[start : start + WIDTH]
        load(buffers, group)
        to_lanes(notes.strategies, group, notes.strategy_lanes)
        to_lanes(notes.orbits, group, notes.orbit_lanes)
        stretch = exp(smaller(orbit[GROWTH], _MOST_GROWTH))
        for time in range(begin, end + 1):
            evaluate(system, DUAL)
            if time == begin:
                _begin_block(state, strategies, orbit)
            else:
                _observe(state, strategies, orbit, stretch, time - begin, time)
            if time < end:
                take_step(system, time)
                if (end - time) % _STEPS_BETWEEN_SCALINGS == 1:
                    centre_tangents(system)
                    orbit[GROWTH] += normalize(state, lasting, 1)
                    stretch = exp(smaller(orbit[GROWTH], _MOST_GROWTH))
        for j in range(state.shape[2]):
            strategies[SHARE, j] = state[MIXTURE, 0, j]
        from_lanes(buffers.state_lanes, group, buffers.states)
        from_lanes(notes.strategy_lanes, group, notes.strategies)
        from_lanes(notes.orbit_lanes, group, notes.orbits)


@cache
def _kernel_for(step: Any) -> Kernel[..., None]:
    return _watch_orbits.with_helpers(take_step=step)


class Watcher:
    """Advances orbits that have one tangent vector each, and whose first profiles are `starts`.

    `strategies` is shaped (orbits, statistics, d), and `orbits` (orbits, statistics).
    """

    def __init__(self, orbits: Orbits, starts: Floats, operations: int) -> None:
        self._moving, self._operations = orbits, operations
        self.strategies = np.zeros((len(starts), TOTAL + 1, starts.shape[1]))
        self.orbits = np.zeros((len(starts), HORIZON + 1))
        self.strategies[:, TOTAL], self.orbits[:, HORIZON] = starts, math.inf
        strategies, orbit = (
            work_array(table.shape[1:], wide=True) for table in (self.strategies, self.orbits)
        )
        flat = self.strategies.reshape(len(starts), -1)
        self._notes = _Notes(
            flat, strategies, by_lane(strategies), self.orbits, orbit, by_lane(orbit)
        )

    def advance(self, chosen: Array, begin: int, end: int) -> None:
        """Take the orbits with these indices through one block."""
        moving = self._moving
        # The floor keeps a small call from being interpreted, which lanes cannot be.
        work = max(self._operations * (end - begin) * -(-len(chosen) // WIDTH), 10**6)
        span = begin, end, moving.rule.lasting_slots
        _kernel_for(moving.rule.step).for_work(work)(
            moving.system, moving.buffers, self._notes, chosen, span
        )
