"""Gambit's .nfg files, in both the payoff form and the outcome form."""

import re
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.game import Game
from classify.games.numbers import quoted
from classify.games.shapes import check_shape, shape_text
from classify.readers.text.files import line_at
from classify.readers.text.payoffs import (
    read_count,
    read_payoff_list,
    read_word,
    read_words,
    word_place,
    word_runs,
)

_STRING = r'"(?:[^"\\]++|\\(?s:.))*+"'
_TOKEN = re.compile(rf'\s*+({_STRING}|[{{}},"]|[^\s{{}},"]*)')
_CHUNK_WORDS = 2**14


class _Tokens:
    """A cursor over strings, braces, commas and words. `next` is empty at the end."""

    def __init__(self, text: str) -> None:
        self.text, self.next = text, ""
        self.start = self._taken = self._end = 0
        self.take()

    def take(self) -> str:
        match = _TOKEN.match(self.text, self._end)
        assert match is not None  # The pattern matches the empty string.
        token, self._taken = self.next, self.start
        self.next, self.start, self._end = match[1], match.start(1), match.end()
        return token

    def jump(self, offset: int) -> None:
        self.start = self._end = offset
        self.take()

    def skip(self, token: str) -> bool:
        return self.next == token and bool(self.take())

    def expect(self, pattern: str, what: str) -> str:
        token = self.take()
        if token == '"':
            raise InputError("a quoted string is never closed")
        if not re.fullmatch(pattern, token, re.IGNORECASE | re.DOTALL):
            raise InputError(f"expected {what}, found {quoted(token) if token else 'the end'}")
        return token

    def string(self, what: str) -> str:
        return re.sub(r'\\([\\"])', r"\1", self.expect('".*"', f"{what} in quotes")[1:-1])

    def strings(self, what: str) -> list[str]:
        self.expect("{", f"'{{' before {what}")
        found = []
        while not self.skip("}"):
            found.append(self.string(what))
        return found

    def place(self) -> str:
        """The line of the token last taken."""
        return line_at(self.text, self._taken)


def is_nfg(head: str) -> bool:
    return bool(re.match(r"\s*NFG\s+\d", head, re.IGNORECASE))


def read_nfg(text: str) -> Game:
    tokens = _Tokens(text)
    try:
        title, shape, labels = _header(tokens)
        outcomes = _outcomes(tokens, len(shape)) if tokens.skip("{") else None
    except InputError as error:
        raise InputError(f"{tokens.place()}: {error}") from None
    if outcomes is None:
        values = read_payoff_list(text, tokens.start, shape)
    else:
        values = outcomes[_chosen(text, tokens.start, shape, len(outcomes))].ravel()
    # The players vary fastest, then player 1's strategy.
    payoffs = values.reshape((len(shape), *shape), order="F")
    return Game(*payoffs, name=title.strip() or None, labels=labels)


def _header(tokens: _Tokens) -> tuple[str, list[int], list[list[str]] | None]:
    for pattern in ("NFG", "1", "[RD]"):
        tokens.expect(pattern, "'NFG 1 R' or 'NFG 1 D'")
    title = tokens.string("the title")
    players = len(tokens.strings("the players' names"))
    tokens.expect("{", "'{' before the strategies")
    named = tokens.next == "{"
    shape, labels = [], []
    while not tokens.skip("}"):
        if named:
            labels.append(tokens.strings("the strategies' names"))
        shape.append(len(labels[-1]) if named else read_count(tokens.take(), "a strategy count"))
    if len(shape) != players:
        raise InputError(f"there are {players} players, but strategies for {len(shape)}")
    check_shape(shape)
    if tokens.next.startswith('"'):
        tokens.string("the comment")
    return title, shape, labels or None


def _outcomes(tokens: _Tokens, players: int) -> NDArray[Any]:
    """The payoffs of each outcome, shaped (count, players). Outcome 0 pays nothing."""
    payoff = r'([^\s{},"]++)\s*+,?+\s*+'
    pattern = re.compile(rf"\s*+\{{\s*+{_STRING}\s*+{payoff * players}\}}")
    parts, text = [np.zeros(players)], tokens.text
    while not tokens.skip("}"):
        words: list[str] = []
        end = tokens.start
        while len(words) < _CHUNK_WORDS and (match := pattern.match(text, end)):
            words += match.groups()
            end = match.end()
        try:
            parts.append(read_words(words, str))
        except InputError:
            end = tokens.start
        if end > tokens.start:
            tokens.jump(end)
        else:
            # Token by token, which is slow but stops at the very place of the fault.
            while True:
                _check_outcome(tokens, players)
    return np.concatenate(parts).reshape(-1, players)


def _chosen(text: str, start: int, shape: list[int], outcomes: int) -> NDArray[Any]:
    """The number of each profile's outcome."""
    parts, found = [np.zeros(0, np.int64)], 0
    for words in filter(None, word_runs(text, start)):
        digits = "".join(words)
        plain = digits.isascii() and digits.isdigit() and max(map(len, words)) < 18
        if plain:
            parts.append(np.fromiter(map(int, words), np.int64, len(words)))
        for index, word in enumerate([] if plain and parts[-1].max() < outcomes else words, found):
            if not re.fullmatch("[0-9]{1,17}", word) or int(word) >= outcomes:
                raise InputError(
                    f"{word_place(text, start, index)}: there is no outcome {word[:40]}: the list "
                    f"has {outcomes - 1}"
                )
        found += len(words)
    if found != prod(shape):
        raise InputError(
            f"a {shape_text(shape)} game needs {prod(shape):,} outcome numbers; found {found:,}"
        )
    return np.concatenate(parts)


def _check_outcome(tokens: _Tokens, players: int) -> None:
    tokens.expect("{", "'{' before an outcome")
    tokens.string("the outcome's name")
    payoffs = []
    while not tokens.skip("}"):
        payoffs.append(read_word(tokens.expect(".+", "a payoff")))
        tokens.skip(",")
    if len(payoffs) != players:
        raise InputError(f"an outcome needs {players} payoffs; this one has {len(payoffs)}")
