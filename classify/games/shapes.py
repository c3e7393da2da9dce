"""Shapes of games, and their limits."""

import re
from collections.abc import Sequence
from math import prod

from classify.errors import InputError, OptionError, whole_number

MAX_STRATEGIES = 5000
MAX_PAYOFFS = 2**26
# A payoff tensor has an axis a player, and parts of NumPy stop at 32 axes.
MAX_PLAYERS = 30


def shape_text(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def check_shape(shape: Sequence[int]) -> None:
    """Refuse strategy counts beyond the limits. Call it before allocating anything."""
    if not 2 <= len(shape) <= MAX_PLAYERS:
        raise InputError(f"a game needs 2 to {MAX_PLAYERS} players; this one has {len(shape):,}")
    if min(shape) < 1:
        raise InputError(f"every player needs a strategy; the shape is {shape_text(shape)}")
    if max(shape) > MAX_STRATEGIES:
        raise InputError(
            f"a player has {max(shape):,} strategies, and the limit is {MAX_STRATEGIES:,}"
        )
    if len(shape) * prod(shape) > MAX_PAYOFFS:
        raise InputError(
            f"a {shape_text(shape)} game has {len(shape) * prod(shape):,} payoffs, "
            f"and the limit is {MAX_PAYOFFS:,}"
        )


def parse_shape(shape: str | Sequence[int]) -> tuple[int, ...]:
    """A shape that a user asked for, as `"5x5"` or `(5, 5)`."""
    if isinstance(shape, str):
        if "," in shape and re.search("[xX×]", shape):
            raise OptionError(f"give one shape at a time, such as 5x5 or 2x3x2; got {shape!r}")
        words = re.split(r"\s*[x×,]\s*", shape.strip().lower())
        if len(words) < 2 or not all(re.fullmatch("[0-9]{1,9}", word) for word in words):
            raise OptionError(f"a shape looks like 5x5 or 2x3x2; got {shape!r}")
        shape = [int(word) for word in words]
    if not hasattr(shape, "__iter__"):
        raise OptionError(f"a shape has one count a player, such as (5, 5); got {shape!r}")
    counts = tuple(whole_number("a strategy count", count, least=1) for count in shape)
    try:
        check_shape(counts)
    except InputError as error:
        raise OptionError(str(error)) from None
    return counts
