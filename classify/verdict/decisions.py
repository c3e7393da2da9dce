"""The words in which verdicts are stated, what a method is, and what the cascade returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.display import Word
from classify.errors import ClassifyError
from classify.games.numbers import Flags, Floats, Indices, float_below
from classify.verdict.problem import Problem
from classify.verdict.rounding import SAFE

if TYPE_CHECKING:
    from classify.verdict.exact_case import ExactCase
    from classify.verdict.float_stack import FloatStack


Codes = NDArray[np.int8]
# One of a certificate's proofs, with Fractions where the JSON has strings.
Proof = dict[str, Any]


class Verdict(Word):
    """What is proven of the volume rate C on the region. Each verdict equals its text."""

    MWU_CHAOTIC = "mwu-chaotic"
    OMWU_CHAOTIC = "omwu-chaotic"
    NEUTRAL = "neutral"
    INDEFINITE = "indefinite"
    UNDECIDED = "undecided"


# Kernels and tables refer to verdicts, methods and rules by their places in these tuples. Resume
# folders store those codes, so a new name goes at the end.
VERDICTS = tuple(Verdict)
MWU_CHAOTIC, OMWU_CHAOTIC, NEUTRAL, INDEFINITE, UNDECIDED = range(len(VERDICTS))

METHODS: tuple[str, ...] = ("trivial", "domination", "lp", "corners", "corner-bound", "subdivision")
TRIVIAL, DOMINATION, LP, CORNERS, CORNER_BOUND, SUBDIVISION = range(6)
METHODS += ("witness-search", "semidefinite", "zero-coefficients", "edges", "constant")
WITNESS_SEARCH, SEMIDEFINITE, ZERO_COEFFICIENTS, EDGES, CONSTANT = range(6, 11)
# These four say what ran out, for `undecided`.
METHODS += ("budget", "size", "precision", "regularizer")
OUT_OF_BUDGET, TOO_LARGE, OUT_OF_PRECISION, BEYOND_REGULARIZER = range(11, 15)
METHODS += ("payment", "curved-subdivision")
PAYMENT, CURVED_SUBDIVISION = range(15, len(METHODS))

# The values of the columns `domination` and `lp`: the rule that a test proves chaotic.
RULES = ("mwu", "omwu")
MWU, OMWU = range(len(RULES))
# In any column of codes, a missing value.
NONE = -1

# The sign that C has throughout the region, for each chaotic verdict and for each chaotic rule.
VERDICT_SIGNS = {MWU_CHAOTIC: 1, OMWU_CHAOTIC: -1}
RULE_SIGNS = {MWU: 1, OMWU: -1}
VERDICT_OF_SIGN = {sign: verdict for verdict, sign in VERDICT_SIGNS.items()}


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
    potential: Flags
    fragile: Flags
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


@dataclass(frozen=True)
class Method:
    """One way to settle the sign of C. It may work in floats, exactly, or both."""

    # The codes that it may put in a result's `method` column.
    codes: tuple[int, ...]
    # Whether it suits this shape, regularizer and budget.
    applies: Callable[[Problem], bool] = lambda _: True
    # Records what floats prove of the chosen games of a stack.
    in_floats: Callable[["FloatStack", Indices], None] | None = None
    # The proof of what `in_floats` decided. A stack keeps no proofs, so it is made on demand.
    prove: Callable[["ExactCase", Decision], Proof] | None = None
    # Tries one game that floats left unsettled. A finding comes with its proof.
    exactly: Callable[["ExactCase"], Finding | None] | None = None
    # For a method that can take long: how many games `in_floats` gets at a time.
    group_size: Callable[[Problem], int] | None = None
    # Whether its rates are so far below the truth that later methods should try for better.
    loose: bool = False
    # Whether it also runs on games that have a verdict with a loose rate.
    sharpens: bool = False


def proof_in(finding: Finding | None) -> Proof:
    """The proof of a finding that the float pass has promised."""
    if finding is None or finding.proof is None:
        raise ClassifyError("exact arithmetic did not repeat a proof; please report this game")
    return finding.proof
