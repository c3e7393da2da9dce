"""Payoffs written as words, read exactly, and quickly where a float says the same."""

import re
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.numbers import (
    LARGEST,
    SMALLEST,
    Floats,
    in_range,
    parse_number,
    quoted,
    shortest_decimal,
)
from classify.games.shapes import shape_text
from classify.readers.text.files import line_at

Number = float | Fraction

# Two decimals of at most 15 digits never share a float.
SHORT_DECIMAL = 15
_CHUNK_WORDS, _CHUNK_CHARACTERS = 2**14, 2**18
_SAMPLE_WORDS = 2**10
_BLANK = re.compile(r"\s")
_FLOAT = re.compile(r"[+-]?(?:\d{1,20}(?:\.\d{0,24})?|\.\d{1,20})(e[+-]\d{1,3})?", re.ASCII)


def exact_float(word: str) -> float | None:
    """The float that stands for exactly this text, if that is quick to see."""
    if not (match := _FLOAT.fullmatch(word)):
        return None
    value = float(word)
    if len(word) <= SHORT_DECIMAL and not match[1]:
        return value
    return value if repr(value) == word and SMALLEST <= abs(value) <= LARGEST else None


def read_word(word: str) -> Number:
    """A decimal or a ratio: as a float if one stands for it, since games of floats are faster."""
    if (quick := exact_float(word)) is not None:
        return quick
    value = parse_number(word)
    return float(value) if shortest_decimal(float(value)) == value else value


def read_words(
    words: Sequence[str],
    place: Callable[[int], str],
    read: Callable[[str], Number] = read_word,
    points: bool = True,
) -> NDArray[Any]:
    """The words' values as a flat array. `place` describes a word, by its index, for errors.

    With `points`, a point is a decimal mark, and `read` is asked only of what is not a plain float.
    """
    floats, fractions = np.empty(len(words)), {}
    read = lru_cache(_CHUNK_WORDS)(read)
    for start in range(0, len(words), _CHUNK_WORDS):
        chunk = words[start : start + _CHUNK_WORDS]
        floats[start : start + len(chunk)] = _plain_floats(chunk) if points else np.nan
        for index in (start + np.flatnonzero(np.isnan(floats[start:][: len(chunk)]))).tolist():
            try:
                value = read(words[index])
            except InputError as error:
                raise InputError(f"{place(index)}: {error}") from None
            if isinstance(value, float):
                floats[index] = value
            else:
                fractions[index] = value
    if not fractions:
        return floats
    values = floats.astype(object)
    values[list(fractions)] = list(fractions.values())
    return values


def _plain_floats(words: Sequence[str]) -> Floats:
    """The floats that stand for the words exactly, with NaN where that is not quick to see."""
    # Where a few words recur, as small integers do, looking them up beats parsing each.
    if 2 * len(set(words[:_SAMPLE_WORDS])) < _SAMPLE_WORDS < len(words):
        distinct = list(set(words))
        if 4 * len(distinct) < len(words):
            known = dict(zip(distinct, _plain_floats(distinct).tolist(), strict=True))
            return np.fromiter(map(known.__getitem__, words), np.float64, len(words))
    text = "".join(words)
    try:
        if text.encode().translate(None, b"0123456789.+-eE"):
            raise ValueError
        floats = np.fromiter(map(float, words), np.float64, len(words))
    except ValueError:
        return np.full(len(words), np.nan)
    if "e" in text or "E" in text:
        floats[~in_range(floats) | (floats == 0)] = np.nan  # 1e-999 gives 0.
    if max(map(len, words)) > SHORT_DECIMAL:
        pairs = zip(words, floats.tolist(), strict=True)
        floats[[len(word) > SHORT_DECIMAL and repr(near) != word for word, near in pairs]] = np.nan
    return floats


def word_runs(text: str, start: int) -> Iterator[list[str]]:
    """The blank-separated words from `start` on, in lists that are short enough to hold."""
    while start < len(text):
        blank = _BLANK.search(text, start + _CHUNK_CHARACTERS)
        stop = blank.end() if blank else len(text)
        yield text[start:stop].split()
        start = stop


def word_place(text: str, start: int, index: int) -> str:
    """The line of the word with this index, counted from `start`."""
    word = next(islice(re.compile(r"\S+").finditer(text, start), max(index, 0), None), None)
    return line_at(text, word.start() if word else start)


def read_count(word: str, what: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", word):
        raise InputError(f"expected {what}, found {quoted(word) if word else 'the end'}")
    return int(word)


def read_payoff_list(text: str, start: int, shape: Sequence[int]) -> NDArray[Any]:
    """All of a game's payoffs, flat, from the blank-separated words from `start` on."""
    needed, found, parts = len(shape) * prod(shape), 0, []

    def place(index: int) -> str:
        return word_place(text, start, found + index)

    for words in word_runs(text, start):
        parts.append(read_words(words[: max(needed - found, 0)], place))
        found += len(words)
    if found != needed:
        raise InputError(
            f"{word_place(text, start, min(needed, found - 1))}: a {shape_text(shape)} game needs "
            f"{needed:,} payoffs; found {found:,}"
        )
    return np.concatenate(parts)
