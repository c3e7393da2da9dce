"""Cut the region into cells until the Bernstein coefficients of C agree in sign on each.

A cell is a product of simplices. Its least coefficient bounds C from below, and those at pairs
(a, a) are values of C. Halving an edge averages coefficients, so rounding grows only with depth.

The coefficients are stored, for any number of players. Bimatrix games come here only to be searched
in Fractions, since `bimatrix_search` is faster in floats.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper, kernel
from classify.compiled.lanes import smaller
from classify.games.numbers import Array, Floats, Indices
from classify.verdict import decisions as words
from classify.verdict.bernstein import (
    MAX_DEPTH,
    can_store,
    corner_range,
    float_coefficients,
    games_at_a_time,
    most_cells,
    pair_at,
    pair_counts,
    pair_number,
    root_work,
    spare_exact_operations,
)
from classify.verdict.decisions import Decision, Finding, Method, Proof, proof_in
from classify.verdict.exact_case import ExactCase
from classify.verdict.float_stack import FloatStack
from classify.verdict.problem import Problem
from classify.verdict.rounding import SAFE
from classify.verdict.witnesses import profile_at_corner_weights

# How a search ends. STUCK means that C is too near 0 for the precision; EXHAUSTED, out of budget.
PROVEN, BOTH_SIGNS, EXHAUSTED, STUCK = range(4)
LEAF = -1
_MOST_HELD_COEFFICIENTS = 2**26
# The exact pass repeats a search that failed in floats. A costly one is left to that pass alone.
_MOST_WORK_TWICE = 2**21


class _Layout(NamedTuple):
    shape: Array
    strides: Array  # Of each player's pair, among the coefficients.
    starts: Array  # Of each player's (n, n) block of vertices, among a cell's coordinates.
    vertices: Array  # The places of the coefficients that are values of C.
    coordinates: Floats  # Of the root's vertices, as weights on the region's corners.


class _Stack(NamedTuple):
    coefficients: Array
    coordinates: Floats
    depths: Array


class Outcomes(NamedTuple):
    """The outcomes on a stack. `tree` and `points` describe the last game only."""

    status: Array
    signs: Array
    bounds: Array  # On sign·C where the status is PROVEN, and otherwise 0.
    cells: Array
    tree: Array  # In preorder: (player, a, b) for a halving whose first child replaces a.
    points: Floats  # Weights on the corners at the vertices of least and greatest sign·C.

    def last_tree(self) -> list[list[int] | None]:
        return [None if node[0] == LEAF else node for node in self.tree[: self.cells[-1]].tolist()]


@lru_cache(maxsize=32)
def _layout(shape: tuple[int, ...]) -> _Layout:
    strides = np.cumprod([1, *pair_counts(shape)[:0:-1]])[::-1].tolist()
    diagonals = [
        np.array([pair_number(a, a) * stride for a in range(n)])
        for n, stride in zip(shape, strides, strict=True)
    ]
    starts = np.cumsum([0, *(n * n for n in shape)])
    coordinates = np.concatenate([np.eye(n).ravel() for n in shape])
    vertices = reduce(lambda sums, more: np.add.outer(sums, more).ravel(), diagonals)
    return _Layout(np.array(shape), np.array(strides), starts, vertices, coordinates)


@helper
def _least(values: Array) -> Any:
    # Running minima that do not wait for one another.
    a = b = c = d = values[0]
    for block in range(len(values) // 4):
        a, b = smaller(values[4 * block], a), smaller(values[4 * block + 1], b)
        c, d = smaller(values[4 * block + 2], c), smaller(values[4 * block + 3], d)
    for place in range(len(values) // 4 * 4, len(values)):
        a = smaller(values[place], a)
    return smaller(smaller(a, b), smaller(c, d))


@helper
def _place_of(value: Any, values: Array) -> int:
    for place in range(len(values)):
        if values[place] == value:
            return place
    return 0


@helper
def _extreme_vertex(cell: Array, vertices: Array, sign: int) -> Any:
    """The place of the vertex with the least sign·C."""
    best = vertices[0]
    for place in vertices:
        if sign * cell[place] < sign * cell[best]:
            best = place
    return best


@helper
def _pair_at(place: int, player: int, layout: _Layout) -> tuple[int, int]:
    n = layout.shape[player]
    return pair_at(place // layout.strides[player] % (n * (n + 1) // 2))


@helper
def _copy_vertex(place: int, coordinates: Floats, layout: _Layout, point: Floats) -> None:
    filled = 0
    for player in range(len(layout.shape)):
        n = layout.shape[player]
        start = layout.starts[player] + _pair_at(place, player, layout)[0] * n
        for strategy in range(n):
            point[filled + strategy] = coordinates[start + strategy]
        filled += n


@helper
def _edge_to_halve(
    place: int, cell: Array, coordinates: Floats, layout: _Layout
) -> tuple[int, int, int]:
    """The longest edge that a coefficient names, with the end that looks higher first."""
    longest, chosen = -1.0, (0, 0, 0)
    for player in range(len(layout.shape)):
        a, b = _pair_at(place, player, layout)
        n, start, stride = layout.shape[player], layout.starts[player], layout.strides[player]
        length = 0.0
        for strategy in range(n):
            gap = coordinates[start + a * n + strategy] - coordinates[start + b * n + strategy]
            length += gap * gap
        if a != b and length > longest:
            base = place - pair_number(a, b) * stride
            at_a, at_b = base + pair_number(a, a) * stride, base + pair_number(b, b) * stride
            longest, chosen = length, (player, a, b) if cell[at_a] >= cell[at_b] else (player, b, a)
    return chosen


@helper
def _move_to_midpoint(
    cell: Array, coordinates: Floats, player: int, a: int, b: int, layout: _Layout
) -> None:
    """Replace a player's vertex a by the midpoint of a and b."""
    n, start, stride = layout.shape[player], layout.starts[player], layout.strides[player]
    for strategy in range(n):
        moved = start + a * n + strategy
        coordinates[moved] = (coordinates[moved] + coordinates[start + b * n + strategy]) / 2
    period = stride * (n * (n + 1) // 2)
    # Averaging (a, a) with (a, b) both before and after (a, b) moves gives (1, 2, 1)/4.
    for turn in range(n + 1):
        other = a if turn == n else (a + turn) % n
        target, source = pair_number(a, other) * stride, pair_number(b, other) * stride
        if stride == 1:
            for base in range(0, len(cell), period):
                cell[base + target] = (cell[base + target] + cell[base + source]) / 2
            continue
        for base in range(0, len(cell), period):
            moving, fixed = cell[base + target :], cell[base + source :]
            for inner in range(stride):
                moving[inner] = (moving[inner] + fixed[inner]) / 2


@helper
def _copy(source: Array, target: Array) -> None:
    for place in range(len(source)):
        target[place] = source[place]


@helper
def _search(
    noise: Any, last_cell: Array, layout: _Layout, stack: _Stack, out: Outcomes, index: int
) -> int:
    """Try to prove the cell at the foot of the stack positive, depth first."""
    cells, coordinates, depths = stack
    top, visited, bound = 0, 0, cells[0, layout.vertices[0]]
    depths[0] = 0
    while top >= 0:
        if visited >= last_cell[0]:
            return EXHAUSTED
        cell = cells[top]
        least, node = _least(cell), out.tree[min(visited, len(out.tree) - 1)]
        visited += 1
        out.cells[index] = visited
        if least > 2 * noise:
            bound, node[0] = min(bound, least), LEAF
            top -= 1
            continue
        vertex = _extreme_vertex(cell, layout.vertices, 1)
        _copy_vertex(vertex, coordinates[top], layout, out.points[0])
        if cell[vertex] <= 2 * noise:
            return BOTH_SIGNS if cell[vertex] <= -2 * noise else STUCK
        if depths[top] == MAX_DEPTH or top + 1 == len(depths):
            return STUCK if depths[top] == MAX_DEPTH else EXHAUSTED
        player, a, b = _edge_to_halve(_place_of(least, cell), cell, coordinates[top], layout)
        node[0], node[1], node[2] = player, a, b
        _copy(cell, cells[top + 1])
        _copy(coordinates[top], coordinates[top + 1])
        _move_to_midpoint(cell, coordinates[top], player, b, a, layout)
        _move_to_midpoint(cells[top + 1], coordinates[top + 1], player, a, b, layout)
        depths[top + 1] = depths[top] = depths[top] + 1
        top += 1
    out.bounds[index] = bound - noise
    return PROVEN


@kernel
def _subdivide_regions(
    roots: Array, noises: Array, last_cell: Array, layout: _Layout, stack: _Stack, out: Outcomes
) -> None:
    for index in range(len(roots)):
        root, noise = roots[index], noises[index]
        low = _extreme_vertex(root, layout.vertices, 1)
        high = _extreme_vertex(root, layout.vertices, -1)
        sign, clearest = (1, high) if root[high] >= -root[low] else (-1, low)
        _copy_vertex(low + high - clearest, layout.coordinates, layout, out.points[0])
        _copy_vertex(clearest, layout.coordinates, layout, out.points[1])
        if sign * root[clearest] <= 2 * noise:
            out.status[index] = STUCK
            continue
        for place in range(len(root)):
            stack.coefficients[0, place] = sign * root[place]
        _copy(layout.coordinates, stack.coordinates[0])
        out.signs[index] = sign
        out.status[index] = _search(noise, last_cell, layout, stack, out, index)


@contextmanager
def cell_limit(cells: int) -> Iterator[Array]:
    """The most cells that a kernel may visit. It falls to 0 once nobody waits for the answer."""
    limit = np.array([cells], np.int64)
    try:
        yield limit
    finally:
        limit[0] = 0


def subdivide(shape: tuple[int, ...], roots: Array, noises: Array, most_cells: int) -> Outcomes:
    """The sign of C from each game's root coefficients: floats, or Fractions with noise 0."""
    count, size = roots.shape
    layout = _layout(shape)
    height = max(1, min(MAX_DEPTH + 1, most_cells, _MOST_HELD_COEFFICIENTS // size))
    stack = _Stack(
        np.empty((height, size), roots.dtype),
        np.empty((height, len(layout.coordinates))),
        np.empty(height, np.int64),
    )
    out = Outcomes(
        np.empty(count, np.int8),
        np.zeros(count, np.int8),
        np.zeros(count, roots.dtype),
        np.zeros(count, np.int64),
        np.empty((max(most_cells, 1) if count == 1 else 1, 3), np.int32),
        np.empty((2, sum(shape))),
    )
    if roots.dtype == object:
        _subdivide_regions.interpreted(roots, noises, np.array([most_cells]), layout, stack, out)
        return out
    # Most searches are short, and one short search is not worth compiling for.
    for cells in [min(most_cells, 32), most_cells] if count == 1 else [most_cells]:
        # A few cells a game, and perhaps one game that takes all that it may.
        run = _subdivide_regions.for_work(2 * (4 * count + cells) * size)
        with cell_limit(cells) as limit:
            run(roots, noises, limit, layout, stack, out)
        if out.status[-1] != EXHAUSTED:
            break
    return out


def _applies(problem: Problem) -> bool:
    return problem.reduces_to_mwu and can_store(problem.shape, problem.settings.budget)


def _subdivide(roots: Floats, noises: Floats, problem: Problem) -> Outcomes:
    cells = most_cells(problem.shape, problem.settings.budget)
    return subdivide(problem.shape, roots, noises, cells)


def _corners_in_floats(stack: FloatStack, games: Indices) -> None:
    """Most random games end at the first cell's vertices, which cost far less than all of it."""
    problem = stack.problem
    # A potential game's C is nowhere positive.
    games = games[~stack.out.potential[games]]
    affordable = most_cells(problem.shape, problem.settings.budget) > 0
    if len(games) and affordable and root_work(problem.shape) <= _MOST_WORK_TWICE:
        low, high, noise = corner_range(stack.payoffs[games], problem.region)
        stack.settle(games[np.minimum(-low, high) > 4 * noise], words.INDEFINITE, words.SUBDIVISION)


def _in_floats(stack: FloatStack, games: Indices) -> None:
    problem = stack.problem
    if root_work(problem.shape) > _MOST_WORK_TWICE:
        return
    outcomes = _subdivide(*float_coefficients(stack.payoffs[games], problem.region), problem)
    stack.offer_rates(games, outcomes.signs, outcomes.bounds * SAFE, words.SUBDIVISION)
    stack.settle(games[outcomes.status == BOTH_SIGNS], words.INDEFINITE, words.SUBDIVISION)


def note_failure(case: ExactCase, status: int, lowest_point: Floats) -> None:
    """Tell later methods how a search of `proof_region` ended without a bound."""
    case.hints = [lowest_point]
    if status == STUCK:
        case.obstacle = words.OUT_OF_PRECISION
    elif status == BOTH_SIGNS and case.problem.power != 1:
        # C changes sign on the larger region, so no bound can be proven there.
        case.obstacle = words.BEYOND_REGULARIZER


def _conclude(case: ExactCase, outcomes: Outcomes, unit: Fraction) -> Finding | None:
    """What one game's search has shown, where C is `unit` times the polynomial searched."""
    if outcomes.status[0] == PROVEN:
        verdict = words.VERDICT_OF_SIGN[int(outcomes.signs[0])]
        proof = {"kind": "subdivision", "tree": outcomes.last_tree()}
        return Finding(verdict, words.SUBDIVISION, Fraction(outcomes.bounds[0]) * unit, proof)
    note_failure(case, int(outcomes.status[0]), outcomes.points[0])
    points = (profile_at_corner_weights(each, case.problem) for each in outcomes.points)
    return case.refute(words.SUBDIVISION, points)


def _prove(case: ExactCase, _: Decision) -> Proof:
    roots, noise = float_coefficients(case.normal_form.payoffs[None], case.problem.region)
    outcomes = _subdivide(roots, noise, case.problem)
    return proof_in(_conclude(case, outcomes, Fraction(1)))


def _exactly(case: ExactCase) -> Finding | None:
    roots, noise = case.scaled.float_coefficients(case.problem.proof_region)
    outcomes = _subdivide(roots, noise, case.problem)
    return _conclude(case, outcomes, case.scaled.unit * Fraction(SAFE))


def _in_fractions(case: ExactCase) -> Finding | None:
    """Search again without rounding, if rounding is what stopped the search."""
    if case.obstacle != words.OUT_OF_PRECISION:
        return None
    shape, budget = case.game.shape, case.problem.settings.budget
    cells = spare_exact_operations(shape, budget) // (4 * math.prod(pair_counts(shape)))
    if cells <= 0:
        return None
    roots = case.scaled.exact_coefficients(case.problem.proof_region)
    outcomes = subdivide(shape, roots, np.zeros(1, object), min(cells, budget))
    return _conclude(case, outcomes, Fraction(1))


METHOD = Method(
    (words.SUBDIVISION,),
    applies=lambda problem: not problem.is_bimatrix and _applies(problem),
    in_floats=_in_floats,
    prove=_prove,
    exactly=_exactly,
    group_size=lambda problem: games_at_a_time(problem.shape),
)
FIRST_VERTICES = Method(
    (words.SUBDIVISION,),
    METHOD.applies,
    _corners_in_floats,
    group_size=lambda problem: 2 * games_at_a_time(problem.shape),
)
IN_FRACTIONS = Method((words.SUBDIVISION,), _applies, exactly=_in_fractions)
