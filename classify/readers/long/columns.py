"""The columns of a long table, in the one form that text, workbooks and Parquet are read into."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.games.numbers import Floats
from classify.readers.text.cells import cleaned


@dataclass(frozen=True)
class Column:
    """A column's distinct `cells`, in order of appearance, and each line's index among them.

    Payoffs are seldom alike, so a parser may give them as `floats` instead, wherever a float
    stands for the number exactly. Where the float is NaN, the line's cell holds the text.
    """

    codes: NDArray[Any]
    cells: list[str]
    floats: Floats | None = None

    @staticmethod
    def of(cells: list[str]) -> "Column":
        if len(distinct := dict.fromkeys(cells)) == len(cells):
            return Column(np.arange(len(cells)), cells)
        index = dict(zip(distinct, count()))
        return Column(np.fromiter(map(index.__getitem__, cells), np.intp, len(cells)), list(index))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, lines: Any) -> "Column":
        floats = None if self.floats is None else self.floats[lines]
        return Column(self.codes[lines], self.cells, floats)

    def tidied(self) -> "Column":
        """The column with its cells trimmed, and each accent coded in one way."""
        text = "".join(self.cells)
        if text.isascii() and text.isprintable() and " " not in text:
            return self
        tidy = [unicodedata.normalize("NFC", cleaned(cell)) for cell in self.cells]
        if tidy == self.cells:
            return self
        merged = Column.of(tidy)
        return Column(merged.codes[self.codes], merged.cells, self.floats)

    def numbers(self) -> Floats:
        return np.full(len(self), np.nan) if self.floats is None else self.floats

    def text(self, line: int) -> str:
        if self.floats is None or np.isnan(self.floats[line]):
            return self.cells[int(self.codes[line])]
        return repr(float(self.floats[line]))

    def holds(self, cell: str) -> NDArray[np.bool_]:
        """Which lines hold this text."""
        if cell not in self.cells:
            return np.zeros(len(self), dtype=bool)
        found: NDArray[np.bool_] = self.codes == self.cells.index(cell)
        return found & np.isnan(self.numbers())


# Some lines of a table, as columns of one length.
Lines = list[Column]


def take(lines: Lines, which: Any) -> Lines:
    return [column[which] for column in lines]


def joined(parts: Sequence[Lines]) -> Lines:
    """The lines of several parts in a row. Cells that no line holds are dropped."""
    return [_joined(columns) for columns in zip(*parts, strict=True)]


def _joined(parts: Sequence[Column]) -> Column:
    cells: list[str] = []
    codes = []
    for part in parts:
        used = np.bincount(part.codes) > 0
        codes.append((len(cells) + np.cumsum(used) - 1)[part.codes])
        cells += compress(part.cells, used.tolist())
    merged = Column.of(cells)
    numeric = any(part.floats is not None for part in parts)
    floats = np.concatenate([part.numbers() for part in parts]) if numeric else None
    return Column(merged.codes[np.concatenate(codes)], merged.cells, floats)
