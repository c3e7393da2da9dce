"""The paper's statements on the volume rate, and the page that leads from each one to the code."""

import re
from fractions import Fraction
from pathlib import Path

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import small_games, with_trivial_terms

import classify
from classify import Game, volume_rate

ROOT = Path(__file__).parents[2]
SEEDS = st.integers(0, 999).map(np.random.default_rng)


def a_profile(shape, random):
    return next(oracle.region_points(shape, Fraction(1, 20), random, 1))


@given(small_games(), SEEDS)
def test_the_rate_is_the_sum_of_the_two_parts_rates(payoffs, random):
    parts, profile = classify.decompose(Game(*payoffs)), a_profile(payoffs.shape[1:], random)
    expanding = volume_rate(Game.zero_sum(parts.zero_sum), profile)
    contracting = volume_rate(Game.potential(parts.coordination), profile)
    assert expanding >= 0 >= contracting
    assert expanding + contracting == pytest.approx(oracle.rate(payoffs, profile), abs=1e-9)


@given(small_games(), SEEDS)
def test_trivial_matrices_change_no_rate(payoffs, random):
    shifted, profile = with_trivial_terms(random, payoffs), a_profile(payoffs.shape[1:], random)
    assert volume_rate(Game(*shifted), profile) == float(oracle.rate(payoffs, profile))


@pytest.mark.parametrize("shape", [(2, 4), (3, 2, 2), (2, 2, 2, 3)])
def test_a_potential_game_has_the_rate_of_its_coordination_game(shape):
    random = np.random.default_rng(0)
    for game in classify.generate("potential", shape, 4):
        shared, profile = Game.potential(classify.find_potential(game)), a_profile(shape, random)
        assert volume_rate(shared, profile) == float(oracle.rate(game.exact_payoffs, profile)) <= 0


def test_growing_volume_stretches_some_direction():
    game, step = Game.zero_sum([[1, -4, 0], [4, 0, 1]]), 0.001
    result = classify.certify(game, 0.25)
    run = classify.simulate(game, step=step, steps=20, start=[[0.5] * 2, [1 / 3] * 3])
    assert min(each.min() for each in run.strategies) > 0.25
    assert max(run.exponents) >= result.exponent_bound * step**2 > 0


def test_an_equilibrium_in_a_chaotic_region_repels():
    game = Game.zero_sum([[2, -1], [-1, 1]])
    x, y = np.array(classify.escape(game).equilibrium, float)
    rows, columns = classify.simulate(
        game, step=0.2, steps=300, start=[x + 1e-6 * np.array([1, -1]), y]
    ).strategies
    assert np.abs([rows[-1] - x, columns[-1] - y]).max() > 1e-4


def test_every_function_file_and_test_in_the_table_of_the_paper_exists():
    page = (ROOT / "docs" / "paper.md").read_text("utf-8")
    rows = [line for line in page.splitlines() if line.startswith("| ")][1:]
    assert len(rows) > 15
    for row in rows:
        function, file, test_file, test = re.findall("`(.*?)`", row)[-4:]
        assert f"\ndef {function}(" in (ROOT / "classify" / file).read_text("utf-8"), row
        assert f"\ndef {test}(" in (ROOT / "tests" / test_file).read_text("utf-8"), row
