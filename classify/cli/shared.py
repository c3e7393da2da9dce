"""Options that several commands share. Heavy imports stay inside the commands, for `--help`."""

from pathlib import Path
from typing import Annotated

import typer

Paths = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Game files, or folders of them.")
]
Kind = Annotated[
    str | None,
    typer.Option(
        "--as",
        metavar="KIND",
        help="What a table is: zero-sum, symmetric, potential, stacked (A above B), win-rates "
        "(how often the row beats the column), win-counts (how many times) or matches (one match "
        "a line).",
    ),
]
Second = Annotated[
    str | None,
    typer.Option("--with", metavar="B_FILE", help="The file of B, where PATH holds only A."),
]
Columns = Annotated[
    str | None,
    typer.Option(
        metavar="A,B,...",
        help="The columns to read. For matches: winner,loser or side,side,result or "
        "side,side,points,points. For win-counts: side,side,wins,wins. For win-rates: "
        "side,side,rate. For a lone matrix: row,column,payoff. Without --as: each player's "
        "strategy, then each player's payoff.",
    ),
]
Scores = Annotated[
    str | None,
    typer.Option(
        metavar="H=1,D=0.5,A=0",
        help="For matches: the first side's score for each result, as the file spells it.",
    ),
]
Unmet = Annotated[
    str | None,
    typer.Option(
        metavar="CURE",
        help="For players who never met: drop (keep a large set who have all met) or ratings "
        "(fill the gaps from a Bradley-Terry fit). By default they are refused.",
    ),
]
Encoding = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The encoding of text files, such as cp932, if not UTF-8, Windows-1252 or UTF-16.",
    ),
]
Digits = Annotated[
    int | None, typer.Option(metavar="N", help="Round the payoffs to N decimal places first.")
]
Budget = Annotated[
    int | None,
    typer.Option(metavar="N", help="The work to spend on a hard game. By default 10000."),
]
Layout = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="Print every row, as table, csv or jsonl. By default one game is explained, and "
        "of many only a few are listed.",
    ),
]
TableFile = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="FILE", help="Write the rows to a .csv, .jsonl or .parquet."
    ),
]
CertificateFile = Annotated[
    Path | None, typer.Option(metavar="FILE.jsonl", help="Write the proofs, one game a line.")
]
ReportFile = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a page that sums up the batch.")
]
Resume = Annotated[
    bool,
    typer.Option(
        "--resume", help="Go on with an unfinished run to -o FILE. The same call does so anyway."
    ),
]
Full = Annotated[bool, typer.Option("--full", help="Explain one game in full.")]
Delta = Annotated[
    str | None,
    typer.Option(
        metavar="D",
        help="The region: every strategy has probability at least D, such as 0.05 or 1/30. "
        "By default 1/(10 × the most strategies of a player).",
    ),
]
_REGULARIZER = typer.Option(
    metavar="R", help="entropy (the default), log-barrier, euclidean, tsallis or tsallis:Q."
)
RegularizerName = Annotated[str, _REGULARIZER]
RegularizerNames = Annotated[list[str] | None, _REGULARIZER]
Seed = Annotated[int, typer.Option(metavar="N", help="The seed of the random draws.")]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Threads to use. By default all cores.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
]
