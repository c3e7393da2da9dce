"""What every figure shares: its settings, users' text kept literal, and atomic saving."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classify.errors import OptionError
from classify.files import PathLike, atomic

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which the colour-blind can tell apart, alternately dark and light.
BLUE, ORANGE, BLACK, SKY = "#0072B2", "#E69F00", "#000000", "#56B4E9"
VERMILION, GREEN, PURPLE, GREY = "#D55E00", "#009E73", "#CC79A7", "#808080"
COLORS = (BLUE, ORANGE, BLACK, SKY, VERMILION, GREEN, PURPLE)
# They differ in lightness or from blue to yellow, which the colour-blind see too.
BEHAVIOUR_COLORS = {
    "settles": SKY,
    "periodic": BLUE,
    "oscillates": "#F7EE7F",
    "drifts": ORANGE,
    "chaotic": "#9E1B1B",
    "unclear": "#E4E4E4",
}

# Without dates, the same figure gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}

# These two groups give way to any setting that the user has changed.
_HOUSE_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": "large",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-5, 6),
    "axes.formatter.use_mathtext": True,
    "legend.fontsize": "small",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "hatch.linewidth": 0.5,
}
_SAVING: dict[Any, Any] = {
    "pdf.fonttype": 42,
    "svg.hashsalt": "chaos-classify",
    "agg.path.chunksize": 10_000,
}
# These never do: LaTeX would run the names in a game's file as code.
_PLAIN_TEXT: dict[Any, Any] = {"text.usetex": False, "text.parse_math": True}


def _unless_changed(settings: dict[Any, Any]) -> dict[Any, Any]:
    from matplotlib import rcParams, rcParamsDefault

    return {key: value for key, value in settings.items() if rcParams[key] == rcParamsDefault[key]}


def _color_cycle() -> dict[Any, Any]:
    from matplotlib.rcsetup import cycler

    return {"axes.prop_cycle": cycler(color=COLORS)}


def style() -> AbstractContextManager[None]:
    """The house style, for a `with` block that builds a whole figure."""
    from matplotlib import rc_context

    return rc_context(_unless_changed(_HOUSE_STYLE | _SAVING | _color_cycle()) | _PLAIN_TEXT)


@contextmanager
def drawing_on(ax: "Axes | None") -> Iterator["Axes"]:
    """The caller's axes, or new ones from pyplot, so that a notebook shows them."""
    from matplotlib import rc_context

    if ax is None:
        from matplotlib import pyplot

        # Loading the backend changes settings, which the block below would undo.
        figure = pyplot.figure(layout="constrained")
        with rc_context(_unless_changed(_color_cycle())):
            ax = figure.add_subplot()
    with rc_context(_PLAIN_TEXT):
        yield ax


def setting(name: Any) -> Any:
    """One of matplotlib's current settings."""
    from matplotlib import rcParams

    return rcParams[name]


def is_default(name: Any) -> bool:
    return bool(_unless_changed({name: None}))


def ink() -> Any:
    """The colour of text, which stands out from any style's background."""
    return setting("text.color")


def line_width(share: float) -> float:
    return float(share * setting("lines.linewidth"))


def marker_size(share: float) -> float:
    return float(share * setting("lines.markersize"))


def next_color(ax: "Axes") -> Any:
    """Take a colour from the axes' cycle, as a line would."""
    (line,) = ax.plot([], [])
    line.remove()
    return line.get_color()


def checked_color(color: Any) -> Any:
    from matplotlib.colors import is_color_like

    if not is_color_like(color):
        raise OptionError(f"matplotlib knows no colour {color!r}")
    return color


def literal(text: object, longest: int = 60) -> str:
    """A user's text on one line, cut short, which matplotlib will draw as it stands."""
    line = " ".join("".join(each if each.isprintable() else " " for each in str(text)).split())
    if len(line) > longest:
        line = f"{line[: longest - 1]}…"
    # Legends drop a label that starts with an underscore; a zero-width space hides it.
    return ("\u200b" if line.startswith("_") else "") + line.replace("$", r"\$")


def new_figure(width: float, height: float) -> "Figure":
    """A figure, sized in inches, that needs no display and that pyplot does not keep."""
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), layout="constrained")


def figure_format(path: PathLike) -> str:
    """The format that a file's suffix asks for."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in _METADATA:
        raise OptionError(f"cannot write {path}: a picture's name must end in .png, .svg or .pdf")
    return suffix


def save_figure(figure: "Figure | Axes", path: PathLike, dpi: float | None = None) -> None:
    """Write a figure, or the one that holds some axes, as PNG, SVG or PDF, by the suffix.

    The file appears whole or not at all. A figure that has no layout, and whose margins nobody has
    set, is given a tight one, so that no label is cut off. `dpi` defaults to your setting of
    `savefig.dpi`. If you have none it is 150 for PNG, and 600 for the dense parts of SVG and PDF.

    >>> import tempfile
    >>> from classify import Game, plot_orbit, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), steps=500)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_figure(plot_orbit(run), f"{folder}/orbit.svg")
    """
    from matplotlib import rc_context

    suffix = figure_format(path)
    part: Any = figure.figure
    whole = part.figure
    defaults = _SAVING | {"savefig.dpi": 150 if suffix == "png" else 600}
    with rc_context(_unless_changed(defaults)), atomic(path) as draft:
        if _lacks_layout(whole):
            whole.tight_layout(pad=0.4)
        whole.savefig(draft, format=suffix, dpi=dpi, metadata=_METADATA[suffix])


def _lacks_layout(figure: "Figure") -> bool:
    from matplotlib.figure import SubplotParams

    places: list[Any] = [ax.get_subplotspec() for ax in figure.axes]
    return (
        figure.get_layout_engine() is None
        and not figure.subfigs
        and vars(figure.subplotpars) == vars(SubplotParams())
        and all(
            each and not each.get_gridspec().locally_modified_subplot_params() for each in places
        )
    )
