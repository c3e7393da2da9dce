"""A study's figures: fractions and shares against shape, δ or correlation."""

import math
import textwrap
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from classify.games.shapes import parse_shape
from classify.plots.figures import BLACK, BLUE, GREEN, GREY, ORANGE, new_figure, style
from classify.reports.study.tables import besides, groups, is_estimated, setting_text, value_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches, the width of a paper's text and of one of its two columns. Printed at that size, a
# figure's letters are 8 to 10 points high.
PAGE_WIDTH, COLUMN_WIDTH = 6.5, 3.25
# `paper` nearly always lies on one of its two parts, so it is a ring round that part's mark.
_STYLES: dict[str, dict[str, Any]] = {
    "domination": {"color": BLUE, "marker": "s", "linestyle": "--", "markersize": 4},
    "lp": {"color": ORANGE, "marker": "D", "linestyle": "-.", "markersize": 4},
    "paper": {"color": BLACK, "marker": "o", "linestyle": "", "markersize": 9, "mfc": "none"},
    "chaotic": {"color": GREEN, "marker": "^", "linestyle": "-", "markersize": 5},
}
AXIS_LABELS = {"shape": "shape", "delta": "δ", "correlation": "correlation of the payoffs"}


class Panel(NamedTuple):
    """Rows of `numbers` that differ only in `axis` and in their family."""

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
            order = np.argsort([position(axis, value) for value in part[axis]], kind="stable")
            found.append(Panel(setting_text(setting, list(setting)), axis, part.iloc[order]))
    return found


def draw_panel(ax: "Axes", panel: Panel) -> None:
    from matplotlib.ticker import MaxNLocator

    values = list(panel.rows[panel.axis].unique())
    places = {value: position(panel.axis, value) for value in values}
    joined = panel.axis != "shape" or all(map(_is_square, values))
    if panel.axis == "shape":
        places = {value: place for place, value in enumerate(values)}
        labels = [value_text("shape", value) for value in values]
        ax.set_xticks(range(len(values)), labels, rotation=45 if len(values) > 7 else 0)
        ax.set_xlim(-0.5, len(values) - 0.5)
    for family, marks in _STYLES.items():
        rows = panel.rows[panel.rows["name"] == family]
        known, bounded = rows[is_estimated(rows)], rows[~is_estimated(rows)]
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
    ax.grid(axis="y", color=GREY, alpha=0.2)
    ax.set_title(textwrap.fill(panel.title, 40), fontsize=9)
    ax.set_xlabel(AXIS_LABELS[panel.axis])


def sweep_figure(chosen: Sequence[Panel], quantity: str) -> "Figure":
    """Panels two abreast, on logarithmic axes."""
    columns = min(len(chosen), 2)
    rows = -(-len(chosen) // columns)
    with style():
        figure = new_figure(PAGE_WIDTH if columns == 2 else COLUMN_WIDTH, 0.5 + 2.3 * rows)
        legend: dict[str, Any] = {}
        for index, panel in enumerate(chosen):
            ax = figure.add_subplot(rows, columns, index + 1)
            draw_panel(ax, panel)
            if index % columns == 0:
                ax.set_ylabel(quantity)
            handles, labels = ax.get_legend_handles_labels()
            legend = dict(zip(labels, handles, strict=True)) | legend
        figure.legend(legend.values(), legend, loc="outside lower center", ncols=2 * columns)
    return figure
