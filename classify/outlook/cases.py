"""What every proof of an outlook is made of: its line in the table, its input and its budget.

A proof looks at a stack of games in floats, which decide only what an error bound makes certain.
Whatever is too close for them goes to exact arithmetic, one game at a time.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple, Self

import numpy as np

from classify.certificates.checker.reading import LONGEST_NUMBER
from classify.games.decomposition import require_bimatrix
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.learning import Learning
from classify.games.numbers import Array, Exacts, Flags, Floats, by_player
from classify.outlook.outlooks import OUT_OF_BUDGET, TOO_LARGE
from classify.stopping import stop_if_abandoned
from classify.verdict.decisions import Proof

# Each player's remaining strategies, counted from 0.
Survivors = tuple[tuple[int, ...], ...]
# For each player of a graphical game, its payoffs against each neighbour, in one whole unit.
Neighbours = list[dict[int, Exacts]]

_MOST_PLACES = 6
_LARGEST_WHOLE = 1e12
_OPERATIONS_A_UNIT = 2**18
_MOST_OPERATIONS = 2**62
# Compiled code cannot be stopped, so it gets a stack in parts of about this much work.
_OPERATIONS_A_PART = 2**24


@dataclass(frozen=True)
class Case:
    """One game and how it is played, with the strategies that elimination left."""

    game: AnyGame
    learning: Learning
    survivors: Survivors
    step_sizes: tuple[Fraction, ...]
    memory_loss: Fraction
    budget: float

    def matrices(self) -> tuple[Exacts, Exacts, int]:
        """A and B of a two-player game as integers, and their denominator."""
        (first, second), denominator = require_bimatrix(self.game, "this proof").integer_payoffs()
        return first, second, denominator

    def core_matrices(self) -> tuple[Exacts, Exacts]:
        first, second, _ = self.matrices()
        return first[np.ix_(*self.survivors)], second[np.ix_(*self.survivors)]


@dataclass(frozen=True)
class Cases:
    """Games of one shape, (count, players, n1, ..., nN), whose floats stand for their payoffs.

    Those marked `whole` have been scaled to whole numbers, and their step sizes the other way.
    `surviving` is (count, d), with the players' strategies side by side. `step_sizes` is
    (count, players), and `memory_loss` is (count,).
    """

    learning: Learning
    budget: int
    payoffs: Floats
    whole: Flags
    surviving: Flags
    step_sizes: Floats
    memory_loss: Floats

    def __len__(self) -> int:
        return len(self.payoffs)

    def only(self, chosen: Array) -> Self:
        """The games at these rising indices."""
        if len(chosen) == len(self):
            return self
        arrays = ("payoffs", "whole", "surviving", "step_sizes", "memory_loss")
        return replace(self, **{name: getattr(self, name).take(chosen, 0) for name in arrays})


class Method(NamedTuple):
    """A proof of an outlook: what it covers, how it is found, and how it is put into words.

    `in_floats` gives each game of a stack the method's `reason`, an obstacle or TOO_CLOSE.
    `prove` gives one game's part of a certificate, in exact arithmetic, or raises Obstacle.
    `claim` ends a sentence about the rule, and `OutlookResult.claim` fills in its blanks.
    """

    reason: int
    outlook: int
    claim: str
    grounds: str
    in_floats: Callable[[Cases], Any]
    prove: Callable[[Case], Proof]
    # The rules that it covers without memory loss, and with it.
    rules: tuple[str, ...] = ()
    forgetful_rules: tuple[str, ...] = ()
    any_players: bool = False
    any_regularizer: bool = False
    self_play: bool = True
    # Whether it starts from what elimination leaves.
    on_core: bool = False
    # If it needs small steps: what ε² must stay below in this game, or None if any step will do.
    step_limit: Callable[[Case], Fraction | None] | None = None
    # The equilibria in a proof, each as whole weights on every player's surviving strategies.
    equilibria: Callable[[Case, Proof], Sequence[Any]] | None = None


class Obstacle(Exception):
    """A proof cannot go on. Its argument is a place in REASONS, or ABSENT."""


def allowance(budget: float) -> int:
    """The float operations that one proof may take. Even a budget of 0 pays for a small game."""
    return int(min((budget + 1) * _OPERATIONS_A_UNIT, _MOST_OPERATIONS))


class Work:
    """A running account of one proof's work, which raises Obstacle once the budget is spent."""

    def __init__(self, budget: float) -> None:
        self.left = allowance(budget)

    def spend(self, operations: int) -> None:
        stop_if_abandoned()
        self.left -= operations
        if self.left < 0:
            raise Obstacle(OUT_OF_BUDGET)

    def spend_exactly(self, operations: int, bits: int = 0) -> None:
        """Pay for operations on Python integers of this length, which are far slower."""
        self.spend(operations * (100 + bits))


def written_weights(weights: Iterable[int]) -> list[Fraction]:
    """A mixture's whole weights, in lowest terms, as a certificate takes them."""
    whole = list(weights)
    common = math.gcd(*whole)
    if (max(whole) // common).bit_length() > 3 * LONGEST_NUMBER:
        raise Obstacle(TOO_LARGE)
    return [Fraction(weight // common) for weight in whole]


def parts(count: int, operations_each: int) -> Iterator[slice]:
    """Slices of a stack, between which a worker can give up."""
    length = 1 + _OPERATIONS_A_PART // operations_each
    for start in range(0, count, length):
        stop_if_abandoned()
        yield slice(start, start + length)


def cores_by_shape(payoffs: Floats, surviving: Flags) -> Iterator[tuple[Array, Floats]]:
    """For each shape that a core has: the indices of those games, and their cores' payoffs."""
    players, shape = payoffs.shape[1], payoffs.shape[2:]
    flags = by_player(surviving, shape)
    keys = np.ravel_multi_index([own @ np.ones(len(own.T), int) - 1 for own in flags], shape)
    for key in np.unique(keys):
        group = np.flatnonzero(keys == key)
        # Places in the flat stack. NumPy is far quicker with the games on the last axis.
        places = group * players + np.arange(players)[:, None]
        for count, own in zip(shape, flags, strict=True):
            kept = np.flatnonzero(own.take(group, 0)).reshape(len(group), -1) % count
            places = places[..., None, :] * count + kept.T.copy()
        yield group, payoffs.take(np.moveaxis(places, -1, 0))


def in_whole_numbers(payoffs: Floats) -> tuple[Floats, Flags, Floats]:
    """The games, those of short decimals scaled to whole numbers; which those are; and by what.

    Floats add and multiply small whole numbers without error, so they can prove a tie there.
    """
    flat = payoffs.reshape(len(payoffs), math.prod(payoffs.shape[1:]))
    scaled, whole, factors = flat.copy(), np.zeros(len(flat), np.bool_), np.ones(len(flat))
    # A long float mostly shows itself in the first payoffs, which spares a look at the others.
    leading = flat[:, :2].T.copy()
    for factor in (10**places for places in range(_MOST_PLACES + 1)):
        tried = np.flatnonzero(~whole & (np.rint(leading * factor) / factor == leading).all(axis=0))
        rounded = np.rint((games := flat.take(tried, 0)) * factor)
        fits = ((rounded / factor == games) & (abs(rounded) < _LARGEST_WHOLE)).all(axis=1)
        scaled[tried[fits]], whole[tried[fits]], factors[tried[fits]] = rounded[fits], True, factor
    return scaled.reshape(payoffs.shape), whole, factors


def neighbours_of(game: GraphicalGame) -> Neighbours:
    units = [1] * game.players
    for ends, edge in game.edges.items():
        for player in ends:
            units[player] = math.lcm(units[player], edge.integer_payoffs()[1])
    neighbours: Neighbours = [{} for _ in units]
    for (i, k), edge in game.edges.items():
        (first, second), unit = edge.integer_payoffs()
        neighbours[i][k] = first * (units[i] // unit)
        neighbours[k][i] = second.T * (units[k] // unit)
    return neighbours
