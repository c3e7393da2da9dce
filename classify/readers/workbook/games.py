"""The games in a workbook's sheets."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from classify.errors import InputError
from classify.games.game import Game
from classify.games.numbers import quoted
from classify.games.stack import Unreadable
from classify.games.tables.matrix import Matrix
from classify.readers.grid.margins import has_payoffs
from classify.readers.grid.table import read_grid
from classify.readers.long.files import read_long_rows
from classify.readers.long.header import find_header
from classify.readers.matrices import Item, paired
from classify.readers.options import Request
from classify.readers.text.cells import Sheet
from classify.readers.text.files import at
from classify.readers.workbook.sheets import visible_sheets


def read_workbook(path: Path, request: Request) -> Iterator[Item]:
    """Each sheet that holds whole games gives them. Two sheets of one matrix each are A and B."""
    sheets = _sheets(path, request)
    matrices: dict[str, Matrix] = {}
    failed = False
    for name, sheet in sheets.items():
        try:
            with at(f"sheet {quoted(name)}"):
                if header := find_header(sheet.rows, request):
                    yield from read_long_rows(sheet.rows, header, request)
                    continue
                source = f"{request.source}: sheet {quoted(name)}"
                table = read_grid(sheet, replace(request, source=source))
        except InputError as error:
            failed = True
            yield Unreadable(str(error), name if len(sheets) > 1 else None)
            continue
        if isinstance(table, Game):
            table.name = name if len(sheets) > 1 else None
            yield table
        else:
            matrices[name] = table
    # Beside a sheet that could not be read, a matrix may be half of a game.
    if matrices and not failed:
        yield _combined(matrices, request)


def _combined(matrices: dict[str, Matrix], request: Request) -> Game | Matrix:
    names = list(matrices)
    if len(names) == 1:
        return matrices[names[0]]
    if len(names) > 2:
        raise InputError(
            f"the sheets {quoted(names)} each hold a matrix; keep one, or two for A and B"
        )
    if [name.strip().lower() for name in names] == ["b", "a"]:
        names.reverse()
    if request.matrix_expected:
        request.warn(f"read the sheets {quoted(names)} as A and B of one game")
    with at(f"sheets {quoted(names)}"):
        return paired(*(matrices[name] for name in names))


def _sheets(path: Path, request: Request) -> dict[str, Sheet]:
    """The visible sheets that hold numbers or matches."""
    sheets, wordy = {}, {}
    for name, sheet in visible_sheets(path, request).items():
        if any(map(has_payoffs, sheet.rows)) or find_header(sheet.rows, request):
            sheets[name] = sheet
        elif sheet.rows:
            wordy[name] = sheet
    # If no sheet has numbers, reading the others says what they are.
    for name in wordy if sheets else ():
        request.warn(f"left out the sheet {quoted(name)}, which has no numbers")
    return sheets or wordy
