"""Imports point one way, start-up stays light, and compiled code is never stale."""

import ast
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import classify
from classify.caching import cached_property

PACKAGE = Path(classify.__file__).parent
LAYERS = [
    {"__version__", "errors", "files", "caching", "display", "stopping"},
    {"compiled"},
    {"games"},
    {"readers"},
    {"verdict", "certificates"},
    {"outlook"},
    {"dynamics"},
    {"shadowing"},
    {"forecasting"},
    {"robustness"},
    {"batch"},
    {"reports"},
    {"plots"},
    {"measure"},
    {"cli", "__init__", "__main__"},
]
HEAVY = {"numba", "pandas", "pyarrow", "scipy", "matplotlib", "cvxpy", "dask"}


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True, **options)


def test_imports_point_one_way():
    level = {name: number for number, names in enumerate(LAYERS) for name in names}
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).with_suffix("").parts[0]
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "classify":
                used = f"{node.module}.{node.names[0].name}".split(".")[1]
                assert level[used] <= level[own], f"{file} imports {node.module}"


def test_no_cached_property_makes_threads_wait_for_each_other():
    class Slow:
        meeting = threading.Barrier(2, timeout=10)

        @cached_property
        def turn(self):
            return self.meeting.wait()

    pair = [Slow(), Slow()]
    with ThreadPoolExecutor(2) as pool:
        assert (
            sorted(pool.map(lambda each: each.turn, pair)) == sorted(s.turn for s in pair) == [0, 1]
        )
    locking = re.compile(r"^from functools import .*cached_property", re.MULTILINE)
    assert not [file for file in PACKAGE.rglob("*.py") if locking.search(file.read_text("utf-8"))]


def test_every_public_name_exists_and_is_documented():
    for name in classify.__all__:
        assert getattr(classify, name).__doc__, name


def test_nothing_else_is_public():
    listing = "import classify; print(*(name for name in vars(classify) if name[0] != '_'))"
    assert python(listing).stdout.split() == []
    assert dir(classify) == classify.__all__


def test_help_and_one_small_game_load_no_heavy_library():
    code = (
        "import atexit, sys; from classify.cli.main import main\n"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    game = PACKAGE.parent / "data" / "shapley.json"
    assert not (HEAVY | {"numpy"}) & set(python(code, "--help").stderr.split())
    assert not HEAVY & set(python(code, "certify", game).stderr.split())


def write_kernel(folder, factor):
    (folder / "part.py").write_text(
        "from classify.compiled.kernel import helper\n"
        f"@helper\ndef scaled(x):\n    return {factor} * x\n"
    )


RUN_KERNEL = (
    "import logging; logging.basicConfig(level='INFO'); import whole; print(whole.compute(1.0))"
)
WHOLE = """from classify.compiled.kernel import kernel
from part import scaled
@kernel
def compute(x):
    return scaled(x)
"""


def test_the_cache_is_used_but_never_after_a_helper_changed(tmp_path):
    (tmp_path / "whole.py").write_text(WHOLE)
    runs = []
    for factor in [2, 2, 30]:
        write_kernel(tmp_path, factor)
        done = python(RUN_KERNEL, cwd=tmp_path)
        runs.append((float(done.stdout), "compiling" in done.stderr))
    assert runs == [(2, True), (2, False), (30, True)]


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "whole.py").write_text(WHOLE)
    write_kernel(tmp_path, 2)
    # A file in the folder's place stops even a user who may write anywhere.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert float(python(RUN_KERNEL, cwd=tmp_path, env=os.environ | places).stdout) == 2
