"""Points of the region at which the sign of C is known exactly."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

import numpy as np

from classify.games.decomposition import anchored
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.numbers import Floats
from classify.games.region import Mixture, Profile
from classify.games.volume import exact_rate
from classify.verdict.decisions import Proof
from classify.verdict.rounding import largest_entry
from classify.verdict.settings import Problem, precise_power, surely_below

# Tsallis weights are irrational. Rounding them down to 45 digits moves C by less than this share
# of the products of the edges' largest second differences, which is what the checker allows for.
_WEIGHT_DIGITS = 45
_WEIGHT_SLACK = Fraction(32, 10**40)


class Witnesses:
    """A point with C ≤ 0 and one with C ≥ 0, which refute both families once one is strict."""

    def __init__(self, game: AnyGame, problem: Problem) -> None:
        self._game, self._problem = game, problem
        self._points: dict[int, Profile] = {}
        self._slack = Fraction(0)
        if problem.power.denominator > 1:
            for edge in [game] if isinstance(game, Game) else game.edges.values():
                (first, second), denominator = edge.integer_payoffs()
                product = largest_entry(anchored(first)) * largest_entry(anchored(second))
                self._slack += _WEIGHT_SLACK * product / denominator**2

    @property
    def complete(self) -> bool:
        return len(self._points) > 1

    @property
    def sign(self) -> int:
        """The strict sign that C has been seen to take, or 0."""
        return sum(self._points)

    def _weights(self, profile: Profile) -> Profile:
        power, shares = self._problem.power, set().union(*profile)
        if power.denominator == 1:
            weight = {share: share ** int(power) for share in shares}
        else:
            weight = {x: surely_below(precise_power(x, power), _WEIGHT_DIGITS) for x in shares}
        return tuple(tuple(weight[share] for share in mixture) for mixture in profile)

    def examine(self, profiles: Iterable[Profile]) -> bool:
        """Evaluate points of the region exactly until the witnesses are complete."""
        for profile in () if self.complete else profiles:
            value = exact_rate(self._game, profile, self._weights(profile))
            if abs(value) > self._slack or self._slack == 0:
                self._points.setdefault((value > 0) - (value < 0), profile)
            if self.complete:
                break
        return self.complete

    def proof(self) -> Proof:
        low, high = (self._points[pick(self._points)] for pick in (min, max))
        proof: Proof = {"kind": "witnesses", "low": low, "high": high}
        if self._slack:
            proof |= {"low_weights": self._weights(low), "high_weights": self._weights(high)}
        return proof


def profile_at_corner_weights(weights: Floats, problem: Problem, curved: bool = False) -> Profile:
    """A point of the region at or near the one with these weights on the corners.

    Those are the corners of `proof_region`, or if `curved`, of each player's own weights.
    """
    parts = np.split(weights, np.cumsum(problem.shape)[:-1])
    if problem.power == 1:
        return tuple(problem.region.mixture(part.tolist()) for part in parts)
    floors = problem.weight_floors if curved else [problem.proof_region.delta] * len(parts)
    pairs = zip(map(float, floors), parts, strict=True)
    return profile_near([floor + (1 - len(part) * floor) * part for floor, part in pairs], problem)


def profile_near(weights: Sequence[Floats], problem: Problem, grid: int = 2**40) -> Profile:
    """A rational point of the region near the one with these normalised FTRL weights."""
    return tuple(_mixture_near(each, problem, grid) for each in weights)


def _mixture_near(weights: Floats, problem: Problem, grid: int) -> Mixture:
    shares = np.maximum(weights, 0) ** float(1 / problem.power)
    excess = np.maximum(shares / shares.sum() - float(problem.delta), 0) + 1e-300
    # The counts sum to `grid`. With one denominator for all players, a graph's C stays short.
    marks = np.rint(excess.cumsum() / excess.sum() * grid).astype(np.int64)
    return problem.region.mixture(np.diff(marks, prepend=0).tolist())


def simple_profiles_near(weights: Sequence[Floats], problem: Problem) -> Iterable[Profile]:
    """Nearby points with small denominators, where C may touch 0 without crossing it."""
    for largest in (12, 1000):
        profile = tuple(
            tuple(Fraction(share).limit_denominator(largest) for share in each.tolist())
            for each in weights
        )
        if all(sum(mixture) == 1 and min(mixture) >= problem.delta for mixture in profile):
            yield profile
    yield profile_near(weights, problem, grid=60)
