"""What a reader knows besides a file's content."""

import warnings
from dataclasses import dataclass

from classify.errors import ClassifyWarning


@dataclass(frozen=True)
class Request:
    """What the user said of a file: its name, `--as`, and whether `--as` or `--with` was given."""

    source: str
    kind: str | None
    matrix_expected: bool

    def warn(self, message: str) -> None:
        warnings.warn(f"{self.source}: {message}", ClassifyWarning, stacklevel=2)
