"""Plots of a run against time."""

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from classify.dynamics.divergence import precision_drift, twin_distance
from classify.dynamics.run import Run, rule_name
from classify.errors import OptionError
from classify.games.numbers import Floats, nearest_float
from classify.reporting.captions import checked_player, legend_below, player_name, strategy_name
from classify.reporting.figures import BLACK, GREY, SKY, VERMILION, axes_or_new, line_style, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from classify.result import Result

_MOST_NAMED = 6


def plot_strategies(run: Run, player: int = 0, ax: "Axes | None" = None) -> "Axes":
    """One player's probabilities over time. Of many strategies, the most played are named."""
    player = checked_player(run.game, player)
    mixtures = run.strategies[player]
    by_use = np.argsort(-mixtures.mean(axis=0), kind="stable")
    named = len(by_use) if len(by_use) <= _MOST_NAMED else _MOST_NAMED - 1
    with style():
        ax = axes_or_new(ax)
        for index, strategy in enumerate(sorted(by_use[:named])):
            label = strategy_name(run.game, player, strategy)
            ax.plot(run.times, mixtures[:, strategy], label=label, **line_style(index))
        if len(rest := by_use[named:]):
            label = f"largest of the other {len(rest):,}"
            ax.plot(run.times, mixtures[:, rest].max(axis=1), color=GREY, lw=0.7, label=label)
        ax.set_ylim(-0.02, 1.02)
        _finish(ax, run, f"Strategies of {player_name(run.game, player)}", "probability", 4)
    return ax


def plot_log_volume(run: Run, result: "Result | None" = None, ax: "Axes | None" = None) -> "Axes":
    """Measured log-volume beside the prediction ±ε² Σ C, and the bound that `result` certifies.

    The bound is half the rate times ε² a step. It holds for small steps and inside the region, so
    it is drawn only until the orbit leaves.
    """
    measured = _measured(run.log_volume)
    if result is not None:
        _check_same_subject(run, result)
    with style():
        ax = axes_or_new(ax)
        ax.plot(run.times, measured, label="measured", linewidth=3, color=SKY)
        label = f"predicted, {'−' if run.rule == 'omwu' else ''}ε² Σ C"
        ax.plot(run.times, run.predicted_log_volume(), "--", label=label, color=BLACK, lw=1)
        if result is not None:
            _draw_bound(ax, run, result)
        if np.abs(measured).max() < 1e-9:
            # Magnified, rounding would look like growth.
            ax.set_ylim(-1e-8, 1e-8)
        title = f"Volume under {rule_name(run.rule, run.regularizer)}"
        _finish(ax, run, title, "log-volume in the dual space", 2)
    return ax


def plot_exponents(run: Run, ax: "Axes | None" = None) -> "Axes":
    """The finite-time Lyapunov exponents of the run so far, which show whether they settle."""
    history, times = _measured(run.exponent_history)[1:], run.times[1:]
    with style():
        ax = axes_or_new(ax)
        ax.plot(times, history[:, 0], label="largest", **line_style(0))
        ax.plot(times, history[:, -1], label="smallest", **line_style(1))
        for index, line in enumerate(
            ax.plot(times, history[:, 1:-1]) if history.shape[1] > 2 else []
        ):
            line.set(color=GREY, linewidth=0.6, zorder=1, label="_" if index else "others")
        # The first steps swing widely, and would hide the rest.
        later = np.abs(history[len(history) // 10 :])
        if reach := later[np.isfinite(later)].max():
            ax.set_ylim(-1.3 * reach, 1.3 * reach)
        _finish(ax, run, "Finite-time Lyapunov exponents", "exponent, per step", 2)
    return ax


def plot_divergence(run: Run, ax: "Axes | None" = None, *, seed: int = 0) -> "Axes":
    """The dual distance from a run to its twin, and to the same run in float32."""
    curves = {
        "float32 against float64": precision_drift(run).dual,
        "twin started $10^{-9}$ away": twin_distance(run, 1e-9, seed).dual,
    }
    with style():
        ax = axes_or_new(ax)
        for index, (label, distance) in enumerate(curves.items()):
            shown = np.where(distance > 0, distance, np.nan)
            ax.plot(run.times, shown, label=label, **line_style(index))
        if any((distance > 0).any() for distance in curves.values()):
            ax.set_yscale("log")
        _finish(ax, run, "Distance between nearby orbits", "distance in the dual space", 1)
    return ax


def _measured(values: Floats | None) -> Floats:
    if values is None:
        raise OptionError("this plot needs the tangent map: simulate with tangent=True")
    return values


def _check_same_subject(run: Run, result: "Result") -> None:
    if (run.game, run.delta, run.regularizer) != (result.game, result.delta, result.regularizer):
        raise OptionError("the result and the run must have the same game, delta and regularizer")


def _draw_bound(ax: "Axes", run: Run, result: "Result") -> None:
    end = run.steps if run.left_region is None else run.left_region
    if not result.rate or not end or not result.verdict.endswith("chaotic"):
        return
    expands = result.verdict == f"{run.rule}-chaotic"
    reach = nearest_float(Fraction(result.rate) * Fraction(run.step) ** 2 * end / 2)
    ax.plot(
        [0, end],
        [0, reach if expands else -reach],
        color=VERMILION,
        marker="^" if expands else "v",
        markevery=[1],
        markersize=5,
        clip_on=False,
        label=f"certified {'floor' if expands else 'ceiling'}, small ε",
    )


def _finish(ax: "Axes", run: Run, title: str, quantity: str, columns: int) -> None:
    if run.left_region:
        ax.axvline(run.left_region, color=GREY, lw=1, ls=":", label="first leaves the region")
    ax.set(title=title, xlabel="step", ylabel=quantity, xlim=(0, run.steps))
    ax.locator_params(axis="x", nbins=5, integer=True)
    # As many columns as fit: a label takes about an inch and a half.
    inches = ax.bbox.width / ax.figure.dpi
    legend_below(ax, columns if inches > 4.5 else min(columns, 2))
