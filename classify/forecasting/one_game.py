"""`forecast`, and the `Forecast` that it gives for one game."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from classify.caching import cached_property
from classify.certificates.certificate import Certificate
from classify.display import html_card
from classify.dynamics.flat_games import by_player
from classify.dynamics.learning_options import Step
from classify.dynamics.run import mixture_columns
from classify.errors import OptionError
from classify.forecasting.behaviours import BEHAVIOURS, SETTLES, Behaviour
from classify.forecasting.columns import behaviour_columns, blank_columns, row_of, setting_columns
from classify.forecasting.experiments import plan_experiments
from classify.forecasting.many import Forecasts, outlook_columns, run_experiments
from classify.forecasting.runs import Observations, blank_observations
from classify.forecasting.settings import (
    DEFAULT_STARTS,
    ForecastSettings,
    check_forecast_settings,
    start_profiles,
)
from classify.games.graphical import AnyGame, shape_of
from classify.games.numbers import Floats
from classify.outlook.one_game import OutlookResult, prove_outlook
from classify.outlook.outlooks import Outlook
from classify.readers.adapters import as_game
from classify.verdict.settings import DEFAULT_BUDGET
from classify.verdict.verdicts import Verdict

if TYPE_CHECKING:
    from pandas import DataFrame

# Runs that end closer together than this have found one equilibrium.
_SAME_EQUILIBRIUM = 2e-3


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """Where learning ends in one game. What does not apply is None.

    `outlook`, `reason` and the core are proven. `behaviour` and all that follows it are measured.
    The fields up to `steps` are also the columns of `forecast_many`, and docs/forecasts.md says
    what each means. `classify.explain` puts them into words.

    >>> from classify import Game
    >>> found = forecast(Game.symmetric([[3, 0], [5, 1]]))
    >>> found.outlook, found.core_shape, found.share_settles, len(found.orbits)
    ('converges', '1x1', 1.0, 16)
    """

    game_name: str | None
    game_shape: str
    source: str | None
    position: int | None
    rule: str
    regularizer: str
    step: Step
    memory_loss: float
    self_play: bool
    outlook: Outlook
    reason: str
    core_shape: str
    core_verdict: Verdict
    behaviour: Behaviour | None
    share_settles: float | None
    share_periodic: float | None
    share_oscillates: float | None
    share_drifts: float | None
    share_chaotic: float | None
    share_unclear: float | None
    period: int | None
    exponent: float | None
    exponent_low: float | None
    exponent_high: float | None
    horizon: int | None
    nash_gap: float | None
    average_nash_gap: float | None
    steps: int | None
    game: AnyGame
    _settings: ForecastSettings = field(repr=False)
    _proven: OutlookResult = field(repr=False)
    _seen: Observations = field(repr=False)

    @property
    def error(self) -> None:
        """Always None: what a table would hold in this column, `forecast` raises."""

    @property
    def core(self) -> AnyGame:
        """The game that is left when strictly dominated strategies have died out."""
        return self._proven.core

    @property
    def certificate(self) -> Certificate | None:
        """The proof of the outlook, made at first use. An unproven one has none."""
        return self._proven.certificate

    @cached_property
    def equilibria(self) -> tuple[tuple[tuple[Any, ...], ...], ...]:
        """Nash equilibria, each as one mixture a player. There may be others.

        First come those that the proof found, in Fractions, which are exact. Then come any others
        at which runs settled, in floats, which are only near an equilibrium.
        """
        found: list[Any] = list(self._proven.equilibria)
        known = [np.concatenate(each).astype(np.float64) for each in found]
        settled = (self._seen.behaviour == SETTLES) & (self.memory_loss == 0)
        for profile in self._for_all_players(self._seen.limits[settled]):
            if all(np.abs(profile - each).max() > _SAME_EQUILIBRIUM for each in known):
                known.append(profile)
                found.append(tuple(tuple(x.tolist()) for x in by_player(profile, self.game.shape)))
        return tuple(found)

    @cached_property
    def orbits(self) -> "DataFrame":
        """A row for each start, with its behaviour and measurements.

        The columns `start_x<player>_<strategy>` hold the start, and `x<player>_<strategy>` the
        last profile.
        """
        import pandas as pd

        columns = self._seen._asdict()
        ends, *_ = map(columns.pop, ["profiles", "limits", "late_orbit"])
        words = list(map(str, BEHAVIOURS))
        columns["behaviour"] = pd.Categorical.from_codes(columns["behaviour"], pd.Index(words))
        for name in ("period", "horizon"):
            columns[name] = pd.array(
                np.where(np.isinf(columns[name]), np.nan, columns[name]), "Int64"
            )
        starts = start_profiles(self.game.shape, self._settings)
        for prefix, profiles in (("start_x", starts), ("x", ends)):
            mixtures = by_player(self._for_all_players(profiles), self.game.shape)
            columns |= mixture_columns(self.game, prefix, mixtures)
        return pd.DataFrame(columns).rename_axis("start")

    def _for_all_players(self, profiles: Floats) -> Floats:
        return np.tile(profiles, 1 + self.self_play)

    def _values(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)[:-4]}

    def __repr__(self) -> str:
        lines = (f"    {name}={v!r},\n" for name, v in self._values().items() if v is not None)
        return f"Forecast(\n{''.join(lines)})"

    def _repr_html_(self) -> str:
        note = "The outlook is proven. The behaviour, and all below it, was only measured."
        return html_card(f"Forecast: {self.outlook}", self._values(), note=note)


def forecast(
    game: Any,
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: float | Sequence[float] | None = None,
    *,
    memory_loss: float = 0.0,
    self_play: bool = False,
    starts: Any = DEFAULT_STARTS,
    steps: int | None = None,
    seed: int = 0,
    budget: int = DEFAULT_BUDGET,
) -> Forecast:
    """Say what learning does in the end: proven where it can be, and measured by running it.

    `game` is anything that `as_game` takes. `rule`, `regularizer`, `memory_loss` and `self_play`
    are as in `simulate`. `step` is one step size or one a player. By default it is half the
    reciprocal of the most that a player can gain by changing strategy.

    `starts` is a list of profiles, or a count of them to draw from `seed`. With 0, nothing is run
    and only the proven outlook is given. `steps` is the length of each run, which only a settled
    one cuts short. By default a run goes on until its behaviour is clear, up to about a million
    steps. `budget` bounds the work spent on proofs.

    >>> from classify import Game
    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> [(each.outlook, each.behaviour) for each in (forecast(pennies), forecast(pennies, "omwu"))]
    [('never-converges', 'drifts'), ('converges', 'settles')]
    """
    settings = check_forecast_settings(
        rule,
        regularizer,
        step,
        memory_loss=memory_loss,
        self_play=self_play,
        starts=starts,
        steps=steps,
        seed=seed,
        budget=budget,
    )
    return forecast_with(as_game(game), settings)


def forecast_with(game: AnyGame, settings: ForecastSettings) -> Forecast:
    first = np.zeros(1, np.int64)
    experiments, errors = plan_experiments(game, first, [settings])
    if errors:
        raise OptionError(errors[0])
    sizes = tuple(experiments.step_sizes[0].tolist())
    proven = prove_outlook(game, settings.learning, sizes, settings.budget)
    table = Forecasts(blank_columns(1))
    table.put(first, setting_columns(experiments) | outlook_columns([proven]))
    seen = blank_observations(0, experiments.starts.shape[1], 0)
    if observed := run_experiments(experiments, table.columns["outlook"]):
        table.put(first, behaviour_columns(observed))
        seen = Observations(*(each[0] for each in observed))
    row = row_of(table.columns, 0)
    row |= {
        "step": sizes if row.pop("player_steps") else sizes[0],
        "outlook": proven.outlook,
        "core_verdict": proven.core_verdict,
        "behaviour": row["behaviour"] and Behaviour(row["behaviour"]),
    }
    return Forecast(
        game.name,
        shape_of(game),
        game.source,
        game.position,
        **row,
        game=game,
        _settings=settings,
        _proven=proven,
        _seen=seen,
    )


def with_rule(found: Forecast, rule: str) -> Forecast:
    """The forecast for another rule, with the same step size, starts and options."""
    learning = replace(found._settings.learning, rule=rule)
    return forecast_with(found.game, replace(found._settings, learning=learning, step=found.step))


def outlook_certificate(game: AnyGame, settings: ForecastSettings) -> Certificate | None:
    """The certificate of the forecast that these settings give, without running anything."""
    experiments, _ = plan_experiments(game, np.zeros(1, np.int64), [settings])
    sizes = experiments.step_sizes[0].tolist()
    return prove_outlook(game, settings.learning, sizes, settings.budget).certificate
