"""Certifying one game."""

from typing import Any

from classify.criteria.graphs import decide
from classify.criteria.question import DEFAULT_BUDGET, Settings, ask, check_settings
from classify.formats.adapters import as_game
from classify.games.graphical import AnyGame
from classify.games.region import Delta
from classify.result import Result, make_result


def certify(
    game: Any,
    delta: Delta = None,
    solver: str = "cycle",
    regularizer: str = "entropy",
    budget: int = DEFAULT_BUDGET,
) -> Result:
    """Decide the sign of the volume rate on the region where every probability is at least δ.

    `game` is anything that `as_game` takes. `delta` defaults to 1/(10·max nᵢ). `solver` (`cycle`,
    `highs` or `cvxpy`) solves Eqn. (8) and never changes a verdict. `budget` limits work and
    memory; one unit is about one cell of subdivision in a 10×10 game.

    >>> from classify import Game
    >>> certify(Game.zero_sum([[1, -1], [-1, 1]])).verdict
    'mwu-chaotic'
    """
    return certify_with(as_game(game), check_settings(delta, solver, regularizer, budget))


def certify_with(game: AnyGame, settings: Settings) -> Result:
    return make_result(game, ask(game.shape, settings), decide(game, settings))
