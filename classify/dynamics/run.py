"""The record of one simulated orbit."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from classify.dynamics.field import Array
from classify.dynamics.learner import Learner
from classify.dynamics.profiles import by_player
from classify.errors import OptionError
from classify.games.graphical import AnyGame, GraphicalGame, shape_of
from classify.games.numbers import Floats, number_text

if TYPE_CHECKING:
    from pandas import DataFrame

# Below this change of cumulative payoffs in a whole run, play looks constant.
_LEAST_TRAVEL = 1e-6


def player_number(game: AnyGame, player: int) -> int:
    """Players are shown counted from 1, but in a graphical game from 0, as on its edges."""
    return player if isinstance(game, GraphicalGame) else player + 1


def rule_name(rule: str, regularizer: str) -> str:
    """What a rule is called with this regularizer."""
    if regularizer == "entropy":
        return rule.upper()
    return f"{'optimistic ' if rule == 'omwu' else ''}FTRL ({regularizer})"


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """An orbit and its measurements. Arrays have one row for each step in `times`.

    `left_region` is the first step, recorded or not, at which some probability was below `delta`,
    or None. What comes from the tangent map is None if that was not carried.
    """

    game: AnyGame
    rule: str
    regularizer: str
    step: float
    delta: Fraction
    times: Array
    left_region: int | None
    _learner: Learner
    _start: Floats
    _profiles: Floats
    _stretches: Floats | None

    @property
    def steps(self) -> int:
        return int(self.times[-1])

    @property
    def strategies(self) -> tuple[Floats, ...]:
        """Each player's mixtures, shaped (times, n_i)."""
        return by_player(self._profiles, self.game.shape)

    @cached_property
    def log_volume(self) -> Floats | None:
        """log |det ∂pᵗ/∂p⁰|, measured from the tangent map."""
        return None if self._stretches is None else self._stretches.sum(axis=1)

    @property
    def exponents(self) -> Floats | None:
        """The d finite-time Lyapunov exponents, per step, largest first. One a player is 0."""
        return None if self._stretches is None else self._spectra(self._stretches[-1:], -1)[0]

    @cached_property
    def exponent_history(self) -> Floats | None:
        """The exponents of the run up to each recorded step, shaped (times, d)."""
        return None if self._stretches is None else self._spectra(self._stretches, 0)

    def _spectra(self, stretches: Floats, first: int) -> Floats:
        exponents = stretches / np.maximum(self.times[first:, None], 1)
        return np.sort(np.pad(exponents, ((0, 0), (0, self.game.players))))[:, ::-1]

    def predicted_log_volume(self) -> Floats:
        """±ε² Σ C over every step so far: what `log_volume` tends to as the step shrinks."""
        total, recorded = 0.0, [np.zeros(1)]
        for leg in self._learner.legs(self._start[None], self.steps - 1):
            sums = total + np.cumsum(self._learner.predicted_growth(leg.profiles, leg.time))
            first, last = np.searchsorted(self.times, [leg.time, leg.time + len(sums)], "right")
            recorded.append(sums[self.times[first:last] - leg.time - 1])
            total = sums[-1]
        return np.concatenate(recorded)

    def to_frame(self) -> "DataFrame":
        """Columns `step`, `x<player>_<strategy>`, `log_volume` and `exponent_<rank>`."""
        import pandas

        columns: dict[str, Array] = {"step": self.times}
        for player, mixtures in enumerate(self.strategies):
            name = f"x{player_number(self.game, player)}"
            columns |= {f"{name}_{index}": each for index, each in enumerate(mixtures.T, 1)}
        volume, history = self.log_volume, self.exponent_history
        if volume is not None and history is not None:
            columns["log_volume"] = volume
            columns |= {f"exponent_{index}": each for index, each in enumerate(history.T, 1)}
        return pandas.DataFrame(columns)

    def __repr__(self) -> str:
        rule = rule_name(self.rule, self.regularizer)
        return f"<Run of {rule} on {self.game!r}, {self.steps:,} steps of {self.step:g}>"

    def __str__(self) -> str:
        if self.left_region is None:
            stay = "never left"
        else:
            stay = f"left at step {self.left_region:,}" if self.left_region else "started outside"
        name = f"{self.game.name!r}" if self.game.name else "a game"
        lines = [
            f"{rule_name(self.rule, self.regularizer)} on {name} ({shape_of(self.game)}): "
            f"{self.steps:,} step{'s' * (self.steps > 1)} of size {self.step:g}",
            f"region (every probability at least {number_text(self.delta)}): {stay}",
        ]
        if self.times[1] > 1:
            lines[0] += f", recorded every {self.times[1]:,} steps"
        volume, exponents = self.log_volume, self.exponents
        if volume is None or exponents is None:
            lines.append("log-volume and exponents: not measured")
        else:
            lines.append(f"log-volume: {volume[-1]:+.4g} at the end")
            if self.left_region:
                row = np.searchsorted(self.times, self.left_region, "right") - 1
                if row:
                    lines[-1] += f", {volume[row]:+.4g} in the region (to step {self.times[row]:,})"
            lines.append(
                f"finite-time exponents, per step: largest {exponents[0]:+.3g}, "
                f"smallest {exponents[-1]:+.3g}"
            )
        if caveat := step_caveat(self):
            lines.append(caveat)
        return "\n".join(lines)


def require_run(run: object) -> None:
    if not isinstance(run, Run):
        raise OptionError(f"expected the Run that simulate returns; got a {type(run).__name__}")


def step_caveat(run: Run) -> str | None:
    """A warning, if the step size does not suit the size of the payoffs."""
    gap = run._learner.tables.largest
    move = run._learner.step * gap
    if move > 1:
        return f"the step is large (step × payoff gap = {move:.3g}); verdicts assume a small one"
    if gap and move * run.steps < _LEAST_TRAVEL:
        return f"the step is tiny (step × payoff gap = {move:.3g}), so play hardly moves"
    return None
