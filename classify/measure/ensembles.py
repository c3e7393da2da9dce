"""What is measured: a family, among the random games of an ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from classify.errors import one_of, whole_number
from classify.forecasting.settings import ForecastSettings, check_forecast_settings
from classify.games.numbers import Floats, number_text
from classify.games.region import Delta, Region, parse_delta
from classify.games.regularizers import ENTROPY, Regularizer, parse_regularizer
from classify.games.shapes import parse_shape, shape_text
from classify.measure.distributions import Distribution
from classify.measure.estimators.laws import CellLaw
from classify.verdict.settings import DEFAULT_BUDGET, Problem, Settings, problem_for
from classify.verdict.verdicts import RULES

# Families of games by what `certify` proves of them, and by what `forecast` does.
VERDICT_FAMILIES = ("domination", "lp", "paper", "chaotic")
OUTLOOK_FAMILIES = ("converges", "can-converge", "never-converges")
FAMILIES = VERDICT_FAMILIES + OUTLOOK_FAMILIES
# Two more sets, which only studies ask for: the games that pass both tests, and the LP test alone.
BOTH, LP_ONLY = "both", "lp-only"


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

    def in_default_region(self) -> Self:
        """For a family that does not depend on δ, so that one sample serves every δ."""
        return replace(self, region=Region.for_shape(self.shape))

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


def check_ensemble(
    shape: str | Sequence[int],
    family: str,
    rule: str,
    distribution: Distribution,
    correlation: float,
    delta: Delta,
    regularizer: str = "entropy",
    budget: int = DEFAULT_BUDGET,
) -> Ensemble:
    """An outlook is about whole runs and has no region, so there δ need not fit the shape."""
    counts, delta = parse_shape(shape), parse_delta(delta)
    return Ensemble(
        distribution.fitted(counts, correlation),
        Region.for_shape(counts, None if family in OUTLOOK_FAMILIES else delta),
        one_of("the rule", rule, RULES),
        parse_regularizer(regularizer),
        whole_number("the budget", budget),
    )
