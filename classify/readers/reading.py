"""From files to games."""

import os
import shutil
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from classify.errors import ClassifyWarning, InputError, OptionError
from classify.files import PathLike
from classify.games.graphical import AnyGame
from classify.games.stack import Entry, Stack, Unreadable
from classify.games.tables.matrix import Matrix
from classify.readers.dispatch import read_items
from classify.readers.folders import find_files
from classify.readers.matrices import (
    Item,
    Matrices,
    game_or_refusal,
    lone_games,
    paired,
    paired_games,
)
from classify.readers.options import ReadOptions, Request
from classify.readers.text.files import at

__all__ = ["ReadOptions", "find_files", "load", "read_entries"]


def load(
    path: PathLike,
    kind: str | None = None,
    *,
    second: PathLike | None = None,
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
    scores: Mapping[Any, Any] | str | None = None,
    unmet: str | None = None,
) -> list[AnyGame]:
    """The games in a file, or in a folder and those below it.

    A lone matrix needs a `kind`: `zero-sum`, `symmetric`, `potential`, `stacked` (A above B) or
    `win-rates`. Or it is A, and `second` is the file of B. The kind `matches` reads a match a line.

    `columns` gives a long table's own names: each player's strategy, then each player's payoff.
    For matches they are the two sides, then the result. `encoding` is needed for text that is not
    UTF-8, Windows-1252 or UTF-16. Raises InputError at the first game that cannot be read.

    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = Path(folder, "duel.csv").write_text(",left,right\\nhigh,1,-1\\nlow,-2,3")
    ...     load(Path(folder, "duel.csv"), "zero-sum")
    [<Game 'duel', 2x2>]
    """
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"load takes the path of a file or folder, not a {type(path).__name__}")
    second = None if second is None else os.fspath(second)
    options = ReadOptions(kind, second, columns, encoding, scores, unmet)
    files, skipped = find_files([path])
    for file, reason in skipped:
        warnings.warn(f"skipped {file}: {reason}", ClassifyWarning, stacklevel=2)
    if not files:
        raise InputError(f"{os.fspath(path)}: holds no game files")
    games: list[AnyGame] = []
    for entry in chain.from_iterable(read_entries(file, options) for file in files):
        if isinstance(entry, Unreadable):
            raise InputError(entry.error)
        games.extend(_unstacked(entry) if isinstance(entry, Stack) else [entry])
    return games


def _unstacked(stack: Stack) -> Iterator[AnyGame]:
    for index in range(len(stack)):
        with at(f"{stack.source}: game {stack.position + index}"):
            yield stack.game(index)


def read_entries(path: PathLike, options: ReadOptions | None = None) -> Iterator[Entry]:
    """One file's games, lazily and in order. What cannot be read comes as an Unreadable."""
    source, position = os.fspath(path), 0
    request = Request(source, options or ReadOptions())
    entries = _entries_or_refusal(Path(path), request)
    head = list(islice(entries, 2)) or [Unreadable("holds no games")]
    if len(head) == 1:
        head = [_named(head[0], Path(path).stem)]
    for entry in chain(head, entries):
        if isinstance(entry, Unreadable):
            yield Unreadable(f"{source}: {entry.error}", entry.name, source, position)
        elif isinstance(entry, Stack):
            yield replace(entry, source=source, position=position, notes=tuple(request.notes))
        else:
            entry.notes = tuple(request.notes)
            yield entry._located(source, position)
        position += len(entry) if isinstance(entry, Stack) else 1


def _named(entry: Entry, stem: str) -> Entry:
    """A file's only entry, named after the file if it is one game with no title."""
    if isinstance(entry, Unreadable):
        return replace(entry, name=entry.name or stem)
    if isinstance(entry, Stack):
        if len(entry) > 1:
            return entry
        name = (entry.names or (None,))[0]
        try:
            entry = entry.game(0)
        except InputError as error:
            return Unreadable(str(error), name or stem)
    entry.name = entry.name or stem
    return entry


def _entries_or_refusal(path: Path, request: Request) -> Iterator[Entry]:
    options = request.options
    try:
        if options.second is None:
            yield from _as_games(_items(path, request), request)
        else:
            yield from _with_second(_items(path, request), _second_items(request))
    except InputError as error:
        yield Unreadable(str(error))
    except OSError as error:
        yield Unreadable(f"cannot be read: {error.strerror or error}")
    except MemoryError:
        yield Unreadable("does not fit in memory")


def _items(path: Path, request: Request) -> Iterator[Item]:
    if path.is_file() or path.is_dir():
        yield from read_items(path, request)
        return
    # Readers look at a file more than once, which a pipe does not allow.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"piped{path.suffix}")
        with path.open("rb") as pipe, copy.open("wb") as spool:
            shutil.copyfileobj(pipe, spool)
        yield from read_items(copy, request)


def _as_games(items: Iterator[Item], request: Request) -> Iterator[Entry]:
    """The items, with each lone matrix made into the game that --as says it is."""
    for item in items:
        if isinstance(item, Matrices):
            yield from lone_games(item, request)
        elif isinstance(item, Matrix):
            yield game_or_refusal(item, request)
        else:
            yield item


def _second_items(request: Request) -> Iterator[Item]:
    options = request.options
    place = f"B's file {options.second}"
    with at(place):
        for item in _items(Path(str(options.second)), request):
            if isinstance(item, Unreadable):
                item = replace(item, error=f"{place}: {item.error}")
            yield item


def _with_second(firsts: Iterator[Item], seconds: Iterator[Item]) -> Iterator[Entry]:
    for first, second in zip_longest(firsts, seconds):
        if isinstance(first, Unreadable):
            yield first
        elif isinstance(second, Unreadable):
            yield second
        elif isinstance(first, Matrices) and isinstance(second, Matrices):
            yield from paired_games(first.values, second.values)
        elif isinstance(first, Matrix) and isinstance(second, Matrix):
            try:
                yield paired(first, second)
            except InputError as error:
                yield Unreadable(str(error), first.name)
        else:
            raise InputError("--with needs two files of lone matrices, as many in each")
