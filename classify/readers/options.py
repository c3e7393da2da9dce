"""What a user says about how to read files."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from classify.errors import ClassifyWarning, OptionError, one_of

KINDS = ("zero-sum", "symmetric", "potential", "stacked", "win-rates", "win-counts", "matches")


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `load`, checked. They are the flags --as, --with, --columns and --encoding.

    `columns` may be given as one string with commas, and is kept as a tuple.
    """

    kind: str | None = None
    second: str | None = None
    columns: Sequence[str] | None = None
    encoding: str | None = None
    scores: Any = None
    unmet: str | None = None

    def __post_init__(self) -> None:
        if self.kind is not None and self.second is not None:
            raise OptionError("give --as or --with, not both: each says what B is")
        if self.kind is not None:
            object.__setattr__(self, "kind", one_of("--as", self.kind, KINDS))
        if self.second is not None:
            object.__setattr__(self, "second", os.fspath(self.second))
            if not os.path.exists(self.second) or os.path.isdir(self.second):
                raise OptionError(f"--with needs the file of B; there is no file {self.second!r}")
        if self.columns is not None:
            object.__setattr__(self, "columns", _checked_columns(self.columns, self.kind))
        if self.scores is not None:
            object.__setattr__(self, "scores", _checked_scores(self.scores))
        if self.unmet is not None:
            object.__setattr__(self, "unmet", one_of("--unmet", self.unmet, ("drop", "ratings")))
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise OptionError(
                    "--encoding must name a text encoding, such as utf-8, cp1250 or cp932; "
                    f"got {self.encoding!r}"
                ) from None


def _checked_scores(scores: Any) -> tuple[tuple[str, str], ...]:
    if isinstance(scores, str):
        scores = [part.rpartition("=")[::2] for part in scores.split(",")]
    pairs = scores.items() if isinstance(scores, Mapping) else scores
    return tuple((str(value).strip(), str(score).strip()) for value, score in pairs)


def _checked_columns(columns: object, kind: str | None) -> tuple[str, ...]:
    listed = columns.split(",") if isinstance(columns, str) else columns
    names = tuple(str(name).strip() for name in listed) if isinstance(listed, Iterable) else ()
    if kind == "matches":
        if len(names) != 3 or "" in names or names[0] == names[1]:
            raise OptionError(
                f"--columns must name a match's two sides, then its result; got {columns!r}"
            )
    elif len(names) < 4 or len(names) % 2 or "" in names:
        raise OptionError(
            "--columns must name each player's strategy, then each player's payoff, as in "
            f"row,column,u_row,u_column; got {columns!r}. For a log of matches, add --as matches"
        )
    return names


@dataclass(frozen=True)
class Request:
    """One file to be read: the options, and the name by which warnings call the file."""

    source: str
    options: ReadOptions
    notes: list[str] = field(default_factory=list)

    @property
    def kind(self) -> str | None:
        return self.options.kind

    @property
    def matrix_expected(self) -> bool:
        """Whether --as or --with says that the user has a lone matrix in mind."""
        return self.kind is not None or self.options.second is not None

    def warn(self, message: str) -> None:
        """Warn once, however many of the file's games give cause."""
        if message not in self.notes:
            self.notes.append(message)
            warnings.warn(f"{self.source}: {message}", ClassifyWarning, stacklevel=2)
