"""Seeded games that are awkward on purpose."""

import numpy as np
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

SHAPES = [(2, 2), (2, 3), (4, 2), (3, 3), (3, 4), (4, 3), (1, 3), (3, 1), (2, 5)]


def correlated(random, shape, correlation):
    first, noise = random.standard_normal((2, *shape))
    return np.stack([first, correlation * first + np.sqrt(1 - correlation**2) * noise])


def ties(random, shape):
    """Small integers, often nearly zero-sum or nearly identical, so that tests pass or tie."""
    first = random.integers(-2, 3, shape)
    noise = random.integers(-1, 2, shape) * (random.random(shape) < random.choice([0, 0.2, 1]))
    return np.stack([first, random.choice([-3, -1, -1, 0, 1, 1, 2]) * first + noise])


@st.composite
def small_games(draw):
    """Bimatrix games of small integers, many of them near zero-sum or identical interests."""
    shape = draw(st.tuples(st.integers(1, 4), st.integers(1, 4)))
    first, noise = draw(
        arrays(np.int64, (2, *shape), elements=st.integers(-9, 9), fill=st.nothing())
    )
    scale = draw(st.sampled_from([1, 50]))
    return np.stack([scale * first, draw(st.integers(-2, 2)) * scale * first + noise])


def gaussian(random, shape):
    return correlated(random, shape, random.choice([0, -0.8, 0.9, -0.99, 0.9999, -1]))


def with_trivial_terms(random, payoffs):
    _, n, m = payoffs.shape
    return payoffs + random.integers(-9, 9, (2, n, 1)) + random.integers(-9, 9, (2, 1, m))


def one_ulp_off(random, shape):
    payoffs = ties(random, shape) + 4.0
    place = tuple(random.integers(payoffs.shape))
    payoffs[place] = np.nextafter(payoffs[place] or 1, random.choice([-99, 99]))
    return payoffs


FAMILIES = {
    "ties": ties,
    "gaussian": gaussian,
    "decimals": lambda random, shape: with_trivial_terms(random, ties(random, shape)) / 10,
    "float-error": lambda random, shape: with_trivial_terms(random, ties(random, shape)) * 0.1,
    "thirds": lambda random, shape: with_trivial_terms(random, ties(random, shape)) / 3,
    "one-ulp": one_ulp_off,
    "tiny": lambda random, shape: ties(random, shape) * 1e-170,
    "huge": lambda random, shape: gaussian(random, shape) * 1e170,
    "unequal-units": lambda random, shape: ties(random, shape) * np.array([[[1e-170]], [[1e170]]]),
    "offset": lambda random, shape: ties(random, shape) + 1e15,
    "long-integers": lambda random, shape: ties(random, shape) + 2**62,
    "unsigned": lambda random, shape: (ties(random, shape) + 120).astype(np.uint8),
    "unsigned-64": lambda random, shape: ~(ties(random, shape) + 9).astype(np.uint64),
    "float32": lambda random, shape: (
        with_trivial_terms(random, ties(random, shape)).astype(np.float32) / np.float32(10)
    ),
}


def many_players(random, shape):
    """Nearly identical interests, nearly pairwise zero-sum, or unrelated."""
    players, kind = len(shape), random.integers(4)
    payoffs = random.integers(-1, 2, (players, *shape))
    if kind == 0:
        return payoffs * random.integers(2) + random.integers(-9, 10, shape)
    if kind == 1:
        return random.standard_normal(payoffs.shape)
    for i in range(players):
        for k in range(i):
            edge = random.integers(-9, 10, [n if p in (i, k) else 1 for p, n in enumerate(shape)])
            payoffs[i] += edge
            payoffs[k] += edge * (1 if kind == 2 else -1)
    return payoffs
