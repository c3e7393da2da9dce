"""Estimates of a fraction, their 95% intervals, and their text.

An `Interval` holds natural logarithms, so that nothing underflows. Text is made from the base-10
logarithms that estimates and tables hold.
"""

import decimal
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from classify.display import html_card
from classify.games.numbers import Floats, number_text
from classify.measure.ensembles import OUTLOOK_FAMILIES
from classify.measure.particles import Replicate
from classify.measure.plain_sampling import add_tallies

_TAIL = 0.025
# Added to every interval: replicates can agree to the last digit, and still not be exact.
_ROUNDING = 1e-10
# Beyond this spread (standard deviation over mean), a few replicates carry the estimate, and the
# spread itself is no longer measured.
_MOST_SPREAD = 1.1
# Skewed replicates can all miss their rare large values, and so look close. The standard deviation
# of their logarithms still shows it. The radial estimator's tail is far the heaviest.
_MOST_SCATTER = {"sequential": 1.0, "splitting": 1.0, "radial": 0.25}


class Interval(NamedTuple):
    """Logarithms of an estimate (−∞ if nothing was hit) and its bounds; and its relative error."""

    value: float
    low: float
    high: float
    error: float = math.nan
    collapsed: bool = False


def _log(value: float) -> float:
    return math.log(value) if value > 0 else -math.inf


def binomial_interval(hits: float, possible: float, size: float) -> Interval:
    """Clopper and Pearson's, from below for the sure hits and from above for the possible ones."""
    low = special.betaincinv(hits, size - hits + 1, _TAIL) if hits > 0 else 0.0
    high = special.betaincinv(possible + 1, size - possible, 1 - _TAIL) if possible < size else 1.0
    error = math.sqrt((1 - hits / size) / hits) if hits > 0 else math.nan
    return Interval(_log(hits / size), _log(float(low)), _log(float(high)), error)


def mean_interval(logs: Sequence[float] | Floats) -> Interval:
    """Student's interval for the logarithm of the mean of independent, unbiased estimates."""
    top, count = float(max(logs)), len(logs)
    if top == -math.inf:
        return Interval(top, top, 0.0, collapsed=True)
    values = np.exp(np.subtract(logs, top))
    value, spread = top + math.log(values.mean()), float(values.std(ddof=1) / values.mean())
    error = spread / math.sqrt(count)
    half_width = float(special.stdtrit(count - 1, 1 - _TAIL)) * error + _ROUNDING
    return Interval(
        min(value, 0),
        min(value - half_width, 0),
        min(value + half_width, 0),
        error,
        spread > _MOST_SPREAD,
    )


def _stage_interval(logs: Sequence[float], method: str) -> Interval:
    interval = mean_interval(logs)
    scattered = min(logs) == -math.inf or np.std(logs, ddof=1) > _MOST_SCATTER[method]
    return interval._replace(collapsed=interval.collapsed or bool(scattered))


def _log_estimate(replicate: Replicate, hits: int) -> float:
    return replicate.log_masses[-1] + _log(hits / max(replicate.tally.size, 1))


def replicate_interval(replicates: Sequence[Replicate], family: str, method: str) -> Interval:
    """The interval from the replicates' spread, or where that cannot be trusted, safe bounds."""
    sure = mean_interval([_log_estimate(each, each.tally.hits[family]) for each in replicates])
    possible = mean_interval(
        [_log_estimate(each, each.tally.possible(family)) for each in replicates]
    )
    total = add_tallies(each.tally for each in replicates)
    effective_size = sum(each.effective_size for each in replicates)
    stages = list(zip_longest(*(each.log_masses for each in replicates), fillvalue=-math.inf))
    last = _stage_interval(stages[-1], method)
    if not (last.collapsed or sure.collapsed or possible.collapsed):
        if sure.error > 0 or sure.value < 0:
            return sure._replace(high=possible.high)
        # Every game was a member, so the replicates' spread of 0 says nothing of the error.
        return binomial_interval(effective_size, effective_size, effective_size)

    if not last.collapsed:
        effective_hits = effective_size * total.possible(family) / total.size
        high = last.high + binomial_interval(effective_hits, effective_hits, effective_size).high
    else:
        # Every stage's set contains the family, so the last on which they agree bounds it.
        supersets = (_stage_interval(stage, method) for stage in stages)
        high = list(takewhile(lambda each: not each.collapsed, supersets))[-1].high
    # By Markov's inequality, an unbiased estimate is seldom many times too large.
    low = sure.value + math.log(_TAIL)
    collapsed = last.collapsed or total.hits[family] > 0
    return Interval(sure.value, low, max(high, possible.value), math.nan, collapsed)


def add_intervals(first: Interval, second: Interval) -> Interval:
    """The sum of two independent estimates. Distances to the bounds add in quadrature."""
    top = max(first.high, second.high)
    values, lows, highs = np.exp(np.array([first[:3], second[:3]]).T - top)
    value = float(np.logaddexp(first.value, second.value))
    total = float(values.sum())
    low = max(top + _log(total - math.hypot(*(values - lows))), first.low, second.low)
    high = top + _log(total + math.hypot(*(highs - values)))
    # A term that has no error of its own matters only if its bound is not negligible.
    errors = np.array([first.error, second.error])
    unsure = np.isnan(errors)
    if highs[unsure].sum() >= total / 4:
        return Interval(value, low, min(high, 0), math.nan, first.collapsed or second.collapsed)
    error = math.hypot(*np.where(unsure, highs / 2, errors * values)) / total
    return Interval(min(value, 0), min(low, 0), min(high, 0), error)


def share_interval(part: Interval, whole: Interval) -> Interval | None:
    """The share that a subset has of a set, or None if nothing is known of it.

    The two estimates are taken to be independent. If they share games they err together, and the
    interval is then wider than it need be.
    """
    if whole.value == -math.inf or whole.collapsed:
        return None
    if part.value == -math.inf or part.collapsed:
        high = part.high - whole.low
        bounds = Interval(min(part.value - whole.value, high), part.low - whole.high, high)
        return bounds._replace(collapsed=part.collapsed) if high < 0 else None
    value = part.value - whole.value
    low = value - math.hypot(part.value - part.low, whole.high - whole.value)
    high = value + math.hypot(part.high - part.value, whole.value - whole.low)
    error = math.hypot(part.error, whole.error)
    return Interval(min(value, 0), min(low, 0), min(high, 0), error)


def in_base_ten(interval: Interval) -> tuple[float | None, float, float]:
    """The base-10 logarithms of the estimate, or None if nothing was hit, and of its bounds."""
    value, low, high = (each / math.log(10) for each in interval[:3])
    return (value if value > -math.inf else None), low, high


def power_text(log10: float, rounding: str = decimal.ROUND_HALF_EVEN) -> str:
    """10**log10 to three digits, or to as many as tell it from 1."""
    if log10 in (-math.inf, 0):
        return "1" if log10 == 0 else "0"
    digits = 3 if log10 > 0 else max(3, 1 - math.floor(math.log10(-log10)))
    # The first rounding removes the logarithm's noise, which the second would turn into a digit.
    value = decimal.Context(13, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX).power(
        10, decimal.Decimal(log10)
    )
    value = decimal.Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX).plus(value)
    return f"{value:f}" if -3 <= value.adjusted() <= 2 else f"{value:.2e}".replace("e+", "e")


def bounds_text(low: float, high: float) -> str:
    return f"{power_text(low, decimal.ROUND_FLOOR)} to {power_text(high, decimal.ROUND_CEILING)}"


def headline_text(value: float | None, high: float, collapsed: bool) -> str:
    """The estimate, or where none can be trusted, its upper bound."""
    if value is None or math.isnan(value) or collapsed:
        return f"< {power_text(high, decimal.ROUND_CEILING)}"
    return power_text(value)


def percent_texts(row: Mapping[Any, Any]) -> tuple[str, str]:
    """A share of a census to a tenth of a point, and its bounds, which are rounded outwards."""
    low, high = math.floor(row["low"] * 1000) / 10, math.ceil(row["high"] * 1000) / 10
    tenths = round(row["share"] * 1000)
    if 0 < row["count"] < row["games"]:
        tenths = min(max(tenths, 1), 999)  # Only none prints as 0%, and only all as 100%.
    return f"{tenths / 10:g}%", f"{low:g} to {high:g}%"


@dataclass(frozen=True, repr=False)
class Estimate:
    """What `estimate_measure` gives. `pandas.DataFrame` makes a table of a list of them."""

    shape: str
    family: str
    rule: str
    distribution: str
    correlation: float
    delta: Fraction | None
    regularizer: str
    fraction: float | None = field(init=False)
    low: float = field(init=False)
    high: float = field(init=False)
    log10_fraction: float | None
    log10_low: float
    log10_high: float
    log10_volume: float | None
    relative_error: float | None
    method: str
    collapsed: bool
    samples: int
    hits: int
    undecided: int
    effort: float
    seed: int
    note: str | None = field(init=False)

    def __post_init__(self) -> None:
        # These are fields, not properties, so that a DataFrame of estimates has them.
        fraction = None if self.log10_fraction is None else _never_zero(self.log10_fraction)
        object.__setattr__(self, "fraction", fraction)
        object.__setattr__(self, "low", math.pow(10, self.log10_low))
        object.__setattr__(self, "high", _never_zero(self.log10_high))
        object.__setattr__(self, "note", self._note())

    def _note(self) -> str | None:
        """What a reader of the numbers should know, if anything."""
        notes = []
        if self.collapsed:
            notes.append("the estimator collapsed, so trust only the bounds; more effort may help")
        elif self.log10_fraction is None:
            notes.append("no member was found, so there is only an upper bound")
        if self.undecided:
            word = "unproven" if self.family in OUTLOOK_FAMILIES else "undecided"
            notes.append(
                f"{word} games ({self.undecided:,} of {self.samples:,}) widen the interval"
            )
        return "; ".join(notes) or None

    def _subject(self) -> str:
        learners = self.rule + (f" with {self.regularizer}" * (self.regularizer != "entropy"))
        correlation = f", correlation {self.correlation:.15g}" if self.correlation else ""
        scope = "default step" if self.delta is None else f"delta {number_text(self.delta)}"
        return (
            f"Estimate of {self.family} for {learners} among {self.distribution} {self.shape} "
            f"games{correlation}, {scope}"
        )

    def texts(self) -> tuple[str, str]:
        """The fraction, or its upper bound, and the interval."""
        headline = headline_text(self.log10_fraction, self.log10_high, self.collapsed)
        return headline, bounds_text(self.log10_low, self.log10_high)

    def __repr__(self) -> str:
        headline, bounds = self.texts()
        return (
            f"<{self._subject()}: {headline} (95%: {bounds}), {self.method}, "
            f"seed {self.seed}{f'; {self.note}' if self.note else ''}>"
        )

    def _repr_html_(self) -> str:
        lines = dict(zip(("fraction", "95% interval"), self.texts(), strict=True))
        how = {"method": self.method, "seed": self.seed, "effort": self.effort}
        return html_card(self._subject(), lines | how, self.note)


def _never_zero(log10: float) -> float:
    return max(math.pow(10, log10), math.ulp(0))
