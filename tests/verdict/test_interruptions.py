"""Ctrl-C is never taken for an answer, and work that nobody waits for stops."""

import threading
import warnings
from importlib import import_module

import numpy as np
import pytest
import scs
from samples import correlated

import classify
from classify import Game, certify
from classify.stopping import Abandoned, abandoned_when


@pytest.fixture
def flat_valley():
    """A race that only semidefinite blocks decide: 4 for first, 3 for second, 1 for a dead heat."""
    row, column = np.indices((8, 8))
    return Game.symmetric(np.select([row < column, row > column], [4, 3], 1))


def test_ctrl_c_inside_scs_is_no_verdict(flat_valley, monkeypatch):
    solve = scs.solve

    def interrupted(*arguments, **options):
        answer = solve(*arguments, **options | {"max_iters": 1})
        answer["info"] |= {"status_val": -5, "status": "interrupted"}
        return answer

    monkeypatch.setattr(scs, "solve", interrupted)
    with pytest.raises(KeyboardInterrupt):
        certify(flat_valley, 0.01, budget=2600)


def test_an_inaccurate_solve_neither_warns_nor_touches_the_filters(flat_valley, monkeypatch):
    solve, filters = scs.solve, []

    def hurried(*arguments, **options):
        filters.append(warnings.filters[0])
        return solve(*arguments, **options | {"max_iters": 2})

    monkeypatch.setattr(scs, "solve", hurried)
    import_module("cvxpy")  # Importing it may add filters.

    with warnings.catch_warnings(action="error"):
        assert certify(flat_valley, 0.01, budget=2600).verdict == "undecided"
        assert filters == [warnings.filters[0]]


LONG_WORK = {
    "search": lambda game: certify(game, 0.01, budget=10**7),
    "many players": lambda _: certify(classify.generate("potential", (2,) * 9)[0], budget=10**7),
    "highs": lambda _: classify.trivial_distance(
        correlated(np.random.default_rng(0), (250, 250), 0)[0], "highs"
    ),
}


@pytest.mark.parametrize("work", LONG_WORK)
def test_abandoned_work_leaves_no_thread_running(work, flat_valley):
    before = set(threading.enumerate())
    # The first time, the thread may have to compile.
    for patience in (300, 5):
        with pytest.raises(Abandoned), abandoned_when(lambda: set(threading.enumerate()) > before):
            LONG_WORK[work](flat_valley)
        for thread in set(threading.enumerate()) - before:
            thread.join(patience)
            assert not thread.is_alive()
