"""The payment test: C ≥ level on a cell, although a few coefficients are below that level.

Such a coefficient is a *debt*. By the AM–GM inequality, two coefficients above the level can pay
for one whose monomial is the geometric mean of theirs. Each debt has a weight, and every *payer*
splits its surplus among the debts that draw on it in proportion to their weights.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper
from classify.games.numbers import Array, Floats
from classify.verdict.bernstein import pair_number
from classify.verdict.cells import Path, coefficient

_MOST_ROUNDS = 12
# Weights are whole numbers up to this, so that their sums are exact and a certificate is short.
_LARGEST_WEIGHT = 2.0**30
# Covers the dozen roundings in a debt's cover, and the checker's rounding down of square roots.
_RESERVE = 1 + 1e-9
_NOBODY = -1
# The rows of `Ledger.debts`. A weight is 0 for a coefficient that is not below the level.
VALUE, WEIGHT, _COVER = range(3)
# The rows of `Ledger.payers`. A load is the sum of the weights that draw on the payer.
_KEY, _PAYER_VALUE, _LOAD = range(3)


class Ledger(NamedTuple):
    """The lowest coefficients of a cell, and their payers."""

    places: Array  # (a, b, c, d) of each low coefficient, then of the worst.
    debts: Floats
    slots: Array  # For each low coefficient, where its four pairs of payers are in `payers`.
    payers: Floats  # A hash table, since several debts may draw on one payer.


def empty_ledger(n: int, m: int) -> Ledger:
    """With more low coefficients than about one a payoff, the test costs much and seldom passes."""
    debts = n * m + 32
    return Ledger(
        np.zeros((debts + 1, 4), np.int64),
        np.empty((3, debts)),
        np.empty((debts, 4, 2), np.int64),
        np.empty((3, _table_size(debts))),
    )


@helper
def _table_size(debts: int) -> int:
    return 16 * debts + 1


@helper
def keep_debts(ledger: Ledger, count: int, level: float) -> int:
    """Drop the low coefficients that are not below a level, and count the rest."""
    kept = 0
    for debt in range(count):
        if ledger.debts[VALUE, debt] < level:
            ledger.debts[VALUE, kept] = ledger.debts[VALUE, debt]
            for entry in range(4):
                ledger.places[kept, entry] = ledger.places[debt, entry]
            kept += 1
    return kept


@helper
def find_payers(planes: Floats, pair_terms: Floats, path: Path, ledger: Ledger, count: int) -> None:
    """Enter the payers of the first `count` low coefficients in the ledger, with their values."""
    size, keys = _table_size(count), ledger.payers[_KEY]
    for slot in range(size):
        keys[slot] = _NOBODY
    for debt in range(count):
        row = ledger.places[debt]
        a, b, c, d = row[0], row[1], row[2], row[3]
        candidates = (
            ((a, a, c, d), (b, b, c, d)),
            ((a, b, c, c), (a, b, d, d)),
            ((a, a, c, c), (b, b, d, d)),
            ((a, a, d, d), (b, b, c, c)),
        )
        for pair in range(4):
            ledger.slots[debt, pair, 0] = _NOBODY
            for side in range(2 if (a != b or pair == 1) and (c != d or pair == 0) else 0):
                place = candidates[pair][side]
                rows, columns = pair_number(place[0], place[1]), pair_number(place[2], place[3])
                key = columns * len(pair_terms) + rows
                slot = key * 7919 % size
                while keys[slot] != key and keys[slot] != _NOBODY:
                    slot = (slot + 1) % size
                if keys[slot] == _NOBODY:
                    keys[slot] = key
                    ledger.payers[_PAYER_VALUE, slot] = coefficient(planes, pair_terms, path, place)
                ledger.slots[debt, pair, side] = slot


@helper
def _cover(ledger: Ledger, debt: int, level: float, shared: bool) -> Any:
    """What a debt is paid over what it owes: by its weight if `shared`, or else as if alone."""
    paid, weight = 0.0, ledger.debts[WEIGHT, debt]
    for pair in range(4):
        if ledger.slots[debt, pair, 0] != _NOBODY:
            # The last two pairs are values of C, whose monomials occur half as often.
            payment = 1.0 if pair < 2 else 0.5
            for slot in ledger.slots[debt, pair]:
                surplus = max(ledger.payers[_PAYER_VALUE, slot] - level, 0.0)
                share = weight / ledger.payers[_LOAD, slot] if shared else 1.0
                payment *= math.sqrt(surplus * share)
            paid += payment
    return paid / (level - ledger.debts[VALUE, debt])


@helper
def pays(ledger: Ledger, count: int, level: float) -> bool:
    """Whether the debts below `level` can all be paid. If so, the ledger's weights show how.

    If not, the last of the ledger's places is the debt that fared worst.
    """
    weights, covers, loads = ledger.debts[WEIGHT], ledger.debts[_COVER], ledger.payers[_LOAD]
    for debt in range(count):
        weights[debt] = ledger.debts[VALUE, debt] < level
    # Round 0 asks whether each debt could be paid if it were alone, and gives the first weights.
    for turn in range(_MOST_ROUNDS + 1):
        worst, largest = math.inf, 0.0
        for debt in range(count):
            if weights[debt] > 0:
                covers[debt] = min(_cover(ledger, debt, level, turn > 0), _LARGEST_WEIGHT)
                if covers[debt] < worst:
                    worst = covers[debt]
                    # Later rounds even out the covers, and so hide where the trouble is.
                    for entry in range(4 if turn <= 1 else 0):
                        ledger.places[-1, entry] = ledger.places[debt, entry]
                largest = max(largest, weights[debt] / covers[debt])
        if turn == 0 and worst < _RESERVE:
            return False
        if turn > 0 and worst >= _RESERVE:
            return True
        for slot in range(_table_size(count)):
            loads[slot] = 0.0
        # A debt that was paid too little gets a greater weight.
        for debt in range(count):
            if weights[debt] > 0:
                weights[debt] = np.ceil(weights[debt] / covers[debt] / largest * _LARGEST_WEIGHT)
                for pair in range(4):
                    for side in range(0 if ledger.slots[debt, pair, 0] == _NOBODY else 2):
                        loads[ledger.slots[debt, pair, side]] += weights[debt]
    return False


@helper
def record_debts(ledger: Ledger, count: int, debts: Array, start: int) -> int:
    """Copy the debts and their weights to `debts`, as far as it goes, and count them."""
    end = start
    for debt in range(count):
        if ledger.debts[WEIGHT, debt] > 0:
            row = debts[min(end, len(debts) - 1)]
            for entry in range(4):
                row[entry] = ledger.places[debt, entry]
            row[4] = ledger.debts[WEIGHT, debt]
            end += 1
    return end - start
