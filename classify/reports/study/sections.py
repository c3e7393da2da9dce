"""The parts that a study's report is made of."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Cell(NamedTuple):
    """A table's cell: a label, or a number with its interval and how it was estimated."""

    text: str
    interval: str = ""
    method: str = ""


class Table(NamedTuple):
    caption: str
    headings: list[str]
    rows: list[list[Cell]]


class Picture(NamedTuple):
    """`name` is that of the figure's files, without a suffix."""

    name: str
    caption: str
    figure: "Figure"


class Finding(NamedTuple):
    headline: str
    sentences: list[str]


class Section(NamedTuple):
    title: str
    paragraphs: list[str]
    findings: list[str]
    tables: list[Table]
    picture: Picture | None = None
