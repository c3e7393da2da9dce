"""How play goes over time: the strategies, the Nash gap and the regret."""

from typing import TYPE_CHECKING, Any

import numpy as np

from classify.dynamics.run import Run
from classify.errors import OptionError, whole_number
from classify.games.numbers import Floats
from classify.plots.captions import checked_player, player_name, strategy_name
from classify.plots.curves import Curve, draw_curves, finish_against_time, run_alone
from classify.plots.figures import drawing_on
from classify.plots.layout import panel_size
from classify.plots.series import Labels, Runs, listed_runs, series_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 6
# Lines that rise and fall by more than this, for each point of width, would fill a panel with ink.
_TRAVEL_A_POINT = 0.2
# A gap this much smaller than the largest is lost in rounding.
_PRECISION = 1e-16


def plot_strategies(
    run: Runs,
    player: int = 0,
    ax: "Axes | None" = None,
    *,
    steps: int | None = None,
    average: bool = False,
    color: Any = None,
    label: Labels = None,
) -> "Axes":
    """One player's probabilities up to `steps`, or with `average` their means so far.

    Of many strategies, the most played are named. By default `steps` is the run's, or as many as
    can be told apart. `run` may be a list, and `color` and `label` are one value or one a run.

    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), step=0.1, steps=500)
    >>> plot_strategies(run, average=True).get_title()
    'Average strategies of player 1'
    """
    runs = listed_runs(run)
    game = runs[0].game
    player = checked_player(game, player)
    if any((each.game.shape, each.game.labels) != (game.shape, game.labels) for each in runs):
        raise OptionError("to share this plot, the runs' games must have the same strategies")
    mixtures = [(each.average_strategies if average else each.strategies)[player] for each in runs]
    with drawing_on(ax) as ax:
        if steps is None:
            last = _legible_steps(runs, mixtures, _TRAVEL_A_POINT * panel_size(ax)[0])
        else:
            last = whole_number("steps", steps, least=1)
        rows = [np.searchsorted(each.times, last) + 1 for each in runs]
        mixtures = [each[:count] for each, count in zip(mixtures, rows, strict=True)]
        by_use = np.argsort(-np.vstack(mixtures).mean(axis=0), kind="stable")
        named, rest = np.split(by_use, [_MOST_NAMED - (len(by_use) > _MOST_NAMED)])
        all_series = series_of(ax, runs, color, label)
        for series, shares in zip(all_series, mixtures, strict=True):
            times = series.run.times[: len(shares)]
            curves = [
                Curve(strategy_name(game, player, j), times, shares[:, j]) for j in sorted(named)
            ]
            if len(rest):
                name = f"largest of {len(rest):,} others"
                curves.append(Curve(name, times, shares[:, rest].max(axis=1), minor=True))
            draw_curves(ax, series, curves)
        ax.set_ylim(-0.02, 1.02)
        title = (
            f"{'Average strategies' if average else 'Strategies'} of {player_name(game, player)}"
        )
        if any(count < len(each.times) for each, count in zip(runs, rows, strict=True)):
            title += f", to step {int(ax.dataLim.x1):,}"
        plain = average or steps is not None
        finish_against_time(ax, title, "probability", None if plain else run_alone(all_series))
    return ax


def _legible_steps(runs: list[Run], mixtures: list[Floats], most_travel: float) -> int:
    travels = (np.abs(np.diff(each, axis=0)).sum(axis=1).cumsum() for each in mixtures)
    crowded = [
        int(run.times[np.searchsorted(travel, most_travel) + 1])
        for run, travel in zip(runs, travels, strict=True)
        if travel[-1] > most_travel
    ]
    return min(crowded, default=max(run.steps for run in runs))


def plot_nash_gap(
    run: Runs,
    ax: "Axes | None" = None,
    *,
    average: bool = True,
    color: Any = None,
    label: Labels = None,
) -> "Axes":
    """The Nash gap of play at each step and, with `average`, that of its time average.

    The scale is logarithmic, so a gap of 0 lies below the axes. `run` may be a list, and `color`
    and `label` are one value or one a run.

    >>> from classify import Game, simulate
    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> runs = [simulate(pennies, rule, step=0.1, steps=500) for rule in ("mwu", "omwu")]
    >>> plot_nash_gap(runs, average=False).get_legend_handles_labels()[1]
    ['MWU', 'OMWU']
    """
    runs = listed_runs(run)
    with drawing_on(ax) as ax:
        for series in series_of(ax, runs, color, label):
            each = series.run
            curves = [Curve("current play", each.times, each.nash_gap)]
            if average:
                curves.append(Curve("time average", each.times, each.average_nash_gap))
            draw_curves(ax, series, curves)
        if (largest := ax.dataLim.y1) > 0:
            ax.set_yscale("log")
            ax.set_ylim(max(ax.dataLim.minposy, largest * _PRECISION) / 2, 2 * largest)
        finish_against_time(ax, "Nash gap", "gap, in payoff")
    return ax


def plot_regret(
    run: Runs,
    player: int | None = None,
    ax: "Axes | None" = None,
    *,
    color: Any = None,
    label: Labels = None,
) -> "Axes":
    """What the best fixed strategy would have gained so far, for one player or for each.

    Of more than six players, the largest regret is drawn. `run` may be a list, and `color` and
    `label` are one value or one a run.

    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), step=0.1, steps=500)
    >>> plot_regret(run).get_legend_handles_labels()[1]
    ['player 1', 'player 2']
    """
    runs = listed_runs(run)
    title = "Regret"
    with drawing_on(ax) as ax:
        for series in series_of(ax, runs, color, label):
            game, times, regret = series.run.game, series.run.times, series.run.regret
            players = range(game.players) if player is None else [checked_player(game, player)]
            curves = [Curve(player_name(game, i), times, regret[:, i]) for i in players]
            if player is not None:
                title = f"Regret of {curves[0].name}"
            elif len(curves) > _MOST_NAMED:
                title = "Largest regret of a player"
                curves = [Curve(f"of {len(curves):,} players", times, regret.max(axis=1))]
            draw_curves(ax, series, curves)
        finish_against_time(ax, title, "total, in payoff")
    return ax
