"""The tables of a study: estimates, shares between them, simulated members, and the census."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import pandas as pd

from classify.dynamics.confirm.confirmation import Status, confirm
from classify.games.game import Game
from classify.measure import census
from classify.measure.ensembles import BOTH, OUTLOOK_FAMILIES, Ensemble
from classify.measure.estimate import Estimate
from classify.measure.estimation import in_base_ten, make_estimate
from classify.measure.grids import Point
from classify.measure.intervals import share_interval
from classify.measure.sampler import Sampler
from classify.verdict.certify import certify_with

# Version 1 has no column `regularizer`, no outlooks and no census.
FORMAT_VERSION = 2
SETTINGS: list[str] = ["shape", "distribution", "correlation", "delta", "rule", "regularizer"]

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


class Tables(NamedTuple):
    """A setting that is in several sections has rows in each, but is simulated only once."""

    fractions: pd.DataFrame
    shares: pd.DataFrame
    confirmations: pd.DataFrame
    census: pd.DataFrame


def estimates(sampler: Sampler, points: Sequence[Point]) -> Iterator[Estimate]:
    """Measure each point in turn. The sampler keeps the runs, for `tabulate`."""
    for index, point in enumerate(points):
        sampler.progress_prefix = f"{index + 1} of {len(points)}: "
        yield make_estimate(sampler, *point)
    sampler.progress_prefix = ""


def take_census(sampler: Sampler, sizes: Mapping[Ensemble, int]) -> pd.DataFrame:
    """The census of each ensemble, with this many games in each of its groups."""
    rows: list[dict[str, Any]] = []
    for index, (ensemble, size) in enumerate(sizes.items()):
        sampler.progress_prefix = f"{index + 1} of {len(sizes)}: "
        rows += census.census_rows(sampler, ensemble, size)
    sampler.progress_prefix = ""
    frame = pd.DataFrame(rows, columns=[*SETTINGS, *census.COLUMNS])
    return frame.assign(seed=sampler.seed, format_version=FORMAT_VERSION)


def tabulate(
    sampler: Sampler, sections: Mapping[str, Sequence[Point]], census_table: pd.DataFrame
) -> Tables:
    fractions, shares, confirmations = [], [], {}
    for section, points in sections.items():
        for ensemble, families in _families_by_ensemble(points).items():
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


def _families_by_ensemble(points: Sequence[Point]) -> dict[Ensemble, list[str]]:
    grouped: dict[Ensemble, list[str]] = {}
    for ensemble, family in points:
        grouped.setdefault(ensemble, []).append(family)
    return grouped


def _simulated(families: list[str]) -> list[str]:
    """Outlooks claim no rate to confirm, and the members of `paper` may be those of its parts."""
    skipped = (
        {*OUTLOOK_FAMILIES, "paper"} if {"domination", "lp"} & {*families} else OUTLOOK_FAMILIES
    )
    return [each for each in families if each not in skipped]


def _fraction(sampler: Sampler, ensemble: Ensemble, family: str) -> dict[str, Any]:
    found = make_estimate(sampler, ensemble, family)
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
