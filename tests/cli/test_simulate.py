import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import classify
from classify.cli.main import app

DATA = Path(__file__).parents[2] / "data"
STORED = Path(__file__).parents[1] / "stored"
PENNIES = DATA / "matching-pennies.json"


def simulate(*arguments):
    return CliRunner().invoke(app, ["simulate", *map(str, arguments)], catch_exceptions=False)


def test_a_picture_needs_no_display(tmp_path):
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    command = [sys.executable, "-m", "classify", "simulate", PENNIES, "--steps", "500"]
    done = subprocess.run(
        [*command, "--plot", tmp_path / "run.png"],
        env=environment | {"MPLBACKEND": "TkAgg"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert done.stdout == f"{classify.simulate(classify.load(PENNIES)[0], steps=500)}\n"
    assert (tmp_path / "run.png").read_bytes().startswith(b"\x89PNG")


def read(path):
    if path.suffix == ".jsonl":
        return pd.DataFrame(map(json.loads, path.read_text().splitlines()))
    return pd.read_csv(path, engine="pyarrow") if path.suffix == ".csv" else pd.read_parquet(path)


@pytest.mark.parametrize(
    "name",
    ["0.1.0/run.csv", "0.1.0/run.jsonl", "0.1.0/run.parquet", "0.2.0/run.csv", "0.3.0/run.csv"],
)
def test_a_stored_record_has_todays_columns_and_may_be_replaced(tmp_path, name):
    output = Path(shutil.copy(STORED / name, tmp_path))
    stored = read(output).drop(columns="notes", errors="ignore")
    assert len(stored) > 1 and stored.notna().all(axis=None)
    (tmp_path / "game.csv").write_text("1,0,2\n0,3,1\n")
    simulate(tmp_path / "game.csv", "--as=zero-sum", "--steps=77", "-o", output)
    assert len(read(output)) == 78 and set(stored) <= set(read(output))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_what_the_reader_did_reaches_the_summary_and_the_record(tmp_path, suffix):
    matches, output = tmp_path / "season.csv", tmp_path / f"run.{suffix}"
    matches.write_text("home,away,result\nAnn,Bo,H\nBo,Cy,D\nCy,Ann,A\nBo,Ann,H\nDi,Ann,H\n")
    options = "--as matches --columns home,away,result --scores H=1,D=0.5,A=0 --unmet drop"
    for _ in range(2):  # The second run replaces the first.
        with pytest.warns(classify.ClassifyWarning, match="Di"):
            printed = simulate(matches, *options.split(), "--steps=3", "-o", output).stdout
    assert "(3x3)" in printed
    for text in printed, read(output)["notes"][0]:
        assert "Di" in text and "estimates" in text


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_record_keeps_every_digit(tmp_path, suffix):
    path, output = DATA / "congestion.json", tmp_path / f"run.{suffix}"
    options = {"rule": "omwu", "regularizer": "tsallis", "steps": 25, "every": 10, "seed": 4}
    simulate(path, *(f"--{name}={value}" for name, value in options.items()), "-o", output)
    table = read(output)
    assert (table.pop("format_version") == 1).all()
    assert table.equals(classify.simulate(classify.load(path)[0], **options).to_frame())


@pytest.mark.parametrize(
    "starts", [["1/4,3/4", "0.6,0.4"], ["0.25, 0.75; .6, .4"], ["1/4 3/4", "3/5 2/5"]]
)
def test_ways_to_type_a_start(tmp_path, starts):
    simulate(
        PENNIES, *(f"--start={each}" for each in starts), "--steps=1", "-o", tmp_path / "a.csv"
    )
    first = pd.read_csv(tmp_path / "a.csv").filter(like="x").iloc[0, :4]
    np.testing.assert_allclose(first, [0.25, 0.75, 0.6, 0.4])


def test_a_lone_matrix_and_one_game_of_many(tmp_path):
    (tmp_path / "a.csv").write_text("1,0,2\n0,3,1\n")
    assert "(2x3)" in simulate(tmp_path / "a.csv", "--as=zero-sum", "--steps=5").stdout
    many = DATA / "demo-games.jsonl"
    expected = classify.simulate(classify.load(many)[3], steps=5)
    assert simulate(many, "--position=3", "--steps=5").stdout == f"{expected}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([DATA], "is a folder"),
        ([DATA / "demo-games.jsonl"], "--position"),
        ([PENNIES, "--plot=run.jpg"], "must end in .png"),
        ([PENNIES, "-o", "run.txt"], "must end in .csv"),
        ([PENNIES, "--start=0.5,0.5"], "needs 2 mixtures, one a player; got 1"),
        ([PENNIES, "--steps=-4"], "steps must be"),
        (["a.csv", "--as=zero-sum", "-o", "a.csv"], "one of the inputs"),
        # So long a run would never end, if the path were not checked first.
        ([PENNIES, "--steps=100000000000", "-o", "a.csv"], "not known to be"),
        ([PENNIES, "--steps=100000000000", "--plot", "b.png"], "not known to be"),
    ],
)
def test_wrong_calls_write_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    for name in ("a.csv", "b.png"):
        Path(name).write_text("1,0\n0,1\n")
    with pytest.raises(classify.OptionError, match=message):
        simulate(*arguments)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["1,0\n0,1\n"] * 2
