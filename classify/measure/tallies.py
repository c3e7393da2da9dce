"""Counting the members of each family among some games."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from classify.forecasting.experiments import plan_experiments
from classify.games.numbers import Floats
from classify.games.stack import Stack
from classify.measure.costs import outlooks_work, verdicts_work
from classify.measure.ensembles import (
    BOTH,
    LP_ONLY,
    OUTLOOK_FAMILIES,
    VERDICT_FAMILIES,
    Ensemble,
)
from classify.outlook.cases import Flags
from classify.outlook.many_games import prove_outlooks
from classify.outlook.outlooks import OUTLOOKS, UNPROVEN
from classify.verdict.cascade.driver import decide_stack
from classify.verdict.decisions import Columns
from classify.verdict.verdicts import RULES, UNDECIDED

_MEMBERS_KEPT = 8


@dataclass
class Tally:
    """What was proven of `size` games, with the first few members of each verdict family.

    `undecided` counts the games that were left undecided, or among outlooks, unproven.
    """

    size: int = 0
    undecided: int = 0
    work: float = 0
    hits: Counter[str] = field(default_factory=Counter)
    members: dict[str, list[Floats]] = field(default_factory=dict)

    def unknown(self, family: str) -> int:
        """The games that may or may not be members. The paper's tests always decide."""
        return self.undecided if family in ("chaotic", *OUTLOOK_FAMILIES) else 0

    def possible(self, family: str) -> int:
        return self.hits[family] + self.unknown(family)


def memberships(decisions: Columns, rule: str) -> dict[str, Flags]:
    """For each verdict family, which games are in it."""
    code = RULES.index(rule)
    dominated, by_lp = decisions.domination == code, decisions.lp == code
    return {
        "domination": dominated,
        "lp": by_lp,
        "paper": dominated | by_lp,
        "chaotic": decisions.verdict == code,
        BOTH: dominated & by_lp,
        LP_ONLY: by_lp & ~dominated,
    }


def tally_verdicts(games: Floats, ensemble: Ensemble, keep: int = _MEMBERS_KEPT) -> Tally:
    decisions, _ = decide_stack(Stack(games), ensemble.problem.settings)
    within = memberships(decisions, ensemble.rule)
    return Tally(
        len(games),
        int((decisions.verdict == UNDECIDED).sum()),
        verdicts_work(ensemble, games, decisions),
        Counter({family: int(flags.sum()) for family, flags in within.items()}),
        {each: list(games[np.flatnonzero(within[each])[:keep]]) for each in VERDICT_FAMILIES},
    )


def tally_outlooks(games: Floats, ensemble: Ensemble) -> Tally:
    """The outlooks that `forecast` gives, each game at its own default step size."""
    settings = ensemble.forecast_settings()
    experiments, _ = plan_experiments(games, np.arange(len(games)), [settings])
    proven = prove_outlooks(
        games, settings.learning, experiments.step_sizes, ensemble.budget, core_verdicts=False
    )
    counts = np.bincount(proven.outlook, minlength=len(OUTLOOKS)).tolist()
    hits = Counter(dict(zip(map(str, OUTLOOKS), counts, strict=True)))
    return Tally(len(games), counts[UNPROVEN], outlooks_work(ensemble, games, proven.reason), hits)


def add_tallies(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.size += tally.size
        total.undecided += tally.undecided
        total.work += tally.work
        total.hits += tally.hits
        for name, games in tally.members.items():
            total.members[name] = (total.members.get(name, []) + games)[:_MEMBERS_KEPT]
    return total
