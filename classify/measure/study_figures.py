"""A study's figures: fractions against one setting, and the census as stacked bars."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from classify.games.shapes import parse_shape
from classify.measure.study_tables import besides, groups, setting_text, value_text
from classify.plots.figures import BEHAVIOUR_COLORS, BLACK, BLUE, GREEN, ORANGE, new_figure, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches, the width of a paper's text. Printed at that size, letters are 8 to 10 points high.
_PAGE_WIDTH, _INCHES_A_BAR = 6.5, 0.15
# `paper` nearly always lies on one of its two parts, so it is a ring round that part's mark.
_MARKS: dict[str, dict[str, Any]] = {
    "domination": {"color": BLUE, "marker": "s", "linestyle": "--", "markersize": 4},
    "lp": {"color": ORANGE, "marker": "D", "linestyle": "-.", "markersize": 4},
    "paper": {"color": BLACK, "marker": "o", "linestyle": "", "markersize": 9, "mfc": "none"},
    "chaotic": {"color": GREEN, "marker": "^", "linestyle": "-", "markersize": 5},
}
_AXIS_LABELS = {"shape": "shape", "delta": "δ", "correlation": "correlation of the payoffs"}
# Outlooks and behaviours share no colour, so that a proof is never mistaken for a measurement.
_FILLS = {
    "converges": "#005C44",
    "can-converge": "#7FCEB9",
    "never-converges": "#5B3A7A",
    "unproven": "#B0B0B0",
    **BEHAVIOUR_COLORS,
}


class Panel(NamedTuple):
    """Estimates that differ only in their family, `name`, and in `axis`, which orders them."""

    title: str
    axis: str
    rows: pd.DataFrame


def position(axis: str, value: Any) -> float:
    """What orders the values of a setting."""
    return math.prod(parse_shape(value)) if axis == "shape" else float(Fraction(value))


def _is_square(shape: str) -> bool:
    return len(set(parse_shape(shape))) == 1


def panels(frame: pd.DataFrame, axis: str) -> list[Panel]:
    """Square shapes get a panel of their own if there are several, and several others."""
    found = []
    for setting, rows in groups(frame, besides(axis)):
        square = rows["shape"].map(_is_square).astype(bool)
        parts = [rows[square], rows[~square]]
        if axis != "shape" or min(part["shape"].nunique() for part in parts) < 2:
            parts = [rows]
        for part in parts:
            order = part[axis].map(partial(position, axis)).argsort(kind="stable")
            found.append(Panel(setting_text(setting), axis, part.iloc[order]))
    return found


def _draw_panel(ax: "Axes", panel: Panel) -> None:
    from matplotlib.ticker import MaxNLocator

    values = list(panel.rows[panel.axis].unique())
    places = {value: position(panel.axis, value) for value in values}
    joined = panel.axis != "shape" or all(map(_is_square, values))
    if panel.axis == "shape":
        places = {value: place for place, value in enumerate(values)}
        labels = [value_text("shape", value) for value in values]
        ax.set_xticks(range(len(values)), labels, rotation=45 if len(values) > 7 else 0)
        ax.set_xlim(-0.5, len(values) - 0.5)
    for family, marks in _MARKS.items():
        rows = panel.rows[panel.rows["name"] == family]
        known, bounded = rows[rows["known"]], rows[~rows["known"]]
        if len(known):
            x = known[panel.axis].map(places)
            line = marks if joined else marks | {"linestyle": ""}
            ax.plot(x, known["value"], label=family, markeredgewidth=0.8, **line)
            ax.vlines(x, known["low"], known["high"], color=marks["color"])
        if len(bounded):
            x, label = bounded[panel.axis].map(places), f"{family}: upper bound"
            ax.plot(x, bounded["high"], "v", color=marks["color"], mfc="none", label=label)
    # At least a decade, so that the axis has whole powers of ten to show.
    ax.set_ylim(min(ax.get_ylim()[0], -1.05), max(ax.get_ylim()[1], 0.05))
    ax.yaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(lambda power, _: f"$10^{{{power:.0f}}}$" if power else "1")
    ax.grid(axis="y", alpha=0.3)
    ax.set_title(textwrap.fill(panel.title, 40), fontsize=9)
    ax.set_xlabel(_AXIS_LABELS[panel.axis])


def panels_figure(chosen: Sequence[Panel], quantity: str) -> "Figure":
    """The six panels that reach the smallest values, two abreast, on logarithmic axes."""
    deepest = pd.Series([panel.rows["high"].min() for panel in chosen]).nsmallest(6)
    chosen = [chosen[index] for index in sorted(deepest.index)]
    columns, rows = min(len(chosen), 2), -(-len(chosen) // 2)
    with style():
        figure = new_figure(_PAGE_WIDTH * columns / 2, 0.5 + 2.3 * rows)
        keys: dict[str, Any] = {}
        for index, panel in enumerate(chosen):
            ax = figure.add_subplot(rows, columns, index + 1)
            _draw_panel(ax, panel)
            ax.set_ylabel("" if index % columns else quantity)
            keys |= {str(each.get_label()): each for each in ax.get_legend_handles_labels()[0]}
        figure.legend(handles=list(keys.values()), loc="outside lower center", ncols=2 * columns)
    return figure


def bars_figure(columns: Mapping[str, pd.DataFrame], names: Sequence[str]) -> "Figure":
    """A panel for each titled part of a census, with a bar for each value of these settings."""
    kinds = pd.concat(columns.values()).sort_index().drop_duplicates(names)[list(names)]
    # A gap sets each shape apart.
    kinds["place"] = (1 + 0.6 * (kinds["shape"] != kinds["shape"].shift())).cumsum()
    labels = [setting_text(each, names, plain=False) for each in kinds.to_dict("records")]
    with style():
        figure = new_figure(_PAGE_WIDTH, min(1.3 + _INCHES_A_BAR * kinds["place"].max(), 60))
        axes, keys = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0], {}
        for ax, (title, rows) in zip(axes, columns.items(), strict=True):
            rows = rows.merge(kinds).drop_duplicates(["place", "value"])
            rows["left"] = rows.groupby("place")["share"].cumsum() - rows["share"]
            for value, part in rows.groupby("value", sort=False):
                fill = {"color": _FILLS[str(value)], "label": value}
                keys[value] = ax.barh(part["place"], part["share"], 0.8, part["left"], **fill)
            ax.set_xticks([0, 0.5, 1], ["0", "50", "100%"])
            ax.set_xlim(0, 1)
            ax.set_title(title, fontsize=9)
            ax.tick_params(axis="y", length=0)
            ax.spines["left"].set_visible(False)
        axes[0].set_yticks(kinds["place"], labels, fontsize=7.5)
        axes[0].set_ylim(kinds["place"].max() + 0.7, 0.9)
        figure.legend(handles=list(keys.values()), loc="outside lower center", ncols=5)
    return figure
