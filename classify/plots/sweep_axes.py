"""Which columns of a sweep's table are its parameters, and how one lies along an axis."""

from collections.abc import Sequence
from decimal import ROUND_DOWN
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axis import Axis
from pandas import DataFrame, Index

from classify.dynamics.rules import RULES
from classify.errors import OptionError
from classify.games.numbers import Floats
from classify.plots.figures import keep_plain, literal
from classify.reports.text import about

# Tables that were joined, or written by the command, can differ in these without saying so.
_SETTINGS = ("game_name", "rule", "regularizer", "self_play", "memory_loss", "step", "player_steps")
_TITLES = {"step": "step size ε", "memory_loss": "memory loss α", "game_name": "game"}
_SYMBOLS = {"step": "ε", "memory_loss": "α"}
_SELF_EXPLAINING = ("game_name", "rule", "regularizer")
# Up to this many values each get a tick.
_FEW = 6


def check_table(table: Any, *needed: str) -> None:
    if not isinstance(table, DataFrame):
        raise OptionError(f"expected the table that sweep returns; got a {type(table).__name__}")
    if table.empty:
        raise OptionError("there is nothing to draw: the table has no rows")
    for name in needed:
        if name not in table:
            raise OptionError(f"this plot needs a column {name!r}, which the table lacks")


def values_of(table: DataFrame, name: str) -> list[Any]:
    """A column as floats if it holds only numbers, and otherwise as text."""
    values = table[name].tolist()
    if all(isinstance(each, Real) and not isinstance(each, bool) for each in values):
        numbers = [float(each) for each in values]
        if np.isfinite(numbers).all():
            return numbers
    missing = table[name].isna()
    return ["none" if gap else _text(each) for each, gap in zip(values, missing, strict=True)]


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | np.ndarray):
        return f"({', '.join(map(_text, value))})"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def is_numeric(table: DataFrame, name: str) -> bool:
    return isinstance(values_of(table, name)[0], float)


def swept_names(table: DataFrame) -> list[str]:
    """The swept columns, which are those before `game_name` if the table has lost its `attrs`."""
    columns = list(table.columns)
    leading = columns[: columns.index("game_name")] if "game_name" in columns else []
    # A saved index comes back as an unnamed column.
    named = [name for name in leading if not str(name).startswith("Unnamed: ")]
    recorded = table.attrs.get("swept", named)
    return list(recorded) if set(recorded) <= set(columns) else named


def parameters(table: DataFrame, chosen: Sequence[str] = ()) -> list[str]:
    """The `chosen` columns, then as many others as it takes to tell all the rows apart."""
    names = list(chosen)
    for name in (*swept_names(table), *_SETTINGS):
        if name in table and len(groups(table, [*names, name])) > len(groups(table, names)):
            names.append(name)
    if len(groups(table, names)) < len(table):
        raise OptionError(
            "several rows of the table have the same parameters: keep one row for each, "
            "or name the columns to draw"
        )
    return names


def groups(table: DataFrame, names: Sequence[str]) -> dict[tuple[Any, ...], list[int]]:
    """For each combination of these columns' values, the positions of its rows."""
    columns = [values_of(table, name) for name in names]
    found: dict[tuple[Any, ...], list[int]] = {}
    for row in range(len(table)):
        found.setdefault(tuple(column[row] for column in columns), []).append(row)
    return {key: found[key] for key in sorted(found, key=lambda key: list(map(_rank, key)))}


def _rank(value: Any) -> tuple[int, Any]:
    """Rules come in their usual order, and sorting the table changes no order."""
    return list(RULES).index(value) if value in RULES else len(RULES), value


def axis_title(name: str) -> str:
    return _TITLES.get(name) or literal(str(name).replace("_", " "), 30)


def value_text(value: Any) -> str:
    """A step size is never rounded up, since a proof may fail just above it."""
    if isinstance(value, float):
        return about(Fraction(_text(value)), rounding=ROUND_DOWN)
    return literal(value, 20)


def setting_text(names: Sequence[str], values: Sequence[Any]) -> str:
    """Such as `omwu, α = 0.1`."""
    return ", ".join(
        f"{'' if name in _SELF_EXPLAINING else f'{_SYMBOLS.get(name) or axis_title(name)} = '}"
        f"{value_text(value)}"
        for name, value in zip(names, values, strict=True)
    )


def is_geometric(distinct: Floats) -> bool:
    """Whether sorted values are spaced more evenly on a logarithmic axis than on a linear one."""
    if len(distinct) < 3 or distinct[0] <= 0 or distinct[-1] < 10 * distinct[0]:
        return False
    gaps = np.diff([np.log(distinct), distinct])
    # Medians, so that the gaps which a filter leaves hardly count.
    uneven = np.median(np.abs(np.log(gaps / np.median(gaps, axis=1, keepdims=True))), axis=1)
    return bool(uneven[0] < uneven[1])


class Cells(NamedTuple):
    """Where each row's cell begins and ends along an axis, and any ticks of its own."""

    low: Floats
    middle: Floats
    high: Floats
    logarithmic: bool = False
    ticks: dict[float, str] | None = None

    def mark(self, axis: Axis) -> None:
        if self.ticks is not None:
            axis.set_ticks(list(self.ticks), list(self.ticks.values()))
            axis.set_ticks([], minor=True)
            keep_plain(axis.get_ticklabels())


def cells_along(table: DataFrame, name: str | None) -> Cells:
    """Text, and a few numbers at uneven gaps, get equal cells. Other numbers lie at their values.

    A cell reaches half way to its nearer neighbour, so that rows which were left out leave a gap.
    """
    if name is None:
        zeros = np.zeros(len(table))
        return Cells(zeros - 0.5, zeros, zeros + 0.5, ticks={})
    values = values_of(table, name)
    distinct = sorted(set(values), key=_rank)
    rows = Index(distinct).get_indexer(Index(values))
    names = [value_text(value) for value in distinct]
    if isinstance(values[0], float) and len(distinct) > 1:
        logarithmic = is_geometric(np.array(distinct))
        places = np.log(distinct) if logarithmic else np.array(distinct)
        gaps, few = np.diff(places), len(distinct) <= _FEW
        if len(distinct) > 2 * _FEW or np.allclose(gaps, gaps[0], rtol=0.02, atol=0):
            reach = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]) / 2
            # Neighbours that are nearly evenly spaced share an edge.
            near = gaps < 1.5 * (reach[:-1] + reach[1:])
            middles = places[:-1] + gaps / 2
            low, high = places - reach, places + reach
            low[1:][near], high[:-1][near] = middles[near], middles[near]
            if logarithmic:
                low, high = np.exp(low), np.exp(high)
            ticks = dict(zip(distinct, names, strict=True)) if few else None
            return Cells(low[rows], np.array(values), high[rows], logarithmic, ticks)
    return Cells(rows - 0.5, rows, rows + 0.5, ticks=dict(enumerate(names)))
