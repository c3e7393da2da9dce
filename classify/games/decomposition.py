"""Zero-sum, coordination and trivial parts of a game, and its potential."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.graphical import AnyGame, require_game, tables_in
from classify.games.numbers import Array, Exacts, Floats, as_fractions
from classify.stopping import stop_if_abandoned


def require_bimatrix(game: AnyGame, purpose: str) -> Game:
    """The game as a bimatrix game, or an error that says what needs one."""
    if require_game(game).players != 2:
        raise InputError(f"{purpose} needs a game of two players; this one has {game.players}")
    return game if isinstance(game, Game) else game.edges[0, 1]


def anchored(table: Array, first: int = 0, second: int = 1) -> Array:
    """The second differences along two axes, each taken against strategy 0.

    This removes a trivial matrix, so it is all zeros exactly when the table is trivial.
    """
    differences = table - table.take([0], axis=first)
    result: Array = differences - differences.take([0], axis=second)
    return result


def strategic_part(tensor: Array, player: int, players: int = 0) -> Array:
    """A player's payoffs without the terms that leave the volume rate as it is.

    Those are a term in the others' strategies alone, and one in the player's own alone. Give
    `players` if the tensor has leading axes.
    """
    players = players or tensor.ndim
    gains = tensor - np.split(tensor, [1], player - players)[0]
    own = (slice(None) if axis == player else slice(1) for axis in range(players))
    result: Array = gains - gains[(..., *own)]
    return result


@dataclass(frozen=True, eq=False)
class Decomposition:
    """The parts of a bimatrix game, A = Z + K and B = −Z + K, as the nearest floats.

    Attributes
    ----------
    zero_sum, coordination : ndarray
        Z and K.
    zero_sum_trivial, coordination_trivial : ndarray
        The trivial part of each: the matrix `g[j] + h[k]` with the same row and column means.
    """

    zero_sum: Floats
    coordination: Floats
    zero_sum_trivial: Floats
    coordination_trivial: Floats


def decompose(game: AnyGame) -> Decomposition:
    """Split a bimatrix game into its zero-sum part (A − B)/2 and coordination part (A + B)/2.

    Parameters
    ----------
    game : Game
        A game of two players.

    Returns
    -------
    Decomposition

    Examples
    --------
    >>> decompose(Game([[3, 0], [5, 1]], [[3, 5], [0, 1]])).zero_sum.tolist()
    [[0.0, -2.5], [2.5, 0.0]]
    """
    (first, second), denominator = require_bimatrix(game, "a decomposition").integer_payoffs()
    rows, columns = first.shape
    parts = first - second, first + second
    trivial = [
        rows * part.sum(axis=1, keepdims=True) + columns * part.sum(axis=0) - part.sum()
        for part in parts
    ]
    return Decomposition(
        *((part / (2 * denominator)).astype(np.float64) for part in parts),
        *((part / (2 * denominator * rows * columns)).astype(np.float64) for part in trivial),
    )


def potential_gaps(payoffs: Array, players: int) -> tuple[Array, Array]:
    """The only possible potential that is 0 at the first profile, and the most that it misses by.

    `payoffs` is shaped (..., players, n1, ..., nN). The potential sums the movers' gains along
    the path that changes one player's strategy at a time.
    """
    tensors = np.moveaxis(payoffs, -players - 1, 0)
    gains = [each - np.split(each, [1], axis)[0] for axis, each in enumerate(tensors, -players)]
    potential = np.zeros_like(tensors[0])
    for player, gain in enumerate(gains):
        potential = potential + gain[(..., *[slice(1)] * (players - 1 - player))]
    misses = [
        abs(potential - np.split(potential, [1], axis)[0] - gain)
        for axis, gain in enumerate(gains, -players)
    ]
    return potential, np.max(misses, axis=(0, *range(-players, 0)))


def interactions(game: AnyGame) -> Iterator[tuple[int, int, Exacts, Exacts, int]]:
    """Each two players i < k whose payoffs are not both trivial in their two strategies.

    With them come i's and k's `anchored` payoffs, which have those strategies on the last two
    axes, as integers, and their denominator.
    """
    for players, block in tables_in(game).items():
        integers, denominator = block.integer_payoffs()
        for pair in combinations(range(len(players)), 2):
            stop_if_abandoned()
            first, second = (
                anchored(np.moveaxis(integers[each], pair, (-2, -1)), -2, -1) for each in pair
            )
            if first.any() or second.any():
                yield players[pair[0]], players[pair[1]], first, second, denominator


def proportion(first: Exacts, second: Exacts) -> Fraction | None:
    """The t > 0 for which `second` is t times `first`, and not all zeros, if there is one."""
    place = abs(first).argmax()
    a, b = first.flat[place], second.flat[place]
    return Fraction(b, a) if a * b > 0 and (first * b == second * a).all() else None


def potential_weights(game: AnyGame) -> list[Fraction] | None:
    """Weights w > 0 for which the payoffs uᵢ/wᵢ have an exact potential, if there are any.

    That holds exactly if Δuᵢ/wᵢ = Δu_k/w_k on every rectangle of every two players. The first
    player of each group that interacts gets the weight 1.
    """
    ratios: list[dict[int, Fraction]] = [{} for _ in game.shape]
    for i, k, first, second, _ in interactions(game):
        if (ratio := proportion(first, second)) is None:
            return None
        ratios[i][k], ratios[k][i] = ratio, 1 / ratio
    weights: dict[int, Fraction] = {}
    for start in (player for player in range(game.players) if player not in weights):
        weights[start], group = Fraction(1), [start]
        for i in group:
            for k, ratio in ratios[i].items():
                if k not in weights:
                    group.append(k)
                if weights.setdefault(k, weights[i] * ratio) != weights[i] * ratio:
                    return None
    return [weights[player] for player in range(game.players)]


def _potential(game: Game, weights: list[Fraction]) -> Exacts:
    integers, denominator = game.integer_payoffs()
    common = math.lcm(*(weight.numerator for weight in weights))
    scaled = [own * int(common / weight) for own, weight in zip(integers, weights, strict=True)]
    return as_fractions(potential_gaps(np.stack(scaled), game.players)[0], denominator * common)


def find_potential(game: AnyGame, weighted: bool = False) -> Any:
    """The potential of a game, if it has one.

    A potential is one function of the profile that changes by exactly a player's gain whenever
    that player alone changes strategy. With weights, it changes by that gain over the player's
    weight. The test is exact, so rounding error in the payoffs can spoil it: see `Game.rounded`.

    Parameters
    ----------
    game : Game or GraphicalGame
        A graphical game needs `weighted`.
    weighted : bool
        Whether to allow a positive weight for each player.

    Returns
    -------
    potential : ndarray of Fraction
        It is 0 at the first profile. For a graphical game it is a dict that gives each edge a
        matrix, and the game's potential is the sum of those. If the game has no potential, the
        whole result is None.
    weights : tuple of Fraction
        Only if `weighted`. The first player's weight is 1, and so is everyone's in an exact
        potential game.

    Examples
    --------
    >>> find_potential(Game([[3, 0], [5, 1]], [[3, 5], [0, 1]])).astype(int).tolist()
    [[0, 2], [2, 3]]
    >>> potential, weights = find_potential(Game([[1, 0], [0, 1]], [[3, 0], [0, 3]]), weighted=True)
    >>> potential.astype(int).tolist(), weights
    ([[0, -1], [-1, 0]], (Fraction(1, 1), Fraction(3, 1)))
    """
    game = require_game(game)
    if not (weighted or isinstance(game, Game)):
        raise InputError(
            "a graphical game's potential is a sum over its edges: pass each edge, or weighted=True"
        )
    weights = potential_weights(game)
    if weights is None or not (weighted or set(weights) == {1}):
        return None
    if isinstance(game, Game):
        potential = _potential(game, weights)
        return (potential, tuple(weights)) if weighted else potential
    edges = {(i, k): _potential(e, [weights[i], weights[k]]) for (i, k), e in game.edges.items()}
    return edges, tuple(weights)
