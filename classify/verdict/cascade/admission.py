"""Which games of a stack the float pass may try, and the columns that no method fills in."""

from typing import Any

import numpy as np

from classify.games.decomposition import anchored, potential_gaps, strategic_part
from classify.games.numbers import Floats
from classify.verdict.cascade.float_stack import OPEN, FloatStack, Indices
from classify.verdict.paper.cycles import solve_stack
from classify.verdict.rounding import CLEAR, FRAGILE, LEAST_SIZE, ordinary

# Exact differences are taken of about this many payoffs at a time, to stay in the cache.
_GROUP_PAYOFFS = 2**16


def admit(stack: FloatStack) -> None:
    """Mark OPEN the games for which floats can give every column."""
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
    payoffs, out = stack.payoffs, stack.out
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
