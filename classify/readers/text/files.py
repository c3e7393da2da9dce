"""Reading text files, and saying where in them something is wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from classify.caching import cached_property
from classify.errors import InputError

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_SAMPLE_BYTES = 2**25
_PIECE_CHARACTERS = 2**22
_HEAD_CHARACTERS = 2**14


class TextFile:
    """A file's text, with Unix line ends. Unless it is given, chardet names the encoding."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding or _encoding_of(path)

    @cached_property
    def head(self) -> str:
        """Enough of the text to tell its format."""
        return next(self.pieces(_HEAD_CHARACTERS), "")[:_HEAD_CHARACTERS]

    def read(self) -> str:
        return "".join(self.pieces())

    def pieces(self, size: int | None = None) -> Iterator[str]:
        """The text in whole lines, about `size` characters at a time."""
        with self.path.open(encoding=self.encoding) as stream:
            try:
                while text := stream.read(size or _PIECE_CHARACTERS) + stream.readline():
                    if "\0" in text:
                        raise _not_text(self.encoding)
                    yield text.removeprefix("\ufeff")
            except UnicodeError as error:
                raise _not_text(self.encoding, error) from None


def _encoding_of(path: Path) -> str:
    import chardet

    with path.open("rb") as stream:
        found = chardet.detect(
            stream.read(_SAMPLE_BYTES),
            max_bytes=_SAMPLE_BYTES,
            include_encodings=_ENCODINGS,
            compat_names=False,
        )
    # UTF-8 includes ASCII, and an accent may still come after the sample.
    return (found["encoding"] or "utf-8").replace("ascii", "utf-8")


def _not_text(encoding: str, error: UnicodeError | None = None) -> InputError:
    place = ""
    if isinstance(error, UnicodeDecodeError):
        before = error.object[max(error.start - 20, 0) : error.start].decode(errors="ignore")
        place = f" (see the byte {error.object[error.start]:#04x} after {before!r})"
    return InputError(
        f"is not text in {encoding}{place}; save it as UTF-8, or name its encoding with --encoding"
    )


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
