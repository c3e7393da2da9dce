"""`certify_many`, `forecast_many`, and their forms that stream the answers to a file."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classify.batch.answering import Answered, answered_chunks
from classify.batch.checkpoints import Progress, log
from classify.batch.questions import ForecastQuestion, Job, VerdictQuestion
from classify.batch.result_tables import frame_of
from classify.batch.sources import ChangedGames, Source, source_for
from classify.batch.workers import progress_bar
from classify.errors import InputError, OptionError
from classify.files import Outputs, PathLike, cleaning_up_if_terminated
from classify.forecasting.experiments import DEFAULT_STARTS, check_forecast_settings
from classify.games.region import Delta
from classify.verdict.problem import DEFAULT_BUDGET, check_settings

if TYPE_CHECKING:
    from pandas import DataFrame

# The options of `forecast`.
OPTIONS = tuple(inspect.signature(check_forecast_settings).parameters)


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
    scores: Mapping[Any, Any] | str | None = None,
    unmet: str | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> "DataFrame":
    """Certify every game of a data set.

    Parameters
    ----------
    games : iterable, path, array or generated data set
        Anything that `as_game` takes for each game, one or more paths of files or folders, an
        array `(count, players, n1, ..., nN)`, or what `generate` returns.
    delta, solver, regularizer, budget
        As in `certify`.
    jobs : int, optional
        The number of threads, by default one for each core.
    kind, second, columns, encoding, scores, unmet
        As in `load`, if `games` names files.
    digits : int, optional
        Round every payoff to this many decimal places first.
    scheduler : str or distributed.Client, optional
        Run on this Dask cluster.
    progress : bool
        Show a bar, if standard error is a terminal.

    Returns
    -------
    pandas.DataFrame
        One row for each game, in the input's order, with the fields of a `Result`. A game that
        cannot be read, or for which δ is too large, has only the reason under `error`. `notes`
        says what the reader assumed, and whether the payoffs are estimates.

    Examples
    --------
    >>> from classify import generate
    >>> certify_many(generate("zero-sum", (3, 4), count=2)).verdict.tolist()
    ['mwu-chaotic', 'mwu-chaotic']
    """
    job = Job(VerdictQuestion(check_settings(delta, solver, regularizer, budget)), digits)
    source = source_for(games, kind, second, columns, encoding, scores, unmet)
    return frame_of(tabulated(source, job, jobs, scheduler, progress), job.question.schema)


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
    scores: Mapping[Any, Any] | str | None = None,
    unmet: str | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> dict[str, int]:
    """Write the table of `certify_many` to a file, in bounded memory.

    The file appears whole or not at all. If the run is stopped, the same call goes on from its
    last checkpoint. The arguments that are not listed here are those of `certify_many`.

    Parameters
    ----------
    path : path
        A `.csv`, `.jsonl` or `.parquet` file. It may replace only an empty file or an earlier
        table of results, and then only if some game gets an answer.
    resume : bool
        Refuse an input that could not be resumed, which is a pipe. Any other is resumed anyway.
    certificates : path, optional
        A `.jsonl` file for the decided games' proofs.

    Returns
    -------
    dict
        The number of games with each verdict, and under `"error"` of those that have none.

    Examples
    --------
    >>> import tempfile, classify
    >>> games = classify.generate("zero-sum", (3, 4), count=5)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     certify_to(games, f"{folder}/verdicts.csv")["mwu-chaotic"]
    5
    """
    job = Job(VerdictQuestion(check_settings(delta, solver, regularizer, budget)), digits)
    source = source_for(games, kind, second, columns, encoding, scores, unmet)
    outputs = Outputs(Path(path), Path(certificates) if certificates else None, resume=resume)
    with streamed(source, job, outputs, jobs, scheduler, progress) as done:
        return done.summary.by_headline()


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
    prove_chaos: bool = False,
    jobs: int | None = None,
    kind: str | None = None,
    second: PathLike | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    scores: Mapping[Any, Any] | str | None = None,
    unmet: str | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> "DataFrame":
    """Forecast every game of a data set.

    The options from `rule` to `prove_chaos` are those of `forecast`. With `starts=0` nothing is
    run, which is far quicker. `games` and the other arguments are as in `certify_many`.

    Returns
    -------
    pandas.DataFrame
        One row for each game, with the fields of a `Forecast`, `error` and `notes`. An outlook
        is proven for the step size in its row, and need not hold at another.

    Examples
    --------
    >>> from classify import generate
    >>> games = generate("zero-sum", (3, 4), count=2)
    >>> forecast_many(games, "omwu", starts=0).outlook.tolist()
    ['converges', 'converges']
    """
    job = _forecast_job(locals())
    source = source_for(games, kind, second, columns, encoding, scores, unmet)
    return frame_of(tabulated(source, job, jobs, scheduler, progress), job.question.schema)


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
    prove_chaos: bool = False,
    jobs: int | None = None,
    resume: bool = False,
    certificates: PathLike | None = None,
    kind: str | None = None,
    second: PathLike | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str | None = None,
    scores: Mapping[Any, Any] | str | None = None,
    unmet: str | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> dict[str, int]:
    """Write the table of `forecast_many` to a file, in bounded memory.

    `path` and `resume` are as in `certify_to`. `certificates` names a `.jsonl` file for the proofs
    of the outlooks and of the horseshoes. The other arguments are those of `forecast_many`.
    Returns the number of games with each outlook, and under `"error"` of those that have none.
    """
    job = _forecast_job(locals())
    source = source_for(games, kind, second, columns, encoding, scores, unmet)
    outputs = Outputs(Path(path), Path(certificates) if certificates else None, resume=resume)
    with streamed(source, job, outputs, jobs, scheduler, progress) as done:
        return done.summary.by_headline()


def _forecast_job(arguments: Mapping[str, Any]) -> Job:
    settings = check_forecast_settings(**{name: arguments[name] for name in OPTIONS})
    return Job(ForecastQuestion(settings), arguments["digits"])


def tabulated(
    source: Source, job: Job, jobs: int | None, scheduler: Any, progress: bool
) -> list[Any]:
    """The Arrow table of each chunk."""
    tables = []
    with (
        progress_bar(job.question.activity, source.likely_total, show=progress) as advance,
        closing(answered_chunks(source, job, jobs, scheduler)) as chunks,
    ):
        for answered, _ in chunks:
            tables.append(answered.table)
            advance(len(answered.table))
    return tables


@contextmanager
def streamed(
    source: Source,
    job: Job,
    outputs: Outputs,
    jobs: int | None,
    scheduler: Any,
    progress: bool,
    watch: Callable[[Answered], None] = lambda _: None,
) -> Iterator[Progress]:
    """Run a batch and publish its files. It can be resumed until the block has ended well."""
    outputs.check(source.inputs)
    job = replace(job, summarised=True, certificates=outputs.certificates is not None)
    table, published = outputs.table, False
    if table and table.suffix.lower() != ".parquet":
        job = replace(job, lines=table.suffix.lower().removeprefix("."))
    identity = _identity(source, job, outputs) if table else None
    state = Progress(job, identity, outputs)
    with cleaning_up_if_terminated(), ExitStack() as stack:
        if not state.take_up(stack) and outputs.resume:
            log.info("found nothing to resume, so the run starts from the beginning")
        summary, activity = state.summary, job.question.activity
        waiting = state.save_if_due if table else None
        chunks = answered_chunks(source, job, jobs, scheduler, state.bookmark, summary, waiting)
        bar = progress_bar(activity, source.likely_total, done=summary.rows, show=progress)
        try:
            # Only reading an iterator shows whether it is that of the finished run.
            if state.finished and not source.inputs and any(source.parts(state.bookmark)):
                raise ChangedGames
            with bar as advance, closing(chunks):
                for answered, end in () if state.finished else chunks:
                    state.append(answered, end)
                    watch(answered)
                    advance(len(answered.table))
            kept = [str(p) for p in outputs.paths if p and p.exists() and p.stat().st_size]
            if kept and summary.errors == summary.rows:
                cause = next(iter(summary.errors_seen), "there were no games")
                raise InputError(f"no game got an answer, so {kept[0]} stays as it was: {cause}")
            state.publish()
            published = True
            yield state
        except ChangedGames:
            raise state.refusal("it had other games") from None
        except BaseException as error:
            # If the plot is refused, the rows are in place, and the same call would fail again.
            (state.discard if published and isinstance(error, InputError) else state.stop)()
            raise
        state.discard()


def _identity(source: Source, job: Job, outputs: Outputs) -> dict[str, Any] | None:
    """All that the files depend on, under the names by which a refusal to resume gives them."""
    if (fingerprint := source.fingerprint()) is None:
        if outputs.resume:
            raise OptionError("cannot resume from a pipe, which may not give the same games twice")
        return None
    options = source.options
    return {
        "the inputs": fingerprint,
        "the columns": options.columns,
        "the encoding": options.encoding,
        "the scores": options.scores and repr(options.scores),
        "the cure for unmet pairs": options.unmet,
        **job.question.identity(),
        "the swept values": source.swept,
        "digits": job.digits,
        "the certificates": outputs.certificates and outputs.certificates.name,
        "the plot": outputs.plot and outputs.plot.name,
        "the sample to confirm": job.sample_size and [job.sample_size, job.seed],
    }
