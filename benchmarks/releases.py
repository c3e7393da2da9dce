"""What a game of a large batch costs on one core, against releases 0.1.0 and 0.2.0.

This needs the clone. Each release first compiles its kernels, which is not timed.
"""

import time

import numpy as np
from baselines import RELEASES, ROOT, called_with, release


def batches():
    random = np.random.default_rng(0)
    gaussian = random.standard_normal((200_000, 2, 5, 5))
    first, noise = gaussian[:30_000].swapaxes(0, 1)
    yield "5×5 Gaussian", gaussian
    yield "5×5 integers from 0 to 9", random.integers(10, size=gaussian.shape) * 1.0
    yield "5×5 Gaussian, to three decimals", gaussian.round(3)
    yield "5×5, correlation −0.9", np.stack([first, 0.19**0.5 * noise - 0.9 * first], axis=1)
    yield "2×2×2 Gaussian", random.standard_normal((50_000, 3, 2, 2, 2))
    yield "3×3×3 Gaussian", random.standard_normal((20_000, 3, 3, 3, 3))
    yield "3×3×3 identical interests", random.standard_normal((2000, 1, 3, 3, 3)).repeat(3, axis=1)


def microseconds_a_game(games):
    import classify

    times = []
    for _ in range(7):
        start = time.process_time()
        classify.certify_many(games, jobs=1)
        times.append(time.process_time() - start)
    return 1e6 * min(times) / len(games)


def time_batches():
    return {name: microseconds_a_game(games) for name, games in batches()}


def main():
    old = []
    for name in RELEASES:
        with release(name) as source:
            old.append(called_with(source, time_batches))
    print("| games | now |", *(f"times faster than {name} |" for name in RELEASES))
    print("|---" + "|---:" * (1 + len(old)) + "|")
    for name, now in called_with(ROOT, time_batches).items():
        print(f"| {name} | {now:.2f} µs |", *(f"{each[name] / now:.2f} |" for each in old))


if __name__ == "__main__":
    main()
