"""All the pictures of one run, on one page."""

from typing import TYPE_CHECKING

from classify.dynamics.flat_games import by_player
from classify.dynamics.rules import rule_name
from classify.dynamics.run import Run, require_run, step_text
from classify.dynamics.simulation import simulate
from classify.forecasting.one_game import Forecast
from classify.forecasting.settings import start_profiles
from classify.games.graphical import shape_of
from classify.games.numbers import number_text
from classify.plots.captions import (
    CERTIFIED_RULES,
    check_same_subject,
    players_with_a_choice_first,
    why_step_is_uncovered,
    why_verdict_is_silent,
)
from classify.plots.figures import literal, new_figure, style
from classify.plots.orbit_plots import plot_cloud, plot_orbit
from classify.plots.play_plots import plot_nash_gap, plot_strategies
from classify.plots.sign_map import plot_sign_map
from classify.plots.time_plots import plot_divergence, plot_log_volume
from classify.verdict.certify import certify

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from classify.verdict.certify import Result


def overview_figure(run: Run, result: "Result | None" = None) -> "Figure":
    """Six panels: strategies, orbit, sign map, log-volume, nearby orbits and a cloud of starts.

    Without `result`, the game is certified for the run's region and regularizer. Where no verdict
    speaks of the run, the Nash gap takes the place of the sign map. Without the tangent map, a
    second player's strategies take the place of the log-volume.

    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), steps=100, memory_loss=0.1)
    >>> print(overview_figure(run).get_suptitle())
    Game (2×2): no verdict applies with memory loss
    MWU, step size ε = 0.01, memory loss α = 0.1
    """
    require_run(run)
    if result is not None:
        check_same_subject(run, result)
    if why_verdict_is_silent(run):
        result = None
    elif result is None:
        result = certify(run.game, delta=run.delta, regularizer=run.regularizer)
    first, second = players_with_a_choice_first(run.game)[:2]
    with style():
        figure = new_figure(12, 8)
        top, bottom = figure.subplots(2, 3, gridspec_kw={"hspace": 0.06})
        plot_strategies(run, first, top[0])
        plot_orbit(run, first, top[1])
        if result is None:
            plot_nash_gap(run, top[2])
        else:
            plot_sign_map(result, top[2])
        if run.log_volume is None:
            plot_strategies(run, second, bottom[0])
        else:
            plot_log_volume(run, result, bottom[0])
        plot_divergence(run, bottom[1])
        plot_cloud(run, bottom[2])
        figure.suptitle(_heading(run, result), linespacing=1.5)
    return figure


def _heading(run: Run, result: "Result | None") -> str:
    name = literal(run.game.name or "", 50) or "Game"
    shape = literal(shape_of(run.game).replace("x", "×"), 30)
    finding, caveat = why_verdict_is_silent(run), None
    if result is not None:
        delta = number_text(run.delta)
        if len(delta) > 10:
            delta = f"about {float(run.delta):.3g}"
        finding = f"{result.verdict} on the region where all probabilities are ≥ {delta}"
        caveat = why_step_is_uncovered(run, result) or _likeness(run)
    rule = f"{rule_name(run.rule, run.regularizer)}, step size ε = {literal(step_text(run.step))}"
    if run.memory_loss:
        rule += f", memory loss α = {run.memory_loss:g}"
    return f"{name} ({shape}): {finding}\n{rule}{f': {caveat}' if caveat else ''}"


def _likeness(run: Run) -> str | None:
    if run.rule in CERTIFIED_RULES:
        return None
    like = "MWU" if run._learner.rule.volume_sign > 0 else "OMWU"
    return f"at small steps it changes volume as {like} does"


def forecast_figure(found: Forecast) -> "Figure":
    """What `forecast --plot` draws for one game. The forecast must have at least one start."""
    start = start_profiles(found.game.shape, found._settings)[0]
    run = simulate(
        found.game,
        found.rule,
        found.regularizer,
        found.step,
        min(found.steps or 1, 20_000),
        [start] if found.self_play else by_player(start, found.game.shape),
        memory_loss=found.memory_loss,
        self_play=found.self_play,
    )
    return overview_figure(run)
