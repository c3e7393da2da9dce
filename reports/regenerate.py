"""Regenerate the study in this folder. `make reports` runs this."""

import argparse
import math
import sys
from pathlib import Path

import pandas as pd

from classify.measure.ensembles import Grid
from classify.measure.estimation import Sampler
from classify.measure.studies import read_tables, write_study
from classify.measure.study_tables import Tables, tabulate, take_census
from classify.verdict.decisions import RULES

HERE, SEED = Path(__file__).parent, 0
BOTH_DISTRIBUTIONS = ("uniform", "gaussian")
SQUARES = tuple(f"{n}x{n}" for n in range(2, 9))
RECTANGLES = ("2x3", "2x5", "2x8", "3x5", "3x8", "4x6")
SWEPT = ("3x3", "5x5")
MANY_PLAYERS = ("2x2x2", "2x2x3", "2x3x3", "3x3x3", "2x2x2x2")

GRIDS = {
    "shape": Grid(SQUARES + RECTANGLES, BOTH_DISTRIBUTIONS),
    "delta": Grid(SWEPT, deltas=(0.01, 0.02, 0.05, 0.1, 0.15, 0.19)),
    "correlation": Grid(
        SWEPT, ["gaussian"], correlations=(-0.999, -0.99, -0.9, -0.75, -0.5, 0, 0.5, 0.9)
    ),
    "potential": Grid(
        ("2x2", "3x5", "8x8", *MANY_PLAYERS, "3x3x3x3"),
        ["potential"],
        ["omwu"],
        families=["chaotic"],
    ),
    "players": Grid(MANY_PLAYERS, BOTH_DISTRIBUTIONS),
}

# The census: for each shape, the games in a group and the correlations. Larger games take longer
# to run, and the paper's families have members among them only near a correlation of ±1.
CORRELATIONS = (-0.99, -0.9, -0.5, 0, 0.5, 0.9)
CENSUS = {
    "2x2": (800, CORRELATIONS),
    "3x3": (500, CORRELATIONS),
    "5x5": (400, (-0.999, *CORRELATIONS, 0.999)),
    "10x10": (128, (-0.9999, -0.9, -0.5, 0, 0.5, 0.9999)),
    "20x20": (80, (-0.99, -0.5, 0, 0.5, 0.99)),
    "2x2x2": (400, (-0.5, 0, 0.5)),
    "3x3x3": (200, (-0.5, 0, 0.5)),
    "5x5x5": (80, (-0.5, 0, 0.5)),
}


def census_table(sampler: Sampler) -> pd.DataFrame:
    """At `certify`'s default δ, which shrinks as games grow: 0.05 is too large for 20×20."""
    sizes = {
        ensemble: math.ceil(games * sampler.effort)
        for shape, (games, correlations) in CENSUS.items()
        for ensemble in Grid([shape], ["gaussian"], RULES, correlations, [None]).ensembles()
    }
    return take_census(sampler, sizes)


def family_tables(sampler: Sampler, census: pd.DataFrame) -> Tables:
    sections = {name: grid.points() for name, grid in GRIDS.items()}
    points = list(dict.fromkeys(point for section in sections.values() for point in section))
    for point in points:
        print(sampler.estimate(*point), flush=True)
    return tabulate(sampler, sections, census)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--jobs", type=int, help="threads to use; by default all cores")
    parser.add_argument("--output", type=Path, default=HERE)
    parser.add_argument(
        "--only", choices=["census", "families"], help="take the other tables from this folder"
    )
    parser.add_argument("--redraw", action="store_true", help="keep all the tables")
    options = parser.parse_args()
    sampler = Sampler(SEED, "auto", options.effort, options.jobs, progress=True)
    if options.redraw:
        tables = read_tables(options.output)
    elif options.only == "census":
        tables = read_tables(HERE)._replace(census=census_table(sampler))
    elif options.only == "families":
        tables = family_tables(sampler, read_tables(HERE).census)
    else:
        tables = family_tables(sampler, census_table(sampler))
    print(f"wrote {write_study(tables, options.output)}", file=sys.stderr)
    return int(tables.confirmations["contradicted"].any())


if __name__ == "__main__":
    sys.exit(main())
