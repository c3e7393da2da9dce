"""Sweeps: a source that pairs games with every combination of some settings, and `sweep`."""

import inspect
import math
import os
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import numpy as np

from classify.batch.batches import OPTIONS, tabulated
from classify.batch.chunks import Bookmark, Placed
from classify.batch.questions import ForecastQuestion, Job, Point
from classify.batch.result_tables import frame_of
from classify.batch.sources import Files, Source
from classify.errors import ClassifyWarning, InputError, OptionError
from classify.forecasting.experiments import ForecastSettings, check_forecast_settings
from classify.forecasting.forecast_rows import Forecasts, forecast_rows
from classify.games.graphical import AnyGame
from classify.games.stack import Stack, Unreadable
from classify.readers.adapters import as_game

if TYPE_CHECKING:
    from pandas import DataFrame, Series

MOST_POINTS = 10**6
# A late orbit has this many profiles, and at least this many from each start.
_LATE_PROFILES, _LEAST_LATE_STEPS = 256, 32
# The most numbers in one row's late orbit, and in all of a sweep's, which is 1 GiB.
_MOST_IN_A_ROW, _MOST_IN_A_SWEEP = 2**15, 2**28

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
) -> "DataFrame":
    """Forecast a game for every combination of some values.

    Parameters
    ----------
    game : game or function
        Anything that `as_game` takes, or a function that returns such a thing. The function is
        called once for each combination of its own arguments.
    over : mapping
        The values of each swept name, which is an option of `forecast` or an argument of the
        function. A name that both have, such as `seed`, goes to both. There may be a million
        combinations.
    jobs, scheduler, progress
        As in `certify_many`.
    **options
        The options and arguments that stay fixed.

    Returns
    -------
    pandas.DataFrame
        One row for each combination, with the last name varying fastest. The swept columns come
        first, and `table.attrs["swept"]` names them. Those of `forecast_many` follow. A
        combination that is not defined has the reason under `error`. Each cell of `late_orbit`,
        which `plot_bifurcation` draws, has an array for each strategy, with its probabilities
        just after the runs ended.

    Examples
    --------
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
    settings = _settings_over(axes, options)
    if callable(game):
        made = _evaluated(lambda **given: as_game(game(**given)), arguments, axes, options)
        games = [Unreadable(str(each)) if isinstance(each, InputError) else each for each in made]
    else:
        games = [as_game(game)] * len(settings)
    points = list(map(Point, games, settings))
    job = Job(SweepQuestion.over(settings, points))
    return sweep_frame(tabulated(_Listed(points), job, jobs, scheduler, progress), axes)


@dataclass(frozen=True)
class SweepQuestion(ForecastQuestion):
    """Forecasts of points. `settings` are those of the first point that has any."""

    late_orbits: bool

    activity = "sweeping"

    @classmethod
    def over(cls, settings: Sequence[Any], drawn: Iterable[Point]) -> "SweepQuestion":
        """With late orbits if some points may be `drawn`, unless they would fill the memory."""
        numbers = sum(
            _late_steps(game, each) * each.start_count * sum(game.shape)
            for game, each in drawn
            if not isinstance(game, Unreadable) and isinstance(each, ForecastSettings)
        )
        if numbers > _MOST_IN_A_SWEEP:
            message = "this sweep keeps no late orbits, which would take over 1 GiB"
            warnings.warn(message, ClassifyWarning, stacklevel=3)
        first = next(each for each in settings if isinstance(each, ForecastSettings))
        return cls(first, 0 < numbers <= _MOST_IN_A_SWEEP)

    def _forecasts(self, games: Any, certificates: bool) -> Forecasts:
        late_steps = _late_steps(*games[0]) if self.late_orbits else 0
        each_game, settings = zip(*games, strict=True)
        found = forecast_rows(each_game, settings, certificates=certificates, late_steps=late_steps)
        found.columns["late_orbit"] = late = np.full(len(games), None)
        for row, orbits in found.late_orbits.items():
            late[row] = list(np.ascontiguousarray(np.concatenate(orbits).T))
        return found


def _late_steps(game: AnyGame, settings: ForecastSettings) -> int:
    starts = max(settings.start_count, 1)
    wanted = max(_LEAST_LATE_STEPS, _LATE_PROFILES // starts)
    return max(1, min(wanted, _MOST_IN_A_ROW // (starts * sum(game.shape))))


class _Listed(Source):
    def __init__(self, points: Sequence[Point]) -> None:
        self._points, self.total = points, len(points)

    def fingerprint(self) -> None:
        """`sweep` writes no file, so there is nothing to resume."""

    def _read(self, start: Bookmark) -> Iterator[Placed]:
        return ((Bookmark(index), point) for index, point in enumerate(self._points))


class SweptFiles(Source):
    """Each game of some files with each combination in turn, and the `job` that answers them."""

    def __init__(
        self, files: Files, axes: Axes, fixed: Mapping[str, Any], digits: int | None, drawn: bool
    ) -> None:
        self._files, self.axes, self._settings = files, axes, _settings_over(axes, fixed)
        lone = files.lone_entry
        points = [Point(lone, each) for each in self._settings] if drawn and lone else []
        self.job = Job(SweepQuestion.over(self._settings, points), digits)
        self.inputs, self.options = files.inputs, files.options
        self.total = len(self._settings) if lone else None
        self.swept = zlib.crc32(ascii(axes).encode())

    def combination(self, row: int) -> dict[str, Any]:
        """The swept values of a row."""
        places = np.unravel_index(row % len(self._settings), list(map(len, self.axes.values())))
        return {name: self.axes[name][int(at)] for name, at in zip(self.axes, places, strict=True)}

    def likely_total(self) -> int | None:
        games = None if self.total else self._files.likely_total()
        return self.total or (games and games * len(self._settings))

    def fingerprint(self) -> object:
        return self._files.fingerprint()

    def _read(self, start: Bookmark) -> Iterator[Placed]:
        count = len(self._settings)
        for place, part in self._files.parts(Bookmark(start.item, start.games // count)):
            for index, game in enumerate(self._games(part), place.games):
                for turn, each in enumerate(self._settings, index * count):
                    yield Bookmark(place.item, turn), Point(game, each)

    def _games(self, part: Any) -> Iterator[AnyGame | Unreadable]:
        for index in range(len(part) if isinstance(part, Stack) else 1):
            try:
                game = part.game(index) if isinstance(part, Stack) else part
            except InputError as error:
                at = part.position + index
                game = Unreadable(f"{part.source}: game {at}: {error}", None, part.source, at)
            if self.job.digits is not None and not isinstance(game, Unreadable):
                game = game.rounded(self.job.digits)
            yield game


def _settings_over(axes: Axes, fixed: Mapping[str, Any]) -> list[ForecastSettings | InputError]:
    """The settings of each combination, or why it is not defined.

    Raises OptionError for a value that is wrong in all of its combinations.
    """
    shape = [len(values) for values in axes.values()]
    if math.prod(shape) > MOST_POINTS:
        raise OptionError(f"a sweep may have at most {MOST_POINTS:,} combinations")
    settings = _evaluated(check_forecast_settings, OPTIONS, axes, fixed)
    wrong = np.array([isinstance(each, InputError) for each in settings]).reshape(shape)
    for axis in range(len(shape)):
        others = tuple(other for other in range(len(shape)) if other != axis)
        for index in np.flatnonzero(wrong & wrong.all(axis=others, keepdims=True)):
            raise settings[index]
    return settings


def sweep_frame(tables: Sequence[Any], axes: Axes) -> "DataFrame":
    """The rows of one game's sweep, after the swept values."""
    import pandas as pd

    table = frame_of(tables, ForecastQuestion.schema)
    late = [None if cell is None else list(cell) for cell in table.pop("late_orbit")]
    table.insert(list(table).index("notes"), "late_orbit", pd.Series(late, dtype=object))
    if "steps" in axes:
        table = table.rename(columns={"steps": "steps_run"})
    places = np.indices([len(values) for values in axes.values()]).reshape(len(axes), -1)
    for index, (name, values) in enumerate(axes.items()):
        given = pd.Series(list(values)).take(places[index]).reset_index(drop=True)
        table.insert(index, name, _filled(table.pop(name), given) if name in table else given)
    table.attrs["swept"] = list(axes)
    return table


def _filled(answered: "Series[Any]", given: "Series[Any]") -> "Series[Any]":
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
        # One value too many is enough for a refusal, however long the range is.
        axes[name] = list(islice(values, MOST_POINTS + 1)) if listed else []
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
