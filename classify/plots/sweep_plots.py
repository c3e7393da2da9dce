"""The pictures of a sweep: bifurcation diagrams over one parameter, and phase diagrams over two."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from pandas import DataFrame

from classify.errors import OptionError
from classify.games.graphical import AnyGame
from classify.games.numbers import Array, Floats
from classify.plots import figures, series, sweep_axes
from classify.plots.figures import GREY, drawing_on, finish, ink, line_width, marker_size
from classify.plots.series import Labels, checked_index, each_color, each_label, strategy_name
from classify.plots.sweep_axes import axis_title, check_table, is_numeric, parameters, swept_names
from classify.reports.text import player_name

# The exponent's share of the axes' height.
_STRIP = 0.3
_MOST_GROUPS = 7
# Probabilities that are closer than this make one dot.
_RESOLUTION = 1e-3
_MOST_OUTLINED = 100
_MARKERS = {"converges": "o", "can-converge": "^", "never-converges": "x"}
_HORSESHOE = "proven: horseshoe"


def plot_bifurcation(
    table: DataFrame,
    ax: Axes | None = None,
    *,
    x: str | None = None,
    player: int = 0,
    strategy: int | None = None,
    game: AnyGame | None = None,
    color: Any = None,
    label: Labels = None,
) -> Axes:
    """Draw the probabilities that one strategy takes late in a sweep's runs, against a parameter.

    A strip below, ``ax.child_axes[0]``, shows the largest exponent without its deepest dips. If the
    sweep had ``prove_chaos=True``, a tick above marks each value at which a horseshoe is proven.
    Nothing is proven between the ticks.

    Parameters
    ----------
    table : DataFrame
        What `sweep` returns. It may be sorted, filtered or joined with another.
    ax : Axes, optional
        As in `plot_strategies`.
    x : str, optional
        The parameter. By default, the numeric one with the most values.
    player, strategy : int, optional
        Counted from 0. The default strategy is the one whose probability varies most.
    game : Game, optional
        Gives the strategy its name.
    color, label : optional
        Rows that differ in another parameter, such as the rule, form up to seven groups. Give one
        value, or a list with one for each group.

    Examples
    --------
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
    x = _numeric_parameter(table) if x is None else x
    if not is_numeric(table, x):
        raise OptionError(f"x must be a column with a number in every row, and {x!r} is not")
    others = parameters(table, [x])[1:]
    found = sweep_axes.groups(table, others)
    if len(found) > _MOST_GROUPS:
        raise OptionError(
            f"besides {x}, the table has {len(found):,} values of {' and '.join(others)}, and "
            f"{_MOST_GROUPS} can share a plot: keep the rows of a few, or use plot_phases"
        )
    check_table(table, "exponent", "game_shape")
    strategy = most_varied_strategy(table, player) if strategy is None else strategy
    samples: list[Floats] = [np.empty(0)] * len(table)
    for row, orbit in _late_orbits(table, player).items():
        shares = orbit[checked_index("strategy", strategy, len(orbit))]
        samples[row] = shares[np.unique(np.rint(shares / _RESOLUTION), return_index=True)[1]]
    places, exponents = table[x].to_numpy(float), table["exponent"].to_numpy(float)
    labels = each_label(label, [sweep_axes.setting_text(others, key) or None for key in found])
    with drawing_on(ax) as ax:
        strip, distinct = _strip(ax), np.unique(places)
        dot = marker_size(np.clip(40 / len(distinct), 0.1, 0.5))
        colors = each_color(ax, color, labels)
        top, proven, keys = 1.03, _has_horseshoe(table), []
        for members, shade, name in zip(found.values(), colors, labels, strict=True):
            rows = sorted(members, key=lambda row: places[row])
            across = np.repeat(places[rows], [len(samples[row]) for row in rows])
            up = np.concatenate([samples[row] for row in rows])
            ax.plot(across, up, "o", c=shade, ms=dot, mew=0, rasterized=len(up) > 2000)
            ax.plot([], [], "o", c=shade, ms=marker_size(0.6), label=name)
            strip.plot(places[rows], exponents[rows], ".-", c=shade, lw=line_width(0.4), ms=dot)
            if len(marked := places[rows][proven[rows]]):
                tick = shade if len(found) > 1 else figures.VERMILION
                ax.plot(marked, np.full(len(marked), top + 0.04), "|", c=tick, gid="horseshoe")
                keys = [Line2D([], [], color=tick, marker="|", ls="", label=_HORSESHOE)]
                top += 0.1
        if sweep_axes.is_geometric(distinct):
            ax.set_xscale("log")
        ax.margins(x=0.02)
        ax.set(yticks=[0, 0.5, 1], ylim=(top - (top + 0.05) / (1 - _STRIP), top))
        _scale_strip(strip)
        name = f"strategy {strategy + 1}" if game is None else strategy_name(game, player, strategy)
        owner = f"player {player + 1}" if game is None else player_name(game, player)
        finish(ax, f"Late orbit of {owner}", axis_title(x), f"P({name})", keys=keys)
    return ax


def _has_horseshoe(table: DataFrame) -> Array:
    """Tables of releases before 0.3.0 lack the column."""
    return table.reindex(columns=["entropy_bound"])["entropy_bound"].notna().to_numpy()


def has_late_orbits(table: DataFrame) -> bool:
    return any(isinstance(cell, list | np.ndarray) for cell in table.get("late_orbit", ()))


def _numeric_parameter(table: DataFrame) -> str:
    numeric = [name for name in parameters(table) or swept_names(table) if is_numeric(table, name)]
    if not numeric:
        raise OptionError("no parameter that varies in this table is a number: use plot_phases")
    return max(numeric, key=lambda name: table[name].nunique())


def _late_orbits(table: DataFrame, player: int) -> dict[int, Floats]:
    """For each row that has one, the player's late orbit, shaped (strategies, samples)."""
    orbits = {}
    for row, (cell, text) in enumerate(zip(table["late_orbit"], table["game_shape"], strict=True)):
        if not isinstance(cell, list | np.ndarray):
            continue
        # The table does not say where a large graphical game's first player ends.
        shape = [1] if text.startswith("graph") else list(map(int, text.split("x")))
        first = sum(shape[: checked_index("player", player, len(shape))])
        orbits[row] = np.array(list(cell[first : first + shape[player]]))
    return orbits


def most_varied_strategy(table: DataFrame, player: int = 0) -> int:
    orbits = _late_orbits(table, player).values()
    count = min(map(len, orbits))
    ranges = np.ptp(np.hstack([each[:count] for each in orbits]), axis=1)
    return int(np.argmax(ranges > ranges.max() - _RESOLUTION))


def _strip(ax: Axes) -> Axes:
    """The axes for the exponent, which an earlier call may have made."""
    for child in ax.child_axes:
        if isinstance(child, Axes) and child.get_gid() == "exponent":
            return child
    strip = ax.inset_axes((0, 0, 1, _STRIP), sharex=ax, gid="exponent", ylabel="exponent")
    strip.spines[:].set_visible(True)
    strip.tick_params(axis="x", which="both", bottom=False, top=False, labelbottom=False)
    strip.yaxis.tick_right()
    strip.yaxis.set_label_position("right")
    strip.axhline(0, color=GREY, linewidth=line_width(0.3), zorder=1)
    return strip


def _scale_strip(strip: Axes) -> None:
    values = np.concatenate([line.get_ydata() for line in strip.lines])
    values = values[np.isfinite(values)]
    # Where a cycle attracts most strongly the exponent dips towards −∞, which would hide the rest.
    low, high = min(np.quantile(values, 0.04, method="lower"), 0), values.max()
    margin = 0.1 * (high - low) or 0.1
    strip.set_ylim(low - margin, high + margin)
    strip.yaxis.set_major_locator(MaxNLocator(2, steps=[1, 2, 5, 10], min_n_ticks=2))
    strip.yaxis.set_major_formatter(lambda value, _: f"{value:.2g}".replace("-", "−"))
    strip.tick_params(axis="y", labelsize="small")


def plot_phases(
    table: DataFrame,
    ax: Axes | None = None,
    *,
    x: str | None = None,
    y: str | None = None,
    color: Mapping[str, Any] | None = None,
    label: str | None = None,
) -> Axes:
    """Draw a cell for each row of a sweep, with what was seen and what is proven there.

    The colour is the commonest behaviour, which is a measurement. What is proven holds only at the
    row's own values, so it is marked at that point: the outlook, and a star for a horseshoe.

    Parameters
    ----------
    table, ax
        As in `plot_bifurcation`.
    x, y : str, optional
        The columns to draw, by default the two that vary. Either may hold text, such as the rule.
    color, label : optional
        `color` is a dict from behaviours to other colours, and `label` stands above the legend.

    Examples
    --------
    >>> from classify import Game, sweep
    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> table = sweep(pennies, {"rule": ["mwu", "omwu"], "step": [0.2, 0.4]}, starts=2)
    >>> [text.get_text() for text in plot_phases(table).get_legend().get_texts()]
    ['settles', 'drifts', 'proven: converges', 'proven: never-converges']
    """
    check_table(table, "behaviour", "outlook", *(name for name in (x, y) if name is not None))
    known, color = figures.BEHAVIOUR_COLORS, {} if color is None else color
    if not isinstance(color, Mapping) or not set(color) <= set(known):
        raise OptionError(f"color must map some of {', '.join(known)} to colours; got {color!r}")
    colors = known | {name: series.checked_color(each) for name, each in color.items()}
    x, y = _axes_of(table, x, y)
    across, up = sweep_axes.cells_along(table, x), sweep_axes.cells_along(table, y)
    xs, ys = [across.low, across.high, across.high, across.low], [up.low, up.low, up.high, up.high]
    cells: Any = np.transpose([xs, ys])
    with drawing_on(ax) as ax:
        keys, outlined = [], len(table) <= _MOST_OUTLINED
        look: Any = {"ec": ax.get_facecolor(), "lw": line_width(0.6) * outlined, "aa": outlined}
        for behaviour, shade in colors.items():
            if (rows := table["behaviour"].isin([behaviour]).to_numpy()).any():
                ax.add_collection(PolyCollection(cells[rows], fc=shade, gid=behaviour, **look))
                keys.append(Patch(facecolor=shade, linewidth=0, label=behaviour))
        if table["outlook"].isna().any():
            keys.append(Patch(edgecolor=GREY, facecolor="none", linewidth=0.4, label="no forecast"))
        keys += _mark_proofs(ax, table, across.middle, up.middle, colors)
        ax.set_xscale("log" if across.logarithmic else "linear")
        ax.set_yscale("log" if up.logarithmic else "linear")
        ax.set(xlim=(across.low.min(), across.high.max()), ylim=(up.low.min(), up.high.max()))
        if y is not None and not is_numeric(table, y):
            ax.invert_yaxis()
        across.mark(ax.xaxis)
        up.mark(ax.yaxis)
        ax.grid(False)
        if x is not None and not is_numeric(table, x):
            ax.tick_params(axis="x", labelrotation=30)
        names = ("" if name in (None, "rule") else axis_title(name) for name in (x, y))
        title = "Commonest behaviour" if table["behaviour"].notna().any() else "Outlook"
        finish(ax, title, *names, keys=keys, heading=label)
    return ax


def _axes_of(table: DataFrame, x: str | None, y: str | None) -> tuple[Any, Any]:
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


def _mark_proofs(
    ax: Axes, table: DataFrame, xs: Floats, ys: Floats, colors: dict[str, Any]
) -> list[Any]:
    """A mark at a point, since a cell reaches to steps at which its row's proof may fail."""
    cell = min(ax.bbox.width / len(set(xs)), ax.bbox.height / len(set(ys))) * 72 / ax.figure.dpi
    size, keys = min(0.35 * cell, marker_size(0.8)), []
    fills = [colors.get(each, ax.get_facecolor()) for each in table["behaviour"]]
    dark = to_rgba_array(fills)[:, :3] @ (0.3, 0.59, 0.11) < 0.45
    horseshoes = _has_horseshoe(table)
    star: dict[str, Any] = {"marker": "*", "ls": "", "mfc": "white", "mec": "black", "mew": 0.3}
    if horseshoes.any():
        ax.plot(xs[horseshoes], ys[horseshoes], ms=2.8 * size, gid="horseshoe", **star)
    for outlook, marker in _MARKERS.items():
        rows = table["outlook"].isin([outlook]).to_numpy()
        look: dict[str, Any] = {"marker": marker, "ls": "", "mew": size / 6}
        look["fillstyle"] = "none" if outlook == "can-converge" else "full"
        for part, color in ((dark & ~horseshoes, "white"), (~dark | horseshoes, "black")):
            ax.plot(xs[rows & part], ys[rows & part], c=color, ms=size, gid=outlook, **look)
        if rows.any():
            look |= {"ms": marker_size(0.7), "mew": 0.7, "label": f"proven: {outlook}"}
            keys.append(Line2D([], [], color=ink(), **look))
    if horseshoes.any():
        keys.append(Line2D([], [], ms=marker_size(1.4), label=_HORSESHOE, **star))
    return keys
