"""Peak memory and time of streaming 1 and 10 million Gaussian 5×5 games to Parquet.

Each run is a process of its own. The games are drawn on the workers, or with --from-file read from
an .npz file, for which the temporary folder needs 4 GB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = (10**6, 10**7)
DRAWN = (
    "import sys, classify; "
    "classify.certify_to(classify.generate('gaussian', (5, 5), int(sys.argv[1])), sys.argv[2])"
)


def measured(*arguments: object) -> tuple[float, float]:
    """The peak resident megabytes and the seconds of one run of Python."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"the run failed: {arguments}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return peak / 1e6, time.perf_counter() - started


def run(count: int, from_file: bool) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        games, table = Path(folder, "games.npz"), Path(folder, "table.parquet")
        if not from_file:
            return measured("-c", DRAWN, count, table)
        measured("-m", "classify", "generate", "gaussian", "--count", count, "-o", games)
        return measured("-m", "classify", "certify", games, "-o", table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--from-file", action="store_true")
    from_file = parser.parse_args().from_file
    run(SIZES[0], from_file)  # Compiling would count towards the peak.
    small, large = (run(count, from_file) for count in SIZES)
    print(f"{'games':>12}  {'peak MB':>8}  {'seconds':>8}")
    for count, (peak, seconds) in zip(SIZES, (small, large), strict=True):
        print(f"{count:>12,}  {peak:>8.0f}  {seconds:>8.1f}")
    print(f"{'ratio':>12}  {large[0] / small[0]:>8.2f}  {large[1] / small[1]:>8.1f}")
    print(f"{'target':>12}  {'<= 1.5':>8}  {'<= 10':>8}  and a peak under 1,000 MB")


if __name__ == "__main__":
    main()
