"""What a data set is made of: games, stacks of games, and games that could not be read."""

from dataclasses import dataclass, replace

from classify.errors import InputError
from classify.games.game import Game, Labels
from classify.games.graphical import GraphicalGame
from classify.games.numbers import Array
from classify.games.shapes import check_shape


@dataclass(frozen=True, eq=False)
class Stack:
    """Games of one shape in one array, (count, players, n1, ..., nN), of any numeric dtype.

    The entries are unchecked: a NaN is an error of its own game only. `position` is the index of
    the first game in its file or input. `labels` and `notes` are those of every game.
    """

    payoffs: Array
    source: str | None = None
    position: int = 0
    names: tuple[str | None, ...] | None = None
    labels: Labels | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        shape = self.payoffs.shape
        if len(shape) < 4 or shape[1] != len(shape) - 2:
            raise InputError(f"a stack is shaped (count, players, n1, ..., nN), not {shape}")
        check_shape(self.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.payoffs.shape[2:])

    def __len__(self) -> int:
        return len(self.payoffs)

    def part(self, start: int, stop: int) -> "Stack":
        names = None if self.names is None else self.names[start:stop]
        position = self.position + start
        return replace(self, payoffs=self.payoffs[start:stop], position=position, names=names)

    def game(self, index: int) -> Game:
        """One game. Raises InputError if its payoffs are unusable."""
        name = None if self.names is None else self.names[index]
        game = Game(*self.payoffs[index], name=name, labels=self.labels)
        game.source, game.position = self.source, self.position + index
        game.notes = self.notes
        return game


@dataclass(frozen=True)
class Unreadable:
    """A game, or a whole file, that could not be read. `error` names the file and the place."""

    error: str
    name: str | None = None
    source: str | None = None
    position: int = 0


Entry = Game | GraphicalGame | Stack | Unreadable
