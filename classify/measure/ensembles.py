"""What is measured: a family, among the random games of an ensemble."""

import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from classify.errors import InputError, OptionError, one_of, whole_number
from classify.forecasting.experiments import ForecastSettings, check_forecast_settings
from classify.games.generators import Generated, check_correlation
from classify.games.learning import ENTROPY, Regularizer, parse_regularizer
from classify.games.numbers import SMALLEST, Floats, as_floats, number_text
from classify.games.region import Delta, Region, parse_delta
from classify.games.shapes import parse_shape, shape_text
from classify.verdict.decisions import RULES
from classify.verdict.problem import DEFAULT_BUDGET, Problem, Settings, problem_for
from classify.verdict.rounding import GREATEST_SIZE, ordinary

NAMES = ("uniform", "gaussian", "potential", "symmetric")
# Called with a random generator and a count, it gives payoffs (count, players, n1, ..., nN).
Draw = Callable[[np.random.Generator, int], Any]


@dataclass(frozen=True)
class Distribution:
    """One of `NAMES`, or a user's function `draw` under a name that is none of those."""

    name: str
    correlation: float = 0.0
    draw: Draw | None = field(default=None, hash=False)

    @property
    def takes_correlation(self) -> bool:
        return self.name in ("gaussian", "symmetric")

    @property
    def is_generated(self) -> bool:
        """Whether the games are those of `generate`."""
        return self.name in ("uniform", "gaussian", "potential")

    def games(self, shape: tuple[int, ...], seed: int, start: int, stop: int) -> Floats:
        """A chunk of games, (count, players, n1, ..., nN), independent of every other chunk."""
        if self.is_generated:
            # A potential game differs from the game in which all receive the potential only by
            # payoffs that no player can influence, so learning is the same in both.
            kind = "coordination" if self.name == "potential" else self.name
            return Generated(kind, shape, stop, seed, self.correlation).payoffs(start, stop)
        random, count = np.random.default_rng([start, seed]), stop - start
        if self.draw is None:
            return _symmetric_games(random, count, shape[0], self.correlation)
        call = f"the drawing function {self.name}(rng, {count})"
        return _checked_games(self.draw(random, count), (count, len(shape), *shape), call)

    def log_volume(self, shape: tuple[int, ...]) -> float | None:
        """Of the body that fractions are shares of: the cube, or the ellipsoid xᵀΣ⁻¹x ≤ 1."""
        players, profiles, rho = len(shape), math.prod(shape), self.correlation
        dimension = players * profiles
        if self.name == "uniform":
            return dimension * math.log(2)
        determinant = (1 - rho) ** (players - 1) * (1 + (players - 1) * rho)
        if self.name != "gaussian" or determinant <= 0:
            return None
        ball = dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2 + 1)
        return ball + profiles / 2 * math.log(determinant)

    def fitted(self, shape: tuple[int, ...], correlation: object) -> "Distribution":
        """This distribution with a user's correlation. Raises OptionError if either is amiss."""
        if self.name == "symmetric" and (len(shape) != 2 or shape[0] != shape[1]):
            raise OptionError(
                f"symmetric games have two players and a square shape; got {shape_text(shape)}"
            )
        checked = check_correlation(correlation, "gaussian", len(shape))
        if checked and not self.takes_correlation:
            raise OptionError(
                f"a correlation needs gaussian or symmetric games, not {self.name} ones"
            )
        # Adding 0 turns −0.0 into 0.0, so that tables show one spelling.
        return Distribution(self.name, checked + 0.0, self.draw)


def _parse_distribution(given: str | Draw, taken: Collection[str] = ()) -> Distribution:
    """A function is named as in Python, with a number added if that name is taken."""
    if not callable(given):
        return Distribution(one_of("the distribution", given, NAMES))
    function = given.func if isinstance(given, partial) else given
    # Letters and digits alone mean nothing to Markdown, matplotlib or a spreadsheet.
    words = re.findall(r"[^\W_]+", str(getattr(function, "__name__", type(function).__name__)))
    name = stem = "_".join(words) or "function"
    number = 1
    while name in NAMES or name in taken:
        number += 1
        name = f"{stem}_{number}"
    return Distribution(name, draw=given)


def _symmetric_games(random: np.random.Generator, count: int, size: int, rho: float) -> Floats:
    """(A, Aᵀ), where A mixes a Gaussian matrix with its transpose.

    A diagonal entry is its own mirror image and has variance 1 + ρ, so ρ = −1 is zero-sum.
    """
    normal = random.standard_normal((count, size, size))
    alike, opposed = math.sqrt(1 + rho), math.sqrt(1 - rho)
    matrices = (alike + opposed) / 2 * normal + (alike - opposed) / 2 * normal.swapaxes(1, 2)
    return np.stack([matrices, matrices.swapaxes(1, 2)], axis=1)


def _checked_games(drawn: Any, expected: tuple[int, ...], call: str) -> Floats:
    wanted = f"{call} must return an array shaped {expected}: games, players, then strategies"
    try:
        array = np.asarray(drawn)
    except ValueError:
        raise InputError(f"{wanted}; it returned parts of unequal shapes") from None
    if array.shape != expected:
        found = f"the shape {array.shape}" if array.ndim else type(drawn).__name__
        raise InputError(f"{wanted}; it returned {found}")
    if np.ma.is_masked(drawn):
        raise InputError(f"{call} returned masked payoffs, and every one is needed")
    games = as_floats(array)
    if games is None:
        raise InputError(
            f"{call} must return floats, or whole numbers up to 2**53; it returned {array.dtype}"
        )
    if not (usable := ordinary(games)).all():
        raise InputError(
            f"{call} returned the payoff {games[~usable][0]}; each must be 0 or a finite number "
            f"from {SMALLEST:.0e} to {GREATEST_SIZE:.0e} in size"
        )
    # A copy, since the function may hand out the same buffer again.
    return np.array(games, order="C")


# Families of games by what `certify` proves of them, and by what `forecast` does.
VERDICT_FAMILIES = ("domination", "lp", "paper", "chaotic")
OUTLOOK_FAMILIES = ("converges", "can-converge", "never-converges")
FAMILIES = VERDICT_FAMILIES + OUTLOOK_FAMILIES
# Two more sets, which only studies ask for: the games that pass both tests, and the LP test alone.
BOTH, LP_ONLY = "both", "lp-only"
SETTINGS: list[str] = ["shape", "distribution", "correlation", "delta", "rule", "regularizer"]
# The correlation and the regularizer that go without saying.
UNSPOKEN = (0, "entropy")


class CellLaw(NamedTuple):
    """Uniform on the square [−1, 1]² if `cube`, otherwise standard normal with this correlation."""

    cube: bool
    correlation: float


@dataclass(frozen=True)
class Ensemble:
    """Random games of one shape, with the learners and the region that the families are about."""

    distribution: Distribution
    region: Region
    rule: str
    regularizer: Regularizer
    budget: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.region.shape

    @property
    def is_bimatrix(self) -> bool:
        return len(self.shape) == 2

    @property
    def problem(self) -> Problem:
        """What `certify` is asked of each game."""
        settings = Settings(self.region.delta, regularizer=self.regularizer, budget=self.budget)
        return problem_for(self.shape, settings)

    def forecast_settings(self, starts: int = 0, seed: int = 0) -> ForecastSettings:
        """What `forecast` is asked of each game. The step size is left at its default."""
        return check_forecast_settings(
            self.rule, self.regularizer.name, starts=starts, seed=seed, budget=self.budget
        )

    def why_not(self, family: str) -> str | None:
        """Why a family is not defined here, or None if it is."""
        if family in ("domination", "lp", "paper") and not self.is_bimatrix:
            return (
                f"the family {family} is for two players; "
                f"{shape_text(self.shape)} games have the family chaotic, and the outlooks"
            )
        if family in ("lp", "paper") and self.regularizer != ENTROPY:
            return (
                f"the family {family} needs the LP test, which is proven only for the entropy; "
                f"{self.regularizer.name} has the families domination and chaotic"
            )
        return None

    def columns(self, family: str | None = None) -> dict[str, Any]:
        """The settings as a table holds them. An outlook has no δ."""
        return {
            "shape": shape_text(self.shape),
            "distribution": self.distribution.name,
            "correlation": self.distribution.correlation,
            "delta": None if family in OUTLOOK_FAMILIES else number_text(self.region.delta),
            "rule": self.rule,
            "regularizer": self.regularizer.name,
        }

    # The rare-event estimators draw games for MWU, with no more rows than columns. The next three
    # members translate: transposing both matrices keeps every family, and B ↦ −B swaps the rules.
    @property
    def sorted_shape(self) -> tuple[int, int]:
        return min(self.shape), max(self.shape)

    @property
    def law(self) -> CellLaw:
        sign = 1 if self.rule == "mwu" else -1
        return CellLaw(self.distribution.name == "uniform", sign * self.distribution.correlation)

    def oriented(self, games: Floats) -> Floats:
        """An estimator's games, turned back into the shape and the rule that were asked for."""
        if self.shape != self.sorted_shape:
            games = games.swapaxes(2, 3)
        return games if self.rule == "mwu" else games * np.reshape([1, -1], (2, 1, 1))


# What one estimate is about: an ensemble and a family.
Point = tuple[Ensemble, str]
# A study's sections on two-player games are named after the setting that varies in them.
AXES = ("shape", "delta", "correlation")
DEFAULT_SHAPES = ("2x2", "3x3", "4x4")


class Grid(NamedTuple):
    """Every combination of these settings. `families` of None means those of the verdict."""

    shapes: Sequence[str | Sequence[int]] = DEFAULT_SHAPES
    distributions: Sequence[str | Draw] = ("uniform",)
    rules: Sequence[str] = ("mwu",)
    correlations: Sequence[float] = (0.0,)
    deltas: Sequence[Delta] = (0.05,)
    families: Sequence[str] | None = None
    regularizers: Sequence[str] = ("entropy",)
    budget: int = DEFAULT_BUDGET

    def ensembles(self, family: str = "chaotic") -> list[Ensemble]:
        """The combinations, for one family. Raises OptionError if one of them makes no sense."""
        found = []
        settings = product(self._sources(), self.regularizers, self.rules, self.shapes, self.deltas)
        for (source, correlations), regularizer, rule, shape, delta in settings:
            counts, least = parse_shape(shape), parse_delta(delta)
            # An outlook is about whole runs and has no region, so there δ need not fit the shape.
            region = Region.for_shape(counts, None if family in OUTLOOK_FAMILIES else least)
            learners = one_of("the rule", rule, RULES), parse_regularizer(regularizer)
            budget = whole_number("the budget", self.budget)
            found += [
                Ensemble(source.fitted(counts, rho), region, *learners, budget)
                for rho in correlations
            ]
        if not found:
            raise OptionError("the grid is empty: each setting needs at least one value")
        return list(dict.fromkeys(found))

    def points(self) -> list[Point]:
        """Each ensemble with each family that is defined there.

        A shape or a named family that is left with nothing to measure is an error.
        """
        given = VERDICT_FAMILIES if self.families is None else self.families
        families = dict.fromkeys(one_of("the family", each, FAMILIES) for each in given)
        every = [(each, family) for family in families for each in self.ensembles(family)]
        points = [(each, family) for each, family in every if not each.why_not(family)]
        shapes, found = {each.shape for each, _ in points}, {family for _, family in points}
        for ensemble, family in every:
            if ensemble.shape not in shapes or (self.families is not None and family not in found):
                raise OptionError(ensemble.why_not(family))
        order = {each: place for place, each in enumerate(dict.fromkeys(e for e, _ in every))}
        return sorted(points, key=lambda point: (point[1] in OUTLOOK_FAMILIES, order[point[0]]))

    def census_sizes(self, games: int) -> dict[Ensemble, int]:
        size = whole_number("the census", games)
        return dict.fromkeys(self.ensembles() if size else (), size)

    def _sources(self) -> Iterator[tuple[Distribution, Sequence[float]]]:
        """Each distribution with its correlations. If some take none, the others keep them."""
        sources: list[Distribution] = []
        for each in self.distributions:
            sources.append(_parse_distribution(each, taken=[source.name for source in sources]))
        some_do = any(source.takes_correlation for source in sources)
        for source in sources:
            yield source, (0.0,) if some_do and not source.takes_correlation else self.correlations
