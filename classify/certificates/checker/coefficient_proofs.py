"""Bounds on sign·C from its Bernstein coefficients, on the region or on a tree of cells."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, combinations, product
from math import isqrt, lcm, prod
from operator import add, mul, sub
from typing import Any, NamedTuple

from .reading import (
    MOST_PLAYERS,
    Block,
    Game,
    Matrix,
    bimatrix,
    combine,
    dot,
    field,
    in_rows,
    kind_of,
    read_indices,
    read_list,
    read_number,
    require,
    transposed,
)

_MOST_PROFILES, _MOST_HELD, _DEEPEST = 5792, 2**26, 128


def _pair(a: int, b: int) -> int:
    return max(a, b) * (max(a, b) + 1) // 2 + min(a, b)


def _pair_counts(shape: Sequence[int]) -> list[int]:
    return [n * (n + 1) // 2 for n in shape]


def _at_midpoints(lines: Matrix, delta: Fraction) -> Matrix:
    """From a line for each strategy: 2q times their average at each pair's midpoint. δ = p/q."""
    p, peak = delta.numerator, delta.denominator - len(lines) * delta.numerator
    floor = [p * sum(column) for column in zip(*lines, strict=True)]
    corners = combine([floor] * len(lines), 1, lines, peak)
    return [
        list(map(add, one, other)) for b, one in enumerate(corners) for other in corners[: b + 1]
    ]


def _along_each_axis(
    flat: list[int], sizes: Sequence[int], change: Callable[[int, Matrix], Matrix]
) -> list[int]:
    """Change a tensor's slices along each axis in turn. Each comes first, and is then put last."""
    for axis, size in enumerate(sizes):
        slices = change(axis, in_rows(flat, len(flat) // size))
        flat = list(chain.from_iterable(zip(*slices, strict=True)))
    return flat


def _pair_values(block: Block, pair: tuple[int, int], delta: Fraction) -> list[int]:
    """tr(Σᵢ Uᵢ Σ_k U_kᵀ) at every profile of midpoints, times (2q)² for each player.

    Along the pair's own axes it is a covariance: the mean product less the product of the means.
    """

    def with_means(axis: int, lines: Matrix) -> Matrix:
        return (lines if axis in pair else []) + _at_midpoints(lines, delta)

    def covariance(axis: int, lines: Matrix) -> Matrix:
        if axis not in pair:
            return lines
        n = block.shape[axis]
        return combine(_at_midpoints(lines[:n], delta), 2 * delta.denominator, lines[n:], -1)

    first, second = (_along_each_axis(block.payoffs[i], block.shape, with_means) for i in pair)
    sizes = [n * (n + 1) // 2 + n * (axis in pair) for axis, n in enumerate(block.shape)]
    return _along_each_axis(list(map(mul, first, second)), sizes, covariance)


def _block_coefficients(block: Block, delta: Fraction) -> list[int]:
    """A quadratic f has the coefficient 2f(midpoint) - (f(a) + f(b))/2 on the edge from a to b."""

    def from_values(axis: int, lines: Matrix) -> Matrix:
        ends = [(_pair(a, a), _pair(b, b)) for b in range(block.shape[axis]) for a in range(b + 1)]
        return combine(lines, 4, [list(map(add, lines[a], lines[b])) for a, b in ends], -1)

    sizes = _pair_counts(block.shape)
    values = [0] * prod(sizes)
    for pair in combinations((axis for axis, n in enumerate(block.shape) if n > 1), 2):
        values = list(map(sub, values, _pair_values(block, pair, delta)))
    return _along_each_axis(values, sizes, from_values)


def root_coefficients(game: Game, delta: Fraction) -> tuple[list[int], int]:
    """C's Bernstein coefficients on the region, as integers over a unit."""
    fits = sum(n > 1 for n in game.shape) <= MOST_PLAYERS and prod(game.shape) <= _MOST_PROFILES
    require(fits, "the game is too large for a proof from coefficients")
    counts, common = _pair_counts(game.shape), lcm(*(block.unit for block in game.blocks))
    total = [0] * prod(counts)
    for block in game.blocks:
        part, sizes = _block_coefficients(block, delta), _pair_counts(block.shape)
        strides = {p: prod(sizes[axis + 1 :]) for axis, p in enumerate(block.players)}
        offsets = [[strides.get(p, 0) * e for e in range(n)] for p, n in enumerate(counts) if n > 1]
        factor = (common // block.unit) ** 2
        places = map(sum, product(*offsets))
        total = [old + factor * part[place] for old, place in zip(total, places, strict=True)]
    return total, common**2 * (8 * delta.denominator**2) ** len(game.blocks[0].shape)


def _halved(cell: list[int], shape: Sequence[int], player: int, a: int, b: int) -> list[int]:
    """Four times the coefficients after a player's vertex a moves to its midpoint with b."""
    counts = _pair_counts(shape)
    stride = prod(counts[player + 1 :])
    child = [4 * each for each in cell]
    for start in range(0, len(cell), stride * counts[player]):
        for c in range(shape[player]):
            ac, bc, bb = (start + stride * _pair(*ends) for ends in [(a, c), (b, c), (b, b)])
            for e in range(stride):
                if c == a:
                    child[ac + e] = cell[ac + e] + 2 * cell[bc + e] + cell[bb + e]
                else:
                    child[ac + e] = 2 * (cell[ac + e] + cell[bc + e])
    return child


# Cells of a bimatrix game, whose coefficients are computed one line at a time


class Simplex(NamedTuple):
    """One player's part of a cell: the region's corners, after some halvings (a, b, lift).

    A halving moves vertex a to its midpoint with b, and then the share `lift` of the way to the
    uniform mixture. With `centre`, that mixture is one more vertex, the last.
    """

    strategies: int
    delta: Fraction
    centre: bool
    halvings: tuple[tuple[int, int, Fraction], ...] = ()

    @property
    def unit(self) -> int:
        """A common denominator of the vertices."""
        fineness = prod(2 * lift.denominator for _, _, lift in self.halvings)
        return self.delta.denominator * (self.strategies if self.centre else 1) * fineness

    def average(self, lines: Matrix) -> Matrix:
        """From a line for each strategy: `unit` times their average under each vertex."""
        n, unit = self.strategies, self.unit
        floor, totals = int(self.delta * unit), [sum(each) for each in zip(*lines, strict=True)]
        vertices = combine([totals] * n, floor, lines, unit - n * floor)
        centre = [unit // n * total if self.centre else 0 for total in totals]
        for a, b, lift in self.halvings:
            up, whole = lift.numerator, lift.denominator
            ends = zip(vertices[a], vertices[b], centre, strict=True)
            vertices[a] = [((whole - up) * (x + y) + 2 * up * z) // (2 * whole) for x, y, z in ends]
        return [*vertices, centre] if self.centre else vertices


Place = tuple[int, ...]


def coefficient_lines(
    first: Matrix, second: Matrix, rows: Simplex, columns: Simplex
) -> Iterator[tuple[Place, list[int]]]:
    """For each (a, b, d), the coefficients T[ab, cd] for c ≤ d, times 4·(the simplices' units)².

    C = E_x[Ay·By] + E_y[xA·xB] - E_xy[A∘B] - (xAy)(xBy), and each term is polarised on its own.
    """

    def across(matrix: Matrix) -> Matrix:
        return transposed(columns.average(transposed(matrix)))

    def mixed(u: list[int], v: list[int], w: list[int], z: list[int]) -> list[int]:
        return list(map(add, map(mul, u, v), map(mul, w, z)))

    a_y, b_y, a_x, b_x = across(first), across(second), rows.average(first), rows.average(second)
    a_xy, b_xy = rows.average(a_y), rows.average(b_y)
    products = rows.average(across([list(map(mul, *r)) for r in zip(first, second, strict=True)]))
    pairs = [(a, b) for b in range(len(a_xy)) for a in range(b + 1)]
    pair_terms = combine(
        across([mixed(a_x[a], b_x[b], a_x[b], b_x[a]) for a, b in pairs]),
        columns.unit,
        [list(map(add, products[a], products[b])) for a, b in pairs],
        -rows.unit * columns.unit,
    )
    for d in range(len(a_xy[0])):
        factors = (
            (u, v, rows.unit * u[d], rows.unit * v[d]) for u, v in zip(a_y, b_y, strict=True)
        )
        slab = rows.average(
            [[u[c] * vd + ud * v[c] for c in range(d + 1)] for u, v, ud, vd in factors]
        )
        for (a, b), terms in zip(pairs, pair_terms, strict=True):
            ad, bd, sad, sbd, last = a_xy[a][d], a_xy[b][d], b_xy[a][d], b_xy[b][d], terms[d]
            entries = zip(slab[a], slab[b], terms, a_xy[a], a_xy[b], b_xy[a], b_xy[b], strict=False)
            yield (
                (a, b, d),
                [
                    r + s + term + last - ac * sbd - bc * sad - sac * bd - sbc * ad
                    for r, s, term, ac, bc, sac, sbc in entries
                ],
            )


def _payers(a: int, b: int, c: int, d: int) -> Iterator[tuple[Place, Place, int]]:
    """The pairs of coefficients that can pay for T[ab, cd], each with its payment's divisor."""
    if a != b:
        yield (a, a, c, d), (b, b, c, d), 1
    if c != d:
        yield (a, b, c, c), (a, b, d, d), 1
    if a != b and c != d:
        yield (a, a, c, c), (b, b, d, d), 2
        yield (a, a, d, d), (b, b, c, c), 2


def _read_debts(leaf: Any, simplices: Sequence[Simplex]) -> dict[Place, int]:
    n, m = (each.strategies + each.centre for each in simplices)
    debts: dict[Place, int] = {}
    for debt in [] if leaf is None else read_list(field(leaf, "debts"), "the debts"):
        a, b, c, d, weight = read_indices(debt, "a debt", [n, n, m, m, 2**64])
        require(a <= b and c <= d and weight > 0, "a debt is out of order or has no weight")
        require((a, b, c, d) not in debts, "a debt is listed twice")
        debts[a, b, c, d] = weight
    return debts


def _check_payments(debts: dict[Place, int], surplus: dict[Place, Fraction]) -> None:
    """Payers split their surplus by the debts' weights, and a pair pays their geometric mean."""
    loads = Counter[Place]()
    for debt, weight in debts.items():
        loads.update({payer: weight for *pair, _ in _payers(*debt) for payer in pair})
    for debt, weight in debts.items():
        if surplus[debt] < 0:
            paid, owed = 0, -surplus[debt]
            for one, other, divisor in _payers(*debt):
                gifts = (max(surplus[p], Fraction(0)) * weight / loads[p] for p in (one, other))
                paid += isqrt(int(prod(gifts) / owed**2 * 4**64)) // divisor
            require(paid >= 2**64, "a debt is not paid")


def _cell_bound(
    game: Game, sign: int, simplices: Sequence[Simplex], leaf: Any, level: Fraction | None
) -> Fraction:
    """The least coefficient of sign·C that is no debt. The debts must be paid up to `level`."""
    first, second, unit = bimatrix(game)
    second = combine(second, sign, second, 0)
    unit = 4 * (unit * simplices[0].unit * simplices[1].unit) ** 2
    debts = _read_debts(leaf, simplices)
    # Memory grows as the square of the rows, so the shorter side goes there.
    if game.shape[0] > game.shape[1]:
        first, second, simplices = transposed(first), transposed(second), simplices[::-1]
        debts = {(c, d, a, b): weight for (a, b, c, d), weight in debts.items()}
    wanted = defaultdict(set)
    for a, b, c, d in chain(
        debts, (p for debt in debts for *pair, _ in _payers(*debt) for p in pair)
    ):
        wanted[a, b, d].add(c)
    values: dict[Place, Fraction] = {}
    minima: list[int] = []
    for (a, b, d), line in coefficient_lines(first, second, *simplices):
        if (a, b, d) in wanted:
            values |= {(a, b, c, d): Fraction(line[c], unit) for c in wanted[a, b, d]}
            line = [value for c, value in enumerate(line) if (a, b, c, d) not in debts]
        minima = [min(minima + line)] if line else minima
    require(minima and (level is not None or not debts), "a cell's debts cannot be paid")
    if level is not None:
        _check_payments(debts, {place: value - level for place, value in values.items()})
    return Fraction(min(minima), unit)


def tree_bound(
    game: Game,
    sign: int,
    root: list[Simplex],
    proof: Any,
    check_vertex: Callable[[list[int]], None] | None = None,
) -> Fraction:
    """A bound over all the leaves. With `check_vertex`, halvings have lifts for it to check."""
    fits = min(_pair_counts(game.shape)) * max(game.shape) <= _MOST_HELD
    require(fits, "the game is too large for a proof from coefficients")
    level = None if kind_of(proof) == "subdivision" else read_number(field(proof, "bound"))
    waiting, bounds = [root], [] if level is None else [level]
    for node in read_list(field(proof, "tree"), "the tree"):
        require(waiting, "the tree has nodes to spare")
        cell = waiting.pop()
        if not isinstance(node, list):
            bounds.append(_cell_bound(game, sign, cell, node, level))
            continue
        player, a, b = _read_halving(
            read_list(node, "a halving", 4 if check_vertex else 3)[:3], game
        )
        lift = read_number(node[3]) if check_vertex else Fraction(0)
        require(0 <= lift < 1 and lift.denominator <= 2**64, "a lift is out of range")
        require(sum(len(each.halvings) for each in cell) < _DEEPEST, "the tree is too deep")
        for ends in [(b, a), (a, b)]:
            half = cell[player]._replace(halvings=(*cell[player].halvings, (*ends, lift)))
            waiting.append([half, cell[1]] if player == 0 else [cell[0], half])
        if check_vertex and lift:
            n = half.strategies
            check_vertex(half.average([[int(j == k) for k in range(n)] for j in range(n)])[a])
    require(not waiting, "the tree does not cover the region")
    return min(bounds)


def _read_halving(node: Any, game: Game) -> tuple[int, int, int]:
    (player,) = read_indices(read_list(node, "a halving", 3)[:1], "a halving", [len(game.shape)])
    a, b = read_indices(node[1:], "a halving", [game.shape[player]] * 2)
    require(a != b, "a halving needs two different vertices")
    return player, a, b


def by_payment(game: Game, delta: Fraction, sign: int, proof: Any) -> Fraction:
    bimatrix(game)
    return tree_bound(game, sign, [Simplex(n, delta, False) for n in game.shape], proof)


def by_subdivision(game: Game, delta: Fraction, sign: int, proof: Any) -> Fraction:
    if len(game.shape) == 2:
        return by_payment(game, delta, sign, proof)
    tree = read_list(field(proof, "tree"), "the tree")
    root, unit = root_coefficients(game, delta)
    waiting, bounds = [([sign * each for each in root], 0)], []
    for node in tree:
        require(waiting, "the tree has nodes to spare")
        cell, depth = waiting.pop()
        if node is None:
            bounds.append(Fraction(min(cell), unit * 4**depth))
            continue
        player, a, b = _read_halving(node, game)
        fits = depth < _DEEPEST and (len(waiting) + 2) * len(cell) <= _MOST_HELD
        require(fits, "the tree is too deep")
        waiting += [(_halved(cell, game.shape, player, *e), depth + 1) for e in [(b, a), (a, b)]]
    require(not waiting, "the tree does not cover the region")
    return min(bounds)


def _gram_entries(factors: Any, count: int, size: int) -> Matrix:
    """For each factor L, the entries of LLᵀ by pair."""
    blocks = []
    for factor in read_list(factors, "the factors", count):
        rows = [
            read_list(row, "a factor's row", size) for row in read_list(factor, "a factor", size)
        ]
        require(all(type(x) is int for row in rows for x in row), "a factor must hold integers")
        blocks.append([dot(rows[a], rows[b]) for b in range(size) for a in range(b + 1)])
    return blocks


def by_semidefinite(game: Game, delta: Fraction, sign: int, proof: Any) -> Fraction:
    bimatrix(game)
    (n, m), (row_pairs, column_pairs) = game.shape, _pair_counts(game.shape)
    scale = read_number(field(proof, "scale"))
    require(scale >= 0, "the scale must not be negative")
    by_row = _gram_entries(field(proof, "row_factors"), row_pairs, m)
    by_column = _gram_entries(field(proof, "column_factors"), column_pairs, n)
    root, unit = root_coefficients(game, delta)
    blocks = combine(by_row, 1, transposed(by_column), 1)
    slack = combine(
        in_rows(root, column_pairs), sign * scale.denominator, blocks, -unit * scale.numerator
    )
    return Fraction(min(map(min, slack)), unit * scale.denominator)
