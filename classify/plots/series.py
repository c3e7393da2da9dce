"""One run or several, each with its colour and its name in the legend."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from classify.dynamics.rules import rule_name
from classify.dynamics.run import Run, require_run, step_text
from classify.errors import OptionError
from classify.plots.figures import checked_color, literal, next_color

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Runs = Run | Sequence[Run]
Labels = str | Sequence[str] | None

_MOST_NUMBERED = 6
_TRAITS: tuple[Callable[[Run], str], ...] = (
    lambda run: literal(run.game.name or "", 20),
    lambda run: rule_name(run.rule, run.regularizer),
    lambda run: f"ε = {step_text(run.step)}",
    lambda run: f"α = {run.memory_loss:g}",
    lambda run: "self-play" * run.self_play,
)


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


def series_of(ax: "Axes", runs: list[Run], color: Any, label: Labels) -> list[Series]:
    """Without labels, several runs are named by the settings in which they differ."""
    if len(runs) == 1 and color is None and label is None:
        return [Series(runs[0], None, None)]
    labels = each_label(label, _differences(runs))
    return list(map(Series, runs, each_color(ax, color, labels), labels))


def each_label(label: Labels, defaults: Sequence[str | None]) -> list[str | None]:
    if label is None:
        return list(defaults)
    if isinstance(label, str) or not isinstance(label, Iterable):
        return [str(label)] * len(defaults)
    return _counted("label", [str(each) for each in label], len(defaults))


def each_color(ax: "Axes", color: Any, labels: Sequence[str | None]) -> list[Any]:
    """One colour for all, a list with one each, or by default the axes' next for each label."""
    from matplotlib.colors import is_color_like

    if color is None:
        names = [label or index for index, label in enumerate(labels)]
        colors = {name: next_color(ax) for name in dict.fromkeys(names)}
        return [colors[name] for name in names]
    if is_color_like(color) or isinstance(color, str) or not isinstance(color, Iterable):
        return [checked_color(color)] * len(labels)
    return _counted("color", [checked_color(each) for each in color], len(labels))


def _counted(name: str, values: list[Any], count: int) -> list[Any]:
    if len(values) != count:
        raise OptionError(f"{name} must be one value or a list of {count}; got {len(values)}")
    return values


def _differences(runs: list[Run]) -> list[str | None]:
    traits = [trait for trait in _TRAITS if len(set(map(trait, runs))) > 1]
    if traits:
        return [
            ", ".join(filter(None, (trait(run) for trait in traits))) or "other" for run in runs
        ]
    numbered = 1 < len(runs) <= _MOST_NUMBERED
    return [f"run {index}" if numbered else None for index in range(1, len(runs) + 1)]
