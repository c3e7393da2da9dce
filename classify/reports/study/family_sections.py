"""The report's sections on the families. Every number in their prose is read from the tables."""

from collections.abc import Iterator

import pandas as pd

from classify.measure.confidence import binomial_interval, bounds_text, headline_text
from classify.measure.ensembles import AXES, BOTH
from classify.measure.estimation import in_base_ten
from classify.measure.study_tables import SETTINGS, Tables
from classify.reports.study.figures import Panel, panels, sweep_figure
from classify.reports.study.sections import Cell, Picture, Section, Table
from classify.reports.study.tables import (
    Row,
    besides,
    cell,
    games_text,
    groups,
    is_estimated,
    numbers,
    setting_text,
    tables,
)

_MOST_PANELS = 6
_TITLES = {"shape": "By shape", "delta": "By δ", "correlation": "By correlation"}
_LEADS = {
    "shape": "At one δ, the region is a smaller part of all profiles in a larger game.",
    "delta": "A larger δ is a smaller region, so the families can only grow with it. Domination "
    "does not depend on δ.",
    "correlation": "A correlation of −1 between the two players' payoffs gives zero-sum games, "
    "and +1 gives coordination games. Among gaussian games, the OMWU families at ρ are as large as "
    "the MWU ones at −ρ.",
}
_LISTINGS = (
    (
        "potential",
        "Potential games",
        "Potential games have measure 0 among all games, so these are shares within them, for a "
        "gaussian potential. Their volume rate is never positive, so none is chaotic for MWU. One "
        "is chaotic for OMWU unless the rate touches 0. With two players that needs a trivial "
        "potential. With more, one point must zero every pair's second differences, and only in "
        "2×2×2 games are there as few of those as the point has coordinates.",
    ),
    (
        "players",
        "More players",
        "The paper's two tests are for two players, so only the chaotic family is measured here, "
        "by plain sampling.",
    ),
)
_NAMES = {
    "chaotic": "the chaotic family",
    "paper": "the paper's two families together",
    "domination": "the domination family",
    "lp": "the LP family",
}
_OVERLAPS = {"domination": "share of domination", "lp": "share of lp"}
_STATUSES = ["members", "confirmed", "inconclusive", "contradicted"]


def _quoted(row: Row) -> str:
    found = cell(row)
    if found.text.startswith("<"):
        return f"below {found.text[2:]}"
    return f"{found.text} ({found.interval})"


def trend(panel: Panel) -> str:
    """How the two widest families change from one end of a panel to the other."""
    clauses = []
    for name in [name for name in _NAMES if name in set(panel.rows["name"])][:2]:
        rows = panel.rows[panel.rows["name"] == name].to_dict("records")
        ends = [f"{_quoted(row)} at {setting_text(row, [panel.axis])}" for row in rows]
        span = f"is {ends[0]}" if len(ends) == 1 else f"goes from {ends[0]} to {ends[-1]}"
        clauses.append(f"in {_NAMES[name]} {span}")
    games = games_text(rows[0], besides(panel.axis))
    return f"Among {games}, the fraction {'. The fraction '.join(clauses)}."


def _extremes(subject: str, rows: pd.DataFrame) -> list[str]:
    """A sentence on the largest and the smallest of the rows that are estimates, if any is."""
    ordered = rows[is_estimated(rows)].drop_duplicates(SETTINGS)
    ordered = ordered.sort_values("value", ascending=False, kind="stable")
    ends = [f"{_quoted(row)} for {games_text(row)}" for row in ordered.to_dict("records")]
    sentences = [f"{subject} is {end}." for end in ends]
    if len(ends) > 1:
        sentences = [f"{subject} runs from {ends[0]} down to {ends[-1]}."]
    if bounded := len(rows[~is_estimated(rows)].drop_duplicates(SETTINGS)):
        start = "It" if ends else subject
        total = bounded + len(ends)
        sentences.append(f"{start} has only an upper bound in {bounded} of {total} settings.")
    return sentences


def _depth(panel: Panel) -> float:
    """A panel that reaches a smaller fraction has more to tell."""
    return float(panel.rows["high"].min())


def _picture(name: str, what: str, chosen: list[Panel], quantity: str) -> Picture:
    caption = f"{what}. The 95% intervals are vertical bars, mostly smaller than the marks."
    if len(chosen) > 1:
        caption += " Each panel has its own vertical scale."
    if len(chosen) > _MOST_PANELS:
        caption += f" Of {len(chosen)} panels, these {_MOST_PANELS} reach the smallest values."
    deepest = sorted(range(len(chosen)), key=lambda index: _depth(chosen[index]))[:_MOST_PANELS]
    return Picture(
        name, caption, sweep_figure([chosen[each] for each in sorted(deepest)], quantity)
    )


def _sweep(axis: str, fractions: pd.DataFrame, volumes: pd.DataFrame) -> Section:
    chosen, title = panels(fractions, axis), _TITLES[axis]
    telling = min(chosen, key=_depth)
    shown = [*tables(fractions, "Fractions", [axis]), *tables(volumes, "Volumes", [axis])]
    what = f"The fraction of games in each family, {title[0].lower()}{title[1:]}"
    picture = _picture(f"by-{axis}", what, chosen, "fraction of games")
    return Section(title, [_LEADS[axis]], [trend(telling)], shown, picture)


def _overlap(fractions: pd.DataFrame, shares: pd.DataFrame, axis: str) -> Section:
    distinct = fractions.drop_duplicates([*SETTINGS, "name"]).set_index(SETTINGS)
    first, second = (distinct[distinct["name"] == name] for name in _OVERLAPS)
    pairs = first.join(second.add_suffix("_lp"), how="inner")
    lead = (
        "Neither test implies the other. The tables give the fraction of games that pass both, "
        "and the share that those are of each test's family."
    )
    findings = _extremes(
        "The share of the LP family that also passes domination",
        shares[shares["name"] == _OVERLAPS["lp"]],
    )
    if len(pairs):
        findings.append(
            f"Domination is clearly the larger family in {(pairs['low'] > pairs['high_lp']).sum()} "
            f"of {len(pairs)} settings, and the LP's in {(pairs['low_lp'] > pairs['high']).sum()}."
        )
    rows = pd.concat([fractions[fractions["name"] == BOTH], shares])
    shown = tables(rows[rows["section"] == axis], "Games that pass both tests", [axis])
    return Section("How the two tests overlap", [lead], findings, list(shown))


def _coverage(shares: pd.DataFrame, axes: list[str]) -> Section:
    widest = next(name for name in _NAMES if name in set(shares["name"]))
    lead = (
        "The paper's tests are sufficient only. A test's coverage is its family's share of the "
        "games that are chaotic."
    )
    subject = f"The share of chaotic games that are in {_NAMES[widest]}"
    findings = _extremes(subject, shares[shares["name"] == widest])
    parts = {axis: shares[shares["section"] == axis] for axis in axes}
    shown = [
        table
        for axis, part in parts.items()
        for table in tables(
            part[part["name"] == widest].pipe(_side_by_side, axis),
            f"Coverage of {_NAMES[widest]}",
            [axis],
        )
    ]
    chosen = [panel for axis, part in parts.items() for panel in panels(part, axis)]
    picture = _picture("coverage", "Each test's coverage", chosen, "share of chaotic games")
    return Section(
        "How much of the chaotic family the tests cover", [lead], findings, shown, picture
    )


def _side_by_side(rows: pd.DataFrame, axis: str) -> pd.DataFrame:
    """One family's numbers, with a column for each distribution, or failing that each shape."""
    across = "distribution" if axis == "shape" else "shape"
    names = [setting_text(row, [across]) for row in rows.to_dict("records")]
    return rows.assign(name=names, **{across: None})


def _listing(title: str, lead: str, fractions: pd.DataFrame) -> Section:
    rows = fractions[fractions["name"] != BOTH]
    findings = _extremes("The chaotic share", rows[rows["name"] == "chaotic"])
    if rows["name"].nunique() == 1 and rows["distribution"].nunique() > 1:
        what, rows = f"Fractions in {_NAMES[rows['name'].iloc[0]]}", _side_by_side(rows, "shape")
    else:
        what = "Fractions"
    return Section(title, [lead], findings, list(tables(rows, what, ["shape"])))


def _outlooks(fractions: pd.DataFrame) -> Section:
    lead = (
        "A game's outlook is what is proven of a whole run, here at the default step size of a "
        "forecast. Play “converges” from every start, “can-converge” from an open set of starts, "
        "or “never-converges” from almost every start. A game that can converge may do so from "
        "every start, without a proof of that. A game that is left unproven counts towards each "
        "upper bound, and towards no estimate."
    )
    findings = [
        sentence
        for family, rows in groups(fractions, ["name"])
        for sentence in _extremes(f"The fraction of “{family['name']}”", rows)
    ]
    return Section("Outlooks", [lead], findings, list(tables(fractions, "Fractions", ["shape"])))


def _simulation(confirmations: pd.DataFrame) -> Section:
    members, confirmed, inconclusive, contradicted = confirmations[_STATUSES].sum()
    rows = []
    for family, part in groups(confirmations[confirmations["members"] > 0], ["family"]):
        counts = part[_STATUSES].sum().tolist()
        value, low, high = in_base_ten(binomial_interval(counts[1], counts[1], counts[0]))
        share = Cell(headline_text(value, high, False), bounds_text(low, high), "binomial")
        rows.append([Cell(family["family"]), *(Cell(f"{count:,}") for count in counts), share])
    lead = (
        "A few sampled members of each family, at each setting, were certified one by one and run "
        "under both rules. The measured growth of volume was then held against the certified rate. "
        "Families and settings share random draws, so one game may be counted in several."
    )
    finding = (
        f"Of {members:,} sampled members, simulation confirms {confirmed:,}, is inconclusive for "
        f"{inconclusive:,} and contradicts {contradicted:,}."
    )
    table = Table("Simulated members", ["family", *_STATUSES, "share confirmed"], rows)
    return Section("Confirmation by simulation", [lead], [finding], [table])


def family_sections(study: Tables) -> Iterator[Section]:
    measured, shares = study.fractions, study.shares
    if measured.empty:
        return
    fractions = numbers(measured, "fraction", measured["family"])
    volumes = numbers(measured, "volume", measured["family"])
    axes = [axis for axis in AXES if axis in set(measured["section"])]
    for axis in axes:
        yield _sweep(
            axis,
            *(
                each[(each["section"] == axis) & (each["name"] != BOTH)]
                for each in (fractions, volumes)
            ),
        )
    paired = fractions[fractions["section"].isin(axes)]
    shares = shares[shares["section"].isin(axes)]
    overlaps, coverages = shares[shares["part"] == BOTH], shares[shares["part"] != BOTH]
    if BOTH in set(paired["name"]):
        yield _overlap(
            paired, numbers(overlaps, "share", overlaps["whole"].map(_OVERLAPS)), axes[0]
        )
    if len(coverages):
        yield _coverage(numbers(coverages, "share", coverages["part"]), axes)
    for section, title, lead in _LISTINGS:
        if len(rows := fractions[fractions["section"] == section]):
            yield _listing(title, lead, rows)
    if len(rows := fractions[fractions["section"] == "outlooks"]):
        yield _outlooks(rows)
    if study.confirmations["members"].sum():
        yield _simulation(study.confirmations)
