"""The words for a batch of verdicts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import ROUND_FLOOR, Context

from classify.batch.output.summary import Summary
from classify.batch.sample import Checked
from classify.reports.batches import listing
from classify.reports.text import counted

_MEANINGS = {
    "mwu-chaotic": "{plain} expands volume throughout the region, and {optimistic} contracts it",
    "omwu-chaotic": "{optimistic} expands volume throughout the region, and {plain} contracts it",
    "neutral": "neither rule changes volume, to second order in the step",
    "indefinite": "neither rule expands volume throughout, to second order; play may be unstable",
    "undecided": "nothing was proven either way",
    "error": "unreadable, or δ is too large for the game",
}
HEADINGS = ("shape", "delta", "verdict", "method", "rate", "domination", "lp")

_STATUSES = ("confirmed", "inconclusive", "contradicted")


def meaning(verdict: str, regularizer: str) -> str:
    plain, optimistic = ("MWU", "OMWU") if regularizer == "entropy" else ("FTRL", "optimistic FTRL")
    return _MEANINGS[verdict].format(plain=plain, optimistic=optimistic)


def cells(row: listing.Row) -> tuple[str, ...]:
    """A row under HEADINGS."""
    verdict = (row["verdict"] or "error") + "*" * bool(row["fragile"])
    delta = row["delta"] and f"{row['delta']:.3g}"
    rate = None if row["rate"] is None else _rounded_down(row["rate"])
    shown = (row["game_shape"], delta, verdict, row["method"], rate, row["domination"], row["lp"])
    return tuple(cell or "-" for cell in shown)


def _rounded_down(bound: float) -> str:
    """Three digits that are still a lower bound."""
    return f"{float(Context(3, ROUND_FLOOR).create_decimal(repr(bound))):.3g}"


def count_lines(summary: Summary, regularizer: str) -> Iterator[str]:
    yield f"{counted(summary.games)}:"
    yield from listing.count_lines(summary.by_headline(), lambda word: meaning(word, regularizer))
    if summary.count(fragile=True):
        yield f"* {fragile_note(summary)}"


def fragile_note(summary: Summary) -> str:
    games = counted(summary.count(fragile=True))
    return f"Fragile: in {games}, a result hangs on what may be float error. Try --digits 12."


def confirmation_counts(checked: Sequence[Checked], seed: int) -> str:
    found = Counter(confirmation.status.value for _, confirmation in checked)
    counts = ", ".join(f"{found[status]:,} {status}" for status in _STATUSES)
    return f"Simulated {counted(len(checked), 'decided game')}, sampled with seed {seed}: {counts}."


def confirmation_lines(checked: Sequence[Checked], seed: int) -> Iterator[str]:
    """The counts, and every game that was not confirmed."""
    yield confirmation_counts(checked, seed)
    for result, confirmation in checked:
        if confirmation.status != "confirmed":
            name = listing.label(result.game_name, result.source, result.position)
            yield f"  {name} ({result.verdict}): {confirmation.summary}"
