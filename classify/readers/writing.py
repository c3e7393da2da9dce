"""Writing a generated data set, a stack at a time, in the formats that can be read back."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np

from classify.errors import OptionError, whole_number
from classify.files import GAMES, GENERATED_MARK, PathLike
from classify.games.generators import Generated
from classify.games.numbers import Floats
from classify.readers.arrays import could_be_game, games_a_stack


def write_generated(
    games: Generated, path: PathLike, advance: Callable[[int], None] = lambda _: None
) -> None:
    """Write the games in the format that the suffix names. `advance` hears of each stack's size."""
    suffix = Path(path).suffix.lower()
    shape = (whole_number("the count", games.count, least=1), len(games.shape), *games.shape)
    if suffix == ".npy" and could_be_game(shape):
        raise OptionError(f"cannot write {path}: the shape {shape} could be one game; use .npz")

    def stacks() -> Iterator[Floats]:
        step = games_a_stack(games.shape)
        for start in range(0, games.count, step):
            yield (stack := games.payoffs(start, start + step))
            advance(len(stack))

    # These two formats have no room for the mark, and so may replace only an identical file.
    if suffix not in (".npy", ".csv"):
        GAMES.check(path)
    with GAMES.writing(path) as draft, draft.open("wb") as stream:
        if suffix == ".npy":
            _write_npy(stream, shape, stacks())
        elif suffix == ".npz":
            with zipfile.ZipFile(stream, "w") as archive:
                archive.comment = GENERATED_MARK.encode()
                # A ZipInfo has a fixed date, so one seed gives the same bytes.
                with archive.open(zipfile.ZipInfo("games.npy"), "w", force_zip64=True) as member:
                    _write_npy(member, shape, stacks())
        elif suffix in (".json", ".jsonl"):
            _write_json(stream, stacks(), listed=suffix == ".json")
        else:
            _write_table(stream, _long_tables(stacks()), text=suffix == ".csv")


def _write_npy(stream: IO[bytes], shape: tuple[int, ...], stacks: Iterable[Floats]) -> None:
    header = {"descr": np.dtype(np.float64).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    for stack in stacks:
        stream.write(stack.reshape(-1).view(np.uint8).data)


def _write_json(stream: IO[bytes], stacks: Iterable[Floats], listed: bool) -> None:
    mark, before = {"note": GENERATED_MARK}, "[\n" * listed
    for stack in stacks:
        for payoffs in stack.astype(np.int64) if (stack == np.rint(stack)).all() else stack:
            stream.write((before + json.dumps({**mark, "payoffs": payoffs.tolist()})).encode())
            mark, before = {}, ",\n" if listed else "\n"
    stream.write(b"\n]\n" if listed else b"\n")


def _long_tables(stacks: Iterable[Floats]) -> Iterator[Any]:
    """Games are named by their position, from 0; strategies are numbered from 1."""
    import pyarrow

    done = 0
    for stack in stacks:
        count, players, *shape = stack.shape
        game, *strategies = np.indices((count, *shape)).reshape(players + 1, -1)
        columns: dict[str, Any] = {"game": game + done}
        columns |= {f"s{i + 1}": strategies[i] + 1 for i in range(players)}
        columns |= {f"u{i + 1}": stack[:, i].ravel() for i in range(players)}
        yield pyarrow.table(columns)
        done += count


def _write_table(stream: IO[bytes], tables: Iterator[Any], text: bool) -> None:
    from pyarrow import csv, parquet

    first = next(tables)
    if text:
        stream.write(",".join(first.column_names).encode() + b"\n")
        options = csv.WriteOptions(include_header=False)
        writer = csv.CSVWriter(stream, first.schema, write_options=options)
    else:
        repeating = [name for name in first.column_names if not name.startswith("u")]
        writer = parquet.ParquetWriter(stream, first.schema, use_dictionary=repeating)
        writer.add_key_value_metadata({"note": GENERATED_MARK})
    with writer:
        for table in chain([first], tables):
            writer.write_table(table)
