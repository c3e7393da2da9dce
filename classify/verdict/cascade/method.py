"""What the cascade needs to know of a method."""

from collections.abc import Callable
from dataclasses import dataclass

from classify.errors import ClassifyError
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.decisions import Decision, Finding, Proof
from classify.verdict.settings import Problem


@dataclass(frozen=True)
class Method:
    """One way to settle the sign of C. It may work in floats, exactly, or both."""

    # The codes that it may put in a result's `method` column.
    codes: tuple[int, ...]
    # Whether it suits this shape, regularizer and budget.
    applies: Callable[[Problem], bool] = lambda _: True
    # Records what floats prove of the chosen games of a stack.
    in_floats: Callable[[FloatStack, Indices], None] | None = None
    # The proof of what `in_floats` decided. A stack keeps no proofs, so it is made on demand.
    prove: Callable[[ExactCase, Decision], Proof] | None = None
    # Tries one game that floats left unsettled. A finding comes with its proof.
    exactly: Callable[[ExactCase], Finding | None] | None = None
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
