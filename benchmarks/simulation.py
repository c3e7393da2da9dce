"""Steps a second of `simulate` on a 3×3 game, as a ratio to a plain NumPy loop.

Both record the mixtures, carry the tangent map with a QR step, and record its stretching.
"""

import time

import numpy as np

import classify

STEP = 0.01
START = ([0.5, 0.3, 0.2], [0.2, 0.35, 0.45])
FIRST = np.array([[0.0, -1, 2], [1, 0, -1], [-1, 1, 0]])
SECOND = -FIRST


def numpy_loop(steps: int) -> float:
    dual, tangent, move = np.log(np.concatenate(START)), np.eye(6), np.eye(6)
    profiles, stretches = np.empty((steps, 6)), np.zeros((steps + 1, 6))
    first, second = STEP * FIRST, STEP * SECOND.T
    for t in range(steps):
        x, y = np.exp(dual[:3] - dual[:3].max()), np.exp(dual[3:] - dual[3:].max())
        x /= x.sum()
        y /= y.sum()
        profiles[t, :3], profiles[t, 3:] = x, y
        rows, columns = first @ y, second @ x
        move[:3, 3:] = (first - rows[:, None]) * y
        move[3:, :3] = (second - columns[:, None]) * x
        tangent, triangle = np.linalg.qr(move @ tangent)
        stretches[t + 1] = stretches[t] + np.log(np.abs(triangle.diagonal()))
        dual[:3] += rows
        dual[3:] += columns
    return float(stretches[-1].sum())


def compiled(steps: int) -> float:
    run = classify.simulate(classify.Game(FIRST, SECOND), step=STEP, steps=steps, start=START)
    return float(run.log_volume[-1])


def steps_a_second(loop, steps: int) -> float:
    began = time.process_time()
    loop(steps)
    return steps / (time.process_time() - began)


def speeds() -> tuple[float, float]:
    """The best of five turns each, in CPU time: `simulate`, then the NumPy loop."""
    np.testing.assert_allclose(compiled(1000), numpy_loop(1000), rtol=1e-8)
    turns = [
        (steps_a_second(compiled, 200_000), steps_a_second(numpy_loop, 4000)) for _ in range(5)
    ]
    ours, plain = np.max(turns, axis=0)
    return float(ours), float(plain)


def measure() -> float:
    """How many times as fast as the NumPy loop `simulate` is."""
    ours, plain = speeds()
    return ours / plain


if __name__ == "__main__":
    ours, plain = speeds()
    print(
        f"simulate {ours:,.0f} steps/s, NumPy loop {plain:,.0f} steps/s: {ours / plain:.0f} times"
    )
