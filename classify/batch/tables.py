"""`certify_many`: a data set as one pandas table."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from classify.batch.arrow import text_array
from classify.batch.progress import progress_bar
from classify.batch.rows import CATEGORIES, COLUMNS, FLAGS, TEXTS, Rows, blank_rows, joined
from classify.batch.sources import source_for
from classify.batch.work import Task, outcomes
from classify.criteria.question import DEFAULT_BUDGET, check_settings
from classify.files import PathLike
from classify.games.region import Delta

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_CATEGORICAL = {name: pd.CategoricalDtype(list(words)) for name, words in CATEGORIES.items()}


def certify_many(
    games: Any,
    delta: Delta = None,
    solver: str = "cycle",
    regularizer: str = "entropy",
    budget: int = DEFAULT_BUDGET,
    jobs: int | None = None,
    *,
    kind: str | None = None,
    second: PathLike | None = None,
    digits: int | None = None,
    scheduler: Any = None,
    progress: bool = False,
) -> pd.DataFrame:
    """`certify` for every game, as a table with one row a game, in the input's order.

    `games` is an iterable of games, one or more paths of files or folders, a generated data set,
    or an array (count, players, n1, ..., nN). A game that cannot be read, or for which δ is too
    large, keeps its row, with the reason under `error`.

    `kind` and `second` are those of `load`, and `digits` rounds every game first. The work runs
    on `jobs` threads, by default one a core, or on the Dask cluster of `scheduler`, an address or
    a Client. `progress` shows a bar on a terminal.

    >>> from classify import generate
    >>> certify_many(generate("zero-sum", (3, 4), count=2)).verdict.tolist()
    ['mwu-chaotic', 'mwu-chaotic']
    """
    task = Task(check_settings(delta, solver, regularizer, budget), digits, _as_they_are)
    source, parts = source_for(games, kind, second), []
    with (
        progress_bar("certifying", source.total, show=progress) as advance,
        closing(outcomes(source, task, jobs, scheduler)) as finished,
    ):
        for outcome in finished:
            parts.append(outcome.encoded)
            advance(outcome.games)
    return _frame(parts or [blank_rows(0)])


def _as_they_are(rows: Rows) -> Rows:
    return rows


def _frame(parts: Sequence[Rows]) -> pd.DataFrame:
    rows = joined(parts)
    columns: dict[str, Any] = dict(rows.arrays)
    for name in TEXTS:
        chunks = pa.chunked_array([text_array(part.texts[name]) for part in parts])
        columns[name] = _TEXT.__from_arrow__(chunks)  # type: ignore[attr-defined]
    for name, dtype in _CATEGORICAL.items():
        columns[name] = pd.Categorical.from_codes(columns[name], dtype=dtype, validate=False)
    for name in FLAGS:
        columns[name] = pd.arrays.BooleanArray(columns[name], ~rows.answered)
    return pd.DataFrame({name: columns[name] for name in COLUMNS}, copy=False)
