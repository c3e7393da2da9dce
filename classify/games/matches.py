"""Records of matches, one a line, added up for each pair of players a batch at a time."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from classify.errors import InputError, OptionError
from classify.games.labelled import Column, Lines, is_frame, listed, loosely, take
from classify.games.numbers import Array, Floats, exact, quoted
from classify.games.tournaments import Meetings, added_up, is_count

# Each value of a result, and the first side's score, as text. An empty score leaves a match out.
Scores = tuple[tuple[str, str], ...]
# The form in which a cell gives a result, if any is known, and the first side's score.
_Meaning = tuple[str | None, Fraction]

MATCH_COLUMNS = (
    "the winner and the loser, the two sides and the result, or the two sides and their points"
)
_OUTCOMES = _WIN, _LOSS, _TIE = Fraction(1), Fraction(0), Fraction(1, 2)
_UNPLAYED = re.compile(r"|\*|#?n/?a|nan|<na>|null|- ?: ?-")
_FORMS = {
    ("number", _WIN): r"\+?1([.,]0*)?(e\+?0+)?|true",
    ("number", _LOSS): r"0([.,]0*)?(e\+?0+)?|false",
    ("word", _WIN): "w|win|won",
    ("word", _LOSS): "l|loss|lose|lost",
    ("tie", _TIE): r"(0?[.,]50*|1/2|½)( ?[-–−:] ?\1)?|5([.,]0*)?e-0*1|[dt=]"
    r"|(tied?|drawn?|remis|unentschieden|empate|patta|nulle?)([ _(].*)?",
}
# A leading zero marks a time or a date, as in 15:00.
_POINTS = r"((?:0|[1-9][0-9]{0,8})(?:[.,][0-9]{1,9})?)"
_SCORELINE = re.compile(rf"{_POINTS} ?([-–—−:]) ?{_POINTS}")
_FEW_GOALS, _KICK_OFF = re.compile("(?!0:0)[0-9]:[0-9]"), re.compile("[12][0-9]:(15|30|45)")
_FLAGS = {"true": 1, "false": 0, "yes": 1, "no": 0}

_WINNER = {"winner", "winners", "winning", "victor", "won"}
_LOSER = {"loser", "losers", "looser", "losing", "lost", "defeated", "beaten", "rejected"}
# Headings of numbers of which a side wants few.
_LOSSES = {"loss", "losses", "lost", "defeats", "conceded", "place", "position", "rank", "l"}
_SEATS = [({"home"}, {"away"}), ({"white"}, {"black"}), ({"a"}, {"b"}), ({"1"}, {"2"})]
_DRAWS = {"draw", "draws", "drawn", "tie", "ties"}
_TOTALS = {"games", "matches", "battles", "played", "total", "n", "num"}
_SCORE = {"score", "scores", "result", "results", "outcome", "points", "won", "win", "wins"}
_FILLER = {"first", "final", "game", "match"}

# A line is packed into one integer: the two sides, its meaning, and the side that its result names.
_SIZES = (2**24, 2**24, 2**12, 3)
_NAMES_NEITHER, _NAMES_FIRST, _NAMES_SECOND = range(3)


def checked_scores(scores: Any) -> Scores:
    """A mapping from results to scores, or its text `H=1,D=0.5,A=0`."""
    given = scores
    if isinstance(scores, str):
        scores = [part.rsplit("=", 1) for part in scores.split(",")]
    try:
        pairs = scores.items() if isinstance(scores, Mapping) else scores
        checked = tuple((_text(value), _text(score)) for value, score in pairs)
        numbers = [exact(score) for _, score in checked if score]
    except (TypeError, ValueError):
        checked = ()
    if not checked or not all(0 <= number <= 1 for number in numbers):
        raise OptionError(
            "--scores must give the first side's score, from 0 to 1, for each result, as in "
            f"H=1,D=0.5,A=0; got {given!r}"
        )
    if math.lcm(*(number.denominator for number in numbers)) > 10**6:
        raise OptionError("--scores takes at most six decimal places; write a third as 1/3")
    if len(dict(checked)) < len(checked):
        raise OptionError(f"--scores gives one result two scores: {given!r}")
    return checked


def _text(value: object) -> str:
    """A value as text. A column of whole numbers turns to floats as soon as one is missing."""
    text = "" if value is None else str(value).strip()
    return text if isinstance(value, str) else text.removesuffix(".0")


def frame_meetings(frame: Any, columns: Sequence[Any] | None, scores: Any) -> Meetings:
    if not is_frame(frame):
        raise InputError(f"matches come in a DataFrame, not a {type(frame).__name__}; see load")
    header = list(frame.columns)
    names = header if columns is None and len(header) == 3 else columns
    names = list(map(str.strip, names.split(","))) if isinstance(names, str) else names
    names = [] if names is None else list(names)
    if not 2 <= len(set(names)) == len(names) <= 4 or any(header.count(n) != 1 for n in names):
        raise InputError(
            f"columns must name {MATCH_COLUMNS}; the frame has {listed(list(map(str, header)))}"
        )
    lines = []
    for name in names:
        codes, values = frame[name].factorize()
        # A missing value has the code −1, and so the last cell.
        lines.append(Column.of([*map(_text, values), ""]).tidied()[codes])
    unnamed = ("first", "second", "result", "points")
    titles = [n if isinstance(n, str) else own for n, own in zip(names, unnamed, strict=False)]
    return match_meetings([lines], titles, None if scores is None else checked_scores(scores))


def match_meetings(
    batches: Iterable[Lines], columns: Sequence[str], scores: Scores | None, counted: bool = False
) -> Meetings:
    """Add up lines of `MATCH_COLUMNS`, or if `counted`, of two sides, their wins and the draws."""
    if scores is not None and len(columns) != 3:
        raise OptionError("--scores needs three columns: the two sides, then the result")
    if len(columns) != 3:
        check_order(columns)
    tally = _Tally(columns, scores)
    for lines in batches:
        (tally.add_counts if counted else tally.add_matches)(lines)
    return tally.meetings()


class _Tally:
    """How often each pair met with each meaning. Memory grows with the pairs, not the lines."""

    def __init__(self, columns: Sequence[str], scores: Scores | None) -> None:
        self.columns, self.scores = columns, dict(scores or ())
        self.alike = {_plain(value): score for value, score in self.scores.items()}
        self.players: dict[str, int] = {}
        self.meanings: dict[_Meaning, int] = {("given", s): i for i, s in enumerate(_OUTCOMES)}
        self.parts: list[tuple[Array, Array]] = []
        self.unplayed = 0
        # For messages: the first line of each sort, and some results that are codes.
        self.examples: dict[tuple[int, int], list[str]] = {}
        self.values: dict[str, None] = {}

    def add_counts(self, lines: Lines) -> None:
        lines, counts = self._played(lines)
        for column, name, own in zip(lines[2:], self.columns[2:], counts, strict=True):
            for line in np.flatnonzero(~is_count(own))[:1]:
                raise InputError(
                    f"{_match(lines, line)}: {quoted(column.text(line))} under {quoted(name)} is "
                    "not a count of wins. For shares or percentages, use --as win-rates"
                )
        sides = self._sides(lines)
        for meaning, own in enumerate(counts):
            self._add(np.ravel_multi_index((*sides, meaning, _NAMES_NEITHER), _SIZES), own)

    def add_matches(self, lines: Lines) -> None:
        meanings: Any = 0
        named: Any = _NAMES_NEITHER
        if len(lines) == 3:
            lines, meanings, named = self._results(lines)
        elif len(lines) == 4:
            lines, (first, second) = self._played(lines)
            if (low := (first < 0) | (second < 0)).any() and (first * second == 1)[low].all():
                raise InputError(
                    f"{_match(lines, low.argmax())}: −1 for both may be a tie, or a match that was "
                    "not played. Write 0 for a tie, and otherwise leave the cells empty"
                )
            meanings = np.select([first > second, first < second], [0, 1], 2)
        self._add(np.ravel_multi_index((*self._sides(lines), meanings, named), _SIZES))

    def _without(self, lines: Lines, unplayed: Array) -> Lines:
        self.unplayed += int((unplayed & ~lines[0].holds("") & ~lines[1].holds("")).sum())
        return take(lines, ~unplayed) if unplayed.any() else lines

    def _played(self, lines: Lines) -> tuple[Lines, list[Floats]]:
        """The lines that have numbers after their two sides, and those numbers."""
        blanks, numbers = [], []
        for column in lines[2:]:
            unread = np.isnan(column.numbers())
            blanks.append(unread & _each(column, _is_blank))
            own = np.where(unread, _each(column, _number), column.numbers())
            # In cricket 180/5 is 180 runs for 5 wickets, and not 36.
            numbers.append(np.where(_each(column, _is_ratio), np.nan, own))
        unplayed = np.all(blanks, axis=0)
        for column, name, own in zip(lines[2:], self.columns[2:], numbers, strict=True):
            for line in np.flatnonzero(np.isnan(own) & ~unplayed)[:1]:
                found = f"{quoted(name)}, found {quoted(column.cells[column.codes[line]])}"
                raise InputError(f"{_match(lines, line)}: expected a number under {found}")
        return self._without(lines, unplayed), [own[~unplayed] for own in numbers]

    def _results(self, lines: Lines) -> tuple[Lines, Array, Array]:
        """The matches that were played, each one's meaning, and the side that its result names."""
        results, named = lines[2], np.full(len(lines[0]), _NAMES_NEITHER)
        names = [cell for cell in results.cells if cell and not self._is_overridden(cell)]
        if any(map(_FEW_GOALS.fullmatch, names)):
            for time in filter(_KICK_OFF.fullmatch, names):
                raise InputError(
                    f"{time!r} may be a score, or the time of a match to come. Leave such matches "
                    f"out with --scores {time}=, or write the scores with a dash"
                )
        for spelling in (_plain, str):
            index = {spelling(name): code for code, name in enumerate(names)}
            first, second, result = (_codes(column, index, spelling) for column in lines)
            named[(result >= 0) & (result == second)] = _NAMES_SECOND
            named[(result >= 0) & (result == first)] = _NAMES_FIRST
        meanings = _each(results, lambda cell: self._code(self._meaning(cell)))
        unplayed = (meanings == self._code(("unplayed", _TIE))) & (named == _NAMES_NEITHER)
        lines = self._without(lines, unplayed)
        meanings, named = meanings[~unplayed], named[~unplayed]
        sorts = meanings * 3 + named
        for sort in np.flatnonzero(np.bincount(sorts)).tolist():
            line = int((sorts == sort).argmax())
            self.examples.setdefault(divmod(sort, 3), [column.text(line) for column in lines])
        for code in np.flatnonzero(np.bincount(lines[2].codes[named == _NAMES_NEITHER])):
            cell = results.cells[code]
            if len(self.values) < 12 and (_is_code(cell) or not self._meaning(cell)[0]):
                self.values[cell] = None
        return lines, meanings, named

    def _code(self, meaning: _Meaning) -> int:
        return self.meanings.setdefault(meaning, len(self.meanings))

    def _is_overridden(self, cell: str) -> bool:
        """Scores that are given replace the usual meaning of their values, and of every code."""
        return bool(self.scores) and (_plain(cell) in self.alike or _is_code(cell))

    def _meaning(self, cell: str) -> _Meaning:
        if not self._is_overridden(cell):
            return _usual_meaning(cell, self.columns[0], self.columns[1])
        if score := self.scores.get(cell, self.alike.get(_plain(cell))):
            return "given", exact(score)
        return "unplayed" if score == "" else None, _TIE

    def _sides(self, lines: Lines) -> list[Array]:
        """Each line's two players, who are numbered in order of appearance."""
        sides = [_codes(column, self.players) for column in lines[:2]]
        if not len(new := np.flatnonzero((sides[0] < 0) | (sides[1] < 0))):
            return sides
        first, second = lines[:2]
        cells = first.cells + second.cells
        codes = np.stack([first.codes[new], second.codes[new] + len(first.cells)], axis=1)
        for place in np.sort(np.unique(codes, return_index=True)[1]).tolist():
            if not (name := cells[codes.flat[place]]):
                raise InputError(f"{_match(lines, new[place // 2])} lacks a side")
            self.players.setdefault(name, len(self.players))
        if len(self.players) > _SIZES[0]:
            raise InputError(f"has more than {_SIZES[0]:,} players")
        return [_codes(column, self.players) for column in lines[:2]]

    def _add(self, keys: Any, counts: Array | None = None) -> None:
        self.parts.append(np.unique(keys, return_counts=True) if counts is None else (keys, counts))
        if sum(len(part) for part, _ in self.parts) > 2 * len(self.parts[0][0]):
            self.parts = [self._merged()]

    def _merged(self) -> tuple[Array, Array]:
        keys, counts = map(np.concatenate, zip(*self.parts, strict=True))
        keys, inverse = np.unique(keys, return_inverse=True)
        return keys, np.bincount(inverse, counts)

    def meetings(self) -> Meetings:
        if not self.players:
            raise InputError("holds no matches" + " that have a result" * bool(self.unplayed))
        keys, counts = self._merged()
        first, second, meanings, named = np.unravel_index(keys, _SIZES)
        scores = self._scores()
        unit = math.lcm(*(score.denominator for score in scores.flat))
        points = (scores * unit).astype(np.int64)[meanings, named]
        _check_roles(self.columns, points[first != second] / unit)
        names, player, notes = _merged_spellings(list(self.players), first, second)
        if self.unplayed:
            matches = "matches that have" if self.unplayed > 1 else "match that has"
            notes.insert(0, f"left out {self.unplayed:,} {matches} no result")
        found = added_up(names, player[first], player[second], points, unit, counts)
        return replace(found, notes=tuple(notes))

    def _scores(self) -> Array:
        """The first side's score, by a line's meaning and by the side that its result names.

        Players may be named like scores, so one reading must fit every line.
        """
        scores = np.array([[score] * 3 for _, score in self.meanings], dtype=object)
        forms = [form for form, _ in self.meanings]
        others = [sort for sort in self.examples if forms[sort[0]] not in ("tie", "given")]
        nameless = [sort for sort in others if sort[1] == _NAMES_NEITHER]
        form = forms[(nameless or others)[0][0]] if others else "tie"
        misfits = [sort for sort in others if forms[sort[0]] in (None, "unplayed")]
        misfits += [sort for sort in others if forms[sort[0]] != form]
        if nameless and misfits:
            sort = next((sort for sort in misfits if sort in nameless), nameless[0])
            raise self._refusal(sort, forms[sort[0]] and "is not written like the others")
        if nameless and form != "column" and not _is_first_sides(form, self.columns):
            raise self._refusal(nameless[0], f"need not be the score of {quoted(self.columns[0])}")
        if not nameless:
            as_codes, scores[:, 1:] = scores.copy(), (_WIN, _LOSS)
            for sort in (sort for sort in self.examples if scores[sort] != as_codes[sort]):
                if not misfits:
                    raise self._refusal(sort, "may be a player's name, or a score")
        if _role(self.columns[-1]) == _LOSS and (not nameless or form == "column"):
            usual = [form != "given" for form in forms]
            scores[usual] = 1 - scores[usual]
        return scores

    def _refusal(self, sort: tuple[int, int], problem: str | None) -> InputError:
        first, second, result = self.examples[sort]
        values = dict.fromkeys([*self.scores, *self.values, result])
        option = listed([f"{value[:28]}={self.scores.get(value, '?')}" for value in values])
        return InputError(
            f"the result {quoted(result)} of {quoted(first)} against {quoted(second)}, under "
            f"{quoted(self.columns[2])}, {problem or 'is not understood'}. Give the score of "
            f"{quoted(self.columns[0])} for each value with --scores {option}, writing 1 for its "
            "win, 0.5 for a tie, 0 for its loss, and nothing to leave the match out. But if it "
            "names a player, spell it as the sides do; and if it is no result, change --columns"
        )


def _each(column: Column, function: Callable[[str], Any]) -> Array:
    """A function of each line's cell."""
    return np.array([function(cell) for cell in column.cells or [""]])[column.codes]


def _codes(column: Column, index: dict[Any, int], spelling: Callable[[str], Any] = str) -> Array:
    return _each(column, lambda cell: index.get(spelling(cell), -1))


def _match(lines: Lines, line: Any) -> str:
    return f"{quoted(lines[0].text(line))} against {quoted(lines[1].text(line))}"


def _is_blank(cell: str) -> bool:
    return bool(_UNPLAYED.fullmatch(loosely(cell).strip("-–—")))


def _is_ratio(cell: str) -> bool:
    return "/" in cell and not re.fullmatch(r"(\d+ )?1/2", cell)


def _number(cell: str) -> float:
    try:
        return float(exact(_FLAGS.get(cell.lower(), cell)))
    except InputError:
        return math.nan


@lru_cache(2**14)
def _plain(value: str) -> str | float:
    """A result without what a spreadsheet varies, so that `+1,0` is `1`."""
    return loosely(value) if math.isnan(number := _number(value.replace(",", "."))) else number


def _is_code(cell: str) -> bool:
    """Whether a result is a letter or a number, which means different things in different logs."""
    return (len(cell) == 1 and cell != "*") or isinstance(_plain(cell), float)


@lru_cache(2**14)
def _usual_meaning(cell: str, first: str, second: str) -> _Meaning:
    """What a result means, unless it is a player's name. `first` and `second` head the sides."""
    text = loosely(cell)
    if _UNPLAYED.fullmatch(text):
        return "unplayed", _TIE
    if text in (loosely(first), loosely(second)):
        return "column", _WIN if text == loosely(first) else _LOSS
    # W may be White and L may be left, and in chess 1-0 is White's win whoever is listed first.
    white_second = "white" in _words(second) and text in ("w", "1-0", "0-1")
    if white_second or (text == "l" and "left" in _words(first)):
        return None, _TIE
    for meaning, pattern in _FORMS.items():
        if re.fullmatch(pattern, text):
            return meaning
    if not (match := _SCORELINE.fullmatch(re.sub(r"(?<!\d)½", "0½", text).replace("½", ".5"))):
        return None, _TIE
    own, other = (float(match[side].replace(",", ".")) for side in (1, 3))
    # Fixture lists show a time such as 19:45 where the score will be, so the mark must not vary.
    form = "colon" if match[2] == ":" else "dash"
    return form, _TIE if own == other else _WIN if own > other else _LOSS


def _words(heading: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", heading).lower()))


def _role(heading: str) -> Fraction | None:
    """The score of whoever is named under a heading such as `winner` or `losing team`."""
    wins, loses = (bool(_words(heading) & words) for words in (_WINNER, _LOSER))
    if re.search("(?i)lost.?to|(beaten|defeated).?by", heading):
        return _WIN
    return None if wins == loses else _WIN if wins else _LOSS


def check_order(columns: Sequence[str]) -> None:
    """Refuse headings that contradict their places in --columns."""
    first, second, *numbers = map(_words, columns[:4])
    own, other = first - second, second - first
    if not numbers and ((own, other) in _SEATS or (other, own) in _SEATS):
        raise InputError(f"{listed(columns)} do not say who won; with --columns, add the result")
    # Which numbers are good for the second side: its own points, or the first side's losses.
    seconds = [
        bool(words & other and not words & {*own, "vs", "against"})
        != bool(words & _LOSSES and "win" not in words)
        for words in numbers
    ]
    neither = any(words & _DRAWS or words <= _TOTALS for words in numbers if words)
    if neither or numbers == [{"w"}, {"d"}] or seconds in ([True], [True, False]):
        raise InputError(
            f"after the two sides, --columns names the points, wins or rate of {quoted(columns[0])}"
            f", then any of the other side, then any draws. {listed(columns[2:])} seem to be "
            "something else; name other columns, or rename these"
        )


def _is_first_sides(form: str | None, columns: Sequence[str]) -> bool:
    """Whether the heading leaves no doubt that results of this form are the first side's.

    A 0 or 1 may also be a flag, as under `draw`, or a side's index, as under `winner`.
    """
    own, other, heading = map(_words, columns)
    if heading & (other - own) or (heading & _LOSER and not heading & {"won", "win"}):
        return False
    indexed = "0" in own and "score" not in heading
    named = bool(heading & _SCORE) and heading <= _SCORE | _FILLER | own
    return form != "number" or (named and not indexed)


def _check_roles(columns: Sequence[str], scores: Floats) -> None:
    """Refuse to have a side that is headed `winner` lose, or one headed `loser` win."""
    for heading, own in zip(columns, (scores, 1 - scores), strict=False):
        if (role := _role(heading)) is not None and (own == float(1 - role)).any():
            raise InputError(
                f"read so, the side under {quoted(heading)} {'loses' if role else 'wins'} some "
                "matches. If the columns give each match's winner and loser, name just those two "
                "with --columns, the winner first"
            )


def _merged_spellings(
    spellings: list[str], first: Array, second: Array
) -> tuple[tuple[str, ...], Array, list[str]]:
    """The players, and each spelling's player. `Ash` is `ash`, unless the two play each other."""
    groups = Column.of(list(map(loosely, spellings))).codes
    rivals = set(groups[first][(groups[first] == groups[second]) & (first != second)].tolist())
    leaders: dict[int, str] = {}
    names = [
        spelling if group in rivals else leaders.setdefault(group, spelling)
        for spelling, group in zip(spellings, groups.tolist(), strict=True)
    ]
    merged = [(name, own) for name, own in zip(names, spellings, strict=True) if name != own]
    more = f", and likewise {len(merged) - 1:,} more" * (len(merged) > 1)
    notes = [f"read {quoted(one)} and {quoted(own)} as one player{more}" for one, own in merged[:1]]
    players = Column.of(names)
    return tuple(players.cells), players.codes, notes
