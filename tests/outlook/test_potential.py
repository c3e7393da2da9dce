"""Weighted potentials, and the step sizes at which they prove convergence."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import outlook_oracle as oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from classify import (
    Game,
    GraphicalGame,
    certify,
    find_potential,
    forecast,
    forecast_many,
    sweep,
    verify,
)
from classify.games.learning import Learning
from classify.outlook.prover import prove_outlook

CONGESTION = Game.symmetric([[-0.5, 0], [0, -0.5]])


@st.composite
def potential_payoffs(draw):
    shape = draw(st.sampled_from([(2, 2), (1, 3), (4, 3), (2, 3, 2), (2, 1, 3), (2, 2, 2, 2)]))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    potential, offsets = random.integers(0, 3, shape), random.integers(0, 3, (len(shape), *shape))
    weights = draw(arrays(int, len(shape), elements=st.integers(1, 3)))
    return np.stack([w * potential + offsets[i].take([0], axis=i) for i, w in enumerate(weights)])


def check_potential(payoffs, potential, weights):
    for profile, i in product(np.ndindex(potential.shape), range(len(weights))):
        other = oracle.moved(profile, i, 0)
        gain = payoffs[i][profile] - payoffs[i][other]
        assert gain == weights[i] * (potential[profile] - potential[other])
    assert min(weights) > 0 == potential.flat[0] and weights[0] == 1


@given(potential_payoffs(), st.integers(0, 999), st.integers(-1, 1))
def test_a_potential_is_found_exactly_when_there_is_one(payoffs, place, change):
    payoffs.flat[place % payoffs.size] += change
    game = Game(*payoffs * Fraction(1, 3))
    found = find_potential(game, weighted=True)
    assert (found is not None) == oracle.is_weighted_potential(game.exact_payoffs)
    if found:
        check_potential(game.exact_payoffs, *found)
    exact = found is not None and set(found[1]) == {1}
    assert (find_potential(game) is not None) == exact == certify(game).potential


def test_a_graphical_games_weights_must_agree_round_every_cycle():
    def triangle(last):
        edges = {(0, 1): 2, (1, 2): 3, (0, 2): last}
        return GraphicalGame({ends: (np.eye(2), t * np.eye(2)) for ends, t in edges.items()})

    edges, weights = find_potential(triangle(6), weighted=True)
    potential = edges[0, 1][:, :, None] + edges[1, 2][None] + edges[0, 2][:, None]
    check_potential(oracle.full_tensors(triangle(6)), potential, weights)
    assert find_potential(triangle(5), weighted=True) is None
    assert [forecast(triangle(t), starts=0).reason for t in (6, 5)] == ["potential", "trap"]


@pytest.mark.parametrize("self_play", [False, True])
def test_the_congestion_game_converges_up_to_step_8(self_play):
    steps = [7.9, math.nextafter(8, 0), 8, 8.1]
    found = [forecast(CONGESTION, step=each, self_play=self_play, starts=0) for each in steps]
    beyond = "step" if self_play else "trap"
    assert [each.reason for each in found] == ["potential", "potential", beyond, beyond]
    assert all(verify(each.certificate, CONGESTION) for each in found[:2])
    table = sweep(CONGESTION, {"step": steps}, self_play=self_play, starts=0)
    assert table["reason"].tolist() == [each.reason for each in found]
    table = forecast_many(CONGESTION.payoffs[None], step=8.1, self_play=self_play, starts=0)
    assert table["reason"].tolist() == [beyond]


@given(potential_payoffs(), st.sampled_from([("mwu", 0, 8), ("mwu", 0.5, 6), ("omwu", 0, 8 / 3)]))
def test_the_proof_ends_where_the_spectral_radius_meets_the_bound(payoffs, case):
    (rule, loss, bound), steps = case, np.arange(1.0, len(payoffs) + 1)
    radius, learning = oracle.coupling_radius(payoffs, steps), Learning(rule, memory_loss=loss)
    for game, unit in [(Game(*payoffs), 1), (Game(*payoffs * Fraction(1, 7)), 7)]:
        edge = unit * steps * bound / (radius or 1)
        below, above = (prove_outlook(game, learning, edge * f) for f in (1 - 1e-11, 1 + 1e-11))
        assert below.outlook == "converges" and verify(below.certificate, game)
        if below.reason == "potential" and radius:
            common = unit * bound / oracle.coupling_radius(payoffs, np.ones(len(payoffs)))
            assert above.outlook != "converges"
            assert float(below.step_limit) == pytest.approx(common) == float(above.step_limit)


@pytest.mark.parametrize("shape", [(2, 2), (2, 3), (4, 2)])
def test_the_last_float_below_the_bound_is_proven_and_the_bound_is_not(shape):
    corner = np.zeros(shape, int)
    corner[0, 0] = 1
    game = Game(corner, 2 * corner)
    below, at = (forecast(game, step=(8, each), starts=0) for each in (math.nextafter(4, 0), 4))
    assert (below.reason, at.reason) == ("potential", "trap") and verify(below.certificate, game)


def test_a_large_graph_has_nearly_its_true_limit():
    """A star's radius is √leaves times an edge's. A weaker component lies beside it."""
    edge = Game.potential(np.eye(2))
    star = GraphicalGame({(0, leaf): edge for leaf in range(1, 101)} | {(102, 103): edge})
    below, above = (prove_outlook(star, Learning(), [step] * 104) for step in (0.3999, 0.4001))
    assert (below.reason, above.reason) == ("potential", "trap") and verify(below.certificate)
    assert 0.3999 < above.step_limit <= Fraction(2, 5)


def test_the_strict_equilibria_are_still_listed():
    assert len(forecast(Game.potential(np.eye(3)), starts=0).equilibria) == 3


def test_volume_is_said_to_grow_only_where_it_does():
    def remarks(game, **options):
        return prove_outlook(game, Learning(**options), [0.1] * game.players).remarks

    assert certify(CONGESTION).verdict == "omwu-chaotic" and remarks(CONGESTION)
    assert not remarks(CONGESTION, memory_loss=0.1) and not remarks(CONGESTION, rule="replicator")
    assert not remarks(Game.potential([[0, 1], [1, 2]]))
