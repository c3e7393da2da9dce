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
from classify.batch.questions import VerdictQuestion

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
    found = {verdict: int(count) for count, verdict in re.findall(r"(?m)^ +(\d+) +(\S+)  ", counts)}
    assert (done.status, found) == (0, Counter(table.verdict))


def test_the_summary_counts_the_games_that_each_test_certifies(run):
    paths = [
        save("a.npz", "gaussian", "2x3", 300, correlation=-0.9),
        save("b.npz", "potential", "3x3", 7),
    ]
    done, table = (
        run(*paths, "--delta", 0.2, "--report", "page.html"),
        classify.certify_many(paths, 0.2),
    )
    table = table[table.verdict.isin(["mwu-chaotic", "omwu-chaotic"])]
    passed = {
        "domination": table.domination.notna(),
        "LP": table.lp.notna(),
        "potential": table.potential,
    }
    passed["own methods"] = ~(passed["domination"] | passed["LP"] | passed["potential"])
    shown = next(each for each in Page("page.html").tables if each[0][0] == "certified")[1:]
    for (name, games), line in zip(passed.items(), shown, strict=True):
        assert re.search(rf"(?m)^ +{games.sum()} .*{name}", done.out) and games.any()
        assert name in line[0] and sum(map(int, line[1::2])) == games.sum()


def test_the_full_explanation_is_for_one_game(run):
    result = classify.certify(classify.load(DATA / "matching-pennies.json")[0])
    assert run(result.source, "--full").out == f"{classify.explain(result, full=True)}\n"
    assert run(DEMO, "--full").status == 2


def test_notes_reach_the_summary_and_the_page(run):
    reading = ["--as", "matches", "--columns", "first,second,winner", "--report", "page.html"]
    assert "are estimates" in run(DATA / "ladder.log", SHAPLEY, *reading).out
    assert "are estimates" in Path("page.html").read_text("utf-8")


def test_a_glob_after_a_flag_replaces_no_game(run):
    games = [write_games(Path(f"{name}.json"), [(name, PENNIES)]) for name in "ab"]
    Path("page.html").write_text("<p>mine</p>")
    assert run("--certificates", *games).status == run(*games, "--report", "page.html").status == 2
    assert (classify.load("a.json")[0].name, Path("page.html").read_text()) == ("a", "<p>mine</p>")


def test_unreadable_games_replace_no_results(run):
    Path("a.csv").write_text("1,0,2\n0,1,5\n")
    for flags in (["-o", "out.csv"], ["--report", "page.html"]):
        assert run("a.csv", "--as", "zero-sum", *flags).status == 0
        before = Path(flags[1]).read_bytes()
        assert (run("a.csv", *flags).status, Path(flags[1]).read_bytes()) == (1, before)


def test_a_long_listing_is_cut_unless_it_is_asked_for(run):
    save("in.npz", "uniform", "2x3", 2100)
    cut, whole = run("in.npz").out, run("in.npz", "--format", "table").out
    assert (cut.count("2x3"), "and 2,095 more" in cut) == (5, True)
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
    bars = page.table("proven rate c")
    for bar in bars:
        low, high = (
            10 ** (round(2 * np.log10(float(x))) / 2) for x in bar["proven rate c"].split(" to ")
        )
        inside = table.rate.between(low, high, "left") & (table.verdict == "mwu-chaotic")
        assert bar["mwu-chaotic"] == f"{inside.sum():,}"
    assert sum(int(bar["all"]) for bar in bars) == table.rate.count()
    assert page.links == []


def test_names_stay_text(run):
    games = [(name, PENNIES) for name in AWKWARD] + [("bad", [[["<b>"]], [[1]]])]
    done = run(write_games(Path("<i>.jsonl"), games), "--report", "page.html", "--confirm", 5)
    page, shown = Page("page.html"), [*AWKWARD[:-1], r"\x1b[31m"]
    assert not page.tags & {"script", "b", "i"}
    assert [row["game"] for row in page.table("finding")] == shown
    assert [row["game"] for row in page.table("delta")] == [*shown, "bad"]
    assert [line.split()[0] for line in done.out.splitlines()[1:6]] == shown


def test_the_sample_has_each_verdict_and_depends_on_the_seed_alone(run):
    payoffs = classify.generate("zero-sum", "2x3", 3000).payoffs()
    payoffs[1234, 1], payoffs[[5, 2900]] = payoffs[1234, 0], 0
    np.savez("in.npz", games=payoffs)
    samples = []
    for games, flags in [(3000, "--jobs 1"), (70, "--jobs 3"), (3000, "--seed 1")]:
        with small_chunks(games):
            run("in.npz", "--confirm", 4, "--report", "page.html", *flags.split())
        samples.append(Page("page.html").table("finding"))
        found = Counter(row["verdict"] for row in samples[-1])
        assert found == {"mwu-chaotic": 4, "omwu-chaotic": 1, "neutral": 2}
    assert samples[0] == samples[1] != samples[2]


def test_undecided_games_are_not_sampled(run):
    call = [DATA / "congestion.json", "--regularizer", "tsallis", "--confirm", 1]
    assert "Simulation: not run" in run(*call).out
    assert "Simulated 0 decided games" in run(*call, "--format", "table").out


def test_a_contradiction_fails_the_command(run, monkeypatch):
    path = DATA / "matching-pennies.json"
    done = run(path, "--confirm", 1)
    assert (done.status, "Simulation: confirmed" in done.out) == (0, True)
    result, flipped = VerdictQuestion.result, classify.Verdict.OMWU_CHAOTIC
    monkeypatch.setattr(VerdictQuestion, "result", lambda *a: replace(result(*a), verdict=flipped))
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
