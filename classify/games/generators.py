"""Seeded random games."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from classify.errors import OptionError, one_of, whole_number
from classify.games.game import Game
from classify.games.numbers import Floats
from classify.games.shapes import parse_shape
from classify.games.stack import Stack

KINDS = ("uniform", "gaussian", "integer", "zero-sum", "coordination", "potential")

# Each block of this many payoffs has its own random stream, so any part can be drawn alone.
# Changing it would change every seeded data set.
_BLOCK_PAYOFFS = 2**16
# Sums of floats are not exact, so games defined by a sum are drawn with six decimal places.
_GRID = 10**6


@dataclass(frozen=True)
class Generated:
    """A lazy data set of random games. Game i depends on the seed, not on `count`."""

    kind: str
    shape: tuple[int, ...]
    count: int
    seed: int
    correlation: float = 0.0
    low: int = 0
    high: int = 9

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Game]:
        for start in range(0, self.count, self._block_games):
            stack = self._stack(start, start + self._block_games)
            yield from map(stack.game, range(len(stack)))

    def __getitem__(self, index: int) -> Game:
        position = range(self.count)[index]
        return self._stack(position, position + 1).game(0)

    def payoffs(self, start: int = 0, stop: int | None = None) -> Floats:
        """Games `start` to `stop` as an array (count, players, n1, ..., nN)."""
        start, stop, _ = slice(start, stop).indices(self.count)
        games = np.empty((max(stop - start, 0), len(self.shape), *self.shape))
        size = self._block_games
        for block in range(start // size, -(-stop // size)):
            first, last = max(start, block * size), min(stop, (block + 1) * size)
            drawn = self._draw(np.random.default_rng([block, self.seed]), size)
            games[first - start : last - start] = drawn[first - block * size : last - block * size]
        return games

    @property
    def _block_games(self) -> int:
        return max(1, _BLOCK_PAYOFFS // (len(self.shape) * math.prod(self.shape)))

    def _stack(self, start: int, stop: int) -> Stack:
        return Stack(self.payoffs(start, stop), position=start)

    def _draw(self, random: np.random.Generator, count: int) -> Floats:
        players = len(self.shape)
        size = (count, players, *self.shape)
        if self.kind == "uniform":
            return random.uniform(-1, 1, size)
        if self.kind == "integer":
            return random.integers(self.low, self.high, size, endpoint=True).astype(np.float64)
        normal = random.standard_normal(size)
        if self.kind == "gaussian":
            return correlate(normal, self.correlation)
        if self.kind == "coordination" or (self.kind == "zero-sum" and players == 2):
            return correlate(normal, 1.0 if self.kind == "coordination" else -1.0)
        whole: Floats = np.rint(normal * _GRID)
        if self.kind == "zero-sum":
            whole[:, -1] = -whole[:, :-1].sum(axis=1)
        else:
            potential = np.rint(random.standard_normal((count, *self.shape)) * _GRID)
            for player in range(players):
                # Plus a term that the player's own strategy does not change.
                whole[:, player] = potential + whole[:, player].take([0], axis=player + 1)
        return whole / _GRID


def correlate(normal: Floats, correlation: float) -> Floats:
    """Independent normals (count, players, ...), given this correlation between any two players."""
    players = normal.shape[1]
    if correlation == 0:
        return normal
    if players == 2:
        second = correlation * normal[:, 0] + math.sqrt(1 - correlation**2) * normal[:, 1]
        return np.stack([normal[:, 0], second], axis=1)
    mean: Floats = normal.mean(axis=1, keepdims=True)
    shared = math.sqrt(max(0, 1 + (players - 1) * correlation))
    return math.sqrt(1 - correlation) * (normal - mean) + shared * mean


def check_correlation(correlation: object, kind: str, players: int) -> float:
    least = -1 / (players - 1)
    if not isinstance(correlation, Real) or not least <= float(correlation) <= 1:
        raise OptionError(f"the correlation must be from {least:g} to 1; got {correlation!r}")
    if correlation != 0 and kind != "gaussian":
        raise OptionError(f"a correlation needs gaussian games, not {kind} ones")
    return float(correlation)


def generate(
    kind: str,
    shape: str | Sequence[int],
    count: int = 1,
    seed: int = 0,
    correlation: float = 0.0,
    *,
    low: int = 0,
    high: int = 9,
) -> Generated:
    """Seeded random games, which are drawn a block at a time when they are used.

    Parameters
    ----------
    kind : str
        `uniform` (on [−1, 1]), `gaussian`, `integer`, `zero-sum`, `coordination` or `potential`.
    shape : str or sequence of int
        Each player's number of strategies, as in `"5x5"` or `(2, 3, 2)`.
    count, seed : int
        Game i depends on the seed, and not on the count.
    correlation : float
        Between the players' payoffs, in `gaussian` games.
    low, high : int
        The least and the greatest payoff of `integer` games.

    Returns
    -------
    sequence of Game
        It can be indexed, iterated, or given to a batch. Its `payoffs()` gives one array.

    Examples
    --------
    >>> generate("gaussian", (5, 4), count=10**8)[123].shape
    (5, 4)
    """
    kind, counts = one_of("the kind", kind, KINDS), parse_shape(shape)
    low = whole_number("low", low, least=-(2**53))
    if whole_number("high", high, least=low) > 2**53:
        raise OptionError(f"high must be at most 2**53; got {high}")
    count, seed = whole_number("the count", count), whole_number("the seed", seed)
    correlation = check_correlation(correlation, kind, len(counts))
    return Generated(kind, counts, count, seed, correlation, low, int(high))
