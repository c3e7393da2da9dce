"""`study`, and the `Study` that it gives."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Number
from pathlib import Path
from typing import Any, Self

import pandas as pd

from classify.batch.workers import connected
from classify.errors import ClassifyWarning, OptionError, whole_number
from classify.files import PathLike
from classify.games.region import Delta
from classify.measure.confidence import bounds_text, headline_text
from classify.measure.ensembles import BOTH, DEFAULT_SHAPES, Draw, Grid, sections_of
from classify.measure.estimation import Sampler
from classify.measure.study_tables import SETTINGS, Tables, estimates, tabulate, take_census
from classify.reports.study.files import read_tables, write_study
from classify.reports.text import counted
from classify.verdict.problem import DEFAULT_BUDGET

_MOST_LINES_SHOWN = 60


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The tables of a study, as DataFrames. docs/measure.md lists their columns.

    `table` has a row for each estimate. `shares` has the share that one family has of another,
    `confirmations` the simulations of sampled members, and `census` what learning does.

    >>> found = study(["2x2", "2x3"], "domination", effort=0.01)
    >>> found.table["fraction"].round(1).tolist(), len(found.census)
    ([0.5, 0.2], 0)
    """

    _tables: Tables

    @property
    def table(self) -> pd.DataFrame:
        rows = self._tables.fractions
        rows = rows[rows["family"] != BOTH].drop_duplicates([*SETTINGS, "family"])
        return rows.drop(columns="section").reset_index(drop=True)

    @property
    def shares(self) -> pd.DataFrame:
        rows = self._tables.shares.drop_duplicates([*SETTINGS, "part", "whole"])
        return rows.drop(columns="section").reset_index(drop=True)

    @property
    def confirmations(self) -> pd.DataFrame:
        return self._tables.confirmations.drop(columns="section")

    @property
    def census(self) -> pd.DataFrame:
        return self._tables.census.copy()

    def save(self, folder: PathLike) -> Path:
        """Write the tables, the figures and the report, and return the path of the HTML page.

        The folder is made if need be. An earlier study in it is replaced, and its figures that
        this one lacks are deleted. No other file is touched.
        """
        return write_study(self._tables, folder)

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """The study that `save` or the `measure` command wrote to a folder, in any release."""
        return cls(read_tables(folder))

    def _title(self) -> str:
        kinds = len(self._tables.census.drop_duplicates(SETTINGS))
        census = f" and a census of {counted(kinds, 'setting')}" if kinds else ""
        return f"Study with {counted(len(self.table), 'estimate')}{census}"

    def _summary(self) -> pd.DataFrame:
        """The estimates as text, since a DataFrame would print the rarest fractions as 0."""
        rows = self.table.astype({"log10_fraction": float})
        logs = [rows[f"log10_{name}"] for name in ("fraction", "low", "high")]
        texts = {
            "fraction": list(map(headline_text, logs[0], logs[2], rows["collapsed"])),
            "95% interval": list(map(bounds_text, *logs[1:])),
        }
        shown = rows[[*SETTINGS, "family"]].assign(**texts, method=rows["method"])
        return shown.fillna({"delta": "-"})

    def __repr__(self) -> str:
        if self.table.empty:
            return self._title()
        lines = self._summary().to_string(index=False, max_rows=_MOST_LINES_SHOWN)
        return f"{self._title()}\n{lines}"

    def _repr_html_(self) -> str:
        shown = self._summary() if len(self.table) else self.census
        table = shown.to_html(index=False, max_rows=_MOST_LINES_SHOWN)
        return f"<p><b>{self._title()}</b></p>{table}"


def _listed(values: Any) -> list[Any]:
    """A setting may be given as one value."""
    return (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )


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

    Each argument with a plural name takes a list of what `estimate_measure` takes, or one value.
    `families` is by default `domination`, `lp`, `paper` and `chaotic`, wherever each is defined.

    With `census`, learning is also run in that many random games of each setting, and in as many
    of each chaotic family's members as can be found. `families=[]` takes only the census.

    >>> found = study([(2, 2), (3, 3)], ["never-converges"], effort=0.01)
    >>> found.table["fraction"].round(1).tolist()
    [0.1, 0.2]
    >>> page = found.save("my-study")  # doctest: +SKIP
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
    points, size = grid.points(), whole_number("the census", census)
    sizes = dict.fromkeys(grid.ensembles(), size) if size else {}
    if not (points or sizes):
        raise OptionError("a study needs at least one family, or a census")
    sampler = Sampler(seed, method, effort, jobs, progress)
    for point in points:
        sampler.check(*point)
    with connected(scheduler) as sampler.client:
        made = list(estimates(sampler, points))
        tables = tabulate(sampler, sections_of(points), take_census(sampler, sizes))
    doubts = [f"{each.shape} {each.family}: {each.note}" for each in made if each.collapsed]
    if contradicted := tables.confirmations["contradicted"].sum():
        doubts.append(f"simulation contradicts {contradicted} sampled members")
    for doubt in doubts:
        warnings.warn(doubt, ClassifyWarning, stacklevel=2)
    return Study(tables)
