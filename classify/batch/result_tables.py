"""The Arrow table of a batch's answers, and its forms: pandas, CSV and JSON Lines.

Arrays are built from their buffers, because `pa.array` loads pandas, which takes longer than
most batches.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from classify.batch.questions import ColumnType, Schema

if TYPE_CHECKING:
    from pandas import DataFrame

# Every table carries this. It rises when a column comes, goes or changes its meaning.
FORMAT_VERSION = 2

_TEXT = pa.large_string()
_TYPES = {"text": _TEXT, "flag": pa.bool_(), "integer": pa.int64(), "float": pa.float64()}
_CATEGORY = pa.dictionary(pa.int8(), _TEXT)

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first. Such text gets
# one even if it already has some, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


@cache
def arrow_schema(schema: Schema) -> Any:
    # Without this note, the dtype that pandas gives these columns hangs on whether one is missing.
    nullable = {"flag": ("bool", "boolean"), "integer": ("int64", "Int64")}
    columns = [
        {"name": name, "field_name": name, "pandas_type": found[0], "numpy_type": found[1]}
        for name, kind in schema.types.items()
        if (found := nullable.get(str(kind))) and name != "position"
    ]
    note = json.dumps({"index_columns": [], "columns": columns})
    return pa.schema(
        [(name, _TYPES.get(str(kind), _CATEGORY)) for name, kind in schema.types.items()],
        {"format_version": str(FORMAT_VERSION), "pandas": note},
    )


def table_of(
    schema: Schema, count: int, columns: Mapping[str, Any], failed: Sequence[int] = ()
) -> Any:
    """A table from columns as `Answers` holds them. The rows `failed` get no answer."""
    arrays = []
    for name, kind in schema.types.items():
        values = columns.get(name)
        if kind != "text" and values is None:
            values = np.full(count, np.nan if kind == "float" else -1)
        if failed and name in schema.answers:
            values = np.full(count, values, object) if kind == "text" else np.array(values, float)
            values[failed] = None if kind == "text" else np.nan if kind == "float" else -1
        arrays.append(text_array(values, count) if kind == "text" else _array(values, kind))
    return pa.Table.from_arrays(arrays, schema=arrow_schema(schema))


def _array(values: Any, kind: ColumnType) -> Any:
    present = values == values if kind == "float" else values >= 0
    if kind == "flag":
        data = np.packbits(values > 0, bitorder="little")
    else:
        dtype = {"float": np.float64, "integer": np.int64}.get(str(kind), np.int8)
        data = np.ascontiguousarray(values, dtype)
    buffers = [pa.py_buffer(np.packbits(present, bitorder="little")), pa.py_buffer(data)]
    array = pa.Array.from_buffers(_TYPES.get(str(kind), pa.int8()), len(values), buffers)
    if isinstance(kind, tuple):
        return pa.DictionaryArray.from_arrays(array, _words(kind), safe=False)
    return array


def _strings(texts: Sequence[str | None]) -> Any:
    # A file's name, or a name in JSON, may hold a lone surrogate.
    encoded = [(text or "").encode(errors="backslashreplace") for text in texts]
    present = np.packbits(np.array([text is not None for text in texts], bool), bitorder="little")
    buffers = present, np.cumsum([0, *map(len, encoded)], dtype=np.int64), b"".join(encoded)
    return pa.Array.from_buffers(_TEXT, len(texts), list(map(pa.py_buffer, buffers)))


_words = cache(_strings)


def text_array(texts: Any, count: int) -> Any:
    """A column of `count` rows, from each row's text or from the one that they all share."""
    distinct = [texts] if texts is None or isinstance(texts, str) else list(dict.fromkeys(texts))
    if len(distinct) != 1:
        places = {text: place for place, text in enumerate(distinct)}
        return taken(_strings(distinct), np.fromiter(map(places.get, texts), np.int64, count))
    if count > 1000 and len(distinct[0] or "") < 256:
        return _repeated(distinct[0], 1 << (count - 1).bit_length()).slice(0, count)
    return pa.repeat(_strings(distinct)[0], count)


@lru_cache(maxsize=16)
def _repeated(text: str | None, count: int) -> Any:
    """Chunks share one array for a constant column, which then costs neither time nor memory."""
    return pa.repeat(_strings([text])[0], count)


def taken(rows: Any, indices: Any) -> Any:
    """Some rows of an array or a table."""
    return rows.take(_array(indices, "integer"))


def numbers_in(column: Any) -> Any:
    """A column of floats with NaN for what is missing, or of codes with −1."""
    array = column.indices if pa.types.is_dictionary(column.type) else column
    dtype, blank = (np.float64, np.nan) if array.type == pa.float64() else (np.int32, -1)
    array = array.cast(pa.from_numpy_dtype(dtype))
    bits, data = array.buffers()
    values = np.frombuffer(data, dtype, array.offset + len(array))
    if array.null_count:
        present = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(values), bitorder="little")
        values = np.where(present, values, dtype(blank))
    return values[array.offset :]


def conformed(table: Any, schema: Schema) -> Any:
    """A table of an older version, or with any types that hold the values, as today's table.

    Raises ValueError or NotImplementedError if a column holds what the schema does not allow.
    """
    arrays = []
    for field in arrow_schema(schema):
        held = field.name in table.column_names and table[field.name].null_count < len(table)
        values = table[field.name].combine_chunks() if held else pa.nulls(len(table))
        if words := schema.categories.get(field.name):
            values = values.cast(_TEXT)
            codes = pc.index_in(values, _words(words)).cast(pa.int8())
            if unknown := values.filter(codes.is_null()).drop_null():
                raise ValueError(f"the column {field.name} holds {unknown[0].as_py()!r}")
            values = pa.DictionaryArray.from_arrays(codes, _words(words))
        arrays.append(values.cast(field.type))
    return pa.Table.from_arrays(arrays, schema=arrow_schema(schema))


def frame_of(tables: Sequence[Any], schema: Schema) -> "DataFrame":
    import pandas as pd

    whole = pa.concat_tables(tables or [table_of(schema, 0, {})])
    frame: DataFrame = whole.to_pandas(types_mapper={_TEXT: pd.StringDtype("pyarrow", np.nan)}.get)
    return frame


def header_line(schema: Schema, form: str) -> bytes:
    """`form`, here and below, is `csv` or `jsonl`."""
    return ",".join([*schema.types, "format_version\n"]).encode() if form == "csv" else b""


def lines_of(table: Any, form: str) -> bytes:
    """The rows as text. Floats are their shortest decimals, so no digit is lost."""
    names = table.column_names
    if form == "csv":
        prefixes, missing = ["", *"," * (len(names) - 1)], ""
        cells = [_cells(table[name].chunk(0), _csv_cell, "inf") for name in names]
    else:
        prefixes, missing = [f'{"," if i else "{"}"{n}":' for i, n in enumerate(names)], "null"
        # JSON has no infinity, but a parser reads a number beyond the largest float as one.
        cells = [_cells(table[name].chunk(0), json.dumps, "1e999") for name in names]
    *starts, ending, nothing = _strings([*prefixes, _ending(form, FORMAT_VERSION), ""])
    pieces = [piece for pair in zip(starts, cells, strict=True) for piece in pair]
    lines = pc.binary_join_element_wise(
        *pieces, ending, nothing, null_handling="replace", null_replacement=missing
    )
    return bytes(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])


def _ending(form: str, version: int) -> str:
    return f",{version}\n" if form == "csv" else f',"format_version":{version}}}\n'


def _csv_cell(text: str) -> str:
    if _FORMULA.match(text):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _cells(column: Any, quoted: Callable[[str], str], infinity: str) -> Any:
    if column.type in (_TEXT, _CATEGORY):
        coded = column.dictionary_encode()
        return _strings(list(map(quoted, coded.dictionary.to_pylist()))).take(coded.indices)
    cells = column.cast(_TEXT)
    infinite = column.type == pa.float64() and pc.any(pc.is_inf(column)).as_py()
    return pc.replace_substring(cells, "inf", infinity) if infinite else cells


def is_outdated(first_line: bytes, schema: Schema, form: str) -> bool:
    """Whether a file that starts with this line was begun in format version 1."""
    if form == "csv":
        return first_line != header_line(schema, form)
    return first_line.endswith(_ending(form, 1).encode())


def updated_lines(lines: Iterable[bytes], schema: Schema, form: str) -> Iterator[bytes]:
    """The lines of such a file, with the added columns left empty in its older rows."""
    blanks = "".join("," if form == "csv" else f',"{name}":null' for name in schema.added)
    old, new = _ending(form, 1).encode(), (blanks + _ending(form, FORMAT_VERSION)).encode()
    in_quotes = False
    for number, line in enumerate(lines):
        in_quotes ^= form == "csv" and line.count(b'"') % 2 == 1
        if number == 0 and form == "csv":
            yield header_line(schema, form)
        else:
            yield line[: -len(old)] + new if line.endswith(old) and not in_quotes else line
