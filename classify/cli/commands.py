"""The commands `certify`, `forecast`, `verify` and `generate`: their flags, and what they call.

Heavy imports stay inside the commands, so that `--help` is quick.
"""

import io
import math
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import typer

from classify.cli import shared
from classify.cli.shared import flag
from classify.errors import CertificateError, InputError, OptionError, whole_number
from classify.files import Outputs
from classify.reports.text import counted, printable

_MOST_VALUES = 10**6


def certify(
    paths: shared.Paths,
    delta: shared.Delta = None,
    confirm: Annotated[int, flag("N", "Simulate a seeded sample of N games of each verdict.")] = 0,
    report: shared.ReportFile = None,
    output: shared.TableFile = None,
    certificates: shared.CertificateFile = None,
    full: shared.Full = False,
    layout: shared.Layout = None,
    solver: Annotated[str, flag("S", "For the paper's LP: cycle, highs or cvxpy.")] = "cycle",
    regularizer: shared.RegularizerName = "entropy",
    budget: shared.Budget = None,
    seed: shared.Seed = 0,
    kind: shared.Kind = None,
    second: shared.Second = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    scores: shared.Scores = None,
    unmet: shared.Unmet = None,
    digits: shared.Digits = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    resume: shared.Resume = False,
) -> None:
    """Prove whether learning is chaotic in each game.

    The paper's tests come first: matrix domination and the linear program of Eqn. (8). This
    package's own methods decide the games that pass neither. One game is explained in words, and
    many are counted. With --full, one game's explanation has the linear program's g and h.
    """
    from classify.batch.questions import Job, VerdictQuestion
    from classify.batch.sources import Files
    from classify.cli.terminal import BatchRun
    from classify.games.numbers import number_text
    from classify.readers.kinds import ReadOptions
    from classify.reports.summaries import VerdictPresenter
    from classify.verdict.problem import DEFAULT_BUDGET, check_settings

    budget = DEFAULT_BUDGET if budget is None else budget
    settings = check_settings(delta, solver, regularizer, budget)
    confirm, seed = whole_number("--confirm", confirm), whole_number("the seed", seed)
    job = Job(VerdictQuestion(settings), digits, sample_size=confirm, seed=seed)
    region = None if settings.delta is None else f"δ = {number_text(settings.delta)}"
    presenter = VerdictPresenter(settings.regularizer.name, region, seed)
    files = Files(paths, ReadOptions(kind, second, columns, encoding, scores, unmet))
    outputs = Outputs(output, certificates, report, resume=resume)
    BatchRun(files, job, presenter, outputs, layout, full, jobs, scheduler).run()


def forecast(
    paths: shared.Paths,
    rule: Annotated[
        list[str] | None,
        flag("R", "mwu (the default), omwu, alternating, extragradient, linear-mwu or replicator."),
    ] = None,
    regularizer: shared.RegularizerNames = None,
    step: Annotated[
        list[str] | None,
        flag(
            "E",
            "The step size, or one for each player as in 0.1,0.2. By default it is scaled to "
            "the game.",
        ),
    ] = None,
    memory_loss: Annotated[
        list[str] | None, flag("A", "The share of past payoffs forgotten a step. By default 0.")
    ] = None,
    self_play: Annotated[
        bool, typer.Option("--self-play", help="One mixture plays itself, in a symmetric game.")
    ] = False,
    starts: Annotated[int, flag("N", "Runs from random starts. With 0, only the proofs.")] = 16,
    steps: Annotated[
        int | None, flag("T", "The length of a run. By default, until it is clear.")
    ] = None,
    prove_chaos: Annotated[
        bool,
        typer.Option(
            "--prove-chaos", help="Seek a horseshoe, which proves chaos at this step size."
        ),
    ] = False,
    seed: shared.Seed = 0,
    budget: shared.Budget = None,
    kind: shared.Kind = None,
    second: shared.Second = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    scores: shared.Scores = None,
    unmet: shared.Unmet = None,
    digits: shared.Digits = None,
    full: shared.Full = False,
    layout: shared.Layout = None,
    output: shared.TableFile = None,
    certificates: shared.CertificateFile = None,
    report: shared.ReportFile = None,
    plot: Annotated[
        Path | None, flag("FILE", "Draw one game's forecast or sweep: .png, .svg or .pdf.")
    ] = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    resume: shared.Resume = False,
) -> None:
    """Say where learning ends in each game: proven where it can be, and measured by running it.

    Repeat --rule, --regularizer, --step or --memory-loss to sweep over every combination. The last
    two also take a range: 0.01:2:200 is 200 values from 0.01 to 2, and 0.01:2:200:log spaces them
    by equal ratios.
    """
    from classify.batch.questions import ForecastQuestion, Job
    from classify.batch.sources import Files
    from classify.cli.terminal import BatchRun
    from classify.forecasting.experiments import check_forecast_settings
    from classify.readers.kinds import ReadOptions
    from classify.reports.summaries import ForecastPresenter
    from classify.verdict.problem import DEFAULT_BUDGET

    given: dict[str, list[Any]] = {
        "rule": [name.strip().lower() for names in rule or ["mwu"] for name in names.split(",")],
        "regularizer": [name for names in regularizer or () for name in names.split(",")],
        "step": numbers_of("--step", step or ()),
        "memory_loss": numbers_of("--memory-loss", memory_loss or ()),
        "self_play": [self_play],
    }
    axes = {name: values for name, values in given.items() if len(values) > 1}
    fixed = {name: values[0] for name, values in given.items() if len(values) == 1}
    fixed |= {"starts": starts, "steps": steps, "seed": seed, "prove_chaos": prove_chaos}
    fixed["budget"] = DEFAULT_BUDGET if budget is None else budget
    files = Files(paths, ReadOptions(kind, second, columns, encoding, scores, unmet))
    sweep = None
    if axes:
        from classify.batch.sweeps import SweptFiles

        sweep = SweptFiles(files, axes, fixed, digits, drawn=plot is not None)
    elif plot and starts == 0:
        raise OptionError("--plot draws runs, so it needs a start")
    job = sweep.job if sweep else Job(ForecastQuestion(check_forecast_settings(**fixed)), digits)
    swept = sweep.combination if sweep else None
    presenter = ForecastPresenter(given, starts > 0, prove_chaos, swept)
    outputs = Outputs(output, certificates, report, plot, resume)
    BatchRun(files, job, presenter, outputs, layout, full, jobs, scheduler, sweep).run()


def numbers_of(name: str, given: Iterable[str]) -> list[float | tuple[float, ...]]:
    """The values of a repeated option. Numbers with commas between them are one value."""
    values: list[float | tuple[float, ...]] = []
    for text in given:
        if ":" in text:
            values += _range(name, text)
        else:
            first, *others = (_number(name, part, text) for part in text.split(","))
            values.append((first, *others) if others else first)
    return values


def _range(name: str, text: str) -> list[float]:
    """LOW:HIGH:COUNT at equal distances, or LOW:HIGH:COUNT:log at equal ratios."""
    import numpy as np

    parts = text.lower().removesuffix(":log").split(":")
    if len(parts) != 3:
        raise _misspelt(name, text)
    low, high, count = (_number(name, part, text) for part in parts)
    if not (count.is_integer() and 2 <= count <= _MOST_VALUES):
        raise OptionError(
            f"in {name} {text}, the third number counts the values: from 2 to {_MOST_VALUES:,}"
        )
    logarithmic = text.lower().endswith(":log")
    if logarithmic and min(low, high) <= 0:
        raise OptionError(f"in {name} {text}, both ends of a logarithmic range must be positive")
    values = (np.geomspace if logarithmic else np.linspace)(low, high, int(count))
    # A value stands for its shortest decimal, which should be 0.3 and not 0.30000000000000004.
    return [float(f"{value:.14g}") for value in values]


def _number(name: str, part: str, text: str) -> float:
    top, slash, bottom = part.partition("/")
    try:
        value = float(top) / (float(bottom) if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise _misspelt(name, text) from None
    if not math.isfinite(value):
        raise _misspelt(name, text)
    return value


def _misspelt(name: str, text: str) -> OptionError:
    return OptionError(
        f"{name} takes a number, or a range LOW:HIGH:COUNT such as 0.01:0.5:50, which may end in "
        f":log; got {text!r}"
    )


def verify(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Certificates: one a file, or one a line."),
    ],
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Print only the refusals and the count.")
    ] = False,
) -> None:
    """Check certificates, trusting nothing of how they were found."""
    counts = Counter[bool]()
    for valid, line in chain.from_iterable(map(_findings, files)):
        counts[valid] += 1
        if not (valid and quiet):
            _show(line)
    _show(f"{counts[True]:,} valid, {counts[False]:,} invalid")
    raise typer.Exit(int(counts[False] > 0))


def _show(line: str) -> None:
    """The exit status covers every certificate, even if nobody reads the lines."""
    with suppress(BrokenPipeError):
        print(printable(line))


def _findings(file: Path) -> Iterator[tuple[bool, str]]:
    from classify.certificates.verification import certificates_in, proven_claim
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


def generate(
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND", help="uniform, gaussian, integer, zero-sum, coordination or potential."
        ),
    ],
    output: Annotated[
        Path, flag("FILE", "A .npz, .npy, .json, .jsonl, .csv or .parquet.", "--output", "-o")
    ],
    shape: Annotated[str, flag("NxM", "Each player's strategies, as in 5x5 or 2x3x2.")] = "5x5",
    count: Annotated[int, flag("N", "How many games to draw.")] = 1,
    seed: shared.Seed = 0,
    correlation: Annotated[
        float, flag("R", "Between the players' payoffs, in gaussian games.")
    ] = 0.0,
    low: Annotated[int | None, flag("N", "The least integer payoff. By default 0.")] = None,
    high: Annotated[int | None, flag("N", "The greatest integer payoff. By default 9.")] = None,
) -> None:
    """Write a seeded data set of random games."""
    from classify.batch.workers import progress_bar
    from classify.games import generators
    from classify.games.shapes import shape_text
    from classify.readers.writing import write_generated

    bounds = {name: value for name, value in (("low", low), ("high", high)) if value is not None}
    games = generators.generate(kind, shape, count, seed, correlation, **bounds)
    if bounds and games.kind != "integer":
        raise OptionError(f"--low and --high need integer games, not {games.kind} ones")
    with progress_bar("writing", count) as advance:
        write_generated(games, output, advance)
    what = counted(count, f"{games.kind} {shape_text(games.shape)} game")
    print(f"wrote {what} to {output}", file=sys.stderr)
