"""Gathering the lines of a long table, one profile each, into games."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import compute

from classify.errors import InputError
from classify.formats.long_columns import Payoffs, Strategies, encoded, text_column
from classify.formats.matrices import Item, loosely
from classify.formats.profiles import arrange
from classify.formats.request import Request
from classify.games.game import Game
from classify.games.numbers import quoted
from classify.games.shapes import MAX_STRATEGIES
from classify.games.stack import Stack, Unreadable

_STACK_LINES = 2**18

# Batches of the first so many of the columns game (if there is one), s1..sN, u1..uN.
Batches = Callable[[int], Iterator[Any]]


def games_in_lines(
    batches: Batches, players: int, named: bool, delimiter: str | None, request: Request
) -> Iterator[Item]:
    """The games, in the order in which they first appear.

    Memory is bounded if each game's lines are together; otherwise the table is read whole.
    """
    tables: Iterator[Any] = (_tidied(table, named) for table in batches(named + 2 * players))
    if named:
        tables = _filled_down(tables)
    streams = named and _grouped(batches)
    for part in _whole_games(tables) if streams else _regrouped(list(tables)):
        games, names = encoded(part["game"])
        _check_names(names, request)
        yield from _games(part, games, names, players, named, delimiter)


def _check_names(names: list[str], request: Request) -> None:
    """A slip in a name can part one game into two that are each complete."""
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(loosely(name), name)) != name:
            request.warn(f"read {quoted(other)} and {quoted(name)} as two games")
            return


def _tidied(table: Any, named: bool) -> Any:
    """The table with its names as trimmed text, and without blank lines or repeated headers."""
    game = text_column(table["game"]) if named else pyarrow.repeat("", len(table))
    table = table.drop_columns(["game"] if named else []).append_column("game", game)
    if not pyarrow.types.is_string(table["u1"].type):
        return table
    suspect = compute.is_in(table["u1"], pyarrow.array(["", "u1", "U1", " ", " u1"]))
    if not compute.any(suspect).as_py():
        return table
    blank = heading = suspect
    for name in table.column_names:
        cells = compute.utf8_lower(text_column(table[name]))
        blank = compute.and_(blank, compute.equal(cells, ""))
        if named or name != "game":
            heading = compute.and_(heading, compute.equal(cells, name))
    return table.filter(compute.invert(compute.or_(blank, heading)))


def _filled_down(tables: Iterator[Any]) -> Iterator[Any]:
    """A line with no game belongs to the one above, as in a pivot table or under merged cells.

    A line that does not belong there shows as a repeated or missing profile.
    """
    last = ""
    for table in filter(len, tables):
        names = table["game"]
        if compute.any(blank := compute.equal(names, "")).as_py():
            names = compute.fill_null_forward(compute.if_else(blank, None, names)).fill_null(last)
        last = names[-1].as_py()
        yield table.drop_columns(["game"]).append_column("game", names)


def _run_names(batches: Batches) -> Iterator[list[str]]:
    """For each batch, the names at which a run of lines of one game starts."""
    last = None
    for table in batches(1):
        names = compute.run_end_encode(table["game"].combine_chunks().cast(pyarrow.string())).values
        starts = []
        for name in text_column(names).to_pylist():
            if name and name != last:
                starts.append(last := name)
        yield starts


def _grouped(batches: Batches) -> bool:
    """Whether each game's lines are together. Names that rise need no memory to tell."""
    last = -1, ""
    for names in _run_names(batches):
        keys = [last, *((len(name), name) for name in names)]
        if not all(low < high for low, high in pairwise(keys)):
            break
        last = keys[-1]
    else:
        return True
    hashes = np.concatenate([np.fromiter(map(hash, run), np.int64) for run in _run_names(batches)])
    hashes.sort()
    return not (hashes[1:] == hashes[:-1]).any()


def _whole_games(tables: Iterator[Any]) -> Iterator[Any]:
    """The same lines, in tables that end where a game does."""
    held: list[Any] = []
    last = ""
    for table in tables:
        if (name := table["game"][-1].as_py()) == last:
            held.append(table)
            continue
        cut = compute.index(table["game"], name).as_py()
        yield from _regrouped([*held, table.slice(0, cut)])
        held, last = [table.slice(cut)], name
    yield from _regrouped(held)


def _regrouped(tables: list[Any]) -> Iterator[Any]:
    """The lines sorted by game, in tables of bounded length that end where a game does."""
    if not any(map(len, tables)):
        return
    table = pyarrow.concat_tables(tables)
    games, _ = encoded(table["game"])
    if (games[1:] < games[:-1]).any():
        order = np.argsort(games, kind="stable")
        table, games = table.take(order), games[order]
    cuts = np.unique(np.searchsorted(games, games[::_STACK_LINES]))
    for start, stop in pairwise([*cuts, len(games)]):
        yield table.slice(start, stop - start)


def _games(
    table: Any,
    games: NDArray[Any],
    names: list[str],
    players: int,
    named: bool,
    delimiter: str | None,
) -> Iterator[Item]:
    sides = [Strategies(table[f"s{player + 1}"], games) for player in range(players)]
    payoffs = Payoffs([table[f"u{player + 1}"] for player in range(players)], delimiter)
    starts = np.searchsorted(games, np.arange(len(names) + 1))
    shapes = np.stack([side.counts for side in sides], axis=1)
    slots, complete = _slots(games, starts, shapes, sides)
    # A Stack has no labels or Fractions, so only games that need neither can join one.
    plain = complete & np.logical_and.reduceat(payoffs.plain, starts[:-1])
    plain &= np.all([side.numbered for side in sides], axis=0) & (len(names) > 1)
    plain &= np.fromiter(map(bool, names), bool)
    ordered = np.empty_like(payoffs.floats)
    ordered[slots[plain[games]]] = payoffs.floats[plain[games]]
    joined = plain[1:] & plain[:-1] & (shapes[1:] == shapes[:-1]).all(axis=1)
    for first, last in pairwise([0, *(np.flatnonzero(~joined) + 1), len(names)]):
        lines = slice(starts[first], starts[last])
        if plain[first]:
            block = np.moveaxis(ordered[lines].reshape(-1, *shapes[first], players), -1, 1)
            yield Stack(np.ascontiguousarray(block), names=tuple(names[first:last]))
            continue
        name = names[first] or None
        try:
            if named and not name:
                raise InputError("the first lines leave the game column empty")
            yield _one_game(first, lines, sides, payoffs, name)
        except InputError as error:
            hint = "" if named or "repeated" not in str(error) else _SEVERAL
            place = f"game {quoted(name)}: " if name else ""
            yield Unreadable(f"{place}{error}{hint}", name)


_SEVERAL = "; to hold several games, the table needs a column named game"


def _slots(
    games: NDArray[Any], starts: NDArray[Any], shapes: NDArray[Any], sides: list[Strategies]
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each line's place with every game's profiles in order, and which games fill each once."""
    complete = shapes.prod(axis=1, dtype=np.float64) == np.diff(starts)
    complete &= shapes.max(axis=1) <= MAX_STRATEGIES
    offsets = np.zeros(len(games), dtype=np.int64)
    for side in sides:
        offsets = offsets * side.counts[games] + side.indices
    slots = np.where(complete[games], starts[games] + offsets, np.arange(len(games)))
    once = np.bincount(slots, minlength=len(games)) == 1
    return slots, complete & np.logical_and.reduceat(once, starts[:-1])


def _one_game(
    game: int, lines: slice, sides: list[Strategies], payoffs: Payoffs, name: str | None
) -> Game:
    labels = [side.labels(game) for side in sides]
    profiles = list(zip(*(side.indices[lines].tolist() for side in sides), strict=True))

    def place(line: int) -> str:
        chosen = (names[index] for names, index in zip(labels, profiles[line], strict=True))
        return f"the profile ({', '.join(chosen)})"

    for player, names in enumerate(labels):
        if "" in names:
            line = [profile[player] for profile in profiles].index(names.index(""))
            raise InputError(f"{place(line)} leaves s{player + 1} empty")
    return Game(*arrange(profiles, payoffs.exact(lines, place), labels), name=name, labels=labels)
