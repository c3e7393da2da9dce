"""What a forecast is asked about: its settings, its starts and its experiments.

An *experiment* is one game with one step size a player and one memory loss.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from classify.dynamics.flat_games import TableStack, sum_by_player, table_stack, tables_for
from classify.dynamics.learning_options import (
    Step,
    check_learning,
    check_length,
    check_step,
    player_steps,
    read_start,
    refusals,
)
from classify.dynamics.rules import RULES
from classify.errors import InputError, OptionError, whole_number
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.learning import Learning
from classify.games.numbers import Array, Floats, exact
from classify.verdict.problem import DEFAULT_BUDGET

DEFAULT_STARTS = 16
_MOST_STARTS = 100_000
# The default step changes a log-ratio by at most this much. Any value under 1 meets OMWU's bound
# in a zero-sum game, and keeps 1 + εu positive for linear MWU.
_DEFAULT_MOVE = 0.5


@dataclass(frozen=True)
class ForecastSettings:
    """The checked arguments of `forecast`. Starts that are given hold exact numbers as text."""

    learning: Learning
    step: Step | None
    starts: int | tuple[Any, ...]
    steps: int | None
    seed: int
    budget: int
    prove_chaos: bool = False

    @property
    def start_count(self) -> int:
        return self.starts if isinstance(self.starts, int) else len(self.starts)

    @property
    def shared(self) -> tuple[Any, ...]:
        """What experiments must have in common to run together: all but step and memory loss."""
        rule = self.learning.rule, self.learning.regularizer.name, self.learning.self_play
        return *rule, self.starts, self.steps, self.seed, self.budget, self.prove_chaos


def check_forecast_settings(
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: Any = None,
    *,
    memory_loss: float = 0.0,
    self_play: bool = False,
    starts: Any = DEFAULT_STARTS,
    steps: int | None = None,
    seed: int = 0,
    budget: int = DEFAULT_BUDGET,
    prove_chaos: bool = False,
) -> ForecastSettings:
    """Raises OptionError for whatever is wrong in every game."""
    if prove_chaos not in (True, False):
        raise OptionError(f"prove_chaos must be True or False; got {prove_chaos!r}")
    settings = ForecastSettings(
        check_learning(rule, regularizer, memory_loss, self_play),
        None if step is None else check_step(step),
        _frozen(starts) if _is_list(starts) else whole_number("starts", starts),
        None if steps is None else check_length(steps),
        whole_number("the seed", seed),
        whole_number("the budget", budget),
        bool(prove_chaos),
    )
    if settings.start_count > _MOST_STARTS:
        raise OptionError(f"starts may be at most {_MOST_STARTS:,}; got {settings.start_count:,}")
    return settings


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _frozen(values: Any) -> Any:
    if _is_list(values):
        return tuple(map(_frozen, values))
    try:
        return str(exact(values))
    except InputError as error:
        raise OptionError(f"starts must be a count or a list of profiles: {error}") from None


def start_profiles(shape: tuple[int, ...], settings: ForecastSettings) -> Floats:
    """Flat profiles, shaped (starts, d). In self-play each holds the one mixture."""
    played = shape[:1] if settings.learning.self_play else shape
    if isinstance(settings.starts, int):
        return _seeded_starts(played, settings.starts, settings.seed)
    profiles = [read_start(shape, start, settings.learning) for start in settings.starts]
    return np.array(profiles).reshape(len(profiles), sum(played))


@lru_cache(maxsize=16)
def _seeded_starts(shape: tuple[int, ...], count: int, seed: int) -> Floats:
    """Uniform on each player's simplex, so that a share of the starts estimates a volume."""
    weights = np.random.default_rng(seed).exponential(size=(count, sum(shape)))
    profiles: Floats = weights / np.repeat(sum_by_player(weights, shape), shape, axis=1)
    profiles.flags.writeable = False
    return profiles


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

    def learning(self, index: int) -> Learning:
        return replace(self.settings.learning, memory_loss=float(self.memory_loss[index]))

    def for_all_players(self, profiles: Array) -> Array:
        """Flat profiles, with the one mixture of self-play given twice."""
        return np.tile(profiles, 1 + self.settings.learning.self_play)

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
    gains = tables_of(source, keep_offsets=False)
    tables = tables_of(source, keep_offsets=True) if RULES[learning.rule].feels_offsets else gains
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


def tables_of(source: Floats | AnyGame, *, keep_offsets: bool) -> TableStack:
    """The tables of a stack of payoffs, or of one game."""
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
