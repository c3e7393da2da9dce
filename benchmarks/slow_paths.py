"""The cost of a 5×5 game where the input, an option or a tie takes it off the fastest path."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from baselines import seconds
from speed import COMMAND, duration, run

import classify


def cases(folder):
    def gaussian(count):
        return classify.generate("gaussian", (5, 5), count).payoffs()

    def many(games, **options):
        return partial(classify.certify_many, games, **options)

    rows = np.random.default_rng(0).random((500, 5, 5))
    yield "a float64 array", 200_000, many(gaussian(200_000))
    yield "a float32 array", 50_000, many(gaussian(50_000).astype(np.float32))
    yield "a list of Game objects", 10_000, many([classify.Game(*g) for g in gaussian(10_000)])
    for suffix in [".parquet", ".csv", ".jsonl"]:
        path = folder / f"games{suffix}"
        run(*COMMAND, "generate", "gaussian", "--count", 20_000, "-o", path)
        yield f"a {suffix} file", 20_000, many(path)
    yield "floats (A, 1 − A)", 500, many(np.stack([rows, 1 - rows], axis=1))
    yield "regularizer='tsallis'", 2000, many(gaussian(2000), regularizer="tsallis")
    yield "solver='highs'", 500, many(gaussian(500), solver="highs")
    outputs = {"path": folder / "out.parquet", "certificates": folder / "proofs.jsonl"}
    write = partial(classify.certify_to, gaussian(500), progress=False, **outputs)
    yield "with certificates", 500, write


if __name__ == "__main__":
    print("| case | time a game |\n|---|---:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, count, work in cases(Path(scratch)):
            print(f"| {name} | {duration(seconds(work) / count)} |", flush=True)
