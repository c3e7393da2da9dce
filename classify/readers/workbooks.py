"""Excel and OpenDocument workbooks."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, Any
from xml.etree import ElementTree

from classify.errors import InputError
from classify.games.game import Game
from classify.games.labelled import Matrix
from classify.games.numbers import quoted
from classify.games.shapes import MAX_PAYOFFS, MAX_STRATEGIES
from classify.games.stack import Unreadable
from classify.readers.cross_tables import entry_test
from classify.readers.grids import read_grid
from classify.readers.kinds import RESULT_TABLES, Item, Request, paired
from classify.readers.notation import at, is_payoff
from classify.readers.records import find_header, read_sheet_records
from classify.readers.text_tables import MOST_TITLES, Sheet, as_rows

# The cells of a sheet that hold no value, by row and column from 0, and what each holds instead.
_Faults = dict[tuple[int, int], str]
# A sheet's name, its lines of cells from A1 on (None if it is hidden), and its faults.
_Found = tuple[str, list[list[str]] | None, _Faults]

_UNCALCULATED = "a formula that was never calculated"
# In an .xls file, an uncalculated formula looks just like one that gave empty text.
_NO_RESULT = "a formula with no result"
_ENCRYPTED = "is encrypted. Open it with its password, and save a copy that has none"
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")
# With room for labels and margins.
_MOST_COLUMNS = MAX_STRATEGIES + 50


def read_workbook(path: Path, request: Request) -> Iterator[Item]:
    """Each sheet that holds whole games gives them. Two sheets of one matrix each are A and B."""
    sheets = _sheets(path, request)
    matrices: dict[str, Matrix] = {}
    failed = False
    for name, sheet in sheets.items():
        title = name if len(sheets) > 1 else None
        try:
            with at(f"sheet {quoted(name)}"):
                header = find_header(sheet.rows, request)
                items = read_sheet_records(sheet.rows, header, request) if header else None
                for item in items or [read_grid(sheet, request)]:
                    if isinstance(item, Game):
                        item.name = item.name or title
                    if isinstance(item, Matrix) and not item.name:
                        matrices[name] = item
                    else:
                        yield item
        except InputError as error:
            failed = True
            yield Unreadable(str(error), title)
    # Beside a sheet that could not be read, a matrix may be half of a game.
    if matrices and not failed:
        yield from _combined(matrices, request)


def _combined(matrices: dict[str, Matrix], request: Request) -> list[Item]:
    names = list(matrices)
    if len(names) == 1:
        return [matrices[names[0]]]
    if request.kind in RESULT_TABLES:
        return [replace(matrix, name=name) for name, matrix in matrices.items()]
    if len(names) > 2 or request.matrix_expected:
        raise InputError(
            f"the sheets {quoted(names)} each hold a matrix. Keep two for A and B of one game, and "
            "leave out --as and --with; or keep one to a file"
        )
    if [name.strip().lower() for name in names] == ["b", "a"]:
        names.reverse()
    with at(f"sheets {quoted(names)}"):
        return [paired(*(matrices[name] for name in names))]


def _sheets(path: Path, request: Request) -> dict[str, Sheet]:
    """The visible sheets that hold numbers or records."""
    sheets, wordy = {}, {}
    for name, lines, faults in _all_sheets(path):
        if lines is None:
            request.notes.append(f"left out the hidden sheet {quoted(name)}")
            continue
        records = bool(find_header(list(islice(as_rows(enumerate(lines)), MOST_TITLES)), request))
        with at(f"sheet {quoted(name)}"):
            _show_faults(lines, faults, records)
        sheet = Sheet(list(as_rows(enumerate(lines, 1))), None)
        if records or any(map(entry_test(request), (c for row in sheet.rows for c in row.cells))):
            sheets[name] = sheet
        elif sheet.rows:
            wordy[name] = sheet
    # If no sheet has numbers, reading the others says what they are.
    for name in wordy if sheets else ():
        request.notes.append(f"left out the sheet {quoted(name)}, which has no numbers")
    return sheets or wordy


def _all_sheets(path: Path) -> list[_Found]:
    with path.open("rb") as stream:
        # An .xls file may hold a zip, Excel's theme, so only its first bytes tell the two apart.
        zipped = stream.read(2) == b"PK"
    try:
        return list(_zipped_sheets(path) if zipped else _xls_sheets(path))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # The libraries raise errors of many kinds for a damaged file.
        if "encrypted" in str(error) or _ENCRYPTED_PACKAGE in path.read_bytes():
            raise InputError(_ENCRYPTED) from None
        raise InputError(f"is not a workbook that can be read: {str(error)[:200]}") from None


def _zipped_sheets(path: Path) -> Iterator[_Found]:
    import python_calamine as calamine

    faults = _inspect(path)
    with path.open("rb") as stream, calamine.CalamineWorkbook.from_filelike(stream) as book:
        for about in book.sheets_metadata:
            if about.visible != calamine.SheetVisibleEnum.Visible:
                yield about.name, None, {}
            elif about.typ == calamine.SheetTypeEnum.WorkSheet:
                cells = book.get_sheet_by_name(about.name)
                _check_span(cells.height * cells.width, cells.height, cells.width)
                lines = [list(map(_cell_text, n)) for n in cells.to_python(skip_empty_area=False)]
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
            _check_span(filled, sheet.nrows, sheet.ncols)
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


def _show_faults(lines: list[list[str]], faults: _Faults, records: bool) -> None:
    """Write each error into its cell, or refuse it if a grid could lose a whole line with it."""
    for row, column in faults:
        lines += [[] for _ in range(row + 1 - len(lines))]
        lines[row] += [""] * (column + 1 - len(lines[row]))
        lines[row][column] = ""
    in_row = cache(lambda row: any(map(is_payoff, lines[row])))
    in_column = cache(lambda i: any(is_payoff(line[i]) for line in lines if len(line) > i))
    for (row, column), fault in sorted(faults.items()):
        if fault == _UNCALCULATED or not (records or (in_row(row) and in_column(column))):
            from xlrd import cellname

            raise InputError(
                f"cell {cellname(row, column)} holds {fault}. Correct its formula or clear it, and "
                "have a spreadsheet program recalculate and save the file"
            )
        lines[row][column] = "" if fault == _NO_RESULT else fault


def _check_span(filled: int, height: int, width: int) -> None:
    """Refuse a sheet that is larger than any game, or nearly all empty."""
    if width > _MOST_COLUMNS or height * width > min(max(2**22, 100 * filled), MAX_PAYOFFS):
        raise InputError(
            f"a sheet of {filled:,} cells reaches row {height:,} and column {width:,}; "
            "is there a stray cell far from the table?"
        )


def _inspect(path: Path) -> dict[str, _Faults]:
    # calamine reads an error as an empty cell and an uncalculated formula as 0. It also allocates
    # every cell between the filled ones, and ends the process if it cannot.
    with zipfile.ZipFile(path) as archive:
        names, faults = archive.namelist(), {}
        manifest = "META-INF/manifest.xml"
        if manifest in names and b"encryption-data" in archive.read(manifest):
            raise InputError(_ENCRYPTED)
        if "content.xml" in names:
            with archive.open("content.xml") as content:
                return _inspect_ods(content)
        if "xl/workbook.bin" in names:
            return {}
        book, links = archive.read("xl/workbook.xml"), archive.read("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): link.get("Target", "") for link in ElementTree.XML(links)}
        # A workbook that asks to be calculated when opened is as a script left it.
        stale = bool(re.search(rb'fullCalcOnLoad="(1|true)"', book))
        for about in map(_attributes, ElementTree.XML(book).iterfind(".//{*}sheet")):
            if target := targets.get(about["id"], "").removeprefix("/").removeprefix("xl/"):
                with archive.open(f"xl/{target}") as sheet:
                    faults[about["name"]] = _inspect_xlsx(sheet, stale)
        return faults


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _inspect_xlsx(sheet: IO[bytes], stale: bool) -> _Faults:
    faults: _Faults = {}
    formulas: dict[tuple[int, int], str | None] = {}
    row = filled = height = width = 0
    for _, line in ElementTree.iterparse(sheet):
        if not line.tag.endswith("}row"):
            continue
        row, column = int(line.get("r", row + 1)), 0
        for cell in line:
            column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
            parts = {part.tag.rpartition("}")[2]: part.text for part in cell}
            if parts:
                filled, height, width = filled + 1, max(height, row), max(width, column)
            if cell.get("t") == "e":
                faults[row - 1, column - 1] = parts.get("v") or "an error"
            elif "f" in parts:
                # A formula that gave empty text is saved with no value, but with a type.
                empty = "" if cell.get("t") == "str" else None
                formulas[row - 1, column - 1] = parts.get("v") or empty
        line.clear()
    _check_span(filled, height, width)
    unsaved = (None, "0") if stale and set(formulas.values()) <= {None, "", "0"} else (None,)
    return faults | {place: _UNCALCULATED for place, value in formulas.items() if value in unsaved}


@cache
def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**i for i, letter in enumerate(letters[::-1]))


def _inspect_ods(content: IO[bytes]) -> dict[str, _Faults]:
    """A cell or a row may stand for many alike, so they are counted and never expanded."""
    faults: dict[str, _Faults] = {}
    sheet: _Faults = {}
    row = column = filled = height = width = in_row = 0
    for _, element in ElementTree.iterparse(content):
        tag = element.tag.rpartition("}")[2]
        if tag not in ("table-cell", "covered-table-cell", "table-row", "table"):
            continue
        about = _attributes(element)
        if tag == "table":
            _check_span(filled, height, width)
            faults[about.get("name", "")], sheet = sheet, {}
            row = filled = height = width = 0
        elif tag == "table-row":
            row += (repeats := int(about.get("number-rows-repeated", 1)))
            filled, height = filled + in_row * repeats, row if in_row else height
            column = in_row = 0
        else:
            text = "".join(element.itertext())
            if "error" in (value for key, value in element.items() if key.endswith("value-type")):
                sheet[row, column] = text
            elif "formula" in about and "value-type" not in about and not len(element):
                sheet[row, column] = _UNCALCULATED
            column += (repeats := int(about.get("number-columns-repeated", 1)))
            if any("value" in key or key == "formula" for key in about):
                in_row, width = in_row + repeats, max(width, column)
        element.clear()
    return faults
