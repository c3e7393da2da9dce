"""What the cascade returns: one `Decision`, or `Columns` of them."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.games.numbers import Floats, float_below
from classify.verdict.rounding import SAFE
from classify.verdict.verdicts import NONE

Codes = NDArray[np.int8]
# One of a certificate's proofs, with Fractions where the JSON has strings.
Proof = dict[str, Any]


class Finding(NamedTuple):
    """A verdict on the sign of C. `proof` is None where it is cheaper to make it on demand."""

    verdict: int
    method: int
    rate: Fraction | None = None
    proof: Proof | None = None


@dataclass(frozen=True)
class Decision:
    """One row of `Columns`, with the rate kept exact and the proof if it is at hand."""

    verdict: int
    method: int
    domination: int = NONE
    lp: int = NONE
    potential: bool = False
    fragile: bool = False
    rate: float = math.nan
    theta: float = math.nan
    r_zero_sum: float = math.nan
    r_coordination: float = math.nan
    max_step: float = math.nan
    payoff_margin: float = math.nan
    balance: float = math.nan
    exact_rate: Fraction | None = None
    proof: Proof | None = None


def decision_from(finding: Finding, **columns: Any) -> Decision:
    verdict, method, rate, proof = finding
    if rate is not None:
        columns["rate"] = float_below(rate)
    return Decision(verdict, method, exact_rate=rate, proof=proof, **columns)


class Columns(NamedTuple):
    """The decisions on a stack, with an entry a game. NONE and NaN stand for missing values."""

    verdict: Codes
    method: Codes
    domination: Codes
    lp: Codes
    potential: NDArray[np.bool_]
    fragile: NDArray[np.bool_]
    rate: Floats
    theta: Floats
    r_zero_sum: Floats
    r_coordination: Floats
    max_step: Floats
    payoff_margin: Floats
    balance: Floats  # Not reported: a certificate needs the corner bound's parameter.

    def store(self, index: int, decision: Decision) -> None:
        for name, column in self._asdict().items():
            column[index] = getattr(decision, name)

    def head(self, count: int) -> "Columns":
        """The decisions on the leading games."""
        return Columns(*(column[:count] for column in self._asdict().values()))

    def decision(self, index: int) -> Decision:
        row = {name: column[index].item() for name, column in self._asdict().items()}
        return Decision(
            **row, exact_rate=None if math.isnan(row["rate"]) else Fraction(row["rate"])
        )


def empty_columns(count: int) -> Columns:
    codes, flags = np.full((4, count), NONE, np.int8), np.zeros((2, count), np.bool_)
    return Columns(*codes, *flags, *np.full((7, count), np.nan))


def exponent_bound(rate: Any, dimension: Any) -> Any:
    """The rate over twice the number of strategies, rounded down; 0 where that would underflow."""
    return rate * (rate > 1e-280) * (SAFE / (2 * dimension))
