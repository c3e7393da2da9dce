"""From files to games: `load`, and the table of formats."""

import os
import re
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from classify.errors import ClassifyWarning, InputError, OptionError
from classify.files import PathLike
from classify.games.graphical import AnyGame
from classify.games.stack import Entry, Stack, Unreadable
from classify.readers import programs, records
from classify.readers.arrays import games_in_array, read_npy, read_npz
from classify.readers.cross_tables import entry_test
from classify.readers.folders import search
from classify.readers.grids import read_grid
from classify.readers.json_games import read_json, read_json_lines
from classify.readers.kinds import Item, ReadOptions, Request, lone_games, paired_items
from classify.readers.notation import at
from classify.readers.text_tables import TextFile, split_table
from classify.readers.workbooks import read_workbook

_Reader = Callable[[Path, Request], Iterable[Item]]
_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*[\[{])')
_PGN_START = re.compile(r'\s*\[Event "')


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
    """Read the games in a file, or in a folder and those below it.

    The first game that cannot be read, or that could be read in two ways, raises `InputError`.

    Parameters
    ----------
    path : str or path
        A file in any of the formats that the manual lists, or a folder of such files.
    kind : str, optional
        What a table holds. A lone matrix is `zero-sum`, `symmetric`, `potential` or `stacked`
        (A above B). Results are `win-rates`, `win-counts` or `matches` (one match a line).
    second : str or path, optional
        The file of B, if `path` holds only A.
    columns : sequence of str, optional
        The columns to read from a table of records. For `matches`: the winner and the loser, or
        the two sides and the result, or the two sides and their points. See the file formats.
    encoding : str, optional
        Needed for text that is not UTF-8, Windows-1252 or UTF-16.
    scores : mapping or str, optional
        The first side's score for each result, as in `{"H": 1, "D": 0.5, "A": 0}`. Every letter
        or number that occurs must then be listed. A score of None leaves those matches out.
    unmet : {None, "drop", "ratings"}
        Players who never met are refused by default. `drop` keeps a large set who have all met,
        and `ratings` fills the gaps from a Bradley–Terry fit.

    Returns
    -------
    list of Game or GraphicalGame
        What was left out, assumed or filled in is in each game's `notes`, and is warned of.

    Examples
    --------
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
        if not isinstance(entry, Stack):
            games.append(entry)
            continue
        for index in range(len(entry)):
            with at(f"{entry.source}: game {entry.position + index}"):
                games.append(entry.game(index))
    return games


def find_files(paths: Iterable[PathLike]) -> tuple[list[Path], list[tuple[Path, str]]]:
    """The files to read, in order, and those skipped in folders, each with the reason."""
    return search(paths, _FORMATS)


def read_entries(path: PathLike, options: ReadOptions | None = None) -> Iterator[Entry]:
    """One file's games, lazily and in order. What cannot be read comes as an Unreadable."""
    source, position, told = os.fspath(path), 0, set()
    request = Request(options or ReadOptions())
    entries = _entries_or_refusal(Path(path), request)
    head = list(islice(entries, 2)) or [Unreadable("holds no games")]
    if len(head) == 1:
        head = [_named(head[0], Path(path).stem)]
    for entry in chain(head, entries):
        if isinstance(entry, Unreadable):
            yield Unreadable(f"{source}: {entry.error}", entry.name, source, position)
            position += 1
            continue
        notes = tuple(dict.fromkeys([*request.notes, *entry.notes]))
        for note in (note for note in notes if note not in told):
            told.add(note)
            warnings.warn(f"{source}: {note}", ClassifyWarning, stacklevel=3)
        if isinstance(entry, Stack):
            yield replace(entry, source=source, position=position, notes=notes)
        else:
            entry.notes = notes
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
    try:
        if (second := request.options.second) is not None:
            yield from paired_items(_items(path, request), _second_items(second, request))
        else:
            for item in _items(path, request):
                yield from lone_games(item, request)
    except InputError as error:
        yield Unreadable(str(error))
    except OSError as error:
        yield Unreadable(f"cannot be read: {error.strerror or error}")
    except MemoryError:
        yield Unreadable("does not fit in memory")


def _items(path: Path, request: Request) -> Iterator[Item]:
    read = _FORMATS.get(".parquet" if path.is_dir() else path.suffix.lower(), _FORMATS[".txt"])
    if path.is_file() or path.is_dir():
        yield from read(path, request)
        return
    # Readers look at a file more than once, which a pipe does not allow.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, f"piped{path.suffix}")
        with path.open("rb") as pipe, copy.open("wb") as spool:
            shutil.copyfileobj(pipe, spool)
        yield from read(copy, request)


def _second_items(path: str, request: Request) -> Iterator[Item]:
    with at(f"B's file {path}"):
        for item in _items(Path(path), request):
            if isinstance(item, Unreadable):
                raise InputError(item.error)
            yield item


def _text(read: Callable[[TextFile, Request], Iterable[Item]]) -> _Reader:
    """A reader of text, which gives way to another if the first lines show another format."""

    def reader(path: Path, request: Request) -> Iterable[Item]:
        file = TextFile(path, request.options.encoding)
        if file.encoding == "cp1252" and not request.options.encoding:
            request.notes.append("read as Windows-1252; if its names look wrong, give --encoding")
        if file.head.startswith("EFG "):
            raise InputError("is a game in extensive form; export its strategic form as .nfg")
        if read is not read_json_lines and _JSON_START.match(file.head):
            return read_json(file, request)
        if _PGN_START.match(file.head):
            return _read_pgn(file, request)
        if programs.NFG_START.match(file.head):
            return [programs.read_nfg(file.read())]
        if programs.GAMUT_SIGN.search(file.head):
            return [programs.read_gamut(file.read())]
        return read(file, request)

    return reader


def _read_table(file: TextFile, request: Request) -> Iterable[Item]:
    if header := records.find_text_header(file.head, request):
        return records.read_text_records(file, *header, request)
    text, delimited = file.read(), file.path.suffix.lower() in (".csv", ".tsv")
    game = None if delimited else programs.read_lrsnash(text, request)
    return [game or read_grid(split_table(text, entry_test(request)), request)]


def _read_pgn(file: TextFile, request: Request) -> Iterable[Item]:
    if request.kind not in (None, "matches"):
        raise InputError("holds games of chess; read it with --as matches")
    columns = request.options.columns or ("White", "Black", "Result")
    options = replace(request.options, kind="matches", columns=columns)
    return records.read_objects(lambda: records.pgn_tags(file), replace(request, options=options))


_FORMATS: dict[str, _Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".game"], _text(_read_table)),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".jsonl", ".ndjson"], _text(read_json_lines)),
    ".json": _text(read_json),
    ".parquet": records.read_parquet,
    ".npy": read_npy,
    ".npz": read_npz,
    ".pgn": _text(_read_pgn),
    ".nfg": _text(lambda file, _: [programs.read_nfg(file.read())]),
    ".gam": _text(lambda file, _: [programs.read_gametracer(file.read())]),
}


def likely_games(path: Path) -> int | None:
    """How many games a file holds, where that is quick to see. Only progress bars rely on it."""
    suffix = path.suffix.lower()
    if suffix not in (".npy", ".npz", ".jsonl", ".ndjson") or not path.is_file():
        return 1 if suffix in (".nfg", ".gam", ".game") else None
    try:
        with path.open("rb") as stream:
            if suffix in (".npy", ".npz"):
                return games_in_array(stream, suffix == ".npz", path.stat().st_size)
            return sum(b"[" in line for line in stream) or None  # A line of records has no table.
    except Exception:  # The reader will say what is wrong with the file.
        return None
