"""Self-contained HTML pages, and `report`, which sums up a batch in one."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from classify import __version__
from classify.batch.questions import ForecastQuestion, Schema, VerdictQuestion
from classify.batch.result_tables import conformed
from classify.batch.summary import BINS_A_DECADE, LISTED_ROWS, Summary, summarise
from classify.errors import OptionError
from classify.files import PAGE, PathLike
from classify.reports.summaries import (
    LEARNING_OPTIONS,
    ForecastPresenter,
    Presenter,
    VerdictPresenter,
)
from classify.reports.text import counted, percent, printable

if TYPE_CHECKING:
    from pandas import DataFrame

_MOST_SHAPES, _MOST_PATHS, _MOST_BARS = 60, 5, 16
_EXPECTED = "report takes a table from certify_many, forecast_many or sweep"


def report(table: "DataFrame", path: PathLike) -> None:
    """Write one self-contained HTML page that sums up a table of verdicts or of forecasts.

    Parameters
    ----------
    table : pandas.DataFrame
        From `certify_many`, `forecast_many` or `sweep`, or from a file of results, of any release,
        that pandas has read. It may hold any selection of the rows, but needs every column.
    path : path
        An `.html` file. It may replace only an empty file or an earlier report.

    Examples
    --------
    >>> import pathlib, tempfile, classify
    >>> table = classify.certify_many(classify.generate("gaussian", (2, 3), count=20))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(table, page := pathlib.Path(folder, "page.html"))
    ...     "Chaos in 20 games" in page.read_text("utf-8")
    True
    """
    import pandas as pd

    if not isinstance(table, pd.DataFrame):
        raise OptionError(f"{_EXPECTED}, not a {type(table).__name__}")
    page = PAGE.check(path)
    schema = (ForecastQuestion if "outlook" in table else VerdictQuestion).schema
    summary, sources = _summary(table, schema), list(map(str, _distinct(table, "source")))
    presenter = _forecast_presenter(table) if "outlook" in table else _verdict_presenter(table)
    if presenter.noun == "game" and table.duplicated(["source", "position", "game_name"]).any():
        presenter.noun = "row"
    write_page(page, presenter, summary, sources, {})


def _summary(table: "DataFrame", schema: Schema) -> Summary:
    import pyarrow as pa

    given = {name: table[name] for name in schema.types if name in table}
    # In a sweep, these two may hold what was asked for.
    if "steps_run" in table:
        given["steps"] = table["steps_run"]
    if "step" in given and given["step"].dtype == object:
        given["step"] = given["step"].where(given["step"].map(lambda v: isinstance(v, float | int)))
    if missing := [name for name in schema.types if name not in (*given, *schema.added)]:
        raise OptionError(f"{_EXPECTED}; this one lacks the columns {', '.join(missing)}")
    try:
        rows = conformed(pa.table(given), schema)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise OptionError(f"{_EXPECTED}; in this one, {error}") from None
    return summarise(rows, schema)


def _verdict_presenter(table: "DataFrame") -> Presenter:
    deltas = _distinct(table, "delta")
    region = f"δ = {deltas[0]:.6g}" if len(deltas) == 1 else "the δ of the game's row"
    return VerdictPresenter(" or ".join(_distinct(table, "regularizer")) or "unknown", region)


def _forecast_presenter(table: "DataFrame") -> Presenter:
    options = {name: _distinct(table, name) for name in LEARNING_OPTIONS}
    numbers = [float(step) for step in options["step"] if isinstance(step, float | int)]
    options["step"] = numbers + _distinct(table, "player_steps")
    # A table that was read from a file does not say what was swept.
    varied = [name for name, values in options.items() if len(values) > 1 and name != "step"]
    names = [name for name in table.attrs.get("swept", varied) if name in table]
    head = table[names][:LISTED_ROWS].astype(object)
    swept: Any = head.where(head.notna(), None).to_dict("records")
    ran, sought = (bool(_distinct(table, name)) for name in ("behaviour", "chaos_reason"))
    return ForecastPresenter(options, ran, sought, swept.__getitem__ if names else None)


def _distinct(table: "DataFrame", name: str) -> list[Any]:
    values = table[name].dropna() if name in table else table.index[:0]
    if values.dtype == object:  # A swept step size may be a list, with one for each player.
        values = values.map(lambda value: tuple(value) if isinstance(value, list) else value)
    return list(values.unique().tolist())


def write_page(
    path: Path,
    presenter: Presenter,
    summary: Summary,
    paths: Sequence[str],
    options: Mapping[str, Any],
    skipped: Sequence[tuple[Path, str]] = (),
) -> None:
    """The games came from `paths`, and were read and answered with these `options`."""
    more = len(paths) - _MOST_PATHS
    page = render_page(
        presenter.template,
        presenter=presenter,
        summary=summary,
        options=[f"{name} = {value}" for name, value in options.items() if value is not None],
        skipped=skipped,
        paths=printable(", ".join(paths[:_MOST_PATHS])) + f" and {more:,} more" * (more > 0),
        counts={word: rows for word, rows in summary.by_headline().items() if rows},
        shapes=_by_shape(summary),
        histogram=partial(_histogram, summary),
        share=lambda rows, among=summary.rows: percent(rows / max(among, 1), 1),
        printable=printable,
        counted=counted,
    )
    with PAGE.writing(path) as draft:
        draft.write_text(page, encoding="utf-8")


def render_page(template_name: str, **values: Any) -> str:
    """A file of `templates/`, filled in. Every value is escaped, and a missing one is an error."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("classify.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template_name).render({"version": __version__} | values)


def _by_shape(summary: Summary) -> dict[str, Counter[str]]:
    """The counts of each answer for the commonest shapes, and for the rest together."""
    totals = sorted(summary.tally("game_shape").items(), key=lambda item: (-item[1], str(item[0])))
    names = {shape: shape or "unknown" for (shape,), _ in totals[:_MOST_SHAPES]}
    table: dict[str, Counter[str]] = {name: Counter() for name in names.values()}
    for (shape, answer), rows in summary.tally("game_shape", summary.schema.headline).items():
        table.setdefault(names.get(shape, "other shapes"), Counter())[answer or "error"] += rows
    return table


def _histogram(summary: Summary, words: Sequence[str]) -> tuple[dict[str, Counter[str]], int]:
    """The bins of some categories as a few bars, named by their ranges, and the most in a bar."""
    bins = {(word, step): rows for (word, step), rows in summary.bins.items() if word in words}
    if not bins:
        return {}, 0
    steps, half_decade = [step for _, step in bins], BINS_A_DECADE // 2
    width = half_decade * math.ceil((max(steps) - min(steps) + 1) / (_MOST_BARS * half_decade))
    bars = {bar: Counter[str]() for bar in range(min(steps) // width, max(steps) // width + 1)}
    for (word, step), rows in bins.items():
        bars[step // width][word] += rows

    def edge(bar: int) -> str:
        power, half = divmod(bar * width // half_decade, 2)
        return f"{'3.16' if half else '1'}e{power}"

    named = {f"{edge(bar)} to {edge(bar + 1)}": counts for bar, counts in bars.items()}
    return named, max(counts.total() for counts in bars.values())
