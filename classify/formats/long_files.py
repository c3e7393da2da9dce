"""Long tables in text, Parquet and workbooks, read a batch of lines at a time."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from classify.errors import InputError
from classify.formats.cells import BLANK, DELIMITERS, Sheet, as_rows, cleaned, split_lines
from classify.formats.matrices import Item
from classify.formats.request import Request
from classify.formats.text import text_pieces
from classify.games.numbers import quoted
from classify.games.shapes import MAX_PLAYERS

_BATCH_LINES = 2**17
_MOST_TITLES = 50
_COLUMN = re.compile(r"([su])[ _]?([0-9]{1,3})")
_EXPECTED = "a long table has the columns game (optional), s1 to sN and u1 to uN"

# Batches of the columns at the given indices, as pyarrow tables.
_Batches = Callable[[list[int]], Iterator[Any]]


@dataclass(frozen=True)
class LongHeader:
    """The header of a long table in text, and its line, counted from 1."""

    cells: list[str]
    line: int
    delimiter: str


def _key(cell: str) -> str:
    name = cleaned(cell).lower()
    return f"{match[1]}{int(match[2])}" if (match := _COLUMN.fullmatch(name)) else name


def is_long_header(cells: Iterable[str]) -> bool:
    return {"s1", "u1"} <= set(map(_key, cells))


def find_long_header(head: str) -> LongHeader | None:
    for number, line in enumerate(head.split("\n", _MOST_TITLES)[:_MOST_TITLES], 1):
        if not re.search("u[ _]?0*1", line, re.IGNORECASE):
            continue
        for delimiter in DELIMITERS:
            for _, cells in split_lines([line], delimiter):
                if is_long_header(cells):
                    return LongHeader(cells, number, delimiter)
    return None


def _read(
    header: Sequence[str], batches: _Batches, delimiter: str | None, request: Request
) -> Iterator[Item]:
    from classify.formats.long_table import games_in_lines

    keys = list(map(_key, header))
    numbers = [int(key[1:]) for key in keys if _COLUMN.fullmatch(key)]
    players = min(max([2, *numbers]), MAX_PLAYERS + 1)
    wanted = [f"{letter}{player}" for letter in "su" for player in range(1, players + 1)]
    if 0 in numbers:
        raise InputError(f"{_EXPECTED}: players are numbered from 1")
    named = "game" in keys
    for key in (wanted := ["game"] * named + wanted):
        if keys.count(key) != 1:
            problem = "repeated" if key in keys else "missing"
            raise InputError(f"{_EXPECTED}; {key} is {problem} in {quoted(list(header))}")
    indices = [keys.index(key) for key in wanted]
    return games_in_lines(
        lambda count: (table.rename_columns(wanted[:count]) for table in batches(indices[:count])),
        players,
        named,
        delimiter,
        request,
    )


def read_parquet(path: Path, request: Request) -> Iterator[Item]:
    import pyarrow
    import pyarrow.parquet

    def batches(indices: list[int]) -> Iterator[Any]:
        columns = [names[index] for index in indices]
        for batch in file.iter_batches(_BATCH_LINES, columns=columns, use_threads=False):
            yield pyarrow.Table.from_batches([batch]).select(columns)

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            names = file.schema_arrow.names
            yield from _read(names, batches, None, request)
    except (pyarrow.ArrowException, UnicodeError) as error:
        raise InputError(f"is not a Parquet table that can be read: {error}") from None


def read_long_rows(sheet: Sheet, request: Request) -> Iterator[Item]:
    start = next(index for index, row in enumerate(sheet.rows) if is_long_header(row.cells))
    header, lines = sheet.rows[start].cells, [row.cells for row in sheet.rows[start + 1 :]]
    return _read(header, lambda indices: iter([_table(lines, header, indices)]), None, request)


def read_long_text(path: Path, header: LongHeader, request: Request) -> Iterator[Item]:
    def batches(indices: list[int]) -> Iterator[Any]:
        return (_parsed(text, header, indices) for text in _whole_records(path, header.line))

    return _read(header.cells, batches, header.delimiter, request)


def _whole_records(path: Path, skipped: int) -> Iterator[str]:
    """The text after so many lines, in pieces that do not end inside a quoted name."""
    pieces = text_pieces(path)
    text = "".join(next(pieces).split("\n", skipped)[skipped:])
    for piece in pieces:
        # An odd quote may also be a stray one, as in 12" pizza, so carry only one line over.
        cut = text.rfind("\n", 0, text.rfind('"')) + 1 if text.count('"') % 2 else len(text)
        yield text[:cut]
        text = text[cut:] + piece
    yield text


def _parsed(text: str, header: LongHeader, indices: list[int]) -> Any:
    """Lines of text as a table of strings: by pyarrow if they are regular, else one by one."""
    import pyarrow
    from pyarrow import csv

    names = [str(index) for index in range(len(header.cells))]
    # pyarrow would keep the quotes of a cell that starts with a blank.
    irregular = header.delimiter == BLANK or f'{header.delimiter} "' in text
    if not irregular and cleaned(header.cells[-1]):
        try:
            return csv.read_csv(
                pyarrow.py_buffer(text.encode()),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=2**25),
                csv.ParseOptions(delimiter=header.delimiter, newlines_in_values=True),
                csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pyarrow.string()),
                    include_columns=[names[index] for index in indices],
                ),
            )
        except pyarrow.ArrowInvalid:
            pass
    rows = as_rows(split_lines(io.StringIO(text), header.delimiter))
    return _table([row.cells for row in rows], header.cells, indices)


def _table(lines: list[list[str]], header: list[str], indices: list[int]) -> Any:
    import pyarrow

    width = max(index for index, cell in enumerate(header, 1) if cleaned(cell))
    payoffs = [index for index, cell in enumerate(header) if _key(cell) == "u1"]
    kept = []
    for cells in lines:
        if len(cells) == 1 and (cells[0].startswith(("#", "*", "```")) or ":" in cells[0]):
            continue
        if len(cells) > width:
            # Its payoffs may have shifted, as an unquoted decimal comma would make them.
            cells = cells[:width]
            cells[payoffs[0]] = "a line with too many cells"
        kept.append(cells + [""] * (width - len(cells)))
    columns = [
        pyarrow.array([cells[index] for cells in kept], pyarrow.string()) for index in indices
    ]
    return pyarrow.table(columns, names=list(map(str, indices)))
