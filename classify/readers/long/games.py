"""The games in a long table's lines. Runs of games with the same strategies come as Stacks."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise, starmap
from operator import lt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.game import Game
from classify.games.numbers import Floats, quoted
from classify.games.stack import Entry, Stack, Unreadable
from classify.games.tables.matrix import loosely
from classify.readers.long.columns import Column, Lines, joined, take
from classify.readers.long.header import Layout
from classify.readers.long.profiles import Strategies, arrange, places, profile_text
from classify.readers.options import Request
from classify.readers.text.notation import COMMA, POINT, Notation, choose_notation
from classify.readers.text.payoffs import Number, read_words

_STACK_LINES = 2**18


def games_in(
    batches: Iterable[Lines],
    names: Callable[[], Iterable[Column]],
    layout: Layout,
    delimiter: str | None,
    request: Request,
) -> Iterator[Entry]:
    """The games, in the order in which they first appear.

    `names()` goes through the game column alone. If it shows that each game's lines are
    together, memory is bounded; otherwise the table is read whole.
    """
    batches = _with_games(batches, layout)
    head = list(islice(batches, 2))
    batches = chain(head, batches)
    streams = len(head) > 1 and layout.named and _are_together(names)
    notation: Notation | InputError = POINT
    for lines in _in_whole_games(batches) if streams else _sorted_by_game(list(batches)):
        notation = _notation(lines[-layout.players :], delimiter, notation)
        _check_names(lines[0].cells, request)
        yield from _games(lines, layout, notation)


def _with_games(batches: Iterable[Lines], layout: Layout) -> Iterator[Lines]:
    """Each line with its game first. As under merged cells, an empty one is the game above."""
    above = ""
    for lines in batches:
        if not (count := len(lines[0])):
            continue
        if not layout.named:
            lines = [Column(np.zeros(count, dtype=np.intp), [""]), *lines]
        elif (empty := lines[0].holds("")).any():
            sources = np.maximum.accumulate(np.where(empty, 0, np.arange(1, count + 1)))
            (names,) = joined([[Column.of([above])], lines[:1]])
            lines = [names[sources], *lines[1:]]
        above = lines[0].text(count - 1)
        yield lines


def _run_names(columns: Iterable[Column]) -> Iterator[list[str]]:
    """For each batch, the names at which a run of lines of one game starts."""
    last = ""
    for column in columns:
        codes = column.codes[~column.holds("")]
        runs = [column.cells[code] for code in codes[np.diff(codes, prepend=-1) != 0].tolist()]
        yield runs[1:] if runs[:1] == [last] else runs
        last = runs[-1] if runs else last


def _are_together(names: Callable[[], Iterable[Column]]) -> bool:
    """Whether each game's lines are together. Names that rise need no memory to tell."""
    rising = chain.from_iterable(
        zip(map(len, run), run, strict=True) for run in _run_names(names())
    )
    if all(starmap(lt, pairwise(rising))):
        return True
    ordered = np.concatenate([np.fromiter(map(hash, run), np.int64) for run in _run_names(names())])
    ordered.sort()
    return not (ordered[1:] == ordered[:-1]).any()


def _in_whole_games(batches: Iterable[Lines]) -> Iterator[Lines]:
    """The same lines, cut where one game ends and the next begins."""
    held: list[Lines] = []
    for lines in batches:
        others = np.flatnonzero(lines[0].codes != lines[0].codes[-1])
        if len(others):
            yield from _sorted_by_game([*held, take(lines, slice(others[-1] + 1))])
            held, lines = [], take(lines, slice(others[-1] + 1, None))
        held.append(lines)
    yield from _sorted_by_game(held)


def _sorted_by_game(parts: list[Lines]) -> Iterator[Lines]:
    """The lines sorted by game, in parts of bounded length that end where a game does."""
    if not parts:
        return
    lines = joined(parts)
    if (np.diff(lines[0].codes) < 0).any():
        lines = take(lines, np.argsort(lines[0].codes, kind="stable"))
    games = lines[0].codes
    cuts = np.unique(np.searchsorted(games, games[::_STACK_LINES]))
    for start, stop in pairwise([*cuts, len(games)]):
        yield joined([take(lines, slice(start, stop))]) if len(cuts) > 1 else lines


def _check_names(names: list[str], request: Request) -> None:
    """A slip in a name can part one game into two that are each complete."""
    if "".join(names).isdigit():
        return
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(loosely(name), name)) != name:
            request.warn(f"read {quoted(other)} and {quoted(name)} as two games")
            return


def _notation(
    payoffs: Lines, delimiter: str | None, earlier: Notation | InputError
) -> Notation | InputError:
    """The payoffs' notation, or else the error of each game that has a decimal mark."""
    examples = ["0,5"] if earlier is COMMA else []
    for column in payoffs:
        examples += column.cells
        if column.floats is not None and any(column.cells):
            examples += map(column.text, np.flatnonzero(column.floats % 1 > 0)[:100])
    try:
        return choose_notation(examples, delimiter)
    except InputError as error:
        return error


def _reader(notation: Notation | InputError) -> Callable[[str], Number]:
    def read(cell: str) -> Number:
        if isinstance(notation, Notation):
            return notation.read(cell)
        if re.search("[.,]", cell):
            raise InputError(str(notation))
        return POINT.read(cell)

    return read


def _floats(column: Column, notation: Notation | InputError) -> Floats:
    """The floats that stand for a column's payoffs exactly, and NaN where there is none."""
    read, values = _reader(notation), np.full(len(column.cells), np.nan)
    for index, cell in enumerate(column.cells):
        with suppress(InputError):
            if isinstance(value := read(cell), float):
                values[index] = value
    floats = column.numbers()
    return np.where(np.isnan(floats), values[column.codes], floats)


def _games(lines: Lines, layout: Layout, notation: Notation | InputError) -> Iterator[Entry]:
    games, names, players = lines[0].codes, lines[0].cells, layout.players
    starts = np.searchsorted(games, np.arange(len(names) + 1))
    sides = [Strategies(games, column) for column in lines[1 : players + 1]]
    payoffs = np.stack([_floats(column, notation) for column in lines[-players:]], axis=1)
    slots, plain = places(games, starts, sides)
    faulty = np.isnan(payoffs).any(axis=1) | (lines[0].holds("") & layout.named)
    for column in lines[1 : players + 1]:
        faulty |= column.holds("")
    plain &= ~np.logical_or.reduceat(faulty, starts[:-1])
    ordered = np.empty_like(payoffs)
    ordered[slots] = payoffs
    continues = plain[1:] & plain[:-1] & np.all([side.repeats()[1:] for side in sides], axis=0)
    for first, last in pairwise([0, *(np.flatnonzero(~continues) + 1).tolist(), len(names)]):
        own, labels = slice(starts[first], starts[last]), [side.labels(first) for side in sides]
        try:
            if not plain[first]:
                chosen = np.stack([side.chosen[own] for side in sides], axis=1)
                exact = _exact_payoffs(take(lines, own), payoffs[own], layout, notation)
                tensors = arrange(chosen, exact, labels)
                yield Game(*tensors, name=names[first] or None, labels=labels)
                continue
            block = np.moveaxis(ordered[own].reshape(-1, *map(len, labels), players), -1, 1)
            titles = tuple(name or None for name in names[first:last])
            stack = Stack(np.ascontiguousarray(block), names=titles, labels=labels)
            yield stack if len(stack) > 1 else stack.game(0)
        except InputError as error:
            yield _refusal(str(error), names[first], layout)


def _exact_payoffs(
    lines: Lines, floats: Floats, layout: Layout, notation: Notation | InputError
) -> NDArray[Any]:
    """One game's payoffs, (lines, players), where `floats` lacks some. Names a faulty line."""
    players = layout.players
    sides, columns = lines[1 : players + 1], lines[-players:]

    def profile(line: int) -> str:
        return profile_text([side.text(line) for side in sides])

    if layout.named and not lines[0].text(0):
        raise InputError("the first lines leave the game column empty")
    for side, name in zip(sides, layout.names[layout.named :], strict=False):
        for line in np.flatnonzero(side.holds(""))[:1]:
            raise InputError(f"{profile(line)} leaves {name} empty")
    unread = np.argwhere(np.isnan(floats)).tolist()
    payoffs = floats.astype(object)
    payoffs[np.isnan(floats)] = read_words(
        [columns[player].text(line) for line, player in unread],
        lambda index: f"{layout.names[unread[index][1] - players]} of {profile(unread[index][0])}",
        _reader(notation),
        points=False,
    )
    return payoffs


def _refusal(message: str, name: str, layout: Layout) -> Unreadable:
    if not layout.named and message.endswith("repeated"):
        message += "; to hold several games, the table needs a column named game"
    return Unreadable(f"game {quoted(name)}: {message}" if name else message, name or None)
