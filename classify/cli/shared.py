"""Options that several commands share. Heavy imports stay inside the commands, for `--help`."""

from typing import Annotated

import typer

Kind = Annotated[
    str | None,
    typer.Option(
        "--as",
        metavar="KIND",
        help="How to read a lone matrix: zero-sum, symmetric, potential, or stacked (A above B).",
    ),
]
Delta = Annotated[
    str | None,
    typer.Option(
        metavar="D",
        help="The region: every strategy has probability at least D, such as 0.05 or 1/30. "
        "By default 1/(10 × the most strategies of a player).",
    ),
]
RegularizerName = Annotated[
    str,
    typer.Option(metavar="R", help="entropy (MWU), log-barrier, euclidean, tsallis or tsallis:Q."),
]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed of the random draws.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Threads to use. By default all cores.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
]
