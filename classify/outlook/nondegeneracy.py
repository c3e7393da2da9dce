"""MWU has no limit if the core has no pure equilibrium and is nondegenerate.

A game is nondegenerate if no mixture on k strategies has more than k best replies. It is enough
that every vertex of both best-reply polytopes {y ≥ 0 : Py ≤ 1} is simple: there, every basic
variable is above 0. A polytope's graph is connected, so a walk along its edges finds all vertices.

In floats, the ratio test only proposes neighbours, and each is then proven to be a simple vertex.
A `basis` has a flag, or in a mask a bit, for each variable. `space` holds the arrays to work in:
P, a tableau with its `basic` and `free`, and the point y.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel, read_only
from classify.games.numbers import ROUNDOFF, Exacts, Flags, Floats, Indices
from classify.outlook import outlooks as words
from classify.outlook.cases import Case, Cases, Method, Obstacle, parts, written_weights
from classify.outlook.outlooks import DEGENERATE, NONDEGENERATE, OUT_OF_BUDGET, TOO_CLOSE
from classify.outlook.simplex import (
    EXACT_LIMIT,
    Tableau,
    clear_denominators,
    leaving_row,
    pivot,
    read_point,
    start_at_origin,
)
from classify.outlook.traps import has_pure_equilibrium, mixed_cores
from classify.stopping import stop_if_abandoned
from classify.verdict.decisions import Proof
from classify.verdict.rounding import UNDERFLOW

NO_LIMIT = "does not converge, {steps}, except from a negligible set of starts (measure 0)"
# A vertex costs one unit of budget, or more if its tableau has more entries than this.
_ENTRIES_A_VERTEX = 256
_MOST_VERTICES = 2**22
_MOST_STRATEGIES = 62  # Of both players together, so that a mask fits in an integer.


def most_vertices(rows: int, columns: int, budget: float) -> int:
    """How many vertices of one best-reply polytope a walk may visit, or 0 if it is hopeless."""
    entries, bases = (rows + 1) * (columns + 1), math.comb(rows + columns, rows)
    most = int(min(budget * min(1, _ENTRIES_A_VERTEX / entries), _MOST_VERTICES))
    # In a random game, the vertices outnumber the square root of the number of bases.
    return min(most, bases) if bases <= most**2 else 0


def _prove(case: Case) -> Proof:
    first, second = case.core_matrices()
    if has_pure_equilibrium(np.stack([first, second])[None])[0]:
        raise Obstacle(words.WEAK_EQUILIBRIUM)
    most = most_vertices(len(first), len(first.T), case.budget)
    columns = _vertices(first, most)
    return {"row_vertices": _vertices(second.T, most), "column_vertices": columns}


def _vertices(payoffs: Exacts, most: int) -> list[list[Fraction]]:
    """The mixtures of the columns at which as many rows are best replies as columns are played.

    The walk is depth first and pivots back along its path, so it holds a single tableau.
    """
    if most == 0:
        raise Obstacle(OUT_OF_BUDGET)
    tableau = Tableau(payoffs - payoffs.min() + 1)
    seen, vertices = {frozenset(tableau.basic)}, []
    path: list[tuple[int, int]] = []
    column = 0
    while path or column < len(tableau.free):
        if column == len(tableau.free):
            row, column = path.pop()
            tableau.pivot(row, column)
            column += 1
            continue
        row, *tied = tableau.leaving_rows(column)
        if tied:
            raise Obstacle(DEGENERATE)
        neighbour = frozenset(tableau.basic) ^ {tableau.basic[row], tableau.free[column]}
        if neighbour in seen:
            column += 1
            continue
        if len(seen) == most:
            raise Obstacle(OUT_OF_BUDGET)
        stop_if_abandoned()
        seen.add(neighbour)
        tableau.pivot(row, column)
        vertices.append(written_weights(tableau.solution()[1]))
        path.append((row, column))
        column = 0
    return vertices


def _equilibria(case: Case, proof: Proof) -> list[Any]:
    """All of the core's equilibria: the pairs of vertices that are best replies to each other."""
    first, second = case.core_matrices()
    columns = {_played_and_replies(first, y): y for y in proof["column_vertices"]}
    partners = ((x, _played_and_replies(second.T, x)[::-1]) for x in proof["row_vertices"])
    return [(x, columns[partner]) for x, partner in partners if partner in columns]


def _played_and_replies(payoffs: Exacts, weights: list[Fraction]) -> tuple[tuple[int, ...], ...]:
    played = [k for k, weight in enumerate(weights) if weight]
    earned = payoffs[:, played] @ np.array([int(weights[k]) for k in played], object)
    return tuple(played), tuple(np.flatnonzero(earned == earned.max()).tolist())


def _in_floats(cases: Cases) -> Any:
    # A trap would have ended the search before this method.
    reasons = np.full(len(cases), words.WEAK_EQUILIBRIUM)
    for games, cores in mixed_cores(cases):
        reasons[games] = _walk_in_floats(cores, cases.whole[games], cases.budget)
    return reasons


BY_NONDEGENERACY = Method(
    NONDEGENERATE,
    words.NEVER_CONVERGES,
    NO_LIMIT,
    "Only an equilibrium could be a limit. The game has no pure one, and no ties among the best "
    "replies that matter, so every equilibrium is unstable.",
    _in_floats,
    _prove,
    ("mwu",),
    self_play=False,
    on_core=True,
    equilibria=_equilibria,
)


def _walk_in_floats(cores: Floats, whole: Flags, budget: int) -> Any:
    count, _, n, m = cores.shape
    most = most_vertices(n, m, budget)
    if most == 0 or n + m > _MOST_STRATEGIES:
        return TOO_CLOSE if most else OUT_OF_BUDGET
    reasons, work = np.full(count, NONDEGENERATE), math.isqrt(most) * n * m * (n + m) * 4
    for matrices in (cores[:, 0], cores[:, 1].swapaxes(1, 2)):
        passed, space = np.flatnonzero(reasons == NONDEGENERATE), vertex_space(*matrices.shape[1:])
        for games in (passed[part] for part in parts(len(passed), work)):
            walk = _walk_polytopes.for_work(len(games) * work)
            reasons[games] = walk(read_only(matrices[games]), whole[games], most, space)
    return reasons


@kernel
def _walk_polytopes(payoffs: Floats, whole: Flags, most_vertices: int, space: Any) -> Indices:
    """NONDEGENERATE, DEGENERATE, OUT_OF_BUDGET or TOO_CLOSE for each matrix of a stack.

    `payoffs` is (count, n, m), with a row for each strategy of the player who replies.
    """
    count, n, m = payoffs.shape
    queue, seen = np.empty(most_vertices, np.int64), np.empty(6 * most_vertices + 37, np.int64)
    flags, reasons = np.empty(n + m, np.bool_), np.empty(count, np.int64)
    for game in range(count):
        reasons[game] = _walk(payoffs[game], whole[game], queue, seen, flags, space)
    return reasons


@helper
def _walk(
    payoffs: Floats, whole: bool, queue: Indices, seen: Indices, flags: Flags, space: Any
) -> int:
    matrix, tableau, basic, free, point = space
    n, m = payoffs.shape
    unit, noise = make_positive(payoffs, matrix)
    for place in range(len(seen)):
        seen[place] = 0
    queue[0], done, found = ((1 << n) - 1) << m, 0, 1
    _add(seen, queue[0])
    while done < found:
        mask = queue[done]
        for variable in range(n + m):
            flags[variable] = mask >> variable & 1 == 1
        simple, determinant = visit(flags, noise, space)
        if not simple:
            clear_denominators(point, basic, determinant, unit)
            tied = whole and mark_best_replies(payoffs, point, flags) > 0
            return DEGENERATE if tied else TOO_CLOSE
        for column in range(m):
            row = leaving_row(tableau, column)
            if row < 0:
                return TOO_CLOSE
            neighbour = mask ^ (1 << basic[row]) ^ (1 << free[column])
            if _add(seen, neighbour):
                if found == len(queue):
                    return OUT_OF_BUDGET
                queue[found] = neighbour
                found += 1
        done += 1
    return NONDEGENERATE


@helper
def _add(seen: Indices, mask: int) -> bool:
    """Put a mask in a hash table whose empty places hold 0. False if it was there already."""
    place = mask % len(seen)
    while seen[place] != 0 and seen[place] != mask:
        place = place + 1 if place + 1 < len(seen) else 0
    new = bool(seen[place] == 0)
    seen[place] = mask
    return new


def vertex_space(n: int, m: int) -> tuple[Any, ...]:
    basic, free = np.empty(n, np.int64), np.empty(m, np.int64)
    return np.empty((n, m)), np.empty((n + 1, m + 1)), basic, free, np.empty(m)


@helper
def make_positive(payoffs: Floats, matrix: Floats) -> tuple[float, float]:
    """Write P, which has the same best replies and lies in [1, 2].

    Returns its unit, and the `noise` of a weighted sum of its entries: for each unit of weight, a
    bound on P's own error and on the rounding of the sum.
    """
    n, m = payoffs.shape
    unit = size = 0.0
    for column in range(m):
        least = payoffs[0, column]
        for row in range(n):
            least = min(least, payoffs[row, column])
        for row in range(n):
            matrix[row, column] = payoffs[row, column] - least
            unit, size = max(unit, matrix[row, column]), max(size, abs(payoffs[row, column]))
    for row in range(n):
        for column in range(m):
            matrix[row, column] = matrix[row, column] / unit + 1
    error = (2 * ROUNDOFF * size + UNDERFLOW) / unit + 8 * ROUNDOFF
    return unit, error + 4 * (m + 2) * ROUNDOFF


@helper
def _inverse_norm(
    matrix: Floats, noise: float, tableau: Floats, basic: Indices, free: Indices
) -> float:
    """A bound on ‖M⁻¹‖∞, where M is the true P on the tight rows and the played columns.

    The tableau holds an approximate inverse R, and ‖I − RM‖ ≤ ½ gives ‖M⁻¹‖ ≤ 2‖R‖.
    """
    n, m = matrix.shape
    norm = 0.0
    for row in range(n):
        if basic[row] < m:
            size = miss = 0.0
            for k in range(m):
                if free[k] >= m:
                    size += abs(tableau[row, k])
            for other in range(n):
                if basic[other] < m:
                    entry = -1.0 if other == row else 0.0
                    for k in range(m):
                        if free[k] >= m:
                            entry += tableau[row, k] * matrix[free[k] - m, basic[other]]
                    miss += abs(entry) + (size + 1) * noise
            if not miss < 0.25:
                return np.inf
            norm = max(norm, size)
    return 2 * norm


@helper
def _is_simple_vertex(
    basis: Flags, matrix: Floats, point: Floats, norm: float, noise: float
) -> bool:
    """Whether every basic variable is certainly above 0 at the true vertex near `point`."""
    n, m = matrix.shape
    least_weight, least_slack, residual, total = np.inf, np.inf, 0.0, 0.0
    for column in range(m):
        total += point[column]
        if basis[column]:
            least_weight = min(least_weight, point[column])
    for row in range(n):
        slack = 1.0
        for column in range(m):
            slack -= matrix[row, column] * point[column]
        if basis[m + row]:
            least_slack = min(least_slack, slack)
        else:
            residual = max(residual, abs(slack))
    slack_noise = (total + 1) * noise
    distance = 2 * norm * (residual + slack_noise)
    clear = least_weight > distance and least_slack > 3 * m * distance + slack_noise
    return clear and total < 2 and noise < 0.25


@helper
def visit(basis: Flags, noise: float, space: Any) -> tuple[bool, float]:
    """Pivot afresh from the origin. Returns whether it is a simple vertex, and its determinant."""
    matrix, tableau, basic, free, point = space
    n, m = matrix.shape
    start_at_origin(matrix, tableau, basic, free)
    determinant = 1.0
    for column in range(m):
        if basis[column]:
            best = -1
            for row in range(n):
                must_leave = not basis[basic[row]]
                if must_leave and (
                    best < 0 or abs(tableau[row, column]) > abs(tableau[best, column])
                ):
                    best = row
            determinant *= pivot(tableau, basic, free, best, column)
    read_point(tableau, basic, point)
    norm = _inverse_norm(matrix, noise, tableau, basic, free)
    return _is_simple_vertex(basis, matrix, point, norm, noise), determinant


@helper
def mark_best_replies(payoffs: Floats, weights: Floats, replies: Flags) -> int:
    """For whole payoffs and weights: how many more rows are best replies than columns are played.

    It is exact. Where it cannot be, no row is marked and the answer is not above 0.
    """
    best, played, found = -np.inf, 0, 0
    for row in range(len(payoffs)):
        best = max(best, _exactly_earned(payoffs[row], weights))
    for weight in weights:
        played += weight > 0
    for row in range(len(payoffs)):
        replies[row] = played > 0 and _exactly_earned(payoffs[row], weights) == best < np.inf
        found += replies[row]
    return found - played


@helper
def _exactly_earned(payoffs: Floats, weights: Floats) -> float:
    """∞ if the sum is too large to be exact."""
    earned = size = 0.0
    for k in range(len(weights)):
        earned += weights[k] * payoffs[k]
        size += weights[k] * abs(payoffs[k])
    return earned if size < EXACT_LIMIT else np.inf
