"""The input of lrsnash: `n m`, then A, then B."""

import re

from classify.games.game import Game
from classify.games.shapes import check_shape
from classify.readers.options import Request
from classify.readers.text.files import at
from classify.readers.text.payoffs import read_payoff_list, word_runs

_HEADER = re.compile(r"\s*+([1-9][0-9]{0,17})[^\S\n]++([1-9][0-9]{0,17})[^\S\n]*+\n")
_REMARK = re.compile(r"(?<!\S)(?![-+−]?\.?\d)\S")


def read_lrsnash(text: str, request: Request) -> Game | None:
    """The game, or None if the text is not laid out for lrsnash.

    A matrix of two columns can start with two counts by chance. With no blank line to set them
    apart, it is a matrix if the user gave --as or --with.
    """
    if not (header := _HEADER.match(text)):
        return None
    shape = int(header[1]), int(header[2])
    text = _without_remarks(text, header.end(), 2 * shape[0] * shape[1])
    widths = [len(line.split()) for line in text[header.end() :].rstrip().split("\n")]
    double_spaced = len(widths) > 2 and not any(widths[::2])
    set_apart = widths[0] == 0 and not double_spaced
    fits = sum(widths) == 2 * shape[0] * shape[1]
    if not set_apart:
        two_columns = set(widths) <= {0, 2}
        if two_columns and fits and request.matrix_expected:
            request.warn("read as one matrix; for lrsnash input, put a blank line after the counts")
            return None
        if two_columns and not fits:
            return None
        if not fits and set(widths) - {0} != {shape[1]}:
            return None
    with at("the counts on the first line"):
        check_shape(shape)
    return Game(*read_payoff_list(text, header.end(), shape).reshape(2, *shape))


def _without_remarks(text: str, start: int, needed: int) -> str:
    """lrsnash stops reading after B. More numbers there are kept, since they suggest a slip."""
    if remark := _REMARK.search(text, start):
        # A remark may start its line with a number.
        for end in (remark.start(), text.rfind("\n", 0, remark.start())):
            if sum(map(len, word_runs(text[:end], start))) == needed:
                return text[:end]
    return text
