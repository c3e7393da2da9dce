"""The `forecast` command: one game, many games, and sweeps."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from batch_support import (
    DATA,
    PENNIES,
    Page,
    broken_after,
    read_rows,
    records,
    run_command,
    small_chunks,
    write_games,
)

import classify
from classify import forecast, forecast_many, sweep
from classify.cli.commands import numbers_of

GAME = DATA / "matching-pennies.json"
SHORT, FLAGS = {"starts": 2, "steps": 500}, ["--starts", 2, "--steps", 500]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: run_command(capsys, "forecast", *arguments)


@pytest.fixture
def games(run):
    np.savez("in.npz", games=classify.generate("gaussian", "2x3", 30, correlation=-0.7).payoffs())
    return "in.npz"


def columns(lines):
    head, *rows = (re.split(r"\s{2,}", line) for line in lines.splitlines())
    return dict(zip(head, map(list, zip(*rows, strict=True)), strict=True))


def test_one_game_is_explained(run):
    done = run(GAME, *FLAGS, "--rule", "omwu", "--step", "0.2,1/4", "--seed", 3, "-o", "out.csv")
    options = SHORT | {"rule": "omwu", "step": (0.2, 0.25), "seed": 3}
    found = forecast(classify.load(GAME)[0], **options)
    assert (done.status, done.out) == (0, f"{classify.explain(found)}\n")
    assert read_rows(Path("out.csv")) == records(forecast_many(GAME, **options))


def test_many_games_give_a_table_counts_certificates_and_a_page(run, games, capsys):
    files = ["--certificates", "proofs.jsonl", "--report", "page.html"]
    done = run(games, *FLAGS, *files, "--format", "table")
    table = forecast_many(games, **SHORT)
    listing, counts = done.out.split("\n\n")
    assert columns(listing)["outlook"] == table.outlook.tolist()
    found = {word: int(count) for count, word in re.findall(r"(?m)^ +(\d+) +(\S+)", counts)}
    assert (done.status, found) == (0, Counter([*table.outlook, *table.behaviour]))
    proven = (table.outlook != "unproven").sum()
    assert f"wrote {proven} certificates" in done.err
    checked = run_command(capsys, "verify", "proofs.jsonl")
    assert (checked.status, checked.out.count("has the outlook")) == (0, proven)
    shown = {row["outlook"]: int(row["games"]) for row in Page("page.html").table("outlook")}
    assert shown == Counter(table.outlook)


def test_options_that_do_not_fit_are_a_wrong_call_only_for_a_lone_game(run):
    assert run(GAME, "--self-play").status == 2
    done = run(GAME, DATA / "prisoners-dilemma.json", "--self-play", "--starts", 0)
    assert (done.status, columns(done.out.split("\n\n")[0])["outlook"]) == (
        1,
        ["error", "converges"],
    )
    assert "needs a symmetric game" in done.err


def test_rules_and_step_sizes_are_compared_by_one_command(run):
    call = [GAME, *FLAGS, "--rule", "mwu", "--rule", "omwu", "--step", "0.1:0.3:3"]
    shown = columns(run(*call).out.split("\n\n")[0])
    assert (shown["rule"], shown["step"]) == (["mwu"] * 3 + ["omwu"] * 3, ["0.1", "0.2", "0.3"] * 2)
    assert shown["outlook"] == ["never-converges"] * 3 + ["converges"] * 3
    over = {"rule": ["mwu", "omwu"], "step": [0.1, 0.2, 0.3]}
    expected = records(sweep(classify.load(GAME)[0], over, **SHORT).drop(columns="late_orbit"))
    assert run(*call, "-o", "out.parquet", "--certificates", "proofs.jsonl").status == 0
    Path("out.jsonl").write_text(run(*call, "--format", "jsonl").out)
    assert read_rows(Path("out.parquet")) == read_rows(Path("out.jsonl")) == expected
    proofs = Path("proofs.jsonl").read_text().splitlines()
    assert [json.loads(line)["outlook"] for line in proofs] == shown["outlook"]
    assert all(map(classify.verify, proofs))


def test_a_sweep_takes_many_games_and_goes_on_past_a_bad_one(run, games):
    write_games(Path("more.jsonl"), [("bad", [1]), ("good", PENNIES)])
    done = run(games, "more.jsonl", "--rule", "mwu,omwu", "--starts", 0, "-o", "out.csv")
    rows = read_rows(Path("out.csv"))
    assert (done.status, done.err.count("error: more.jsonl")) == (1, 1)
    for rule, own in (("mwu", rows[::2]), ("omwu", rows[1::2])):
        assert own == records(forecast_many([games, "more.jsonl"], rule, starts=0))


@pytest.mark.parametrize("many", [False, True])
def test_a_stopped_sweep_goes_on_to_the_same_files(run, games, many):
    names = ["out.parquet", "proofs.jsonl", "page.html"]
    call = [*FLAGS, "--step", "0.1:0.5:3", "--rule", "mwu,omwu", "-o", names[0]]
    call += ["--certificates", names[1], "--report", names[2]]
    call += [GAME, games] if many else [GAME, "--plot", "out.png"]

    def outcome(done):
        found = (
            done.status,
            done.out,
            read_rows(Path(names[0])),
            *(Path(n).read_bytes() for n in names[1:]),
        )
        return *found, many or Path("out.png").read_bytes()

    unbroken = outcome(run(*call))
    with small_chunks(11 if many else 1), broken_after(2):
        assert run(*call).status == 130
    refused = run(*call, "--step", 1)
    assert (refused.status, ".out.parquet.resume" in refused.err) == (2, True)
    resumed = run(*call, "--resume")
    assert "resuming after" in resumed.err and outcome(resumed) == unbroken
    shown = [(row["rule"], row["step"]) for row in Page(names[2]).table("step")]
    assert shown == [(row["rule"], str(row["step"])) for row in unbroken[2]]


def test_a_step_is_never_rounded_up_to_where_its_outlook_is_unproven(run):
    done = run(GAME, "--rule", "omwu", "--step", 0.49999999, "--step", 0.5, "--starts", 0)
    shown = columns(done.out.split("\n\n")[0])
    assert (shown["step"], shown["outlook"]) == (["0.499999", "0.5"], ["converges", "unproven"])


def test_ranges():
    assert numbers_of("--step", ["0:0.4:5", "1/8"]) == [0, 0.1, 0.2, 0.3, 0.4, 0.125]
    assert numbers_of("--step", ["0.01:10:4:LOG", "1,2"]) == [0.01, 0.1, 1, 10, (1, 2)]
    assert numbers_of("--step", ["0.5/4", "1/2.5", "1e-1/2"]) == [0.125, 0.4, 0.05]


@pytest.mark.parametrize(
    "flags",
    [
        "--rule adam",
        "--rule mwu --rule adam",
        "--step x",
        "--step 0:1:5",
        "--step 0.1:1",
        "--step 0.1:1:0.1",
        "--step 0.1:1:1e9",
        "--memory-loss 0:1:5:log",
        "--memory-loss 0.1,0.2",
        "--starts -1",
        "--steps 1000000000000000",
        "--jobs 1000000",
        "--plot out.gif",
        "--step 1:2:3 --full",
        "--step 1:2:3 -o missing/out.csv",
        "--starts 0 --plot out.png",
        "--step 1:2:3 -o out.txt",
        f"{GAME} --plot out.png",
        f"{GAME} --step 1:2:3 --plot out.png",
    ],
)
def test_a_wrong_call_does_nothing(run, flags):
    done = run(GAME, *flags.split())
    assert (done.status, done.out, done.err.count("\n"), os.listdir()) == (2, "", 1, [])


def test_the_gambit_folder_gets_its_known_outlooks(run, corpus):
    folder, expected = corpus
    done = run(folder / "gambit", "--starts", 0, "-o", "out.csv", "--certificates", "proofs.jsonl")
    rows = read_rows(Path("out.csv"))
    assert (done.status, len(rows)) == (0, sum(path.startswith("gambit/") for path in expected))
    for row in rows:
        known = expected[Path(row["source"]).relative_to(folder).as_posix()]
        weaker = ["unproven", *["can-converge"] * (row["outlook"] == "converges")]
        assert known["outlook"] in (row["outlook"], *weaker)
    assert all(map(classify.verify, Path("proofs.jsonl").read_text().splitlines()))


def test_a_sweep_of_a_match_log_gives_its_step_and_says_that_it_is_an_estimate(run):
    reading = ["--as", "matches", "--columns", "first,second,winner"]
    done = run(DATA / "ladder.log", *reading, "--rule", "mwu,omwu", "--starts", 0)
    (game,) = classify.load(DATA / "ladder.log", "matches", columns="first,second,winner")
    step = classify.forecast(game, starts=0).step
    assert all(0.99999 < float(x) / step <= 1 for x in columns(done.out.split("\n\n")[0])["step"])
    assert "are estimates" in done.out


@pytest.mark.parametrize(
    "flags",
    ["", "--memory-loss 0.1", "--step 0.1:1:12", "--step 0.1:1:3 --memory-loss 0:0.5:3"],
)
def test_a_run_or_a_sweep_is_drawn(run, flags):
    done = run(GAME, *FLAGS, *flags.split(), "--plot", "out.png")
    assert (done.status, Path("out.png").read_bytes()[1:4]) == (0, b"PNG")


def test_horseshoes_are_proven_counted_and_written_in_sweeps_and_batches(run):
    matrix = np.array([[-0.7, 0], [0, -0.3]])
    write_games(Path("in.jsonl"), [("congestion", [matrix.tolist(), matrix.T.tolist()])])
    call = ["in.jsonl", "--self-play", "--prove-chaos", *FLAGS, "--step", 40, "-o", "out.csv"]
    call += ["--certificates", "proofs.jsonl", "--report", "page.html"]
    run(*call)
    (alone,) = read_rows(Path("out.csv"))
    done = run(*call, "--step", 1)
    rows, proofs = read_rows(Path("out.csv")), Path("proofs.jsonl").read_text().splitlines()
    assert rows[0] == alone and alone["entropy_bound"] > 0
    assert [row["chaos_reason"] for row in rows] == ["horseshoe", "converges"]
    assert f"wrote {len(proofs)} certificates" in done.err and all(map(classify.verify, proofs))
    assert "horseshoe" in json.loads(proofs[0])["format"]
    assert "horseshoe in 1 forecast" in done.out
    assert Page("page.html").table("chaos")[0]["chaos"].startswith("proven")


def test_scores_and_unmet_reach_the_readers(run, capsys):
    Path("in.csv").write_text("x,y,r\na,b,H\nb,c,H\nc,a,D\nd,a,A\n")
    reading = {"kind": "matches", "columns": "x,y,r", "scores": "H=1,D=0.5,A=0", "unmet": "drop"}
    flags = [f"--{name.replace('kind', 'as')}={value}" for name, value in reading.items()]
    for command, many, more in [
        (["certify"], classify.certify_many, {}),
        (["forecast", "--starts", 0], forecast_many, {"starts": 0}),
    ]:
        run_command(capsys, *command, "in.csv", *flags, "-o", "out.csv")
        with pytest.warns(classify.ClassifyWarning):
            (row,) = records(many("in.csv", **reading, **more))
        assert read_rows(Path("out.csv")) == [row]
        assert row["game_shape"] == "3x3" and len(row["notes"].split(" | ")) > 1
