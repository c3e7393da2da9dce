"""An *experiment* is one game with one step size a player and one memory loss."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from classify.dynamics.flat_games import TableStack, table_stack, tables_for
from classify.dynamics.learning_options import player_steps, refusals
from classify.dynamics.rules import RULES
from classify.errors import OptionError
from classify.forecasting.settings import ForecastSettings, start_profiles
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.numbers import Array, Floats

# The default step changes a log-ratio by at most this much. Any value under 1 meets OMWU's bound
# in a zero-sum game, and keeps 1 + εu positive for linear MWU.
_DEFAULT_MOVE = 0.5


@dataclass(frozen=True, eq=False)
class Experiments:
    """Experiments that share all of `settings` but its step and memory loss, and so run together.

    Experiment e is in the game `games[e]` of `tables`, which the rule runs on, and of `gains`, by
    which profiles are judged. The two differ only for a rule that feels offsets.
    """

    settings: ForecastSettings
    starts: Floats
    tables: TableStack
    gains: TableStack
    games: Array
    step_sizes: Floats
    memory_loss: Floats

    def select(self, chosen: Array) -> "Experiments":
        kept, games = np.unique(self.games[chosen], return_inverse=True)
        tables = self.tables.select(kept)
        gains = tables if self.gains is self.tables else self.gains.select(kept)
        sizes, losses = self.step_sizes[chosen], self.memory_loss[chosen]
        return replace(
            self, tables=tables, gains=gains, games=games, step_sizes=sizes, memory_loss=losses
        )

    def played_tables(self) -> tuple[TableStack, TableStack]:
        """`tables` and `gains`, which in self-play have one player."""
        if self.settings.learning.self_play:
            return self.tables.in_self_play(), self.gains.in_self_play()
        return self.tables, self.gains


def plan_experiments(
    source: Floats | AnyGame, games: Array, settings: Sequence[ForecastSettings]
) -> tuple[Experiments, dict[int, str]]:
    """The experiments, and by index why some cannot be run.

    `source` is a stack of payoffs or one game, and `games` says which game each experiment is in.
    `settings` has one item for each experiment, or one for all. Raises OptionError if the starts
    do not fit the games.
    """
    learning = settings[0].learning
    gains = _tables(source, keep_offsets=False)
    tables = _tables(source, keep_offsets=True) if RULES[learning.rule].feels_offsets else gains
    players, errors = len(gains.shape), {}
    given = np.full((len(settings), players), np.nan)
    for index, each in enumerate(settings):
        try:
            given[index] = np.nan if each.step is None else player_steps(each.step, players)
        except OptionError as error:
            if len(settings) == 1:
                raise
            errors[index] = str(error)
    defaults = _default_steps(tables, RULES[learning.rule].feels_offsets)
    step_sizes = np.where(np.isnan(given), defaults[games, None], given)
    losses = np.zeros(len(games)) + [each.learning.memory_loss for each in settings]
    errors = refusals(tables, learning, step_sizes, games) | errors
    starts = start_profiles(gains.shape, settings[0])
    return Experiments(settings[0], starts, tables, gains, games, step_sizes, losses), errors


def _tables(source: Floats | AnyGame, *, keep_offsets: bool) -> TableStack:
    if isinstance(source, Game) and source.floats_are_exact:
        source = source.payoffs[None]
    if isinstance(source, np.ndarray):
        return table_stack(source, keep_offsets=keep_offsets)
    return tables_for(source, keep_offsets=keep_offsets).stack


def _default_steps(tables: TableStack, feels_offsets: bool) -> Floats:
    scales = tables.spreads.max(axis=1)
    if feels_offsets:
        scales = np.maximum(scales, -tables.lowest.min(axis=1))
    with np.errstate(over="ignore"):
        steps = np.ldexp(_DEFAULT_MOVE / np.where(scales > 0, scales, 1), -tables.exponents)
    # Payoffs can differ by less than any float's reciprocal.
    bounded: Floats = steps.clip(max=1e308)
    return bounded
