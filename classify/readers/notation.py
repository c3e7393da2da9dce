"""Numbers as people write them, read exactly: decimal commas, percentages, ratios and pairs."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache

import numpy as np

from classify.errors import InputError
from classify.games.numbers import Array, Floats, exact, in_range, not_a_number, quoted

Number = float | Fraction

# Two decimals of at most 15 digits never share a float.
SHORT_DECIMAL = 15
_CHUNK_WORDS = 2**14
_SAMPLE_WORDS = 2**10
_FLOAT = re.compile(r"[+-]?(?:\d{1,20}(?:\.\d{0,24})?|\.\d{1,20})(e[+-]\d{1,2})?", re.ASCII)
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


def read_word(word: str) -> Number:
    """A decimal or a ratio: as a float if one stands for it, since games of floats are faster."""
    if _FLOAT.fullmatch(word) and (len(word) <= SHORT_DECIMAL or repr(float(word)) == word):
        return float(word)
    value = exact(word)
    return float(value) if exact(float(value)) == value else value


def read_words(
    words: Sequence[str],
    place: Callable[[int], str],
    read: Callable[[str], Number] = read_word,
    points: bool = True,
) -> Array:
    """The words' values. `place` describes a word by its index. `points` are decimal marks."""
    floats, fractions = np.empty(len(words)), {}
    read = lru_cache(_CHUNK_WORDS)(read)
    for start in range(0, len(words), _CHUNK_WORDS):
        chunk = words[start : start + _CHUNK_WORDS]
        floats[start : start + len(chunk)] = _plain_floats(chunk) if points else np.nan
        for index in (start + np.flatnonzero(np.isnan(floats[start:][: len(chunk)]))).tolist():
            try:
                value = read(words[index])
            except InputError as error:
                raise InputError(f"{place(index)}: {error}") from None
            if isinstance(value, float):
                floats[index] = value
            else:
                fractions[index] = value
    if not fractions:
        return floats
    values = floats.astype(object)
    values[list(fractions)] = list(fractions.values())
    return values


def _plain_floats(words: Sequence[str]) -> Floats:
    """The floats that stand for the words exactly, with NaN where that is not quick to see."""
    # Where a few words recur, as small integers do, looking them up beats parsing each.
    if 2 * len(set(words[:_SAMPLE_WORDS])) < _SAMPLE_WORDS < len(words):
        distinct = list(set(words))
        if 4 * len(distinct) < len(words):
            known = dict(zip(distinct, _plain_floats(distinct).tolist(), strict=True))
            return np.fromiter(map(known.__getitem__, words), np.float64, len(words))
    text = "".join(words)
    try:
        if text.encode().translate(None, b"0123456789.+-eE"):
            raise ValueError
        floats = np.fromiter(map(float, words), np.float64, len(words))
    except ValueError:
        return np.full(len(words), np.nan)
    if "e" in text or "E" in text:
        floats[~in_range(floats) | (floats == 0)] = np.nan  # 1e-999 gives 0.
    if max(map(len, words)) > SHORT_DECIMAL:
        pairs = zip(words, floats.tolist(), strict=True)
        floats[[len(word) > SHORT_DECIMAL and repr(near) != word for word, near in pairs]] = np.nan
    return floats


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
        if self._point and _FLOAT.fullmatch(cell):
            return read_word(cell)
        if not cell:
            raise InputError("the payoff is missing")
        if not (match := self._match(cell)):
            if ratio := _mixed_number(cell):
                return read_word(ratio)
            raise not_a_number(cell)
        value = read_word(match[1].translate(self._to_plain))
        return read_word(str(exact(value) / 100)) if match[2] else value

    def read_all(self, cells: Sequence[str], place: Callable[[int], str]) -> Array:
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
    """The one notation that a table's numbers follow. A file of typed numbers has no delimiter."""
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


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place before the message of any InputError from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def line_at(text: str, offset: int) -> str:
    return "line " + str(text.count("\n", 0, offset) + 1)
