"""Answering a source's games chunk by chunk, on threads or a cluster."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from classify.batch.execution.answering import ChunkAnswerer
from classify.batch.execution.chunks import Chunk, ChunkSizer, Costs, chunked
from classify.batch.execution.cluster import connected
from classify.batch.execution.executors import job_count, ordered_map
from classify.batch.input.parts import START, Bookmark, Part, Placed
from classify.batch.input.sources import Source
from classify.batch.output.rows import Rows
from classify.batch.output.summary import LISTED_ROWS, Summary, summarise
from classify.batch.questions.question import Question
from classify.batch.sample import SampledGame, Sampling
from classify.errors import whole_number


@dataclass(frozen=True)
class Task:
    """What to ask of every game, and what to bring back.

    `encode` turns rows into the form in which they are wanted, while still on the worker.
    `results` keeps each single game's result object, which an explanation needs.
    """

    question: Question
    digits: int | None = None
    encode: Callable[[Rows], Any] | None = None
    summary: bool = False
    certificates: bool = False
    results: bool = False
    sampling: Sampling = field(default_factory=Sampling)

    def __post_init__(self) -> None:
        if self.digits is not None:
            object.__setattr__(self, "digits", whole_number("digits", self.digits))


@dataclass(frozen=True)
class ChunkResult:
    """What a worker brings back of a chunk's first `games` games."""

    games: int
    costs: Costs
    encoded: Any
    summary: Summary
    certificates: bytes
    results: list[Any]


# The arguments of `answer_chunk`: the task, the games, the first one's row, and the time limit.
Assignment = tuple[Task, list[Part], int, float]


def answer_chunk(assignment: Assignment) -> ChunkResult:
    task, parts, first_row, seconds = assignment
    answerer = ChunkAnswerer(
        task.question, task.digits, seconds, certificates=task.certificates, results=task.results
    )
    rows = answerer.rows(parts)
    summary = summarise(rows, LISTED_ROWS - first_row) if task.summary else Summary(rows.schema)
    if candidates := task.sampling.candidates(rows, first_row):
        games = answerer.games([index for _, index in candidates])
        summary.sample = [SampledGame(key, first_row + i, next(games)) for key, i in candidates]
    return ChunkResult(
        len(rows),
        answerer.costs,
        None if task.encode is None else task.encode(rows),
        summary,
        "".join(f"{line}\n" for line in answerer.certificates).encode(),
        answerer.results,
    )


def chunk_results(
    source: Source,
    task: Task,
    jobs: int | None,
    scheduler: Any,
    *,
    start: Bookmark = START,
    summary: Summary | None = None,
    while_waiting: Callable[[], None] | None = None,
) -> Generator[tuple[ChunkResult, Bookmark], None, None]:
    """The results in order, each with the bookmark after its last game.

    `summary` is of all the games before `start`, and is kept up to date.
    """
    so_far = summary or Summary(task.question.schema)
    sizer = ChunkSizer(task.question, remote=scheduler is not None)
    threads = job_count(jobs)

    def answer(
        parts: Iterable[Placed], row: int, total: int | None
    ) -> Iterator[tuple[ChunkResult, Bookmark]]:
        sent: deque[Chunk] = deque()

        def assign(chunk: Chunk) -> Assignment:
            sent.append(chunk)
            current = replace(task, sampling=task.sampling.given(so_far.sample))
            return current, [part for _, part in chunk.parts], chunk.first_row, sizer.time_limit

        assignments = map(assign, chunked(parts, sizer, row, total, threads))
        results = ordered_map(answer_chunk, assignments, threads, client, while_waiting)
        with closing(results):
            for result in results:
                chunk = sent.popleft()
                sizer.learn(result.costs)
                so_far.add(result.summary, task.sampling.size)
                end, left = chunk.split(result.games)
                yield result, end
                if left:  # The games were harder than the ones before, and are cut anew.
                    yield from answer(left, chunk.first_row + result.games, None)

    with connected(scheduler) as client:
        yield from answer(source.parts(start), so_far.games, source.total)
