"""`forecast`, asked of many games."""

import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from classify.batch.output.rows import MISSING, Schema
from classify.batch.questions.question import Answers, Question
from classify.forecasting.columns import COLUMNS
from classify.forecasting.experiments import ForecastSettings
from classify.forecasting.forecast_rows import forecast_stack
from classify.forecasting.one_forecast import Forecast, forecast_with, outlook_certificate
from classify.games.graphical import AnyGame
from classify.games.stack import Stack
from classify.outlook.outlooks import UNPROVEN

# A call has a fixed cost, which so many orbits outweigh if their games are small. Short runs need
# more company, up to so many steps in all.
_ORBITS_AT_ONCE, _STEPS_AT_ONCE, _MOST_SMALL_PROFILES = (128, 512), 2**23, 400
# The same without runs. Larger games can need a long walk over their vertices.
_OUTLOOKS_AT_ONCE, _MOST_QUICK_PROFILES = 4096, 49
# The clock is read after this many orbits, or, if nothing is run, after this many games.
_ORBITS_A_SLICE, _GAMES_A_SLICE = 1024, 8192
_CERTIFICATES_A_SLICE = 32


@dataclass(frozen=True)
class ForecastQuestion(Question):
    settings: ForecastSettings

    activity = "forecasting"
    chunk_seconds = 0.4
    schema = Schema(
        COLUMNS,
        version=1,
        headline="outlook",
        counted=("game_shape", "outlook", "reason", "core_verdict", "behaviour"),
        histogram=("behaviour", "exponent"),
    )

    def identity(self) -> dict[str, Any]:
        settings, learning = self.settings, self.settings.learning
        return {
            "the rule": learning.rule,
            "the regularizer": learning.regularizer.name,
            "the step": settings.step,
            "the memory loss": learning.memory_loss,
            "self-play": learning.self_play,
            "the starts": settings.starts,
            "the steps": settings.steps,
            "the seed": settings.seed,
            "the budget": settings.budget,
        }

    def answer_stack(self, stack: Stack, deadline: float, certificates: bool) -> Answers:
        starts = self.settings.start_count
        size = math.ceil(_ORBITS_A_SLICE / starts) if starts else _GAMES_A_SLICE
        size = min(size, _CERTIFICATES_A_SLICE) if certificates else size
        slices, errors = [], {}
        lines: list[str | None] = []
        for first in range(0, len(stack), size):
            games = stack.part(first, first + size)
            found = forecast_stack(games, self.settings)
            slices.append(found.columns)
            errors.update({first + index: why for index, why in found.errors.items()})
            if certificates:
                lines += (
                    certificate_line(games.game(at), self.settings) if is_proven(code) else None
                    for at, code in enumerate(found.columns["outlook"])
                )
            if time.monotonic() > deadline:
                break
        columns = {name: np.concatenate([each[name] for each in slices]) for name in COLUMNS}
        return Answers(len(columns["outlook"]), columns, errors, lines)

    def result(self, game: AnyGame) -> Forecast:
        return forecast_with(game, self.settings)

    def record(self, result: Forecast) -> dict[str, Any]:
        values = {name: getattr(result, name) for name in COLUMNS if name != "player_steps"}
        if isinstance(result.step, tuple):
            values |= {"step": None, "player_steps": " ".join(map(repr, result.step))}
        return values

    def games_at_once(self, shape: tuple[int, ...]) -> int:
        starts, steps = self.settings.start_count, self.settings.steps
        if starts == 0:
            return _OUTLOOKS_AT_ONCE if math.prod(shape) <= _MOST_QUICK_PROFILES else 1
        if math.prod(shape) > _MOST_SMALL_PROFILES:
            return 1
        orbits = int(np.clip(_STEPS_AT_ONCE // steps if steps else 0, *_ORBITS_AT_ONCE))
        return math.ceil(orbits / starts)


def is_proven(outlook: int) -> bool:
    return outlook not in (MISSING, UNPROVEN)


def certificate_line(game: AnyGame, settings: ForecastSettings) -> str | None:
    certificate = outlook_certificate(game, settings)
    return None if certificate is None else certificate.to_json()
