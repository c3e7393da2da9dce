"""The answer of `estimate_measure`."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

from classify.display import html_card
from classify.games.numbers import number_text
from classify.measure.ensembles import OUTLOOK_FAMILIES
from classify.measure.notation import bounds_text, headline_text


@dataclass(frozen=True, repr=False)
class Estimate:
    """The share of random games that are in a family, with its 95% interval.

    With no hit there is no estimate, only an upper bound: `fraction` is then None. If `collapsed`,
    trust only `low` and `high`. The `log10_` fields hold fractions too small for a float.
    For an outlook `delta` is None, and `undecided` counts the games left unproven.
    """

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

    def _texts(self) -> tuple[str, str]:
        headline = headline_text(self.log10_fraction, self.log10_high, self.collapsed)
        return headline, bounds_text(self.log10_low, self.log10_high)

    def __repr__(self) -> str:
        headline, bounds = self._texts()
        return (
            f"<{self._subject()}: {headline} (95%: {bounds}), {self.method}, "
            f"seed {self.seed}{f'; {self.note}' if self.note else ''}>"
        )

    def _repr_html_(self) -> str:
        lines = dict(zip(("fraction", "95% interval"), self._texts(), strict=True))
        how = {"method": self.method, "seed": self.seed, "effort": self.effort}
        return html_card(self._subject(), lines | how, self.note)


def _never_zero(log10: float) -> float:
    return max(math.pow(10, log10), math.ulp(0))
