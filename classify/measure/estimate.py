"""The answer of `estimate_measure`."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

from classify.games.numbers import number_text
from classify.measure.notation import bounds_text, headline_text


@dataclass(frozen=True, repr=False)
class Estimate:
    """The share of random games that are in a family, with its 95% interval.

    With no hit there is no estimate, only an upper bound: `fraction` is then None. If `collapsed`,
    trust only `low` and `high`. The `log10_` fields hold fractions too small for a float.
    """

    shape: str
    family: str
    rule: str
    distribution: str
    correlation: float
    delta: Fraction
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
            notes.append(
                f"undecided games ({self.undecided:,} of {self.samples:,}) widen the interval"
            )
        return "; ".join(notes) or None

    def __repr__(self) -> str:
        correlation = f", correlation {self.correlation:.15g}" if self.correlation else ""
        return (
            f"<Estimate of {self.family} for {self.rule} among {self.distribution} {self.shape} "
            f"games{correlation}, delta {number_text(self.delta)}: "
            f"{headline_text(self.log10_fraction, self.log10_high, self.collapsed)} "
            f"(95%: {bounds_text(self.log10_low, self.log10_high)}), {self.method}, "
            f"seed {self.seed}{f'; {self.note}' if self.note else ''}>"
        )


def _never_zero(log10: float) -> float:
    return max(math.pow(10, log10), math.ulp(0))
