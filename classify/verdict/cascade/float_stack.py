"""A stack of games on its way through the float pass."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.caching import cached_property
from classify.compiled.kernel import read_only
from classify.games.numbers import Exacts, Floats
from classify.verdict.cascade.statistics import Statistics, measure
from classify.verdict.decisions import empty_columns
from classify.verdict.differences import (
    Flags,
    Subtraction,
    decimal_differences,
    fraction_differences,
)
from classify.verdict.rounding import SAFE
from classify.verdict.settings import Problem
from classify.verdict.verdicts import NONE, VERDICT_OF_SIGN

Indices = NDArray[np.intp]

# In the verdict column: left for the exact pass, and still being tried in floats.
TOO_CLOSE, OPEN = NONE, -2


class FloatStack:
    """Games of one shape, and the decisions on them so far, in `out`.

    A bimatrix stack is transposed if need be, so that n ≤ m: the kernels' cost grows faster in n.
    Rates are MWU's on the problem's `proof_region` until the pass ends.
    """

    def __init__(self, payoffs: Floats, problem: Problem, fractions: Exacts | None = None) -> None:
        """`fractions` holds the same stack exactly, where the floats are only the nearest."""
        self.problem, self.out = problem, empty_columns(len(payoffs))
        self.transposed = problem.is_bimatrix and problem.shape[0] > problem.shape[1]
        self.payoffs = read_only(payoffs.swapaxes(2, 3) if self.transposed else payoffs)
        if fractions is not None and self.transposed:
            fractions = fractions.swapaxes(2, 3)
        self.fractions = fractions

    @cached_property
    def widths(self) -> tuple[float, ...]:
        """The problem's widths, in the order of this stack's axes."""
        order = (1, 0, 3, 2) if self.transposed else (0, 1, 2, 3)
        widths = self.problem.widths
        return tuple(widths[place] for place in order)

    @cached_property
    def statistics(self) -> Statistics:
        return measure(self.payoffs, self.widths[2:], exact=self.fractions is None)

    def corner_signs(self, games: Indices) -> Floats:
        """The sign that C takes at the corners of bimatrix games whose corners agree."""
        low, high = self.statistics.corners.take(games, 1)
        return np.where(low + high > 0, 1.0, -1.0)

    def differences(self, games: Indices, subtract: Subtraction) -> tuple[Floats, Flags]:
        """Differences of the true payoffs, as floats that are 0 only if they are, and have about
        seven correct digits however small they are. Also, for which games that could be done."""
        if self.fractions is not None:
            return fraction_differences(self.fractions[games], subtract)
        return decimal_differences(self.payoffs[games], subtract)

    def settle(self, games: Indices, verdict: int, method: int) -> None:
        self.out.verdict[games], self.out.method[games] = verdict, method

    def give_up(self, games: Indices) -> None:
        """Leave games to the exact pass."""
        self.settle(games, TOO_CLOSE, NONE)
        self.out.rate[games] = np.nan

    def offer_rates(self, games: Indices, signs: Any, rates: Floats, method: Any) -> None:
        """Record that sign·C ≥ rate on the region, where that is positive and the best so far.

        `method` is one code, or one for each game.
        """
        better = np.flatnonzero(rates > np.fmax(self.out.rate[games], 0))
        verdicts = np.where(signs[better] > 0, VERDICT_OF_SIGN[1], VERDICT_OF_SIGN[-1])
        games, method = games[better], method[better] if np.ndim(method) else method
        self.out.verdict[games], self.out.method[games] = verdicts, method
        self.out.rate[games] = rates[better]

    def unscaled(self, games: Indices, rates: Floats) -> Floats:
        """Rates in the payoffs' own units, from those of the statistics, rounded down."""
        unit = 1 / self.statistics.scale[games]
        return rates * unit * unit * SAFE
