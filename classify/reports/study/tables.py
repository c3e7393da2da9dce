"""A study's tables as a reader sees them: each number with its interval and its estimator."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from classify.measure.confidence import bounds_text, headline_text
from classify.measure.ensembles import OUTLOOK_FAMILIES
from classify.measure.study_tables import SETTINGS
from classify.reports.study.sections import Cell, Table

Row = Mapping[Any, Any]

_HEADINGS = {"delta": "δ"}
# Values that go without saying.
_UNSPOKEN = {"correlation": 0, "regularizer": "entropy"}


def numbers(frame: pd.DataFrame, quantity: str, name: pd.Series | str) -> pd.DataFrame:
    """The settings, with one of `fraction`, `volume` or `share` under the same column names."""
    bounds = "log10_volume" if quantity == "volume" else "log10"
    chosen = frame[["section", *SETTINGS, "method", "collapsed"]].assign(
        name=name,
        undecided=frame.get("undecided", 0),
        value=frame[f"log10_{quantity}"],
        low=frame[f"{bounds}_low"],
        high=frame[f"{bounds}_high"],
    )
    return chosen.dropna(subset="high")


def is_estimated(frame: pd.DataFrame) -> pd.Series:
    """Which rows of `numbers` are more than an upper bound."""
    return frame["value"].notna() & ~frame["collapsed"].astype(bool)


def cell(row: Row) -> Cell:
    method = f"{row['method']}, collapsed" if row["collapsed"] else row["method"]
    if row["undecided"]:
        word = "unproven" if row["name"] in OUTLOOK_FAMILIES else "undecided"
        method += f", {row['undecided']:,} {word}"
    headline = headline_text(row["value"], row["high"], row["collapsed"])
    return Cell(headline, bounds_text(row["low"], row["high"]), method)


def value_text(name: str, value: Any) -> str:
    if name == "shape":
        return str(value).replace("x", "×")
    if name == "correlation":
        return f"{value:.15g}".replace("-", "−")
    return str(value).upper() if name == "rule" else str(value)


def setting_text(row: Row, names: Sequence[str] = SETTINGS) -> str:
    """Such as `5×5, gaussian, correlation −0.9, δ = 0.05, MWU`."""
    prefixes = {"correlation": "correlation ", "delta": "δ = "}
    return ", ".join(
        prefixes.get(name, "") + value_text(name, row[name])
        for name in names
        if pd.notna(row[name]) and (row[name] != _UNSPOKEN.get(name) or list(names) == [name])
    )


def games_text(row: Row, names: Sequence[str] = SETTINGS) -> str:
    """Such as `gaussian 5×5 games (δ = 0.05, MWU)`."""
    kinds = [name for name in ("distribution", "shape") if name in names]
    words = " ".join(value_text(name, row[name]) for name in kinds)
    rest = [name for name in names if name not in kinds and row[name] != _UNSPOKEN.get(name)]
    return f"{words} games ({setting_text(row, rest)})" if rest else f"{words} games"


def besides(*names: str) -> list[str]:
    return [name for name in SETTINGS if name not in names]


def groups(frame: pd.DataFrame, names: Sequence[str]) -> Iterator[tuple[Row, pd.DataFrame]]:
    """The parts of a table that agree in these columns, in order of appearance."""
    for values, part in frame.groupby(list(names), sort=False):
        yield dict(zip(names, values, strict=True)), part


def tables(frame: pd.DataFrame, what: str, down: Sequence[str]) -> Iterator[Table]:
    """Rows of `numbers`: the settings in `down` make the lines, and the others make the tables.

    A setting whose column is empty is left out: it does not apply, or the names hold it.
    """
    kept = [name for name in besides(*down) if frame[name].notna().all()]
    for setting, part in groups(frame, kept):
        names, rows = list(part["name"].unique()), []
        for line, found in groups(part, down):
            cells = {row["name"]: cell(row) for row in found.to_dict("records")}
            labels = [Cell(value_text(name, value)) for name, value in line.items()]
            rows.append(labels + [cells.get(name, Cell("–")) for name in names])
        headings = [_HEADINGS.get(name, name) for name in down] + names
        yield Table(f"{what}: {setting_text(setting, list(setting))}", headings, rows)
