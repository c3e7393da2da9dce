"""The `certify` command: what it prints where, and its exit status."""

import io
import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from batch_support import (
    COMMAND,
    DATA,
    PENNIES,
    Page,
    certify_command,
    read_rows,
    records,
    running,
    small_chunks,
    write_games,
)

import classify
from classify.batch import sample

SHAPLEY, DEMO = DATA / "shapley.json", DATA / "demo-games.jsonl"
AWKWARD = ["<script>alert(1)</script>", "=1+1", "$x$", "[red]", "\x1b[31m"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: certify_command(capsys, *arguments)


def save(name, *arguments, **options):
    np.savez(name, games=classify.generate(*arguments, **options).payoffs())
    return name


def test_one_game_is_explained(run):
    options = {"delta": "1/9", "regularizer": "tsallis", "solver": "highs", "budget": 50}
    flags = [word for name, value in options.items() for word in (f"--{name}", value)]
    done = run(SHAPLEY, *flags, "-o", "out.csv")
    result = classify.certify(classify.load(SHAPLEY)[0], **options)
    assert (done.status, done.out) == (0, f"{classify.explain(result)}\n")
    assert read_rows(Path("out.csv")) == records(classify.certify_many(SHAPLEY, **options))


def test_many_games_give_a_table_and_counts(run):
    done, table = run(DEMO), classify.certify_many(DEMO)
    listing, counts = done.out.split("\n\n")
    for line, row in zip(listing.splitlines()[1:], records(table), strict=True):
        name, shape, _, verdict, _, rate, *_ = re.split(r"\s{2,}", line)
        assert (name, shape) == (row["game_name"], row["game_shape"])
        assert verdict.rstrip("*") == row["verdict"]
        assert rate == "-" if row["rate"] is None else 0.99 < float(rate) / row["rate"] <= 1
    found = {verdict: int(count) for count, verdict in re.findall(r"(?m)^ +(\d+) +(\S+)", counts)}
    assert (done.status, found) == (0, Counter(table.verdict))


def test_a_long_listing_is_cut_unless_it_is_asked_for(run):
    save("in.npz", "uniform", "2x3", 2100)
    cut, whole = run("in.npz").out, run("in.npz", "--format", "table").out
    assert (cut.count("2x3"), "and 1,100 more" in cut) == (1000, True)
    assert re.findall(r"#(\d+)", whole) == [str(index) for index in range(2100)]


@pytest.mark.parametrize("layout", ["csv", "jsonl"])
@pytest.mark.parametrize("path", [SHAPLEY, DEMO])
def test_standard_output_holds_only_the_rows(run, layout, path):
    done = run(path, "--format", layout)
    Path(f"out.{layout}").write_text(done.out, encoding="utf-8")
    assert read_rows(Path(f"out.{layout}")) == records(classify.certify_many(path))
    assert "indefinite" in done.err


def test_lone_matrices(run):
    Path("a.csv").write_text("1,0,2\n0,1,5\n")
    Path("b.csv").write_text("2,0,1\n0,1,4\n")
    refused = run("a.csv")
    assert (refused.status, refused.out, refused.err.count("error: a.csv")) == (1, "", 1)
    assert "mwu-chaotic" in run("a.csv", "--as", "zero-sum").out.split()
    assert "omwu-chaotic" in run("a.csv", "--with", "b.csv").out.split()


def test_digits_mend_a_fragile_game(run):
    write_games(Path("in.jsonl"), [("f", [[[0.1, 0.2], [0.2, 0.1 + 0.2]], PENNIES[1]])] * 2)
    assert "Fragile: in 2 games" in run("in.jsonl").out
    assert re.search(r"2 +neutral", run("in.jsonl", "--digits", 12).out)


def test_bad_games_and_skipped_files_are_told_and_the_rest_go_on(run):
    Path("in").mkdir()
    write_games(Path("in/a.jsonl"), [("bad", [1, 2])] * 103 + [("good", PENNIES)])
    Path("in/notes.md").write_text("notes")
    for _ in range(2):
        done = run("in", "-o", "in/out.csv")
        assert done.status == 1
        assert "warning: skipped in/notes.md" in done.err
        assert (done.err.count("error: in/a.jsonl"), "and 3 more" in done.err) == (100, True)
        verdicts = [row["verdict"] for row in read_rows(Path("in/out.csv"))]
        assert verdicts == [None] * 103 + ["mwu-chaotic"]


def test_a_folder_without_games_is_an_error(run):
    done = run(".")
    assert (done.status, done.err) == (1, "error: found no game files\n")


def test_a_large_delta_is_a_wrong_call_only_for_a_lone_game(run):
    assert run(SHAPLEY, "--delta", 0.4, "--format", "csv").status == 2
    done = run(SHAPLEY, DATA / "matching-pennies.json", "--delta", 0.4)
    assert (done.status, "mwu-chaotic" in done.out, "below 1/3" in done.err) == (1, True, True)


@pytest.mark.parametrize(
    "flags",
    [
        "missing.nfg",
        "--delta x",
        "--as chess",
        "--solver simplex",
        "--budget -1",
        "--digits -1",
        "--confirm -1",
        "--seed -1",
        "--jobs 0",
        "--jobs 1000000",
        "--encoding morse",
        "--columns a,b",
        "--format xml",
        "--format csv -o out.parquet",
        "-o out.txt",
        "--report page.pdf",
        "--report missing/page.html",
        "--resume",
    ],
)
def test_a_wrong_call_does_nothing(run, flags):
    done = run(DEMO, *flags.split())
    assert (done.status, done.out, done.err.count("\n"), os.listdir()) == (2, "", 1, [])


def test_the_report_agrees_with_the_table(run):
    paths = [
        save("a.npz", "gaussian", "2x3", 1500, correlation=-0.8),
        save("b.npz", "integer", "3x2", 90),
    ]
    with small_chunks(400):
        run(*paths, "--report", "page.html")
    page, table = Page("page.html"), classify.certify_many(paths)
    for column, heading in [("game_shape", "shape"), ("method", "method")]:
        shown = {
            (row[heading], verdict): int(count.replace(",", ""))
            for row in page.table(heading)
            for verdict, count in row.items()
            if verdict not in (heading, "all") and count != "0"
        }
        assert shown == Counter(zip(table[column], table.verdict, strict=True))
    assert len(page.table("by either")) == 2
    for row in page.table("by either"):
        games = table[table.verdict == row["verdict"]]
        domination, lp = games.domination.notna(), games.lp.notna()
        counts = [row[f"by {test}"] for test in ("domination", "the LP", "neither")]
        assert counts == [f"{each.sum():,}" for each in (domination, lp, ~(domination | lp))]
    assert [link[:22] for link in page.links] == ["data:image/png;base64,"]


def test_rates_are_binned_by_their_logarithms(run, monkeypatch):
    seen = []
    drawing = "classify.reports.pages.verdict_page.histogram"
    monkeypatch.setattr(drawing, lambda summary, *_: seen.append(summary))
    run(save("in.npz", "gaussian", "2x2", 200), "--report", "page.html")
    table = classify.certify_many("in.npz")
    for (verdict, step), games in seen[0].bins.items():
        inside = table.rate.between(10 ** (step / 8), 10 ** ((step + 1) / 8), "left")
        assert games == (inside & (table.verdict == verdict)).sum()
    assert seen[0].bins.total() == 200


def test_names_stay_text(run):
    games = [(name, PENNIES) for name in AWKWARD] + [("bad", [[["<b>"]], [[1]]])]
    done = run(write_games(Path("<i>.jsonl"), games), "--report", "page.html", "--confirm", 5)
    page, shown = Page("page.html"), [*AWKWARD[:-1], r"\x1b[31m"]
    assert not page.tags & {"script", "b", "i"}
    assert [row["game"] for row in page.table("finding")] == shown
    assert [row["game"] for row in page.table("delta")] == [*shown, "bad"]
    assert [line.split()[0] for line in done.out.splitlines()[1:6]] == shown


def test_the_sample_depends_on_the_seed_alone(run, monkeypatch):
    positions = []
    first = classify.certify(PENNIES)
    checked = first, classify.confirm(first)
    monkeypatch.setattr(sample, "_confirm", lambda *a: positions.append(a[-1].position) or checked)
    save("in.npz", "gaussian", "2x3", 3000)
    samples = []
    for games, flags in [(3000, "--jobs 1"), (70, "--jobs 3"), (3000, "--seed 1")]:
        positions.clear()
        with small_chunks(games):
            assert "Simulated 40 decided" in run("in.npz", "--confirm", 40, *flags.split()).out
        samples.append(set(positions))
    assert samples[0] == samples[1] != samples[2]
    assert {position // 1000 for position in samples[0]} == {0, 1, 2}


def test_undecided_games_are_not_sampled(run):
    call = [DATA / "congestion.json", "--regularizer", "tsallis", "--confirm", 1]
    assert "Simulation: not run" in run(*call).out
    assert "Simulated 0 decided games" in run(*call, "--format", "table").out


def test_a_contradiction_fails_the_command(run, monkeypatch):
    path = DATA / "matching-pennies.json"
    done = run(path, "--confirm", 1)
    assert (done.status, "Simulation: confirmed" in done.out) == (0, True)
    certify = sample.certify_with
    flipped = classify.Verdict.OMWU_CHAOTIC
    monkeypatch.setattr(sample, "certify_with", lambda *a: replace(certify(*a), verdict=flipped))
    done = run(path, path, "--confirm", 1, "--report", "page.html")
    assert (done.status, "1 contradicted" in done.out) == (1, True)
    assert "Simulation contradicts" in Path("page.html").read_text(encoding="utf-8")


def test_a_terminal_shows_progress(run, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    save("in.npz", "uniform", "2x3", 1234)
    with monkeypatch.context() as patch:
        patch.setenv("TERM", "xterm")
        patch.setattr(sys, "stderr", terminal)
        run("in.npz", "-o", "out.csv")
    assert "1,234 of 1,234" in terminal.getvalue()


@pytest.mark.parametrize("flags", ["", "--format csv", "--format table --certificates c.jsonl"])
def test_a_closed_pipe_ends_quietly(tmp_path, flags):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    write_games(tmp_path / "in.jsonl", [("a", PENNIES)] * 3)
    with running([*COMMAND, "in.jsonl", *flags.split()], cwd=tmp_path, **pipes) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert (tmp_path / "c.jsonl").exists() == ("c.jsonl" in flags)


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
def test_a_pipe_is_read_once_and_not_resumed(run):
    for flags, status in [([], 0), (["--resume"], 2)]:
        reading, writing = os.pipe()
        os.write(writing, SHAPLEY.read_bytes())
        os.close(writing)
        assert run(f"/dev/fd/{reading}", "-o", "out.csv", *flags).status == status
        os.close(reading)
    assert [row["verdict"] for row in read_rows(Path("out.csv"))] == ["indefinite"]


def test_the_gambit_folder_gets_its_known_answers_and_valid_certificates(run, corpus):
    folder, expected = corpus
    done = run(folder / "gambit", "-o", "out.jsonl", "--certificates", "proofs.jsonl")
    rows, proofs = read_rows(Path("out.jsonl")), Path("proofs.jsonl").read_text().splitlines()
    assert (done.status, len(rows)) == (0, sum(path.startswith("gambit/") for path in expected))
    for row, proof in zip(rows, proofs, strict=True):
        known = expected[Path(row["source"]).relative_to(folder).as_posix()]
        assert row["verdict"] == json.loads(proof)["verdict"] == known["verdict"]
        assert classify.verify(proof, classify.Game(*known["payoffs"]))
        if len(known["shape"]) == 2:
            assert (row["domination"], row["lp"]) == (known["domination"], known["lp"])
            for name in ["theta", "r_zero_sum", "r_coordination"]:
                assert row[name] == (known[name] and pytest.approx(float(Fraction(known[name]))))
