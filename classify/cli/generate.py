"""The `generate` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from classify.cli.shared import Seed


def generate(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND", help="uniform, gaussian, integer, zero-sum, coordination or potential."
        ),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .npz, .npy, .json, .jsonl, .csv or .parquet."
        ),
    ],
    shape: Annotated[
        str, typer.Option(metavar="NxM", help="Each player's strategies, as in 5x5 or 2x3x2.")
    ] = "5x5",
    count: Annotated[int, typer.Option(metavar="N", help="How many games to draw.")] = 1,
    seed: Seed = 0,
    correlation: Annotated[
        float, typer.Option(metavar="R", help="Between the players' payoffs, in gaussian games.")
    ] = 0.0,
    low: Annotated[
        int | None, typer.Option(metavar="N", help="The least integer payoff. By default 0.")
    ] = None,
    high: Annotated[
        int | None, typer.Option(metavar="N", help="The greatest integer payoff. By default 9.")
    ] = None,
) -> None:
    """Write a seeded data set of random games."""
    from classify.batch.execution.progress import progress_bar
    from classify.errors import OptionError
    from classify.games import generators
    from classify.games.shapes import shape_text
    from classify.readers.writing import write_generated

    bounds = {name: value for name, value in (("low", low), ("high", high)) if value is not None}
    games = generators.generate(kind, shape, count, seed, correlation, **bounds)
    if bounds and games.kind != "integer":
        raise OptionError(f"--low and --high need integer games, not {games.kind} ones")
    with progress_bar("writing", count) as advance:
        write_generated(games, output, advance)
    what = f"{games.kind} {shape_text(games.shape)} game{'s' * (count != 1)}"
    print(f"wrote {count:,} {what} to {output}", file=sys.stderr)
