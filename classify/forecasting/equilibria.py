"""How near profiles are to Nash equilibria, in floats. These are measurements, not proofs."""

from dataclasses import dataclass

import numpy as np

from classify.dynamics.flat_games import TableStack, max_by_player, shortfalls, sum_by_player
from classify.games.numbers import Array, Floats


@dataclass(frozen=True, eq=False)
class Standing:
    """Flat profiles (count, d), each in the game of `gains` that `games` names.

    `gains` holds payoffs less the best reply's, so none is above 0.
    """

    gains: TableStack
    games: Array
    profiles: Floats

    def nash_gaps(self) -> Floats:
        """In the tables' unit."""
        expected = self.gains.field.expected_payoffs(self.profiles, self.games)
        losses = self.profiles * shortfalls(expected, self.gains.shape)
        gaps: Floats = losses.cumsum(axis=1)[:, -1]
        return gaps

    def near_equilibrium(self, tolerance: Floats) -> Array:
        """Whether all but `tolerance` of each player's probability is on nearly best replies.

        "Nearly" is measured against what is at stake for that player at this very profile. Near a
        pure profile the stake is the Nash gap itself, so no gap is small enough to pass there: an
        orbit that rests at a corner which some player would leave, however slowly, is not near.
        """
        shape, allowed = self.gains.shape, tolerance[:, None]
        expected = self.gains.field.expected_payoffs(self.profiles, self.games)
        stakes = np.repeat(-sum_by_player(self.profiles * expected, shape), shape, axis=1)
        worse = shortfalls(expected, shape) > allowed * stakes
        near: Array = sum_by_player(self.profiles * worse, shape).max(axis=1) <= tolerance
        return near

    @property
    def favourites(self) -> Array:
        """Which strategies are their players' most likely."""
        shape = self.gains.shape
        most: Array = self.profiles == np.repeat(max_by_player(self.profiles, shape), shape, axis=1)
        return most

    def in_trap(self, margin: Floats, narrowing: int) -> Array:
        """Whether all profiles within `margin` lie in the trap of a strict pure equilibrium.

        The condition is narrowing·(N − 1)·η·R < γ, with R bounded by twice the player's spread.
        """
        shape, favourites = self.gains.shape, self.favourites
        strays = (1 - max_by_player(self.profiles, shape)).max(axis=1) + margin
        expected = self.gains.field.expected_payoffs(favourites.astype(np.float64), self.games)
        leads = shortfalls(expected, shape)
        swings = np.repeat(2 * self.gains.spreads[self.games], shape, axis=1)
        needed = (narrowing * (len(shape) - 1) * strays[:, None] + 1e-12) * swings
        safe = np.where(favourites, leads == 0, leads > needed).all(axis=1)
        trapped: Array = safe & (strays < 0.5)
        return trapped
