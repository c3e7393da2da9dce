"""What a study's report shows: the numbers, tables and figures that `templates/study.md` takes.

Every number in the report is read from the study's tables, and every sentence is in the template.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from classify.measure.confidence import bounds_text, headline_text, percent_texts
from classify.measure.ensembles import AXES, BOTH, OUTLOOK_FAMILIES, SETTINGS
from classify.measure.study_figures import (
    Panel,
    bars_figure,
    in_order,
    panels,
    panels_figure,
    position,
)
from classify.measure.study_tables import (
    GROUPS,
    QUANTITIES,
    Row,
    Tables,
    besides,
    groups,
    setting_text,
    value_text,
    where,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PANELS = 6
# A group of the census with fewer games would say next to nothing.
_FEWEST_GAMES = 20
_WIDEST_FIRST = ("chaotic", "paper", "domination", "lp")
_STATUSES = ["members", "confirmed", "inconclusive", "contradicted"]


class Table(NamedTuple):
    """`setting` is the text of what all its rows share."""

    setting: str
    rows: pd.DataFrame


class Extremes(NamedTuple):
    """The largest and the smallest estimate, if any; and in how many settings there is none."""

    ends: list[Row]
    bounded: int
    settings: int


def contents(study: Tables) -> tuple[dict[str, Any], dict[str, "Figure"]]:
    """The template's values, and the figures by the names of their files."""
    figures: dict[str, Figure] = {}
    values = {
        "families": _families(study, figures) if len(study.fractions) else None,
        "census": _census(study.census, figures) if len(study.census) else None,
        "setting": setting_text,
    }
    return values | {"figures": list(figures)}, figures


def _numbers(frame: pd.DataFrame, quantity: str, name: str) -> pd.DataFrame:
    """A `fraction`, `volume` or `share` under common column names, with its texts."""
    bounds = "log10_volume" if quantity == "volume" else "log10"
    rows = frame.assign(
        name=frame[name],
        value=frame[f"log10_{quantity}"],
        low=frame[f"{bounds}_low"],
        high=frame[f"{bounds}_high"],
    ).dropna(subset="high")
    rows["known"] = rows["value"].notna() & ~rows["collapsed"].astype(bool)
    texts = [_texts(row) for row in rows.to_dict("records")]
    return rows.join(pd.DataFrame(texts, rows.index, ["cell", "quoted"]))


def _texts(row: Row) -> tuple[str, str]:
    """An estimate as a table's cell, and as a sentence quotes it."""
    headline = headline_text(row["value"], row["high"], row["collapsed"])
    bounds, method = bounds_text(row["low"], row["high"]), row["method"]
    method += ", collapsed" * row["collapsed"]
    if count := row.get("undecided"):
        method += f", {count:,} {'unproven' if row['name'] in OUTLOOK_FAMILIES else 'undecided'}"
    quoted = f"{headline} ({bounds})" if row["known"] else headline.replace("<", "below")
    return f"**{headline}** ({bounds}) {method}", quoted


def _tables(rows: pd.DataFrame, down: Sequence[str]) -> list[Table]:
    """The columns `down` make the lines, `name` the columns, and the other settings the tables."""
    found = []
    for setting, part in groups(rows, besides(*down)):
        labels = {name: [value_text(name, value) for value in part[name]] for name in down}
        cells = part.assign(**labels).pivot_table("cell", list(down), "name", "first", sort=False)
        table = cells.fillna("–").reset_index().rename(columns={"delta": "δ"})
        found.append(Table(setting_text(setting), table))
    return found


def _extremes(rows: pd.DataFrame) -> Extremes:
    rows = rows.drop_duplicates(SETTINGS)
    known = rows[rows["known"]].sort_values("value", ascending=False, kind="stable")
    return Extremes(_ends(known), len(rows) - len(known), len(rows))


def _ends(rows: pd.DataFrame) -> list[Row]:
    """The first row, and the last if that is another."""
    records: list[Row] = [*rows.to_dict("records")]
    return records[:: max(len(records) - 1, 1)]


def _deepest(chosen: list[Panel], count: int) -> list[Panel]:
    """A panel that reaches a smaller fraction has more to tell. They keep their order."""
    depths = pd.Series([panel.rows["high"].min() for panel in chosen])
    return [chosen[index] for index in sorted(depths.nsmallest(count).index)]


def _families(study: Tables, figures: dict[str, "Figure"]) -> dict[str, Any]:
    every = _numbers(study.fractions, "fraction", "family")
    fractions, both = every[every["name"] != BOTH], where(every, name=BOTH)
    volumes = _numbers(study.fractions[every["name"] != BOTH], "volume", "family")
    axes = [axis for axis in AXES if axis in set(every["section"])]
    found: dict[str, Any] = {"first": every.iloc[0], "sweeps": {}, "lists": {}}
    for axis in axes:
        chosen = panels(where(fractions, section=axis), axis)
        figures[f"by-{axis}"] = panels_figure(_deepest(chosen, _MOST_PANELS), "fraction of games")
        trend = _deepest(chosen, 1)[0].rows
        names = [name for name in _WIDEST_FIRST if name in set(trend["name"])][:2]
        found["sweeps"][axis] = {
            "trends": {name: _ends(where(trend, name=name)) for name in names},
            "hidden": max(len(chosen) - _MOST_PANELS, 0),
            "fractions": _tables(where(fractions, section=axis), [axis]),
            "volumes": _tables(where(volumes, section=axis), [axis]),
        }
    for section in ("potential", "players", "outlooks"):
        if len(rows := where(fractions, section=section)):
            shown = OUTLOOK_FAMILIES if section == "outlooks" else ("chaotic",)
            extremes = {name: _extremes(where(rows, name=name)) for name in shown}
            found["lists"][section] = {"extremes": extremes, "tables": _tables(rows, ["shape"])}
    shares = study.shares[study.shares["section"].isin(axes)]
    counts = study.confirmations.groupby("family", sort=False)[_STATUSES].sum()
    return found | {
        "coverage": _coverage(_numbers(where(shares, whole="chaotic"), "share", "part"), figures),
        "overlap": _overlap(fractions, both[both["section"].isin(axes)], where(shares, part=BOTH)),
        "simulated": counts[counts["members"] > 0].reset_index(),
        "totals": counts.sum(),
    }


def _coverage(shares: pd.DataFrame, figures: dict[str, "Figure"]) -> dict[str, Any] | None:
    if shares.empty:
        return None
    parts = {each["section"]: rows for each, rows in groups(shares, ["section"])}
    chosen = [panel for axis, rows in parts.items() for panel in panels(rows, axis)]
    figures["coverage"] = panels_figure(_deepest(chosen, _MOST_PANELS), "share of chaotic games")
    widest = next(name for name in _WIDEST_FIRST if name in set(shares["name"]))
    return {
        "family": widest,
        "extremes": _extremes(where(shares, name=widest)),
        "hidden": max(len(chosen) - _MOST_PANELS, 0),
        "tables": [table for axis, rows in parts.items() for table in _tables(rows, [axis])],
    }


def _overlap(
    fractions: pd.DataFrame, both: pd.DataFrame, shares: pd.DataFrame
) -> dict[str, Any] | None:
    if both.empty:
        return None
    axis, shares = both["section"].iloc[0], _numbers(shares, "share", "whole")
    distinct = fractions[fractions["section"].isin(AXES)].drop_duplicates([*SETTINGS, "name"])
    pairs = where(distinct, name="domination").merge(where(distinct, name="lp"), on=SETTINGS)
    rows = pd.concat([both, shares.assign(name=[f"share of {each}" for each in shares["name"]])])
    return {
        "extremes": _extremes(where(shares, name="lp")),
        "settings": len(pairs),
        "domination": (pairs["low_x"] > pairs["high_y"]).sum(),
        "lp": (pairs["low_y"] > pairs["high_x"]).sum(),
        "tables": _tables(where(rows, section=axis), [axis]),
    }


def _census(census: pd.DataFrame, figures: dict[str, "Figure"]) -> dict[str, Any]:
    texts = [percent_texts(row) for row in census.to_dict("records")]
    census = census.assign(
        name=census["value"],
        cell=[f"**{share}** ({bounds})" for share, bounds in texts],
        quoted=[f"{share} ({bounds})" for share, bounds in texts],
    )
    # Every δ has the same group `all`.
    everything = where(census, group="all").drop_duplicates([*besides("delta"), "value"])
    telling = census[census["games"] >= min(_FEWEST_GAMES, census["games"].max())]
    down = [
        name for name in besides("rule", "delta") if name == "shape" or census[name].nunique() > 1
    ]
    down += ["delta"] * int(census.groupby("shape")["delta"].nunique().max() > 1)

    def columns(rows: pd.DataFrame, name: str) -> dict[str, pd.DataFrame]:
        parts = groups(rows, ["rule", name])
        return {f"{each['rule'].upper()}\n{each[name]}": part for each, part in parts}

    figures["census"] = bars_figure(
        columns(everything, "quantity"), [n for n in down if n != "delta"]
    )
    behaviours = where(telling, quantity="behaviour")
    if len(proven := behaviours[behaviours["group"].isin(["chaotic", "paper"])]):
        figures["by-verdict"] = bars_figure(columns(proven, "group"), down)
    lines = [*dict.fromkeys([*down, "delta"]), "games"]
    plain = where(behaviours, **census.iloc[0][["distribution", "regularizer"]])
    plain = plain[plain["shape"].str.count("x") == plain["shape"].str.count("x").min()]
    plain = plain[plain["delta"] == plain.groupby("shape")["delta"].transform("first")]
    return {
        "seed": census["seed"].iloc[0],
        "longest": census["longest_run"].max(),
        "verdicts": list(_by_verdict(plain)),
        "settling": {axis: list(_settling(plain, axis)) for axis in ("shape", "correlation")},
        "unclear": _tally(where(everything, value="unclear")),
        "chaotic": _tally(where(everything, value="chaotic")),
        "proven": _tally(where(census, group="chaotic", value="chaotic")),
        "tables": {
            (group, quantity): _tables(where(telling, group=group, quantity=quantity), lines)
            for group in GROUPS
            for quantity in QUANTITIES
        },
    }


def _tally(rows: pd.DataFrame) -> dict[str, Any]:
    """How many runs had one behaviour, and where it most clearly stands out."""
    most = _ends(rows.sort_values("low", ascending=False, kind="stable"))[:1]
    return {"runs": rows["games"].sum(), "count": rows["count"].sum(), "most": most}


def _by_verdict(rows: pd.DataFrame) -> Iterator[dict[str, dict[str, Row]]]:
    """For each rule, the rows by group and behaviour.

    They are of the kind of game with the most groups: the least correlated, then the largest.
    """

    def rank(kind: tuple[Row, pd.DataFrame]) -> tuple[float, ...]:
        setting, part = kind
        return len(part), -abs(setting["correlation"]), position("shape", setting["shape"])

    for _, part in groups(max(groups(rows, ["shape", "correlation"]), key=rank)[1], ["rule"]):
        found: dict[str, dict[str, Row]] = {}
        for row in part.to_dict("records"):
            found.setdefault(row["group"], {})[row["value"]] = row
        if "chaotic" in found:
            yield found


def _settling(rows: pd.DataFrame, axis: str) -> Iterator[list[Row]]:
    """For each rule, the share that settles at each end of an axis, and at any clear dip between.

    The other setting is fixed where the axis has the most values, and then nearest to 0.
    """
    other = "correlation" if axis == "shape" else "shape"

    def rank(kind: tuple[Row, pd.DataFrame]) -> tuple[float, float]:
        return -kind[1][axis].nunique(), abs(position(other, kind[0][other]))

    _, chosen = min(groups(where(rows, group="all", value="settles"), [other]), key=rank)
    for _, part in groups(chosen, ["rule"]):
        if len(ends := _ends(in_order(part, axis))) == 2:
            dips = part[part["high"] < min(row["low"] for row in ends)].nsmallest(1, "share")
            yield [ends[0], *_ends(dips), ends[1]]
