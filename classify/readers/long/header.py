"""A long table's header: which of its columns are read, and what each holds."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from classify.errors import InputError
from classify.games.numbers import quoted
from classify.games.shapes import MAX_PLAYERS
from classify.games.tables.matrix import loosely
from classify.readers.options import Request
from classify.readers.text.cells import MOST_TITLES, Row, cleaned

_EXPECTED = "a long table has the columns game (optional), s1 to sN and u1 to uN"


@dataclass(frozen=True)
class Layout:
    """The columns to read, by name and by place in a line.

    They are the game (if `named`), each player's strategy, and each player's payoff. In a log of
    matches they are the two sides and the result, and `players` is 0.
    """

    names: list[str]
    indices: list[int]
    players: int
    named: bool


def column_key(name: str) -> str:
    """What is left of a column's name when spelling is set aside: `S_01` is `s1`."""
    match = re.fullmatch(r"([su]) ?([0-9]{1,3})", name := loosely(cleaned(name).replace("_", " ")))
    return f"{match[1]}{int(match[2])}" if match else name


def find_header(rows: Sequence[Row], request: Request) -> Row | None:
    """The header of a long table, if one is among the first rows."""
    rows, columns = rows[:MOST_TITLES], request.options.columns
    if request.kind == "matches" and not columns:
        return _header_of_three(rows)
    wanted = [
        set(map(column_key, names))
        for names in (columns, ("s1", "u1"), ("s2", "u1", "u2"))
        if names
    ]
    for row in rows:
        # Telling a number from a name is quicker than spelling it loosely.
        names = row.cells if columns else [cell for cell in row.cells if cell[:1] in "sSuU"]
        if any(keys <= set(map(column_key, names)) for keys in wanted):
            return row
    return None


def _header_of_three(rows: Sequence[Row]) -> Row | None:
    """A log of just three columns needs no --columns, if its first line is not itself a match."""
    full = [row for row in rows if len(row.cells) > 2]
    if len(full) < 2 or any(len(row.cells) > 3 for row in full):
        return None
    sides = {loosely(cell) for row in full if row.cells != full[0].cells for cell in row.cells[:2]}
    return None if sides & set(map(loosely, full[0].cells)) else full[0]


def layout_of(header: Sequence[str], request: Request) -> Layout:
    keys, names = list(map(column_key, header)), request.options.columns
    matches = request.kind == "matches"
    if matches and not names and len(header) == 3:
        names = header
    if names and set(map(column_key, names)) <= set(keys):
        expected = "each column that is read needs its own name"
    elif {"s1", "u1"} <= set(keys):
        names, matches, expected = _standard_names(keys), False, _EXPECTED
    else:
        raise missing_columns(header, request)
    wanted = list(map(column_key, names))
    named = not matches and "game" in keys and "game" not in wanted
    for key in (wanted := ["game"] * named + wanted):
        if keys.count(key) != 1:
            problem = "repeated" if key in keys else "missing"
            raise InputError(f"{expected}; {key} is {problem} in {listed(header)}")
    indices = [keys.index(key) for key in wanted]
    return Layout(["game"] * named + list(names), indices, 0 if matches else len(names) // 2, named)


def _standard_names(keys: list[str]) -> list[str]:
    numbers = [int(key[1:]) for key in keys if re.fullmatch("[su][0-9]{1,3}", key)]
    if 0 in numbers:
        raise InputError(f"{_EXPECTED}: players are numbered from 1")
    players = min(max([2, *numbers]), MAX_PLAYERS + 1)
    return [f"{letter}{number}" for letter in "su" for number in range(1, players + 1)]


def missing_columns(header: Sequence[str], request: Request) -> InputError:
    keys, known = set(map(column_key, header)), f"its columns are {listed(header)}"
    for name in request.options.columns or ():
        if column_key(name) not in keys:
            return InputError(f"has no column {quoted(name)}, which --columns names; {known}")
    if request.kind == "matches":
        return InputError(
            f"name the two sides and the result with --columns, as a line of names above the "
            f"matches gives them; {known}"
        )
    return InputError(
        f"{_EXPECTED}, but {known}. Name each player's strategy, then each player's payoff, with "
        "--columns; for one match a line, add --as matches, and name the two sides and the result"
    )


def listed(names: Sequence[str]) -> str:
    """Names as --columns takes them."""
    text = ",".join(name[:30] for name in names[:20]) + ",..." * (len(names) > 20)
    return text if re.fullmatch(r"[\w,.-]*", text) else repr(text)
