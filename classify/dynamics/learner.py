"""Running a rule from many starts, a short stretch of time at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from classify.dynamics.field import Array, field_of
from classify.dynamics.profiles import by_player
from classify.dynamics.rules import advance_orbits
from classify.dynamics.tables import Tables
from classify.dynamics.tangent import advance_tangents, dimension, first_frames
from classify.games.volume import float_rates

# A leg's arrays fit in the cache, and its work leaves room for Ctrl-C.
_LEG_NUMBERS = 2**16
_LEG_OPERATIONS = 50_000_000
_PREDICTION_NUMBERS = 2**22
# The optimistic rule's first two steps are exceptions to its growth.
WARM_UP = 2


@dataclass(frozen=True, eq=False)
class Leg:
    """Consecutive states from `time` on, as arrays shaped (starts, times, ...).

    `growth` is the logarithm of each tangent direction's stretching in the step out of a state.
    """

    time: int
    duals: Array
    profiles: Array
    growth: Array | None

    def among(self, times: Array) -> tuple[slice, Array]:
        """Which of these ascending times the leg covers, and their places in it."""
        kept = slice(*np.searchsorted(times, [self.time, self.time + self.profiles.shape[1]]))
        return kept, times[kept] - self.time


@dataclass(frozen=True, eq=False)
class Learner:
    """A rule in a game. `step` multiplies the scaled tables, not the game's own payoffs."""

    tables: Tables
    optimistic: bool
    power: float
    step: float

    def operations(self, tangent: bool) -> int:
        """About what one step from one start costs."""
        shape = self.tables.shape
        orbit = sum(part.size for part in self.tables.parts.values()) + 30 * sum(shape)
        return orbit + tangent * (orbit * len(shape) + 3 * sum(shape) * dimension(shape) ** 2)

    def legs(self, duals: Array, steps: int, tangent: bool = False) -> Iterator[Leg]:
        """The states at times 0 to `steps` from `duals`, shaped (starts, d), in their precision."""
        number, shape = duals.dtype.type, self.tables.shape
        field = field_of(self.tables, self.step, number)
        starts, size = duals.shape
        states = np.zeros((starts, 3, size), number)
        states[:, 0] = duals
        frames = first_frames(shape, starts) if tangent else None
        cost = starts * self.operations(tangent)
        length = max(1, min(max(_LEG_NUMBERS // duals.size, 16), _LEG_OPERATIONS // cost))
        # Never interpreted: NumPy's exp may differ in the last bit, which chaos would magnify.
        work = max(cost, _LEG_OPERATIONS)
        for time in range(0, steps + 1, length):
            count = min(length, steps + 1 - time)
            path, profiles = np.empty((2, starts, count, size), number)
            advance_orbits.for_work(work)(
                field, number(self.power), self.optimistic, time, states, path, profiles
            )
            growth = None
            if frames is not None:
                weights = profiles**self.power if self.power else np.sign(profiles)
                lengths = np.empty((starts, min(count, steps - time), dimension(shape)))
                advance_tangents.for_work(work)(
                    field, self.optimistic, time, profiles, weights, frames, lengths
                )
                with np.errstate(divide="ignore"):
                    growth = np.log(lengths)
            yield Leg(time, path, profiles, growth)

    def predicted_growth(self, profiles: Array, time: int) -> Array:
        """±ε²C for the step out of each state of (starts, times, d), the first at `time`."""
        growth = self.step**2 * rates_at(self.tables, profiles, self.power)
        if self.optimistic:
            # Its first step does not move, and its second is the plain rule's.
            times = time + np.arange(profiles.shape[1])
            growth *= np.select([times == 0, times == 1], [0, 1], -1)
        return growth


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
