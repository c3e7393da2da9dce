"""Strategically zero-sum games: those in which A is not trivial, but tA + B is for some t > 0.

MWU has no limit in such a core if its equilibrium is regular. OMWU converges in such a game if
its step is small enough.
"""

import math
from fractions import Fraction
from itertools import count
from typing import Any

import numpy as np

from classify.compiled.kernel import read_only
from classify.games.decomposition import anchored
from classify.games.numbers import ROUNDOFF, Exacts, Floats
from classify.outlook.cases import Case, Cases, Flags, cores_by_shape, in_whole_numbers
from classify.outlook.kernels.regular import find_regular_equilibria
from classify.outlook.kernels.vertices import vertex_space
from classify.outlook.matrix_games import optimal_strategies, weighted_rows
from classify.outlook.outlooks import ABSENT, DEGENERATE, NOT_ZERO_SUM, TOO_CLOSE
from classify.outlook.proofs.traps import has_pure_equilibrium
from classify.outlook.work import Obstacle, Work, allowance, written_weights
from classify.verdict.decisions import Proof
from classify.verdict.rounding import product_error

# Whole payoffs below this size have second differences whose products floats hold exactly.
_SMALL_WHOLE = 2.0**23
_FIRST_MODULUS = 10_007


def zero_sum_weight(first: Exacts, second: Exacts) -> Fraction:
    """The t of a strategically zero-sum game. Raises Obstacle for any other game."""
    a, b = anchored(first).ravel(), anchored(second).ravel()
    place = abs(a).argmax()
    if a[place] * b[place] >= 0 or (a * b[place] != b * a[place]).any():
        raise Obstacle(NOT_ZERO_SUM)
    return Fraction(-b[place], a[place])


def zero_sum_in_floats(payoffs: Floats) -> tuple[Flags, Flags]:
    """Which games of a stack certainly are strategically zero-sum, and which certainly are not."""
    scaled, whole = in_whole_numbers(payoffs)
    sizes = abs(scaled).max(axis=(2, 3))
    exact = whole & (sizes.max(axis=1) < _SMALL_WHOLE)
    # A second difference is at most 4 times the payoffs' size, and errs by under 12 roundoffs.
    a_size, b_size = 4 * sizes.T
    error = product_error(a_size, 8 * ROUNDOFF * a_size, b_size, 8 * ROUNDOFF * b_size) * ~exact
    a, b = anchored(scaled, 2, 3).reshape(len(scaled), 2, -1).swapaxes(0, 1)
    place = abs(a).argmax(axis=1, keepdims=True)
    a_peak, b_peak = (np.take_along_axis(each, place, 1) for each in (a, b))
    product, skew = (a_peak * b_peak)[:, 0], abs(a * b_peak - b * a_peak).max(axis=1)
    opposite = (payoffs[:, 0] == -payoffs[:, 1]).all(axis=(1, 2))
    proportional = (exact & (skew == 0)) | opposite | (payoffs.shape[2:] == (2, 2))
    return proportional & (product < -error), (product >= error) | (skew > 2 * error)


def in_floats(cases: Cases) -> Any:
    # A regular equilibrium is the only one, so a pure equilibrium rules it out.
    reasons = np.full(len(cases), ABSENT)
    mixed = np.flatnonzero(~has_pure_equilibrium(cases.payoffs, strict=False))
    for group, cores in cores_by_shape(cases.payoffs[mixed], cases.surviving[mixed]):
        zero_sum, not_zero_sum = zero_sum_in_floats(cores)
        reasons[mixed[group]] = np.where(not_zero_sum, NOT_ZERO_SUM, TOO_CLOSE)
        if zero_sum.any():
            reasons[mixed[group[zero_sum]]] = _solve_in_floats(cores[zero_sum], cases.budget)
    return reasons


def _solve_in_floats(cores: Floats, budget: int) -> Any:
    games, _, n, m = cores.shape
    scaled, whole = in_whole_numbers(cores)
    # Dividing each player's payoffs by their largest second difference makes t = 1.
    with np.errstate(all="ignore"):
        sizes = abs(anchored(scaled, 2, 3)).max(axis=(2, 3), keepdims=True)
        first, second = (scaled / sizes).swapaxes(0, 1)
        matrices = first - (first[:, :1] + second[:, :1])
        matrices += 1 - matrices.min(axis=(1, 2), keepdims=True)
    reasons = np.empty(games, np.int64)
    find_regular_equilibria.for_work(8 * cores.size * min(n, m))(
        read_only(scaled[:, 0]),
        read_only(scaled[:, 1].swapaxes(1, 2)),
        read_only(matrices),
        whole,
        allowance(budget) // (n * m),
        (vertex_space(n, m), vertex_space(m, n)),
        reasons,
    )
    return reasons


def prove(case: Case) -> Proof:
    """Find the core's regular equilibrium."""
    first, second = case.core_matrices()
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
