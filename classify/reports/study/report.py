"""A study's report: its main findings first, then its terms, then a section for each subject."""

from typing import NamedTuple

from classify.measure.study_tables import Tables
from classify.reports.study.census_sections import census_sections
from classify.reports.study.family_sections import family_sections
from classify.reports.study.findings import main_findings
from classify.reports.study.sections import Finding, Picture, Section

_CHAOTIC = (
    "A game is chaotic for a learning rule if it is proven that, at small step sizes, the rule "
    "expands the volume of cumulative payoffs throughout a region of play. In that region every "
    "strategy has probability at least δ. The rules are multiplicative weights (MWU) and its "
    "optimistic form (OMWU). “The paper's families” are the games that pass one of two sufficient "
    "tests of Cheung and Tao (ICLR 2021)."
)


class Report(NamedTuple):
    title: str
    introduction: str
    findings: list[Finding]
    picture: Picture | None
    sections: list[Section]

    @property
    def pictures(self) -> list[Picture]:
        every = [self.picture, *(section.picture for section in self.sections)]
        return [picture for picture in every if picture]


def _terms(tables: Tables) -> Section:
    first = tables.fractions.iloc[0]
    paragraphs = [
        "The paper's two tests are domination and a linear program (lp), and it proves that the "
        "games which pass have positive measure. The sections below estimate that measure, as a "
        "fraction of random games. The family “paper” passes either test, and “chaotic” is proven "
        "chaotic by any means. Where a regularizer is named, it takes the place of the entropy in "
        "the rule.",
        "Each family is a cone, so its volume is its fraction times that of a body. For uniform "
        "games the body is the cube of payoffs in [−1, 1]. For gaussian games it is the unit ball, "
        "which a correlation stretches into an ellipsoid.",
        "Each number comes with its 95% interval and its estimator. Plain sampling has an exact "
        "binomial interval. The sequential, splitting and radial estimators take theirs from "
        "independent replicates. Where no member was found, or the estimator collapsed, “<” marks "
        f"an upper bound. Every estimate has seed {first['seed']} and effort {first['effort']:g}. "
        "The correlation is 0 where none is named, and a dash stands for what is not known.",
    ]
    return Section("How the families are measured", paragraphs, [], [])


def make_report(tables: Tables) -> Report:
    measured = list(family_sections(tables))
    terms = [_terms(tables)] if measured else []
    if tables.census.empty:
        findings = [Finding(each.title, each.findings) for each in measured if each.findings]
        sections = [*terms, *(each._replace(findings=[]) for each in measured)]
        return Report("How large are the families of games?", _CHAOTIC, findings, None, sections)
    introduction = (
        f"{_CHAOTIC} Such a verdict does not say where a run ends, so this study also runs the "
        "rules, once a game, at the default step size of a forecast. A run settles if it comes "
        "to rest, and drifts if it keeps switching ever more slowly. It stays chaotic if nearby "
        "runs still part exponentially when it ends. All that is measured, not proven. Brackets "
        "hold 95% intervals."
    )
    return Report(
        "How common is chaos, and what does learning do?",
        introduction,
        *main_findings(tables),
        [*census_sections(tables.census), *terms, *measured],
    )
