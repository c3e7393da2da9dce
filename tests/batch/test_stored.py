"""What an earlier release wrote still opens, verifies and resumes."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from batch_support import COLUMNS, PENNIES, Page, certify_command, read_rows, records, run_command

import classify
from classify.batch.questions import ForecastQuestion, VerdictQuestion

STORED = Path(__file__).parents[1] / "stored"
RELEASE = STORED / "0.1.0"
FLAGS = {
    "csv": "--certificates proofs.jsonl --confirm 3 --seed 4 --delta 1/40 --budget 5000",
    "jsonl": "--regularizer tsallis:0.3 --digits 6",
    "parquet": "--solver highs --as zero-sum",
}
# A later version may improve the bounds, and the proofs and messages behind them.
IMPROVABLE = {"method", "rate", "exponent_bound", "max_step", "payoff_margin", "error", "notes"}


@pytest.fixture(autouse=True)
def beside_the_games(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in (STORED / "games-1.jsonl", RELEASE / "games.jsonl", RELEASE / "games.npy"):
        shutil.copy(path, ".")


def stored_rows(path):
    """The rows of a table of version 1, with the columns that it lacks left empty."""
    rows = read_rows(path, version=1)
    question = ForecastQuestion if "outlook" in rows[0] else VerdictQuestion
    return [dict.fromkeys(question.schema.types) | row for row in rows]


def restore(case, release=RELEASE):
    for folder in (release / "unfinished" / case).iterdir():
        shutil.copytree(folder, f".{folder.name}")


def assert_same_answers(stored, fresh):
    for old, new in zip(stored, fresh, strict=True):
        assert set(old) <= set(COLUMNS)
        lasting = set(old) - IMPROVABLE
        assert {k: old[k] for k in lasting} == pytest.approx({k: new[k] for k in lasting})


@pytest.mark.parametrize("suffix", FLAGS)
def test_tables_still_mean_the_same(suffix):
    fresh = records(classify.certify_many("games-1.jsonl"))
    assert_same_answers(stored_rows(STORED / f"table-1.{suffix}"), fresh)


def test_parquet_carries_its_version():
    classify.certify_to([PENNIES], "out.parquet")
    for path, version in (("out.parquet", b"2"), (STORED / "table-1.parquet", b"1")):
        assert pyarrow.parquet.read_schema(path).metadata[b"format_version"] == version


def test_certificates_still_verify():
    for path in (STORED / "certificates-1.jsonl", RELEASE / "certificates.jsonl"):
        lines = path.read_text().splitlines()
        assert len(lines) > 8 and all(map(classify.verify, lines))


@pytest.mark.parametrize("suffix", FLAGS)
def test_a_command_is_resumed_by_another_version(suffix, capsys, monkeypatch):
    monkeypatch.setattr(classify, "__version__", "99")
    call = ["games.jsonl", "-o", f"out.{suffix}", *FLAGS[suffix].split()]
    unbroken = certify_command(capsys, *call)
    fresh, stored = read_rows(Path(f"out.{suffix}")), stored_rows(RELEASE / f"table.{suffix}")
    assert_same_answers(stored, fresh)
    restore(suffix)
    resumed = certify_command(capsys, *call, "--resume")
    assert "resuming after 5 games" in resumed.err
    assert resumed.out.split("Simulated")[0] == unbroken.out.split("Simulated")[0]
    assert read_rows(Path(f"out.{suffix}")) == stored[:5] + fresh[5:]
    if suffix == "csv":
        proofs = Path("proofs.jsonl").read_text().splitlines()
        assert proofs[:4] == (RELEASE / "certificates.jsonl").read_text().splitlines()[:4]
        assert len(proofs) == 9 and all(map(classify.verify, proofs))
        assert " 0 contradicted" in resumed.out
    assert not list(Path().glob(".*"))


def test_a_folder_with_the_default_options_is_resumed():
    shutil.copytree(STORED / "resume-1", ".out.parquet.resume")
    classify.certify_to("games-1.jsonl", "out.parquet", resume=True)
    fresh = records(classify.certify_many("games-1.jsonl"))
    assert read_rows(Path("out.parquet")) == stored_rows(STORED / "table-1.parquet")[:2] + fresh[2:]


def mixed_games():
    payoffs = np.load("games.npy")
    thirds = classify.Game([["1/3", 0], [0, 1]], [[0, 1], ["2/7", 0]], name="thirds")
    graphical = classify.GraphicalGame({(0, 1): payoffs[0, :, :, :2]})
    return [*classify.load("games.npy")[:3], thirds, graphical, *payoffs]


IN_MEMORY = {
    "generated": lambda: classify.generate("gaussian", (2, 3), 12, seed=2, correlation=-0.5),
    "array": lambda: np.load("games.npy"),
    "list": mixed_games,
    "iterator": lambda: iter(mixed_games()),
}


@pytest.mark.parametrize("case", IN_MEMORY)
def test_games_in_memory_are_recognised(case, caplog):
    restore(case)
    with caplog.at_level("INFO"):
        classify.certify_to(IN_MEMORY[case](), "out.csv", resume=True)
    assert "resuming after" in caplog.text
    fresh = records(classify.certify_many(IN_MEMORY[case]()))
    assert_same_answers(read_rows(Path("out.csv")), fresh)


@pytest.mark.parametrize("suffix", FLAGS)
def test_the_record_of_a_run_still_means_the_same(suffix):
    path = RELEASE / f"run.{suffix}"
    if suffix == "jsonl":
        stored = pd.DataFrame(map(json.loads, path.read_text().splitlines()))
    else:
        stored = getattr(pd, f"read_{suffix}")(path)
    assert set(stored.pop("format_version")) == {1}
    game = classify.Game([["1/3", 0, 2], [0, 1, -1]], [["-1/3", 0, -2], [0, -1, 1]])
    run = classify.simulate(game, "omwu", step=0.1, steps=6, start=[[0.4, 0.6], [0.2, 0.3, 0.5]])
    pd.testing.assert_frame_equal(run.to_frame()[list(stored)], stored, atol=1e-12)


FORECASTS = STORED / "forecasts-1"
FORECAST_OPTIONS = {
    "csv": {"rule": "omwu", "step": (0.2, 0.1), "starts": 2, "steps": 2000, "seed": 3},
    "jsonl": {"starts": 0, "memory_loss": 0.5, "budget": 5000},
    "parquet": {"starts": 2, "steps": 2000},
}
# A later version may prove more, and judge a run better.
LASTING = ["game_shape", "source", "position", "rule", "regularizer", "memory_loss"]


def is_as_strong(new, old):
    weaker = ["unproven", *["can-converge"] * (new["outlook"] == "converges")]
    return old["outlook"] in (new["outlook"], *weaker)


@pytest.mark.parametrize("suffix", FORECAST_OPTIONS)
def test_forecasts_of_version_1_open_verify_and_resume(suffix, caplog):
    for folder in (FORECASTS / "unfinished" / suffix).iterdir():
        shutil.copytree(folder, f".{folder.name}")
    options, path = FORECAST_OPTIONS[suffix], Path(f"out.{suffix}")
    with caplog.at_level("INFO"):
        classify.forecast_to(
            "games.jsonl", path, resume=True, certificates="proofs.jsonl", **options
        )
    stored = stored_rows(FORECASTS / f"table.{suffix}")
    fresh = records(classify.forecast_many("games.jsonl", **options))
    assert "resuming after 5 games" in caplog.text
    assert read_rows(path) == stored[:5] + fresh[5:]
    for old, new in zip(stored, fresh, strict=True):
        assert [old[name] for name in LASTING] == [new[name] for name in LASTING]
        assert is_as_strong(new, old)
    proofs = Path("proofs.jsonl").read_text().splitlines()
    assert len(proofs) > 2 and all(map(classify.verify, proofs))


# The flags of the tables and the unfinished runs of each later release.
CALLS = {
    "certify-csv": "--certificates proofs.jsonl --confirm 3 --seed 4",
    "certify-jsonl": "--digits 6",
    "certify-parquet": "--delta 1/40",
    "forecast-csv": "--certificates proofs.jsonl --starts 0",
    "forecast-jsonl": "--starts 0 --rule omwu --step 0.1",
    "forecast-parquet": "--starts 2 --steps 2000",
}
READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
}


@pytest.mark.parametrize("case", CALLS)
@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_later_releases_tables_open_and_its_runs_resume(release, case, capsys):
    (command, suffix), folder = case.split("-"), STORED / release
    table = folder / f"{'table' if command == 'certify' else 'forecasts'}.{suffix}"
    stored, out = (stored_rows if release == "0.2.0" else read_rows)(table), Path(f"out.{suffix}")
    shutil.copy(folder / "games.jsonl", ".")
    shutil.copy(table, out)  # It is known as a table of results, and so may be replaced.
    call = [command, "games.jsonl", "-o", out, *CALLS[case].split(), "--report", "page.html"]
    run_command(capsys, *call)
    fresh = read_rows(out)
    if command == "certify":
        assert_same_answers(stored, fresh)
    else:
        assert all(map(is_as_strong, fresh, stored))
    restore(case, folder)
    assert "resuming after 5 games" in run_command(capsys, *call).err
    assert read_rows(out) == stored[:5] + fresh[5:]
    assert not list(Path().glob(".*"))
    if suffix == "csv":
        name = "certificates.jsonl" if command == "certify" else "outlook-certificates.jsonl"
        old, new = (path.read_text().splitlines() for path in (folder / name, Path("proofs.jsonl")))
        assert old[:2] == new[:2] and all(map(classify.verify, old + new))
    classify.report(READERS[suffix](table), "page.html")
    assert f"in {len(stored)} games" in Path("page.html").read_text("utf-8")


def test_a_stored_sweep_resumes(capsys):
    folder = STORED / "0.3.0"
    shutil.copy(folder / "games.jsonl", ".")
    restore("sweep-csv", folder)
    flags = ["-o", "out.csv", "--starts", 0, "--step", "0.1:0.2:2"]
    assert "resuming after 5" in run_command(capsys, "forecast", "games.jsonl", *flags).err
    stored, rows = read_rows(folder / "sweep.csv"), read_rows(Path("out.csv"))
    assert rows[:5] == stored[:5]
    assert [(r["position"], r["step"]) for r in rows] == [
        (r["position"], r["step"]) for r in stored
    ]


def test_a_stored_sweep_gets_a_page_in_place_of_a_stored_one():
    shutil.copy(STORED / "0.2.0" / "report.html", ".")
    table = pd.read_csv(STORED / "0.2.0" / "sweep.csv")
    classify.report(table, "report.html")
    assert Page("report.html").table("step")[1]["step"] == "0.2"
