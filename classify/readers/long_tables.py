"""Games from lines that each give a strategy profile. Runs of like games come as Stacks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise, starmap
from math import prod
from operator import lt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.game import Game
from classify.games.labelled import Column, Lines, Matrix, joined, loosely, take
from classify.games.numbers import Array, Floats, quoted
from classify.games.shapes import check_shape
from classify.games.stack import Entry, Stack, Unreadable
from classify.readers.kinds import Item, Layout
from classify.readers.notation import COMMA, POINT, Notation, Number, choose_notation, read_words

_STACK_LINES = 2**18
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def games_in(
    batches: Iterable[Lines],
    names: Callable[[], Iterable[Column]],
    layout: Layout,
    delimiter: str | None,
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
        notation = _notation(lines[-layout.numbers :], delimiter, notation)
        _check_names(lines[: layout.numbers + 1])
        yield from _games(lines, layout, notation)


def matrices_in(entries: Iterable[Entry]) -> Iterator[Item]:
    """The first player's table of each game, for lines that give one entry each."""
    for entry in entries:
        for game in map(entry.game, range(len(entry))) if isinstance(entry, Stack) else [entry]:
            if isinstance(game, Game) and game.labels:
                values = game.payoffs if game.floats_are_exact else game.exact_payoffs
                yield Matrix(values[0], game.labels[0], game.labels[1], game.name)
            else:
                yield game


def with_numbers(
    batches: Iterable[Lines], layout: Layout, delimiter: str | None
) -> Iterator[Lines]:
    """The lines, with the floats of the cells that hold numbers in the table's notation."""
    notation, labels = POINT, len(layout.names) - layout.numbers
    for lines in batches:
        if isinstance(found := _notation(lines[labels:], delimiter, notation), InputError):
            raise found
        notation = found
        numbers = (replace(each, floats=_floats(each, notation)) for each in lines[labels:])
        yield [*lines[:labels], *numbers]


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


def _check_names(lines: Lines) -> None:
    """A slip in a name can part one game into two that are each complete."""
    games, *sides = lines
    if "".join(games.cells).isdigit():
        return

    def profiles(name: str) -> set[tuple[int, ...]]:
        start, stop = np.searchsorted(games.codes, [code := games.cells.index(name), code + 1])
        return set(zip(*(side.codes[start:stop].tolist() for side in sides), strict=True))

    spellings: dict[str, str] = {}
    for name in games.cells:
        other = spellings.setdefault(loosely(name), name)
        if other != name and not profiles(other) & profiles(name):
            raise InputError(
                f"{quoted(other)} and {quoted(name)} may be two games, or two parts of one. Spell "
                "one game's name in one way, and let two games' names differ in more than case"
            )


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
    games, names, players = lines[0].codes, lines[0].cells, layout.numbers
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
) -> Array:
    """One game's payoffs, (lines, players), where `floats` lacks some. Names a faulty line."""
    players = layout.numbers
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


class Strategies:
    """One player's strategies in each of many games, whose lines are sorted by game.

    A game's strategies are in numeric order if all are whole numbers, else in order of appearance.
    `counts` says how many each game has, and `chosen` which of them each line plays.
    """

    def __init__(self, games: Array, column: Column) -> None:
        self._cells = cells = column.cells
        pairs, first_lines, inverse = np.unique(
            games * len(cells) + column.codes, return_index=True, return_inverse=True
        )
        # From here on, arrays have an entry for each strategy of each game.
        owners, codes = np.divmod(pairs, len(cells))
        self.counts = np.bincount(owners)
        self._starts = np.cumsum(self.counts) - self.counts
        numbers = np.array([float(c) if _WHOLE_NUMBER.fullmatch(c) else np.nan for c in cells])
        worded = np.logical_or.reduceat(np.isnan(numbers[codes]), self._starts)
        order = np.lexsort((np.where(worded[owners], first_lines, numbers[codes]), owners))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - self._starts[owners]
        self._codes, self.chosen = codes[order], ranks[inverse]

    def labels(self, game: int) -> list[str]:
        codes = self._codes[self._starts[game] :][: self.counts[game]]
        return [self._cells[code] for code in codes.tolist()]

    def repeats(self) -> NDArray[np.bool_]:
        """Whether each game has the strategies of the game before it."""
        before = np.arange(len(self._codes)) - np.repeat(self.counts, self.counts)
        same = np.logical_and.reduceat(self._codes == self._codes[before], self._starts)
        repeated: NDArray[np.bool_] = same & (np.diff(self.counts, prepend=0) == 0)
        return repeated


def places(
    games: Array, starts: Array, sides: Sequence[Strategies]
) -> tuple[Array, NDArray[np.bool_]]:
    """Each line's place once its game's profiles are in order, and which games have each once."""
    sizes = np.prod([side.counts for side in sides], axis=0, dtype=np.float64)
    fits = sizes == np.diff(starts)
    offsets = np.zeros(len(games), dtype=np.int64)
    for side in sides:
        offsets = offsets * side.counts[games] + side.chosen
    slots = np.where(fits[games], starts[games] + offsets, np.arange(len(games)))
    once = np.bincount(slots, minlength=len(games)) == 1
    return slots, fits & np.logical_and.reduceat(once, starts[:-1])


def profile_text(strategies: Sequence[object]) -> str:
    return f"the profile ({', '.join(str(each)[:40] for each in strategies)})"


def arrange(profiles: Array, payoffs: Array, labels: Sequence[Sequence[object]]) -> Array:
    """One game's tensors, from profiles and payoffs that are both shaped (lines, players)."""
    shape = [len(names) for names in labels]
    check_shape(shape)

    def named(slot: Any) -> str:
        profile = np.unravel_index(slot, shape)
        return profile_text([names[index] for names, index in zip(labels, profile, strict=True)])

    slots = np.ravel_multi_index(tuple(profiles.T), shape)
    order = np.argsort(slots)
    slots = slots[order]
    if len(repeated := slots[1:][slots[1:] == slots[:-1]]):
        raise InputError(f"{named(repeated[0])} is repeated")
    if len(slots) < prod(shape):
        missing = np.count_nonzero(slots == np.arange(len(slots)))
        known = " by ".join(quoted(list(names)) for names in labels)
        raise InputError(f"{named(missing)} is missing, of {known}")
    return payoffs[order].T.reshape(len(shape), *shape)
