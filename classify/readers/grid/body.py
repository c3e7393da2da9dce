"""From a grid's rows to its payoff cells and their labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from classify.errors import InputError
from classify.games.numbers import quoted
from classify.games.shapes import check_shape
from classify.games.tables.matrix import Names, loosely
from classify.readers.grid.labelling import MARK_LABELS, find_labels, is_counting, same_labels
from classify.readers.grid.margins import has_payoffs
from classify.readers.options import Request
from classify.readers.text.cells import BLANK, Row, Sheet
from classify.readers.text.notation import is_payoff, is_word

_STARTS_AS_NUMBER = re.compile(r"\W?\d")


@dataclass(frozen=True)
class Body:
    """A table's payoff cells, row by row. `lines` and `positions` say where the file has them."""

    cells: list[str]
    rows: Names | None
    columns: Names | None
    lines: list[str]
    positions: list[int]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.lines), len(self.positions)

    def place(self, index: int) -> str:
        row, column = divmod(index, len(self.positions))
        return f"{self.lines[row]}, column {self.positions[column]}"

    def part(self, rows: Sequence[int], columns: Sequence[int]) -> "Body":
        return Body(
            [self.cells[row * self.shape[1] + column] for row in rows for column in columns],
            self.rows and tuple(self.rows[row] for row in rows),
            self.columns and tuple(self.columns[column] for column in columns),
            [self.lines[row] for row in rows],
            [self.positions[column] for column in columns],
        )


def find_body(sheet: Sheet, rows: list[Row], indent: int, request: Request) -> Body:
    """`indent` counts the empty columns that were cut from the left of the rows."""
    cells = [row.cells for row in rows]
    order = _column_order(cells, request)
    if order is not None:
        cells = [_picked(line, order) for line in cells]
    cells = _rectangle(sheet, rows, cells, request)
    positions = [indent + column + 1 for column in order or range(len(cells[0]))]
    labelling = find_labels(cells)
    down, across = int(labelling.header), int(labelling.side)
    height, width = len(cells) - down, len(cells[0]) - across
    check_shape((-(-height // 2) if request.kind == "stacked" else height, width))
    side = tuple(row[0] for row in cells[down:]) if across else None
    side = side if any(side or ()) else None
    top = tuple(cells[0][across:]) if down else None
    if sheet.delimiter == BLANK and side and len(side) > 1 and len(set(side)) == 1:
        raise InputError(f"every row starts with {quoted(side[0])}; quote labels that hold a blank")
    if labelling.doubt:
        request.warn(labelling.doubt)
    if not down and not across and is_word(corner := cells[0][0]):
        raise InputError(
            f"{sheet.line(rows[0])}, column {indent + 1}: {quoted(corner)} is not a number. "
            f"{MARK_LABELS}"
        )
    payoffs = list(chain.from_iterable(row[across:] for row in cells[down:]))
    return Body(payoffs, side, top, list(map(sheet.line, rows[down:])), positions[across:])


def _picked(line: list[str], order: list[int]) -> list[str]:
    return [line[column] if column < len(line) else "" for column in order]


def _column_order(cells: list[list[str]], request: Request) -> list[int] | None:
    """The columns to keep, labels first, if any column but the first holds text and no payoffs."""
    header, *body = cells if not any(map(is_payoff, cells[0][1:])) else [[], *cells]
    if len(body) < 2:
        return None
    width = max(map(len, body))
    texts = {}
    for column in range(width):
        if not any(is_payoff(line[column]) for line in body if len(line) > column):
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
        request.warn(f"left out the column {title}, which holds text and no payoffs")
    return payoffs if labels is None else [labels, *payoffs]


def _rectangle(
    sheet: Sheet, rows: list[Row], cells: list[list[str]], request: Request
) -> list[list[str]]:
    """The rows' cells, all of one length."""
    lengths = list(map(len, cells))
    width, top, side = max(lengths), cells[0], [row[0] for row in cells[1:]]
    if len(top) == width - 1 and top[0]:
        # R and printed DataFrames leave out the corner.
        short_row = is_word(top[0]) and len(top) > 1 and all(map(is_payoff, top[1:]))
        worded = all(map(is_word, top)) or (all(map(is_word, side)) and not short_row)
        labelled = any(map(is_word, side)) or is_counting(side)
        if same_labels(top, side) or (labelled and (worded or rows[0].indented)):
            cells[0] = ["", *top]
    for index, row in enumerate(rows):
        # An empty diagonal leaves a row one cell short.
        if index and len(cells[index]) == width - 1 and _may_end_on_diagonal(rows, index):
            cells[index] = [*cells[index], ""]
        elif len(cells[index]) != width:
            steps = [longer - length for length, longer in pairwise(lengths)]
            if len(steps) > 1 and set(steps[len(steps) > 2 :]) in ({1}, {-1}):
                raise InputError(
                    "the table is a triangle. For win rates, label its rows and columns alike, "
                    "part its cells with commas, and use --as win-rates; otherwise fill it in"
                )
            hint = "; for a triangle, label the rows and columns alike" * (
                request.kind == "win-rates"
            )
            if sheet.delimiter == "," and not has_payoffs(rows[0]) and not index:
                hint = "; a cell that holds a comma needs quotes or brackets"
            raise InputError(
                f"the rows differ in length: {sheet.line(row)} ends at cell {len(row.cells)}, "
                f"but {sheet.line(rows[lengths.index(width)])} at cell {width}{hint}"
            )
    return cells


def _may_end_on_diagonal(rows: list[Row], index: int) -> bool:
    last = index == len(rows) - 1 and (not rows[0].cells[0] or "" in rows[index - 1].cells)
    return last or (rows[index].cells[0] == rows[0].cells[-1] and is_word(rows[index].cells[0]))
