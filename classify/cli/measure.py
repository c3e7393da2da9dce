"""The `measure` command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from classify.cli.shared import Jobs, RegularizerNames, Scheduler, Seed
from classify.errors import ClassifyError


def measure(
    shape: Annotated[
        list[str] | None,
        typer.Option(metavar="NxM", help="Such as 5x5 or 2x2x2. By default 2x2, 3x3 and 4x4."),
    ] = None,
    family: Annotated[
        list[str] | None,
        typer.Option(
            metavar="F",
            help="domination, lp, paper (either) or chaotic, and by default those four. Or an "
            "outlook: converges, can-converge or never-converges.",
        ),
    ] = None,
    rule: Annotated[
        list[str] | None, typer.Option(metavar="R", help="mwu (the default) or omwu.")
    ] = None,
    distribution: Annotated[
        list[str] | None,
        typer.Option(metavar="D", help="uniform (the default), gaussian, symmetric or potential."),
    ] = None,
    correlation: Annotated[
        list[float] | None,
        typer.Option(
            metavar="R", help="Between the players' payoffs, in gaussian or symmetric games."
        ),
    ] = None,
    delta: Annotated[
        list[str] | None,
        typer.Option(
            metavar="D",
            help="The region: every strategy has probability at least D. By default 0.05.",
        ),
    ] = None,
    regularizer: RegularizerNames = None,
    census: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="Also run learning in N games of each setting, and in N of each chaotic family.",
        ),
    ] = 0,
    seed: Seed = 0,
    method: Annotated[
        str, typer.Option(metavar="M", help="auto, plain, sequential, splitting or radial.")
    ] = "auto",
    effort: Annotated[
        float, typer.Option(metavar="E", help="Four times the effort halves the error.")
    ] = 1.0,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="The work allowed for one game, as in certify.")
    ] = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="DIR", help="Write tables, figures and a report here."
        ),
    ] = None,
) -> None:
    """Estimate the share of random games that are chaotic, or that have an outlook.

    Repeat --shape, --family, --rule, --distribution, --correlation, --delta or --regularizer to
    measure every combination.
    """
    from classify.batch.workers import connected
    from classify.errors import whole_number
    from classify.measure.ensembles import Grid, sections_of
    from classify.measure.estimation import Sampler
    from classify.measure.study_tables import estimates, tabulate, take_census
    from classify.reports.study.files import make_folder, write_study
    from classify.reports.study.lines import census_lines, print_estimates

    given = {
        "shapes": shape,
        "families": family,
        "rules": rule,
        "distributions": distribution,
        "correlations": correlation,
        "deltas": delta,
        "regularizers": regularizer,
        "budget": budget,
    }
    chosen: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    grid, size = Grid(**chosen), whole_number("the census", census)
    points, sizes = grid.points(), dict.fromkeys(grid.ensembles() if size else (), size)
    sampler = Sampler(seed, method, effort, jobs, progress=True)
    for point in points:
        sampler.check(*point)
    with connected(scheduler) as sampler.client:
        if output is not None:
            make_folder(output)
        # With a folder to write, a closed pipe must not cost the study.
        print_estimates(points, estimates(sampler, points), finish=output is not None)
        counts = take_census(sampler, sizes)
        study = None if output is None else tabulate(sampler, sections_of(points), counts)
    if study is not None and output is not None:
        typer.echo(f"wrote {write_study(study, output)}, with its tables and figures", err=True)
    elif size:
        typer.echo("\n".join(["", *census_lines(counts)]))
    if study is not None and (contradicted := study.confirmations["contradicted"].sum()):
        raise ClassifyError(f"simulation contradicts {contradicted} sampled members")
