"""The share of Gaussian games left undecided at the default δ and budget.

Name sizes to run only those, as in `undecided.py 8 10`.
"""

import sys
import time

import classify

CORRELATIONS = [0, 0.5, -0.5, 0.8, -0.8, 0.9, -0.9, 0.95, -0.95, 0.99, -0.99]
# By size: the games at each correlation, and the most that may be undecided.
PLAN = dict.fromkeys(range(2, 9), (10_000, 0.001))
PLAN |= {10: (2000, 0.01), 20: (100, None), 50: (10, None)}

if __name__ == "__main__":
    print("| shape | games each |", " | ".join(map(str, CORRELATIONS)), "| seconds | target |")
    print("|---" * (len(CORRELATIONS) + 4) + "|")
    for n in map(int, sys.argv[1:] or PLAN):
        (count, most), start, shares = PLAN[n], time.perf_counter(), []
        for seed, correlation in enumerate(CORRELATIONS):
            games = classify.generate("gaussian", (n, n), count, seed, correlation)
            shares.append((classify.certify_many(games)["verdict"] == "undecided").mean())
        target = "" if most is None else f"≤ {most:.1%}" + " MISSED" * bool(max(shares) > most)
        cells = " | ".join(f"{100 * share:.3g}%" for share in shares)
        took = time.perf_counter() - start
        print(f"| {n}×{n} | {count:,} | {cells} | {took:.1f} | {target} |", flush=True)
