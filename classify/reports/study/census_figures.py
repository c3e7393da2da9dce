"""The figures of a census: shares as stacked bars, and the figure of the main findings."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from classify.measure.study_tables import GROUPS, QUANTITIES
from classify.plots import figures as house
from classify.plots.figures import BEHAVIOUR_COLORS
from classify.reports.study.census_tables import GROUP_NAMES, varying, where
from classify.reports.study.figures import AXIS_LABELS, PAGE_WIDTH, position
from classify.reports.study.tables import groups, value_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Outlooks and behaviours share no colour, so that a proof is never mistaken for a measurement.
_FILLS = {
    "converges": "#005C44",
    "can-converge": "#7FCEB9",
    "never-converges": "#5B3A7A",
    "unproven": "#B0B0B0",
    **BEHAVIOUR_COLORS,
}
_RULE_MARKS: dict[str, dict[str, Any]] = {
    "mwu": {"color": house.BLACK, "marker": "o"},
    "omwu": {
        "color": house.GREY,
        "marker": "s",
        "linestyle": "--",
        "markerfacecolor": "white",
    },
}
_INCHES_A_BAR = 0.15


def _draw_bars(ax: "Axes", rows: pd.DataFrame, places: Sequence[float]) -> None:
    """Rows of one quantity, each at its place down the axis. The shares at one place sum to 1."""
    rows = rows.assign(place=places).drop_duplicates(["place", "value"])
    rows = rows.assign(left=rows.groupby("place")["share"].cumsum() - rows["share"])
    for value, part in rows.groupby("value", sort=False):
        ax.barh(part["place"], part["share"], 0.8, part["left"], color=_FILLS[str(value)])
    ax.set_xticks([0, 0.5, 1], ["0", "50", "100%"])
    ax.set_xlim(0, 1)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)


def _swatches(quantity: str) -> list[Any]:
    from matplotlib.patches import Patch

    return [Patch(color=_FILLS[value], label=value) for value in QUANTITIES[quantity]]


def bars_figure(census: pd.DataFrame, columns: Mapping[str, pd.DataFrame]) -> "Figure":
    """A panel for each titled part of a census, with a bar for each kind of game."""
    names, shown = varying(census), pd.concat(columns.values())
    present = set(shown[names].itertuples(index=False, name=None))
    kinds = [
        each for each in dict.fromkeys(map(tuple, census[names].to_numpy())) if each in present
    ]
    places, place = {}, 0.0
    for kind, before in zip(kinds, [kinds[0], *kinds], strict=False):
        place += 1 if kind[0] == before[0] else 1.6  # A gap sets each shape apart.
        places[kind] = place
    prefixes = {"correlation": "ρ = ", "delta": "δ = "}
    labels = [
        ", ".join(prefixes.get(n, "") + value_text(n, v) for n, v in zip(names, kind, strict=True))
        for kind in kinds
    ]
    with house.style():
        figure = house.new_figure(PAGE_WIDTH, min(1.3 + _INCHES_A_BAR * place, 60))
        axes = figure.subplots(1, len(columns), sharey=True, squeeze=False)[0]
        for ax, (title, rows) in zip(axes, columns.items(), strict=True):
            _draw_bars(ax, rows, [places[tuple(kind)] for kind in rows[names].to_numpy()])
            ax.set_title(title, fontsize=9)
        axes[0].set_yticks(list(places.values()), map(house.literal, labels), fontsize=7.5)
        axes[0].set_ylim(place + 0.7, 0.3)
        handles = [patch for each in shown["quantity"].unique() for patch in _swatches(each)]
        columns_wide = 5 if len(handles) > 6 else 6
        figure.legend(handles=handles, loc="outside lower center", ncols=columns_wide)
    return figure


def draw_groups(ax: "Axes", rows: pd.DataFrame) -> None:
    """Behaviours in one kind of game, with a bar for each rule and group."""
    places: dict[tuple[str, str], float] = {}
    labels = []
    for number, rule in enumerate(rows["rule"].unique()):
        for group in (each for each in GROUPS[1:] if len(where(rows, rule=rule, group=each))):
            places[rule, group] = len(places) + 0.6 * number
            labels.append(f"{rule.upper()}, {GROUP_NAMES[group]}")
    rows = rows[rows["group"] != "all"]
    _draw_bars(ax, rows, [places[key] for key in zip(rows["rule"], rows["group"], strict=True)])
    ax.set_yticks(list(places.values()), labels, fontsize=8)
    ax.invert_yaxis()
    ax.legend(
        handles=_swatches("behaviour"),
        loc="upper right",
        bbox_to_anchor=(1.05, -0.12),
        ncols=3,
        columnspacing=1,
        handlelength=1.2,
    )


def draw_settling(ax: "Axes", rows: pd.DataFrame, axis: str) -> None:
    """The share of runs that settle against the shape or the correlation, a line for each rule."""
    values = sorted(rows[axis].unique(), key=lambda value: position(axis, value))
    places = {value: index if axis == "shape" else value for index, value in enumerate(values)}
    for setting, part in groups(rows, ["rule"]):
        part = part.assign(place=part[axis].map(places)).sort_values("place")
        marks = _RULE_MARKS[setting["rule"]]
        ax.vlines(part["place"], part["low"], part["high"], color=marks["color"], linewidth=0.9)
        ax.plot(part["place"], part["share"], label=setting["rule"].upper(), markersize=4, **marks)
    if axis == "shape":
        ax.set_xticks(range(len(values)), [value_text(axis, value) for value in values])
    ax.set_yticks([0, 0.25, 0.5, 0.75, 1], ["0", "25", "50", "75", "100%"])
    ax.set(ylim=(-0.03, 1.03), xlabel=AXIS_LABELS[axis], ylabel="runs that settle")
    ax.grid(axis="y", color=house.GREY, alpha=0.2)
    ax.legend()


def lettered_figure(panels: Mapping[str, Callable[["Axes"], None]]) -> "Figure":
    """Up to four titled panels, two abreast. Each function draws one."""
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    with house.style():
        figure = house.new_figure(PAGE_WIDTH * (1 if columns == 2 else 0.6), 2.6 * rows)
        parts = figure.subfigures(rows, columns, squeeze=False).ravel()
        for letter, part, (title, draw) in zip("abcd", parts, panels.items(), strict=False):
            draw(part.add_subplot())
            part.suptitle(f"({letter}) {title}", x=0.02, ha="left", fontsize=9, weight="bold")
    return figure
