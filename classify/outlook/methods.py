"""The one ordered table of proofs, and the code that runs it on one game or on many."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from classify.games.learning import Learning
from classify.outlook import outlooks as words
from classify.outlook.cases import Case, Cases, Flags
from classify.outlook.proofs import (
    contraction,
    elimination,
    nondegeneracy,
    omwu_bound,
    traps,
    zero_sum,
)
from classify.outlook.work import Obstacle
from classify.verdict.decisions import Codes, Proof

# These rules add payoffs up, so a strategy that keeps earning less falls ever further behind.
_ADDITIVE_RULES = ("mwu", "omwu", "alternating", "extragradient", "replicator")


class Method(NamedTuple):
    """A proof of an outlook, and what it covers.

    `in_floats` gives each game of a stack the method's `reason`, an obstacle or TOO_CLOSE.
    `prove` gives one game's part of a certificate, in exact arithmetic, or raises Obstacle.
    A proof that needs small steps has a `step_limit`, which ε₁ε₂ must stay below.
    `on_core` says that the proof starts from what elimination leaves.
    """

    reason: int
    outlook: int
    rules: tuple[str, ...]
    in_floats: Callable[[Cases], Any]
    prove: Callable[[Case], Proof]
    any_players: bool = False
    any_regularizer: bool = False
    needs_memory_loss: bool = False
    step_limit: Callable[[Case], Fraction | None] | None = None
    on_core: bool = False

    def covers(self, learning: Learning, players: int) -> bool:
        return (
            learning.rule in self.rules
            and not learning.self_play
            and (learning.memory_loss > 0) == self.needs_memory_loss
            and (self.any_regularizer or learning.regularizer.power == 1)
            and (self.any_players or players == 2)
        )


METHODS = (
    Method(
        words.ELIMINATION,
        words.CONVERGES,
        _ADDITIVE_RULES,
        elimination.in_floats,
        elimination.prove,
        any_players=True,
        any_regularizer=True,
        on_core=True,
    ),
    Method(
        words.OMWU_BOUND,
        words.CONVERGES,
        ("omwu",),
        omwu_bound.in_floats,
        omwu_bound.prove,
        step_limit=omwu_bound.step_limit,
    ),
    Method(
        words.CONTRACTION,
        words.CONVERGES,
        ("mwu",),
        contraction.in_floats,
        contraction.prove,
        needs_memory_loss=True,
        step_limit=contraction.step_limit,
    ),
    Method(
        words.TRAP,
        words.CAN_CONVERGE,
        _ADDITIVE_RULES,
        traps.in_floats,
        traps.prove,
        any_players=True,
    ),
    Method(
        words.REGULAR_EQUILIBRIUM,
        words.NEVER_CONVERGES,
        ("mwu",),
        zero_sum.in_floats,
        zero_sum.prove,
        on_core=True,
    ),
    Method(
        words.NONDEGENERATE,
        words.NEVER_CONVERGES,
        ("mwu",),
        nondegeneracy.in_floats,
        nondegeneracy.prove,
        on_core=True,
    ),
)
METHOD_OF = {method.reason: method for method in METHODS}
OUTLOOK_OF = np.array(
    [
        METHOD_OF[reason].outlook if reason in METHOD_OF else words.UNPROVEN
        for reason in range(len(words.REASONS))
    ],
    np.int8,
)


def _limit_of_proofs(learning: Learning, players: int) -> int:
    """The obstacle to report when no method names a more particular one."""
    if learning.self_play:
        return words.SELF_PLAY
    if learning.rule not in _ADDITIVE_RULES:
        return words.RULE
    if learning.memory_loss > 0:
        return words.MEMORY_LOSS
    if learning.regularizer.power != 1:
        return words.REGULARIZER
    return words.PLAYERS if players > 2 and learning.rule in ("mwu", "omwu") else words.RULE


def find_reasons(
    learning: Learning,
    cases: Cases,
    in_floats: Flags,
    complete: Flags,
    prove: Callable[[Method, int], object],
) -> Codes:
    """For each game, the first proof that holds, or else what stood in the way.

    Floats are tried on the games marked in `in_floats`. For the others, and whatever is too close
    for floats, `prove(method, index)` is called. `complete` marks the cores that are final.
    """
    players = cases.step_sizes.shape[1]
    reasons = np.full(len(cases), _limit_of_proofs(learning, players), np.int8)
    methods = [method for method in METHODS if method.covers(learning, players)]
    waiting = np.arange(len(cases))
    for method in methods:
        found, by_floats = np.full(len(waiting), words.TOO_CLOSE), in_floats[waiting]
        if by_floats.any():
            found[by_floats] = method.in_floats(cases.only(waiting[by_floats]))
        for place in np.flatnonzero(found == words.TOO_CLOSE):
            try:
                prove(method, int(waiting[place]))
                found[place] = method.reason
            except Obstacle as obstacle:
                found[place] = obstacle.reason
        reasons[waiting] = np.minimum(reasons[waiting], found)
        waiting = waiting[found != method.reason]
    if any(method.on_core for method in methods):
        reasons[waiting[~complete[waiting]]] = words.OUT_OF_BUDGET
    return reasons
