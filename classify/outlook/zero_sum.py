"""Strategically zero-sum games: those in which A is not trivial, but tA + B is for some t > 0.

OMWU converges in one if ε₁ε₂·r(A)·r(B) < ¼. The argument is the usual one for optimistic mirror
descent, with the players' divergences from an equilibrium of largest support weighted t to 1.
Strict complementarity makes the probability outside that support summable.

MWU has no limit in such a core if its equilibrium is regular: each player's mixture is a simple
vertex of the other's best-reply polytope. In floats, the simplex method proposes the supports.
"""

import math
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel, read_only
from classify.games.decomposition import anchored, proportion
from classify.games.numbers import ROUNDOFF, Exacts, Flags, Floats, Indices
from classify.outlook import outlooks as words
from classify.outlook.cases import (
    Case,
    Cases,
    Method,
    Obstacle,
    Work,
    allowance,
    parts,
    written_weights,
)
from classify.outlook.contraction import compare_with_limit, row_pair_work
from classify.outlook.nondegeneracy import (
    NO_LIMIT,
    make_positive,
    mark_best_replies,
    vertex_space,
    visit,
)
from classify.outlook.outlooks import DEGENERATE, OUT_OF_BUDGET, REGULAR_EQUILIBRIUM, TOO_CLOSE
from classify.outlook.simplex import (
    clear_denominators,
    maximize,
    optimal_strategies,
    start_at_origin,
    weighted_rows,
)
from classify.outlook.traps import has_pure_equilibrium, mixed_cores
from classify.verdict.decisions import Proof
from classify.verdict.lp import enclose, trivial_distance
from classify.verdict.rounding import UNDERFLOW, product_error, radius_error

# Whole payoffs below this size have second differences whose products floats hold exactly.
_SMALL_WHOLE = 2.0**23
_FIRST_MODULUS = 10_007
_OMWU_LIMIT = Fraction(1, 4)


def zero_sum_weight(first: Exacts, second: Exacts) -> Fraction:
    """The t of a strategically zero-sum game. Raises Obstacle for any other game."""
    if (weight := proportion(anchored(first), -anchored(second))) is None:
        raise Obstacle(words.NOT_ZERO_SUM)
    return weight


def zero_sum_in_floats(payoffs: Floats, whole: Flags) -> tuple[Flags, Flags, Flags]:
    """Which games certainly are strategically zero-sum, certainly are not, and have A + B trivial.

    `payoffs` is (count, 2, ..., n, m). One t must serve for all the matrices of a game.
    """
    # NumPy is far quicker with the games on the last axis.
    games = len(payoffs)
    lanes = np.ascontiguousarray(np.moveaxis(payoffs, 0, -1))
    first, second = lanes.reshape(2, -1, games)
    sizes = abs(first).max(axis=0), abs(second).max(axis=0)
    exact = whole & (np.maximum(*sizes) < _SMALL_WHOLE)
    # A second difference is at most 4 times the payoffs' size, and errs by under 12 roundoffs.
    a_size, b_size = 4 * sizes[0], 4 * sizes[1]
    error = product_error(a_size, 8 * ROUNDOFF * a_size, b_size, 8 * ROUNDOFF * b_size) * ~exact
    a, b = anchored(lanes, -3, -2).reshape(2, -1, games)
    peak = abs(a).argmax(axis=0), np.arange(games)
    product, skew = a[peak] * b[peak], abs(a * b[peak] - b * a[peak]).max(axis=0)
    cancel = (first == -second).all(axis=0) | (whole & (a == -b).all(axis=0))
    proportional = (exact & (skew == 0)) | cancel | (payoffs.shape[2:] == (2, 2))
    return proportional & (product < -error), (product >= error) | (skew > 2 * error), cancel


def _omwu_in_floats(cases: Cases) -> Any:
    zero_sum, not_zero_sum, _ = zero_sum_in_floats(cases.payoffs, cases.whole)
    reasons, shape = np.where(not_zero_sum, words.NOT_ZERO_SUM, TOO_CLOSE), cases.payoffs.shape[2:]
    if row_pair_work(shape) > allowance(cases.budget):
        reasons[zero_sum] = OUT_OF_BUDGET
    elif zero_sum.any():
        chosen = cases.only(np.flatnonzero(zero_sum))
        radii = trivial_distance(chosen.payoffs.reshape(-1, *shape)).r.reshape(-1, 2)
        sizes = abs(chosen.payoffs).max(axis=(2, 3))
        errors = radius_error(min(shape), 2 * sizes) + UNDERFLOW
        reasons[zero_sum] = compare_with_limit(
            chosen, radii, errors, float(_OMWU_LIMIT), words.OMWU_BOUND
        )
    return reasons


def _step_limit(case: Case) -> Fraction:
    first, second, denominator = case.matrices()
    weight = zero_sum_weight(first, second)
    Work(case.budget).spend(row_pair_work(first.shape))
    return _OMWU_LIMIT / (weight * enclose(first, denominator, "cycle").high ** 2)


def _prove_omwu(case: Case) -> Proof:
    first, second, denominator = case.matrices()
    weight, work = zero_sum_weight(first, second), Work(case.budget)
    # r(B) = t·r(A), because B differs from −tA by a trivial matrix.
    factor = case.step_sizes[0] * case.step_sizes[1] * weight
    work.spend(row_pair_work(first.shape))
    radius = enclose(first, denominator, "cycle")
    if factor * radius.low**2 < _OMWU_LIMIT <= factor * radius.high**2:
        work.spend_exactly(20 * row_pair_work(first.shape))
        radius = enclose(first, denominator, None)
    if factor * radius.high**2 >= _OMWU_LIMIT:
        raise Obstacle(words.LARGE_STEP)
    return {"weight": weight, "g": radius.row_terms, "h": radius.column_terms}


BY_OMWU_BOUND = Method(
    words.OMWU_BOUND,
    words.CONVERGES,
    "converges to an equilibrium from every start, {steps}",
    "The game is zero-sum, but for the players' units and for terms that leave the players' "
    "interaction as it is. In such a game optimism damps the cycles.",
    _omwu_in_floats,
    _prove_omwu,
    ("omwu",),
    step_limit=_step_limit,
)


def _prove(case: Case) -> Proof:
    """Find the core's regular equilibrium."""
    first, second = case.core_matrices()
    if has_pure_equilibrium(np.array([[first, second]]))[0]:
        raise Obstacle(words.ABSENT)
    weight = zero_sum_weight(first, second)
    # With tA + B = g_j + h_k, both players have the best replies of the zero-sum game tA − h.
    scaled = first * weight.numerator
    matrix = scaled - (scaled[0] + second[0] * weight.denominator)
    x, y = optimal_strategies(matrix, Work(case.budget))
    by_row, by_column = weighted_rows(y, first.T), weighted_rows(x, second)
    for weights, earned in ((x, by_row), (y, by_column)):
        if ((weights > 0) != (earned == earned.max())).any():
            raise Obstacle(DEGENERATE)
    rows, columns = np.flatnonzero(x), np.flatnonzero(y)
    if not len(rows) == len(columns) > 1:
        raise Obstacle(DEGENERATE)
    # The certificate's inverse is of the payoffs over their least common denominator.
    whole_first, whole_second, denominator = case.matrices()
    common = math.gcd(denominator, *whole_first.flat, *whole_second.flat)
    return {
        "weight": weight,
        "equilibrium": [written_weights(x), written_weights(y)],
        **_modular_inverse(anchored(first[np.ix_(rows, columns)] // common)[1:, 1:]),
    }


def _modular_inverse(square: Exacts) -> Proof:
    """An inverse modulo a small prime, which shows in few digits that a matrix is invertible.

    This one is, because the supports are an optimal basis of the linear program.
    """
    import flint

    for modulus in count(_FIRST_MODULUS):
        if flint.fmpz(modulus).is_prime():
            reduced = flint.nmod_mat((square % modulus).tolist(), modulus)
            if reduced.rank() == len(square):
                break
    inverse = [[int(entry) for entry in row] for row in reduced.inv().tolist()]
    return {"modulus": modulus, "inverse": inverse}


def _in_floats(cases: Cases) -> Any:
    # A regular equilibrium is the only one, so a pure equilibrium rules it out.
    reasons = np.full(len(cases), words.ABSENT)
    for games, cores in mixed_cores(cases):
        whole = cases.whole[games]
        sure, refuted, _ = zero_sum_in_floats(cores, whole)
        reasons[games] = np.where(refuted, words.NOT_ZERO_SUM, TOO_CLOSE)
        if sure.any():
            reasons[games[sure]] = _solve_in_floats(cores[sure], whole[sure], cases.budget)
    return reasons


def _equilibria(_: Case, proof: Proof) -> list[Any]:
    return [proof["equilibrium"]]


BY_REGULAR_EQUILIBRIUM = Method(
    REGULAR_EQUILIBRIUM,
    words.NEVER_CONVERGES,
    NO_LIMIT,
    "Only an equilibrium could be a limit. Among the strategies that survive the game is "
    "essentially zero-sum, and its one equilibrium is mixed and unstable.",
    _in_floats,
    _prove,
    ("mwu",),
    self_play=False,
    on_core=True,
    equilibria=_equilibria,
)


def _solve_in_floats(cores: Floats, whole: Flags, budget: int) -> Any:
    games, _, n, m = cores.shape
    # Dividing each player's payoffs by their largest second difference makes t = 1.
    with np.errstate(all="ignore"):
        sizes = abs(anchored(cores, 2, 3)).max(axis=(2, 3), keepdims=True)
        first, second = (cores / sizes).swapaxes(0, 1)
        matrices = first - (first[:, :1] + second[:, :1])
        matrices += 1 - matrices.min(axis=(1, 2), keepdims=True)
    reasons, work = np.empty(games, np.int64), 16 * n * m * min(n, m)
    spaces, most_pivots = (vertex_space(n, m), vertex_space(m, n)), allowance(budget) // (n * m)
    for part in parts(games, work):
        a, b, z = map(read_only, (cores[part, 0], cores[part, 1].swapaxes(1, 2), matrices[part]))
        find = _find_regular_equilibria.for_work(len(a) * work)
        find(a, b, z, whole[part], most_pivots, spaces, reasons[part])
    return reasons


@helper
def _is_mixed_vertex(payoffs: Floats, basis: Flags, space: Any) -> bool:
    """Whether the basis is a simple vertex that plays two strategies or more.

    The mixture is left in `space`, in whole numbers if the payoffs are whole.
    """
    unit, noise = make_positive(payoffs, space[0])
    simple, determinant = visit(basis, noise, space)
    clear_denominators(space[4], space[2], determinant, unit)
    played = 0
    for variable in range(payoffs.shape[1]):
        played += basis[variable]
    return simple and played > 1


@helper
def _plays_only(weights: Floats, replies: Flags) -> bool:
    strays = played = 0
    for k in range(len(weights)):
        played += weights[k] > 0
        strays += weights[k] > 0 and not replies[k]
    return played > 0 and strays == 0


@kernel
def _find_regular_equilibria(
    first: Floats,
    second: Floats,
    zero_sum: Floats,
    whole: Flags,
    most_pivots: int,
    spaces: Any,
    reasons: Indices,
) -> None:
    """Write REGULAR_EQUILIBRIUM, DEGENERATE, OUT_OF_BUDGET or TOO_CLOSE for each game.

    The games are strategically zero-sum, and have no pure equilibrium. `first` holds each A,
    `second` each Bᵀ, and `zero_sum` a positive matrix with nearly the same equilibria.
    """
    count, n, m = first.shape
    column_flags, row_flags = np.empty(n + m, np.bool_), np.empty(n + m, np.bool_)
    (_, tableau, basic, free, y), x = spaces[0], spaces[1][4]
    for game in range(count):
        start_at_origin(zero_sum[game], tableau, basic, free)
        if maximize(tableau, basic, free, np.inf, most_pivots)[0] == most_pivots:
            reasons[game] = OUT_OF_BUDGET
            continue
        # One player's mixture plays a strategy exactly where the other's leaves it no slack.
        for variable in basic:
            column_flags[variable], row_flags[(variable + n) % (n + m)] = True, False
        for variable in free:
            column_flags[variable], row_flags[(variable + n) % (n + m)] = False, True
        regular = _is_mixed_vertex(first[game], column_flags, spaces[0])
        regular &= _is_mixed_vertex(second[game], row_flags, spaces[1])
        reasons[game] = REGULAR_EQUILIBRIUM if regular else TOO_CLOSE
        if whole[game] and not regular:
            # A regular equilibrium is the only one, so any that is not regular rules it out.
            extra = mark_best_replies(first[game], y, row_flags)
            extra = max(extra, mark_best_replies(second[game], x, column_flags))
            if extra > 0 and _plays_only(x, row_flags) and _plays_only(y, column_flags):
                reasons[game] = DEGENERATE
