"""The time and memory of reading large games, at a usual size and at ten times as many payoffs.

Each case runs in a process of its own. If cost grows no faster than the job, both growth columns
are at most about 10.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

# Given a file and the arguments of `load`, this prints processor seconds and peak megabytes.
MEASURE = """
import json, sys, time
from pathlib import Path
import numpy as np
from classify import Game, load

path, options = sys.argv[1], json.loads(sys.argv[2])
array = np.load(path) if options.pop("in_memory", False) else None
start = time.process_time()
game = load(path, **options) if array is None else Game(*array)
seconds = time.process_time() - start
peak = next(line for line in Path("/proc/self/status").read_text().split("\\n") if "VmHWM" in line)
print(seconds, int(peak.split()[1]) / 1024)
"""
RANDOM = np.random.default_rng(0)


def lines(rows, delimiter):
    return (delimiter.join(map(str, row.tolist())) + "\n" for row in rows)


def nfg(file, side, payoffs):
    file.write(f'NFG 1 R "" {{ "1" "2" }} {{ {side} {side} }}\n'.encode())
    file.writelines(map(str.encode, lines(payoffs, " ")))


def nfg_integers(file, side):
    nfg(file, side, RANDOM.integers(100, size=(side, 2 * side)))


def nfg_floats(file, side):
    nfg(file, side, RANDOM.random((side, 2 * side)))


def nfg_outcomes(file, side):
    nfg(file, side, [])
    file.write(b"{\n")
    for row in RANDOM.integers(100, size=(side, side, 2)):
        file.writelines(b'{ "" %d, %d }\n' % tuple(pair) for pair in row.tolist())
    file.write(b"}\n")
    file.writelines(map(str.encode, lines(np.arange(1, side**2 + 1).reshape(side, -1), " ")))


def fractions(file, side):
    for row in RANDOM.integers(1, 10**6, (side, side, 2)).tolist():
        file.write(",".join(f"{top}/{bottom}" for top, bottom in row).encode() + b"\n")


def integers(file, side):
    file.writelines(map(str.encode, lines(RANDOM.integers(100, size=(side, side)), ",")))


def array(file, side):
    np.save(file, RANDOM.integers(100, size=(2, side, side)))


# What is read, its writer, the file's suffix, the larger side, and the arguments of `load`.
CASES = [
    (".nfg of integers", nfg_integers, ".nfg", 3000, {}),
    (".nfg of floats", nfg_floats, ".nfg", 1200, {}),
    (".nfg of outcomes", nfg_outcomes, ".nfg", 1550, {}),
    ("grid of fractions", fractions, ".csv", 316, {"kind": "zero-sum"}),
    ("grid of integers", integers, ".csv", 5000, {"kind": "zero-sum"}),
    (".npy of integers", array, ".npy", 5000, {}),
    ("Game(A, B) of integers", array, ".npy", 5000, {"in_memory": True}),
]


def measure(folder, write, suffix, side, options):
    path = Path(folder, f"game{suffix}")
    with path.open("wb") as file:
        write(file, side)
    output = subprocess.check_output([sys.executable, "-c", MEASURE, path, json.dumps(options)])
    return path.stat().st_size / 2**20, *map(float, output.split())


if __name__ == "__main__":
    print("| input | side | file | time | peak memory | growth in time | in memory |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, write, suffix, side, options in CASES:
            _, usual_time, usual_peak = measure(
                scratch, write, suffix, round(side / 10**0.5), options
            )
            size, time, peak = measure(scratch, write, suffix, side, options)
            print(
                f"| {name} | {side:,} | {size:.0f} MB | {time:.1f} s | {peak:,.0f} MB "
                f"| {time / usual_time:.1f} | {peak / usual_peak:.1f} |",
                flush=True,
            )
