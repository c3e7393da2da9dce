"""GameTracer's .gam files."""

import re

import numpy as np

from classify.games.game import Game
from classify.games.shapes import MAX_PLAYERS, check_shape
from classify.readers.text.files import at
from classify.readers.text.payoffs import read_count, read_payoff_list


def read_gametracer(text: str) -> Game:
    words = re.finditer(r"\S+|\Z", text)
    with at("the header"):
        players = read_count((last := next(words))[0], "the number of players")
        if not 2 <= players <= MAX_PLAYERS:
            check_shape(range(players))
        shape = []
        for _ in range(players):
            shape.append(read_count((last := next(words))[0], "a strategy count"))
        check_shape(shape)
    blocks = read_payoff_list(text, last.end(), shape).reshape(players, -1)
    return Game(*(np.ascontiguousarray(block.reshape(shape, order="F")) for block in blocks))
