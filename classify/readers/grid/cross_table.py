"""Tables whose rows and columns list the same strategies, as a tournament's results do.

The shared labels show where such a table is, even if half is empty, and what is no part of it.
"""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.numbers import exact, number_text, quoted
from classify.games.shapes import MAX_STRATEGIES, shape_text
from classify.games.tables.matrix import label_order, loosely
from classify.games.tables.summaries import is_series
from classify.games.tables.win_rates import constant_sum
from classify.readers.grid.body import Body
from classify.readers.grid.labelling import same_labels
from classify.readers.grid.margins import indent_of, mostly_payoffs
from classify.readers.options import Request
from classify.readers.text.cells import BLANK, MOST_TITLES, Row, Sheet
from classify.readers.text.notation import is_number, is_payoff, is_word

NO_MATCH = re.compile(r"[-–—x×*.]*|n/?a|nan|<na>|null|none|#[\w/]+[!?]?", re.IGNORECASE)
_EVEN = re.compile(r"(0|0?[.,]50*|50|1/2)([.,]0+)? ?%?")
# Ranks and ratings may stand left of the labels.
_MOST_MARGIN = 6
_MOST_ROWS = MAX_STRATEGIES + 2 * MOST_TITLES


def with_short_rows_kept(sheet: Sheet, request: Request) -> Sheet:
    """The sheet with a cross table's rows filled out, and marked so that none passes for a note."""
    rows = sheet.rows
    for index, header in enumerate(rows[:MOST_TITLES] if request.kind != "stacked" else []):
        for column in range(min(_MOST_MARGIN, len(header.cells))):
            if own := _rows_under(header, rows[index + 1 : _MOST_ROWS], column):
                # R and printed DataFrames leave out the corner.
                cornerless = any(row.cells[column] == header.cells[0] for row in own) and not column
                width = len(header.cells) + cornerless
                lengths = [len(row.cells) for row in own]
                # Between blanks, an empty cell leaves no trace of where it was.
                if sheet.delimiter == BLANK and any(a >= b for a, b in pairwise(lengths)):
                    width = 0
                kept = {row.number: _kept(row, width) for row in own}
                return replace(sheet, rows=[kept.get(row.number, row) for row in rows])
        if mostly_payoffs(header):
            break
    return _bare_square(sheet) if request.kind == "win-rates" else sheet


def _kept(row: Row, width: int) -> Row:
    return replace(row, cells=row.cells + [""] * (width - len(row.cells)), in_table=True)


def _rows_under(header: Row, rows: list[Row], column: int) -> list[Row]:
    """The rows whose cell in this column is one of the header's labels, if there are several."""
    rows = [row for row in rows if len(row.cells) > column and row.cells != header.cells]
    side = [row.cells[column] for row in rows]
    if not is_payoff(header.cells[column]) and same_labels(header.cells[column + 1 :], side):
        return rows
    shared = set(map(loosely, header.cells)) & set(map(loosely, side))
    if len(labels := set(filter(is_word, shared))) < 2:
        return []
    return [row for row in rows if loosely(row.cells[column]) in labels]


def _bare_square(sheet: Sheet) -> Sheet:
    """Win rates with no labels, as a square with a dash in each empty cell."""
    cells = (cell for row in sheet.rows for cell in row.cells)
    if not sheet.rows or not all(is_number(cell) or NO_MATCH.fullmatch(cell) for cell in cells):
        return sheet
    indent, count = min(map(indent_of, sheet.rows)), len(sheet.rows)
    rows = [replace(row, cells=row.cells[indent:]) for row in sheet.rows]
    lower = [len(row.cells) for row in rows] == list(range(1, count + 1))
    upper = list(map(indent_of, rows)) == list(range(count))
    if max(len(row.cells) for row in rows) != count or (sheet.delimiter == BLANK and not lower):
        return sheet
    edge = [row.cells[index] for index, row in enumerate(rows)] if lower or upper else []
    # A triangle without its diagonal loses an empty row and column, and looks like a smaller one.
    if all(map(_EVEN.fullmatch, edge)) or not any(map(is_number, edge)):
        pass
    elif upper and indent and sheet.delimiter:
        rows = [*(replace(row, cells=["", *row.cells]) for row in rows), Row(0, [])]
    elif lower and rows[0].after_gap and sheet.delimiter:
        rows = [Row(0, []), *rows]
    else:
        raise InputError(
            "nothing shows whether this triangle includes the diagonal; label its rows and columns"
        )
    padded = [_kept(row, len(rows)) for row in rows]
    for row in padded:
        row.cells[:] = ["-" if NO_MATCH.fullmatch(cell) else cell for cell in row.cells]
    return replace(sheet, rows=padded)


def without_odd_lines(body: Body, request: Request) -> Body:
    """Where most rows and columns share their labels, the others sum up or rate the strategies."""
    if not body.rows or not body.columns or len(set(body.columns)) < len(body.columns):
        return body
    sides = {"row": body.rows, "column": body.columns}
    shared = set(map(loosely, body.rows)) & set(map(loosely, body.columns))
    odd = {
        side: [label for label in labels if loosely(label) not in shared]
        for side, labels in sides.items()
        if not is_series(sorted(set(labels)))
    }
    odd = {side: labels for side, labels in odd.items() if labels}
    if not odd or len(shared) < 2 or 2 * len(shared) <= min(body.shape):
        return body
    named = " and ".join(f"the {side} {', '.join(map(quoted, odd[side][:5]))}" for side in odd)
    kept = [[i for i, label in enumerate(sides[s]) if label not in odd.get(s, ())] for s in sides]
    rest = body.part(*kept)
    # Odd lines on both sides may be one strategy spelt in two ways, and a triangle may omit a line.
    square = request.kind in ("symmetric", "win-rates") and rest.shape[0] == rest.shape[1]
    if len(odd) > 1 or not square or _empty_triangle(rest):
        raise InputError(
            f"the rows and columns carry the same labels, but for {named}. Delete what is a total "
            "or a rating. If all are strategies, give the rows and columns the same labels in a "
            "symmetric game, and labels of their own in any other"
        )
    request.warn(f"left out {named}, since the other rows and columns carry the same labels")
    return rest


def _opponents(body: Body) -> list[int]:
    """For each row of a square table, the column of the same strategy."""
    order = label_order(body.columns, body.rows) if body.rows and body.columns else None
    return order or list(range(body.shape[0]))


def diagonal_of(body: Body) -> list[int]:
    """The indices of the cells where a strategy meets itself, if the table is square."""
    height, width = body.shape
    if height != width or height < 2:
        return []
    return [row * width + column for row, column in enumerate(_opponents(body))]


def _empty_triangle(body: Body) -> bool:
    if not diagonal_of(body):
        return False
    count, columns = body.shape[0], _opponents(body)
    return any(
        all(NO_MATCH.fullmatch(body.cells[row * count + columns[other]]) for row, other in half)
        for half in (combinations(range(count), 2), combinations(reversed(range(count)), 2))
    )


def empty_cells(body: Body, request: Request) -> list[int]:
    """The indices of the cells that need hold no payoff."""
    diagonal = diagonal_of(body)
    if request.kind != "win-rates":
        if body.shape[0] > 2 and _empty_triangle(body):
            raise InputError(
                "only one triangle of the table is filled. If it says how often the row beats the "
                "column, use --as win-rates; otherwise fill in the other"
            )
        return diagonal if all(NO_MATCH.fullmatch(body.cells[i]) for i in diagonal) else []
    if body.shape[0] != body.shape[1]:
        raise InputError(
            f"--as win-rates needs a square matrix; this one is {shape_text(body.shape)}. Give "
            "each strategy a row and a column, under the same label"
        )
    marks = set(filter(NO_MATCH.fullmatch, set(body.cells)))
    _check_diagonal_has_cells(body, marks)
    empty = {*diagonal, *(index for index, cell in enumerate(body.cells) if cell in marks)}
    forms = {cell.endswith("%") for index, cell in enumerate(body.cells) if index not in empty}
    if len(forms) > 1:
        request.warn("some win rates have a % sign and some have none; read 60% as 0.6")
    return sorted(empty)


def _check_diagonal_has_cells(body: Body, marks: set[str]) -> None:
    """Rows that skip the diagonal fill all columns but the last, and the first holds a rate."""
    width = body.shape[1]
    if width < 2 or _opponents(body) != list(range(width)):
        return
    if width > 2:
        shifted = body.cells[1] not in marks
    else:
        shifted = is_number(body.cells[0]) and not _EVEN.fullmatch(body.cells[0])
    if shifted and set(body.cells[width - 1 :: width]) <= marks:
        raise InputError("the last column is empty; give each row a cell for the diagonal too")


def filled_diagonal(values: NDArray[Any], body: Body, request: Request) -> NDArray[Any]:
    """A tournament's table, in which a strategy takes half of the constant sum from itself."""
    columns = _opponents(body)
    square = values[:, columns]
    floats, apart = square.astype(np.float64), ~np.eye(len(square), dtype=bool)
    total: Fraction | None = exact(square[0, 1]) + exact(square[1, 0])
    if len(square) > 2:
        pairs = zip(square[apart].tolist(), square.T[apart].tolist(), strict=True)
        if any(exact(one) + exact(other) != total for one, other in pairs):
            total = constant_sum(floats)
    if total is None:
        sums = np.where(apart, floats + floats.T, np.nan)
        low, high = (divmod(int(at(sums)), len(sums)) for at in (np.nanargmin, np.nanargmax))
        found = [
            f"{sums[row, column]:g} at {body.place(row * len(sums) + columns[column])}"
            for row, column in (low, high)
        ]
        raise InputError(
            "the diagonal is empty, and opposite entries do not all sum to one constant: "
            f"{found[0]}, but {found[1]}. Fill in the diagonal, or use --as win-rates"
        )
    request.warn(
        f"the diagonal is empty; took it to be {number_text(total / 2)}, "
        "half of what opposite entries sum to"
    )
    filled = values.astype(object)
    filled.flat[diagonal_of(body)] = total / 2
    return filled
