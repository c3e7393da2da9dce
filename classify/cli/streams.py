"""Standard output and standard error, which may be closed pipes or full disks."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from classify.files import named_in_errors
from classify.reports.text import printable


class _Guarded:
    """A stream whose failures name it. If it is `expendable`, what it cannot take is dropped."""

    def __init__(self, stream: Any, name: str, expendable: bool) -> None:
        self._stream, self._name, self._expendable = stream, name, expendable

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self._stream, attribute)

    @property
    def buffer(self) -> "_Guarded":
        return _Guarded(self._stream.buffer, self._name, self._expendable)

    def write(self, data: Any) -> int:
        self._attempt(self._stream.write, data)
        return len(data)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Any, *arguments: Any) -> None:
        try:
            with named_in_errors(self._name):
                action(*arguments)
        except OSError:
            # Python flushes the stream again on leaving, and would complain.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)
            if not self._expendable:
                raise


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Standard output raises at its first failure, and then takes anything in silence.

    Standard error never raises, since losing a message is no reason to lose the work.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    with open(os.devnull, "w", encoding="utf-8") as nowhere:
        output: Any = _Guarded(sys.stdout or nowhere, "standard output", expendable=False)
        errors: Any = _Guarded(sys.stderr or nowhere, "standard error", expendable=True)
        with redirect_stdout(output), redirect_stderr(errors):
            yield


def print_lines(lines: Iterable[str]) -> None:
    print("\n".join(lines))


def write_rows(lines: bytes) -> None:
    """Print CSV or JSON Lines as they are, unless a terminal would obey their control codes."""
    if sys.stdout.isatty():
        print_lines(map(printable, lines.decode().split("\n")[:-1]))
    else:
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()


def tell(lines: Iterable[str]) -> None:
    """Print on standard error."""
    for line in lines:
        print(printable(line), file=sys.stderr)
