"""Payoff tables laid out as a grid, among titles and notes: one number, or one pair, a cell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.labelled import Matrix, Names, check_no_summary
from classify.games.numbers import quoted
from classify.readers.cross_tables import (
    check_holds_no_results,
    entry_test,
    payoff_matrix,
    result_matrix,
    with_short_rows_kept,
    without_odd_lines,
)
from classify.readers.grid_labels import Body, check_is_grid, find_body, is_clear_pair
from classify.readers.kinds import RESULT_TABLES, Request, paired
from classify.readers.notation import choose_notation, is_number, is_payoff, is_word, split_pair
from classify.readers.text_tables import (
    BLANK,
    MOST_TITLES,
    Row,
    Sheet,
    has_payoffs,
    indent_of,
    mostly_payoffs,
)

_SAMPLE_ROWS = 5


def read_grid(sheet: Sheet, request: Request) -> Game | Matrix:
    """A sheet's table. What was left out or assumed is in the table's own notes."""
    request = replace(request, notes=[])
    table = _grid(sheet, request)
    notes = tuple(dict.fromkeys([*request.notes, *table.notes]))
    if isinstance(table, Matrix):
        return replace(table, notes=notes)
    table.notes = notes
    return table


def _grid(sheet: Sheet, request: Request) -> Game | Matrix:
    check_holds_no_results(sheet.rows, request)
    check_is_grid(sheet.rows, request, entry_test(request))
    sheet = with_short_rows_kept(_with_plain_twin_header(sheet), request)
    rows, indent = _without_margins(sheet)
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
    lower_rows, more = _without_margins(lower)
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
    if (
        halved
        and request.matrix_expected
        and request.kind != "stacked"
        and not request.square_expected
    ):
        raise InputError(
            "a blank line parts the table into two halves. If they are A above B, use --as "
            "stacked. If they are one matrix, delete the blank line"
        )


def _table(sheet: Sheet, rows: list[Row], indent: int, request: Request) -> Game | Matrix:
    body = find_body(sheet, rows, indent, request, entry_test(request))
    if request.kind not in RESULT_TABLES and _holds_pairs(body, sheet.delimiter, request):
        check_no_summary(np.full(body.shape, np.nan), body.rows, body.columns)
        return _game_of_pairs(body, sheet.delimiter)
    _check_not_side_by_side(body.columns)
    read = result_matrix if request.kind in RESULT_TABLES else payoff_matrix
    matrix = read(without_odd_lines(body, request), sheet.delimiter, request)
    return _game_or_matrix(matrix, request)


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
    shares = all(cell.startswith("0,") for cell in cells)
    if pairs_likely and not request.matrix_expected and not shares:
        request.notes.append(f"read cells such as {quoted(cells[0])} as two payoffs")
        return True
    if request.matrix_expected and (shares or not pairs_likely):
        request.notes.append(f"read cells such as {quoted(cells[0])} as one number")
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


def _in_twos(labels: Sequence[str]) -> bool:
    """Whether the labels run L, L, R, R, or L, blank, R, blank, as merged cells are saved."""
    firsts, seconds = labels[::2], labels[1::2]
    if len(labels) < 4 or len(labels) % 2 or not all(firsts) or len(set(firsts)) < len(firsts):
        return False
    return firsts == seconds or not any(seconds)


def _with_plain_twin_header(sheet: Sheet) -> Sheet:
    """The sheet with such a header spelt L, L, R, R, and without a line u1, u2, u1, u2 under it."""
    rows = sheet.rows
    for index, row in enumerate(rows[: min(len(rows) - 1, MOST_TITLES)]):
        below = rows[index + 1 :]
        if _names_players(below[0]) and len(below) > 1:
            below = below[1:]
        if has_payoffs(below[0]) and (cells := _twin_header(row, below[:_SAMPLE_ROWS])):
            return replace(sheet, rows=[*rows[:index], replace(row, cells=cells), *below])
        if _payoff_count(row) >= 4:
            break
    return sheet


def _payoff_count(row: Row) -> int:
    return sum(map(is_payoff, row.cells))


def _names_players(row: Row) -> bool:
    last = row.cells[-4:]
    return len(last) == 4 and all(map(is_word, last)) and last[:2] == last[2:] != last[1:3]


def _twin_header(row: Row, body: list[Row]) -> list[str] | None:
    # Several rows are consulted, since one may hold a mistyped payoff.
    fullest = max(body, key=_payoff_count)
    width, count = len(fullest.cells), _payoff_count(fullest) // 2 * 2
    cells = row.cells + [""] * (width - len(row.cells))
    margin, labels = cells[: width - count], cells[width - count :]
    # Numbers between blanks could be payoffs with gaps.
    if not _in_twos(labels) or not all(map(is_word, labels[::2])):
        return None
    return margin + [label for label in labels[::2] for _ in range(2)]


def _game_or_matrix(matrix: Matrix, request: Request) -> Game | Matrix:
    """The game in a table with two columns an outcome, or else the table itself."""
    columns = matrix.columns or ()
    if _in_twos(matrix.rows or ()):
        raise InputError(
            "each strategy has two rows. Write an outcome's payoffs in one cell, as (3, 3), or "
            "put all of A above all of B and use --as stacked"
        )
    if not _in_twos(columns):
        return matrix
    if "" in (matrix.rows or ()):
        raise InputError("a row of numbers has no label; a table has one line of column labels")
    if request.matrix_expected:
        raise InputError(
            f"the columns come in twos, under {quoted(list(columns[::2]))}. If each two are an "
            "outcome's payoffs, leave out --as and --with; if not, give each its own label"
        )
    request.notes.append(
        f"read the two columns under {quoted(columns[0])}, and the like, as the row player's "
        "payoff and then the column player's"
    )
    first = Matrix(matrix.values[:, ::2], matrix.rows, columns[::2])
    return Game(first.values, matrix.values[:, 1::2], labels=first.labels)


def _check_not_side_by_side(columns: Names | None) -> None:
    repeated = [label for label, count in Counter(columns).items() if label and count > 1]
    if len(repeated) > 1 and not _in_twos(columns or ()):
        raise InputError(
            f"the column labels {quoted(repeated)} repeat. If B stands beside A, put it under A "
            "and use --as stacked. If an outcome takes two columns, put its strategy's label over "
            "both. Otherwise give each column its own label"
        )


def _without_margins(sheet: Sheet) -> tuple[list[Row], int]:
    """The table's rows, from its header on, and how many empty columns were at their left.

    Nothing that could be a row of payoffs is dropped: it stays, and is read or refused.
    """
    rows = sheet.rows
    body = [row for row in rows if mostly_payoffs(row)] or list(filter(has_payoffs, rows))
    if not body:
        raise InputError(_no_numbers(rows) if rows else "is empty")
    width = max(len(row.cells) for row in body)
    indent = min(map(indent_of, body))
    spaced = sheet.delimiter == BLANK
    start, stop = 0, len(rows)
    while start < min(stop - 1, MOST_TITLES) and _is_title(rows, start, indent, width, spaced):
        start += 1
    if not spaced:
        _check_titles(sheet, start, width)
    notes = _notes_start(rows, start, width - indent, spaced)
    rows = rows[start:notes]
    indent = min(map(indent_of, rows))
    indent += _names_row_player(rows, indent)
    return [replace(row, cells=row.cells[indent:]) for row in rows], indent


def _no_numbers(rows: list[Row]) -> str:
    return (
        f"holds no numbers, only text such as {quoted(_filled(rows[-1])[-1])}. Write each payoff "
        "as a number; for one match a line, use --as matches and --columns"
    )


def _check_titles(sheet: Sheet, start: int, width: int) -> None:
    """A title as wide as the table may be its header, and what follows a row of bad payoffs."""
    for row, following in reversed(list(pairwise(sheet.rows[: start + 1]))):
        if following.after_gap and not any(each.after_gap for each in sheet.rows[start + 1 :]):
            return
        if len(row.cells) == width and len(set(_filled(row))) > 1:
            raise InputError(
                f"{sheet.line(following)}: expected payoffs under the header, found "
                f"{quoted(following.cells)}; a table has one line of labels. If {sheet.line(row)} "
                "is a title, put a blank line under it"
            )


def _names_row_player(rows: list[Row], column: int) -> bool:
    """Whether a column holds just a name, such as `Player 1`, left of the strategies' labels."""
    if len(rows) < 3 or any(len(row.cells) < column + 3 for row in rows):
        return False
    names = [row.cells[column] for row in rows if row.cells[column]]
    labelled = all(is_word(row.cells[column + 1]) for row in rows[1:])
    return len(names) == 1 and is_word(names[0]) and labelled


def _filled(row: Row) -> list[str]:
    return [cell for cell in row.cells if cell]


def _is_prose(row: Row, width: int) -> bool:
    """Whether blank-separated words, some of them numbers, are a sentence and not a row."""
    ends_in_payoffs = all(map(is_payoff, row.cells[-max(width - 1, 1) :]))
    words = sum(map(is_word, row.cells))
    return len(row.cells) != width and not ends_in_payoffs and 2 * words > len(row.cells)


def _is_title(rows: list[Row], index: int, indent: int, width: int, spaced: bool) -> bool:
    row, following = rows[index], rows[index + 1]
    filled = _filled(row)
    if row.in_table or not is_word(filled[0]):
        return False
    if has_payoffs(row):
        return (spaced and _is_prose(row, width)) or _above_header(rows[index:], width)
    if not has_payoffs(following):
        return True
    if len(filled) == 1:
        # The header of a table with one column of payoffs is kept.
        over_payoffs = row.indented if spaced else len(row.cells) == width
        return not (width - indent == 2 and over_payoffs)
    if len(row.cells) == width:
        return False
    if spaced:
        return len(row.cells) != width - 1 or not (row.indented or is_word(following.cells[0]))
    empty_corner = not following.cells[indent] and len(following.cells) == width
    header_below = empty_corner and not mostly_payoffs(following)
    return header_below or (following.after_gap and len(row.cells) != width - 1)


def _above_header(rows: list[Row], width: int) -> bool:
    """Whether these rows start with short ones, such as `Year,2024`, and then a header of words."""
    for row in rows[:MOST_TITLES]:
        if len(row.cells) >= width:
            return not has_payoffs(row) and row is not rows[-1]
        if not is_word(_filled(row)[0]):
            break
    return False


def _notes_start(rows: list[Row], start: int, width: int, spaced: bool) -> int:
    """The index of the first note: text that is under the table and set apart from it."""
    first_note = len(rows)
    for index in range(len(rows) - 1, start, -1):
        row = rows[index]
        filled = _filled(row)
        prose = _is_prose(row, width) if spaced else not has_payoffs(row) and len(filled) < width
        if row.in_table or not prose or not is_word(filled[0]) or filled[0] in rows[start].cells:
            break
        if row.after_gap or filled[0].startswith(("#", "*")) or ":" in filled[0]:
            first_note = index
    return first_note
