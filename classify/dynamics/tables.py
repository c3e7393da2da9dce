"""A game's payoffs as floats near 1, whatever their offset and unit."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from classify.caching import cached_property
from classify.dynamics.engine.field import Field, Players, field_of
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.numbers import SMALLEST, Array, Exacts, Floats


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
    exact = list(_exact_parts(game, keep))
    sizes = [Fraction(0)] * game.players
    for players, tensors, denominator in exact:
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


def _exact_parts(
    game: AnyGame, keep: Callable[[Exacts, int], Exacts]
) -> Iterator[tuple[Players, list[Exacts], int]]:
    games = game.edges if isinstance(game, GraphicalGame) else {tuple(range(game.players)): game}
    for players, part in games.items():
        tensors, denominator = part.integer_payoffs()
        yield players, [keep(tensor, axis) for axis, tensor in enumerate(tensors)], denominator


def _power_of_two_above(size: Fraction) -> Fraction:
    """The least power of two that is at least `size`, or 1 for 0."""
    if size == 0:
        return Fraction(1)
    power = Fraction(2) ** (size.numerator.bit_length() - size.denominator.bit_length())
    return power if power >= size else 2 * power
