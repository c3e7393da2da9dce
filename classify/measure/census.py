"""The census: the outlook and the behaviour of random games, crossed with their verdicts.

Games are drawn one after another and given a verdict, which is cheap. The first few of each
*group* are then given a forecast from one start, which is not. So a group's games are independent
draws from the ensemble, given that they are in the group, and a share has a binomial interval.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.forecasting.behaviours import BEHAVIOURS
from classify.forecasting.columns import Columns
from classify.forecasting.many import forecast_stack
from classify.games.numbers import Floats
from classify.games.stack import Stack
from classify.measure.costs import verdicts_work
from classify.measure.ensembles import Ensemble
from classify.measure.intervals import binomial_interval
from classify.measure.sampler import Sampler
from classify.measure.tallies import memberships
from classify.outlook.outlooks import OUTLOOKS
from classify.verdict.cascade.driver import decide_stack
from classify.verdict.verdicts import UNDECIDED

# `not-chaotic` has the games with any other verdict than chaotic for the rule, or undecided.
GROUPS = ("all", "not-chaotic", "chaotic", "paper")
QUANTITIES = {"outlook": tuple(map(str, OUTLOOKS)), "behaviour": tuple(map(str, BEHAVIOURS))}
COLUMNS = [
    *("group", "drawn", "games", "quantity", "value", "count"),
    *("share", "low", "high", "longest_run"),
]

# For each game that a group wants, the search for its members may do this much work.
_SEARCH_WORK = 5e5
_CHUNK_PAYOFFS = 2**19
# Eight orbits run side by side and wait for the slowest, so small tasks would waste time.
_TASK_GAMES = 512


def census_rows(sampler: Sampler, ensemble: Ensemble, size: int) -> Iterator[dict[str, Any]]:
    """A row for each group that has games, and each outlook and behaviour.

    A group has `size` games, or fewer if it is too rare for the search to find that many.
    """
    games, places, drawn = _find_groups(ensemble, size, sampler.seed)
    tasks = [games[start : start + _TASK_GAMES] for start in range(0, len(games), _TASK_GAMES)]
    run = partial(_forecast, ensemble, sampler.seed)
    parts = list(sampler.map(ensemble, "census", run, tasks))
    found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    for group, members in places.items():
        if not members:
            continue
        longest = int(found["steps"][members].max())
        for quantity, values in QUANTITIES.items():
            counts = np.bincount(found[quantity][members], minlength=len(values)).tolist()
            for value, count in zip(values, counts, strict=True):
                low, high = map(math.exp, binomial_interval(count, count, len(members))[1:3])
                shares = count / len(members), low, high
                row = group, drawn[group], len(members), quantity, value, count, *shares, longest
                yield ensemble.columns() | dict(zip(COLUMNS, row, strict=True))


def _find_groups(
    ensemble: Ensemble, size: int, seed: int
) -> tuple[Floats, dict[str, list[int]], dict[str, int]]:
    """The games to run, each group's places among them, and the draws that each group took."""
    groups = [group for group in GROUPS if not ensemble.why_not(group)]
    places: dict[str, list[int]] = {group: [] for group in groups}
    drawn, kept = dict.fromkeys(groups, 0), []
    start, work, count = 0, 0.0, 0
    longest = max(1, _CHUNK_PAYOFFS // (len(ensemble.shape) * math.prod(ensemble.shape)))
    while wanting := [group for group in groups if len(places[group]) < size]:
        if "all" not in wanting and work >= size * _SEARCH_WORK:
            break
        stop = start + min(max(size, start // 2), longest)
        games = ensemble.distribution.games(ensemble.shape, seed, start, stop)
        decisions, _ = decide_stack(Stack(games), ensemble.problem.settings)
        within = memberships(decisions, ensemble.rule)
        within["all"] = np.ones(len(games), np.bool_)
        within["not-chaotic"] = ~within["chaotic"] & (decisions.verdict != UNDECIDED)
        new = {each: np.flatnonzero(within[each])[: size - len(places[each])] for each in wanting}
        # A game that is in several groups is run once.
        chosen = np.unique(np.concatenate(list(new.values())))
        for group, members in new.items():
            places[group] += (count + np.searchsorted(chosen, members)).tolist()
            drawn[group] = stop if len(places[group]) < size else start + int(members[-1]) + 1
        kept.append(games[chosen])
        start, count = stop, count + len(chosen)
        work += verdicts_work(ensemble, games, decisions)
    return np.concatenate(kept), places, drawn


def _forecast(ensemble: Ensemble, seed: int, games: Floats) -> Columns:
    found = forecast_stack(Stack(games), ensemble.forecast_settings(starts=1, seed=seed))
    if found.errors:
        raise InputError(f"a drawn game cannot be run: {next(iter(found.errors.values()))}")
    return {name: found.columns[name] for name in (*QUANTITIES, "steps")}
