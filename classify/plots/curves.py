"""Curves against time, and the axis of steps."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from classify.dynamics.run import Run
from classify.games.numbers import Array
from classify.plots.captions import why_verdict_is_silent
from classify.plots.figures import GREY, ink, line_width, next_color
from classify.plots.layout import SHARED_KEY, finish, is_narrow
from classify.plots.series import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

# The width of a symlog scale's linear part at which lines cross its end without a kink.
SMOOTH_TURN = 0.9 / math.log(10)
# Dashes tell a run's curves apart where they share a colour, and in grey print.
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1.2)), "-.", (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)))


class Curve(NamedTuple):
    """A quantity of one run. A `minor` one is thin and pale, and may have several columns."""

    name: str
    times: Array
    values: Array
    minor: bool = False


def draw_curves(ax: "Axes", series: Series, curves: Sequence[Curve]) -> None:
    """Each curve has its own dashes, and its own colour unless the run has one."""
    for index, curve in enumerate(curves):
        look: dict[str, Any] = {"linestyle": _DASHES[index % len(_DASHES)]}
        if curve.minor:
            look = {"linestyle": "-", "linewidth": line_width(0.4), "alpha": 0.6, "zorder": 1.5}
        color = series.color
        if color is None:
            color = GREY if curve.minor else next_color(ax)
        first, *_ = ax.plot(curve.times, curve.values, color=color, **look)
        if series.label is None and series.color is None:
            first.set_label(curve.name)
            continue
        if index == 0 and series.label is not None:
            first.set_label(series.label)
        if len(curves) > 1:
            ax.plot([], [], color=ink(), label=curve.name, gid=SHARED_KEY, **look)


def logarithmic_from(run: Run) -> int | None:
    """The step at which time turns logarithmic, if a linear axis would hide the stay."""
    stay = stay_of(run)
    if not stay or run.steps < 20 * max(stay, int(run.times[1]), 10):
        return None
    return int(10 ** math.floor(math.log10(max(stay, run.times[1]))))


def stay_of(run: Run) -> int | None:
    """The step at which the run left the region, if it did and if a verdict speaks of it."""
    return None if why_verdict_is_silent(run) else run.left_region


def label_steps(axis: "Axis", last: int, turn: int | None, narrow: bool) -> str:
    """Set the ticks from 0 to `last`, logarithmic from `turn` if any, and return the label."""
    from matplotlib.ticker import EngFormatter, FixedLocator, MaxNLocator, NullLocator

    if turn is None:
        axis.set_major_locator(MaxNLocator(3 if narrow else 4, integer=True, steps=[1, 2, 2.5, 5]))
    else:
        powers = [turn * 10**decade for decade in range(len(str(last // turn)))]
        # The first power lies close to 0.
        spaced = powers[1:] if narrow and len(powers) > 1 else powers
        stride = 1 + len(powers) // (4 if narrow else 6)
        axis.set_major_locator(FixedLocator([0, *spaced[::-1][::stride]]))
    axis.set_minor_locator(NullLocator())
    short = last >= (2000 if narrow else 100_000)
    axis.set_major_formatter(EngFormatter(sep="") if short else "{x:,.0f}")
    return "step" if turn is None else f"step (log from {turn:,})"


def finish_against_time(ax: "Axes", title: str, quantity: str, alone: Run | None = None) -> None:
    """Fit the axis of steps to all that is drawn. A run `alone` has its stay shaded."""
    from matplotlib.colors import to_rgba

    last = max(int(max(ax.dataLim.x1, 1)), 1)
    turn = logarithmic_from(alone) if alone and last == alone.steps else None
    if alone and (stay := stay_of(alone)):
        shade = to_rgba(GREY, 0.18)
        ax.axvspan(0, min(stay, last), color=shade, lw=0, zorder=0, label="in the region")
    if turn:
        ax.set_xscale("symlog", linthresh=turn, linscale=SMOOTH_TURN)
    elif ax.get_xscale() == "symlog":
        ax.set_xscale("linear")
    ax.set_xlim(0, last)
    finish(ax, title, label_steps(ax.xaxis, last, turn, is_narrow(ax)), quantity)


def run_alone(all_series: Sequence[Series]) -> Run | None:
    """The run, unless it is one of several. A label is a sign that others may follow."""
    return all_series[0].run if len(all_series) == 1 and all_series[0].label is None else None
