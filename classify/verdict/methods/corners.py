"""Two corners of the region at which C differs in sign. They settle most random games."""

from collections.abc import Iterator

import numpy as np

from classify.games.numbers import Floats
from classify.games.region import Profile, uniform_profile
from classify.verdict.bounds.corners import corner_values
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method, proof_in
from classify.verdict.decisions import Decision, Finding, Proof
from classify.verdict.rounding import FRAGILE, settled_signs
from classify.verdict.settings import Problem
from classify.verdict.verdicts import CORNERS, INDEFINITE

_MOST_TIED_CORNERS = 8


def _far_apart(stack: FloatStack, games: Indices) -> None:
    """Corners this far apart in sign also show that the paper's tests fail, and not narrowly."""
    stats, (alpha, beta) = stack.statistics, stack.widths[2:]
    gaps = (np.minimum(-stats.corners[0], stats.corners[1]) - stats.corner_error) * (alpha * beta)
    apart = gaps > 2 * FRAGILE * stats.sizes[0] * stats.sizes[1]
    stack.settle(games[apart[games]], INDEFINITE, CORNERS)


def _in_floats(stack: FloatStack, games: Indices) -> None:
    stats, (alpha, beta), problem = stack.statistics, stack.widths[2:], stack.problem
    # With whole payoffs and δ = p/q, MWU's C at a corner is a multiple of q⁻⁴.
    least_size = (1 / problem.delta.denominator) ** 4 / (alpha * beta) if problem.power == 1 else 0
    low, high = settled_signs(
        stats.corners.take(games, 1), stats.corner_error[games], least_size * stats.whole[games]
    )
    stack.settle(games[(low <= 0) & (high >= 0)], INDEFINITE, CORNERS)
    stack.give_up(games[np.isnan(low + high)])


def _first_points(case: ExactCase) -> Iterator[Profile]:
    region, shape = case.problem.region, case.problem.shape
    if case.problem.is_bimatrix:
        table, (error,) = corner_values(
            case.scaled.blocks[0].floats[None], *case.problem.widths[2:]
        )
        values = table.ravel()
        order = values.argsort(None, "stable")
        near_zero = order[np.abs(values[order]) <= error][:_MOST_TIED_CORNERS]
        for place in (order[0], order[-1], *near_zero):
            yield region.corner(divmod(int(place), shape[1]))
    yield uniform_profile(shape)
    # Unless C is identically 0, it is almost surely not 0 at a random point.
    random = np.random.default_rng(0)
    for _ in range(2):
        if case.witnesses.sign == 0:
            yield tuple(region.mixture(random.integers(1, 999, n).tolist()) for n in shape)


def evaluate(case: ExactCase) -> Finding | None:
    """Evaluate C at the extreme corners and a few more points, which also shows later methods the
    one sign that they could prove."""
    return case.refute(CORNERS, _first_points(case))


def opposite_corners(payoffs: Floats, problem: Problem) -> list[tuple[int, int] | None]:
    """For bimatrix games that floats decided: the corners, numbered by row and then by column,
    with the least and the greatest C; or None unless those plainly differ in sign."""
    (n, m), (alpha, beta) = problem.shape, problem.widths[2:]
    if problem.power.denominator > 1:
        return [None] * len(payoffs)  # Tsallis witnesses need their weights, which are exact work.
    values, errors = corner_values(payoffs, alpha, beta)
    values = values.reshape(-1, n * m)
    clear = np.minimum(-values.min(axis=1), values.max(axis=1)) > errors
    ends = zip(values.argmin(axis=1).tolist(), values.argmax(axis=1).tolist(), strict=True)
    return [pair if is_clear else None for pair, is_clear in zip(ends, clear.tolist(), strict=True)]


def _prove(case: ExactCase, _: Decision) -> Proof:
    (ends,) = opposite_corners(case.normal_form.payoffs[None], case.problem)
    if ends is None:
        return proof_in(evaluate(case))
    low, high = (case.problem.region.corner(divmod(end, case.game.shape[1])) for end in ends)
    return {"kind": "witnesses", "low": low, "high": high}


FAR_APART = Method((CORNERS,), applies=lambda problem: problem.is_bimatrix, in_floats=_far_apart)
METHOD = Method(
    (CORNERS,),
    applies=lambda problem: problem.is_bimatrix and problem.power != 0,
    in_floats=_in_floats,
    prove=_prove,
    exactly=evaluate,
)
