"""From a grid's rows to its payoff cells and their labels. Doubt ends in a refusal."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, combinations, product, zip_longest
from math import prod

from classify.errors import InputError
from classify.games.labelled import Column, Names, is_series, loosely
from classify.games.numbers import quoted
from classify.games.shapes import check_shape
from classify.readers.kinds import Request, missing_columns
from classify.readers.notation import (
    COMMA,
    NO_VALUE,
    POINT,
    is_number,
    is_payoff,
    is_word,
    split_pair,
)
from classify.readers.text_tables import BLANK, MOST_TITLES, Row, Sheet

_MOST_FIELDS, _SAMPLE_LINES = 100, 200
_NEARLY_ALL = 0.75
_STARTS_AS_NUMBER = re.compile(r"\W?\d")
_CORNER = re.compile(
    r".*\\.*|labels?|strateg(y|ies)|actions?|players?|names?|agents?|bots?|index|vs\.?|unnamed: 0",
    re.IGNORECASE,
)
_MARK_LABELS = "If the first row and column are both labels, write 'labels' in the top-left cell"


@dataclass(frozen=True)
class Body:
    """A table's payoff cells, row by row. `lines` and `positions` say where the file has them."""

    cells: list[str]
    rows: Names | None
    columns: Names | None
    lines: list[str]
    positions: list[str]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lines), len(self.positions)

    def place(self, index: int) -> str:
        row, column = divmod(index, len(self.positions))
        return f"{self.lines[row]}, {self.positions[column]}"

    def part(self, rows: Sequence[int], columns: Sequence[int]) -> "Body":
        return Body(
            [self.cells[row * self.shape[1] + column] for row in rows for column in columns],
            self.rows and tuple(self.rows[row] for row in rows),
            self.columns and tuple(self.columns[column] for column in columns),
            [self.lines[row] for row in rows],
            [self.positions[column] for column in columns],
        )


def find_body(
    sheet: Sheet, rows: list[Row], indent: int, request: Request, is_entry: Callable[[str], object]
) -> Body:
    """`indent` counts the empty columns that were cut from the left of the rows."""
    cells = [row.cells for row in rows]
    order = _column_order(cells, request, is_entry)
    if order is not None:
        cells = [[line[i] if i < len(line) else "" for i in order] for line in cells]
    cells = _rectangle(sheet, rows, cells)
    positions = [f"column {indent + column + 1}" for column in order or range(len(cells[0]))]
    down, across = map(int, _find_labels(cells, is_entry, request.square_expected))
    height, width = len(cells) - down, len(cells[0]) - across
    check_shape((-(-height // 2) if request.kind == "stacked" else height, width))
    side = tuple(row[0] for row in cells[down:]) if across else None
    side = side if any(side or ()) else None
    top = tuple(cells[0][across:]) if down else None
    if sheet.delimiter == BLANK and side and len(side) > 1 and len(set(side)) == 1:
        raise InputError(f"every row starts with {quoted(side[0])}; quote labels that hold a blank")
    if not down and not across and is_word(corner := cells[0][0]):
        place = f"{sheet.line(rows[0])}, column {indent + 1}"
        raise InputError(f"{place}: {quoted(corner)} is not a number. {_MARK_LABELS}")
    payoffs = list(chain.from_iterable(row[across:] for row in cells[down:]))
    return Body(payoffs, side, top, list(map(sheet.line, rows[down:])), positions[across:])


def _column_order(
    cells: list[list[str]], request: Request, is_entry: Callable[[str], object]
) -> list[int] | None:
    """The columns to keep, labels first, if any column but the first holds text and no payoffs."""
    header, *body = cells if not any(map(is_entry, cells[0][1:])) else [[], *cells]
    if len(body) < 2:
        return None
    width = max(map(len, body))
    texts = {}
    for column in range(width):
        if not any(is_entry(line[column]) for line in body if len(line) > column):
            own = [line[column] if len(line) > column else "" for line in body]
            if any(map(is_word, own)):
                texts[column] = own
    if set(texts) <= {0}:
        return None
    names = set(map(loosely, header))
    # The labels are the text that most resembles the header, or else the leftmost.
    distinct = [column for column, own in texts.items() if len(set(own) - {""}) == len(own)]
    labels = max(distinct, key=lambda c: len(names & set(map(loosely, texts[c]))), default=None)
    if 0 in texts and (labels is None or not names & set(map(loosely, texts[labels]))):
        labels = 0
    strategies = set() if labels is None else set(map(loosely, texts[labels]))
    aside = []
    for column, own in texts.items():
        title = header[column] if column < len(header) else ""
        if column != labels and title and loosely(title) in strategies:
            continue  # A strategy's column, which has only a mark on the diagonal.
        # Cells such as `3 pts` are more likely to be mistyped payoffs than notes.
        mistyped = any(map(_STARTS_AS_NUMBER.match, own)) and len(names & strategies) < 2
        if (mistyped and column) or (not header and column != labels):
            return None
        aside.append(column)
    payoffs = [column for column in range(max(width, len(header))) if column not in aside]
    if not payoffs or (0 < len(header) <= payoffs[-1]) or aside == [0]:
        return None
    notes = [column for column in aside if column != labels]
    if any(texts[column] == texts.get(0) and 0 < column < payoffs[-1] for column in notes):
        return None  # A second table stands beside the first.
    if notes and labels not in (None, *distinct) and request.kind != "stacked":
        return None  # Labels that repeat beside more text are a long table's.
    for column in notes:
        title = quoted(header[column]) if any(header[column:][:1]) else str(column + 1)
        request.notes.append(f"left out the column {title}, which holds text and no payoffs")
    return payoffs if labels is None else [labels, *payoffs]


def _rectangle(sheet: Sheet, rows: list[Row], cells: list[list[str]]) -> list[list[str]]:
    """The rows' cells, all of one length."""
    lengths = list(map(len, cells))
    width, top, side = max(lengths), cells[0], [row[0] for row in cells[1:]]
    if len(top) == width - 1 and top[0]:
        # R and printed DataFrames leave out the corner.
        short_row = is_word(top[0]) and len(top) > 1 and all(map(is_payoff, top[1:]))
        worded = all(map(is_word, top)) or (all(map(is_word, side)) and not short_row)
        labelled = any(map(is_word, side)) or _is_counting(side)
        if same_labels(top, side) or (labelled and (worded or rows[0].indented)):
            cells[0] = ["", *top]
    for index, row in enumerate(rows):
        # An empty diagonal leaves the last row, or that of the last column's label, one cell short.
        last = row is rows[-1] and (not rows[0].cells[0] or "" in rows[index - 1].cells)
        own = row.cells[0] == rows[0].cells[-1] and is_word(row.cells[0])
        if index and len(cells[index]) == width - 1 and (last or own):
            cells[index] = [*cells[index], ""]
        elif len(cells[index]) != width:
            raise InputError(
                f"the rows differ in length: {sheet.line(row)} ends at cell {len(row.cells)}, but "
                f"{sheet.line(rows[lengths.index(width)])} at cell {width}. A cell with a comma "
                "needs quotes or brackets, and a triangle needs labels and --as win-rates"
            )
    return cells


def is_clear_pair(cell: str) -> bool:
    return not is_number(cell) and split_pair(cell) is not None


def _is_counting(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2, ... or 1, 2, 3, ..., and at least two."""
    numbers = [cell.lstrip("0") or cell[:1] for cell in cells]
    runs = (list(map(str, range(first, first + len(cells)))) for first in (0, 1))
    return len(cells) > 1 and numbers in runs


def same_labels(top: Sequence[str], side: Sequence[str]) -> bool:
    return len(set(top)) == len(top) > 1 and sorted(map(loosely, top)) == sorted(map(loosely, side))


def _is_monotone(cells: Sequence[str]) -> bool:
    try:
        numbers = [(POINT if POINT.fits(cell) else COMMA).read(cell) for cell in cells]
    except InputError:
        return False
    return numbers in (sorted(numbers), sorted(numbers, reverse=True))


def _mostly_words(cells: Sequence[str], payoff: Callable[[str], object]) -> bool:
    others = [cell for cell in cells if cell and not payoff(cell)]
    return 2 * len(others) > len(cells) and not all(map(NO_VALUE.fullmatch, others))


def _find_labels(
    cells: list[list[str]], is_entry: Callable[[str], object], square: bool
) -> tuple[bool, bool]:
    """Whether the first row and the first column are labels. The table may have to be `square`."""
    corner, top, side = cells[0][0], cells[0][1:], [row[0] for row in cells[1:]]
    # Among pairs, a lone number can only be a label.
    payoff = split_pair if is_clear_pair(cells[-1][-1]) else is_entry
    if same_labels(top, side) and not any(map(payoff, top)):
        return True, True
    if payoff(corner):
        _check_no_index(cells, square and len(top) == len(side))
        return False, False
    if not top or not side:
        return bool(side) and is_word(corner), bool(top) and is_word(corner)
    if _CORNER.fullmatch(corner) or same_labels(top, side):
        return True, True
    header, labelled = _mostly_words(top, payoff), _mostly_words(side, payoff)
    empty_diagonal = len(top) == len(side) and not any(row[i] for i, row in enumerate(cells))
    if (header and labelled) or (_is_counting(top) and _is_counting(side) and not empty_diagonal):
        return True, True
    if not corner and (header or labelled or any(is_word(c) and not payoff(c) for c in top + side)):
        return True, True
    if not corner and not empty_diagonal:
        raise InputError(
            f"the top-left cell is empty, and the numbers beside it, {quoted(top)}, may be labels "
            f"or payoffs. {_MARK_LABELS}; if not, fill in the missing payoff"
        )
    if corner and header:
        _check_not_labels(side, [corner, *top], "column", square)
        return True, False
    if corner and _mostly_words([corner, *side], payoff) and (labelled or is_word(corner)):
        _check_not_labels(top, [corner, *side], "row", square)
        return False, True
    return False, False


def _check_not_labels(numbers: list[str], words: list[str], line: str, square: bool) -> None:
    """Refuse numbers in the first row or column, opposite `words`, that could be labels too."""
    if len(set(numbers)) < len(numbers) or any(map(is_clear_pair, numbers)):
        return
    # In `s1, s2, s3` the first is a strategy like the others, and so heads no labels.
    if is_series(words) or (square and len(numbers) == len(words)):
        return
    padded = any(re.fullmatch(r"0\d+", number) for number in numbers)
    in_order = _is_monotone(numbers)
    whole = all(map(str.isdigit, numbers)) and len(numbers) != len(words)
    if padded or (len(words) > 2 and (in_order or whole or len(numbers) == len(words) - 1)):
        raise InputError(
            f"the numbers in the first {line}, {quoted(numbers)}, may be labels or payoffs. "
            f"{_MARK_LABELS}; if they are payoffs, add a {line} of labels"
        )


def _check_no_index(cells: list[list[str]], square: bool) -> None:
    """A table of numbers alone may still carry the index that pandas or R wrote."""
    row, column = cells[0], [each[0] for each in cells]
    both = row == column and row[0] == "0" and _is_counting(row[1:])
    decimal = re.fullmatch(r"\W?\d*[.,]\d+", cells[-1][-1])
    for line, first, across in ("row", row, column), ("column", column, row):
        likely = len(across) == len(first) + 1 or decimal or (first[0] == "0" and len(first) > 2)
        if both or (likely and not square and len(across) > 2 and _is_counting(first)):
            raise InputError(
                f"the numbers in the first {line}, {quoted(first)}, may be labels or payoffs. If "
                "they are labels, delete them. If they are payoffs, label the rows and columns"
            )


def check_is_grid(rows: Sequence[Row], request: Request, is_entry: Callable[[str], object]) -> None:
    """Refuse a table of records, such as matches or profiles, whose columns were not named."""
    if not rows:
        return
    header = max(rows[:MOST_TITLES], key=lambda row: len(row.cells))
    names = header.cells
    if request.options.columns or request.kind == "matches":
        raise missing_columns(names, request)
    body = [row.cells for row in rows[rows.index(header) + 1 :] if len(row.cells) > 2]
    if not 2 < len(names) <= _MOST_FIELDS or len(body) < 2:
        return

    def worded(column: Sequence[str]) -> bool:
        return all(is_word(cell) and not is_entry(cell) for cell in column[:_SAMPLE_LINES])

    columns = list(zip_longest(*body, fillvalue=""))[: len(names)]
    if all(map(is_word, names[1:])) and not is_number(names[0]):
        if _are_records(names, columns, list(map(worded, columns))):
            raise missing_columns(names, request)
        return
    sides = [(line[0], line[1]) for line in [names, *body]]
    first, second = zip(*sides, strict=True)
    matches = worded(second) and (first[0] in second[1:] or second[0] in first[1:])
    numbered = len(names) > 3 and request.matrix_expected and {*first, *second} <= set("0123456789")
    if matches or (numbered and _are_profiles([first, second], False)):
        raise InputError(
            "may hold records with no header. If so, add one, such as first,second,result (with "
            "--as matches) or s1,s2,u1,u2. If it is a matrix, label its rows and columns"
        )


def _are_records(names: list[str], columns: list[Names], worded: list[bool]) -> bool:
    """Whether two columns draw on one list of players, or some go through strategy profiles."""
    values, count = [set(column) for column in columns], len(columns[0])
    if any(len(own & set(names)) == count for own in values):
        return False  # The rows are labelled as the columns are.
    for i, k in combinations(range(len(columns)), 2):
        shared = len(values[i] & values[k])
        if worded[i] and worded[k] and shared and columns[i] != columns[k]:
            return True
        # Numbered players look like payoffs, so they need more evidence.
        numbered = k == i + 1 and count > max(3, len(columns)) and not worded[0]
        recurring = shared > 2 and len(values[i]) < count
        if numbered and recurring and all(map(str.__ne__, columns[i], columns[k])):
            return True
    # Beside labels that are all different, columns of numbers are a matrix.
    labelled = worded[0] and len(values[0]) == count
    counting = [own <= set(map(str, range(len(own) + 1))) for own in values]
    # The strategies stand together, or each beside its payoff.
    for start, step, players in product(range(len(columns)), (1, 2), range(2, 9)):
        chosen = range(start, len(columns), step)[:players]
        size, words = prod(len(values[i]) for i in chosen), all(worded[i] for i in chosen)
        if not len(chosen) == players < len(columns) or _NEARLY_ALL * size > count:
            continue
        # Strategies numbered 0, 1, 2 stand out among payoffs that are not.
        plain = size == count and all(counting[i] for i in chosen)
        plain = plain and any(len(own) > 2 and not counting[i] for i, own in enumerate(values))
        if (words or not labelled) and _are_profiles([columns[i] for i in chosen], words or plain):
            return True
    return False


def _are_profiles(columns: Sequence[Sequence[str]], likely: bool) -> bool:
    """Whether the lines hold nearly every combination of these columns' values."""
    coded = [Column.of(list(column)) for column in columns]
    lines = list(zip(*(column.codes.tolist() for column in coded), strict=True))
    sizes, count, distinct = [len(column.cells) for column in coded], len(lines), len(set(lines))
    if min(sizes) < 2 or distinct < _NEARLY_ALL * prod(sizes):
        return False
    # Numbers that are not `likely` strategies may combine so by chance, but seldom in order.
    first = lines[: prod(sizes)]
    in_order = first in (sorted(first), sorted(first, key=lambda line: line[::-1]))
    once = len(set(first)) == len(first) > 3 and lines == (first * count)[:count]
    return (likely and distinct > 2) or (once and in_order) or distinct == prod(sizes) == count > 5
