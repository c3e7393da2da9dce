"""Where runs end, against a plain NumPy loop and against games that are solved by hand."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from plain_learning import PENNIES, payoffs_against, plain_run
from scipy.stats import binomtest

import classify
from classify import Game, GraphicalGame, forecast

ENTRY = Game([[1, 1], [0, 2]], [[2, 2], [0, 1]], labels=[["out", "in"], ["fight", "yield"]])


def starts_of(found):
    return found.orbits.filter(regex="^start_x").to_numpy()


@pytest.mark.parametrize("rule", ["mwu", "omwu"])
@pytest.mark.parametrize("shape", [(2, 2), (3, 4), (2, 3, 2)])
def test_each_start_reaches_the_limit_that_a_plain_loop_finds(classic, rule, shape):
    table = np.random.default_rng(8).normal(size=shape)
    table.flat[[0, -1]] = 3, 2.5
    game = classic("stag-hunt") if shape == (2, 2) else Game.potential(table)
    found = forecast(game, rule, starts=100)
    _, plain = plain_run(game, rule, "entropy", found.step, 500, np.log(starts_of(found)))
    ends = np.array([np.concatenate(each) for each in found.limits.profile])
    reached = np.abs(plain[-1][:, None] - ends).sum(axis=2).argmin(axis=1)
    assert found.limit_count == len(ends) > 1 and found.orbits.limit.tolist() == reached.tolist()
    np.testing.assert_allclose(plain[-1], ends[reached], atol=0.05)
    assert found.limits.share.tolist() == sorted(np.bincount(reached) / 100, reverse=True)
    for row in found.limits.itertuples():
        exact = binomtest(round(100 * row.share), 100).proportion_ci()
        assert (row.share_low, row.share_high) == pytest.approx(exact)
        assert row.payoffs == tuple(game.payoffs[:, *map(np.argmax, row.profile)])


def test_the_share_is_the_volume_of_the_basin(classic):
    # With one mixture, stag wins exactly when it starts above 2/3.
    found = forecast(classic("stag-hunt"), self_play=True, starts=20_000)
    hare, stag = found.limits.itertuples()
    assert (found.limit, stag.description) == ("(hare, hare)", "(stag, stag)")
    assert stag.share == pytest.approx(1 / 3, abs=0.01) and found.limit_share == hare.share
    assert ((found.orbits.start_x1_1 > 2 / 3) == (found.orbits.limit == 1)).all()


def test_starts_that_are_given_are_no_sample(classic):
    found = forecast(classic("stag-hunt"), starts=[[[0.9, 0.1], [0.8, 0.2]]])
    assert found.limit == "(stag, stag)" and found.limits.share_low.isna().all()


def test_a_continuum_is_one_limit_and_no_run_is_moved_to_its_weak_trap():
    found = forecast(ENTRY, starts=400)
    entered, deterred = found.limits.itertuples()
    assert (entered.description, entered.continuum) == ("(in, yield)", False)
    assert deterred.continuum and "continuum" in deterred.description and deterred.payoffs == (1, 2)
    fights = found.orbits.x2_1[found.orbits.limit == 1]
    assert 0.5 < fights.min() < 0.7 < 0.95 < fights.max()
    assert deterred.profile[1][0] in fights.tolist()
    start = [[0.99, 0.01], [0.97, 0.03]]
    assert forecast(ENTRY, starts=[start], step=1e-4, steps=10).behaviour == "unclear"


def test_a_continuum_of_three_players_is_one_limit():
    # Nobody's own choice changes their pay, so play stays wherever it starts.
    payoffs = np.zeros((3, 2, 2, 2))
    payoffs[0, :, 0, 0] = payoffs[1, 0, :, 0] = payoffs[2, 0, 0, :] = 1
    found = forecast(Game(*payoffs), starts=50)
    assert found.limit_count == 1 and found.limits.continuum.all()


def test_the_edge_of_a_continuum_is_no_limit_of_its_own():
    # The row player stays out, and so the column player keeps any mixture, however near to pure.
    game = Game([[1, 1], [0, 0]], [[0, 0], [0, 0]])
    starts = [[[0.5, 0.5], [1 - share, share]] for share in (Fraction(1, 10**299), 0.002, 0.3, 0.6)]
    found = forecast(game, starts=starts)
    assert found.orbits.x2_2[0] == 0 and found.limits.continuum.tolist() == [True]


def test_many_starts_on_a_continuum_give_one_equilibrium():
    found = forecast(Game(np.ones((3, 3)), np.ones((3, 3))), starts=30_000, steps=8)
    assert found.limit_count == 1 and len(found.equilibria) <= 10


def test_separate_limits_with_memory_loss_are_no_continuum():
    found = forecast(Game(np.eye(2), np.eye(2)), step=0.3, memory_loss=0.1)
    assert found.limit_count == 2 and not found.limits.continuum.any()
    for (first, _), _ in found.limits.profile:
        assert np.log(first / (1 - first)) == pytest.approx(3 * (2 * first - 1), abs=1e-4)


def test_limits_of_a_graph_have_its_payoffs():
    meet = np.diag([1, 2]), np.diag([1, 2])
    found = forecast(GraphicalGame({(i, i + 1): meet for i in range(19)}), starts=4)
    assert found.limits.payoffs[0] == (2, *[4] * 18, 2) and len(found.limit) < 200


def test_play_that_does_not_settle_has_no_limit():
    found = forecast(PENNIES)
    assert (found.limit, found.limit_share, found.limit_count) == (None, None, 0)
    assert found.limits.empty and found.orbits.limit.isna().all()


def test_a_table_has_the_commonest_limit_in_each_games_labels(classic):
    table = classify.forecast_many([classic("stag-hunt"), ENTRY, PENNIES], "omwu", jobs=1)
    assert table.limit.tolist() == [
        "(hare, hare)",
        "(in, yield)",
        "(50% row 1 + 50% row 2, 50% column 1 + 50% column 2)",
    ]


@settings(max_examples=40)
@given(
    arrays(np.int64, (2, 2, 3), elements=st.integers(0, 3), fill=st.nothing()),
    st.sampled_from(["mwu", "omwu"]),
)
def test_with_ties_every_limit_is_an_equilibrium_and_none_is_listed_twice(payoffs, rule):
    game = Game(*payoffs)
    found = forecast(game, rule, starts=8, steps=4096)
    assert found.limits.share.sum() == pytest.approx(found.share_settles)
    for row in found.limits.itertuples():
        earned = payoffs_against(game, [np.array([each]) for each in row.profile])[0]
        assert [earned[:2].max(), earned[2:].max()] == pytest.approx(row.payoffs, abs=0.01)
    for first, second in itertools.combinations(map(np.concatenate, found.limits.profile), 2):
        assert np.abs(first - second).max() > 1e-3
