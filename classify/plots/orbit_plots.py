"""Where a run goes: its orbit among the mixtures, and a cloud round it in the dual space."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, SymLogNorm

from classify.dynamics.flat_games import by_player
from classify.dynamics.run import Run, require_run
from classify.dynamics.simulation import cloud_offsets
from classify.errors import OptionError, whole_number
from classify.games.graphical import AnyGame
from classify.games.numbers import Floats
from classify.plots import series as shared
from classify.plots.figures import (
    GREY,
    drawing_on,
    finish,
    ink,
    keep_plain,
    line_width,
    marker_size,
    setting,
)
from classify.plots.series import Labels, Runs, Series, players_with_a_choice_first, strategy_name
from classify.reports.text import player_name

_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_MOST_POINTS = 20_000
# By default a cloud stops early rather than take more than a few seconds.
_CLOUD_OPERATIONS = 3_000_000_000
_CLOUD_NUMBERS = 2**20


class _View(NamedTuple):
    """Each run's points in the plane, and the region's corners there, if it is to be drawn."""

    paths: list[Floats]
    region: Floats | None
    # Whether some strategies are not shown, through which an orbit can leave the region unseen.
    projected: bool
    captions: tuple[str, str, str]


def plot_orbit(
    run: Runs,
    player: int | None = None,
    ax: Axes | None = None,
    *,
    color: Any = None,
    label: Labels = None,
) -> Axes:
    """Draw the orbit, and the region if a verdict speaks of the run.

    A player with three strategies is drawn in a triangle. Of more, it shows the two that vary most
    and the sum of the rest. A player with two is drawn in a square, against another player or, in
    self-play, against the next recorded step. An orbit can therefore leave the region unseen,
    through a player or a strategy that is not drawn.

    Parameters
    ----------
    run, player, ax, color, label
        As in `plot_strategies`. One run with no colour and no label darkens with time.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from classify import Game, simulate_many
    >>> runs = simulate_many(Game.zero_sum([[1, -1], [-1, 1]]), steps=500, starts=2)
    >>> plot_orbit(runs, label=["Ann", "Bo"]).get_xlabel()
    'player 1: P(strategy 1)'
    """
    runs = shared.listed_runs(run)
    game, order = runs[0].game, players_with_a_choice_first(runs[0].game)
    player = order[0] if player is None else shared.checked_index("player", player, game.players)
    if len({(each.game.shape, each.self_play and game.shape[0] == 2) for each in runs}) > 1:
        raise OptionError("to share this plot, runs must agree in their games' shape and self-play")
    with drawing_on(ax) as ax:
        if game.shape[player] >= 3:
            view = _triangle(ax, runs, player)
        else:
            ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1])
            ax.spines[:].set_visible(True)
            other = next(each for each in order if each != player)
            view = _return_map(runs) if runs[0].self_play else _square(runs, (player, other))
        for series, points in zip(
            shared.series_of(ax, runs, color, label), view.paths, strict=True
        ):
            _draw_path(ax, points, series)
        one_region = len({each.delta for each in runs}) == 1
        if (
            view.region is not None
            and one_region
            and not all(map(shared.why_verdict_is_silent, runs))
        ):
            shared.draw_region(ax, view.region, "region, projected" if view.projected else "region")
        marks: dict[str, Any] = {"color": ink(), "zorder": 4, "clip_on": False, "linestyle": ""}
        starts, ends = (np.array([path[row] for path in view.paths]).T for row in (0, -1))
        hollow = ax.get_facecolor()
        ax.plot(*starts, marker="o", mfc=hollow, ms=marker_size(0.7), label="start", **marks)
        ax.plot(*ends, marker="s", ms=marker_size(0.55), label="end", **marks)
        ax.set_aspect("equal")
        finish(ax, *view.captions)
    return ax


def _most_varied(runs: list[Run], player: int, count: int) -> list[int]:
    """The strategies whose probabilities range the widest, in their own order."""
    if runs[0].game.shape[player] <= count + 1:
        return list(range(count))
    ranges = sum(np.ptp(run.strategies[player], axis=0) for run in runs)
    return sorted(np.argsort(-ranges, kind="stable")[:count])


def _triangle(ax: Axes, runs: list[Run], player: int) -> _View:
    game, delta = runs[0].game, float(runs[0].delta)
    count, shown = game.shape[player], _most_varied(runs, player, 2)
    if ax.texts and count > 3:
        raise OptionError("runs with over three strategies share a triangle only as one list")
    draw_triangle(ax, game, player, shown)
    paths = [in_triangle(run.strategies[player][:, shown]) for run in runs]
    corners = delta * np.array([1, 1, count - 2]) + (1 - count * delta) * np.eye(3)
    captions = f"Orbit of {player_name(game, player)}", "", ""
    return _View(paths, corners @ _TRIANGLE, count > 3, captions)


def in_triangle(pairs: Floats) -> Floats:
    """The points at which two strategies have these probabilities."""
    return np.asarray(np.column_stack([pairs, 1 - pairs.sum(axis=1)]) @ _TRIANGLE)


def draw_triangle(ax: Axes, game: AnyGame, player: int, shown: list[int]) -> None:
    """The simplex of two strategies and the rest, with a name at each vertex."""
    count, names = game.shape[player], [strategy_name(game, player, each) for each in shown]
    names.append(strategy_name(game, player, 2) if count == 3 else f"the other {count - 2:,}")
    # The two names below run towards each other, so long ones take a line each.
    if len(names[0] + names[1]) > 20:
        names = [f"↖ {names[0]}", f"\n{names[1]} ↗", names[2]]
    places = ((-4, -5, "left", "top"), (4, -5, "right", "top"), (0, 5, "center", "bottom"))
    if not ax.texts:
        for name, vertex, (across, up, ha, va) in zip(names, _TRIANGLE, places, strict=True):
            ax.annotate(
                name, vertex, (across, up), textcoords="offset points", ha=ha, va=va, size="small"
            )
        keep_plain(ax.texts)
    ax.fill(*_TRIANGLE.T, fill=False, lw=setting("axes.linewidth"), edgecolor=GREY, zorder=1.5)
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.03, 1.05), aspect="equal")
    ax.set_axis_off()


def _square(runs: list[Run], players: tuple[int, int]) -> _View:
    game, delta = runs[0].game, float(runs[0].delta)
    shown = [(player, _most_varied(runs, player, 1)[0]) for player in players]
    paths = [np.column_stack([run.strategies[i][:, j] for i, j in shown]) for run in runs]
    across, up = (f"{player_name(game, i)}: P({strategy_name(game, i, j)})" for i, j in shown)
    right, top = (1 - (game.shape[player] - 1) * delta for player in players)
    region = np.array([[delta, delta], [right, delta], [right, top], [delta, top]])
    return _View(paths, region, game.shape[players[1]] > 2, ("Orbit", across, up))


def _return_map(runs: list[Run]) -> _View:
    """In self-play the square's two sides are equal, so the second shows the next step."""
    paths = []
    for run in runs:
        shares = run.strategies[0][:, 0]
        # The last recorded step can follow sooner than the others.
        even = np.diff(run.times) == run.times[1]
        paths.append(np.column_stack([shares[:-1], shares[1:]])[even])
    name = f"P({strategy_name(runs[0].game, 0, 0)})"
    return _View(paths, None, False, ("Orbit in self-play", name, "at the next record"))


def _draw_path(ax: Axes, points: Floats, series: Series) -> None:
    run = series.run
    turn = shared.logarithmic_from(run)
    norm = SymLogNorm(turn, shared.SMOOTH_TURN, 0, run.steps) if turn else Normalize(0, run.steps)
    # Evenly along the scale of colours, so that a short stay keeps its share of the points.
    wanted = np.rint(norm.inverse(np.linspace(0, 1, _MOST_POINTS)))
    rows = np.unique(np.searchsorted(run.times, wanted).clip(max=len(points) - 1))
    points, times = points[rows], run.times[rows]
    # Lines between distant points would cross places where the orbit never was.
    dotted = len(points) < 2 or np.abs(np.diff(points, axis=0)).max() > 0.1
    width, dot = line_width(0.5), marker_size(0.3)
    if series.color is not None:
        look: dict[str, Any] = {"ls": "", "marker": "o", "ms": dot, "mew": 0} if dotted else {}
        ax.plot(*points.T, color=series.color, lw=width, label=series.label, **look)
        return
    # Viridis darkens evenly in grey too; its lightest end is lost on white.
    colors = ListedColormap(colormaps[setting("image.cmap")](np.linspace(0.85, 0, 64)))
    shading: dict[str, Any] = {"cmap": colors, "norm": norm, "rasterized": True}
    path: Any
    if dotted:
        path = ax.scatter(
            points[:, 0], points[:, 1], c=times, s=dot**2, lw=0, zorder=3.5, **shading
        )
    else:
        segments: Any = np.stack([points[:-1], points[1:]], axis=1)
        path = LineCollection(segments, array=times[1:], lw=width, capstyle="round", **shading)
        ax.add_collection(path)
    bar = ax.figure.colorbar(path, cax=ax.inset_axes((1.05, 0.1, 0.04, 0.8)))
    bar.set_label(shared.label_steps(bar.ax.yaxis, run.steps, turn))


def plot_cloud(
    run: Run,
    ax: Axes | None = None,
    *,
    count: int = 300,
    radius: float = 0.01,
    steps: int | None = None,
    seed: int = 0,
    color: Any = None,
    label: str | None = None,
) -> Axes:
    """Draw a cloud of orbits that start near a run in the dual space, at four times.

    Each point is an offset from the run, in one cumulative payoff of each of two players, or in
    self-play in two of the one player's.

    Parameters
    ----------
    run : Run
        What `simulate` returns.
    ax : Axes, optional
        Where to draw. By default, a new figure from pyplot.
    count, radius, seed
        The starts are `count` random points at the distance `radius` from the run's.
    steps : int, optional
        The last of the four times. By default the run's last, or an earlier one if that is slow.
    color, label : optional
        The clouds are ever paler shades of `color`, and `label` stands above the legend.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), step=0.1, steps=200)
    >>> plot_cloud(run, count=20).get_legend_handles_labels()[1]
    ['step 0', 'step 50', 'step 100', 'step 200']
    """
    require_run(run)
    count = whole_number("count", count, least=1)
    if steps is None:
        count = min(count, max(_CLOUD_NUMBERS // sum(run.game.shape), 10))
        affordable = _CLOUD_OPERATIONS // (count * run._learner.operations(tangent=False))
        steps = min(run.steps, max(int(float(f"{affordable:.1g}")), 3))
    last = whole_number("steps", steps, least=1)
    times = np.unique([0, min(last // 4, run.left_region or last), last // 2, last])
    offsets = by_player(cloud_offsets(run, times, count, radius, seed), run.game.shape)
    if run.self_play and run.game.shape[0] > 1:
        shown = [(0, strategy) for strategy in _most_varied([run], 0, 2)]
    else:
        shown = [
            (i, _most_varied([run], i, 1)[0]) for i in players_with_a_choice_first(run.game)[:2]
        ]
    across, up = (offsets[player][..., strategy] for player, strategy in shown)
    spreads = np.hypot(across, up).mean(axis=0)
    with drawing_on(ax) as ax:
        for index, time in enumerate(times):
            ax.scatter(
                across[:, index],
                up[:, index],
                s=marker_size(0.4) ** 2,
                marker="os^D"[index],
                color=shared.next_color(ax) if color is None else shared.checked_color(color),
                alpha=None if color is None else 1 - index / len(times),
                linewidths=0,
                # The smaller cloud lies on top.
                zorder=2 + (spreads > spreads[index]).sum() / 10,
                label=f"step {time:,}",
            )
        # One scale on both axes, or a round cloud would look stretched.
        reach = 1.08 * np.abs([across, up]).max() or radius
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        ax.locator_params(nbins=3, steps=[1, 2, 5, 10], symmetric=True)
        names = (f"{player_name(run.game, i)}: {strategy_name(run.game, i, j)}" for i, j in shown)
        finish(ax, "Dual offsets", *names, heading=label)
    return ax
