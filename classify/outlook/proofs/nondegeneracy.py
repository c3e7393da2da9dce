"""MWU has no limit if the core has no pure equilibrium and is nondegenerate.

A game is nondegenerate if no mixture on k strategies has more than k best replies. It is enough
to look at the vertices of the two best-reply polytopes.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from classify.compiled.kernel import read_only
from classify.games.numbers import Exacts, Floats
from classify.outlook.cases import Case, Cases, cores_by_shape, in_whole_numbers
from classify.outlook.kernels.vertices import vertex_space
from classify.outlook.kernels.walk import MOST_STRATEGIES, walk_polytopes
from classify.outlook.matrix_games import Tableau
from classify.outlook.outlooks import (
    DEGENERATE,
    NONDEGENERATE,
    OUT_OF_BUDGET,
    TOO_CLOSE,
    WEAK_EQUILIBRIUM,
)
from classify.outlook.proofs.traps import has_pure_equilibrium
from classify.outlook.work import Obstacle, most_vertices, written_weights
from classify.verdict.decisions import Proof

Weights = list[Fraction]


def in_floats(cases: Cases) -> Any:
    # A strict equilibrium would have ended the search before this method.
    reasons = np.full(len(cases), WEAK_EQUILIBRIUM)
    mixed = np.flatnonzero(~has_pure_equilibrium(cases.payoffs, strict=False))
    for group, cores in cores_by_shape(cases.payoffs[mixed], cases.surviving[mixed]):
        reasons[mixed[group]] = _walk_in_floats(cores, cases.budget)
    return reasons


def _walk_in_floats(cores: Floats, budget: int) -> Any:
    count, _, n, m = cores.shape
    most = most_vertices(n, m, budget)
    if most == 0 or n + m > MOST_STRATEGIES:
        return TOO_CLOSE if most else OUT_OF_BUDGET
    scaled, whole = in_whole_numbers(cores)
    reasons = np.full(count, NONDEGENERATE, np.int64)
    for matrices in (scaled[:, 0], scaled[:, 1].swapaxes(1, 2)):
        passed = np.flatnonzero(reasons == NONDEGENERATE)
        found = np.empty(len(passed), np.int64)
        walk = walk_polytopes.for_work(len(passed) * math.isqrt(most) * n * m * (n + m) * 4)
        walk(
            read_only(matrices[passed]),
            whole[passed],
            most,
            vertex_space(*matrices.shape[1:]),
            found,
        )
        reasons[passed] = found
    return reasons


def prove(case: Case) -> Proof:
    first, second = case.core_matrices()
    if has_pure_equilibrium(np.stack([first, second])[None], strict=False)[0]:
        raise Obstacle(WEAK_EQUILIBRIUM)
    most = most_vertices(len(first), len(first.T), case.budget)
    columns = _vertices(first, most)
    return {"row_vertices": _vertices(second.T, most), "column_vertices": columns}


def _vertices(payoffs: Exacts, most: int) -> list[Weights]:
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
        seen.add(neighbour)
        tableau.pivot(row, column)
        vertices.append(written_weights(tableau.point()))
        path.append((row, column))
        column = 0
    return vertices


def equilibria(case: Case, proof: Proof) -> list[tuple[Weights, Weights]]:
    """All of the core's equilibria: the pairs of vertices that are best replies to each other."""
    first, second = case.core_matrices()
    columns = {_played_and_replies(first, y): y for y in proof["column_vertices"]}
    partners = ((x, _played_and_replies(second.T, x)[::-1]) for x in proof["row_vertices"])
    return [(x, columns[partner]) for x, partner in partners if partner in columns]


def _played_and_replies(payoffs: Exacts, weights: Weights) -> tuple[tuple[int, ...], ...]:
    played = [k for k, weight in enumerate(weights) if weight]
    earned = payoffs[:, played] @ np.array([int(weights[k]) for k in played], object)
    return tuple(played), tuple(np.flatnonzero(earned == earned.max()).tolist())
