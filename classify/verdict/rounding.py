"""Bounds on rounding error, and exact differences of payoffs for where those bounds are too wide.

A float payoff is within a relative ROUNDOFF of the decimal that it stands for. The constants
below hold at least a factor of 1.5 in reserve, which pays for second-order terms and for
evaluating the bounds themselves in floats. docs/mathematics.md derives them.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper
from classify.games.numbers import ROUNDOFF, SMALLEST, Array, Exacts, Flags, Floats

# Multiplying a positive result by this covers a few hundred roundings.
SAFE = 1 - 2.0**-43
# Below this share of the payoffs' size, a float result has too few correct digits to report.
CLEAR = 2.0**-22
# A second difference under this share of the payoffs' size looks like float error in the table.
FRAGILE = 1e-13
# The error of a second difference, as a share of the largest entry.
DIFFERENCE_ERROR = 24 * ROUNDOFF
# Within these sizes, products of payoffs neither overflow nor lose digits to underflow.
LEAST_SIZE, GREATEST_SIZE = 1e-40, 1e40
# Added to every bound on a product, for whatever underflows.
UNDERFLOW = 1e-200

# Takes payoffs (2, n, m, games) of any type to sums and differences of up to eight of them, in an
# array whose last axis still runs over the games.
Subtraction = Callable[[Any], Any]

# 10²² is the last power of ten that is a float, so 17 digits can be read from 10⁻⁶ up.
_MOST_PLACES = 22
_POWERS = np.array([float(10**places) for places in range(_MOST_PLACES + 1)])
_WRAPPED_POWERS = np.array([10**places % 2**64 for places in range(_MOST_PLACES + 1)], np.uint64)
_DECADES = np.array([float(f"1e{exponent}") for exponent in range(-6, 16)])
_SMALL_SUM = 2.0**61
# How near a float may come to a boundary between two decimals, in units of the 17th digit.
_DOUBT = 1e-6


@helper
def ordinary(payoff: Any) -> Any:
    """Whether a payoff is within the limits and not huge. False for NaN."""
    return (payoff == 0) | ((abs(payoff) >= SMALLEST) & (abs(payoff) <= GREATEST_SIZE))


@helper
def centring_error(rows: int, columns: int, size: Any) -> Any:
    """The error of an entry of M̃, for a matrix whose entries are at most `size`."""
    return 4 * (rows + columns + 8) * ROUNDOFF * size


@helper
def product_error(first: Any, first_error: Any, second: Any, second_error: Any) -> Any:
    """The error of a product whose factors have these sizes and errors."""
    return first * second_error + second * first_error + first_error * second_error + UNDERFLOW


@helper
def corner_error(first: Any, first_error: Any, second: Any, second_error: Any) -> Any:
    """The error of a corner value C/αβ, from the sizes and `centring_error`s of Ã and B̃."""
    return 16 * product_error(first, first_error, second, second_error)


@helper
def radius_error(rows: int, size: Any) -> Any:
    """The error of r(A ± B) from Karp's algorithm, where max |A| + max |B| is `size`."""
    return 2 * (rows * rows + 8 * rows + 8) * ROUNDOFF * size


def settled_signs(values: Floats, errors: Floats, least_sizes: Any) -> Floats:
    """The true signs, 1, −1 or 0, of values known to within `errors`; NaN where floats cannot tell.

    A true value that is not 0 is at least `least_sizes` in size, which is how a 0 is recognised.
    """
    zeros = np.where(4 * errors < least_sizes, 0.0, np.nan)
    return np.where(np.abs(values) > errors, np.sign(values), zeros)


class Scaled(NamedTuple):
    """Integers divided by `unit`, a power of two, into floats below 1 in size."""

    floats: Floats
    unit: int
    exact: bool  # Whether the floats, and sums of four of them, are free of rounding.


def scaled(integers: Exacts) -> Scaled:
    bits = largest_entry(integers).bit_length()
    unit = 1 << bits
    floats = np.fromiter((entry / unit for entry in integers.flat), np.float64, integers.size)
    return Scaled(floats.reshape(integers.shape), unit, bits <= 50)


def largest_entry(integers: Exacts) -> int:
    return int(max(integers.max(), -integers.min()))


def is_fragile(second_difference: int, size: int) -> bool:
    return 0 < second_difference * round(1 / FRAGILE) < size


def _halves(values: Floats) -> tuple[Floats, Floats]:
    """Veltkamp's split into two floats of 26 bits, whose products are exact."""
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high


def shortest_digits(sizes: Floats) -> tuple[Array, Array, Flags]:
    """The shortest decimal of each float ≥ 0, as 17 digits and their decimal places.

    The flags say where that is certain: for 0, and from 1e-6 to 1e15 but for exact ties.
    """
    decades = np.searchsorted(_DECADES, sizes, side="right")
    known = ((decades > 0) & (decades < len(_DECADES))) | (sizes == 0)
    places = np.where(decades > 0, _MOST_PLACES + 1 - decades, 0)
    powers = _POWERS[places]
    # Dekker's product: size·10^places is exactly `rounded` + `error`.
    (high, low), (power_high, power_low), rounded = _halves(sizes), _halves(powers), sizes * powers
    error = ((high * power_high - rounded) + high * power_low + low * power_high) + low * power_low
    digits = rounded.astype(np.int64) + np.rint(error).astype(np.int64)
    # What lies past the last multiple of 100, and how far a decimal may be and print as this float.
    hundreds = digits // 100 * 100
    rest, reach = (digits - hundreds) + (error - np.rint(error)), np.spacing(sizes) / 2 * powers
    chosen, doubtful = np.rint(rest), np.abs(rest - np.rint(rest)) > 0.5 - _DOUBT
    for step in (10, 100):
        nearest = np.rint(rest / step) * step
        distance = np.abs(rest - nearest)
        fits = (distance < reach) | (distance == 0)
        chosen = np.where(fits, nearest, chosen)
        tied = np.where(fits, distance > step / 2 - _DOUBT, doubtful)
        doubtful = tied | (np.abs(distance - reach) < _DOUBT)
    return hundreds + chosen.astype(np.int64), places, known & (~doubtful | (sizes == 0))


def decimal_differences(stack: Floats, subtract: Subtraction) -> tuple[Floats, Flags]:
    """`subtract` applied to the decimals that floats stand for, and for which games it is right.

    A game's decimals over one power of ten can overflow a machine word. But integers wrap around,
    so a sum of them is still right if the sum itself is small. Floats tell which sums are small,
    and are accurate enough for all the others.
    """
    payoffs, entries = np.ascontiguousarray(np.moveaxis(stack, 0, -1)), (0, 1, 2)
    digits, places, known = shortest_digits(np.abs(payoffs))
    most_places = places.max(axis=entries)
    wholes = np.where(payoffs < 0, -digits, digits)
    wholes *= _WRAPPED_POWERS.view(np.int64)[most_places - places]
    unit = _POWERS[most_places]
    # The sums that are too large to be read from integers must be large enough for floats.
    spans_little = CLEAR * np.abs(payoffs).max(axis=entries) * unit < _SMALL_SUM
    rough = subtract(payoffs)
    values = np.where(np.abs(rough) < _SMALL_SUM / unit, subtract(wholes) / unit, rough)
    return values, known.all(axis=entries) & spans_little


def fraction_differences(stack: Exacts, subtract: Subtraction) -> tuple[Floats, Flags]:
    """The same for Fractions. No common denominator is formed, since it could be huge."""
    exact = subtract(np.moveaxis(stack, 0, -1))
    values = exact.astype(np.float64)
    underflows = (np.abs(values) < 1e-100) & (exact != Fraction(0))
    return values, ~underflows.any(axis=tuple(range(values.ndim - 1)))
