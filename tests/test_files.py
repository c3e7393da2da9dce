"""Every command that writes a file replaces only its own earlier output, and keeps its mode."""

import os
import sys
from pathlib import Path

import pytest
from batch_support import DATA, run_command

import classify
from classify.files import PAGE

GAME = DATA / "matching-pennies.json"
SWEEP = ["forecast", GAME, "--starts", 0, "--step", "0.1:0.2:2"]
CALLS = [
    ["certify", GAME, "-o", "out.csv"],
    ["certify", GAME, "--certificates", "out.json"],
    ["certify", GAME, "--report", "out.html"],
    [*SWEEP, "-o", "out.parquet"],
    [*SWEEP, "--certificates", "out.jsonl"],
    *([*SWEEP, "--plot", f"out.{suffix}"] for suffix in ("png", "svg", "pdf")),
    ["simulate", GAME, "--steps", 5, "--no-tangent", "-o", "out.csv"],
    *(["generate", "uniform", "-o", f"out.{suffix}"] for suffix in ("npz", "npy", "json", "csv")),
]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.skipif(sys.platform == "win32", reason="needs modes")
@pytest.mark.parametrize("call", CALLS, ids=lambda call: f"{call[0]} {call[-2]} {call[-1]}")
def test_a_users_file_survives_and_an_earlier_output_keeps_its_mode(call, capsys):
    path = Path(call[-1])
    path.write_bytes(GAME.read_bytes())
    assert (run_command(capsys, *call).status, path.read_bytes()) == (2, GAME.read_bytes())
    path.unlink()
    assert run_command(capsys, *call).status == 0
    path.chmod(0o600)
    assert run_command(capsys, *call).status == 0
    assert (os.listdir(), path.stat().st_mode & 0o777) == ([path.name], 0o600)


@pytest.mark.parametrize(("first", "second"), [("-o", "--certificates"), ("--certificates", "-o")])
def test_an_output_of_another_sort_is_not_replaced(first, second, capsys):
    statuses = [
        run_command(capsys, "certify", GAME, flag, "out.jsonl").status for flag in (first, second)
    ]
    assert statuses == [0, 2]


def test_a_failed_write_leaves_the_earlier_file():
    classify.report(classify.certify_many(GAME), "page.html")
    before = Path("page.html").read_bytes()
    with pytest.raises(KeyboardInterrupt), PAGE.writing("page.html") as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (os.listdir(), Path("page.html").read_bytes()) == (["page.html"], before)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_link_still_leads_to_the_output():
    Path("link.csv").symlink_to("real.csv")
    classify.certify_to(GAME, "link.csv")
    assert Path("link.csv").is_symlink() and "mwu-chaotic" in Path("real.csv").read_text()
