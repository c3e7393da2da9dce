"""Decoding a text file, and splitting the text of a table into cells."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, dropwhile, islice
from pathlib import Path

from classify.errors import InputError
from classify.games.labelled import cleaned
from classify.readers.notation import NO_VALUE, is_number, is_payoff, split_pair

_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_SAMPLE_BYTES = 2**25
_PIECE_CHARACTERS = 2**22
_HEAD_CHARACTERS = 2**14
BLANK = " "
MOST_TITLES = 50
DELIMITERS = ("\t", ";", "|", ",", BLANK)

_DECLARED = re.compile(r'"?sep=([^\n])"?[,;\t]*$', re.IGNORECASE)
_RULE = re.compile(r"[-|:+= \t]*+")
_WORD = re.compile(r'"([^"]*+)"|(\([^()]*+\)|\[[^][]*+\]|[^ \t,]++, ++[^ \t]++|[^ \t]++)')
_BINDS_WORDS = re.compile(r'["(\[,]')
_OPENS, _CLOSES = re.compile(r"[(\[][^)\]]*+"), re.compile(r"[^(\[]*[)\]]")
_END = "\0"  # Marks the end for the CSV reader. A file that holds it is refused earlier.
_SAMPLE_ROWS, _SAMPLE_CELLS = 60, 40


class TextFile:
    """A file's text, with Unix line ends. Unless it is given, chardet names the encoding."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.encoding = encoding or _encoding_of(path)
        # Enough of the text to tell its format.
        self.head = next(self.pieces(_HEAD_CHARACTERS), "")[:_HEAD_CHARACTERS]

    def read(self) -> str:
        return "".join(self.pieces())

    def pieces(self, size: int = _PIECE_CHARACTERS) -> Iterator[str]:
        """The text in whole lines, about `size` characters at a time."""
        with self.path.open(encoding=self.encoding) as stream:
            try:
                while text := stream.read(size) + stream.readline():
                    if "\0" in text:
                        raise _not_text(self.encoding)
                    yield text.removeprefix("\ufeff")
            except UnicodeError as error:
                raise _not_text(self.encoding, error) from None


def _encoding_of(path: Path) -> str:
    import chardet

    with path.open("rb") as stream:
        sample = stream.read(_SAMPLE_BYTES)
    found = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )
    # UTF-8 includes ASCII, and an accent may still come after the sample.
    return (found["encoding"] or "utf-8").replace("ascii", "utf-8")


def _not_text(encoding: str, error: UnicodeError | None = None) -> InputError:
    place = ""
    if isinstance(error, UnicodeDecodeError):
        before = error.object[max(error.start - 20, 0) : error.start].decode(errors="ignore")
        place = f" (see the byte {error.object[error.start]:#04x} after {before!r})"
    return InputError(
        f"is not text in {encoding}{place}; save it as UTF-8, or name its encoding with --encoding"
    )


@dataclass(frozen=True)
class Row:
    """A line that is not blank, without its trailing empty cells."""

    number: int
    cells: list[str]
    after_gap: bool = False
    indented: bool = False
    in_table: bool = False  # Known to be a table's row, however few payoffs it has.


@dataclass(frozen=True)
class Sheet:
    """The rows of a text table, or of a workbook's sheet, which has no `delimiter`."""

    rows: list[Row]
    delimiter: str | None

    def line(self, row: Row) -> str:
        return f"{'line' if self.delimiter else 'row'} {row.number}"


def as_rows(lines: Iterable[tuple[int, Sequence[str]]]) -> Iterator[Row]:
    """Numbered lines of raw cells as Rows."""
    # Equal cells share one string, which saves most of a large table's memory.
    gap, shared = False, lru_cache(2**16)(cleaned)
    for number, raw in lines:
        cells = list(map(shared, raw))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells, gap, indented=raw[0].startswith(" "))
        gap = not cells


def split_rows(lines: Iterable[str], delimiter: str, skipped: int = 0) -> Iterator[Row]:
    """The rows of lines that come after `skipped` others."""
    return as_rows(_split(lines, delimiter, skipped))


def _split(lines: Iterable[str], delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    if delimiter == BLANK:
        for number, line in enumerate(lines, skipped + 1):
            if line.isascii() and not _BINDS_WORDS.search(line):
                cells = line.split()
            else:
                cells = [quote or word for quote, word in _WORD.findall(line.rstrip())]
            if cells and line[0] in ' \t"':
                cells[0] = f" {cells[0]}"
            yield number, cells
        return
    # An open quote swallows the rest of the text, and with it the extra line.
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True)
    number = skipped
    with suppress(csv.Error):
        for cells in reader:
            if cells == [_END]:
                return
            if cells and cells[-1].endswith(_END):
                break
            yield (number := skipped + reader.line_num), _rejoined(cells, delimiter)
    raise InputError(f"line {number + 1}: a quote is left open, or a cell is too long")


def _rejoined(cells: list[str], delimiter: str) -> list[str]:
    """The cells, with an unquoted `(3, 3)` put back together."""
    text = "".join(cells)
    if "(" not in text and "[" not in text:
        return cells
    joined: list[str] = []
    for cell in cells:
        if joined and _OPENS.fullmatch(joined[-1].strip()) and _CLOSES.fullmatch(cell.strip()):
            joined[-1] += f"{delimiter} {cell}"
        else:
            joined.append(cell)
    return joined


def split_table(text: str, is_entry: Callable[[str], object]) -> Sheet:
    """A text table's cells, parted by the delimiter that gives the most rows of entries."""
    lines = [f"{line}\n" for line in text.split("\n")]
    declared = _DECLARED.match(lines[0])
    for index, line in enumerate(lines):
        remark = line.startswith(("# ", "#\n", "##", "```")) and not _has_cells(line)
        if remark or ("---" in line and _RULE.fullmatch(line.strip())) or (declared and not index):
            lines[index] = "\n"
    sample = list(islice(filter(str.strip, lines), _SAMPLE_ROWS))
    choices = [declared[1]] if declared and declared[1] in DELIMITERS else DELIMITERS
    delimiter = max(choices, key=lambda choice: _merit(sample, choice, is_entry))
    return Sheet(list(split_rows(lines, delimiter)), delimiter)


def _has_cells(line: str) -> bool:
    """Whether a line that starts like a remark is a row with a label such as `# of bids`."""
    _, *rest = re.split("[,;|\t]", line.strip())
    return len(rest) > 1 and all(is_number(cleaned(cell)) for cell in rest)


def _merit(lines: list[str], delimiter: str, is_entry: Callable[[str], object]) -> tuple[int, int]:
    try:
        rows = [row.cells[:_SAMPLE_CELLS] for row in split_rows(lines, delimiter)]
    except InputError:
        return -1, -1
    # Blanks part a title such as `Table 2` like a row, and it must not outvote tabs.
    body = dropwhile(lambda cells: delimiter == BLANK and not any(map(is_payoff, cells[:-1])), rows)
    # Cells such as 14-6 count too. Failing all, the merit picks a delimiter for an apt message.
    results = sum(any(is_entry(c) and not is_payoff(c) for c in cells[1:9]) for cells in rows)
    sound = sum(map(_is_payoff_row, body)) + results
    return sound, 0 if sound else sum(len(cells) > 1 for cells in rows)


def _is_payoff_row(cells: list[str]) -> bool:
    """Whether the cells after the first, which may be a label, are all numbers or all pairs."""
    first, rest = cells[0], [c for c in cells[1:] if c.lower() != "x" and not NO_VALUE.fullmatch(c)]
    # A player's name, or nothing, may stand left of the label.
    if len(rest) > 1 and not is_payoff(first) and rest[0][0].isalpha():
        rest = rest[1:]
    # A note, or a word on the diagonal, may stand among the payoffs.
    if len(words := [cell for cell in rest if cell.isalpha()]) == 1 and not is_payoff(first):
        rest.remove(words[0])
    if not rest:
        return False
    if all(map(is_number, rest)):
        return is_number(first) or not split_pair(first)
    # `1,5 2` is two numbers, not a label and a pair.
    bare = is_number(first) and not any(re.search(r"[,;|(\[]", cell) for cell in rest)
    return all(map(split_pair, rest)) and not bare


def has_payoffs(row: Row) -> bool:
    return row.in_table or any(map(is_payoff, row.cells))


def mostly_payoffs(row: Row) -> bool:
    cells = [cell for cell in row.cells[:_SAMPLE_CELLS] if cell]
    return row.in_table or 2 * sum(map(is_payoff, cells)) >= max(len(cells), 1)


def indent_of(row: Row) -> int:
    return next(index for index, cell in enumerate(row.cells) if cell)
