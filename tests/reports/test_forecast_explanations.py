"""A forecast's explanation keeps what is proven apart from what was seen."""

import re
from dataclasses import replace

import numpy as np
import pytest

from classify import Game, GraphicalGame, forecast
from classify.errors import OptionError
from classify.forecasting.behaviours import Behaviour
from classify.games.learning import RULE_NAMES
from classify.outlook.outlooks import REASONS
from classify.reports.explanation import explain
from classify.reports.explanations.outlook import grounds

PENNIES = Game.zero_sum([[1, -1], [-1, 1]])


def paragraphs(found):
    return [" ".join(each.split()) for each in explain(found).split("\n\n")]


def test_it_opens_with_the_proof_the_runs_and_the_choice_of_rule(classic):
    found = forecast(classic("rock-paper-scissors"))
    title, proven, seen, compared, *_ = paragraphs(found)
    assert title == "rock-paper-scissors (3x3): never-converges under MWU"
    assert "Proven: it does not converge" in proven and "run" not in proven
    assert seen.startswith(
        f"Seen in up to {found.steps:,} steps, and not proven: all 16 runs drift"
    )
    assert "below 0.5" in compared and "use optimistic MWU (--rule omwu)" in compared


def test_the_prisoners_dilemma_is_never_called_chaotic(classic):
    text = " ".join(paragraphs(forecast(classic("prisoners-dilemma"), "omwu")))
    assert 'both players use strategy "defect"' in text and "either rule will converge" in text
    assert "chaotic" not in text


def test_without_runs_nothing_is_said_to_be_seen():
    text = " ".join(paragraphs(forecast(PENNIES, step=1, starts=0)))
    assert "Seen" not in text and "measured" not in text
    assert "use optimistic MWU (--rule omwu) at any step size below 0.5" in text


def test_runs_that_seem_to_differ_from_the_proof_are_set_beside_it():
    def seen(game, **options):
        return paragraphs(forecast(game, **options))[2]

    assert "every run converges in the end" in seen(PENNIES, rule="omwu", step=1e-3, steps=100)
    assert "exceptional starts" in seen(PENNIES, starts=[[[0.5, 0.5]] * 2])
    assert "Other starts may behave differently" in seen(Game.potential(np.eye(2)))
    assert "covers only starts near" in seen(Game.potential(np.eye(2)), step=1e-3, steps=100)
    slow = replace(forecast(PENNIES), behaviour=Behaviour.OSCILLATES)
    mixed = paragraphs(replace(slow, share_drifts=0.25, share_oscillates=0.75))[2]
    assert "of 16 runs, 12 oscillated and 4 drifted" in mixed and "slow spiral" in mixed


def test_a_limit_with_memory_loss_is_not_called_a_nash_equilibrium():
    _, proven, seen, compared, *_ = paragraphs(forecast(PENNIES, step=0.05, memory_loss=0.1))
    assert "below 0.1. Its limit is the one logit equilibrium" in proven
    assert "not in general at a Nash equilibrium" in seen and "nothing is proven" in compared


@pytest.mark.parametrize("rule", RULE_NAMES)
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
        text = " ".join(paragraphs(found))
        assert ("Proven: it" in text) == (found.outlook != "unproven") and found.reason in text
        assert "optimistic MWU" in text and not re.search(r"\b(nan|inf|None)\b", text)


def test_every_reason_has_its_words():
    proven = forecast(PENNIES, "omwu", starts=0)._proven
    assert len({grounds(replace(proven, reason=reason)) for reason in REASONS}) == len(REASONS)


def test_estimates_and_nearly_zero_sum_tables_are_pointed_out():
    game = Game.symmetric([[0.5, 0.3, 0.7], [0.71, 0.5, 0.3], [0.3, 0.7, 0.5]])
    game.stderr = np.full(game.payoffs.shape, 0.03)
    text = " ".join(paragraphs(forecast(game, "omwu", starts=0)))
    assert "--as win-rates" in text and "standard errors of up to 0.03" in text


def test_only_answers_are_explained():
    with pytest.raises(OptionError, match="certify or forecast"):
        explain(PENNIES)
