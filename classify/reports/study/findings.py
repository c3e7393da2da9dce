"""A census's main findings in plain words, and the one figure that shows them.

A headline makes a claim only if the intervals bear it out. Otherwise it names its subject.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from classify.measure.study_tables import Tables
from classify.reports.study.census_figures import draw_groups, draw_settling, lettered_figure
from classify.reports.study.census_tables import quoted, telling, where
from classify.reports.study.family_sections import trend
from classify.reports.study.figures import Panel, draw_panel, panels, position
from classify.reports.study.sections import Finding, Picture
from classify.reports.study.tables import (
    Row,
    besides,
    games_text,
    groups,
    numbers,
    setting_text,
    value_text,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Two shares must be this far apart, beyond their intervals, to make a headline.
_LARGE_GAP = 0.05


class _Shown(NamedTuple):
    """Findings, with the title and the caption of their panel and the function that draws it."""

    findings: list[Finding]
    title: str
    caption: str
    draw: Callable[["Axes"], None]


def _how_often(rows: pd.DataFrame) -> str | None:
    """A word that is true throughout the intervals of all these rows, if there is one."""
    low, high = rows["low"].min(), rows["high"].max()
    words = {
        "nearly always": low > 0.9,
        "usually": low > 0.5,
        "almost never": high < 0.05,
        "seldom": high < 0.25,
        "often": low > 0.25,
    }
    return next((word for word, holds in words.items() if holds), None)


def _one(rows: pd.DataFrame, **values: Any) -> Row:
    return where(rows, **values).to_dict("records")[0]


def _comparable(census: pd.DataFrame) -> pd.DataFrame:
    """The behaviours in the first distribution and regularizer, for the fewest players."""
    first = census.iloc[0]
    rows = where(census, distribution=first["distribution"], regularizer=first["regularizer"])
    players = rows["shape"].str.count("x")
    rows = where(rows[players == players.min()], quantity="behaviour")
    return rows[rows["delta"] == rows.groupby("shape")["delta"].transform("first")]


def _family_sizes(fractions: pd.DataFrame) -> Iterator[_Shown]:
    rows = where(fractions, section="shape")
    rows = rows[rows["family"].isin(["chaotic", "paper"])]
    found = panels(numbers(rows, "fraction", rows["family"]), "shape") if len(rows) else []
    if not (found := [each for each in found if each.rows["shape"].nunique() > 1]):
        return
    panel = min(found, key=lambda each: each.rows["high"].min())
    widest = panel.rows[panel.rows["name"] == min(panel.rows["name"])]
    shrinks = widest["high"].iloc[-1] < widest["low"].iloc[0]
    headline = "Chaotic games get rarer with size" if shrinks else "How common chaotic games are"
    caption = f"The fraction of games that are in a family ({panel.title})."
    draw = partial(_draw_families, panel=panel)
    yield _Shown([Finding(headline, [trend(panel)])], "How common the families are", caption, draw)


def _draw_families(ax: "Axes", panel: Panel) -> None:
    draw_panel(ax, panel._replace(title=""))
    ax.set_ylabel("fraction of games")
    ax.legend(loc="lower left")


def _meaning_of_a_verdict(rows: pd.DataFrame) -> Iterator[_Shown]:
    """Shown for the kind of game with the most groups: the least correlated, then the largest."""

    def rank(kind: tuple[Row, pd.DataFrame]) -> tuple[float, ...]:
        setting, part = kind
        return len(part), -abs(setting["correlation"]), position("shape", setting["shape"])

    _, chosen = max(groups(rows, ["shape", "correlation"]), key=rank)
    findings = [
        _chaotic_games(part, where(rows, **setting))
        for setting, part in groups(chosen, ["rule"])
        if "chaotic" in set(part["group"])
    ]
    if findings:
        kind = games_text(_one(chosen), ["distribution", "shape", "correlation", "delta"])
        caption = f"What runs did in {kind}, by the verdict for the rule that was run."
        yield _Shown(
            findings, "What runs do, by verdict", caption, partial(draw_groups, rows=chosen)
        )


def _chaotic_games(rows: pd.DataFrame, elsewhere: pd.DataFrame) -> Finding:
    """For one rule. `rows` are of one kind of game, and `elsewhere` of every kind."""

    def ends(group: str) -> str:
        values = ("settles", "drifts", "chaotic")
        shares = (quoted(_one(rows, group=group, value=value)) for value in values)
        return "{} of runs settle, {} drift and {} stay chaotic.".format(*shares)

    settled, present = _one(rows, group="chaotic", value="settles"), set(rows["group"])
    rule, kind = value_text("rule", settled["rule"]), games_text(settled, besides("rule"))
    headline = f"What {rule} does in a chaotic game"
    sentences = [f"In the {kind} that are chaotic for {rule}, {ends('chaotic')}"]
    if "paper" in present:
        sentences.append(f"In the paper's families, {ends('paper')}")
    least = _one(where(elsewhere, group="chaotic", value="settles").sort_values("high"))
    if word := _how_often(where(elsewhere, group="chaotic", value="settles")):
        headline = f"{rule} {word} settles in the games that are chaotic for it"
    if "not-chaotic" in present:
        others = _one(rows, group="not-chaotic", value="settles")
        sentences.append(f"In the games that are not chaotic, {quoted(others)} settle.")
        if settled["count"] and settled["high"] < others["low"] - _LARGE_GAP:
            headline = f"{rule} settles less often in a game that is chaotic for it, but it can"
    if least["high"] < settled["low"]:
        place = setting_text(least, ["shape", "correlation"])
        sentences.append(f"Among chaotic games, settling falls to {quoted(least)} at {place}.")
    return Finding(headline, sentences)


def _trend_headline(changes: dict[str, int], axis: str) -> str:
    """`changes` says for each rule whether settling clearly rises (1) or falls (−1) on the axis."""
    clear = {rule: change for rule, change in changes.items() if change}
    if len(set(clear.values())) != 1:
        return f"How often play settles, by {axis}"
    rule, change = next(iter(clear.items()))
    subject = "Play" if len(clear) > 1 else value_text("rule", rule)
    place = "in larger games" if axis == "shape" else "where the players' payoffs agree more"
    return f"{subject} settles {'more' if change > 0 else 'less'} often {place}"


def _settling(rows: pd.DataFrame, axis: str) -> Iterator[_Shown]:
    """Along one axis. The other setting is fixed where the axis has the most values."""
    other = "correlation" if axis == "shape" else "shape"
    kinds = list(groups(where(rows, group="all", value="settles"), [other]))
    most = max(part[axis].nunique() for _, part in kinds)
    fullest = [part for _, part in kinds if part[axis].nunique() == most]
    fullest.sort(key=lambda part: position(other, part[other].iloc[0]))
    if most == 1:
        return
    if axis == "shape":
        chosen = min(fullest, key=lambda part: abs(part[other].iloc[0]))
    else:
        chosen = fullest[len(fullest) // 2]
    kind = games_text(_one(chosen), ["distribution", other, "regularizer"])
    if axis == "shape" and rows["correlation"].any() and not chosen["correlation"].any():
        kind = f"uncorrelated {kind}"
    clauses, changes = [], {}
    for setting, part in groups(chosen, ["rule"]):
        ordered = sorted(part.to_dict("records"), key=lambda row: position(axis, row[axis]))
        first, last = ordered[0], ordered[-1]
        ends = [f"{quoted(row)} at {setting_text(row, [axis])}" for row in (first, last)]
        clauses.append(f"{value_text('rule', setting['rule'])} settles in {' and in '.join(ends)}.")
        least = min(ordered, key=lambda row: row["share"])
        if least["high"] < min(first["low"], last["low"]):
            place = setting_text(least, [axis])
            clauses.append(f"In between it dips to {quoted(least)} at {place}.")
        changes[setting["rule"]] = (last["low"] > first["high"]) - (last["high"] < first["low"])
    yield _Shown(
        [Finding(_trend_headline(changes, axis), [f"Among {kind}, {clauses[0]}", *clauses[1:]])],
        f"Settling, by {axis}",
        f"The share of runs that settle among {kind}.",
        partial(draw_settling, rows=chosen, axis=axis),
    )


def _chaotic_runs(census: pd.DataFrame) -> Finding:
    rows = where(census, quantity="behaviour", value="chaotic")
    proven, everything = where(rows, group="chaotic"), where(rows, group="all")
    sentences = [
        f"Of {part['games'].sum():,} runs in {games}, {part['count'].sum():,} stayed chaotic."
        for games, part in [
            ("games proven chaotic", proven),
            ("random games, whatever their verdict", everything),
        ]
        if len(part)
    ]
    if everything["count"].any():
        most = _one(everything.sort_values("low", ascending=False, kind="stable"))
        kind = games_text(most, besides("delta"))
        sentences.append(f"They stand out most in {kind}, at {quoted(most)} of runs.")
        sentences.append("Such chaos can be a long transient, which a longer run would outlast.")
    sentences.append("Only the default step size was tried, and a larger one can change this.")
    word = _how_often(proven)
    headline = f"Runs in a chaotic game {word} stay chaotic"
    if word and not proven["count"].any():
        headline = "No run in a chaotic game stayed chaotic"
    return Finding(headline if word else "How often runs stay chaotic", sentences)


def _choice_of_rule(census: pd.DataFrame) -> Iterator[Finding]:
    names = ["shape", "correlation", "distribution", "regularizer"]
    rows = where(census, group="all", value="settles").drop_duplicates([*names, "rule"])
    pairs = where(rows, rule="mwu").merge(where(rows, rule="omwu"), on=names, suffixes=("", "_o"))
    if len(pairs):
        ahead = int((pairs["low_o"] > pairs["high"]).sum())
        behind = int((pairs["low"] > pairs["high_o"]).sum())
        headline = "OMWU often settles where MWU does not" if ahead > len(pairs) / 4 else None
        sentence = (
            f"Of {len(pairs)} kinds of random game, OMWU clearly settles more often in {ahead} and "
            f"MWU in {behind}. In the others their intervals overlap."
        )
        yield Finding(headline or "Which rule settles more often", [sentence])


def main_findings(tables: Tables) -> tuple[list[Finding], Picture | None]:
    """For a study that has a census."""
    census = telling(tables.census)
    rows = _comparable(census)
    shown = [
        *_family_sizes(tables.fractions),
        *_meaning_of_a_verdict(rows),
        *_settling(rows, "shape"),
        *_settling(rows, "correlation"),
    ]
    findings = [finding for each in shown for finding in each.findings]
    findings += [*_choice_of_rule(census), _chaotic_runs(census)]
    if not shown:
        return findings, None
    captions = [f"({letter}) {each.caption}" for letter, each in zip("abcd", shown, strict=False)]
    figure = lettered_figure({each.title: each.draw for each in shown})
    caption = " ".join([*captions, "Vertical bars are 95% intervals."])
    return findings, Picture("findings", caption, figure)
