"""Telling a long table or a log of matches from a grid, when no flag has said which it is."""

from collections.abc import Sequence
from itertools import combinations, product, zip_longest
from math import prod

from classify.errors import InputError
from classify.games.tables.matches import outcomes_of
from classify.readers.long.header import listed, missing_columns
from classify.readers.options import Request
from classify.readers.text.cells import MOST_TITLES, Row
from classify.readers.text.notation import is_number, is_word

_MOST_COLUMNS = 100
_SAMPLE_LINES = 200
_NEARLY_ALL = 0.75
_NO_RESULT = "RESULT"
_Cells = Sequence[str]


def check_is_grid(rows: Sequence[Row], request: Request) -> None:
    """Refuse what is not a grid, and suggest the flags that would read it."""
    if not rows:
        return
    header = max(rows[:MOST_TITLES], key=lambda row: len(row.cells))
    names = header.cells
    if request.options.columns:
        raise missing_columns(names, request)
    body = [row.cells for row in rows[rows.index(header) + 1 :] if len(row.cells) > 2]
    if 2 < len(names) <= _MOST_COLUMNS and len(body) > 1:
        if all(map(is_word, names[1:])) and not is_number(names[0]):
            _check_named(names, list(zip_longest(*body, fillvalue=""))[: len(names)], request)
        elif all(is_word(line[1]) for line in [names, *body]) and _meet_again(names, body):
            raise InputError(
                "looks like a log of matches with no header. Put a line of names above it, such "
                "as first,second,result, and read it with --as matches"
            )
        elif len(names) > 3 and request.matrix_expected:
            first, second, *_ = zip(names, *body, strict=False)
            if {*first, *second} <= set("0123456789") and _are_profiles([first, second]):
                request.warn(
                    "read the first two columns as payoffs. If they are strategies, put the "
                    "header s1,s2,u1,u2 above them"
                )
    if request.kind == "matches":
        raise missing_columns(names, request)


def _meet_again(first: _Cells, others: Sequence[_Cells]) -> bool:
    """Whether a first line's two names come again on the other side, as players do."""
    return any(line[1] == first[0] or line[0] == first[1] for line in others)


def _check_named(names: _Cells, columns: Sequence[_Cells], request: Request) -> None:
    samples = [column[:_SAMPLE_LINES] for column in columns]
    worded = [all(map(is_word, sample)) for sample in samples]
    if any(len(set(sample) & set(names)) == len(sample) for sample in samples):
        return  # The rows are labelled as the columns are.
    found = None if request.kind == "matches" else _profile_columns(columns, worded)
    match = _match_columns(names, samples, worded)
    # A log may hold every pair too, but it has one result a line, or repeats its pairs.
    if found and match and match[2] != _NO_RESULT:
        repeats = len(set(zip(*(columns[i] for i in found[:2]), strict=True))) < len(columns[0])
        found = None if len(found) % 2 or repeats else found
    if found:
        chosen = listed([names[index] for index in found])
        cure = f"Read it with --columns {chosen}, which names"
        if len(found) % 2:
            cure = f"Add a column of each other player's payoffs, and name {chosen} and it with "
            cure += "--columns, as"
        raise InputError(
            f"looks like a long table, with one strategy profile a line. {cure} each player's "
            "strategy and then each player's payoff. If it is a matrix, give its rows names"
        )
    if match:
        raise InputError(
            f"looks like a log of matches, one a line. Read it with --as matches --columns "
            f"{listed(match)}, which names the two sides and then the result"
        )


def _profile_columns(columns: Sequence[_Cells], worded: list[bool]) -> list[int] | None:
    """Columns that go through the strategy profiles, and the payoffs to suggest."""
    # Beside labels that are all different, columns of numbers are a matrix.
    labelled = worded[0] and len(set(columns[0])) == len(columns[0])
    numeric = [all(map(is_number, column[:_SAMPLE_LINES])) for column in columns]
    values = [set(column) for column in columns]
    counts = list(map(len, values))
    numbered = [each <= set(map(str, range(len(each) + 1))) for each in values]
    # The strategies stand together, or each beside its payoff.
    for start, step, players in product(range(len(columns)), (1, 2), range(8, 1, -1)):
        chosen = range(start, len(columns), step)[:players]
        size = prod(counts[index] for index in chosen)
        if len(chosen) < players or _NEARLY_ALL * size > len(columns[0]):
            continue
        others = [*range(start, len(columns)), *range(start)]
        payoffs = [index for index in others if numeric[index] and index not in chosen][:players]
        words = all(worded[index] for index in chosen)
        if len(payoffs) not in (1, players) or (labelled and not words):
            continue
        # Strategies numbered 0, 1, 2 stand out among payoffs that are not.
        plain = all(numbered[i] for i in chosen) and size == len(columns[0])
        plain = plain and all(counts[i] > 2 and not numbered[i] for i in payoffs)
        if _are_profiles([columns[index] for index in chosen], words or plain):
            return [*chosen, *payoffs]
    return None


def _are_profiles(columns: Sequence[_Cells], likely: bool = False) -> bool:
    """Whether the lines hold every combination of these columns' values, or nearly.

    Columns that are already `likely` to be strategies may do so in any order.
    """
    ranks = [{cell: rank for rank, cell in enumerate(dict.fromkeys(each))} for each in columns]
    size, count = prod(map(len, ranks)), len(columns[0])
    if min(map(len, ranks)) < 2:
        return False
    codes = [[rank[cell] for cell in column] for rank, column in zip(ranks, columns, strict=True)]
    lines = list(zip(*codes, strict=True))
    if len(set(lines)) < _NEARLY_ALL * size:
        return False
    # A few numbers may combine so by chance, but seldom in order, game after game.
    first = lines[:size]
    in_order = first in (sorted(first), sorted(first, key=lambda line: line[::-1]))
    once = len(set(first)) == len(first) > 3 and lines == (first * count)[:count]
    return (
        (likely and len(set(lines)) > 2)
        or (once and in_order)
        or len(set(lines)) == size == count > 5
    )


def _match_columns(
    names: _Cells, columns: Sequence[_Cells], worded: list[bool]
) -> list[str] | None:
    """Two columns that draw on one list of players, and a column of results."""
    for first, second in combinations(range(len(columns)), 2):
        sides, words = (columns[first], columns[second]), worded[first] and worded[second]
        shared = set(sides[0]) & set(sides[1])
        if len(shared) < 2 or sides[0] == sides[1]:
            continue
        # Numbered players look like payoffs, so they need more evidence.
        numbered = second == first + 1 and len(sides[0]) > max(3, len(columns))
        numbered = numbered and 2 < len(shared) <= len(set(sides[0])) < len(sides[0])
        if not words and not (numbered and not worded[0] and all(map(str.__ne__, *sides))):
            continue
        for result in (index for index in range(len(columns)) if index not in (first, second)):
            found = [names[first], names[second], names[result]]
            try:
                outcomes_of(list(zip(*sides, columns[result], strict=True)), found, lambda _: None)
            except InputError:
                continue
            return found
        if words:
            return [names[first], names[second], _NO_RESULT]
    return None
