"""Games from lines that each give a strategy profile. Runs of like games come as Stacks."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice, pairwise, starmap
from math import prod
from operator import getitem, lt

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.labelled import Column, Lines, Matrix, joined, loosely, take
from classify.games.numbers import Array, Floats, quoted
from classify.games.shapes import check_shape
from classify.games.stack import Entry, Stack, Unreadable
from classify.readers.kinds import Item, Layout
from classify.readers.notation import COMMA, POINT, Notation, at, choose_notation

_STACK_LINES = 2**18
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


def games_in(
    batches: Iterable[Lines],
    names: Callable[[], Iterable[Column]],
    layout: Layout,
    delimiter: str | None,
) -> Iterator[Entry]:
    """The games. They stream if `names()`, the game column, shows each one's lines together."""
    batches = _with_games(batches, layout)
    head = list(islice(batches, 2))
    batches = chain(head, batches)
    streams = len(head) > 1 and layout.named and _are_together(names)
    parts = _in_whole_games(batches) if streams else _sorted_by_game(list(batches))
    for lines, notation in with_numbers(parts, layout.numbers, delimiter):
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
    batches: Iterable[Lines], count: int, delimiter: str | None
) -> Iterator[tuple[Lines, Notation]]:
    """The lines, with the exact floats of their last `count` columns, and the table's notation."""
    notation = POINT
    for lines in batches:
        labels, numbers = lines[: len(lines) - count], lines[len(lines) - count :]
        examples = ["0,5"] if notation is COMMA else []
        for column in numbers:
            examples += column.cells
            if column.floats is not None and any(column.cells):
                examples += map(column.text, np.flatnonzero(column.floats % 1 > 0)[:100])
        notation = choose_notation(examples, delimiter)
        yield [*labels, *(_with_floats(column, notation) for column in numbers)], notation


def _with_floats(column: Column, notation: Notation) -> Column:
    values, floats = np.full(len(column.cells), np.nan), column.numbers()
    for index, cell in enumerate(column.cells):
        with suppress(InputError):
            if isinstance(value := notation.read(cell), float):
                values[index] = value
    return replace(column, floats=np.where(np.isnan(floats), values[column.codes], floats))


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
    rising = (zip(map(len, run), run, strict=True) for run in _run_names(names()))
    if all(starmap(lt, pairwise(chain.from_iterable(rising)))):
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


def _games(lines: Lines, layout: Layout, notation: Notation) -> Iterator[Entry]:
    """Games that list the same profiles in the same order are read together, as the first is."""
    players, names = layout.numbers, lines[0].cells
    cells = (cell for side in lines[1:-players] for cell in side.cells)
    if len(names) > 1 and all(map(_WHOLE_NUMBER.fullmatch, cells)):
        # The order of appearance does not count, so like games can be made to agree in it.
        lines = take(lines, np.lexsort([column.codes for column in lines[players::-1]]))
    starts = np.searchsorted(lines[0].codes, np.arange(len(names) + 1))
    sizes = np.diff(starts)
    before = np.arange(starts[-1]) - np.repeat(sizes, sizes)
    same = np.all([side.codes == side.codes[before] for side in lines[1:-players]], axis=0)
    floats = np.stack([column.numbers() for column in lines[-players:]])
    plain = ~np.logical_or.reduceat(np.isnan(floats).any(axis=0), starts[:-1])
    follows = np.logical_and.reduceat(same, starts[:-1]) & plain
    follows = follows[1:] & plain[:-1] & (sizes[1:] == sizes[:-1])
    follows[:1] &= bool(names[0])
    for first, last in pairwise([0, *(np.flatnonzero(~follows) + 1).tolist(), len(names)]):
        own = take(lines[1:], slice(starts[first], starts[first + 1]))
        titles = tuple(name or None for name in names[first:last])
        try:
            if layout.named and not names[first]:
                raise InputError("the first lines leave the game column empty")
            chosen, labels = zip(*map(_strategies, own[:players]), strict=True)
            order, payoffs = profile_order(chosen, labels), floats[:, starts[first] : starts[last]]
            payoffs = payoffs if plain[first] else _exact_payoffs(own, payoffs, layout, notation)
            block = payoffs.reshape(players, len(titles), -1).swapaxes(0, 1).take(order, axis=2)
            shape = len(titles), players, *map(len, labels)
            stack = Stack(block.reshape(shape), names=titles, labels=labels)
            yield stack if len(stack) > 1 else stack.game(0)
        except InputError as error:
            for name in titles:
                yield Unreadable(f"game {quoted(name)}: {error}" if name else str(error), name)


def _strategies(side: Column) -> tuple[Array, list[str]]:
    """Each line's strategy, and the labels: by number if all are whole, else as they appear."""
    codes = {side.cells[code]: code for code in dict.fromkeys(side.codes.tolist())}
    if "" in codes:
        raise InputError("a line leaves a strategy empty")
    labels = sorted(codes, key=int) if all(map(_WHOLE_NUMBER.fullmatch, codes)) else list(codes)
    ranks = np.empty(len(side.cells), np.intp)
    ranks[[codes[label] for label in labels]] = range(len(labels))
    return ranks[side.codes], labels


def _exact_payoffs(lines: Lines, floats: Floats, layout: Layout, notation: Notation) -> Array:
    """One game's payoffs, (players, lines), where `floats` lacks some."""
    players, payoffs = layout.numbers, floats.astype(object)
    for player, line in np.argwhere(np.isnan(floats)).tolist():
        profile = _profile_text([side.text(line) for side in lines[:players]])
        with at(f"{layout.names[player - players]} of {profile}"):
            payoffs[player, line] = notation.read(lines[players + player].text(line))
    return payoffs


def _profile_text(strategies: Iterable[object]) -> str:
    return f"the profile ({', '.join(str(each)[:40] for each in strategies)})"


def profile_order(chosen: Iterable[Array], labels: Sequence[Sequence[object]]) -> Array:
    """The order in which one game's lines fill its tensor, from each player's strategy on each."""
    check_shape(shape := list(map(len, labels)))
    slots = np.ravel_multi_index(tuple(chosen), shape)
    order = np.argsort(slots)
    slots = np.append(slots[order], prod(shape))
    for line in np.flatnonzero(slots != np.arange(len(slots)))[:1]:
        profile = map(getitem, labels, np.unravel_index(min(line, slots[line]), shape))
        problem = "repeated; several games need a column named game"
        if slots[line] > line:
            problem = "missing, of " + " by ".join(quoted(list(names)) for names in labels)
        raise InputError(f"{_profile_text(profile)} is {problem}")
    return order
