"""Whatever a caller passes as `games`, as one ordered stream that can be resumed midway."""

import os
import warnings
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from classify.batch.chunks import START, Bookmark, GeneratedRange, Placed, game_count, sliced
from classify.caching import cached_property
from classify.errors import ClassifyWarning, InputError, OptionError
from classify.games.game import Game
from classify.games.generators import Generated
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.stack import Entry, Stack, Unreadable
from classify.readers.adapters import as_game
from classify.readers.arrays import games_a_stack
from classify.readers.folders import parts_of
from classify.readers.kinds import ReadOptions
from classify.readers.loading import find_files, likely_games, read_entries

_SMALLEST_STACK, _LARGEST_STACK = 64, 2048
# Reading a larger file twice would be felt, so its size and times stand for its content.
_LARGEST_READ = 2**24
_BLOCK_PAYOFFS = 2**19


class ChangedGames(OptionError):
    """An iterator has given other games than it gave the run that is being resumed."""


class Source(ABC):
    """Games in order. `total` is their number, if that is known without reading them."""

    total: int | None = None
    inputs: Sequence[Path] = ()
    options = ReadOptions()
    # In a sweep, a checksum of the values that its options take.
    swept: int | None = None

    def likely_total(self) -> int | None:
        """For a progress bar; it may take a look at the files."""
        return self.total

    @abstractmethod
    def fingerprint(self) -> object:
        """A JSON value that changes when the games do, or None if they cannot come again.

        Resume folders store it, so what an input gives here must never change.
        """

    def parts(self, start: Bookmark = START) -> Iterator[Placed]:
        """The games from a bookmark on."""
        for place, part in self._read(start):
            done = start.games - place.games if place.item == start.item else 0
            if done < (games := game_count(part)):
                yield (start, sliced(part, done, games)) if done > 0 else (place, part)

    @abstractmethod
    def _read(self, start: Bookmark) -> Iterator[Placed]:
        """The games from the beginning of the file or item in which `start` lies."""


class Files(Source):
    """The game files among some paths."""

    def __init__(self, paths: Sequence[Any], options: ReadOptions) -> None:
        self.files, self.skipped = find_files(paths)
        self.inputs = [part for file in self.files for part in parts_of(file)]
        self.inputs += [] if options.second is None else [Path(options.second)]
        self.paths, self.options = [os.fspath(path) for path in paths], options
        self._already_open: Iterator[Placed] | None = None

    @cached_property
    def lone_entry(self) -> AnyGame | Unreadable | None:
        """The only game, if there is just one. A pipe is still read only once."""
        if len(self.files) != 1:
            return None
        rest = self._read(START)
        head = list(islice(rest, 2))
        self._already_open = chain(head, rest)
        entry = head[0][1]
        return entry if len(head) == 1 and isinstance(entry, AnyGame | Unreadable) else None

    def likely_total(self) -> int | None:
        counts = list(takewhile(bool, map(likely_games, self.files)))
        return sum(filter(None, counts)) if len(counts) == len(self.files) else None

    def fingerprint(self) -> object:
        checksum = 0
        for path in self.inputs:
            if path.is_fifo() or path.is_char_device():
                return None
            checksum = _file_checksum(path, checksum)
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
        if isinstance(self._part, Stack):
            return _part_checksum(self._part, 0)
        names = ("kind", "shape", "count", "seed", "correlation", "low", "high")
        arguments = ", ".join(f"{name}={getattr(self._part.games, name)!r}" for name in names)
        return f"Draw(games=Generated({arguments}), start=0, stop={self.total})"

    def _read(self, start: Bookmark) -> Iterator[Placed]:
        if self.total:
            yield START, self._part


class _Objects(Source):
    """Games as Python objects."""

    def __init__(self, items: Iterable[Any]) -> None:
        self._items, self._checksummed = items, False
        self.total = len(items) if isinstance(items, Sequence) else None

    def fingerprint(self) -> object:
        if self.total is None:
            self._checksummed = True
            return "an iterator"
        checksum = 0
        for _, entry in _entries(self._items):
            checksum = _part_checksum(entry, checksum)
        return checksum

    def _read(self, start: Bookmark) -> Iterator[Placed]:
        checksum, matched = 0, start == START
        for index, entry in _entries(self._items):
            if self._checksummed:
                checksum = _part_checksum(entry, checksum)
            if not matched and index >= start.item:
                if (index, checksum) != (start.item, start.checksum):
                    break
                matched = True
            if matched:
                yield Bookmark(index, 0, checksum), entry
        if not matched:
            raise ChangedGames


def _entries(items: Iterable[Any]) -> Iterator[tuple[int, Entry]]:
    """The items as (index, entry). Many games in a row that are alike become one stack."""
    index = 0
    for likeness, alike in groupby(map(_game_or_refusal, items), _likeness):
        size = min(games_a_stack(likeness[0]), _LARGEST_STACK) if likeness else 1
        while games := list(islice(alike, size)):
            if len(games) >= _SMALLEST_STACK:
                payoffs, names = np.array([g.payoffs for g in games]), tuple(g.name for g in games)
                yield index, Stack(payoffs, None, index, names, games[0].labels, games[0].notes)
            else:
                yield from ((i, _placed(game, i)) for i, game in enumerate(games, index))
            index += len(games)


def _game_or_refusal(item: Any) -> Any:
    try:
        return as_game(item)
    except InputError as error:
        return error


def _likeness(game: Any) -> tuple[Any, ...] | None:
    """What the games of a stack share, or None if a stack would lose something of this one."""
    plain = isinstance(game, Game) and game.floats_are_exact and game.source is None
    return (game.shape, game.labels, game.notes) if plain and game.stderr is None else None


def _placed(game: AnyGame | InputError, index: int) -> AnyGame | Unreadable:
    if isinstance(game, InputError):
        return Unreadable(f"game {index}: {game}", position=index)
    return game if game.source is not None else game._located(None, index)


def source_for(games: Any, *reading: Any) -> Source:
    """The source for a public function's `games` and its arguments for `ReadOptions`."""
    options = ReadOptions(*reading)
    found = [games] if _is_path(games) else _in_memory(games)
    if isinstance(found, Source):
        if options != ReadOptions():
            given = " and ".join(name for name, value in vars(options).items() if value)
            raise OptionError(f"{given} can only say how to read files, and these are not files")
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
        raise OptionError(
            "games must be an iterable of games, a path, a generated data set, or an array "
            f"(count, players, n1, ..., nN); got a {type(games).__name__}"
        )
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


def _added(value: object, checksum: int) -> int:
    return zlib.crc32(ascii(value).encode(), checksum)


def _file_checksum(path: Path, checksum: int) -> int:
    """The path counts as it was given, since it is the rows' `source`."""
    checksum = _added(os.fspath(path), checksum)
    try:
        status = path.stat()
        if status.st_size > _LARGEST_READ:
            return _added((status.st_size, status.st_mtime_ns, status.st_ctime_ns), checksum)
        return zlib.crc32(path.read_bytes(), checksum)
    except OSError as error:
        return _added(error.errno, checksum)


def _part_checksum(part: Entry, checksum: int) -> int:
    if isinstance(part, Stack):
        payoffs = part.payoffs
        checksum = _added((payoffs.shape, payoffs.dtype.str), checksum)
        step = max(1, _BLOCK_PAYOFFS // max(payoffs[:1].size, 1))
        for start in range(0, len(payoffs), step):
            block = np.ascontiguousarray(payoffs[start : start + step])
            if block.dtype.hasobject:
                checksum = _added(block.tolist(), checksum)
            else:
                checksum = zlib.crc32(block.view(np.uint8).data, checksum)
        return checksum
    checksum = _added((part.name, part.source, part.position), checksum)
    if isinstance(part, GraphicalGame):
        for ends, edge in part.edges.items():
            checksum = _part_checksum(edge, _added(ends, checksum))
        return checksum
    if isinstance(part, Game):
        exact = None if part.floats_are_exact else part.exact_payoffs.tolist()
        return zlib.crc32(part.payoffs.tobytes(), _added((part.shape, exact), checksum))
    return _added(part.error, checksum)
