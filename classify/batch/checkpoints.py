"""Outputs in the making. Each grows in a hidden, locked folder, from which a run can resume."""

import json
import logging
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from classify import files
from classify.batch import result_tables
from classify.batch.answering import Answered
from classify.batch.chunks import START, Bookmark
from classify.batch.questions import Job, Schema
from classify.batch.summary import Summary
from classify.certificates.certificate import to_text
from classify.errors import OptionError

log = logging.getLogger("classify.resuming")

# The format of resume folders. It alone, and not the package's version, decides what can resume.
FOLDER_VERSION = 2
# Checkpoints are spaced so as to take a fiftieth of the time, within these limits in seconds.
PAUSE_FACTOR, SHORTEST_PAUSE, _LONGEST_PAUSE = 50, 0.5, 30.0
_ROW_GROUP = 2**17


class _Draft:
    """An output in the making. This class is that of the certificates.

    What is appended goes to `log`, which only grows. So a checkpoint need only note its length,
    and a resumed run cuts it back to that. `finished_file` is moved into place at the end.
    """

    log_name, header = "lines", b""

    def __init__(self, name: Path, sort: files.Sort, schema: Schema) -> None:
        self.name, self.sort, self.schema, self.output = name, sort, schema, name.resolve()
        self.folder = self.output.with_name(f".{self.output.name}.resume")
        self.log, self.checkpoint = self.folder / self.log_name, self.folder / "checkpoint.json"
        self._stream: IO[bytes]

    @property
    def finished_file(self) -> Path:
        return self.log

    @property
    def run(self) -> str | None:
        """The name of the run whose saved work the folder holds."""
        with suppress(FileNotFoundError):
            return (self.folder / "run").read_text(errors="replace")
        return None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out. Afterwards the folder goes, unless it holds saved work."""
        import filelock

        lock = filelock.FileLock(self.folder / "lock")
        try:
            # The rows of a private output are private while they grow, too.
            self.folder.mkdir(0o700 if self.output.exists() else 0o777, exist_ok=True)
            lock.acquire(timeout=0.2)
        except filelock.Timeout:
            problem = f"another run is writing it, and holds {lock.lock_file}"
            raise OptionError(f"cannot write {self.name}: {problem}") from None
        except OSError as error:
            raise OptionError(f"cannot write {self.name}: {error.strerror}") from None
        try:
            yield
        finally:
            if self.run is None and not self.checkpoint.exists():
                shutil.rmtree(self.folder, ignore_errors=True)
            lock.release()
            with suppress(OSError):  # Windows and NFS keep the lock's file until it is closed.
                self.folder.rmdir()

    @contextmanager
    def opened(self, length: int | None) -> Iterator[None]:
        """Go on from a length that `save` gave, or with None begin anew."""
        self._stream = self.log.open("ab")
        try:
            self._stream.truncate(length or 0)
            self._stream.write(self.header if length is None else b"")
            yield
        finally:
            # On a full disk, what is left in the buffer lies beyond the saved length anyway.
            with suppress(OSError):
                self._stream.close()

    def append(self, answered: Answered) -> None:
        self._stream.write(answered.certificates)

    def save(self) -> int:
        """Put the log on the disk, and return its length."""
        self._stream.flush()
        os.fsync(self._stream.fileno())
        return os.fstat(self._stream.fileno()).st_size

    def finish(self) -> int:
        """Make `finished_file` the complete output, and return its length."""
        length = self.save()
        self._stream.close()
        return length

    def is_intact(self, length: int, finished: bool) -> bool:
        """Whether the files are still as `save`, or `finish`, left them."""
        if not finished:
            return self.log.exists() and self.log.stat().st_size >= length
        file = self.finished_file if self.finished_file.exists() else self.output
        return file.exists() and file.stat().st_size == length

    def publish(self) -> None:
        if self.finished_file.exists():
            self.sort.check(self.name)  # Another file may have taken the place since the start.
            files.move_into_place(self.finished_file, self.output)


class _TextDraft(_Draft):
    def __init__(self, name: Path, sort: files.Sort, schema: Schema) -> None:
        super().__init__(name, sort, schema)
        self.form = name.suffix.lower().removeprefix(".")
        self.header = result_tables.header_line(schema, self.form)

    @property
    def finished_file(self) -> Path:
        with suppress(FileNotFoundError), self.log.open("rb") as lines:
            if result_tables.is_outdated(lines.readline(), self.schema, self.form):
                return self.folder / "table"
        return self.log

    def append(self, answered: Answered) -> None:
        self._stream.write(answered.lines)

    def finish(self) -> int:
        super().finish()
        if self.finished_file != self.log:
            with self.log.open("rb") as old, self.finished_file.open("wb") as new:
                new.writelines(result_tables.updated_lines(old, self.schema, self.form))
        return _synced_length(self.finished_file)


class _ArrowDraft(_Draft):
    """Rows as one Arrow stream a chunk. As it is, it holds what a sweep's plot will show."""

    log_name = "batches"

    def append(self, answered: Answered) -> None:
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        with pa.ipc.new_stream(self._stream, answered.table.schema, options=options) as writer:
            writer.write_table(answered.table)

    def tables(self) -> Iterator[Any]:
        with pa.OSFile(str(self.log)) as streams:
            while streams.tell() < streams.size():
                yield pa.ipc.open_stream(streams).read_all()

    def publish(self) -> None:
        """The caller draws the plot."""


class _ParquetDraft(_ArrowDraft):
    """Parquet is unreadable until it is closed, so a resumed run makes it anew from the log."""

    publish = _Draft.publish

    @property
    def finished_file(self) -> Path:
        return self.folder / "table"

    @contextmanager
    def opened(self, length: int | None) -> Iterator[None]:
        from pyarrow.parquet import ParquetWriter

        numbers = [name for name, kind in self.schema.types.items() if kind in ("float", "integer")]
        self._waiting: list[Any] = []
        self._writer = ParquetWriter(
            self.finished_file,
            result_tables.arrow_schema(self.schema),
            # Searching numbers for repeats, or text for its least and greatest, takes long.
            use_dictionary=[*self.schema.types.keys() - numbers, "delta", "memory_loss"],
            write_statistics=["position", self.schema.histogram[1]],
            column_encoding={"position": "DELTA_BINARY_PACKED"},
        )
        try:
            with super().opened(length):
                for table in self.tables():
                    self._buffer(result_tables.conformed(table, self.schema))
                yield
        finally:
            if self._writer.is_open:
                with suppress(OSError):
                    self._writer.close()
                self._writer.is_open = False
                self.finished_file.unlink(missing_ok=True)

    def append(self, answered: Answered) -> None:
        rows = answered.table.select(list(self.schema.types))
        super().append(answered._replace(table=rows))
        self._buffer(rows)

    def _buffer(self, table: Any) -> None:
        self._waiting.append(table)
        if sum(map(len, self._waiting)) >= _ROW_GROUP or len(self._waiting) >= 1024:
            self._write_group()

    def _write_group(self) -> None:
        if self._waiting:
            self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting = []

    def finish(self) -> int:
        self._write_group()
        self._writer.close()
        return _synced_length(self.finished_file)


def _synced_length(path: Path) -> int:
    with path.open("rb+") as written:
        os.fsync(written.fileno())
    return path.stat().st_size


class Progress:
    """A run's drafts and its checkpoint. They and `summary` cover the games before `bookmark`.

    `identity` names everything that the drafts depend on. With None, no checkpoint is made.
    """

    def __init__(self, job: Job, identity: dict[str, Any] | None, outputs: files.Outputs) -> None:
        table = outputs.table
        parquet = table is not None and table.suffix.lower() == ".parquet"
        wanted = [
            (_ParquetDraft if parquet else _TextDraft, table, files.TABLE),
            (_Draft, outputs.certificates, files.CERTIFICATES),
            (_ArrowDraft, None if job.lone else outputs.plot, files.PICTURE),
        ]
        schema, self._question = job.question.schema, job.question
        self._drafts = [kind(path, sort, schema) for kind, path, sort in wanted if path]
        self._identity = json.loads(json.dumps(identity))
        self.bookmark, self.summary, self.finished = START, Summary(schema), False
        self._saved, self._due, self._run = START, 0.0, uuid.uuid4().hex

    def refusal(self, reason: str) -> OptionError:
        folders = [
            str(draft.folder) for draft in self._drafts if draft.run or draft.checkpoint.exists()
        ]
        return OptionError(
            f"cannot resume the unfinished run in {' and '.join(folders)}: {reason}. Repeat the "
            "call that began it, choose another output, or delete that to start over"
        )

    def take_up(self, stack: ExitStack) -> bool:
        """Lock and open the drafts. Returns whether this goes on with an unfinished run."""
        for draft in self._drafts:
            stack.enter_context(draft.locked())
        resumed = bool(self._drafts) and self._drafts[0].checkpoint.exists()
        lengths = self._load() if resumed else self._start_afresh()
        for draft, length in zip(() if self.finished else self._drafts, lengths, strict=False):
            with files.named_in_errors(draft.name):
                stack.enter_context(draft.opened(length))
        return resumed

    def _start_afresh(self) -> list[int | None]:
        # A table's run that was killed just before its first checkpoint left nothing of value.
        leftover = None
        if self._identity is not None and files.TABLE.may_replace(self._drafts[0].folder / "lines"):
            leftover = self._drafts[0].run
        if any(draft.run not in (None, leftover) for draft in self._drafts):
            raise self.refusal("it belongs to another job")
        self.discard()
        return [None] * len(self._drafts)

    def _load(self) -> list[int | None]:
        try:
            record = json.loads(self._drafts[0].checkpoint.read_bytes())
            if (version := record["format_version"]) not in (1, FOLDER_VERSION):
                raise self.refusal(f"it has format version {version}, from a later release")
            # A folder that is older than an option has None for it, which is the default.
            before, now = dict(record["identity"]), self._identity
            if now is None:
                raise self.refusal("it belongs to another job")
            if changed := [key for key in now if before.get(key) != now[key]]:
                raise self.refusal(f"it differs from this one in: {', '.join(changed)}")
            self.bookmark = self._saved = Bookmark(*record["mark"])
            self.summary = Summary.from_record(record["summary"], self._question)
            self.finished, self._run = record["finished"], record["run"]
            for draft, length in zip(self._drafts, record["lengths"], strict=True):
                if not (draft.run == self._run and draft.is_intact(length, self.finished)):
                    raise self.refusal(f"its files in {draft.folder} are missing or changed")
        except OptionError:
            raise
        except (ValueError, KeyError, TypeError):
            raise self.refusal("its checkpoint is damaged") from None
        older = "; an earlier release left their newer columns empty" * (version == 1)
        log.info(f"resuming after {self.summary.rows:,} games{older}")
        return list(record["lengths"])

    def append(self, answered: Answered, end: Bookmark) -> None:
        self._with_each(lambda draft: draft.append(answered))
        self.bookmark = end
        self.save_if_due()

    def save_if_due(self) -> None:
        started = time.monotonic()
        if self._identity is not None and self.bookmark != self._saved and started >= self._due:
            self._save(self._with_each(lambda draft: draft.save()))
            pause = PAUSE_FACTOR * (time.monotonic() - started)
            self._due = time.monotonic() + min(max(pause, SHORTEST_PAUSE), _LONGEST_PAUSE)

    def _save(self, lengths: list[int]) -> None:
        # Errors alone are not worth keeping, and would stand in the way of the corrected call.
        if self._identity is None or self.summary.errors == self.summary.rows:
            return
        record = {
            "format_version": FOLDER_VERSION,
            "run": self._run,
            "identity": self._identity,
            "mark": self.bookmark,
            "finished": self.finished,
            "lengths": lengths,
            "summary": self.summary.to_record(),
        }
        names = {draft.folder / "run": self._run for draft in self._drafts if draft.run is None}
        for path, text in (names | {self._drafts[0].checkpoint: to_text(record)}).items():
            with files.named_in_errors(self._drafts[0].name), files.atomic(path) as temporary:
                temporary.write_text(text, encoding="utf-8")
        self._saved = self.bookmark

    def publish(self) -> None:
        """Put the outputs in their places, the table last."""
        if not self.finished:
            lengths, self.finished = self._with_each(lambda draft: draft.finish()), True
            self._save(lengths)
        self._with_each(lambda draft: draft.publish(), -1)

    def stop(self) -> None:
        # Ask the disk: Ctrl-C can fall between writing a checkpoint and taking note of it.
        if self._identity is not None and self._drafts[0].checkpoint.exists():
            folder = self._drafts[0].folder
            log.info(f"stopped, with the work saved in {folder}; the same call will resume it")
        else:
            self.discard()

    def discard(self) -> None:
        """Mark the folders as holding nothing, so that they go when they are unlocked."""
        for name in ("checkpoint.json", "run"):
            for draft in reversed(self._drafts):
                (draft.folder / name).unlink(missing_ok=True)

    def plotted_tables(self) -> list[Any]:
        """All the rows of a sweep that has a plot, with their late orbits."""
        return [t for draft in self._drafts if type(draft) is _ArrowDraft for t in draft.tables()]

    def _with_each(self, step: Callable[[_Draft], Any], direction: int = 1) -> list[Any]:
        returned = []
        for draft in self._drafts[::direction]:
            with files.named_in_errors(draft.name):
                returned.append(step(draft))
        return returned
