"""Setting a table apart from the titles above it and the notes below it.

Nothing that could be a row of payoffs is dropped: it stays, and is read or refused.
"""

from dataclasses import replace
from itertools import pairwise

from classify.errors import InputError
from classify.games.numbers import quoted
from classify.readers.options import Request
from classify.readers.text.cells import BLANK, MOST_TITLES, Row, Sheet
from classify.readers.text.notation import is_payoff, is_word

_SAMPLE_CELLS = 40


def has_payoffs(row: Row) -> bool:
    return row.in_table or any(map(is_payoff, row.cells))


def mostly_payoffs(row: Row) -> bool:
    cells = [cell for cell in row.cells[:_SAMPLE_CELLS] if cell]
    return row.in_table or 2 * sum(map(is_payoff, cells)) >= max(len(cells), 1)


def without_margins(sheet: Sheet, request: Request) -> tuple[list[Row], int]:
    """The table's rows, from its header on, and how many empty columns were at their left."""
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
        _check_titles(sheet, start, indent, width, request)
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


def _check_titles(sheet: Sheet, start: int, indent: int, width: int, request: Request) -> None:
    """A title as wide as the table may be its header, and what follows a row of bad payoffs."""
    for row, following in reversed(list(pairwise(sheet.rows[: start + 1]))):
        if following.after_gap and not any(each.after_gap for each in sheet.rows[start + 1 :]):
            return
        if len(row.cells) != width or len(set(_filled(row))) < 2:
            continue
        if not row.cells[indent] or not any(map(is_word, following.cells[indent + 1 :])):
            raise InputError(
                f"{sheet.line(following)}: expected payoffs under the header, found "
                f"{quoted(following.cells)}; a table has one line of labels"
            )
        request.warn(f"left out {sheet.line(row)}, {quoted(row.cells)}, as a title")


def _names_row_player(rows: list[Row], column: int) -> bool:
    """Whether a column holds just a name, such as `Player 1`, left of the strategies' labels."""
    if len(rows) < 3 or any(len(row.cells) < column + 3 for row in rows):
        return False
    names = [row.cells[column] for row in rows if row.cells[column]]
    labelled = all(is_word(row.cells[column + 1]) for row in rows[1:])
    return len(names) == 1 and is_word(names[0]) and labelled


def indent_of(row: Row) -> int:
    return next(index for index, cell in enumerate(row.cells) if cell)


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
