"""Picking rows of a census, and showing its shares as percentages with their intervals."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from classify.measure.study_tables import GROUPS, QUANTITIES
from classify.reports.study.sections import Cell, Table
from classify.reports.study.tables import Row, groups, setting_text, value_text

GROUP_NAMES = {
    "all": "all games",
    "not-chaotic": "not chaotic",
    "chaotic": "chaotic",
    "paper": "paper's families",
}
# The settings that tell a census's games apart. Each rule is run on the same draws.
GAMES = ["shape", "correlation", "distribution", "regularizer", "delta"]
_FEWEST_GAMES = 20


def where(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values."""
    for name, value in values.items():
        frame = frame[frame[name] == value]
    return frame


def telling(census: pd.DataFrame) -> pd.DataFrame:
    """Without the groups whose few games would say next to nothing."""
    return census[census["games"] >= min(_FEWEST_GAMES, census["games"].max())]


def varying(census: pd.DataFrame) -> list[str]:
    """The settings that a label needs. δ is left out if it follows from the shape."""
    distinct = {name: census[name].nunique() > 1 for name in GAMES}
    distinct |= {"shape": True, "delta": census.groupby("shape")["delta"].nunique().max() > 1}
    return [name for name in GAMES if distinct[name]]


def percent(row: Row) -> Cell:
    """To a tenth of a point, with the bounds rounded outwards."""
    low, high = math.floor(row["low"] * 1000) / 10, math.ceil(row["high"] * 1000) / 10
    tenths = round(row["share"] * 1000)
    if 0 < row["count"] < row["games"]:
        tenths = min(max(tenths, 1), 999)  # Only none prints as 0%, and only all as 100%.
    return Cell(f"{tenths / 10:g}%", f"{low:g} to {high:g}%")


def quoted(row: Row) -> str:
    return "{} ({})".format(*percent(row))


def census_tables(census: pd.DataFrame, quantity: str, chosen: list[str]) -> Iterator[Table]:
    """A table for each rule and each chosen group, with a line for each kind of game."""
    down = [*varying(census)]
    down += [] if "delta" in down or chosen == ["all"] else ["delta"]
    fixed = [name for name in ("distribution", "correlation", "regularizer") if name not in down]
    for setting, of_rule in groups(where(census, quantity=quantity), [*fixed, "rule"]):
        for group in (each for each in GROUPS if each in chosen):
            lines = []
            for line, part in groups(where(of_rule, group=group), down):
                rows = part.drop_duplicates("value").to_dict("records")
                labels = [Cell(value_text(name, value)) for name, value in line.items()]
                lines.append([*labels, Cell(f"{rows[0]['games']:,}"), *map(percent, rows)])
            what = f"{quantity.capitalize()}s, {GROUP_NAMES[group]}"
            headings = ["δ" if name == "delta" else name for name in down]
            if lines:
                caption = f"{what}: {setting_text(setting, list(setting))}"
                yield Table(caption, [*headings, "games", *QUANTITIES[quantity]], lines)
