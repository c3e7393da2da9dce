"""What every figure shares: its style, its labels and legend, and saving it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams, rcParamsDefault
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from classify.files import PICTURE, PathLike

# Okabe and Ito's colours, which the colour-blind can tell apart, alternately dark and light.
BLUE, ORANGE, BLACK, SKY = "#0072B2", "#E69F00", "#000000", "#56B4E9"
VERMILION, GREEN, PURPLE, GREY = "#D55E00", "#009E73", "#CC79A7", "#808080"
# These differ in lightness or from blue to yellow, which the colour-blind see too.
BEHAVIOUR_COLORS = {
    "settles": SKY,
    "periodic": BLUE,
    "oscillates": "#F7EE7F",
    "drifts": ORANGE,
    "chaotic": "#9E1B1B",
    "unclear": "#E4E4E4",
}
# Artists with this id explain a style that several runs share, and come last in the legend.
SHARED_KEY = "shared key"
# A longer label of an axis would not fit a third of a paper's width, and takes two lines.
_LONGEST_LINE = 24

# Without dates, the same figure gives the same bytes.
_METADATA: dict[str, Any] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
# The next four groups give way to any setting that the user has changed.
_HOUSE_STYLE = {
    "font.size": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.limits": (-5, 6),
    "axes.formatter.use_mathtext": True,
    "lines.linewidth": 1.3,
    "hatch.linewidth": 0.5,
}
_CYCLE = {"axes.prop_cycle": cycler(color=[BLUE, ORANGE, BLACK, SKY, VERMILION, GREEN, PURPLE])}
_LEGEND = {"legend.fontsize": "small", "legend.frameon": False}
_SAVING = {"pdf.fonttype": 42, "svg.hashsalt": "chaos-classify", "agg.path.chunksize": 10_000}
# These never do: LaTeX would run the names in a game's file as code.
_PLAIN_TEXT: dict[Any, Any] = {"text.usetex": False, "text.parse_math": True}


def _settings(preferred: dict[Any, Any]) -> AbstractContextManager[None]:
    kept = {key: value for key, value in preferred.items() if rcParams[key] == rcParamsDefault[key]}
    return rc_context(kept | _PLAIN_TEXT)


def style() -> AbstractContextManager[None]:
    """The house style, for a `with` block that builds a whole figure."""
    return _settings(_HOUSE_STYLE | _LEGEND | _SAVING | _CYCLE)


def new_figure(width: float, height: float) -> Figure:
    """A figure, sized in inches, that needs no display and that pyplot does not keep."""
    return Figure(figsize=(width, height), layout="constrained")


@contextmanager
def drawing_on(ax: Axes | None) -> Iterator[Axes]:
    """The caller's axes, or new ones from pyplot, so that a notebook shows them."""
    if ax is None:
        from matplotlib import pyplot

        # Loading the backend changes settings, which the block below would undo.
        figure = pyplot.figure(layout="constrained")
        with _settings(_CYCLE):
            ax = figure.add_subplot()
    with _settings(_LEGEND):
        yield ax


def finish(
    ax: Axes,
    title: str,
    xlabel: str = "",
    ylabel: str = "",
    *,
    keys: Sequence[Artist] = (),
    heading: str | None = None,
) -> None:
    """Label the axes, and hang a legend below: its `heading`, the labelled artists, and `keys`."""
    xlabel, ylabel = (
        each.replace(": ", ":\n", len(each) > _LONGEST_LINE) for each in (xlabel, ylabel)
    )
    keep_plain([ax.set_title(title), ax.set_xlabel(xlabel), ax.set_ylabel(ylabel)])
    drawn = sorted(ax.get_legend_handles_labels()[0], key=lambda each: each.get_gid() == SHARED_KEY)
    handles = {str(each.get_label()): each for each in (*drawn, *keys)}
    if not handles and not heading:
        return
    # As many columns as fit, by an average letter. A key and its gaps are as wide as five.
    letter = 0.55 * FontProperties(size=rcParams["legend.fontsize"]).get_size_in_points()
    room = (ax.bbox.width * 72 / ax.figure.dpi + 35) / letter
    widths = [len(label) + 5 for label in handles]
    fits = [n for n in range(1, len(widths) + 1) if sum(map(max, np.array_split(widths, n))) < room]
    legend = ax.legend(
        handles=list(handles.values()),
        title=heading,
        title_fontsize=rcParams["legend.fontsize"],
        ncols=max(fits, default=1),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        # In units of the font's size: room for the ticks, and for each line of the label.
        borderaxespad=2.8 + 1.5 * len(xlabel.splitlines()),
        borderpad=0,
        columnspacing=1,
        handlelength=1.6,
        handletextpad=0.4,
        labelspacing=0.25,
    )
    keep_plain([*legend.get_texts(), legend.get_title()])


def keep_plain(texts: Iterable[Text]) -> None:
    """Keep texts from LaTeX, and lend them the Greek letters and signs that many fonts lack."""
    for text in texts:
        text.set(usetex=False, parse_math=True)
        if not text.get_text().isascii() and "DejaVu Sans" not in text.get_fontfamily():
            text.set_fontfamily([*text.get_fontfamily(), "DejaVu Sans"])


def literal(text: object, longest: int = 60) -> str:
    """A user's text on one line, cut short, which matplotlib will draw as it stands."""
    line = " ".join("".join(each if each.isprintable() else " " for each in str(text)).split())
    if len(line) > longest:
        # Long names often differ only at their ends.
        line = f"{line[: longest * 3 // 5]}…{line[longest * 3 // 5 + 1 - longest :]}"
    # Legends drop a label that starts with an underscore; a zero-width space hides it.
    return ("\u200b" if line.startswith("_") else "") + line.replace("$", r"\$")


def ink() -> Any:
    """The colour of text, which stands out from any style's background."""
    return rcParams["text.color"]


def line_width(share: float) -> float:
    return float(share * rcParams["lines.linewidth"])


def marker_size(share: float) -> float:
    return float(share * rcParams["lines.markersize"])


def save_figure(figure: Figure | Axes, path: PathLike, dpi: float | None = None) -> None:
    """Write a figure to a file, which appears whole or not at all.

    Parameters
    ----------
    figure : Figure or Axes
        The figure, or any of its axes. If it has no layout engine, the picture grows or shrinks
        to hold everything that is drawn, so that no legend is cut off.
    path : str or path
        Its suffix, ``.png``, ``.svg`` or ``.pdf``, chooses the format. A file that is there
        already is replaced only if matplotlib drew it.
    dpi : float, optional
        By default your setting of ``savefig.dpi``. If you have none, it is 150 for PNG, and 600
        for the dense parts of SVG and PDF.

    Examples
    --------
    >>> import tempfile
    >>> from classify import Game, certify, plot_sign_map
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_figure(plot_sign_map(certify(Game.zero_sum([[1, 0], [0, 1]]))), f"{folder}/c.svg")
    """
    suffix, whole = Path(path).suffix.lower()[1:], figure.get_figure(root=True)
    assert whole is not None
    preferred = _SAVING | {"savefig.dpi": 150 if suffix == "png" else 600}
    if (engine := whole.get_layout_engine()) is None:
        preferred["savefig.bbox"] = "tight"
    elif whole.axes:
        engine.execute(whole)  # Axes of a fixed aspect need one more round than saving gives them.
    with _settings(preferred), PICTURE.writing(path) as draft:
        whole.savefig(draft, format=suffix, dpi=dpi, metadata=_METADATA[suffix])
