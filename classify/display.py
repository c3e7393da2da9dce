"""How answers show themselves, at a prompt and in Jupyter."""

from collections.abc import Mapping
from enum import StrEnum
from html import escape

_LEFT = 'style="text-align: left"'


class Word(StrEnum):
    """An answer that equals its text, and prints as it."""

    def __repr__(self) -> str:
        return repr(self.value)


def record_text(title: str, fields: Mapping[str, object]) -> str:
    """For `__repr__`: a line for each field that is not None."""
    lines = (f"    {name}={value!r},\n" for name, value in fields.items() if value is not None)
    return f"{title}(\n{''.join(lines)})"


def html_card(title: str, fields: Mapping[str, object], note: str | None = None) -> str:
    """For `_repr_html_`: a table with a line for each field that is not None. All text is escaped.

    `note` goes below the table, and is the place to say what the answer does not cover.
    """
    lines = "".join(
        f"<tr><th {_LEFT}>{_text(name)}</th><td {_LEFT}>{_text(value)}</td></tr>"
        for name, value in fields.items()
        if value is not None
    )
    below = f"<p><small>{_text(note)}</small></p>" if note else ""
    # These classes stop Jupyter from reading text between dollar signs as mathematics.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><b>{_text(title)}</b></p><table>{lines}</table>{below}</div>"
    )


def _text(value: object) -> str:
    return escape(f"{value:.6g}" if isinstance(value, float) else str(value))
