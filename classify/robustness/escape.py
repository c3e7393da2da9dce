"""How soon play must leave the region, in a bimatrix game under MWU or OMWU.

Inside the region a player's cumulative payoffs differ by at most L = ln((1 − (n−1)δ)/δ). If the
expected payoffs always differ by γ > 0, that room runs out.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from classify.errors import InputError, OptionError, one_of
from classify.games.decomposition import require_bimatrix
from classify.games.numbers import Exacts, Floats, exact, float_below
from classify.games.region import Delta, Mixture, Profile, Region
from classify.games.volume import over_common_denominator
from classify.readers.adapters import as_game
from classify.verdict.decisions import RULES
from classify.verdict.lp import minimize_with_highs
from classify.verdict.rounding import scaled

# Exact elimination on more payoffs than this takes many seconds.
_MOST_ELIMINATED = 40 * 40


class _Drift(NamedTuple):
    """For one player: a lower bound on γ, the largest spread R of a column, and L rounded up."""

    gap: Fraction
    spread: Fraction
    room: Fraction


@dataclass(frozen=True)
class Escape:
    """What `escape` returns."""

    delta: Fraction
    gaps: tuple[float, float]
    equilibrium: Profile | None
    _drifts: tuple[_Drift, ...] = field(repr=False)

    @property
    def leaves(self) -> bool:
        """Whether every orbit is proven to leave."""
        return any(drift.gap > 0 for drift in self._drifts)

    def steps(self, step: float = 0.01, rule: str = "mwu") -> int | None:
        """No stay in the region lasts this many steps. None if no bound is proven."""
        optimistic, size = one_of("the rule", rule, RULES) == "omwu", _step_size(step)
        stays = (
            (2 * room / size + optimistic * 2 * spread) / gap + optimistic
            for gap, spread, room in self._drifts
            if gap > 0
        )
        return min((math.floor(stay) + 1 for stay in stays), default=None)


def _step_size(step: float) -> Fraction:
    try:
        size = exact(step)
    except InputError as error:
        raise OptionError(f"the step size: {error}") from None
    if size <= 0:
        raise OptionError(f"the step size must be above 0; got {step}")
    return size


def escape(game: Any, delta: Delta = None) -> Escape:
    """Bound how long MWU or OMWU can stay in the region, and so how long a verdict applies.

    Parameters
    ----------
    game : anything that `as_game` takes
        A game of two players.
    delta
        As in `certify`.

    Returns
    -------
    Escape
        `leaves` says whether every run is proven to leave the region. If so, no stay lasts as long
        as `steps(step=0.01, rule="mwu")`, though play may come back. Throughout the region, each
        player's best strategy is proven to beat the worst by that player's entry of `gaps`.
        `equilibrium` is an exact equilibrium in the region, if one was found.

    Examples
    --------
    >>> from classify import Game
    >>> escape(Game.symmetric([[3, 0], [5, 1]])).steps(step=0.01)
    561
    """
    game = require_bimatrix(as_game(game), "an escape bound")
    region = Region.for_shape(game.shape, delta)
    (first, second), denominator = game.integer_payoffs()
    drifts, mixtures = [], []
    for payoffs in (first, second.T):
        gains = payoffs - payoffs[0]
        gap, mixture = _least_spread(gains, region)
        spread = int((gains.max(axis=0) - gains.min(axis=0)).max())
        room = Fraction(math.log1p(1 / region.delta - len(gains)) * (1 + 1e-12))
        drifts.append(_Drift(gap / denominator, Fraction(spread, denominator), room))
        mixtures.append(None if gap else _equalising(gains, mixture, region))
    columns, rows = mixtures
    return Escape(
        region.delta,
        (float_below(drifts[0].gap), float_below(drifts[1].gap)),
        (rows, columns) if rows and columns else None,
        tuple(drifts),
    )


def _least_spread(gains: Exacts, region: Region) -> tuple[Fraction, Floats]:
    """An exact lower bound on the spread of gains·y over the region, and a y near the least.

    y is given as weights on the region's corners.
    """
    (n, m), delta = gains.shape, region.delta
    floats = scaled(gains).floats
    at_corners = float(delta) * floats.sum(axis=1, keepdims=True) + float(1 - m * delta) * floats
    # The variables are the weights, then the greatest and the least expected payoff.
    ones, zeros = np.ones((n, 1)), np.zeros((n, 1))
    values = np.block([[-at_corners, ones, zeros], [at_corners, zeros, -ones], [np.ones(m), 0, 0]])
    point, duals = minimize_with_highs(
        np.append(np.zeros(m), [1.0, -1.0]),
        (np.append(np.zeros(m), [-np.inf, -np.inf]), np.full(m + 2, np.inf)),
        (np.append(np.zeros(2 * n), 1.0), np.append(np.full(2 * n, np.inf), 1.0)),
        np.tile(np.arange(m + 2), (2 * n + 1, 1)),
        values,
    )
    # The spread is at least the difference of any two averages of the rows.
    better, worse = (_normalised(np.abs(each)) for each in duals[:-1].reshape(2, n))
    tops, unit = over_common_denominator([p - q for p, q in zip(better, worse, strict=True)])
    leads = tops @ gains
    least = (delta * leads.sum() + (1 - m * delta) * leads.min()) / unit
    return max(least, Fraction(0)), point[:m]


def _normalised(weights: Floats) -> Mixture:
    shares = [Fraction(weight) for weight in weights]
    total = sum(shares)
    return tuple(share / total for share in shares)


def _equalising(gains: Exacts, weights: Floats, region: Region) -> Mixture | None:
    """A y of the region, near the solver's, against which every row earns exactly the same."""
    if gains.size > _MOST_ELIMINATED:
        return None
    mixture = np.array(region.mixture(np.maximum(weights, 0)))
    # Solve for a correction that sums to 0, moving the strategies that have the most room.
    system = np.vstack([np.ones_like(gains[0]), gains[1:]])
    system = np.column_stack([system, gains @ mixture]) * Fraction(1)
    pivots: dict[int, int] = {}
    for column in np.argsort(-weights, kind="stable").tolist():
        free = (row for row in range(len(system)) if row not in pivots and system[row, column])
        if (row := next(free, None)) is not None:
            pivots[row], pivot = column, system[row] / system[row, column]
            system -= np.outer(system[:, column], pivot)
            system[row] = pivot
    for row, column in pivots.items():
        mixture[column] -= system[row, -1]
    equalises = not (gains @ mixture).any() and mixture.min() >= region.delta
    return tuple(mixture) if equalises else None
