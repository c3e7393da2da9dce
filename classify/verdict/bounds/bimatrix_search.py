"""Branch and bound on a bimatrix game, with the payment test in every cell.

No coefficient is stored, and a cell is only its list of halvings, so the search needs no stack.
Games here have n ≤ m.

FTRL's weights fill a simplex with hollow sides. A *curved* search follows those sides: it lifts
each new vertex towards the centre until it meets them. docs/mathematics.md shows that the cells,
each with the centre as one more vertex, still cover the weights.
"""

import math
from typing import NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel_without_allocation, read_only
from classify.games.numbers import Array, Floats
from classify.verdict.bounds.bernstein import MAX_DEPTH, pair_counts
from classify.verdict.bounds.cells import (
    A,
    B,
    Path,
    Tables,
    coefficient_error,
    collect_below,
    empty_tables,
    prepare,
)
from classify.verdict.bounds.costs import most_cells
from classify.verdict.bounds.faces import (
    STRAIGHT,
    Curve,
    choose_halving,
    fill_face,
    largest_lift,
    lowest_on_face,
    set_point,
    vertex_range,
)
from classify.verdict.bounds.payments import (
    VALUE,
    WEIGHT,
    Ledger,
    empty_ledger,
    find_payers,
    keep_debts,
    pays,
)
from classify.verdict.bounds.subdivision import BOTH_SIGNS, EXHAUSTED, LEAF, PROVEN, STUCK
from classify.verdict.rounding import DIFFERENCE_ERROR

# The bound aimed at, as a share of the least value of C seen so far: while half of the budget is
# left, and after that. A cell that falls short is halved.
_AIM, _LAST_RESORT = 2.0**-5, 2.0**-20
# Payment is tried at these higher shares too, unless the least coefficient is above the second.
_HIGH_SHARES = (2.0**-1, 2.0**-3)
_MOST_DEBTS = 2**20
# The column, after a halving's four, that says which half is being searched.
_IN_SECOND_HALF = 4


class Searches(NamedTuple):
    """How each game's search ended. `tree`, `debts` and `point` are kept for a lone game only."""

    status: Array
    bounds: Floats  # On sign·C where the status is PROVEN, and otherwise 0.
    cells: Array
    debt_counts: Array
    tree: Array  # In preorder: a halving, or LEAF and the number of the leaf's debts.
    debts: Array  # The leaves' debts in order, as (a, b, c, d, weight).
    point: Floats  # The lowest point of the last cell: a row of weights on corners a player.


@helper
def _load(payoffs: Floats, sign: float, planes: Floats) -> tuple[float, float]:
    """Put a game in the planes. Returns the coefficients' error, and the scale of C.

    Less its first row and column, a game has the same C and no offset to cost precision.
    """
    _, n, m = payoffs.shape
    first_peak = second_peak = first_size = second_size = 0.0
    for j in range(n):
        for k in range(m):
            first = (payoffs[0, j, k] - payoffs[0, j, 0]) - (payoffs[0, 0, k] - payoffs[0, 0, 0])
            second = (payoffs[1, j, k] - payoffs[1, j, 0]) - (payoffs[1, 0, k] - payoffs[1, 0, 0])
            planes[A, j, k], planes[B, j, k] = first, sign * second
            first_peak, second_peak = max(first_peak, abs(first)), max(second_peak, abs(second))
            first_size = max(first_size, abs(payoffs[0, j, k]))
            second_size = max(second_size, abs(payoffs[1, j, k]))
    errors = DIFFERENCE_ERROR * first_size, DIFFERENCE_ERROR * second_size
    return coefficient_error(n, m, (first_peak, second_peak), errors), first_peak * second_peak


@helper
def _paid_level(ledger: Ledger, count: int, least: float, aim: float, lowest: float) -> float:
    """The highest level tried, above `least`, at which the debts are paid; or else `least`."""
    # The aim comes first, to give up early, and again last, if no higher level is paid.
    for turn, level in enumerate((aim, _HIGH_SHARES[0] * lowest, _HIGH_SHARES[1] * lowest, aim)):
        if least < level and aim <= level:
            paid = pays(ledger, count, level)
            if paid and turn > 0:
                return level
            if not paid and turn == 0:
                break
    return least


@helper
def _record_debts(ledger: Ledger, count: int, debts: Array, start: int) -> int:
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


@helper
def _next_cell(halvings: Array, depth: int) -> int:
    """Move to the nearest second half that is still to do. Returns its depth, or 0 for none."""
    while depth > 0 and halvings[depth - 1, _IN_SECOND_HALF]:
        depth -= 1
    if depth > 0:
        halving = halvings[depth - 1]
        halving[1], halving[2], halving[_IN_SECOND_HALF] = halving[2], halving[1], 1
    return depth


@kernel_without_allocation
def _search_bimatrix_games(
    stack: Floats,
    signs: Floats,
    allowed_cells: int,
    last_cell: int,
    curve: Curve,
    root: Path,
    tables: Tables,
    face: Floats,
    ledger: Ledger,
    out: Searches,
) -> None:
    planes, pair_terms = tables[0], tables[1]
    strategies, vertices, floors, halvings, _ = root
    places, values, worst = ledger.places, ledger.debts[VALUE], ledger.places[-1]
    for index in range(len(stack)):
        noise, scale = _load(stack[index], signs[index], planes)
        refuting = -2 * noise - curve.slack * scale
        depth, cells, debts, bound, lowest, status = 0, 0, 0, math.inf, math.inf, EXHAUSTED
        while status == EXHAUSTED and cells < last_cell:
            path = Path(strategies, vertices, floors, halvings, depth)
            node = out.tree[min(cells, len(out.tree) - 1)]
            cells += 1
            prepare(planes, pair_terms, path)
            low, high, a, c = vertex_range(planes, path)
            if low <= 2 * noise:
                set_point(path, (a, a, c, c), (0.0, 0.0), out.point)
                status = BOTH_SIGNS if low <= refuting and (depth or high > -refuting) else STUCK
                break
            lowest = min(lowest, low)
            count, least = collect_below(lowest, tables, path, places, values)
            node[0], node[1], aim = LEAF, 0, 2 * noise
            if least <= max(_HIGH_SHARES[1] * lowest, aim):
                fill_face(planes, pair_terms, path, worst, face)
                low, s, t = lowest_on_face(face)
                if len(stack) == 1:
                    set_point(path, (worst[0], worst[1], worst[2], worst[3]), (s, t), out.point)
                if low <= refuting and curve.root == 1:
                    status = BOTH_SIGNS
                    break
                lowest = min(lowest, low) if low > 2 * noise else lowest
                aim = max(aim, lowest * (_AIM if 2 * cells < allowed_cells else _LAST_RESORT))
                if count <= min(len(values), _MOST_DEBTS - debts) and aim < lowest / 2:
                    count = keep_debts(ledger, count, lowest / 2)
                    find_payers(planes, pair_terms, path, ledger, count)
                    level = _paid_level(ledger, count, least, aim, lowest)
                    if level > least:
                        least, node[1] = level, _record_debts(ledger, count, out.debts, debts)
                        debts += node[1]
                    elif least < aim:
                        fill_face(planes, pair_terms, path, worst, face)
            if least >= aim:
                bound, depth = min(bound, least), _next_cell(halvings, depth)
                status = EXHAUSTED if depth else PROVEN
            elif depth < MAX_DEPTH and choose_halving(face, worst, path, node):
                if curve.root != 1:
                    player, halfway = node[0], (0.5, 0.5)
                    set_point(path, (worst[0], worst[1], worst[2], worst[3]), halfway, out.point)
                    midpoint = out.point[player, : strategies[player]]
                    node[3] = largest_lift(midpoint, floors[player], curve)
                for entry in range(_IN_SECOND_HALF + 1):
                    halvings[depth, entry] = node[entry] if entry < _IN_SECOND_HALF else 0
                depth += 1
            else:
                status = STUCK
        out.status[index], out.cells[index], out.debt_counts[index] = status, cells, debts
        out.bounds[index] = bound - noise if status == PROVEN else 0.0


def search(
    stack: Floats, signs: Floats, floors: tuple[float, ...], curve: Curve, budget: int
) -> Searches:
    """Try to prove sign·C positive where each player's probabilities are at least its floor."""
    count, _, n, m = stack.shape
    vertices = (n, m) if curve == STRAIGHT else (n + 1, m + 1)
    root = Path((n, m), vertices, floors, np.empty((MAX_DEPTH, _IN_SECOND_HALF + 1), np.int64), 0)
    tables, ledger = empty_tables(*vertices), empty_ledger(n, m)
    stack, allowed = read_only(stack), most_cells((n, m), budget)
    # Most searches are short, and one short search is not worth compiling for.
    for cells in sorted({min(allowed, 4), allowed}) if count == 1 else [allowed]:
        out = Searches(
            np.empty(count, np.int8),
            np.empty(count),
            np.empty(count, np.int64),
            np.empty(count, np.int64),
            np.empty((cells if count == 1 else 1, 4), np.int64),
            np.empty(
                (min(cells * len(ledger.slots), _MOST_DEBTS) if count == 1 else 1, 5), np.int64
            ),
            np.zeros((3, m)),
        )
        # About one cell a game, and perhaps one game that takes all that it may.
        work = (10 * count + cells) * math.prod(pair_counts(vertices))
        run = _search_bimatrix_games.for_work(work)
        run(stack, signs, allowed, cells, curve, root, tables, np.empty((3, 3)), ledger, out)
        if out.status[-1] != EXHAUSTED:
            break
    return out
