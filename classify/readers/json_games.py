"""Games, and tables of records, in JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby, islice
from math import prod
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.graphical import GraphicalGame
from classify.games.labelled import Matrix
from classify.games.numbers import Array, as_array, quoted
from classify.games.shapes import check_shape
from classify.games.stack import Stack, Unreadable
from classify.readers.adapters import possible_layouts
from classify.readers.folders import GAME_KEYS
from classify.readers.kinds import Item, Request
from classify.readers.notation import SHORT_DECIMAL, Number, at, read_word
from classify.readers.records import json_text, read_objects
from classify.readers.text_tables import TextFile

_EXPECTED = 'a game is an object with "payoffs", or "A" and "B", or "cells", or "edges"'
_STACK_PAYOFFS = 2**16
_BLANKS = re.compile(r"\s*")
_INDENTED = re.compile(r"\s*+[\[{] *\n")
_GAME_TABLE = re.compile(rf'"({"|".join(GAME_KEYS)})"\s*:\s*\[', re.IGNORECASE)

# A game of plain floats, to be stacked with its neighbours: its name and payoffs.
_PlainGame = tuple[str | None, Array]


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {}
    for spelling, value in pairs:
        if (key := spelling.strip().lower()) in record and key in (*GAME_KEYS, "players", "labels"):
            raise InputError(f"the key {key!r} is given twice")
        record[key] = value
    return record


def _decimal(word: str) -> Number | str:
    try:
        return read_word(word)
    except InputError:
        return word


# A number that is too long or too large stays text, for Game to read or to refuse by its place.
_DECODER = json.JSONDecoder(
    parse_float=_decimal,
    parse_int=lambda word: int(word) if len(word) <= SHORT_DECIMAL else word,
    parse_constant=str,
    object_pairs_hook=_object,
)
_AS_TEXT = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json(file: TextFile, request: Request) -> Iterator[Item]:
    if _holds_records(file.head, request):
        records = _records(file.read())
        return read_objects(lambda: iter(records), request)
    return _stacked(_items(file.read()))


def read_json_lines(file: TextFile, request: Request) -> Iterator[Item]:
    if _INDENTED.match(file.head):
        return read_json(file, request)
    if _holds_records(file.head, request):
        return read_objects(lambda: _by_line(file, _records), request)
    return _stacked(_by_line(file, _items))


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
    records = [each for one in records for each in (one if isinstance(one, list) else [one])]
    for stray in (each for each in records if not isinstance(each, dict)):
        raise InputError(f"a record is an object, with a key a column; found {quoted(stray)}")
    return records


def _lists_objects(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(each, dict) for each in value)


def _by_line(file: TextFile, read: Callable[[str, int], Iterable[Any]]) -> Iterator[Any]:
    lines = (line for text in file.pieces() for line in text.removesuffix("\n").split("\n"))
    return (each for number, line in enumerate(lines, 1) for each in read(line, number))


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


def _items(text: str, line: int | None = None) -> Iterator[Item | _PlainGame]:
    count = 0
    try:
        for value in _values(text, _DECODER, line):
            if isinstance(value, dict) and isinstance(value.get("games"), list):
                value = value["games"]
            listed = value == [] or _lists_objects(value)
            for record in value if listed else [value]:
                place = f"line {line}: " if line else f"game {count}: " if listed or count else ""
                yield _item(record, place)
                count += 1
    except InputError as error:
        yield Unreadable(str(error))


def _item(record: Any, place: str) -> Item | _PlainGame:
    name = record.get("name", record.get("title")) if isinstance(record, dict) else None
    name = json_text(name) if isinstance(name, str | int | float) and name != "" else None
    try:
        return _game(record if isinstance(record, dict) else _bare(record), name)
    except InputError as error:
        return Unreadable(f"{place}{error}", name)


def _bare(payoffs: Any) -> dict[str, Any]:
    if all(possible_layouts(payoffs)):
        raise InputError(
            "this bare list may hold one table a player, or cells of one payoff a player. Say "
            'which: put it in an object, under the key "payoffs" or the key "cells"'
        )
    return {"payoffs": payoffs}


def _game(record: dict[str, Any], name: str | None) -> Item | _PlainGame:
    keys = sorted(key for key in GAME_KEYS if record.get(key) is not None)
    if keys == ["edges"] and isinstance(edges := record["edges"], list):
        return GraphicalGame(list(map(_edge, edges, range(len(edges)))), name=name)
    if (labels := record.get("labels")) is not None:
        if not isinstance(labels, list) or not all(isinstance(each, list) for each in labels):
            raise InputError('"labels" must hold one list of strategy names a player')
        labels = [tuple(map(json_text, names)) for names in labels]
    if keys == ["cells"]:
        return Game.from_cells(_table(record["cells"], "the cells"), name=name, labels=labels)
    tables = _tables(record)
    if keys == ["a"] or (keys == ["payoffs"] and tables[0].ndim == 1):
        values = _table(record[keys[0]], "the matrix")
        if labels is not None and (values.ndim, *map(len, labels)) != (2, *values.shape):
            raise InputError('"labels" must name the rows, then the columns, of the matrix')
        rows, columns = labels or (None, None)
        return Matrix(values, rows, columns, name)
    plain = all(table.dtype == np.float64 and table.shape == tables[0].shape for table in tables)
    if plain and labels is None and len(tables) == tables[0].ndim:
        check_shape(tables[0].shape)
        return name, np.array(tables)
    return Game(*tables, name=name, labels=labels)


def _tables(record: dict[str, Any]) -> list[Array]:
    keys = sorted(key for key in GAME_KEYS if record.get(key) is not None)
    if not keys and "proofs" in record:
        raise InputError("this is a certificate, not a game: check it with verify")
    tables = record["payoffs"] if keys == ["payoffs"] else [record[key] for key in keys]
    if keys not in (["payoffs"], ["a", "b"], ["a"]) or not tables or not isinstance(tables, list):
        raise InputError(f"{_EXPECTED}; found {quoted(record)}")
    if keys == ["payoffs"] and possible_layouts(tables) == (False, True):
        raise InputError('a table with one payoff a player in each cell goes under the key "cells"')
    return [_table(table, f"player {player}'s payoffs") for player, table in enumerate(tables, 1)]


def _table(value: Any, what: str) -> Array:
    with suppress(ValueError, RuntimeError):  # as_array says what is wrong with the nesting.
        table = np.array(value, dtype=object)
        if (kinds := set(map(type, table.flat))) <= {int, float}:
            return table.astype(np.float64)
    table = as_array(value, what)
    if bool in kinds:
        raise InputError(f"{what}: true and false are not numbers")
    return table


def _edge(edge: Any, index: int) -> tuple[list[object], list[Array]]:
    with at(f"edge {index}"):
        if not isinstance(edge, dict) or not isinstance(edge.get("players"), list):
            raise InputError('expected {"players": [0, 1], "payoffs": [A, B]}')
        # Some writers give a player's number as 1.0 or "1".
        ends = (re.fullmatch(r"([0-9]{1,9})(\.0)?", str(end)) for end in edge["players"])
        return [end and int(end[1]) for end in ends], _tables(edge)


def _stacked(items: Iterable[Any]) -> Iterator[Item]:
    """The items, with each run of plain games of one shape gathered into Stacks."""
    for shape, run in groupby(items, lambda item: item[1].shape if type(item) is tuple else ()):
        while shape and (games := list(islice(run, 1 + _STACK_PAYOFFS // prod(shape)))):
            names, payoffs = zip(*games, strict=True)
            yield Stack(np.array(payoffs), names=names)
        yield from run
