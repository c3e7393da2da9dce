"""What `forecast` prints and draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from classify.batch.output.summary import Summary
from classify.batch.questions.forecasts import ForecastQuestion
from classify.cli.batches.command import BatchCommand
from classify.cli.streams import tell
from classify.dynamics.flat_games import by_player
from classify.dynamics.run import Run
from classify.dynamics.simulation import simulate
from classify.errors import OptionError
from classify.forecasting.experiments import ForecastSettings, start_profiles
from classify.forecasting.one_forecast import Forecast, forecast_with
from classify.games.graphical import AnyGame
from classify.reports.batches import forecasts, listing

_MOST_DRAWN_STEPS = 20_000


@dataclass
class ForecastCommand(BatchCommand):
    plot: Path | None = None

    @property
    def _settings(self) -> ForecastSettings:
        return cast(ForecastQuestion, self.task.question).settings

    @property
    def _learning(self) -> str:
        learning, step = self._settings.learning, self._settings.step
        return forecasts.learning_text(
            [learning.rule],
            [learning.regularizer.name],
            [] if step is None else [step],
            [learning.memory_loss],
            [learning.self_play],
        )

    def check_lone_game(self, game: AnyGame | None) -> None:
        if self.plot and (game is None or self._settings.start_count == 0):
            raise OptionError("--plot draws a run, so it needs one readable game and a start")
        if game is not None:
            digits, quick = self.task.digits, replace(self._settings, starts=0, budget=0)
            forecast_with(game if digits is None else game.rounded(digits), quick)

    def follow_up(self, summary: Summary, jobs: int, client: Any, progress: bool) -> bool:
        if self.plot is not None:
            from classify.plots.figures import save_figure
            from classify.plots.overviews import overview_figure

            found = self._results[0]
            run = _first_run(found, self._settings)
            save_figure(overview_figure(run), self.plot)
            tell([f"drew the first start's first {run.steps:,} steps in {self.plot}"])
        return True

    def explain(self, result: Forecast) -> Iterator[str]:
        from classify.reports.explanation import explain

        yield explain(result)

    def table_lines(self, rows: Sequence[listing.Row]) -> Iterator[str]:
        return listing.table_lines(rows, forecasts.HEADINGS, forecasts.cells)

    def count_lines(self, summary: Summary) -> Iterator[str]:
        return forecasts.count_lines(summary, self._learning)

    def certificate_count(self, summary: Summary) -> int:
        return summary.games - summary.errors - summary.count(outlook="unproven")

    def write_page(self, path: Path, summary: Summary) -> None:
        from classify.reports.pages.batch_page import Origin
        from classify.reports.pages.forecast_page import write_forecast_page

        origin = Origin.of_files(self.source, self.task.digits, self._settings.budget)
        write_forecast_page(path, summary, origin, self._learning)


def _first_run(found: Forecast, settings: ForecastSettings) -> Run:
    """The run from a forecast's first start, this time with every step recorded."""
    start = start_profiles(found.game.shape, settings)[0]
    return simulate(
        found.game,
        found.rule,
        found.regularizer,
        found.step,
        min(found.steps or 1, _MOST_DRAWN_STEPS),
        [start] if found.self_play else by_player(start, found.game.shape),
        memory_loss=found.memory_loss,
        self_play=found.self_play,
    )
