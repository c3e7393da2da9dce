"""A row of a sweep is the forecast at its combination."""

from itertools import count, product

import numpy as np
import pandas as pd
import pytest
from batch_support import PENNIES, expected_forecast, records, sizes_asked

import classify
from classify import Game, sweep
from classify.batch.sweeps import SweepQuestion

SHORT = {"starts": 2, "steps": 500}
GAME = Game.zero_sum([[2, -1, 0], [-1, 1, 3]])


def congestion(b):
    return Game.symmetric([[b - 1, 0], [0, -b]])


def test_rows_are_the_forecasts_in_the_order_of_the_combinations():
    over = {"step": [0.1, 0.4, 1.5], "memory_loss": [0, 0.2], "rule": ["mwu", "OMWU"]}
    table = sweep(GAME, over, jobs=2, **SHORT)
    assert list(table)[:4] == [*over, "game_name"] and table.attrs["swept"] == list(over)
    combinations = (dict(zip(over, each, strict=True)) for each in product(*over.values()))
    expected = [expected_forecast(GAME, 0, **each, **SHORT) for each in combinations]
    assert records(table.drop(columns="late_orbit")) == expected


def test_a_function_is_called_once_for_each_of_its_own_combinations():
    calls = []

    def draw(correlation, seed, shape):
        calls.append((correlation, seed))
        return classify.generate("gaussian", shape, 1, seed, correlation)[0]

    over = {"correlation": [-1, 0.5], "step": [None, 0.2], "seed": range(2)}
    table = sweep(draw, over, shape=(2, 3), **SHORT)
    assert calls == [(-1, 0), (-1, 1), (0.5, 0), (0.5, 1)]
    assert table.step.notna().all()
    for row in records(table.drop(columns="late_orbit")):
        game = draw(row.pop("correlation"), seed := row.pop("seed"), (2, 3))
        assert row == expected_forecast(game, 0, step=row["step"], seed=seed, **SHORT)


def test_the_late_orbit_shows_period_doubling(tmp_path):
    over = {"b": [0.3], "step": [8, 10, 14, 18]}
    table = sweep(congestion, over, self_play=True, starts=[[0.4, 0.6]])
    assert [len(np.unique(late[0].round(4))) for late in table.late_orbit] == [1, 2, 8, 3]
    assert [late[0].mean() for late in table.late_orbit] == pytest.approx([0.3] * 4, abs=0.01)
    table.to_parquet(tmp_path / "sweep.parquet")
    stored = pd.read_parquet(tmp_path / "sweep.parquet")
    assert (np.stack(stored.late_orbit[2]) == np.stack(table.late_orbit[2])).all()


def test_points_with_one_start_run_many_at_once():
    over = {"step": np.linspace(0.1, 1, 128), "rule": ["mwu", "omwu"]}
    with sizes_asked(SweepQuestion) as sizes:
        sweep(GAME, over, starts=1, steps=20, jobs=1)
    assert sizes == [128] * 2


def test_a_late_orbit_does_not_depend_on_the_rest_of_the_sweep():
    among = sweep(GAME, {"starts": [1, 9], "step": [0.3, 0.5]}, steps=50).late_orbit[1]
    alone = sweep(GAME, {"step": [0.5]}, starts=1, steps=50).late_orbit[0]
    assert np.array_equal(among, alone)


@pytest.mark.parametrize("values", [range(1, 10**18), count(1)])
def test_a_huge_range_is_refused_before_it_is_listed(values):
    with pytest.raises(classify.OptionError, match="combinations"):
        sweep(GAME, {"step": values})


def test_convergence_is_claimed_only_below_its_step():
    table = sweep(PENNIES, {"step": [0.49, 0.51, 0.1]}, rule="omwu", starts=0)
    assert (table.outlook == "converges").tolist() == [True, False, True]


def test_a_combination_that_is_not_defined_keeps_its_row():
    over = {"rule": ["mwu", "alternating"], "self_play": [False, True], "b": [0.3, np.nan]}
    table = sweep(congestion, over, starts=0)
    assert table.error.notna().tolist() == [0, 1, 0, 1, 0, 1, 1, 1]
    assert table.rule.tolist() == ["mwu"] * 4 + ["alternating"] * 4
    assert table.self_play.tolist() == [False, False, True, True] * 2
    assert "no self-play" in table.error[6]


def test_swept_lengths_starts_and_steps_of_each_player_keep_what_was_asked():
    over = {"steps": [300, 400], "step": [0.5, (0.5, 0.25)], "starts": [0, 1]}
    table = sweep(PENNIES, over)
    assert table.steps.tolist() == [300] * 4 + [400] * 4
    assert table.steps_run.fillna(0).tolist() == [0, 300] * 2 + [0, 400] * 2
    assert table.step.tolist()[1:3] == [0.5, (0.5, 0.25)]


@pytest.mark.parametrize(
    ("game", "over", "options", "message"),
    [
        (GAME, {}, {}, "over must give"),
        (GAME, {"step": 0.1}, {}, "list of values"),
        (GAME, {"rule": "mwu"}, {}, "list of values"),
        (GAME, {"step": []}, {}, "list of values"),
        (GAME, {"eta": [1]}, {}, "eta is no option"),
        (GAME, {"step": [1]}, {"step": 1}, "both swept and fixed"),
        (GAME, {"step": [1, -1], "seed": [0, 1]}, {}, "positive number"),
        (GAME, {"step": [1]}, {"rule": "adam"}, "the rule must be"),
        (GAME, {"step": range(1, 2000), "seed": range(2000)}, {}, "combinations"),
        (congestion, {"step": [1]}, {}, "missing a required argument"),
        (congestion, {"b": [0.1], "c": [1]}, {}, "unexpected keyword"),
        (lambda period: GAME, {"period": [1]}, {}, "column period of its own"),
        ("game.nfg", {"step": [1]}, {}, "not a path"),
    ],
)
def test_a_wrong_call_is_refused(game, over, options, message):
    with pytest.raises(classify.OptionError, match=message):
        sweep(game, over, **options)
