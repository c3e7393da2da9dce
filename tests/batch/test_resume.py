"""After any break, a resumed run gives the rows of an unbroken one, or says why it cannot."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from batch_support import (
    DATA,
    PENNIES,
    broken_after,
    certify_command,
    read_rows,
    records,
    sizes_asked,
    small_chunks,
    write_games,
)

import classify
from classify import certify_many, certify_to, files
from classify.batch.questions import VerdictQuestion
from classify.readers.writing import write_generated

GAMES = classify.generate("gaussian", (2, 3), 150, correlation=-0.5)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def break_run(games, path="out.csv", chunks=2, **options):
    with small_chunks(20), broken_after(chunks), pytest.raises(KeyboardInterrupt):
        certify_to(games, path, jobs=2, **options)


def folder_of_files():
    Path("in").mkdir(exist_ok=True)
    write_games(Path("in/a.jsonl"), [("a", PENNIES), ("bad", [1])] * 5)
    np.savez("in/b.npz", games=GAMES.payoffs())
    write_games(Path("in/c.json"), [("c", PENNIES)])
    return "in"


@pytest.mark.parametrize(
    ("games", "suffix"),
    [
        (lambda: GAMES, "parquet"),
        (GAMES.payoffs, "csv"),
        (lambda: [None, *GAMES], "jsonl"),
        (lambda: iter(GAMES), "parquet"),
        (lambda: (game.payoffs.mT if game.position % 2 else game for game in GAMES), "csv"),
        (folder_of_files, "parquet"),
    ],
)
def test_two_breaks_lose_and_repeat_nothing(games, suffix):
    path = Path(f"out.{suffix}")
    given = games() if games is folder_of_files else None
    certify_to([PENNIES], path)
    earlier = path.read_bytes()
    for resume in (True, False):
        break_run(given or games(), path, resume=resume)
    assert path.read_bytes() == earlier
    saved = json.loads(Path(f".{path}.resume/checkpoint.json").read_text())["summary"]["groups"]
    with sizes_asked(VerdictQuestion) as decided:
        counts = certify_to(given or games(), path)
    assert 0 < sum(decided) == sum(counts.values()) - sum(count for _, count in saved) < 120
    assert read_rows(path) == records(certify_many(given or games()))
    assert not list(Path().glob(".*"))


def test_certificates_sample_and_report_survive_a_break(capsys):
    graph = {"edges": [{"players": [0, 2], "payoffs": [[["1/3", 0], [0, 1]], PENNIES[1]]}]}
    Path("a.jsonl").write_text(f"{json.dumps(graph)}\n" * 2)
    np.savez("b.npz", games=GAMES.payoffs(0, 6))
    names = ["out.csv", "proofs.jsonl", "page.html"]
    call = ["a.jsonl", "b.npz", "--confirm", 7, "-o", names[0], "--certificates", names[1]]
    call += ["--report", names[2]]
    unbroken = certify_command(capsys, *call)
    expected = [Path(name).read_bytes() for name in names]
    for name in names:
        Path(name).unlink()
    with small_chunks(2), broken_after(3):
        broken = certify_command(capsys, *call)
    assert (broken.status, ".out.csv.resume" in broken.err) == (130, True)
    assert not any(map(os.path.exists, names))
    assert certify_command(capsys, *call, "--resume", "--jobs", 1).out == unbroken.out
    assert [Path(name).read_bytes() for name in names] == expected


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_break_between_the_two_outputs_is_resumed(suffix, monkeypatch):
    games, path, move = list(GAMES)[:5], Path(f"out.{suffix}"), files.move_into_place

    def only_certificates(draft, output):
        if output.name == path.name:
            raise KeyboardInterrupt
        move(draft, output)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "move_into_place", only_certificates)
        certify_to(games, path, certificates="proofs.jsonl")
    certify_to(games, path, certificates="proofs.jsonl", resume=True)
    assert len(read_rows(path)) == len(Path("proofs.jsonl").read_text().splitlines()) == 5


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"delta": 0.01}, "delta"),
        ({"solver": "highs"}, "solver"),
        ({"regularizer": "tsallis"}, "regularizer"),
        ({"budget": 5}, "budget"),
        ({"digits": 0}, "digits"),
        ({"certificates": "proofs.jsonl"}, "certificates"),
        ({"games": classify.generate("gaussian", (2, 3), 150, 1, -0.5)}, "inputs"),
    ],
)
def test_changed_options_are_refused_and_the_work_is_kept(change, named):
    break_run(GAMES)
    with pytest.raises(classify.OptionError, match=rf"\.out\.csv\.resume.*{named}"):
        certify_to(**{"games": GAMES, "path": "out.csv"} | change)
    assert os.listdir() == [".out.csv.resume"]
    assert sum(certify_to(GAMES, "out.csv", resume=True).values()) == 150


@pytest.mark.parametrize("form", [np.array, list, iter])
def test_changed_games_are_refused(form):
    payoffs = GAMES.payoffs()
    break_run(form(payoffs))
    payoffs[3 if form is iter else -1, 0, 0, 0] += 1
    for changed in (payoffs, payoffs[:0]):
        with pytest.raises(classify.OptionError, match=r"cannot resume.*\.out\.csv\.resume"):
            certify_to(form(changed), "out.csv")
    assert os.listdir() == [".out.csv.resume"]


@pytest.mark.parametrize("option", [{"encoding": "cp1250"}, {"columns": "a,b,c,d"}])
def test_another_way_of_reading_is_refused(option):
    break_run(folder_of_files())
    with pytest.raises(classify.OptionError, match=f"cannot resume.*the {next(iter(option))}"):
        certify_to("in", "out.csv", resume=True, **option)


def test_a_changed_part_of_a_parquet_folder_is_refused():
    Path("in.parquet").mkdir()
    write_generated(GAMES, "whole.parquet", lambda _: None)
    table = pd.read_parquet("whole.parquet")
    table[:300].to_parquet("in.parquet/part-0.parquet")
    table[300:].to_parquet("in.parquet/part-1.parquet")
    break_run("in.parquet")
    with pytest.raises(classify.OptionError, match="one of the inputs"):
        certify_to("in.parquet", "in.parquet/part-1.parquet")
    table[300:-6].to_parquet("in.parquet/part-1.parquet")
    with pytest.raises(classify.OptionError, match="the inputs"):
        certify_to("in.parquet", "out.csv", resume=True)


@pytest.mark.parametrize("padding", [0, 2**24])
def test_a_file_changed_behind_its_size_and_date_is_refused(padding):
    last = Path(folder_of_files(), "c.json")
    last.write_text(last.read_text() + " " * padding)
    before = last.stat()
    break_run("in")
    last.write_text(last.read_text().replace("-1", "-2"))
    os.utime(last, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(classify.OptionError, match="the inputs"):
        certify_to("in", "out.csv", resume=True)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("checkpoint.json", "{", "damaged"),
        ("checkpoint.json", '{"format_version": 9}', "format version 9"),
        ("lines", "short", "missing or changed"),
    ],
)
def test_a_damaged_folder_is_refused_until_it_is_deleted(file, text, message):
    break_run(GAMES)
    Path(".out.csv.resume", file).write_text(text)
    with pytest.raises(classify.OptionError, match=message):
        certify_to(GAMES, "out.csv")
    shutil.rmtree(".out.csv.resume")
    assert sum(certify_to(GAMES, "out.csv").values()) == 150


@pytest.mark.parametrize(
    "rival",
    [
        ["-o", "second.csv", "--certificates", "proofs.jsonl"],
        ["--certificates", "proofs.jsonl"],
        ["--certificates", "first.jsonl"],
        ["-o", "proofs.jsonl"],
    ],
)
def test_another_job_takes_no_file_of_a_stopped_one(rival, capsys):
    break_run(GAMES, "first.jsonl", 1, certificates="proofs.jsonl")
    refused = certify_command(capsys, DATA / "shapley.json", *rival)
    assert (refused.status, ".jsonl.resume" in refused.err) == (2, True)
    with sizes_asked(VerdictQuestion) as decided:
        certify_to(GAMES, "first.jsonl", certificates="proofs.jsonl")
    assert sum(decided) < len(Path("proofs.jsonl").read_text().splitlines()) == 150


def test_saved_errors_do_not_stand_in_the_way_of_the_corrected_call():
    break_run(GAMES, delta=0.4)
    assert certify_to(GAMES, "out.csv")["error"] == 0
