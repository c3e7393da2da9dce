"""Runs against time: how play goes, and how it stretches the dual space."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from classify.dynamics.run import Run
from classify.dynamics.simulation import precision_drift, twin_distance
from classify.errors import OptionError, whole_number
from classify.games.numbers import Array, Floats, nearest_float
from classify.plots import series as shared
from classify.plots.figures import GREY, SHARED_KEY, drawing_on, finish, ink, line_width
from classify.plots.series import Labels, Runs, Series, listed_runs, next_color, series_of
from classify.reports.text import player_name
from classify.verdict.certify import Result

_MOST_NAMED = 6
# Lines that rise and fall by more than this in all would fill a panel with ink.
_MOST_TRAVEL = 50
# A gap this much smaller than the largest is lost in rounding.
_PRECISION = 1e-16
# Dashes tell a run's curves apart where they share a colour, and in grey print.
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), "-.", (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)))
_PREDICTIONS = {1: "predicted, ε² Σ C", -1: "predicted, −ε² Σ C", 0: "predicted, 0"}


class _Curve(NamedTuple):
    """A quantity of one run. A `minor` one is thin and pale, and may have several columns."""

    name: str
    values: Array
    minor: bool = False


def plot_strategies(
    run: Runs,
    player: int = 0,
    ax: Axes | None = None,
    *,
    steps: int | None = None,
    average: bool = False,
    color: Any = None,
    label: Labels = None,
) -> Axes:
    """Draw one player's probabilities over time. Of many strategies, the most played are named.

    Parameters
    ----------
    run : Run or list of Run
        What `simulate` returns.
    player : int
        Counted from 0.
    ax : Axes, optional
        Where to draw, and what is returned. By default, new axes from pyplot.
    steps : int, optional
        The last step to draw. By default the run's, or fewer if its swings would blur together.
    average : bool
        Draw the mean of each probability so far.
    color, label : optional
        One value, or a list with one for each run. By default the legend names the runs by the
        settings in which they differ.

    Examples
    --------
    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), step=0.1, steps=500)
    >>> plot_strategies(run, average=True).get_title()
    'Average strategies of player 1'
    """
    runs = listed_runs(run)
    game = runs[0].game
    player = shared.checked_index("player", player, game.players)
    if any((each.game.shape, each.game.labels) != (game.shape, game.labels) for each in runs):
        raise OptionError("to share this plot, the runs' games must have the same strategies")
    mixtures = [(each.average_strategies if average else each.strategies)[player] for each in runs]
    last = longest = max(each.steps for each in runs)
    for each, shares in zip(runs, mixtures, strict=True):
        crowded = np.abs(np.diff(shares, axis=0)).sum(axis=1).cumsum() > _MOST_TRAVEL
        last = int(each.times[1:][crowded].min(initial=last))
    last = last if steps is None else whole_number("steps", steps, 1)
    rows = [np.searchsorted(each.times, last) + 1 for each in runs]
    mixtures = [each[:count] for each, count in zip(mixtures, rows, strict=True)]
    by_use = np.argsort(-np.vstack(mixtures).mean(axis=0), kind="stable")
    named, rest = np.split(by_use, [_MOST_NAMED - (len(by_use) > _MOST_NAMED)])
    names = {each: shared.strategy_name(game, player, each) for each in sorted(named)}
    with drawing_on(ax) as ax:
        all_series = series_of(ax, runs, color, label)
        for series, shares in zip(all_series, mixtures, strict=True):
            curves = [_Curve(name, shares[:, each]) for each, name in names.items()]
            if len(rest):
                largest = shares[:, rest].max(axis=1)
                curves.append(_Curve(f"top of {len(rest):,} others", largest, minor=True))
            _draw(ax, series, curves)
        ax.set_ylim(-0.02, 1.02)
        title = "Average strategies" if average else "Strategies"
        title += f" of {player_name(game, player)}"
        if steps is None and last < longest:
            title += f"\nto step {last:,}"
        alone = None if average or steps is not None else _alone(all_series)
        _finish(ax, title, "probability", alone)
    return ax


def plot_nash_gap(
    run: Runs,
    ax: Axes | None = None,
    *,
    average: bool = True,
    color: Any = None,
    label: Labels = None,
) -> Axes:
    """Draw the Nash gap at each step. The scale is logarithmic, so a gap of 0 lies below the axes.

    Parameters
    ----------
    run, ax, color, label
        As in `plot_strategies`.
    average : bool
        Also draw the gap of the time average of play.

    Examples
    --------
    >>> from classify import Game, simulate
    >>> runs = [simulate(Game.zero_sum([[1, 0], [0, 1]]), rule) for rule in ("mwu", "omwu")]
    >>> plot_nash_gap(runs, average=False).get_legend_handles_labels()[1]
    ['MWU', 'OMWU']
    """
    runs = listed_runs(run)
    with drawing_on(ax) as ax:
        for series in series_of(ax, runs, color, label):
            now, mean = series.run.nash_gap, series.run.average_nash_gap
            curves = [_Curve("current play", now), _Curve("time average", mean)]
            _draw(ax, series, curves if average else curves[:1])
        if (largest := ax.dataLim.y1) > 0:
            ax.set_yscale("log")
            ax.set_ylim(max(ax.dataLim.minposy, largest * _PRECISION) / 2, 2 * largest)
        _finish(ax, "Nash gap", "gap, in payoff")
    return ax


def plot_regret(
    run: Runs,
    player: int | None = None,
    ax: Axes | None = None,
    *,
    color: Any = None,
    label: Labels = None,
) -> Axes:
    """Draw what the best fixed strategy would have gained so far.

    Parameters
    ----------
    run, ax, color, label
        As in `plot_strategies`.
    player : int, optional
        Counted from 0. By default all are drawn or, of more than six, the largest regret.
    """
    runs, title = listed_runs(run), "Regret"
    with drawing_on(ax) as ax:
        for series in series_of(ax, runs, color, label):
            game, regret = series.run.game, series.run.regret
            curves = [_Curve(player_name(game, i), each) for i, each in enumerate(regret.T)]
            if player is not None:
                curves = [curves[shared.checked_index("player", player, game.players)]]
                title = f"Regret of {curves[0].name}"
            elif len(curves) > _MOST_NAMED:
                title = "Largest regret"
                curves = [_Curve(f"of {len(curves):,} players", regret.max(axis=1))]
            _draw(ax, series, curves)
        _finish(ax, title, "total, in payoff")
    return ax


def plot_log_volume(
    run: Runs,
    result: Result | None = None,
    ax: Axes | None = None,
    *,
    color: Any = None,
    label: Labels = None,
) -> Axes:
    """Draw the measured log-volume beside its prediction, ±ε² Σ C, and a verdict's bound.

    Parameters
    ----------
    run, ax, color, label
        As in `plot_strategies`. Nothing is predicted with memory loss or in self-play.
    result : Result, optional
        What `certify` returns for the run's game, region and regularizer. If it is chaotic, its
        bound is drawn for MWU and OMWU at a small step, until the orbit leaves the region.

    Examples
    --------
    >>> from classify import Game, certify, simulate
    >>> game = Game.zero_sum([[1, 0], [0, 1]])
    >>> plot_log_volume(simulate(game), certify(game)).get_legend_handles_labels()[1]
    ['measured', 'predicted, ε² Σ C', 'proven floor']
    """
    runs = listed_runs(run)
    volumes = [_measured(each.log_volume) for each in runs]
    shared.check_same_subject(runs, result)
    with drawing_on(ax) as ax:
        all_series = series_of(ax, runs, color, label)
        alone = _alone(all_series)
        for (each, own, name), measured in zip(all_series, volumes, strict=True):
            shade = next_color(ax) if own is None else own
            name = "measured" if alone else name
            ax.plot(each.times, measured, "-", color=shade, alpha=0.6, lw=line_width(2), label=name)
            if each._learner.predicts_volume:
                name = _PREDICTIONS[each._learner.rule.volume_sign] if alone else "predicted"
                look: dict[str, Any] = {"color": ink(), "lw": line_width(0.6), "gid": SHARED_KEY}
                ax.plot(each.times, each.predicted_log_volume(), "--", label=name, **look)
            if result is not None and result.rate and each.rule in ("mwu", "omwu"):
                _draw_bound(ax, each, result, measured, next_color(ax) if own is None else ink())
        ax.autoscale(axis="y")
        if not np.abs(ax.dataLim.intervaly).max() >= 1e-9:
            ax.set_ylim(-1e-8, 1e-8)  # Magnified, rounding would look like growth.
        _finish(ax, "Dual volume", "log-volume", alone)
    return ax


def _draw_bound(ax: Axes, run: Run, result: Result, measured: Floats, color: Any) -> None:
    """From the first step at which the rule has its lasting sign, to the end of the stay."""
    if shared.why_verdict_is_silent(run) or shared.why_step_is_uncovered(run, result):
        return
    exceptions = len(run._learner.rule.first_signs)
    row = np.searchsorted(run.times[:-1], exceptions)
    first, end = int(run.times[row]), run.steps if run.left_region is None else run.left_region
    if not exceptions <= first < end:
        return
    expands = result.verdict == f"{run.rule}-chaotic"
    side = "floor" if expands else "ceiling"
    # Two players' steps enter as ε₁ε₂, and more players have equal ones here.
    one, other = map(Fraction, np.resize(run.step, 2).tolist())
    reach = nearest_float(Fraction(result.rate or 0) * one * other * (end - first) / 2)
    shares = np.linspace(0, 1, 50)  # Many points, since time may be logarithmic.
    times = first + (end - first) * shares
    bound = measured[row] + (reach if expands else -reach) * shares
    name = f"proven {side}" if run.rule == "mwu" and result.max_step else f"{side} if ε is small"
    look: dict[str, Any] = {"color": color, "lw": line_width(0.7), "gid": SHARED_KEY}
    ax.plot(times, bound, "-^" if expands else "-v", markevery=[-1], label=name, **look)


def plot_exponents(
    run: Runs, ax: Axes | None = None, *, color: Any = None, label: Labels = None
) -> Axes:
    """Draw the Lyapunov exponents of the run so far, to show whether they level off.

    The arguments are as in `plot_strategies`. Several or labelled runs show only the largest.
    """
    runs = listed_runs(run)
    histories = [_measured(each.exponent_history)[1:] for each in runs]
    with drawing_on(ax) as ax:
        all_series = series_of(ax, runs, color, label)
        alone = _alone(all_series)
        shown = [0.0, *(np.divide(ax.get_ylim(), 1.3) if ax.lines else ())]
        for series, history in zip(all_series, histories, strict=True):
            curves = [_Curve("largest", history[:, 0])]
            if alone:
                curves.append(_Curve("smallest", history[:, -1]))
            if alone and history.shape[1] > 2:
                curves.append(_Curve("others", history[:, 1:-1], minor=True))
            _draw(ax, series, curves, first=1)
            # The first steps swing widely, and would hide the rest.
            first = 0 if alone and shared.logarithmic_from(alone) else len(history) // 10
            later = history[first:, : None if alone else 1]
            finite = later[np.isfinite(later)]
            shown += [finite.min(initial=0), finite.max(initial=0)]
        if spread := np.ptp(shown):
            ax.set_ylim(min(1.3 * min(shown), -spread / 20), max(1.3 * max(shown), spread / 20))
        _finish(ax, "Exponents so far" if alone else "Largest exponent", "per step", alone)
    return ax


def plot_divergence(
    run: Runs, ax: Axes | None = None, *, seed: int = 0, color: Any = None, label: Labels = None
) -> Axes:
    """Draw the distance from a run to a twin that starts 1e-9 away, and to the run in float32.

    The first is in the dual space. The second is the largest so far between the mixtures, because
    cumulative payoffs gather rounding error even where play rests.

    Parameters
    ----------
    run, ax, color, label
        As in `plot_strategies`.
    seed : int
        Draws the direction in which the twin starts.
    """
    runs = listed_runs(run)
    with drawing_on(ax) as ax:
        all_series = series_of(ax, runs, color, label)
        for series in all_series:
            twin = twin_distance(series.run, 1e-9, seed).dual
            drift = np.maximum.accumulate(precision_drift(series.run).strategies)
            named = {"twin, in the dual space": twin, "float32 mixtures, most so far": drift}
            shown = {name: np.where(each > 0, each, np.nan) for name, each in named.items()}
            _draw(ax, series, [_Curve(name, each) for name, each in shown.items()])
            # A curve that is 0 at the end would leave the axis of steps too short.
            ax.update_datalim([(series.run.steps, 0)], updatey=False)
        if ax.dataLim.y1 > 0:
            ax.set_yscale("log")
        _finish(ax, "Nearby orbits", "distance", _alone(all_series))
    return ax


def _measured(values: Floats | None) -> Floats:
    if values is None:
        raise OptionError("this plot needs the tangent map: simulate with tangent=True")
    return values


def _alone(all_series: Sequence[Series]) -> Run | None:
    """The run, unless it is one of several. A label is a sign that others may follow."""
    return all_series[0].run if len(all_series) == 1 and all_series[0].label is None else None


def _draw(ax: Axes, series: Series, curves: Sequence[_Curve], first: int = 0) -> None:
    """From the run's `first` record. Each curve has its own colour, unless the run has one."""
    for index, curve in enumerate(curves):
        look: dict[str, Any] = {"linestyle": _DASHES[index % len(_DASHES)]}
        if curve.minor:
            look = {"linestyle": "-", "linewidth": line_width(0.4), "alpha": 0.6, "zorder": 1.5}
        color = series.color
        if color is None:
            color = GREY if curve.minor else next_color(ax)
        times = series.run.times[first : first + len(curve.values)]
        line, *_ = ax.plot(times, curve.values, color=color, **look)
        line.set_label(curve.name if series.color is None else series.label if index == 0 else None)
        if series.color is not None and len(curves) > 1:
            ax.plot([], [], color=ink(), label=curve.name, gid=SHARED_KEY, **look)


def _finish(ax: Axes, title: str, quantity: str, alone: Run | None = None) -> None:
    """Fit the axis of steps to all that is drawn. A run `alone` has its stay shaded."""
    last = int(max(ax.dataLim.x1, 1))
    turn = shared.logarithmic_from(alone) if alone and last == alone.steps else None
    if alone and (stay := alone.left_region) and not shared.why_verdict_is_silent(alone):
        ax.axvspan(0, min(stay, last), color=(GREY, 0.18), lw=0, zorder=0, label="in the region")
    if turn:
        ax.set_xscale("symlog", linthresh=turn, linscale=shared.SMOOTH_TURN)
    elif ax.get_xscale() == "symlog":
        ax.set_xscale("linear")
    ax.set_xlim(0, last)
    finish(ax, title, shared.label_steps(ax.xaxis, last, turn), quantity)
