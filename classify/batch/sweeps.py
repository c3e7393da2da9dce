"""`sweep`: a forecast for every combination of some options and of a game's parameters."""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from classify.batch.execution.points import PointAnswers, answer_points
from classify.batch.output.frames import FrameBuilder
from classify.batch.questions.forecasts import ForecastQuestion
from classify.errors import InputError, OptionError
from classify.forecasting.experiments import ForecastSettings, check_forecast_settings
from classify.games.graphical import AnyGame
from classify.games.stack import Unreadable
from classify.readers.adapters import as_game

OPTIONS = tuple(inspect.signature(check_forecast_settings).parameters)
MOST_POINTS = 10**6

# The values of each swept name.
Axes = Mapping[str, Sequence[Any]]


def sweep(
    game: Any,
    over: Mapping[str, Iterable[Any]],
    *,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """`forecast` for every combination of the values in `over`, with one row for each.

    `game` is anything that `as_game` takes, or a function that returns such a thing. A key of
    `over` is an option of `forecast` or an argument of that function, and `options` are those that
    stay fixed. A name that both have, such as `seed`, goes to both. The function is called once
    for each combination of its own arguments. `jobs`, `scheduler` and `progress` are as in
    `certify_many`.

    The swept columns come first, with the last one varying fastest, and `table.attrs["swept"]`
    names them. The columns of `forecast_many` follow. A combination that is not defined keeps its
    row, with the reason under `error`. The last column, `late_orbit`, is for `plot_bifurcation`:
    each cell has an array for each strategy, with its probabilities just after the runs ended.

    >>> from classify import Game
    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> table = sweep(pennies, {"rule": ["mwu", "omwu"], "step": [0.1, 0.4]}, starts=0)
    >>> table[["rule", "step", "outlook"]]
       rule  step          outlook
    0   mwu   0.1  never-converges
    1   mwu   0.4  never-converges
    2  omwu   0.1        converges
    3  omwu   0.4        converges
    """
    axes = _checked_axes(over, options)
    arguments = _game_arguments(game, [*axes, *options])
    settings = settings_over(axes, options)
    if callable(game):
        games = _evaluated(lambda **given: as_game(game(**given)), arguments, axes, options)
    else:
        games = [as_game(game)] * len(settings)
    points = list(zip(map(_game_or_unreadable, games), settings, strict=True))
    answers = answer_points(points, jobs, scheduler, progress=progress, late_orbits=True)
    return sweep_table(answers, axes)


def settings_over(axes: Axes, fixed: Mapping[str, Any]) -> list[ForecastSettings | InputError]:
    """The settings of each combination, or why it is not defined.

    Raises OptionError for a value that is wrong in all of its combinations.
    """
    shape = [len(values) for values in axes.values()]
    if math.prod(shape) > MOST_POINTS:
        raise OptionError(
            f"a sweep may have {MOST_POINTS:,} combinations; this one has {math.prod(shape):,}"
        )
    settings = _evaluated(check_forecast_settings, OPTIONS, axes, fixed)
    wrong = np.array([isinstance(each, InputError) for each in settings]).reshape(shape)
    for axis in range(len(shape)):
        others = tuple(other for other in range(len(shape)) if other != axis)
        for index in np.flatnonzero(wrong & wrong.all(axis=others, keepdims=True)):
            raise settings[index]
    return settings


def sweep_table(answers: PointAnswers, axes: Axes) -> pd.DataFrame:
    """The rows, after the swept values. Several games have each combination in turn."""
    builder = FrameBuilder(answers.rows.schema, len(answers.rows))
    builder.append(answers.rows)
    table = builder.frame()
    if "steps" in axes:
        table = table.rename(columns={"steps": "steps_run"})
    places = np.indices([len(values) for values in axes.values()]).reshape(len(axes), -1)
    swept = {}
    for (name, values), chosen in zip(axes.items(), places, strict=True):
        given = pd.Series(list(values)).take(np.resize(chosen, len(table))).reset_index(drop=True)
        swept[name] = _filled(table.pop(name), given) if name in table else given
    late = pd.Series(answers.late_orbits, dtype=object, name="late_orbit")
    table = pd.concat([pd.DataFrame(swept), table, late], axis=1)
    table.attrs["swept"] = list(axes)
    return table


def _filled(answered: "pd.Series[Any]", given: "pd.Series[Any]") -> "pd.Series[Any]":
    """A row says what a default came to, but one with an error has only what was asked for."""
    if answered.name == "rule":
        given = given.str.strip().str.lower()
    merged = answered.astype(object).where(answered.notna(), given.astype(object))
    several = merged.map(lambda value: isinstance(value, list | tuple | np.ndarray))
    return merged if several.any() else merged.astype(answered.dtype)


def _checked_axes(over: Any, options: Mapping[str, Any]) -> Axes:
    if not isinstance(over, Mapping) or not over:
        raise OptionError(
            f'over must give each name its values, as in {{"step": [0.1, 0.2]}}; got {over!r}'
        )
    axes = {}
    for name, values in over.items():
        if name in options:
            raise OptionError(f"{name} is both swept and fixed; give it once")
        if name not in OPTIONS and name in (*ForecastQuestion.schema.types, "late_orbit"):
            raise OptionError(f"the table has a column {name} of its own; rename the argument")
        listed = isinstance(values, Iterable) and not isinstance(values, str | bytes)
        axes[name] = list(values) if listed else []
        if not axes[name]:
            raise OptionError(f"over[{name!r}] must be a list of values; got {values!r}")
    return axes


def _game_arguments(game: Any, names: Sequence[str]) -> list[str]:
    """The names that go to the function that makes games. Every name must go somewhere."""
    if isinstance(game, str | os.PathLike):
        raise OptionError("sweep takes a game, not a path: use classify.load(path)[0]")
    others = [name for name in names if name not in OPTIONS]
    choices = f"the options of forecast are {', '.join(OPTIONS)}"
    if not callable(game):
        if others:
            raise OptionError(
                f"{others[0]} is no option: {choices}. To vary the game, pass a function that "
                "returns one"
            )
        return []
    signature = inspect.signature(game)
    arguments = [name for name in names if name in others or name in signature.parameters]
    try:
        signature.bind(**dict.fromkeys(arguments))
    except TypeError as error:
        raise OptionError(f"cannot call the game's function: {error}; {choices}") from None
    return arguments


def _evaluated(
    function: Callable[..., Any], names: Sequence[str], axes: Axes, fixed: Mapping[str, Any]
) -> list[Any]:
    """For each combination, what a function of some of the names returns, or its InputError."""
    constants = {name: value for name, value in fixed.items() if name in names}
    used = [name for name in axes if name in names]
    found = np.empty([len(axes[name]) if name in used else 1 for name in axes], object)
    for index, values in enumerate(product(*(axes[name] for name in used))):
        try:
            found.flat[index] = function(**constants, **dict(zip(used, values, strict=True)))
        except InputError as error:
            found.flat[index] = error
    return list(np.broadcast_to(found, [len(values) for values in axes.values()]).flat)


def _game_or_unreadable(game: AnyGame | InputError) -> AnyGame | Unreadable:
    return Unreadable(str(game)) if isinstance(game, InputError) else game
