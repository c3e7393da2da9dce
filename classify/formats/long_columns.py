"""The columns of a long table as arrays, for many games at once."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from classify.errors import InputError
from classify.formats.notation import POINT, Notation, choose_notation
from classify.formats.words import SHORT_DECIMAL, read_words
from classify.games.numbers import LARGEST, SMALLEST

_PLAIN = r"^-?[0-9]+(\.[0-9]+)?(e[+-]?[0-9]{1,2})?$"


def text_column(column: Any) -> Any:
    """Any column as trimmed text. Floats become their shortest decimals."""
    text = compute.utf8_trim_whitespace(column.cast(pyarrow.string()).fill_null(""))
    if compute.all(compute.string_is_ascii(text), min_count=0).as_py():
        return text
    return compute.utf8_normalize(text, "NFC")


def encoded(column: Any) -> tuple[NDArray[Any], list[str]]:
    """Each cell's index among the distinct cells, and those in order of first appearance."""
    coded = text_column(column).combine_chunks().dictionary_encode()
    return coded.indices.to_numpy().astype(np.int64), coded.dictionary.to_pylist()


class Strategies:
    """One player's strategies in each game.

    They are in numeric order if a game's are all whole numbers, else in order of appearance.
    `indices` is by line; `counts` and `numbered` (0, 1, ... or 1, 2, ...) are by game.
    """

    def __init__(self, column: Any, games: NDArray[Any]) -> None:
        codes, self._texts = encoded(column)
        used, first_lines, of_line = np.unique(
            games * len(self._texts) + codes, return_index=True, return_inverse=True
        )
        owners, codes = np.divmod(used, len(self._texts))
        self.counts = np.bincount(owners)
        self._starts = np.cumsum(self.counts) - self.counts
        whole = re.compile(r"0|-?[1-9][0-9]{0,14}").fullmatch
        values = np.array([float(text) if whole(text) else np.nan for text in self._texts])[codes]
        numeric = np.logical_and.reduceat(~np.isnan(values), self._starts)
        order = np.lexsort((np.where(numeric[owners], values, first_lines), owners))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - self._starts[owners]
        self.indices = ranks[of_line]
        self._codes = codes[order]
        from_zero, from_one = (
            np.logical_and.reduceat(values == ranks + first, self._starts) for first in (0, 1)
        )
        self.numbered = from_zero | from_one

    def labels(self, game: int) -> list[str]:
        codes = self._codes[self._starts[game] :][: self.counts[game]]
        return [self._texts[code] for code in codes]


class Payoffs:
    """The payoff columns. `floats`, (lines, players), are exact on the lines that are `plain`."""

    def __init__(self, columns: list[Any], delimiter: str | None) -> None:
        self._columns = [
            column if column.type == pyarrow.float64() else text_column(column)
            for column in columns
        ]
        self._notation, self._refusal = POINT, None
        try:
            self._notation = _notation(self._columns, delimiter)
        except InputError as error:
            self._refusal = str(error)
        self.floats = np.stack([self._floats(column) for column in self._columns], axis=1)
        size = np.abs(self.floats)
        self.plain = ((size <= LARGEST) & ((size >= SMALLEST) | (size == 0))).all(axis=1)

    def _floats(self, column: Any) -> NDArray[Any]:
        """NaN wherever no float stands for the cell."""
        if column.type == pyarrow.float64():
            return np.asarray(column.to_numpy())
        floats = np.full(len(column), np.nan)
        if self._refusal:
            return floats
        if self._notation is POINT:
            floats = _quick_floats(column)
        if len(others := np.flatnonzero(np.isnan(floats))):
            codes, cells = encoded(column.take(others))
            floats[others] = np.array([self._float(cell) for cell in cells])[codes]
        return floats

    def _float(self, cell: str) -> float:
        try:
            value = self._notation.read(cell)
        except InputError:
            return np.nan
        return value if isinstance(value, float) else np.nan

    def exact(self, lines: slice, place: Callable[[int], str]) -> NDArray[Any]:
        """Some lines' payoffs, or an error that names the line, counted within the slice."""
        if self.plain[lines].all():
            return self.floats[lines]
        if self._refusal:
            raise InputError(self._refusal)
        columns = [
            read_words(
                text_column(column[lines]).to_pylist(),
                lambda line, player=player: f"u{player} of {place(line)}",  # type: ignore[misc]
                POINT.read if column.type == pyarrow.float64() else self._notation.read,
            )
            for player, column in enumerate(self._columns, 1)
        ]
        return np.stack(columns, axis=1)


def _notation(columns: list[Any], delimiter: str | None) -> Notation:
    texts = [column for column in columns if column.type != pyarrow.float64()]
    commas = any(compute.any(compute.match_substring(text, ",")).as_py() for text in texts)
    if not commas and delimiter != ";":
        return POINT
    cells = (cell for text in texts for cell in compute.unique(text).to_pylist())
    return choose_notation(cells, delimiter)


def _quick_floats(column: Any) -> NDArray[Any]:
    """`faithful_float` for a whole column."""
    plain = compute.match_substring_regex(column, _PLAIN)
    floats = compute.if_else(plain, column, "nan").cast(pyarrow.float64())
    short = compute.less_equal(compute.binary_length(column), SHORT_DECIMAL)
    if not compute.all(short).as_py():
        shortest = compute.equal(floats.cast(pyarrow.string()), column)
        floats = compute.if_else(compute.or_(short, shortest), floats, np.nan)
    return np.array(floats.to_numpy())
