"""A game as well-scaled floats, after exact removal of the terms that leave C unchanged.

Offsets and extreme sizes then cost no precision. Both kinds of game become a sum of blocks.
"""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classify.caching import cached_property
from classify.games.decomposition import strategic_part
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.numbers import Floats
from classify.games.region import Region
from classify.verdict.bounds.bernstein import exact_coefficients, float_coefficients, pair_counts
from classify.verdict.rounding import scaled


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
    """The blocks of a game. The floats of all blocks add up to C divided by `unit`."""

    def __init__(self, game: AnyGame) -> None:
        self.shape = game.shape
        parts = {tuple(range(game.players)): game} if isinstance(game, Game) else game.edges
        self.blocks = [_block(players, part) for players, part in parts.items()]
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

    def _summed(self, parts: list[NDArray[Any]]) -> NDArray[Any]:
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

    def exact_coefficients(self, region: Region) -> NDArray[Any]:
        """The root coefficients as Fractions, as a stack of one."""
        exact = (block.game.integer_payoffs() for block in self.blocks)
        parts = [exact_coefficients(tops, region) / unit**2 for tops, unit in exact]
        return self._summed(parts)
