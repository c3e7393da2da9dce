"""What a budget pays for, and how a proof gives up."""

import math
from collections.abc import Iterable
from fractions import Fraction

from classify.certificates.checker.reading import LONGEST_NUMBER
from classify.outlook.outlooks import OUT_OF_BUDGET, TOO_LARGE

_OPERATIONS_A_UNIT = 2**18
_MOST_OPERATIONS = 2**62
# A vertex costs one unit of budget, or more if its tableau has more entries than this.
_ENTRIES_A_VERTEX = 256
_MOST_VERTICES = 2**22


class Obstacle(Exception):
    """A proof cannot go on. `reason` is a place in REASONS, or ABSENT."""

    def __init__(self, reason: int) -> None:
        super().__init__(reason)
        self.reason = reason


def allowance(budget: float) -> int:
    """The float operations that one proof may take. Even a budget of 0 pays for a small game."""
    return int(min((budget + 1) * _OPERATIONS_A_UNIT, _MOST_OPERATIONS))


class Work:
    """A running account of one proof's work, which raises Obstacle once the budget is spent."""

    def __init__(self, budget: float) -> None:
        self.left = allowance(budget)

    def spend(self, operations: int) -> None:
        self.left -= operations
        if self.left < 0:
            raise Obstacle(OUT_OF_BUDGET)

    def spend_exactly(self, operations: int, bits: int = 0) -> None:
        """Pay for operations on Python integers of this length, which are far slower."""
        self.spend(operations * (100 + bits))


def most_vertices(rows: int, columns: int, budget: float) -> int:
    """How many vertices of one best-reply polytope a walk may visit, or 0 if it is hopeless."""
    entries, bases = (rows + 1) * (columns + 1), math.comb(rows + columns, rows)
    most = int(min(budget * min(1, _ENTRIES_A_VERTEX / entries), _MOST_VERTICES))
    # In a random game, the vertices outnumber the square root of the number of bases.
    return min(most, bases) if bases <= most**2 else 0


def written_weights(weights: Iterable[int]) -> list[Fraction]:
    """A mixture's whole weights, in lowest terms, as a certificate takes them."""
    whole = list(weights)
    common = math.gcd(*whole)
    if (max(whole) // common).bit_length() > 3 * LONGEST_NUMBER:
        raise Obstacle(TOO_LARGE)
    return [Fraction(weight // common) for weight in whole]
