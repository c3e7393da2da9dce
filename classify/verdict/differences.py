"""Differences of payoffs that cancel almost or entirely, found exactly for a whole stack.

A long float stands for a decimal of up to 17 digits, and a game's decimals over one power of ten
can overflow a machine word. But integers wrap around, so a sum of them is still right if the sum
itself is small. Floats tell which sums are small, and are accurate enough for all the others.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.games.numbers import Exacts, Floats
from classify.verdict.rounding import CLEAR

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]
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


def _halves(values: Floats) -> tuple[Floats, Floats]:
    """Veltkamp's split into two floats of 26 bits, whose products are exact."""
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high


def shortest_digits(sizes: Floats) -> tuple[Integers, Integers, Flags]:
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
    """`subtract` applied to the decimals that floats stand for, and for which games it is right."""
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
