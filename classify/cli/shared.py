"""Options that several commands share. Heavy imports stay inside the commands, for `--help`."""

from pathlib import Path
from typing import Annotated, Any

import typer


def flag(metavar: str, text: str, *names: str) -> Any:
    """An option that takes a value. Without `names`, it is named after its argument."""
    return typer.Option(*names, metavar=metavar, help=text)


Paths = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Game files, or folders of them.")
]
Kind = Annotated[
    str | None,
    flag(
        "KIND",
        "What a table is: zero-sum, symmetric, potential, stacked (A above B), win-rates "
        "(how often the row beats the column), win-counts (how many times) or matches (one match "
        "a line).",
        "--as",
    ),
]
Second = Annotated[str | None, flag("B_FILE", "The file of B, where PATH holds only A.", "--with")]
Columns = Annotated[
    str | None,
    flag(
        "A,B,...",
        "The columns to read. For matches: winner,loser or side,side,result or "
        "side,side,points,points. For win-counts: side,side,wins,wins. For win-rates: "
        "side,side,rate. For a lone matrix: row,column,payoff. Without --as: each player's "
        "strategy, then each player's payoff.",
    ),
]
Scores = Annotated[
    str | None,
    flag(
        "H=1,D=0.5,A=0",
        "For matches: the first side's score for each result, as the file spells it.",
    ),
]
Unmet = Annotated[
    str | None,
    flag(
        "CURE",
        "For players who never met: drop (keep a large set who have all met) or ratings "
        "(fill the gaps from a Bradley-Terry fit). By default they are refused.",
    ),
]
Encoding = Annotated[
    str | None,
    flag(
        "NAME", "The encoding of text files, such as cp932, if not UTF-8, Windows-1252 or UTF-16."
    ),
]
Digits = Annotated[int | None, flag("N", "Round the payoffs to N decimal places first.")]
Budget = Annotated[int | None, flag("N", "The work to spend on a hard game. By default 10000.")]
Layout = Annotated[
    str | None,
    flag(
        "FORMAT",
        "Print every row, as table, csv or jsonl. By default one game is explained, and "
        "of many only a few are listed.",
        "--format",
    ),
]
TableFile = Annotated[
    Path | None, flag("FILE", "Write the rows to a .csv, .jsonl or .parquet.", "--output", "-o")
]
CertificateFile = Annotated[Path | None, flag("FILE.jsonl", "Write the proofs, one game a line.")]
ReportFile = Annotated[Path | None, flag("FILE.html", "Write a page that sums up the batch.")]
Resume = Annotated[
    bool,
    typer.Option(
        "--resume", help="Go on with an unfinished run to -o FILE. The same call does so anyway."
    ),
]
Full = Annotated[bool, typer.Option("--full", help="Explain one game in full.")]
Delta = Annotated[
    str | None,
    flag(
        "D",
        "The region: every strategy has probability at least D, such as 0.05 or 1/30. "
        "By default 1/(10 × the most strategies of a player).",
    ),
]
_REGULARIZER = flag("R", "entropy (the default), log-barrier, euclidean, tsallis or tsallis:Q.")
RegularizerName = Annotated[str, _REGULARIZER]
RegularizerNames = Annotated[list[str] | None, _REGULARIZER]
Seed = Annotated[int, flag("N", "The seed of the random draws.")]
Jobs = Annotated[int | None, flag("N", "Threads to use. By default all cores.")]
Scheduler = Annotated[str | None, flag("ADDRESS", "Run on the Dask cluster with this scheduler.")]
