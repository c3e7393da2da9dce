"""What the tests of batches share."""

import csv
import json
import logging
import signal
import subprocess
import sys
import threading
import time
import warnings
from contextlib import contextmanager
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import classify
from classify.batch import checkpoints, chunks
from classify.batch.questions import ForecastQuestion
from classify.cli.main import main

DATA = Path(__file__).parents[2] / "data"
COMMAND = [sys.executable, "-m", "classify", "certify"]
RELEASED = json.loads((DATA.parent / "tests/stored/0.2.0/interface.json").read_text())["columns"]
COLUMNS = [*RELEASED["certify_many"], "notes"]
PENNIES = [[[1, -1], [-1, 1]], [[-1, 1], [1, -1]]]


def records(table):
    """A DataFrame's rows, with None for what is missing."""
    return table.astype(object).where(table.notna(), None).to_dict("records")


def expected_row(game, position, **options):
    result = classify.certify(game, **options)
    row = {name: getattr(result, name) for name in COLUMNS[:-2]}
    return row | {"delta": float(result.delta), "position": position, "error": None, "notes": None}


def expected_forecast(game, position, **options):
    found = classify.forecast(game, **options)
    names = set(ForecastQuestion.schema.types) - {"player_steps", "error", "notes"}
    row = {name: getattr(found, name) for name in names}
    row |= {"position": position, "player_steps": None, "error": None, "notes": None}
    if isinstance(found.step, tuple):
        row |= {"step": None, "player_steps": " ".join(map(str, found.step))}
    return row


def assert_parquet_equals(path, table):
    stored = pd.read_parquet(path)
    if pd.__version__.startswith("2."):  # It reads text as objects.
        stored = stored.astype({name: table.dtypes[name] for name in stored.select_dtypes(object)})
    pd.testing.assert_frame_equal(stored, table, check_exact=True)


def read_rows(path, version=2):
    """A result file's rows; the text formats are read by the standard library."""
    if path.suffix == ".parquet":
        return records(pd.read_parquet(path))
    with path.open(encoding="utf-8", newline="") as lines:
        if path.suffix == ".jsonl":
            rows = [json.loads(line) for line in lines]
        else:
            rows = [{k: _from_csv(k, v) for k, v in row.items()} for row in csv.DictReader(lines)]
    assert all(row.pop("format_version") == version for row in rows)
    return rows


def _from_csv(name, cell):
    words = "game_name game_shape source regularizer verdict method domination lp error"
    words += " rule player_steps outlook reason core_shape core_verdict behaviour"
    words += " notes limit chaos_reason"
    if not cell or name in words.split():
        return cell or None
    return json.loads(cell.replace("inf", "Infinity"))


def write_games(path, games):
    """JSON Lines, from (name, payoffs) pairs."""
    lines = (json.dumps({"name": name, "payoffs": payoffs}) + "\n" for name, payoffs in games)
    path.write_text("".join(lines))
    return path


def certify_command(capsys, *arguments):
    return run_command(capsys, "certify", *arguments)


def run_command(capsys, *arguments):
    """Run a command in this process."""
    log = logging.getLogger("classify")
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        patch.setattr(sys, "argv", ["chaos-classify", *map(str, arguments)])
        patch.setattr(log, "handlers", [])
        patch.setenv("CHAOS_CLASSIFY_TRACEBACK", "1")
        with pytest.raises(SystemExit) as ended:
            main()
    out, err = capsys.readouterr()
    return SimpleNamespace(status=ended.value.code, out=out, err=err)


@contextmanager
def small_chunks(games):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "MOST_GAMES", games)
        yield


@contextmanager
def broken_after(count):
    """Checkpoint each of `count` chunks, then get Ctrl-C before the next one is saved."""
    save, marks = checkpoints.Progress.save_if_due, set()

    def save_or_break(progress):
        marks.add(progress.bookmark)
        if len(marks) > count + 1:
            raise KeyboardInterrupt
        save(progress)

    def start(progress, stack, take_up=checkpoints.Progress.take_up):
        resumed = take_up(progress, stack)
        marks.add(progress.bookmark)
        return resumed

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoints.Progress, "take_up", start)
        patch.setattr(checkpoints.Progress, "save_if_due", save_or_break)
        patch.setattr(checkpoints, "PAUSE_FACTOR", 0)
        patch.setattr(checkpoints, "SHORTEST_PAUSE", 0)
        yield


@contextmanager
def no_time_for_chunks():
    """Every chunk stops as early as it may."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "OVERRUN", 0)
        yield


@contextmanager
def sizes_asked(question):
    """Yields a list of the numbers of games in each call to a question's class, without haste."""
    sizes, answer = [], question.answer
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(question, "answer", lambda *a: sizes.append(len(a[1])) or answer(*a))
        if chunks.OVERRUN:
            patch.setattr(chunks, "OVERRUN", 10**6)
        yield sizes


@contextmanager
def running(command, **options):
    process = subprocess.Popen([str(word) for word in command], **options)
    with process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def ctrl_c_when(condition):
    def press():
        wait_for(condition)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=press, daemon=True).start()
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


class Page(HTMLParser):
    """A page's tags and attributes, and its tables as rows of cells."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.tables, self._in_cell = set(), [], [], False
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]
        self._in_cell = tag in ("td", "th")
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif self._in_cell:
            self.tables[-1][-1].append("")

    def handle_endtag(self, tag):
        self._in_cell = False

    def handle_data(self, data):
        if self._in_cell:
            self.tables[-1][-1][-1] += data

    def table(self, heading):
        (head, *rows) = next(table for table in self.tables if heading in table[0])
        return [dict(zip(head, row, strict=True)) for row in rows]
