"""The tables of a study: estimates, shares between them, simulated members, and the census.

For the census, games are drawn one after another and given a verdict, which is cheap. The first few
of each *group* are then given a forecast from one start, which is not. So a group's games are
independent draws, given that they are in the group, and a share has a binomial interval.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from classify.dynamics.confirmation import Status, confirm
from classify.errors import InputError
from classify.forecasting.behaviours import BEHAVIOURS
from classify.forecasting.forecast_rows import forecast_rows
from classify.games.game import Game
from classify.games.numbers import Array, Floats
from classify.games.stack import Stack
from classify.measure.confidence import (
    binomial_interval,
    in_base_ten,
    percent_texts,
    share_interval,
)
from classify.measure.ensembles import (
    AXES,
    BOTH,
    OUTLOOK_FAMILIES,
    SETTINGS,
    UNSPOKEN,
    Ensemble,
    Point,
)
from classify.measure.estimation import Sampler
from classify.measure.plain_sampling import memberships, verdicts_work
from classify.outlook.outlooks import OUTLOOKS
from classify.stopping import stop_if_abandoned
from classify.verdict.cascade import decide_stack
from classify.verdict.certify import certify_with
from classify.verdict.decisions import UNDECIDED

# Version 1 has no column `regularizer`, no outlooks and no census.
FORMAT_VERSION = 2

_BOUNDS = ["log10_low", "log10_high"]
_FRACTION_COLUMNS = [
    *("family", "fraction", "low", "high", "relative_error", "method", "collapsed", "samples"),
    *("hits", "undecided", "log10_fraction", *_BOUNDS),
    *("log10_volume", "log10_volume_low", "log10_volume_high"),
]
_SHARE_COLUMNS = [
    *("part", "whole", "share", "low", "high", "log10_share", *_BOUNDS, "method", "collapsed")
]
_CONFIRMATION_COLUMNS = ["family", "method", "members", *map(str, Status)]
# Each pair is a part, and the whole of which its share is wanted.
_SHARES = [(BOTH, "domination"), (BOTH, "lp")] + [
    (part, "chaotic") for part in ("domination", "lp", "paper")
]


Row = Mapping[Any, Any]


class Tables(NamedTuple):
    """A setting that is in several sections has rows in each, but is simulated only once."""

    fractions: pd.DataFrame
    shares: pd.DataFrame
    confirmations: pd.DataFrame
    census: pd.DataFrame


def sections_of(points: Sequence[Point]) -> dict[str, list[Point]]:
    """The sections of a report on one grid. A two-player point is in one for each varied axis."""
    listed: dict[str, list[Point]] = {"potential": [], "players": [], "outlooks": []}
    swept = []
    for point in points:
        ensemble, family = point
        if family in OUTLOOK_FAMILIES:
            listed["outlooks"].append(point)
        elif ensemble.distribution.name == "potential":
            listed["potential"].append(point)
        elif not ensemble.is_bimatrix:
            listed["players"].append(point)
        else:
            swept.append(point)
    varied = [axis for axis in AXES if len({each.columns()[axis] for each, _ in swept}) > 1]
    sections = dict.fromkeys(varied or ["shape"], swept) | listed
    return {name: chosen for name, chosen in sections.items() if chosen}


def take_census(sampler: Sampler, sizes: Mapping[Ensemble, int]) -> pd.DataFrame:
    """The census of each ensemble, with this many games in each of its groups."""
    rows = [row for each, size in sizes.items() for row in _census_rows(sampler, each, size)]
    frame = pd.DataFrame(rows, columns=[*SETTINGS, *COLUMNS])
    return frame.assign(seed=sampler.seed, format_version=FORMAT_VERSION)


def tabulate(
    sampler: Sampler, sections: Mapping[str, Sequence[Point]], census_table: pd.DataFrame
) -> Tables:
    fractions, shares, confirmations = [], [], {}
    for section, points in sections.items():
        for ensemble in dict.fromkeys(each for each, _ in points):
            families = [family for each, family in points if each == ensemble]
            setting = {"section": section} | ensemble.columns(families[0])
            sets = list(families)
            # The games that pass both tests are counted in the LP's sample, at no further cost.
            if "lp" in families and sampler.method != "radial":
                sets.append(BOTH)
            fractions += [_fraction(sampler, ensemble, each) | setting for each in sets]
            shares += [row | setting for row in _shares(sampler, ensemble, sets)]
            for family in _simulated(families):
                if (ensemble, family) not in confirmations:
                    confirmations[ensemble, family] = _simulate(sampler, ensemble, family) | setting

    def table(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
        frame = pd.DataFrame(rows, columns=["section", *SETTINGS, *columns])
        return frame.assign(seed=sampler.seed, effort=sampler.effort, format_version=FORMAT_VERSION)

    return Tables(
        table(fractions, _FRACTION_COLUMNS),
        table(shares, _SHARE_COLUMNS),
        table(list(confirmations.values()), _CONFIRMATION_COLUMNS),
        census_table,
    )


def _simulated(families: list[str]) -> list[str]:
    """Outlooks claim no rate to confirm, and the members of `paper` may be those of its parts."""
    has_parts = "domination" in families or "lp" in families
    skipped = [*OUTLOOK_FAMILIES, *["paper"] * has_parts]
    return [each for each in families if each not in skipped]


def _fraction(sampler: Sampler, ensemble: Ensemble, family: str) -> dict[str, Any]:
    found = sampler.estimate(ensemble, family)
    row = asdict(found)
    if (log_volume := ensemble.distribution.log_volume(ensemble.shape)) is not None:
        whole = log_volume / math.log(10)
        row["log10_volume_low"] = found.log10_low + whole
        row["log10_volume_high"] = found.log10_high + whole
    return row


def _shares(sampler: Sampler, ensemble: Ensemble, sets: list[str]) -> Iterator[dict[str, Any]]:
    for names in _SHARES:
        if set(names) <= set(sets):
            part, whole = (sampler.measure(ensemble, name) for name in names)
            if share := share_interval(part.interval, whole.interval):
                methods = " over ".join(dict.fromkeys([part.method, whole.method]))
                logs = in_base_ten(share)
                plain = (None if each is None else 10**each for each in logs)
                values = (*names, *plain, *logs, methods, share.collapsed)
                yield dict(zip(_SHARE_COLUMNS, values, strict=True))


def _simulate(sampler: Sampler, ensemble: Ensemble, family: str) -> dict[str, Any]:
    """Certify a few sampled members one by one, and hold each verdict against simulation."""
    measured = sampler.measure(ensemble, family)
    settings = ensemble.problem.settings
    statuses = Counter(
        confirm(certify_with(Game(*payoffs), settings), sampler.seed).status
        for payoffs in measured.tally.members.get(family, ())
    )
    row = {"family": family, "method": measured.method, "members": statuses.total()}
    return row | {str(status): statuses[status] for status in Status}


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


def _census_rows(sampler: Sampler, ensemble: Ensemble, size: int) -> Iterator[dict[str, Any]]:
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
        stop_if_abandoned()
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


def _forecast(ensemble: Ensemble, seed: int, games: Floats) -> dict[str, Array]:
    found = forecast_rows(Stack(games), ensemble.forecast_settings(starts=1, seed=seed))
    if found.errors:
        raise InputError(f"a drawn game cannot be run: {next(iter(found.errors.values()))}")
    return {name: found.columns[name] for name in (*QUANTITIES, "steps")}


def census_text(census: pd.DataFrame) -> str:
    """A line for each behaviour that was seen in a group, with the settings that vary."""
    seen = census[(census["quantity"] == "behaviour") & (census["count"] > 0)]
    names = [name for name in SETTINGS if name == "shape" or seen[name].nunique() > 1]
    lines = seen[[*names, "group", "games", "value"]].rename(columns={"value": "behaviour"})
    lines[["share", "95% interval"]] = list(map(percent_texts, seen.to_dict("records")))
    return lines.to_string(index=False)


def where(frame: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values."""
    for name, value in values.items():
        frame = frame[frame[name] == value]
    return frame


def groups(frame: pd.DataFrame, names: Sequence[str]) -> Iterator[tuple[Row, pd.DataFrame]]:
    """The parts of a table that agree in these columns, in order of appearance."""
    for values, part in frame.groupby(list(names), sort=False, dropna=False):
        yield dict(zip(names, values, strict=True)), part


def besides(*names: str) -> list[str]:
    return [name for name in SETTINGS if name not in names]


def value_text(name: str, value: Any) -> str:
    if name == "correlation":
        return f"{value:.15g}".replace("-", "−")
    text = str(value)
    return text.replace("x", "×") if name == "shape" else text.upper() if name == "rule" else text


def setting_text(
    row: Row, names: Sequence[str] = SETTINGS, without: str = "", plain: bool = True
) -> str:
    """Such as `5×5, gaussian, ρ = −0.9, δ = 0.05, MWU`. If `plain`, defaults go without saying."""
    return ", ".join(
        {"correlation": "ρ = ", "delta": "δ = "}.get(name, "") + value_text(name, row[name])
        for name in names
        if name != without and pd.notna(row.get(name)) and not (plain and row[name] in UNSPOKEN)
    )
