"""What calamine, which reads zipped workbooks, does not tell.

It reads an error as an empty cell and an uncalculated formula as 0. It also allocates every cell
between the filled ones, and ends the process if it cannot. So a workbook is inspected first.
"""

import re
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from classify.errors import InputError
from classify.games.shapes import MAX_PAYOFFS, MAX_STRATEGIES

# For each sheet, the cells that hold no value: by row and column from 0, an error or UNCALCULATED.
Faults = dict[str, dict[tuple[int, int], str]]
UNCALCULATED = "a formula that was never calculated"

# With room for labels and margins.
_MOST_COLUMNS = MAX_STRATEGIES + 50
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,7})"[^<>]*(?<!/)>')
_FORMULA_OR_ERROR = re.compile(rb'[<:]f[ >/]| t="e"')


def check_span(filled: int, height: int, width: int) -> None:
    """Refuse a sheet that is larger than any game, or nearly all empty."""
    if width > _MOST_COLUMNS or height * width > min(max(2**22, 100 * filled), MAX_PAYOFFS):
        raise InputError(
            f"a sheet of {filled:,} cells reaches row {height:,} and column {width:,}; "
            "is there a stray cell far from the table?"
        )


def inspect(path: Path) -> Faults:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        if "content.xml" in names:
            with archive.open("content.xml") as content:
                return _inspect_ods(content)
        doubtful = False
        for name in names:
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name):
                with archive.open(name) as sheet:
                    doubtful |= _scan_xlsx_sheet(sheet)
        if not doubtful:
            return {}
        stale = re.search(rb'fullCalcOnLoad="(1|true)"', archive.read("xl/workbook.xml"))
    return _xlsx_faults(path, bool(stale))


def _scan_xlsx_sheet(sheet: IO[bytes]) -> bool:
    """Check the sheet's span, and say whether it has formulas or errors."""
    filled, height, width, doubtful, tail = 0, 0, 0, False, b""
    while block := sheet.read(2**22):
        block, sign, tail = (tail[-1000:] + block).rpartition(b">")
        cells = _FILLED_CELL.findall(block := block + sign)
        filled += len(cells)
        height = max([height, *(int(row) for _, row in cells)])
        width = max([width, *map(_column_number, {column for column, _ in cells})])
        doubtful = doubtful or bool(_FORMULA_OR_ERROR.search(block))
    check_span(filled, height, width)
    return doubtful


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _xlsx_faults(path: Path, stale: bool) -> Faults:
    """A workbook is `stale` if it asks to be calculated when opened, as scripts leave it."""
    import openpyxl

    faults: Faults = defaultdict(dict)
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        books = [openpyxl.load_workbook(stream, True, data_only=saved) for saved in (False, True)]
        for written, saved in zip(books[0].worksheets, books[1].worksheets, strict=True):
            formulas = {}
            for sheet in (written, saved):
                sheet.reset_dimensions()
            for row, lines in enumerate(zip(written.rows, saved.rows, strict=True)):
                for column, (cell, result) in enumerate(zip(*lines, strict=True)):
                    if result.data_type == "e":
                        faults[saved.title][row, column] = str(result.value)
                    elif cell.data_type == "f":
                        # A formula that gave empty text is saved with no value, but with a type.
                        formulas[row, column] = "" if result.data_type == "str" else result.value
            zeros = stale and not any(formulas.values())
            for place, value in formulas.items():
                if value is None or (zeros and value == 0):
                    faults[saved.title][place] = UNCALCULATED
    return faults


def _inspect_ods(content: IO[bytes]) -> Faults:
    """A cell or a row may stand for many alike, so they are counted and never expanded."""
    faults: Faults = {}
    sheet: dict[tuple[int, int], str] = {}
    row = column = filled = height = width = in_row = 0
    for _, element in ElementTree.iterparse(content):
        tag = element.tag.rpartition("}")[2]
        if tag not in ("table-cell", "covered-table-cell", "table-row", "table"):
            continue
        about = {key.rpartition("}")[2]: value for key, value in element.items()}
        if tag == "table":
            check_span(filled, height, width)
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
                sheet[row, column] = UNCALCULATED
            column += (repeats := int(about.get("number-columns-repeated", 1)))
            if any("value" in key or key == "formula" for key in about):
                in_row, width = in_row + repeats, max(width, column)
        element.clear()
    return faults
