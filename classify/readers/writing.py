"""Writing a generated data set, a stack at a time, in the formats that can be read back."""

import json
import zipfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from classify.errors import OptionError, whole_number
from classify.files import GAMES, GENERATED_MARK, PathLike
from classify.games.generators import Generated
from classify.games.numbers import Floats
from classify.readers.arrays import could_be_game, games_a_stack

_Shape = tuple[int, ...]
_Writer = Callable[[IO[bytes], _Shape, Iterable[Floats]], None]


def write_generated(
    games: Generated, path: PathLike, advance: Callable[[int], None] = lambda _: None
) -> None:
    """Write the games in the format that the suffix names. `advance` hears of each stack's size."""
    suffix = Path(path).suffix.lower()
    if suffix not in _WRITERS:
        raise OptionError(f"cannot write {path}: the name must end in {', '.join(_WRITERS)}")
    shape = (whole_number("the count", games.count, least=1), len(games.shape), *games.shape)
    if suffix == ".npy" and could_be_game(shape):
        raise OptionError(
            f"cannot write {path}: a bare array shaped {shape} could also be one game of "
            f"{games.count} players. Write an .npz file instead"
        )

    def stacks() -> Iterator[Floats]:
        step = games_a_stack(games.shape)
        for start in range(0, games.count, step):
            yield (stack := games.payoffs(start, start + step))
            advance(len(stack))

    # These two formats have no room for the mark, and so may replace only an identical file.
    if suffix not in (".npy", ".csv"):
        GAMES.check(path)
    with GAMES.writing(path) as draft, draft.open("wb") as stream:
        _WRITERS[suffix](stream, shape, stacks())


def _write_npy(stream: IO[bytes], shape: _Shape, stacks: Iterable[Floats]) -> None:
    header = {"descr": np.dtype(np.float64).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    for stack in stacks:
        stream.write(stack.reshape(-1).view(np.uint8).data)


def _write_npz(stream: IO[bytes], shape: _Shape, stacks: Iterable[Floats]) -> None:
    # A ZipInfo has a fixed date, so one seed gives the same bytes.
    with (
        zipfile.ZipFile(stream, "w") as archive,
        archive.open(zipfile.ZipInfo("games.npy"), "w", force_zip64=True) as member,
    ):
        archive.comment = GENERATED_MARK.encode()
        _write_npy(member, shape, stacks)


def _records(stacks: Iterable[Floats]) -> Iterator[bytes]:
    mark = {"note": GENERATED_MARK}
    for stack in stacks:
        whole = (stack == np.rint(stack)).all()
        for payoffs in stack.astype(np.int64) if whole else stack:
            yield json.dumps({**mark, "payoffs": payoffs.tolist()}).encode()
            mark = {}


def _write_json_lines(stream: IO[bytes], _: _Shape, stacks: Iterable[Floats]) -> None:
    stream.writelines(record + b"\n" for record in _records(stacks))


def _write_json(stream: IO[bytes], _: _Shape, stacks: Iterable[Floats]) -> None:
    for index, record in enumerate(_records(stacks)):
        stream.write((b",\n" if index else b"[\n") + record)
    stream.write(b"\n]\n")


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


def _write_csv(stream: IO[bytes], _: _Shape, stacks: Iterable[Floats]) -> None:
    from pyarrow import csv

    for index, table in enumerate(_long_tables(stacks)):
        if not index:
            stream.write(",".join(table.column_names).encode() + b"\n")
        csv.write_csv(table, stream, csv.WriteOptions(include_header=False))


def _write_parquet(stream: IO[bytes], _: _Shape, stacks: Iterable[Floats]) -> None:
    from pyarrow import parquet

    tables = _long_tables(stacks)
    first = next(tables)
    repeating = [name for name in first.column_names if not name.startswith("u")]
    with parquet.ParquetWriter(stream, first.schema, use_dictionary=repeating) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
        writer.add_key_value_metadata({"note": GENERATED_MARK})


_WRITERS: dict[str, _Writer] = {
    ".npz": _write_npz,
    ".npy": _write_npy,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}
