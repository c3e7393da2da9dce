"""Fitting a plot's title, labels and legend into its share of the figure, however small.

Text has the size that matplotlib's settings give it, and shrinks or wraps only if it would not fit.
Lengths are in points.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from classify.plots.figures import is_default, setting

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend
    from matplotlib.text import Text

_SMALLEST_FONT = 6.0
# Text shrinks to this share of its size before it is wrapped.
_SHRINK = 0.75
# A legend shrinks rather than take more than this share of the panel's height.
_LEGEND_SHARE = 0.17
_GAP = 8.0
# In a panel narrower than this, a title and a legend of matplotlib's default sizes are too large.
_NARROW = 250.0
# Artists with this id explain a style that several runs share, and come last in the legend.
SHARED_KEY = "shared key"
# It comes with matplotlib, and has the Greek letters and signs that many fonts lack.
_FALLBACK_FONT = "DejaVu Sans"


def panel_size(ax: "Axes") -> tuple[float, float]:
    """The width and height that the axes may take, with all their labels."""
    scale, place = 72 / ax.figure.dpi, ax.get_subplotspec()
    if place is None:
        return 1.3 * ax.bbox.width * scale, 1.3 * ax.bbox.height * scale
    width, height = ax.figure.bbox.width * scale, ax.figure.bbox.height * scale
    outer = place.get_topmost_subplotspec()
    for each in [place] if outer == place else [place, outer]:
        grid: Any = each.get_gridspec()
        widths, heights = grid.get_width_ratios(), grid.get_height_ratios()
        width *= sum(widths[column] for column in each.colspan) / sum(widths)
        height *= sum(heights[row] for row in each.rowspan) / sum(heights)
    return width, height


def is_narrow(ax: "Axes") -> bool:
    return panel_size(ax)[0] < _NARROW


def finish(
    ax: "Axes",
    title: str,
    xlabel: str = "",
    ylabel: str = "",
    *,
    keys: Sequence["Artist"] = (),
    heading: str | None = None,
) -> None:
    """Label the axes, and put a legend under them, where it hides no data.

    The legend has every labelled artist, then `keys`. `heading` is its title.
    """
    width, height = panel_size(ax)
    if old := ax.get_legend():
        old.remove()
    ax.set_xlabel(xlabel, fontsize=setting("axes.labelsize"))
    ax.set_ylabel(ylabel, fontsize=setting("axes.labelsize"))
    modest = is_narrow(ax) and is_default("axes.titlesize")
    top = ax.set_title(title, fontsize="medium" if modest else setting("axes.titlesize"))
    for text in (top, ax.xaxis.label, ax.yaxis.label):
        _make_drawable(text)
    upright_room = (1 - _LEGEND_SHARE) * height - _overhangs(ax)[2] - 3 * _GAP
    fit_text(ax.yaxis.label, upright_room)
    for child in ax.child_axes:
        fit_text(child.yaxis.label, 0.75 * upright_room)
    left, right, _ = _overhangs(ax)
    room = width - abs(left - right) - 2 * _GAP
    fit_text(ax.xaxis.label, room)
    fit_text(top, room if setting("axes.titlelocation") == "center" else width - left - _GAP)
    drawn = sorted(ax.get_legend_handles_labels()[0], key=lambda each: each.get_gid() == SHARED_KEY)
    handles = {each.get_label(): each for each in (*drawn, *keys)}
    if handles or heading:
        below = _overhangs(ax)[2]
        legend = _fitted_legend(ax, list(handles.values()), heading, width - 2 * _GAP, height)
        _hang(ax, legend, (right - left) / 2, -below - 3)


def fit_text(text: "Text", room: float) -> None:
    """Make a line of text no longer than `room`: a little smaller, or else on two lines."""
    _make_drawable(text)
    size, words = float(text.get_fontsize()), text.get_text()
    if _length(text) * max(_SHRINK, _SMALLEST_FONT / size) > room and "\n" not in words:
        spaces = [at for at, sign in enumerate(words) if sign == " "]
        outside_formulas = [at for at in spaces if words.count("$", 0, at) % 2 == 0]
        if outside_formulas:
            pauses = [at for at in outside_formulas if words[at - 1] in ",:"]
            cut = min(pauses or outside_formulas, key=lambda at: abs(2 * at - len(words)))
            text.set_text(f"{words[:cut]}\n{words[cut + 1 :]}")
            text.set_fontsize(size := _shrunk(size, _SHRINK))
    if (length := _length(text)) > room:
        text.set_fontsize(_shrunk(size, room / length))


def fit_ticks(ax: "Axes") -> None:
    """Shrink ticks that name their values until they are apart, and slant those across."""
    from matplotlib.ticker import FixedLocator

    width, height = panel_size(ax)
    for axis in (ax.yaxis, ax.xaxis):
        texts, across = axis.get_ticklabels(), axis is ax.xaxis
        if not texts or not isinstance(axis.get_major_locator(), FixedLocator):
            continue
        for text in texts:
            _make_drawable(text)
        size, longest = float(texts[0].get_fontsize()), max(_size(text)[0] for text in texts)
        if across:
            factor = (width - _overhangs(ax)[0] - 3 * _GAP) / len(texts) / (longest + 3)
        else:
            factor = min(0.45 * height / len(texts) / size, 0.3 * width / longest)
        if factor < 1:
            axis.set_tick_params(labelsize=_shrunk(size, factor))
        if across and factor * size < _shrunk(size, 0):
            for text in texts:
                text.set(rotation=45, ha="right", rotation_mode="anchor")


def _shrunk(size: float, factor: float) -> float:
    return min(size, max(size * factor, _SMALLEST_FONT))


def _make_drawable(text: "Text") -> None:
    text.set_usetex(False)
    text.set_parse_math(True)
    if not text.get_text().isascii() and _FALLBACK_FONT not in text.get_fontfamily():
        text.set_fontfamily([*text.get_fontfamily(), _FALLBACK_FONT])


def _size(artist: Any) -> tuple[float, float]:
    width, height = artist.get_window_extent().size * 72 / artist.figure.dpi
    return width, height


def _length(text: "Text") -> float:
    return _size(text)[text.get_rotation() % 180 == 90]


def _overhangs(ax: "Axes") -> tuple[float, float, float]:
    """How far ticks, labels and colour bars reach to the left, to the right and below."""
    whole: Any = ax.get_tightbbox(for_layout_only=True)
    box, scale = ax.bbox, 72 / ax.figure.dpi
    return (box.x0 - whole.x0) * scale, (whole.x1 - box.x1) * scale, (box.y0 - whole.y0) * scale


def _fitted_legend(
    ax: "Axes", handles: list["Artist"], heading: str | None, width: float, height: float
) -> "Legend":
    """The legend with the fewest rows that is narrow enough, in the largest font that is low."""
    from matplotlib.font_manager import FontProperties

    def build(rows: int, size: float) -> "Legend":
        legend = ax.legend(
            handles=handles,
            title=heading,
            ncols=max(1, math.ceil(len(handles) / rows)),
            fontsize=size,
            title_fontsize=size,
            loc="upper center",
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            columnspacing=1,
            handlelength=1.6,
            handletextpad=0.4,
            labelspacing=0.25,
        )
        for text in (*legend.get_texts(), legend.get_title()):
            _make_drawable(text)
        return legend

    full = FontProperties(size=setting("legend.fontsize")).get_size_in_points()
    if is_narrow(ax) and is_default("legend.fontsize"):
        full = _shrunk(full, _SHRINK)
    # A legend's extent is in proportion to its font, so one trial serves for each number of rows.
    sizes = {}
    for rows in range(1, max(len(handles), 1) + 1):
        across, up = _size(build(rows, full))
        sizes[rows] = full * min(1, width / across, _LEGEND_SHARE * height / up)
        tall = _LEGEND_SHARE * height / up <= width / across
        if sizes[rows] == full or (tall and _shrunk(full, 0) * across / full <= width):
            break
    legible = [each for each in sizes if sizes[each] >= _shrunk(full, 0)]
    rows = max(legible, key=lambda each: sizes[each], default=rows)
    return build(rows, _shrunk(full, sizes[rows] / full))


def _hang(ax: "Axes", legend: "Legend", across: float, down: float) -> None:
    from matplotlib.transforms import offset_copy

    figure: Any = ax.figure
    legend.set_bbox_to_anchor((0.5, 0), offset_copy(ax.transAxes, figure, across, down, "points"))
