"""One array in NumPy's .npy format, read a block at a time and never unpickled.

`np.load` cannot map a member of an archive, and a map of a whole file would hold on to every
page that was read. So an array in C order is read as a stream.
"""

import io
import shutil
import tempfile
import tokenize
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from math import prod
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError

_HEADER_BYTES = 2**14
_MAPPED_BYTES = 2**24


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
        flat = self._read(prod(self.shape))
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
                values = self._read(min(length, count - start) * prod(rest))
                yield values.reshape(-1, *rest)

    def _read(self, count: int) -> NDArray[Any]:
        data = self._stream.read(count * self._dtype.itemsize)
        if len(data) < count * self._dtype.itemsize:
            raise InputError("the array is cut short")
        return np.frombuffer(data, self._dtype).astype(self._dtype.newbyteorder("="), copy=False)

    def _fortran_blocks(self, length: int) -> Iterator[NDArray[Any]]:
        """Each game is spread over the whole array, so the blocks are cut from a memory map."""
        with ExitStack() as files:
            stream, offset = self._stream, self._stream.tell()
            if isinstance(stream, zipfile.ZipExtFile):
                stream, offset = files.enter_context(tempfile.TemporaryFile()), 0
                shutil.copyfileobj(self._stream, stream)
            count, entries = self.shape[0], prod(self.shape[1:])
            step = max(8, _MAPPED_BYTES // (count * self._dtype.itemsize))
            for start in range(0, count, length):
                block = np.empty(
                    (entries, min(length, count - start)), self._dtype.newbyteorder("=")
                )
                for first in range(0, entries, step):
                    # A fresh map lets go of the pages that the last one touched.
                    mapped = np.memmap(stream, self._dtype, "r", offset, (entries, count))
                    block[first : first + step] = mapped[
                        first : first + step, start : start + length
                    ]
                yield np.ascontiguousarray(block.reshape(*self.shape[:0:-1], -1).T)
