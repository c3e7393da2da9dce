"""One rule in one game, run from many starts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from classify.caching import cached_property
from classify.dynamics.engine import SUBSTEPS, dimension
from classify.dynamics.flat_games import Field, Tables, TableStack, by_player
from classify.dynamics.recording import Recorder
from classify.dynamics.rules import RULES, Rule, step_operations, step_parameters
from classify.games.learning import Learning
from classify.games.numbers import Array, Floats
from classify.games.volume import float_rates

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
    def _parameters(self) -> Floats:
        steps = np.array([self.steps[: len(self.shape)]])
        loss = np.array([self.learning.memory_loss])
        return step_parameters(self.rule, steps, self._stack.spreads, loss).ravel()

    def for_all_players(self, flat: Array) -> Array:
        """In self-play, repeat the one player's numbers for the other."""
        return np.tile(flat, 2) if self.learning.self_play else flat

    def operations(self, tangent: bool) -> int:
        """About what one step from one start costs."""
        vectors = max(1, dimension(self.shape) * tangent)
        return step_operations(self.field, self.rule, self._parameters[SUBSTEPS], vectors)

    def recorder(
        self, duals: Floats, *, tangent: bool = False, single_precision: bool = False
    ) -> Recorder:
        """Orbits from `duals`, shaped (starts, d), ready to be recorded."""
        field = self.field
        if single_precision:
            field = replace(field, payoffs=field.payoffs.astype(np.float32).astype(np.float64))
        return Recorder(field, self.learning, duals, self._parameters, tangent, single_precision)

    def replay(self, dual: Floats, steps: int) -> Iterator[tuple[int, Floats]]:
        """One orbit's profiles at the times 0 to `steps`, in spans, each after its first time."""
        recorder, length = self.recorder(dual[None]), max(16, _REPLAY_NUMBERS // len(dual))
        for time in range(0, steps + 1, length):
            yield time, recorder.record(np.arange(time, min(time + length, steps + 1))).profiles[0]

    @property
    def predicts_volume(self) -> bool:
        """With memory loss or in self-play, volume changes at first order and C says nothing."""
        return not (self.learning.memory_loss or self.learning.self_play)

    @cached_property
    def _weighted_tables(self) -> Tables:
        """A step for each player is the largest step, with the others' payoffs scaled down."""
        largest = max(self.steps)
        if min(self.steps) == largest:
            return self.tables
        return self.tables.with_weights([step / largest for step in self.steps])

    def predicted_growth(self, profiles: Array, time: int) -> Array:
        """±ε²C for the step out of each state of (..., times, d), the first at `time`."""
        signs = np.array([*self.rule.first_signs, self.rule.volume_sign])
        times = time + np.arange(profiles.shape[-2])
        rates = rates_at(self._weighted_tables, profiles, self.power)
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
