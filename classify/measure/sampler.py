"""Choosing an estimator for a family, and running it on threads or on a cluster."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np

from classify.batch.execution.executors import job_count, ordered_map
from classify.batch.execution.progress import progress_bar
from classify.errors import OptionError, one_of, whole_number
from classify.games.shapes import shape_text
from classify.measure.ensembles import BOTH, FAMILIES, LP_ONLY, OUTLOOK_FAMILIES, Ensemble
from classify.measure.estimators import plain
from classify.measure.estimators.particles import Plan, Replicate
from classify.measure.estimators.radial import plan_radial
from classify.measure.estimators.sequential import plan_sequential
from classify.measure.estimators.splitting import plan_splitting
from classify.measure.intervals import (
    Interval,
    add_intervals,
    binomial_interval,
    replicate_interval,
)
from classify.measure.tallies import Tally, add_tallies

T = TypeVar("T")
R = TypeVar("R")

METHODS = ("auto", "plain", "sequential", "splitting", "radial")
# The estimators that serve each family when it is rare. `auto` takes the first.
_METHODS_FOR: dict[str, tuple[str, ...]] = {
    "domination": ("sequential",),
    "lp": ("splitting", "radial"),
    BOTH: ("splitting",),
    "paper": ("sequential", "splitting"),
    "chaotic": ("splitting",),
    **dict.fromkeys(OUTLOOK_FAMILIES, ()),
}
_MOST_CELLS = 400
_MOST_EFFORT = 1e6


class Measured(NamedTuple):
    interval: Interval
    method: str
    tally: Tally
    hits: int


def _obstacle(ensemble: Ensemble) -> str | None:
    """What the estimators for rare families need and this ensemble lacks, if anything."""
    if not ensemble.is_bimatrix or min(ensemble.shape) == 1:
        return "two players with at least two strategies each"
    distribution = ensemble.distribution
    if not distribution.has_independent_cells or abs(distribution.correlation) == 1:
        return "uniform or gaussian games, with a correlation between -1 and 1"
    if math.prod(ensemble.shape) > _MOST_CELLS:
        return f"games of at most {_MOST_CELLS} cells"
    return None


def _run_replicate(plan: Plan, stream: list[int], index: int) -> Replicate:
    return plan.run(plan.particles, np.random.default_rng([index + 1, *stream]))


@dataclass
class Sampler:
    """Checked options, and the runs made so far, which related families share.

    `client` is a Dask client or None, and `progress_prefix` begins the progress bar's text.
    """

    seed: int
    method: str
    effort: float
    jobs: int | None
    progress: bool
    client: Any = None
    progress_prefix: str = ""
    _tallies: dict[tuple[Ensemble, bool, int, int], Tally] = field(default_factory=dict)
    _replicates: dict[tuple[Ensemble, str], list[Replicate]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.seed, self.jobs = whole_number("the seed", self.seed), job_count(self.jobs)
        self.method = one_of("the method", self.method, METHODS)
        effort: object = self.effort
        if not isinstance(effort, Real) or not 0 < float(effort) <= _MOST_EFFORT:
            raise OptionError(f"the effort must be above 0 and at most a million; got {effort!r}")
        self.effort = float(effort)

    def check(self, ensemble: Ensemble, family: str) -> None:
        """Refuse a family or a forced method that does not apply."""
        if reason := ensemble.why_not(family):
            raise OptionError(reason)
        if self.method in ("auto", "plain"):
            return
        if self.method not in _METHODS_FOR[family]:
            choices = ", ".join(("auto", "plain", *_METHODS_FOR[family]))
            raise OptionError(f"the family {family} takes the methods {choices}; got {self.method}")
        obstacle = _obstacle(ensemble)
        if self.method == "radial" and ensemble.distribution.name != "gaussian":
            obstacle = "gaussian games"
        if obstacle:
            raise OptionError(f"the {self.method} estimator needs {obstacle}")

    def measure(self, ensemble: Ensemble, family: str) -> Measured:
        if self._is_plain(ensemble, family):
            return self._plainly(ensemble, family)
        if family == BOTH:
            return self._overlap(ensemble)
        if family != "paper":
            return self._by_replicates(ensemble, family)
        first, rest = (self._by_replicates(ensemble, part) for part in ("domination", LP_ONLY))
        return Measured(
            add_intervals(first.interval, rest.interval),
            f"{first.method}+{rest.method}",
            add_tallies([first.tally, rest.tally]),
            first.hits + rest.hits,
        )

    def _overlap(self, ensemble: Ensemble) -> Measured:
        """The games that pass both tests, counted among the sampled members of the LP family.

        Where too few are found, the domination family may give the lower upper bound.
        """
        found = self._by_replicates(ensemble, BOTH)
        if found.hits and not found.interval.collapsed:
            return found
        high = min(found.interval.high, self.measure(ensemble, "domination").interval.high)
        value, low = (min(each, high) for each in found.interval[:2])
        return found._replace(interval=found.interval._replace(value=value, low=low, high=high))

    def _is_plain(self, ensemble: Ensemble, family: str) -> bool:
        if self.method != "auto":
            return self.method == "plain"
        if family in OUTLOOK_FAMILIES or _obstacle(ensemble):
            return True
        return plain.is_common(self._pilot(ensemble, family), "lp" if family == BOTH else family)

    def _pilot(self, ensemble: Ensemble, family: str) -> Tally:
        trial = plain.trial_games(ensemble, family in OUTLOOK_FAMILIES)
        pilot = plain.pilot_games(ensemble, self._tally(ensemble, family, trial))
        return self._tally(ensemble, family, pilot)

    def _plainly(self, ensemble: Ensemble, family: str) -> Measured:
        sample = plain.sample_games(self._pilot(ensemble, family), self.effort)
        tally = self._tally(ensemble, family, sample)
        interval = binomial_interval(tally.hits[family], tally.possible(family), tally.size)
        return Measured(interval, "plain", tally, tally.hits[family])

    def _tally(self, ensemble: Ensemble, family: str, sample: range) -> Tally:
        outlooks = family in OUTLOOK_FAMILIES
        key = ensemble, outlooks, sample.start, sample.stop
        if key not in self._tallies:
            tally = partial(plain.tally_chunk, ensemble, outlooks, self.seed, sample)
            self._tallies[key] = add_tallies(self.map(ensemble, family, tally, sample))
        return self._tallies[key]

    def _by_replicates(self, ensemble: Ensemble, family: str) -> Measured:
        key = ensemble, sampled = _run_for(ensemble, family)
        method = "radial" if self.method == "radial" else _METHODS_FOR[sampled][0]
        if key not in self._replicates:
            stream = [METHODS.index(method), FAMILIES.index(sampled), self.seed]
            if method == "splitting":
                pilot = np.random.default_rng([0, *stream])
                plan = plan_splitting(ensemble, sampled, self.effort, pilot)
            else:
                plan = (plan_radial if method == "radial" else plan_sequential)(
                    ensemble, self.effort
                )
            run = partial(_run_replicate, plan, stream)
            self._replicates[key] = list(self.map(ensemble, sampled, run, range(plan.replicates)))
        tally = add_tallies(each.tally for each in self._replicates[key])
        interval = replicate_interval(self._replicates[key], family, method)
        return Measured(interval, method, tally, tally.hits[family])

    def map(
        self, ensemble: Ensemble, label: str, function: Callable[[T], R], tasks: Sequence[T]
    ) -> Iterator[R]:
        """Run tasks in parallel and yield their results in order, under a progress bar."""
        description = f"{self.progress_prefix}{shape_text(ensemble.shape)} {label}"
        with (
            progress_bar(description, len(tasks), show=self.progress) as advance,
            closing(ordered_map(function, tasks, self.jobs, self.client)) as results,
        ):
            for result in results:
                advance(1)
                yield result


def _run_for(ensemble: Ensemble, family: str) -> tuple[Ensemble, str]:
    """The run that serves a family. Domination is the same at every δ, so one run serves all."""
    if family == "domination":
        return ensemble.in_default_region(), family
    return ensemble, "lp" if family in (BOTH, LP_ONLY) else family
