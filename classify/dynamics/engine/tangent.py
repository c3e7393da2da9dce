"""Tangent vectors, and how much each step stretches them. Nothing here uses the formula for C.

Adding a constant to one player's cumulative payoffs changes no play. So tangent vectors are kept
to the other d − N directions, in which they sum to 0 over each player's strategies. They are made
orthonormal at every step, and the lengths divided out are the diagonal of R in ∂pᵗ/∂p⁰ = QR.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from classify.compiled.elementary import log
from classify.compiled.kernel import helper, inlined
from classify.compiled.lanes import WIDTH, multiply_add, square_root, where_greater
from classify.dynamics.engine.system import DUAL, System, players_of
from classify.games.numbers import Array, Floats

# A singular step flattens a vector for good: the logarithm of its length is −∞ from then on.
_FLAT = 1e-300


def dimension(shape: Sequence[int]) -> int:
    """The number of directions in the dual space that change play."""
    return sum(shape) - len(shape)


def helmert_basis(shape: Sequence[int]) -> Floats:
    """An orthonormal basis of those directions, shaped (d − N, d)."""
    basis = np.zeros((dimension(shape), sum(shape)))
    row = first = 0
    for count in shape:
        for size in range(1, count):
            contrast = np.append(np.ones(size), -size) / np.sqrt(size * (size + 1))
            basis[row, first : first + size + 1] = contrast
            row += 1
        first += count
    return basis


@inlined
def centre_tangents(system: System) -> None:
    state, offsets = system.state, system.layout.offsets
    for player in range(players_of(system)):
        first, last = offsets[player], offsets[player + 1]
        for row in range(1, state.shape[1]):
            total: Any = 0.0
            for j in range(first, last):
                total += state[DUAL, row, j]
            mean = total * (1 / (last - first))
            for j in range(first, last):
                state[DUAL, row, j] = state[DUAL, row, j] - mean


@inlined
def _inner_product(state: Array, row: int, other: int) -> Any:
    total: Any = 0.0
    for j in range(state.shape[2]):
        total = multiply_add(state[DUAL, row, j], state[DUAL, other, j], total)
    return total


@inlined
def normalize(state: Array, lasting: int, row: int) -> Any:
    """Give a tangent vector the length 1, and return the logarithm of the length that it had.

    `lasting` is the number of slots that last to the next step, all of which are scaled.
    """
    square = _inner_product(state, row, row)
    scale = where_greater(square, _FLAT, 1 / square_root(square), 0.0)
    for slot in range(lasting):
        for j in range(state.shape[2]):
            state[slot, row, j] = state[slot, row, j] * scale
    return 0.5 * log(square)


@helper
def orthonormalize(state: Array, lasting: int, stretches: Array) -> None:
    """Modified Gram–Schmidt in every lane. Adds the logarithm of each length to `stretches`."""
    for row in range(1, state.shape[1]):
        stretches[row - 1] += normalize(state, lasting, row)
        for later in range(row + 1, state.shape[1]):
            share = 0.0 - _inner_product(state, row, later)
            for slot in range(lasting):
                source, target = state[slot, row], state[slot, later]
                for j in range(state.shape[2]):
                    target[j] = multiply_add(share, source[j], target[j])


@helper
def orthonormalize_across_lanes(
    state: Array, floats: Floats, lasting: int, stretches: Array, shares: Array, sums: Floats
) -> None:
    """The same, where all lanes hold one orbit and each row holds eight of its tangent vectors.

    `floats` is `state` with an axis for the lanes. `shares` is scratch space, and `sums` is that
    with an axis for the lanes.
    """
    rows, size = state.shape[1], state.shape[2]
    for row in range(1, rows):
        for lane in range(WIDTH):
            for later in range(row, rows):
                overlap: Any = 0.0
                for j in range(size):
                    overlap = multiply_add(
                        floats[DUAL, row, j, lane], state[DUAL, later, j], overlap
                    )
                shares[later] = overlap
            square = sums[row, lane]
            if square <= _FLAT:
                continue
            for finished in range(lane + 1):
                sums[row, finished] = 0.0
            for later in range(row, rows):
                share = shares[later] * (-1 / square)
                for slot in range(lasting):
                    source, target = floats[slot, row], state[slot, later]
                    for j in range(size):
                        target[j] = multiply_add(source[j, lane], share, target[j])
        stretches[row - 1] += normalize(state, lasting, row)
