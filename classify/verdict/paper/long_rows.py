"""Exact comparisons within differences of rows, for integers too long for a machine word.

Ties among long floats leave most pairs of rows to exact arithmetic. Split into limbs, whole groups
of pairs go through NumPy at once.
"""

from collections.abc import Iterator

import numpy as np

from classify.games.numbers import Array, Exacts
from classify.verdict.rounding import largest_entry

_BITS = 60
_MASK = 2**_BITS - 1
_GROUP_ENTRIES = 2**18


def _limbs(integers: Exacts) -> Array:
    """Digits along a new first axis, lowest first. Only the highest has a sign."""
    top = largest_entry(integers).bit_length() // _BITS
    digits = [(integers >> _BITS * place) & _MASK for place in range(top)]
    return np.array([*digits, integers >> _BITS * top], np.int64)


def _carried(limbs: Array) -> Array:
    """After a subtraction, restore the form in which numbers compare digit by digit."""
    for place in range(len(limbs) - 1):
        limbs[place + 1] += limbs[place] >> _BITS
        limbs[place] &= _MASK
    return limbs


def _differences(game: Exacts, pairs: Array) -> Iterator[tuple[Array, list[Array]]]:
    """Groups of pairs, each with both matrices' differences as (limbs, pairs, columns)."""
    matrices = [_limbs(each) for each in game] if len(pairs) else []
    step = max(1, _GROUP_ENTRIES // game.shape[2])
    for start in range(0, len(pairs), step):
        group = pairs[start : start + step]
        yield group, [_carried(each[:, group[:, 0]] - each[:, group[:, 1]]) for each in matrices]


def first_disorder(game: Exacts, pairs: Array) -> tuple[int, int] | None:
    """The first of these pairs of rows whose two differences are not in the same order."""
    for group, (a, b) in _differences(game, pairs):
        order = np.lexsort((*b, *a))[None]
        falls = (_carried(np.diff(np.take_along_axis(b, order, 2)))[-1] < 0).any(axis=1)
        if falls.any():
            j, other = group[falls.argmax()].tolist()
            return j, other
    return None


def _place_of_greatest(limbs: Array) -> Array:
    leading = np.ones(limbs.shape[1:], np.bool_)
    for limb in limbs[::-1]:
        digits = np.where(leading, limb, np.iinfo(np.int64).min)
        leading = digits == digits.max(axis=1, keepdims=True)
    places: Array = leading.argmax(axis=1)
    return places


def widest_pair(game: Exacts, pairs: Array) -> tuple[int, int]:
    """The pair of rows on which the lesser of the two matrices' spreads is greatest."""
    margins = []
    for group, differences in _differences(game, pairs):
        (rows, others), spreads = group.T, []
        for matrix, limbs in zip(game, differences, strict=True):
            high, low = _place_of_greatest(limbs), _place_of_greatest(-limbs)
            spreads.append(
                matrix[rows, high] - matrix[others, high] - matrix[rows, low] + matrix[others, low]
            )
        margins.append(np.minimum(*spreads))
    j, other = pairs[np.concatenate(margins).argmax()].tolist()
    return j, other
