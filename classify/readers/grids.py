"""Payoff tables laid out as a grid, among titles and notes: one number, or one pair, a cell."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.labelled import Matrix, check_no_summary
from classify.games.numbers import quoted
from classify.readers import cross_tables
from classify.readers.grid_labels import Body, check_is_grid, find_body, is_clear_pair
from classify.readers.kinds import RESULT_TABLES, Request, paired
from classify.readers.notation import choose_notation, is_payoff, is_word, split_pair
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
_NO_NUMBERS = (
    "holds no payoffs. For cells such as 14-6, use --as win-counts; for cells such as 55% (120), "
    "use --as win-rates; and for one match a line, use --as matches and --columns"
)


def read_grid(sheet: Sheet, request: Request) -> Game | Matrix:
    """A sheet's table. What was left out or assumed is in the table's own notes."""
    request = replace(request, notes=[])
    table = _grid(sheet, request)
    table.notes = tuple(dict.fromkeys([*request.notes, *table.notes]))
    return table


def _grid(sheet: Sheet, request: Request) -> Game | Matrix:
    check_is_grid(sheet.rows, request, cross_tables.entry_test(request))
    sheet = cross_tables.with_short_rows_kept(_with_plain_twin_header(sheet), request)
    rows, indent = _without_margins(sheet)
    for index in range(1, len(rows) - 1):
        # A title or a header that stands among the payoffs starts a second table.
        repeated = not rows[index].cells[0] and rows[index].cells == rows[0].cells
        if (has_payoffs(rows[index]) and not repeated) or not has_payoffs(rows[index - 1]):
            continue
        if request.kind != "stacked":
            raise InputError(
                f"{sheet.line(rows[index])}: expected payoffs, found {quoted(rows[index].cells)}. "
                "If B starts there, under A, use --as stacked"
            )
        first = _table(sheet, rows[:index], indent, request)
        lower, more = _without_margins(replace(sheet, rows=rows[index:]))
        second = _table(sheet, lower, indent + more, request)
        if not isinstance(first, Matrix) or not isinstance(second, Matrix):
            raise InputError("holds two tables, and pairs of payoffs; keep one game to a file")
        return paired(first, second)
    body = list(filter(has_payoffs, rows))
    gaps = [2 * index for index, row in enumerate(body) if index and row.after_gap]
    any_shape = request.kind in ("zero-sum", "potential") or request.options.second
    if any_shape and len(body) > 2 and gaps == [len(body)]:
        raise InputError(
            "a blank line parts the table into two halves. If they are A above B, use --as "
            "stacked. If they are one matrix, delete the blank line"
        )
    return _table(sheet, rows, indent, request)


def _table(sheet: Sheet, rows: list[Row], indent: int, request: Request) -> Game | Matrix:
    body = find_body(sheet, rows, indent, request, cross_tables.entry_test(request))
    results, columns = request.kind in RESULT_TABLES, body.columns or ()
    if not results and _holds_pairs(body, sheet.delimiter, request):
        check_no_summary(np.full(body.shape, np.nan), body.rows, body.columns)
        return _game_of_pairs(body, sheet.delimiter)
    twins = _in_twos(columns) and not request.matrix_expected and "" not in (body.rows or ())
    repeated = [label for label, count in Counter(columns).items() if label and count > 1]
    if _in_twos(body.rows or ()) or (not twins and (len(repeated) > 1 or _in_twos(columns))):
        raise InputError(
            "the labels repeat. Two payoffs go in one cell, as (3, 3), or in two columns under one "
            "label, with no --as or --with. If B stands beside A, put it under A and use --as "
            "stacked. Otherwise give each row and column its own label"
        )
    read = cross_tables.result_matrix if results else cross_tables.payoff_matrix
    matrix = read(cross_tables.without_odd_lines(body, request), sheet.delimiter, request)
    if not twins:
        return matrix
    request.notes.append(
        f"read the two columns under {quoted(columns[0])}, and the like, as the row player's "
        "payoff and then the column player's"
    )
    first = Matrix(matrix.values[:, ::2], matrix.rows, columns[::2])
    return Game(first.values, matrix.values[:, 1::2], labels=first.labels)


def _holds_pairs(body: Body, delimiter: str | None, request: Request) -> bool:
    """Whether each cell is two payoffs. `3,5` alone can be that, or three and a half."""
    if not re.search("[,;| ]", "".join(body.cells)):
        return False
    cells = list(filter(is_payoff, dict.fromkeys(body.cells)))
    if any(map(is_clear_pair, cells)):
        return True
    if not cells or not all(map(split_pair, cells)):
        return False
    # Where decimal commas are the habit, commas do not part cells, and a sheet has real numbers.
    pairs = delimiter in (",", None) and "," in cells[0] and any(c[:2] != "0," for c in cells)
    if pairs == request.matrix_expected:
        raise InputError(
            f"{quoted(cells[0])} is ambiguous: it may be two payoffs, or one number. Write two "
            "payoffs as (3, 3). For a lone matrix, give --as, and use decimal points"
        )
    reading = "two payoffs" if pairs else "one number"
    request.notes.append(f"read cells such as {quoted(cells[0])} as {reading}")
    return pairs


def _game_of_pairs(body: Body, delimiter: str | None) -> Game:
    words: list[str] = []
    for index, cell in enumerate(body.cells):
        if (pair := split_pair(cell)) is None:
            raise InputError(f"{body.place(index)}: expected two payoffs, found {quoted(cell)}")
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
        below, last = rows[index + 1 :], rows[index + 1].cells[-4:]
        if below[1:] and len(last) == 4 and last[:2] == last[2:] != last[1:3]:
            below = below[1:] if all(map(is_word, last)) else below
        # Several rows are consulted, since one may hold a mistyped payoff.
        count, width = max((_payoff_count(each), len(each.cells)) for each in below[:_SAMPLE_ROWS])
        cells, margin = row.cells + [""] * (width - len(row.cells)), width - count // 2 * 2
        # Numbers between blanks could be payoffs with gaps.
        labels = cells[margin::2]
        if has_payoffs(below[0]) and _in_twos(cells[margin:]) and all(map(is_word, labels)):
            cells[margin + 1 :: 2] = labels
            return replace(sheet, rows=[*rows[:index], replace(row, cells=cells), *below])
        if _payoff_count(row) >= 4:
            break
    return sheet


def _payoff_count(row: Row) -> int:
    return sum(map(is_payoff, row.cells))


def _without_margins(sheet: Sheet) -> tuple[list[Row], int]:
    """The table's rows and their indent. What could be payoffs stays, to be read or refused."""
    rows = sheet.rows
    body = [row for row in rows if mostly_payoffs(row)] or list(filter(has_payoffs, rows))
    if not body:
        raise InputError(_NO_NUMBERS if rows else "is empty")
    width = max(len(row.cells) for row in body)
    indent = min(map(indent_of, body))
    spaced = sheet.delimiter == BLANK
    start, stop = 0, len(rows)
    while start < min(stop - 1, MOST_TITLES) and _is_title(rows, start, indent, width, spaced):
        start += 1
    # A title as wide as the table may be its header, and what follows a row of bad payoffs.
    for row, following in reversed(list(pairwise(rows[: start + 1]))):
        if spaced or (following.after_gap and not any(r.after_gap for r in rows[start + 1 :])):
            break
        if len(row.cells) == width and len(set(_filled(row))) > 1:
            raise InputError(
                f"{sheet.line(following)}: expected payoffs under the header; a table has one line "
                f"of labels. If {sheet.line(row)} is a title, put a blank line under it"
            )
    rows = rows[start : _notes_start(rows, start, width - indent, spaced)]
    indent = min(map(indent_of, rows))
    # A column that holds just a name, such as `Player 1`, may stand left of the labels.
    if len(rows) > 2 and all(len(row.cells) > indent + 2 for row in rows):
        names = [row.cells[indent] for row in rows if row.cells[indent]]
        labels = (row.cells[indent + 1] for row in rows[1:])
        indent += len(names) == 1 and is_word(names[0]) and all(map(is_word, labels))
    return [replace(row, cells=row.cells[indent:]) for row in rows], indent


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
