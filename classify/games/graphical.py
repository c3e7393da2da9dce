"""Graphical (polymatrix) games: each pair of neighbours plays a bimatrix game."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from types import MappingProxyType
from typing import Any

from classify.errors import InputError
from classify.games.game import Game, NamedGame
from classify.games.numbers import quoted
from classify.games.shapes import shape_text

MAX_GRAPH_PLAYERS = 1_000_000
_LONGEST_SHAPE = 12
ESTIMATES = "the payoffs are estimates, and the answers take them as exact"


class GraphicalGame(NamedGame):
    """A game in which each player receives the sum of the payoffs on its edges.

    Parameters
    ----------
    edges : mapping, or iterable of pairs
        Maps two players (i, k), counted from 0, to i's matrix and k's, both with i's strategies as
        rows. Edges on the same two players are added. A player on no edge has one strategy.
    name : str, optional
        What results call the game.

    Examples
    --------
    >>> pennies = [[1, -1], [-1, 1]], [[-1, 1], [1, -1]]
    >>> GraphicalGame({(0, 1): pennies, (1, 2): pennies}).shape
    (2, 2, 2)
    """

    labels = None

    def __init__(
        self, edges: Mapping[Any, Any] | Iterable[tuple[Any, Any]], *, name: str | None = None
    ) -> None:
        self.name = None if name is None else str(name)
        self._edges: dict[tuple[int, int], Game] = {}
        counts: dict[int, int] = {}
        for ends, payoffs in _listed(edges):
            try:
                self._add(_checked_ends(ends), _edge_game(payoffs), counts)
            except InputError as error:
                raise InputError(f"edge {quoted(ends)}: {error}") from None
        if not counts:
            raise InputError("a graphical game needs an edge")
        self.shape = tuple(counts.get(player, 1) for player in range(max(counts) + 1))

    def _add(self, ends: tuple[int, int], game: Game, counts: dict[int, int]) -> None:
        for player, count in zip(ends, game.shape, strict=True):
            if counts.setdefault(player, count) != count:
                raise InputError(f"an earlier edge gives player {player} other strategies")
        if ends[0] > ends[1]:
            first, second = game.payoffs if game.floats_are_exact else game.exact_payoffs
            ends, game = (ends[1], ends[0]), Game(second.T, first.T)
        if ends in self._edges:
            # The volume rate is not additive over two edges on one pair, but payoffs are.
            game = Game(*(self._edges[ends].exact_payoffs + game.exact_payoffs))
        self._edges[ends] = game

    @property
    def edges(self) -> Mapping[tuple[int, int], Game]:
        """The bimatrix game of each pair (i, k), with i < k."""
        return MappingProxyType(self._edges)

    def rounded(self, digits: int) -> "GraphicalGame":
        """The game with every edge rounded to decimal places."""
        edges = {ends: edge.rounded(digits) for ends, edge in self._edges.items()}
        game = GraphicalGame(edges, name=self.name)
        game.source, game.position, game.notes = self.source, self.position, self.notes
        return game

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, GraphicalGame):
            return NotImplemented
        return self._edges == other._edges

    def __hash__(self) -> int:
        return hash(frozenset(self._edges.items()))

    def __repr__(self) -> str:
        name = "" if self.name is None else f" {self.name!r}"
        return f"<GraphicalGame{name}, {self.players} players, {len(self._edges)} edges>"


AnyGame = Game | GraphicalGame


def require_game(game: object) -> AnyGame:
    if not isinstance(game, Game | GraphicalGame):
        raise InputError(f"expected a Game; got a {type(game).__name__}, which as_game may convert")
    return game


def tables_in(game: AnyGame) -> Mapping[Any, Game]:
    """The games in normal form of which a game is the sum, by their players."""
    return {tuple(range(game.players)): game} if isinstance(game, Game) else game.edges


def largest_payoff(game: AnyGame) -> float:
    return max(float(abs(table.payoffs).max()) for table in tables_in(game).values())


def notes_of(game: AnyGame) -> list[str]:
    """What must reach whoever reads an answer about this game."""
    estimated = any(table.stderr is not None for table in tables_in(game).values())
    return [*[ESTIMATES] * estimated, *game.notes]


def shape_of(game: AnyGame) -> str:
    """A result's `game_shape`."""
    if isinstance(game, GraphicalGame) and game.players > _LONGEST_SHAPE:
        return f"graph of {game.players} players"
    return shape_text(game.shape)


def _listed(edges: Any) -> list[tuple[Any, Any]]:
    try:
        pairs = edges.items() if isinstance(edges, Mapping) else edges
        return [(ends, payoffs) for ends, payoffs in pairs]
    except (TypeError, ValueError):
        raise InputError("edges must look like {(0, 1): (A, B), (1, 2): (A2, B2)}") from None


def _checked_ends(ends: Any) -> tuple[int, int]:
    pair = tuple(ends) if isinstance(ends, Iterable) else ()
    whole = all(isinstance(end, Integral) and not isinstance(end, bool) for end in pair)
    if len(pair) != 2 or not whole or min(pair) < 0 or max(pair) >= MAX_GRAPH_PLAYERS:
        raise InputError(f"an edge joins two players, numbered 0 to {MAX_GRAPH_PLAYERS - 1:,}")
    if pair[0] == pair[1]:
        raise InputError("an edge joins two different players")
    return int(pair[0]), int(pair[1])


def _edge_game(payoffs: Any) -> Game:
    if isinstance(payoffs, Game) and payoffs.players == 2:
        return payoffs
    if not hasattr(payoffs, "__len__") or len(payoffs) != 2:
        raise InputError("an edge needs two matrices, one for each of its players")
    return Game(*payoffs)
