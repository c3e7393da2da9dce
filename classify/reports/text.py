"""Text for a terminal: tables and paragraphs, and numbers, strategies and outlooks in words."""

import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Context
from fractions import Fraction
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from classify.games.graphical import AnyGame
    from classify.outlook.proven_outlook import OutlookResult

# The paragraphs of an explanation: a short label, and its text.
Entries = Iterator[tuple[str, str]]

_WIDTH, _MARGIN = 80, 12
_MOST_NAMED_PLAYERS, _MOST_NAMED_STRATEGIES = 6, 8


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


def labelled(entries: Iterable[tuple[str, str]]) -> str:
    """Each text beside its label, which is not repeated. No line breaks inside a formula."""
    lines, last = [], None
    for label, text in entries:
        joined = re.sub(" ([=≥≤>+−]) ", "\xa0\\1\xa0", printable(text))
        first = ("" if label == last else label).ljust(_MARGIN)
        wrapper = textwrap.TextWrapper(_WIDTH, first, " " * _MARGIN, break_on_hyphens=False)
        lines.append(wrapper.fill(joined).replace("\xa0", " "))
        last = label
    return "\n".join(lines)


def about(value: Fraction | float, digits: int = 4, rounding: str = ROUND_HALF_EVEN) -> str:
    """A number to a few digits, however large or small."""
    if abs(value) == math.inf:
        return "−∞" if value < 0 else "∞"
    rounded = Context(digits, rounding).divide(*value.as_integer_ratio()).normalize()
    text = f"{rounded:f}" if -5 < rounded.adjusted() < 6 else f"{rounded:e}"
    return f"−{text[1:]}" if value < 0 else text


def at_least(value: Fraction | float) -> str:
    """A lower bound, rounded to its safe side."""
    return about(value, rounding=ROUND_FLOOR)


def percent(share: float, least_digits: int = 0) -> str:
    """With enough digits that only none is 0%, and only all is 100%."""
    digits = max(least_digits, math.ceil(-math.log10(min(share, 1 - share) or 1)) - 2)
    return f"{share:.{digits}%}"


def capital(text: str) -> str:
    return text[0].upper() + text[1:]


def listed(items: Iterable[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def player_name(game: "AnyGame", player: int) -> str:
    # The command imports this file at once, and should not wait for the learning rules.
    from classify.dynamics.run import player_number

    return f"player {player_number(game, player)}"


def strategy_text(game: "AnyGame", player: int, strategy: int) -> str:
    """A strategy's label in quotes, or its number, counted from 1."""
    label = game.labels[player][strategy] if game.labels else ""
    return f'"{label}"' if label else str(strategy + 1)


def claim_text(found: "OutlookResult") -> str:
    """What is proven, as the rest of a sentence whose subject is the rule."""
    game, profile = found.game, "each player keeps to one strategy"
    if "{profile}" in found.claim and game.players <= _MOST_NAMED_PLAYERS:
        names = [strategy_text(game, i, x.index(1)) for i, x in enumerate(found.equilibria[0])]
        profile = listed(f"{player_name(game, i)} uses strategy {x}" for i, x in enumerate(names))
        if len(set(names)) == 1:
            profile = f"{'both' if game.players == 2 else 'all'} players use strategy {names[0]}"
    return found.claim.format(limit=at_least(found.step_limit or 0), profile=profile)


def core_text(found: "OutlookResult") -> str:
    """Which strategies outlast elimination, and whether the others die out under this rule."""
    game, kept = found.game, sum(map(len, found.survivors))
    unfinished = "" if found.core_is_complete else " The budget ran out, so more may be dominated."
    text = f"Removing strictly dominated strategies leaves {kept:,} of the {sum(game.shape):,}"
    if kept == sum(game.shape):
        text = f"No strategy was found to be strictly dominated.{unfinished}"
    else:
        if game.players <= _MOST_NAMED_PLAYERS and max(found.core.shape) <= _MOST_NAMED_STRATEGIES:
            for i, own in enumerate(found.survivors):
                names = listed(strategy_text(game, i, each) for each in own)
                noun = "strategy" if len(own) == 1 else "strategies"
                text += f"{';' if i else ':'} {player_name(game, i)} keeps {noun} {names}"
        text += f".{unfinished} {found.core_caveat or 'The others die out.'}"
    if found.core_verdict_applies and kept > game.players:
        text += (
            f" At its default δ, the game that is left is {found.core_verdict}. That is about "
            "small steps inside one region, and not about how play ends."
        )
    return text
