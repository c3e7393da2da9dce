"""The first run of each job, with an empty Numba cache, against release 0.2.0. Needs the clone."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from baselines import ROOT, release

# Each job's command, and how many times faster its first run should be.
JOBS = {
    "certify games.npz --confirm 5 --report report.html": 3,
    "measure --shape 4x4": 2,
    f"forecast {Path('data', 'rock-paper-scissors.json')}": 2,
}


def run(source, command, folder):
    """The seconds that a command takes, with the package in `source` and the cache in `folder`."""
    places = {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(folder / "cache")}
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "classify", *command.split()]
    subprocess.run(arguments, cwd=folder, env=os.environ | places, capture_output=True, check=True)
    return time.perf_counter() - start


def first_and_later(source, command):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data").symlink_to(ROOT / "data")
        run(source, "generate gaussian --shape 4x4 --count 10000 -o games.npz", folder)
        first, *later = (run(source, command, folder) for _ in range(3))
        return first, min(later)


def main():
    with release("0.2.0") as released:
        print("| command | first run, 0.2.0 | now | ratio | target | later run, 0.2.0 | now |")
        print("|---|---:|---:|---:|---:|---:|---:|")
        for command, target in JOBS.items():
            (old, old_later), (new, later) = (first_and_later(s, command) for s in (released, ROOT))
            print(
                f"| `{command}` | {old:.1f} s | {new:.1f} s | {old / new:.1f} | {target} "
                f"| {old_later:.1f} s | {later:.1f} s |"
            )


if __name__ == "__main__":
    main()
