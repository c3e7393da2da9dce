"""A forecast is the same alone and in company, in any unit, and refuses what it cannot run."""

import pickle
from fractions import Fraction

import numpy as np
import pytest
from plain_learning import GAMES, PENNIES

import classify
from classify import Game, forecast
from classify.forecasting import runs
from classify.forecasting.columns import SHARES, row_of
from classify.forecasting.experiments import check_forecast_settings
from classify.forecasting.forecast_rows import forecast_rows
from classify.games.stack import Stack

TIES = np.random.default_rng(0).integers(-2, 3, (12, 2, 3, 4)).astype(float)


def check_row(columns, index, found):
    row = row_of(columns, index)
    steps = row.pop("player_steps")
    row["step"] = row["step"] or tuple(map(float, steps.split()))
    assert row == {name: getattr(found, name) for name in row}


@pytest.mark.parametrize("options", [{"steps": 3000}, {"rule": "omwu", "starts": 3}, {"starts": 0}])
def test_a_row_of_a_stack_is_that_games_forecast(options):
    payoffs = TIES.copy()
    payoffs[4, 1, 0, 0] = np.nan
    table = forecast_rows(Stack(payoffs), check_forecast_settings(**options))
    assert list(table.errors) == [4] and "finite" in table.errors[4]
    for index in set(range(len(payoffs))) - {4}:
        check_row(table.columns, index, forecast(Game(*payoffs[index]), **options))


def test_points_of_every_kind_run_together():
    thirds = Game(*TIES[0].astype(int) * Fraction(1, 3))
    games = [Game(*TIES[1]), thirds, GAMES["graph"], GAMES["3x2x4"], PENNIES]
    varied = [{}, {"step": 0.3, "memory_loss": 0.1}, {"step": 2}, {"step": (0.1, 0.2)}]
    options = [
        each | {"rule": rule, "steps": 700, "starts": 3}
        for each in varied
        for rule in ("mwu", "replicator")
    ]
    points = [(game, each) for game in games for each in options]
    table = forecast_rows(
        [game for game, _ in points],
        [check_forecast_settings(**each) for _, each in points],
        late_steps=5,
    )
    for index, (game, each) in enumerate(points):
        if game.players > 2 and each.get("step") == (0.1, 0.2):
            assert "one for each of" in table.errors[index]
        else:
            check_row(table.columns, index, forecast(game, **each))
            assert table.late_orbits[index].shape == (3, 5, sum(game.shape))


def test_the_late_orbit_follows_the_run():
    start, options = [[0.3, 0.7], [0.6, 0.4]], {"rule": "omwu", "step": 0.1}
    settings = check_forecast_settings(**options, starts=[start], steps=50)
    run = classify.simulate(PENNIES, **options, start=start, steps=60)
    (late,) = forecast_rows([PENNIES], settings, late_steps=10).late_orbits[0]
    np.testing.assert_allclose(late, np.hstack(run.strategies)[51:], atol=1e-7)


def test_a_large_game_shares_its_payoffs_between_lanes_and_nothing_changes(monkeypatch):
    settings = check_forecast_settings(steps=600, starts=9)
    expected = forecast_rows(Stack(TIES[:3]), settings).columns
    monkeypatch.setattr(runs, "_MOST_LANE_PAYOFFS", 1)
    monkeypatch.setattr(runs, "_BATCH_STRATEGIES", 1)
    found = forecast_rows(Stack(TIES[:3]), settings).columns
    assert [row_of(found, i) for i in range(3)] == [row_of(expected, i) for i in range(3)]


@pytest.mark.parametrize(("scale", "offset"), [(2.0**500, 0), (1e-170, 0), (3, 1e15)])
def test_the_unit_and_an_offset_change_no_answer(scale, offset):
    for payoffs in TIES[:4]:
        plain, scaled = (forecast(Game(*each)) for each in (payoffs, payoffs * scale + offset))
        for name in ("outlook", "core_shape", "behaviour", *SHARES):
            assert getattr(scaled, name) == getattr(plain, name)
        assert scaled.step * scale == pytest.approx(plain.step)


@pytest.mark.parametrize("rule", ["mwu", "omwu"])
def test_unclear_is_rare_on_gaussian_games(rule):
    games = classify.generate("gaussian", (3, 4), 200)
    table = classify.forecast_many(games, rule, starts=1, jobs=1)
    assert table.share_unclear.mean() < 0.03
    assert (table[list(SHARES)].sum(axis=1) == 1).all()


def test_what_a_single_forecast_holds():
    found = pickle.loads(
        pickle.dumps(forecast(Game(np.eye(2), np.eye(2), name="meet"), starts=200))
    )
    assert set(found.equilibria) == {((1, 0), (1, 0)), ((0, 1), (0, 1))}
    assert classify.verify(found.certificate, found.game) and found.core == found.game
    # By symmetry, play goes to whichever meeting place the two lean towards between them.
    orbits = found.orbits
    assert ((orbits.start_x1_1 + orbits.start_x2_1 > 1) == (orbits.x1_1 > 0.5)).all()
    assert "game_name='meet'" in repr(found)
    proven = forecast(PENNIES, starts=0)
    assert proven.behaviour is proven.steps is proven.share_settles is None and proven.orbits.empty
    assert proven.equilibria == (((Fraction(1, 2),) * 2,) * 2,)


def test_where_nobody_has_a_choice_or_a_preference_play_settles():
    for game in (Game([[1]], [[2]]), Game(np.ones((2, 3)), np.zeros((2, 3)))):
        assert forecast(game).share_settles == 1


def test_players_who_start_alike_are_warned_of():
    with pytest.warns(classify.ClassifyWarning, match="self_play"):
        forecast(Game.symmetric([[0, 2], [1, 0]]), starts=[[[0.2, 0.8]] * 2])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"starts": -1}, "at least 0"),
        ({"starts": 10**9}, "at most"),
        ({"starts": [[0.5, 0.5], [0.5, 0.5]]}, "one list of probabilities a player"),
        ({"starts": [[["x", 1], [1, 1]]]}, "count or a list of profiles"),
        ({"steps": 10**15}, "at most"),
        ({"step": 0}, "positive"),
        ({"step": 1e20}, "too large"),
        ({"self_play": True}, "symmetric"),
        ({"rule": "linear-mwu", "step": 1}, "above 0"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(classify.OptionError, match=message):
        forecast(PENNIES, **options)
