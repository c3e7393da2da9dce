"""Where the runs of a forecast end: their starts coloured by it, and the share of each end."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from classify.errors import OptionError
from classify.forecasting.behaviours import BEHAVIOURS, SETTLES
from classify.forecasting.one_forecast import Forecast, forecast
from classify.games.numbers import Array, Floats, by_player
from classify.plots.figures import drawing_on, finish, ink, keep_plain, literal, marker_size
from classify.plots.series import draw_square, draw_triangle, each_color, in_triangle, strategy_name
from classify.reports.text import percent, player_name

_MOST_LIMITS = 5
# One for each limit, and for each behaviour but settling.
_MARKERS = "os^DvPX<>p"
_LONGEST_NAME = 36


class Fate(NamedTuple):
    """The runs, by number, that end in one way. `limit` is their row of the limits, if just one."""

    name: str
    runs: Array
    limit: int | None = None


def fates_of(found: Forecast) -> list[Fate]:
    """Limits and other behaviours, the commonest first, and then the rare limits together."""
    if not found.behaviour:
        raise OptionError("there is nothing to draw without runs: starts must be at least 1")
    reached, count = found._reached, len(found._limits)
    named = count if count <= _MOST_LIMITS else _MOST_LIMITS - 1
    names = [literal(limit.description, _LONGEST_NAME) for limit in found._limits[:named]]
    fates = [
        Fate(f"#{row + 1} {name}" if names.count(name) > 1 else name, reached == row, row)
        for row, name in enumerate(names)
    ]
    for code, behaviour in enumerate(BEHAVIOURS):
        if code != SETTLES:
            fates.append(Fate(str(behaviour), found._seen.behaviour == code))
    fates.sort(key=lambda fate: -fate.runs.sum())
    fates.append(Fate(f"{count - named:,} other limits", reached >= named))
    return [fate._replace(runs=np.flatnonzero(fate.runs)) for fate in fates if fate.runs.any()]


def plot_basins(
    game: Any,
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: float | Sequence[float] | None = None,
    *,
    ax: Axes | None = None,
    starts: Any = 2000,
    color: Any = None,
    label: str | None = None,
    **options: Any,
) -> Axes:
    """Run a rule from many starts, and colour each start by where its run ends.

    A ring marks each limit. A run that does not settle is coloured by its behaviour. All of this
    is measured, not proven.

    Two players are drawn in a square, each by the probability of one strategy. In self-play the
    one mixture is drawn in a triangle or, with two strategies, against where it ends. In a larger
    game the strategies are those that best tell the ends apart, and colours overlap where the
    strategies that are not drawn decide.

    Parameters
    ----------
    game, rule, regularizer, step, starts, **options
        As in `forecast`, which gives the same runs. Runs that never settle take the longest, and
        ``steps`` cuts them short.
    ax, color, label : optional
        As in `plot_strategies`, but `color` is by entry of the legend, and `label` heads it.

    Examples
    --------
    >>> from classify import Game
    >>> hunt = Game.symmetric([[4, 0], [3, 3]], labels=[["stag", "hare"]] * 2)
    >>> plot_basins(hunt, starts=100).get_xlabel()
    'player 1: P(stag)'
    """
    found = forecast(game, rule, regularizer, step, starts=starts, **options)
    fates = fates_of(found)
    with drawing_on(ax) as ax:
        draw_basins(ax, found, fates, color, label)
    return ax


def draw_basins(
    ax: Axes, found: Forecast, fates: list[Fate], color: Any = None, label: str | None = None
) -> None:
    total, keys = len(found._reached), []
    limits = [np.concatenate(limit.profile) for limit in found._limits[:_MOST_LIMITS]]
    points, captions = _project(ax, found, np.vstack([found._starts, *limits]))
    side = min(ax.bbox.size) * 72 / ax.figure.dpi
    size = min(0.6 * side / np.sqrt(total), marker_size(1))
    colors = each_color(ax, color, [fate.name for fate in fates])
    for fate, shade, marker in zip(fates, colors, _MARKERS, strict=False):
        look: dict[str, Any] = {"color": shade, "marker": marker, "ls": "", "mew": 0}
        ax.plot(*points[fate.runs].T, ms=size, gid=fate.name, rasterized=total > 5000, **look)
        name = f"{fate.name}: {percent(len(fate.runs) / total)}"
        keys.append(Line2D([], [], ms=marker_size(0.9), label=name, **look))
        if fate.limit is not None and not found._limits[fate.limit].continuum:
            look |= {"mec": ink(), "mew": 1, "ms": marker_size(1.2), "clip_on": False, "zorder": 4}
            ax.plot(*points[total + fate.limit], **look)
    finish(ax, "Where each start ends", *captions, keys=keys, heading=label)


def _project(ax: Axes, found: Forecast, profiles: Floats) -> tuple[Floats, list[str]]:
    """Set the axes up, and place flat profiles on them. The starts come first."""
    game = found.game
    mixtures = by_player(profiles, game.shape)
    ends = by_player(np.tile(found._seen.profiles, 1 + found.self_play), game.shape)
    # Rounding lets the earlier of two strategies win a tie.
    ranks = [np.argsort(-each.std(axis=0).round(2), kind="stable") for each in ends]
    movers = [i for i in range(1 if found.self_play else game.players) if game.shape[i] > 1] or [0]
    first = movers[0]
    if len(movers) == 1 and game.shape[first] > 2:
        shown = [0, 1] if game.shape[first] == 3 else sorted(ranks[first][:2])
        draw_triangle(ax, game, first, shown)
        return in_triangle(mixtures[first][:, shown]), []
    draw_square(ax)
    sides = [mixtures[i][:, ranks[i][0]] for i in movers[:2]]
    names = [f"P({strategy_name(game, i, ranks[i][0])})" for i in movers[:2]]
    if len(movers) == 1:
        last = ends[first][:, ranks[first][0]]
        up = np.concatenate([last, sides[0][len(last) :]])
        return np.column_stack([sides[0], up]), [f"start: {names[0]}", f"end: {names[0]}"]
    captions = [f"{player_name(game, i)}: {name}" for i, name in zip(movers, names, strict=False)]
    return np.column_stack(sides), captions


def draw_shares(ax: Axes, found: Forecast, fates: list[Fate]) -> None:
    """A bar for each fate. A limit's has its interval, if the starts were drawn at random."""
    total, title = len(found._reached), "Share of the starts"
    for row, fate in enumerate(fates):
        ax.barh(row, len(fate.runs) / total, 0.45, alpha=0.7)  # The interval must show on black.
        # Above its bar, a long name takes no room from the axes.
        ax.text(0.005, row - 0.27, fate.name, va="bottom")
        if fate.limit is not None and not np.isnan((limit := found._limits[fate.limit]).share_low):
            ax.plot([limit.share_low, limit.share_high], [row, row], "|-", c=ink(), clip_on=False)
            title = "Share of the starts, with 95% intervals"
    keep_plain(ax.texts)
    ax.set(xlim=(0, 1), ylim=(max(len(fates), 4) - 0.5, -0.7), yticks=[])
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    finish(ax, title)
