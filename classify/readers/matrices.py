"""Lone matrices, and how `--as` or a second matrix makes them games."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.game import Game
from classify.games.numbers import as_floats
from classify.games.shapes import shape_text
from classify.games.stack import Entry, Stack, Unreadable
from classify.games.tables.matrix import Matrix, aligned, order_if_shared
from classify.games.tables.win_rates import advantages, has_placeholder_diagonal
from classify.readers.options import Request

_NEEDS_KIND = (
    "a lone matrix is not yet a game. Say what it is with --as zero-sum, symmetric, potential or "
    "stacked (A above B), or --as win-rates, or give B's file with --with; in Python, kind= or "
    "second="
)
_NO_MATCHES = "holds a matrix, not one match a line; for a table of results, use --as win-rates"


@dataclass(frozen=True, eq=False)
class Matrices:
    """Lone matrices in one unchecked array, (count, n, m)."""

    values: NDArray[Any]


# What a reader yields: games, or lone matrices that --as or --with will turn into games.
# `read_entries` puts the file's name before the error of an Unreadable.
Item = Entry | Matrix | Matrices


def paired(first: Matrix, second: Matrix) -> Game:
    """The game (A, B), with B's rows and columns put in A's order where both have labels."""
    first, second = aligned(first, second)
    return Game(first.values, second.values, name=first.name, labels=first.labels)


def _matrix_kind(request: Request) -> str:
    if request.kind is None or request.kind == "matches":
        raise InputError(_NO_MATCHES if request.kind else _NEEDS_KIND)
    return request.kind


def _lone_game(matrix: Matrix, request: Request) -> Game:
    kind, values, name = _matrix_kind(request), matrix.values, matrix.name
    if kind == "potential":
        return Game.potential(values, name=name, labels=matrix.labels)
    if values.ndim != 2:
        raise InputError(f"--as {kind} needs a matrix; this table has {values.ndim} axes")
    if kind == "win-rates":
        matrix = advantages(matrix, request.warn)
        return Game.zero_sum(matrix.values, name=name, labels=matrix.labels)
    if kind in ("zero-sum", "symmetric"):
        matrix = matrix.squared() if kind == "symmetric" else matrix
        make = Game.symmetric if kind == "symmetric" else Game.zero_sum
        game = make(matrix.values, name=name, labels=matrix.labels)
        if game.shape[0] == game.shape[1] and has_placeholder_diagonal(game.payoffs[0]):
            request.warn(
                "read each 0 on the diagonal as a payoff, which among win rates is a certain "
                "loss. If it only marks a match that was not played, use --as win-rates"
            )
        return game
    half = _half(values.shape)
    upper, lower = (matrix.rows[:half], matrix.rows[half:]) if matrix.rows else (None, None)
    first = replace(matrix, values=values[:half], rows=upper)
    return paired(first, Matrix(values[half:][order_if_shared(lower, upper)]))


def game_or_refusal(matrix: Matrix, request: Request) -> Game | Unreadable:
    try:
        return _lone_game(matrix, request)
    except InputError as error:
        return Unreadable(str(error), matrix.name)


def _half(shape: Sequence[int]) -> int:
    if shape[0] % 2:
        raise InputError(
            f"A above B needs an even number of rows; this matrix is {shape_text(shape)}"
        )
    return shape[0] // 2


def lone_games(matrices: Matrices, request: Request) -> Iterator[Entry]:
    kind, values = _matrix_kind(request), matrices.values
    if kind == "win-rates":
        yield from (game_or_refusal(Matrix(each), request) for each in values)
    elif kind == "stacked":
        yield Stack(values.reshape(len(values), 2, _half(values.shape[1:]), -1))
    elif kind == "potential":
        yield from paired_games(values, values)
    elif kind == "symmetric":
        Game.symmetric(np.zeros(values.shape[1:]))  # Refuses a shape that is not square.
        yield from paired_games(values, values.swapaxes(1, 2))
    else:
        # Negating a fixed-width integer can wrap.
        floats = values if values.dtype.kind == "f" else as_floats(values)
        signed = values.astype(object) if floats is None else floats
        yield from paired_games(signed, -signed)


def paired_games(first: NDArray[Any], second: NDArray[Any]) -> Iterator[Entry]:
    """The games of two stacks of matrices."""
    if first.shape != second.shape:
        raise InputError("the stacks A and B differ in shape")
    # NumPy's own common type would change float32 decimals and large integers.
    same = first.dtype == second.dtype and first.dtype != object
    common = [each if same else as_floats(each) for each in (first, second)]
    if common[0] is not None and common[1] is not None:
        yield Stack(np.stack([common[0], common[1]], axis=1))
        return
    for pair in zip(first, second, strict=True):
        try:
            yield Game(*pair)
        except InputError as error:
            yield Unreadable(str(error))
