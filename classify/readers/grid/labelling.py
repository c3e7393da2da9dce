"""Whether a table's first row and first column are labels or payoffs.

Labels may be numbers and payoffs may be mistyped, so doubt ends in a refusal or a warning.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from classify.errors import InputError
from classify.games.numbers import quoted
from classify.games.tables.matrix import label_order
from classify.readers.text.notation import (
    COMMA,
    NO_VALUE,
    POINT,
    is_number,
    is_payoff,
    is_word,
    split_pair,
)

_CORNER = re.compile(
    r".*\\.*|labels?|strateg(y|ies)|actions?|players?|names?|agents?|bots?|index|vs\.?|unnamed: 0",
    re.IGNORECASE,
)
MARK_LABELS = (
    "If the first row and the first column are both labels, write 'labels' in the top-left cell"
)


@dataclass(frozen=True)
class Labelling:
    """Whether the first row (`header`) and column (`side`) are labels. `doubt` is a warning."""

    header: bool
    side: bool
    doubt: str | None = None


def is_clear_pair(cell: str) -> bool:
    return not is_number(cell) and split_pair(cell) is not None


def is_counting(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..., and at least two."""
    numbers = [cell.lstrip("0") or cell[:1] for cell in cells]
    runs = (list(map(str, range(first, first + len(cells)))) for first in (0, 1))
    return len(cells) > 1 and numbers in runs


def same_labels(top: Sequence[str], side: Sequence[str]) -> bool:
    return len(set(top)) == len(top) > 1 and label_order(top, side) is not None


def _is_increasing(cells: Sequence[str]) -> bool:
    try:
        numbers = [(POINT if POINT.fits(cell) else COMMA).read(cell) for cell in cells]
        return all(low < high for low, high in pairwise(numbers))
    except InputError:
        return False


def _mostly_words(cells: Sequence[str], payoff: Callable[[str], object]) -> bool:
    others = [cell for cell in cells if cell and not payoff(cell)]
    return 2 * len(others) > len(cells) and not all(map(NO_VALUE.fullmatch, others))


def find_labels(cells: list[list[str]]) -> Labelling:
    """Decide for a rectangle of cells."""
    corner, top, side = cells[0][0], cells[0][1:], [row[0] for row in cells[1:]]
    # Among pairs, a lone number can only be a label.
    payoff = split_pair if is_clear_pair(cells[-1][-1]) else is_payoff
    if payoff(corner):
        return Labelling(False, False, _index_doubt(cells))
    if not top or not side:
        return Labelling(bool(side) and is_word(corner), bool(top) and is_word(corner))
    if _CORNER.fullmatch(corner) or same_labels(top, side):
        return Labelling(True, True)
    header, labelled = _mostly_words(top, payoff), _mostly_words(side, payoff)
    if (header and labelled) or (
        is_counting(top) and is_counting(side) and not _has_empty_diagonal(cells)
    ):
        return Labelling(True, True)
    if not corner:
        return _under_empty_corner(cells, top, side, header or labelled)
    if header:
        return Labelling(True, False, _numeric_doubt(side, len(top), "column"))
    if _mostly_words([corner, *side], payoff) and (labelled or is_word(corner)):
        return Labelling(False, True, _numeric_doubt(top, len(side), "row"))
    return Labelling(False, False)


def _has_empty_diagonal(cells: list[list[str]]) -> bool:
    """Whether the cells are a square with an empty diagonal."""
    return len(cells) == len(cells[0]) and not any(row[i] for i, row in enumerate(cells))


def _under_empty_corner(
    cells: list[list[str]], top: list[str], side: list[str], worded: bool
) -> Labelling:
    if worded or any(map(is_word, top + side)):
        return Labelling(True, True)
    if _has_empty_diagonal(cells):
        return Labelling(False, False)
    raise InputError(
        f"the top-left cell is empty, and the numbers beside it, {quoted(top)}, may be labels or "
        f"payoffs. {MARK_LABELS}; if not, fill in the missing payoff"
    )


def _numeric_doubt(numbers: list[str], others: int, line: str) -> str | None:
    """Numbers in the first row or column, opposite `others` labels that are words."""
    if len(set(numbers)) < len(numbers) or any(map(is_clear_pair, numbers)):
        return None
    square_if_labels = len(numbers) == others > 1
    padded = any(re.fullmatch(r"0\d+", number) for number in numbers)
    counting = is_counting(numbers) and others > 1
    if padded or counting or (square_if_labels and _is_increasing(numbers)):
        fix = "a line of column labels" if line == "row" else "a column of row labels"
        raise InputError(
            f"the numbers in the first {line}, {quoted(numbers)}, may be labels or payoffs. "
            f"{MARK_LABELS}; if they are payoffs, add {fix}"
        )
    in_order = _is_increasing(numbers) or _is_increasing(numbers[::-1])
    if square_if_labels or in_order or all(map(str.isdigit, numbers)):
        return f"read the first {line}, {quoted(numbers)}, as payoffs. {MARK_LABELS}"
    return None


def _index_doubt(cells: list[list[str]]) -> str | None:
    """A table of numbers alone may still carry the index that pandas or R wrote."""
    row, column = cells[0], [each[0] for each in cells]
    if same_labels(row[1:], column[1:]) and row[0] == "0" and is_counting(row[1:]):
        return f"read the first row and column, {quoted(row)}, as payoffs. {MARK_LABELS}"
    decimal = re.fullmatch(r"\W?\d*[.,]\d+", cells[-1][-1])
    for line, first, across in ("row", row, column), ("column", column, row):
        likely = len(across) == len(first) + 1 or decimal or (first[0] == "0" and len(first) > 2)
        if likely and is_counting(first):
            return f"read the first {line}, {quoted(first)}, as payoffs; delete it if it is labels"
    return None
