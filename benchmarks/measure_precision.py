"""The precision of `estimate_measure` at the default effort, and how often its intervals hold.

Work is the CPU time of an estimate, as the number of 5×5 games that plain sampling decides in it.
"""

import argparse
import math
import sys
import time
import warnings

from classify import ClassifyWarning, estimate_measure

# The largest shape of each family that has a target for one relative standard error.
TARGETS = [("domination", "6x6", 0.05), ("lp", "5x5", 0.05), ("chaotic", "8x8", 0.10)]
# Rare families with a known measure, at an effort so small that some runs collapse.
KNOWN = [
    (1 / math.factorial(12), {"shape": "2x12", "family": "domination"}),
    (1 / math.factorial(30), {"shape": "2x30", "family": "domination", "delta": 0.01}),
    (None, {"shape": "4x4", "family": "lp", "distribution": "gaussian"}),
    (None, {"shape": "5x5", "family": "lp", "distribution": "gaussian"}),
]


def timed(*arguments, **options):
    estimate_measure(*arguments, **options | {"effort": 1e-3}, progress=False)
    began = time.process_time()
    found = estimate_measure(*arguments, **options, jobs=1, progress=False)
    return found, time.process_time() - began


def precision() -> bool:
    plain, plain_seconds = timed("5x5", method="plain")
    print("family      shape  distribution  error  target  seconds  work")
    met = True
    for family, shape, target in TARGETS:
        for distribution in ("uniform", "gaussian"):
            found, seconds = timed(shape, family, distribution=distribution)
            error = found.relative_error or math.inf
            met &= error <= target
            print(
                f"{family:10}  {shape:5}  {distribution:12}  {error:5.1%}  {target:6.0%}  "
                f"{seconds:7.1f}  {seconds / plain_seconds * plain.samples:.1e}"
            )
    return met


def coverage(runs: int) -> bool:
    print("family      shape  covered  collapsed")
    met = True
    for closed_form, case in KNOWN:
        truth = closed_form or estimate_measure(**case, method="radial", effort=20).fraction
        found = [
            estimate_measure(**case, seed=seed, effort=1e-3, jobs=1, progress=False)
            for seed in range(runs)
        ]
        covered = sum(each.low <= truth <= each.high for each in found) / runs
        collapsed = sum(each.collapsed for each in found) / runs
        met &= covered >= 0.9
        print(f"{case['family']:10}  {case['shape']:5}  {covered:7.1%}  {collapsed:9.1%}")
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coverage", type=int, metavar="RUNS", help="check intervals instead")
    runs = parser.parse_args().coverage
    warnings.simplefilter("ignore", ClassifyWarning)
    sys.exit(0 if (coverage(runs) if runs else precision()) else 1)
