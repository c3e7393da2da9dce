"""The columns of a table of forecasts, and how an experiment's starts become one row."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from classify.forecasting.behaviours import BEHAVIOURS, UNCLEAR
from classify.forecasting.experiments import Experiments
from classify.forecasting.limits import Limits, describe
from classify.forecasting.runs import Observations
from classify.games.game import Labels
from classify.games.learning import RULE_NAMES
from classify.games.numbers import Array, Floats
from classify.outlook.outlooks import OUTLOOKS, REASONS
from classify.verdict.decisions import VERDICTS

SHARES = tuple(f"share_{behaviour}" for behaviour in BEHAVIOURS)
_EXPONENTS = ("exponent", "exponent_low", "exponent_high")
_GAPS = ("nash_gap", "average_nash_gap")

# Each column's kind, or the words of a category. Values are arrays: a category has its words'
# places, and text has objects. What is missing is NaN, None or −1.
COLUMNS: dict[str, str | tuple[str, ...]] = {
    "rule": RULE_NAMES,
    "regularizer": "text",
    "step": "float",
    "player_steps": "text",
    "memory_loss": "float",
    "self_play": "flag",
    "outlook": tuple(map(str, OUTLOOKS)),
    "reason": REASONS,
    "core_shape": "text",
    "core_verdict": tuple(map(str, VERDICTS)),
    "behaviour": tuple(map(str, BEHAVIOURS)),
    **dict.fromkeys(SHARES, "float"),
    "period": "integer",
    **dict.fromkeys(_EXPONENTS, "float"),
    "horizon": "integer",
    **dict.fromkeys(_GAPS, "float"),
    "steps": "integer",
    "limit": "text",
    "limit_share": "float",
    "limit_count": "integer",
    "entropy_bound": "float",
    "chaos_reason": "text",
}
Columns = dict[str, Array]

_BLANKS: dict[Any, Any] = {"text": None, "float": np.nan, "integer": np.int64(-1)}


def blank_columns(count: int) -> Columns:
    return {name: np.full(count, _BLANKS.get(kind, np.int8(-1))) for name, kind in COLUMNS.items()}


def row_of(columns: Columns, index: int) -> dict[str, Any]:
    """One row in plain Python values, with None for what is missing."""
    row = {}
    for name, values in columns.items():
        kind, (value,) = COLUMNS[name], values[index : index + 1].tolist()
        if kind == "float":
            value = None if np.isnan(value) else value
        elif kind != "text" and value < 0:
            value = None
        elif isinstance(kind, tuple):
            value = kind[value]
        row[name] = bool(value) if kind == "flag" else value
    return row


def setting_columns(experiments: Experiments) -> Columns:
    """What the answers are about. Where players' steps differ, `player_steps` has them."""
    learning, sizes = experiments.settings.learning, experiments.step_sizes
    differ, texts = np.ptp(sizes, axis=1) > 0, np.full(len(sizes), None)
    texts[differ] = [" ".join(map(repr, each)) for each in sizes[differ].tolist()]
    return {
        "rule": np.full(len(sizes), RULE_NAMES.index(learning.rule), np.int8),
        "regularizer": np.full(len(sizes), learning.regularizer.name, object),
        "step": np.where(differ, np.nan, sizes[:, 0]),
        "player_steps": texts,
        "memory_loss": experiments.memory_loss,
        "self_play": np.full(len(sizes), learning.self_play, np.int8),
    }


def behaviour_columns(seen: Observations) -> Columns:
    """The commonest behaviour, with medians over the starts that show it."""
    counts = (seen.behaviour[..., None] == np.arange(len(BEHAVIOURS))).sum(axis=1)
    # A tie goes to the behaviour that is further from settling, but never to `unclear`.
    tie_breaks = np.where(np.arange(len(BEHAVIOURS)) == UNCLEAR, -1, np.arange(len(BEHAVIOURS)))
    commonest = (counts * 10 + tie_breaks).argmax(axis=1).astype(np.int8)
    typical = seen.behaviour == commonest[:, None]
    columns = {"behaviour": commonest, "steps": seen.steps.max(axis=1)}
    columns |= dict(zip(SHARES, counts.T / seen.behaviour.shape[1], strict=True))
    columns |= {name: _median(getattr(seen, name), typical) for name in _EXPONENTS}
    columns |= {name: np.median(getattr(seen, name), axis=1) for name in _GAPS}
    for name in ("period", "horizon"):
        middle = _median(getattr(seen, name), typical, lower=True)
        columns[name] = np.where(np.isfinite(middle), middle, -1).astype(np.int64)
    return columns


def limit_columns(
    limits: Limits, shape: tuple[int, ...], labels: Callable[[int], Labels | None]
) -> Columns:
    """The commonest limit of each experiment, in the words that `labels` gives for it."""
    count, starts = limits.reached.shape
    texts, shares = np.full(count, None), np.full(count, np.nan)
    cases, rows = np.unique(limits.experiments, return_index=True)
    shares[cases] = limits.counts[rows] / starts
    # The games of a stack mostly end at a few pure profiles.
    described = cache(describe)
    lows, highs = (map(tuple, each[rows].tolist()) for each in (limits.lows, limits.highs))
    for case, least, most in zip(cases.tolist(), lows, highs, strict=True):
        texts[case] = described(least, most, shape, labels(case))
    counts = np.bincount(limits.experiments, minlength=count)
    return {"limit": texts, "limit_share": shares, "limit_count": counts}


def _median(values: Floats, chosen: Array, *, lower: bool = False) -> Floats:
    """Of each row's chosen values. With `lower`, it is one of them even if their count is even."""
    ordered, rows = np.sort(np.where(chosen, values, np.nan), axis=1), np.arange(len(values))
    counts = chosen.sum(axis=1)
    low, high = ordered[rows, (counts - 1) // 2], ordered[rows, counts // 2]
    middle: Floats = low if lower else (low + high) / 2
    return middle
