"""The `chaos-classify` command: its subcommands, and how failures become exit statuses."""

import io
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from functools import wraps
from typing import Annotated, Any

import typer

from classify import __version__
from classify.cli.commands import certify, forecast, generate, verify
from classify.cli.measure import measure
from classify.cli.simulate import simulate
from classify.errors import ClassifyError, OptionError
from classify.files import cleaning_up_if_terminated, named_in_errors
from classify.reports.text import printable

app = typer.Typer(
    help="Prove whether learning in a game is chaotic, by the tests of Cheung and Tao (2021): "
    "matrix domination and the linear program of Eqn. (8).\n\n"
    "certify does that for one game or for millions, and confirms a sample by simulation. measure "
    "estimates how large the chaotic families are. Beyond the paper, forecast says where learning "
    "ends.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _add_command(command: Callable[..., None]) -> None:
    @app.command()
    @wraps(command)
    def run(**options: Any) -> None:
        # A reader that has seen enough, such as `head`, is no failure.
        with suppress(BrokenPipeError):
            command(**options)


for _command in (certify, measure, generate, simulate, verify, forecast):
    _add_command(_command)


def _show_version(asked: bool) -> None:
    if asked:
        with suppress(BrokenPipeError):
            print(f"chaos-classify {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Typer attaches options that precede the subcommand to this function."""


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
def _guarded_streams() -> Iterator[None]:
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


class _Messages(logging.Handler):
    """It looks `sys.stderr` up each time, since a progress bar takes that over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(printable(record.getMessage()), file=sys.stderr)


def _show_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"warning: {printable(str(message))}", file=sys.stderr)


def _fail(message: object, status: int) -> None:
    print(f"error: {printable(str(message))}", file=sys.stderr)
    sys.exit(status)


def main() -> None:
    """Exit with 0 if all was done, 1 if some input or evidence was bad, 2 for a wrong call.

    After a signal, the status is 128 plus its number: 130 for Ctrl-C, and 143 for SIGTERM.
    """
    # Pictures only go to files. A notebook's backend, if it is not installed here, stops
    # matplotlib from loading at all.
    os.environ.pop("MPLBACKEND", None)
    with _guarded_streams(), cleaning_up_if_terminated():
        warnings.showwarning = _show_warning
        log = logging.getLogger("classify")
        log.setLevel(logging.INFO)
        log.addHandler(_Messages())
        _run()


def _run() -> None:
    try:
        try:
            app(prog_name="chaos-classify")
        finally:
            with suppress(BrokenPipeError):
                sys.stdout.flush()
    except OptionError as error:
        _fail(error, 2)
    except (ClassifyError, OSError) as error:
        _fail(error, 1)
    except MemoryError:
        _fail("out of memory", 1)
    except Exception as error:
        if os.environ.get("CHAOS_CLASSIFY_TRACEBACK"):
            raise
        _fail(f"a fault in chaos-classify: {error!r}; CHAOS_CLASSIFY_TRACEBACK=1 shows where", 1)
