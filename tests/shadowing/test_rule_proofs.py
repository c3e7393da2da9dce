"""Horseshoes and stable points are proven where they exist, and nowhere else."""

import json
import math

import numpy as np
import pytest
from plain_learning import GAMES, PENNIES, ROCK_PAPER_SCISSORS, plain_run

from classify import Game, GraphicalGame, forecast, verify
from classify.games.learning import Learning, parse_regularizer
from classify.shadowing.rule_proofs import prove_horseshoe, prove_stable_point
from classify.stopping import Abandoned, abandoned_when

CONGESTION = Game.symmetric([[-0.7, 0], [0, -0.3]])
ALONE = Learning(self_play=True)
THREE = Game([[-4, 4, 1], [2, 2, -2], [-4, 4, -1]], [[1, -6, -4], [1, 0, 2], [4, -5, 3]])
FOUR = Game(
    [[0, 3, -1, 4], [4, 0, -1, 3], [-3, -4, 2, -3], [-1, -4, -1, 1]],
    [[-1, -5, 1, -3], [-2, -1, -1, -1], [0, 5, -1, 4], [2, 2, -1, 0]],
)
TRIO = Game(
    [[[1, -3], [-1, 2]], [[3, 1], [-3, 1]]],
    [[[2, 1], [-3, 1]], [[-1, -3], [3, 1]]],
    [[[2, -3], [-1, -2]], [[3, -1], [1, -1]]],
)
TRIANGLE = GraphicalGame(
    {
        (0, 1): ([[-3, 3], [0, 1]], [[3, -2], [3, 3]]),
        (1, 2): ([[1, -1], [1, 2]], [[-3, 0], [-3, 2]]),
        (0, 2): ([[0, 3], [0, 3]], [[2, 2], [2, -1]]),
    }
)


def chaos(game, learning, step, budget=10_000):
    starts = np.empty((0, game.shape[0] if learning.self_play else sum(game.shape)))
    steps = np.broadcast_to(step, game.players).tolist()
    return prove_horseshoe(game, learning, steps, starts, 0, budget)


@pytest.mark.parametrize(
    "game, learning, step",
    [
        (THREE, Learning(memory_loss=0.25), 1),
        (FOUR, Learning(memory_loss=0.25), 1),
        (CONGESTION, ALONE, 34),
        (CONGESTION, ALONE, 40),
        # Typical runs have period 3.
        (CONGESTION, ALONE, 18),
        (CONGESTION, Learning("omwu", self_play=True), 40),
        (CONGESTION, Learning("extragradient", self_play=True), 20),
        (TRIO, Learning(memory_loss=0.5), [3, 4, 5]),
        (TRIANGLE, Learning("alternating", memory_loss=0.25), 3),
    ],
)
def test_a_horseshoe_is_proven_and_its_centres_follow_the_rule(game, learning, step):
    found = chaos(game, learning, step)
    assert found.reason == "horseshoe" and verify(found.certificate, game)
    a, b = json.loads(found.certificate.to_json())["proofs"][0]["loops"]
    assert 0.999 < found.entropy_bound * (len(a) + len(b)) / math.log(2) < 1
    if learning.rule == "omwu":
        return  # A plain run cannot start from two different profiles.
    centres = np.array([node["centre"] for node in b], float)
    ends = np.cumsum([n - 1 for n in game.shape[: 1 if learning.self_play else None]])
    duals = np.insert(centres, ends, 0, axis=1)
    options = learning.memory_loss, learning.self_play
    _, (now, after) = plain_run(game, learning.rule, "entropy", step, 1, duals, *options)
    assert np.abs(after - np.roll(now, -1, axis=0)).max() < 1e-6


@pytest.mark.parametrize(
    "game, learning, step",
    [
        *[(CONGESTION, ALONE, step) for step in (8, 10, 14)],
        # These are `mwu-chaotic`, but the divergence from the equilibrium only grows.
        (Game.zero_sum(ROCK_PAPER_SCISSORS), Learning(), 0.3),
        (Game.zero_sum([[2, -1], [-1, 1]]), Learning(), 5),
        (Game([[1]], [[1]]), Learning(), 1),
    ],
)
def test_no_horseshoe_is_proven_where_there_is_none(game, learning, step):
    assert chaos(game, learning, step) == (None, "not-found", None)


def test_what_stands_in_the_way_is_named():
    assert chaos(THREE, Learning("replicator"), 1).reason == "rule"
    assert chaos(THREE, Learning("mwu", parse_regularizer("tsallis")), 1).reason == "regularizer"
    assert chaos(Game.zero_sum(np.eye(30)), Learning(), 1).reason == "size"
    for budget in 0, 100:
        assert chaos(THREE, Learning(memory_loss=0.25), 1, budget) == (None, "budget", None)


def test_the_search_can_be_abandoned():
    with abandoned_when(lambda: True), pytest.raises(Abandoned):
        chaos(CONGESTION, ALONE, 40)


def stable(game, learning, step, profile, budget=10_000):
    steps = np.broadcast_to(step, game.players).tolist()
    return prove_stable_point(game, learning, steps, np.array(profile, float), budget)


@pytest.mark.parametrize("name", ["2x3", "3x2x4", "graph"])
@pytest.mark.parametrize("rule", ["mwu", "omwu", "alternating", "extragradient", "linear-mwu"])
def test_the_point_at_which_forgetful_play_settles_is_proven(rule, name):
    game = GAMES[name]
    steps = [0.1 + 0.01 * i for i in range(game.players)]
    duals, mixtures = plain_run(
        game, rule, "entropy", steps, 60, np.zeros((1, sum(game.shape))), 0.5
    )
    proof = stable(game, Learning(rule, memory_loss=0.5), steps, mixtures[5, 0])
    own = np.split(duals[-1, 0], np.cumsum(game.shape)[:-1])
    ratios = np.hstack([each[:-1] - each[-1] for each in own] * (1 + (rule == "omwu")))
    assert np.array(proof["loops"][0][0]["centre"], float) == pytest.approx(ratios, abs=1e-8)


@pytest.mark.parametrize("step, attracts", [(0.599, True), (0.601, False), (0.6, False)])
def test_pennies_with_memory_loss_attract_only_inside_the_unit_circle(step, attracts):
    # The multipliers are (1 − α) ± iε.
    assert bool(stable(PENNIES, Learning(memory_loss=0.2), step, [0.5] * 4)) == attracts


@pytest.mark.parametrize("step, attracts", [(9.52, True), (9.53, False)])
def test_the_congestion_game_attracts_up_to_its_first_doubling(step, attracts):
    assert bool(stable(CONGESTION, ALONE, step, [0.3, 0.7])) == attracts


@pytest.mark.parametrize("scale, offset, step", [(1, 0, 1e-4), (1e200, 0, 1e-201), (1, 1e15, 0.1)])
def test_a_point_on_a_face_is_proven_at_any_scale(scale, offset, step):
    game = Game.zero_sum(np.array([[1, -1], [-2, -2], [-1, 1]]) * scale + offset)
    proof = stable(game, Learning("omwu"), step, [0.5, 1e-4, 0.4999, 0.501, 0.499])
    assert proof["supports"] == [[0, 2], [0, 1]]


def test_linear_mwu_gets_a_proof_at_a_strict_equilibrium():
    proof = stable(Game.symmetric([[3, 0], [5, 1]]), Learning("linear-mwu"), 0.1, [0, 1, 0, 1])
    assert proof["supports"] == [[1], [1]]


def test_a_point_that_is_not_hyperbolic_or_not_covered_gets_no_proof():
    tied = Game.zero_sum([[1, -1], [-1, 1], [0, 0]])
    assert stable(tied, Learning("omwu"), 0.1, [0.5, 0.5, 0, 0.5, 0.5]) is None
    assert stable(tied, Learning("omwu"), 0.1, [0.4, 0.4, 0.2, 0.5, 0.5]) is None
    for rule in "mwu", "alternating":
        assert stable(PENNIES, Learning(rule), 0.1, [0.5] * 4) is None
    assert stable(PENNIES, Learning("replicator", memory_loss=0.5), 0.1, [0.5] * 4) is None
    barrier = Learning("omwu", parse_regularizer("log-barrier"))
    assert stable(PENNIES, barrier, 0.1, [0.5] * 4) is None


def test_self_play_gets_no_stable_point_that_the_checker_would_refuse():
    table, offset = np.array([[0, 3], [1, 2]]), np.array([[5], [0]])
    exact, shifted = (
        forecast(Game(table, second), self_play=True, step=0.5)
        for second in (table.T, table.T + offset)
    )
    assert exact.behaviour == "settles" and verify(exact.certificate)
    assert (shifted.behaviour, shifted.outlook) == (exact.behaviour, "unproven")
