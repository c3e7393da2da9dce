"""The cascade's entry points: floats first, then exact arithmetic for what was too close.

One game is a stack of one, so it gets the same answer alone and in a batch.
"""

import math
import time

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.numbers import as_floats
from classify.games.stack import Stack
from classify.verdict.cascade.exact_pass import decide_exactly
from classify.verdict.cascade.float_pass import decide_in_floats
from classify.verdict.cascade.graphical import decide_graph, plain_form
from classify.verdict.decisions import Columns, Decision, empty_columns
from classify.verdict.settings import Settings, problem_for

__all__ = ["decide", "decide_in_floats", "decide_stack"]


def decide(game: AnyGame, settings: Settings) -> Decision:
    """The decision on a game of either kind. Raises OptionError if δ is too large for it."""
    game, problem = plain_form(game), problem_for(game.shape, settings)
    if not isinstance(game, Game):
        return decide_graph(game, problem)
    fractions = None if game.floats_are_exact else game.exact_payoffs[None]
    columns = decide_in_floats(game.payoffs[None], problem, fractions)
    return columns.decision(0) if columns.verdict[0] >= 0 else decide_exactly(game, problem)


def decide_stack(
    stack: Stack,
    settings: Settings,
    deadline: float = math.inf,
    exact_decisions: dict[int, Decision] | None = None,
) -> tuple[Columns, dict[int, str]]:
    """The decisions, and by index the reasons why some games' payoffs are unusable.

    Once `time.monotonic()` passes the deadline, the work stops between two games, and the answer
    covers only the leading ones, at least one. `exact_decisions` collects the decisions that were
    made one by one, with their proofs. Raises OptionError if δ is too large for the shape.
    """
    problem, floats = problem_for(stack.shape, settings), as_floats(stack.payoffs)
    if floats is None:
        columns = empty_columns(len(stack))
    else:
        columns = decide_in_floats(floats, problem, deadline=deadline)
    errors: dict[int, str] = {}
    for turn, index in enumerate(np.flatnonzero(columns.verdict < 0).tolist()):
        if turn and time.monotonic() > deadline:
            return columns.head(index), errors
        try:
            game = stack.game(index)
        except InputError as error:
            errors[index] = str(error)
            columns.store(index, empty_columns(1).decision(0))
            continue
        decision = decide(game, settings) if floats is None else decide_exactly(game, problem)
        columns.store(index, decision)
        if exact_decisions is not None:
            exact_decisions[index] = decision
    return columns, errors
