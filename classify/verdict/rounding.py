"""Bounds on rounding error, and the step from exact integers to well-scaled floats.

A float payoff is within a relative ROUNDOFF of the decimal that it stands for. The constants
below hold at least a factor of 1.5 in reserve, which pays for second-order terms and for
evaluating the bounds themselves in floats. docs/mathematics.md derives them.
"""

from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper
from classify.games.numbers import ROUNDOFF, SMALLEST, Exacts, Floats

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
