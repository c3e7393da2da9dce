"""How a run stretches the dual space over time: volume, exponents and nearby orbits."""

from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from classify.dynamics.run import Run
from classify.dynamics.simulation import precision_drift, twin_distance
from classify.errors import OptionError
from classify.games.numbers import Floats, nearest_float
from classify.plots.captions import (
    CERTIFIED_RULES,
    check_same_subject,
    why_step_is_uncovered,
    why_verdict_is_silent,
)
from classify.plots.curves import (
    Curve,
    draw_curves,
    finish_against_time,
    logarithmic_from,
    run_alone,
)
from classify.plots.figures import drawing_on, ink, line_width, marker_size, next_color
from classify.plots.layout import SHARED_KEY
from classify.plots.series import Labels, Runs, listed_runs, series_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from classify.verdict.certify import Result

_PREDICTIONS = {1: "predicted, ε² Σ C", -1: "predicted, −ε² Σ C", 0: "predicted, 0"}


def plot_log_volume(
    run: Runs,
    result: "Result | None" = None,
    ax: "Axes | None" = None,
    *,
    color: Any = None,
    label: Labels = None,
) -> "Axes":
    """Measured log-volume beside the prediction ±ε² Σ C, and the bound that `result` certifies.

    Nothing is predicted with memory loss or in self-play. The bound is half the rate times ε² a
    step. It is drawn only for MWU and OMWU, plain or with another regularizer, at a small step and
    until the orbit leaves the region. `run` may be a list, and `color` and `label` are one value
    or one a run.

    >>> from classify import Game, certify, simulate
    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> ax = plot_log_volume(simulate(pennies, steps=500), certify(pennies))
    >>> ax.get_legend_handles_labels()[1]
    ['measured', 'predicted, ε² Σ C', 'certified floor, small ε']
    """
    runs = listed_runs(run)
    volumes = [_measured(each.log_volume) for each in runs]
    if result is not None:
        for each in runs:
            check_same_subject(each, result)
    with drawing_on(ax) as ax:
        all_series = series_of(ax, runs, color, label)
        alone = run_alone(all_series)
        for (each, own, name), measured in zip(all_series, volumes, strict=True):
            shade = next_color(ax) if own is None else own
            name = "measured" if alone else name
            ax.plot(each.times, measured, "-", color=shade, alpha=0.6, lw=line_width(2), label=name)
            if each._learner.predicts_volume:
                name = _PREDICTIONS[each._learner.rule.volume_sign] if alone else "predicted"
                predicted = each.predicted_log_volume()
                look: dict[str, Any] = {"color": ink(), "lw": line_width(0.6), "gid": SHARED_KEY}
                ax.plot(each.times, predicted, "--", label=name, **look)
            if result is not None and _is_certified(each, result):
                _draw_bound(ax, each, result, measured, next_color(ax) if own is None else ink())
        ax.autoscale(axis="y")
        if not np.abs(ax.dataLim.intervaly).max() >= 1e-9:
            # Magnified, rounding would look like growth.
            ax.set_ylim(-1e-8, 1e-8)
        finish_against_time(ax, "Dual volume", "log-volume", alone)
    return ax


def plot_exponents(
    run: Runs, ax: "Axes | None" = None, *, color: Any = None, label: Labels = None
) -> "Axes":
    """The finite-time Lyapunov exponents of the run so far, which show whether they settle.

    `run` may be a list, and `color` and `label` are one value or one a run. Of runs that are
    several or labelled, only the largest exponent is drawn.

    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), steps=500)
    >>> plot_exponents(run).get_legend_handles_labels()[1]
    ['largest', 'smallest', 'others']
    """
    runs = listed_runs(run)
    histories = [_measured(each.exponent_history)[1:] for each in runs]
    with drawing_on(ax) as ax:
        all_series = series_of(ax, runs, color, label)
        alone = run_alone(all_series)
        shown = [0.0, *(np.divide(ax.get_ylim(), 1.3) if ax.lines else ())]
        for series, history in zip(all_series, histories, strict=True):
            times = series.run.times[1:]
            curves = [Curve("largest", times, history[:, 0])]
            if alone:
                curves.append(Curve("smallest", times, history[:, -1]))
            if alone and history.shape[1] > 2:
                curves.append(Curve("others", times, history[:, 1:-1], minor=True))
            draw_curves(ax, series, curves)
            # The first steps swing widely, and would hide the rest.
            first = 0 if alone and logarithmic_from(alone) else len(history) // 10
            later = history[first:, : None if alone else 1]
            finite = later[np.isfinite(later)]
            shown += [finite.min(initial=0), finite.max(initial=0)]
        if spread := np.ptp(shown):
            ax.set_ylim(min(1.3 * min(shown), -spread / 20), max(1.3 * max(shown), spread / 20))
        title = "Finite-time exponents" if alone else "Largest exponent"
        finish_against_time(ax, title, "per step", alone)
    return ax


def plot_divergence(
    run: Runs, ax: "Axes | None" = None, *, seed: int = 0, color: Any = None, label: Labels = None
) -> "Axes":
    """The distance from a run to a twin that starts 1e-9 away, and to the same run in float32.

    The first is in the dual space, and `seed` draws its direction. The second is the largest so far
    between the mixtures: cumulative payoffs would show the rounding that they gather even where
    play rests. `run` may be a list, and `color` and `label` are one value or one a run.

    >>> from classify import Game, simulate
    >>> plot_divergence(simulate(Game.zero_sum([[1, -1], [-1, 1]]), steps=500)).get_yscale()
    'log'
    """
    runs = listed_runs(run)
    with drawing_on(ax) as ax:
        all_series = series_of(ax, runs, color, label)
        for series in all_series:
            drift = np.maximum.accumulate(precision_drift(series.run).strategies)
            distances = {
                "twin, in the dual space": twin_distance(series.run, 1e-9, seed).dual,
                "float32 mixtures, most so far": drift,
            }
            curves = [
                Curve(name, series.run.times, np.where(distance > 0, distance, np.nan))
                for name, distance in distances.items()
            ]
            draw_curves(ax, series, curves)
            # A curve that is 0 at the end would leave the axis of steps too short.
            ax.update_datalim([(series.run.steps, 0)], updatey=False)
        if ax.dataLim.y1 > 0:
            ax.set_yscale("log")
        finish_against_time(ax, "Nearby orbits", "distance", run_alone(all_series))
    return ax


def _measured(values: Floats | None) -> Floats:
    if values is None:
        raise OptionError("this plot needs the tangent map: simulate with tangent=True")
    return values


def _is_certified(run: Run, result: "Result") -> bool:
    obstacle = why_verdict_is_silent(run) or why_step_is_uncovered(run, result)
    covered = run.rule in CERTIFIED_RULES and not obstacle
    return covered and bool(result.rate) and result.verdict.endswith("chaotic")


def _draw_bound(ax: "Axes", run: Run, result: "Result", measured: Floats, color: Any) -> None:
    """From the first step at which the rule has its lasting sign, to the end of the stay."""
    row = np.searchsorted(run.times[:-1], len(run._learner.rule.first_signs))
    first, end = int(run.times[row]), run.steps if run.left_region is None else run.left_region
    if end <= first or first < len(run._learner.rule.first_signs):
        return
    expands = result.verdict == f"{run.rule}-chaotic"
    # Two players' steps enter as ε₁ε₂, and more players have equal ones here.
    one, other = map(Fraction, np.resize(run.step, 2).tolist())
    reach = nearest_float(Fraction(result.rate or 0) * one * other * (end - first) / 2)
    # Many points, since time may be logarithmic.
    shares = np.linspace(0, 1, 50)
    ax.plot(
        first + (end - first) * shares,
        measured[row] + (reach if expands else -reach) * shares,
        color=color,
        linestyle="-",
        linewidth=line_width(0.7),
        marker="^" if expands else "v",
        markevery=[-1],
        markersize=marker_size(0.8),
        clip_on=False,
        gid=SHARED_KEY,
        label=f"certified {'floor' if expands else 'ceiling'}, small ε",
    )
