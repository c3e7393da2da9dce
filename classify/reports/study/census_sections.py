"""The report's sections on the census. Every number in their prose is read from its table."""

from collections.abc import Iterator

import pandas as pd

from classify.measure.study_tables import QUANTITIES
from classify.reports.study.census_figures import bars_figure
from classify.reports.study.census_tables import (
    GROUP_NAMES,
    census_tables,
    quoted,
    telling,
    where,
)
from classify.reports.study.sections import Picture, Section
from classify.reports.study.tables import games_text, groups

_WORDS = [
    "A game's outlook is proven, and is about the whole run. “converges” means that play converges "
    "from every start, “can-converge” that it does from an open set of starts, and "
    "“never-converges” that it has no limit from almost every start. A game that can converge may "
    "do so from every start, without a proof of that. “unproven” claims nothing. It is common for "
    "OMWU, for more than two players and in large games, because no proof that play never "
    "converges applies there or fits the budget.",
    "A run's behaviour is measured, and proves nothing. A run “settles” if it comes to rest, and "
    "is “periodic” if it repeats itself. It “oscillates” if it keeps moving within bounds, and "
    "“drifts” if it keeps switching, ever more slowly and ever nearer the boundary. It is "
    "“chaotic” if its largest Lyapunov exponent is clearly positive and does not fade. “unclear” "
    "means that the run was too short to tell. Unless a game never converges, a run that drifts "
    "or is chaotic might still settle if it went on for longer.",
]


def _method(census: pd.DataFrame) -> str:
    return (
        "Each game was run once by each rule, at the default step size of a forecast: half the "
        "reciprocal of the most that a player can gain by changing strategy. Other step sizes can "
        "give other behaviours, and for OMWU another outlook. All games of one shape were run from "
        f"the same random start. The games and the start come from seed {census['seed'].iloc[0]}. "
        "A run went on until its behaviour was clear or it met a cap, and the longest took "
        f"{census['longest_run'].max():,} steps. The games are independent, so each share has an "
        "exact binomial 95% interval."
    )


def _unclear(census: pd.DataFrame) -> list[str]:
    rows = where(census, group="all", value="unclear")
    sentence = f"Of {rows['games'].sum():,} runs, {rows['count'].sum():,} were unclear."
    if not rows["count"].any():
        return [sentence]
    worst = rows.sort_values("share").to_dict("records")[-1]
    return [sentence, f"Their share is highest, {quoted(worst)}, in {games_text(worst)}."]


def _all_games(census: pd.DataFrame) -> Section:
    columns = {
        f"{setting['rule'].upper()}\n{quantity}": where(rows, quantity=quantity)
        for setting, rows in groups(where(census, group="all"), ["rule"])
        for quantity in QUANTITIES
    }
    caption = (
        "The share of random games with each outlook, which is proven, and each behaviour, which "
        "is measured. ρ is the correlation of the payoffs. The tables give the intervals."
    )
    return Section(
        "What learning does in random games",
        [*_WORDS, _method(census)],
        _unclear(census),
        [table for each in QUANTITIES for table in census_tables(census, each, ["all"])],
        Picture("census", caption, bars_figure(census, columns)),
    )


def _by_verdict(census: pd.DataFrame) -> Section:
    paragraphs = [
        "A verdict is about a region and small steps, and an orbit may leave the region. This "
        "section shows where runs end in the games that are proven chaotic for the rule that is "
        "run, in those of them that pass one of the paper's two tests, and in the games that have "
        "any other proven verdict (“not chaotic”).",
        "Random games were drawn and given a verdict until each group was full, or until a limit "
        "on the work was met. So a group's games are a fair sample of its members. A group that "
        "proved too rare is left out. The paper's families are so rare in larger games that they "
        "are reached only at strong correlations. The column “drawn” of census.csv says how many "
        "draws each group took.",
    ]
    chosen = ["chaotic", "paper", "not-chaotic"]
    shown = [
        table for each in ("behaviour", "outlook") for table in census_tables(census, each, chosen)
    ]
    columns = {
        f"{setting['rule'].upper()}\n{GROUP_NAMES[group]}": part
        for setting, rows in groups(where(census, quantity="behaviour"), ["rule"])
        for group in ("chaotic", "paper")
        if len(part := where(rows, group=group))
    }
    caption = (
        "The measured behaviour in the games that are proven chaotic for a rule, and in those that "
        "are in the paper's families. A missing bar means that too few such games were found."
    )
    picture = Picture("by-verdict", caption, bars_figure(census, columns)) if columns else None
    return Section("What a verdict says about the end of a run", paragraphs, [], shown, picture)


def census_sections(census: pd.DataFrame) -> Iterator[Section]:
    if len(census):
        yield _all_games(census)
        yield _by_verdict(telling(census))
