"""Arithmetic on eight games, or eight orbits, at once.

A helper written with `+ - * /`, `abs`, `larger` and `smaller` runs on one game when its work
arrays hold floats, and on eight, as SIMD vectors, when they hold lanes. Each lane sees exactly
the operations that a lone float would. `lane_types` teaches Numba the functions below.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.compiled.kernel import inlined, kernel_without_allocation, read_only

WIDTH = 8
_LANES = np.dtype([("lanes", np.float64, WIDTH)])
# Eight games of more numbers than this would fall out of the cache.
_MOST_WIDE_NUMBERS = 2**16
# NumPy works on this many floats in the time that it takes to interpret one operation.
FLOATS_AN_OPERATION = 400
_NUMPY_BLOCK = 8192


def larger(first: Any, second: Any) -> Any:
    if isinstance(greater := first > second, np.ndarray):
        return np.maximum(first, second)
    return first if greater else second


def smaller(first: Any, second: Any) -> Any:
    if isinstance(less := first < second, np.ndarray):
        return np.minimum(first, second)
    return first if less else second


def where_greater(first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    if isinstance(greater := first > second, np.ndarray):
        return np.where(greater, then, otherwise)
    return then if greater else otherwise


def any_greater(first: Any, second: Any) -> Any:
    """Whether `first` is the greater in some lane, which ends a loop that lanes share."""
    return first > second


def multiply_add(first: Any, second: Any, third: Any) -> Any:
    """On lanes the product may go unrounded, so no error bound of a proof may rely on this."""
    return first * second + third


def square_root(value: Any) -> Any:
    return np.sqrt(value)


def power_of_two(exponent: Any) -> Any:
    """For a whole exponent from −1022 to 1023."""
    return 2.0**exponent


def binary_exponent(value: Any) -> Any:
    """⌊log₂ value⌋, for a positive value of at least 2⁻¹⁰²²."""
    return math.frexp(value)[1] - 1.0


def numbers(work: NDArray[Any]) -> NDArray[Any]:
    """Inside a kernel, a work array whose elements support arithmetic."""
    return work


def vectors(array: NDArray[Any]) -> NDArray[Any]:
    """Inside a kernel, contiguous floats whose last axis, a multiple of WIDTH, is cut into vectors.

    This speeds up one game rather than eight. Interpreted code goes on taking one float at a time.
    """
    return array


def work_array(shape: tuple[int, ...], wide: bool) -> NDArray[Any]:
    """Zeros: lanes if `wide`, otherwise floats."""
    if not wide:
        return np.zeros(shape)
    # Vectors load fastest from the start of a cache line.
    floats = np.zeros((math.prod(shape) + 1) * WIDTH)
    start = -floats.ctypes.data % _LANES.itemsize // floats.itemsize
    return floats[start : start + math.prod(shape) * WIDTH].view(_LANES).reshape(shape)


def by_lane(work: NDArray[Any]) -> NDArray[np.float64]:
    """The same memory as floats, shaped (elements, lanes), to move games in and out."""
    return work.reshape(-1, 1).view(np.float64)


def first_lane(work: NDArray[Any]) -> NDArray[np.float64]:
    """What a work array of a `LaneKernel` holds of a lone game."""
    floats = work.astype(np.float64) if work.dtype == object else work
    return by_lane(floats)[:, 0].reshape(work.shape)


def across_games(stack: NDArray[np.float64]) -> NDArray[Any]:
    """One game whose every number is a NumPy vector, with an entry for each game of a stack.

    An interpreted helper that takes no branch on its numbers then serves the whole stack. It must
    not change a number in place, as with `+=`.
    """
    rows = np.ascontiguousarray(stack.reshape(len(stack), -1).T)
    entries = np.fromiter(rows[:, 0] if len(stack) == 1 else rows, object, len(rows))
    return entries.reshape(stack.shape[1:])


def _program(work: tuple[Any, ...], constants: tuple[float, ...]) -> None:
    """Each `LaneKernel` puts its own helper in this one's place."""


@kernel_without_allocation
def _in_blocks(stack: Any, constants: Any, inlet: Any, work: Any, outlet: Any, table: Any) -> None:
    width = inlet.shape[1]
    for start in range(0, len(stack), width):
        lanes = min(width, len(stack) - start)
        for lane in range(lanes):
            for entry in range(stack.shape[1]):
                inlet[entry, lane] = stack[start + lane, entry]
        _program(work, constants)
        for row in range(len(table)):
            for lane in range(lanes):
                table[row, start + lane] = outlet[row, lane]


class LaneKernel:
    """Runs a helper `program(work, constants)` on each game of a stack.

    The program finds the game in the first work array, leaves its answers in the last, and takes
    no branch that depends on the game. So thousands of games need no compiling: NumPy does each
    operation for all of them. More are run eight at a time, and large ones one at a time.
    """

    def __init__(self, program: Callable[..., None]) -> None:
        self._program, name = program, program.__name__
        self._wide = _in_blocks.with_helpers(name, _program=program)
        self._narrow = _in_blocks.with_helpers(f"{name}_of_a_large_game", _program=program)

    def run(
        self,
        stack: NDArray[np.float64],
        shapes: Sequence[tuple[int, ...]],
        table: NDArray[np.float64],
        operations: int,
        constants: tuple[float, ...] = (),
    ) -> tuple[NDArray[Any], ...]:
        """Fill each game's column of `table` with its leading answers, and return the work arrays.

        `shapes` are those of the work arrays after the first. `operations` are one game's.
        """
        count, size = len(stack), math.prod(stack.shape[1:])
        wide = size <= _MOST_WIDE_NUMBERS
        kernel = self._wide if wide else self._narrow
        if count and kernel.is_worth_compiling(operations * (1 + count // FLOATS_AN_OPERATION)):
            work = tuple(work_array(shape, wide) for shape in (stack.shape[1:], *shapes))
            flat, inlet, outlet = read_only(stack.reshape(count, size)), work[0], work[-1]
            run = kernel.for_work(count * operations)
            run(flat, constants, by_lane(inlet), work, by_lane(outlet), table)
            return work
        work = tuple(np.zeros(shape, object) for shape in (stack.shape[1:], *shapes))
        for start in range(0, count, _NUMPY_BLOCK):
            block = slice(start, start + _NUMPY_BLOCK)
            work[0][...] = across_games(stack[block])
            with np.errstate(all="ignore"):
                self._program(work, constants)
            for row, answers in zip(table, work[-1], strict=False):
                row[block] = answers
        return work


# The exponential and the logarithm are polynomials here, so that they run on all lanes at once.
# They are good to a few roundings. They serve simulations, and no proof uses them.

# ln 2 in two parts. The first ends in zero bits, so that its whole multiples are exact.
_LN2_HEAD, _LN2_TAIL = 0.6931471803691238, 1.9082149292705877e-10
# Adding this and taking it away again rounds a float to a whole number.
_ROUNDER = 1.5 * 2.0**52
# Smaller powers count as 0, since products of them are subnormal, which is slow on many CPUs.
_LEAST_POWER = -600.0
_EXP_SERIES = tuple(1 / math.factorial(degree) for degree in range(13, -1, -1))
_ATANH_SERIES = tuple(2 / degree for degree in range(21, 0, -2))


@inlined
def _polynomial(coefficients: tuple[float, ...], value: Any) -> Any:
    total: Any = coefficients[0]
    for degree in range(1, len(coefficients)):
        total = multiply_add(total, value, coefficients[degree])
    return total


@inlined
def exp(value: Any) -> Any:
    """For values up to 700."""
    bounded = larger(value, _LEAST_POWER)
    doublings = multiply_add(bounded, 1 / math.log(2), _ROUNDER) - _ROUNDER
    rest = multiply_add(doublings, -_LN2_TAIL, multiply_add(doublings, -_LN2_HEAD, bounded))
    power = _polynomial(_EXP_SERIES, rest) * power_of_two(doublings)
    return where_greater(value, _LEAST_POWER, power, 0.0)


@inlined
def log(value: Any) -> Any:
    """For values up to 1e300. Those under 1e-300 give −∞."""
    doublings = binary_exponent(larger(value, 1e-300) * math.sqrt(2))
    near_one = value * power_of_two(0.0 - doublings)
    ratio = (near_one - 1) / (near_one + 1)
    rest = multiply_add(ratio, _polynomial(_ATANH_SERIES, ratio * ratio), doublings * _LN2_TAIL)
    return where_greater(value, 1e-300, multiply_add(doublings, _LN2_HEAD, rest), -math.inf)


@inlined
def log1p(value: Any) -> Any:
    """log(1 + value), with the digits of a small value kept."""
    rounded = 1 + value
    return log(rounded) + (value - (rounded - 1)) / rounded
