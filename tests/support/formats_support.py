"""What the tests of the file readers share."""

import warnings
from fractions import Fraction

import numpy as np

from classify import ClassifyWarning
from classify.readers.kinds import ReadOptions
from classify.readers.loading import read_entries

# One game, not square and without ties, which the tests write in every format.
A = [["1.5", "-2.25", "1200"], ["0.125", "4", "-6.5"]]
B = [["7", "0.1", "-3"], ["9", "11", "2.75"]]
FLOATS = np.array([A, B], dtype=float)
LABELS = (("Up", "Café"), ("Left", "Centre", "Right"))


def exactly(values):
    """Nested lists of Fractions, from numbers or their text."""
    if isinstance(values, list | tuple | np.ndarray):
        return [exactly(value) for value in values]
    return Fraction(str(values))


def payoffs(game):
    return game.exact_payoffs.tolist()


def saved(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def heard(path, kind=None, **options):
    """A file's entries and the warnings that reading it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ClassifyWarning)
        entries = list(read_entries(path, ReadOptions(kind, **options)))
    return entries, [str(warning.message) for warning in caught]


def padded(text, size=2**20):
    """A comma-separated table with a column of filler, which makes it as large as a long log."""
    lines = text.splitlines()
    filler = "x" * min(size // len(lines), 100_000)
    return "".join(f"{filler if index else 'filler'},{line}\n" for index, line in enumerate(lines))
