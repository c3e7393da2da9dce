"""A study in a terminal: a line for each estimate as soon as it is known, and the census."""

import sys
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from classify.measure.confidence import bounds_text, headline_text
from classify.measure.ensembles import Point
from classify.measure.estimation import Estimate
from classify.measure.study_tables import SETTINGS
from classify.reports.study.census_tables import percent
from classify.reports.study.tables import Row
from classify.reports.text import aligned

# With room for their values, which are not known when the first line is printed.
_RESULTS = ("fraction".ljust(11), "95% interval".ljust(22), "method")


def _setting_names(rows: Sequence[Row]) -> list[str]:
    """The regularizer gets a column only if it is not always the entropy."""
    entropy = all(row["regularizer"] == "entropy" for row in rows)
    return [name for name in SETTINGS if name != "regularizer" or not entropy]


def _setting_cells(row: Row, names: Sequence[str]) -> list[str]:
    return [f"{row[name]:.15g}" if name == "correlation" else row[name] or "-" for name in names]


def print_estimates(points: Sequence[Point], estimates: Iterable[Estimate], finish: bool) -> None:
    """Notes go to standard error. If `finish`, the estimates are all made even if none is read."""
    rows = [ensemble.columns(family) | {"family": family} for ensemble, family in points]
    names = [*_setting_names(rows), "family"]
    heading, *settings = aligned([names, *(_setting_cells(row, names) for row in rows)])
    width = max(map(len, [heading, *settings]))

    def show(setting: str, *results: str) -> None:
        _, line = aligned([[" " * width, *_RESULTS], [setting, *results]])
        try:
            print(line, flush=True)
        except BrokenPipeError:
            if not finish:
                raise

    show(heading, *_RESULTS)
    for setting, found in zip(settings, estimates, strict=True):
        headline = headline_text(found.log10_fraction, found.log10_high, found.collapsed)
        method = f"{found.method} (collapsed)" if found.collapsed else found.method
        show(setting, headline, bounds_text(found.log10_low, found.log10_high), method)
        if found.note:
            print(f"warning: {found.shape} {found.family}: {found.note}", file=sys.stderr)


def census_lines(census: pd.DataFrame) -> Iterator[str]:
    """A line for each behaviour that was seen in a group."""
    seen = census[(census["quantity"] == "behaviour") & (census["count"] > 0)]
    rows: Sequence[Row] = seen.to_dict("records")
    names = [*_setting_names(rows), "group"]
    lines = [
        [*_setting_cells(row, names), f"{row['games']:,}", row["value"], *percent(row)[:2]]
        for row in rows
    ]
    return aligned([[*names, "games", "behaviour", "share", "95% interval"], *lines])
