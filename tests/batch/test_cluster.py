"""Real Dask worker processes, on loopback, give the rows of a local run."""

import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from batch_support import (
    COMMAND,
    DATA,
    PENNIES,
    certify_command,
    ctrl_c_when,
    read_rows,
    records,
    running,
    small_chunks,
    wait_for,
)

import classify
from classify import forecast_many, sweep
from classify.batch import checkpoints, workers

distributed = pytest.importorskip("distributed")

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def worker_command(local):
    command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address]
    command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
    return [*command, "--nthreads", 1, "--no-nanny"]


@pytest.fixture(scope="module")
def dask():
    """A client, and two workers' processes."""
    with ExitStack() as stack:
        local = distributed.LocalCluster(n_workers=0, scheduler_port=0, **LOOPBACK)
        client = distributed.Client(stack.enter_context(local), set_as_default=False)
        stack.enter_context(client)
        processes = [stack.enter_context(running(worker_command(local))) for _ in range(2)]
        wait_for(lambda: len(client.nthreads()) == 2)
        yield client, processes


def test_a_client_gives_the_local_table_and_stays_open(dask):
    games = [*classify.load(DATA / "demo-games.jsonl")[:4], None]
    table = classify.certify_many(games, scheduler=dask[0])
    pd.testing.assert_frame_equal(table, classify.certify_many(games), check_exact=True)
    assert dask[0].status == "running"


def test_the_command_takes_an_address(dask, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("in.npz", games=classify.generate("integer", (2, 3), 12).payoffs())
    call = ["in.npz", "--format", "csv", "--confirm", 1, "--certificates"]
    local = certify_command(capsys, *call, "local.jsonl")
    remote = certify_command(capsys, *call, "far.jsonl", "--scheduler", dask[0].scheduler.address)
    assert (remote.status, remote.out) == (0, local.out)
    assert " 0 contradicted" in remote.err
    assert Path("far.jsonl").read_bytes() == Path("local.jsonl").read_bytes()


def test_forecasts_and_sweeps_are_the_same_on_workers(dask):
    games, short = classify.generate("gaussian", (2, 3), 4), {"starts": 2, "steps": 300}
    for call, *arguments in [(forecast_many, games), (sweep, games[0], {"step": [0.1, 0.2]})]:
        remote, local = (call(*arguments, scheduler=each, **short) for each in (dask[0], None))
        pd.testing.assert_frame_equal(
            remote.loc[:, :"error"], local.loc[:, :"error"], check_exact=True
        )


def test_workers_of_another_version_are_refused(dask, monkeypatch):
    monkeypatch.setattr(workers, "__version__", "99")
    with pytest.raises(classify.OptionError, match=r"has chaos-classify .*install version 99"):
        classify.certify_many(DATA / "shapley.json", scheduler=dask[0])


def test_ctrl_c_frees_the_workers(dask):
    def busy():
        return sum(dask[0].run(lambda dask_worker: len(dask_worker.active_threads)).values())

    # The traceback is kept, as in a notebook.
    with ctrl_c_when(busy), pytest.raises(KeyboardInterrupt) as stopped:
        forecast_many([PENNIES], steps=10**9, scheduler=dask[0])
    wait_for(lambda: not busy(), 60)
    assert stopped.traceback and dask[0].status == "running"


def test_a_worker_killed_midway_loses_no_row(dask, tmp_path, monkeypatch):
    (client, processes), append = dask, checkpoints.Progress.append

    def append_and_kill(self, parts, mark):
        if mark.games > 1000:
            processes[0].kill()
        append(self, parts, mark)

    monkeypatch.setattr(checkpoints.Progress, "append", append_and_kill)
    games = classify.generate("gaussian", (2, 3), 6000, correlation=-0.5)
    with small_chunks(250):
        classify.certify_to(games, tmp_path / "out.parquet", scheduler=client)
    assert processes[0].wait() != 0
    assert read_rows(tmp_path / "out.parquet") == records(classify.certify_many(games))


@pytest.mark.parametrize("accepts", [False, True])
def test_an_address_where_no_scheduler_listens_is_a_wrong_call(
    accepts, capsys, tmp_path, monkeypatch
):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        if accepts:
            silent.listen()
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        done = certify_command(capsys, DATA, "--scheduler", address, "-o", tmp_path / "out.csv")
    assert (done.status, "no Dask scheduler answered" in done.err) == (2, True)
    assert not list(tmp_path.iterdir())


def test_a_malformed_address_gets_one_line():
    command = [*COMMAND, DATA / "shapley.json", "--scheduler", "no://x"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.parametrize(
    ("package", "message"),
    [
        ("raise ModuleNotFoundError", "does not have chaos-classify"),
        ("__version__ = '0.0.1'", "has chaos-classify 0.0.1"),
    ],
)
def test_a_worker_without_this_version_is_named(package, message, tmp_path):
    # A worker imports from its own folder first.
    (tmp_path / "classify.py").write_text(package)
    with (
        distributed.LocalCluster(n_workers=0, scheduler_port=0, **LOOPBACK) as local,
        running(worker_command(local), cwd=tmp_path),
        pytest.raises(classify.OptionError, match=f"the Dask worker tcp://.* {message}; install"),
    ):
        classify.certify_many(DATA / "shapley.json", scheduler=local.scheduler_address)
