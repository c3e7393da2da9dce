"""From lines that each give a strategy profile to places in a payoff tensor."""

import re
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.errors import InputError
from classify.games.numbers import quoted
from classify.games.shapes import check_shape
from classify.readers.long.columns import Column

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}")


class Strategies:
    """One player's strategies in each of many games, whose lines are sorted by game.

    A game's strategies are in numeric order if all are whole numbers, else in order of appearance.
    `counts` says how many each game has, and `chosen` which of them each line plays.
    """

    def __init__(self, games: NDArray[Any], column: Column) -> None:
        self._cells = cells = column.cells
        pairs, first_lines, inverse = np.unique(
            games * len(cells) + column.codes, return_index=True, return_inverse=True
        )
        # From here on, arrays have an entry for each strategy of each game.
        owners, codes = np.divmod(pairs, len(cells))
        self.counts = np.bincount(owners)
        self._starts = np.cumsum(self.counts) - self.counts
        numbers = np.array([float(c) if _WHOLE_NUMBER.fullmatch(c) else np.nan for c in cells])
        worded = np.logical_or.reduceat(np.isnan(numbers[codes]), self._starts)
        order = np.lexsort((np.where(worded[owners], first_lines, numbers[codes]), owners))
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - self._starts[owners]
        self._codes, self.chosen = codes[order], ranks[inverse]

    def labels(self, game: int) -> list[str]:
        codes = self._codes[self._starts[game] :][: self.counts[game]]
        return [self._cells[code] for code in codes.tolist()]

    def repeats(self) -> NDArray[np.bool_]:
        """Whether each game has the strategies of the game before it."""
        before = np.arange(len(self._codes)) - np.repeat(self.counts, self.counts)
        same = np.logical_and.reduceat(self._codes == self._codes[before], self._starts)
        repeated: NDArray[np.bool_] = same & (np.diff(self.counts, prepend=0) == 0)
        return repeated


def places(
    games: NDArray[Any], starts: NDArray[Any], sides: Sequence[Strategies]
) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Each line's place once its game's profiles are in order, and which games have each once."""
    sizes = np.prod([side.counts for side in sides], axis=0, dtype=np.float64)
    fits = sizes == np.diff(starts)
    offsets = np.zeros(len(games), dtype=np.int64)
    for side in sides:
        offsets = offsets * side.counts[games] + side.chosen
    slots = np.where(fits[games], starts[games] + offsets, np.arange(len(games)))
    once = np.bincount(slots, minlength=len(games)) == 1
    return slots, fits & np.logical_and.reduceat(once, starts[:-1])


def profile_text(strategies: Sequence[object]) -> str:
    return f"the profile ({', '.join(str(each)[:40] for each in strategies)})"


def arrange(
    profiles: NDArray[Any], payoffs: NDArray[Any], labels: Sequence[Sequence[object]]
) -> NDArray[Any]:
    """One game's tensors, from profiles and payoffs that are both shaped (lines, players)."""
    shape = [len(names) for names in labels]
    check_shape(shape)

    def named(slot: Any) -> str:
        profile = np.unravel_index(slot, shape)
        return profile_text([names[index] for names, index in zip(labels, profile, strict=True)])

    slots = np.ravel_multi_index(tuple(profiles.T), shape)
    order = np.argsort(slots)
    slots = slots[order]
    if len(repeated := slots[1:][slots[1:] == slots[:-1]]):
        raise InputError(f"{named(repeated[0])} is repeated")
    if len(slots) < prod(shape):
        missing = np.count_nonzero(slots == np.arange(len(slots)))
        known = " by ".join(quoted(list(names)) for names in labels)
        raise InputError(f"{named(missing)} is missing, of {known}")
    return payoffs[order].T.reshape(len(shape), *shape)
