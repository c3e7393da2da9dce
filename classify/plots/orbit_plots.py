"""Where a run goes: its orbit among the mixtures, and a cloud round it in the dual space."""

from typing import Any

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, SymLogNorm

from classify.dynamics.run import Run, require_run
from classify.dynamics.simulation import cloud_offsets
from classify.errors import OptionError, whole_number
from classify.games.numbers import Floats, by_player
from classify.plots import series as shared
from classify.plots.figures import drawing_on, finish, ink, line_width, marker_size
from classify.plots.series import Labels, Runs, Series, players_with_a_choice_first, strategy_name
from classify.reports.text import player_name

_MOST_POINTS = 20_000
# By default a cloud stops early rather than take more than a few seconds.
_CLOUD_OPERATIONS = 3_000_000_000
_CLOUD_NUMBERS = 2**20

# Each run's points in the plane, and the title and labels of the axes.
_View = tuple[list[Floats], list[str]]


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

    The arguments are as in `plot_strategies`. One run with no colour or label darkens with time.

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
            paths, captions = _triangle(ax, runs, player)
        else:
            shared.draw_square(ax)
            pair = player, next(each for each in order if each != player)
            paths, captions = _return_map(runs) if runs[0].self_play else _square(ax, runs, pair)
        for series, points in zip(shared.series_of(ax, runs, color, label), paths, strict=True):
            _draw_path(ax, points, series)
        marks: dict[str, Any] = {"color": ink(), "zorder": 4, "clip_on": False}
        starts, ends = (np.array([path[row] for path in paths]).T for row in (0, -1))
        ax.plot(*starts, "o", mfc=ax.get_facecolor(), ms=marker_size(0.7), label="start", **marks)
        ax.plot(*ends, "s", ms=marker_size(0.55), label="end", **marks)
        finish(ax, *captions)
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
    shared.draw_triangle(ax, game, player, shown)
    corners = shared.in_triangle(delta + (1 - count * delta) * np.eye(3, 2))
    _draw_region(ax, runs, corners, count > 3)
    paths = [shared.in_triangle(run.strategies[player][:, shown]) for run in runs]
    return paths, [f"Orbit of {player_name(game, player)}"]


def _square(ax: Axes, runs: list[Run], players: tuple[int, int]) -> _View:
    game, delta = runs[0].game, float(runs[0].delta)
    right, top = (1 - (game.shape[player] - 1) * delta for player in players)
    corners = [[delta, delta], [right, delta], [right, top], [delta, top]]
    _draw_region(ax, runs, corners, game.players > 2 or game.shape[players[1]] > 2)
    shown = [(player, _most_varied(runs, player, 1)[0]) for player in players]
    paths = [np.column_stack([run.strategies[i][:, j] for i, j in shown]) for run in runs]
    names = (f"{player_name(game, i)}: P({strategy_name(game, i, j)})" for i, j in shown)
    return paths, ["Orbit", *names]


def _draw_region(ax: Axes, runs: list[Run], corners: Any, projected: bool) -> None:
    """An orbit can leave a `projected` region unseen, through a strategy that is not drawn."""
    if len({run.delta for run in runs}) == 1 and not all(map(shared.why_verdict_is_silent, runs)):
        shared.draw_region(ax, corners, "region, projected" if projected else "region")


def _return_map(runs: list[Run]) -> _View:
    """In self-play the square's two sides are equal, so the second shows the next step."""
    paths = []
    for run in runs:
        shares = run.strategies[0][:, 0]
        # The last recorded step can follow sooner than the others.
        even = np.diff(run.times) == run.times[1]
        paths.append(np.column_stack([shares[:-1], shares[1:]])[even])
    name = f"P({strategy_name(runs[0].game, 0, 0)})"
    return paths, ["Orbit in self-play", name, "at the next record"]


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
    colors = ListedColormap(colormaps[rcParams["image.cmap"]](np.linspace(0.85, 0, 64)))
    shading: dict[str, Any] = {"cmap": colors, "norm": norm, "rasterized": True}
    path: Any
    if dotted:
        path = ax.scatter(points[:, 0], points[:, 1], dot**2, times, lw=0, zorder=3.5, **shading)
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
    run, ax, color, label
        As in `plot_strategies`, for one run. The clouds are ever paler shades of `color`, and
        `label` heads the legend.
    count, radius, seed
        The starts are `count` random points at the distance `radius` from the run's.
    steps : int, optional
        The last of the four times. By default the run's last, or an earlier one if that is slow.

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
    shown = [(i, _most_varied([run], i, 1)[0]) for i in players_with_a_choice_first(run.game)[:2]]
    if run.self_play and run.game.shape[0] > 1:
        shown = [(0, strategy) for strategy in _most_varied([run], 0, 2)]
    across, up = (offsets[player][..., strategy] for player, strategy in shown)
    spreads = np.hypot(across, up).mean(axis=0)
    with drawing_on(ax) as ax:
        for index, time in enumerate(times):
            (dots,) = ax.plot(across[:, index], up[:, index], "os^D"[index], label=f"step {time:,}")
            # The smaller cloud lies on top.
            dots.set(ms=marker_size(0.4), mew=0, zorder=2 + (spreads > spreads[index]).sum() / 10)
            if color is not None:
                dots.set(color=shared.checked_color(color), alpha=1 - index / len(times))
        # One scale on both axes, or a round cloud would look stretched.
        reach = 1.08 * np.abs([across, up]).max() or radius
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        ax.locator_params(nbins=3, steps=[1, 2, 5, 10], symmetric=True)
        names = (f"{player_name(run.game, i)}: {strategy_name(run.game, i, j)}" for i, j in shown)
        finish(ax, "Dual offsets", *names, heading=label)
    return ax
