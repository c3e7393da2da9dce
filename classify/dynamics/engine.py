"""The compiled core of every simulation, which runs eight orbits at once.

`state[slot, row, strategy]` holds a number for each of eight orbits. Row 0 is the orbit itself.
Each later row is a tangent vector: the derivative of row 0 as the start moves in some direction.
`play` and `pay` keep that meaning. So a rule that is linear in their results gets its derivative
by treating all rows alike. Nothing here uses the formula for the volume rate C.

A regularizer is known by its `power` s. Beside the mixture x, it gives the weights w = xˢ, from
which ∂x/∂p = diag(w) − wwᵀ/Σw.

Adding a constant to one player's cumulative payoffs changes no play. So tangent vectors are kept
to the other d − N directions, in which they sum to 0 over each player's strategies. As they are
made orthonormal, the lengths divided out are the diagonal of R in ∂pᵗ/∂p⁰ = QR.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, inlined
from classify.compiled.lanes import (
    WIDTH,
    any_greater,
    exp,
    larger,
    log,
    log1p,
    multiply_add,
    square_root,
    where_greater,
)
from classify.dynamics.flat_games import Layout
from classify.games.numbers import Array, Floats

# The slots of `state`. DUAL is p, the cumulative payoffs, and PAYOFF is εF. Only DUAL and PREVIOUS
# last from one step to the next. A rule may ask for more slots, which are numbered from SPARE.
DUAL, PREVIOUS, MIXTURE, WEIGHTS, PAYOFF, SPARE = range(6)
# The places in `parameters`. Player i's step size is at STEP + i.
MEMORY_LOSS, SUBSTEPS, OPTIMISM, STEP = range(4)

# Adding a plain 1 would make an index signed.
_NONE, _ONE = np.uint64(0), np.uint64(1)
_MOST_NEWTON_STEPS = 50
# A singular step flattens a vector for good: the logarithm of its length is −∞ from then on.
_FLAT = 1e-300


class System(NamedTuple):
    """Eight orbits. `payoffs` is one game for each, or plain floats if they share one.

    For the entropy `power` is None, so that Numba compiles none of the other regularizers.
    """

    layout: Layout
    power: float | None
    payoffs: Array
    parameters: Array
    state: Array
    scratch: Array


def duals_of(profiles: Array, power: float) -> Array:
    """Cumulative payoffs at which these profiles are played: φ'(x), up to a constant."""
    if power == 0:
        return profiles.copy()
    logs: Array = np.log(profiles)
    return logs if power == 1 else -np.expm1((1 - power) * logs) / (power - 1)


@helper
def _project(dual: Array, mixture: Array, weights: Array, first: int, last: int) -> None:
    """The nearest point of the simplex, by Michelot's method: raise a level until it is stable."""
    level: Any = -1.0
    while True:
        total: Any = -1.0
        support: Any = 0.0
        for strategy in range(first, last):
            mixture[strategy] = larger(dual[strategy] - level, 0.0)
            weights[strategy] = where_greater(dual[strategy], level, 1.0, 0.0)
            total += weights[strategy] * dual[strategy]
            support += weights[strategy]
        if not any_greater(total / support, level):
            break
        level = larger(total / support, level)


@helper
def _solve_barrier(
    dual: Array, mixture: Array, weights: Array, first: int, last: int, power: float
) -> None:
    """x_j = (1 + k(μ − p_j))^(−1/k), with k = s − 1 and the μ at which they sum to 1.

    (Σx)^(−k) is concave and nearly linear in μ, so Newton's method climbs to the root from 0.
    """
    k = power - 1
    mu: Any = 0.0
    for _ in range(_MOST_NEWTON_STEPS):
        total: Any = 0.0
        slope = total
        for strategy in range(first, last):
            gap = k * (mu - dual[strategy])
            mixture[strategy] = 1 / (1 + gap) if k == 1 else exp(log1p(gap) / -k)
            weights[strategy] = mixture[strategy] / (1 + gap)
            total += mixture[strategy]
            slope += weights[strategy]
        higher = mu + (exp(k * log(total)) - 1) * total / (k * slope)
        if not any_greater(higher, mu):
            break
        mu = larger(higher, mu)


@helper
def _regularize(state: Array, slot: int, first: int, last: int, power: float) -> None:
    """One player's MIXTURE and WEIGHTS, under a regularizer other than the entropy."""
    dual, mixture, weights = state[slot, 0], state[MIXTURE, 0], state[WEIGHTS, 0]
    if power == 0:
        _project(dual, mixture, weights, first, last)
    else:
        _solve_barrier(dual, mixture, weights, first, last, power)
    total: Any = 0.0
    for j in range(first, last):
        total += mixture[j]
    for j in range(first, last):
        mixture[j] = mixture[j] / total


@inlined
def play(state: Array, offsets: Array, power: float | None, slot: int, players: range) -> None:
    """Set some players' MIXTURE from the cumulative payoffs in `slot`.

    They are shifted to a maximum of 0, which changes no play, so that nothing overflows.
    """
    for player in players:
        first, last = offsets[player], offsets[player + 1]
        top = state[slot, 0, first]
        for j in range(first, last):
            top = larger(top, state[slot, 0, j])
        if power is None:
            # The softmax takes its first tangent vector along, which saves a pass.
            total = mean = 0 * top
            for j in range(first, last):
                state[slot, 0, j] = ratio = state[slot, 0, j] - top
                state[MIXTURE, 0, j] = weight = exp(ratio)
                total, mean = total + weight, multiply_add(weight, state[slot, 1, j], mean)
            scale = 1 / total
            for j in range(first, last):
                state[MIXTURE, 0, j] = share = state[MIXTURE, 0, j] * scale
                state[MIXTURE, 1, j] = share * (state[slot, 1, j] - mean * scale)
            weights, done = MIXTURE, 2
        else:
            for j in range(first, last):
                state[slot, 0, j] = state[slot, 0, j] - top
            _regularize(state, slot, first, last, power)
            weights, done = WEIGHTS, 1
        # Multiply the other tangent vectors by ∂x/∂p.
        for row in range(done, state.shape[1]):
            total = mean = 0 * top
            for j in range(first, last):
                weight = state[weights, 0, j]
                total, mean = total + weight, multiply_add(weight, state[slot, row, j], mean)
            mean = mean / total
            for j in range(first, last):
                state[MIXTURE, row, j] = state[weights, 0, j] * (state[slot, row, j] - mean)


@inlined
def _average(system: System, term: int, row: int) -> None:
    """Average a term over the opponents' mixtures, last axis first, into `scratch[0]`.

    `scratch[1]` receives the derivative of that, as the profile moves along the tangent in `row`.
    """
    (offsets, _, cells, axes, opponents), _, payoffs, _, state, scratch = system
    axis, zero = axes[term + 1] - _ONE, 0 * state[MIXTURE, 0, 0]
    first, last = offsets[opponents[axis]], offsets[opponents[axis] + _ONE]
    cell, end, count, rows = cells[term], cells[term + 1], last - first, _NONE
    while cell < end:
        # Two rows at a time keep the CPU busy. A last odd row is done twice.
        second = cell + count if cell + count < end else cell
        value = slope = next_value = next_slope = zero
        for k in range(count):
            share, shift = state[MIXTURE, 0, first + k], state[MIXTURE, row, first + k]
            payoff, next_payoff = payoffs[cell + k], payoffs[second + k]
            value, slope = multiply_add(payoff, share, value), multiply_add(payoff, shift, slope)
            next_value = multiply_add(next_payoff, share, next_value)
            next_slope = multiply_add(next_payoff, shift, next_slope)
        scratch[0, rows], scratch[1, rows] = value, slope
        rows += np.uint64(second > cell)
        scratch[0, rows], scratch[1, rows] = next_value, next_slope
        cell, rows = second + count, rows + _ONE
    while axis > axes[term]:
        axis -= _ONE
        first, last = offsets[opponents[axis]], offsets[opponents[axis] + _ONE]
        # In place, by the product rule: no cell is written before its last reading.
        size, cell, rows = rows, _NONE, _NONE
        while cell < size:
            value = slope = zero
            for k in range(first, last):
                share, earned = state[MIXTURE, 0, k], scratch[0, cell]
                value = multiply_add(earned, share, value)
                slope = multiply_add(earned, state[MIXTURE, row, k], slope)
                slope = multiply_add(scratch[1, cell], share, slope)
                cell += _ONE
            scratch[0, rows], scratch[1, rows] = value, slope
            rows += _ONE


@inlined
def pay(system: System, players: range) -> None:
    """Set some players' PAYOFF from the others' MIXTURE. With no term, it stays 0."""
    layout, state, scratch = system.layout, system.state, system.scratch
    for player in players:
        first, last = layout.offsets[player], layout.offsets[player + 1]
        step, first_term = system.parameters[STEP + player], layout.terms[player]
        for row in range(1, state.shape[1]):
            for term in range(first_term, layout.terms[player + 1]):
                _average(system, term, row)
                for j in range(first, last):
                    value, slope = step * scratch[0, j - first], step * scratch[1, j - first]
                    if term > first_term:
                        value, slope = value + state[PAYOFF, 0, j], slope + state[PAYOFF, row, j]
                    state[PAYOFF, 0, j], state[PAYOFF, row, j] = value, slope


@inlined
def evaluate(system: System, slot: int) -> None:
    """Set every MIXTURE and PAYOFF from the cumulative payoffs in `slot`."""
    everyone = range(len(system.layout.offsets) - 1)
    play(system.state, system.layout.offsets, system.power, slot, everyone)
    pay(system, everyone)


@inlined
def accumulate(system: System, target: int, first: int, last: int) -> None:
    """Put (1 − α)·DUAL + PAYOFF in the slot `target`, for the strategies `first:last`."""
    state, kept = system.state, 1 - system.parameters[MEMORY_LOSS]
    for row in range(state.shape[1]):
        for j in range(first, last):
            state[target, row, j] = multiply_add(kept, state[DUAL, row, j], state[PAYOFF, row, j])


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
    for player in range(len(offsets) - 1):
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
