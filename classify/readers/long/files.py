"""Long tables in text, workbooks and Parquet, each turned into batches of columns."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.stack import Entry
from classify.games.tables.matches import Match, count_matches, estimate
from classify.readers.long.columns import Column, Lines, take
from classify.readers.long.games import games_in
from classify.readers.long.header import Layout, column_key, find_header, layout_of
from classify.readers.options import Request
from classify.readers.text.cells import BLANK, DELIMITERS, MOST_TITLES, Row, as_rows, split_lines
from classify.readers.text.files import TextFile

# Below this, importing pyarrow costs more than it saves.
_SMALL_BYTES = 2**19


def find_text_header(head: str, request: Request) -> tuple[Row, str] | None:
    """The header of a long table near the top of a text, and its delimiter."""
    lines = head.split("\n", MOST_TITLES)[:MOST_TITLES]
    for delimiter in DELIMITERS:
        rows: list[Row] = []
        for skipped, line in enumerate(lines):
            with suppress(InputError):
                rows += as_rows(split_lines([line], delimiter, skipped))
        if header := find_header(rows, request):
            return header, delimiter
    return None


def read_long_rows(rows: Sequence[Row], header: Row, request: Request) -> Iterator[Entry]:
    layout = layout_of(header.cells, request)
    lines = _columns_of(rows[rows.index(header) + 1 :], len(header.cells), layout)
    return _read(lambda count: iter([lines[:count]]), layout, None, request)


def read_long_text(
    file: TextFile, header: Row, delimiter: str, request: Request
) -> Iterator[Entry]:
    layout, width = layout_of(header.cells, request), len(header.cells)
    large = file.path.stat().st_size >= _SMALL_BYTES and delimiter != BLANK

    def batches(count: int) -> Iterator[Lines]:
        skipped, convert = header.number, _ArrowColumns(layout, commas=delimiter == ";")
        for text in _whole_records(file, header.number):
            # pyarrow would keep quotes that follow a blank, and would miss one left open.
            odd_quotes = '"' in text and (f'{delimiter} "' in text or text.count('"') % 2)
            arrays = None
            if large and not odd_quotes:
                from classify.readers.long.arrow import parse_text

                arrays = parse_text(text, delimiter, width, layout.indices[:count])
            if arrays:
                yield convert(arrays)
            else:
                rows = as_rows(split_lines(io.StringIO(text), delimiter, skipped))
                yield _columns_of(rows, width, layout)[:count]
            skipped += text.count("\n")

    return _read(batches, layout, delimiter, request)


def read_parquet(path: Path, parts: Sequence[Path], request: Request) -> Iterator[Entry]:
    """A Parquet file, or the `parts` of the folder at `path` as one table."""
    from pyarrow import ArrowException

    from classify.readers.long import arrow

    def batches(count: int) -> Iterator[Lines]:
        names, convert = [header[index] for index in layout.indices[:count]], _ArrowColumns(layout)
        for part in parts:
            yield from map(convert, arrow.parquet_batches(part, path, names))

    try:
        layout = layout_of(header := arrow.parquet_names(parts[0], path), request)
        yield from _read(batches, layout, None, request)
    except (ArrowException, UnicodeError) as error:
        raise InputError(f"is not a Parquet table that can be read: {error}") from None


class _ArrowColumns:
    """Converts batch after batch. Once a comma is seen, 1.200 may be 1200, so payoffs stay text."""

    def __init__(self, layout: Layout, commas: bool = False) -> None:
        self._first_payoff, self._commas = len(layout.names) - layout.players, commas

    def __call__(self, arrays: list[Any]) -> Lines:
        from classify.readers.long.arrow import has_commas, payoff_column, text_column

        labels, payoffs = arrays[: self._first_payoff], arrays[self._first_payoff :]
        self._commas = self._commas or any(map(has_commas, payoffs))
        convert = text_column if self._commas else payoff_column
        return [*map(text_column, labels), *map(convert, payoffs)]


def _whole_records(file: TextFile, skipped: int) -> Iterator[str]:
    """The text after so many lines, in pieces that do not end inside a quoted name."""
    pieces = file.pieces()
    text = "".join(next(pieces).split("\n", skipped)[skipped:])
    for piece in pieces:
        # An odd quote may also be a stray one, as in 12" pizza, so carry only one line over.
        cut = text.rfind("\n", 0, text.rfind('"')) + 1 if text.count('"') % 2 else len(text)
        yield text[:cut]
        text = text[cut:] + piece
    yield text


def _columns_of(rows: Iterable[Row], width: int, layout: Layout) -> Lines:
    lines = []
    for row in rows:
        cells = row.cells + [""] * (width - len(row.cells))
        if len(cells) > width:
            # Its payoffs may have shifted, as an unquoted decimal comma would make them.
            cells[layout.indices[-1]] = "a line with too many cells"
        if len(row.cells) > 1 or not _is_note(cells[0]):
            lines.append(cells)
    return [Column.of([line[index] for line in lines]).tidied() for index in layout.indices]


def _is_note(cell: str) -> bool:
    return cell.startswith(("#", "*", "```")) or ":" in cell


def _without_filler(lines: Lines, layout: Layout) -> Lines:
    """The lines but those that are blank, a note, or the header again."""
    keys, last = list(map(column_key, layout.names)), lines[-1]
    suspects = last.holds("")
    for cell in last.cells:
        if cell[:1].isalpha() and column_key(cell) == keys[-1]:
            suspects |= last.holds(cell)
    keep = ~suspects
    for line in np.flatnonzero(suspects).tolist():
        filled = list(filter(None, (column.text(line) for column in lines)))
        note = len(filled) == 1 and _is_note(filled[0])
        keep[line] = bool(filled) and not note and list(map(column_key, filled)) != keys
    return lines if keep.all() else take(lines, keep)


def _read(
    batches: Callable[[int], Iterator[Lines]],
    layout: Layout,
    delimiter: str | None,
    request: Request,
) -> Iterator[Entry]:
    """`batches(count)` goes through the table afresh, and gives its first so many columns."""
    lines = (_without_filler(batch, layout) for batch in batches(len(layout.names)))
    if layout.players:
        yield from games_in(
            lines, lambda: (batch[0] for batch in batches(1)), layout, delimiter, request
        )
        return
    matches: Counter[Match] = Counter()
    for batch in lines:
        matches.update(count_matches([(column.codes, column.cells) for column in batch]))
    table, stderr = estimate(matches, layout.names, request.warn)
    yield Game(table.values, -table.values, labels=table.labels, stderr=stderr)
