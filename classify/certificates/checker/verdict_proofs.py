"""Checking a verdict. docs/certificates.md specifies each proof.

C is the volume rate. `sign` is 1 for mwu-chaotic and -1 for omwu-chaotic, and a *bound* is a
proven lower bound on sign·C over the region.
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, pairwise
from math import prod
from operator import mul
from typing import Any

from .coefficient_proofs import (
    Simplex,
    by_payment,
    by_semidefinite,
    by_subdivision,
    root_coefficients,
    tree_bound,
)
from .reading import (
    Block,
    Game,
    Matrix,
    as_integers,
    bimatrix,
    combine,
    dot,
    field,
    kind_of,
    largest_miss,
    read_game,
    read_indices,
    read_list,
    read_number,
    read_numbers,
    read_power,
    require,
    slices,
    transposed,
    widest,
)

FORMAT = "chaos-classify-certificate/2"
FIRST_FORMAT = "chaos-classify-certificate/1"

_KEYS = {"format", "game", "delta", "regularizer", "verdict", "rate", "proofs"}
_STEP_KEYS = {"max_step", "step_proof"}
_SIGNS = {"mwu-chaotic": 1, "omwu-chaotic": -1}
_MOST_POWER_BITS = 2**24
_WEIGHT_ERROR = Fraction(1, 10**40)

Profile = list[list[Fraction]]


# Values of C


def _alone(block: Block) -> Game:
    return Game(block.shape, [block._replace(players=tuple(range(len(block.shape))))])


def _pairs(game: Game) -> Iterator[tuple[Block, int, int]]:
    for block in game.blocks:
        for i, k in combinations(range(len(block.shape)), 2):
            yield block, i, k


def _averaged(block: Block, player: int, i: int, k: int, profile: Profile) -> tuple[Matrix, int]:
    shares = {a: as_integers(profile[p]) for a, p in enumerate(block.players) if a not in (i, k)}
    total = [[0] * block.shape[k]] * block.shape[i]
    for others, matrix in slices(block, player, i, k):
        total = combine(total, 1, matrix, prod(s[others[a]] for a, (s, _) in shares.items()))
    return total, block.unit * prod(unit for _, unit in shares.values())


def _value(game: Game, profile: Profile, weights: Profile) -> Fraction:
    """C = -Σ over pairs of tr(Pᵢ Uᵢ P_k U_kᵀ), where P = diag(w) - wwᵀ/Σw."""
    total = Fraction(0)
    for block, i, k in _pairs(game):
        (first, unit), (second, _) = (_averaged(block, each, i, k, profile) for each in (i, k))
        (w, w_unit), (v, v_unit) = (as_integers(weights[block.players[each]]) for each in (i, k))
        w_sum, v_sum = sum(w), sum(v)
        # Σw · Pᵢ Uᵢ by columns, and Σv · U_k P_k by rows.
        left = [[w_sum * x - mean for x in c] for c in transposed(first) for mean in [dot(w, c)]]
        right = [[v_sum * x - mean for x in r] for r in second for mean in [dot(v, r)]]
        rows = zip(transposed(left), right, strict=True)
        trace = dot(w, (dot(v, map(mul, one, other)) for one, other in rows))
        total -= Fraction(trace, unit**2 * w_unit * v_unit * w_sum * v_sum)
    return total


def _power(base: Fraction, exponent: int) -> Fraction:
    bits = base.numerator.bit_length() + base.denominator.bit_length()
    require(bits * exponent <= _MOST_POWER_BITS, "a number is too long to raise to its power")
    return base**exponent


def _read_profile(value: Any, shape: Sequence[int], what: str) -> Profile:
    parts = zip(read_list(value, what, len(shape)), shape, strict=True)
    return [read_numbers(part, f"a part of {what}", n) for part, n in parts]


def _enclosure(
    game: Game, delta: Fraction, power: Fraction, proof: Any, key: str
) -> tuple[Fraction, Fraction]:
    """Lower and upper bounds on C at a witness; equal unless its weights are irrational."""
    profile = _read_profile(field(proof, key), game.shape, f"the witness '{key}'")
    inside = all(sum(mixture) == 1 and min(mixture) >= delta for mixture in profile)
    require(inside, f"the witness '{key}' is outside the region")
    if power.denominator == 1:
        value = _value(game, profile, [[x ** int(power) for x in mixture] for mixture in profile])
        return value, value
    weights = _read_profile(field(proof, f"{key}_weights"), game.shape, "the weights")
    a, b = power.numerator, power.denominator
    for x, w in {
        pair for parts in zip(profile, weights, strict=True) for pair in zip(*parts, strict=True)
    }:
        encloses = w > 0 and _power(w, b) <= _power(x, a) <= _power(w * (1 + _WEIGHT_ERROR), b)
        require(encloses, "a witness's weight is not its probability to the regularizer's power")
    edges = (bimatrix(_alone(block)) for block in game.blocks)
    error = 32 * _WEIGHT_ERROR * sum(Fraction(widest(a) * widest(b), u * u) for a, b, u in edges)
    value = _value(game, profile, weights)
    return value - error, value + error


def _euclidean_value(game: Game) -> Fraction:
    ones = [[Fraction(1)] * n for n in game.shape]
    return _value(game, ones, ones)


# Bounds on MWU's C


def _by_domination(game: Game, delta: Fraction, sign: int, proof: Any) -> Fraction:
    first, second, unit = bimatrix(game)
    n, m = game.shape
    j, j2, k, k2 = read_indices(field(proof, "rectangle"), "the rectangle", [n, n, m, m])
    theta = read_number(field(proof, "theta"))
    sizes = (abs(x[j][k] + x[j2][k2] - x[j][k2] - x[j2][k]) for x in (first, second))
    require(theta > 0 and theta * unit == min(sizes), "the rectangle does not attain theta")
    # Every matrix dominates a trivial one.
    if widest(combine(first, 1, second, sign)):
        if n > m:
            first, second = transposed(first), transposed(second)
        for one, other in combinations(range(len(first)), 2):
            cells = zip(first[one], first[other], second[one], second[other], strict=True)
            ordered = sorted((a - a2, sign * (b2 - b)) for a, a2, b, b2 in cells)
            require(all(x[1] <= y[1] for x, y in pairwise(ordered)), "domination fails")
    return theta**2 * delta**4


def _by_lp(game: Game, delta: Fraction, sign: int, proof: Any) -> Fraction:
    first, second, unit = bimatrix(game)
    main, rest = combine(first, 1, second, -sign), combine(first, 1, second, sign)
    cycle = [
        read_indices(c, "a cell", game.shape) for c in read_list(field(proof, "cycle"), "the cycle")
    ]
    weight = sum(main[j][k] - main[j2][k] for (j, k), (j2, _) in pairwise([*cycle, cycle[0]]))
    low = Fraction(weight, 4 * unit * len(cycle))
    high = largest_miss(rest, 2 * unit, proof)
    require(delta * low > high, "the LP test fails")
    return (delta * low) ** 2 - high**2


def _centred(matrix: Matrix) -> Matrix:
    """nm·M̃: the matrix less its row and column means."""
    n, m = len(matrix), len(matrix[0])
    downs = [sum(column) for column in transposed(matrix)]
    total = sum(downs)
    return [
        [n * m * x - n * across - m * down + total for x, down in zip(row, downs, strict=True)]
        for row, across in zip(matrix, map(sum, matrix), strict=True)
    ]


def _corner_sums(matrix: Matrix, floor: int, row_peak: int, column_peak: int) -> Iterator[int]:
    """At each corner, Σ xⱼy_k·(nm·M̃ⱼₖ)². A weight is `floor`, plus the peak at the corner's own."""
    squares = [[x * x for x in row] for row in _centred(matrix)]
    downs = [sum(column) for column in transposed(squares)]
    total = sum(downs)
    for row in squares:
        across = floor * total + row_peak * sum(row)
        for square, down in zip(row, downs, strict=True):
            yield floor * across + column_peak * (floor * down + row_peak * square)


def _by_corner_bound(game: Game, delta: Fraction, sign: int, proof: Any) -> Fraction:
    first, second, unit = bimatrix(game)
    balance = read_number(field(proof, "balance"))
    require(balance > 0, "the balance must be positive")
    t, u = balance.numerator, balance.denominator
    (n, m), p, q = game.shape, delta.numerator, delta.denominator
    row_peak, column_peak = q - n * p, q - m * p
    norms = _corner_sums(combine(first, t, second, -sign * u), q, n * row_peak, m * column_peak)
    means = _corner_sums(combine(first, t, second, sign * u), p, row_peak, column_peak)
    least = min(p * p * norm - q * q * mean for norm, mean in zip(norms, means, strict=True))
    return Fraction(least, 4 * t * u * (n * m * unit * q * q) ** 2)


_MWU_BOUNDS: dict[str, Callable[[Game, Fraction, int, Any], Fraction]] = {
    "domination": _by_domination,
    "lp": _by_lp,
    "corner-bound": _by_corner_bound,
    "subdivision": by_subdivision,
    "payment": by_payment,
    "semidefinite": by_semidefinite,
}


def _mwu_bound(game: Game, delta: Fraction, sign: int, proof: Any) -> Fraction:
    kind = kind_of(proof)
    require(kind in _MWU_BOUNDS, f"a proof of kind {kind[:40]!r} gives no bound here")
    return _MWU_BOUNDS[kind](game, delta, sign, proof)


def _ftrl_factor(
    game: Game, delta: Fraction, power: Fraction, inner: Sequence[Fraction], proof: Any
) -> Fraction:
    """Check that each player's weights are at least its `inner` δ, and return the rate's factor."""
    bimatrix(game)
    a, b, factor = power.numerator, power.denominator, read_number(field(proof, "factor"))
    for n, floor in zip(game.shape, inner, strict=True):
        require(0 < floor * n < 1, "the inner delta is out of range")
        contains = _power(1 / delta - n + 1, a) <= _power(1 / floor - n + 1, b)
        require(contains, "the inner region does not contain the region's weights")
    small = factor > 0 and _power(factor, b) * prod(game.shape) ** (a - b) <= 1
    require(small, "the factor is too large")
    return factor


def _by_ftrl(game: Game, delta: Fraction, power: Fraction, sign: int, proof: Any) -> Fraction:
    inner = read_number(field(proof, "delta"))
    factor = _ftrl_factor(game, delta, power, [inner, inner], proof)
    bound = _mwu_bound(game, inner, sign, field(proof, "proof"))
    return min(bound, bound * factor)


def _root_below(value: Fraction, degree: int) -> Fraction:
    """The root of a number of at least 1, rounded down to a multiple of 2⁻⁵⁰."""
    whole, root = int(value * 2 ** (50 * degree)), 0
    for bit in range(whole.bit_length() // degree, -1, -1):
        if (root | 1 << bit) ** degree <= whole:
            root |= 1 << bit
    return Fraction(root, 2**50)


def _by_curved_subdivision(
    game: Game, delta: Fraction, power: Fraction, sign: int, proof: Any
) -> Fraction:
    def check_vertex(weights: list[int]) -> None:
        """The mixture that has these weights must have a probability of at most δ."""
        ratios = (Fraction((weight << 60) // min(weights), 2**60) for weight in weights)
        roots = (_root_below(_power(each, power.denominator), power.numerator) for each in ratios)
        require(delta * sum(roots) >= 1, "a vertex is lifted into the region")

    floors = read_numbers(field(proof, "deltas"), "the inner deltas", 2)
    factor = _ftrl_factor(game, delta, power, floors, proof)
    root = [Simplex(n, floor, True) for n, floor in zip(game.shape, floors, strict=True)]
    bound = tree_bound(game, sign, root, proof, check_vertex)
    return min(bound, bound * factor)


# Verdicts


def _check_trivial(game: Game) -> None:
    for block, i, k in _pairs(game):
        flat = (not any(widest(x) for _, x in slices(block, each, i, k)) for each in (i, k))
        require(any(flat), "the payoffs are not trivial")


def _bound(game: Game, delta: Fraction, power: Fraction, sign: int, proof: Any) -> Fraction:
    kind = kind_of(proof)
    if kind == "edges" and len(game.shape) > 2 and len(game.blocks[0].shape) == 2:
        proofs = read_list(field(proof, "proofs"), "the edges' proofs", len(game.blocks))
        edges = zip(map(_alone, game.blocks), proofs, strict=True)
        return sum((_bound(edge, delta, power, sign, each) for edge, each in edges), Fraction(0))
    if kind == "trivial":
        _check_trivial(game)
        return Fraction(0)
    if kind == "constant" and power == 0:
        return sign * _euclidean_value(game)
    if kind == "ftrl" and power > 1:
        return _by_ftrl(game, delta, power, sign, proof)
    if kind == "curved-subdivision" and power > 1:
        return _by_curved_subdivision(game, delta, power, sign, proof)
    if power == 1:
        return _mwu_bound(game, delta, sign, proof)
    # Domination fixes the sign for every regularizer, but its rate is MWU's.
    require(kind == "domination", f"a proof of kind {kind[:40]!r} does not suit the regularizer")
    _by_domination(game, delta, sign, proof)
    return Fraction(0)


def _check_neutral(game: Game, delta: Fraction, power: Fraction, proof: Any) -> None:
    if kind_of(proof) == "constant" and power == 0:
        require(_euclidean_value(game) == 0, "the constant is not 0")
    elif kind_of(proof) == "zero-coefficients" and power == 1:
        require(not any(root_coefficients(game, delta)[0]), "a coefficient is not 0")
    else:
        require(kind_of(proof) == "trivial", "this kind of proof does not show neutral")
        _check_trivial(game)


def _check_indefinite(game: Game, delta: Fraction, power: Fraction, proof: Any) -> None:
    require(kind_of(proof) == "witnesses", "this kind of proof does not show indefinite")
    _, low = _enclosure(game, delta, power, proof, "low")
    high, _ = _enclosure(game, delta, power, proof, "high")
    require(low <= 0 <= high and low != high, "the witnesses do not differ in sign")


def _check_step(game: Game, bound: Fraction, rate: Fraction, step: Fraction, proof: Any) -> None:
    """Up to this step, MWU's map is one-to-one and gains rate·step²/2 in log-volume."""
    first, second, unit = bimatrix(game)
    first, second, unit = _centred(first), _centred(second), unit * prod(game.shape)
    balance, square = read_number(field(proof, "balance")), step * step
    require(balance > 0 and step > 0, "the balance and the step size must be positive")
    one, other = (Fraction(sum(dot(row, row) for row in x), unit**2) for x in (first, second))
    by_norms = square * one * other <= 8 * bound and square * max(one, other) <= 1
    part = combine(first, balance.numerator, second, balance.denominator)
    k = largest_miss(part, unit * balance.denominator, proof) ** 2 / (4 * balance)
    by_parts = square * rate <= 1 and 4 * square * k * (bound + k) <= bound
    require(by_norms or by_parts, "the step size is more than its proof shows")


def check_verdict(certificate: dict[str, Any]) -> Game:
    require(certificate["format"] in (FORMAT, FIRST_FORMAT), "the format's version is unknown")
    keys = _KEYS | _STEP_KEYS if certificate["format"] == FORMAT else _KEYS
    require(set(certificate) == keys, f"the keys must be {', '.join(sorted(keys))}")
    game, delta = read_game(certificate["game"]), read_number(certificate["delta"])
    require(0 < delta * max(game.shape) < 1, "delta is out of range")
    power, verdict = read_power(certificate["regularizer"]), certificate["verdict"]
    require(power == 1 or len(game.blocks[0].shape) == 2, "this game allows the entropy only")
    proofs = read_list(certificate["proofs"], "the proofs")
    require(verdict in [*_SIGNS, "neutral", "indefinite"], "the verdict is unknown")
    step, step_proof = certificate.get("max_step"), certificate.get("step_proof")
    has_step = step is not None or step_proof is not None
    require(not has_step or (verdict == "mwu-chaotic" and power == 1), "only MWU has a step size")
    if verdict in _SIGNS:
        rate = read_number(certificate["rate"])
        require(rate > 0, "the rate must be positive")
        bounds = [_bound(game, delta, power, _SIGNS[verdict], proof) for proof in proofs]
        require(min(bounds) >= 0 and max(bounds) > 0, f"a proof does not show {verdict}")
        require(max(bounds) >= rate, "the rate is more than the proofs show")
        if has_step:
            _check_step(game, max(bounds), rate, read_number(step), step_proof)
        return game
    require(certificate["rate"] is None, f"{verdict} has no rate")
    for proof in proofs:
        (_check_neutral if verdict == "neutral" else _check_indefinite)(game, delta, power, proof)
    return game
