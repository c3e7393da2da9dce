"""The `chaos-classify` command: its subcommands, and how failures become exit statuses."""

import logging
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import Annotated, Any

import typer

from classify import __version__
from classify.cli.certify import certify
from classify.cli.forecast import forecast
from classify.cli.generate import generate
from classify.cli.measure import measure
from classify.cli.simulate import simulate
from classify.cli.streams import guarded_streams
from classify.cli.verify import verify
from classify.errors import ClassifyError, OptionError
from classify.files import cleaning_up_if_terminated
from classify.reports.text import printable

app = typer.Typer(
    help="Prove whether learning in a game is chaotic, and forecast where it ends.",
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


for _command in (certify, forecast, verify, simulate, measure, generate):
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
    with guarded_streams(), cleaning_up_if_terminated():
        warnings.showwarning = _show_warning
        log = logging.getLogger("classify")
        log.setLevel(logging.INFO)
        log.addHandler(logging.StreamHandler())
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
