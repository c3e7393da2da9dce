"""The `measure` command."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from classify.cli import shared
from classify.cli.shared import flag
from classify.errors import ClassifyError

if TYPE_CHECKING:
    from classify.measure.ensembles import Point
    from classify.measure.estimation import Sampler

_CENSUS = "\nWhat one run in each game did at the default step size, by the games' proven verdict:"
_MEANINGS = {
    "domination": "chaotic by matrix domination, the paper's Theorem 9",
    "lp": "chaotic by the linear program of Eqn. (8), the paper's Theorem 11",
    "paper": "chaotic by either of the paper's two tests",
    "chaotic": "chaotic by any proof, the paper's or ours",
    "converges": "proven to converge from every start, at forecast's default step size",
    "can-converge": "proven to converge from some starts, and perhaps does from all",
    "never-converges": "converges from almost no start",
}


def measure(
    shape: Annotated[
        list[str] | None, flag("NxM", "Such as 5x5 or 2x2x2. By default 2x2, 3x3 and 4x4.")
    ] = None,
    family: Annotated[
        list[str] | None,
        flag(
            "F",
            "domination, lp, paper (either) or chaotic, and by default those four. Or an "
            "outlook: converges, can-converge or never-converges.",
        ),
    ] = None,
    rule: Annotated[list[str] | None, flag("R", "mwu (the default) or omwu.")] = None,
    distribution: Annotated[
        list[str] | None, flag("D", "uniform (the default), gaussian, symmetric or potential.")
    ] = None,
    correlation: Annotated[
        list[float] | None,
        flag("R", "Between the players' payoffs, in gaussian or symmetric games."),
    ] = None,
    delta: Annotated[
        list[str] | None,
        flag("D", "The region: every strategy has probability at least D. By default 0.05."),
    ] = None,
    regularizer: shared.RegularizerNames = None,
    census: Annotated[
        int,
        flag("N", "Also run learning in N games of each setting, and in N of each chaotic family."),
    ] = 0,
    seed: shared.Seed = 0,
    method: Annotated[str, flag("M", "auto, plain, sequential, splitting or radial.")] = "auto",
    effort: Annotated[float, flag("E", "Four times the effort halves the error.")] = 1.0,
    budget: Annotated[
        int | None, flag("N", "The work allowed for one game, as in certify.")
    ] = None,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    output: Annotated[
        Path | None, flag("DIR", "Write tables, figures and a report here.", "--output", "-o")
    ] = None,
) -> None:
    """Estimate the fraction of random games that are chaotic, or that have an outlook.

    Repeat --shape, --family, --rule, --distribution, --correlation, --delta or --regularizer to
    measure every combination.
    """
    from classify.batch.workers import connected
    from classify.measure.ensembles import Grid
    from classify.measure.estimation import Sampler

    given = shape, distribution, rule, correlation, delta, family, regularizer, budget
    chosen: dict[str, Any] = dict(zip(Grid._fields, given, strict=True))
    grid = Grid(**{name: value for name, value in chosen.items() if value is not None})
    points, sizes = grid.points(), grid.census_sizes(census)
    sampler = Sampler(seed, method, effort, jobs, progress=True)
    sampler.check(points)
    if sizes or output is not None:  # pandas is slow to load, and estimates alone do without it.
        from classify.measure.studies import check_folder, write_study
        from classify.measure.study_tables import census_text, sections_of, tabulate, take_census
    with connected(scheduler) as sampler.client:
        if output is not None:
            check_folder(output, sections_of(points), bool(sizes))
        for line in _estimate_lines(sampler, points):
            # With a folder to write, a closed pipe must not cost the study.
            with nullcontext() if output is None else suppress(BrokenPipeError):
                print(line, flush=True)
        if output is not None:
            study = tabulate(sampler, sections_of(points), take_census(sampler, sizes))
            typer.echo(f"wrote {write_study(study, output)}, with its tables and figures", err=True)
            if contradicted := study.confirmations["contradicted"].sum():
                raise ClassifyError(f"simulation contradicts {contradicted} sampled members")
        elif sizes:
            print(_CENSUS, census_text(take_census(sampler, sizes)), sep="\n\n")


def _estimate_lines(sampler: "Sampler", points: "Sequence[Point]") -> Iterator[str]:
    """Each estimate's line comes as soon as it is known. Shared settings are named only once."""
    from classify.measure.ensembles import SETTINGS, UNSPOKEN
    from classify.reports.text import aligned

    rows = [each.columns(family) | {"family": family} for each, family in points]
    values = {name: {row[name] for row in rows} - {None} for name in SETTINGS[1:]}
    names = ["shape", *(name for name in values if len(values[name]) > 1), "family"]
    shared = [(name, value) for name in values if name not in names for value in values[name]]
    said = ", ".join(f"{name} {value}" for name, value in shared if value not in UNSPOKEN)
    # A last column, which is then cut off, makes every line as long as the longest.
    cells = [names, *(["-" if row[n] is None else str(row[n]) for n in names] for row in rows)]
    heading, *starts = (line[:-1] for line in aligned([[*line, "|"] for line in cells]))
    yield f"The fraction of random games in each family{f' ({said})' * bool(said)}:\n"
    yield f"{heading}{'fraction':11}  {'95% interval':22}  method"
    for start, point in zip(starts, points, strict=True):
        found = sampler.estimate(*point)
        headline, bounds = found.texts()
        yield f"{start}{headline:11}  {bounds:22}  {found.method}{' (collapsed)' * found.collapsed}"
        if found.note:
            typer.echo(f"warning: {found.shape} {found.family}: {found.note}", err=True)
    families = dict.fromkeys(family for _, family in points)
    yield from ["", *aligned([[f"{name}:", _MEANINGS[name]] for name in families])]
    if any("converge" not in family for family in families):
        yield "Chaotic means that small steps expand volume while no probability is below delta."
