"""Games from other libraries, recognised without importing them."""

from itertools import product
from typing import Any

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.labelled import is_frame
from classify.games.shapes import check_shape

_LONE = (
    "this is a lone matrix: pass Game(A, B), or say what it is with Game.zero_sum, symmetric, "
    "potential, from_cells, from_win_rates or from_matches"
)


def as_game(obj: Any) -> AnyGame:
    """Convert another library's game, or a pair of tables. Every analysis calls this for you.

    Parameters
    ----------
    obj : object
        A Nashpy, QuantEcon, pygambit or OpenSpiel game; a pair (A, B) of arrays, lists or
        DataFrames; or an array (players, n1, ..., nN).

    Examples
    --------
    >>> as_game(([[3, 0, 1], [5, 1, 2]], [[3, 5, 0], [0, 1, 4]])).shape
    (2, 3)
    """
    if isinstance(obj, Game | GraphicalGame):
        return obj
    libraries = {base.__module__.partition(".")[0] for base in type(obj).__mro__}
    if "nashpy" in libraries and hasattr(obj, "payoff_matrices"):
        return Game(*obj.payoff_matrices)
    if "quantecon" in libraries and hasattr(obj, "polymatrix"):
        return _from_polymatrix(obj)
    if "quantecon" in libraries and hasattr(obj, "payoff_profile_array"):
        # Each Player's own array has its axes rotated; this one does not.
        return Game(*np.moveaxis(obj.payoff_profile_array, -1, 0))
    if "pygambit" in libraries and hasattr(obj, "to_arrays"):
        return _from_gambit(obj)
    if "pyspiel" in libraries and hasattr(obj, "new_initial_state"):
        return _from_open_spiel(obj)
    if is_frame(obj):
        raise InputError(_LONE)
    if isinstance(obj, list | tuple) or (isinstance(obj, np.ndarray) and obj.ndim):
        return _from_tables(obj)
    raise InputError(
        f"cannot make a game of a {type(obj).__name__}. Pass a pair (A, B), an array (players, "
        "n1, ..., nN), or a Nashpy, QuantEcon, pygambit or OpenSpiel game; for a file, use load"
    )


def _from_tables(tables: Any) -> Game:
    first = tables[0] if len(tables) else None
    if isinstance(first, list | tuple | np.ndarray) and all(map(np.isscalar, first[:1])):
        raise InputError(_LONE)
    if isinstance(first, Game | GraphicalGame):
        raise InputError("this is a list of games: take one with [0], or use certify_many")
    by_player, by_cell = possible_layouts(tables)
    if by_cell and (not by_player or isinstance(_nested(tables)[-1], tuple)):
        raise InputError(
            "this table may have one payoff a player in each cell. If so, use Game.from_cells; if "
            "it holds one table a player, use Game(A, B)"
        )
    return Game(*tables)


def _nested(table: Any) -> list[Any]:
    """A table, its first row, that row's first row, and so on."""
    levels = []
    while (isinstance(table, list | tuple) or getattr(table, "ndim", False)) and len(table):
        levels.append(table)
        table = np.asarray(table)[0] if hasattr(table, "ndim") else table[0]
    return levels


def possible_layouts(table: Any) -> tuple[bool, bool]:
    """Whether nested lists can be one table a player, and whether cells of one payoff a player."""
    shape = list(map(len, _nested(table)))
    players = len(shape) - 1
    return players > 1 and shape[0] == players, players > 1 and shape[-1] == players


def _from_polymatrix(game: Any) -> GraphicalGame:
    """QuantEcon holds i's payoffs against k under (i, k), with i's strategies as rows."""
    tables, counts = game.polymatrix, game.nums_actions

    def table(i: int, k: int) -> Any:
        return tables[i, k] if (i, k) in tables else np.zeros((counts[i], counts[k]))

    pairs = sorted({(min(ends), max(ends)) for ends in tables})
    return GraphicalGame({(i, k): (table(i, k), np.transpose(table(k, i))) for i, k in pairs})


def _from_gambit(game: Any) -> Game:
    if hasattr(game, "get_strategies"):  # From version 17, where labels stand for the objects.
        labels = [list(game.get_strategies(player)) for player in game.players]
    else:
        labels = [[each.label for each in player.strategies] for player in game.players]
    check_shape([len(names) for names in labels])
    return Game(*game.to_arrays(), name=game.title or None, labels=labels)


def _from_open_spiel(game: Any) -> Game:
    """Any one-shot simultaneous game, played out at each profile."""
    start, players = game.new_initial_state(), range(game.num_players())
    refusal = InputError(
        f"the OpenSpiel game {game} is not a one-shot simultaneous game; "
        "convert it first, as with pyspiel.extensive_to_matrix_game"
    )
    if not start.is_simultaneous_node():
        raise refusal
    actions = [start.legal_actions(player) for player in players]
    shape = [len(each) for each in actions]
    check_shape(shape)
    returns = []
    for profile in product(*actions):
        state = start.clone()
        state.apply_actions(list(profile))
        if not state.is_terminal():
            raise refusal
        returns.append(state.returns())
    labels = [[start.action_to_string(i, action) for action in actions[i]] for i in players]
    payoffs = np.array(returns).T.reshape(len(shape), *shape)
    return Game(*payoffs, name=game.get_type().long_name or None, labels=labels)
