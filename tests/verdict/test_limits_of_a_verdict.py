"""Three things that a verdict does not say, each shown by a game in which they are false."""

from fractions import Fraction
from itertools import product

import numpy as np
import oracle
from scipy.special import softmax

from classify import Game, certify


def mwu_mixtures(payoffs, start, step, steps):
    """The two mixtures side by side, with a row for each step."""
    (first, second), (p, q), rows = np.array(payoffs, float), np.log(start), []
    for _ in range(steps):
        x, y = softmax(p), softmax(q)
        rows.append([*x, *y])
        p, q = p + step * first @ y, q + step * x @ second
    return np.array(rows)


def growth_of_gap(payoffs, start, nudge, step, steps, delta):
    """How far apart two nearby orbits' mixtures are, over their first gap, while in the region."""
    one, other = (mwu_mixtures(payoffs, start + each, step, steps) for each in (0, nudge))
    inside = np.logical_and.accumulate(np.minimum(one, other).min(axis=1) >= delta)
    gaps = np.linalg.norm(one - other, axis=1)[inside]
    return gaps / gaps[0]


def test_nearby_mixtures_can_come_together_under_the_chaotic_rule():
    first = np.array([[1, -4], [4, 0]])
    result = certify(Game.zero_sum(first))
    assert result.verdict == "mwu-chaotic"
    start = np.array([[0.5, 0.5], [0.5, 0.5]])
    nudge = 1e-8 * np.array([[1, -1], [0, 0]])
    growth = growth_of_gap((first, -first), start, nudge, 0.01, 1000, float(result.delta))
    assert growth[-1] < 0.3


def test_the_contracting_rule_can_part_nearby_starts():
    assert certify(Game(np.eye(2), np.eye(2))).verdict == "omwu-chaotic"
    start, nudge = np.full((2, 2), 0.5), 1e-8 * np.array([[1, -1], [1, -1]])
    assert growth_of_gap([np.eye(2)] * 2, start, nudge, 0.01, 1600, 0.05)[-1] > 1000


def test_mwu_can_expand_volume_throughout_the_region_of_an_indefinite_game():
    first = oracle.exact([[-1, 1, 0], [8, 0, 0], [0, 0, 0]])
    second = oracle.exact([[-2, 0, 0], [1, 5, 0], [0, 0, 0]])
    result, step = certify(Game(first, second), "0.3"), Fraction(1, 10)
    assert result.verdict == "indefinite"
    grid = [c for c in product(range(4), repeat=3) if sum(c) == 3]
    mixtures = [np.array([Fraction(9 + share, 30) for share in shares]) for shares in grid]
    rates = []
    for x, y in product(mixtures, repeat=2):
        across, down = (np.diag(each) - np.outer(each, each) for each in (x, y))
        loop = across @ first @ down @ second.T
        # The loop has rank at most 2, so det(I + εJ) = det(I − ε²·loop) has three terms.
        trace, minors = loop.trace(), (loop.trace() ** 2 - (loop @ loop).trace()) / 2
        assert 1 - step**2 * trace + step**4 * minors > 1
        rates.append(-trace)
    assert min(rates) == 0
