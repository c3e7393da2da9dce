"""The sheets of a workbook, as rows of text."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from classify.errors import InputError
from classify.games.numbers import quoted
from classify.readers.options import Request
from classify.readers.text.cells import Sheet, as_rows
from classify.readers.text.files import at
from classify.readers.text.notation import is_payoff
from classify.readers.workbook.inspection import UNCALCULATED, check_span, inspect

# In an .xls file, an uncalculated formula looks just like one that gave empty text.
_NO_RESULT = "a formula with no result"
# A sheet's name, its lines of cells from A1 on (None if it is hidden), and its faulty cells.
_Found = tuple[str, list[list[str]] | None, dict[tuple[int, int], str]]


def visible_sheets(path: Path, request: Request) -> dict[str, Sheet]:
    try:
        found = list(_zipped_sheets(path) if zipfile.is_zipfile(path) else _xls_sheets(path))
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # The libraries raise errors of many kinds for a damaged file.
        raise InputError(f"is not a workbook that can be read: {str(error)[:200]}") from None
    sheets = {}
    for name, lines, faults in found:
        if lines is None:
            request.warn(f"left out the hidden sheet {quoted(name)}")
            continue
        with at(f"sheet {quoted(name)}"):
            _show_faults(lines, faults)
        sheets[name] = Sheet(list(as_rows(enumerate(lines, 1))), None)
    return sheets


def _zipped_sheets(path: Path) -> Iterator[_Found]:
    import python_calamine as calamine

    faults = inspect(path)
    with path.open("rb") as stream, calamine.CalamineWorkbook.from_filelike(stream) as book:
        for about in book.sheets_metadata:
            if about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            if about.visible != calamine.SheetVisibleEnum.Visible:
                yield about.name, None, {}
                continue
            cells = book.get_sheet_by_name(about.name)
            check_span(cells.height * cells.width, cells.height, cells.width)
            lines = [list(map(_cell_text, line)) for line in cells.to_python(skip_empty_area=False)]
            yield about.name, lines, faults.get(about.name, {})


def _xls_sheets(path: Path) -> Iterator[_Found]:
    """xlrd, unlike calamine, keeps no room for empty rows and shows errors."""
    import xlrd

    def text(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return _cell_text(xlrd.xldate_as_datetime(cell.value, book.datemode))
        return _cell_text(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)

    with xlrd.open_workbook(path, io.StringIO(), ragged_rows=True, on_demand=True) as book:
        for sheet in book:
            if sheet.visibility:
                yield sheet.name, None, {}
                continue
            kinds = list(map(sheet.row_types, range(sheet.nrows)))
            filled = sum(len(row) - row.count(xlrd.XL_CELL_EMPTY) for row in kinds)
            check_span(filled, sheet.nrows, sheet.ncols)
            lines, faults = [], {}
            for row, cells in enumerate(sheet.get_rows()):
                lines.append(list(map(text, cells)))
                for column, cell in enumerate(cells):
                    if cell.ctype == xlrd.XL_CELL_ERROR:
                        faults[row, column] = xlrd.error_text_from_code[cell.value]
                    elif cell.ctype == xlrd.XL_CELL_TEXT and not cell.value:
                        faults[row, column] = _NO_RESULT
            yield sheet.name, lines, faults


def _cell_text(value: object) -> str:
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        # Spreadsheets turn a typed 1/2 into a date.
        return f"the date {value}"
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _show_faults(lines: list[list[str]], faults: dict[tuple[int, int], str]) -> None:
    """Write each error into its cell, or refuse it if a whole row or column could vanish with it.

    Among numbers an error is a missing payoff, which may be allowed, as on a diagonal.
    """
    for row, column in faults:
        lines += [[] for _ in range(row + 1 - len(lines))]
        lines[row] += [""] * (column + 1 - len(lines[row]))
        lines[row][column] = ""
    rows = {row for row in {row for row, _ in faults} if any(map(is_payoff, lines[row]))}
    columns = {
        column
        for column in {column for _, column in faults}
        if any(is_payoff(line[column]) for line in lines if len(line) > column)
    }
    for (row, column), fault in sorted(faults.items()):
        if fault != UNCALCULATED and row in rows and column in columns:
            lines[row][column] = "" if fault == _NO_RESULT else fault
            continue
        from openpyxl.utils import get_column_letter

        cure = "Correct its formula, or clear the cell"
        if fault in (UNCALCULATED, _NO_RESULT):
            cure = "Have a spreadsheet program recalculate and save the file, or write values"
        raise InputError(f"cell {get_column_letter(column + 1)}{row + 1} holds {fault}. {cure}")
