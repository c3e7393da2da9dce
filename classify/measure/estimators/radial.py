"""The radial estimator of the LP family among Gaussian games, a cross-check on splitting.

‖Z̃‖_F and ‖K̃‖_F are independent of the directions of Z̃ and K̃. So given the directions, the test
passes with a chance that the F distribution gives.
"""

import math
from collections import Counter
from functools import partial

import numpy as np
from scipy import special

from classify.games.numbers import Floats
from classify.measure.ensembles import Ensemble
from classify.measure.estimators.moves import centred_dimension
from classify.measure.estimators.particles import Plan, Replicate
from classify.measure.tallies import Tally
from classify.verdict.paper.cycles import karp_work, solve_stack

_MOST_PAIRS = 10_000


def _log_peakedness(matrices: Floats) -> Floats:
    """log(r(M)/‖M̃‖_F)."""
    centred = matrices - matrices.mean(axis=1, keepdims=True)
    centred -= centred.mean(axis=2, keepdims=True)
    ratios: Floats = solve_stack(centred)[:, -2] / np.linalg.norm(centred, axis=(1, 2))
    return np.log(ratios)


def log_f_distribution(log_ratios: Floats, dimension: int) -> Floats:
    """The logarithm of the F(k, k) distribution function, by a series that cannot underflow."""
    half, lower = dimension / 2, -np.abs(log_ratios)
    tail = (
        half * (special.log_expit(lower) + special.log_expit(-lower))
        + np.log(special.hyp2f1(2 * half, 1, half + 1, special.expit(lower)))
        - math.log(half)
        - special.betaln(half, half)
    )
    return np.where(log_ratios < 0, tail, np.log1p(-np.exp(tail)))


def _run(ensemble: Ensemble, pairs: int, random: np.random.Generator) -> Replicate:
    shape, rho = ensemble.sorted_shape, ensemble.law.correlation
    main, rest = (_log_peakedness(random.standard_normal((pairs, *shape))) for _ in range(2))
    offset = 2 * math.log(ensemble.region.delta) + math.log((1 - rho) / (1 + rho))
    chances = log_f_distribution(2 * (main - rest) + offset, centred_dimension(shape))
    log_mass = float(special.logsumexp(chances)) - math.log(pairs)
    # The mass is already the family's own, so every draw counts as a member.
    return Replicate([0.0, log_mass], Tally(pairs, hits=Counter(lp=pairs)), pairs)


def plan_radial(ensemble: Ensemble, effort: float) -> Plan:
    cost = 500 + karp_work(*ensemble.sorted_shape) + 50 * math.prod(ensemble.shape)
    return Plan.for_work(partial(_run, ensemble), cost, _MOST_PAIRS, effort)
