"""A data set of any size, with its answers streamed to a file."""

from collections.abc import Sequence
from typing import Any

from classify.batch.execution.cluster import connected
from classify.batch.execution.executors import job_count
from classify.batch.execution.to_files import streamed
from classify.batch.execution.work import Task
from classify.batch.input.sources import Source, source_for
from classify.batch.output.files import OutputFiles, check_files
from classify.batch.questions.forecasts import ForecastQuestion
from classify.batch.questions.verdicts import VerdictQuestion
from classify.files import PathLike
from classify.forecasting.experiments import DEFAULT_STARTS, check_forecast_settings
from classify.games.region import Delta
from classify.verdict.problem import DEFAULT_BUDGET, check_settings


def certify_to(
    games: Any,
    path: PathLike,
    delta: Delta = None,
    solver: str = "cycle",
    regularizer: str = "entropy",
    budget: int = DEFAULT_BUDGET,
    jobs: int | None = None,
    *,
    resume: bool = False,
    certificates: PathLike | None = None,
    kind: str | None = None,
    second: PathLike | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> dict[str, int]:
    """Write the table of `certify_many` to a .csv, .jsonl or .parquet file, in bounded memory.

    The file appears whole or not at all. After a break, the same call with `resume=True` goes on
    from the last checkpoint. `certificates` names a .jsonl file for the decided games' proofs.
    The other arguments are those of `certify_many`. Returns the count of games by verdict, with
    `"error"` for those that have none.

    >>> import tempfile, classify
    >>> games = classify.generate("zero-sum", (3, 4), count=5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     certify_to(games, f"{folder}/verdicts.csv")["mwu-chaotic"]
    5
    """
    task = Task(VerdictQuestion(check_settings(delta, solver, regularizer, budget)), digits)
    source = source_for(games, kind, second, columns, encoding)
    files = check_files(path, certificates, resume, source.inputs)
    return _write(source, task, files, job_count(jobs), scheduler, progress)


def forecast_to(
    games: Any,
    path: PathLike,
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: float | Sequence[float] | None = None,
    *,
    memory_loss: float = 0.0,
    self_play: bool = False,
    starts: Any = DEFAULT_STARTS,
    steps: int | None = None,
    seed: int = 0,
    budget: int = DEFAULT_BUDGET,
    jobs: int | None = None,
    resume: bool = False,
    certificates: PathLike | None = None,
    kind: str | None = None,
    second: PathLike | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> dict[str, int]:
    """Write the table of `forecast_many` to a .csv, .jsonl or .parquet file, in bounded memory.

    `resume` is as in `certify_to`, and `certificates` names a .jsonl file for the proofs of the
    outlooks. The other arguments are those of `forecast_many`. Returns the count of games by
    outlook, with `"error"` for those that have none.

    >>> import tempfile, classify
    >>> games = classify.generate("zero-sum", (3, 4), count=5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     forecast_to(games, f"{folder}/outlooks.csv", "omwu", starts=0)["converges"]
    5
    """
    settings = check_forecast_settings(
        rule,
        regularizer,
        step,
        memory_loss=memory_loss,
        self_play=self_play,
        starts=starts,
        steps=steps,
        seed=seed,
        budget=budget,
    )
    source = source_for(games, kind, second, columns, encoding)
    files = check_files(path, certificates, resume, source.inputs)
    task = Task(ForecastQuestion(settings), digits)
    return _write(source, task, files, job_count(jobs), scheduler, progress)


def _write(
    source: Source, task: Task, files: OutputFiles, jobs: int, scheduler: Any, progress: bool
) -> dict[str, int]:
    with (
        connected(scheduler) as client,
        streamed(source, task, files, jobs, client, progress=progress) as summary,
    ):
        return summary.by_headline()
