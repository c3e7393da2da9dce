"""The Bernstein coefficients of C on the whole region, for any number of players.

A coefficient is C's polar form at one pair of corners a ≤ b for each player. A player's pairs are
numbered b(b + 1)/2 + a, and the last player's pair varies fastest.

They are found from the values of C at the pairs' midpoints: along one player's edge, a quadratic f
has the coefficient 2f(midpoint) − (f(a) + f(b))/2.

With three players or more the coefficients are *stored*. A bimatrix game's are *streamed*, which is
to say computed as they are needed, in `cells`. The end of this file prices both in units of budget.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper
from classify.games.numbers import ROUNDOFF, Array, Exacts, Floats, as_fractions
from classify.games.region import Region
from classify.verdict.rounding import product_error

# The most halvings that lead to one cell. Each adds to the coefficients' error.
MAX_DEPTH = 128
# One unit of budget pays for a cell of this many coefficients,
_STORED_PER_UNIT, _STREAMED_PER_UNIT = 2**12, 2**15
# or for about this many operations on exact numbers.
_EXACT_OPERATIONS_PER_UNIT = 100
# These hold whatever the budget, and the checker has the same limits.
_MOST_STORED_PROFILES, _MOST_STREAMED_TERMS, _MOST_CELLS = 5792, 2**26, 2**24


def pair_counts(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(n * (n + 1) // 2 for n in shape)


@helper
def pair_number(a: Any, b: Any) -> Any:
    return max(a, b) * (max(a, b) + 1) // 2 + min(a, b)


@helper
def pair_at(number: int) -> tuple[int, int]:
    """The inverse of `pair_number`, with a ≤ b."""
    b = int((math.sqrt(8 * number + 1) - 1) / 2)
    return int(number - b * (b + 1) // 2), b


class _Weights(NamedTuple):
    """Half of corner a is (floor·1 + peak·e_a)/unit, so a midpoint is the sum of two such."""

    floor: Any
    peak: Any
    unit: Any
    corners_only: bool = False  # Whether to take only the pairs (a, a).


def _at_midpoints(values: Array, weights: _Weights, keep: bool = False) -> Array:
    """From a value for each strategy, along the first axis: its average at each pair's midpoint.

    With `keep`, the values themselves come first.
    """
    n = len(values)
    # Summed in a fixed order, so that a game gets the same digits alone and in a stack.
    halves = weights.floor * reduce(np.add, values) + weights.peak * values
    pairs = n if weights.corners_only else n * (n + 1) // 2
    out = np.empty((n * keep + pairs, *values.shape[1:]), values.dtype)
    out[: n * keep] = values[: n * keep]
    if weights.corners_only:
        np.add(halves, halves, out=out[n * keep :])
        return out
    for b in range(n):
        start = n * keep + b * (b + 1) // 2
        np.add(halves[: b + 1], halves[b], out=out[start : start + b + 1])
    return out


def _pair_values(payoffs: Array, pair: tuple[int, int], weights: Sequence[_Weights]) -> Array:
    """tr(Σᵢ Uᵢ Σ_k U_kᵀ) at every profile of midpoints, times the squares of the units.

    Along each of the pair's two axes this is a covariance: the mean product less the product of
    the means. So those axes carry the pure strategies as well as the midpoints.
    """
    shape, factors = payoffs.shape[1:], []
    others = [player for player in range(len(weights)) if player not in pair]
    # With two strategies a covariance is x₁x₂ times the two differences, which is far less work.
    binary = [player for player in pair if shape[player] == 2]
    wider = [player for player in pair if shape[player] > 2]
    for factor in (payoffs[pair[0]], payoffs[pair[1]]):
        for player in binary:
            factor = np.diff(factor, axis=player)
        for player in others + wider:
            averages = _at_midpoints(factor.swapaxes(0, player), weights[player], player in pair)
            factor = averages.swapaxes(0, player)
        factors.append(factor)
    values: Array = factors[0] * factors[1]
    for player in reversed(wider):
        lines, n = values.swapaxes(0, player), shape[player]
        covariances = _at_midpoints(weights[player].unit * lines[:n], weights[player])
        covariances -= lines[n:]
        values = covariances.swapaxes(0, player)
    for player in binary:
        shares = _at_midpoints(np.array([[1, 0], [0, 1]], values.dtype), weights[player])
        values = values * shares.prod(axis=1).reshape(-1, *[1] * (values.ndim - 1 - player))
    return values


def _coefficients(payoffs: Array, weights: Sequence[_Weights]) -> Array:
    """2ᴺ times the coefficients, times the squares of the units. A last axis runs over games."""
    shape = payoffs.shape[1:-1]
    values = np.zeros((*pair_counts(shape), payoffs.shape[-1]), payoffs.dtype)
    for pair in _pairs_that_count(shape):
        values -= _pair_values(payoffs, pair, weights)
    for player, n in enumerate(shape):
        lines = values.swapaxes(0, player)
        ends = lines[[pair_number(a, a) for a in range(n)]]
        lines *= 4
        for b in range(n):
            lines[pair_number(0, b) : pair_number(b, b) + 1] -= ends[: b + 1] + ends[b]
    return values.reshape(-1, payoffs.shape[-1])


def _pairs_that_count(shape: Sequence[int]) -> list[tuple[int, int]]:
    return list(combinations((player for player, n in enumerate(shape) if n > 1), 2))


def _centred(stack: Floats, region: Region) -> tuple[Floats, list[_Weights], Floats]:
    """The games along a last axis, less their midranges, which changes no coefficient. Also the
    players' weights, and the coefficients' error."""
    shape, delta, payoffs = stack.shape[2:], region.delta, np.moveaxis(stack, 0, -1).copy()
    flat = payoffs.reshape(len(shape), -1, len(stack))
    low, high = flat.min(axis=1), flat.max(axis=1)
    flat -= (low + high)[:, None] / 2
    weights = [_Weights(float(delta / 2), float((1 - n * delta) / 2), 1.0) for n in shape]
    return payoffs, weights, _noise(shape, low, high)


def float_coefficients(stack: Floats, region: Region) -> tuple[Floats, Floats]:
    """Each game's coefficients, and a bound on their error in any cell of a subdivision.

    Only the region's δ counts, since the games may be edges of a graph.
    """
    payoffs, weights, noise = _centred(stack, region)
    coefficients = _coefficients(payoffs, weights) / 2 ** len(weights)
    return np.ascontiguousarray(coefficients.T), noise


def corner_range(stack: Floats, region: Region) -> tuple[Floats, Floats, Floats]:
    """The least and the greatest coefficient that is a value of C, and the same error bound."""
    payoffs, weights, noise = _centred(stack, region)
    weights = [each._replace(corners_only=True) for each in weights]
    values: Floats = np.zeros(payoffs.shape[1:])
    for pair in _pairs_that_count(stack.shape[2:]):
        values -= _pair_values(payoffs, pair, weights)
    values = values.reshape(-1, len(stack))
    return values.min(axis=0), values.max(axis=0), noise


def _noise(shape: tuple[int, ...], low: Floats, high: Floats) -> Floats:
    peaks, errors = (high - low) / 2, 6 * ROUNDOFF * np.maximum(high, -low)
    pairs = _pairs_that_count(shape)
    # Each step from values to coefficients can triple the rounding so far. A halving only averages.
    growth = 3 ** sum(n > 1 for n in shape)
    roundings = growth * (sum(2 * n + 12 for n in shape) + len(pairs)) + 3 * MAX_DEPTH
    noise = np.zeros(low.shape[1])
    for i, k in pairs:
        # The polar forms of Σᵢ and Σ_k each have entries that sum to at most 2 in size.
        noise += 8 * product_error(peaks[i], errors[i], peaks[k], errors[k])
        noise += 8 * roundings * ROUNDOFF * peaks[i] * peaks[k]
    return noise


def exact_coefficients(integers: Exacts, region: Region) -> Exacts:
    """One game's coefficients, as Fractions."""
    shape, (top, bottom) = integers.shape[1:], region.delta.as_integer_ratio()
    weights = [_Weights(top, bottom - n * top, 2 * bottom) for n in shape]
    wholes = _coefficients(integers[..., None], weights)[:, 0]
    return as_fractions(wholes, (8 * bottom**2) ** len(shape))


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
