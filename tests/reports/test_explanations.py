"""Explanations say what a verdict covers, and never more."""

import json
import re

import numpy as np
import pytest
from samples import FAMILIES, SHAPES, correlated

import classify
from classify import Game, certify


def words(*arguments, **options):
    return " ".join(classify.explain(certify(*arguments, **options)).split())


def test_the_prisoners_dilemma_says_that_play_leaves_and_when(classic):
    text, steps = words(classic("prisoners-dilemma")), classify.escape(classic("prisoners-dilemma"))
    assert "Play leaves the region" in text and f"within {steps.steps(0.01, 'omwu')} steps" in text
    assert "optimistic MWU is Lyapunov chaotic" in text and ". MWU contracts volume" in text
    assert 'θ = 1 on rows "cooperate", "defect"' in text


def test_the_prisoners_dilemma_is_not_left_looking_unpredictable(classic):
    text = words(classic("prisoners-dilemma"))
    opening = text[: text.index("Where learning ends")]
    assert "is predictable" in opening and "only a passing phase" in opening
    assert 'both players use strategy "defect"' in text and "may not come back" not in text


def test_drifting_apart_is_claimed_of_cumulative_payoffs_only(classic):
    text = words(Game.zero_sum([[1, -4], [4, 0]]))
    assert "cumulative payoffs, so those of some nearby starts drift apart" in text
    assert "Their mixtures need not" in text and "first two steps" not in text
    assert "past its first two steps" in words(classic("prisoners-dilemma"))
    assert "or that nearby starts stay close" in words(Game.potential(np.eye(2)))
    assert "to second order in the step size, neither" in words(classic("shapley"))


def test_each_rule_gets_its_own_outlook(classic):
    text = words(classic("rock-paper-scissors"))
    assert "MWU never-converges" in text and "OMWU converges" in text
    assert "at any step size below 0.5" in text and "predictable" not in text
    assert "OMWU unproven. The game has no strict pure equilibrium" in words(classic("shapley"))
    text = words(Game([[0, 0], [2, 0], [0, 1]], [[0, 0], [2, 0], [0, 1]], labels=["abc", "xy"]))
    assert 'player 1 keeps "b" and "c"' in text and "that is left (2x2) is omwu-chaotic" in text
    assert "Nothing is proven of other starts" in text
    assert "Where learning ends" not in words(Game.zero_sum(np.eye(101)))


def test_growth_is_the_rate_over_the_longest_stay_and_is_not_promised():
    result = certify(Game.zero_sum([[1, -4], [4, 0]]))
    text = " ".join(classify.explain(result).split())
    pattern = r"At ε = (\S+), log-volume grows by at least (\S+) a step.*? about (\S+), and"
    step, a_step, total = map(float, re.search(pattern, text).groups())
    assert step <= result.max_step and 0.99 < a_step / (result.rate * step**2 / 2) <= 1
    assert total == pytest.approx(a_step * classify.escape(result.game).steps(step), rel=0.05)
    assert "a shorter stay or a smaller step is guaranteed less" in text


def test_estimated_payoffs_are_called_estimates():
    game = Game.zero_sum([[0, 1], [-1, 0]])
    assert "estimates" not in words(game)
    game.stderr = np.full(game.payoffs.shape, 0.25)
    assert "estimates, with standard errors of up to 0.25" in words(game)


def test_indefinite_does_not_read_as_stable(classic):
    text = words(classic("shapley"))
    assert "does not mean that learning is stable" in text
    assert "so optimistic MWU expands volume" in text and "so MWU expands volume" in text
    assert "r(Z) = 0.5 and r(K) = 0.25" in text and "(|ΔZ| = 0, |ΔK| = 1)" in text


def test_ftrl_is_named_and_gets_no_promise_that_is_for_mwu(classic):
    text = words(classic("rock-paper-scissors"), regularizer="log-barrier")
    assert "FTRL (log-barrier) is Lyapunov chaotic" in text and "Does not apply" in text
    assert "Step sizes" not in text and "equilibrium" not in text


def test_undecided_and_fragile_results_say_what_to_try():
    hard = Game(*correlated(np.random.default_rng(3), (7, 6), -0.8))
    assert "Nothing is proven" in words(hard, 0.05, budget=0)
    assert "--budget" in words(hard, 0.05, budget=0)
    assert "--digits" in words(Game.symmetric([[0.1 + 0.2, 0.3], [0.3, 0.3]]))


def test_names_cannot_steer_a_terminal():
    game = Game.zero_sum([[1, 0], [0, 1]], name="\x1b[2Ja\nb", labels=[["\x07", "[red]"], "xy"])
    text = classify.explain(certify(game))
    assert text.startswith("\\x1b[2Ja\\nb (2x2)") and '"\\x07", "[red]"' in words(game)


@pytest.mark.parametrize("family", FAMILIES)
def test_printed_rates_are_true_bounds_at_any_scale(family):
    random = np.random.default_rng(40)
    for shape in SHAPES:
        result = certify(Game(*FAMILIES[family](random, shape)))
        text = " ".join(classify.explain(result).split())
        assert "Domination" in text and not re.search(r"\b(nan|inf|None)\b", text)
        if result.rate is not None:
            (printed,) = re.findall(r"C (?:≥ |≤ −)(\S+) on the whole", text)
            record = json.loads(result.certificate.to_json())
            assert classify.verify(record | {"rate": printed})


@pytest.mark.parametrize("size", [1e-20, 1, 1e6])
def test_the_suggested_digits_restore_the_ties(size):
    game = Game.symmetric([[np.nextafter(3 * size, np.inf), 3 * size], [3 * size, 3 * size]])
    (digits,) = re.findall(r"fragile.*--digits (\d+)", words(game))
    mended = game.rounded(int(digits))
    assert certify(mended).verdict == "neutral" and mended.payoffs.all()


def test_a_safe_verdict_is_not_called_fragile():
    own, other = np.meshgrid(*[np.linspace(0, 1, 6)] * 2, indexing="ij")
    text = words(Game.symmetric(own * (1 - own - other)))
    assert "The verdict is safe" in text and "--digits" in text and "fragile" not in text


def test_witnesses_found_by_subdivision_are_not_called_a_bound():
    games = classify.generate("gaussian", (4, 5), 300)
    table = classify.certify_many(games).query(
        "verdict == 'indefinite' and method == 'subdivision'"
    )
    text = words(games[int(table.index[0])])
    assert "found the two points" in text and "bounded" not in text
