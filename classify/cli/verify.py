"""The `verify` command."""

import io
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from classify.reports.text import printable


def verify(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Certificates: one a file, or one a line."),
    ],
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Print only the refusals and the count.")
    ] = False,
) -> None:
    """Check certificates in exact arithmetic."""
    counts = {True: 0, False: 0}
    for file in files:
        for valid, line in _findings(file):
            counts[valid] += 1
            if not (valid and quiet):
                _show(line)
    _show(f"{counts[True]:,} valid, {counts[False]:,} invalid")
    if counts[False]:
        raise typer.Exit(1)


def _show(line: str) -> None:
    """The exit status covers every certificate, even if nobody reads the lines."""
    with suppress(BrokenPipeError):
        print(printable(line))


def _findings(file: Path) -> Iterator[tuple[bool, str]]:
    from classify.certificates.verification import certificates_in, proven_claim
    from classify.errors import CertificateError, InputError
    from classify.readers.text_tables import TextFile

    if file.suffix.lower() in (".csv", ".parquet", ".xlsx"):
        yield False, f"{file}: INVALID: this is a table; --certificates writes the proofs"
        return
    try:
        lines = (line for piece in TextFile(file).pieces() for line in io.StringIO(piece))
        for number, text in certificates_in(lines):
            try:
                yield True, f"{file}:{number}: valid: {proven_claim(text)}"
            except CertificateError as error:
                yield False, f"{file}:{number}: INVALID: {error}"
    except InputError as error:
        yield False, f"{file}: INVALID: {error}"
    except OSError as error:
        yield False, f"{file}: INVALID: cannot be read: {error.strerror}"
