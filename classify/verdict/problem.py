"""What is asked of a game: the region, the learning rule, and how hard to try."""

import decimal
import math
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

from classify.caching import cached_property
from classify.errors import one_of, whole_number
from classify.games.learning import ENTROPY, Regularizer, parse_regularizer
from classify.games.region import Delta, Region, parse_delta

DEFAULT_BUDGET = 10_000
# The ways to solve Eqn. (8).
SOLVERS = ("cycle", "highs", "cvxpy")

PRECISE = decimal.Context(prec=70, Emin=-(10**6), Emax=10**6)


@dataclass(frozen=True)
class Settings:
    """Checked options. A `delta` of None stands for each game's default."""

    delta: Fraction | None = None
    solver: str = "cycle"
    regularizer: Regularizer = ENTROPY
    budget: int = DEFAULT_BUDGET


def check_settings(
    delta: Delta = None,
    solver: str = "cycle",
    regularizer: str = "entropy",
    budget: int = DEFAULT_BUDGET,
) -> Settings:
    return Settings(
        parse_delta(delta),
        one_of("the solver", solver, SOLVERS),
        parse_regularizer(regularizer),
        whole_number("the budget", budget),
    )


@dataclass(frozen=True)
class Problem:
    """Settings applied to one shape.

    FTRL's C is a multiple of MWU's at the normalised weights xˢ. Those are at least
    `weight_floors[i]`, so a rate proven for MWU on `proof_region` holds for FTRL once
    multiplied by `rate_factor`. For the entropy, all three change nothing.
    """

    settings: Settings
    region: Region
    proof_region: Region
    weight_floors: tuple[Fraction, ...]
    rate_factor: Fraction

    @property
    def shape(self) -> tuple[int, ...]:
        return self.region.shape

    @property
    def delta(self) -> Fraction:
        return self.region.delta

    @property
    def is_bimatrix(self) -> bool:
        return len(self.shape) == 2

    @property
    def reduces_to_mwu(self) -> bool:
        """Whether a bound on MWU's C bounds this rule's. Under FTRL each edge of a graph has a
        factor of its own, so their sum is not a multiple of MWU's."""
        return self.power == 1 or (self.is_bimatrix and self.power > 1)

    @property
    def power(self) -> Fraction:
        return self.settings.regularizer.power

    @cached_property
    def widths(self) -> tuple[float, ...]:
        """α = nδ and β = mδ of `proof_region`, then the same with `weight_floors` for δ."""
        floors = self.proof_region.delta, self.proof_region.delta, *self.weight_floors
        return tuple(float(n * floor) for n, floor in zip(self.shape * 2, floors, strict=True))


def as_decimal(value: Fraction) -> Decimal:
    return PRECISE.divide(value.numerator, value.denominator)


def precise_power(base: Fraction, power: Fraction) -> Fraction:
    """base**power, to more than 60 digits."""
    return Fraction(PRECISE.power(as_decimal(base), as_decimal(power)))


def short_below(value: Fraction, digits: int = 15) -> Fraction:
    """A positive number, rounded down to a few significant digits."""
    context = PRECISE.copy()
    context.prec, context.rounding = digits, decimal.ROUND_FLOOR
    return Fraction(context.divide(value.numerator, value.denominator))


def surely_below(approximation: Fraction, digits: int = 15) -> Fraction:
    """A short number below one that `precise_power` helped to approximate."""
    return short_below(approximation * (1 - Fraction(1, 10**55)), digits)


def entropy_problem(region: Region, settings: Settings) -> Problem:
    floors = (region.delta,) * len(region.shape)
    return Problem(settings, region, region, floors, Fraction(1))


@lru_cache(maxsize=256)
def problem_for(shape: tuple[int, ...], settings: Settings) -> Problem:
    """Raises OptionError if δ is too large for the shape."""
    region = Region.for_shape(shape, settings.delta)
    delta, power = region.delta, settings.regularizer.power
    if power == 1:
        return entropy_problem(region, settings)
    floors = {n: 1 / (n - 1 + precise_power(1 / delta - (n - 1), power)) for n in set(shape)}
    entries = Fraction(math.prod(shape[:2]))
    return Problem(
        settings,
        region,
        Region(shape, surely_below(min(floors.values()))),
        tuple(surely_below(floors[count], 30) for count in shape),
        surely_below(precise_power(entries, 1 - power)),
    )
