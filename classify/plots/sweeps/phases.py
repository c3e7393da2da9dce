"""The behaviour over two parameters, with what is proven marked."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from classify.errors import OptionError
from classify.plots.figures import (
    BEHAVIOUR_COLORS,
    GREY,
    checked_color,
    drawing_on,
    ink,
    line_width,
)
from classify.plots.layout import finish, fit_ticks
from classify.plots.sweeps.parameters import (
    axis_title,
    cells_along,
    check_table,
    is_numeric,
    parameters,
    swept_names,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

    from classify.games.numbers import Floats

_MOST_OUTLINED = 100
_HATCHES = {"converges": "...", "can-converge": "///", "never-converges": "xxx"}


def plot_phases(
    table: "DataFrame",
    ax: "Axes | None" = None,
    *,
    x: str | None = None,
    y: str | None = None,
    color: Mapping[str, Any] | None = None,
    label: str | None = None,
) -> "Axes":
    """A cell for each row of a sweep: its colour is the behaviour, and its hatching the outlook.

    The behaviour is the commonest that was seen, and the outlook is proven. `x` and `y` name the
    columns to draw, by default the two that vary. Either may hold text, such as the rule. `color`
    maps behaviours to other colours, and `label` heads the legend.

    >>> from classify import Game, sweep
    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> table = sweep(pennies, {"rule": ["mwu", "omwu"], "step": [0.2, 0.4]}, starts=2)
    >>> [text.get_text() for text in plot_phases(table).get_legend().get_texts()]
    ['settles', 'drifts', 'proven: converges', 'proven: never-converges']
    """
    check_table(table, "behaviour", "outlook", *(name for name in (x, y) if name is not None))
    colors = _colors(color)
    x, y = _axes_of(table, x, y)
    across, up = cells_along(table, x), cells_along(table, y)
    corners = [
        (across.low, up.low),
        (across.high, up.low),
        (across.high, up.high),
        (across.low, up.high),
    ]
    with drawing_on(ax) as ax:
        keys = _draw_cells(ax, table, np.transpose(corners, (2, 0, 1)), colors)
        ax.set_xscale("log" if across.logarithmic else "linear")
        ax.set_yscale("log" if up.logarithmic else "linear")
        ax.set(xlim=(across.low.min(), across.high.max()), ylim=(up.low.min(), up.high.max()))
        if y is not None and not is_numeric(table, y):
            ax.invert_yaxis()
        across.mark(ax.xaxis)
        up.mark(ax.yaxis)
        ax.grid(False)
        fit_ticks(ax)
        names = ("" if name in (None, "rule") else axis_title(name) for name in (x, y))
        title = "Behaviour seen" if table["behaviour"].notna().any() else "Outlook"
        finish(ax, title, *names, keys=keys, heading=label)
    return ax


def _colors(color: Mapping[str, Any] | None) -> dict[str, Any]:
    if color is None:
        return BEHAVIOUR_COLORS
    if not isinstance(color, Mapping) or not set(color) <= set(BEHAVIOUR_COLORS):
        raise OptionError(
            f"color must map some of {', '.join(BEHAVIOUR_COLORS)} to colours; got {color!r}"
        )
    return BEHAVIOUR_COLORS | {name: checked_color(each) for name, each in color.items()}


def _axes_of(table: "DataFrame", x: str | None, y: str | None) -> tuple[Any, Any]:
    """By default the first parameter lies across, unless it is text, which reads better beside."""
    if x is not None and x == y:
        raise OptionError(f"x and y must be different columns; both are {x!r}")
    chosen = [name for name in (x, y) if name is not None]
    names = parameters(table, chosen)
    if len(names) > 2:
        raise OptionError(
            f"a phase diagram has two parameters, and the table varies in {', '.join(names)}: "
            f"keep the rows with one value of {' and of '.join(names[2:])}"
        )
    # A parameter that a filter has left with one value still says what the picture is of.
    names += [name for name in swept_names(table) if name not in names]
    free = sorted(names[len(chosen) : 2], key=lambda name: not is_numeric(table, name))
    if not chosen and len(free) == 1 and not is_numeric(table, free[0]):
        return None, free[0]
    rest = iter(free)
    return next(rest, None) if x is None else x, next(rest, None) if y is None else y


def _draw_cells(
    ax: "Axes", table: "DataFrame", cells: "Floats", colors: dict[str, Any]
) -> list[Any]:
    """Fill and hatch cells shaped (rows, 4, 2), and return the legend's keys."""
    from matplotlib.collections import PolyCollection
    from matplotlib.patches import Patch

    def draw(rows: Any, **look: Any) -> None:
        corners: Any = cells[rows]
        ax.add_collection(PolyCollection(corners, linewidths=0, antialiaseds=False, **look))

    seen, proven = (table[name].astype(object) for name in ("behaviour", "outlook"))
    keys, dark = [], np.zeros(len(table), bool)
    for behaviour, color in colors.items():
        if (rows := (seen == behaviour).to_numpy(bool)).any():
            draw(rows, facecolors=color, gid=behaviour)
            keys.append(Patch(facecolor=color, linewidth=0, label=behaviour))
            dark[rows] = _is_dark(color)
    dark[seen.isna()] = _is_dark(ax.get_facecolor())
    blank: dict[str, Any] = {"facecolor": "none", "linewidth": 0.4}
    if proven.isna().any():
        keys.append(Patch(edgecolor=GREY, label="no forecast", **blank))
    for outlook, hatch in _HATCHES.items():
        if (rows := (proven == outlook).to_numpy(bool)).any():
            for part, color in ((rows & dark, "white"), (rows & ~dark, "0.15")):
                draw(part, facecolors="none", edgecolors=color, hatch=hatch, gid=outlook)
            keys.append(
                Patch(edgecolor=ink(), hatch=hatch * 2, label=f"proven: {outlook}", **blank)
            )
    if len(cells) <= _MOST_OUTLINED:
        outlines: Any = cells
        gaps: dict[str, Any] = {"edgecolors": ax.get_facecolor(), "linewidths": line_width(0.6)}
        ax.add_collection(PolyCollection(outlines, facecolors="none", **gaps))
    return keys


def _is_dark(color: Any) -> bool:
    from matplotlib.colors import to_rgb

    return bool(np.dot(to_rgb(color), (0.3, 0.59, 0.11)) < 0.45)
