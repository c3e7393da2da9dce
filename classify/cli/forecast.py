"""The `forecast` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from classify.cli import shared
from classify.cli.ranges import numbers_of
from classify.errors import OptionError


def forecast(
    paths: shared.Paths,
    rule: Annotated[
        list[str] | None,
        typer.Option(
            metavar="R",
            help="mwu (the default), omwu, alternating, extragradient, linear-mwu or replicator.",
        ),
    ] = None,
    regularizer: shared.RegularizerNames = None,
    step: Annotated[
        list[str] | None,
        typer.Option(
            metavar="E",
            help="The step size, or one for each player as in 0.1,0.2. By default it is scaled to "
            "the game.",
        ),
    ] = None,
    memory_loss: Annotated[
        list[str] | None,
        typer.Option(metavar="A", help="The share of past payoffs forgotten a step. By default 0."),
    ] = None,
    self_play: Annotated[
        bool, typer.Option("--self-play", help="One mixture plays itself, in a symmetric game.")
    ] = False,
    starts: Annotated[
        int, typer.Option(metavar="N", help="Runs from random starts. With 0, only the proofs.")
    ] = 16,
    steps: Annotated[
        int | None,
        typer.Option(metavar="T", help="The length of a run. By default, until it is clear."),
    ] = None,
    seed: shared.Seed = 0,
    budget: shared.Budget = None,
    kind: shared.Kind = None,
    second: shared.Second = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    digits: shared.Digits = None,
    layout: shared.Layout = None,
    output: shared.TableFile = None,
    certificates: shared.CertificateFile = None,
    report: shared.ReportFile = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw one game's sweep or run: .png, .svg or .pdf."),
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
    from classify.batch.execution.work import Task
    from classify.batch.input.sources import Files
    from classify.batch.output.files import check_files
    from classify.batch.questions.forecasts import ForecastQuestion
    from classify.cli.batches.command import checked_layout
    from classify.cli.batches.forecasts import ForecastCommand
    from classify.errors import whole_number
    from classify.files import check_output
    from classify.forecasting.experiments import check_forecast_settings
    from classify.plots.figures import figure_format
    from classify.readers.kinds import ReadOptions

    given: dict[str, list[Any]] = {
        "rule": [name for names in rule or () for name in names.split(",")],
        "regularizer": [name for names in regularizer or () for name in names.split(",")],
        "step": numbers_of("--step", step or ()),
        "memory_loss": numbers_of("--memory-loss", memory_loss or ()),
        "budget": [] if budget is None else [budget],
    }
    axes = {name: values for name, values in given.items() if len(values) > 1}
    fixed = {name: values[0] for name, values in given.items() if len(values) == 1}
    fixed |= {"self_play": self_play, "starts": starts, "steps": steps, "seed": seed}
    digits = None if digits is None else whole_number("digits", digits)
    source = Files(paths, ReadOptions(kind, second, columns, encoding))
    if plot is not None:
        figure_format(check_output(plot, source.inputs))
    if axes:
        from classify.cli.batches.sweeps import run_sweep

        if resume or report:
            flag = "--resume" if resume else "--report"
            raise OptionError(f"{flag} is for one setting, and several values make a sweep")
        files = check_files(output, certificates, False, source.inputs)
        layout = checked_layout(layout, output)
        done = run_sweep(source, digits, axes, fixed, files, layout, plot, jobs, scheduler)
    else:
        if resume and plot:
            raise OptionError("--plot needs the run itself, so it cannot go with --resume")
        task = Task(ForecastQuestion(check_forecast_settings(**fixed)), digits)
        command = ForecastCommand.from_flags(
            source, task, layout, output, certificates, report, resume
        )
        command.plot = plot
        done = command.run(jobs, scheduler)
    if not done:
        raise typer.Exit(1)
