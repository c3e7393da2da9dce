"""Reading ten million matches, against pandas reading and grouping the same file.

The targets are at most 3 times the processor time of pandas, and memory that does not grow with
the number of matches. Each measurement runs in a process of its own, after its imports.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet

PLAYERS = 100
# Given a reader, a file and its columns, this prints processor seconds and peak megabytes.
MEASURE = """
import sys, time
from pathlib import Path
import pandas as pd
from classify import load

reader, path, columns = sys.argv[1], sys.argv[2], sys.argv[3].split(",")
start = time.process_time()
if reader == "ours":
    load(path, "matches", columns=columns)
elif path.endswith(".csv"):
    pd.read_csv(path, usecols=columns).groupby(columns).size()
else:
    pd.read_parquet(path, columns=columns).groupby(columns).size()
seconds = time.process_time() - start
peak = next(line for line in Path("/proc/self/status").read_text().split("\\n") if "VmHWM" in line)
print(seconds, int(peak.split()[1]) / 1024)
"""
# What a line holds, the file's suffix, and the columns.
CASES = [
    ("the winner's name", ".csv", "home,away,winner"),
    ("each side's goals", ".csv", "home,away,home_goals,away_goals"),
    ("a score in one cell", ".csv", "home,away,score"),
    ("each side's goals", ".parquet", "home,away,home_goals,away_goals"),
]


def write_matches(path, count, columns):
    random = np.random.default_rng(0)
    names = pyarrow.array([*(f"team {number}" for number in range(PLAYERS)), "tie"])
    scores = pyarrow.array([f"{own}-{other}" for own in range(6) for other in range(6)])
    home, away = random.integers(PLAYERS, size=(2, count))
    goals = random.integers(6, size=(2, count))
    winner = np.select([goals[0] > goals[1], goals[0] < goals[1]], [home, away], PLAYERS)
    table = pyarrow.table(
        {
            "home": names.take(home),
            "away": names.take(away),
            "winner": names.take(winner),
            "home_goals": goals[0],
            "away_goals": goals[1],
            "score": scores.take(6 * goals[0] + goals[1]),
        }
    ).select(columns.split(","))
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    else:
        pyarrow.parquet.write_table(table, path)


def measure(reader, path, columns):
    output = subprocess.check_output([sys.executable, "-c", MEASURE, reader, path, columns])
    return tuple(map(float, output.split()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=10**7)
    count = parser.parse_args().matches
    print("| a line holds | file | ours | pandas | ratio | our memory | at a quarter | pandas' |")
    print("|---|---|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        for name, suffix, columns in CASES:
            path = Path(folder, f"matches{suffix}")
            write_matches(path, count // 4, columns)
            _, smaller = measure("ours", path, columns)
            write_matches(path, count, columns)
            ours, peak = measure("ours", path, columns)
            theirs, their_peak = measure("pandas", path, columns)
            print(
                f"| {name} | {suffix} | {ours:.1f} s | {theirs:.1f} s | {ours / theirs:.2f} "
                f"| {peak:,.0f} MB | {smaller:,.0f} MB | {their_peak:,.0f} MB |",
                flush=True,
            )
