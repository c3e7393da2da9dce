"""Opening text files, and saying where in them something is wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from classify.errors import InputError

_SAMPLE_BYTES = 2**20


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A stream of a file in UTF-8, Windows-1252 or UTF-16, past any byte-order mark."""
    from bs4.dammit import UnicodeDammit

    with path.open("rb") as raw:
        sample = raw.read(_SAMPLE_BYTES) + raw.readline(_SAMPLE_BYTES)
    # The sample must end on a whole character, in UTF-16 too.
    sample += bytes(len(sample) % 2)
    encoding = UnicodeDammit(sample, user_encodings=["utf-8", "cp1252"]).original_encoding
    with path.open(encoding=encoding or "utf-8", errors="backslashreplace") as stream:
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        yield stream


def read_text(path: Path, most: int = -1) -> str:
    """A file's text, or its first `most` characters."""
    with open_text(path) as stream:
        text = stream.read(most)
    if "\0" in text:
        raise InputError("is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark")
    return text


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place before the message of any InputError from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def line_at(text: str, offset: int) -> str:
    number = text.count("\n", 0, offset) + 1
    return f"line {number}"
