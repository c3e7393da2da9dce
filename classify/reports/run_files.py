"""Writing a run's record as a table."""

import json
import math
from pathlib import Path

from classify.dynamics.run import Run
from classify.errors import OptionError
from classify.files import PathLike, atomic

_FORMAT_VERSION = 1


def run_format(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".jsonl", ".parquet"):
        raise OptionError(f"cannot write {path}: its name must end in .csv, .jsonl or .parquet")
    return suffix


def write_run(run: Run, path: PathLike) -> None:
    """Write `run.to_frame()` in the format that the suffix names, with every digit."""
    suffix, table = run_format(path), run.to_frame().assign(format_version=_FORMAT_VERSION)
    with atomic(path) as draft:
        if suffix == ".csv":
            table.to_csv(draft, index=False, lineterminator="\n")
        elif suffix == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            names = list(table.columns)
            with draft.open("w", encoding="utf-8") as file:
                for row in table.itertuples(index=False, name=None):
                    # JSON has no −∞, the log-volume after a singular step.
                    values = (value if math.isfinite(value) else None for value in row)
                    print(json.dumps(dict(zip(names, values, strict=True))), file=file)
