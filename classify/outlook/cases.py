"""What a method is given: one game for exact arithmetic, or a stack of games for floats."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from classify.games.decomposition import require_bimatrix
from classify.games.graphical import AnyGame
from classify.games.numbers import Exacts, Floats
from classify.verdict.rounding import ordinary

Flags = NDArray[np.bool_]
# Each player's remaining strategies, counted from 0.
Survivors = tuple[tuple[int, ...], ...]

_MOST_PLACES = 6
_LARGEST_WHOLE = 1e12


@dataclass(frozen=True)
class Case:
    """One game, with the strategies that elimination left and each player's step size."""

    game: AnyGame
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

    `surviving` is (count, d), with the players' strategies side by side. `step_sizes` is
    (count, players), and `memory_loss` is (count,).
    """

    payoffs: Floats
    surviving: Flags
    step_sizes: Floats
    memory_loss: Floats
    budget: int

    def __len__(self) -> int:
        return len(self.payoffs)

    def only(self, chosen: NDArray[Any]) -> Self:
        arrays = ("payoffs", "surviving", "step_sizes", "memory_loss")
        return replace(self, **{name: getattr(self, name)[chosen] for name in arrays})


def by_player(surviving: Flags, shape: tuple[int, ...]) -> list[Flags]:
    return np.split(surviving, np.cumsum(shape)[:-1], axis=-1)


def as_survivors(surviving: Flags, shape: tuple[int, ...]) -> Survivors:
    return tuple(tuple(np.flatnonzero(own).tolist()) for own in by_player(surviving, shape))


def as_flags(survivors: Survivors, shape: tuple[int, ...]) -> Flags:
    surviving, starts = np.zeros(sum(shape), np.bool_), accumulate(shape, initial=0)
    surviving[
        [start + each for kept, start in zip(survivors, starts, strict=False) for each in kept]
    ] = True
    return surviving


def fits_floats(payoffs: Floats) -> Any:
    """Which games of a stack have valid payoffs, too small for their products to overflow."""
    return ordinary(payoffs).all(axis=tuple(range(1, payoffs.ndim)))


def cores_by_shape(payoffs: Floats, surviving: Flags) -> Iterator[tuple[NDArray[Any], Floats]]:
    """For each shape that a core has: the indices of those games, and their cores' payoffs."""
    players, shape = payoffs.shape[1], payoffs.shape[2:]
    parts = by_player(surviving, shape)
    counts = [part.sum(axis=1) for part in parts]
    keys = np.ravel_multi_index([count - 1 for count in counts], shape)
    for key in np.unique(keys):
        group = np.flatnonzero(keys == key)
        cores = payoffs[group]
        for player, part in enumerate(parts):
            kept = np.nonzero(part[group])[1].reshape(len(group), -1)
            other_axes = [axis for axis in range(1, players + 2) if axis != player + 2]
            cores = np.take_along_axis(cores, np.expand_dims(kept, other_axes), player + 2)
        yield group, cores


def in_whole_numbers(payoffs: Floats) -> tuple[Floats, Flags]:
    """The games, those of short decimals scaled to whole numbers, and which those are.

    Floats add and multiply small whole numbers without error, so they can prove a tie there.
    """
    flat = payoffs.reshape(len(payoffs), -1)
    scaled, whole = flat.copy(), np.zeros(len(flat), np.bool_)
    for places in range(_MOST_PLACES + 1):
        # A long float shows itself in the first payoff, which spares a look at the others.
        tried = np.flatnonzero(
            ~whole & (np.rint(flat[:, 0] * 10**places) / 10**places == flat[:, 0])
        )
        if len(tried):
            rounded = np.rint(flat[tried] * 10**places)
            same = (rounded / 10**places == flat[tried]) & (abs(rounded) < _LARGEST_WHOLE)
            fits = same.all(axis=1)
            scaled[tried[fits]], whole[tried[fits]] = rounded[fits], True
    return scaled.reshape(payoffs.shape), whole
