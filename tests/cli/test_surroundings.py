"""Closed pipes, full disks and inherited settings, for every command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from batch_support import DATA, run_command

import classify

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes, limits and /dev")

GAME = DATA / "matching-pennies.json"
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


def run(*arguments, **options):
    command = [sys.executable, "-m", "classify", *map(str, arguments)]
    return subprocess.run(command, text=True, **{"stderr": subprocess.PIPE} | options)


@pytest.mark.parametrize(
    "call",
    [
        ["--version"],
        ["certify", GAME],
        ["verify", STORED / "certificates-1.jsonl"],
        ["simulate", GAME, "--steps", 5, "--no-tangent"],
        ["measure", "--shape", "2x2", "--family", "domination", "--effort", 0.1],
    ],
    ids=lambda call: call[0],
)
def test_a_closed_pipe_ends_a_command_quietly(call, closed_pipe):
    done = run(*call, stdout=closed_pipe)
    said = [line for line in done.stderr.splitlines() if not line.startswith("compiling")]
    assert (done.returncode, said) == (0, [])


def test_a_closed_pipe_hides_no_invalid_certificate(closed_pipe):
    valid = (STORED / "certificates-1.jsonl").read_text().splitlines()[4]
    Path("proofs.jsonl").write_text(f"{valid}\n" * 500 + "{}\n")
    done = run("verify", "proofs.jsonl", stdout=closed_pipe)
    assert (done.returncode, done.stderr) == (1, "")


def test_messages_that_nobody_reads_cost_no_work(closed_pipe):
    Path("in").mkdir()
    Path("in/notes.md").touch()
    Path("in/game.json").write_bytes(GAME.read_bytes())
    done = run("certify", "in", "--certificates", "c.jsonl", stdout=closed_pipe, stderr=closed_pipe)
    assert done.returncode == 0 and classify.verify(Path("c.jsonl").read_text())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output_is_named():
    with open("/dev/full", "w") as full:
        done = run("certify", GAME, stdout=full)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No space left on device: 'standard output'" in done.stderr


@pytest.mark.parametrize(
    "call",
    [
        *(["generate", "uniform", "-o", f"out.{end}"] for end in ("npz", "csv", "parquet")),
        ["simulate", GAME, "--steps", 50, "-o", "out.jsonl"],
        ["certify", GAME, "--report", "out.html"],
    ],
    ids=lambda call: call[-1],
)
def test_a_failed_write_names_its_file(call, capsys):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    run_command(capsys, *call)  # Anything that is cached is written now.
    os.remove(call[-1])
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        done = run_command(capsys, *call)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (done.status, f"File too large: '{call[-1]}'" in done.err, os.listdir()) == (1, True, [])


def test_a_notebooks_backend_stops_no_picture():
    inherited = os.environ | {"MPLBACKEND": "a backend that is not installed"}
    call = ["forecast", GAME, "--starts", 0, "--step", "1:2:2", "--plot", "out.png"]
    done = run(*call, env=inherited, stdout=subprocess.DEVNULL)
    assert (done.returncode, Path("out.png").read_bytes()[1:4]) == (0, b"PNG")


def test_a_batch_with_a_report_loads_neither_pandas_nor_matplotlib():
    call = ["certify", DATA / "demo-games.jsonl", "--report", "page.html", "-o", "out.csv"]
    done = run(*call, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, stdout=subprocess.DEVNULL)
    loaded = set(done.stderr.split())
    assert "jinja2" in loaded and not {"pandas", "matplotlib"} & loaded
