"""The expected payoffs F, laid out flat so that one kernel serves every kind of game."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.compiled.kernel import helper
from classify.dynamics.tables import Tables

Array = NDArray[Any]
NOBODY = -1


class Field(NamedTuple):
    """A sum of terms, each a tensor of one player's payoffs times the step size.

    Term t fills `payoffs[cells[t]:cells[t + 1]]`, and its axes belong to the players
    `members[axes[t]:axes[t + 1]]`, of whom the first is paid. The cells before the first term are
    scratch space. Player i's strategies are `offsets[i]:offsets[i + 1]` of a flat profile.
    """

    payoffs: Array
    cells: Array
    members: Array
    axes: Array
    offsets: Array


def field_of(tables: Tables, step: float, dtype: type = np.float64) -> Field:
    tensors, members = [], []
    for players, part in tables.parts.items():
        for axis, player in enumerate(players):
            tensors.append(step * np.moveaxis(part[axis], axis, 0).ravel())
            members.append([player, *(other for other in players if other != player)])
    scratch = np.zeros(max(map(len, tensors)))
    return Field(
        payoffs=np.concatenate([scratch, *tensors]).astype(dtype),
        cells=np.cumsum([len(scratch), *map(len, tensors)]),
        members=np.concatenate(members),
        axes=np.cumsum([0, *map(len, members)]),
        offsets=np.cumsum([0, *tables.shape]),
    )


@helper
def average_term(field: Field, term: int, profile: Array, kept: int) -> int:
    """Average a term over all but its paid player and `kept`; say where in `payoffs` that is."""
    payoffs, cells, members, axes, offsets = field
    source, inner = cells[term], 1
    outer = cells[term + 1] - source
    for axis in range(axes[term + 1] - 1, axes[term], -1):
        player = members[axis]
        first, count = offsets[player], offsets[player + 1] - offsets[player]
        outer //= count
        if player == kept:
            inner = count
            continue
        # In place from the second pass on: no cell is written before its last reading.
        for row in range(outer):
            for column in range(inner):
                cell = source + row * count * inner + column
                total = payoffs[cell] * profile[first]
                for strategy in range(1, count):
                    total += payoffs[cell + strategy * inner] * profile[first + strategy]
                payoffs[row * inner + column] = total
        source = 0
    return int(source)


@helper
def expected_payoffs(field: Field, profile: Array, expected: Array) -> None:
    """Fill `expected` with εF."""
    for strategy in range(len(expected)):
        expected[strategy] = 0
    for term in range(len(field.cells) - 1):
        source = average_term(field, term, profile, NOBODY)
        player = field.members[field.axes[term]]
        first = field.offsets[player]
        for strategy in range(field.offsets[player + 1] - first):
            expected[first + strategy] += field.payoffs[source + strategy]
