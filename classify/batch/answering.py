"""From a source's games to Arrow tables of answers, chunk by chunk."""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from classify.batch.chunks import (
    REFUSED,
    START,
    Bookmark,
    Chunk,
    ChunkSizer,
    Costs,
    GeneratedRange,
    Part,
    Placed,
    game_count,
    kind_of,
)
from classify.batch.questions import Games, Job, Kind, Point
from classify.batch.result_tables import lines_of, numbers_in, table_of, taken, text_array
from classify.batch.sources import Source
from classify.batch.summary import LISTED_ROWS, NOTE_SEPARATOR, SampledGame, Summary, summarise
from classify.batch.workers import connected, job_count, ordered_map
from classify.errors import InputError
from classify.games.graphical import notes_of, shape_of
from classify.games.numbers import LARGEST, ROUNDOFF, SMALLEST, as_floats, shortest_decimal
from classify.games.shapes import shape_text
from classify.games.stack import Stack, Unreadable

# Powers of ten are exact floats up to here.
_MOST_DIGITS = 22
_LATE_ORBIT = pa.list_(pa.list_(pa.float32()))


class Answered(NamedTuple):
    """What a worker brings back of a chunk's first games."""

    table: Any
    lines: bytes
    certificates: bytes
    summary: Summary
    costs: Costs
    result: Any


def answered_chunks(
    source: Source,
    job: Job,
    jobs: int | None,
    scheduler: Any,
    start: Bookmark = START,
    summary: Summary | None = None,
    while_waiting: Callable[[], None] | None = None,
) -> Generator[tuple[Answered, Bookmark], None, None]:
    """The answers in order, each chunk's with the bookmark after its last game.

    `summary` is of all the games before `start`, and is kept up to date.
    """
    so_far = summary or Summary(job.question.schema)
    sizer, threads = ChunkSizer(job, remote=scheduler is not None), job_count(jobs)

    def answer(parts: Iterable[Placed], row: int, total: int | None) -> Iterator[Any]:
        sent: deque[Chunk] = deque()

        def assign(chunk: Chunk) -> _Assignment:
            sent.append(chunk)
            current = replace(job, cutoffs=so_far.cutoffs(job.sample_size))
            games = [part for _, part in chunk.parts]
            return _Assignment(current, games, chunk.first_row, sizer.time_limit)

        assignments = map(assign, sizer.chunks(parts, row, total, threads))
        results = ordered_map(_Assignment.run, assignments, threads, client, while_waiting)
        with closing(results):
            for answered in results:
                chunk = sent.popleft()
                sizer.learn(answered.costs)
                so_far.add(answered.summary, job.sample_size)
                end, left = chunk.split(len(answered.table))
                yield answered, end
                if left:  # The games were harder than the ones before, and are cut anew.
                    yield from answer(left, chunk.first_row + len(answered.table), None)

    with connected(scheduler) as client:
        yield from answer(source.parts(start), so_far.rows, source.total)


@dataclass
class _Assignment:
    """A worker's chunk. Once `seconds` have passed it stops, with the rows of at least one game."""

    job: Job
    parts: Sequence[Part]
    first_row: int
    seconds: float

    def run(self) -> Answered:
        job, schema, tables = self.job, self.job.question.schema, []
        self._deadline, self._result = time.monotonic() + self.seconds, None
        self._costs: Costs = {}
        for block in _blocks(self.parts):
            tables.append(self._singles(block) if isinstance(block, list) else self._many(block))
            if len(tables[-1]) < len(block) or self._is_late():
                break
        table, proofs = pa.concat_tables(tables).combine_chunks(), []
        if job.certificates:
            proofs = table["certificates"].drop_null().to_pylist()
            table = table.drop_columns("certificates")
        rows, summary = table.select(list(schema.types)), Summary(schema)
        if job.summarised:
            summary = summarise(rows, schema, LISTED_ROWS - self.first_row)
            summary.sample = list(self._sample(rows)) if job.sample_size else []
        lines = lines_of(rows, job.lines) if job.lines else b""
        certificates = "".join(f"{proof}\n" for proof in proofs).encode()
        return Answered(table, lines, certificates, summary, self._costs, self._result)

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _charge(self, kind: Kind, games: int, started: float) -> None:
        before, seconds = self._costs.get(kind, (0, 0.0))
        self._costs[kind] = before + games, seconds + time.perf_counter() - started

    def _many(self, part: Stack | GeneratedRange) -> Any:
        started, digits, tables = time.perf_counter(), self.job.digits, []
        stack = part.draw() if isinstance(part, GeneratedRange) else part
        for games in [stack] if digits is None else _rounded(stack, digits):
            tables.append(self._table(games, kind_of(part)))
            if self._is_late():
                break
        self._charge(kind_of(part), sum(map(len, tables)), started)
        return pa.concat_tables(tables)

    def _singles(self, parts: list[Any]) -> Any:
        """Games of one kind are answered together, wherever they stand among the others."""
        groups: dict[Kind, list[int]] = defaultdict(list)
        for index, part in enumerate(parts):
            groups[kind_of(part)].append(index)
        tables, done, digits = [], [], self.job.digits
        for kind, indices in groups.items():
            started, games = time.perf_counter(), [parts[index] for index in indices]
            if kind == REFUSED:
                errors = dict(enumerate(map(_refusal, games)))
                tables.append(self._rows(games, len(games), {}, errors))
            else:
                # A sweep has rounded each of its games once, for all of that game's points.
                if digits is not None and kind.effort is None:
                    games = [game.rounded(digits) for game in games]
                tables.append(self._table(games, kind))
                self._charge(kind, len(tables[-1]), started)
            done += indices[: len(tables[-1])]
            if self._is_late():
                break
        order = np.argsort(done)
        before_a_gap = np.array(done)[order] == np.arange(len(done))
        return taken(pa.concat_tables(tables), order[before_a_gap])

    def _table(self, games: Games, kind: Kind) -> Any:
        question, certificates = self.job.question, self.job.certificates
        if self.job.lone and isinstance(games, list):
            self._result = question.result(games[0])
            return self._rows(games, *question.answers_of([self._result], certificates))
        try:
            count, columns, reasons = question.answer(games, kind, self._deadline, certificates)
        except InputError as error:
            count, columns, reasons = len(games), {}, dict.fromkeys(range(len(games)), str(error))
        errors = {index: _located(games, index, reason) for index, reason in reasons.items()}
        return self._rows(games, count, columns, errors)

    def _rows(
        self, games: Games, count: int, columns: dict[str, Any], errors: dict[int, str]
    ) -> Any:
        columns |= _game_columns(
            games.part(0, count) if isinstance(games, Stack) else games[:count]
        )
        columns["error"] = list(map(errors.get, range(count))) if errors else None
        table = table_of(self.job.question.schema, count, columns, list(errors))
        if isinstance(games, list) and isinstance(games[0], Point):
            orbits = pa.array(columns.get("late_orbit", [None] * count), _LATE_ORBIT)
            table = table.append_column("late_orbit", orbits)
        if self.job.certificates:
            proofs = text_array(columns.get("certificates"), count)
            table = table.append_column("certificates", proofs)
        return table

    def _sample(self, table: Any) -> Iterator[SampledGame]:
        """The decided games that may end up in the sample."""
        job, codes = self.job, numbers_in(table["verdict"].chunk(0))
        stream = np.random.PCG64(job.seed).advance(self.first_row)
        keys = np.random.Generator(stream).random(len(table))
        starts = np.cumsum([0, *map(game_count, self.parts)])
        for code, verdict in enumerate(job.question.schema.categories["verdict"]):
            cutoff = -1 if verdict == "undecided" else job.cutoffs.get(verdict, 1)
            rows = np.flatnonzero((codes == code) & (keys <= cutoff))
            for row in rows[np.argsort(keys[rows], kind="stable")[: job.sample_size]].tolist():
                place = int(np.searchsorted(starts, row, side="right")) - 1
                part: Any = self.parts[place]
                game = part.game(row - int(starts[place])) if isinstance(part, Stack) else part
                game = game if job.digits is None else game.rounded(job.digits)
                yield SampledGame(float(keys[row]), self.first_row + row, verdict, game)


def _blocks(parts: Sequence[Any]) -> Iterator[Stack | GeneratedRange | list[Any]]:
    """The parts that hold many games, and lists of the single games between them."""
    for many, group in groupby(parts, lambda part: isinstance(part, Stack | GeneratedRange)):
        alike = list(group)
        yield from alike if many else [alike]


def _game_of(part: Any) -> Any:
    return part.game if isinstance(part, Point) else part


def _refusal(part: Any) -> str:
    game = _game_of(part)
    return game.error if isinstance(game, Unreadable) else str(part.settings)


def _located(games: Games, index: int, reason: str) -> str:
    """The text of a row's `error`."""
    game = games.part(index, index + 1) if isinstance(games, Stack) else _game_of(games[index])
    file = "" if game.source is None else f"{game.source}: "
    return reason if game.position is None else f"{file}game {game.position}: {reason}"


def _game_columns(games: Games) -> dict[str, Any]:
    """The columns that say which game each row is about."""
    if isinstance(games, Stack):
        return {
            "game_name": games.names,
            "game_shape": shape_text(games.shape),
            "source": games.source,
            "position": np.arange(games.position, games.position + len(games)),
            "notes": NOTE_SEPARATOR.join(games.notes) or None,
        }
    games = list(map(_game_of, games))
    read = [None if isinstance(game, Unreadable) else game for game in games]
    return {
        "game_name": [game.name for game in games],
        "game_shape": [game and shape_of(game) for game in read],
        "source": [game.source for game in games],
        "position": np.array([game.position or 0 for game in games]),
        "notes": [game and (NOTE_SEPARATOR.join(notes_of(game)) or None) for game in read],
    }


def _rounded(stack: Stack, digits: int) -> Iterator[Games]:
    """`Game.rounded` for a whole stack, or game by game if floats might not hold the results."""
    floats = as_floats(stack.payoffs)
    if floats is not None and digits <= _MOST_DIGITS:
        # Unusable payoffs stay as they are, to be their games' errors.
        usable = (np.abs(floats) >= SMALLEST) & (np.abs(floats) <= LARGEST)
        with np.errstate(over="ignore"):
            scaled = np.where(usable, floats, 0) * float(10**digits)
        # A decimal of at most 15 digits is the shortest of its float.
        if (np.abs(scaled) < 1e15).all():
            whole = np.rint(scaled)
            near_half = 0.5 - np.abs(scaled - whole) <= 4 * ROUNDOFF * np.abs(scaled)
            whole[near_half] = [round(shortest_decimal(x) * 10**digits) for x in floats[near_half]]
            yield replace(stack, payoffs=np.where(usable, whole / float(10**digits), floats) + 0.0)
            return
    for index in range(len(stack)):
        try:
            yield [stack.game(index).rounded(digits)]
        except InputError:
            yield stack.part(index, index + 1)
