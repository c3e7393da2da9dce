"""A forecast is the same alone and in company, in any unit, and refuses what it cannot run."""

import json
import pickle
import time
from fractions import Fraction

import numpy as np
import pytest
from plain_learning import GAMES, PENNIES

import classify
from classify import Game, forecast
from classify.forecasting.experiments import check_forecast_settings
from classify.forecasting.forecast_rows import SHARES, forecast_rows, row_of
from classify.games.stack import Stack
from classify.stopping import Abandoned, abandoned_when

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


def test_large_games_and_many_starts_are_run_in_parts_and_nothing_changes():
    large = classify.generate("gaussian", (40, 30), 2).payoffs(0, 2)
    table = forecast_rows(Stack(large), check_forecast_settings(steps=50, starts=3, budget=0))
    check_row(table.columns, 1, forecast(Game(*large[1]), steps=50, starts=3, budget=0))
    few, many = (forecast(Game(*TIES[0]), steps=50, starts=n).orbits for n in (5, 6000))
    measured = ["exponent", "nash_gap", "average_nash_gap", "x1_1"]
    assert few[measured].equals(many[measured].head(5))


@pytest.mark.parametrize("starts", [1, 20_000])
def test_a_run_that_is_abandoned_stops_within_moments(starts):
    looks = []

    def abandoned():
        looks.append(time.process_time())
        return looks[-1] > looks[0] + 0.5

    forecast(PENNIES, steps=1)
    with pytest.raises(Abandoned), abandoned_when(abandoned):
        forecast(PENNIES, steps=10**9, starts=starts)
    assert len(looks) > 5


def test_a_stable_point_is_proven_where_a_run_settles_and_only_there():
    # Bent rock-paper-scissors has no proof for OMWU, which spirals in all the same.
    game = Game.symmetric([[0, -1, 2], [2, 0, -1], [-1, 2, 0]])
    for options in ({"self_play": True}, {"step": 0.5, "memory_loss": 0.4}):
        found = forecast(game, "omwu", **options)
        assert (found.outlook, found.reason) == ("can-converge", "stable-point")
        assert classify.verify(found.certificate, game)
        assert forecast(game, "omwu", starts=0, **options).outlook == "unproven"
    # The uniform profile of matching pennies attracts just if (1 − α)² + ε² < 1.
    settings = [check_forecast_settings(step=step, memory_loss=0.2) for step in (0.1, 0.59, 0.61)]
    table = forecast_rows([PENNIES] * 3, settings, certificates=True)
    reasons = [row_of(table.columns, row)["reason"] for row in range(3)]
    assert reasons[:2] == ["contraction", "stable-point"] and list(table.certificates) == [0, 1]
    assert json.loads(*table.certificates[1])["step"] == "0.59"


def test_chaos_is_proven_on_request_alone_and_in_company():
    game = Game.symmetric([[-0.7, 0], [0, -0.3]])
    options = {"self_play": True, "starts": 2}
    assert forecast(game, step=40, **options).chaos_reason is None
    found = forecast(game, step=40, prove_chaos=True, **options)
    assert found.chaos_reason == "horseshoe" and 0 < found.entropy_bound < np.log(2)
    assert classify.verify(found.chaos_certificate, game)
    settings = [check_forecast_settings(step=each, prove_chaos=True, **options) for each in (1, 40)]
    table = forecast_rows([game] * 2, settings, certificates=True)
    check_row(table.columns, 1, found)
    assert table.certificates[1] == [found.chaos_certificate.to_json()]
    assert row_of(table.columns, 0)["chaos_reason"] == "converges"


def test_a_forecast_repeats_what_was_assumed_of_its_game():
    game = Game(*PENNIES.payoffs, stderr=0.1)
    game.notes = ("3 matches were left out",)
    found = forecast(game, starts=0)
    for shown in (repr(found), found._repr_html_()):
        assert game.notes[0] in shown and "estimates" in shown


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
        ({"prove_chaos": "yes"}, "True or False"),
        ({"step": 1e20}, "too large"),
        ({"self_play": True}, "symmetric"),
        ({"rule": "linear-mwu", "step": 1}, "above 0"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(classify.OptionError, match=message):
        forecast(PENNIES, **options)
