"""Running a question over the games of some files, and printing the answers.

One game that goes to no file is only explained, so the code of batches is imported where needed.
"""

import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classify.batch.questions import Job, Question
from classify.batch.sources import Files
from classify.batch.workers import connected, job_count, map_with_bar
from classify.errors import InputError, OptionError, one_of
from classify.files import Outputs
from classify.games.graphical import AnyGame
from classify.games.stack import Unreadable
from classify.reports.summaries import Presenter, Row, VerdictPresenter
from classify.reports.text import counted, printable

if TYPE_CHECKING:
    from classify.batch.answering import Answered
    from classify.batch.checkpoints import Progress
    from classify.batch.summary import Summary
    from classify.batch.sweeps import SweptFiles

# With --format table, the columns are lined up in blocks of this many rows.
_BLOCK = 1000
# Without --format, all rows are listed if there are at most so many, and otherwise only a few.
_LISTED, _LISTED_OF_A_SWEEP = (20, 5), (100, 20)


@dataclass
class BatchRun:
    """`layout` is the value of --format."""

    files: Files
    job: Job
    presenter: Presenter
    outputs: Outputs
    layout: str | None
    full: bool
    jobs: int | None
    scheduler: str | None
    sweep: "SweptFiles | None" = None

    def run(self) -> None:
        """Exit with 1 if a game got no answer, or a simulation contradicts its verdict."""
        self._failed, self._printed = False, 0
        self._unprinted: list[Row] = []
        self._result: Any = None
        self._checked: list[Any] = []
        self.jobs, table = job_count(self.jobs), self.outputs.table
        self.layout = self.layout and one_of("--format", self.layout, ("table", "csv", "jsonl"))
        if table and self.layout not in (None, table.suffix.lower()[1:]):
            raise OptionError(f"--format {self.layout} does not fit -o {table}")
        self.layout = None if table else self.layout
        with suppress(BrokenPipeError):
            self._run(self.outputs)
        sys.exit(int(self._failed))

    def _run(self, outputs: Outputs) -> None:
        _tell(f"warning: skipped {file}: {reason}" for file, reason in self.files.skipped)
        if not self.files.files:
            raise InputError("found no game files")
        entry = self.files.lone_entry
        if isinstance(entry, Unreadable) and not (self.layout or outputs.table or outputs.page):
            raise InputError(entry.error)
        if outputs.plot and not isinstance(entry, AnyGame):
            raise OptionError("--plot draws one game, so the paths must hold just one")
        self._lone = entry if isinstance(entry, AnyGame) and not self.sweep else None
        if self.full and (self._lone is None or self.layout):
            raise OptionError("--full explains one game under one setting, and takes no --format")
        if self._lone and not (any(outputs) or self.layout or self.scheduler):
            result = self._lone_result()
            decided = self.job.sample_size and result.verdict != "undecided"
            self._confirm([result.game] if decided else [], None, progress=False)
            self._explain()
        else:
            self._conclude(self._stream(outputs))

    def _lone_result(self) -> Any:
        """It is made here if no batch was run, or if a finished one was resumed."""
        if self._result is None and (game := self._lone):
            rounded = game if self.job.digits is None else game.rounded(self.job.digits)
            self._result = self.job.question.result(rounded)
        return self._result

    def _stream(self, outputs: Outputs) -> "Summary":
        from classify.batch.batches import streamed
        from classify.reports.pages import write_page

        lines = self.layout if self.layout != "table" else None
        job = replace(self.job, lone=self._lone is not None, lines=lines)
        # A bar would be torn by rows on the same screen.
        progress = not job.lone and not (self.layout and sys.stdout.isatty())
        source, jobs = self.sweep or self.files, 1 if job.lone else self.jobs
        with (
            connected(self.scheduler) as client,
            streamed(source, job, outputs, jobs, client, progress, self._watch) as done,
        ):
            sample = sorted(done.summary.sample, key=lambda each: each.row)
            self._confirm([each.game for each in sample], client, progress=progress)
            if outputs.page:
                options = {"digits": job.digits, "budget": job.question.settings.budget}
                origin = self.files.paths, vars(self.files.options) | options, self.files.skipped
                write_page(outputs.page, self.presenter, done.summary, *origin)
            if outputs.plot:
                self._draw(done, outputs.plot)
        self._failed |= done.summary.errors > 0  # A resumed run did not watch them all.
        return done.summary

    def _draw(self, done: "Progress", path: Path) -> None:
        from classify.batch.sweeps import sweep_frame
        from classify.plots.figures import save_figure
        from classify.plots.overviews import forecast_figure, sweep_figure

        if self.sweep:
            game: Any = self.files.lone_entry
            save_figure(
                sweep_figure(sweep_frame(done.plotted_tables(), self.sweep.axes), game), path
            )
        else:
            save_figure(forecast_figure(self._lone_result()), path)

    def _confirm(self, games: Sequence[AnyGame], client: Any, *, progress: bool) -> None:
        if not (self.job.sample_size and isinstance(self.presenter, VerdictPresenter)):
            return
        simulate = partial(_confirmed, self.job.question, self.job.seed)
        checked = map_with_bar("simulating", simulate, games, self.jobs, client, show=progress)
        self.presenter.checked = self._checked = list(checked)
        self._failed |= any(each.status == "contradicted" for _, each in self._checked)

    def _watch(self, answered: "Answered") -> None:
        self._result = answered.result
        self._failed |= answered.summary.errors > 0
        try:
            self._print_rows(answered)
        except BrokenPipeError:
            # Nobody reads the rows any more, but the files are still wanted.
            if not any(self.outputs):
                raise

    def _print_rows(self, answered: "Answered") -> None:
        from classify.batch.result_tables import header_line

        schema = self.job.question.schema
        if self.layout == "table":
            self._unprinted += answered.table.select(list(schema.types)).to_pylist()
            while len(self._unprinted) > _BLOCK:
                _print(self.presenter.table_lines(self._unprinted[:_BLOCK], self._printed))
                self._unprinted, self._printed = self._unprinted[_BLOCK:], self._printed + _BLOCK
        elif self.layout:
            header = b"" if self._printed else header_line(schema, self.layout)
            self._printed += len(answered.table)
            _write_rows(header + answered.lines)

    def _explain(self) -> None:
        from classify.reports.explanation import explain

        print(explain(self._lone_result(), self.full))
        for _, confirmation in self._checked:
            print(f"\nSimulation: {confirmation}")
        if self.job.sample_size and not self._checked:
            print("\nSimulation: not run, since an undecided result claims nothing to test.")

    def _conclude(self, summary: "Summary") -> None:
        presenter, table = self.presenter, self.outputs.table
        if self.layout == "table":
            _print([*presenter.table_lines(self._unprinted, self._printed), ""])
        elif not (self.layout or table or self._lone):
            most, few = _LISTED_OF_A_SWEEP if self.sweep else _LISTED
            shown = summary.rows if summary.rows <= most else few
            _print(presenter.table_lines(summary.first_rows[:shown]))
            if more := summary.rows - shown:
                print(f"... and {more:,} more; -o FILE or --format table gives every row")
            print()
        if self._lone and not self.layout:
            self._explain()
        else:
            (_print if self.layout in (None, "table") else _tell)(presenter.count_lines(summary))
        sys.stdout.flush()
        _tell(f"error: {error}" for error in summary.errors_seen)
        if more := summary.errors - summary.errors_seen.total():
            _tell([f"error: and {more:,} more; see the error column of -o or --format csv"])
        proofs = counted(presenter.certificate_count(summary), "certificate")
        written = counted(summary.rows, "row"), proofs, "the report", "the picture"
        pairs = zip(written, self.outputs.paths, strict=True)
        _tell(f"wrote {what} to {path}" for what, path in pairs if path)


def _confirmed(question: Question, seed: int, game: AnyGame) -> tuple[Any, Any]:
    from classify.dynamics.confirmation import confirm

    result = question.result(game)
    return result, confirm(result, seed)


def _print(lines: Iterable[str]) -> None:
    print("\n".join(lines))


def _tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr)


def _write_rows(lines: bytes) -> None:
    """Print CSV or JSON Lines as they are, unless a terminal would obey their control codes."""
    if sys.stdout.isatty():
        _print(map(printable, lines.decode().split("\n")[:-1]))
    else:
        sys.stdout.buffer.write(lines)
        sys.stdout.buffer.flush()
