"""The names that the plots of a game share, and which runs a verdict speaks of."""

from typing import TYPE_CHECKING, Any

import numpy as np

from classify.dynamics.run import Run, player_number, step_caveat
from classify.errors import OptionError, whole_number
from classify.games.graphical import AnyGame
from classify.plots.figures import ink, line_width, literal
from classify.reports.explanations.wording import at_least

if TYPE_CHECKING:
    from classify.verdict.certify import Result

_LONGEST_LABEL = 20
# The rules for which a certified rate bounds the change of volume.
CERTIFIED_RULES = ("mwu", "omwu")


def region_style() -> dict[str, Any]:
    return {"color": ink(), "linestyle": (0, (4, 2)), "linewidth": line_width(0.6)}


def strategy_name(game: AnyGame, player: int, strategy: int) -> str:
    """A strategy's label as literal text, with its number from 1 if that label is not its own."""
    labels = game.labels[player] if game.labels else ("",) * game.shape[player]
    names = [literal(label, _LONGEST_LABEL) for label in labels]
    name = names[strategy]
    if not name:
        return f"strategy {strategy + 1}"
    if names.count(name) > 1:
        return f"{literal(labels[strategy], _LONGEST_LABEL - 4)} #{strategy + 1}"
    return f"strategy {name}" if name.isdigit() and len(name) < 10 else name


def player_name(game: AnyGame, player: int) -> str:
    return f"player {player_number(game, player)}"


def checked_player(game: AnyGame, player: int) -> int:
    index = whole_number("the player", player)
    if index >= game.players:
        raise OptionError(f"the player must be from 0 to {game.players - 1}; got {player}")
    return index


def players_with_a_choice_first(game: AnyGame) -> list[int]:
    return sorted(range(game.players), key=lambda player: game.shape[player] == 1)


def check_same_subject(run: Run, result: "Result") -> None:
    if (run.game, run.delta, run.regularizer) != (result.game, result.delta, result.regularizer):
        raise OptionError("the result and the run must have the same game, delta and regularizer")


def why_verdict_is_silent(run: Run) -> str | None:
    """Why the sign of the game's volume rate C says nothing of this run, if it does not."""
    if run.self_play:
        return "no verdict applies in self-play"
    if run.memory_loss:
        return "no verdict applies with memory loss"
    if not run._learner.rule.volume_sign:
        return "this rule keeps volume, whatever the verdict"
    if run.game.players > 2 and len(set(run._learner.steps)) > 1:
        return "with more than two players, no verdict applies to unequal steps"
    return None


def why_step_is_uncovered(run: Run, result: "Result") -> str | None:
    """By the proof's own limit on the step where it has one, and otherwise by a rule of thumb."""
    if run.rule != "mwu" or not result.max_step:
        return step_caveat(run)
    # Two players' steps act as their geometric mean.
    step = np.sqrt(np.resize(run.step, 2)).prod() if isinstance(run.step, tuple) else run.step
    if step > result.max_step:
        return f"the proof covers steps up to {at_least(result.max_step)}"
    return None
