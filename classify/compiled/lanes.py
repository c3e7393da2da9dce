"""Arithmetic on eight games at once.

A kernel written with `+ - * /`, `abs`, `larger` and `smaller` runs on one game when its work
arrays hold floats, and on eight, as SIMD vectors, when they hold lanes. Each lane sees exactly
the operations that a lone float would. `lane_types` teaches Numba the functions below.
"""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

WIDTH = 8
_LANES = np.dtype([("lanes", np.float64, WIDTH)])


def larger(first: Any, second: Any) -> Any:
    return first if first > second else second


def smaller(first: Any, second: Any) -> Any:
    return first if first < second else second


def numbers(work: NDArray[Any]) -> NDArray[Any]:
    """Inside a kernel, a work array whose elements support arithmetic."""
    return work


def work_array(shape: tuple[int, ...], wide: bool) -> NDArray[Any]:
    """Zeros: lanes if `wide`, otherwise floats."""
    if not wide:
        return np.zeros(shape)
    # Vectors load fastest from the start of a cache line.
    floats = np.zeros((prod(shape) + 1) * WIDTH)
    start = -floats.ctypes.data % _LANES.itemsize // floats.itemsize
    return floats[start : start + prod(shape) * WIDTH].view(_LANES).reshape(shape)


def by_lane(work: NDArray[Any]) -> NDArray[np.float64]:
    """The same memory as floats, shaped (elements, lanes), to move games in and out."""
    return work.reshape(-1, 1).view(np.float64)
