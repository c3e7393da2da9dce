"""The one driver of forecasts. A game is a stack of one, and a sweep a list of games and settings.

It proves each outlook, runs the starts, finds their limits, proves what the runs suggest, and
makes a row of it all.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from classify.dynamics.learning_options import warn_of_mirrored_starts
from classify.errors import InputError, OptionError
from classify.forecasting.behaviours import BEHAVIOURS, UNCLEAR
from classify.forecasting.experiments import Experiments, ForecastSettings, plan_experiments
from classify.forecasting.limits import Limits, describe, find_limits
from classify.forecasting.runs import Observations, observe
from classify.games.game import Game, Labels
from classify.games.graphical import AnyGame
from classify.games.learning import RULE_NAMES, Learning
from classify.games.numbers import Array, Floats, as_floats
from classify.games.stack import Stack
from classify.outlook.outlooks import (
    CAN_CONVERGE,
    CONVERGES,
    OUTLOOKS,
    REASONS,
    STABLE_POINT,
    UNPROVEN,
)
from classify.outlook.proven_outlook import OutlookResult
from classify.outlook.prover import prove_outlooks
from classify.shadowing.rule_proofs import Chaos, prove_horseshoe, prove_stable_point
from classify.stopping import stop_if_abandoned
from classify.verdict.decisions import VERDICTS
from classify.verdict.rounding import ordinary

# Experiments go in groups of about this many payoffs, or numbers observed, to bound memory.
_GROUP_NUMBERS = 2**21
# A stable point is sought at so many of the commonest limits.
_MOST_TRIED_LIMITS = 4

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


def _setting_columns(experiments: Experiments) -> Columns:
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


def _behaviour_columns(seen: Observations) -> Columns:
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


def _limit_columns(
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


@dataclass(frozen=True, eq=False)
class Forecasts:
    """A row for each game. `errors` says by row why some are blank.

    If asked for, `certificates` holds each row's as lines of JSON, and `late_orbits` the flat
    profiles (starts, steps, d) of some steps that follow the end of the runs.
    """

    columns: Columns
    errors: dict[int, str] = field(default_factory=dict)
    certificates: dict[int, list[str]] = field(default_factory=dict)
    late_orbits: dict[int, Array] = field(default_factory=dict)


class Findings:
    """All that is proven and seen of some experiments.

    `source` has a float game for each, or is the one game of them all. `game` and `labels` give an
    experiment's game and its labels.
    """

    def __init__(
        self,
        experiments: Experiments,
        source: Floats | AnyGame,
        game: Callable[[int], AnyGame],
        labels: Callable[[int], Labels | None],
        late_steps: int = 0,
    ) -> None:
        settings, sizes = experiments.settings, experiments.step_sizes
        self.experiments, self._game = experiments, game
        self._proven = proven = prove_outlooks(
            source, settings.learning, sizes, settings.budget, memory_loss=experiments.memory_loss
        )
        self.columns = blank_columns(len(sizes)) | _setting_columns(experiments)
        for name in ("outlook", "reason", "core_shape", "core_verdict"):
            self.columns[name][:] = getattr(proven, name)

        starts = experiments.starts
        warn_of_mirrored_starts(
            experiments.tables, settings.learning, sizes, starts, experiments.games
        )
        self.seen: Observations = observe(experiments, proven.outlook, late_steps)
        self.limits: Limits = find_limits(experiments, self.seen.ends)
        if len(starts):
            self.columns |= _behaviour_columns(self.seen)
            self.columns |= _limit_columns(self.limits, experiments.gains.shape, labels)

        self._stable_points = self._find_stable_points()
        stable = list(self._stable_points)
        self.columns["outlook"][stable], self.columns["reason"][stable] = CAN_CONVERGE, STABLE_POINT
        self.chaos = [self._chaos(case) for case in range(len(sizes) * settings.prove_chaos)]
        for case, chaos in enumerate(self.chaos):
            self.columns["entropy_bound"][case] = chaos.entropy_bound
            self.columns["chaos_reason"][case] = chaos.reason

    def outlook(self, case: int) -> OutlookResult:
        result = self._proven.result(case, self._game(case))
        proof = self._stable_points.get(case)
        return result if proof is None else result.with_stable_point(proof)

    def certificate_lines(self, case: int) -> list[str]:
        proven = self.columns["outlook"][case] != UNPROVEN
        found = [self.outlook(case).certificate] if proven else []
        found += [chaos.certificate for chaos in self.chaos[case : case + 1]]
        return [certificate.to_json() for certificate in found if certificate is not None]

    def _learners(self, case: int) -> tuple[AnyGame, Learning, list[float]]:
        stop_if_abandoned()
        experiments = self.experiments
        return self._game(case), experiments.learning(case), experiments.step_sizes[case].tolist()

    def _find_stable_points(self) -> dict[int, dict[str, Any]]:
        """By experiment, a proof that one of its limits attracts, where nothing else is proven."""
        cases, proofs = self.limits.experiments, {}
        places = np.arange(len(cases)) - np.searchsorted(cases, cases)
        # No point of a continuum attracts its neighbours.
        single = (self.limits.lows == self.limits.highs).all(axis=1)
        wanted = (self._proven.outlook[cases] == UNPROVEN) & (places < _MOST_TRIED_LIMITS) & single
        size, budget = self.experiments.starts.shape[1], self.experiments.settings.budget
        for case, end in zip(cases[wanted].tolist(), self.limits.profiles[wanted], strict=True):
            if case not in proofs and (
                proof := prove_stable_point(*self._learners(case), end[:size], budget)
            ):
                proofs[case] = proof
        return proofs

    def _chaos(self, case: int) -> Chaos:
        if self._proven.outlook[case] == CONVERGES:
            return Chaos(None, "converges", None)
        starts, settings = self.experiments.starts, self.experiments.settings
        return prove_horseshoe(*self._learners(case), starts, settings.seed, settings.budget)


class _Group(NamedTuple):
    """Rows that run together. The other fields are the arguments of `plan_experiments`."""

    rows: Array
    source: Floats | AnyGame
    games: Array
    settings: Sequence[ForecastSettings]


def forecast_rows(
    games: Stack | Sequence[AnyGame],
    settings: ForecastSettings | Sequence[ForecastSettings],
    *,
    certificates: bool = False,
    late_steps: int = 0,
) -> Forecasts:
    """A row for each game, as `forecast` gives it. `settings` is for all games, or one for each."""
    found = Forecasts(blank_columns(len(games)))
    for group in _groups(games, settings, found.errors):
        try:
            experiments, errors = plan_experiments(group.source, group.games, group.settings)
        except OptionError as error:
            errors = dict.fromkeys(range(len(group.rows)), str(error))
        found.errors.update({int(group.rows[index]): why for index, why in errors.items()})
        usable = np.delete(np.arange(len(group.rows)), list(errors))
        if len(usable) == 0:
            continue
        rows, source = group.rows[usable], group.source
        source = source[group.games[usable]] if isinstance(source, np.ndarray) else source
        findings = Findings(experiments.select(usable), source, *_lookups(games, rows), late_steps)
        for name, values in findings.columns.items():
            found.columns[name][rows] = values
        for case, row in enumerate(rows.tolist() if certificates else ()):
            stop_if_abandoned()
            if lines := findings.certificate_lines(case):
                found.certificates[row] = lines
        if late_steps and len(experiments.starts):
            late = experiments.for_all_players(findings.seen.late_orbit)
            found.late_orbits.update(zip(rows.tolist(), late, strict=True))
    return found


def _lookups(
    games: Stack | Sequence[AnyGame], rows: Array
) -> tuple[Callable[[int], AnyGame], Callable[[int], Labels | None]]:
    """The game and the labels of each of these rows. A stack's games are made only if needed."""
    if isinstance(games, Stack):
        labels = games.labels and tuple(map(tuple, games.labels))
        return lambda case: games.game(int(rows[case])), lambda _: labels
    return lambda case: games[rows[case]], lambda case: games[rows[case]].labels


def _groups(
    games: Stack | Sequence[AnyGame],
    settings: ForecastSettings | Sequence[ForecastSettings],
    errors: dict[int, str],
) -> Iterator[_Group]:
    """Rows that differ only in their float payoffs, steps and memory loss share the lanes."""
    waiting: Sequence[int] = range(len(games))
    if (
        isinstance(games, Stack)
        and isinstance(settings, ForecastSettings)
        and (payoffs := as_floats(games.payoffs)) is not None
    ):
        plain = ordinary(payoffs).all(axis=tuple(range(1, payoffs.ndim)))
        for rows in _cut(np.flatnonzero(plain), games.shape, settings):
            yield _Group(rows, payoffs[rows], np.arange(len(rows)), [settings])
        waiting = np.flatnonzero(~plain).tolist()
    alike: dict[Any, list[int]] = defaultdict(list)
    points = {}
    for row in waiting:
        try:
            game = games.game(row) if isinstance(games, Stack) else games[row]
        except InputError as error:
            errors[row] = str(error)
            continue
        own = settings if isinstance(settings, ForecastSettings) else settings[row]
        points[row] = game, own
        alike[game.shape if _stacks(game) else id(game), own.shared].append(row)
    for same in alike.values():
        first, own = points[same[0]]
        for rows in _cut(np.array(same), first.shape, own):
            played, each = zip(*(points[row] for row in rows.tolist()), strict=True)
            _, distinct, places = np.unique(list(map(id, played)), True, True)
            source = np.array([played[i].payoffs for i in distinct]) if _stacks(first) else first
            yield _Group(rows, source, places, each)


def _stacks(game: AnyGame) -> bool:
    return isinstance(game, Game) and game.floats_are_exact


def _cut(rows: Array, shape: tuple[int, ...], settings: ForecastSettings) -> list[Array]:
    payoffs = len(shape) * np.prod(shape[:30], dtype=np.float64)
    length = max(1, int(_GROUP_NUMBERS / (payoffs + settings.start_count * (sum(shape) + 10))))
    return [rows[first : first + length] for first in range(0, len(rows), length)]
