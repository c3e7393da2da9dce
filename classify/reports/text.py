"""Text for a terminal."""

from collections.abc import Iterator, Sequence


def printable(text: str) -> str:
    """The text on one line, with control characters escaped so that a terminal obeys none."""
    return "".join(
        letter if letter.isprintable() else letter.encode("unicode_escape").decode()
        for letter in text
    )


def counted(count: int, noun: str = "game") -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def aligned(table: Sequence[Sequence[str]]) -> Iterator[str]:
    """The lines of a plain table. Rich measures the cells; its own tables are far slower."""
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    return ("  ".join(map(set_cell_size, line, widths)).rstrip() for line in table)
