"""Whatever a caller passes as `games`, as one ordered stream that can be resumed midway."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from classify.batch.input.fingerprints import file_checksum, generated_identity, part_checksum
from classify.batch.input.parts import (
    START,
    Bookmark,
    GeneratedRange,
    Placed,
    from_bookmark,
    game_count,
)
from classify.errors import ClassifyWarning, InputError, OptionError
from classify.files import PathLike
from classify.games.game import Game, NamedGame
from classify.games.generators import Generated
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.stack import Entry, Stack, Unreadable
from classify.readers.adapters import as_game
from classify.readers.arrays import games_a_stack
from classify.readers.folders import parts_of
from classify.readers.kinds import ReadOptions
from classify.readers.loading import find_files, likely_games, read_entries

_SMALLEST_STACK, _LARGEST_STACK = 64, 2048
_EXPECTED = (
    "games must be an iterable of games, a path, a generated data set, or an array "
    "(count, players, n1, ..., nN)"
)


class Source:
    """Games in order. `total` is their number, if that is known without reading them."""

    total: int | None = None
    inputs: Sequence[Path] = ()
    skipped: Sequence[tuple[Path, str]] = ()
    options = ReadOptions()

    def likely_total(self) -> int | None:
        """For a progress bar; it may take a look at the files."""
        return self.total

    def fingerprint(self) -> object:
        """A JSON value that changes when the games do, or None if they cannot come again."""
        raise NotImplementedError

    def parts(self, start: Bookmark = START) -> Iterator[Placed]:
        """The games from a bookmark on."""
        return from_bookmark(self._read(start), start)

    def _read(self, start: Bookmark) -> Iterator[Placed]:
        """The games from the beginning of the file or item in which `start` lies."""
        raise NotImplementedError


class Files(Source):
    """The game files among some paths."""

    def __init__(self, paths: Sequence[Any], options: ReadOptions) -> None:
        self.files, self.skipped = find_files(paths)
        self.inputs = [part for file in self.files for part in parts_of(file)]
        self.inputs += [] if options.second is None else [Path(options.second)]
        self.paths, self.options = [os.fspath(path) for path in paths], options
        self._already_open: Iterator[Placed] | None = None

    def lone_entry(self) -> AnyGame | Unreadable | None:
        """The only game, if there is just one. A pipe is still read only once."""
        if len(self.files) != 1:
            return None
        rest = self._read(START)
        head = list(islice(rest, 2))
        self._already_open = chain(head, rest)
        entry = head[0][1]
        return None if len(head) > 1 or isinstance(entry, Stack | GeneratedRange) else entry

    def likely_total(self) -> int | None:
        counts = list(takewhile(bool, map(likely_games, self.files)))
        return sum(filter(None, counts)) if len(counts) == len(self.files) else None

    def fingerprint(self) -> object:
        checksum = 0
        for path in self.inputs:
            if path.is_fifo() or path.is_char_device():
                return None
            checksum = file_checksum(path, checksum)
        return [len(self.files), checksum, self.options.kind]

    def _read(self, start: Bookmark) -> Iterator[Placed]:
        if self._already_open is not None:
            opened, self._already_open = self._already_open, None
            yield from opened
            return
        for item in range(start.item, len(self.files)):
            games = 0
            for entry in read_entries(self.files[item], self.options):
                yield Bookmark(item, games), entry
                games += game_count(entry)


class _Array(Source):
    """An array or a generated data set."""

    def __init__(self, part: Stack | GeneratedRange) -> None:
        self._part, self.total = part, len(part)

    def fingerprint(self) -> object:
        return (
            generated_identity(self._part.games)
            if isinstance(self._part, GeneratedRange)
            else part_checksum(self._part, 0)
        )

    def _read(self, start: Bookmark) -> Iterator[Placed]:
        if self.total:
            yield START, self._part


class _Objects(Source):
    """Games as Python objects."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._items, self._checksummed = items, False
        if isinstance(items, Sequence):
            self.total = len(items)
            files = {item.source for item in items if isinstance(item, NamedGame)}
            self.inputs = [part for file in files if file for part in parts_of(Path(file))]

    def fingerprint(self) -> object:
        if self.total is None:
            self._checksummed = True
            return "an iterator"
        checksum = 0
        for _, entry in _entries(self._items):
            checksum = part_checksum(entry, checksum)
        return checksum

    def _read(self, start: Bookmark) -> Iterator[Placed]:
        checksum, matched = 0, start == START
        for index, entry in _entries(self._items):
            if self._checksummed:
                checksum = part_checksum(entry, checksum)
            if not matched and index >= start.item:
                if (index, checksum) != (start.item, start.checksum):
                    break
                matched = True
            if matched:
                yield Bookmark(index, 0, checksum), entry
        if not matched:
            raise OptionError("cannot resume: the games are not those of the unfinished run")


def _entries(items: Iterable[Any]) -> Iterator[tuple[int, Entry]]:
    """The items as (index, entry). Many games of one shape in a row become one stack."""
    index = 0
    for shape, alike in groupby(map(_game_or_refusal, items), _stackable_shape):
        while games := list(
            islice(alike, min(games_a_stack(shape), _LARGEST_STACK) if shape else 1)
        ):
            if len(games) >= _SMALLEST_STACK:
                names = tuple(game.name for game in games)
                yield index, Stack(np.array([game.payoffs for game in games]), None, index, names)
            else:
                yield from ((i, _placed(game, i)) for i, game in enumerate(games, index))
            index += len(games)


def _game_or_refusal(item: Any) -> Any:
    try:
        return as_game(item)
    except InputError as error:
        return error


def _stackable_shape(game: Any) -> tuple[int, ...] | None:
    plain = isinstance(game, Game) and game.floats_are_exact and game.source is None
    return game.shape if plain else None


def _placed(game: AnyGame | InputError, index: int) -> AnyGame | Unreadable:
    if isinstance(game, InputError):
        return Unreadable(f"game {index}: {game}", position=index)
    return game if game.source is not None else game._located(None, index)


def source_for(
    games: Any,
    kind: str | None = None,
    second: PathLike | None = None,
    columns: Any = None,
    encoding: str | None = None,
) -> Source:
    """The source for a public function's arguments. Its caller is warned of skipped files."""
    options = ReadOptions(kind, None if second is None else os.fspath(second), columns, encoding)
    found = [games] if _is_path(games) else _in_memory(games)
    if isinstance(found, Source):
        if options != ReadOptions():
            raise OptionError(
                "kind, second, columns and encoding say how to read files, and these are not files"
            )
        return found
    files = Files(found, options)
    for file, reason in files.skipped:
        warnings.warn(f"skipped {file}: {reason}", ClassifyWarning, stacklevel=3)
    return files


def _in_memory(games: Any) -> Source | list[Any]:
    """A source, or the paths that `games` turns out to list."""
    if isinstance(games, Generated):
        return _Array(GeneratedRange(games, 0, len(games)))
    if isinstance(games, Game | GraphicalGame):
        return _Objects([games])
    # An array of Game objects, or one with masked entries, goes game by game.
    if isinstance(games, np.ndarray) and (games.ndim != 1 and not np.ma.is_masked(games)):
        return _Array(Stack(np.asarray(games)))
    refused = isinstance(games, Mapping | bytes) or hasattr(games, "columns")
    if refused or not isinstance(games, Iterable):
        raise OptionError(f"{_EXPECTED}; got a {type(games).__name__}")
    rest = iter(games)
    head = list(islice(rest, 1))
    if head and _is_path(head[0]):
        paths = [*head, *rest]
        if not all(map(_is_path, paths)):
            raise OptionError("games must be all paths or all games; load the files first")
        return paths
    return _Objects(games if isinstance(games, Sequence) else chain(head, rest))


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)
