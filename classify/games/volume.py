"""The volume rate C: one MWU step multiplies dual volume by 1 + Cε² + O(ε³)."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.games.decomposition import strategic_part
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame, require_game
from classify.games.learning import parse_regularizer
from classify.games.numbers import Array, Exacts, Floats, as_fractions, exact, nearest_float
from classify.games.region import Profile

_SUM_SLACK = Fraction(1, 10**6)


def average(tensor: Array, mixtures: Sequence[Array], keep: Sequence[int]) -> Array:
    """A tensor averaged over the players not in `keep`. Mixtures may share leading axes."""
    players = len(mixtures)
    for player in reversed(range(players)):
        if player not in keep:
            mixture = mixtures[player]
            later = sum(kept > player for kept in keep)
            shape = (*mixture.shape[:-1], *[1] * player, -1, *[1] * later)
            tensor = (tensor * mixture.reshape(shape)).sum(axis=-1 - later)
    return tensor


def _against_each_other(
    tensor: Array, mixtures: Sequence[Array], players: list[int], own: int
) -> Iterator[tuple[int, Array]]:
    """For each other player, the tensor averaged over everyone but that one and `own`.

    Halving the list of others shares the work, which is then a few passes over the tensor.
    """
    others = [player for player in players if player != own]
    if len(others) == 1:
        yield others[0], tensor
        return
    for half in (others[: len(others) // 2], others[len(others) // 2 :]):
        kept = sorted([own, *half])
        axes = [players.index(player) for player in kept]
        smaller = average(tensor, [mixtures[player] for player in players], axes)
        yield from _against_each_other(smaller, mixtures, kept, own)


def local_payoffs(payoffs: Array, mixtures: Sequence[Array]) -> Iterator[tuple[int, int, Array]]:
    """Each pair of players i < k, with their payoffs (2, nᵢ, n_k) averaged over the others."""
    players = list(range(len(mixtures)))
    matrices = [dict(_against_each_other(payoffs[own], mixtures, players, own)) for own in players]
    for i, k in combinations(players, 2):
        yield i, k, np.stack([matrices[i][k], matrices[k][i]])


def weighted_rate(first: Array, second: Array, rows: Array, columns: Array) -> Any:
    """−Σ over rectangles of w_j w_j' v_k v_k' ΔA ΔB, which is C when the weights are mixtures.

    It does not divide, so it is exact on integers. Leading axes broadcast.
    """

    def across(matrix: Array) -> Any:
        return (matrix @ columns[..., None])[..., 0]

    def down(matrix: Array) -> Any:
        return (rows[..., None, :] @ matrix)[..., 0, :]

    row_total, column_total = rows.sum(axis=-1), columns.sum(axis=-1)
    first_across, second_across = across(first), across(second)
    return (
        row_total * (rows * first_across * second_across).sum(axis=-1)
        + column_total * (columns * down(first) * down(second)).sum(axis=-1)
        - row_total * column_total * (rows * across(first * second)).sum(axis=-1)
        - (rows * first_across).sum(axis=-1) * (rows * second_across).sum(axis=-1)
    )


def over_common_denominator(values: Sequence[Fraction]) -> tuple[Exacts, int]:
    denominator = math.lcm(*(value.denominator for value in values))
    tops = [value.numerator * (denominator // value.denominator) for value in values]
    return np.array(tops, dtype=object), denominator


def _local_games(game: AnyGame, profile: Profile) -> Iterator[tuple[int, int, Exacts, int]]:
    """Each pair of players, with its two averaged matrices as integers over a denominator."""
    if isinstance(game, GraphicalGame):
        for (i, k), edge in game.edges.items():
            yield i, k, *edge.integer_payoffs()
        return
    payoffs, denominator = game.integer_payoffs()
    weights, totals = zip(*map(over_common_denominator, profile), strict=True)
    for i, k, pair in local_payoffs(payoffs, weights):
        yield i, k, pair, denominator * math.prod(totals) // (totals[i] * totals[k])


def exact_rate(game: AnyGame, profile: Profile, weights: Profile | None = None) -> Fraction:
    """C at a profile. FTRL passes its `weights` xˢ, which take the mixtures' place in Σₓ."""
    scaled = [over_common_denominator(each) for each in weights or profile]
    total = Fraction(0)
    for i, k, (first, second), denominator in _local_games(game, profile):
        (rows, row_unit), (columns, column_unit) = scaled[i], scaled[k]
        unit = denominator**2 * row_unit * column_unit * rows.sum() * columns.sum()
        total += Fraction(weighted_rate(first, second, rows, columns), unit)
    return total


def strategic_floats(game: Game) -> Floats:
    """The payoffs with each player's non-strategic terms removed exactly, then rounded."""
    payoffs, denominator = game.integer_payoffs()
    parts = [strategic_part(tensor, player) / denominator for player, tensor in enumerate(payoffs)]
    return np.array(parts, dtype=np.float64)


def float_rates(game: AnyGame, mixtures: Sequence[Floats], power: float = 1.0) -> Floats:
    """C, in floats, at many interior profiles: `mixtures[i]` is shaped (profiles, n_i)."""
    if isinstance(game, GraphicalGame):
        pairs: Iterator[Any] = ((*ends, *strategic_floats(e)) for ends, e in game.edges.items())
    else:
        payoffs = strategic_floats(game)
        pairs = (
            (i, k, average(payoffs[i], mixtures, (i, k)), average(payoffs[k], mixtures, (i, k)))
            for i, k in combinations(range(game.players), 2)
        )
    weights = [np.where(mixture > 0, mixture**power, 0.0) for mixture in mixtures]
    total = np.zeros(mixtures[0].shape[:-1])
    for i, k, first, second in pairs:
        unit = weights[i].sum(axis=-1) * weights[k].sum(axis=-1)
        total += weighted_rate(first, second, weights[i], weights[k]) / unit
    return total


def read_profile(shape: Sequence[int], profile: Any, what: str = "the profile") -> Profile:
    """One mixture a player, checked, and rescaled to sum to exactly 1."""
    try:
        mixtures: list[list[Any]] = [[exact(share) for share in mixture] for mixture in profile]
    except (TypeError, InputError) as error:
        raise InputError(f"{what} must hold one list of probabilities a player: {error}") from None
    if len(mixtures) != len(shape):
        raise InputError(f"{what} needs {len(shape)} mixtures, one a player; got {len(mixtures)}")
    for player, (count, mixture) in enumerate(zip(shape, mixtures, strict=True), 1):
        if len(mixture) != count or min(mixture) < 0 or abs(sum(mixture) - 1) > _SUM_SLACK:
            raise InputError(
                f"{what}: player {player} needs {count} probabilities, none negative, that sum to 1"
            )
    return tuple(tuple(np.array(mixture) / sum(mixture)) for mixture in mixtures)


def volume_rate(game: AnyGame, profile: Any, regularizer: str = "entropy") -> float:
    """The C for which a step of size ε multiplies dual volume by 1 + Cε² + O(ε³), at one profile.

    Parameters
    ----------
    game : Game or GraphicalGame
    profile : sequence of sequences
        One list of probabilities per player.
    regularizer : str
        As for `certify`.

    Examples
    --------
    >>> volume_rate(Game.zero_sum([[1, -1], [-1, 1]]), [[0.5, 0.5], [0.5, 0.5]])
    1.0
    """
    mixtures = read_profile(require_game(game).shape, profile)
    power = parse_regularizer(regularizer).power
    weights = tuple(tuple(x and Fraction(x**power) for x in mixture) for mixture in mixtures)
    return nearest_float(exact_rate(game, mixtures, weights))


def local_game(game: AnyGame, profile: Any) -> GraphicalGame:
    """The local graphical game at a profile (Theorem 13), which has the same C there.

    Edge (i, k) holds i's and k's payoffs, averaged over the other players' mixtures. The arguments
    are as for `volume_rate`.

    Examples
    --------
    >>> game = Game.potential([[[1, 0], [0, 0]], [[0, 0], [0, 3]]])
    >>> local_game(game, [[0.5, 0.5]] * 3).edges[0, 1].payoffs[0].tolist()
    [[0.5, 0.0], [0.0, 1.5]]
    """
    pairs = _local_games(game, read_profile(require_game(game).shape, profile))
    edges = {(i, k): as_fractions(pair, denominator) for i, k, pair, denominator in pairs}
    local = GraphicalGame(edges, name=game.name)
    local.notes = game.notes
    return local
