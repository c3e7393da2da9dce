"""`report`: the page for a table that is already at hand."""

from typing import Any

import pandas as pd

from classify.batch.output.files import PAGE_SUFFIXES, checked_output
from classify.batch.output.frames import rows_of_frame
from classify.batch.output.rows import Schema
from classify.batch.output.summary import Summary, summarise
from classify.batch.questions.forecasts import ForecastQuestion
from classify.batch.questions.verdicts import VerdictQuestion
from classify.errors import OptionError
from classify.files import PathLike
from classify.reports.batches.forecasts import learning_text
from classify.reports.pages.batch_page import Origin
from classify.reports.pages.forecast_page import write_forecast_page
from classify.reports.pages.verdict_page import write_verdict_page

_EXPECTED = "report takes a table from certify_many or forecast_many"


def report(table: pd.DataFrame, path: PathLike) -> None:
    """Write one self-contained HTML page that sums up a table of verdicts or of forecasts.

    `table` comes from `certify_many` or `forecast_many`, or from a file of theirs that pandas has
    read. It may hold any selection of the rows, but needs every column. `path` ends in .html.

    >>> import pathlib, tempfile, classify
    >>> table = classify.certify_many(classify.generate("gaussian", (2, 3), count=20))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(table, page := pathlib.Path(folder, "page.html"))
    ...     "Chaos in 20 games" in page.read_text("utf-8")
    True
    """
    if not isinstance(table, pd.DataFrame):
        raise OptionError(f"{_EXPECTED}, not a {type(table).__name__}")
    page = checked_output(path, PAGE_SUFFIXES)
    question = ForecastQuestion if "outlook" in table else VerdictQuestion
    summary = _summary(table, question.schema)
    sources = [str(source) for source in _distinct(table, "source")]
    repeats = table.duplicated(["source", "position", "game_name"]).any()
    origin = Origin(
        sources, len(sources), ["A game counts once for each of its rows."] * int(repeats)
    )
    if question is ForecastQuestion:
        options = ("rule", "regularizer", "step", "memory_loss", "self_play")
        values = {name: _distinct(table, name) for name in options}
        values["step"] += _distinct(table, "player_steps")
        learning = learning_text(*values.values())
        write_forecast_page(page, summary, origin, learning)
        return
    deltas = _distinct(table, "delta")
    region = f"δ = {deltas[0]:.6g}" if len(deltas) == 1 else "the δ of the game's row"
    regularizers = " or ".join(_distinct(table, "regularizer")) or "unknown"
    write_verdict_page(page, summary, origin, regularizers, region)


def _summary(table: pd.DataFrame, schema: Schema) -> Summary:
    if missing := [name for name in schema.types if name not in table]:
        raise OptionError(f"{_EXPECTED}; this one lacks the columns {', '.join(missing)}")
    try:
        return summarise(rows_of_frame(table, schema))
    except (TypeError, ValueError) as error:
        raise OptionError(f"{_EXPECTED}; in this one, {error}") from None


def _distinct(table: pd.DataFrame, name: str) -> list[Any]:
    return list(table[name].dropna().unique().tolist())
