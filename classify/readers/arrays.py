"""Games in .npy and .npz files, read a block at a time and never unpickled."""

import io
import lzma
import shutil
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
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
from classify.readers.kinds import Item, Matrices, Request, paired, paired_games
from classify.readers.notation import at

_HEADER_BYTES = 2**14
ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    UnicodeError,
)
# 4 MB of float64.
_STACK_PAYOFFS = 2**19
_KEYS = "A and B (matrices or stacks), payoffs (one game) or games (a stack)"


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
        if self._dtype.hasobject:
            raise InputError("holds pickled objects, which are never loaded; save numbers instead")
        if self._dtype.kind not in "biuf":
            raise InputError(f"holds values of type {self._dtype}, not real numbers")
        if min(self.shape, default=0) < 1:
            raise InputError(f"holds no payoffs: its shape is {self.shape}")
        stream.seek(head.tell())
        needed, held = prod(self.shape) * self._dtype.itemsize, size - stream.tell()
        if held != needed:
            raise InputError(
                f"an array shaped {self.shape} needs {needed:,} bytes, but there are {held:,}"
            )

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
                values = self._read(min(length, count - start) * prod(rest))
                yield values.reshape(-1, *rest)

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


def could_be_stack(shape: Sequence[int]) -> bool:
    return len(shape) >= 4 and shape[1] == len(shape) - 2


def read_npy(path: Path, request: Request) -> Iterator[Item]:
    with path.open("rb") as stream:
        yield from _by_shape(StoredArray(stream, path.stat().st_size), request)


def read_npz(path: Path, request: Request) -> Iterator[Item]:
    try:
        with zipfile.ZipFile(path) as archive, ExitStack() as streams:
            members = archive.infolist()
            keys = [member.filename.removesuffix(".npy") for member in members]
            lowered = [key.lower() for key in keys]

            def stored(key: str) -> StoredArray:
                member = members[lowered.index(key)]
                with at(f"key {keys[lowered.index(key)]}"):
                    stream = streams.enter_context(archive.open(member))
                    return StoredArray(stream, member.file_size)

            yield from _by_key(keys, stored, request)
    except ARCHIVE_ERRORS as error:
        raise InputError(
            f"is not a sound .npz archive ({error}); do not trust any game read from it"
        ) from None


def _by_key(
    keys: list[str], stored: Callable[[str], StoredArray], request: Request
) -> Iterator[Item]:
    known = sorted(key for key in map(str.lower, keys) if key in ("a", "b", "payoffs", "games"))
    if known == ["a", "b"]:
        return _pair(stored("a"), stored("b"))
    if known == ["a"]:
        return _lone_matrices(stored("a"))
    if known == ["payoffs"]:
        return _game(stored("payoffs"))
    if known == ["games"]:
        return _stacks(stored("games"))
    if len(keys) == 1 and not known:
        return _by_shape(stored(keys[0].lower()), request)
    raise InputError(f"the keys must be {_KEYS}; found {quoted(keys)}")


def _by_shape(array: StoredArray, request: Request) -> Iterator[Item]:
    shape = array.shape
    if could_be_game(shape) and could_be_stack(shape):
        raise InputError(
            f"an array shaped {shape} could be one game of {shape[0]} players or {shape[0]} games "
            f"of {shape[1]}. Save it in an .npz file under the key payoffs (one game) or games"
        )
    if could_be_stack(shape):
        return _stacks(array)
    if len(shape) == 3 and not could_be_game(shape) and request.kind == "potential":
        raise InputError(
            f"an array shaped {shape} could be one potential of three players or {shape[0]} of "
            "two. Save a stack of matrices in an .npz file under the key A, or a whole game "
            "under payoffs"
        )
    if could_be_game(shape):
        if len(shape) == 3 and request.matrix_expected:
            raise InputError(
                f"an array shaped {shape} could be A and B of one game, or two lone matrices. For "
                "one game, leave out --as and --with. For two matrices, save it in an .npz file "
                "under the key A"
            )
        return _game(array)
    if len(shape) in (2, 3):
        return _lone_matrices(array)
    raise InputError(
        f"an array shaped {shape} is not a matrix, a game (players, n1, ..., nN) or a stack of "
        "games (count, players, n1, ..., nN)"
    )


def _game(array: StoredArray) -> Iterator[Item]:
    if len(array.shape) == 2:
        yield from _lone_matrices(array)
        return
    if not could_be_game(array.shape):
        raise InputError(
            f"payoffs is one game, shaped (players, n1, ..., nN), but this array is {array.shape}; "
            "a stack goes under the key games"
        )
    check_shape(array.shape[1:])
    yield Game(*array.whole())


def _stacks(array: StoredArray) -> Iterator[Item]:
    if not could_be_stack(array.shape):
        raise InputError(
            f"games is a stack, shaped (count, players, n1, ..., nN), but this array is "
            f"{array.shape}; one game goes under the key payoffs"
        )
    yield from map(Stack, array.blocks(games_a_stack(array.shape[2:])))


def _matrices_a_stack(array: StoredArray) -> int:
    if len(array.shape) not in (2, 3):
        raise InputError(f"expected a matrix or a stack of matrices; the shape is {array.shape}")
    return games_a_stack(array.shape[-2:])


def _lone_matrices(array: StoredArray) -> Iterator[Item]:
    length = _matrices_a_stack(array)
    if len(array.shape) == 2:
        yield Matrix(array.whole())
    else:
        yield from map(Matrices, array.blocks(length))


def _pair(first: StoredArray, second: StoredArray) -> Iterator[Item]:
    length = min(_matrices_a_stack(first), _matrices_a_stack(second))
    if len(first.shape) == len(second.shape) == 2:
        yield paired(Matrix(first.whole()), Matrix(second.whole()))
    elif first.shape != second.shape:
        raise InputError(f"A is shaped {first.shape}, but B is {second.shape}")
    else:
        for blocks in zip(first.blocks(length), second.blocks(length), strict=True):
            yield from paired_games(*blocks)


def games_in_array(stream: IO[bytes], archived: bool, size: int) -> int:
    """How many games an array, or an archive's largest, is likely to hold."""
    if archived:
        archive = zipfile.ZipFile(stream)
        largest = max(archive.infolist(), key=lambda member: member.file_size)
        stream, size = archive.open(largest), largest.file_size
    shape = StoredArray(stream, size).shape
    return 1 if len(shape) < 3 or could_be_game(shape) else int(shape[0])
