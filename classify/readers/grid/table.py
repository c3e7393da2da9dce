"""Payoff tables laid out as a grid: one number, or one pair, a cell."""

import re
from dataclasses import replace

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.numbers import quoted
from classify.games.tables.matrix import Matrix
from classify.games.tables.summaries import check_no_summary, sums_up
from classify.readers.grid.body import Body, find_body
from classify.readers.grid.cross_table import (
    empty_cells,
    filled_diagonal,
    with_short_rows_kept,
    without_odd_lines,
)
from classify.readers.grid.labelling import is_clear_pair
from classify.readers.grid.margins import has_payoffs, without_margins
from classify.readers.grid.twin_columns import (
    check_not_side_by_side,
    game_or_matrix,
    with_plain_twin_header,
)
from classify.readers.long.recognition import check_is_grid
from classify.readers.matrices import paired
from classify.readers.options import Request
from classify.readers.text.cells import Row, Sheet
from classify.readers.text.notation import choose_notation, is_number, is_payoff, split_pair


def read_grid(sheet: Sheet, request: Request) -> Game | Matrix:
    check_is_grid(sheet.rows, request)
    sheet = with_short_rows_kept(with_plain_twin_header(sheet), request)
    rows, indent = without_margins(sheet, request)
    second = _second_table(rows)
    if second is None:
        _check_gaps(rows, request)
        return _table(sheet, rows, indent, request)
    if request.kind != "stacked":
        raise InputError(
            f"{sheet.line(rows[second])}: expected payoffs, found {quoted(rows[second].cells)}. "
            "If B starts there, under A, use --as stacked"
        )
    first = _table(sheet, rows[:second], indent, request)
    lower = replace(sheet, rows=rows[second:])
    lower_rows, more = without_margins(lower, request)
    other = _table(lower, lower_rows, indent + more, request)
    if not isinstance(first, Matrix) or not isinstance(other, Matrix):
        raise InputError("holds two tables, and pairs of payoffs; keep one game to a file")
    return paired(first, other)


def _second_table(rows: list[Row]) -> int | None:
    """The index of a title or header that has payoffs above it and below it."""
    for index in range(1, len(rows) - 1):
        cells = rows[index].cells
        repeated = not cells[0] and cells == rows[0].cells
        if (repeated or not has_payoffs(rows[index])) and has_payoffs(rows[index - 1]):
            return index
    return None


def _check_gaps(rows: list[Row], request: Request) -> None:
    body = list(filter(has_payoffs, rows))
    gaps = [index for index, row in enumerate(body) if index and row.after_gap]
    halved = len(body) > 2 and [2 * gap for gap in gaps] == [len(body)]
    if halved and request.matrix_expected and request.kind != "stacked":
        request.warn("read across a blank line as one matrix; for A above B, use --as stacked")


def _table(sheet: Sheet, rows: list[Row], indent: int, request: Request) -> Game | Matrix:
    body = find_body(sheet, rows, indent, request)
    if request.kind != "win-rates" and _holds_pairs(body, sheet.delimiter, request):
        check_no_summary(np.full(body.shape, np.nan), body.rows, body.columns)
        return _game_of_pairs(body, sheet.delimiter)
    check_not_side_by_side(body.columns)
    body = without_odd_lines(body, request)
    empty = empty_cells(body, request)
    for index in empty:
        body.cells[index] = "0"
    distinct = list(dict.fromkeys(body.cells))
    if sheet.delimiter == ",":
        _check_split_numbers(body, distinct, request)
    notation = choose_notation(distinct, sheet.delimiter)
    values = notation.read_all(body.cells, body.place).reshape(body.shape)
    floats = values.astype(np.float64, copy=False)
    values.flat[empty] = floats.flat[empty] = np.nan
    check_no_summary(floats, body.rows, body.columns)
    if not body.rows and not body.columns and sums_up(floats, -1) and sums_up(floats.T, -1):
        request.warn("read the last row and column as strategies, but they sum up the others")
    if empty and request.kind != "win-rates":
        values.flat[empty] = 0
        values = filled_diagonal(values, body, request)
    return game_or_matrix(Matrix(values, body.rows, body.columns), request)


def _check_split_numbers(body: Body, distinct: list[str], request: Request) -> None:
    """Unquoted, 1,000 and 0,05 each come apart into two cells."""
    padded = {cell for cell in distinct if cell[:1] == "0" and len(cell) > 1 and cell.isdigit()}
    for index, cell in enumerate(body.cells if padded else []):
        if cell in padded and index % body.shape[1]:
            request.warn(
                f"{body.place(index)}: read {quoted(cell)} as a payoff; if it ends the number "
                "before it, take the comma out of that number"
            )
            return


def _holds_pairs(body: Body, delimiter: str | None, request: Request) -> bool:
    """Whether each cell is two payoffs. `3,5` alone can be that, or three and a half."""
    if not re.search("[,;| ]", "".join(body.cells)):
        return False
    cells = list(filter(is_payoff, dict.fromkeys(body.cells)))
    if any(map(is_clear_pair, cells)):
        return True
    if not cells or not all(map(split_pair, cells)):
        return False
    example = f"{body.place(body.cells.index(cells[0]))}: {quoted(cells[0])}"
    # Where decimal commas are the habit, commas do not part cells, and a sheet has real numbers.
    pairs_likely = delimiter in (",", None) and "," in cells[0]
    if pairs_likely and not request.matrix_expected:
        request.warn(f"{example} and the like were read as two payoffs, not as decimals")
        return True
    if not pairs_likely and request.matrix_expected:
        request.warn(f"{example} and the like were read as one number; write two payoffs as (3, 3)")
        return False
    raise InputError(
        f"{example} is ambiguous: it may be two payoffs, or one number with a decimal comma or "
        "thousands mark. Write two payoffs as (3, 3). For a lone matrix, give --as, and part the "
        "cells with semicolons or use decimal points"
    )


def _game_of_pairs(body: Body, delimiter: str | None) -> Game:
    words: list[str] = []
    for index, cell in enumerate(body.cells):
        if (pair := split_pair(cell)) is None:
            other = next(filter(split_pair, body.cells))
            found = "one" if is_number(cell) else quoted(cell) if cell else "none"
            raise InputError(
                f"{body.place(index)}: expected two payoffs, as in {quoted(other)}; found {found}"
            )
        words += pair
    notation = choose_notation(words, delimiter)
    values = notation.read_all(words, lambda index: body.place(index // 2)).reshape(*body.shape, 2)
    labels = Matrix(values[..., 0], body.rows, body.columns).labels
    return Game(values[..., 0], values[..., 1], labels=labels)
