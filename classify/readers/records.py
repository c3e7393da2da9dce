"""Tables of records in text, sheets, Parquet, JSON and PGN. Every format ends in `_items`."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.labelled import Column, Lines, loosely, take
from classify.games.matches import check_order, match_meetings
from classify.games.numbers import as_floats, in_range, quoted
from classify.readers.cross_tables import rates_of_pairs
from classify.readers.folders import parts_of
from classify.readers.kinds import Item, Layout, Request, column_key, layout_of
from classify.readers.long_tables import games_in, matrices_in, with_numbers
from classify.readers.notation import SHORT_DECIMAL
from classify.readers.text_tables import BLANK, DELIMITERS, MOST_TITLES, Row, TextFile, split_rows
from classify.stopping import stop_if_abandoned

# Below this, importing pyarrow costs more than it saves.
_SMALL_BYTES = 2**19
_BATCH_LINES = 2**17
_BATCH_RECORDS, _SAMPLE_RECORDS = 2**14, 1000
_PLAIN = r"^-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]{1,2})?$"
# A PGN tag, or else a line of moves.
_PGN_LINE = re.compile(
    r'\[(\w+)[ \t]+"((?:[^"\n]|"(?![ \t]*\]))*)"[ \t]*\]|\{[^{}]*\}|[^\s[][^\n{]*'
)


def _items(
    batches: Callable[[int], Iterator[Lines]],
    layout: Layout,
    delimiter: str | None,
    request: Request,
) -> Iterator[Item]:
    """`batches(count)` goes through the table afresh, and gives its first so many columns."""
    lines = (_without_filler(batch, layout) for batch in batches(len(layout.names)))
    if layout.holds in ("profile", "entry"):
        games = games_in(lines, lambda: (batch[0] for batch in batches(1)), layout, delimiter)
        yield from games if layout.holds == "profile" else matrices_in(games)
    elif layout.holds == "win-rates":
        check_order(layout.names)
        yield rates_of_pairs(lines, delimiter)
    else:
        numeric = (batch for batch, _ in with_numbers(lines, layout.numbers, delimiter))
        counted = layout.holds == "win-counts"
        meetings = match_meetings(numeric, layout.names, request.options.scores, counted)
        yield Game._of_meetings(meetings, request.options.unmet, None)


def _without_filler(lines: Lines, layout: Layout) -> Lines:
    """The lines but those that are blank, a note, or the header again."""
    stop_if_abandoned()
    keys, last = list(map(column_key, layout.names)), lines[-1]
    suspects = np.sum([column.holds("") for column in lines], axis=0) >= len(lines) - 1
    for cell in last.cells:
        if cell[:1].isalpha() and column_key(cell) == keys[-1]:
            suspects |= last.holds(cell)
    keep = ~suspects
    for line in np.flatnonzero(suspects).tolist():
        filled = list(filter(None, (column.text(line) for column in lines)))
        note = len(filled) == 1 and _is_note(filled[0])
        keep[line] = bool(filled) and not note and list(map(column_key, filled)) != keys
    return lines if keep.all() else take(lines, keep)


def _is_note(cell: str) -> bool:
    return cell.startswith(("#", "*", "```")) or ":" in cell


def find_header(rows: Sequence[Row], request: Request) -> Row | None:
    """The header of a table of records, if one is among the first rows."""
    rows, columns = rows[:MOST_TITLES], request.options.columns
    if request.kind == "matches" and not columns:
        return _header_of_three(rows)
    standard = [{"s1", "u1"}, {"s2", "u1", "u2"}]
    wanted = [set(map(column_key, columns)), *standard] if columns else standard
    for row in rows:
        # Telling a number from a name is quicker than spelling it loosely.
        names = row.cells if columns else [cell for cell in row.cells if cell[:1] in "sSuU"]
        if any(keys <= set(map(column_key, names)) for keys in wanted):
            return row
    return None


def _header_of_three(rows: Sequence[Row]) -> Row | None:
    """A log of just three columns needs no --columns, if its first line is not itself a match."""
    full = [row for row in rows if len(row.cells) > 2]
    if len(full) < 2 or any(len(row.cells) > 3 for row in full):
        return None
    sides = {loosely(cell) for row in full if row.cells != full[0].cells for cell in row.cells[:2]}
    return None if sides & set(map(loosely, full[0].cells)) else full[0]


def find_text_header(head: str, request: Request) -> tuple[Row, str] | None:
    """The header of a table of records near the top of a text, and its delimiter."""
    lines = head.split("\n", MOST_TITLES)[:MOST_TITLES]
    for delimiter in DELIMITERS:
        rows: list[Row] = []
        for skipped, line in enumerate(lines):
            with suppress(InputError):
                rows += split_rows([line], delimiter, skipped)
        if header := find_header(rows, request):
            return header, delimiter
    return None


def read_sheet_records(rows: Sequence[Row], header: Row, request: Request) -> Iterator[Item]:
    layout = layout_of(header.cells, request)
    lines = _columns_of(rows[rows.index(header) + 1 :], len(header.cells), layout)
    return _items(lambda count: iter([lines[:count]]), layout, None, request)


def _columns_of(rows: Iterable[Row], width: int, layout: Layout) -> Lines:
    lines = []
    for row in rows:
        cells = row.cells + [""] * (width - len(row.cells))
        if len(cells) > width:
            # Its cells may have shifted, as an unquoted decimal comma would make them.
            if not layout.named:
                raise InputError(f"line {row.number} has too many cells; does one need quotes?")
            cells[layout.indices[-1]] = "a line with too many cells"
        if len(row.cells) > 1 or not _is_note(cells[0]):
            lines.append(cells)
    return [Column.of([line[index] for line in lines]).tidied() for index in layout.indices]


def read_text_records(
    file: TextFile, header: Row, delimiter: str, request: Request
) -> Iterator[Item]:
    layout, width = layout_of(header.cells, request), len(header.cells)
    large = file.path.stat().st_size >= _SMALL_BYTES and delimiter != BLANK

    def batches(count: int) -> Iterator[Lines]:
        skipped, convert = header.number, large and _from_arrow(layout, delimiter == ";")
        for text in _whole_records(file, header.number):
            # pyarrow would keep quotes that follow a blank, and would miss one left open.
            odd_quotes = '"' in text and (f'{delimiter} "' in text or text.count('"') % 2)
            indices = layout.indices[:count]
            if convert and not odd_quotes and (arrays := _parsed(text, delimiter, width, indices)):
                yield convert(arrays)
            else:
                rows = split_rows(io.StringIO(text), delimiter, skipped)
                yield _columns_of(rows, width, layout)[:count]
            skipped += text.count("\n")

    return _items(batches, layout, delimiter, request)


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


def _parsed(text: str, delimiter: str, width: int, indices: Sequence[int]) -> list[Any] | None:
    """Some columns of the text, or None unless every line has `width` cells."""
    import pyarrow.csv

    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.py_buffer(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**25),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pyarrow.string()),
                include_columns=[names[index] for index in set(indices)],
            ),
        )
    except pyarrow.ArrowInvalid:
        return None
    return [table[names[index]].combine_chunks() for index in indices]


def read_parquet(path: Path, request: Request) -> Iterator[Item]:
    """A Parquet file, or the parts in a folder as one table."""
    import pyarrow.parquet

    def batches(count: int) -> Iterator[Lines]:
        names, convert = [header[index] for index in layout.indices[:count]], _from_arrow(layout)
        for part, keys in parts.items():
            with pyarrow.parquet.ParquetFile(part, buffer_size=2**20, pre_buffer=False) as file:
                stored = [name for name in file.schema_arrow.names if name in names]
                if missing := set(names) - {*stored, *keys}:
                    raise InputError(f"the part {part.name} has no column {quoted(min(missing))}")
                for batch in file.iter_batches(_BATCH_LINES, columns=stored, use_threads=False):
                    own = {key: pyarrow.repeat(keys[key] or "", len(batch)) for key in keys}
                    yield convert([batch[name] if name in stored else own[name] for name in names])

    try:
        parts = _partitions(path) if path.is_dir() else {path: {}}
        first, keys = next(iter(parts.items()))
        header = list(dict.fromkeys([*pyarrow.parquet.read_schema(first).names, *keys]))
        layout = layout_of(header, request)
        yield from _items(batches, layout, None, request)
    except (pyarrow.ArrowException, UnicodeError) as error:
        raise InputError(f"is not a Parquet table that can be read: {error}") from None


def _partitions(folder: Path) -> dict[Path, dict[str, str | None]]:
    """Each part, with the columns that its folders give it, as in `game=7/part-0.parquet`."""
    from pyarrow import dataset, schema, string

    parts = {part: part.relative_to(folder).as_posix() for part in parts_of(folder)}
    found = dataset.dataset(folder, format="parquet", partitioning="hive").partitioning
    keys = [name for name in found.schema.names if f"{name}=" in next(iter(parts.values()))]
    # As text, so that the game 007 keeps its name.
    hive = dataset.HivePartitioning(schema(dict.fromkeys(keys, string())))
    return {part: dataset.get_partition_keys(hive.parse(place)) for part, place in parts.items()}


def read_objects(records: Callable[[], Iterator[Any]], request: Request) -> Iterator[Item]:
    """JSON objects or PGN tags, one a record. `records()` goes through them afresh."""
    sample = islice(records(), _SAMPLE_RECORDS)
    paths = list(dict.fromkeys(path for record in sample for path in _paths(record)))
    layout = layout_of([".".join(map(str, path)) for path in paths], request)

    def batches(count: int) -> Iterator[Lines]:
        chosen = [paths[index] for index in layout.indices[:count]]
        lines = ([_field(record, path) for path in chosen] for record in records())
        while batch := list(islice(lines, _BATCH_RECORDS)):
            yield [Column.of(list(cells)).tidied() for cells in zip(*batch, strict=True)]

    return _items(batches, layout, None, request)


def _paths(value: Any, depth: int = 4) -> Iterator[tuple[Any, ...]]:
    """The keys that lead to each value. A nested one is the column `score.final.0`."""
    if not isinstance(value, dict | list):
        yield ()
    elif depth and (isinstance(value, dict) or len(value) == 2):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from ((key, *path) for path in _paths(inner, depth - 1))


def _field(value: Any, path: tuple[Any, ...]) -> str:
    try:
        for key in path:
            value = value[key] if isinstance(value, dict | list) else None
    except (LookupError, TypeError):
        return ""
    return "" if value is None else json_text(value)


def json_text(value: object) -> str:
    """JSON can spell half a surrogate pair, which no output could hold."""
    return str(value).encode(errors="replace").decode()


def pgn_tags(file: TextFile) -> Iterator[dict[str, str]]:
    """Each game's tags. A question mark is how PGN leaves one empty."""
    tags: dict[str, str] = {}
    for text in file.pieces():
        for name, value in _PGN_LINE.findall(text):
            if tags and (not name or name in tags):
                yield tags
                tags = {}
            if name:
                tags[name] = "" if value == "?" else value.replace('\\"', '"')
    if tags:
        yield tags


def _from_arrow(layout: Layout, commas: bool = False) -> Callable[[list[Any]], Lines]:
    """Converts batch after batch. Once a comma is seen, 1.200 may be 1200, so numbers stay text."""
    from pyarrow import compute, string, types

    labels = len(layout.names) - layout.numbers
    # Points recur, unlike payoffs, so it is quickest to read each distinct one once.
    as_text = commas or layout.holds in ("matches", "win-counts")

    def convert(arrays: list[Any]) -> Lines:
        nonlocal as_text
        texts = (a.cast(string()) for a in arrays[labels:] if not types.is_primitive(a.type))
        as_text = as_text or any(compute.match_substring(each, ",").true_count for each in texts)
        numbers = map(_text_column if as_text else _number_column, arrays[labels:])
        return [*map(_text_column, arrays[:labels]), *numbers]

    return convert


def _text_column(array: Any) -> Column:
    """Any array as text. Floats become their shortest decimals, and nulls empty cells."""
    import pyarrow

    if pyarrow.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pyarrow.types.is_float16(array.type):
        array = pyarrow.array(as_floats(array.to_numpy(zero_copy_only=False)), from_pandas=True)
    coded = array.dictionary_encode(null_encoding="encode")
    cells = [cell or "" for cell in coded.dictionary.cast(pyarrow.string()).to_pylist()]
    if cells.count("") > 1:
        return _text_column(array.fill_null(""))
    return Column(coded.indices.to_numpy(), cells).tidied()


def _number_column(array: Any) -> Column:
    """Payoffs that have no decimal commas, as floats wherever those are exact."""
    from pyarrow import compute, float64, string, types

    if types.is_floating(array.type):
        floats: Any = as_floats(array.to_numpy(zero_copy_only=False))
    else:
        text = array.cast(string()).fill_null("")
        parsed = compute.if_else(compute.match_substring_regex(text, _PLAIN), text, "nan")
        parsed = parsed.cast(float64())
        exact = compute.less_equal(compute.binary_length(text), SHORT_DECIMAL)
        if exact.false_count:
            exact = compute.or_(exact, compute.equal(parsed.cast(string()), text))
        floats = compute.if_else(exact, parsed, np.nan).to_numpy()
    floats = np.where(in_range(floats), floats, np.nan)
    codes = np.zeros(len(floats), dtype=np.int32)
    others = _text_column(array.filter(unread := np.isnan(floats)))
    codes[unread] = others.codes
    return Column(codes, others.cells or [""], floats)
