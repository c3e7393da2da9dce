"""One array in NumPy's .npy format, read a block at a time and never unpickled."""

import io
import shutil
import tempfile
import tokenize
from collections.abc import Iterator
from math import prod
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError

_HEADER_BYTES = 2**14
_WINDOW_BYTES = 2**25
# Below this, reading through a gap is cheaper than seeking over it.
_SEEK_BYTES = 2**14


class StoredArray:
    """An array whose header has been read from a stream of `size` bytes."""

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

    def whole(self) -> NDArray[Any]:
        flat = self._read(self._stream, prod(self.shape))
        return np.ascontiguousarray(flat.reshape(self.shape, order="F" if self._fortran else "C"))

    def blocks(self, length: int) -> Iterator[NDArray[Any]]:
        """The array in C-ordered pieces of `length` along its first axis."""
        count, *rest = self.shape
        if count <= length:
            yield self.whole()
        elif self._fortran:
            yield from self._fortran_blocks(length)
        else:
            for start in range(0, count, length):
                values = self._read(self._stream, min(length, count - start) * prod(rest))
                yield values.reshape(-1, *rest)

    def _read(self, stream: IO[bytes], count: int) -> NDArray[Any]:
        data = stream.read(count * self._dtype.itemsize)
        if len(data) < count * self._dtype.itemsize:
            raise InputError("the array is cut short")
        return np.frombuffer(data, self._dtype).astype(self._dtype.newbyteorder("="), copy=False)

    def _fortran_blocks(self, length: int) -> Iterator[NDArray[Any]]:
        """Each game is spread over the whole array, so gather a window of games at a time."""
        count, *rest = self.shape
        window = length * max(1, _WINDOW_BYTES // (length * prod(rest) * self._dtype.itemsize))
        # A member of an archive cannot seek without being read again from its start.
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self._stream, copy)
            for start in range(0, count, window):
                games = self._gather(copy, start, min(start + window, count))
                games = games.reshape(*rest[::-1], -1).T
                for first in range(0, len(games), length):
                    yield np.ascontiguousarray(games[first : first + length])

    def _gather(self, stream: IO[bytes], start: int, stop: int) -> NDArray[Any]:
        count, entries, size = self.shape[0], prod(self.shape[1:]), self._dtype.itemsize
        gathered = np.empty((entries, stop - start), self._dtype.newbyteorder("="))
        if count * size > _SEEK_BYTES:
            for entry in range(entries):
                stream.seek((entry * count + start) * size)
                gathered[entry] = self._read(stream, stop - start)
            return gathered
        stream.seek(0)
        step = _WINDOW_BYTES // (8 * count * size)
        for entry in range(0, entries, step):
            lines = self._read(stream, min(step, entries - entry) * count).reshape(-1, count)
            gathered[entry : entry + step] = lines[:, start:stop]
        return gathered
