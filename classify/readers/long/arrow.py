"""Parquet and large text files as columns. Importing this module imports pyarrow."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow
import pyarrow.csv
import pyarrow.parquet
from pyarrow import compute

from classify.errors import InputError
from classify.games.numbers import Floats, as_floats, in_range, quoted
from classify.readers.long.columns import Column
from classify.readers.text.payoffs import SHORT_DECIMAL

_BATCH_LINES = 2**17
_PLAIN = r"^-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]{1,2})?$"
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parse_text(text: str, delimiter: str, width: int, indices: Sequence[int]) -> list[Any] | None:
    """Some columns of the text, or None unless every line has `width` cells."""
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


def _partition(part: Path, root: Path) -> dict[str, str]:
    """The columns that a part's folders give it, as in `game=7/part-0.parquet`."""
    folders = (unquote(name).partition("=") for name in part.relative_to(root).parts[:-1])
    return {key: "" if value == _NULL_PARTITION else value for key, sign, value in folders if sign}


def parquet_names(part: Path, root: Path) -> list[str]:
    names = pyarrow.parquet.read_schema(part).names
    return [*names, *(key for key in _partition(part, root) if key not in names)]


def parquet_batches(part: Path, root: Path, names: Sequence[str]) -> Iterator[list[Any]]:
    partition = _partition(part, root)
    with pyarrow.parquet.ParquetFile(part, buffer_size=2**20, pre_buffer=False) as file:
        stored = [name for name in file.schema_arrow.names if name in names]
        if missing := set(names) - {*stored, *partition}:
            raise InputError(f"the part {part.name} has no column {quoted(min(missing))}")
        for batch in file.iter_batches(_BATCH_LINES, columns=stored, use_threads=False):
            yield [
                batch[name] if name in stored else pyarrow.repeat(partition[name], len(batch))
                for name in names
            ]


def text_column(array: Any) -> Column:
    """Any array as text. Floats become their shortest decimals, and nulls empty cells."""
    if pyarrow.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pyarrow.types.is_float16(array.type):
        array = pyarrow.array(_widened(array), from_pandas=True)
    coded = array.dictionary_encode(null_encoding="encode")
    cells = [cell or "" for cell in coded.dictionary.cast(pyarrow.string()).to_pylist()]
    if cells.count("") > 1:
        return text_column(array.fill_null(""))
    return Column(coded.indices.to_numpy(), cells).tidied()


def has_commas(array: Any) -> bool:
    if pyarrow.types.is_floating(array.type) or pyarrow.types.is_integer(array.type):
        return False
    return bool(compute.any(compute.match_substring(array.cast(pyarrow.string()), ",")).as_py())


def payoff_column(array: Any) -> Column:
    """Payoffs that have no decimal commas, as floats wherever those are exact."""
    floats = _widened(array) if pyarrow.types.is_floating(array.type) else _plain_floats(array)
    floats = np.where(in_range(floats), floats, np.nan)
    codes = np.zeros(len(floats), dtype=np.int32)
    if not len(lines := np.flatnonzero(np.isnan(floats))):
        return Column(codes, [""], floats)
    others = text_column(array.take(lines))
    codes[lines] = others.codes
    return Column(codes, others.cells, floats)


def _widened(array: Any) -> Floats:
    floats = as_floats(array.to_numpy(zero_copy_only=False))
    assert floats is not None  # Only integers can be too long for a float.
    return floats


def _plain_floats(array: Any) -> Floats:
    """The floats that stand for the cells exactly, with NaN where that is not quick to see."""
    text = array.cast(pyarrow.string()).fill_null("")
    plain = compute.match_substring_regex(text, _PLAIN)
    floats = compute.if_else(plain, text, "nan").cast(pyarrow.float64())
    short = compute.less_equal(compute.binary_length(text), SHORT_DECIMAL)
    if not compute.all(short).as_py():
        shortest = compute.equal(floats.cast(pyarrow.string()), text)
        floats = compute.if_else(compute.or_(short, shortest), floats, np.nan)
    return np.asarray(floats.to_numpy())
