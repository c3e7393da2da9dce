"""The page that sums up a batch of verdicts."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from classify.batch.output.summary import Summary
from classify.batch.sample import Checked, Sampling
from classify.reports.batches import verdicts
from classify.reports.pages.batch_page import Origin, cross_table, histogram, write_batch_page

_CHAOTIC = ("mwu-chaotic", "omwu-chaotic")


def write_verdict_page(
    path: Path,
    summary: Summary,
    origin: Origin,
    regularizer: str,
    delta: str | None,
    checked: Sequence[Checked] = (),
    sampling: Sampling | None = None,
) -> None:
    """`delta` describes the region, unless each game has its default."""
    write_batch_page(
        path,
        "verdicts.html",
        summary,
        origin,
        text=verdicts,
        meaning=lambda verdict: verdicts.meaning(verdict, regularizer),
        delta=delta,
        regularizer=regularizer,
        methods=cross_table(summary, "method", "verdict"),
        tests=_paper_tests(summary),
        rates=histogram(summary, _CHAOTIC, "proven rate c"),
        checked=checked,
        sampling=sampling,
    )


def _paper_tests(summary: Summary) -> dict[str, Counter[str]]:
    """By chaotic verdict, the two-player games that have it and those that each test finds."""
    table: dict[str, Counter[str]] = {verdict: Counter() for verdict in _CHAOTIC}
    found = summary.tally("game_shape", "verdict", "domination", "lp")
    for (shape, verdict, domination, lp), games in found.items():
        if verdict in table and (shape or "").count("x") == 1:
            table[verdict].update(
                proven=games,
                domination=games * bool(domination),
                lp=games * bool(lp),
                either=games * bool(domination or lp),
            )
    return {verdict: row for verdict, row in table.items() if row}
