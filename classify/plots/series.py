"""What plots of play share: names, colours, frames, steps, and what a verdict covers."""

import math
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import is_color_like
from matplotlib.ticker import EngFormatter, FixedLocator, MaxNLocator, NullLocator

from classify.dynamics.rules import rule_name
from classify.dynamics.run import Run, require_run, step_caveat, step_text
from classify.errors import OptionError, whole_number
from classify.games.graphical import AnyGame
from classify.games.numbers import Floats
from classify.plots.figures import GREY, SHARED_KEY, ink, keep_plain, line_width, literal
from classify.reports.text import at_least
from classify.verdict.certify import Result

Runs = Run | Sequence[Run]
Labels = str | Sequence[str] | None

# The width of a symlog scale's linear part at which lines cross its end without a kink.
SMOOTH_TURN = 0.9 / math.log(10)
_TRIANGLE = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_LONGEST_LABEL = 20
_MOST_NUMBERED = 6
_TRAITS: tuple[Callable[[Run], str], ...] = (
    lambda run: literal(run.game.name or "", _LONGEST_LABEL),
    lambda run: rule_name(run.rule, run.regularizer),
    lambda run: f"ε = {step_text(run.step)}",
    lambda run: f"α = {run.memory_loss:g}",
    lambda run: "self-play" * run.self_play,
)


def strategy_name(game: AnyGame, player: int, strategy: int) -> str:
    """A strategy's label as literal text, with its number from 1 if that label is not its own."""
    labels = game.labels[player] if game.labels else ("",) * game.shape[player]
    names = [literal(label, _LONGEST_LABEL) for label in labels]
    name = names[strategy]
    if not name:
        return f"strategy {strategy + 1}"
    if names.count(name) > 1:
        return f"{literal(labels[strategy], _LONGEST_LABEL - 4)} #{strategy + 1}"
    return f"strategy {name}" if name.isdigit() and len(name) < 10 else name


def checked_index(name: str, index: int, count: int) -> int:
    if whole_number(f"the {name}", index) >= count:
        raise OptionError(f"the {name} must be from 0 to {count - 1}; got {index}")
    return int(index)


def players_with_a_choice_first(game: AnyGame) -> list[int]:
    return sorted(range(game.players), key=lambda player: game.shape[player] == 1)


class Series(NamedTuple):
    """A run as it is drawn. A colour of None leaves the plot free to use several."""

    run: Run
    color: Any
    label: str | None


def listed_runs(given: Runs) -> list[Run]:
    runs: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not runs:
        raise OptionError("there is nothing to draw: the list of runs is empty")
    for run in runs:
        require_run(run)
    return runs


def series_of(ax: Axes, runs: list[Run], color: Any, label: Labels) -> list[Series]:
    """Without labels, several runs are named by the settings in which they differ."""
    if len(runs) == 1 and color is None and label is None:
        return [Series(runs[0], None, None)]
    traits = [trait for trait in _TRAITS if len(set(map(trait, runs))) > 1]
    names: list[str | None] = [None] * len(runs)
    if traits:
        names = [", ".join(filter(None, (each(run) for each in traits))) or "other" for run in runs]
    elif 1 < len(runs) <= _MOST_NUMBERED:
        names = [f"run {number + 1}" for number in range(len(runs))]
    labels = each_label(label, names)
    return list(map(Series, runs, each_color(ax, color, labels), labels))


def each_label(label: Labels, defaults: Sequence[str | None]) -> list[str | None]:
    if label is None:
        return list(defaults)
    return [str(each) for each in _one_each("label", label, len(defaults))]


def each_color(ax: Axes, color: Any, labels: Sequence[str | None]) -> list[Any]:
    """One colour for all, a list with one each, or by default the axes' next for each label."""
    if color is None:
        names = [label or index for index, label in enumerate(labels)]
        colors = {name: next_color(ax) for name in dict.fromkeys(names)}
        return [colors[name] for name in names]
    given = [color] * len(labels) if is_color_like(color) else color
    return [checked_color(each) for each in _one_each("color", given, len(labels))]


def _one_each(name: str, given: Any, count: int) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [given] * count
    if len(values := list(given)) != count:
        raise OptionError(f"{name} must be one value or a list of {count}; got {len(values)}")
    return values


def next_color(ax: Axes) -> Any:
    """Take a colour from the axes' cycle, as a line would."""
    (line,) = ax.plot([], [])
    line.remove()
    return line.get_color()


def checked_color(color: Any) -> Any:
    if not is_color_like(color):
        raise OptionError(f"matplotlib knows no colour {color!r}")
    return color


def logarithmic_from(run: Run) -> int | None:
    """The step at which time turns logarithmic, if a linear axis would hide the stay."""
    stay = None if why_verdict_is_silent(run) else run.left_region
    if not stay or run.steps < 20 * max(stay, int(run.times[1]), 10):
        return None
    return int(10 ** math.floor(math.log10(max(stay, run.times[1]))))


def label_steps(axis: Axis, last: int, turn: int | None) -> str:
    """Set the ticks from 0 to `last`, logarithmic from `turn` if any, and return the label."""
    if turn is None:
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    else:
        # The turn itself lies too close to 0 for a tick.
        powers = [turn * 10**decade for decade in range(1, len(str(last // turn)))]
        axis.set_major_locator(FixedLocator([0, *powers], nbins=4))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(EngFormatter(sep=""))
    return "step" if turn is None else "step, log scale"


def draw_square(ax: Axes) -> None:
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], aspect=1)
    ax.spines[:].set_visible(True)


def draw_triangle(ax: Axes, game: AnyGame, player: int, shown: list[int]) -> None:
    """The simplex of two strategies and the rest, with a name at each vertex."""
    if ax.texts:
        return
    count, names = game.shape[player], [strategy_name(game, player, each) for each in shown]
    names.append(strategy_name(game, player, 2) if count == 3 else f"the other {count - 2:,}")
    # The two names below run towards each other, so long ones take a line each.
    if len(names[0] + names[1]) > 20:
        names = [f"↖ {names[0]}", f"\n{names[1]} ↗", names[2]]
    places = (((-4, -5), "left", "top"), ((4, -5), "right", "top"), ((0, 5), "center", "bottom"))
    for name, vertex, (offset, ha, va) in zip(names, _TRIANGLE, places, strict=True):
        ax.annotate(name, vertex, offset, textcoords="offset points", ha=ha, va=va, size="small")
    keep_plain(ax.texts)
    ax.fill(*_TRIANGLE.T, fill=False, lw=rcParams["axes.linewidth"], edgecolor=GREY, zorder=1.5)
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.03, 1.05), aspect="equal")
    ax.set_axis_off()


def in_triangle(pairs: Floats) -> Floats:
    """The points at which two strategies have these probabilities."""
    return np.asarray(np.column_stack([pairs, 1 - pairs.sum(axis=1)]) @ _TRIANGLE)


def draw_region(ax: Axes, corners: Any, label: str = "region") -> None:
    outline = np.vstack([corners, corners[:1]]).T
    ax.plot(*outline, c=ink(), ls=(0, (4, 2)), lw=line_width(0.6), label=label, gid=SHARED_KEY)


def check_same_subject(runs: list[Run], result: Result | None) -> None:
    subject = attrgetter("game", "delta", "regularizer")
    if result is not None and any(subject(run) != subject(result) for run in runs):
        raise OptionError("the result and the run must have the same game, delta and regularizer")


def why_verdict_is_silent(run: Run) -> str | None:
    """Why the sign of the game's volume rate C says nothing of this run, if it does not."""
    if run.self_play:
        return "no verdict applies in self-play"
    if run.memory_loss:
        return "no verdict applies with memory loss"
    if not run._learner.rule.volume_sign:
        return "this rule keeps volume, whatever the verdict"
    if run.game.players > 2 and len(set(run._learner.steps)) > 1:
        return "with more than two players, no verdict applies to unequal steps"
    return None


def why_step_is_uncovered(run: Run, result: Result) -> str | None:
    """By the proof's own limit on the step where it has one, and otherwise by a rule of thumb."""
    if run.rule != "mwu" or not result.max_step:
        return step_caveat(run)
    # Two players' steps act as their geometric mean.
    step = np.sqrt(np.resize(run.step, 2)).prod() if isinstance(run.step, tuple) else run.step
    limit = f"the proof covers steps up to {at_least(result.max_step)}"
    return limit if step > result.max_step else None
