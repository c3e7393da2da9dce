"""Games and profiles as flat arrays of floats, the form in which simulations take them.

A *flat profile* has all players' strategies side by side on an array's last axis. *Tables* hold a
game's payoffs as floats near 1, whatever their offset and unit.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from classify.caching import cached_property
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame, tables_in
from classify.games.numbers import SMALLEST, Array, Exacts, Floats
from classify.games.region import Profile

Players = tuple[int, ...]

# Expected payoffs are found for this many payoffs' worth of profiles at a time.
_PAYOFFS_AT_ONCE = 2**20


def flat_profile(profile: Profile) -> Floats:
    return np.array([share for mixture in profile for share in mixture], dtype=np.float64)


def centred(duals: Array, shape: Sequence[int]) -> Array:
    """Cumulative payoffs less each player's mean, which play does not depend on."""
    means = sum_by_player(duals, shape) / shape
    result: Array = duals - np.repeat(means, shape, axis=-1)
    return result


def sum_by_player(flat: Array, shape: Sequence[int]) -> Array:
    return np.add.reduceat(flat, np.cumsum([0, *shape[:-1]]), axis=-1)


def max_by_player(flat: Array, shape: Sequence[int]) -> Array:
    return np.maximum.reduceat(flat, np.cumsum([0, *shape[:-1]]), axis=-1)


def shortfalls(expected: Floats, shape: Sequence[int]) -> Floats:
    """How much less than its player's best reply each strategy earns."""
    result: Floats = np.repeat(max_by_player(expected, shape), shape, axis=-1) - expected
    return result


class Layout(NamedTuple):
    """Where everything is. A player's payoff is a sum of *terms*: one tensor, or one an edge.

    Player i has the strategies `offsets[i]:offsets[i + 1]` of a flat profile, and the terms
    `terms[i]:terms[i + 1]`. Term t is `cells[t]:cells[t + 1]` of a game's payoffs. Its first axis
    is the paid player's, and the rest belong to `opponents[axes[t]:axes[t + 1]]`. The arrays are
    unsigned, which spares the kernels a test for a negative index.
    """

    offsets: Array
    terms: Array
    cells: Array
    axes: Array
    opponents: Array


@dataclass(frozen=True, eq=False)
class Field:
    """The payoffs of some games of one shape, as an array (games, cells)."""

    shape: tuple[int, ...]
    layout: Layout
    payoffs: Floats

    @property
    def scratch_size(self) -> int:
        """The most cells that are left of a term once its last axis has been averaged away."""
        offsets, _, cells, axes, opponents = self.layout
        return int((np.diff(cells) // np.diff(offsets)[opponents[axes[1:] - 1]]).max())

    def expected_payoffs(self, profiles: Floats, games: Array | int = 0) -> Floats:
        """F at flat profiles (count, d). `games` says in which game each is played."""
        offsets, terms, cells, axes, opponents = (each.tolist() for each in self.layout)
        own = [slice(*ends) for ends in pairwise(offsets)]
        expected, games = np.zeros(profiles.shape), np.broadcast_to(games, len(profiles))
        length = max(1, _PAYOFFS_AT_ONCE // int(np.diff(cells).max()))
        for rows in (slice(first, first + length) for first in range(0, len(profiles), length)):
            played = games[rows] if len(self.payoffs) > 1 else slice(None)
            for term, player in enumerate(np.repeat(range(len(own)), np.diff(terms)).tolist()):
                left = self.payoffs[played, cells[term] : cells[term + 1]]
                for other in reversed(opponents[axes[term] : axes[term + 1]]):
                    mixtures = np.ascontiguousarray(profiles[rows, own[other], None])
                    left = left.reshape(len(left), -1, self.shape[other]) @ mixtures
                expected[rows, own[player]] += left[..., 0]
        return expected


def field_of(shape: tuple[int, ...], parts: Mapping[Players, Floats]) -> Field:
    """`parts` maps some players to their games, shaped (games, paid players, n_i, n_k, ...)."""
    terms = [
        (players[axis], players[:axis] + players[axis + 1 :], np.moveaxis(tensor, axis + 1, 1))
        for players, part in parts.items()
        for axis, tensor in enumerate(part.swapaxes(0, 1))
    ]
    paid, opponents, tensors = zip(*sorted(terms, key=lambda term: term[0]), strict=True)
    places = (
        np.cumsum([0, *shape]),
        np.searchsorted(paid, np.arange(len(shape) + 1)),
        np.cumsum([0, *(tensor[0].size for tensor in tensors)]),
        np.cumsum([0, *map(len, opponents)]),
        np.concatenate(opponents),
    )
    payoffs = np.hstack([tensor.reshape(len(tensor), -1) for tensor in tensors])
    layout = Layout(*(each.astype(np.uint64) for each in places))
    return Field(shape, layout, np.ascontiguousarray(payoffs))


@dataclass(frozen=True, eq=False)
class TableStack:
    """The `Tables` of several games of one shape. Each part has a first axis for the games.

    In game g, 1 stands for a payoff of 2**`exponents[g]`.
    """

    shape: tuple[int, ...]
    parts: dict[Players, Floats]
    exponents: Array

    @cached_property
    def field(self) -> Field:
        return field_of(self.shape, self.parts)

    @cached_property
    def spreads(self) -> Floats:
        """The most that a player can gain by changing strategy, shaped (games, players).

        In a graphical game it is the sum over the player's edges, which is an upper bound.
        """
        spreads = np.zeros((len(self.exponents), len(self.shape)))
        for player, tensor in self._tensors():
            spreads[:, player] += np.ptp(tensor, axis=1).max(axis=1)
        return spreads

    @cached_property
    def lowest(self) -> Floats:
        """Each player's least payoff, shaped (games, players)."""
        least = [np.zeros((len(self.exponents), count)) for count in self.shape]
        for player, tensor in self._tensors():
            least[player] += tensor.min(axis=2)
        return np.column_stack([each.min(axis=1) for each in least])

    def _tensors(self) -> Iterator[tuple[int, Floats]]:
        """Each paid player, with payoffs shaped (games, own strategies, the others' profiles)."""
        for players, part in self.parts.items():
            for axis, tensor in enumerate(part.swapaxes(0, 1)):
                own_first = np.moveaxis(tensor, axis + 1, 1)
                yield players[axis], own_first.reshape(*own_first.shape[:2], -1)

    @cached_property
    def symmetric(self) -> Array:
        """Which games have two players whose tables are each other's transposes."""
        if len(self.shape) != 2 or self.shape[0] != self.shape[1]:
            return np.zeros(len(self.exponents), np.bool_)
        part = self.parts[0, 1]
        alike: Array = (part[:, 0] == part[:, 1].swapaxes(1, 2)).all(axis=(1, 2))
        return alike

    @cached_property
    def zero_sum(self) -> Array:
        """Which games of two players are strategically zero-sum, up to rounding."""
        part = self.parts[0, 1] - self.parts[0, 1].mean(axis=2, keepdims=True)
        part = (part - part.mean(axis=3, keepdims=True)).reshape(len(part), 2, -1)
        sizes = np.abs(part).max(axis=2, keepdims=True).clip(min=1e-300)
        opposed: Array = np.abs((part / sizes).sum(axis=1)).max(axis=1) < 1e-9
        return opposed

    def in_self_play(self) -> "TableStack":
        """Symmetric games as games of one player, who is its own opponent."""
        return TableStack(self.shape[:1], {(0, 0): self.parts[0, 1][:, :1]}, self.exponents)

    def select(self, games: Array) -> "TableStack":
        parts = {players: part[games] for players, part in self.parts.items()}
        return TableStack(self.shape, parts, self.exponents[games])


def table_stack(payoffs: Floats, *, keep_offsets: bool = False) -> TableStack:
    """The tables of a stack (games, players, n1, ..., nN), found in floats for speed."""
    players = payoffs.shape[1]
    if not keep_offsets:
        payoffs = np.stack([gains(payoffs[:, i], i + 1) for i in range(players)], axis=1)
    axes = tuple(range(1, payoffs.ndim))
    exponents = np.frexp(np.abs(payoffs).max(axis=axes))[1].astype(np.int64)
    scaled = np.ldexp(payoffs, -np.expand_dims(exponents, axes))
    return TableStack(payoffs.shape[2:], {tuple(range(players)): scaled}, exponents)


@dataclass(frozen=True, eq=False)
class Tables:
    """A sum of games in normal form, by their players: one in all, or one an edge.

    `units[i]` is the payoff that 1 stands for in player i's tables, a power of two.
    """

    shape: tuple[int, ...]
    parts: dict[Players, Floats]
    units: tuple[Fraction, ...]

    @property
    def rate_unit(self) -> Fraction:
        """The volume rate C that 1 stands for."""
        return self.units[0] * self.units[1]

    @cached_property
    def stack(self) -> TableStack:
        """This game alone, as a stack. Its players must share one unit for `exponents` to hold."""
        exponent = self.units[0].numerator.bit_length() - self.units[0].denominator.bit_length()
        parts = {players: part[None] for players, part in self.parts.items()}
        return TableStack(self.shape, parts, np.array([exponent]))

    def with_weights(self, weights: Sequence[float]) -> "Tables":
        """The game in which each player's payoffs are multiplied by a weight of at most 1."""
        parts = {
            players: _flushed(
                np.array([weights[i] * u for i, u in zip(players, part, strict=True)])
            )
            for players, part in self.parts.items()
        }
        return Tables(self.shape, parts, self.units)

    @cached_property
    def game(self) -> AnyGame:
        games = {players: Game(*part) for players, part in self.parts.items()}
        return games.get(tuple(range(len(self.shape)))) or GraphicalGame(games)


def gains(tensor: Exacts, player: int) -> Exacts:
    """Payoffs less those of the player's best reply, which only linear MWU can feel.

    Less a fixed strategy's, a huge penalty on that one would round the others' differences away.
    """
    result: Exacts = tensor - tensor.max(axis=player, keepdims=True)
    return result


def scaled_tables(
    game: AnyGame, keep: Callable[[Exacts, int], Exacts] = gains, *, balance: bool = False
) -> Tables:
    """What `keep` leaves of each player's payoffs, found and scaled exactly, then rounded.

    With `balance`, two players whose payoffs differ much in size get a unit each, which only
    multiplies C by a constant. With more players it would reweigh C's terms, so is not done.
    """
    exact, sizes = [], [Fraction(0)] * game.players
    for players, table in tables_in(game).items():
        integers, denominator = table.integer_payoffs()
        tensors = [keep(tensor, axis) for axis, tensor in enumerate(integers)]
        exact.append((players, tensors, denominator))
        for player, tensor in zip(players, tensors, strict=True):
            sizes[player] = max(sizes[player], Fraction(abs(tensor).max(), denominator))
    if balance and game.players == 2 and 0 < 16 * min(sizes) < max(sizes):
        units = tuple(map(_power_of_two_above, sizes))
    else:
        units = (_power_of_two_above(max(sizes)),) * game.players
    parts = {}
    for players, tensors, denominator in exact:
        divisors = (units[player] * denominator for player in players)
        pairs = zip(tensors, divisors, strict=True)
        part = np.array([tops * by.denominator / by.numerator for tops, by in pairs], dtype=float)
        parts[players] = _flushed(part)
    return Tables(game.shape, parts, units)


def tables_for(game: AnyGame, *, keep_offsets: bool = False) -> Tables:
    """The tables that a rule runs on. Only one that feels offsets needs the payoffs whole."""
    return scaled_tables(game, (lambda tensor, _: tensor) if keep_offsets else gains)


def _flushed(part: Floats) -> Floats:
    return np.where(np.abs(part) < SMALLEST, 0.0, part)


def _power_of_two_above(size: Fraction) -> Fraction:
    """The least power of two that is at least `size`, or 1 for 0."""
    if size == 0:
        return Fraction(1)
    power = Fraction(2) ** (size.numerator.bit_length() - size.denominator.bit_length())
    return power if power >= size else 2 * power
