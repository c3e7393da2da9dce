"""Advancing orbits by a stage, and keeping a few statistics of each.

A run is judged each time its length doubles, by the latest half: that half is a *stage*. A
*log-ratio* is a strategy's cumulative payoff less its player's largest. With the entropy, that is
the logarithm of its probability over the largest probability.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from classify.caching import cached_property
from classify.compiled.kernel import kernel_without_allocation
from classify.compiled.lanes import (
    WIDTH,
    binary_exponent,
    larger,
    numbers,
    power_of_two,
    smaller,
    where_greater,
)
from classify.dynamics.engine import DUAL, MIXTURE, SUBSTEPS, System, duals_of, pay, play
from classify.dynamics.flat_games import Field
from classify.dynamics.rules import (
    RULES,
    by_orbit,
    first_states,
    in_groups,
    in_lanes,
    kernel_for,
    step_operations,
    take_step,
    with_lane_axis,
)
from classify.games.learning import Learning
from classify.games.numbers import Array, Floats
from classify.stopping import stop_if_abandoned

# Statistics of each strategy. In the last block: its least and greatest log-ratio, and its
# log-ratio and probability at the beginning. Then its probability summed over the run.
_LOW, _HIGH, _FIRST_RATIO, _FIRST_SHARE, _TOTAL = range(5)
# Statistics of each orbit. In the last block: the farthest that any probability and any log-ratio
# went from the beginning, and the first time of coming back to it. In the whole run: how often the
# tangent vector has been halved, and the horizon. A time that has not come is ∞.
_SWING, _REACH, _RETURN, _HALVINGS, _HORIZON = range(5)

# A strategy with a lower log-ratio than this moves no other by as much as a rounding.
_DORMANT = -50.0
# An orbit has come back when its log-ratios, but for the dormant ones, are this close.
RETURN_DISTANCE = 1e-9
# The horizon is when starts that were this far apart in the dual space differ by 0.1 in some
# probability, going by the tangent vector.
START_DISTANCE = 1e-9
_PARTED, _MOST_HALVINGS = 0.1 / START_DISTANCE, 400.0
# So few steps can neither overflow the tangent vector nor round it away.
_STEPS_BETWEEN_SCALINGS = 8
# A call of this many operations takes a few hundredths of a second, and leaves room for Ctrl-C.
_CALL_OPERATIONS = 2**28
_FIRST_STAGE, _BLOCKS = 256, 8
# Student's t at 97.5%, by the number of blocks.
_STUDENT = (math.nan, math.nan, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365)


@kernel_without_allocation
def _watch_orbits(
    work: System, strategy_work: Array, orbit_work: Array, span: tuple[int, ...]
) -> None:
    """Take some groups from the time `first` to `last`, in a block that began at `begin`.

    This is one long function because each helper adds much to the time that compiling takes.
    """
    first_group, last_group, begin, first, last, lasting = span
    layout, power, payoffs, parameters, states, scratch = work
    offsets, strategies, orbits = layout.offsets, numbers(strategy_work), numbers(orbit_work)
    everyone, size = range(len(offsets) - 1), states.shape[3]
    for g in range(first_group, last_group):
        state, game = numbers(states)[g], numbers(payoffs)[min(g, len(payoffs) - 1)]
        system = System(layout, power, game, numbers(parameters)[g], state, numbers(scratch))
        zero, halvings = 0 * state[DUAL, 0, 0], orbits[g, _HALVINGS]
        for time in range(first, last + 1):
            if time > first:
                take_step(system, time - 1)
            if time > first and time % _STEPS_BETWEEN_SCALINGS == 0:
                top = zero + 1e-300
                for player in everyone:
                    # A constant added to a player's part changes no play, and must not pile up.
                    level = state[DUAL, 1, offsets[player]]
                    for j in range(offsets[player], offsets[player + 1]):
                        state[DUAL, 1, j] = shift = state[DUAL, 1, j] - level
                        top = larger(top, abs(shift))
                scale = power_of_two(zero - binary_exponent(top))
                halvings += binary_exponent(top)
                for slot in range(lasting):
                    for j in range(size):
                        state[slot, 1, j] = state[slot, 1, j] * scale
            play(state, offsets, power, DUAL, everyone)
            pay(system, everyone)
            if time == begin:
                for j in range(size):
                    strategies[g, _LOW, j] = strategies[g, _HIGH, j] = ratio = state[DUAL, 0, j]
                    strategies[g, _FIRST_RATIO, j] = larger(ratio, _DORMANT)
                    strategies[g, _FIRST_SHARE, j] = state[MIXTURE, 0, j]
                orbits[g, _SWING] = orbits[g, _REACH] = zero
                orbits[g, _RETURN] = zero + math.inf
            if time == first:
                continue
            swing, distance, shift = orbits[g, _SWING], zero, zero
            for j in range(size):
                ratio, share = state[DUAL, 0, j], state[MIXTURE, 0, j]
                strategies[g, _LOW, j] = smaller(strategies[g, _LOW, j], ratio)
                strategies[g, _HIGH, j] = larger(strategies[g, _HIGH, j], ratio)
                strategies[g, _TOTAL, j] += share
                swing = larger(swing, abs(share - strategies[g, _FIRST_SHARE, j]))
                moved = larger(ratio, _DORMANT) - strategies[g, _FIRST_RATIO, j]
                distance = larger(distance, abs(moved))
                shift = larger(shift, abs(state[MIXTURE, 1, j]))
            stretch = power_of_two(larger(smaller(halvings, _MOST_HALVINGS), -_MOST_HALVINGS))
            back = where_greater(RETURN_DISTANCE, distance, time - begin, math.inf)
            parted = where_greater(shift * stretch, _PARTED, time, math.inf)
            orbits[g, _SWING], orbits[g, _REACH] = swing, larger(orbits[g, _REACH], distance)
            orbits[g, _RETURN] = smaller(orbits[g, _RETURN], back)
            orbits[g, _HORIZON] = smaller(orbits[g, _HORIZON], parted)
        orbits[g, _HALVINGS] = halvings


def stage_ends(steps: int) -> list[int]:
    """The lengths at which a run of this many steps is judged. A short one has four stages too."""
    halvings = max(3, (steps // _FIRST_STAGE).bit_length() - 1)
    return sorted({steps >> count for count in range(halvings + 1)} - {0})


@dataclass(frozen=True, eq=False)
class Stage:
    """What some orbits did up to the time `end`, in up to eight blocks of these `lengths`.

    Shaped (blocks, orbits) are `swings` and `reaches`, the farthest that a probability and a
    log-ratio went from the block's beginning; `returns`, the time of first coming back to it; and
    `growths`, the logarithm of the tangent vector's stretching.

    `rise` is the most that a log-ratio climbed, and `climb` the same in the last two blocks. A
    strategy that dies out only falls, so it hardly counts. `comeback` is how far down a dormant
    strategy still is, if one is climbing back, and otherwise 0.
    """

    end: int
    lengths: Array
    swings: Floats
    reaches: Floats
    returns: Floats
    growths: Floats
    rise: Floats
    climb: Floats
    comeback: Floats
    profiles: Floats

    @cached_property
    def growth(self) -> Floats:
        # Added one by one, so that the sum does not depend on how many orbits there are.
        total: Floats = np.cumsum(self.growths, axis=0)[-1]
        return total

    @cached_property
    def exponent(self) -> Floats:
        rate: Floats = self.growth / self.lengths.sum()
        return rate

    @cached_property
    def exponent_error(self) -> Floats:
        """Half the width of a 95% interval, from the scatter of the blocks."""
        blocks = len(self.lengths)
        with np.errstate(invalid="ignore"):
            squares = np.cumsum((self.growths / self.lengths[:, None] - self.exponent) ** 2, axis=0)
        error = _STUDENT[blocks] * np.sqrt(squares[-1] / max(1, blocks * (blocks - 1)))
        return np.where(np.isfinite(self.exponent), error, 0.0)


class Watcher:
    """Orbits from the flat profiles `starts`, with one of `tangents` and of `parameters` each.

    `games` is as for `in_groups`. `costs` has the operations that each orbit's step takes.
    """

    def __init__(
        self,
        field: Field,
        learning: Learning,
        starts: Floats,
        tangents: Floats,
        parameters: Floats,
        games: Array | None,
    ) -> None:
        self._field, self._learning, self._parameters = field, learning, parameters
        self._games, self._rule = games, RULES[learning.rule]
        duals = duals_of(starts, float(learning.regularizer.power))
        self._states = first_states(self._rule, duals, tangents[:, None])
        self._strategies = np.zeros((len(starts), _TOTAL + 1, starts.shape[1]))
        self._orbits = np.zeros((len(starts), _HORIZON + 1))
        self._strategies[:, _TOTAL], self._orbits[:, _HORIZON] = starts, math.inf
        self.totals, self.horizons = self._strategies[:, _TOTAL], self._orbits[:, _HORIZON]
        self.costs = step_operations(field, self._rule) * parameters[:, SUBSTEPS]

    def stage(self, chosen: Array, begin: int, end: int) -> Stage:
        """Take the orbits with these indices through one stage."""
        blocks = min(_BLOCKS, end - begin)
        edges = [begin + (end - begin) * block // blocks for block in range(blocks + 1)]
        # The arithmetic is done in the lanes' own order, on arrays shaped (groups, ..., WIDTH).
        records, lengths = [], []
        rises = lowest = low = climbs = np.empty((0,) * 3)
        for block, (states, strategies, orbits) in enumerate(self._blocks(chosen, edges)):
            lengths.append(self._log_length(states[:, DUAL, 1], orbits[:, _HALVINGS]))
            if block == 0:
                rises = np.zeros_like(states[:, DUAL, 0])
                lowest = low = rises + np.inf
                continue
            records.append(orbits.copy())
            rises = np.maximum(rises, strategies[:, _HIGH] - lowest)
            climbs = strategies[:, _HIGH] - (low if block > 1 else strategies[:, _LOW])
            low = strategies[:, _LOW].copy()
            lowest = np.minimum(lowest, low)
        climbing = (low < _DORMANT) & (low - lowest > 1e-9 * -lowest)
        with np.errstate(invalid="ignore"):
            # A tangent vector that a step has flattened stays flat.
            growths = np.where(np.isfinite(lengths[1:]), np.diff(lengths, axis=0), -np.inf)
        by_block = np.array(records)
        statistics = {
            "swings": by_block[:, :, _SWING],
            "reaches": by_block[:, :, _REACH],
            "returns": by_block[:, :, _RETURN],
            "growths": growths,
            "rise": rises.max(axis=1),
            "climb": climbs.max(axis=1),
            "comeback": np.where(climbing, -low, 0.0).max(axis=1),
        }
        by_orbits = {
            name: values.reshape(*values.shape[:-2], -1)[..., : len(chosen)]
            for name, values in statistics.items()
        }
        return Stage(end, np.diff(edges), **by_orbits, profiles=self._states[chosen, MIXTURE, 0])

    def next_profiles(self, steps: int) -> Array:
        """Every orbit's profiles at some further steps, shaped (orbits, steps, d)."""
        everyone = np.argsort(self.costs, kind="stable")
        # No rule asks more of the time than whether it is 0.
        blocks = self._blocks(everyone, range(1, steps + 2))
        _, *profiles = (states[:, MIXTURE, 0].astype(np.float32) for states, _, _ in blocks)
        by_lanes = np.transpose(profiles, (1, 3, 0, 2))
        return by_lanes.reshape(-1, *by_lanes.shape[2:])[np.argsort(everyone)]

    def _log_length(self, tangents: Floats, halvings: Floats) -> Floats:
        """Of the tangent vectors less each player's mean, as if they had never been scaled."""
        squares = np.zeros(halvings.shape)
        for first, last in pairwise(self._field.layout.offsets.tolist()):
            own = tangents[:, first:last].swapaxes(0, 1).copy()
            squares += ((own - own.sum(axis=0) / len(own)) ** 2).sum(axis=0)
        with np.errstate(divide="ignore"):
            logs: Floats = np.log(squares) / 2 + halvings * math.log(2)
        return logs

    def _blocks(self, chosen: Array, edges: Sequence[int]) -> Iterator[tuple[Array, Array, Array]]:
        """At each edge, the states and the two tables of statistics, with a last axis of lanes."""
        games = None if self._games is None else self._games[chosen]
        system = in_groups(
            self._field, self._learning, self._states[chosen], self._parameters[chosen], games
        )
        strategies, orbits = in_lanes(self._strategies[chosen]), in_lanes(self._orbits[chosen])
        count, cost = len(orbits), WIDTH * int(self.costs[chosen].max())
        # The floor keeps the kernel from being interpreted, which lanes cannot be.
        watch = kernel_for(_watch_orbits, self._learning).for_work(max(cost, 10**6))
        length = max(1, _CALL_OPERATIONS // cost)
        views = with_lane_axis(system.state), with_lane_axis(strategies), with_lane_axis(orbits)
        yield views
        for begin, end in pairwise(edges):
            # How a block is cut into calls changes nothing that is computed.
            groups = max(1, length // (end - begin))
            for group, first in product(range(0, count, groups), range(begin, end, length)):
                stop_if_abandoned()
                span = group, min(group + groups, count), begin, first, min(first + length, end)
                watch(system, strategies, orbits, (*span, self._rule.lasting_slots))
            yield views
        self._states[chosen] = by_orbit(system.state, len(chosen))
        self._strategies[chosen] = by_orbit(strategies, len(chosen))
        self._orbits[chosen] = by_orbit(orbits, len(chosen))
