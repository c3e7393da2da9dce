"""Games, and tables of records, in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.graphical import GraphicalGame
from classify.games.labelled import Matrix
from classify.games.numbers import Array, quoted
from classify.games.shapes import MAX_PLAYERS, check_shape
from classify.games.stack import Stack, Unreadable
from classify.readers.adapters import possible_layouts
from classify.readers.folders import GAME_KEYS
from classify.readers.kinds import RESULT_TABLES, Item, Request
from classify.readers.notation import SHORT_DECIMAL, at, read_word
from classify.readers.records import read_objects
from classify.readers.text_tables import TextFile

_EXPECTED = 'a game is an object with "payoffs", or "A" and "B", or "cells", or "edges"'
_STACK_PAYOFFS = 2**16
_BLANKS = re.compile(r"\s*")
_INDENTED = re.compile(r"\s*+[\[{] *\n")
_GAME_TABLE = re.compile(rf'"({"|".join(GAME_KEYS)})"\s*:\s*\[', re.IGNORECASE)

# A game of plain floats, to be stacked with its neighbours: its name and payoffs.
_PlainGame = tuple[str | None, Array]


class _Object(dict[str, Any]):
    """A JSON object with lower-case keys, which remembers the keys given twice."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        self.repeated = set()
        for spelling, value in pairs:
            if (key := spelling.strip().lower()) in self:
                self.repeated.add(key)
            self[key] = value

    def check(self) -> None:
        if twice := self.repeated & {*GAME_KEYS, "players", "labels"}:
            raise InputError(f"the key {min(twice)!r} is given twice")


def _decimal(word: str) -> float | str:
    try:
        value = read_word(word)
    except InputError:
        return word
    return value if isinstance(value, float) else word


# Numbers that a float would change stay text, for Game to read exactly or to refuse.
_DECODER = json.JSONDecoder(
    parse_float=_decimal,
    parse_int=lambda word: int(word) if len(word) <= SHORT_DECIMAL else word,
    parse_constant=str,
    object_pairs_hook=_Object,
)
_AS_TEXT = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json(file: TextFile, request: Request) -> Iterator[Item]:
    if _holds_records(file.head, request):
        records = _records(file.read())
        return read_objects(lambda: iter(records), request)
    return _stacked(_items(file.read(), request))


def read_json_lines(file: TextFile, request: Request) -> Iterator[Item]:
    if _INDENTED.match(file.head):
        return read_json(file, request)
    if not _holds_records(file.head, request):
        return _stacked(_line_items(file, request))
    return read_objects(
        lambda: (each for number, line in _lines(file) for each in _records(line, number)), request
    )


def _holds_records(head: str, request: Request) -> bool:
    """Whether the objects are the lines of a table, such as matches, and not games."""
    if not (key := re.search(r'\{\s*("[^"]*")', head)) or _GAME_TABLE.search(head):
        return False
    said = request.options.columns or request.kind == "matches"
    return bool(said) or (head.count(key[1]) > 1 and not re.search(r"\[\s*\[", head))


def _records(text: str, line: int | None = None) -> list[Any]:
    """The objects in the text: by themselves, in a list, or in the one list of a wrapper."""
    records = list(_values(text, _AS_TEXT, line))
    if len(records) == 1 and isinstance(records[0], dict) and not line:
        lists = [each for each in records[0].values() if _lists_objects(each)]
        records = lists if len(lists) == 1 else records
    records = [
        each for value in records for each in (value if isinstance(value, list) else [value])
    ]
    for stray in (each for each in records if not isinstance(each, dict)):
        place = f"line {line}: " if line else ""
        raise InputError(
            f"{place}a record is an object, with a key a column; found {quoted(stray)}"
        )
    return records


def _lists_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)


def _lines(file: TextFile) -> Iterator[tuple[int, str]]:
    lines = (line for text in file.pieces() for line in text.removesuffix("\n").split("\n"))
    return enumerate(lines, 1)


def _line_items(file: TextFile, request: Request) -> Iterator[Item | _PlainGame]:
    for number, line in _lines(file):
        try:
            yield from _items(line, request, number)
        except InputError as error:
            yield Unreadable(str(error))


def _values(text: str, decoder: json.JSONDecoder, line: int | None) -> Iterator[Any]:
    """One or more JSON values. `line` is the text's line in a JSON Lines file."""
    end = 0
    while (blanks := _BLANKS.match(text, end)) and blanks.end() < len(text):
        try:
            value, end = decoder.raw_decode(text, blanks.end())
        except json.JSONDecodeError as error:
            place = f"line {line or error.lineno}, column {error.colno}"
            raise InputError(f"{place}: not valid JSON ({error.msg})") from None
        except RecursionError:
            raise InputError(f"line {line or 1}: the lists are nested too deeply") from None
        yield value


def _items(text: str, request: Request, line: int | None = None) -> Iterator[Item | _PlainGame]:
    count = 0
    for value in _values(text, _DECODER, line):
        if isinstance(value, dict) and isinstance(value.get("games"), list):
            value = value["games"]
        listed = value == [] or _lists_objects(value)
        for record in value if listed else [value]:
            place = f"line {line}: " if line else f"game {count}: " if listed or count else ""
            yield _item(record, place, request)
            count += 1


def _item(record: Any, place: str, request: Request) -> Item | _PlainGame:
    name = record.get("name", record.get("title")) if isinstance(record, dict) else None
    name = _text(name) if isinstance(name, str | int | float) and name != "" else None
    try:
        return _game(record, name, request)
    except InputError as error:
        return Unreadable(f"{place}{error}", name)


def _text(value: object) -> str:
    """JSON can spell half a surrogate pair, which no output could hold."""
    return str(value).encode(errors="replace").decode()


def _game(record: Any, name: str | None, request: Request) -> Item | _PlainGame:
    if isinstance(record, list):
        record = _Object([("payoffs", record)])
        by_player, by_cell, _ = possible_layouts(record["payoffs"])
        if by_player and by_cell:
            raise InputError(
                "this bare list may hold one table a player, or cells of one payoff a player. Say "
                'which: put it in an object, under the key "payoffs" or the key "cells"'
            )
    if not isinstance(record, _Object):
        raise InputError(f"{_EXPECTED}; found {quoted(record)}")
    record.check()
    keys = {key for key in GAME_KEYS if record.get(key) is not None}
    if keys == {"edges"}:
        return GraphicalGame(_edges(record["edges"]), name=name)
    if keys == {"a"} or (keys == {"payoffs"} and _depth(record["payoffs"]) == 2):
        table = _table(record[keys.pop()], "the matrix", gaps=request.kind in RESULT_TABLES)
        return _matrix(table, _labels(record), name)
    if keys == {"cells"}:
        cells = _table(record["cells"], "the cells")
        return Game.from_cells(cells, name=name, labels=_labels(record))
    tables, labels = _tables(record), _labels(record)
    shapes = {table.shape for table in tables}
    plain = len(shapes) == 1 and all(table.dtype == np.float64 for table in tables)
    if plain and labels is None and len(tables) == tables[0].ndim:
        check_shape(tables[0].shape)
        return name, np.array(tables)
    return Game(*tables, name=name, labels=labels)


def _matrix(values: Array, labels: list[list[str]] | None, name: str | None) -> Matrix:
    if labels is None:
        return Matrix(values, name=name)
    if values.ndim != 2 or tuple(map(len, labels)) != values.shape:
        raise InputError('"labels" must name the rows, then the columns, of the matrix')
    return Matrix(values, tuple(labels[0]), tuple(labels[1]), name)


def _tables(record: _Object) -> list[Array]:
    keys = {key for key in GAME_KEYS if record.get(key) is not None}
    if not keys and "proofs" in record:
        raise InputError("this is a certificate, not a game: check it with verify")
    if keys not in ({"payoffs"}, {"a", "b"}):
        raise InputError(f"{_EXPECTED}; this one has the keys {quoted(list(record))}")
    tables = record["payoffs"] if "payoffs" in keys else [record["a"], record["b"]]
    if "payoffs" in keys and possible_layouts(tables)[:2] == (False, True):
        raise InputError('a table with one payoff a player in each cell goes under the key "cells"')
    if not isinstance(tables, list) or not 2 <= len(tables) <= MAX_PLAYERS:
        raise InputError(f'"payoffs" must list one table a player, for 2 to {MAX_PLAYERS} players')
    return [_table(table, f"player {player}'s payoffs") for player, table in enumerate(tables, 1)]


def _depth(value: Any) -> int:
    depth = 0
    while isinstance(value, list) and value:
        value, depth = value[0], depth + 1
    return depth


def _table(value: Any, what: str, gaps: bool = False) -> Array:
    """Nested lists as floats if they hold only plain numbers, otherwise as objects.

    With `gaps`, an entry may be null.
    """
    if not 1 <= _depth(value) <= MAX_PLAYERS + 1:
        problem = "the lists are nested too deeply" if _depth(value) else "expected a list of rows"
        raise InputError(f"{what}: {problem}")
    table = np.array(value, dtype=object)
    kinds = set(map(type, table.flat))
    if kinds <= {int, float}:
        return table.astype(np.float64)
    for index, entry in np.ndenumerate(table):
        if list in kinds and _length(entry) != _length(table.flat[0]):
            raise InputError(f"{what}: the rows differ in length, first at entry {list(index)}")
        if isinstance(entry, bool | dict) or (entry is None and not gaps):
            found = "an object" if isinstance(entry, dict) else json.dumps(entry)
            raise InputError(f"{what}, entry {list(index)}: {found} is not a number")
    return table


def _labels(record: _Object) -> list[list[str]] | None:
    if (labels := record.get("labels")) is None:
        return None
    if not isinstance(labels, list) or not all(isinstance(names, list) for names in labels):
        raise InputError('"labels" must hold one list of strategy names a player')
    if any(isinstance(label, list | dict) for names in labels for label in names):
        raise InputError('"labels" must hold text or numbers')
    return [[_text(label) for label in names] for names in labels]


def _edges(edges: Any) -> list[tuple[Any, Any]]:
    if not isinstance(edges, list):
        raise InputError('"edges" must be a list')
    pairs = []
    for index, edge in enumerate(edges):
        with at(f"edge {index}"):
            if not isinstance(edge, _Object) or _depth(edge.get("players")) != 1:
                raise InputError('expected {"players": [0, 1], "payoffs": [A, B]}')
            edge.check()
            pairs.append((list(map(_player, edge["players"])), _tables(edge)))
    return pairs


def _player(value: object) -> object:
    """A player's number, which some writers give as 1.0 or "1"."""
    whole = isinstance(value, str | float) and re.fullmatch(r"([0-9]{1,9})(\.0)?", str(value))
    return int(whole[1]) if whole else value


def _stacked(items: Iterable[Item | _PlainGame]) -> Iterator[Item]:
    """The items, with each run of plain games of one shape gathered into Stacks."""
    run: list[_PlainGame] = []

    def flush() -> Iterator[Stack]:
        if run:
            names, payoffs = zip(*run, strict=True)
            run.clear()
            yield Stack(np.array(payoffs), names=names)

    try:
        for item in items:
            if not isinstance(item, tuple):
                yield from flush()
                yield item
                continue
            if run and (
                item[1].shape != run[0][1].shape or len(run) * item[1].size > _STACK_PAYOFFS
            ):
                yield from flush()
            run.append(item)
    except InputError as error:
        yield from flush()
        yield Unreadable(str(error))
    yield from flush()


def _length(entry: object) -> int | None:
    return len(entry) if isinstance(entry, list) else None
