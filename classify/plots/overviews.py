"""Whole pages of pictures, as `--plot` writes them: of a run, a forecast and a sweep."""

import numpy as np
from matplotlib.figure import Figure
from pandas import DataFrame

from classify.dynamics.rules import rule_name
from classify.dynamics.run import Run, require_run, step_text
from classify.dynamics.simulation import simulate
from classify.errors import OptionError
from classify.forecasting.one_forecast import Forecast
from classify.games.graphical import AnyGame, shape_of
from classify.games.numbers import by_player, number_text
from classify.plots import series, sweep_plots, time_plots
from classify.plots.basins import draw_basins, draw_shares, fates_of
from classify.plots.figures import keep_plain, literal, new_figure, style
from classify.plots.orbit_plots import plot_cloud, plot_orbit
from classify.plots.sign_map import plot_sign_map
from classify.plots.sweep_axes import check_table, groups, is_numeric, parameters, setting_text
from classify.reports.forecast_explanation import heading, tally
from classify.reports.text import about, player_name
from classify.verdict.certify import Result, certify

# With fewer values of its one number, a sweep over rules is a comparison, and no diagram.
_FINE = 20
_MOST_PANELS = 36
# A forecast's run is drawn for at least, and at most, this many steps.
_REPLAYED_STEPS = (1000, 10_000)
_LEARNING = ("rule", "regularizer", "step", "memory_loss", "self_play")


def overview_figure(run: Run, result: Result | None = None) -> Figure:
    """A Figure of a run's strategies, orbit, sign map, log-volume, nearby orbits and cloud.

    Where no verdict speaks of the run, the Nash gap takes the place of the sign map. Without the
    tangent map, a second player's strategies take the place of the log-volume.

    Parameters
    ----------
    run : Run
    result : Result, optional
        By default, the game is certified for the run's region and regularizer.

    Examples
    --------
    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), steps=100, memory_loss=0.1)
    >>> print(overview_figure(run).get_suptitle())
    Game (2×2): no verdict applies with memory loss
    MWU, step size ε = 0.01, memory loss α = 0.1
    """
    require_run(run)
    series.check_same_subject([run], result)
    if series.why_verdict_is_silent(run):
        result = None
    elif result is None:
        result = certify(run.game, delta=run.delta, regularizer=run.regularizer)
    first, second = series.players_with_a_choice_first(run.game)[:2]
    with style():
        figure = new_figure(12, 8)
        top, bottom = figure.subplots(2, 3, gridspec_kw={"hspace": 0.06})
        time_plots.plot_strategies(run, first, top[0])
        plot_orbit(run, first, top[1])
        if result is None:
            time_plots.plot_nash_gap(run, top[2])
        else:
            plot_sign_map(result, top[2])
        if run.log_volume is None:
            time_plots.plot_strategies(run, second, bottom[0])
        else:
            time_plots.plot_log_volume(run, result, bottom[0])
        time_plots.plot_divergence(run, bottom[1])
        plot_cloud(run, bottom[2])
        figure.suptitle(_heading(run, result), linespacing=1.5)
    return figure


def _heading(run: Run, result: Result | None) -> str:
    name = literal(run.game.name or "", 50) or "Game"
    shape = literal(shape_of(run.game).replace("x", "×"), 30)
    finding, caveat = series.why_verdict_is_silent(run), None
    if result is not None:
        delta = number_text(run.delta) if run.delta.denominator < 10**8 else about(run.delta)
        finding = f"{result.verdict} on the region where all probabilities are ≥ {delta}"
        caveat = series.why_step_is_uncovered(run, result)
        if caveat is None and run.rule not in ("mwu", "omwu"):
            like = "MWU" if run._learner.rule.volume_sign > 0 else "OMWU"
            caveat = f"at small steps it changes volume as {like} does"
    rule = f"{rule_name(run.rule, run.regularizer)}, step size ε = {literal(step_text(run.step))}"
    if run.memory_loss:
        rule += f", memory loss α = {run.memory_loss:g}"
    return f"{name} ({shape}): {finding}\n{rule}{f': {caveat}' if caveat else ''}"


def forecast_figure(found: Forecast) -> Figure:
    """The shares and basins of the runs' ends, and a run to each of two; or four views of one."""
    fates = fates_of(found)
    settings = {name: getattr(found, name) for name in _LEARNING}
    settings |= {"steps": int(np.clip(found.steps or 0, *_REPLAYED_STEPS)), "tangent": False}
    starts = (by_player(found._starts[fate.runs[0]], found.game.shape) for fate in fates[:2])
    runs = [simulate(found.game, start=start, **settings) for start in starts]
    players = series.players_with_a_choice_first(found.game)[:2]
    with style():
        figure = new_figure(9, 7.5)
        top, bottom = figure.subplots(2, 2)
        if len(fates) == 1:
            plot_orbit(runs[0], ax=top[0])
            time_plots.plot_nash_gap(runs[0], top[1])
            shown = [(runs[0], fates[0], player) for player in players]
        else:
            draw_shares(top[0], found, fates)
            draw_basins(top[1], found, fates)
            shown = [(run, fate, players[0]) for run, fate in zip(runs, fates, strict=False)]
        for ax, (run, fate, player) in zip(bottom, shown, strict=True):
            # Stop a little past the step after which nothing is seen to change.
            profiles = np.hstack(run.strategies)
            moving = run.times[np.abs(profiles - profiles[-1]).max(axis=1) > 0.002]
            last = int(1.5 * moving.max(initial=10))
            time_plots.plot_strategies(run, player, ax, steps=last if last < run.steps else None)
            name = player_name(found.game, player)
            ax.set(title=f"One run: {fate.name}", ylabel=f"probability, for {name}")
        name, proven = literal(found.game_name or "Game"), literal(heading(found), 110)
        title = f"{name}\n{proven}\nseen: {tally(found)}"
        keep_plain([figure.suptitle(title, linespacing=1.5, size="medium")])
    return figure


def sweep_figure(table: DataFrame, game: AnyGame | None = None) -> Figure:
    """Bifurcation diagrams if one number varies, or else phases, in panels by other parameters."""
    check_table(table)
    names = parameters(table)
    numeric = [name for name in names if is_numeric(table, name)]
    counts = {name: len(groups(table, [name])) for name in names}
    one_number = len(numeric) == 1 and (names == numeric or counts[numeric[0]] >= _FINE)
    bifurcation = one_number and sweep_plots.has_late_orbits(table)
    drawn = numeric if bifurcation else sorted(names, key=lambda name: -counts[name])[:2]
    others = [name for name in names if name not in drawn]
    panels = groups(table, others)
    if len(panels) > _MOST_PANELS:
        raise OptionError(
            f"the picture would have {len(panels):,} panels, one for each {' and '.join(others)}; "
            f"the limit is {_MOST_PANELS}"
        )
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = -(-len(panels) // columns)
    with style():
        figure = new_figure(2.4 + 4 * columns, 0.8 + 3.4 * rows)
        for index, (values, members) in enumerate(panels.items(), 1):
            ax, part = figure.add_subplot(rows, columns, index), table.iloc[members]
            if bifurcation and sweep_plots.has_late_orbits(part):
                # Every panel shows the same strategy.
                strategy = sweep_plots.most_varied_strategy(table)
                sweep_plots.plot_bifurcation(part, ax, x=numeric[0], strategy=strategy, game=game)
            else:
                sweep_plots.plot_phases(part, ax)
            if others:
                ax.set_title(setting_text(others, values))
        if game is not None and game.name:
            figure.suptitle(literal(game.name))
    return figure
