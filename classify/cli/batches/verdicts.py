"""What `certify` prints, and its check of a sample by simulation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from classify.batch.execution.progress import progress_bar
from classify.batch.output.summary import Summary
from classify.batch.questions.verdicts import VerdictQuestion
from classify.batch.sample import Checked, confirmations
from classify.cli.batches.command import BatchCommand
from classify.games.graphical import AnyGame
from classify.reports.batches import listing, verdicts
from classify.verdict.certify import Result
from classify.verdict.problem import Settings, problem_for


@dataclass
class CertifyCommand(BatchCommand):
    _checked: list[Checked] = field(default_factory=list)

    @property
    def _settings(self) -> Settings:
        return cast(VerdictQuestion, self.task.question).settings

    def check_lone_game(self, game: AnyGame | None) -> None:
        if game is not None:
            problem_for(game.shape, self._settings)

    def explain(self, result: Result) -> Iterator[str]:
        from classify.reports.explanation import explain

        yield explain(result)
        for _, confirmation in self._checked:
            yield f"\nSimulation: {confirmation}"
        if self.task.sampling.size and not self._checked:
            yield "\nSimulation: not run, since an undecided result claims nothing to test."

    def table_lines(self, rows: Sequence[listing.Row]) -> Iterator[str]:
        return listing.table_lines(rows, verdicts.HEADINGS, verdicts.cells)

    def count_lines(self, summary: Summary) -> Iterator[str]:
        yield from verdicts.count_lines(summary, self._settings.regularizer.name)
        if self.task.sampling.size:
            yield from verdicts.confirmation_lines(self._checked, self.task.sampling.seed)

    def certificate_count(self, summary: Summary) -> int:
        return summary.games - summary.errors - summary.count(verdict="undecided")

    def follow_up(self, summary: Summary, jobs: int, client: Any, progress: bool) -> bool:
        if summary.sample:
            seed = self.task.sampling.seed
            with progress_bar("simulating", len(summary.sample), show=progress) as advance:
                for each in confirmations(summary.sample, self._settings, seed, jobs, client):
                    self._checked.append(each)
                    advance(1)
        return all(confirmation.status != "contradicted" for _, confirmation in self._checked)

    def write_page(self, path: Path, summary: Summary) -> None:
        from classify.games.numbers import number_text
        from classify.reports.pages.batch_page import Origin
        from classify.reports.pages.verdict_page import write_verdict_page

        settings = self._settings
        write_verdict_page(
            path,
            summary,
            Origin.of_files(self.source, self.task.digits, settings.budget),
            settings.regularizer.name,
            None if settings.delta is None else f"δ = {number_text(settings.delta)}",
            self._checked,
            self.task.sampling,
        )
