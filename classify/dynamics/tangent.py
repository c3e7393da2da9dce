"""The tangent map M = ∂pᵗ/∂p⁰, carried along an orbit. Nothing here uses the formula for C.

Adding a constant to one player's cumulative payoffs changes no play, so each player has one
direction that is never stretched. M is kept on the other d − N: its columns sum to 0 over each
player's strategies. They are made orthonormal at every step, and the lengths divided out of them
are the diagonal of R in M = QR. Rows are stored in blocks of lanes, a column a lane.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel
from classify.compiled.lanes import WIDTH, by_lane, numbers, work_array
from classify.dynamics.field import Array, Field, average_term

# The matrices of one start: M, εJM at the step before, εJM, and (∂x/∂p)M, whose first row is
# also scratch space.
_MAP, _BEFORE, _NOW, _MOVED = range(4)


def dimension(shape: Sequence[int]) -> int:
    """The number of directions in the dual space that change play."""
    return sum(shape) - len(shape)


def first_frames(shape: Sequence[int], starts: int) -> tuple[Array, Array]:
    """The state at time 0, as lanes and as floats. M starts as Helmert's orthonormal basis."""
    blocks = -(-dimension(shape) // WIDTH) or 1
    frames = work_array((starts, 4, sum(shape), blocks), wide=True)
    entries = by_lane(frames).reshape(starts, 4, sum(shape), -1)
    row = column = 0
    for count in shape:
        for size in range(1, count):
            contrast = np.append(np.ones(size), -size) / np.sqrt(size * (size + 1))
            entries[:, _MAP, row : row + size + 1, column] = contrast
            column += 1
        row += count
    return frames, entries


@helper
def _move_mixtures(offsets: Array, weights: Array, frame: Array) -> None:
    """Multiply M by ∂x/∂p, which is diag(w) − wwᵀ/W for each player, and clear εJM."""
    for player in range(len(offsets) - 1):
        first, last = offsets[player], offsets[player + 1]
        for block in range(frame.shape[2]):
            total, mean = weights[first], weights[first] * frame[_MAP, first, block]
            for row in range(first + 1, last):
                total += weights[row]
                mean += weights[row] * frame[_MAP, row, block]
            mean = mean * (1 / total)
            for row in range(first, last):
                frame[_MOVED, row, block] = weights[row] * (frame[_MAP, row, block] - mean)
                frame[_NOW, row, block] = 0.0


@helper
def _move_payoffs(field: Field, profile: Array, frame: Array) -> None:
    """Multiply that by ε ∂F/∂x, which gives εJM."""
    payoffs, cells, members, axes, offsets = field
    for term in range(len(cells) - 1):
        paid = members[axes[term]]
        for axis in range(axes[term] + 1, axes[term + 1]):
            other = members[axis]
            first, count = offsets[other], offsets[other + 1] - offsets[other]
            cell = average_term(field, term, profile, other)
            for row in range(offsets[paid], offsets[paid + 1]):
                for block in range(frame.shape[2]):
                    total = frame[_NOW, row, block]
                    for strategy in range(count):
                        total += payoffs[cell + strategy] * frame[_MOVED, first + strategy, block]
                    frame[_NOW, row, block] = total
                cell += count


@helper
def _step(offsets: Array, frame: Array, gain: float, lag: float) -> None:
    """M ← M + gain·εJM − lag·(εJM before), then centred."""
    for player in range(len(offsets) - 1):
        first, last = offsets[player], offsets[player + 1]
        for block in range(frame.shape[2]):
            total: Any = 0.0
            for row in range(first, last):
                now = frame[_NOW, row, block]
                entry = frame[_MAP, row, block] + (gain * now - lag * frame[_BEFORE, row, block])
                frame[_MAP, row, block], frame[_BEFORE, row, block] = entry, now
                total += entry
            mean = total * (1 / (last - first))
            for row in range(first, last):
                frame[_MAP, row, block] = frame[_MAP, row, block] - mean


@helper
def _orthonormalize(frame: Array, entries: Array, matrices: int, lengths: Array) -> None:
    """Modified Gram–Schmidt on M, with the same column operations on the first `matrices`."""
    rows, blocks = frame.shape[1], frame.shape[2]
    for column in range(len(lengths)):
        own = column // WIDTH
        for block in range(own, blocks):
            overlap: Any = 0.0
            for row in range(rows):
                overlap += entries[_MAP, row, column] * frame[_MAP, row, block]
            frame[_MOVED, 0, block] = overlap
        square = entries[_MOVED, 0, column]
        lengths[column] = np.sqrt(square)
        if square == 0 or column == len(lengths) - 1:
            continue
        for finished in range(own * WIDTH, column + 1):
            entries[_MOVED, 0, finished] = 0.0
        for block in range(own, blocks):
            share = frame[_MOVED, 0, block] * (1 / square)
            for matrix in range(matrices):
                for row in range(rows):
                    part = entries[matrix, row, column] * share
                    frame[matrix, row, block] = frame[matrix, row, block] - part
    for column in range(entries.shape[2]):
        # A singular step flattens the volume for good: its logarithm is −∞ from then on.
        alive = column < len(lengths) and lengths[column] > 0
        entries[_MOVED, 0, column] = 1 / lengths[column] if alive else 0.0
    for matrix in range(matrices):
        for row in range(rows):
            for block in range(blocks):
                frame[matrix, row, block] = frame[matrix, row, block] * frame[_MOVED, 0, block]


@kernel
def advance_tangents(
    field: Field,
    optimistic: bool,
    time: int,
    profiles: Array,
    weights: Array,
    frames: tuple[Array, Array],
    lengths: Array,
) -> None:
    """Fill `lengths`, shaped (starts, steps, d − N), with each step's stretching from `time` on."""
    vectors, entries = numbers(frames[0]), frames[1]
    for start in range(len(lengths)):
        frame, floats = vectors[start], entries[start]
        for step in range(lengths.shape[1]):
            gain, lag = 1.0, 0.0
            if optimistic:
                gain, lag = (2.0, 1.0) if time + step > 0 else (0.0, 0.0)
            _move_mixtures(field.offsets, weights[start, step], frame)
            _move_payoffs(field, profiles[start, step], frame)
            _step(field.offsets, frame, gain, lag)
            _orthonormalize(frame, floats, 2 if optimistic else 1, lengths[start, step])
