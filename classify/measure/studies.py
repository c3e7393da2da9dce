"""`study`, the `Study` that it gives, and the folder that holds one.

The folder has CSV tables, figures as PNG and PDF, and one report in Markdown and in HTML.
"""

import base64
import io
import re
import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import Any, Self

import pandas as pd

from classify.batch.workers import connected
from classify.errors import ClassifyWarning, InputError, OptionError
from classify.files import PAGE, PICTURE, STUDY_TABLE, STUDY_TEXT, PathLike
from classify.games.region import Delta
from classify.measure.confidence import bounds_text, headline_text
from classify.measure.ensembles import AXES, BOTH, DEFAULT_SHAPES, SETTINGS, Draw, Grid
from classify.measure.estimation import Sampler
from classify.measure.study_report import contents
from classify.measure.study_tables import (
    COLUMNS,
    FORMAT_VERSION,
    Tables,
    sections_of,
    tabulate,
    take_census,
)
from classify.plots.figures import save_figure
from classify.reports.pages import render_page
from classify.reports.text import counted
from classify.verdict.problem import DEFAULT_BUDGET

_MOST_LINES_SHOWN = 60
_SORTS = {".csv": STUDY_TABLE, ".md": STUDY_TEXT, ".html": PAGE, ".png": PICTURE, ".pdf": PICTURE}
# The files that one study has and the next may lack, as its report links to them.
_OPTIONAL_FILE = re.compile(
    r"\]\((census\.csv|(?:by-(?:shape|delta|correlation|verdict)|coverage|census|findings)"
    r"\.(?:png|pdf))\)"
)


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """What `study` gives: DataFrames, whose columns the manual's page on measure lists."""

    _tables: Tables

    @property
    def table(self) -> pd.DataFrame:
        """A row for each estimate."""
        rows = self._tables.fractions
        rows = rows[rows["family"] != BOTH].drop_duplicates([*SETTINGS, "family"])
        return rows.drop(columns="section").reset_index(drop=True)

    @property
    def shares(self) -> pd.DataFrame:
        """The share that the family `part` has of the family `whole`."""
        rows = self._tables.shares.drop_duplicates([*SETTINGS, "part", "whole"])
        return rows.drop(columns="section").reset_index(drop=True)

    @property
    def confirmations(self) -> pd.DataFrame:
        """What `confirm` said of up to eight sampled members of each family."""
        return self._tables.confirmations.drop(columns="section")

    @property
    def census(self) -> pd.DataFrame:
        """The share of each outlook and each behaviour, in each group of games."""
        return self._tables.census.copy()

    def save(self, folder: PathLike) -> Path:
        """Write the tables, the figures and the report, and return the path of the HTML page.

        The folder is made if need be. An earlier study in it is replaced, and its figures that this
        one lacks are deleted. If a file of yours is in the way, nothing is written.
        """
        return write_study(self._tables, folder)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """Open the study that `save` or the `measure` command wrote to a folder, in any release."""
        return cls(read_tables(folder))

    def _title(self) -> str:
        kinds = len(self._tables.census.drop_duplicates(SETTINGS))
        census = f" and a census of {counted(kinds, 'setting')}" if kinds else ""
        return f"Study with {counted(len(self.table), 'estimate')}{census}"

    def _summary(self) -> pd.DataFrame:
        """The estimates as text, since a DataFrame would print the rarest fractions as 0."""
        if (rows := self.table.astype({"log10_fraction": float})).empty:
            return self.census[[*SETTINGS, "group", "games", "value", "share"]]
        logs = [rows[f"log10_{name}"] for name in ("fraction", "low", "high")]
        texts = {
            "fraction": list(map(headline_text, logs[0], logs[2], rows["collapsed"])),
            "95% interval": list(map(bounds_text, *logs[1:])),
        }
        shown = rows[[*SETTINGS, "family"]].assign(**texts, method=rows["method"])
        return shown.fillna({"delta": "-"})

    def __repr__(self) -> str:
        lines = self._summary().to_string(index=False, max_rows=_MOST_LINES_SHOWN)
        return f"{self._title()}\n{lines}"

    def _repr_html_(self) -> str:
        table = self._summary().to_html(index=False, max_rows=_MOST_LINES_SHOWN)
        return f"<p><b>{self._title()}</b></p>{table}"


def study(
    shapes: Sequence[Any] = DEFAULT_SHAPES,
    families: Sequence[str] | None = None,
    rules: Sequence[str] = ("mwu",),
    distributions: Sequence[str | Draw] | Draw = ("uniform",),
    correlations: Sequence[float] | float = (0.0,),
    deltas: Sequence[Delta] | Delta = (0.05,),
    seed: int = 0,
    *,
    regularizers: Sequence[str] = ("entropy",),
    census: int = 0,
    method: str = "auto",
    effort: float = 1.0,
    budget: int = DEFAULT_BUDGET,
    jobs: int | None = None,
    scheduler: Any = None,
    progress: bool = True,
) -> Study:
    """Make an estimate for every combination of some settings, as the `measure` command does.

    Parameters
    ----------
    shapes, rules, distributions, correlations, deltas, regularizers
        Each is a list of what `estimate_measure` takes, or one value. A correlation applies only
        to the `gaussian` and `symmetric` games of the grid.
    families : list of str, optional
        By default `domination`, `lp`, `paper` and `chaotic`, wherever each is defined. Give an
        empty list to take only the census.
    census : int
        Also run learning in this many random games of each setting, and in as many members of each
        chaotic family as can be found.
    seed, method, effort, budget, jobs, scheduler, progress
        As in `estimate_measure`.

    Returns
    -------
    Study
        Its `save` writes a report.

    Examples
    --------
    >>> found = study([(2, 2), (3, 3)], ["never-converges"], effort=0.01)
    >>> found.table["fraction"].round(1).tolist()
    [0.1, 0.2]
    """
    given = _listed(shapes)
    grid = Grid(
        [given] if given and all(isinstance(each, Number) for each in given) else given,
        _listed(distributions),
        _listed(rules),
        _listed(correlations),
        _listed(deltas),
        None if families is None else _listed(families),
        _listed(regularizers),
        budget,
    )
    points, sizes = grid.points(), grid.census_sizes(census)
    if not (points or sizes):
        raise OptionError("a study needs at least one family, or a census")
    sampler = Sampler(seed, method, effort, jobs, progress)
    sampler.check(points)
    with connected(scheduler) as sampler.client:
        made = [sampler.estimate(*point) for point in points]
        tables = tabulate(sampler, sections_of(points), take_census(sampler, sizes))
    doubts = [f"{each.shape} {each.family}: {each.note}" for each in made if each.collapsed]
    if contradicted := tables.confirmations["contradicted"].sum():
        doubts.append(f"simulation contradicts {contradicted} sampled members")
    for doubt in doubts:
        warnings.warn(doubt, ClassifyWarning, stacklevel=2)
    return Study(tables)


def _listed(values: Any) -> list[Any]:
    """A setting may be given as one value."""
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if several else [values]


def check_folder(path: PathLike, sections: Collection[str], census: bool) -> Path:
    """Make the folder, and refuse it if any file that such a study may have cannot be written."""
    folder = Path(path)
    if folder.suffix.lower() in (*_SORTS, ".parquet") and not folder.exists():
        raise OptionError(f"a study is a folder of files, and {folder} looks like one file")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OptionError(f"cannot make the folder {folder}: {error.strerror}") from None
    figures = [f"by-{axis}" for axis in AXES if axis in sections]
    figures += ["coverage"] * bool(figures) + ["census", "by-verdict"] * census
    names = [f"{name}.{suffix}" for name in figures for suffix in ("png", "pdf")]
    for name in [*_table_files(census), "study.md", "study.html", *names]:
        _SORTS[Path(name).suffix].check(folder / name)
    return folder


def _table_files(census: bool) -> list[str]:
    return [f"{name}.csv" for name in Tables._fields if census or name != "census"]


def write_study(tables: Tables, path: PathLike) -> Path:
    """Returns the path of the HTML page. Each file appears whole or not at all, tables first."""
    from markdown_it import MarkdownIt
    from markupsafe import Markup

    has_census = not tables.census.empty
    folder = check_folder(path, set(tables.fractions["section"]), has_census)
    files, texts, report = _table_files(has_census), list(map(_as_csv, tables)), folder / "study.md"
    for name, text in zip(files, texts, strict=False):
        _write_text(text, folder / name)
    # The report is made from the tables as they are written, so that it shows just what they hold.
    values, figures = contents(Tables._make(_from_csv(io.StringIO(text)) for text in texts))
    markdown = render_page("study.md", **values, files=files)
    # The page stands alone, so it holds its pictures and links to no file.
    alone = re.sub(r" \(\[PDF\]\(.*?\)\)|\[([\w.]+csv)\]\(.*?\)", r"\1", markdown)
    for name, figure in figures.items():
        save_figure(figure, folder / f"{name}.pdf")
        save_figure(figure, picture := folder / f"{name}.png")
        data = base64.b64encode(picture.read_bytes()).decode()
        alone = alone.replace(f"({picture.name})", f"(data:image/png;base64,{data})")
    before = report.read_text("utf-8", errors="replace") if report.exists() else ""
    for name in {*_OPTIONAL_FILE.findall(before)} - {*_OPTIONAL_FILE.findall(markdown)}:
        if _SORTS[Path(name).suffix].may_replace(folder / name):
            (folder / name).unlink(missing_ok=True)
    _write_text(markdown, report)
    title, body = markdown[2:].partition("\n")[0], MarkdownIt().enable("table").render(alone)
    _write_text(render_page("base.html", title=title, body=Markup(body)), folder / "study.html")
    return folder / "study.html"


def _write_text(text: str, path: Path) -> None:
    with _SORTS[path.suffix].writing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def _as_csv(table: pd.DataFrame) -> str:
    # Estimates need few digits, but a setting keeps all of its own.
    exact = table.astype({name: str for name in ("correlation", "effort") if name in table})
    return exact.to_csv(index=False, float_format="%.8g", lineterminator="\n")


def read_tables(path: PathLike) -> Tables:
    *files, census = (Path(path) / name for name in _table_files(census=True))
    none = pd.DataFrame(columns=[*SETTINGS, *COLUMNS, "seed", "format_version"])
    return Tables._make([*map(_from_csv, files), _from_csv(census) if census.exists() else none])


def _from_csv(source: Path | io.StringIO) -> pd.DataFrame:
    """A table of any format version so far, as one of the latest."""
    try:
        table = pd.read_csv(
            source, dtype={"delta": str, "distribution": str}, keep_default_na=False, na_values=[""]
        )
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {source}: {getattr(error, 'strerror', error)}") from None
    # The report takes its words from the table, so none may mean anything to Markdown or HTML.
    words = {each for each in table.to_numpy().flat if isinstance(each, str)}
    plain = all(re.fullmatch(r"[\w ./:+-]*", each) for each in words)
    if not (plain and {*SETTINGS, "format_version"} - {"regularizer"} <= set(table)):
        raise InputError(f"{source} is not a table of a study")
    if (table["format_version"] > FORMAT_VERSION).any():
        raise InputError(f"{source} was written by a later version of chaos-classify")
    if "regularizer" not in table:
        table.insert(list(table).index("rule") + 1, "regularizer", "entropy")
    return table.assign(format_version=FORMAT_VERSION)
