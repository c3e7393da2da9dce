"""What a study's report shows: the numbers, tables and figures that `templates/study.md` takes.

Every number in the report is read from the study's tables, and every sentence is in the template.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from classify.measure.confidence import bounds_text, headline_text, percent_texts
from classify.measure.ensembles import AXES, BOTH, OUTLOOK_FAMILIES, SETTINGS
from classify.measure.study_figures import bars_figure, panels, panels_figure, position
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

# A group of the census with fewer games would say next to nothing.
_FEWEST_GAMES = 20
_WIDEST_FIRST = ("chaotic", "paper", "domination", "lp")
_STATUSES = ["members", "confirmed", "inconclusive", "contradicted"]


def contents(study: Tables) -> tuple[dict[str, Any], dict[str, "Figure"]]:
    """The template's values, and the figures by the names of their files."""
    figures: dict[str, Figure] = {}
    counts = study.confirmations.groupby("family", sort=False)[_STATUSES].sum()
    values = {
        "fractions": study.fractions,
        "sections": dict(_sections(study, figures)) if len(study.fractions) else {},
        "simulated": counts[counts["members"] > 0].reset_index(),
        "census": _census(study.census, figures) if len(study.census) else None,
    }
    return values | {"figures": list(figures), "setting": setting_text}, figures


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


def _tables(rows: pd.DataFrame, down: Sequence[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    """The columns `down` make the lines, `name` the columns, and the other settings the tables."""
    for setting, part in groups(rows, besides(*down)):
        labels = {name: [value_text(name, value) for value in part[name]] for name in down}
        cells = part.assign(**labels).pivot_table("cell", list(down), "name", "first", sort=False)
        yield setting_text(setting), cells.fillna("–").reset_index().rename(columns={"delta": "δ"})


def _extremes(rows: pd.DataFrame) -> dict[str, Any]:
    """The largest and the smallest estimate, if any; and in how many settings there is none."""
    rows = rows.drop_duplicates(SETTINGS)
    known = rows[rows["known"]].sort_values("value", ascending=False, kind="stable")
    ends = known.to_dict("records")[:: max(len(known) - 1, 1)]
    return {"ends": ends, "bounded": len(rows) - len(known), "settings": len(rows)}


def _sections(study: Tables, figures: dict[str, "Figure"]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each section's extremes by family, and its tables."""
    fractions = _numbers(study.fractions, "fraction", "family")
    volumes = _numbers(study.fractions[fractions["name"] != BOTH], "volume", "family")
    both, fractions = where(fractions, name=BOTH), fractions[fractions["name"] != BOTH]
    shares = _numbers(study.shares, "share", "part")
    overlaps = where(shares, name=BOTH)
    overlaps = overlaps.assign(name=[f"share of {whole}" for whole in overlaps["whole"]])
    compared = {"coverage": shares[shares["name"] != BOTH], "overlap": pd.concat([both, overlaps])}
    for key in (*AXES, *compared, "potential", "players", "outlooks"):
        rows = where(fractions, section=key)
        if key in compared:
            rows = compared[key][compared[key]["section"].isin(AXES)]
        if rows.empty:
            continue
        parts = {
            each["section"] if each["section"] in AXES else "shape": part
            for each, part in groups(rows, ["section"])
        }
        if key in (*AXES, "coverage"):
            chosen = [panel for axis, part in parts.items() for panel in panels(part, axis)]
            name, label = (f"by-{key}", "fraction") if key in AXES else (key, "share")
            figures[name] = panels_figure(chosen, label)
        names = [name for name in _WIDEST_FIRST if name in set(rows["name"])][:2]
        names += [name for name in (*OUTLOOK_FAMILIES, "share of lp") if name in set(rows["name"])]
        section = {
            "extremes": {name: _extremes(where(rows, name=name)) for name in names},
            "tables": [table for axis, part in parts.items() for table in _tables(part, [axis])],
            "volumes": _tables(where(volumes, section=key), [key]) if key in AXES else [],
        }
        yield key, section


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
    return {
        "seed": census["seed"].iloc[0],
        "longest": census["longest_run"].max(),
        "verdicts": list(_by_verdict(behaviours)),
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
    most = rows.nlargest(1, "low").to_dict("records")
    return {"runs": rows["games"].sum(), "count": rows["count"].sum(), "most": most}


def _by_verdict(rows: pd.DataFrame) -> Iterator[dict[str, dict[str, Row]]]:
    """For each rule, the rows by group and behaviour, in one kind of game.

    That is the kind with the most groups, then the least correlated, then the largest.
    """

    def rank(kind: tuple[Row, pd.DataFrame]) -> tuple[float, ...]:
        setting, part = kind
        return len(part), -abs(setting["correlation"]), position("shape", setting["shape"])

    for _, part in groups(max(groups(rows, besides("rule")), key=rank)[1], ["rule"]):
        found: dict[str, dict[str, Row]] = {}
        for row in part.to_dict("records"):
            found.setdefault(row["group"], {})[row["value"]] = row
        if "chaotic" in found:
            yield found
