"""Flat profiles: all players' strategies side by side on an array's last axis."""

from collections.abc import Sequence

import numpy as np

from classify.games.numbers import Array, Floats
from classify.games.region import Profile, Region

# A start on the region's edge may come back from the dual space a rounding below it.
_EDGE_SLACK = 1 - 1e-13


def flat_profile(profile: Profile) -> Floats:
    return np.array([share for mixture in profile for share in mixture], dtype=np.float64)


def by_player(flat: Array, shape: Sequence[int]) -> tuple[Array, ...]:
    """Views of each player's part of the last axis."""
    return tuple(np.split(flat, np.cumsum(shape[:-1]), axis=-1))


def centred(duals: Array, shape: Sequence[int]) -> Array:
    """Cumulative payoffs less each player's mean, which play does not depend on."""
    means = sum_by_player(duals, shape) / shape
    result: Array = duals - np.repeat(means, shape, axis=-1)
    return result


def least_share(region: Region) -> float:
    """The probability under which a simulated profile counts as outside the region."""
    return float(region.delta) * _EDGE_SLACK


def sum_by_player(flat: Array, shape: Sequence[int]) -> Array:
    return np.add.reduceat(flat, np.cumsum([0, *shape[:-1]]), axis=-1)


def max_by_player(flat: Array, shape: Sequence[int]) -> Array:
    return np.maximum.reduceat(flat, np.cumsum([0, *shape[:-1]]), axis=-1)


def shortfalls(expected: Floats, shape: Sequence[int]) -> Floats:
    """How much less than its player's best reply each strategy earns."""
    result: Floats = np.repeat(max_by_player(expected, shape), shape, axis=-1) - expected
    return result


def random_start(region: Region, depths: Floats, random: np.random.Generator) -> Floats:
    """A flat profile, in which player i is `depths[i]` of the way from the centre to the edge."""
    mixtures, delta = [], float(region.delta)
    for count, depth in zip(region.shape, depths, strict=True):
        weights = random.exponential(size=count)
        weights -= weights.min()
        edge = delta + (1 - count * delta) * weights / weights.sum() if count > 1 else np.ones(1)
        mixtures.append((1 - depth) / count + depth * edge)
    return np.concatenate(mixtures)


def random_corners(region: Region, count: int, random: np.random.Generator) -> Floats:
    """Corners of the region, shaped (count, d)."""
    shape, delta = region.shape, float(region.delta)
    corners = np.full((count, sum(shape)), delta)
    for mixtures, size in zip(by_player(corners, shape), shape, strict=True):
        mixtures[np.arange(count), random.integers(size, size=count)] = 1 - (size - 1) * delta
    return corners
