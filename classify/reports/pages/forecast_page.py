"""The page that sums up a batch of forecasts."""

from pathlib import Path

from classify.batch.output.summary import Summary
from classify.reports.batches import forecasts
from classify.reports.pages.batch_page import Origin, cross_table, histogram, write_batch_page


def write_forecast_page(path: Path, summary: Summary, origin: Origin, learning: str) -> None:
    """`learning` names the rule and its options."""
    write_batch_page(
        path,
        "forecasts.html",
        summary,
        origin,
        text=forecasts,
        meaning=forecasts.MEANINGS.__getitem__,
        learning=learning,
        reasons=cross_table(summary, "reason", "outlook"),
        behaviours={word: n for word, n in summary.by_category("behaviour").items() if n},
        seen=cross_table(summary, "outlook", "behaviour"),
        cores=cross_table(summary, "core_verdict", "behaviour"),
        exponents=histogram(summary, ["chaotic"], "largest exponent, a step"),
    )
