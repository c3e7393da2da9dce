"""What subdivision costs, in memory and in units of the budget.

A bimatrix game's coefficients are streamed: computed as they are needed. With more players, and
for the methods that need them all at once, they are stored.
"""

import math
from collections.abc import Sequence

from classify.verdict.bounds.bernstein import pair_counts

# One unit of budget pays for a cell of this many coefficients,
_STORED_PER_UNIT, _STREAMED_PER_UNIT = 2**12, 2**15
# or for about this many operations on exact numbers.
_EXACT_OPERATIONS_PER_UNIT = 100
# These hold whatever the budget, and the checker has the same limits.
_MOST_STORED_PROFILES, _MOST_STREAMED_TERMS, _MOST_CELLS = 5792, 2**26, 2**24


def _cell_cost(shape: Sequence[int]) -> int:
    per_unit = _STREAMED_PER_UNIT if len(shape) == 2 else _STORED_PER_UNIT
    return -(-math.prod(pair_counts(shape)) // per_unit)


def most_cells(shape: Sequence[int], budget: int) -> int:
    return min(budget // _cell_cost(shape), _MOST_CELLS)


def games_at_a_time(shape: Sequence[int]) -> int:
    """Few enough that stored coefficients stay in the cache, and a deadline is soon noticed."""
    room, most = (2**21, 4096) if len(shape) == 2 else (2**17, 1024)
    return min(max(1, room // math.prod(pair_counts(shape))), most)


def root_work(shape: Sequence[int]) -> int:
    """The operations that give the root cell's stored coefficients."""
    movers = max(2, sum(n > 1 for n in shape))
    return 4 * math.comb(movers, 2) * math.prod(pair_counts(shape))


def _fits_stored(shape: Sequence[int]) -> bool:
    # Count first: the product of a large graph's shape is slow to compute.
    return sum(n > 1 for n in shape) < 13 and math.prod(shape) <= _MOST_STORED_PROFILES


def _least_stored_budget(shape: Sequence[int]) -> int:
    return max(1, root_work(shape) // (4 * _STORED_PER_UNIT))


def can_store(shape: Sequence[int], budget: int) -> bool:
    return _fits_stored(shape) and _least_stored_budget(shape) <= budget


def spare_exact_operations(shape: Sequence[int], budget: int) -> int:
    """The exact operations that the budget leaves after the root coefficients."""
    return budget * _EXACT_OPERATIONS_PER_UNIT - root_work(shape) if _fits_stored(shape) else 0


def fits_memory(shape: Sequence[int]) -> bool:
    """Whether any budget lets subdivision start."""
    if len(shape) > 2:
        return _fits_stored(shape)
    return min(pair_counts(shape)) * max(shape) <= _MOST_STREAMED_TERMS


def least_budget(shape: Sequence[int]) -> int:
    """The budget below which subdivision does not start."""
    return _cell_cost(shape) if len(shape) == 2 else _least_stored_budget(shape)


def fits_budget(shape: Sequence[int], budget: int) -> bool:
    return fits_memory(shape) and least_budget(shape) <= budget
