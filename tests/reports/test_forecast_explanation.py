"""A forecast's explanation keeps what is proven apart from what was seen."""

import re
from dataclasses import replace

import numpy as np
import pytest
from explained import explained

from classify import Game, GraphicalGame, OptionError, explain, forecast

RULES = ("mwu", "omwu", "alternating", "extragradient", "linear-mwu", "replicator")
PENNIES = Game.zero_sum([[1, -1], [-1, 1]])
HUNT = Game.symmetric([[4, 0], [3, 3]], labels=[["stag", "hare"]] * 2)
ROADS = Game.symmetric([[-0.7, 0], [0, -0.3]])


def test_the_short_form_fits_a_screen_and_the_full_one_adds_to_it(classic):
    for game in (
        HUNT,
        classic("rock-paper-scissors"),
        classic("shapley"),
        Game.potential(np.eye(9)),
    ):
        found = forecast(game)
        lines = explain(found).splitlines()
        assert len(lines) <= 24 and max(map(len, lines)) <= 80
        short, full = explained(found), explained(found, full=True)
        assert short["Proven"] == full["Proven"] and short["Seen"] == full["Seen"]
        assert full["Nash gap"] and not short["Nash gap"]


def test_it_gives_the_proof_the_runs_and_the_rule_to_try(classic):
    said = explained(forecast(classic("rock-paper-scissors"), step=0.25))
    assert re.fullmatch(r"rock-paper-scissors .* never-converges under MWU.* 0\.25", said["title"])
    assert "does not converge" in said["Proven"] and "16 runs drifted" in said["Seen"]
    assert "--rule omwu" in said["Try"] and not said["Ends at"]


def test_each_limit_has_its_payoffs_and_its_share():
    found = forecast(HUNT, starts=100)
    ends = explained(found)["Ends at"]
    for limit, payoff in zip(found.limits.itertuples(), (3, 4), strict=True):
        shares = (f"{each:.0%}" for each in (limit.share, limit.share_low, limit.share_high))
        pieces = [re.escape(limit.description), f"{payoff} and {payoff}", *shares]
        assert re.search(r"\D*".join(pieces), ends)
    assert "uniformly" in ends
    assert "uniformly" not in explained(forecast(HUNT, starts=[[[0.9, 0.1]] * 2]))["Ends at"]


def test_the_prisoners_dilemma_is_never_called_chaotic(classic):
    said = explained(forecast(classic("prisoners-dilemma"), "omwu"), full=True)
    assert '"defect"' in said["Proven"] and "chaotic" not in said["all"]


@pytest.mark.parametrize("step", [0.3, 1, 3.99999999, 4, 9])
@pytest.mark.parametrize(("rule", "limit"), [("mwu", 4), ("omwu", 4 / 3)])
def test_convergence_is_never_said_of_a_step_above_its_limit(rule, limit, step):
    said = explained(forecast(Game.potential(np.eye(2)), rule, step=step, starts=0), full=True)
    assert (
        (": converges" in said["title"]) == ("from every start" in said["Proven"]) == (step < limit)
    )
    assert float(said["title"].split()[-1]) <= step
    assert ("from every start" in said["omwu"]) == (rule == "mwu" and step < 4 / 3)
    assert ("from every start" in said["mwu"]) == (rule == "omwu" and step < 4)


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (PENNIES, {"step": 1}),
        (PENNIES, {"rule": "replicator"}),
        (PENNIES, {"step": 1, "memory_loss": 0.1}),
        (HUNT, {"step": 50}),
        (ROADS, {"step": 40, "self_play": True}),
    ],
)
def test_following_the_advice_gives_a_proof(game, options):
    advice = explained(forecast(game, starts=0, **options))["Try"]
    change = dict(re.findall(r"--(rule) (\w+)", advice))
    if limit := re.search(r"below (\d+\.?\d*)", advice):
        change["step"] = 0.999 * float(limit[1])
    assert change and forecast(game, starts=0, **options | change).outlook == "converges"


def test_a_table_of_margins_is_not_called_win_rates():
    margins = Game.symmetric([[0, -300, 200], [301, 0, -100], [-200, 100, 1]])
    assert "win-rates" not in explained(forecast(margins, "omwu", starts=0), full=True)["all"]


@pytest.mark.parametrize("options", [{}, {"rule": "linear-mwu"}, {"memory_loss": 0.1}])
def test_the_core_is_offered_only_where_the_rest_dies_out(options):
    game = Game([[1, -1], [-1, 1], [-0.05, -0.05]], [[-1, 1], [1, -1], [0, 0]])
    core = explained(forecast(game, step=0.25, starts=0, **options), full=True)["Core"]
    assert ("others die out" in core) == ("mwu-chaotic" in core) == (not options)
    assert ("small steps" in core) == ("default δ" in core) == (not options)


def test_one_of_several_strict_equilibria_is_not_called_the_only_one():
    table = Game([[3, 0, 0], [0, 1, 0], [0, 1, 2]], [[1, 0, 0], [0, 3, 0], [1, 0, 2]])
    # In a large graph the search stops at the first equilibrium.
    meet = np.diag([1, 2, 1]), np.diag([1, 2.5, 5])
    for game in (table, GraphicalGame({(i, i + 1): meet for i in range(19)})):
        said = explained(forecast(game, starts=0), full=True)
        assert "can-converge" in said["title"] and "the strict equilibrium" not in said["all"]


def test_a_contraction_is_not_said_to_bring_mixtures_closer():
    said = explained(forecast(PENNIES, step=0.05, memory_loss=0.1), full=True)
    assert "logit" in said["Proven"] and "cumulative payoffs" in said["Proof"]
    assert "need not be at a Nash equilibrium" in said["Seen"]


def test_nearby_games_are_no_proof_for_the_game_itself():
    game = Game([[3, 0, 0], [0, 3, 0], [2, 2, 1]], [[0, 0, 1], [0, 0, 2], [1, 1, 0]])
    said = explained(forecast(game, starts=0))
    assert said["Unproven"] and "no proof" in said["Remark"] and not said["Seen"]
    for options in ({"rule": "omwu"}, {"memory_loss": 0.001}):
        assert not explained(forecast(game, starts=0, **options))["Remark"]


def test_a_potential_game_has_the_papers_result_beside_its_own():
    assert "expands volume" in explained(forecast(HUNT, "omwu", starts=0))["Remark"]


def test_runs_that_seem_to_differ_from_the_proof_are_set_beside_it():
    def seen(game, **options):
        return explained(forecast(game, **options))["Seen"]

    assert "in the end" in seen(PENNIES, rule="omwu", step=1e-3, steps=100)
    assert "exceptional starts" in seen(PENNIES, starts=[[[0.5, 0.5]] * 2])
    assert "no proof" in seen(HUNT, step=50)
    slow = replace(
        forecast(PENNIES), behaviour="oscillates", share_drifts=0.25, share_oscillates=0.75
    )
    assert re.search("12 oscillated and 4 drifted.*spiral", explained(slow)["Seen"])


def test_a_horseshoe_stands_beside_what_typical_runs_do():
    found = forecast(ROADS, step=18, self_play=True, prove_chaos=True)
    said = explained(found)
    (bound,) = re.findall(r"at least (\S+)", said["Chaos"])
    assert 0.99 * found.entropy_bound < float(bound) <= found.entropy_bound
    assert "chaos proven" in said["title"] and list(said)[1:3] == ["Chaos", "Seen"]
    assert "measure 0" in said["Chaos"] and "every 3 steps" in said["Seen"]


def test_runs_are_not_expected_to_settle_where_play_never_converges():
    found = forecast(PENNIES, starts=1, steps=100)
    chaos = {"entropy_bound": 0.01, "chaos_reason": "horseshoe", "behaviour": "chaotic"}
    said = explained(replace(found, **chaos))
    assert "never-converges" in said["title"] and "settle" not in said["Chaos"] + said["Seen"]


def test_finding_no_horseshoe_proves_nothing():
    said = explained(forecast(ROADS, "replicator", "log-barrier", starts=0, prove_chaos=True))
    assert "not ruled out" in said["Chaos"]


def test_a_search_for_chaos_is_suggested_only_where_it_can_run():
    found = forecast(ROADS, step=40, self_play=True)
    assert found.share_chaotic and "--prove-chaos" in explained(found)["Try"]
    large = forecast(Game(*np.random.default_rng(0).normal(size=(2, 30, 30))), starts=1, steps=10)
    assert "--prove-chaos" not in explained(replace(large, share_chaotic=1.0))["Try"]


def test_a_stable_point_is_claimed_at_its_own_step_only():
    said = explained(forecast(PENNIES, "extragradient", step=0.3))
    assert "can-converge" in said["title"] and "0.3" in said["title"]
    assert "this very step size" in said["Proven"] and "any step" not in said["Proven"]


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_and_option_is_put_into_words(rule, classic):
    ring = GraphicalGame({(i, (i + 1) % 9): Game.potential(np.eye(2)) for i in range(9)})
    cases = [
        (ring, {"step": np.linspace(0.1, 0.2, 9).tolist()}),
        (classic("shapley"), {"step": [0.1, 0.2], "memory_loss": 0.01}),
        (classic("prisoners-dilemma"), {"self_play": True} if rule != "alternating" else {}),
        (Game.from_win_rates([[0.5, 0.7], [0.3, 0.5]]), {}),
    ]
    for game, options in cases:
        found = forecast(game, rule, starts=0, **options)
        said = explained(found, full=True)
        assert bool(said["Proven"]) == (found.outlook != "unproven") and found.reason in said["all"]
        assert not re.search(r"\b(nan|inf|None)\b|[{}]", said["all"])


def test_a_game_without_a_choice_is_explained():
    assert explained(forecast(Game([[1]], [[2]])), full=True)["Exponent"]


def test_only_answers_are_explained():
    with pytest.raises(OptionError, match="certify or forecast"):
        explain(PENNIES)
