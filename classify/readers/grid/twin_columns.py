"""Grids that give each outcome two columns, one a player, under one label."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from classify.errors import InputError
from classify.games.game import Game
from classify.games.numbers import quoted
from classify.games.tables.matrix import Matrix, Names
from classify.readers.grid.margins import has_payoffs
from classify.readers.options import Request
from classify.readers.text.cells import MOST_TITLES, Row, Sheet
from classify.readers.text.notation import is_payoff, is_word

_SAMPLE_ROWS = 5


def _in_twos(labels: Sequence[str]) -> bool:
    """Whether the labels run L, L, R, R, or L, blank, R, blank, as merged cells are saved."""
    firsts, seconds = labels[::2], labels[1::2]
    if len(labels) < 4 or len(labels) % 2 or not all(firsts) or len(set(firsts)) < len(firsts):
        return False
    return firsts == seconds or not any(seconds)


def with_plain_twin_header(sheet: Sheet) -> Sheet:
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


def game_or_matrix(matrix: Matrix, request: Request) -> Game | Matrix:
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
    request.warn(
        f"read the two columns under {quoted(columns[0])}, and the like, as the row player's "
        "payoff and then the column player's"
    )
    first = Matrix(matrix.values[:, ::2], matrix.rows, columns[::2])
    return Game(first.values, matrix.values[:, 1::2], labels=first.labels)


def check_not_side_by_side(columns: Names | None) -> None:
    repeated = [label for label, count in Counter(columns).items() if label and count > 1]
    if len(repeated) > 1 and not _in_twos(columns or ()):
        raise InputError(
            f"the column labels {quoted(repeated)} repeat. If B stands beside A, put it under A "
            "and use --as stacked. If an outcome takes two columns, put its strategy's label over "
            "both. Otherwise give each column its own label"
        )
