"""What a user says that a file holds: the meaning of its columns, or of its lone matrices."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from typing import Any

import numpy as np

from classify.errors import InputError, OptionError, one_of
from classify.games.game import Game
from classify.games.labelled import Matrix, aligned, label_order, listed, loosely, order_if_shared
from classify.games.matches import MATCH_COLUMNS, checked_scores
from classify.games.numbers import Array, Floats, as_floats, quoted
from classify.games.stack import Entry, Stack, Unreadable
from classify.games.tournaments import CURES, counted_meetings, rated_meetings

KINDS = ("zero-sum", "symmetric", "potential", "stacked", "win-rates", "win-counts", "matches")
# The kinds of square table that hold results and not payoffs.
RESULT_TABLES = {"win-rates": rated_meetings, "win-counts": counted_meetings}

# For each kind of results: how many columns a line may have, and what they hold.
_RESULT_COLUMNS = {
    "matches": ((2, 3, 4), MATCH_COLUMNS),
    "win-counts": ((4, 5), "the two sides, the wins of each, and perhaps the draws"),
    "win-rates": ((3,), "the two sides, and the first side's win rate"),
}
_PROFILE_COLUMNS = "each player's strategy, then each player's payoff"
_STANDARD = "a long table has the columns game (optional), s1 to sN and u1 to uN"
_HOW_TO_READ_LINES = (
    f"For one match a line, give --as matches, and with --columns name {MATCH_COLUMNS}. For one "
    f"strategy profile a line, with --columns name {_PROFILE_COLUMNS}. For one entry of a matrix a "
    "line, give --as, and with --columns name the row, the column and the entry"
)
_PLACEHOLDERS = (
    "each 0 on the diagonal may be a payoff, or may mark a match that nobody played. For win "
    "rates, use --as win-rates. For payoffs, give B too, with --with or --as stacked"
)


@dataclass(frozen=True)
class ReadOptions:
    """The options of `load`, checked. `columns` and `scores` may be text, and become tuples."""

    kind: str | None = None
    second: str | None = None
    columns: Sequence[str] | None = None
    encoding: str | None = None
    scores: Any = None
    unmet: str | None = None

    def __post_init__(self) -> None:
        if self.kind is not None and self.second is not None:
            raise OptionError("give --as or --with, not both: each says what B is")
        if self.kind is not None:
            object.__setattr__(self, "kind", one_of("--as", self.kind, KINDS))
        if self.second is not None:
            object.__setattr__(self, "second", os.fspath(self.second))
            if not os.path.exists(self.second) or os.path.isdir(self.second):
                raise OptionError(f"--with needs the file of B; there is no file {self.second!r}")
        if self.columns is not None:
            object.__setattr__(self, "columns", self._checked_columns())
        if self.scores is not None:
            object.__setattr__(self, "scores", checked_scores(self.scores))
            if self.kind != "matches" or len(self.columns or "abc") != 3:
                raise OptionError("--scores needs --as matches, with two sides and a result")
        if self.unmet is not None:
            object.__setattr__(self, "unmet", one_of("--unmet", self.unmet, CURES))
            if self.kind not in _RESULT_COLUMNS:
                raise OptionError("--unmet needs --as matches, win-counts or win-rates")
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise OptionError("--encoding must name a text encoding, as cp932 does") from None

    def _checked_columns(self) -> tuple[str, ...]:
        given = self.columns.split(",") if isinstance(self.columns, str) else self.columns
        names = tuple(str(name).strip() for name in given) if isinstance(given, Iterable) else ()
        if self.kind in _RESULT_COLUMNS:
            lengths, what = _RESULT_COLUMNS[self.kind]
            if len(set(names)) != len(names) or len(names) not in lengths or "" in names:
                raise OptionError(f"--columns must name {what}; got {self.columns!r}")
            return names
        entries = len(names) == 3 and (self.kind or self.second)
        if "" in names or not (entries or (len(names) >= 4 and len(names) % 2 == 0)):
            raise OptionError(f"--columns {self.columns!r} does not fit --as. {_HOW_TO_READ_LINES}")
        return names


@dataclass(frozen=True)
class Request:
    """The options for one file, and the `notes` that its reader has for all of its games."""

    options: ReadOptions
    notes: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str | None:
        return self.options.kind

    @property
    def matrix_expected(self) -> bool:
        """Whether --as or --with says that the user has a lone matrix in mind."""
        return self.kind is not None or self.options.second is not None

    @property
    def square_expected(self) -> bool:
        return self.kind == "symmetric" or self.kind in RESULT_TABLES


@dataclass(frozen=True)
class Layout:
    """The columns that are read: the game (if `named`), the sides, and so many `numbers`."""

    names: list[str]
    indices: list[int]
    holds: str  # A profile, an entry of a matrix, or results of the kind that --as names.
    numbers: int
    named: bool


def column_key(name: str) -> str:
    """What is left of a column's name when spelling is set aside: `S_01` is `s1`."""
    match = re.fullmatch(
        r"([su]) ?([0-9]{1,3})", name := loosely(name.strip("\ufeff").replace("_", " "))
    )
    return f"{match[1]}{int(match[2])}" if match else name


def layout_of(header: Sequence[str], request: Request) -> Layout:
    keys, names, holds = list(map(column_key, header)), request.options.columns, request.kind
    if holds == "matches" and not names and len(header) == 3:
        names = header
    if names and set(map(column_key, names)) <= set(keys):
        expected = "each column that is read needs its own name"
    elif {"s1", "u1"} <= set(keys):
        players = [int(key[1:]) for key in keys if re.fullmatch("[su][0-9]{1,3}", key)]
        if 0 in players:
            raise InputError(f"{_STANDARD}: players are numbered from 1")
        names = [f"{letter}{n}" for letter in "su" for n in range(1, max(2, *players) + 1)]
        holds, expected = None, _STANDARD
    else:
        raise missing_columns(header, request)
    if holds in _RESULT_COLUMNS:
        numbers = len(names) - 2 if len(names) > 3 else 0
    elif len(names) == 3:
        # An entry is read as a profile that pays both players alike.
        names, holds, numbers = [*names, names[2]], "entry", 2
    else:
        holds, numbers = "profile", len(names) // 2
    named = holds not in _RESULT_COLUMNS and "game" in set(keys) - set(map(column_key, names))
    names = ["game"] * named + list(names)
    for key in map(column_key, names):
        if keys.count(key) != 1:
            problem = "repeated" if key in keys else "missing"
            raise InputError(f"{expected}; {key} is {problem} in {listed(header)}")
    return Layout(names, [keys.index(column_key(name)) for name in names], holds, numbers, named)


def missing_columns(header: Sequence[str], request: Request) -> InputError:
    """The refusal of a table of records. It lists the columns, and never guesses their meaning."""
    keys, known = set(map(column_key, header)), f"the columns {listed(header)}"
    for name in request.options.columns or ():
        if column_key(name) not in keys:
            return InputError(f"has no column {quoted(name)}, which --columns names, but {known}")
    if keys >= {"u1", "u2"}:
        return InputError(f"{_STANDARD}, but this has {known}")
    if request.kind in _RESULT_COLUMNS:
        what = _RESULT_COLUMNS[request.kind][1]
        other = ". For one match a line, use --as matches" * (request.kind != "matches")
        return InputError(f"has {known}. With --columns, name {what}{other}")
    return InputError(f"holds one record a line, with {known}. {_HOW_TO_READ_LINES}")


@dataclass(frozen=True, eq=False)
class Matrices:
    """Lone matrices in one unchecked array, (count, n, m)."""

    values: Array


# What a reader yields: games, or lone matrices that --as or --with will turn into games.
Item = Entry | Matrix | Matrices


def paired(first: Matrix, second: Matrix) -> Game:
    """The game (A, B), with B's rows and columns put in A's order where both have labels."""
    first, second = aligned(first, second)
    game = Game(first.values, second.values, name=first.name, labels=first.labels)
    game.notes = first.notes
    return game


def paired_items(firsts: Iterable[Item], seconds: Iterable[Item]) -> Iterator[Entry]:
    """The games whose matrices A and B come from two sources."""
    for first, second in zip_longest(firsts, seconds):
        if isinstance(first, Unreadable):
            yield first
        elif isinstance(first, Matrix) and isinstance(second, Matrix):
            yield _or_refusal(first.name, paired, first, second)
        elif not isinstance(first, Matrices) or not isinstance(second, Matrices):
            raise InputError("--with needs two files of lone matrices, as many in each")
        elif first.values.shape != second.values.shape:
            raise InputError("the stacks A and B differ in shape")
        else:
            pair: list[Any] = [first.values, second.values]
            # NumPy's own common type would change float32 decimals and large integers.
            common: Any = pair if pair[0].dtype == pair[1].dtype else list(map(as_floats, pair))
            if any(each is None for each in common):
                yield from (_or_refusal(None, Game, *each) for each in zip(*pair, strict=True))
            else:
                yield Stack(np.stack(common, axis=1))


def _or_refusal(name: str | None, make: Callable[..., Game], *parts: Any) -> Game | Unreadable:
    try:
        return make(*parts)
    except InputError as error:
        return Unreadable(str(error), name)


def lone_games(item: Item, request: Request) -> Iterable[Entry]:
    """The games that --as says lone matrices are. Whole games pass unchanged."""
    if isinstance(item, Matrix):
        return [_or_refusal(item.name, _lone_game, item, request)]
    if not isinstance(item, Matrices):
        return [item]
    kind, (count, height, width) = _matrix_kind(request), item.values.shape
    # Negating a fixed-width integer can wrap.
    values = item.values if item.values.dtype.kind == "f" else as_floats(item.values)
    misfit = (kind == "symmetric" and height != width) or (kind == "stacked" and height % 2)
    if values is None or misfit or kind in RESULT_TABLES:
        return (_or_refusal(None, _lone_game, Matrix(each), request) for each in item.values)
    if kind == "stacked":
        return [Stack(values.reshape(count, 2, -1, width))]
    if kind != "potential" and all(map(_has_placeholder_diagonal, values)):
        raise InputError(_PLACEHOLDERS)
    second = values.swapaxes(1, 2) if kind == "symmetric" else values
    return [Stack(np.stack([values, -second if kind == "zero-sum" else second], axis=1))]


def _matrix_kind(request: Request) -> str:
    if request.kind is None or request.kind == "matches":
        raise InputError(
            "a lone matrix is not yet a game. Say what it is with --as zero-sum, symmetric, "
            "potential or stacked (A above B), or --as win-rates or win-counts, or give B's file "
            "with --with; in Python, kind= or second="
        )
    return request.kind


def _lone_game(matrix: Matrix, request: Request) -> Game:
    values, name, kind = matrix.values, matrix.name, _matrix_kind(request)
    if kind == "potential":
        game = Game.potential(values, name=name, labels=matrix.labels)
    elif values.ndim != 2:
        raise InputError(f"--as {kind} needs a matrix; this table has {values.ndim} axes")
    elif kind in RESULT_TABLES:
        meetings = RESULT_TABLES[kind](matrix)
        game = Game._of_meetings(meetings, request.options.unmet, name, bool(matrix.labels))
    elif kind == "stacked":
        half, odd = divmod(len(values), 2)
        if odd:
            raise InputError(f"A above B needs an even number of rows; this has {len(values)}")
        upper, lower = (matrix.rows[:half], matrix.rows[half:]) if matrix.rows else (None, None)
        first = replace(matrix, values=values[:half], rows=upper)
        return paired(first, Matrix(values[half:][order_if_shared(lower, upper)]))
    else:
        matrix = matrix.squared() if kind == "symmetric" else matrix
        make = Game.symmetric if kind == "symmetric" else Game.zero_sum
        game = make(matrix.values, name=name, labels=matrix.labels)
        order = label_order(matrix.columns or (), matrix.rows or ())
        if _has_placeholder_diagonal(game.payoffs[0][:, order or slice(None)]):
            raise InputError(_PLACEHOLDERS)
    game.notes = matrix.notes + game.notes
    return game


def _has_placeholder_diagonal(square: Floats) -> bool:
    """Whether a table looks like win rates with 0 for the matches that nobody played."""
    if not 1 < len(square) == len(square.T) or square.diagonal().any():
        return False
    whole = 1 if square.max() <= 1 else 100
    # Ties may take a part of each sum. A 2×2 table of small whole numbers is likely to be payoffs.
    sums = (square + square.T)[~np.eye(len(square), dtype=bool)]
    likely = ((sums > 0.5 * whole) & (sums < 1.02 * whole)).all() and (square % whole).any()
    even = len(square) > 2 and set(sums.tolist()) in ({1}, {10}, {100})
    return bool(square.min() >= 0 and (likely or even))
