"""The late orbit against one parameter, with the largest exponent beneath."""

from typing import TYPE_CHECKING, Any

import numpy as np

from classify.errors import OptionError, whole_number
from classify.games.graphical import AnyGame
from classify.games.numbers import Floats
from classify.plots.captions import player_name, strategy_name
from classify.plots.figures import GREY, drawing_on, line_width, marker_size, setting
from classify.plots.layout import finish, panel_size
from classify.plots.series import Labels, each_color, each_label
from classify.plots.sweeps.parameters import (
    axis_title,
    check_table,
    groups,
    is_geometric,
    is_numeric,
    parameters,
    setting_text,
    swept_names,
    values_of,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame

# The exponent's share of the axes' height.
_STRIP = 0.3
_MOST_GROUPS = 7
# Probabilities that are closer than this make one dot.
_RESOLUTION = 1e-3


def plot_bifurcation(
    table: "DataFrame",
    ax: "Axes | None" = None,
    *,
    x: str | None = None,
    player: int = 0,
    strategy: int | None = None,
    game: AnyGame | None = None,
    color: Any = None,
    label: Labels = None,
) -> "Axes":
    """The probabilities that one strategy takes late in a sweep's runs, against a parameter.

    `x` names the parameter, by default the numeric one with the most values. `strategy` is by
    default that of `player` whose probability varies most, and `game` lends it its name. Rows that
    differ in another parameter, such as the rule, form groups, and `color` and `label` are one
    value or one a group. The largest exponent is in a strip below, which is `ax.child_axes[0]`.

    >>> from classify import Game, sweep
    >>> roads = Game.symmetric([[-0.7, 0], [0, -0.3]])
    >>> table = sweep(roads, {"step": [8, 10, 14]}, self_play=True, starts=1, steps=2000)
    >>> len(plot_bifurcation(table).lines[0].get_xdata())  # periods 1, 2 and 8
    11
    """
    check_table(table, *([] if x is None else [x]))
    if not has_late_orbits(table):
        raise OptionError(
            "the table has no late orbits to draw. They are the column late_orbit of sweep's "
            "table, if starts is at least 1, and of the file formats only Parquet keeps them"
        )
    x = _parameter(table, x)
    others = parameters(table, [x])[1:]
    found = groups(table, others)
    if len(found) > _MOST_GROUPS:
        raise OptionError(
            f"besides {x}, the table has {len(found):,} values of {' and '.join(others)}, and "
            f"{_MOST_GROUPS} can share a plot: keep the rows of a few, or use plot_phases"
        )
    check_table(table, "exponent", "game_shape")
    player = whole_number("the player", player)
    strategy = most_varied_strategy(table, player) if strategy is None else strategy
    samples = _samples(table, player, strategy)
    places, exponents = np.array(values_of(table, x)), table["exponent"].to_numpy(float)
    labels = each_label(label, [setting_text(others, key) or None for key in found])
    with drawing_on(ax) as ax:
        strip, distinct = _strip(ax), np.unique(places)
        dot = np.clip(0.8 * panel_size(ax)[0] / len(distinct), marker_size(0.1), marker_size(0.5))
        colors = each_color(ax, color, labels)
        for members, shade, name in zip(found.values(), colors, labels, strict=True):
            rows = sorted(members, key=lambda row: places[row])
            across = np.repeat(places[rows], [len(samples[row]) for row in rows])
            look: dict[str, Any] = {"color": shade, "marker": "o", "mew": 0, "linestyle": ""}
            up = np.concatenate([samples[row] for row in rows])
            ax.plot(across, up, ms=dot, rasterized=len(up) > 2000, **look)
            if name is not None:
                ax.plot([], [], ms=marker_size(0.7), label=name, **look)
            look["linestyle"] = "-"
            strip.plot(places[rows], exponents[rows], lw=line_width(0.4), ms=dot, **look)
        if is_geometric(distinct):
            ax.set_xscale("log")
        ax.margins(x=0.02)
        ax.set(yticks=[0, 0.5, 1], ylim=(1.03 - 1.08 / (1 - _STRIP), 1.03))
        _scale_strip(strip)
        name = f"strategy {strategy + 1}" if game is None else strategy_name(game, player, strategy)
        owner = f"player {player + 1}" if game is None else player_name(game, player)
        finish(ax, f"Late orbit of {owner}", axis_title(x), f"P({name})")
    return ax


def has_late_orbits(table: "DataFrame") -> bool:
    return any(map(_is_orbit, table.get("late_orbit", ())))


def _is_orbit(cell: Any) -> bool:
    return isinstance(cell, list | np.ndarray)


def _parameter(table: "DataFrame", x: str | None) -> str:
    if x is not None:
        if not is_numeric(table, x):
            raise OptionError(f"x must be a column with a number in every row, and {x!r} is not")
        return x
    numeric = [name for name in parameters(table) or swept_names(table) if is_numeric(table, name)]
    if not numeric:
        raise OptionError(
            "a bifurcation diagram needs a parameter that is a number, and none varies in this "
            "table: use plot_phases"
        )
    return max(numeric, key=lambda name: table[name].nunique())


def _late_orbits(table: "DataFrame", player: int) -> dict[int, Floats]:
    """For each row that has one, the player's late orbit, shaped (strategies, samples)."""
    orbits = {}
    for row, (cell, text) in enumerate(zip(table["late_orbit"], table["game_shape"], strict=True)):
        if not _is_orbit(cell):
            continue
        if text.startswith("graph"):
            # The table does not say where such a game's first player ends and the next begins.
            shape: tuple[int, ...] = (1,)
        else:
            shape = tuple(map(int, text.split("x")))
        if player >= len(shape):
            raise OptionError(f"the player must be from 0 to {len(shape) - 1}; got {player}")
        orbits[row] = np.stack(cell[sum(shape[:player]) : sum(shape[: player + 1])])
    return orbits


def most_varied_strategy(table: "DataFrame", player: int = 0) -> int:
    orbits = _late_orbits(table, player).values()
    count = min(map(len, orbits))
    ranges = np.ptp(np.hstack([each[:count] for each in orbits]), axis=1)
    return int(np.argmax(ranges > ranges.max() - _RESOLUTION))


def _samples(table: "DataFrame", player: int, strategy: int) -> list[Floats]:
    """For each row, the distinct late probabilities of the strategy."""
    samples: list[Floats] = [np.empty(0)] * len(table)
    for row, orbit in _late_orbits(table, player).items():
        if whole_number("the strategy", strategy) >= len(orbit):
            raise OptionError(f"the strategy must be from 0 to {len(orbit) - 1}; got {strategy}")
        shares = orbit[strategy]
        samples[row] = shares[np.unique(np.rint(shares / _RESOLUTION), return_index=True)[1]]
    return samples


def _strip(ax: "Axes") -> "Axes":
    """The axes for the exponent, which an earlier call may have made."""
    from matplotlib.axes import Axes

    for child in ax.child_axes:
        if isinstance(child, Axes) and child.get_gid() == "exponent":
            return child
    strip = ax.inset_axes((0, 0, 1, _STRIP), sharex=ax, gid="exponent")
    strip.spines[:].set_visible(True)
    strip.tick_params(axis="x", which="both", bottom=False, top=False, labelbottom=False)
    strip.yaxis.tick_right()
    strip.yaxis.set_label_position("right")
    strip.set_ylabel("exponent")
    strip.axhline(0, color=GREY, linewidth=setting("axes.linewidth") / 2, zorder=1)
    return strip


def _scale_strip(strip: "Axes") -> None:
    from matplotlib.ticker import MaxNLocator

    values = np.concatenate([line.get_ydata() for line in strip.lines])
    values = values[np.isfinite(values)]
    # Where a cycle attracts most strongly the exponent dips towards −∞, which would hide the rest.
    low, high = min(np.quantile(values, 0.04, method="lower"), 0), values.max()
    margin = 0.1 * (high - low) or 0.1
    strip.set_ylim(low - margin, high + margin)
    strip.yaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10], min_n_ticks=2))
    strip.yaxis.set_major_formatter(lambda value, _: f"{value:.2g}".replace("-", "−"))
    strip.tick_params(axis="y", labelsize="small")
