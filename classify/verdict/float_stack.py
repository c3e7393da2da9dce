"""A stack of games on its way through the float pass, and the statistics that all methods share.

The region enters as α = nδ and β = mδ. Ã and B̃ are A and B less their row and column means.
"""

from typing import Any, NamedTuple

import numpy as np

from classify.caching import cached_property
from classify.compiled.kernel import helper, kernel_without_allocation, read_only
from classify.compiled.lanes import LaneKernel, larger, numbers, smaller, where_greater
from classify.games.decomposition import anchored, potential_gaps, strategic_part
from classify.games.numbers import SMALLEST, Array, Exacts, Flags, Floats, Indices
from classify.verdict.decisions import NONE, VERDICT_OF_SIGN, empty_columns
from classify.verdict.mean_cycle import (
    exact_limit,
    is_large,
    karp_work,
    largest_size,
    radius,
    solve_stack,
)
from classify.verdict.problem import Problem
from classify.verdict.rounding import (
    CLEAR,
    FRAGILE,
    GREATEST_SIZE,
    LEAST_SIZE,
    SAFE,
    Subtraction,
    centring_error,
    corner_error,
    decimal_differences,
    fraction_differences,
    ordinary,
)

# In the verdict column: left for the exact pass, and still being tried in floats.
TOO_CLOSE, OPEN = NONE, -2

# Exact differences are taken of about this many payoffs at a time, to stay in the cache.
_GROUP_PAYOFFS = 2**16
# Where each statistic is in a game's answers. The first five take two places each.
_SIZES, _PEAKS, _RADII, _PART_SIZES, _CORNERS, _CORNER_ERROR, _LEAST = 0, 2, 4, 6, 8, 10, 11
_MOST_SCALE = 1e12


class Statistics(NamedTuple):
    """Arrays whose last axis runs over the games. A game's payoffs are multiplied by its `scale`.

    Short decimals are scaled to whole numbers, on which sums are exact and ties are real.
    """

    payoffs: Floats  # The scaled stack. Here alone the games run along the first axis.
    usable: Flags  # False if a payoff is NaN, huge or tiny.
    whole: Flags
    scale: Floats  # A power of ten, which is 1 unless the game is `whole`.
    sizes: Floats  # The largest entry, in size, of A and of B.
    peaks: Floats  # The same of Ã and of B̃.
    part_sizes: Floats  # The same of A − B and of A + B.
    radii: Floats  # r(A − B) and r(A + B).
    corners: Floats  # The least and the greatest value of C/αβ at a corner.
    corner_error: Floats


class FloatStack:
    """Games of one shape, and the decisions on them so far, in `out`.

    A bimatrix stack is transposed if need be, so that n ≤ m: the kernels' cost grows faster in n.
    Rates are MWU's on the problem's `proof_region` until the pass ends.
    """

    def __init__(self, payoffs: Floats, problem: Problem, fractions: Exacts | None = None) -> None:
        """`fractions` holds the same stack exactly, where the floats are only the nearest."""
        self.problem, self.out = problem, empty_columns(len(payoffs))
        self.transposed = problem.is_bimatrix and problem.shape[0] > problem.shape[1]
        self.payoffs = read_only(payoffs.swapaxes(2, 3) if self.transposed else payoffs)
        if fractions is not None and self.transposed:
            fractions = fractions.swapaxes(2, 3)
        self.fractions = fractions

    @cached_property
    def widths(self) -> tuple[float, ...]:
        """The problem's widths, in the order of this stack's axes."""
        order = (1, 0, 3, 2) if self.transposed else (0, 1, 2, 3)
        widths = self.problem.widths
        return tuple(widths[place] for place in order)

    @cached_property
    def statistics(self) -> Statistics:
        return measure(self.payoffs, self.widths[2:], exact=self.fractions is None)

    def corner_signs(self, games: Indices) -> Floats:
        """The sign that C takes at the corners of bimatrix games whose corners agree."""
        low, high = self.statistics.corners.take(games, 1)
        return np.where(low + high > 0, 1.0, -1.0)

    def differences(self, games: Indices, subtract: Subtraction) -> tuple[Floats, Flags]:
        """Differences of the true payoffs, as floats that are 0 only if they are, and have about
        seven correct digits however small they are. Also, for which games that could be done."""
        if self.fractions is not None:
            return fraction_differences(self.fractions[games], subtract)
        return decimal_differences(self.payoffs[games], subtract)

    def settle(self, games: Indices, verdict: int, method: int) -> None:
        self.out.verdict[games], self.out.method[games] = verdict, method

    def give_up(self, games: Indices) -> None:
        """Leave games to the exact pass."""
        self.settle(games, TOO_CLOSE, NONE)
        self.out.rate[games] = np.nan

    def offer_rates(self, games: Indices, signs: Any, rates: Floats, method: Any) -> None:
        """Record that sign·C ≥ rate on the region, where that is positive and the best so far.

        `method` is one code, or one for each game.
        """
        better = np.flatnonzero(rates > np.fmax(self.out.rate[games], 0))
        verdicts = np.where(signs[better] > 0, VERDICT_OF_SIGN[1], VERDICT_OF_SIGN[-1])
        games, method = games[better], method[better] if np.ndim(method) else method
        self.out.verdict[games], self.out.method[games] = verdicts, method
        self.out.rate[games] = rates[better]

    def unscaled(self, games: Indices, rates: Floats) -> Floats:
        """Rates in the payoffs' own units, from those of the statistics, rounded down."""
        unit = 1 / self.statistics.scale[games]
        return rates * unit * unit * SAFE


@helper
def fill_means(matrix: Array, rows: Array, columns: Array) -> Any:
    """Fill in the row and column means, and return the overall mean."""
    n, m = matrix.shape
    for k in range(m):
        columns[k] = 0.0
    total = columns[0]
    for j in range(n):
        across = matrix[j, 0]
        for k in range(1, m):
            across = across + matrix[j, k]
        for k in range(m):
            columns[k] = columns[k] + matrix[j, k]
        rows[j] = across * (1 / m)
        total = total + rows[j]
    for k in range(m):
        columns[k] = columns[k] * (1 / n)
    return total * (1 / n)


@helper
def centre(matrix: Array, rows: Array, columns: Array) -> None:
    mean = fill_means(matrix, rows, columns)
    for j in range(matrix.shape[0]):
        for k in range(matrix.shape[1]):
            matrix[j, k] = matrix[j, k] - (rows[j] - mean) - columns[k]


@helper
def variance_at(mean: Any, row: Any, column: Any, entry: Any, alpha: float, beta: float) -> Any:
    """tr(Σₓ Ã Σ_y B̃ᵀ)/αβ at a corner, from the means and the entry of the product Ã∘B̃."""
    return mean + (1 - alpha) * row + (1 - beta) * (column + (1 - alpha) * entry)


@helper
def fill_corner_values(
    game: Array, alpha: float, beta: float, values: Array, rows: Array, columns: Array
) -> tuple[Any, Any]:
    """Fill in C/αβ at every corner, and return the least and the greatest."""
    n, m = values.shape
    for j in range(n):
        for k in range(m):
            values[j, k] = game[0, j, k] * game[1, j, k]
    mean = fill_means(values, rows, columns)
    low = high = 0 - variance_at(mean, rows[0], columns[0], values[0, 0], alpha, beta)
    for j in range(n):
        for k in range(m):
            value = 0 - variance_at(mean, rows[j], columns[k], values[j, k], alpha, beta)
            values[j, k] = value
            low, high = smaller(value, low), larger(value, high)
    return low, high


@helper
def _measure_games(work: tuple[Array, ...], widths: tuple[float, ...]) -> None:
    game, part, gaps, out = numbers(work[0]), numbers(work[1]), numbers(work[4]), numbers(work[6])
    rows, columns, (n, m) = numbers(work[2]), numbers(work[3]), part.shape
    # The least size of a payoff that is not 0, or 1 if none is less. A NaN spreads to `zero`.
    zero = 0 * abs(game[0, 0, 0])
    least = zero + 1
    for side in range(2):
        sign, size, part_size = 2.0 * side - 1, zero, zero
        for j in range(n):
            for k in range(m):
                part[j, k] = game[0, j, k] + sign * game[1, j, k]
                entry = abs(game[side, j, k])
                size, part_size = larger(entry, size), larger(abs(part[j, k]), part_size)
                least = smaller(where_greater(entry, 0.0, entry, 1.0), least)
                zero = zero + 0 * entry
        out[_SIZES + side], out[_PART_SIZES + side] = size, part_size
        if len(gaps):
            out[_RADII + side] = radius(part, gaps, numbers(work[5]))
    for side in range(2):
        centre(game[side], rows, columns)
        out[_PEAKS + side] = largest_size(game[side])
    low, high = fill_corner_values(game, widths[0], widths[1], part, rows, columns)
    out[_CORNERS], out[_CORNERS + 1], out[_LEAST] = low, high, least + zero
    first, second = centring_error(n, m, out[_SIZES]), centring_error(n, m, out[_SIZES + 1])
    out[_CORNER_ERROR] = corner_error(out[_PEAKS], first, out[_PEAKS + 1], second)


_STATISTICS = LaneKernel(_measure_games)


@kernel_without_allocation
def _find_decimal_scales(stack: Floats, games: Indices, limit: float, scales: Floats) -> None:
    """The power of ten that makes a game's payoffs whole numbers up to `limit`, if there is one.

    A decimal of so few digits that rounds to a float is that float's shortest decimal.
    """
    for index in games:
        scale, first = 1.0, stack[index, 0]
        while scales[index] == 0 and scale <= _MOST_SCALE and abs(first) * scale <= limit:
            if np.rint(first * scale) / scale == first:
                # Counting, unlike stopping at the first miss, runs on whole vectors.
                misses = 0
                for entry in range(stack.shape[1]):
                    payoff = stack[index, entry]
                    scaled = payoff * scale
                    misses += (np.rint(scaled) / scale != payoff) | (abs(scaled) > limit)
                scales[index] = 0 if misses else scale
            scale *= 10


def _made_whole(stack: Floats, limit: float) -> tuple[Floats, Floats]:
    """The stack with its short decimals made whole, and each game's scale, or 0 for none."""
    flat, scales = stack.reshape(len(stack), -1), np.zeros(len(stack))
    # A long float shows itself at once, and most games' payoffs are all long or all short.
    first = flat[:, 0].copy()
    short = np.rint(first * _MOST_SCALE) / _MOST_SCALE == first
    games = np.flatnonzero(short | (np.abs(first) >= 1000))
    if len(games):
        _find_decimal_scales.for_work(10 * len(games) * flat.shape[1])(flat, games, limit, scales)
    if scales.max() <= 1:
        return stack, scales
    whole = flat * np.maximum(scales, 1)[:, None]
    np.rint(whole, out=whole)
    whole[scales == 0] = flat[scales == 0]
    return read_only(whole.reshape(stack.shape)), scales


def measure(stack: Floats, widths: tuple[float, ...], exact: bool) -> Statistics:
    """The statistics of a read-only stack (count, 2, n, m) with n ≤ m. `widths` is α and β.

    Floats that are not `exact` are only the nearest to the payoffs, so they never count as whole.
    """
    count, _, n, m = stack.shape
    # Up to this size the radii are exact, and no second difference is fragile.
    stack, scales = _made_whole(stack, min(4e12, exact_limit(n) / (n + 1)) if exact else 0.0)
    # The kernel leaves the radii alone if it is given no room for Karp's algorithm.
    rows, table = 0 if is_large(n) else n, np.empty((_LEAST + 1, count))
    shapes = (n, m), (n,), (m,), (rows, rows), (rows + 2, rows), (len(table),)
    _STATISTICS.run(stack, shapes, table, 3 * karp_work(n, m), widths)
    sizes, peaks, radii, part_sizes, corners = table[:_CORNER_ERROR].reshape(5, 2, count)
    usable = (table[_LEAST] >= SMALLEST) & (np.maximum(*sizes) <= GREATEST_SIZE)
    for index in np.flatnonzero(usable) if is_large(n) else ():
        for side, combine in enumerate([np.subtract, np.add]):
            radii[side, index] = solve_stack(combine(*stack[index])[None])[0, -2]
    whole, scales, error = scales > 0, np.maximum(scales, 1), table[_CORNER_ERROR]
    return Statistics(stack, usable, whole, scales, sizes, peaks, part_sizes, radii, corners, error)


def admit(stack: FloatStack) -> None:
    """Mark OPEN the games for which floats can give every column, and fill in those that no
    method does."""
    (_admit_bimatrices if stack.problem.is_bimatrix else _admit_many_players)(stack)


def _admit_bimatrices(stack: FloatStack) -> None:
    stats, out = stack.statistics, stack.out
    strategic = (stats.sizes > LEAST_SIZE) & (stats.peaks > CLEAR * stats.sizes)
    clear = stats.radii > CLEAR * (stats.sizes[0] + stats.sizes[1])
    if stack.fractions is None:
        clear |= stats.part_sizes == 0
    if stack.fractions is None and stack.problem.shape == (2, 2):
        # In a symmetric game A − B is antisymmetric, and with two strategies that is trivial.
        first, second = stack.payoffs.reshape(-1, 2, 4).transpose(1, 2, 0)
        symmetric = np.logical_and.reduce(first == second[[0, 2, 1, 3]])
        stats.radii[0, symmetric], clear[0, symmetric] = 0, True
    plain = stats.whole | (stats.usable & strategic[0] & strategic[1] & clear[0] & clear[1])
    out.verdict[plain] = OPEN
    doubtful = np.flatnonzero(stats.usable & ~plain)
    step = max(1, _GROUP_PAYOFFS // stack.payoffs[0].size)
    for start in range(0, len(doubtful), step):
        games = doubtful[start : start + step]
        _admit_by_exact_differences(stack, games, strategic[:, games], clear[:, games])
    out.r_zero_sum[:], out.r_coordination[:] = stats.radii / (2 * stats.scale)
    out.potential[:] = stats.radii[0] == 0


def _anchored_parts(payoffs: Any) -> Any:
    """The second differences of A, B, A − B and A + B against row 0 and column 0."""
    first, second = anchored(payoffs, 1, 2)
    return np.stack([first, second, first - second, first + second])


def _admit_by_exact_differences(
    stack: FloatStack, games: Indices, strategic: Any, clear: Any
) -> None:
    """Admit games in which A, B or one of their two parts is trivial, or only rounding from it.

    Win rates (A, 1 − A) and potential games that were computed in floats are of this kind.
    """
    stats, (tables, known) = stack.statistics, stack.differences(games, _anchored_parts)
    widest = np.abs(tables).max(axis=(1, 2))
    known &= (strategic | (widest[:2] == 0)).all(axis=0)
    for part in range(2):
        unclear = known & ~clear[part]
        stats.radii[part, games[unclear]] = 0
        if (unclear := unclear & (widest[2 + part] > 0)).any():
            matrices = np.moveaxis(tables[2 + part][..., unclear], -1, 0)
            stats.radii[part, games[unclear]] = solve_stack(matrices)[:, -2]
    # A fragile A or B is not admitted, so only the potential can hang on rounding.
    fragile = (widest[2] > 0) & (widest[2] < 2 * FRAGILE * stats.sizes[:, games].max(axis=0))
    stack.out.fragile[games], stack.out.verdict[games[known]] = fragile, OPEN


def _admit_many_players(stack: FloatStack) -> None:
    """Open the games that plainly are, or plainly are not, potential games."""
    # NumPy reduces short axes slowly, unless the games lie side by side in memory.
    payoffs, out = np.asfortranarray(stack.payoffs), stack.out
    players, axes = payoffs.shape[1], tuple(range(1, payoffs.ndim))
    sizes = np.abs(payoffs).max(axis=axes[1:])
    clear = ordinary(payoffs).all(axis=axes)
    for player in range(players):
        strategic = strategic_part(payoffs[:, player], player, players)
        clear &= np.abs(strategic).max(axis=axes[:-1]) > CLEAR * sizes[:, player]
    largest = sizes.max(axis=1)
    close = np.flatnonzero(clear & ~(potential_gaps(payoffs, players)[1] > CLEAR * largest))
    if stack.fractions is None and len(close):
        out.potential[close] = _plainly_potential(payoffs[close], largest[close])
    clear[close] = out.potential[close]
    out.verdict[clear & (largest > LEAST_SIZE)] = OPEN


def _plainly_potential(payoffs: Floats, largest: Floats) -> Any:
    """Whether all players receive the same, or short decimals show a potential exactly."""
    axes = tuple(range(1, payoffs.ndim))
    places = np.clip(np.floor(12 - np.log10(largest)), 0, 22).astype(int)
    scales = np.expand_dims(np.array([float(10**each) for each in range(23)])[places], axes)
    whole = np.rint(payoffs * scales)
    short = (whole / scales == payoffs).all(axis=axes) & (largest < 1e12)
    same = (payoffs == payoffs[:, :1]).all(axis=axes)
    return same | (short & (potential_gaps(whole, payoffs.shape[1])[1] == 0))
