"""A data set's answers as one pandas table."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import pandas as pd

from classify.batch.execution.progress import progress_bar
from classify.batch.execution.work import Task, chunk_results
from classify.batch.input.sources import Source, source_for
from classify.batch.output.frames import FrameBuilder
from classify.batch.output.rows import Rows
from classify.batch.questions.forecasts import ForecastQuestion
from classify.batch.questions.question import Question
from classify.batch.questions.verdicts import VerdictQuestion
from classify.files import PathLike
from classify.forecasting.experiments import DEFAULT_STARTS, check_forecast_settings
from classify.games.region import Delta
from classify.verdict.problem import DEFAULT_BUDGET, check_settings


def certify_many(
    games: Any,
    delta: Delta = None,
    solver: str = "cycle",
    regularizer: str = "entropy",
    budget: int = DEFAULT_BUDGET,
    jobs: int | None = None,
    *,
    kind: str | None = None,
    second: PathLike | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> pd.DataFrame:
    """`certify` for every game, as a table with one row a game, in the input's order.

    `games` is an iterable of games, one or more paths of files or folders, a generated data set,
    or an array (count, players, n1, ..., nN). A game that cannot be read, or for which δ is too
    large, keeps its row, with the reason under `error`.

    `kind`, `second`, `columns` and `encoding` are those of `load`, and `digits` rounds every game
    first. The work runs on `jobs` threads, by default one a core, or on the Dask cluster of
    `scheduler`, an address or a Client. `progress` shows a bar on a terminal.

    >>> from classify import generate
    >>> certify_many(generate("zero-sum", (3, 4), count=2)).verdict.tolist()
    ['mwu-chaotic', 'mwu-chaotic']
    """
    question = VerdictQuestion(check_settings(delta, solver, regularizer, budget))
    source = source_for(games, kind, second, columns, encoding)
    return _tabulate(source, question, digits, jobs, scheduler, progress)


def forecast_many(
    games: Any,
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
    kind: str | None = None,
    second: PathLike | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> pd.DataFrame:
    """`forecast` for every game, as a table with one row a game, in the input's order.

    The options up to `budget` are those of `forecast`. `games` and the other arguments are as in
    `certify_many`. A game that cannot be read, or that the options do not fit, keeps its row, with
    the reason under `error`. With `starts=0` nothing is run, which is far quicker.

    >>> from classify import generate
    >>> games = generate("zero-sum", (3, 4), count=2)
    >>> forecast_many(games, "omwu", starts=0).outlook.tolist()
    ['converges', 'converges']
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
    return _tabulate(source, ForecastQuestion(settings), digits, jobs, scheduler, progress)


def _tabulate(
    source: Source,
    question: Question,
    digits: int | None,
    jobs: int | None,
    scheduler: Any,
    progress: bool,
) -> pd.DataFrame:
    task = Task(question, digits, _unchanged)
    table = FrameBuilder(question.schema, source.total or 0)
    with (
        progress_bar(question.activity, source.likely_total, show=progress) as advance,
        closing(chunk_results(source, task, jobs, scheduler)) as results,
    ):
        for result, _ in results:
            table.append(result.encoded)
            advance(result.games)
    return table.frame()


def _unchanged(rows: Rows) -> Rows:
    return rows
