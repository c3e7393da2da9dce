"""The parts of a stream of games, and cutting it into chunks that each take a moment to answer.

A game costs from a microsecond to a minute, and its shape does not tell which. So chunks start
small, and are then sized by what the last ones took. No row depends on where the cuts fall.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from classify.batch.questions import Effort, Job, Kind, Point
from classify.errors import InputError
from classify.games.game import Game
from classify.games.generators import Generated
from classify.games.graphical import GraphicalGame
from classify.games.stack import Entry, Stack, Unreadable

# A chunk holds at most this many games, and differs from the one before by this factor at most.
MOST_GAMES, _GROWTH = 2**16, 16
# A chunk that takes this many times as long as planned stops, and hands back its other games.
OVERRUN = 5
# The last chunks are up to this many times smaller than the rest.
_TAPER = 8
# Games that come one by one are Python objects, which weigh more than their payoffs.
_MOST_PARTS = 2**11

# The kind of the parts that have only an error to give.
REFUSED = Kind((), False)


@dataclass(frozen=True)
class GeneratedRange:
    """Games of a generated data set that are yet to be drawn, so that a worker can draw them."""

    games: Generated
    start: int
    stop: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.games.shape

    def __len__(self) -> int:
        return self.stop - self.start

    def part(self, start: int, stop: int) -> "GeneratedRange":
        return replace(self, start=self.start + start, stop=min(self.start + stop, self.stop))

    def draw(self) -> Stack:
        return self.games._stack(self.start, self.stop)


Part = Entry | GeneratedRange | Point


def game_count(part: Part) -> int:
    return len(part) if isinstance(part, Stack | GeneratedRange) else 1


def sliced(part: Part, start: int, stop: int) -> Part:
    return part.part(start, stop) if isinstance(part, Stack | GeneratedRange) else part


def kind_of(part: Part) -> Kind:
    if isinstance(part, Game):
        return Kind(part.shape, part.floats_are_exact)
    if isinstance(part, Unreadable):
        return REFUSED
    if isinstance(part, Stack):
        return Kind(part.shape, part.payoffs.dtype.kind in "fiub", part.source)
    if isinstance(part, Point):
        game, each = part
        if isinstance(game, Unreadable) or isinstance(each, InputError):
            return REFUSED
        # The points of one game run side by side, even if it is exact or graphical.
        return Kind(game.shape, True, effort=Effort.of(each))
    return Kind(part.shape, not isinstance(part, GraphicalGame))


class Bookmark(NamedTuple):
    """A place in a source: the index of a file or item, and the games of it that lie before.

    An iterator cannot be read beforehand, so `checksum` covers its items up to this one.
    """

    item: int = 0
    games: int = 0
    checksum: int = 0

    def advanced(self, games: int) -> "Bookmark":
        return Bookmark(self.item, self.games + games, self.checksum)


START = Bookmark()
# A part, after the bookmark of its first game.
Placed = tuple[Bookmark, Part]
# For each kind, the games that a chunk answered and the seconds that they took.
Costs = dict[Kind, tuple[int, float]]


class Chunk(NamedTuple):
    """`first_row` is the index of its first game in the whole run."""

    parts: list[Placed]
    first_row: int

    def split(self, games: int) -> tuple[Bookmark, list[Placed]]:
        """The bookmark after the first games, and the games that are left."""
        for index, (place, part) in enumerate(self.parts):
            if games <= (size := game_count(part)):
                end = place.advanced(games)
                cut = [(end, sliced(part, games, size))] if games < size else []
                return end, cut + self.parts[index + 1 :]
            games -= size
        raise IndexError("the chunk has fewer games")


class ChunkSizer:
    """Learns how many games of each kind fill a chunk, and cuts the chunks."""

    def __init__(self, job: Job, *, remote: bool) -> None:
        self._question, self._certificates = job.question, job.certificates
        # A cluster spends milliseconds on handing over a task, and a thread microseconds.
        least_seconds, self._payoffs = (0.5, 2**21) if remote else (0, 2**20)
        self._seconds = max(job.question.chunk_seconds, least_seconds)
        self.time_limit = OVERRUN * self._seconds
        self._sizes = {REFUSED: _MOST_PARTS}

    def learn(self, costs: Costs) -> None:
        for kind, (games, seconds) in costs.items():
            affordable = games * self._seconds / max(seconds, 1e-9)
            # A slow chunk may only have waited for some code to load.
            least, most = self._sizes[kind] / _GROWTH, max(_GROWTH * games, self._sizes[kind])
            self._set(kind, min(max(affordable, least), most))

    def _set(self, kind: Kind, games: float) -> None:
        payoffs = len(kind.shape) * math.prod(kind.shape) if kind.in_floats else sum(kind.shape)
        together = self._question.games_at_once(kind) if kind.in_floats else 1
        games = min(max(games - games % together, together), self._payoffs // payoffs, MOST_GAMES)
        self._sizes[kind] = max(1, int(games))

    def chunks(
        self, parts: Iterable[Placed], row: int = 0, total: int | None = None, workers: int = 1
    ) -> Iterator[Chunk]:
        """The chunks from row `row` on. They shrink towards `total`, so workers end together."""
        held: list[Placed] = []
        fullness, firsts = 0.0, dict[Kind, int]()
        for place, part in parts:
            kind, start, size = kind_of(part), 0, game_count(part)
            if kind not in firsts:
                first = self._question.first_chunk_games(kind) if kind.in_floats else 1
                # A certificate costs far more than its answer.
                firsts[kind] = max(first // _GROWTH if self._certificates else first, 1)
                if kind not in self._sizes:
                    self._set(kind, firsts[kind])
            while start < size:
                full = self._sizes[kind]
                if total is not None and workers > 1:
                    least = max(full // _TAPER, min(firsts[kind], math.ceil(total / workers)))
                    full = min(full, max((total - row) // (2 * workers), least))
                stop = _cut(part, start, min(size, start + full))
                share = max((stop - start) / full, 1 / _MOST_PARTS)
                if held and fullness + share > 1 + 1e-9:
                    yield Chunk(held, row)
                    held, fullness, row = [], 0.0, row + sum(game_count(each) for _, each in held)
                    continue
                held.append((place.advanced(start), sliced(part, start, stop)))
                fullness, start = fullness + share, stop
        if held:
            yield Chunk(held, row)


def _cut(part: Part, start: int, stop: int) -> int:
    """Random games are drawn in whole blocks, so end with a block where there is one."""
    if isinstance(part, GeneratedRange) and stop < len(part):
        boundary = stop - (part.start + stop) % part.games._block_games
        return boundary if boundary > start else stop
    return stop
