"""The `certify` command."""

from typing import Annotated

import typer

from classify.cli import shared


def certify(
    paths: shared.Paths,
    delta: shared.Delta = None,
    kind: shared.Kind = None,
    second: shared.Second = None,
    columns: shared.Columns = None,
    encoding: shared.Encoding = None,
    digits: shared.Digits = None,
    solver: Annotated[
        str, typer.Option(metavar="S", help="For the paper's LP: cycle, highs or cvxpy.")
    ] = "cycle",
    regularizer: shared.RegularizerName = "entropy",
    budget: shared.Budget = None,
    layout: shared.Layout = None,
    output: shared.TableFile = None,
    certificates: shared.CertificateFile = None,
    report: shared.ReportFile = None,
    confirm: Annotated[
        int, typer.Option(metavar="N", help="Simulate a seeded sample of N decided games.")
    ] = 0,
    seed: shared.Seed = 0,
    jobs: shared.Jobs = None,
    scheduler: shared.Scheduler = None,
    resume: shared.Resume = False,
) -> None:
    """Prove whether learning is chaotic in each game."""
    from classify.batch.execution.work import Task
    from classify.batch.input.sources import Files
    from classify.batch.questions.verdicts import VerdictQuestion
    from classify.batch.sample import Sampling
    from classify.cli.batches.verdicts import CertifyCommand
    from classify.errors import whole_number
    from classify.readers.kinds import ReadOptions
    from classify.verdict.problem import DEFAULT_BUDGET, check_settings

    budget = DEFAULT_BUDGET if budget is None else budget
    task = Task(
        VerdictQuestion(check_settings(delta, solver, regularizer, budget)),
        digits,
        sampling=Sampling(whole_number("--confirm", confirm), whole_number("the seed", seed)),
    )
    source = Files(paths, ReadOptions(kind, second, columns, encoding))
    command = CertifyCommand.from_flags(source, task, layout, output, certificates, report, resume)
    if not command.run(jobs, scheduler):
        raise typer.Exit(1)
