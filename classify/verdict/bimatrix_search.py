"""Subdivision of a bimatrix game's region, with the payment test in every cell.

Most games need no halving at all. If no payment was needed either, the result names the method
`subdivision`. No coefficient is stored, and a cell is only its list of halvings, so the search
needs no stack. Games here have n ≤ m.

FTRL's weights fill a simplex with hollow sides. The other methods work on the whole simplex, and C
may change sign in the hollows alone. A *curved* search follows the sides: it lifts each new vertex
towards the centre until it meets them. docs/mathematics.md shows that the cells, each with the
centre as one more vertex, still cover the weights.
"""

import math
from fractions import Fraction
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel_without_allocation, read_only
from classify.compiled.lanes import FLOATS_AN_OPERATION, across_games, larger, smaller
from classify.games.numbers import Array, Floats, Indices
from classify.verdict import decisions as words
from classify.verdict.bernstein import (
    MAX_DEPTH,
    fits_budget,
    games_at_a_time,
    most_cells,
    pair_counts,
)
from classify.verdict.cells import (
    LIFT_UNIT,
    STRAIGHT,
    VALUES,
    A,
    B,
    Curve,
    Path,
    Tables,
    choose_halving,
    coefficient,
    coefficient_error,
    collect_below,
    empty_tables,
    fill_face,
    ftrl_curve,
    grid_on_face,
    largest_lift,
    lowest_on_face,
    prepare,
    set_point,
    tables_across_games,
    vertex_range,
)
from classify.verdict.corners import try_corners
from classify.verdict.decisions import Decision, Finding, Method, Proof, proof_in
from classify.verdict.exact_case import ExactCase
from classify.verdict.float_stack import FloatStack
from classify.verdict.payments import (
    VALUE,
    Ledger,
    empty_ledger,
    find_payers,
    keep_debts,
    pays,
    record_debts,
)
from classify.verdict.problem import Problem, short_below
from classify.verdict.rounding import DIFFERENCE_ERROR, SAFE
from classify.verdict.subdivision import (
    BOTH_SIGNS,
    EXHAUSTED,
    LEAF,
    PROVEN,
    STUCK,
    cell_limit,
    note_failure,
)
from classify.verdict.witnesses import profile_at_corner_weights

# The bound aimed at, as a share of the least value of C seen so far: while half of the budget is
# left, and after that. A cell that falls short is halved.
_AIM, _LAST_RESORT = 2.0**-5, 2.0**-20
# Payment is tried at these higher shares too, unless the least coefficient is above the second.
_HIGH_SHARES = (2.0**-1, 2.0**-3)
_MOST_DEBTS = 2**20
# Fewer games than this are interpreted sooner one by one.
_LEAST_TOGETHER = 8
# The column, after a halving's four, that says which half is being searched.
_IN_SECOND_HALF = 4
# Lifts are too coarse to follow the edge at smaller weights.
_LEAST_WEIGHT = 1e-9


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
def load_game(payoffs: Floats, sign: Any, planes: Floats) -> tuple[Any, Any]:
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
            first_peak = larger(abs(first), first_peak)
            second_peak = larger(abs(second), second_peak)
            first_size = larger(abs(payoffs[0, j, k]), first_size)
            second_size = larger(abs(payoffs[1, j, k]), second_size)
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
    last_cell: Array,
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
        noise, scale = load_game(stack[index], signs[index], planes)
        refuting = -2 * noise - curve.slack * scale
        depth, cells, debts, bound, lowest, status = 0, 0, 0, math.inf, math.inf, EXHAUSTED
        while status == EXHAUSTED and cells < last_cell[0]:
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
                        least, node[1] = level, record_debts(ledger, count, out.debts, debts)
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


def _search_roots(stack: Floats, signs: Floats, root: Path, out: Searches) -> None:
    """End the straight searches that end in the first cell without payment, as the kernel would.

    NumPy does this for all games at once, and so spares a batch of small games the compiling.
    """
    planes, terms = tables_across_games(*root.vertices)
    noise, _ = load_game(across_games(stack), signs, planes)
    prepare(planes, terms, root)
    rows, columns = (np.transpose(np.tril_indices(n)[::-1]) for n in root.vertices)
    table = np.array(
        [
            [coefficient(planes, terms, root, (*ab, *cd)) for ab in rows.tolist()]
            for cd in columns.tolist()
        ]
    )
    lowest, least = reduce(smaller, planes[VALUES].flat), table.min(axis=(0, 1))
    # The nine coefficients on the two edges that the least one names.
    cd, ab = np.divmod(table.reshape(-1, len(stack)).argmin(axis=0), len(rows))
    down, across = (
        np.array([a * (a + 3) // 2, pair, b * (b + 3) // 2])
        for pair, (a, b) in [(ab, rows[ab].T), (cd, columns[cd].T)]
    )
    face = table[across, down[:, None], np.arange(len(stack))]
    refuted = (lowest > 2 * noise) & (grid_on_face(face).min(axis=(0, 1)) <= -2 * noise)
    least = smaller(least, lowest)
    proven = least > larger(_HIGH_SHARES[1] * lowest, 2 * noise)
    out.status[proven], out.status[refuted] = PROVEN, BOTH_SIGNS
    out.bounds[proven] = (least - noise)[proven]


def _empty_searches(count: int, strategies: int, cells: int = 1, debts: int = 1) -> Searches:
    return Searches(
        np.full(count, EXHAUSTED, np.int8),
        np.zeros(count),
        np.ones(count, np.int64),
        np.zeros(count, np.int64),
        np.empty((cells, 4), np.int64),
        np.empty((debts, 5), np.int64),
        np.zeros((3, strategies)),
    )


def _branch_and_bound(
    stack: Floats, signs: Floats, root: Path, curve: Curve, allowed: int, cells: int
) -> Searches:
    """Search as if `allowed` cells were to be had, but stop after `cells` of them."""
    count, _, n, m = stack.shape
    tables, ledger, face = empty_tables(*root.vertices), empty_ledger(n, m), np.empty((3, 3))
    room = (cells, min(cells * len(ledger.slots), _MOST_DEBTS)) if count == 1 else ()
    out = _empty_searches(count, m, *room)
    # About one cell a game, and perhaps one game that takes all that it may.
    run = _search_bimatrix_games.for_work(
        (10 * count + cells) * math.prod(pair_counts(root.vertices))
    )
    with cell_limit(cells) as limit:
        run(read_only(stack), signs, allowed, limit, curve, root, tables, face, ledger, out)
    return out


def search(
    stack: Floats, signs: Floats, floors: tuple[float, ...], curve: Curve, budget: int
) -> Searches:
    """Try to prove sign·C positive where each player's probabilities are at least its floor."""
    count, _, n, m = stack.shape
    vertices = (n, m) if curve == STRAIGHT else (n + 1, m + 1)
    root = Path((n, m), vertices, floors, np.empty((MAX_DEPTH, _IN_SECOND_HALF + 1), np.int64), 0)
    allowed, out = most_cells((n, m), budget), _empty_searches(count, m)
    together = count >= _LEAST_TOGETHER and curve == STRAIGHT
    root_work = 40 * math.prod(pair_counts(vertices)) * (1 + count // FLOATS_AN_OPERATION)
    if _search_bimatrix_games.is_worth_compiling(root_work * together):
        return _branch_and_bound(stack, signs, root, curve, allowed, allowed)
    if together:
        _search_roots(stack, signs, root, out)
    # Most searches are short, and a few short searches are not worth compiling for.
    for cells in sorted({min(each, allowed) for each in (4, 64, allowed)}):
        if len(left := np.flatnonzero(out.status == EXHAUSTED)):
            rest = _branch_and_bound(stack[left], signs[left], root, curve, allowed, cells)
            for column, part in zip(out[:4], rest[:4], strict=True):
                column[left] = part
            out = out._replace(tree=rest.tree, debts=rest.debts, point=rest.point)
    return out


def _applies(problem: Problem) -> bool:
    suits = problem.is_bimatrix and problem.power != 0
    return suits and fits_budget(problem.shape, problem.settings.budget)


def _curve_applies(problem: Problem) -> bool:
    curved = problem.power > 1 and problem.proof_region.delta >= _LEAST_WEIGHT
    return curved and _applies(problem)


def _search(stack: FloatStack, games: Any, signs: Floats, curved: bool) -> Searches:
    problem = stack.problem
    floors, curve = tuple(float(problem.proof_region.delta) for _ in range(2)), STRAIGHT
    if curved:
        floors = tuple(map(float, problem.weight_floors[:: -1 if stack.transposed else 1]))
        curve = ftrl_curve(
            float(problem.delta), float(1 / problem.power), min(floors), max(problem.shape)
        )
    return search(stack.payoffs[games], signs, floors, curve, problem.settings.budget)


def _in_floats(stack: FloatStack, games: Indices, curved: bool = False) -> None:
    signs = stack.corner_signs(games)
    searches = _search(stack, games, signs, curved)
    plain = words.CURVED_SUBDIVISION if curved else words.SUBDIVISION
    methods = np.where((searches.debt_counts > 0) & (not curved), words.PAYMENT, plain)
    stack.offer_rates(games, signs, searches.bounds * SAFE, methods)
    # FTRL's witnesses must lie in the real region, not the larger one of its straight proofs.
    if curved or stack.problem.power == 1:
        stack.settle(games[searches.status == BOTH_SIGNS], words.INDEFINITE, plain)


def _tree(searches: Searches, transposed: bool, curved: bool) -> list[Any]:
    """A lone game's search, as a certificate lists it."""
    order = [2, 3, 0, 1, 4] if transposed else slice(None)
    debts, nodes = searches.debts[: searches.debt_counts[0], order], list[Any]()
    for player, a, b, lift in searches.tree[: searches.cells[0]].tolist():
        if player == LEAF:
            own, debts = debts[:a], debts[a:]
            nodes.append({"debts": own.tolist()} if a else None)
        else:
            nodes.append([player ^ transposed, a, b, *[Fraction(lift * LIFT_UNIT)] * curved])
    return nodes


def _conclude(
    case: ExactCase, stack: FloatStack, sign: int, unit: Fraction, curved: bool
) -> Finding | None:
    """Search a stack of one game, whose C times `unit` is the case's."""
    problem, searches = case.problem, _search(stack, slice(None), np.array([float(sign)]), curved)
    method = words.CURVED_SUBDIVISION if curved else words.SUBDIVISION
    if searches.status[0] == PROVEN:
        method = words.PAYMENT if searches.debt_counts[0] and not curved else method
        bound = Fraction(searches.bounds[0]) * unit
        proof: Proof = {
            "kind": words.METHODS[method],
            "tree": _tree(searches, stack.transposed, curved),
        }
        if method != words.SUBDIVISION:
            proof["bound"] = short_below(bound, 17)
        if curved:
            proof |= {"deltas": problem.weight_floors, "factor": problem.rate_factor}
        return Finding(words.VERDICT_OF_SIGN[sign], method, bound * Fraction(SAFE), proof)
    lowest = _lowest_point(searches, stack)
    if not curved:
        note_failure(case, int(searches.status[0]), lowest)
    return case.refute(method, [profile_at_corner_weights(lowest, problem, curved)])


def _lowest_point(searches: Searches, stack: FloatStack) -> Floats:
    """Where a lone game's search stopped, as the two players' weights on corners, side by side."""
    rows = searches.point[1::-1] if stack.transposed else searches.point[:2]
    return np.concatenate([row[:n] for row, n in zip(rows, stack.problem.shape, strict=True)])


def _prove(case: ExactCase, decision: Decision, curved: bool = False) -> Proof:
    stack, problem = FloatStack(case.normal_form.payoffs[None], case.problem), case.problem
    if decision.verdict != words.INDEFINITE:
        sign = words.VERDICT_SIGNS[decision.verdict]
        return proof_in(_conclude(case, stack, sign, Fraction(1), curved))
    # C has one sign at every corner, and the search found a point with the other.
    signs = stack.corner_signs(np.array([0]))
    if curved:
        return proof_in(
            try_corners(case) or _conclude(case, stack, int(signs[0]), Fraction(1), True)
        )
    lowest = _lowest_point(_search(stack, slice(None), signs, False), stack)
    ends = profile_at_corner_weights(lowest, problem), problem.region.corner((0, 0))
    low, high = ends[:: int(signs[0])]
    return {"kind": "witnesses", "low": low, "high": high}


def _exactly(case: ExactCase, curved: bool = False) -> Finding | None:
    if case.sign == 0:
        return None
    stack = FloatStack(case.scaled.blocks[0].floats[None], case.problem)
    return _conclude(case, stack, case.sign, case.scaled.unit, curved)


METHOD = Method(
    (words.SUBDIVISION, words.PAYMENT),
    _applies,
    _in_floats,
    _prove,
    _exactly,
    group_size=lambda problem: games_at_a_time(problem.shape),
    sharpens=True,
)
CURVED = Method(
    (words.CURVED_SUBDIVISION,),
    _curve_applies,
    partial(_in_floats, curved=True),
    partial(_prove, curved=True),
    lambda case: _exactly(case, curved=True) if case.obstacle == words.BEYOND_REGULARIZER else None,
    group_size=METHOD.group_size,
)
