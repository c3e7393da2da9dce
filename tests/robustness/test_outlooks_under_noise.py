"""The share of each outlook under noise, against closed forms."""

import numpy as np
import pytest
from scipy.stats import norm

from classify import Game, OptionError, resample


def test_pure_noise_has_no_pure_equilibrium_in_one_2x2_game_of_eight():
    shares = resample(Game(*np.zeros((2, 2, 2))), 1, 4000, rule="mwu", keep_structure=False)
    # A 2×2 game with two strict equilibria is a weighted potential game.
    expected = {"converges": 7 / 8, "can-converge": 0, "never-converges": 1 / 8, "unproven": 0}
    assert shares == pytest.approx(expected, abs=0.02)


def test_the_bound_for_omwu_holds_as_often_as_the_noisy_radius_allows():
    # Win rates in floats. A 2×2 table's radius is a quarter of its second difference, here 1/5.
    rates = np.array([[0.7, 0.3], [0.3, 0.7]])
    shares = resample(Game(rates, 1 - rates), 0.01, 2000, rule="omwu", step=1 / (2 * 0.205))
    assert shares["converges"] == pytest.approx(norm.cdf(0.205, 0.2, 0.01 / 2), abs=0.03)


@pytest.mark.parametrize("options", [{"step": 0.1}, {"rule": "mwu", "delta": 0.1}])
def test_an_option_of_the_other_question_is_refused(options):
    with pytest.raises(OptionError, match="rule"):
        resample(Game.zero_sum(np.eye(2)), 0.1, **options)
