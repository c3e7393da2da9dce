"""What the benchmarks compare with: the plain ways to run the LP test, and earlier releases."""

import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import highspy
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
RELEASES = {"0.1.0": "cd4ef2a", "0.2.0": "ffc6737"}


@contextmanager
def release(name):
    """A folder that holds a release's package, from this clone's history."""
    archive = subprocess.check_output(["git", "archive", RELEASES[name], "classify"], cwd=ROOT)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder, filter="data")
        yield folder


def called_with(source, function, *arguments):
    """What a benchmark's function returns in a new process, with the package in `source`."""
    script = Path(function.__code__.co_filename)
    call = f"print(json.dumps({script.stem}.{function.__name__}(*{arguments!r})))"
    command = [sys.executable, "-c", f"import json, {script.stem}; {call}"]
    places = os.environ | {"PYTHONPATH": str(script.resolve().parent)}
    return json.loads(subprocess.check_output(command, cwd=source, env=places))


def seconds(action, repeats=3):
    """The least time of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def highs_solver(n, m):
    """Eqn. (8) on one reused HiGHS model with presolve off. Only the bounds change."""
    model, cells = highspy.Highs(), n * m
    model.setOptionValue("output_flag", False)
    model.setOptionValue("presolve", "off")
    model.addVars(n + m + 1, np.full(n + m + 1, -np.inf), np.full(n + m + 1, np.inf))
    model.changeColCost(n + m, 1.0)
    j, k = np.indices((n, m)).reshape(2, -1)
    columns = np.tile(np.column_stack([j, n + k, np.full(cells, n + m)]), (2, 1)).astype(np.int32)
    values = np.repeat([[1.0, 1, 1], [-1, -1, 1]], cells, axis=0)
    rows, unbounded = np.arange(2 * cells, dtype=np.int32), np.full(2 * cells, np.inf)
    model.addRows(
        2 * cells, -unbounded, unbounded, 6 * cells, 3 * rows, columns.ravel(), values.ravel()
    )

    def solve(matrix):
        model.changeRowsBounds(2 * cells, rows, np.append(matrix, -matrix), unbounded)
        model.run()
        return model.getObjectiveValue()

    return solve


def cvxpy_solver(n, m):
    """Eqn. (8) as one parametrised cvxpy problem."""
    import cvxpy

    table, r = cvxpy.Parameter((n, m)), cvxpy.Variable()
    trivial = cvxpy.Variable((n, 1)) @ np.ones((1, m)) + np.ones((n, 1)) @ cvxpy.Variable((1, m))
    problem = cvxpy.Problem(cvxpy.Minimize(r), [-r <= table - trivial, table - trivial <= r])

    def solve(matrix):
        table.value = matrix
        return problem.solve()

    return solve


def seconds_a_solve(matrices, solver=highs_solver, repeats=3):
    solve = solver(*matrices.shape[1:])
    return seconds(lambda: [solve(each) for each in matrices], repeats) / len(matrices)


def seconds_a_game(games, solver=highs_solver):
    """The LP test: r(Z) and r(K)."""
    first, second = games[:, 0], games[:, 1]
    return 2 * seconds_a_solve(np.concatenate([first - second, first + second]) / 2, solver)
