"""Explanations say what a verdict covers, and never more."""

import json
import re

import numpy as np
import pytest
from explained import explained
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import FAMILIES, SHAPES, correlated

import classify
from classify import Game, certify


def numbers(text):
    return [
        float(each)
        for each in re.findall(r"-?\d[\d.]*\d(?:e[-+]\d+)?|-?\d", text.replace("−", "-"))
    ]


@pytest.mark.parametrize(
    "name", ["prisoners-dilemma", "rock-paper-scissors", "shapley", "lp-example"]
)
def test_the_short_form_fits_a_screen_and_leads_with_the_papers_tests(classic, name):
    result = certify(classic(name))
    lines = classify.explain(result).splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert list(explained(result))[:4] == ["title", "Domination", "Eqn. (8)", "Proven"]
    assert "--full" in lines[-1] and "--full" not in classify.explain(result, full=True)


@pytest.mark.parametrize(("delta", "outcome"), [(0.25, "Fails"), (0.26, "Passes for MWU")])
def test_the_lp_is_given_with_its_numbers(classic, delta, outcome):
    text = explained(certify(classic("lp-example"), delta))["Eqn. (8)"]
    assert text.startswith(outcome) and numbers(text) == [delta, 8, 2]


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from([(2, 5), (4, 3), (1, 3)]))
def test_the_printed_g_and_h_solve_the_lp(seed, shape):
    first, second = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    result = certify(Game(first, second))
    said = explained(result, full=True)
    parts = ("Z", first - second, result.r_zero_sum), ("K", first + second, result.r_coordination)
    for label, doubled, radius in parts:
        r, *terms = numbers(said[label])
        g, h = np.split(terms, [shape[0]])
        assert np.abs(doubled / 2 - g[:, None] - h).max() == pytest.approx(r, abs=1e-4)
        assert r == pytest.approx(radius, abs=1e-4)


def test_the_prisoners_dilemma_is_not_left_looking_unpredictable(classic):
    game = classic("prisoners-dilemma")
    said = explained(certify(game), full=True)
    assert "OMWU is Lyapunov chaotic" in said["Proven"] and "first two steps" in said["Proven"]
    assert '"defect"' in said["In the end"] and "any step size" in said["In the end"]
    assert classify.escape(game).steps(0.01, "omwu") in numbers(said["Duration"])
    assert "θ = 1" in said["Domination"] and '"cooperate", "defect"' in said["Domination"]


def test_separation_is_claimed_of_cumulative_payoffs_at_small_steps_only():
    claim = explained(certify(Game.zero_sum([[1, -4], [4, 0]])))["Proven"]
    assert all(each in claim for each in ("small steps", "cumulative payoffs", "mixtures need not"))


def test_each_rule_of_a_potential_game_gets_its_own_step_limit():
    said = explained(certify(Game.potential(np.eye(2))))
    plain, optimistic = said["In the end"].split("OMWU", 1)
    assert numbers(plain) == [4] and numbers(optimistic) == [1.333]
    assert "OMWU is Lyapunov chaotic" in said["Proven"] and "yet" in said["Remark"]


def test_outlooks_are_an_aside(classic):
    said = explained(certify(classic("shapley")))
    assert re.search("MWU does not converge.*OMWU.*proved nothing", said["In the end"])
    matrix = [[0, 0], [2, 0], [0, 1]]
    core = explained(certify(Game(matrix, matrix, labels=["abc", "xy"])), full=True)["Core"]
    assert '"b" and "c"' in core and "omwu-chaotic" in core
    assert not explained(certify(Game.zero_sum(np.eye(101))))["In the end"]


def test_the_stay_is_given_at_a_step_that_the_verdict_covers():
    result = certify(Game.zero_sum([[10_000, -40_000], [40_000, 0]]))
    step, steps = numbers(explained(result, full=True)["Duration"].replace(",", ""))
    assert step <= result.max_step < 0.01 and steps == classify.escape(result.game).steps(step)


def test_indefinite_does_not_read_as_stable(classic):
    said = explained(certify(classic("shapley")), full=True)
    assert "not mean that learning is stable" in said["Proven"]
    assert " OMWU expands" in said["Witness"] and " MWU expands" in said["Witness"]


def test_a_larger_delta_is_suggested_only_if_it_works(classic):
    game = classic("shapley")
    (delta,) = re.findall(r"--delta ([\d.]+)", explained(certify(game))["Try"])
    assert certify(game, delta).verdict == "mwu-chaotic"
    # Here C is 0 at the uniform profile, which every region holds.
    signs = np.einsum("i,j,k", *[[1, -1]] * 3)
    assert "--delta" not in explained(certify(Game(signs, signs, signs)))["all"]


def test_ftrl_is_named_and_gets_no_promise_that_is_for_mwu(classic):
    said = explained(certify(classic("rock-paper-scissors"), regularizer="log-barrier"), full=True)
    assert "FTRL (log-barrier)" in said["Proven"] and said["Eqn. (8)"].startswith("Does not apply")
    assert not numbers(said["Steps"]) and not said["Duration"]


def test_an_undecided_result_says_what_to_try():
    game = Game(*correlated(np.random.default_rng(3), (7, 6), -0.8))
    said = explained(certify(game, 0.05, budget=0), full=True)
    assert "--budget" in said["Undecided"] and not said["Proven"] and not said["Steps"]


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("ask", [certify, lambda game: classify.forecast(game, starts=0)])
def test_notes_and_estimates_reach_the_reader(ask, full):
    game = Game.zero_sum([[0, 1], [-1, 0]])
    assert not explained(ask(game), full)["Notes"]
    game.stderr, game.notes = np.full(game.payoffs.shape, 0.25), ("3 matches were left out",)
    notes = explained(ask(game), full)["Notes"]
    assert "estimates" in notes and sorted(numbers(notes)) == [0.25, 3]


@pytest.mark.parametrize("ask", [certify, lambda game: classify.forecast(game, starts=0)])
def test_estimates_on_one_edge_of_a_graphical_game_reach_the_reader(ask):
    known, estimated = Game.zero_sum(np.eye(2)), Game.zero_sum(np.eye(2))
    estimated.stderr = np.full(estimated.payoffs.shape, 0.25)
    game = classify.GraphicalGame({(0, 1): known, (1, 2): estimated})
    assert numbers(explained(ask(game))["Notes"]) == [0.25]


def test_what_two_rules_share_is_not_said_of_every_rule():
    # Linear MWU has no such proof.
    ending = explained(certify(Game.symmetric([[3, 0], [5, 1]])))["In the end"]
    assert "MWU and OMWU" in ending and "each rule" not in ending.lower()


def test_the_proof_says_what_it_showed_whatever_its_method():
    flat = Game([[0, 0], [0, 0]], [[1, 2], [4, 3]])
    proof = explained(certify(classify.GraphicalGame({(0, 1): flat, (1, 2): flat})))["Proof"]
    assert "is 0 everywhere" in proof and "bounded" not in proof


def test_a_tournament_shows_its_leaders():
    # Against a, b and c in the ratio 1 : 2 : 1 they all break even, and d loses.
    margins = np.array([[0, 1, -2, 1], [-1, 0, 1, 1], [2, -1, 0, 1], [-1, -1, -1, 0]])
    leaders = explained(certify(Game.zero_sum(margins, labels=["abcd"] * 2)))["Leaders"]
    assert re.findall(r'"(.)" (\d+)%', leaders) == [("b", "50"), ("a", "25"), ("c", "25")]
    nearly = explained(certify(Game.symmetric(margins + np.eye(4) / 100)))["Leaders"]
    assert "zero-sum part" in nearly and "zero-sum part" not in leaders
    for other in (Game.symmetric(margins + np.eye(4)), Game.zero_sum(np.eye(3))):
        assert not explained(certify(other))["Leaders"]


def test_the_leaders_intervals_are_those_of_nash_average():
    game = Game.zero_sum([[0, 1, -2], [-1, 0, 1], [2, -1, 0]], labels=["abc"] * 2)
    game.stderr = np.full(game.payoffs.shape, 0.3)
    row = classify.nash_average(game).loc["b", ["weight", "weight_low", "weight_high"]]
    assert numbers(explained(certify(game))["Leaders"])[:3] == (100 * row).round().tolist()


def test_names_cannot_steer_a_terminal():
    game = Game.zero_sum([[1, 0], [0, 1]], name="\x1b[2Ja\nb", labels=[["\x07", "[red]"], "xy"])
    game.notes = ("\x1b[31m",)
    text = classify.explain(certify(game), full=True)
    assert text.startswith("\\x1b[2Ja\\nb (2x2)") and "\\x07" in text
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("family", FAMILIES)
def test_printed_rates_are_true_bounds_at_any_scale(family):
    random = np.random.default_rng(40)
    for shape in SHAPES:
        result = certify(Game(*FAMILIES[family](random, shape)))
        said = explained(result, full=True)
        assert said["Domination"] and not re.search(r"\b(nan|inf|None)\b", said["all"])
        if result.rate is not None:
            (printed,) = re.findall(r"C (?:≥ |≤ −)(\S+)", said["Rate"])
            record = json.loads(result.certificate.to_json())
            assert classify.verify(record | {"rate": printed})


@pytest.mark.parametrize("size", [1e-20, 1, 1e6])
def test_the_suggested_digits_restore_the_ties(size):
    game = Game.symmetric([[np.nextafter(3 * size, np.inf), 3 * size], [3 * size, 3 * size]])
    (digits,) = re.findall(r"fragile.*--digits (\d+)", explained(certify(game))["Warning"])
    mended = game.rounded(int(digits))
    assert certify(mended).verdict == "neutral" and mended.payoffs.all()


def test_a_safe_verdict_is_not_called_fragile():
    own, other = np.meshgrid(*[np.linspace(0, 1, 6)] * 2, indexing="ij")
    warning = explained(certify(Game.symmetric(own * (1 - own - other))))["Warning"]
    assert "--digits" in warning and "fragile" not in warning


def test_witnesses_found_by_subdivision_are_not_called_a_bound():
    games = classify.generate("gaussian", (4, 5), 300)
    table = classify.certify_many(games).query(
        "verdict == 'indefinite' and method == 'subdivision'"
    )
    proof = explained(certify(games[int(table.index[0])]))["Proof"]
    assert "two points" in proof and "bounded" not in proof
