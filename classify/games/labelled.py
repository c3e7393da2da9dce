"""Tables as people keep them: matrices, which are matched by label, and columns of records."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress, count, pairwise
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.games.numbers import Array, Flags, Floats, quoted, rounding_errors
from classify.games.shapes import shape_text

Names = tuple[str, ...]
_INVISIBLE = " \t\r\n\f\v\u00a0\u2009\u202f\u3000\u200b\ufeff\x1a"
_ENOUGH_CELLS = 200
# A weighted mean cannot be told from the numbers, so its usual names are known too.
_NAMES = r"(?i:(grand |row |column )?(totals?|sum|mean|average|avg)\W*)"


@dataclass(eq=False)
class Matrix:
    """One player's payoffs, or a table of results, with the labels that its source gave."""

    values: Array
    rows: Names | None = None
    columns: Names | None = None
    name: str | None = None
    matches: Floats | None = None  # The number behind each entry of results, if it is known.
    notes: tuple[str, ...] = ()

    @property
    def labels(self) -> tuple[Names, Names] | None:
        """Both players' labels. If only one has them, the other's strategies are numbered."""
        if self.rows is None and self.columns is None:
            return None
        height, width = self.values.shape
        return self.rows or numbered(height), self.columns or numbered(width)

    def squared(self) -> "Matrix":
        """The table of strategies against themselves, with its columns in the rows' order."""
        shape = self.values.shape
        if len(shape) != 2 or shape[0] != shape[1]:
            raise InputError(f"this kind of game needs a square matrix, not {shape_text(shape)}")
        names = self.rows or self.columns
        if self.columns and names == numbered(shape[0], 0) and not label_order(self.columns, names):
            names = self.columns  # pandas numbers the rows of a table that has only a header.
        order = order_if_shared(self.columns, self.rows)
        matches = None if self.matches is None else self.matches[:, order]
        return Matrix(self.values[:, order], names, names, self.name, matches, self.notes)


def is_frame(table: object) -> bool:
    return hasattr(table, "columns") and hasattr(table, "itertuples")


def with_labels_of(table: Any, values: Array) -> Matrix:
    """The values, with the table's labels if it is a DataFrame."""
    if not is_frame(table):
        return Matrix(values)
    return Matrix(values, tuple(map(str, table.index)), tuple(map(str, table.columns)))


def numbered(count: int, first: int = 1) -> Names:
    return tuple(map(str, range(first, first + count)))


def cleaned(cell: str) -> str:
    return cell.strip(_INVISIBLE)


def listed(names: Sequence[str]) -> str:
    """Names as an option of the command takes them."""
    text = ",".join(name[:30] for name in names[:20]) + ",..." * (len(names) > 20)
    return text if re.fullmatch(r"[\w,.=?-]*", text) else repr(text)


def loosely(label: str) -> str:
    """A label without what a typist varies: letter case, blanks and the coding of accents."""
    return " ".join(unicodedata.normalize("NFC", label).casefold().split())


def respelt(label: str) -> str:
    """A label as R would spell it in a header, where `Tall Oak` is `Tall.Oak` and `5` is `X5`."""
    return re.sub(r"[\W_]", ".", re.sub(r"^x(?=[\W\d_])", "", loosely(label)))


def label_order(labels: Sequence[str], wanted: Sequence[str]) -> list[int] | None:
    """The indices that put `labels` in the order of `wanted`, if they are the same labels."""
    for spelling in (str, loosely, respelt):
        have, want = list(map(spelling, labels)), list(map(spelling, wanted))
        if have == want:
            return list(range(len(have)))
        if len(set(have)) == len(have) == len(want) and set(have) == set(want):
            index = {label: position for position, label in enumerate(have)}
            return [index[label] for label in want]
    return None


def order_if_shared(labels: Names | None, wanted: Names | None) -> list[int] | slice:
    """Like `label_order`, but other labels, such as abbreviations, go by position."""
    if labels is None or wanted is None or len(labels) != len(wanted):
        return slice(None)
    if (order := label_order(labels, wanted)) is not None:
        return order
    own, others = (list(map(_short_forms, names)) for names in (labels, wanted))
    for label, (name, forms), (other, its_forms) in zip(labels, own, others, strict=True):
        if name in its_forms or other in forms:
            continue
        if any(name in theirs or their in forms for their, theirs in others):
            raise InputError(
                f"the strategy {quoted(label)} seems to stand at different places in two lists of "
                "labels that do not match; give both lists the same labels"
            )
    return slice(None)


def _short_forms(label: str) -> tuple[str, set[str]]:
    """A label without its punctuation, and how it might be abbreviated."""
    words = re.findall(r"[^\W_]+", loosely(label)) or [label]
    name = "".join(words)
    starts = [name[:end] for end in range(1, 20) if name[:end].isalpha()]
    return name, {name, "".join(word[:1] for word in words), *starts, *filter(str.isalpha, words)}


def aligned(first: Matrix, second: Matrix) -> tuple[Matrix, Matrix]:
    """A and B with the same labels: B's rows and columns are put in A's order."""
    values = second.values
    if values.shape != first.values.shape:
        return first, second
    sides = ("row", first.rows, second.rows), ("column", first.columns, second.columns)
    for axis, (side, wanted, labels) in enumerate(sides):
        if wanted is None or labels is None:
            continue
        if (order := label_order(labels, wanted)) is not None:
            values = values.take(order, axis)
        # pandas numbers an axis that was given no labels.
        elif numbered(len(labels), 0) not in (labels, wanted):
            raise InputError(
                f"A's {side} labels are {quoted(list(wanted))}, but B's are "
                f"{quoted(list(labels))}. Both tables need the same labels, with player 1's "
                "strategies as rows"
            )
    rows, columns = first.rows or second.rows, first.columns or second.columns
    first = replace(first, rows=rows, columns=columns, notes=first.notes + second.notes)
    return first, replace(first, values=values)


def is_series(labels: Sequence[str]) -> bool:
    """Whether the labels differ only in a number (`bid 5`, `bid 10`), or run A, B, C."""
    if len({re.sub(r"[-+]?\d[\d.,/]*", "0", loosely(label)) for label in labels}) == 1:
        return True
    if any(len(label) != 1 for label in labels):
        return False
    return all(high - low == 1 for low, high in pairwise(sorted(map(ord, labels))))


def check_no_summary(values: Floats, rows: Names | None, columns: Names | None) -> None:
    """Refuse a labelled first or last line of sums or means. A missing value is NaN."""
    sides = ("row", rows, values), ("column", columns, values.T)
    # Where rows and columns list the same strategies, a summary is both a row and a column.
    same = set(map(respelt, rows or ())) == set(map(respelt, columns or ()))
    for end in (-1, 0):
        found = [
            f"{side}, {quoted(labels[end])},"
            for side, labels, lines in sides
            if labels and len(labels) > 1 and not is_series(labels)
            if sums_up(lines, end) or (end and re.fullmatch(_NAMES + "|All" * same, labels[end]))
        ]
        if len(found) > same:
            raise InputError(
                f"the {'last' if end else 'first'} {' and '.join(found)} looks like a summary of "
                "the others. Delete it; if it is a strategy, move it between two others"
            )


def sums_up(lines: Floats, end: int) -> bool:
    """Whether the first (0) or last (−1) line is the sum or the mean of the others."""
    lines = lines[:, :_ENOUGH_CELLS]
    line, others = lines[end], lines[:-1] if end else lines[1:]
    counts = np.isfinite(others).sum(axis=0)
    known = np.isfinite(line) & (counts > 0)
    if len(others) < 2 or np.count_nonzero(line[known]) < 2:
        return False
    line, counts, sums = line[known], counts[known], np.nansum(others, axis=0)[known]
    error = 0.0 if (line == np.rint(line)).all() else 2 * rounding_errors(line).min()
    if np.nanmax(np.abs(others[:, known] - line)) <= 2 * error:
        return False  # The mean of equal lines is just one more of them.
    return any(np.allclose(line, summary, 1e-6, error) for summary in (sums, sums / counts))


@dataclass(frozen=True)
class Column:
    """A column's distinct `cells`, in order of appearance, and each line's index among them.

    Payoffs are seldom alike, so a parser may give them as `floats` instead, wherever a float
    stands for the number exactly. Where the float is NaN, the line's cell holds the text.
    """

    codes: Array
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
        """The column with its cells trimmed, and each accent and blank coded in one way."""
        text = "".join(self.cells)
        if text.isascii() and text.isprintable() and " " not in text:
            return self
        tidy = [unicodedata.normalize("NFC", cleaned(c).replace("\u00a0", " ")) for c in self.cells]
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

    def holds(self, cell: str) -> Flags:
        """Which lines hold this text."""
        if cell not in self.cells:
            return np.zeros(len(self), dtype=bool)
        found: Flags = self.codes == self.cells.index(cell)
        return found if self.floats is None else found & np.isnan(self.floats)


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
