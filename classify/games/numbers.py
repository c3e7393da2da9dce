"""Exact numbers. Text is read exactly, and a float stands for its shortest decimal."""

import math
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from operator import eq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError

Array = NDArray[Any]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]
Exacts = NDArray[Any]  # Of dtype object: Python integers, or Fractions.

MAX_DIGITS = 1000
LARGEST = 1e300
SMALLEST = 1e-300
# Half the gap between floats at 1: the relative error of one rounding.
ROUNDOFF = 2.0**-53

_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(?:[eE]([+-]?\d+))?", re.ASCII)
_RATIO = re.compile(r"([+-]?\d+)\s*/\s*([+-]?\d+)", re.ASCII)
_TEN_TO_300 = 10**300
_TOO_LONG = 10**MAX_DIGITS
_OUT_OF_RANGE = "is out of range: a number must be 0 or have a magnitude from 1e-300 to 1e300"


def by_player(flat: Array, shape: Sequence[int]) -> tuple[Array, ...]:
    """Views of each player's part of the last axis."""
    return tuple(np.split(flat, np.cumsum(shape[:-1]), axis=-1))


def quoted(value: object) -> str:
    """A value for an error message, cut short."""
    text = repr(value)
    return text if len(text) <= 40 else f"{text[:37]}..."


def parse_number(text: str) -> Fraction:
    """The exact value of a decimal (`-1.5e3`) or a ratio (`2/3`), within the limits."""
    word = text.strip().replace("−", "-")
    if len(word) > MAX_DIGITS and sum(map(str.isdigit, word)) > MAX_DIGITS:
        raise InputError(f"{quoted(text)} has more than {MAX_DIGITS:,} digits")
    if decimal := _DECIMAL.fullmatch(word):
        if not decimal[1].strip("0."):
            return Fraction(0)
        # Look at the exponent first: 1e999999999 would fill the memory.
        if abs(int(decimal[2] or 0)) > 300 + MAX_DIGITS:
            raise InputError(f"{quoted(text)} {_OUT_OF_RANGE}")
        return _within_limits(Fraction(Decimal(word)), quoted(text))
    if ratio := _RATIO.fullmatch(word):
        if int(ratio[2]) == 0:
            raise InputError(f"{quoted(text)} divides by zero")
        return _within_limits(Fraction(int(ratio[1]), int(ratio[2])), quoted(text))
    raise not_a_number(text)


def not_a_number(text: str) -> InputError:
    finite = " finite" if text.lstrip("+-").lower() in ("nan", "inf", "infinity") else ""
    return InputError(f"{quoted(text)} is not a{finite} number")


def _within_limits(value: Fraction, shown: str) -> Fraction:
    top, bottom = abs(value.numerator), value.denominator
    if top < _TEN_TO_300 and bottom < _TEN_TO_300:
        return value
    if top > bottom * _TEN_TO_300 or 0 < top * _TEN_TO_300 < bottom:
        raise InputError(f"{shown} {_OUT_OF_RANGE}")
    if top >= _TOO_LONG:
        raise InputError(f"{shown} has more than {MAX_DIGITS:,} digits")
    return value


def exact(value: object) -> Fraction:
    """The number that a scalar stands for."""
    if type(value) is Fraction and type(value.numerator) is type(value.denominator) is int:
        return _within_limits(value, "the value")
    if isinstance(value, str | float | np.floating | Decimal):
        return parse_number(str(value))
    if isinstance(value, Rational):
        return _within_limits(Fraction(int(value.numerator), int(value.denominator)), "the value")
    if isinstance(value, np.bool_):
        return Fraction(int(value))
    raise InputError(f"{quoted(value)} is not a number")


def shortest_decimal(value: float) -> Fraction:
    """`exact` for a float that is known to be finite, without the limits."""
    return Fraction(Decimal(repr(float(value))))


def number_text(value: Fraction) -> str:
    """A short decimal where there is one, otherwise `p/q`."""
    if value.denominator > 1 and SMALLEST <= abs(value) <= LARGEST:
        nearest = float(value)
        if shortest_decimal(nearest) == value:
            return repr(nearest)
    return str(value)


def nearest_float(value: Fraction) -> float:
    """The nearest float, or an infinity."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def float_below(value: Fraction) -> float:
    """A float that is at most `value`, both in binary and as its shortest decimal."""
    below = min(nearest_float(value), sys.float_info.max)
    while below > -math.inf and (below > value or shortest_decimal(below) > value):
        below = math.nextafter(below, -math.inf)
    return below


def has_small_integers(array: object) -> bool:
    """Whether this is a plain array of integers that floats hold exactly."""
    if type(array) is not np.ndarray or array.dtype.kind not in "iu":
        return False
    return max(int(array.max(initial=0)), -int(array.min(initial=0))) <= 2**53


def as_floats(array: NDArray[Any]) -> Floats | None:
    """Floats that stand for the same numbers, if that is plain. Limits are not checked."""
    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind == "f" and size == 4 and array.size > 1000:
        import pyarrow

        column = pyarrow.array(array.astype(np.float32, copy=False).ravel())
        widened: Floats = column.cast(pyarrow.string()).cast(pyarrow.float64()).to_numpy()
        return widened.reshape(array.shape)
    if kind == "f" and size <= 4:
        return array.astype(str).astype(np.float64)
    if kind in "iu" and not has_small_integers(np.asarray(array)):
        return None
    if kind in "iub" or (kind == "f" and size == 8):
        return array.astype(np.float64, copy=False)
    return None


def as_array(values: object, what: str) -> NDArray[Any]:
    """An array, a DataFrame or nested lists as one array, with no number changed."""
    if np.ma.is_masked(values):
        raise InputError(f"{what}: some entries are masked, and every one is needed")
    if hasattr(values, "dtype"):
        return np.asarray(values)
    frame: Any = values
    if hasattr(frame, "itertuples") and hasattr(frame, "items"):
        if len(types := set(frame.dtypes)) == 1 and isinstance(types.pop(), np.dtype):
            return np.asarray(frame)
        # A DataFrame's columns may differ in type, and a common type would change numbers.
        values = list(zip(*(column.to_numpy() for _, column in frame.items()), strict=True))
    try:
        array = np.array(_unpacked(values), dtype=object)
        kinds = set(map(type, array.flat))
    except (ValueError, RuntimeError):  # The lists are ragged, or deeper than NumPy allows.
        kinds = {list}
    if kinds & {list, tuple, np.ndarray}:
        raise InputError(f"{what}: the rows differ in length, or are nested too deeply")
    if kinds <= {float, np.float64}:
        return array.astype(np.float64)
    if kinds <= {int, float}:
        with suppress(OverflowError):
            floats = array.astype(np.float64)
            if floats.min() > -(2**53) and floats.max() < 2**53:
                return floats
    return array


def _unpacked(values: Any) -> Any:
    """Nested lists of scalars. NumPy would turn a nested float32 array into long floats."""
    if not isinstance(values, np.ndarray | list | tuple) or getattr(values, "ndim", 1) == 0:
        return values
    if type(values) is list and set(map(type, values)) <= {int, float}:
        return values
    return [_unpacked(part) for part in values]


def in_range(floats: Floats) -> NDArray[np.bool_]:
    """Which floats are 0, or of a magnitude that a payoff may have."""
    tiny = (floats < SMALLEST) & (floats > -SMALLEST) & (floats != 0)
    return np.asarray((floats <= LARGEST) & (floats >= -LARGEST) & ~tiny)


def read_numbers(values: object, what: str) -> tuple[Floats, Exacts | None]:
    """The nearest floats, and Fractions too unless those floats stand for the numbers exactly."""
    array = as_array(values, what)
    floats = as_floats(array)
    if floats is not None and (array.dtype.kind != "f" or in_range(floats).all()):
        return floats, None
    exacts: list[Fraction] = []
    try:
        for value in array.flat:
            exacts.append(exact(str(value) if isinstance(value, str) else value))
    except InputError as error:
        index = list(map(int, np.unravel_index(len(exacts), array.shape)))
        raise InputError(f"{what}, entry {index}: {error}") from None
    nearest = [value.numerator / value.denominator for value in exacts]
    floats = np.array(nearest, dtype=np.float64).reshape(array.shape)
    if all(map(eq, exacts, map(shortest_decimal, nearest))):
        return floats, None
    return floats, np.fromiter(exacts, object, len(exacts)).reshape(array.shape)


def rounding_errors(floats: Floats) -> Floats:
    """How far each entry of a table may be from the number that it was rounded from.

    That is half a unit of its last decimal place, kept between the error of float32 and 1% of
    the largest entry, since a table of small whole numbers is not a rounded one.
    """
    largest = float(np.abs(floats).max())
    errors = np.zeros(floats.shape)
    for places in range(6, -1, -1):
        errors[np.round(floats, places) == floats] = 0.5 / 10**places
    return np.minimum(errors, largest / 100) + largest * 2.0**-23


def as_integers(floats: Floats, fractions: Exacts | None) -> tuple[Exacts, int]:
    """What `read_numbers` gave, as Python integers over one denominator."""
    if fractions is not None:
        denominator = math.lcm(*{value.denominator for value in fractions.flat})
        tops = (value.numerator * (denominator // value.denominator) for value in fractions.flat)
        return np.fromiter(tops, object, fractions.size).reshape(floats.shape), denominator
    size = np.abs(floats)
    largest = float(size.max())
    for places in range(16):
        # Two decimals of at most 15 digits never share a float.
        if largest * 10**places >= 1e15:
            break
        scaled = np.rint(floats * 10**places)
        if (scaled / 10**places == floats).all():
            return scaled.astype(np.int64).astype(object), 10**places
    places = max(0, 17 - math.floor(math.log10(size[size > 0].min())))
    ratios = (Decimal(repr(value)).as_integer_ratio() for value in map(float, floats.flat))
    unit = 10**places
    tops = (top * (unit // bottom) for top, bottom in ratios)
    return np.fromiter(tops, object, floats.size).reshape(floats.shape), unit


def as_fractions(integers: Exacts, denominator: int) -> Exacts:
    """The inverse of `as_integers`."""
    values = (Fraction(top, denominator) for top in integers.flat)
    return np.fromiter(values, object, integers.size).reshape(integers.shape)
