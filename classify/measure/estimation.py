"""`estimate_measure`: choosing an estimator for a family, and running it in parallel."""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any, NamedTuple, TypeVar

import numpy as np

from classify.batch.workers import connected, job_count, map_with_bar
from classify.errors import ClassifyWarning, OptionError, one_of, whole_number
from classify.games.region import Delta, Region
from classify.games.shapes import shape_text
from classify.measure import plain_sampling as plain
from classify.measure.confidence import (
    Estimate,
    Interval,
    add_intervals,
    binomial_interval,
    in_base_ten,
    replicate_interval,
)
from classify.measure.ensembles import (
    BOTH,
    FAMILIES,
    LP_ONLY,
    OUTLOOK_FAMILIES,
    Draw,
    Ensemble,
    Grid,
    Point,
)
from classify.measure.particles import Plan, Replicate
from classify.measure.plain_sampling import Tally, add_tallies
from classify.measure.sequential import plan_sequential
from classify.measure.splitting import plan_radial, plan_splitting
from classify.verdict.problem import DEFAULT_BUDGET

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
# A family with this much of the pilot is sampled plainly.
_COMMON_SHARE, _COMMON_HITS = 1e-3, 10
_MOST_CELLS, _MOST_EFFORT = 400, 1e6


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
    if distribution.name not in ("uniform", "gaussian") or abs(distribution.correlation) == 1:
        return "uniform or gaussian games, with a correlation between -1 and 1"
    if math.prod(ensemble.shape) > _MOST_CELLS:
        return f"games of at most {_MOST_CELLS} cells"
    return None


def _run_replicate(plan: Plan, stream: list[int], index: int) -> Replicate:
    return plan.run(plan.particles, np.random.default_rng([index + 1, *stream]))


@dataclass
class Sampler:
    """Checked options, a Dask `client` or None, and the runs so far, which families share."""

    seed: int
    method: str
    effort: float
    jobs: int | None
    progress: bool
    client: Any = None
    _tallies: dict[tuple[Ensemble, bool, int, int], Tally] = field(default_factory=dict)
    _replicates: dict[tuple[Ensemble, str], list[Replicate]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.seed, self.jobs = whole_number("the seed", self.seed), job_count(self.jobs)
        self.method = one_of("the method", self.method, METHODS)
        effort: object = self.effort
        if not isinstance(effort, Real) or not 0 < float(effort) <= _MOST_EFFORT:
            raise OptionError(f"the effort must be above 0 and at most a million; got {effort!r}")
        self.effort = float(effort)

    def check(self, points: Iterable[Point]) -> None:
        """Refuse a forced method that does not apply."""
        for ensemble, family in points:
            methods = ("auto", "plain", *_METHODS_FOR[family])
            if self.method not in methods:
                choices = ", ".join(methods)
                raise OptionError(
                    f"the family {family} takes the methods {choices}; got {self.method}"
                )
            obstacle = _obstacle(ensemble)
            if self.method == "radial" and ensemble.distribution.name != "gaussian":
                obstacle = "gaussian games"
            if obstacle and self.method not in ("auto", "plain"):
                raise OptionError(f"the {self.method} estimator needs {obstacle}")

    def estimate(self, ensemble: Ensemble, family: str) -> Estimate:
        interval, method, tally, hits = self.measure(ensemble, family)
        value, low, high = in_base_ten(interval)
        whole = ensemble.distribution.log_volume(ensemble.shape)
        settings = ensemble.columns()
        settings["delta"] = None if family in OUTLOOK_FAMILIES else ensemble.region.delta
        return Estimate(
            **settings,
            family=family,
            log10_fraction=value,
            log10_low=low,
            log10_high=high,
            log10_volume=None if value is None or whole is None else value + whole / math.log(10),
            relative_error=None if math.isnan(interval.error) else interval.error,
            method=method,
            collapsed=interval.collapsed,
            samples=tally.size,
            hits=hits,
            undecided=tally.unknown(family),
            effort=self.effort,
            seed=self.seed,
        )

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
        pilot = self._pilot(ensemble, family)
        hits = pilot.hits["lp" if family == BOTH else family]
        return hits >= max(_COMMON_HITS, _COMMON_SHARE * pilot.size)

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
        if family == "domination":  # It is the same at every δ, so one run serves all.
            ensemble = replace(ensemble, region=Region.for_shape(ensemble.shape))
        key = _, sampled = ensemble, "lp" if family in (BOTH, LP_ONLY) else family
        method = "radial" if self.method == "radial" else _METHODS_FOR[sampled][0]
        if key not in self._replicates:
            stream = [METHODS.index(method), FAMILIES.index(sampled), self.seed]
            if method == "splitting":
                pilot = np.random.default_rng([0, *stream])
                plan = plan_splitting(ensemble, sampled, self.effort, pilot)
            else:
                planner = plan_radial if method == "radial" else plan_sequential
                plan = planner(ensemble, self.effort)
            run = partial(_run_replicate, plan, stream)
            self._replicates[key] = list(self.map(ensemble, sampled, run, range(plan.replicates)))
        tally = add_tallies(each.tally for each in self._replicates[key])
        interval = replicate_interval(self._replicates[key], family, method)
        return Measured(interval, method, tally, tally.hits[family])

    def map(
        self, ensemble: Ensemble, label: str, function: Callable[..., R], tasks: Sequence[Any]
    ) -> Iterator[R]:
        """Run tasks in parallel and yield their results in order, under a progress bar."""
        title = f"{shape_text(ensemble.shape)} {label}"
        return map_with_bar(title, function, tasks, self.jobs, self.client, show=self.progress)


def estimate_measure(
    shape: str | Sequence[int],
    family: str = "chaotic",
    rule: str = "mwu",
    distribution: str | Draw = "uniform",
    correlation: float = 0.0,
    delta: Delta = 0.05,
    seed: int = 0,
    *,
    regularizer: str = "entropy",
    method: str = "auto",
    effort: float = 1.0,
    budget: int = DEFAULT_BUDGET,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Estimate:
    """Estimate the fraction of random games that are in a family, with a 95% interval.

    Parameters
    ----------
    shape : str or sequence of int
        Each player's number of strategies, such as ``"5x5"`` or ``(2, 2, 2)``.
    family : str
        `domination` or `lp` (the paper's two tests), `paper` (either of them), or `chaotic` (any
        proof). Or an outlook, at the default step size of `forecast`: `converges`, `can-converge`
        or `never-converges`.
    rule : str
        `mwu` or `omwu`.
    distribution : str or callable
        `uniform`, `gaussian`, `symmetric` or `potential`. Or a function ``draw(rng, count)`` that
        returns the payoffs of independent games, shaped (count, players, n1, ..., nN). It must take
        all its randomness from the NumPy generator `rng`, and is called from several threads.
    correlation : float
        Between the players' payoffs, in `gaussian` and `symmetric` games.
    delta : number, str or None
        The region, as in `certify`, whose default None gives. An outlook has no region.
    seed : int
        Fixes the answer, whatever the `jobs` or the `scheduler`.
    regularizer, budget
        As in `certify`. The families `lp` and `paper` need the entropy.
    method : str
        Forces the estimator: `plain`, `sequential`, `splitting` or `radial`.
    effort : float
        Multiplies the work. Four times the effort halves the error.
    jobs, scheduler, progress
        As in `certify_many`.

    Returns
    -------
    Estimate
        It has the settings as fields, and these:

        - `fraction`, `low`, `high`: the estimate and its interval. If no member was found,
          `fraction` is None, and there is only the upper bound.
        - `log10_fraction`, `log10_low`, `log10_high`: the same, even if too small for a float.
        - `log10_volume`: of the family's part of the cube of payoffs from −1 to 1, or for
          gaussian games of the ellipsoid xᵀΣ⁻¹x ≤ 1. Otherwise it is None.
        - `relative_error`: one standard error, divided by the estimate.
        - `method`: the estimator that was used.
        - `samples`, `hits`, `undecided`: the games that were decided last, the members among them,
          and those left undecided or unproven, which count towards `high` only. The fraction is
          ``hits / samples`` only for `plain`.
        - `collapsed`: if True, trust only the bounds.
        - `note`: any of these cautions, in words.

    Examples
    --------
    >>> found = estimate_measure((2, 12), "domination", effort=0.1)
    >>> found.method, found.low < 1 / math.factorial(12) < found.high
    ('sequential', True)
    >>> def heavy_tails(rng, count):
    ...     return rng.standard_cauchy((count, 2, 2, 2))
    >>> found = estimate_measure((2, 2), "never-converges", distribution=heavy_tails, effort=0.01)
    >>> found.method, found.low < 1 / 8 < found.high
    ('plain', True)
    """
    grid = Grid(
        [shape], [distribution], [rule], [correlation], [delta], [family], [regularizer], budget
    )
    points = grid.points()
    sampler = Sampler(seed, method, effort, jobs, progress)
    sampler.check(points)
    with connected(scheduler) as sampler.client:
        estimate = sampler.estimate(*points[0])
    if estimate.collapsed:
        warnings.warn(f"{estimate.shape} {family}: {estimate.note}", ClassifyWarning, stacklevel=2)
    return estimate
