"""Paragraphs and labelled sections, wrapped for a terminal."""

import re
import textwrap
from collections.abc import Iterable, Iterator

# A section's entries: a short label, and its text.
Entries = Iterator[tuple[str, str]]

_WIDTH = 88


def section(title: str, entries: Iterable[tuple[str, str]]) -> str:
    return "\n".join([title, *(wrapped(text, f"  {label:12}") for label, text in entries)])


def wrapped(text: str, margin: str = "") -> str:
    """Lines that never break inside a formula."""
    joined = re.sub(" ([=≥≤+−]) ", "\xa0\\1\xa0", text)
    wrapper = textwrap.TextWrapper(_WIDTH, margin, " " * len(margin), break_on_hyphens=False)
    return wrapper.fill(joined).replace("\xa0", " ")
