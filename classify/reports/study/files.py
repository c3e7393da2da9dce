"""A study's folder: CSV tables, figures as PNG and PDF, and one report in Markdown and HTML."""

import io
import os
import re
from pathlib import Path

import pandas as pd

from classify.errors import InputError, OptionError
from classify.files import PathLike, atomic, check_output
from classify.measure.study_tables import COLUMNS, FORMAT_VERSION, SETTINGS, Tables
from classify.plots.figures import save_figure
from classify.reports.pages import inline_figure, render_page
from classify.reports.study.report import make_report

_MARKDOWN, _HTML = "study.md", "study.html"
# The files that one study has and the next may lack, as its report links to them.
_OPTIONAL_FILE = re.compile(
    r"\]\((census\.csv|(?:by-(?:shape|delta|correlation|verdict)|coverage|census|findings)"
    r"\.(?:png|pdf))\)"
)


def make_folder(path: PathLike) -> Path:
    """Make the folder, and refuse one that cannot take a study before any work is done."""
    folder = Path(path)
    if folder.suffix.lower() in (".csv", ".html", ".md", ".parquet") and not folder.exists():
        raise OptionError(f"a study is a folder of files, and {folder} looks like one file")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OptionError(f"cannot make the folder {folder}: {error.strerror}") from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise OptionError(f"cannot write in the folder {folder}")
    for name in (_MARKDOWN, _HTML, *(f"{table}.csv" for table in Tables._fields)):
        check_output(folder / name)
    return folder


def _as_csv(table: pd.DataFrame) -> str:
    # Estimates need few digits, but a setting keeps all of its own.
    exact = table.astype({name: str for name in ("correlation", "effort") if name in table})
    return exact.to_csv(index=False, float_format="%.8g", lineterminator="\n")


def _from_csv(source: Path | io.StringIO) -> pd.DataFrame:
    """A table of any format version so far, as one of the latest."""
    try:
        table = pd.read_csv(
            source, dtype={"delta": str, "distribution": str}, keep_default_na=False, na_values=[""]
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {source}: {getattr(error, 'strerror', error)}") from None
    if not {*SETTINGS, "format_version"} - {"regularizer"} <= set(table):
        raise InputError(f"{source} is not a table of a study")
    if (table["format_version"] > FORMAT_VERSION).any():
        raise InputError(f"{source} was written by a later version of chaos-classify")
    if "regularizer" not in table:
        table.insert(list(table).index("rule") + 1, "regularizer", "entropy")
    return table.assign(format_version=FORMAT_VERSION)


def read_tables(path: PathLike) -> Tables:
    *files, census = (Path(path) / f"{name}.csv" for name in Tables._fields)
    none = pd.DataFrame(columns=[*SETTINGS, *COLUMNS, "seed", "format_version"])
    return Tables._make([*map(_from_csv, files), _from_csv(census) if census.exists() else none])


def _written_before(folder: Path) -> set[str]:
    """The optional files of the study that is in the folder. Its report says which it wrote."""
    report = folder / _MARKDOWN
    if not report.is_file():
        return set()
    return set(_OPTIONAL_FILE.findall(report.read_text("utf-8", errors="replace")))


def _write_text(text: str, path: Path) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def write_study(tables: Tables, path: PathLike) -> Path:
    """Returns the path of the HTML page. Each file appears whole or not at all, tables first."""
    folder = make_folder(path)
    texts = {f"{name}.csv": _as_csv(table) for name, table in tables._asdict().items()}
    files = [name for name in texts if name != "census.csv" or len(tables.census)]
    for name in files:
        _write_text(texts[name], folder / name)
    # The report is made from the tables as they are written, so that it shows just what they hold.
    report = make_report(Tables._make(_from_csv(io.StringIO(text)) for text in texts.values()))
    figures = {
        f"{picture.name}.{suffix}": picture.figure
        for picture in report.pictures
        for suffix in ("png", "pdf")
    }
    for name, figure in figures.items():
        save_figure(figure, folder / name)
    for stale in _written_before(folder) - {*files, *figures}:
        (folder / stale).unlink(missing_ok=True)
    for name in (_MARKDOWN, _HTML):
        page = render_page(name, report=report, files=files, inline_figure=inline_figure)
        _write_text(page, folder / name)
    return folder / _HTML
