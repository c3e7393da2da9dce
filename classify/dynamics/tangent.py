"""The tangent map M = ∂pᵗ/∂p⁰, carried along an orbit. Nothing here uses the formula for C.

Adding a constant to one player's cumulative payoffs changes no play, so each player has one
direction that is never stretched. M is kept on the other d − N: its columns sum to 0 over each
player's strategies. They are made orthonormal at every step, and the lengths divided out of them
are the diagonal of R in M = QR.
"""

from collections.abc import Sequence

import numpy as np

from classify.compiled.kernel import helper, kernel
from classify.dynamics.field import Array, Field, average_term

# The matrices of one start: M, εJM at the step before, εJM, and (∂x/∂p)M.
_MAP, _BEFORE, _NOW, _MOVED = range(4)


def dimension(shape: Sequence[int]) -> int:
    """The number of directions in the dual space that change play."""
    return sum(shape) - len(shape)


def first_frames(shape: Sequence[int], starts: int) -> Array:
    """The state for `advance_tangents` at time 0, in which M is Helmert's orthonormal basis."""
    frames = np.zeros((starts, 4, sum(shape), dimension(shape)))
    row = column = 0
    for count in shape:
        for size in range(1, count):
            contrast = np.append(np.ones(size), -size) / np.sqrt(size * (size + 1))
            frames[:, _MAP, row : row + size + 1, column] = contrast
            column += 1
        row += count
    return frames


@helper
def _clear(vector: Array) -> None:
    for index in range(len(vector)):
        vector[index] = 0.0


@helper
def _add(target: Array, factor: float, source: Array) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@helper
def _move_mixtures(
    offsets: Array, weights: Array, tangent: Array, moved: Array, mean: Array
) -> None:
    """`moved` = (diag(w) − wwᵀ/W) M, player by player."""
    for player in range(len(offsets) - 1):
        total = 0.0
        _clear(mean)
        for row in range(offsets[player], offsets[player + 1]):
            total += weights[row]
            _add(mean, weights[row], tangent[row])
        for column in range(len(mean)):
            mean[column] /= total
        for row in range(offsets[player], offsets[player + 1]):
            for column in range(len(mean)):
                moved[row, column] = weights[row] * (tangent[row, column] - mean[column])


@helper
def _move_payoffs(field: Field, profile: Array, moved: Array, change: Array) -> None:
    """`change` = ε(∂F/∂x) `moved`."""
    payoffs, cells, members, axes, offsets = field
    for row in range(len(change)):
        _clear(change[row])
    for term in range(len(cells) - 1):
        paid = members[axes[term]]
        for axis in range(axes[term] + 1, axes[term + 1]):
            other = members[axis]
            cell = average_term(field, term, profile, other)
            for row in range(offsets[paid], offsets[paid + 1]):
                for strategy in range(offsets[other], offsets[other + 1]):
                    _add(change[row], payoffs[cell], moved[strategy])
                    cell += 1


@helper
def _centre(offsets: Array, tangent: Array, total: Array) -> None:
    for player in range(len(offsets) - 1):
        first, last = offsets[player], offsets[player + 1]
        _clear(total)
        for row in range(first, last):
            _add(total, 1.0, tangent[row])
        for row in range(first, last):
            _add(tangent[row], -1.0 / (last - first), total)


@helper
def _orthonormalize(frame: Array, matrices: int, overlaps: Array, lengths: Array) -> None:
    """Modified Gram–Schmidt on M, with the same column operations on the first `matrices`."""
    for column in range(len(lengths)):
        later = overlaps[column:]
        _clear(later)
        for row in range(frame.shape[1]):
            _add(later, frame[_MAP, row, column], frame[_MAP, row, column:])
        lengths[column] = np.sqrt(later[0])
        # A singular step flattens the volume for good, and its logarithm is −∞ from then on.
        scale = 1.0 / lengths[column] if later[0] > 0 else 0.0
        for matrix in range(matrices):
            for row in range(frame.shape[1]):
                entries = frame[matrix, row, column:]
                unit = entries[0] * scale
                _add(entries, -unit * scale, later)
                entries[0] = unit


@kernel
def advance_tangents(
    field: Field,
    optimistic: bool,
    time: int,
    profiles: Array,
    weights: Array,
    frames: Array,
    lengths: Array,
) -> None:
    """Fill `lengths`, shaped (starts, steps, d − N), with each step's stretching from `time` on."""
    spare = np.empty(frames.shape[3])
    for start in range(len(frames)):
        frame = frames[start]
        tangent, before, now, moved = frame[_MAP], frame[_BEFORE], frame[_NOW], frame[_MOVED]
        for step in range(lengths.shape[1]):
            _move_mixtures(field.offsets, weights[start, step], tangent, moved, spare)
            _move_payoffs(field, profiles[start, step], moved, now)
            for row in range(len(tangent)):
                for column in range(len(spare)):
                    if not optimistic:
                        tangent[row, column] += now[row, column]
                    elif time + step > 0:
                        tangent[row, column] += 2 * now[row, column] - before[row, column]
                    before[row, column] = now[row, column]
            _centre(field.offsets, tangent, spare)
            _orthonormalize(frame, 2 if optimistic else 1, spare, lengths[start, step])
