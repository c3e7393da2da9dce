"""Forecasts of many games, or of many settings, as columns. A row is as `forecast` gives it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from classify.dynamics.flat_games import sum_by_player
from classify.dynamics.learning_options import warn_of_mirrored_starts
from classify.errors import InputError, OptionError
from classify.forecasting.columns import Columns, behaviour_columns, blank_columns, setting_columns
from classify.forecasting.experiments import Experiments, plan_experiments
from classify.forecasting.runs import Observations, observe
from classify.forecasting.settings import ForecastSettings
from classify.games.game import Game
from classify.games.graphical import AnyGame, shape_of
from classify.games.numbers import Array, Floats, as_floats
from classify.games.shapes import shape_text
from classify.games.stack import Stack
from classify.outlook.many_games import prove_outlooks
from classify.outlook.one_game import OutlookResult, prove_outlook
from classify.outlook.outlooks import OUTLOOKS, REASONS
from classify.verdict.rounding import ordinary
from classify.verdict.verdicts import VERDICTS

# Experiments go in groups of about this many payoffs, or numbers observed, to bound memory.
_GROUP_NUMBERS = 2**21


@dataclass(frozen=True, eq=False)
class Forecasts:
    """A row for each game or point. `errors` says by index why some rows are blank.

    If asked for, `late_orbits` holds by index the flat profiles (starts, steps, d) of some steps
    that follow the end of the runs.
    """

    columns: Columns
    errors: dict[int, str] = field(default_factory=dict)
    late_orbits: dict[int, Array] = field(default_factory=dict)

    def put(self, rows: Array, columns: Columns) -> None:
        for name, values in columns.items():
            self.columns[name][rows] = values


def forecast_stack(stack: Stack, settings: ForecastSettings) -> Forecasts:
    found, payoffs = Forecasts(blank_columns(len(stack))), as_floats(stack.payoffs)
    plain = np.zeros(len(stack), np.bool_)
    if payoffs is not None:
        plain = ordinary(payoffs).reshape(len(stack), -1).all(axis=1)
        for rows in _groups(np.flatnonzero(plain), stack.shape, settings):
            _answer(found, rows, payoffs[rows], np.arange(len(rows)), [settings])
    for row in np.flatnonzero(~plain).tolist():
        try:
            _answer_points(found, {row: (stack.game(row), settings)})
        except InputError as error:
            found.errors[row] = str(error)
    return found


def forecast_points(
    points: Sequence[tuple[AnyGame, ForecastSettings]], late_steps: int = 0
) -> Forecasts:
    """Points that differ only in their payoffs, steps and memory loss share the lanes."""
    found = Forecasts(blank_columns(len(points)))
    _answer_points(found, dict(enumerate(points)), late_steps)
    return found


def _answer_points(
    found: Forecasts, points: dict[int, tuple[AnyGame, ForecastSettings]], late_steps: int = 0
) -> None:
    alike: dict[Any, list[int]] = defaultdict(list)
    for row, (game, settings) in points.items():
        learning = settings.learning
        rule = learning.rule, learning.regularizer.name, learning.self_play
        runs = settings.starts, settings.steps, settings.seed, settings.budget
        alike[game.shape if _stacks(game) else id(game), rule, runs].append(row)
    for same in alike.values():
        first, settings = points[same[0]]
        for rows in _groups(np.array(same), first.shape, settings):
            games, each = zip(*(points[row] for row in rows.tolist()), strict=True)
            _, distinct, places = np.unique(list(map(id, games)), True, True)
            source = np.array([games[i].payoffs for i in distinct]) if _stacks(first) else first
            _answer(found, rows, source, places, each, late_steps)


def _stacks(game: AnyGame) -> bool:
    return isinstance(game, Game) and game.floats_are_exact


def _groups(rows: Array, shape: tuple[int, ...], settings: ForecastSettings) -> list[Array]:
    payoffs = len(shape) * np.prod(shape[:30], dtype=np.float64)
    length = max(1, int(_GROUP_NUMBERS / (payoffs + settings.start_count * (sum(shape) + 10))))
    return [rows[first : first + length] for first in range(0, len(rows), length)]


def _answer(
    found: Forecasts,
    rows: Array,
    source: Floats | AnyGame,
    games: Array,
    settings: Sequence[ForecastSettings],
    late_steps: int = 0,
) -> None:
    """Fill in some rows. The other arguments are those of `plan_experiments`."""
    try:
        experiments, errors = plan_experiments(source, games, settings)
    except OptionError as error:
        found.errors.update(dict.fromkeys(rows.tolist(), str(error)))
        return
    found.errors.update({int(rows[index]): reason for index, reason in errors.items()})
    usable = np.delete(np.arange(len(rows)), list(errors))
    if len(usable) == 0:
        return
    rows, games, experiments = rows[usable], games[usable], experiments.select(usable)
    found.put(rows, setting_columns(experiments))
    forgets = experiments.memory_loss > 0
    # Memory loss has proofs of its own.
    for chosen in filter(np.any, (forgets, ~forgets)):
        found.put(rows[chosen], _prove(source, games[chosen], experiments, chosen))
    if seen := run_experiments(experiments, found.columns["outlook"][rows], late_steps):
        found.put(rows, behaviour_columns(seen))
        if late_steps:
            late = np.tile(seen.late_orbit, 1 + settings[0].learning.self_play)
            found.late_orbits.update(zip(rows.tolist(), late, strict=True))


def _prove(
    source: Floats | AnyGame, games: Array, experiments: Experiments, chosen: Array
) -> Columns:
    """The outlooks of the chosen experiments, which are in these games of `source`."""
    sizes, losses = experiments.step_sizes[chosen], experiments.memory_loss[chosen]
    budget, learning = experiments.settings.budget, experiments.settings.learning
    if not isinstance(source, np.ndarray):
        each = (replace(learning, memory_loss=loss) for loss in losses.tolist())
        return outlook_columns(
            list(map(partial(prove_outlook, source, budget=budget), each, sizes))
        )
    learning = replace(learning, memory_loss=float(losses[0]))
    proven = prove_outlooks(source[games], learning, sizes, budget, memory_loss=losses)
    columns = {name: getattr(proven, name) for name in ("outlook", "reason", "core_verdict")}
    return columns | {"core_shape": _shape_texts(proven.surviving, source.shape[2:])}


def _shape_texts(surviving: Array, shape: tuple[int, ...]) -> Array:
    counts = sum_by_player(surviving.astype(np.int64), shape)
    _, firsts, places = np.unique(np.ravel_multi_index(tuple(counts.T - 1), shape), True, True)
    return np.array([shape_text(each) for each in counts[firsts].tolist()], object)[places]


def outlook_columns(results: Sequence[OutlookResult]) -> Columns:
    return {
        "outlook": np.array([OUTLOOKS.index(each.outlook) for each in results]),
        "reason": np.array([REASONS.index(each.reason) for each in results]),
        "core_shape": np.array([shape_of(each.core) for each in results], object),
        "core_verdict": np.array([VERDICTS.index(each.core_verdict) for each in results]),
    }


def run_experiments(
    experiments: Experiments, outlooks: Array, late_steps: int = 0
) -> Observations | None:
    """What the runs show, or None if there are no starts."""
    learning, starts = experiments.settings.learning, experiments.starts
    if len(starts) == 0:
        return None
    sizes, games = experiments.step_sizes, experiments.games
    warn_of_mirrored_starts(experiments.tables, learning, sizes, starts, games)
    return observe(experiments, outlooks, late_steps)
