"""The record of one simulated orbit."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from classify.caching import cached_property
from classify.display import html_card
from classify.dynamics.flat_games import max_by_player, shortfalls, sum_by_player
from classify.dynamics.learning_options import Step
from classify.dynamics.recording import Learner
from classify.dynamics.rules import rule_name
from classify.errors import OptionError
from classify.files import RUN, PathLike
from classify.games.graphical import AnyGame, GraphicalGame, notes_of, shape_of
from classify.games.numbers import Array, Floats, by_player, number_text

if TYPE_CHECKING:
    from pandas import DataFrame

# Below this change in a whole run, play looks constant.
_LEAST_TRAVEL = 1e-6


def player_number(game: AnyGame, player: int) -> int:
    """Players are shown counted from 1, but in a graphical game from 0, as on its edges."""
    return player if isinstance(game, GraphicalGame) else player + 1


def mixture_columns(game: AnyGame, prefix: str, mixtures: tuple[Floats, ...]) -> dict[str, Array]:
    """Columns `<prefix><player>_<strategy>`, from each player's mixtures shaped (rows, n_i)."""
    return {
        f"{prefix}{player_number(game, player)}_{strategy}": shares
        for player, mixture in enumerate(mixtures)
        for strategy, shares in enumerate(mixture.T, 1)
    }


def step_text(step: Step) -> str:
    return ", ".join(f"{size:g}" for size in (step if isinstance(step, tuple) else [step]))


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """What `simulate` gives: an orbit and its measurements, with a row for each step in `times`.

    Print it for a summary. What comes from the tangent map is None if that was not carried.

    Attributes
    ----------
    game, rule, regularizer, step, memory_loss, self_play, delta
        The settings of the run.
    times : ndarray
        The steps that were recorded, from 0.
    left_region : int or None
        The first step, recorded or not, at which some probability was below `delta`.

    Examples
    --------
    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), step=0.1, steps=5000, every=100)
    >>> run.nash_gap.shape, run.regret.shape, run.average_strategies[0][-1].round(1)
    ((51,), (51, 2), array([0.5, 0.5]))
    """

    game: AnyGame
    rule: str
    regularizer: str
    step: Step
    memory_loss: float
    self_play: bool
    delta: Fraction
    times: Array
    left_region: int | None
    _learner: Learner
    _start: Floats
    _profiles: Floats
    _stretches: Floats | None

    @property
    def steps(self) -> int:
        """How many steps were taken."""
        return int(self.times[-1])

    @property
    def strategies(self) -> tuple[Floats, ...]:
        """Each player's mixtures, shaped (times, n_i)."""
        return by_player(self._learner.for_all_players(self._profiles), self.game.shape)

    @property
    def average_strategies(self) -> tuple[Floats, ...]:
        """Each player's mean mixture over all steps so far, recorded or not: (times, n_i)."""
        return by_player(self._learner.for_all_players(self._averages), self.game.shape)

    @cached_property
    def nash_gap(self) -> Floats:
        """The sum over the players of what a best reply would gain at each recorded profile."""
        return self._nash_gaps(self._profiles)

    @cached_property
    def average_nash_gap(self) -> Floats:
        """The Nash gap of `average_strategies`."""
        return self._nash_gaps(self._averages)

    @cached_property
    def regret(self) -> Floats:
        """What its best fixed strategy would have gained each player, shaped (times, players).

        It is a sum over the profiles of all steps so far, recorded or not, from step 0 on.
        """
        advantages = np.split(self._totals, 2, axis=1)[1]
        return self._in_payoffs(max_by_player(advantages, self._learner.shape))

    @cached_property
    def _totals(self) -> Floats:
        """Running sums of the probabilities, then of each strategy's lead over its mixture."""
        shape = self._learner.shape

        def terms(profiles: Floats, _: int) -> Floats:
            losses = shortfalls(self._learner.field.expected_payoffs(profiles), shape)
            gaps = np.repeat(sum_by_player(profiles * losses, shape), shape, axis=1)
            return np.hstack([profiles, gaps - losses])

        return self._running_sums(terms, self.times)

    @property
    def _averages(self) -> Floats:
        averages: Floats = np.split(self._totals, 2, axis=1)[0] / (self.times[:, None] + 1)
        return averages

    def _running_sums(self, terms: Callable[[Floats, int], Floats], times: Array) -> Floats:
        """Sums of `terms(profiles, first time)` up to and including these times, by a replay."""
        total: Floats | float = 0.0
        kept = []
        for time, profiles in self._learner.replay(self._start, int(times[-1])):
            sums = total + np.cumsum(terms(profiles, time), axis=0)
            first, last = np.searchsorted(times, [time, time + len(sums)])
            kept.append(sums[times[first:last] - time])
            total = sums[-1]
        return np.concatenate(kept)

    def _nash_gaps(self, profiles: Floats) -> Floats:
        shape = self._learner.shape
        losses = shortfalls(self._learner.field.expected_payoffs(profiles), shape)
        gaps: Floats = self._in_payoffs(sum_by_player(profiles * losses, shape)).sum(axis=1)
        return gaps

    def _in_payoffs(self, by_players: Floats) -> Floats:
        """Amounts in the tables' unit, as amounts in the game's own for each of its players."""
        exponent = self._learner.tables.stack.exponents[0]
        amounts: Floats = np.ldexp(self._learner.for_all_players(by_players), exponent)
        return amounts

    @cached_property
    def _all_stretches(self) -> Floats | None:
        """With those of the directions, one a player, that change no play."""
        if self._stretches is None:
            return None
        idle = self._learner.idle_stretches(self.times)[:, None]
        return np.hstack([self._stretches, np.repeat(idle, len(self._learner.shape), axis=1)])

    @cached_property
    def log_volume(self) -> Floats | None:
        """``log |det ∂pᵗ/∂p⁰|``, measured from the tangent map and without the formula for C."""
        return None if self._all_stretches is None else self._all_stretches.sum(axis=1)

    @property
    def exponents(self) -> Floats | None:
        """The finite-time Lyapunov exponents, per step, largest first.

        One for each player is of the direction that changes no play. Without memory loss it is 0.
        """
        stretches = self._all_stretches
        return None if stretches is None else np.sort(stretches[-1] / self.steps)[::-1]

    @cached_property
    def exponent_history(self) -> Floats | None:
        """The exponents of the run up to each recorded step, a row a step."""
        if self._all_stretches is None:
            return None
        return np.sort(self._all_stretches / np.maximum(self.times[:, None], 1))[:, ::-1]

    def predicted_log_volume(self) -> Floats:
        """±ε² Σ C over every step so far: what `log_volume` tends to as the step shrinks."""
        if not self._learner.predicts_volume:
            raise OptionError("the volume rate predicts nothing with memory loss or in self-play")
        return np.append(
            0.0, self._running_sums(self._learner.predicted_growth, self.times[1:] - 1)
        )

    def to_frame(self) -> "DataFrame":
        """The record as a table, with a row for each recorded step.

        Its columns are ``step``, ``x<player>_<strategy>``, ``log_volume``, ``exponent_<rank>``,
        ``nash_gap``, ``average_nash_gap``, ``regret_<player>`` and
        ``average_x<player>_<strategy>``.
        """
        import pandas

        columns = {"step": self.times} | mixture_columns(self.game, "x", self.strategies)
        volume, history = self.log_volume, self.exponent_history
        if volume is not None and history is not None:
            columns["log_volume"] = volume
            columns |= {f"exponent_{index}": each for index, each in enumerate(history.T, 1)}
        columns |= {"nash_gap": self.nash_gap, "average_nash_gap": self.average_nash_gap}
        columns |= {f"regret_{player_number(self.game, i)}": r for i, r in enumerate(self.regret.T)}
        return pandas.DataFrame(
            columns | mixture_columns(self.game, "average_x", self.average_strategies)
        )

    def __repr__(self) -> str:
        rule = rule_name(self.rule, self.regularizer)
        return f"<Run of {rule} on {self.game!r}, {self.steps:,} steps of {step_text(self.step)}>"

    def _repr_html_(self) -> str:
        return html_card(self._title(), self._findings(), "; ".join(self._notes()))

    def __str__(self) -> str:
        findings = (f"{name}: {text}" for name, text in self._findings().items())
        return "\n".join([self._title(), *findings, *(f"note: {each}" for each in self._notes())])

    def _title(self) -> str:
        name = f"{self.game.name!r}" if self.game.name else "a game"
        return (
            f"{rule_name(self.rule, self.regularizer)} on {name} ({shape_of(self.game)}): "
            f"{self.steps:,} step{'s' * (self.steps > 1)} of size {step_text(self.step)}"
            + ", in self-play" * self.self_play
            + f", with memory loss {self.memory_loss:g}" * bool(self.memory_loss)
            + f", recorded every {self.times[1]:,} steps" * bool(self.times[1] > 1)
        )

    def _findings(self) -> dict[str, str]:
        left, volume, exponents = self.left_region, self.log_volume, self.exponents
        stay = {None: "never left", 0: "started outside"}.get(left) or f"left at step {left:,}"
        found = {f"region (every probability at least {number_text(self.delta)})": stay}
        if volume is None or exponents is None:
            found["log-volume and exponents"] = "not measured"
        else:
            found["log-volume"] = f"{volume[-1]:+.4g} at the end"
            if row := np.searchsorted(self.times, left or 0, "right") - 1:
                inside = f", {volume[row]:+.4g} in the region (to step {self.times[row]:,})"
                found["log-volume"] += inside
            extremes = f"largest {exponents[0]:+.3g}, smallest {exponents[-1]:+.3g}"
            found["finite-time exponents, per step"] = extremes
        return found | {"Nash gap at the end": f"{self._nash_gaps(self._profiles[-1:])[0]:.3g}"}

    def _notes(self) -> list[str]:
        return [each for each in (*_game_notes(self.game), step_caveat(self)) if each]


def _game_notes(game: AnyGame) -> list[str]:
    return [note if note.isprintable() else repr(note) for note in notes_of(game)]


def require_run(run: object) -> None:
    if not isinstance(run, Run):
        raise OptionError(f"expected the Run that simulate returns; got a {type(run).__name__}")


def step_caveat(run: Run) -> str | None:
    """A warning, if the step size does not suit the size of the payoffs."""
    gaps = run._learner.tables.stack.spreads[0]
    move = (gaps * run._learner.steps).max()
    if move > 1 and not run._learner.rule.continuous:
        return f"the step is large (step × payoff gap = {move:.3g}); verdicts assume a small one"
    # Memory loss moves play however small the step.
    if gaps.any() and max(move * run.steps, np.ptp(run._profiles, axis=0).max()) < _LEAST_TRAVEL:
        return f"the step is tiny (step × payoff gap = {move:.3g}), so play hardly moves"
    return None


def write_run(run: Run, path: PathLike) -> None:
    """Write `run.to_frame()` in the format that the suffix names, with every digit.

    Version 2 of the format is for a game with notes, which the first row holds.
    """
    table, notes = run.to_frame(), "; ".join(_game_notes(run.game))
    if notes:
        table["notes"] = [f"note: {notes}", *[""] * (len(table) - 1)]
    table["format_version"] = 2 if notes else 1
    with RUN.writing(path) as draft:
        if draft.suffix.lower() == ".csv":
            table.to_csv(draft, index=False, lineterminator="\n")
        elif draft.suffix.lower() == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            names = list(table.columns)
            with draft.open("w", encoding="utf-8") as file:
                for row in table.itertuples(index=False, name=None):
                    # JSON has no −∞, the log-volume after a singular step.
                    values = (v if isinstance(v, str) or math.isfinite(v) else None for v in row)
                    print(json.dumps(dict(zip(names, values, strict=True))), file=file)
