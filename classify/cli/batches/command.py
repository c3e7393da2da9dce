"""Running a question over the games of some files, from the command line."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from classify.batch.execution.cluster import connected
from classify.batch.execution.executors import job_count
from classify.batch.execution.to_files import streamed
from classify.batch.execution.work import ChunkResult, Task
from classify.batch.input.sources import Files
from classify.batch.output.files import (
    PAGE_SUFFIXES,
    OutputFiles,
    check_files,
    checked_output,
    line_format,
)
from classify.batch.output.rows import Rows
from classify.batch.output.summary import LISTED_ROWS, Summary
from classify.cli.streams import print_lines, tell, write_rows
from classify.errors import InputError, OptionError, one_of
from classify.games.graphical import AnyGame
from classify.games.stack import Unreadable
from classify.reports.batches.listing import Row
from classify.reports.text import counted, printable


def checked_layout(layout: str | None, output: Path | None) -> str | None:
    """How rows are printed: table, csv or jsonl, or None for the default."""
    if layout is not None:
        layout = one_of("--format", layout, ("table", "csv", "jsonl"))
        if output is not None and output.suffix.lower() != f".{layout}":
            raise OptionError(f"--format {layout} does not fit -o {output}, whose suffix decides")
    return None if output else layout


@dataclass
class BatchCommand(ABC):
    """A subclass says how the answers to its question are put into words."""

    source: Files
    task: Task
    files: OutputFiles
    layout: str | None
    page: Path | None
    _succeeded: bool = True
    _header: bytes = b""
    _unprinted: list[Row] = field(default_factory=list)
    _results: list[Any] = field(default_factory=list)

    @classmethod
    def from_flags(
        cls,
        source: Files,
        task: Task,
        layout: str | None,
        output: Path | None,
        certificates: Path | None,
        report: Path | None,
        resume: bool,
    ) -> Self:
        layout = checked_layout(layout, output)
        files = check_files(output, certificates, resume, source.inputs)
        page = report and checked_output(report, PAGE_SUFFIXES, source.inputs)
        return cls(source, task, files, layout, page)

    @abstractmethod
    def check_lone_game(self, game: AnyGame | None) -> None:
        """Raise OptionError if the options do not fit the only game, or with None, a batch."""

    @abstractmethod
    def explain(self, result: Any) -> Iterable[str]:
        """What is printed for a game alone."""

    @abstractmethod
    def table_lines(self, rows: Sequence[Row]) -> Iterable[str]: ...

    @abstractmethod
    def count_lines(self, summary: Summary) -> Iterable[str]: ...

    @abstractmethod
    def certificate_count(self, summary: Summary) -> int: ...

    @abstractmethod
    def write_page(self, path: Path, summary: Summary) -> None: ...

    def follow_up(self, summary: Summary, jobs: int, client: Any, progress: bool) -> bool:
        """Any work that comes after the rows. Returns whether it found all to be well."""
        return True

    def run(self, jobs: int | None, scheduler: str | None) -> bool:
        """Whether every game was answered, and the follow-up went well."""
        with suppress(BrokenPipeError):
            self._run(job_count(jobs), scheduler)
        return self._succeeded

    def _run(self, jobs: int, scheduler: str | None) -> None:
        tell(f"warning: skipped {file}: {reason}" for file, reason in self.source.skipped)
        lone = self._lone_game()
        task = self._full_task(lone is not None)
        # A bar would be torn by rows on the same screen.
        progress = lone is None and not (self.layout and sys.stdout.isatty())
        jobs = jobs if lone is None else 1
        with (
            connected(scheduler) as client,
            streamed(
                self.source, task, self.files, jobs, client, progress=progress, watch=self._watch
            ) as summary,
        ):
            went_well = self.follow_up(summary, jobs, client, progress)
            if self.page is not None:
                self.write_page(self.page, summary)
        self._succeeded = went_well and not summary.errors
        self._conclude(summary)

    def _lone_game(self) -> AnyGame | None:
        """The only game, if there is just one. What would be its row's error ends the command."""
        if not self.source.files:
            raise InputError("found no game files")
        entry = self.source.lone_entry()
        if isinstance(entry, Unreadable):
            if not (self.layout or self.files.table or self.page):
                raise InputError(printable(entry.error))
            entry = None
        self.check_lone_game(entry)
        return entry

    def _full_task(self, lone: bool) -> Task:
        task = replace(self.task, results=lone)
        if self.layout in (None, "table"):
            return replace(task, encode=Rows.records if self.layout else None)
        self._header, encode = line_format(str(self.layout), task.question.schema)
        return replace(task, encode=encode)

    def _watch(self, chunk: ChunkResult) -> None:
        self._results += chunk.results
        self._succeeded &= not chunk.summary.first_errors
        try:
            self._print_rows(chunk.encoded)
        except BrokenPipeError:
            # Nobody reads the rows any more, but the files are still wanted.
            if not (self.files.certificates or self.page):
                raise

    def _print_rows(self, encoded: Any) -> None:
        if self.layout == "table":
            self._unprinted += encoded
            while len(self._unprinted) > LISTED_ROWS:
                print_lines(self.table_lines(self._unprinted[:LISTED_ROWS]))
                del self._unprinted[:LISTED_ROWS]
        elif self.layout is not None:
            lines, self._header = self._header + encoded, b""
            write_rows(lines)

    def _conclude(self, summary: Summary) -> None:
        if self._results and self.layout is None:
            print_lines(self.explain(self._results[0]))
        else:
            self._print_batch(summary)
        sys.stdout.flush()
        tell(f"error: {error}" for error in summary.first_errors)
        if more := summary.errors - len(summary.first_errors):
            tell([f"error: and {more:,} more; see the error column of -o or --format csv"])
        written = (
            (counted(summary.games, "row"), self.files.table),
            (counted(self.certificate_count(summary), "certificate"), self.files.certificates),
            ("the report", self.page),
        )
        tell(f"wrote {what} to {path}" for what, path in written if path is not None)

    def _print_batch(self, summary: Summary) -> None:
        if self.layout == "table":
            print_lines([*self.table_lines(self._unprinted), ""])
        elif self.layout is None and self.files.table is None:
            print_lines(self.table_lines(summary.first_rows))
            if more := summary.games - len(summary.first_rows):
                print(f"... and {more:,} more; -o FILE or --format gives every row")
            print()
        (print_lines if self.layout in (None, "table") else tell)(self.count_lines(summary))
