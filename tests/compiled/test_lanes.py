"""Arithmetic on lanes, against NumPy."""

import numpy as np
import pytest

from classify.compiled.kernel import helper, kernel
from classify.compiled.lanes import (
    WIDTH,
    LaneKernel,
    by_lane,
    exp,
    larger,
    log,
    log1p,
    numbers,
    smaller,
    square_root,
    where_greater,
    work_array,
)


@kernel
def apply_all(work):
    values = numbers(work)
    for index in range(values.shape[1]):
        values[0, index] = exp(values[0, index])
        values[1, index] = log(values[1, index])
        values[2, index] = log1p(values[2, index])


def test_lanes_agree_with_numpy_to_a_few_roundings():
    random, count = np.random.default_rng(0), 500 * WIDTH
    small = random.uniform(-1, 1, count) * 10 ** random.uniform(-20, 0, count)
    given = np.array([small * 599, 10 ** (small * 299), small * random.choice([1, -1], count)])
    given[:, :2] = [[-1e300, 0], [0, 1], [0, 1e9]]
    work = work_array((3, count // WIDTH), wide=True)
    found = by_lane(work).reshape(given.shape)
    found[:] = given
    apply_all(work)
    with np.errstate(divide="ignore"):
        expected = [np.exp(given[0]), np.log(given[1]), np.log1p(given[2])]
    np.testing.assert_allclose(found, expected, rtol=1e-15)


@helper
def spread_and_norm(work, constants):
    game, out = numbers(work[0]), numbers(work[1])
    low = high = game[0]
    squares = 0 * low
    for entry in range(len(game)):
        low, high = smaller(game[entry], low), larger(game[entry], high)
        squares = squares + abs(game[entry]) * where_greater(game[entry], 0.0, 1.0, constants[0])
    out[0], out[1] = high - low, square_root(squares)


@pytest.mark.parametrize("operations", [1, 10**6], ids=["numpy", "compiled"])
@pytest.mark.parametrize("count", [0, 1, 11, 9000])
def test_a_lane_kernel_gives_each_game_the_bits_of_a_plain_loop(count, operations):
    stack, table = np.random.default_rng(0).standard_normal((count, 3)), np.empty((2, count))
    LaneKernel(spread_and_norm).run(stack, [(2,)], table, operations, (0.3,))
    terms = np.abs(stack) * np.where(stack > 0, 1, 0.3)
    expected = [np.ptp(stack, axis=1), np.sqrt(terms[:, 0] + terms[:, 1] + terms[:, 2])]
    np.testing.assert_array_equal(table, expected)
