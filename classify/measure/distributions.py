"""Where random games come from: a named distribution, or a function that draws them."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from classify.errors import InputError, OptionError, one_of
from classify.games.generators import Generated, check_correlation
from classify.games.numbers import SMALLEST, Floats, as_floats
from classify.games.shapes import shape_text
from classify.verdict.rounding import GREATEST_SIZE, ordinary

NAMES = ("uniform", "gaussian", "potential", "symmetric")
# Called with a random generator and a count, it gives payoffs (count, players, n1, ..., nN).
Draw = Callable[[np.random.Generator, int], Any]


@dataclass(frozen=True)
class Distribution:
    """One of `NAMES`, or a user's function `draw` under a name that is none of those."""

    name: str
    correlation: float = 0.0
    draw: Draw | None = field(default=None, hash=False)

    @property
    def takes_correlation(self) -> bool:
        return self.name in ("gaussian", "symmetric")

    @property
    def has_independent_cells(self) -> bool:
        """Whether each profile's payoffs are drawn apart from the others', from one known law."""
        return self.name in ("uniform", "gaussian")

    @property
    def is_generated(self) -> bool:
        """Whether the games are those of `generate`."""
        return self.name in ("uniform", "gaussian", "potential")

    def games(self, shape: tuple[int, ...], seed: int, start: int, stop: int) -> Floats:
        """A chunk of games, (count, players, n1, ..., nN), independent of every other chunk."""
        if self.is_generated:
            # A potential game differs from the game in which all receive the potential only by
            # payoffs that no player can influence, so learning is the same in both.
            kind = "coordination" if self.name == "potential" else self.name
            return Generated(kind, shape, stop, seed, self.correlation).payoffs(start, stop)
        random, count = np.random.default_rng([start, seed]), stop - start
        if self.draw is None:
            return _symmetric_games(random, count, shape[0], self.correlation)
        call = f"the drawing function {self.name}(rng, {count})"
        return _checked_games(self.draw(random, count), (count, len(shape), *shape), call)

    def log_volume(self, shape: tuple[int, ...]) -> float | None:
        """Of the body that fractions are shares of: the cube, or the ellipsoid xᵀΣ⁻¹x ≤ 1."""
        players, profiles, rho = len(shape), math.prod(shape), self.correlation
        dimension = players * profiles
        if self.name == "uniform":
            return dimension * math.log(2)
        determinant = (1 - rho) ** (players - 1) * (1 + (players - 1) * rho)
        if self.name != "gaussian" or determinant <= 0:
            return None
        ball = dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2 + 1)
        return ball + profiles / 2 * math.log(determinant)

    def fitted(self, shape: tuple[int, ...], correlation: object) -> "Distribution":
        """This distribution with a user's correlation. Raises OptionError if either is amiss."""
        if self.name == "symmetric" and (len(shape) != 2 or shape[0] != shape[1]):
            raise OptionError(
                f"symmetric games have two players and a square shape; got {shape_text(shape)}"
            )
        checked = check_correlation(correlation, "gaussian", len(shape))
        if checked and not self.takes_correlation:
            raise OptionError(
                f"a correlation needs gaussian or symmetric games, not {self.name} ones"
            )
        # Adding 0 turns −0.0 into 0.0, so that tables show one spelling.
        return Distribution(self.name, checked + 0.0, self.draw)


def parse_distribution(given: str | Draw, taken: Collection[str] = ()) -> Distribution:
    """A function is named as in Python, with a number added if that name is taken."""
    if not callable(given):
        return Distribution(one_of("the distribution", given, NAMES))
    function = given.func if isinstance(given, partial) else given
    # Letters and digits alone mean nothing to Markdown, matplotlib or a spreadsheet.
    words = re.findall(r"[^\W_]+", str(getattr(function, "__name__", type(function).__name__)))
    name = stem = "_".join(words) or "function"
    number = 1
    while name in NAMES or name in taken:
        number += 1
        name = f"{stem}_{number}"
    return Distribution(name, draw=given)


def _symmetric_games(random: np.random.Generator, count: int, size: int, rho: float) -> Floats:
    """(A, Aᵀ), where A mixes a Gaussian matrix with its transpose.

    A diagonal entry is its own mirror image and has variance 1 + ρ, so ρ = −1 is zero-sum.
    """
    normal = random.standard_normal((count, size, size))
    alike, opposed = math.sqrt(1 + rho), math.sqrt(1 - rho)
    matrices = (alike + opposed) / 2 * normal + (alike - opposed) / 2 * normal.swapaxes(1, 2)
    return np.stack([matrices, matrices.swapaxes(1, 2)], axis=1)


def _checked_games(drawn: Any, expected: tuple[int, ...], call: str) -> Floats:
    wanted = f"{call} must return an array shaped {expected}: games, players, then strategies"
    try:
        array = np.asarray(drawn)
    except ValueError:
        raise InputError(f"{wanted}; it returned parts of unequal shapes") from None
    if array.shape != expected:
        found = f"the shape {array.shape}" if array.ndim else type(drawn).__name__
        raise InputError(f"{wanted}; it returned {found}")
    if np.ma.is_masked(drawn):
        raise InputError(f"{call} returned masked payoffs, and every one is needed")
    games = as_floats(array)
    if games is None:
        raise InputError(
            f"{call} must return floats, or whole numbers up to 2**53; it returned {array.dtype}"
        )
    if not (usable := ordinary(games)).all():
        raise InputError(
            f"{call} returned the payoff {games[~usable][0]}; each must be 0 or a finite number "
            f"from {SMALLEST:.0e} to {GREATEST_SIZE:.0e} in size"
        )
    # A copy, since the function may hand out the same buffer again.
    return np.array(games, order="C")
