"""One game on its way through the exact pass, with the work that its methods share."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

import numpy as np

from classify.caching import cached_property
from classify.games.decomposition import anchored, strategic_part
from classify.games.game import Game
from classify.games.graphical import AnyGame, tables_in
from classify.games.numbers import Array, Floats
from classify.games.region import Profile, Region
from classify.games.volume import exact_rate
from classify.verdict import decisions as words
from classify.verdict.bernstein import (
    exact_coefficients,
    fits_memory,
    float_coefficients,
    pair_counts,
)
from classify.verdict.decisions import Finding, Proof
from classify.verdict.problem import Problem, precise_power, surely_below
from classify.verdict.rounding import largest_entry, scaled

# Tsallis weights are irrational. Rounding them down to 45 digits moves C by less than this share
# of the products of the edges' largest second differences, which is what the checker allows for.
_WEIGHT_DIGITS = 45
_WEIGHT_SLACK = Fraction(32, 10**40)

T = TypeVar("T")


class ExactCase:
    """A game, what the methods have learnt of it, and the work that they share.

    A graphical game here has three players or more. Rates are MWU's, on the problem's
    `proof_region`.
    """

    def __init__(self, game: AnyGame, problem: Problem) -> None:
        self.game, self.problem = game, problem
        # The best finding so far.
        self.finding: Finding | None = None
        # Points where subdivision stopped, as weights on the region's corners.
        self.hints: list[Floats] = []
        self._shared: dict[Any, Any] = {}
        # The method that the result names if the game stays undecided.
        self.obstacle = words.OUT_OF_BUDGET if fits_memory(game.shape) else words.TOO_LARGE
        if not problem.reduces_to_mwu:
            self.obstacle = words.BEYOND_REGULARIZER

    @property
    def normal_form(self) -> Game:
        assert isinstance(self.game, Game)
        return self.game

    @property
    def sign(self) -> int:
        """The only sign that a bound on C could prove, or 0 if C has shown none yet."""
        return words.VERDICT_SIGNS[self.finding.verdict] if self.finding else self.witnesses.sign

    @cached_property
    def witnesses(self) -> "Witnesses":
        return Witnesses(self.game, self.problem)

    @cached_property
    def scaled(self) -> "ScaledGame":
        return ScaledGame(self.game)

    def shared(self, compute: Callable[["ExactCase"], T]) -> T:
        """`compute(self)`, worked out only once."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        answer: T = self._shared[compute]
        return answer

    def refute(self, method: int, profiles: Iterable[Profile] = ()) -> Finding | None:
        """Evaluate C at more points. The verdict is `indefinite` once both signs have been seen."""
        if not self.witnesses.examine(profiles):
            return None
        return Finding(words.INDEFINITE, method, None, self.witnesses.proof())


class Witnesses:
    """A point with C ≤ 0 and one with C ≥ 0, which refute both families once one is strict."""

    def __init__(self, game: AnyGame, problem: Problem) -> None:
        self._game, self._problem = game, problem
        self._points: dict[int, Profile] = {}
        self._slack = Fraction(0)
        if problem.power.denominator > 1:
            for edge in tables_in(game).values():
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


class Block(NamedTuple):
    """A normal-form game among some of the players. Its C is `unit` times that of `floats`."""

    players: tuple[int, ...]
    game: Game
    floats: Floats
    unit: Fraction
    units: tuple[Fraction, ...]  # Of each player's floats.


def _block(players: tuple[int, ...], game: Game) -> Block:
    integers, denominator = game.integer_payoffs()
    parts = (strategic_part(tensor, player) for player, tensor in enumerate(integers))
    if game.players == 2:
        # C is bilinear in (A, B), so each may have a scale of its own.
        first, second = map(scaled, parts)
        floats, scales = np.stack([first.floats, second.floats]), (first.unit, second.unit)
    else:
        floats, scale, _ = scaled(np.stack(list(parts)))
        scales = (scale, scale)
    units = tuple(Fraction(each, denominator) for each in scales)
    return Block(players, game, floats, units[0] * units[1], units)


class ScaledGame:
    """A game as well-scaled floats, after exact removal of the terms that leave C unchanged.

    Offsets and extreme sizes then cost no precision. Both kinds of game become a list of blocks,
    whose floats add up to C divided by `unit`.
    """

    def __init__(self, game: AnyGame) -> None:
        self.shape = game.shape
        self.blocks = [_block(players, part) for players, part in tables_in(game).items()]
        strategic = (block.unit for block in self.blocks if block.floats.any())
        self.unit = max(strategic, default=Fraction(1))
        for block in self.blocks:
            block.floats[0] *= float(min(block.unit / self.unit, Fraction(1)))

    @cached_property
    def blocks_of(self) -> list[list[Block]]:
        """The blocks in which each player takes part."""
        blocks: list[list[Block]] = [[] for _ in self.shape]
        for block in self.blocks:
            for player in block.players:
                blocks[player].append(block)
        return blocks

    def _summed(self, parts: list[Array]) -> Array:
        # Players with one strategy need no axis, and there may be too many for one each.
        counts = {p: pairs for p, pairs in enumerate(pair_counts(self.shape)) if pairs > 1}
        total = np.zeros(tuple(counts.values()), parts[0].dtype)
        for block, part in zip(self.blocks, parts, strict=True):
            total += part.reshape([n if p in block.players else 1 for p, n in counts.items()])
        return total.reshape(1, -1)

    def float_coefficients(self, region: Region) -> tuple[Floats, Floats]:
        """The root coefficients over `unit`, as a stack of one, and their error."""
        parts = [float_coefficients(block.floats[None], region) for block in self.blocks]
        noise = len(parts) * np.sum([noise for _, noise in parts], axis=0)
        return self._summed([coefficients for coefficients, _ in parts]), noise

    def exact_coefficients(self, region: Region) -> Array:
        """The root coefficients as Fractions, as a stack of one."""
        exact = (block.game.integer_payoffs() for block in self.blocks)
        parts = [exact_coefficients(tops, region) / unit**2 for tops, unit in exact]
        return self._summed(parts)
