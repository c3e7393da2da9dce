"""Behaviours in cases whose answers are known, and the ways in which a run can mislead."""

from fractions import Fraction

import numpy as np
import pytest
from plain_learning import GAMES, PENNIES, ROCK_PAPER_SCISSORS

import classify
from classify import Game, forecast, simulate

CONGESTION = Game.symmetric([[-0.7, 0], [0, -0.3]])
SHAPLEY = Game(np.eye(3), np.roll(np.eye(3), 1, axis=1))


@pytest.mark.parametrize(
    ("name", "under_mwu", "under_omwu"),
    [
        ("prisoners-dilemma", "settles", "settles"),
        ("congestion", "settles", "settles"),
        ("matching-pennies", "drifts", "settles"),
        ("rock-paper-scissors", "drifts", "settles"),
        ("shapley", "drifts", "drifts"),
    ],
)
def test_the_classic_games(classic, name, under_mwu, under_omwu):
    for rule, behaviour in (("mwu", under_mwu), ("omwu", under_omwu)):
        found = forecast(classic(name), rule)
        assert found.behaviour == behaviour and getattr(found, f"share_{behaviour}") == 1
        assert found.nash_gap < 1e-5 if behaviour == "settles" else found.nash_gap > 0.1


@pytest.mark.parametrize(
    ("step", "behaviour", "period", "exponent"),
    [
        (8, "settles", None, -0.386),
        (9.5, "settles", None, np.log(9.5 * 0.21 - 1)),
        (10, "periodic", 2, -0.234),
        (14, "periodic", 8, -0.093),
        (18, "periodic", 3, -0.237),
        (34, "chaotic", None, 0.11),
        (40, "chaotic", None, 0.19),
    ],
)
def test_period_doubling_in_the_congestion_game(step, behaviour, period, exponent):
    found = forecast(CONGESTION, step=step, self_play=True, starts=[[0.4, 0.6]])
    assert (found.behaviour, found.period) == (behaviour, period)
    assert found.exponent == pytest.approx(exponent, abs=0.02 if exponent > 0 else 0.002)
    assert found.exponent_low <= found.exponent <= found.exponent_high
    assert (found.horizon is not None) == (behaviour == "chaotic")
    assert found.average_nash_gap < 1e-3


@pytest.mark.parametrize(("step", "behaviour"), [(0.59, "settles"), (0.61, "oscillates")])
def test_memory_loss_in_matching_pennies(step, behaviour):
    assert forecast(PENNIES, step=step, memory_loss=0.2).behaviour == behaviour


def test_memory_loss_settles_at_the_logit_equilibrium_which_is_not_nash():
    found = forecast(Game.symmetric([[3, 0], [4, 1]]), step=0.1, memory_loss=0.1)
    assert found.share_settles == 1 and found.equilibria == ()
    np.testing.assert_allclose(found.orbits.x1_1, 1 / (1 + np.e), atol=1e-6)
    assert found.nash_gap == pytest.approx(2 / (1 + np.e), abs=1e-6)


@pytest.mark.parametrize(("tie", "k", "behaviour"), [(0, 1, "oscillates"), (0.25, 1, "chaotic")])
def test_the_replicator_in_rock_paper_scissors(tie, k, behaviour):
    game = Game.zero_sum(ROCK_PAPER_SCISSORS + tie * np.eye(3))
    starts = [
        [[0.5, 0.01 * k + nudge, 0.5 - 0.01 * k - nudge], [0.5, 0.25, 0.25]]
        for nudge in np.arange(8) * 1e-5
    ]
    assert forecast(game, "replicator", step=1, starts=starts).behaviour == behaviour


@pytest.mark.parametrize("steps", [1, 7, 100, 3000, 200_000])
@pytest.mark.parametrize("rule", ["mwu", "omwu"])
def test_resting_near_a_corner_is_never_settling(rule, steps):
    # The third player has no choice, and keeps the outlook from giving the answer away.
    slight = np.array([[1, -1], [-1, 1]]), np.array([[0, 1e-9], [1, 0]])
    for first, second in (SHAPLEY.payoffs, slight):
        game = Game(
            first[..., None] + [0, 0], second[..., None] + [0, 0], np.zeros((*first.shape, 2))
        )
        found = forecast(game, rule, steps=steps)
        assert found.outlook == "unproven" and found.share_settles == 0
        assert found.steps == steps


@pytest.mark.parametrize("steps", [None, 1000, 50_000])
@pytest.mark.parametrize("tiny", [0.1 + 0.2, 0.3 + 1e-12, 0.3 + 1e-7])
def test_a_random_start_never_contradicts_the_proof(tiny, steps):
    found = forecast(Game([[0.3, 1], [tiny, 0]], [[0.15, 0], [0, 1]]), steps=steps, starts=8)
    assert found.outlook == "never-converges"
    assert found.share_settles == found.share_periodic == 0 and found.limits.empty


@pytest.mark.parametrize("steps", [1000, 20_000])
@pytest.mark.parametrize(
    "options", [{"rule": "omwu"}, {"budget": 0}, {"rule": "extragradient"}, {"memory_loss": 1e-11}]
)
@pytest.mark.parametrize("lead", [1e-5, 1e-17])
def test_slowing_down_at_a_corner_that_is_no_equilibrium_is_not_settling(lead, options, steps):
    found = forecast(Game([[0, 1], [lead, 0]], [[0.02, 0], [0, 1]]), steps=steps, **options)
    assert found.share_settles == 0


@pytest.mark.parametrize("options", [{"step": 1e-9}, {"step": 1e-9, "memory_loss": 1e-12}, {}])
def test_barely_moving_is_neither_settling_nor_repeating(options):
    game = Game.zero_sum(ROCK_PAPER_SCISSORS)
    if not options:
        # One huge penalty makes the default step tiny.
        game = Game.symmetric(np.pad(ROCK_PAPER_SCISSORS, (0, 1)) - [[0], [0], [0], [1e13]])
    assert forecast(game, "omwu", steps=20_000, **options).share_unclear == 1


def test_a_start_beside_an_equilibrium_that_repels_has_not_settled():
    game = Game.symmetric(ROCK_PAPER_SCISSORS)
    near = [[1 / 3 + 1e-8, 1 / 3 - 1e-8, 1 / 3]]
    assert forecast(game, step=0.05, self_play=True, starts=near).behaviour == "drifts"
    assert forecast(game, self_play=True, starts=[["1/3"] * 3]).behaviour == "settles"


def test_extragradient_can_stop_away_from_every_equilibrium():
    found = forecast(CONGESTION, "extragradient", step=6, self_play=True, starts=4)
    assert (found.behaviour, found.period) == ("periodic", 1) and found.nash_gap > 0.01
    run = simulate(CONGESTION, "extragradient", step=6, self_play=True, steps=2000)
    assert np.ptp(run.strategies[0][-50:], axis=0).max() < 1e-9 < run.nash_gap[-1]


def test_a_trapped_orbit_settles_however_slowly_it_closes_in():
    start = [[0.75, 0.25], [0.75, 0.25]]
    found = forecast(Game(np.eye(2), 2 * np.eye(2)), step=1e-4, starts=[start], steps=10)
    assert found.behaviour == "settles" and found.nash_gap > 0.1
    assert found.equilibria[0] == ((1, 0), (1, 0))
    assert (
        forecast(
            Game(np.eye(2), 2 * np.eye(2)), "omwu", step=1e-4, starts=[start], steps=10
        ).behaviour
        == "unclear"
    )


def test_a_spiral_that_memory_loss_slowly_closes_is_followed_to_its_end():
    # The uniform profile attracts if (1 − α)² + ε² < 1, which here holds by a millionth or so.
    found = forecast(PENNIES, step=0.0141, memory_loss=0.000112, starts=8)
    assert found.share_settles == 1 and found.steps > 2**17


@pytest.mark.parametrize("rule", ["omwu", "extragradient"])
def test_transient_chaos_on_the_way_to_an_equilibrium_is_not_chaotic(rule):
    games = classify.generate("zero-sum", (6, 6), 8).payoffs(0, 8)
    games += 0.02 * np.random.default_rng(0).normal(size=games.shape)
    table = classify.forecast_many(games, rule, step=0.04, starts=2, steps=2**16, jobs=1)
    assert (table.exponent_high * 2**15).max() > 10 and table.share_chaotic.max() == 0


def test_a_rule_that_keeps_volume_stays_chaotic_only_where_something_is_conserved():
    first, noise = np.random.default_rng(4).normal(size=(2, 5, 5))
    exact, near = (
        forecast(Game(first, extra * noise - 2 * first), "alternating", step=0.15, steps=2**15)
        for extra in (0, 0.03)
    )
    assert exact.share_chaotic > 0.5 and near.share_chaotic == 0
    assert near.orbits.exponent.max() * 2**14 > 10


def test_a_slow_closed_orbit_does_not_drift():
    # The rule keeps a quantity nearly constant here, however close to the edge the start is.
    start = [[1 - Fraction(1, 10**30), Fraction(1, 10**30)], [0.5, 0.5]]
    assert forecast(PENNIES, "alternating", step=0.01, starts=[start]).behaviour == "oscillates"


@pytest.mark.parametrize(
    ("game", "options"),
    [(CONGESTION, {"step": 40, "self_play": True}), (PENNIES, {}), (SHAPLEY, {"rule": "omwu"})],
)
def test_the_exponents_interval_holds_that_of_a_far_longer_run(game, options):
    short, long = (forecast(game, starts=32, steps=n, **options).orbits for n in (2**12, 2**16))
    assert long.exponent.between(short.exponent_low, short.exponent_high).mean() > 0.9
    assert (short.exponent_high - short.exponent_low).median() < 0.06


def test_where_convergence_is_proven_a_slow_spiral_is_unclear():
    found = forecast(PENNIES, "omwu", step=1e-3, steps=100_000)
    assert (found.outlook, found.share_unclear) == ("converges", 1)


def test_strategies_that_die_out_hide_no_cycle():
    matrix = np.pad(CONGESTION.payoffs[0], (0, 1)) - [[0], [0], [1]]
    found = forecast(Game.symmetric(matrix), step=10, self_play=True)
    assert (found.behaviour, found.period, found.core_shape) == ("periodic", 2, "2x2")


def test_the_horizon_is_when_twins_part():
    options = {"step": 40, "self_play": True}
    found = forecast(CONGESTION, starts=[[0.4, 0.6]], **options)
    run = simulate(CONGESTION, start=[0.4, 0.6], steps=1000, **options)
    parted = np.argmax(classify.twin_distance(run).strategies > 0.1 * np.sqrt(2))
    assert found.horizon == pytest.approx(parted, rel=0.15)


@pytest.mark.parametrize("name", ["7x5", "3x2x4", "graph"])
@pytest.mark.parametrize("rule", ["mwu", "omwu"])
def test_a_forecast_measures_the_run_that_simulate_gives(name, rule):
    game, options = GAMES[name], {"step": np.linspace(0.1, 0.2, GAMES[name].players), "steps": 200}
    options |= {"regularizer": "tsallis", "memory_loss": 0.001}
    run = simulate(game, rule, **options)
    found = forecast(game, rule, starts=[[each[0] for each in run.strategies]], **options)
    last = np.hstack(run.strategies)[-1]
    np.testing.assert_allclose(found.orbits.filter(regex="^x").iloc[0], last, atol=1e-8)
    assert found.nash_gap == pytest.approx(run.nash_gap[-1], abs=1e-7)
    assert found.average_nash_gap == pytest.approx(run.average_nash_gap[-1], abs=1e-7)


def test_the_exponent_at_a_mixed_equilibrium_is_known_exactly():
    decay = np.log(np.abs(np.roots([1, -1 - 0.4j, 0.2j])).max())
    assert forecast(PENNIES, "omwu", step=0.2).exponent == pytest.approx(decay, abs=1e-5)


def test_total_forgetting_can_flatten_every_direction():
    found = forecast(Game([[1, 1], [0, 0]], [[0, 2], [0, 2]]), memory_loss=1)
    assert found.behaviour == "settles" and found.exponent_high < -30
