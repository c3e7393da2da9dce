"""What a forecast is asked about, checked once for any number of games."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from classify.dynamics.learning_options import (
    Step,
    check_learning,
    check_length,
    check_step,
    read_start,
)
from classify.errors import InputError, OptionError, whole_number
from classify.games.learning import Learning
from classify.games.numbers import Floats, exact
from classify.verdict.settings import DEFAULT_BUDGET

DEFAULT_STARTS = 16
_MOST_STARTS = 100_000


@dataclass(frozen=True)
class ForecastSettings:
    """The checked arguments of `forecast`. Starts that are given hold exact numbers as text."""

    learning: Learning
    step: Step | None
    starts: int | tuple[Any, ...]
    steps: int | None
    seed: int
    budget: int

    @property
    def start_count(self) -> int:
        return self.starts if isinstance(self.starts, int) else len(self.starts)


def check_forecast_settings(
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: Any = None,
    *,
    memory_loss: float = 0.0,
    self_play: bool = False,
    starts: Any = DEFAULT_STARTS,
    steps: int | None = None,
    seed: int = 0,
    budget: int = DEFAULT_BUDGET,
) -> ForecastSettings:
    """Raises OptionError for whatever is wrong in every game."""
    settings = ForecastSettings(
        check_learning(rule, regularizer, memory_loss, self_play),
        None if step is None else check_step(step),
        _frozen(starts) if _is_list(starts) else whole_number("starts", starts),
        None if steps is None else check_length(steps),
        whole_number("the seed", seed),
        whole_number("the budget", budget),
    )
    if settings.start_count > _MOST_STARTS:
        raise OptionError(f"starts may be at most {_MOST_STARTS:,}; got {settings.start_count:,}")
    return settings


def _is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _frozen(values: Any) -> Any:
    if _is_list(values):
        return tuple(map(_frozen, values))
    try:
        return str(exact(values))
    except InputError as error:
        raise OptionError(f"starts must be a count or a list of profiles: {error}") from None


def start_profiles(shape: tuple[int, ...], settings: ForecastSettings) -> Floats:
    """Flat profiles, shaped (starts, d). In self-play each holds the one mixture."""
    played = shape[:1] if settings.learning.self_play else shape
    if isinstance(settings.starts, int):
        return _seeded_starts(played, settings.starts, settings.seed)
    profiles = [read_start(shape, start, settings.learning) for start in settings.starts]
    return np.array(profiles).reshape(len(profiles), sum(played))


@lru_cache(maxsize=16)
def _seeded_starts(shape: tuple[int, ...], count: int, seed: int) -> Floats:
    """Uniform on each player's simplex, so that a share of the starts estimates a volume."""
    weights = np.random.default_rng(seed).exponential(size=(count, sum(shape)))
    totals = np.add.reduceat(weights, np.cumsum([0, *shape[:-1]]), axis=1)
    profiles: Floats = weights / np.repeat(totals, shape, axis=1)
    profiles.flags.writeable = False
    return profiles
