"""The paper's linear program, Eqn. (8), and the test that rests on it, Theorem 11.

r(M) is the least r with |M[j, k] − g[j] − h[k]| ≤ r for some g and h: the distance from M to the
trivial matrices. With Z = (A − B)/2 and K = (A + B)/2, δ·r(Z) > r(K) proves C ≥ δ²r(Z)² − r(K)² on
the region, so MWU is chaotic. Exchange Z and K for OMWU.

No solver is trusted: its g bounds r from above, its dual cycle from below, and both are checked
exactly. The default solver is in `mean_cycle`.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.compiled.kernel import interruptibly
from classify.errors import ClassifyError, InputError, one_of
from classify.games import numbers
from classify.games.decomposition import anchored
from classify.games.game import Game
from classify.games.numbers import ROUNDOFF, Exacts, Floats, Indices
from classify.games.shapes import check_shape
from classify.games.volume import over_common_denominator
from classify.stopping import stop_if_abandoned
from classify.verdict import mean_cycle
from classify.verdict.decisions import (
    LP,
    MWU,
    MWU_CHAOTIC,
    NONE,
    OMWU,
    RULE_SIGNS,
    VERDICT_OF_SIGN,
    Finding,
    Method,
    proof_in,
)
from classify.verdict.exact_case import ExactCase
from classify.verdict.float_stack import FloatStack
from classify.verdict.mean_cycle import Cycle, Solution
from classify.verdict.problem import SOLVERS, short_below
from classify.verdict.rounding import CLEAR, radius_error, scaled, settled_signs

# A solver's answer is kept if its exact bounds agree this well; otherwise we solve exactly.
_AGREEMENT = Fraction(1, 10**6)

# Many unlike fractions have a common denominator that is too long for a certificate.
_LONGEST_DENOMINATOR_BITS = 4000
# With this many coefficients, HiGHS takes long enough for someone to press Ctrl-C.
_LONG_SOLVE = 20_000


@dataclass(frozen=True, eq=False)
class TrivialDistance:
    """The optimum of Eqn. (8): `|M[j, k] − g[j] − h[k]| ≤ r`. A stack adds a leading axis to each.

    Attributes
    ----------
    r : float
        The distance from M to the nearest trivial matrix, in the max norm.
    g, h : numpy.ndarray
        That matrix's term for each row, and for each column. They are seldom unique.
    """

    r: Any
    g: Floats
    h: Floats


def trivial_distance(matrix: Any, solver: str = "cycle") -> TrivialDistance:
    """Solve the paper's Eqn. (8): how far is a matrix from one of the form `g[j] + h[k]`?

    Parameters
    ----------
    matrix : array_like
        One matrix of shape (n, m), or a stack of shape (count, n, m).
    solver : {"cycle", "highs", "cvxpy"}
        A maximum mean cycle, which is hundreds of times faster, or the LP as the paper writes it.

    Returns
    -------
    TrivialDistance
        The optimum, in floats. Its `r` is 0 only for a matrix that is exactly trivial, and neither
        offsets nor scale cost it its leading digits.

    Examples
    --------
    >>> trivial_distance([[1, -1], [-1, 1]]).r
    1.0
    """
    solver = one_of("the solver", solver, SOLVERS)
    floats, fractions = numbers.read_numbers(matrix, "the matrix")
    if floats.ndim not in (2, 3):
        raise InputError(f"expected a matrix (n, m) or a stack (count, n, m); got {floats.shape}")
    n, m = floats.shape[-2:]
    check_shape((n, m))
    stack = floats.reshape(-1, n, m)
    if solver == "cycle" and fractions is None:
        r, g, h, unclear = _float_distances(stack)
    else:
        r, g, h = np.empty(len(stack)), np.empty((len(stack), n)), np.empty((len(stack), m))
        unclear = np.arange(len(stack))
    for index in unclear:
        stop_if_abandoned()
        exact = None if fractions is None else fractions.reshape(-1, n, m)[index]
        bounds = enclose(*numbers.as_integers(stack[index], exact), solver)
        r[index], g[index], h[index] = bounds.low, bounds.row_terms, bounds.column_terms
    return (
        TrivialDistance(r, g, h) if floats.ndim == 3 else TrivialDistance(float(r[0]), g[0], h[0])
    )


def _float_distances(stack: Floats) -> tuple[Floats, Floats, Floats, Any]:
    """r, g and h, and the indices of the matrices whose r drowns in rounding."""
    _, n, m = stack.shape
    answers = mean_cycle.solve_stack(stack if n <= m else stack.swapaxes(1, 2))
    r, size = answers[:, -2], answers[:, -1]
    short, long = answers[:, : min(n, m)], answers[:, min(n, m) : n + m]
    small = np.flatnonzero(r < CLEAR * size)
    # On small integers every sum is exact.
    whole = (stack[small] % 1 == 0).all(axis=(1, 2)) & (
        size[small] * (n + m) < mean_cycle.exact_limit(min(n, m))
    )
    return (r, *((short, long) if n <= m else (long, short)), small[~whole])


def minimize_with_highs(
    costs: Floats,
    bounds: tuple[Floats, Floats],
    row_bounds: tuple[Floats, Floats],
    indices: NDArray[np.int_],
    values: Floats,
) -> tuple[Floats, Floats]:
    """A solution and the rows' duals. Row i has `values[i]` in the columns `indices[i]`."""
    import highspy

    model = highspy.Highs()
    model.setOptionValue("output_flag", False)
    model.setOptionValue("presolve", "off")
    model.addVars(len(costs), *bounds)
    model.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)
    starts = np.arange(0, indices.size, indices.shape[1], dtype=np.int32)
    flat_indices = indices.ravel().astype(np.int32)
    model.addRows(len(indices), *row_bounds, indices.size, starts, flat_indices, values.ravel())
    if indices.size < _LONG_SOLVE:
        model.run()
    else:
        model.HandleUserInterrupt = True
        try:
            interruptibly(model.run)
        finally:
            model.cancelSolve()
    if model.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        raise ClassifyError(f"HiGHS stopped: {model.modelStatusToString(model.getModelStatus())}")
    solution = model.getSolution()
    return np.array(solution.col_value), np.array(solution.row_dual)


def _solve_by_highs(matrix: Floats) -> Solution:
    n, m = matrix.shape
    rows, columns = np.indices((n, m)).reshape(2, -1)
    # The variables are g, h, r. First g + h + r ≥ M for every cell, then −g − h + r ≥ −M.
    indices = np.tile(np.column_stack([rows, n + columns, np.full(n * m, n + m)]), (2, 1))
    values = np.repeat([[1.0, 1, 1], [-1, -1, 1]], n * m, axis=0)
    floors = np.concatenate([matrix.ravel(), -matrix.ravel()])
    free = np.full(n + m + 1, np.inf)
    costs = np.append(np.zeros(n + m), 1.0)
    point, duals = minimize_with_highs(
        costs, (-free, free), (floors, np.full(2 * n * m, np.inf)), indices, values
    )
    above, below = np.abs(duals).reshape(2, n, m)
    return Solution(point[:n], _cycle_in(above - below))


def _solve_by_cvxpy(matrix: Floats) -> Solution:
    import cvxpy

    n, m = matrix.shape
    r, g, h = cvxpy.Variable(), cvxpy.Variable((n, 1)), cvxpy.Variable((1, m))
    residual = matrix - g @ np.ones((1, m)) - np.ones((n, 1)) @ h
    below, above = -r <= residual, residual <= r
    cvxpy.Problem(cvxpy.Minimize(r), [below, above]).solve(solver=cvxpy.CLARABEL)
    if g.value is None:
        raise ClassifyError("cvxpy found no solution of Eqn. (8)")
    return Solution(g.value[:, 0], _cycle_in(above.dual_value - below.dual_value))


def _cycle_in(flow: Any) -> Cycle:
    """A cycle in a dual solution, whose rows and columns all sum to 0."""
    column_of: dict[int, int] = {}
    row = int(flow.max(axis=1).argmax())
    while row not in column_of:
        column_of[row] = int(flow[row].argmax())
        row = int(flow[:, column_of[row]].argmin())
    return list(column_of.items())[list(column_of).index(row) :]


_SOLVE = {"cycle": mean_cycle.solve_by_cycle, "highs": _solve_by_highs, "cvxpy": _solve_by_cvxpy}


@dataclass(frozen=True)
class Enclosure:
    """Exact bounds on r(M): the cycle proves `low`, and the terms (g, h) prove `high`."""

    low: Fraction
    high: Fraction
    cycle: Cycle
    row_terms: list[Fraction]
    column_terms: list[Fraction]


def enclose(integers: Exacts, denominator: int, solver: str | None) -> Enclosure:
    """Bound r(integers/denominator) from a solver's answer, or with None find it exactly."""
    if integers.shape[0] > integers.shape[1]:
        wide = enclose(integers.T, denominator, solver)
        cycle = [(column, row) for row, column in reversed(wide.cycle)]
        return Enclosure(wide.low, wide.high, cycle, wide.column_terms, wide.row_terms)
    core = anchored(integers)
    if not core.any():
        solution, unit = Solution(np.zeros(len(core)), [(0, 0)]), 1
    elif solver is None:
        solution, unit = mean_cycle.solve_by_cycle(numbers.as_fractions(core, 1)), 1
    else:
        floats, unit, _ = scaled(core)
        solution = _SOLVE[solver](floats)
    terms = [
        Fraction(g) * unit + row[0] for g, row in zip(solution.row_terms, integers, strict=True)
    ]
    enclosure = _check(integers, denominator, terms, solution.cycle)
    if enclosure.high - enclosure.low > _AGREEMENT * enclosure.high:
        return enclose(integers, denominator, None)
    return enclosure


def _check(integers: Exacts, denominator: int, terms: list[Fraction], cycle: Cycle) -> Enclosure:
    steps = zip(cycle, cycle[1:] + cycle[:1], strict=True)
    weight = sum(integers[j, k] - integers[following, k] for (j, k), (following, _) in steps)
    tops, unit = over_common_denominator(terms)
    # One column at a time, so that a large matrix's long integers are never all held.
    residuals = (column * unit - tops for column in integers.T)
    ranges = [(each.min(), each.max()) for each in residuals]
    whole = 2 * unit * denominator
    return Enclosure(
        Fraction(weight, 2 * len(cycle) * denominator),
        Fraction(max(high - low for low, high in ranges), whole),
        cycle,
        [term / denominator for term in terms],
        [Fraction(low + high, whole) for low, high in ranges],
    )


def _rate(main: Any, rest: Any, delta: Any) -> Any:
    """Theorem 11's rate, from a lower bound on the main part's radius and an upper on the rest."""
    return (delta * main - rest) * (delta * main + rest)


def _in_floats(stack: FloatStack, games: Indices) -> None:
    stats, delta, n = stack.statistics, float(stack.problem.delta), stack.payoffs.shape[2]
    radii = stats.radii.take(games, 1)
    main, rest = np.maximum(*radii), np.minimum(*radii)
    rounded = 2 * radius_error(n, np.add(*stats.sizes.take(games, 1)))
    # Most games fail plainly.
    near = np.flatnonzero(delta * main - rest >= -4 * rounded)
    if len(near) == 0:
        return
    games, main, rest, rounded = games[near], main[near], rest[near], rounded[near]
    # On whole numbers Karp's sums are exact, and only the last operations round. Large games are
    # not solved by Karp's algorithm.
    whole = stats.whole[games] & (not mean_cycle.is_large(n))
    error = np.where(whole, 8 * ROUNDOFF * (delta * main + rest), rounded)
    # There a radius is a whole number over twice a cycle's length.
    least_lead = whole * (1 / stack.problem.delta.denominator) / (2 * n * n)
    leads = settled_signs(delta * main - rest, 2 * error, least_lead)
    stack.give_up(games[np.isnan(leads)])
    if not (passes := leads > 0).any():
        return
    # Each radius is moved against the claim. The radii are those of 2Z and 2K, hence the 4.
    lowest_main = main - np.where(whole, 8 * ROUNDOFF * main, error)
    rates = _rate(lowest_main, rest + error, delta)[passes] / 4
    games, signs = games[passes], np.sign(radii[0] - radii[1])[near[passes]]
    stack.out.lp[games] = np.where(signs > 0, MWU, OMWU)
    stack.offer_rates(games, signs, stack.unscaled(games, rates), LP)


def enclose_parts(game: Game, solver: str | None) -> list[Enclosure]:
    """Of Z and of K, so that a rule's code is the index of the part that favours it."""
    (first, second), denominator = game.integer_payoffs()
    return [enclose(first - sign * second, 2 * denominator, solver) for sign in RULE_SIGNS.values()]


def _radii(case: ExactCase) -> list[Enclosure]:
    return enclose_parts(case.normal_form, case.problem.settings.solver)


def lp_exactly(case: ExactCase, at_least: Fraction = Fraction(0)) -> Finding | None:
    """Theorem 11, solving exactly if the solver's bounds do not settle it or miss a rate."""
    if case.problem.power != 1:
        return None
    radii, delta = case.shared(_radii), case.problem.delta
    rule = MWU if radii[MWU].low > radii[OMWU].low else OMWU
    main, rest = radii[rule], radii[1 - rule]
    if all(delta * one.high <= other.low for one, other in [(main, rest), (rest, main)]):
        return None
    rate = _rate(main.low, rest.high, delta)
    if (rate <= 0 or rate < at_least) and (main.low, rest.low) != (main.high, rest.high):
        radii[:] = enclose_parts(case.normal_form, None)
        return lp_exactly(case)
    if rate <= 0:
        return None
    g, h = rest.row_terms, rest.column_terms
    if case.normal_form.integer_payoffs()[1].bit_length() > _LONGEST_DENOMINATOR_BITS:
        grid = short_below((delta * main.low - rest.high) / 10**20, 1)
        g, h = ([round(term / grid) * grid for term in terms] for terms in (g, h))
        rate = _rate(main.low, rest.high + grid, delta)
    proof = {"kind": "lp", "cycle": main.cycle, "g": g, "h": h}
    return Finding(VERDICT_OF_SIGN[RULE_SIGNS[rule]], LP, rate, proof)


def lp_columns(case: ExactCase) -> dict[str, Any]:
    """What a result of the exact pass says of this test."""
    finding = lp_exactly(case)  # First, since it may solve for the radii exactly.
    zero_sum, coordination = (float(each.low) for each in case.shared(_radii))
    rule = NONE if finding is None else MWU if finding.verdict == MWU_CHAOTIC else OMWU
    return {"lp": rule, "r_zero_sum": zero_sum, "r_coordination": coordination}


METHOD = Method(
    (LP,),
    applies=lambda problem: problem.is_bimatrix and problem.power == 1,
    in_floats=_in_floats,
    prove=lambda case, decision: proof_in(lp_exactly(case, Fraction(decision.rate))),
    exactly=lp_exactly,
    loose=True,
    sharpens=True,
)
