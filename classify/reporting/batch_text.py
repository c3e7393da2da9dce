"""A batch in a terminal: its rows as a table, and its counts."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from classify.batch.sample import Checked
from classify.batch.summary import Summary
from classify.reporting.text import printable

MEANINGS = {
    "mwu-chaotic": "{plain} expands volume throughout the region, and {optimistic} contracts it",
    "omwu-chaotic": "{optimistic} expands volume throughout the region, and {plain} contracts it",
    "neutral": "neither rule changes volume, to second order in the step",
    "indefinite": "volume does not grow throughout the region; this does not mean stable",
    "undecided": "nothing was proven either way",
    "error": "unreadable, or δ is too large for the game",
}
FRAGILE = "on a difference small enough to be float error; --digits 12 would round it away"
HEADINGS = ("game", "shape", "delta", "verdict", "method", "rate", "domination", "lp")

_LONGEST_NAME = 44


def meaning(verdict: str, regularizer: str) -> str:
    plain, optimistic = ("MWU", "OMWU") if regularizer == "entropy" else ("FTRL", "optimistic FTRL")
    return MEANINGS[verdict].format(plain=plain, optimistic=optimistic)


def counted(count: int, noun: str = "game") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def cells(row: dict[str, Any]) -> tuple[str, ...]:
    """A row under HEADINGS, but for the game."""
    verdict = (row["verdict"] or "error") + "*" * bool(row["fragile"])
    delta = row["delta"] and f"{row['delta']:.3g}"
    rate = None if row["rate"] is None else _rounded_down(row["rate"])
    shown = (row["game_shape"], delta, verdict, row["method"], rate, row["domination"], row["lp"])
    return tuple(cell or "-" for cell in shown)


def _rounded_down(bound: float) -> str:
    """Three digits that are still a lower bound."""
    from decimal import ROUND_FLOOR, Context

    return f"{float(Context(3, ROUND_FLOOR).create_decimal(repr(bound))):.3g}"


def label(name: str | None, source: str | None, position: int | None) -> str:
    """A game's name, or failing that its place."""
    return printable(name or f"{source or ''}#{position}")


def table_lines(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    """With a column for the file, if the games come from several."""
    table = [HEADINGS]
    for row in rows:
        name = label(row["game_name"], None, row["position"])
        short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}..."
        table.append((short, *cells(row)))
    if len({row["source"] for row in rows}) > 1:
        files = ["file", *(printable(row["source"] or "-") for row in rows)]
        table = [(*line, file) for line, file in zip(table, files, strict=True)]
    return _aligned(table)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(unicodedata.combining(letter) > 0 for letter in text)


def _aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for line in table:
        padded = (cell + " " * (n - _width(cell)) for cell, n in zip(line, widths, strict=True))
        yield "  ".join(padded).rstrip()


def count_lines(summary: Summary, regularizer: str) -> Iterator[str]:
    yield f"{counted(summary.games)}:"
    width = len(f"{summary.games:,}")
    yield from _aligned(
        [
            (f"  {games:>{width},}", verdict, meaning(verdict, regularizer))
            for verdict, games in summary.by_verdict().items()
            if games
        ]
    )
    if fragile := summary.count(fragile=True):
        yield f"* Fragile: {counted(fragile, 'result')} hang{'s' * (fragile == 1)} {FRAGILE}."


def confirmation_counts(checked: Sequence[Checked]) -> str:
    statuses = Counter(confirmation.status.value for _, confirmation in checked)
    return ", ".join(
        f"{statuses[status]:,} {status}" for status in ("confirmed", "inconclusive", "contradicted")
    )


def confirmation_lines(checked: Sequence[Checked], seed: int) -> Iterator[str]:
    """The counts, and every game that was not confirmed."""
    sample = counted(len(checked), "decided game")
    yield f"Simulation of {sample}, sampled with seed {seed}: {confirmation_counts(checked)}."
    for result, confirmation in checked:
        if confirmation.status != "confirmed":
            name = label(result.game_name, result.source, result.position)
            yield f"  {name} ({result.verdict}): {confirmation.summary}"
