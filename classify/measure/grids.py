"""Grids of settings, and the sections of a report that they fall into."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from classify.errors import OptionError, one_of
from classify.games.region import Delta
from classify.measure.distributions import Distribution, Draw, parse_distribution
from classify.measure.ensembles import (
    FAMILIES,
    OUTLOOK_FAMILIES,
    VERDICT_FAMILIES,
    Ensemble,
    check_ensemble,
)
from classify.verdict.settings import DEFAULT_BUDGET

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
        settings = product(self.regularizers, self.rules, self.shapes, self.deltas)
        found = [
            check_ensemble(shape, family, rule, source, rho, delta, regularizer, self.budget)
            for (source, correlations), (regularizer, rule, shape, delta) in product(
                self._sources(), settings
            )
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

    def _sources(self) -> Iterator[tuple[Distribution, Sequence[float]]]:
        """Each distribution with its correlations. If some take none, the others keep them."""
        sources: list[Distribution] = []
        for each in self.distributions:
            sources.append(parse_distribution(each, taken=[source.name for source in sources]))
        some_do = any(source.takes_correlation for source in sources)
        for source in sources:
            yield source, (0.0,) if some_do and not source.takes_correlation else self.correlations


def sections_of(points: Sequence[Point]) -> dict[str, list[Point]]:
    """The sections of a report on one grid. A two-player point is in one for each varied axis."""
    listed: dict[str, list[Point]] = {"potential": [], "players": [], "outlooks": []}
    swept = []
    for point in points:
        ensemble, family = point
        if family in OUTLOOK_FAMILIES:
            listed["outlooks"].append(point)
        elif ensemble.distribution.name == "potential":
            listed["potential"].append(point)
        elif not ensemble.is_bimatrix:
            listed["players"].append(point)
        else:
            swept.append(point)
    varied = [axis for axis in AXES if len({each.columns()[axis] for each, _ in swept}) > 1]
    sections = dict.fromkeys(varied or ["shape"], swept) | listed
    return {name: chosen for name, chosen in sections.items() if chosen}
