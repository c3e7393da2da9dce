"""`estimate_measure`: how large a family of games is."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

from classify.batch.execution.cluster import connected
from classify.errors import ClassifyWarning, one_of
from classify.games.region import Delta
from classify.measure.distributions import Draw, parse_distribution
from classify.measure.ensembles import FAMILIES, OUTLOOK_FAMILIES, Ensemble, check_ensemble
from classify.measure.estimate import Estimate
from classify.measure.intervals import Interval
from classify.measure.sampler import Sampler
from classify.verdict.settings import DEFAULT_BUDGET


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
    """Estimate the share of random games of this shape that are in a family, with a 95% interval.

    `family` is `domination`, `lp`, `paper` (either of those) or `chaotic`, on the region that
    `delta` gives. It may also be an outlook: `converges`, `can-converge` or `never-converges`, as
    `forecast` proves it at its default step size. `rule` is `mwu` or `omwu`, and `regularizer`
    and `budget` are as in `certify`. Undecided and unproven games widen the interval.

    `distribution` is `uniform` (the cube), `gaussian` or `symmetric` (both with a `correlation`),
    or `potential`. It may also be a function `draw(rng, count)`, which returns the payoffs of
    independent games, shaped (count, players, n1, ..., nN), and takes all its randomness from the
    NumPy generator `rng`.

    `method` forces `plain`, `sequential`, `splitting` or `radial`. Four times the `effort` halves
    the error. The seed fixes the answer, whatever the `jobs` or the Dask `scheduler`. `progress`
    shows only on a terminal.

    >>> found = estimate_measure((2, 12), "domination", effort=0.1)
    >>> found.method, found.low < 1 / math.factorial(12) < found.high
    ('sequential', True)
    >>> def heavy_tails(rng, count):
    ...     return rng.standard_cauchy((count, 2, 2, 2))
    >>> found = estimate_measure((2, 2), "never-converges", distribution=heavy_tails, effort=0.01)
    >>> found.method, found.low < 1 / 8 < found.high
    ('plain', True)
    """
    family, source = one_of("the family", family, FAMILIES), parse_distribution(distribution)
    ensemble = check_ensemble(shape, family, rule, source, correlation, delta, regularizer, budget)
    sampler = Sampler(seed, method, effort, jobs, progress)
    sampler.check(ensemble, family)
    with connected(scheduler) as sampler.client:
        estimate = make_estimate(sampler, ensemble, family)
    if estimate.collapsed:
        warnings.warn(f"{estimate.shape} {family}: {estimate.note}", ClassifyWarning, stacklevel=2)
    return estimate


def in_base_ten(interval: Interval) -> tuple[float | None, float, float]:
    """The base-10 logarithms of the estimate, or None if nothing was hit, and of its bounds."""
    value, low, high = (each / math.log(10) for each in interval[:3])
    return (value if value > -math.inf else None), low, high


def make_estimate(sampler: Sampler, ensemble: Ensemble, family: str) -> Estimate:
    interval, method, tally, hits = sampler.measure(ensemble, family)
    (value, low, high), whole = (
        in_base_ten(interval),
        ensemble.distribution.log_volume(ensemble.shape),
    )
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
        effort=sampler.effort,
        seed=sampler.seed,
    )
