"""A run is judged each time its length doubles, by the latest half: that half is a *stage*."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from classify.caching import cached_property
from classify.forecasting.watching import (
    DORMANT,
    GROWTH,
    HIGH,
    LOW,
    REACH,
    RETURN,
    SHARE,
    SWING,
    Watcher,
)
from classify.games.numbers import Array, Floats

_FIRST_STAGE, _BLOCKS = 256, 8
# Student's t at 97.5%, by the number of blocks.
_STUDENT = (math.nan, math.nan, 12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365)


def stage_ends(steps: int) -> list[int]:
    """The lengths at which a run of this many steps is judged. A short one has four stages too."""
    halvings = max(3, (steps // _FIRST_STAGE).bit_length() - 1)
    return sorted({steps >> count for count in range(halvings + 1)} - {0})


@dataclass(frozen=True, eq=False)
class Stage:
    """What some orbits did from the time `begin` to `end`, in up to eight blocks.

    `swings`, `reaches`, `returns` and `growths` are the statistics of `watching`, shaped
    (blocks, orbits). `rise` is the most that a log-ratio climbed. A strategy that dies out only
    falls, so it hardly counts. `comeback` is how far down a dormant strategy still is, if one is
    climbing back, and otherwise 0.
    """

    begin: int
    end: int
    lengths: Array
    swings: Floats
    reaches: Floats
    returns: Floats
    growths: Floats
    rise: Floats
    climb: Floats
    comeback: Floats
    profiles: Floats

    @cached_property
    def growth(self) -> Floats:
        # Added one by one, so that the sum does not depend on how many orbits there are.
        total: Floats = np.cumsum(self.growths, axis=0)[-1]
        return total

    @cached_property
    def exponent(self) -> Floats:
        return self.growth / (self.end - self.begin)

    @cached_property
    def exponent_error(self) -> Floats:
        """Half the width of a 95% interval, from the scatter of the blocks."""
        blocks = len(self.lengths)
        with np.errstate(invalid="ignore"):
            squares = np.cumsum((self.growths / self.lengths[:, None] - self.exponent) ** 2, axis=0)
        error = _STUDENT[blocks] * np.sqrt(squares[-1] / max(1, blocks * (blocks - 1)))
        return np.where(np.isfinite(self.exponent), error, 0.0)


def run_stage(watcher: Watcher, chosen: Array, begin: int, end: int) -> Stage:
    blocks = min(_BLOCKS, end - begin)
    edges = [begin + (end - begin) * block // blocks for block in range(blocks + 1)]
    before, records = watcher.orbits[chosen, GROWTH], []
    rises = lowest = low = earlier = np.empty(0)
    for first, last in pairwise(edges):
        watcher.advance(chosen, first, last)
        records.append(watcher.orbits[chosen])
        earlier, low = low, watcher.strategies[chosen, LOW]
        high = watcher.strategies[chosen, HIGH]
        if first == begin:
            rises, lowest = np.zeros(low.shape), low
        else:
            rises, lowest = np.maximum(rises, high - lowest), np.minimum(lowest, low)
    by_block = np.array(records)
    totals = by_block[..., GROWTH]
    with np.errstate(invalid="ignore"):
        # A tangent vector that a step has flattened stays flat.
        growths = np.where(np.isfinite(totals), np.diff(totals, axis=0, prepend=[before]), -np.inf)
    climbing = (low < DORMANT) & (low - lowest > 1e-9 * -lowest)
    return Stage(
        begin,
        end,
        np.diff(edges),
        swings=by_block[..., SWING],
        reaches=by_block[..., REACH],
        returns=by_block[..., RETURN],
        growths=growths,
        rise=rises.max(axis=1),
        climb=(high - (earlier if blocks > 1 else low)).max(axis=1),
        comeback=np.where(climbing, -low, 0.0).max(axis=1),
        profiles=watcher.strategies[chosen, SHARE],
    )
