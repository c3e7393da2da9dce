"""What the pages of all batches share: their origin, tables of counts, and a histogram."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from classify.batch.input.sources import Files
from classify.batch.output.summary import BINS_A_DECADE, Summary
from classify.files import atomic
from classify.plots import figures
from classify.reports.batches.listing import label, share_text
from classify.reports.pages.html import inline_figure, render_page
from classify.reports.text import counted, printable

_MOST_SHAPES, _MOST_SKIPPED, _MOST_PATHS, _MOST_BARS = 60, 200, 5, 60


@dataclass(frozen=True)
class Origin:
    """Where a batch's games came from, and in `notes`, sentences on how they were treated."""

    paths: Sequence[str]
    files: int
    notes: Sequence[str] = ()
    skipped: Sequence[tuple[Path, str]] = ()

    @classmethod
    def of_files(cls, source: Files, digits: int | None, budget: int) -> Self:
        options = source.options
        notes = [
            options.kind and f"Tables are read as {options.kind}.",
            options.second and f"B is from {options.second}.",
            options.columns and f"The columns are {', '.join(options.columns)}.",
            digits is not None and f"Payoffs are rounded to {digits} decimal places.",
            f"The budget is {budget:,}.",
        ]
        given = [printable(str(note)) for note in notes if note]
        return cls(source.paths, len(source.files), given, source.skipped)


def write_batch_page(
    path: Path, template: str, summary: Summary, origin: Origin, **values: Any
) -> None:
    """`template` extends batch.html, and gets `values` beside what that needs."""
    page = render_page(
        template,
        printable=printable,
        counted=counted,
        label=label,
        share=lambda games, among=summary.games: share_text(games / max(among, 1)),
        summary=summary,
        origin=origin,
        paths=_abridged(origin.paths),
        counts={word: games for word, games in summary.by_headline().items() if games},
        shapes=_by_shape(summary),
        most_skipped=_MOST_SKIPPED,
        **values,
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _abridged(paths: Sequence[str]) -> str:
    more = len(paths) - _MOST_PATHS
    return printable(", ".join(paths[:_MOST_PATHS])) + (f" and {more:,} more" if more > 0 else "")


def _shape_order(shape: str | None) -> tuple[float, list[int]]:
    if shape is None or not shape[0].isdigit():
        return math.inf, [shape is None]
    counts = [int(count) for count in shape.split("x")]
    return len(counts), counts


def _by_shape(summary: Summary) -> dict[str, Counter[str]]:
    """The counts of each answer for the commonest shapes, and for the rest together."""
    totals = {shape: games for (shape,), games in summary.tally("game_shape").items()}
    common = sorted(totals, key=lambda shape: (-totals[shape], _shape_order(shape), shape or ""))
    names = {shape: shape or "unknown" for shape in sorted(common[:_MOST_SHAPES], key=_shape_order)}
    table: dict[str, Counter[str]] = {name: Counter() for name in names.values()}
    for (shape, answer), games in summary.tally("game_shape", summary.schema.headline).items():
        table.setdefault(names.get(shape, "other shapes"), Counter())[answer or "error"] += games
    return table


def cross_table(summary: Summary, down: str, across: str) -> dict[str, Counter[str]]:
    """The games that have a value in both columns, by the two values."""
    table: dict[str, Counter[str]] = {word: Counter() for word in summary.schema.categories[down]}
    for (row, column), games in summary.tally(down, across).items():
        if row and column:
            table[row][column] += games
    return {word: row for word, row in table.items() if row}


def histogram(summary: Summary, words: Sequence[str], quantity: str) -> str | None:
    """A picture of the summary's bins for one or two categories, if they hold anything."""
    steps = [step for word, step in summary.bins if word in words]
    if not steps:
        return None
    from matplotlib.ticker import MaxNLocator

    # A bar is at least two of the summary's bins wide.
    width = max(2, math.ceil((max(steps) - min(steps) + 1) / _MOST_BARS))
    bars = range(min(steps) // width, max(steps) // width + 1)
    looks: list[dict[str, Any]] = [
        {"color": figures.BLUE},
        {"color": figures.ORANGE, "hatch": "////"},
    ]
    below = [0] * len(bars)
    with figures.style():
        figure = figures.new_figure(7, 2.8)
        ax = figure.add_subplot()
        for word, look in zip(words, looks, strict=False):
            heights = [
                sum(summary.bins[word, bar * width + step] for step in range(width)) for bar in bars
            ]
            if any(heights):
                size = width / BINS_A_DECADE
                lefts = [bar * size for bar in bars]
                ax.bar(lefts, heights, size, below, align="edge", ec="white", label=word, **look)
            below = [lower + height for lower, height in zip(below, heights, strict=True)]
        # Logarithms on a plain axis: the values can span more than a logarithmic axis takes.
        left, right = (bar * width / BINS_A_DECADE for bar in (bars.start, bars.stop))
        ax.set(xlim=(math.floor(left), math.ceil(right)), ylim=(0, 1.08 * max(below)))
        ax.set(xlabel=quantity, ylabel="games")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
        ax.xaxis.set_major_formatter(lambda power, _: f"$10^{{{round(power)}}}$")
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.yaxis.set_major_formatter("{x:,.0f}")
        figure.legend(loc="outside upper right", ncols=2)
    return inline_figure(figure)
