"""However a run is stopped, little work is lost, and nothing is left locked or lying about."""

import errno
import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from batch_support import (
    COMMAND,
    DATA,
    PENNIES,
    assert_parquet_equals,
    certify_command,
    ctrl_c_when,
    no_time_for_chunks,
    read_rows,
    records,
    run_command,
    running,
    sizes_asked,
    small_chunks,
    wait_for,
)

import classify
from classify import certify_many, certify_to, files
from classify.batch.questions import ForecastQuestion, VerdictQuestion

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs signals, limits and fork")

# Runs some code in a process whose workers never finish a chunk that starts beyond row 3,000.
STUCK = """
import threading
from classify.batch.questions import VerdictQuestion
answer = VerdictQuestion.answer
def stuck(self, games, *rest):
    return threading.Event().wait() if games.position > 3000 else answer(self, games, *rest)
VerdictQuestion.answer = stuck
"""
MAIN = "from classify.cli.main import main; main()"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "games.npz"
    np.savez(path, games=classify.generate("gaussian", (2, 3), 30_000).payoffs())
    return path, certify_many(path)


def saved_games(output):
    with suppress(FileNotFoundError):
        return json.loads(Path(f".{output}.resume/checkpoint.json").read_text())["mark"][1]
    return 0


def python(code, *arguments):
    def hear_signals():  # A shell's background jobs inherit ignored ones.
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    command = [sys.executable, "-c", code, *arguments]
    return running(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_signals)


def assert_resumes(capsys, large, output):
    assert not Path(output).exists()
    resumed = certify_command(capsys, large[0], "-o", output, "--resume")
    assert (resumed.status, "resuming after" in resumed.err) == (0, True)
    if output.endswith(".parquet"):
        assert_parquet_equals(output, large[1])
    else:
        certify_to(large[0], "unbroken.csv")
        assert Path(output).read_bytes() == Path("unbroken.csv").read_bytes()
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("name", "output", "jobs", "status"),
    [
        ("SIGKILL", "out.parquet", 2, -9),
        ("SIGINT", "out.csv", 1, 130),
        ("SIGTERM", "out.parquet", 2, 143),
    ],
)
def test_a_real_kill(capsys, large, name, output, jobs, status):
    with python(STUCK + MAIN, "certify", large[0], "-o", output, "--jobs", jobs) as process:
        # What was finished is saved even though no further chunk ever arrives.
        wait_for(lambda: saved_games(output) > 2000 or process.poll() is not None)
        for resume in ([], ["--resume"]):
            rival = certify_command(capsys, large[0], "-o", output, *resume)
            assert (rival.status, "another run is writing it" in rival.err) == (2, True)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert Path(f".{output}.resume/table").exists() == (name == "SIGKILL")
    assert_resumes(capsys, large, output)


def test_ctrl_c_just_after_the_first_checkpoint_keeps_it(monkeypatch):
    atomic = files.atomic

    @contextmanager
    def interrupted(path):
        with atomic(path) as temporary:
            yield temporary
        if path.name == "checkpoint.json":
            raise KeyboardInterrupt

    games = classify.generate("gaussian", (2, 3), 30)
    with monkeypatch.context() as patch, small_chunks(10), pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "atomic", interrupted)
        certify_to(games, "out.csv", jobs=1)
    assert saved_games("out.csv") == 10


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_script_that_is_terminated_leaves_no_partial_file(name):
    code = """
import os, signal, sys
from classify.files import atomic
with atomic("large.npz") as temporary:
    temporary.write_text("half")
    signal.raise_signal(getattr(signal, sys.argv[1]))
"""
    with python(code, name) as process:
        assert (process.wait(), os.listdir()) == (128 + getattr(signal, name), [])


def test_a_programs_own_signal_handlers_are_left_alone():
    seen = []

    def games():
        seen.append(signal.getsignal(signal.SIGTERM))
        yield PENNIES
        seen.append(signal.getsignal(signal.SIGTERM))

    for handler in (print, signal.SIG_DFL):
        before = signal.signal(signal.SIGTERM, handler)
        certify_to(games(), "out.csv")
        assert signal.signal(signal.SIGTERM, before) == handler
    assert seen[:2] == [print, print]


@pytest.mark.parametrize("output", ["out.parquet", "out.csv"])
def test_a_full_disk(capsys, large, output):
    import resource

    done = subprocess.run(
        [*COMMAND, large[0], "-o", output],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**6, 10**6)),
    )
    assert done.returncode == 1
    assert f"File too large: '{output}'" in done.stderr
    assert "resume it" in done.stderr and "Traceback" not in done.stderr
    assert_resumes(capsys, large, output)


def test_a_forked_child_does_not_keep_the_lock():
    code = """
import os, signal, sys, classify
def games():
    yield None
    if os.fork() == 0:
        print("forked", file=sys.stderr, flush=True)
        sys.stdin.read()
    os.kill(os.getpid(), signal.SIGKILL)
classify.certify_to(games(), "out.csv")
"""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running([sys.executable, "-c", code], **pipes) as process:
        assert (process.stderr.readline(), process.wait()) == (b"forked\n", -9)
        assert certify_to([PENNIES], "out.csv")["mwu-chaotic"] == 1


def test_a_sweep_holds_its_output_while_it_works(capsys, monkeypatch):
    answer, rivals = ForecastQuestion.answer, []

    def with_a_rival(*arguments, **options):
        with pytest.raises(classify.OptionError, match="another run") as refusal:
            certify_to([PENNIES], "out.csv")
        rivals.append(refusal)
        return answer(*arguments, **options)

    monkeypatch.setattr(ForecastQuestion, "answer", with_a_rival)
    flags = ["--step", "0.1:0.2:2", "--starts", 0, "--jobs", 1, "-o", "out.csv"]
    assert run_command(capsys, "forecast", DATA / "shapley.json", *flags).status == 0
    assert rivals and [row["step"] for row in read_rows(Path("out.csv"))] == [0.1, 0.2]


@pytest.mark.filterwarnings("ignore:flock")
def test_a_file_system_without_flock_is_still_written_and_locked(monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    def games():
        yield from [PENNIES, None]
        with pytest.raises(classify.OptionError, match="another run"):
            certify_to([PENNIES], "out.csv")

    monkeypatch.setattr("fcntl.flock", refuse)
    assert certify_to(games(), "out.csv")["mwu-chaotic"] == 1
    assert os.listdir() == ["out.csv"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: classify.forecast_many([PENNIES] * 2, steps=10**9, jobs=2),
        lambda: classify.sweep(PENNIES, {"step": [0.1, 0.2]}, steps=10**9, jobs=2),
    ],
)
def test_ctrl_c_frees_the_threads(call):
    before = set(threading.enumerate())
    with (
        sizes_asked(ForecastQuestion) as begun,
        ctrl_c_when(lambda: len(begun) == 2),
        pytest.raises(KeyboardInterrupt),
    ):
        call()
    wait_for(lambda: set(threading.enumerate()) <= before, 120)


def test_the_caller_never_waits_long_at_a_time(monkeypatch):
    """Before Python 3.14, Windows notices Ctrl-C only when a wait ends."""
    timeouts, wait, answer = [], threading.Event.wait, VerdictQuestion.answer
    caller = threading.current_thread()

    def timed(event, timeout=None):
        if threading.current_thread() is caller and timeout is not None:
            timeouts.append(timeout)
        return wait(event, timeout)

    def after_three_waits(*arguments):
        wait_for(lambda: len(timeouts) >= 3)
        return answer(*arguments)

    monkeypatch.setattr(threading.Event, "wait", timed)
    monkeypatch.setattr(VerdictQuestion, "answer", after_three_waits)
    certify_many([PENNIES], jobs=2)
    assert max(timeouts) <= 0.5


@pytest.mark.parametrize("form", [np.array, list, lambda games: [None, *games[:50], *games.mT[:9]]])
@pytest.mark.parametrize("options", [{}, {"digits": 30}])
def test_chunks_that_run_out_of_time_lose_no_row_or_certificate(form, options):
    payoffs = classify.generate("gaussian", (2, 3), 70).payoffs()
    payoffs[40:] *= 1e-170
    payoffs[45, 0, 0, 0] = np.nan
    games = form(payoffs)
    certify_to(games, "whole.csv", certificates="whole.jsonl", **options)
    with no_time_for_chunks():
        certify_to(games, "out.csv", jobs=2, certificates="out.jsonl", **options)
    assert Path("out.csv").read_text() == Path("whole.csv").read_text()
    assert Path("out.jsonl").read_text() == Path("whole.jsonl").read_text()
    assert records(certify_many(games, **options)) == read_rows(Path("whole.csv"))
