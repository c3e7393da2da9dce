"""The `verify` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from classify.reporting.text import printable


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
                print(printable(line))
    print(f"{counts[True]:,} valid, {counts[False]:,} invalid")
    if counts[False]:
        raise typer.Exit(1)


def _findings(file: Path) -> Iterator[tuple[bool, str]]:
    from classify.certificates.verification import certificates_in, proven_claim
    from classify.errors import CertificateError

    try:
        with file.open(encoding="utf-8-sig") as lines:
            for number, text in certificates_in(lines):
                try:
                    yield True, f"{file}:{number}: valid: {proven_claim(text)}"
                except CertificateError as error:
                    yield False, f"{file}:{number}: INVALID: {error}"
    except UnicodeDecodeError:
        yield False, f"{file}: INVALID: a certificate is UTF-8 text, and this file is not"
    except BrokenPipeError:
        raise
    except OSError as error:
        yield False, f"{file}: INVALID: cannot be read: {error.strerror}"
