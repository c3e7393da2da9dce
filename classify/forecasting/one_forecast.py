"""`forecast`, and the `Forecast` that it gives for one game."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from classify.caching import cached_property
from classify.certificates.certificate import Certificate
from classify.display import html_card, record_text
from classify.dynamics.learning_options import Step
from classify.dynamics.run import mixture_columns
from classify.errors import OptionError
from classify.forecasting.behaviours import BEHAVIOURS, Behaviour
from classify.forecasting.experiments import (
    DEFAULT_STARTS,
    ForecastSettings,
    check_forecast_settings,
    plan_experiments,
    tables_of,
)
from classify.forecasting.forecast_rows import Findings, row_of
from classify.forecasting.limits import SAME_LIMIT, Limit, limit_rows
from classify.forecasting.runs import Observations
from classify.games.graphical import AnyGame, notes_of, shape_of
from classify.games.numbers import Array, Floats, by_player
from classify.outlook.outlooks import Outlook
from classify.outlook.proven_outlook import OutlookResult
from classify.readers.adapters import as_game
from classify.verdict.decisions import Verdict
from classify.verdict.problem import DEFAULT_BUDGET

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """What learning does in the end in one game, as `forecast` returns it.

    `outlook`, `reason`, the core and `entropy_bound` are proven. The fields from `behaviour` to
    `limit_count` are measured. What does not apply is None. The fields up to `chaos_reason` are
    also the columns of `forecast_many`, and :doc:`/forecasts` says what each means. `explain`
    puts them into words.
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
    limit: str | None
    limit_share: float | None
    limit_count: int | None
    entropy_bound: float | None
    chaos_reason: str | None
    game: AnyGame
    chaos_certificate: Certificate | None
    _settings: ForecastSettings = field(repr=False)
    _proven: OutlookResult = field(repr=False)
    _seen: Observations = field(repr=False)
    _row: dict[str, Any] = field(repr=False)
    # Flat profiles of all players, and the row of `_limits` that each start reached, or −1.
    _starts: Floats = field(repr=False)
    _reached: Array = field(repr=False)
    _limits: tuple[Limit, ...] = field(repr=False)

    @property
    def error(self) -> None:
        """Always None: what a table would hold in this column, `forecast` raises."""

    @property
    def core(self) -> AnyGame:
        """The game that is left when strictly dominated strategies are removed, again and again.

        The others are proven to die out only without memory loss, and not under linear MWU.
        """
        return self._proven.core

    @property
    def certificate(self) -> Certificate | None:
        """The proof of the outlook, made at first use. An unproven one has none."""
        return self._proven.certificate

    @cached_property
    def limits(self) -> "DataFrame":
        """A row for each place where runs settled, the commonest first.

        `profile` has a mixture for each player, `description` has it in the game's labels, and
        `payoffs` what each player earns there. `share` is of all the starts, and lies between
        `share_low` and `share_high` with 95% confidence; starts that you gave have no interval.
        Where `continuum` is true, the runs ended all over a set of equilibria: the description
        then gives their range, and the profile and payoffs are those of one run.
        """
        import pandas as pd

        kinds = dict.fromkeys(["share", "share_low", "share_high"], float) | {"continuum": bool}
        frame = pd.DataFrame(list(self._limits), columns=list(Limit._fields))
        return frame.astype(kinds).rename_axis("limit")

    @cached_property
    def equilibria(self) -> tuple[tuple[tuple[Any, ...], ...], ...]:
        """Nash equilibria, each as one mixture a player. There may be others.

        First come those that the proof found, in Fractions, which are exact. Then come the other
        profiles of `limits`, in floats, which are only near an equilibrium.
        """
        exact = self._proven.equilibria
        known = np.array([sum(each, ()) for each in exact], np.float64)
        known = known.reshape(len(exact), sum(self.game.shape))
        reached = (each.profile for each in self._limits if self.memory_loss == 0)
        return exact + tuple(
            profile
            for profile in reached
            if (np.abs(known - np.concatenate(profile)).max(axis=1) > SAME_LIMIT).all()
        )

    @cached_property
    def orbits(self) -> "DataFrame":
        """A row for each start, with its behaviour, its measurements and its row of `limits`.

        The columns `start_x<player>_<strategy>` hold the start, and `x<player>_<strategy>` the
        last profile.
        """
        import pandas as pd

        columns = self._seen._asdict()
        last, *_ = map(columns.pop, ["profiles", "ends", "late_orbit"])
        words = list(map(str, BEHAVIOURS))
        columns["behaviour"] = pd.Categorical.from_codes(columns["behaviour"], pd.Index(words))
        for prefix, flat in (("start_x", self._starts), ("x", np.tile(last, 1 + self.self_play))):
            columns |= mixture_columns(self.game, prefix, by_player(flat, self.game.shape))
        columns["limit"] = np.where(self._reached < 0, np.inf, self._reached)
        for name in ("period", "horizon", "limit"):
            known = np.where(np.isinf(columns[name]), np.nan, columns[name])
            columns[name] = pd.array(known, "Int64")
        return pd.DataFrame(columns).rename_axis("start")

    def _shown(self) -> dict[str, Any]:
        names = [each.name for each in fields(self)]
        values = {name: getattr(self, name) for name in names[: names.index("game")]}
        return values | {"notes": "; ".join(notes_of(self.game)) or None}

    def __repr__(self) -> str:
        return record_text("Forecast", self._shown())

    def _repr_html_(self) -> str:
        note = "The outlook is proven. The behaviour and the limits were only measured."
        return html_card(f"Forecast: {self.outlook}", self._shown(), note=note)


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
    prove_chaos: bool = False,
) -> Forecast:
    """Say what learning does in the end: proven where it can be, and measured by running it.

    Parameters
    ----------
    game
        Anything that `as_game` takes.
    rule, regularizer, memory_loss, self_play
        How the players learn, as in `simulate`.
    step
        One step size, or one for each player. By default it is ½ divided by the most that a
        player can gain by changing strategy.
    starts
        A list of profiles, or how many to draw. Each player's mixture is drawn uniformly from all
        of that player's mixtures. With 0, nothing is run, and only what is proven is given.
    steps
        The length of each run, which only a settled one cuts short. By default a run goes on
        until its behaviour is clear, up to a few million steps.
    seed
        Fixes the starts.
    budget
        Bounds the work spent on proofs.
    prove_chaos
        Whether to search for a horseshoe, which proves chaos at this step size. It takes seconds.

    Returns
    -------
    Forecast
        The outlook, which is proven, with the behaviour and the limits, which are measured and
        hold only as far as the runs went.

    Examples
    --------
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
        prove_chaos=prove_chaos,
    )
    return forecast_with(as_game(game), settings)


def forecast_with(game: AnyGame, settings: ForecastSettings) -> Forecast:
    experiments, errors = plan_experiments(game, np.zeros(1, np.int64), [settings])
    if errors:
        raise OptionError(errors[0])
    found = Findings(experiments, game, lambda _: game, lambda _: game.labels)
    row, sizes = row_of(found.columns, 0), tuple(experiments.step_sizes[0].tolist())
    values: dict[str, Any] = row | {
        "outlook": Outlook(row["outlook"]),
        "core_verdict": Verdict(row["core_verdict"]),
        "behaviour": row["behaviour"] and Behaviour(row["behaviour"]),
    }
    values["step"] = sizes if values.pop("player_steps") else sizes[0]
    limits: tuple[Limit, ...] = ()
    if row["limit_count"]:
        payoffs = tables_of(game, keep_offsets=True)
        limits = limit_rows(found.limits, payoffs, game.labels, isinstance(settings.starts, int))
    return Forecast(
        game.name,
        shape_of(game),
        game.source,
        game.position,
        **values,
        game=game,
        chaos_certificate=found.chaos[0].certificate if found.chaos else None,
        _settings=settings,
        _proven=found.outlook(0),
        _seen=Observations(*(each[0] for each in found.seen)),
        _row=row,
        _starts=experiments.for_all_players(experiments.starts),
        _reached=found.limits.reached[0],
        _limits=limits,
    )


def with_rule(found: Forecast, rule: str) -> Forecast:
    """The forecast for another rule, with the same step size and starts. It seeks no horseshoe."""
    learning = replace(found._settings.learning, rule=rule)
    settings = replace(found._settings, learning=learning, step=found.step, prove_chaos=False)
    return forecast_with(found.game, settings)
