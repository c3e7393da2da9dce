"""The largest change of the payoffs that a bimatrix game's chaotic verdict survives.

C is a sum over rectangles of −ΔA·ΔB, with positive weights. Changing each payoff by at most e moves
a second difference by at most 4e. Giving every rectangle its own worst change makes a polynomial
that is below C in every changed game, and subdivision can prove it positive.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from classify.games.decomposition import require_bimatrix
from classify.games.numbers import ROUNDOFF, Floats, float_below
from classify.games.region import Delta, Profile, Region
from classify.games.volume import over_common_denominator, weighted_rate
from classify.readers.adapters import as_game
from classify.verdict.bernstein import MAX_DEPTH, most_cells
from classify.verdict.certify import certify_with
from classify.verdict.corners import corner_values
from classify.verdict.decisions import Verdict
from classify.verdict.exact_case import Block, ScaledGame
from classify.verdict.problem import DEFAULT_BUDGET, check_settings, short_below
from classify.verdict.rounding import DIFFERENCE_ERROR
from classify.verdict.subdivision import PROVEN, subdivide

_SIGNS = {Verdict.MWU_CHAOTIC: 1, Verdict.OMWU_CHAOTIC: -1}
# A search stops once its two ends are within this ratio.
_CLOSE = Fraction(101, 100)
# The table of rectangles has the square of this many entries.
_MOST_PROFILES = 1600
_CORNERS_TRIED = 4


@dataclass(frozen=True)
class CriticalMargin:
    """What `critical_margin` returns."""

    verdict: Verdict | None
    low: float | None
    high: float | None


def critical_margin(
    game: Any, delta: Delta = None, *, budget: int = DEFAULT_BUDGET
) -> CriticalMargin:
    """Bracket the largest change of the payoffs that a chaotic verdict for MWU or OMWU survives.

    Parameters
    ----------
    game : anything that `as_game` takes
        A game of two players.
    delta, budget
        As in `certify`.

    Returns
    -------
    CriticalMargin
        Its `verdict` is proven to survive every change of at most `low` in each payoff, and some
        change of at most `high` breaks it. All three are None if the game is not proven chaotic.
        `low` is at least the `payoff_margin` of `certify`, and is no more than that in a game of
        over 1,600 pure profiles.

    Examples
    --------
    >>> from classify import Game
    >>> bracket = critical_margin(Game.zero_sum([[1, -1], [-1, 1]]))
    >>> 0.99 < bracket.low < 1 <= bracket.high < 1.01
    True
    """
    game = require_bimatrix(as_game(game), "a margin")
    result = certify_with(game, check_settings(delta, budget=budget))
    if result.verdict not in _SIGNS:
        return CriticalMargin(None, None, None)
    sign, region = _SIGNS[result.verdict], Region(game.shape, result.delta)
    block = ScaledGame(game).blocks[0]
    # A change of one unit can make a player's payoffs trivial.
    low, high = Fraction(result.payoff_margin or 0), min(block.units)
    start = max(low, high / 2**200)
    points = _lowest_corners(block, region, sign)
    if math.prod(game.shape) <= _MOST_PROFILES:
        bound = _WorstCase(block, region, sign, budget)
        proven, _ = _bisect(start, high, bound.is_positive)
        low, points = proven if proven > start else low, points + bound.low_points[-1:]
    _, high = _bisect(
        start, high, lambda size: not any(_breaks(block, sign, size, each) for each in points)
    )
    return CriticalMargin(
        result.verdict, max(float_below(low), result.payoff_margin or 0), -float_below(-high)
    )


def _bisect(
    low: Fraction, high: Fraction, survives: Callable[[Fraction], bool]
) -> tuple[Fraction, Fraction]:
    """The largest size tried that survives and the least that does not, or else the given ends."""
    while high > _CLOSE * low:
        middle = short_below(low * Fraction(math.sqrt(high / low)), 4)
        low, high = (middle, high) if survives(middle) else (low, middle)
    return low, high


class _WorstCase:
    """The polynomial in which each rectangle has suffered its own worst change."""

    def __init__(self, block: Block, region: Region, sign: int, budget: int) -> None:
        by_rows = block.floats[:, :, None] - block.floats[:, None]
        first, second = by_rows[..., None] - by_rows[..., None, :]
        self._differences, self._units, self._region = (first, -sign * second), block.units, region
        # The dozen sizes that a search tries share the budget.
        self._cells = max(1, most_cells(region.shape, budget // 12))
        # Where the polynomial was lowest, each time that it was not proven positive.
        self.low_points: list[Profile] = []

    def is_positive(self, size: Fraction) -> bool:
        (first, second), (n, m) = self._differences, self._region.shape
        # The floats are below 1 in size, and the slack also covers their error.
        one, other = (4 * float(size / unit) + 2 * DIFFERENCE_ERROR for unit in self._units)
        table = np.full(first.shape, np.inf)
        for first_change in (one, -one):
            for second_change in (other, -other):
                np.minimum(table, (first + first_change) * (second + second_change), out=table)
        table[range(n), range(n)] = table[:, :, range(m), range(m)] = 0
        roundings = 2 * (n + m) + 24 + 3 * MAX_DEPTH
        noise = np.array([2 * roundings * ROUNDOFF * np.abs(table).max()])
        # The table is the polynomial's coefficients, times 4, at pairs of pure strategies.
        delta = self._region.delta
        for axis, count in enumerate((n, n, m, m)):
            table = float(delta) * table.sum(axis, keepdims=True) + float(1 - count * delta) * table
        roots = np.ascontiguousarray(table[np.tril_indices(n)][:, *np.tril_indices(m)])
        outcomes = subdivide((n, m), roots.reshape(1, -1), noise, self._cells)
        if outcomes.status[0] == PROVEN and outcomes.signs[0] > 0:
            return True
        lowest = outcomes.points[0 if outcomes.signs[0] > 0 else 1]
        self.low_points.append(tuple(map(self._region.mixture, np.split(lowest, [n]))))
        return False


def _lowest_corners(block: Block, region: Region, sign: int) -> list[Profile]:
    n, m = region.shape
    values, _ = corner_values(block.floats[None], float(n * region.delta), float(m * region.delta))
    places = (sign * values).argsort(None)[:_CORNERS_TRIED].tolist()
    return [region.corner(divmod(place, m)) for place in places]


def _breaks(block: Block, sign: int, size: Fraction, profile: Profile) -> bool:
    """Whether a change of ±size in each payoff is found that gives sign·C ≤ 0 at the profile.

    C is linear in each player's change, so the two take turns at their worst. Floats propose the
    changes, and the value is then exact.
    """
    x, y = (np.array(mixture, np.float64) for mixture in profile)
    steps, directions = [float(size / unit) for unit in block.units], np.zeros(block.floats.shape)

    def centred(side: int) -> Floats:
        changed: Floats = block.floats[side] + steps[side] * directions[side]
        changed = changed - x @ changed
        return changed - (changed @ y)[:, None]

    for side in (0, 1) * 4:
        directions[side] = sign * np.sign(centred(1 - side))
    if sign * (x @ (centred(0) * centred(1)) @ y) < 0:
        return False
    payoffs, denominator = block.game.integer_payoffs()
    changes = directions.astype(int).astype(object) * (size.numerator * denominator)
    first, second = payoffs * size.denominator + changes
    rows, columns = (over_common_denominator(mixture)[0] for mixture in profile)
    return bool(sign * weighted_rate(first, second, rows, columns) <= 0)
