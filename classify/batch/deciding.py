"""From a chunk's pieces to its rows. This is what a worker spends its time on."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.batch.chunks import Costs, Sort, sort_of
from classify.batch.digits import rounded_stack
from classify.batch.rows import TEXTS, Rows, Runs, blank_rows, joined, runs_of
from classify.batch.sources import Draw, Piece
from classify.criteria.cascade import decide_stack
from classify.criteria.decisions import Columns, empty_columns, exponent_bound
from classify.criteria.question import Question, Settings, ask
from classify.errors import InputError, OptionError
from classify.games.game import Game
from classify.games.graphical import AnyGame, shape_of
from classify.games.shapes import shape_text
from classify.games.stack import Entry, Stack, Unreadable
from classify.result import Result
from classify.single import certify_with

Single = AnyGame | Unreadable


class Decider:
    """Decides one chunk, and notes what each sort of game cost.

    With `on_result`, games go one by one, and it is called with each one's Result, in no order.
    """

    def __init__(
        self,
        settings: Settings,
        digits: int | None,
        on_result: Callable[[int, Result], None] | None = None,
    ) -> None:
        self._settings, self._digits, self._on_result = settings, digits, on_result
        self._entries: list[Entry] = []
        self.costs: Costs = {}

    def rows(self, pieces: Sequence[Piece]) -> Rows:
        for piece in pieces:
            if isinstance(piece, Stack | Draw) or self._digits is not None:
                started = time.perf_counter()
                self._entries.extend(self._prepared(piece))
                self._charge(sort_of(piece), 0, started)
            else:
                self._entries.append(piece)
        parts: list[Rows] = []
        for stacked, group in groupby(self._entries, lambda entry: isinstance(entry, Stack)):
            entries: list[Any] = list(group)
            if stacked:
                parts.extend(map(self._stack_rows, entries))
            else:
                parts.append(self._single_rows(entries, sum(map(len, parts))))
        return joined(parts)

    def games(self, indices: Sequence[int]) -> Iterator[AnyGame]:
        """The games, as they were decided, behind some rows that have a verdict."""
        starts = np.cumsum([0, *(len(e) if isinstance(e, Stack) else 1 for e in self._entries)])
        for index in indices:
            place = int(np.searchsorted(starts, index, side="right")) - 1
            entry: Any = self._entries[place]
            yield entry.game(index - int(starts[place])) if isinstance(entry, Stack) else entry

    def _prepared(self, piece: Piece) -> Iterator[Entry]:
        """The piece drawn and rounded, and taken apart if it cannot go as a stack."""
        entry = piece.games._stack(piece.start, piece.stop) if isinstance(piece, Draw) else piece
        if isinstance(entry, Stack) and self._on_result is None:
            stack = entry if self._digits is None else rounded_stack(entry, self._digits)
            if stack is not None:
                yield stack
                return
        for single in _singles(entry) if isinstance(entry, Stack) else [entry]:
            if self._digits is None or isinstance(single, Unreadable):
                yield single
            else:
                yield single.rounded(self._digits)

    def _charge(self, sort: Sort, games: int, started: float) -> None:
        before, seconds = self.costs.get(sort, (0, 0.0))
        self.costs[sort] = before + games, seconds + time.perf_counter() - started

    def _stack_rows(self, stack: Stack) -> Rows:
        started, count = time.perf_counter(), len(stack)
        arrays, errors = self._decide_stack(stack)
        arrays["position"] = np.arange(stack.position, stack.position + count, dtype=np.int64)
        regularizer = self._settings.regularizer.name
        texts: dict[str, Runs] = {
            "game_name": runs_of(stack.names) if stack.names else [(None, count)],
            "game_shape": [(shape_text(stack.shape), count)],
            "source": [(stack.source, count)],
            "regularizer": [(regularizer, count)],
            "error": [(None, count)],
        }
        if errors:
            located = {i: _at(stack.source, stack.position + i, why) for i, why in errors.items()}
            texts["error"] = runs_of(map(located.get, range(count)))
            texts["regularizer"] = runs_of(
                None if i in errors else regularizer for i in range(count)
            )
        self._charge(sort_of(stack), count, started)
        return Rows(arrays, texts)

    def _decide_stack(self, stack: Stack) -> tuple[dict[str, NDArray[Any]], dict[int, str]]:
        try:
            question = ask(stack.shape, self._settings)
        except OptionError as error:
            return blank_rows(len(stack)).arrays, dict.fromkeys(range(len(stack)), str(error))
        columns, errors = decide_stack(stack, self._settings)
        return _arrays(columns, question, errors), errors

    def _decide_each(
        self, games: Sequence[AnyGame], rows: Sequence[int]
    ) -> tuple[dict[str, NDArray[Any]], dict[int, str]]:
        try:
            question = ask(games[0].shape, self._settings)
        except OptionError as error:
            return blank_rows(len(games)).arrays, dict.fromkeys(range(len(games)), str(error))
        columns = empty_columns(len(games))
        for index, (game, row) in enumerate(zip(games, rows, strict=True)):
            result = certify_with(game, self._settings)
            columns.store(index, result._decision)
            if self._on_result is not None:
                self._on_result(row, result)
        return _arrays(columns, question, {}), {}

    def _single_rows(self, singles: Sequence[Single], first_row: int) -> Rows:
        """Games of one shape are stacked, wherever they stand among the others."""
        arrays = blank_rows(len(singles)).arrays
        errors: dict[int, str] = {}
        groups: dict[Sort, list[int]] = defaultdict(list)
        for index, single in enumerate(singles):
            groups[sort_of(single)].append(index)
        for sort, indices in groups.items():
            started = time.perf_counter()
            members: list[Any] = [singles[index] for index in indices]
            if isinstance(members[0], Unreadable):
                errors |= {i: each.error for i, each in zip(indices, members, strict=True)}
            else:
                if sort.in_floats and self._on_result is None:
                    found, failed = self._decide_stack(_stacked(members))
                else:
                    found, failed = self._decide_each(members, [first_row + i for i in indices])
                places = np.array(indices)
                for name, column in found.items():
                    arrays[name][places] = column
                for i, why in failed.items():
                    errors[indices[i]] = _at(members[i].source, members[i].position, why)
            self._charge(sort, len(indices), started)
        arrays["position"][:] = [single.position or 0 for single in singles]
        return Rows(arrays, self._single_texts(singles, errors))

    def _single_texts(self, singles: Sequence[Single], errors: dict[int, str]) -> dict[str, Runs]:
        regularizer = self._settings.regularizer.name
        rows = [
            (
                single.name,
                None if isinstance(single, Unreadable) else shape_of(single),
                single.source,
                None if index in errors else regularizer,
                errors.get(index),
            )
            for index, single in enumerate(singles)
        ]
        return dict(zip(TEXTS, map(runs_of, zip(*rows, strict=True)), strict=True))


def _arrays(
    columns: Columns, question: Question, errors: dict[int, str]
) -> dict[str, NDArray[Any]]:
    arrays = columns._asdict()
    del arrays["balance"]
    arrays["exponent_bound"] = exponent_bound(columns.rate, sum(question.shape))
    arrays["delta"] = np.full(len(columns.rate), float(question.delta))
    arrays["delta"][list(errors)] = np.nan
    return arrays


def _stacked(games: Sequence[Game]) -> Stack:
    return Stack(np.array([game.payoffs for game in games]))


def _singles(stack: Stack) -> Iterator[Single]:
    for index in range(len(stack)):
        try:
            yield stack.game(index)
        except InputError as error:
            name, position = stack.names[index] if stack.names else None, stack.position + index
            yield Unreadable(_at(stack.source, position, str(error)), name, stack.source, position)


def _at(source: str | None, position: int, error: str) -> str:
    return ("" if source is None else f"{source}: ") + f"game {position}: {error}"
