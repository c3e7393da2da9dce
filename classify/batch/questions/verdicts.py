"""`certify`, asked of many games."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from classify.batch.output.rows import ColumnType, Schema
from classify.batch.questions.question import Answers, Question
from classify.certificates.certificate import certify_stack
from classify.games.graphical import AnyGame
from classify.games.stack import Stack
from classify.verdict.cascade import decide_stack
from classify.verdict.certify import FIELDS, Result, certify_with
from classify.verdict.decisions import METHODS, RULES, VERDICTS, exponent_bound
from classify.verdict.problem import Settings, problem_for

_TYPES: dict[str, ColumnType] = {
    "regularizer": "text",
    "verdict": tuple(verdict.value for verdict in VERDICTS),
    "method": METHODS,
    "domination": RULES,
    "lp": RULES,
    "potential": "flag",
    "fragile": "flag",
}

# Limits on a first chunk of n×m games, each of which costs about (nm)² operations.
_FIRST_GAMES, _FIRST_OPERATIONS = 2**8, 2**17


@dataclass(frozen=True)
class VerdictQuestion(Question):
    settings: Settings

    activity = "certifying"
    schema = Schema(
        {name: _TYPES.get(name, "float") for name in FIELDS},
        version=1,
        headline="verdict",
        counted=("game_shape", "verdict", "method", "domination", "lp", "potential", "fragile"),
        histogram=("verdict", "rate"),
    )

    def identity(self) -> dict[str, Any]:
        return {
            "delta": self.settings.delta and str(self.settings.delta),
            "the solver": self.settings.solver,
            "the regularizer": self.settings.regularizer.name,
            "the budget": self.settings.budget,
        }

    def answer_stack(self, stack: Stack, deadline: float, certificates: bool) -> Answers:
        delta = problem_for(stack.shape, self.settings).delta
        if certificates:
            decided, errors, texts = certify_stack(stack, self.settings, deadline)
        else:
            (decided, errors), texts = decide_stack(stack, self.settings, deadline=deadline), []
        columns = decided._asdict() | {
            "exponent_bound": exponent_bound(decided.rate, sum(stack.shape)),
            "delta": np.full(len(decided.rate), float(delta)),
            "regularizer": self.settings.regularizer.name,
        }
        return Answers(len(decided.rate), columns, errors, texts)

    def result(self, game: AnyGame) -> Result:
        return certify_with(game, self.settings)

    def first_chunk_games(self, shape: tuple[int, ...]) -> int:
        if self.settings.solver != "cycle" or len(shape) > 2:
            return 1
        return min(_FIRST_GAMES, _FIRST_OPERATIONS // math.prod(shape) ** 2)
