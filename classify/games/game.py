"""Games in normal form."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, Self, TypeVar

import numpy as np

from classify.caching import cached_property
from classify.errors import ClassifyWarning, InputError, one_of, whole_number
from classify.games.labelled import Matrix, aligned, check_no_summary, is_frame, with_labels_of
from classify.games.matches import frame_meetings
from classify.games.numbers import (
    Exacts,
    Floats,
    as_array,
    as_fractions,
    as_integers,
    has_small_integers,
    read_numbers,
)
from classify.games.shapes import check_shape, shape_text
from classify.games.tournaments import CURES, Meetings, payoff_table, rated_meetings

Labels = Sequence[Sequence[str]]
_Game = TypeVar("_Game", bound="Game")


class NamedGame:
    """What every kind of game has besides payoffs: a shape, a name and an origin."""

    shape: tuple[int, ...]
    name: str | None
    source: str | None = None
    position: int | None = None
    # The standard errors of estimated payoffs, shaped like them. None if they are not estimates.
    stderr: Floats | None = None
    # What was assumed, left out or filled in when the game was read. Every result repeats it.
    notes: tuple[str, ...] = ()

    @property
    def players(self) -> int:
        return len(self.shape)

    def _located(self, source: str | None, position: int) -> Self:
        """A copy that knows its file and its index there."""
        placed = copy.copy(self)
        placed.source, placed.position = source, position
        return placed


class Game(NamedGame):
    """A game in normal form, with exact payoffs.

    Parameters
    ----------
    *payoffs : arrays, nested lists or DataFrames
        One table per player, with one axis per player. For two players, both matrices are indexed
        [row strategy, column strategy]. Entries may be integers, floats, Fractions or text, and a
        float stands for the shortest decimal that prints it. DataFrames are matched by label.
    name : str, optional
        What results call the game.
    labels : sequence of sequences of str, optional
        The names of each player's strategies.
    stderr : float or array, optional
        The standard errors of payoffs that are estimates: one number, one table for all players,
        or one table per player.

    Attributes
    ----------
    shape : tuple of int
        Each player's number of strategies.
    notes : tuple of str
        What was left out, assumed or filled in when the game was read.

    Examples
    --------
    >>> Game([[3, 0], [5, 1]], [[3, 5], [0, 1]], name="prisoner's dilemma").shape
    (2, 2)
    """

    def __init__(
        self,
        *payoffs: Any,
        name: str | None = None,
        labels: Labels | None = None,
        stderr: Any = None,
    ) -> None:
        if len(payoffs) < 2:
            raise InputError("give one table a player, as in Game(A, B) or Game.zero_sum(A)")
        if len(payoffs) == 2 and any(map(is_frame, payoffs)):
            first, second = aligned(*map(_matrix, payoffs, map(_whose, (1, 2))))
            payoffs = first.values, second.values
            labels = first.labels if labels is None else labels
        # Small integers are converted straight into place, which saves a copy of a large game.
        parts = [
            (table, None) if has_small_integers(table) else read_numbers(table, _whose(player))
            for player, table in enumerate(payoffs, 1)
        ]
        self.shape = _common_shape([floats.shape for floats, _ in parts])
        self.name = None if name is None else str(name)
        self.labels = _checked_labels(labels, self.shape)
        self._floats = np.array([floats for floats, _ in parts], np.float64, order="C")
        self._floats += 0.0  # Turns −0.0 into 0.0, so that equal games hash alike.
        self._floats.flags.writeable = False
        # None when the floats stand for the payoffs exactly, which is the fast case.
        self._fractions: Exacts | None = None
        if any(fractions is not None for _, fractions in parts):
            exacts = map(_fractions_of, self._floats, (fractions for _, fractions in parts))
            self._fractions = np.stack(list(exacts))
        if stderr is not None:
            self.stderr = checked_stderr(stderr, self.shape)

    @classmethod
    def zero_sum(
        cls, matrix: Any, *, name: str | None = None, labels: Labels | None = None
    ) -> Self:
        """The game (A, −A). The matrix A, `name` and `labels` are as for `Game`.

        Examples
        --------
        >>> Game.zero_sum([[1, -2, 0]]).payoffs[1].tolist()
        [[-1.0, 2.0, 0.0]]
        """
        table = _matrix(matrix)
        return cls(table.values, -table.values, name=name, labels=_either(labels, table))

    @classmethod
    def symmetric(
        cls, matrix: Any, *, name: str | None = None, labels: Labels | None = None
    ) -> Self:
        """The game (A, Aᵀ). A DataFrame's columns are matched to its rows by label.

        Examples
        --------
        >>> Game.symmetric([[3, 0], [5, 1]]).payoffs[1].tolist()
        [[3.0, 5.0], [0.0, 1.0]]
        """
        table = _matrix(matrix).squared()
        return cls(table.values, table.values.T, name=name, labels=_either(labels, table))

    @classmethod
    def potential(
        cls, potential: Any, *, name: str | None = None, labels: Labels | None = None
    ) -> Self:
        """The game in which every player receives `potential`, a table with one axis per player.

        Examples
        --------
        >>> Game.potential(np.zeros((2, 3, 4))).players
        3
        """
        table = _matrix(potential)
        payoffs = [table.values] * max(table.values.ndim, 2)
        return cls(*payoffs, name=name, labels=_either(labels, table))

    @classmethod
    def from_cells(
        cls, table: Any, *, name: str | None = None, labels: Labels | None = None
    ) -> Self:
        """The game in a table whose cells hold one payoff per player, as textbooks print it.

        Examples
        --------
        >>> Game.from_cells([[(3, 3), (0, 5)], [(5, 0), (1, 1)]]).payoffs[0].tolist()
        [[3.0, 0.0], [5.0, 1.0]]
        """
        cells = as_array(table.to_numpy().tolist() if is_frame(table) else table, "the cells")
        if cells.ndim < 3 or cells.shape[-1] != cells.ndim - 1:
            raise InputError(f"each cell needs one payoff a player; the shape is {cells.shape}")
        payoffs = np.moveaxis(cells, -1, 0)
        return cls(*payoffs, name=name, labels=_either(labels, with_labels_of(table, payoffs[0])))

    @classmethod
    def from_win_rates(
        cls,
        rates: Any,
        *,
        name: str | None = None,
        labels: Labels | None = None,
        unmet: str | None = None,
    ) -> Self:
        """The zero-sum game A = (W − Wᵀ)/2, where W says how often the row beats the column.

        Parameters
        ----------
        rates : array, nested lists or DataFrame
            The square table W, in shares of 1, or out of 10 or 100. Its diagonal is ignored.
            Where an entry is None or NaN, the opposite entry gives it.
        name, labels, unmet
            As for `Game` and `load`.

        Examples
        --------
        >>> Game.from_win_rates([[None, 60], [None, None]]).payoffs[0].tolist()
        [[0.0, 10.0], [-10.0, 0.0]]
        """
        if np.ma.isMaskedArray(rates):
            rates = np.ma.filled(rates if rates.dtype.kind == "f" else rates.astype(float), np.nan)
        table = with_labels_of(rates, as_array(rates, "the win rates"))
        if is_frame(rates) and table.values.dtype.kind in "iuf":
            check_no_summary(table.values.astype(np.float64), table.rows, table.columns)
        table = table.squared()
        if names := _checked_labels(labels, table.values.shape):
            table = Matrix(table.values, names[0], names[0])
        game = cls._of_meetings(rated_meetings(table), unmet, name, bool(table.rows))
        game.labels = names if names and game.shape == table.values.shape else game.labels
        return _warned(game)

    @classmethod
    def from_matches(
        cls,
        frame: Any,
        columns: Sequence[Any] | None = None,
        *,
        name: str | None = None,
        scores: Mapping[Any, Any] | str | None = None,
        unmet: str | None = None,
    ) -> Self:
        """The zero-sum game that a table of matches estimates.

        Parameters
        ----------
        frame : DataFrame
            One match a row. Matches with no result are left out, and counted in `notes`.
        columns : sequence, optional
            The winner and the loser; or the two sides and the result; or the two sides and their
            points. A frame of just two sides and a result needs none.
        name, scores, unmet
            As for `Game` and `load`.

        Returns
        -------
        Game
            Each payoff is a player's share of the points against another, less 1/2, and `stderr`
            holds its standard error. A tie is half a win.

        Examples
        --------
        >>> import pandas as pd
        >>> log = pd.DataFrame({"home": ["ash", "elm"], "away": ["elm", "ash"], "score": [1, 0.5]})
        >>> game = Game.from_matches(log, ["home", "away", "score"])
        >>> game.labels[0], game.payoffs[0].tolist()
        (('ash', 'elm'), [[0.0, 0.25], [-0.25, 0.0]])
        """
        return _warned(cls._of_meetings(frame_meetings(frame, columns, scores), unmet, name))

    @classmethod
    def _of_meetings(
        cls, meetings: Meetings, unmet: str | None, name: str | None, labelled: bool = True
    ) -> Self:
        table, stderr = payoff_table(meetings, unmet and one_of("unmet", unmet, CURES))
        # Numbers are needed as labels once they no longer give a strategy's place.
        labels = table.labels if labelled or table.rows != meetings.names else None
        game = cls(table.values, -table.values, name=name, labels=labels, stderr=stderr)
        game.notes = table.notes
        return game

    @property
    def payoffs(self) -> Floats:
        """The nearest floats, read-only, shaped (players, n1, ..., nN)."""
        return self._floats

    @property
    def floats_are_exact(self) -> bool:
        """Whether every payoff is the shortest decimal of its float, so that none is rounded."""
        return self._fractions is None

    @property
    def exact_payoffs(self) -> Exacts:
        """The payoffs as Fractions, shaped (players, n1, ..., nN)."""
        return as_fractions(*self._integers) if self._fractions is None else self._fractions.copy()

    def integer_payoffs(self) -> tuple[Exacts, int]:
        """The payoffs as a read-only array of Python integers, and their common denominator.

        Examples
        --------
        >>> tops, denominator = Game([["1/2", 1]], [["1/3", 0]]).integer_payoffs()
        >>> tops.tolist(), denominator
        ([[[3, 6]], [[2, 0]]], 6)
        """
        return self._integers

    @cached_property
    def _integers(self) -> tuple[Exacts, int]:
        integers, denominator = as_integers(self._floats, self._fractions)
        integers.flags.writeable = False
        return integers, denominator

    def rounded(self, digits: int) -> "Game":
        """The game rounded to `digits` decimal places, which restores ties that float error broke.

        Examples
        --------
        >>> Game.zero_sum([[0.1 + 0.2, 0.3]]).rounded(9).payoffs[0].tolist()
        [[0.3, 0.3]]
        """
        scale = 10 ** min(whole_number("digits", digits), 1300)
        tops, denominator = self._integers
        rounded = np.frompyfunc(lambda top: round(Fraction(top * scale, denominator)), 1, 1)(tops)
        game = Game(*as_fractions(rounded, scale), name=self.name, labels=self.labels)
        game.source, game.position, game.stderr = self.source, self.position, self.stderr
        game.notes = self.notes
        return game

    def __eq__(self, other: object) -> bool:
        """Games are equal when their payoffs are; names and labels do not count."""
        if not isinstance(other, Game):
            return NotImplemented
        pairs: Any = (self._floats, other._floats), (self._fractions, other._fractions)
        return all(np.array_equal(*pair) for pair in pairs)

    def __hash__(self) -> int:
        return hash((self.shape, self._floats.tobytes()))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_integers"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        for array in (self._floats, self.stderr):
            if array is not None:
                array.flags.writeable = False

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return f"<Game{name}, {shape_text(self.shape)}>"


def _fractions_of(floats: Floats, fractions: Exacts | None) -> Exacts:
    return as_fractions(*as_integers(floats, None)) if fractions is None else fractions


def _warned(game: _Game) -> _Game:
    for note in game.notes:
        warnings.warn(note, ClassifyWarning, stacklevel=3)
    return game


def _whose(player: int) -> str:
    return f"player {player}'s payoffs"


def _matrix(table: Any, what: str = "the payoffs") -> Matrix:
    floats, fractions = read_numbers(table, what)
    matrix = with_labels_of(table, floats if fractions is None else fractions)
    if matrix.rows and matrix.columns and matrix.rows[-1] == matrix.columns[-1]:
        check_no_summary(floats, matrix.rows, matrix.columns)  # As pivot_table's margins are.
    return matrix


def _either(labels: Labels | None, table: Matrix) -> Labels | None:
    return table.labels if labels is None else labels


def checked_stderr(stderr: Any, shape: tuple[int, ...]) -> Floats:
    """Standard errors as a read-only array, shaped (players, n1, ..., nN)."""
    errors, _ = read_numbers(stderr, "stderr")
    if errors.shape not in ((), shape, (len(shape), *shape)):
        raise InputError(
            f"stderr must be a number, a {shape_text(shape)} table, or one such table "
            f"a player; got the shape {shape_text(errors.shape)}"
        )
    if (errors < 0).any():
        raise InputError("stderr must not be negative")
    return np.broadcast_to(errors.copy(), (len(shape), *shape))


def _common_shape(shapes: list[tuple[int, ...]]) -> tuple[int, ...]:
    for player, shape in enumerate(shapes, 1):
        if len(shape) != len(shapes):
            raise InputError(f"{_whose(player)} need {len(shapes)} axes, but have {len(shape)}")
        if shape != shapes[0]:
            turned = shape[::-1] == shapes[0] and len(shape) == 2
            raise InputError(
                f"player 1's payoffs are {shape_text(shapes[0])}, but player {player}'s are "
                + shape_text(shape)
                + "; both have player 1's strategies as rows, so transpose one" * turned
            )
    check_shape(shapes[0])
    return shapes[0]


def _checked_labels(
    labels: Labels | None, shape: tuple[int, ...]
) -> tuple[tuple[str, ...], ...] | None:
    if labels is None:
        return None
    names = tuple(tuple(map(str, strategies)) for strategies in labels)
    if (counts := tuple(map(len, names))) != shape:
        raise InputError(f"the labels are {shape_text(counts)}, the payoffs {shape_text(shape)}")
    return names
