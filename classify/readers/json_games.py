"""Games in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.game import Game
from classify.games.graphical import GraphicalGame
from classify.games.numbers import quoted
from classify.games.shapes import MAX_PLAYERS, check_shape
from classify.games.stack import Stack, Unreadable
from classify.games.tables.matrix import Matrix
from classify.readers.adapters import possible_layouts
from classify.readers.matrices import Item
from classify.readers.options import Request
from classify.readers.text.files import TextFile, at
from classify.readers.text.payoffs import SHORT_DECIMAL, read_word

GAME_KEYS = frozenset({"payoffs", "a", "b", "cells", "edges"})
_EXPECTED = 'a game is an object with "payoffs", or "A" and "B", or "cells", or "edges"'
_STACK_PAYOFFS = 2**16
_BLANKS = re.compile(r"\s*")

# A game of plain floats, to be stacked with its neighbours: its name and payoffs.
_PlainGame = tuple[str | None, NDArray[Any]]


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


def read_json(text: str, request: Request) -> Iterator[Item]:
    return _stacked(_items(text, request))


def read_json_lines(file: TextFile, request: Request) -> Iterator[Item]:
    return _stacked(_line_items(file, request))


def _line_items(file: TextFile, request: Request) -> Iterator[Item | _PlainGame]:
    lines = (line for text in file.pieces() for line in text.removesuffix("\n").split("\n"))
    for number, line in enumerate(lines, 1):
        try:
            yield from _items(line, request, number)
        except InputError as error:
            yield Unreadable(str(error))


def _items(text: str, request: Request, line: int | None = None) -> Iterator[Item | _PlainGame]:
    """The games in one or more JSON values. `line` is the text's line in a JSON Lines file."""
    end, count = 0, 0
    while (blanks := _BLANKS.match(text, end)) and blanks.end() < len(text):
        try:
            value, end = _DECODER.raw_decode(text, blanks.end())
        except json.JSONDecodeError as error:
            place = f"line {line or error.lineno}, column {error.colno}"
            raise InputError(f"{place}: not valid JSON ({error.msg})") from None
        except RecursionError:
            raise InputError(f"line {line or 1}: the lists are nested too deeply") from None
        if isinstance(value, dict) and isinstance(value.get("games"), list):
            value = value["games"]
        listed = isinstance(value, list) and (not value or dict in {_kind(each) for each in value})
        for record in value if listed else [value]:
            place = f"line {line}: " if line else f"game {count}: " if listed or count else ""
            yield _item(record, place, request)
            count += 1


def _kind(value: object) -> type:
    return dict if isinstance(value, dict) else type(value)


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
            request.warn(
                'read a bare list as one table a player. Put it under the key "payoffs" to say '
                'so, or under "cells" if each cell holds one payoff a player'
            )
    if not isinstance(record, _Object):
        raise InputError(f"{_EXPECTED}; found {quoted(record)}")
    record.check()
    keys = {key for key in GAME_KEYS if record.get(key) is not None}
    if keys == {"edges"}:
        return GraphicalGame(_edges(record["edges"]), name=name)
    if keys == {"a"} or (keys == {"payoffs"} and _depth(record["payoffs"]) == 2):
        table = _table(record[keys.pop()], "the matrix", gaps=request.kind == "win-rates")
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


def _matrix(values: NDArray[Any], labels: list[list[str]] | None, name: str | None) -> Matrix:
    if labels is None:
        return Matrix(values, name=name)
    if values.ndim != 2 or tuple(map(len, labels)) != values.shape:
        raise InputError('"labels" must name the rows, then the columns, of the matrix')
    return Matrix(values, tuple(labels[0]), tuple(labels[1]), name)


def _tables(record: _Object) -> list[NDArray[Any]]:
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


def _table(value: Any, what: str, gaps: bool = False) -> NDArray[Any]:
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
            raise InputError(
                f"{what}: the rows differ in length: entry {list(index)} is {_length(entry)}, "
                f"but the first is {_length(table.flat[0])}"
            )
        if isinstance(entry, bool | dict) or (entry is None and not gaps):
            found = "an object" if isinstance(entry, dict) else json.dumps(entry)
            raise InputError(f"{what}, entry {list(index)}: {found} is not a number")
    return table


def _length(entry: object) -> str:
    return f"a list of {len(entry)}" if isinstance(entry, list) else "one value"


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
