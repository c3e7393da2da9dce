"""A row of `forecast_many` is what `forecast` says of that game, wherever the row ends up."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from batch_support import (
    PENNIES,
    assert_parquet_equals,
    broken_after,
    expected_forecast,
    no_time_for_chunks,
    read_rows,
    records,
    small_chunks,
)

import classify
from classify import Game, forecast_many, forecast_to
from classify.batch.questions import ForecastQuestion
from classify.batch.result_tables import lines_of, table_of

SHORT = {"starts": 3, "steps": 600}
GAMES = classify.generate("gaussian", (2, 3), 24, seed=1, correlation=-0.6)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "options",
    [SHORT, SHORT | {"step": (0.3, 0.7), "memory_loss": 0.1, "seed": 5}, {"starts": 0}],
)
def test_rows_equal_forecast_to_the_bit(options):
    with small_chunks(7):
        table = forecast_many(GAMES, jobs=2, **options)
    assert records(table) == [expected_forecast(g, i, **options) for i, g in enumerate(GAMES)]


def test_a_row_depends_on_neither_its_neighbours_nor_the_clock():
    payoffs = GAMES.payoffs()
    whole = forecast_many(payoffs, jobs=1, **SHORT).drop(columns="position")
    with no_time_for_chunks(), small_chunks(5):
        backwards = forecast_many(payoffs[::-1], jobs=2, **SHORT).drop(columns="position")
    pd.testing.assert_frame_equal(backwards[::-1].reset_index(drop=True), whole, check_exact=True)


def test_a_mixed_list_keeps_its_order_and_its_bad_games():
    three = classify.generate("integer", (2, 3, 2), 1)[0]
    thirds = Game([["1/3", 0, 1], [0, 1, 0]], [[0, 1, 0], ["2/7", 0, 0]], name="thirds")
    games = [PENNIES, three, "text", thirds, classify.GraphicalGame({(0, 1): PENNIES}), GAMES[1]]
    options = SHORT | {"step": (0.2, 0.1)}
    rows = records(forecast_many(games, **options))
    for index in (0, 3, 4, 5):
        assert rows[index] == expected_forecast(games[index], index, **options)
    assert rows[1]["error"] == "game 1: give one step, or one for each of 3 players; got 2"
    assert {name for name, value in rows[2].items() if value is not None} == {"position", "error"}


def test_bad_games_in_an_array_stop_no_other():
    payoffs = np.array([Game.symmetric([[3, 0], [5, 1]]).payoffs] * 4)
    payoffs[1, 0, 0, 0], payoffs[2, 1, 0, 0] = np.nan, 7
    table = forecast_many(payoffs, self_play=True, **SHORT)
    assert table.error.notna().tolist() == table.outlook.isna().tolist() == [0, 1, 1, 0]
    assert "symmetric" in table.error[2]


def test_dtypes_are_fixed():
    tables = [forecast_many([]), forecast_many([None]), forecast_many([PENNIES], **SHORT)]
    assert all(table.dtypes.equals(tables[0].dtypes) for table in tables)
    names = ["outlook", "period", "position", "self_play", "exponent"]
    assert list(tables[0].dtypes[names]) == ["category", "Int64", "int64", "boolean", "float64"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_broken_run_resumes_to_the_same_rows_and_certificates(suffix):
    games, path = [None, *GAMES], Path(f"out.{suffix}")
    options = SHORT | {"certificates": "proofs.jsonl"}
    with small_chunks(4), broken_after(2), pytest.raises(KeyboardInterrupt):
        forecast_to(games, path, **options)
    counts, table = forecast_to(games, path, resume=True, **options), forecast_many(games, **SHORT)
    assert read_rows(path) == records(table)
    assert counts == table.outlook.value_counts().to_dict() | {"error": 1}
    if suffix == "parquet":
        assert_parquet_equals(path, table)
    proven = table[table.outlook.notna() & (table.outlook != "unproven")]
    lines = Path("proofs.jsonl").read_text().splitlines()
    for line, row in zip(lines, proven.itertuples(), strict=True):
        assert json.loads(line)["outlook"] == row.outlook
        assert classify.verify(line, games[row.position])


@pytest.mark.parametrize(
    "change",
    [
        {"rule": "omwu"},
        {"regularizer": "tsallis"},
        {"step": 0.1},
        {"memory_loss": 0.5},
        {"self_play": True},
        {"starts": [[[0.5, 0.5], [0.2, 0.3, 0.5]]]},
        {"steps": 9},
        {"seed": 1},
        {"budget": 7},
        {"prove_chaos": True},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_option_is_not_resumed(change):
    with small_chunks(4), broken_after(1), pytest.raises(KeyboardInterrupt):
        forecast_to(GAMES, "out.csv", starts=0)
    named = next(iter(change)).replace("_", ".").replace("prove", "proving")
    with pytest.raises(classify.OptionError, match=f"differs from this one in: (the )?{named}\\."):
        forecast_to(GAMES, "out.csv", resume=True, **{"starts": 0} | change)
    with pytest.raises(classify.OptionError, match="cannot resume"):
        classify.certify_to(GAMES, "out.csv", resume=True)


def test_an_infinite_exponent_survives_in_text():
    rows = table_of(ForecastQuestion.schema, 1, {"exponent": np.array([-math.inf])})
    line = json.loads(lines_of(rows, "jsonl"), parse_constant=lambda word: pytest.fail(word))
    assert (line["exponent"], b",-inf," in lines_of(rows, "csv")) == (-math.inf, True)


def test_limits_keep_the_labels_of_games_that_share_a_stack():
    labels = [["cooperate", "defect"]] * 2
    games = [Game([[3, 0], [5, 1]], [[3, 5], [0, 1]], labels=labels)] * 70
    assert set(forecast_many(games, **SHORT).limit) == {"(defect, defect)"}
