"""Numbers and intervals as text, from their base-10 logarithms, however small they are."""

import math
from decimal import (
    MAX_EMAX,
    MIN_EMIN,
    ROUND_CEILING,
    ROUND_FLOOR,
    ROUND_HALF_EVEN,
    Context,
    Decimal,
)


def power_text(log10: float, rounding: str = ROUND_HALF_EVEN) -> str:
    """10**log10 to three digits, or to as many as tell it from 1."""
    if log10 in (-math.inf, 0):
        return "1" if log10 == 0 else "0"
    digits = 3 if log10 > 0 else max(3, 1 - math.floor(math.log10(-log10)))
    # The first rounding removes the logarithm's noise, which the second would turn into a digit.
    value = Context(13, Emin=MIN_EMIN, Emax=MAX_EMAX).power(10, Decimal(log10))
    value = Context(digits, rounding, MIN_EMIN, MAX_EMAX).plus(value)
    return f"{value:f}" if -3 <= value.adjusted() <= 2 else f"{value:.2e}".replace("e+", "e")


def bounds_text(low: float, high: float) -> str:
    return f"{power_text(low, ROUND_FLOOR)} to {power_text(high, ROUND_CEILING)}"


def headline_text(value: float | None, high: float, collapsed: bool) -> str:
    """The estimate, or where none can be trusted, its upper bound."""
    if value is None or math.isnan(value) or collapsed:
        return f"< {power_text(high, ROUND_CEILING)}"
    return power_text(value)
