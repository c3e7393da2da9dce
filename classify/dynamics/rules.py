"""Plain and optimistic FTRL, of which MWU and OMWU are the entropy's case.

A regularizer is known by its `power` s. All arithmetic is done in the type of the arrays, so
the same source gives the float32 run.
"""

from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel
from classify.dynamics.field import Array, Field, expected_payoffs

_MOST_NEWTON_STEPS = 50


def duals_of(profiles: Array, power: float) -> Array:
    """Cumulative payoffs at which these profiles are played: φ'(x), up to a constant."""
    if power == 0:
        return profiles.copy()
    logs: Array = np.log(profiles)
    return logs if power == 1 else -np.expm1((1 - power) * logs) / (power - 1)


@helper
def _project(dual: Array, mixture: Array) -> None:
    """The nearest point of the simplex, by Michelot's method: raise a level until it is stable."""
    one = dual.dtype.type(1)
    level = -one
    for _ in range(len(dual) + 1):
        total, support = -one, one - one
        for value in dual:
            if value > level:
                total += value
                support += one
        if total / support <= level:
            break
        level = total / support
    for strategy in range(len(dual)):
        mixture[strategy] = max(dual[strategy] - level, one - one)


@helper
def _solve_barrier(dual: Array, mixture: Array, power: Any) -> None:
    """x_j = (1 + k(μ − p_j))^(−1/k), with k = s − 1 and the μ at which they sum to 1.

    (Σx)^(−k) is concave and nearly linear in μ, so Newton's method climbs to the root from 0.
    """
    one = dual.dtype.type(1)
    k, mu = power - one, one - one
    for _ in range(_MOST_NEWTON_STEPS):
        total = slope = one - one
        for strategy in range(len(dual)):
            gap = k * (mu - dual[strategy])
            share = one / (one + gap) if k == one else np.exp(-np.log1p(gap) / k)
            mixture[strategy] = share
            total += share
            slope += share / (one + gap)
        higher = mu + np.expm1(k * np.log(total)) * total / (k * slope)
        if not higher > mu:
            break
        mu = higher


@helper
def _play(dual: Array, mixture: Array, power: Any) -> None:
    """One player's mixture. Shifts `dual` to a maximum of 0, so that nothing overflows."""
    top = dual[0]
    for value in dual:
        top = max(top, value)
    for strategy in range(len(dual)):
        dual[strategy] -= top
    if power == 1:
        for strategy in range(len(dual)):
            mixture[strategy] = np.exp(dual[strategy])
    elif power == 0:
        _project(dual, mixture)
    else:
        _solve_barrier(dual, mixture, power)
    total = mixture[0]
    for strategy in range(1, len(dual)):
        total += mixture[strategy]
    for strategy in range(len(dual)):
        mixture[strategy] /= total


@kernel
def advance_orbits(
    field: Field,
    power: Any,
    optimistic: bool,
    time: int,
    states: Array,
    duals: Array,
    profiles: Array,
) -> None:
    """Fill `duals` and `profiles`, shaped (starts, steps, d), with the steps from `time` on.

    `states` is (starts, 3, d): p, then εF at the step before, then scratch space.
    """
    for start in range(len(states)):
        dual, before, now = states[start, 0], states[start, 1], states[start, 2]
        for step in range(profiles.shape[1]):
            profile = profiles[start, step]
            for player in range(len(field.offsets) - 1):
                first, last = field.offsets[player], field.offsets[player + 1]
                _play(dual[first:last], profile[first:last], power)
            expected_payoffs(field, profile, now)
            for strategy in range(len(dual)):
                duals[start, step, strategy] = dual[strategy]
                if not optimistic:
                    dual[strategy] += now[strategy]
                elif time + step > 0:
                    dual[strategy] += now[strategy] + now[strategy] - before[strategy]
                before[strategy] = now[strategy]
