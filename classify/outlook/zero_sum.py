"""MWU has no limit if the core is strategically zero-sum, and its equilibrium is regular.

A game is strategically zero-sum if A is not trivial, but tA + B is for some t > 0.

In floats, the simplex method proposes the supports. The equilibrium on them is regular if each
player's mixture is a simple vertex of the other's best-reply polytope.
"""

import math
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from classify.compiled.kernel import helper, kernel, read_only
from classify.games.decomposition import anchored, proportion
from classify.games.numbers import ROUNDOFF, Exacts, Floats
from classify.outlook.cases import (
    Case,
    Cases,
    Flags,
    Method,
    Obstacle,
    Work,
    allowance,
    parts,
    written_weights,
)
from classify.outlook.nondegeneracy import (
    NO_LIMIT,
    make_positive,
    mark_best_replies,
    vertex_space,
    visit,
)
from classify.outlook.outlooks import (
    ABSENT,
    DEGENERATE,
    NEVER_CONVERGES,
    NOT_ZERO_SUM,
    OUT_OF_BUDGET,
    REGULAR_EQUILIBRIUM,
    TOO_CLOSE,
)
from classify.outlook.simplex import (
    Indices,
    clear_denominators,
    maximize,
    optimal_strategies,
    start_at_origin,
    weighted_rows,
)
from classify.outlook.traps import has_pure_equilibrium, mixed_cores
from classify.verdict.decisions import Proof
from classify.verdict.rounding import product_error

# Whole payoffs below this size have second differences whose products floats hold exactly.
_SMALL_WHOLE = 2.0**23
_FIRST_MODULUS = 10_007


def zero_sum_weight(first: Exacts, second: Exacts) -> Fraction:
    """The t of a strategically zero-sum game. Raises Obstacle for any other game."""
    if (weight := proportion(anchored(first), -anchored(second))) is None:
        raise Obstacle(NOT_ZERO_SUM)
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


def _prove(case: Case) -> Proof:
    """Find the core's regular equilibrium."""
    first, second = case.core_matrices()
    if has_pure_equilibrium(np.array([[first, second]]))[0]:
        raise Obstacle(ABSENT)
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
    reasons = np.full(len(cases), ABSENT)
    for games, cores in mixed_cores(cases):
        whole = cases.whole[games]
        sure, refuted, _ = zero_sum_in_floats(cores, whole)
        reasons[games] = np.where(refuted, NOT_ZERO_SUM, TOO_CLOSE)
        if sure.any():
            reasons[games[sure]] = _solve_in_floats(cores[sure], whole[sure], cases.budget)
    return reasons


def _equilibria(_: Case, proof: Proof) -> list[Any]:
    return [proof["equilibrium"]]


BY_REGULAR_EQUILIBRIUM = Method(
    REGULAR_EQUILIBRIUM,
    NEVER_CONVERGES,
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
def _propose_supports(
    zero_sum: Floats, most_pivots: int, space: Any, column_basis: Flags, row_basis: Flags
) -> int:
    """Write the bases of both players' mixtures. Returns the number of pivots."""
    _, tableau, basic, free, _ = space
    n, m = zero_sum.shape
    start_at_origin(zero_sum, tableau, basic, free)
    pivots, _ = maximize(tableau, basic, free, np.inf, most_pivots)
    for variable in basic:
        column_basis[variable] = True
    for variable in free:
        column_basis[variable] = False
    # A strategy is played by one player's mixture exactly where the other's leaves it no slack.
    for variable in range(n + m):
        row_basis[(variable + n) % (n + m)] = not column_basis[variable]
    return pivots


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
    y, x = spaces[0][4], spaces[1][4]
    for game in range(count):
        pivots = _propose_supports(zero_sum[game], most_pivots, spaces[0], column_flags, row_flags)
        if pivots == most_pivots:
            reasons[game] = OUT_OF_BUDGET
            continue
        regular = _is_mixed_vertex(first[game], column_flags, spaces[0])
        regular &= _is_mixed_vertex(second[game], row_flags, spaces[1])
        reasons[game] = REGULAR_EQUILIBRIUM if regular else TOO_CLOSE
        if whole[game] and not regular:
            # A regular equilibrium is the only one, so any that is not regular rules it out.
            extra = mark_best_replies(first[game], y, row_flags)
            extra = max(extra, mark_best_replies(second[game], x, column_flags))
            if extra > 0 and _plays_only(x, row_flags) and _plays_only(y, column_flags):
                reasons[game] = DEGENERATE
