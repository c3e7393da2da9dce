"""The expected payoffs F, laid out flat so that one kernel serves every kind of game."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import inlined, kernel_without_allocation
from classify.compiled.lanes import multiply_add
from classify.games.numbers import Array, Floats

Players = tuple[int, ...]

# Adding a plain 1 would make an index signed.
_ONE = np.uint64(1)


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
        expected, games = np.empty(profiles.shape), np.zeros(len(profiles), np.int64) + games
        # Never interpreted, since whoever asks has loaded Numba to run the orbits.
        run = _expected_payoffs.for_work(max(len(profiles) * self.payoffs.shape[1], 10**6))
        scratch = np.empty((2, self.scratch_size))
        run(self.layout, self.payoffs, games, np.array(profiles, order="C"), scratch, expected)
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


@inlined
def average_term(
    layout: Layout, payoffs: Array, term: int, profile: Array, change: Array, scratch: Array
) -> None:
    """Average a term over the opponents' mixtures, last axis first, into `scratch[0]`.

    `scratch[1]` receives the derivative of that, as the profile moves in the direction `change`.
    """
    offsets, _, cells, axes, opponents = layout
    opponent = opponents[axes[term + 1] - _ONE]
    first, last = offsets[opponent], offsets[opponent + _ONE]
    cell, end, count, rows = cells[term], cells[term + 1], last - first, np.uint64(0)
    while cell < end:
        # Two rows at a time keep the CPU busy. A last odd row is done twice.
        second = cell + count if cell + count < end else cell
        value: Any = 0.0
        slope = next_value = next_slope = value
        for k in range(count):
            share, shift = profile[first + k], change[first + k]
            payoff, next_payoff = payoffs[cell + k], payoffs[second + k]
            value, slope = multiply_add(payoff, share, value), multiply_add(payoff, shift, slope)
            next_value = multiply_add(next_payoff, share, next_value)
            next_slope = multiply_add(next_payoff, shift, next_slope)
        scratch[0, rows], scratch[1, rows] = value, slope
        rows += np.uint64(second > cell)
        scratch[0, rows], scratch[1, rows] = next_value, next_slope
        cell, rows = second + count, rows + _ONE
    axis = axes[term + 1] - _ONE
    while axis > axes[term]:
        axis -= _ONE
        first, last = offsets[opponents[axis]], offsets[opponents[axis] + _ONE]
        # In place, by the product rule: no cell is written before its last reading.
        size, cell, rows = rows, np.uint64(0), np.uint64(0)
        while cell < size:
            value = slope = 0.0
            for k in range(first, last):
                value = multiply_add(scratch[0, cell], profile[k], value)
                slope = multiply_add(scratch[0, cell], change[k], slope)
                slope = multiply_add(scratch[1, cell], profile[k], slope)
                cell += _ONE
            scratch[0, rows], scratch[1, rows] = value, slope
            rows += _ONE


@kernel_without_allocation
def _expected_payoffs(
    layout: Layout, payoffs: Floats, games: Array, profiles: Floats, scratch: Floats, out: Floats
) -> None:
    for index in range(len(profiles)):
        profile = profiles[index]
        for player in range(len(layout.offsets) - 1):
            first, last = layout.offsets[player], layout.offsets[player + 1]
            for strategy in range(first, last):
                out[index, strategy] = 0.0
            for term in range(layout.terms[player], layout.terms[player + 1]):
                average_term(layout, payoffs[games[index]], term, profile, profile, scratch)
                for strategy in range(first, last):
                    out[index, strategy] += scratch[0, strategy - first]
