"""Numbers as people write them in tables: decimal commas, thousands, percentages and pairs."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.numbers import exact, quoted
from classify.readers.text.payoffs import Number, exact_float, read_word, read_words

_SIGNS = str.maketrans("−–‐‑\u00a0\u202f\u2009’⁄", "----   '/")
_HALF = re.compile(r"(\d*) ?½")
_CURRENCY = re.compile(r"^([+-]?)[$€£¥] ?| ?[$€£¥]$")
_MIXED = re.compile(r"([+-]?)(\d{1,99}) ([1-9]\d{0,8})/(\d{1,9})", re.ASCII)
NO_VALUE = re.compile(
    r"[+-]?(nan?|<na>|n/a|null|none|inf|infinity|∞|[-–—?.*×]*|#[\w/]+[!?]?)", re.I
)
_BRACKETS = ("()", "[]", "{}")
# No one writes a payoff of 05 or −0, so these are decimals: 0,05 and −0,5.
_NOT_A_PAIR = re.compile(r"-0,.*|.*[, ]0\d.*")


def _mixed_number(cell: str) -> str | None:
    """`1 1/2`, as a spreadsheet shows a fraction, or `1½`, turned into `3/2`."""
    if cell.endswith("½") and (half := _HALF.fullmatch(cell)):
        cell = f"{half[1] or 0} 1/2"
    if not (match := _MIXED.fullmatch(cell.translate(_SIGNS))):
        return None
    whole, top, bottom = map(int, match.groups()[1:])
    return f"{match[1]}{whole * bottom + top}/{bottom}" if top < bottom else None


class Notation:
    """A decimal mark, and the marks that may part thousands."""

    def __init__(self, decimal: str, groups: str) -> None:
        mark = re.escape(decimal)
        whole = rf"(?:[1-9]\d{{0,2}}(?:[{groups}]\d{{3}})++|\d++)"
        number = rf"(?:{whole}(?:{mark}\d*+)?|{mark}\d++)(?:[eE][+-]?\d++)?"
        self._pattern = re.compile(rf"([+-]?(?:\d++ */ *-?\d++|{number}))( ?%)?", re.ASCII)
        self._to_plain = str.maketrans(decimal, ".", groups)
        self._point = decimal == "."

    def _match(self, cell: str) -> re.Match[str] | None:
        return self._pattern.fullmatch(cell) or self._pattern.fullmatch(
            _CURRENCY.sub(r"\1", cell.translate(_SIGNS), count=1)
        )

    def fits(self, cell: str) -> bool:
        return self._match(cell) is not None or _mixed_number(cell) is not None

    def read(self, cell: str) -> Number:
        if self._point and (quick := exact_float(cell)) is not None:
            return quick
        if not cell:
            raise InputError("the payoff is missing")
        if not (match := self._match(cell)):
            if ratio := _mixed_number(cell):
                return read_word(ratio)
            finite = " finite" if cell.lower().lstrip("+-") in ("nan", "inf", "infinity") else ""
            raise InputError(f"{quoted(cell)} is not a{finite} number")
        value = read_word(match[1].translate(self._to_plain))
        return read_word(str(exact(value) / 100)) if match[2] else value

    def read_all(self, cells: Sequence[str], place: Callable[[int], str]) -> NDArray[Any]:
        return read_words(cells, place, self.read, points=self._point)


POINT = Notation(".", ", '")
COMMA = Notation(",", ". '")


def is_number(cell: str) -> bool:
    return POINT.fits(cell) or COMMA.fits(cell)


def split_pair(cell: str) -> tuple[str, str] | None:
    """The two payoffs in a cell such as `3, 3` or `(1,5; 2)`, if it can be read so."""
    bracketed = cell[:1] + cell[-1:] in _BRACKETS
    inside = cell[1:-1].strip() if bracketed else cell
    for separator in (";", "|", ", ", ",", " "):
        first, _, second = map(str.strip, inside.partition(separator))
        if separator in inside and is_number(first) and is_number(second):
            decimal = not bracketed and _NOT_A_PAIR.fullmatch(cell) and is_number(cell)
            return None if decimal else (first, second)
    return None


def is_payoff(cell: str) -> bool:
    """Whether a cell holds a number or a pair of them."""
    return is_number(cell) or split_pair(cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell is neither a payoff nor a sign of a missing one."""
    return not is_payoff(cell) and not NO_VALUE.fullmatch(cell)


def choose_notation(cells: Iterable[str], delimiter: str | None) -> Notation:
    """The one notation that a table's numbers follow. Cells that are no numbers have no say.

    `delimiter` parts the table's cells, and is None if its file has typed numbers of its own.
    """
    marked = [cell for cell in cells if "," in cell or "." in cell]
    # Semicolons are the habit of places where 1.234 may be over a thousand.
    if delimiter != ";" and not any("," in cell for cell in marked):
        return POINT
    examples: dict[tuple[bool, bool], str] = {}
    for cell in marked:
        comma = COMMA.fits(cell) and (delimiter is not None or "," in cell)
        examples.setdefault((POINT.fits(cell), comma), cell)
    point, comma_only = examples.get((True, False)), examples.get((False, True))
    if point and comma_only:
        raise InputError(
            f"{quoted(point)} has a decimal point, but {quoted(comma_only)} has a decimal comma; "
            "use one mark throughout, and write two payoffs in a cell as (3, 3)"
        )
    if not point and not comma_only and (either := examples.get((True, True))):
        raise InputError(
            f"in {quoted(either)}, the mark may be a decimal mark or may part thousands. Leave out "
            "thousands marks, or add a 0 to the decimals of one number"
        )
    return COMMA if comma_only else POINT
