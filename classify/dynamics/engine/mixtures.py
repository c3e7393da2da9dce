"""From one player's cumulative payoffs to its mixture, under the other regularizers.

A regularizer is known by its `power` s. Beside the mixture x, each function finds the weights
w = xˢ, from which ∂x/∂p = diag(w) − wwᵀ/Σw. The entropy's softmax is in `system.py`.
"""

from typing import Any

import numpy as np

from classify.compiled.elementary import exp, log, log1p
from classify.compiled.kernel import helper, inlined
from classify.compiled.lanes import any_greater, larger, where_greater
from classify.games.numbers import Array

_MOST_NEWTON_STEPS = 50


def duals_of(profiles: Array, power: float) -> Array:
    """Cumulative payoffs at which these profiles are played: φ'(x), up to a constant."""
    if power == 0:
        return profiles.copy()
    logs: Array = np.log(profiles)
    return logs if power == 1 else -np.expm1((1 - power) * logs) / (power - 1)


@inlined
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


@inlined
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
def mix(dual: Array, mixture: Array, weights: Array, first: int, last: int, power: float) -> None:
    """`dual` must have the maximum 0."""
    if power == 0:
        _project(dual, mixture, weights, first, last)
    else:
        _solve_barrier(dual, mixture, weights, first, last, power)
    total: Any = 0.0
    for strategy in range(first, last):
        total += mixture[strategy]
    for strategy in range(first, last):
        mixture[strategy] = mixture[strategy] / total
