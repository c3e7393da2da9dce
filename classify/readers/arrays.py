"""Games in .npy and .npz files, read a block at a time and never unpickled."""

import io
import lzma
import shutil
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from math import prod
from pathlib import Path
from typing import IO

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.labelled import Matrix
from classify.games.numbers import Array, quoted
from classify.games.shapes import check_shape
from classify.games.stack import Stack
from classify.readers.kinds import Item, Matrices, Request, paired_items

_HEADER_BYTES = 2**14
_DAMAGE = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, UnicodeError
# 4 MB of float64.
_STACK_PAYOFFS = 2**19
_KEYS = (
    "games holds a stack (count, players, n1, ..., nN), payoffs one game (players, n1, ..., nN), "
    "and A and B matrices (n, m) or (count, n, m)"
)


class StoredArray:
    """An array whose header has been read from a stream of `size` bytes.

    `np.load` cannot map a member of an archive, and a map of a whole file would hold on to every
    page that was read. So an array in C order is read as a stream.
    """

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self._stream = stream
        formats = np.lib.format
        try:
            # NumPy would read as long a header as the file claims.
            head = io.BytesIO(stream.read(_HEADER_BYTES))
            major, _ = formats.read_magic(head)
            read = formats.read_array_header_1_0 if major == 1 else formats.read_array_header_2_0
            self.shape, self._fortran, self._dtype = read(head)
        except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError):
            raise InputError("is not a NumPy array: its header cannot be read") from None
        if self._dtype.kind not in "biuf":
            raise InputError(f"holds values of type {self._dtype}, not real numbers")
        if min(self.shape, default=0) < 1:
            raise InputError(f"holds no payoffs: its shape is {self.shape}")
        stream.seek(head.tell())
        needed, held = prod(self.shape) * self._dtype.itemsize, size - stream.tell()
        if held != needed:
            raise InputError(f"shape {self.shape} needs {needed:,} bytes, but there are {held:,}")

    def whole(self) -> Array:
        flat = self._read(prod(self.shape))
        return np.ascontiguousarray(flat.reshape(self.shape, order="F" if self._fortran else "C"))

    def blocks(self, length: int) -> Iterator[Array]:
        """The array in C-ordered pieces of `length` along its first axis."""
        count, *rest = self.shape
        if count <= length:
            yield self.whole()
        elif self._fortran:
            yield from self._fortran_blocks(length)
        else:
            for start in range(0, count, length):
                yield self._read(min(length, count - start) * prod(rest)).reshape(-1, *rest)

    def _read(self, count: int) -> Array:
        data = self._stream.read(count * self._dtype.itemsize)
        if len(data) < count * self._dtype.itemsize:
            raise InputError("the array is cut short")
        return np.frombuffer(data, self._dtype).astype(self._dtype.newbyteorder("="), copy=False)

    def _fortran_blocks(self, length: int) -> Iterator[Array]:
        """Each game is spread over the whole array, so the blocks are cut from a memory map."""
        with ExitStack() as files:
            stream, offset = self._stream, self._stream.tell()
            if isinstance(stream, zipfile.ZipExtFile):
                stream, offset = files.enter_context(tempfile.TemporaryFile()), 0
                shutil.copyfileobj(self._stream, stream)
            for start in range(0, self.shape[0], length):
                # A fresh map lets go of the pages that the last one touched.
                mapped = np.memmap(stream, self._dtype, "r", offset, self.shape, "F")
                yield np.ascontiguousarray(mapped[start:][:length], self._dtype.newbyteorder("="))


def games_a_stack(shape: Sequence[int]) -> int:
    """How many games of this shape to hold at a time. Refuses a shape beyond the limits."""
    check_shape(shape)
    return max(1, _STACK_PAYOFFS // (len(shape) * prod(shape)))


def could_be_game(shape: Sequence[int]) -> bool:
    return len(shape) >= 3 and shape[0] == len(shape) - 1


def read_npy(path: Path, request: Request) -> Iterator[Item]:
    with path.open("rb") as stream:
        yield from _by_shape(StoredArray(stream, path.stat().st_size), request)


def read_npz(path: Path, request: Request) -> Iterator[Item]:
    try:
        with zipfile.ZipFile(path) as archive, ExitStack() as streams:

            def stored(member: zipfile.ZipInfo) -> StoredArray:
                return StoredArray(streams.enter_context(archive.open(member)), member.file_size)

            keys = [name.lower().removesuffix(".npy") for name in archive.namelist()]
            members = dict(zip(keys, archive.infolist(), strict=True))
            known = sorted(key for key in keys if key in ("a", "b", "payoffs", "games"))
            if known == ["a", "b"]:
                first, second = stored(members["a"]), stored(members["b"])
                if first.shape != second.shape:
                    raise InputError(f"A is shaped {first.shape}, but B is {second.shape}")
                yield from paired_items(_by_key("a", first), _by_key("a", second))
            elif len(known) == 1:
                yield from _by_key(known[0], stored(members[known[0]]))
            elif len(keys) == 1:
                yield from _by_shape(stored(*members.values()), request)
            else:
                raise InputError(f"has the keys {quoted(keys)}, but {_KEYS}")
    except _DAMAGE as error:
        raise InputError(
            f"is not a sound .npz archive ({error}); do not trust any game read from it"
        ) from None


def _by_shape(array: StoredArray, request: Request) -> Iterator[Item]:
    shape = array.shape
    stack, game = could_be_game(shape[1:]), could_be_game(shape)
    if len(shape) == 3 and (request.matrix_expected if game else request.kind == "potential"):
        doubt = "one game, or two lone matrices" if game else "one potential, or a stack of them"
    elif game and stack:
        doubt = f"one game of {shape[0]} players or {shape[0]} games of {shape[1]}"
    else:
        return _by_key("games" if stack else "payoffs" if game else "a", array)
    raise InputError(f"an array shaped {shape} could be {doubt}. Save it as .npz, where {_KEYS}")


def _by_key(key: str, array: StoredArray) -> Iterator[Item]:
    shape = array.shape
    if key == "games" and could_be_game(shape[1:]):
        yield from map(Stack, array.blocks(games_a_stack(shape[2:])))
    elif key == "payoffs" and could_be_game(shape):
        check_shape(shape[1:])
        yield Game(*array.whole())
    elif key == "a" and len(shape) == 3:
        yield from map(Matrices, array.blocks(games_a_stack(shape[1:])))
    elif key in ("a", "payoffs") and len(shape) == 2:
        check_shape(shape)
        yield Matrix(array.whole())
    else:
        raise InputError(f"an array shaped {shape} does not fit. In an .npz file, {_KEYS}")


def games_in_array(stream: IO[bytes], archived: bool, size: int) -> int:
    """How many games an array, or an archive's largest, is likely to hold."""
    if archived:
        archive = zipfile.ZipFile(stream)
        largest = max(archive.infolist(), key=lambda member: member.file_size)
        stream, size = archive.open(largest), largest.file_size
    shape = StoredArray(stream, size).shape
    return 1 if len(shape) < 3 or could_be_game(shape) else int(shape[0])
