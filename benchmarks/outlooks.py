"""The speed of outlooks in a batch, against Nashpy's support enumeration and release 0.2.0.

Every figure is processor time on one core, and includes the core's verdict. This needs the clone,
and Nashpy: `pip install nashpy`.
"""

import time
import warnings

import numpy as np
from baselines import called_with, release

import classify

NASHPY_TARGET, RELEASE_TARGET = 2000, 1.2


def gaussian(count, n):
    return np.random.default_rng(0).standard_normal((count, 2, n, n))


def zero_sum(count, n):
    first = gaussian(count, n)[:, 0]
    return np.stack([first, -first], axis=1)


def small_integers(count, n):
    return np.random.default_rng(0).integers(0, 4, (count, 2, n, n))


def potential(count, n):
    whole = np.random.default_rng(0).integers(-999, 1000, (count, 3, n, n))
    return np.stack([whole[:, 0] + whole[:, 1, :1], whole[:, 0] + whole[:, 2, :, :1]], 1) / 100


BATCHES = [
    (gaussian, 20_000, 5),
    (gaussian, 100_000, 2),
    (small_integers, 20_000, 5),
    (potential, 20_000, 5),
    (zero_sum, 20_000, 5),
    (gaussian, 400, 10),
    (zero_sum, 500, 20),
    (gaussian, 50, 50),
]


def seconds_a_game(action, games):
    """The least of a few calls, the first of which may compile."""
    times = []
    for _ in range(4):
        start = time.process_time()
        action(games)
        times.append(time.process_time() - start)
    return min(times) / len(games)


def enumerate_supports(games):
    import nashpy

    with warnings.catch_warnings(action="ignore"):
        return [list(nashpy.Game(*payoffs).support_enumeration()) for payoffs in games]


def time_batches():
    def outlooks(games):
        return classify.forecast_many(games, starts=0, jobs=1)

    return [seconds_a_game(outlooks, family(count, n)) for family, count, n in BATCHES]


def main():
    with release("0.2.0") as source:
        now, before = time_batches(), called_with(source, time_batches)
    ratio = seconds_a_game(enumerate_supports, gaussian(10, 5)) / now[0]
    print(f"Gaussian 5×5: {ratio:,.0f} times as fast as Nashpy; the target is {NASHPY_TARGET:,}\n")
    print(f"| games | shape | µs a game | in 0.2.0 | ratio, at most {RELEASE_TARGET} |")
    print("|---|---|---:|---:|---:|")
    for (family, _, n), new, old in zip(BATCHES, now, before, strict=True):
        name = family.__name__.replace("_", " ")
        print(f"| {name} | {n}×{n} | {1e6 * new:,.1f} | {1e6 * old:,.1f} | {new / old:.2f} |")


if __name__ == "__main__":
    main()
