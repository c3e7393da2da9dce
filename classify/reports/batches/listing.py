"""Rows and counts as lines of text, whatever the question."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from classify.reports.text import aligned, printable

Row = Mapping[str, Any]

_LONGEST_NAME = 44


def label(name: str | None, source: str | None, position: int | None) -> str:
    """A game's name, or failing that its place."""
    return printable(name or f"{source or ''}#{position}")


def share_text(share: float, digits: int = 1) -> str:
    """A percentage that is never rounded to all or nothing."""
    least = 10.0**-digits
    if 0 < share < 1 and not least / 2 < 100 * share < 100 - least / 2:
        return f"< {least:g}%" if share < 0.5 else f"> {100 - least:g}%"
    return f"{100 * share:.{digits}f}%"


def table_lines(
    rows: Sequence[Row], headings: Sequence[str], cells: Callable[[Row], Sequence[str]]
) -> Iterator[str]:
    """Each game's name and `cells`, and its file if the games come from several."""
    table = [("game", *headings)]
    for row in rows:
        name = label(row["game_name"], None, row["position"])
        short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
        table.append((short, *cells(row)))
    if len({row["source"] for row in rows}) > 1:
        files = ["file", *(printable(row["source"] or "-") for row in rows)]
        table = [(*line, file) for line, file in zip(table, files, strict=True)]
    return aligned(table)


def count_lines(counts: Mapping[str, int], meaning: Callable[[str], str]) -> Iterator[str]:
    """A line for each word that some games have."""
    width = len(f"{sum(counts.values()):,}")
    return aligned(
        [(f"  {games:>{width},}", word, meaning(word)) for word, games in counts.items() if games]
    )
