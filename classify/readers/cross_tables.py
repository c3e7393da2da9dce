"""Tables whose rows and columns share their labels, which show what is part of the table."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, count, pairwise, product

import numpy as np

from classify.errors import InputError
from classify.games.labelled import (
    Lines,
    Matrix,
    check_no_summary,
    is_series,
    label_order,
    loosely,
    order_if_shared,
    respelt,
    sums_up,
)
from classify.games.numbers import Array, Floats, exact, number_text, quoted, rounding_errors
from classify.games.shapes import MAX_STRATEGIES, check_shape, shape_text
from classify.readers.grid_labels import Body, same_labels
from classify.readers.kinds import Request
from classify.readers.notation import choose_notation, is_number, is_payoff, is_word
from classify.readers.text_tables import BLANK, MOST_TITLES, Row, Sheet, indent_of, mostly_payoffs

_NO_MATCH = re.compile(r"[-–—x×*.]*|n/?a|nan|<na>|null|none|#[\w/]+[!?]?", re.IGNORECASE)
_EVEN = re.compile(r"(0|0?[.,]50*|50|1/2)([.,]0+)? ?%?")
_COUNT, _DASH = "([0-9]{1,9})", " ?[-–—−:] ?"
_MATCHES = r"([0-9]{1,9}|[1-9][0-9]{0,2}(?:[,'\s][0-9]{3}){1,2})"
# Cells that hold more than one number, such as 14-6-2 and 55% (120).
_RESULT_CELLS: dict[str | None, re.Pattern[str]] = {
    "win-counts": re.compile(f"{_COUNT}{_DASH}{_COUNT}(?:{_DASH}{_COUNT})?"),
    "win-rates": re.compile(rf"([0-9.,]{{1,30}}(?:\s?%)?)\s?[(\[](?:[nN] ?= ?)?{_MATCHES}[)\]]"),
}
_RATIO = re.compile(r"([0-9]{1,9}) ?/ ?([0-9]{1,9})")
# Ranks and ratings may stand left of the labels.
_MOST_MARGIN = 6
_MOST_ROWS = MAX_STRATEGIES + 2 * MOST_TITLES


def entry_test(request: Request) -> Callable[[str], object]:
    """Tells a table's entries from its labels. Only in a table of results is `4-4-2` an entry."""
    form = _RESULT_CELLS.get(request.kind)
    return is_payoff if form is None else lambda cell: is_payoff(cell) or form.fullmatch(cell)


def with_short_rows_kept(sheet: Sheet, request: Request) -> Sheet:
    """The sheet with a cross table's rows filled out, and marked so that none passes for a note."""
    rows, form = sheet.rows, _RESULT_CELLS.get(request.kind)
    if form:
        rows = [_kept(row, 0) if any(map(form.fullmatch, row.cells[1:])) else row for row in rows]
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
    return _bare_square(replace(sheet, rows=rows), entry_test(request)) if form else sheet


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


def _bare_square(sheet: Sheet, is_entry: Callable[[str], object]) -> Sheet:
    """Results with no labels, as a square with a dash in each empty cell."""
    cells = (cell for row in sheet.rows for cell in row.cells)
    if not sheet.rows or not all(is_entry(cell) or _NO_MATCH.fullmatch(cell) for cell in cells):
        return sheet
    indent, count = min(map(indent_of, sheet.rows)), len(sheet.rows)
    rows = [replace(row, cells=row.cells[indent:]) for row in sheet.rows]
    lower = [len(row.cells) for row in rows] == list(range(1, count + 1))
    upper = list(map(indent_of, rows)) == list(range(count))
    if max(len(row.cells) for row in rows) != count or (sheet.delimiter == BLANK and not lower):
        return sheet
    edge = [row.cells[index] for index, row in enumerate(rows)] if lower or upper else []
    # A triangle without its diagonal loses an empty row and column, and looks like a smaller one.
    if all(map(_EVEN.fullmatch, edge)) or not any(map(is_entry, edge)):
        pass
    elif upper and indent and sheet.delimiter:
        rows = [*(replace(row, cells=["", *row.cells]) for row in rows), Row(0, [])]
    elif lower and rows[0].after_gap and sheet.delimiter:
        rows = [Row(0, []), *rows]
    else:
        raise InputError("whether this triangle includes the diagonal is unclear; add labels")
    padded = [_kept(row, len(rows)) for row in rows]
    for row in padded:
        row.cells[:] = ["-" if _NO_MATCH.fullmatch(cell) else cell for cell in row.cells]
    return replace(sheet, rows=padded)


def without_odd_lines(body: Body, request: Request) -> Body:
    """Where most rows and columns share their labels, the others sum up or rate the strategies."""
    if not body.rows or not body.columns or len(set(body.columns)) < len(body.columns):
        return body
    sides = {"row": body.rows, "column": body.columns}
    shared = set(map(respelt, body.rows)) & set(map(respelt, body.columns))
    odd = {side: [each for each in sides[side] if respelt(each) not in shared] for side in sides}
    odd = {side: odd[side] for side in odd if odd[side] and not is_series(list(set(sides[side])))}
    if not odd or len(shared) < 2 or 2 * len(shared) <= min(body.shape):
        return body
    named = " and ".join(f"the {side} {', '.join(map(quoted, odd[side][:5]))}" for side in odd)
    kept = [[i for i, label in enumerate(sides[s]) if label not in odd.get(s, ())] for s in sides]
    rest = body.part(*kept)
    # Odd lines on both sides may be one strategy spelt in two ways, and a triangle may omit a line.
    square = request.square_expected and rest.shape[0] == rest.shape[1]
    if len(odd) > 1 or not square or _empty_triangle(rest):
        raise InputError(
            f"the rows and columns carry the same labels, but for {named}. Delete what is a total "
            "or a rating. If all are strategies, give the rows and columns the same labels in a "
            "symmetric game, and labels of their own in any other"
        )
    request.notes.append(f"left out {named}, since the other rows and columns share their labels")
    return rest


def _diagonal(body: Body) -> list[int]:
    """The indices of the cells where a strategy meets itself, if the table is square."""
    height, width = body.shape
    if height != width or height < 2:
        return []
    order = label_order(body.columns or (), body.rows or ()) or range(width)
    return [row * width + column for row, column in enumerate(order)]


def _empty_triangle(body: Body) -> bool:
    count, columns = body.shape[0], [index % body.shape[1] for index in _diagonal(body)]
    return bool(columns) and any(
        all(_NO_MATCH.fullmatch(body.cells[row * count + columns[other]]) for row, other in half)
        for half in (combinations(range(count), 2), combinations(reversed(range(count)), 2))
    )


def payoff_matrix(body: Body, delimiter: str | None, request: Request) -> Matrix:
    """A table of payoffs, of which only the whole diagonal may be missing."""
    for kind, form in _RESULT_CELLS.items():
        for cell in filter(form.fullmatch, body.cells[:MOST_TITLES]):
            raise InputError(f"{quoted(cell)} is not a number; for results, use --as {kind}")
    if (diagonal := _diagonal(body)) and body.shape[0] > 2 and _empty_triangle(body):
        raise InputError("only one triangle is filled; for win rates, use --as win-rates")
    empty = diagonal if all(_NO_MATCH.fullmatch(body.cells[i]) for i in diagonal) else []
    values = _numbers(body, empty, delimiter, request.kind)
    floats = values.astype(np.float64, copy=False)
    check_no_summary(floats, body.rows, body.columns)
    if not body.rows and not body.columns and sums_up(floats, -1) and sums_up(floats.T, -1):
        raise InputError(
            "the last row and column are the sums, or the means, of the others. If they are no "
            "strategies, delete them. If they are, label the rows and columns s1, s2, and so on"
        )
    if empty:
        values = values.astype(object)
        values.flat[empty] = 0
        half = _constant_sum(values[:, np.remainder(empty, len(values))], body.lines) / 2
        values.flat[empty] = half
        request.notes.append(
            f"the diagonal is empty; took it to be {number_text(half)}, half of what opposite "
            "entries sum to"
        )
    return Matrix(values, body.rows, body.columns)


def _numbers(body: Body, empty: list[int], delimiter: str | None, kind: str | None) -> Array:
    """The cells' exact values, with NaN in those that are `empty`. Their text is cleared."""
    for index in empty:
        body.cells[index] = "0"
    distinct = list(dict.fromkeys(body.cells))

    def refuse(cells: Iterable[str], problem: str) -> None:
        for cell in cells:
            raise InputError(f"{body.place(body.cells.index(cell))}: {quoted(cell)} {problem}")

    if delimiter == ",":
        padded = (cell for cell in distinct if cell[:1] == "0" != cell and cell.isdigit())
        refuse(padded, "may be a payoff, or the end of a number such as 1,000 or 0,05")
    ratios = {m[0]: (int(m[1]), int(m[2])) for m in map(_RATIO.fullmatch, distinct) if m}
    split = set(map(sum, ratios.values())) in ({10}, {100}) and set(distinct) <= {*ratios, "0"}
    rates = kind == "win-rates"
    refuse(
        (c for c, (x, y) in ratios.items() if split or kind == "win-counts" or (rates and x > y)),
        "may be a fraction, or the two sides' shares. Write one number in each cell, or write "
        "wins and losses with a dash and use --as win-counts",
    )
    if rates and any(cell.endswith("%") for cell in distinct):
        bare = (cell for cell in distinct if not cell.endswith("%") and cell.strip("0.,"))
        refuse(bare, "has no % sign, as other win rates have; give it to all or to none")
    notation = choose_notation(distinct, delimiter)
    values = notation.read_all(body.cells, body.place).reshape(body.shape)
    values.flat[empty] = np.nan
    return values


def result_matrix(body: Body, delimiter: str | None, request: Request) -> Matrix:
    """A square table of win rates, or of counts of wins."""
    if (width := body.shape[1]) != body.shape[0]:
        raise InputError(f"--as {request.kind} needs a square matrix, not {shape_text(body.shape)}")
    # Rows that skip the diagonal fill all columns but the last, and the first holds a rate.
    if width > 1 and _diagonal(body) == list(range(0, width**2, width + 1)):
        shifted = is_number(body.cells[0]) and not _EVEN.fullmatch(body.cells[0])
        shifted = not _NO_MATCH.fullmatch(body.cells[1]) if width > 2 else shifted
        if shifted and all(map(_NO_MATCH.fullmatch, body.cells[width - 1 :: width])):
            raise InputError("the last column is empty; give each row a cell for the diagonal too")
    matrix = _results(body, delimiter, request.kind)
    check_no_summary(matrix.values.astype(np.float64), matrix.rows, matrix.columns)
    return matrix


def rates_of_pairs(batches: Iterable[Lines], delimiter: str | None) -> Matrix:
    """The table of win rates, from lines that each give two sides and a rate."""
    rates: dict[tuple[int, ...], str] = {}
    players: dict[str, tuple[int, str]] = {}
    for lines in batches:
        for line in range(len(lines[0])):
            *sides, rate = (column.text(line) for column in lines)
            first, second = (players.setdefault(loosely(s), (len(players), s))[0] for s in sides)
            if "" in sides or rates.setdefault((first, second), rate) != rate:
                problem = "lacks a side" if "" in sides else "has two win rates"
                raise InputError(f"{' against '.join(map(quoted, sides))} {problem}")
        check_shape([max(len(players), 1)] * 2)
    if not (names := tuple(name for _, name in players.values())):
        raise InputError("holds no win rates")
    cells = [rates.get(pair, "") for pair in product(range(len(names)), repeat=2)]
    places = [quoted(name) for name in names], [f"against {quoted(name)}" for name in names]
    return _results(Body(cells, names, names, *places), delimiter, "win-rates")


def _results(body: Body, delimiter: str | None, kind: str | None) -> Matrix:
    marks = set(filter(_NO_MATCH.fullmatch, set(body.cells)))
    if kind == "win-counts":  # An empty cell is no wins, but an error such as #REF! is not.
        marks = {mark for mark in marks if not mark.startswith("#")}
    empty = {*_diagonal(body), *(index for index, cell in enumerate(body.cells) if cell in marks)}
    filled = [index for index in range(len(body.cells)) if index not in empty]
    found = [_RESULT_CELLS[kind].fullmatch(body.cells[index]) for index in filled]
    if not any(found):
        return Matrix(_numbers(body, sorted(empty), delimiter, kind), body.rows, body.columns)
    counts: Floats = np.full((len(body.cells), 3), np.nan)
    for index, match in zip(filled, found, strict=True):
        if match is None:
            raise InputError(f"{body.place(index)} is not written like the other cells")
        if kind == "win-rates":
            body.cells[index], counts[index] = match[1], int(re.sub(r"\D", "", match[2]))
        else:
            counts[index] = list(map(int, match.groups("0")))
    counts = counts.reshape(*body.shape, 3)
    if kind == "win-counts":
        return _wins_of_records(body, counts, any(match and match[3] for match in found))
    rates = _numbers(body, sorted(empty), delimiter, kind)
    return Matrix(rates, body.rows, body.columns, matches=counts[..., 0])


def _wins_of_records(body: Body, counts: Floats, draws: bool) -> Matrix:
    """The wins and the matches of each pair, from cells of wins, losses and perhaps `draws`."""
    table = Matrix(counts[..., 0], body.rows, body.columns).squared()
    counts = counts[:, order_if_shared(body.columns, body.rows)]
    # In football the draws come second, which only a pair's opposite cells can show.
    mirrors = [counts.swapaxes(0, 1)[..., order] for order in ([1, 0, 2], [2, 1, 0])[: 1 + draws]]
    fitting = [np.fmax(counts, each) for each in mirrors if not (np.abs(counts - each) > 0).any()]
    if not fitting:
        raise InputError(
            f"{body.lines[np.argwhere(np.abs(counts - mirrors[0]) > 0)[0, 0]]}: wins and losses "
            "disagree with the opposite cell. If each cell is the score of one match, list the "
            "matches one a line, and use --as matches"
        )
    if not np.array_equal(fitting[0], fitting[-1], equal_nan=True):
        raise InputError("the draws may come second or third in a cell; fill in both triangles")
    return replace(table, values=fitting[0][..., 0], matches=fitting[0].sum(axis=-1))


def _constant_sum(square: Array, lines: list[str]) -> Fraction:
    """What opposite entries sum to: exactly, or else the roundest number that rounding allows."""
    apart, floats = ~np.eye(len(square), dtype=bool), square.astype(np.float64)
    pairs = zip(square[apart], square.T[apart], strict=True)
    if len(totals := {exact(one) + exact(other) for one, other in pairs}) == 1:
        return totals.pop()
    sums, errors = (floats + floats.T)[apart], rounding_errors(floats)
    low, high = (sums - (errors + errors.T)[apart]).max(), (sums + (errors + errors.T)[apart]).min()
    if low > high:
        raise InputError(
            "the diagonal is empty, and opposite entries do not all sum to one constant: "
            f"{sums.min():g}, but {sums.max():g} at {lines[sums.argmax() // (len(lines) - 1)]}. "
            "Fill in the diagonal, or use --as win-rates"
        )
    middle = Fraction(float(np.clip(np.median(sums), low, high)))
    roundings = (round(middle, places) for places in count(-math.ceil(math.log10(abs(high) + 1))))
    return next(number for number in roundings if low <= number <= high)
