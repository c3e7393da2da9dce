"""Interval arithmetic, with derivatives. Every result holds all the values that it stands for.

An interval is a midpoint and a radius, both whole numbers of units of 10⁻⁶⁰. So sums are exact,
and each operation that rounds its midpoint adds that error to its radius.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction
from math import isqrt

from .reading import dot, require

_PLACES = 60
UNIT = 10**60
_LARGEST = 10**30
# Only `_rounded` uses decimals, and always in this context, never in the thread's own.
_CONTEXT = Context(_PLACES + 10, ROUND_HALF_EVEN, Emin=-999, Emax=999, clamp=0, traps=[])


def _above(top: int, bottom: int) -> int:
    """top/bottom, rounded up."""
    return -(-top // bottom)


def _rounded(function: Callable[[Decimal], Decimal], units: int) -> int:
    """exp or ln, in units, with an error under 2 units if the result is under 10⁹ in size.

    The argument is read exactly. Python rounds both functions correctly, here to 70 digits, which
    costs under one unit. Dropping the fraction of a unit costs under one more.
    """
    return int(_CONTEXT.scaleb(function(Decimal(f"{units}e-{_PLACES}")), _PLACES))


@dataclass(slots=True)
class Interval:
    """The numbers from (mid − radius)/UNIT to (mid + radius)/UNIT."""

    mid: int
    radius: int = 0

    def is_positive(self) -> bool:
        return self.mid > self.radius

    def __add__(self, other: "Interval") -> "Interval":
        return Interval(self.mid + other.mid, self.radius + other.radius)

    def __sub__(self, other: "Interval") -> "Interval":
        return Interval(self.mid - other.mid, self.radius + other.radius)

    def __mul__(self, other: "Interval") -> "Interval":
        spread = abs(self.mid) * other.radius + self.radius * (abs(other.mid) + other.radius)
        # Each of the two divisions drops less than one unit.
        return Interval(self.mid * other.mid // UNIT, spread // UNIT + 2)

    def reciprocal(self) -> "Interval":
        """Within r of m > r, |1/t − 1/m| ≤ r/(m(m − r))."""
        require(self.is_positive(), "a divisor is not certainly positive")
        spread = _above(self.radius * UNIT**2, self.mid * (self.mid - self.radius))
        return Interval(UNIT**2 // self.mid, spread + 1)

    def exp(self) -> "Interval":
        """Within r ≤ 1 of m, |exp t − exp m| ≤ 2r·exp m."""
        require(self.radius <= UNIT and self.mid <= 20 * UNIT, "the radius is too large")
        if self.mid < -140 * UNIT:
            return Interval(0, 1)  # exp(−139) is under one unit.
        mid = _rounded(_CONTEXT.exp, self.mid)
        return Interval(mid, _above(2 * self.radius * (mid + 2), UNIT) + 2)

    def log(self) -> "Interval":
        """Within r of m > r, |ln t − ln m| ≤ r/(m − r)."""
        require(self.is_positive(), "a logarithm's argument is not certainly positive")
        spread = _above(self.radius * UNIT, self.mid - self.radius)
        return Interval(_rounded(_CONTEXT.ln, self.mid), spread + 2)


ZERO, ONE = Interval(0), Interval(UNIT)
Intervals = Sequence[Sequence[Interval]]


def enclose(value: Fraction) -> Interval:
    mid, rest = divmod(value.numerator * UNIT, value.denominator)
    require(abs(mid) <= _LARGEST * UNIT, "a number is too large")
    return Interval(mid, 1 if rest else 0)


def norm_above(rows: Intervals) -> Fraction:
    """A bound on the Frobenius norm, and so on the operator norm, of every matrix in `rows`."""
    squares = sum((abs(each.mid) + each.radius) ** 2 for row in rows for each in row)
    return Fraction(isqrt(squares) + 1, UNIT)


def inner_products(first: Intervals, second: Intervals) -> list[list[Interval]]:
    """Each row of `first` times each row of `second`, by the formula of `Interval.__mul__`."""

    def parts(row: Sequence[Interval]) -> tuple[list[int], list[int], list[int]]:
        return [x.mid for x in row], [abs(x.mid) for x in row], [x.radius for x in row]

    columns = [
        (mids, radii + [size + radius for size, radius in zip(sizes, radii, strict=True)])
        for mids, sizes, radii in map(parts, second)
    ]
    return [
        [
            Interval(dot(mids, other_mids) // UNIT, dot(sizes + radii, widths) // UNIT + 2)
            for other_mids, widths in columns
        ]
        for mids, sizes, radii in map(parts, first)
    ]


def is_positive_definite(matrix: Intervals) -> bool:
    """Whether every symmetric matrix in `matrix` is certainly positive definite.

    Elimination would magnify the radii, so they are taken out first. Mirror the lower triangle of
    the midpoints. Each matrix differs from that one by at most s in norm, where s is the norm of
    the mirrored radii. It then suffices that the midpoints less sI have positive pivots in LDLᵀ.
    """
    size = range(len(matrix))
    radii = [[Interval(matrix[max(i, j)][min(i, j)].radius) for j in size] for i in size]
    shift = Interval(int(norm_above(radii) * UNIT))
    lower = [[Interval(matrix[i][j].mid) for j in range(i + 1)] for i in size]
    for k in size:
        # A shift of the diagonal passes unchanged through the earlier eliminations.
        pivot = lower[k][k] - shift
        if not pivot.is_positive():
            return False
        inverse = pivot.reciprocal()
        for i in size[k + 1 :]:
            factor = lower[i][k] * inverse
            for j in range(k + 1, i + 1):
                lower[i][j] -= factor * lower[j][k]
    return True


@dataclass(slots=True)
class Jet:
    """A function on a box: its values, and its partial derivatives by the coordinate's index.

    A derivative that is left out is 0.
    """

    value: Interval
    slopes: dict[int, Interval]

    def __add__(self, other: "Jet") -> "Jet":
        slopes = dict(self.slopes)
        for index, slope in other.slopes.items():
            slopes[index] = slopes[index] + slope if index in slopes else slope
        return Jet(self.value + other.value, slopes)

    def __sub__(self, other: "Jet") -> "Jet":
        return self + Jet(ZERO - other.value, {i: ZERO - s for i, s in other.slopes.items()})

    def __mul__(self, other: "Jet") -> "Jet":
        return _chain(self.value * other.value, [(other.value, self), (self.value, other)])

    def reciprocal(self) -> "Jet":
        value = self.value.reciprocal()
        return _chain(value, [(ZERO - value * value, self)])

    def exp(self) -> "Jet":
        value = self.value.exp()
        return _chain(value, [(value, self)])

    def log(self) -> "Jet":
        return _chain(self.value.log(), [(self.value.reciprocal(), self)])


def _chain(value: Interval, arguments: Iterable[tuple[Interval, Jet]]) -> Jet:
    """The chain rule, given the outer function's value and its derivative in each argument."""
    slopes: dict[int, Interval] = {}
    for derivative, argument in arguments:
        for index, slope in argument.slopes.items():
            term = derivative * slope
            slopes[index] = slopes[index] + term if index in slopes else term
    return Jet(value, slopes)


def constant(value: Fraction | int) -> Jet:
    return Jet(enclose(Fraction(value)), {})


def weighted_sum(weights: Sequence[Interval], jets: Sequence[Jet]) -> Jet:
    terms = list(zip(weights, jets, strict=True))
    return _chain(sum((weight * jet.value for weight, jet in terms), ZERO), terms)
