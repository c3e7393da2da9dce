"""A batch of small games compiles nothing, and gets the bits that the compiled kernels give."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from samples import correlated

from classify.games.stack import Stack
from classify.verdict.cascade import decide_stack
from classify.verdict.problem import Settings

IN_A_NEW_PROCESS = """
import pickle, sys
from classify.games.stack import Stack
from classify.verdict.cascade import decide_stack
from classify.verdict.problem import Settings
columns, _ = decide_stack(Stack(pickle.load(sys.stdin.buffer)), Settings())
pickle.dump((columns, "numba" in sys.modules), sys.stdout.buffer)
"""


@pytest.mark.parametrize(
    ("shape", "correlation", "count", "decimals"),
    [
        ((4, 4), 0, 10_000, 17),
        ((5, 3), -0.8, 150, 17),
        ((3, 4), 0.7, 300, 0),
        ((3, 3), -0.6, 300, 1),
    ],
)
def test_numpy_and_the_kernels_agree_to_the_bit(shape, correlation, count, decimals):
    games = correlated(np.random.default_rng(0), (count, *shape), correlation).swapaxes(0, 1)
    games = (2 * games).round(decimals)
    output = subprocess.check_output(
        [sys.executable, "-c", IN_A_NEW_PROCESS], input=pickle.dumps(games)
    )
    interpreted, used_numba = pickle.loads(output)
    assert not used_numba
    compiled, _ = decide_stack(Stack(np.resize(games, (200_000, 2, *shape))), Settings())
    assert len(set(interpreted.method)) >= 3
    for one, other in zip(interpreted, compiled.head(count), strict=True):
        np.testing.assert_array_equal(one, other)
