"""The paper's Theorem 9: one part of the game outweighs the other on every rectangle."""

import math
from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel_without_allocation
from classify.games.numbers import Floats
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method, proof_in
from classify.verdict.cascade.statistics import copy_scaled
from classify.verdict.decisions import Finding
from classify.verdict.paper.domination import (
    FAILS,
    HOLDS,
    SortSpace,
    domination_rate,
    pair_margin,
    scan_pairs,
    sort_space,
)
from classify.verdict.rounding import DIFFERENCE_ERROR, FRAGILE
from classify.verdict.verdicts import DOMINATION, MWU, OMWU

# Beyond this many rectangles, the exact pass settles ties faster by sorting.
_MOST_RECTANGLES = 2**16


@helper
def _theta(game: Floats, ranges: Floats) -> float:
    """θ, given that domination holds. Two rows cannot beat the sum of their ranges in A."""
    theta = 0.0
    for j in range(game.shape[1]):
        low = high = game[0, j, 0]
        for payoff in game[0, j]:
            low, high = min(low, payoff), max(high, payoff)
        ranges[j] = high - low
        for other in range(j):
            if ranges[j] + ranges[other] > theta:
                theta = max(theta, pair_margin(game, j, other))
    return theta


@kernel_without_allocation
def _test_stack_for_domination(
    payoffs: Floats,
    games: Indices,
    statistics: tuple[Floats, ...],
    game: Floats,
    space: SortSpace,
    thetas: Floats,
) -> None:
    """`thetas` gets θ where Z dominates, −θ where K does, 0 for neither and NaN for too close."""
    scales, error_shares, sizes, radii = statistics
    for place in range(len(games)):
        index = games[place]
        copy_scaled(payoffs[index], scales[index], game)
        errors = error_shares[place] * sizes[0, index], error_shares[place] * sizes[1, index]
        slack = FRAGILE * sizes[0, index], FRAGILE * sizes[1, index]
        for part in range(2):
            sign, status = 1 - 2 * part, HOLDS
            # Every matrix dominates a trivial one.
            if radii[1 - part, index] != 0:
                status = scan_pairs(game, sign, errors, slack, space)[0]
            if status != FAILS:
                thetas[place] = sign * _theta(game, space.keys[0]) if status == HOLDS else np.nan
                break


def _all_second_differences(payoffs: Any) -> Any:
    (later, earlier), (right, left) = (np.tril_indices(n, -1) for n in payoffs.shape[1:3])
    by_rows = payoffs[:, later] - payoffs[:, earlier]
    return by_rows[:, :, right] - by_rows[:, :, left]


def _settle_ties(stack: FloatStack, games: Indices) -> Floats:
    """The kernel's answer for games with ties among long floats, from every rectangle exactly."""
    rectangles = math.prod(math.comb(n, 2) for n in stack.problem.shape)
    thetas = np.full(len(games), np.nan)
    if rectangles > _MOST_RECTANGLES or stack.fractions is not None:
        return thetas
    step = _MOST_RECTANGLES // rectangles
    for start in range(0, len(games), step):
        group = games[start : start + step]
        (first, second), known = stack.differences(group, _all_second_differences)
        slack, products = FRAGILE * stack.statistics.sizes[:, group], first * second
        plain = (np.abs(first) > slack[0]) & (np.abs(second) > slack[1])
        theta = np.minimum(np.abs(first), np.abs(second)).max(axis=(0, 1))
        signed_theta, narrowly = np.zeros(len(group)), np.zeros(len(group), np.bool_)
        for sign in (1, -1):
            breaks = sign * products > 0
            signed_theta += sign * theta * ~breaks.any(axis=(0, 1))
            narrowly |= ~(breaks & plain).any(axis=(0, 1))
        stack.out.fragile[group] |= narrowly & (signed_theta == 0)
        thetas[start : start + step] = np.where(known, signed_theta, np.nan)
    return thetas


def _in_floats(stack: FloatStack, games: Indices) -> None:
    stats, out, (n, m) = stack.statistics, stack.out, stack.payoffs.shape[2:]
    error_shares = np.where(stats.whole[games], 0, DIFFERENCE_ERROR)
    statistics = stats.scale, error_shares, stats.sizes, stats.radii
    thetas = np.zeros(len(games))
    run = _test_stack_for_domination.for_work(len(games) * 5 * n * n * m)
    run(stack.payoffs, games, statistics, np.empty((2, n, m)), sort_space(n, m), thetas)
    if (tied := np.isnan(thetas)).any():
        thetas[tied] = _settle_ties(stack, games[tied])
        stack.give_up(games[np.isnan(thetas)])
    if len(holds := np.flatnonzero(np.abs(thetas) > 0)) == 0:
        return
    games, signs, thetas = games[holds], np.sign(thetas[holds]), np.abs(thetas[holds])
    out.domination[games] = np.where(signs > 0, MWU, OMWU)
    out.theta[games] = thetas / stats.scale[games]
    if stack.problem.power != 0:
        errors = error_shares[holds] * np.maximum(*stats.sizes.take(games, 1))
        least = np.maximum(thetas - errors, 0)
        rates = domination_rate(least, float(stack.problem.proof_region.delta))
        stack.offer_rates(games, signs, stack.unscaled(games, rates), DOMINATION)


def _exactly(case: ExactCase) -> Finding | None:
    # The theorem's rate does not carry over to the Euclidean regularizer.
    return case.paper_tests.by_domination() if case.problem.power != 0 else None


METHOD = Method(
    (DOMINATION,),
    applies=lambda problem: problem.is_bimatrix,
    in_floats=_in_floats,
    prove=lambda case, _: proof_in(_exactly(case)),
    exactly=_exactly,
    loose=True,
)
