"""The paper's Theorem 11: δ times one part's distance from trivial exceeds the other's."""

from fractions import Fraction

import numpy as np

from classify.games.numbers import ROUNDOFF
from classify.verdict.cascade.float_stack import FloatStack, Indices
from classify.verdict.cascade.method import Method, proof_in
from classify.verdict.paper.distance import lp_rate
from classify.verdict.paper.policy_iteration import is_large
from classify.verdict.rounding import radius_error, settled_signs
from classify.verdict.verdicts import LP, MWU, OMWU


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
    whole = stats.whole[games] & (not is_large(n))
    error = np.where(whole, 8 * ROUNDOFF * (delta * main + rest), rounded)
    # There a radius is a whole number over twice a cycle's length.
    least_lead = whole * (1 / stack.problem.delta.denominator) / (2 * n * n)
    leads = settled_signs(delta * main - rest, 2 * error, least_lead)
    stack.give_up(games[np.isnan(leads)])
    if not (passes := leads > 0).any():
        return
    # Each radius is moved against the claim. The radii are those of 2Z and 2K, hence the 4.
    lowest_main = main - np.where(whole, 8 * ROUNDOFF * main, error)
    rates = lp_rate(lowest_main, rest + error, delta)[passes] / 4
    games, signs = games[passes], np.sign(radii[0] - radii[1])[near[passes]]
    stack.out.lp[games] = np.where(signs > 0, MWU, OMWU)
    stack.offer_rates(games, signs, stack.unscaled(games, rates), LP)


METHOD = Method(
    (LP,),
    applies=lambda problem: problem.is_bimatrix and problem.power == 1,
    in_floats=_in_floats,
    prove=lambda case, decision: proof_in(case.paper_tests.by_lp(Fraction(decision.rate))),
    exactly=lambda case: case.paper_tests.by_lp(),
    loose=True,
    sharpens=True,
)
