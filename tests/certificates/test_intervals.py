"""The checker's intervals hold the exact results, and its derivatives the true ones."""

import itertools
from decimal import ROUND_UP, Context, Decimal, localcontext
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, ctx, fmpq, fmpq_mat
from hypothesis import given
from hypothesis import strategies as st
from plain_learning import GAMES

from classify import Game, GraphicalGame
from classify.certificates.checker.intervals import (
    ONE,
    UNIT,
    ZERO,
    Interval,
    Jet,
    enclose,
    inner_products,
    is_positive_definite,
    norm_above,
)
from classify.certificates.checker.reading import Refusal, read_game
from classify.certificates.checker.shadowing_proofs import RuleMap

# Sizes from one unit up, so that rounding matters in some examples and the radius in others.
SIZES = st.builds(lambda x, cut: x // 10**cut, st.integers(0, 200 * UNIT), st.integers(0, 63))
INTERVALS = st.builds(lambda x, r, s: Interval(s * x, r), SIZES, SIZES, st.sampled_from([1, -1]))
PRECISE = Context(prec=150)


def ends(x):
    return Fraction(x.mid - x.radius, UNIT), Fraction(x.mid + x.radius, UNIT)


def holds(x, value, slack=0):
    return ends(x)[0] - slack <= value <= ends(x)[1] + slack


def decimal(value):
    return PRECISE.divide(value.numerator, value.denominator)


@given(INTERVALS, INTERVALS, INTERVALS, INTERVALS)
def test_sums_and_products_hold_their_extremes(w, x, y, z):
    ((inner,),) = inner_products([[w, x]], [[y, z]])
    for a, b, c, d in itertools.product(*map(ends, (w, x, y, z))):
        assert holds(w + x, a + b) and holds(w - x, a - b) and holds(w * x, a * b)
        assert holds(inner, a * c + b * d)
        assert norm_above([[w, x], [y, z]]) ** 2 >= a * a + b * b + c * c + d * d


@given(st.fractions(-(10**6), 10**6))
def test_a_fraction_is_enclosed(value):
    assert holds(enclose(value), value)


@given(SIZES, SIZES)
def test_reciprocals_and_logarithms_hold_their_extremes(mid, radius):
    x = Interval(mid, radius)
    if mid <= radius:
        for function in x.reciprocal, x.log:
            with pytest.raises(Refusal):
                function()
        return
    for end in ends(x):
        assert holds(x.reciprocal(), 1 / end)
        assert holds(x.log(), Fraction(PRECISE.ln(decimal(end))))


@given(SIZES, SIZES, st.sampled_from([0, 20]))
def test_exponentials_hold_their_extremes_whatever_the_threads_context(depth, radius, top):
    x = Interval(top * UNIT - depth, min(radius, UNIT))
    with localcontext(Context(prec=2, rounding=ROUND_UP, Emin=-2, Emax=2)):
        found = x.exp()
    # Arb shares nothing with the decimal module.
    with ctx.workprec(500):
        for end in ends(x):
            true = arb(fmpq(end.numerator, end.denominator)).exp() * UNIT
            assert found.mid - found.radius <= true <= found.mid + found.radius


@given(st.lists(st.integers(-4, 9), min_size=6, max_size=6), st.sampled_from([0, 1, UNIT // 2]))
def test_positive_definiteness_agrees_with_exact_minors(entries, radius):
    def symmetric(a, b, c, d, e, f):
        return [[a + 3, d, e], [d, b + 3, f], [e, f, c + 3]]

    def definite(matrix):
        return all(fmpq_mat([row[:n] for row in matrix[:n]]).det() > 0 for n in (1, 2, 3))

    found = is_positive_definite(
        [[Interval(x * UNIT, radius) for x in row] for row in symmetric(*entries)]
    )
    corners = itertools.product(
        *([x - fmpq(radius, UNIT), x + fmpq(radius, UNIT)] for x in entries)
    )
    true = all(definite(symmetric(*corner)) for corner in corners)
    assert found == true or (true and radius > 1)


def test_a_singular_matrix_is_not_positive_definite():
    rows = [[9, 3], [3, 1]]
    assert not is_positive_definite([[enclose(Fraction(x, 7)) for x in row] for row in rows])


def exact_step(game, rule, steps, loss, supports, state):
    """A rule from its definition, on whole vectors of cumulative payoffs, in Decimals."""
    self_play, rest = len(supports) == 1, iter(state)
    parts = game.edges if isinstance(game, GraphicalGame) else {tuple(range(game.players)): game}

    def duals():
        return [np.array([next(rest) for _ in own[1:]] + [Decimal(0)]) for own in supports]

    def payoffs(p):
        x = [np.exp(each) / np.exp(each).sum() for each in p] * (1 + self_play)
        played = supports * (1 + self_play)
        total = [0 * each for each in x]
        for players, part in parts.items():
            exact = part.exact_payoffs
            for choice in itertools.product(*(range(len(x[i])) for i in players)):
                cell = tuple(played[i][j] for i, j in zip(players, choice, strict=True))
                for axis, i in enumerate(players):
                    shares = [x[k][j] for k, j in zip(players, choice, strict=True) if k != i]
                    total[i][choice[axis]] += decimal(steps[i] * exact[axis][cell]) * np.prod(
                        shares
                    )
        return total[: len(p)]

    def moved(p, pulls):
        return [(1 - decimal(loss)) * own + pull for own, pull in zip(p, pulls, strict=True)]

    p = duals()
    if rule == "mwu":
        after = moved(p, payoffs(p))
    elif rule == "omwu":
        after = moved(p, [2 * f - g for f, g in zip(payoffs(p), payoffs(duals()), strict=True)]) + p
    elif rule == "extragradient":
        after = moved(p, payoffs(moved(p, payoffs(p))))
    elif rule == "linear-mwu":
        after = moved(p, [np.array([(1 + u).ln() for u in own]) for own in payoffs(p)])
    else:
        after = p
        for i in range(len(p)):
            after[i] = moved(after, payoffs(after))[i]
    return np.array([each - own[-1] for own in after for each in own[:-1]])


def checkers_game(game):
    def texts(part):
        return np.vectorize(str)(part.exact_payoffs).tolist()

    if isinstance(game, Game):
        return read_game({"payoffs": texts(game)})
    edges = [{"players": list(ends), "payoffs": texts(part)} for ends, part in game.edges.items()]
    return read_game({"edges": edges})


SYMMETRIC = Game.symmetric([["1/3", 2, -1], [0, -2, 3], [1, 1, "-5/7"]])
CASES = {
    "2x3": (GAMES["2x3"], [[0, 1], [0, 1, 2]]),
    "a face of 3x2x4": (GAMES["3x2x4"], [[2, 0], [0, 1], [0, 3, 1]]),
    "graph": (GAMES["graph"], [[0, 1], [0, 1, 2], [0], [1, 2]]),
    "self-play": (SYMMETRIC, [[0, 1, 2]]),
}
RULES = ["mwu", "omwu", "alternating", "extragradient", "linear-mwu"]


@pytest.mark.parametrize("loss", [Fraction(0), Fraction(2, 7)])
@pytest.mark.parametrize(
    "rule, case", [x for x in itertools.product(RULES, CASES) if x != ("alternating", "self-play")]
)
def test_each_map_and_derivative_holds_high_precision_differences(rule, case, loss):
    game, supports = CASES[case]
    self_play, random = len(supports) == 1, np.random.default_rng(0)
    steps = [Fraction(1, 7 if self_play else 7 + i) for i in range(game.players)]
    f = RuleMap(checkers_game(game), rule, steps, loss, self_play, supports * (1 + self_play))
    centre = [Fraction(int(x), 100) for x in random.integers(-300, 300, f.dimension)]
    for radius in Fraction(0), Fraction(1, 1000):
        span = Interval(0, int(radius * UNIT))
        found = f([Jet(enclose(c) + span, {i: ONE}) for i, c in enumerate(centre)])
        corner = np.array([decimal(c + radius * int(random.choice([-1, 1]))) for c in centre])
        with localcontext(Context(prec=110)):
            values = exact_step(game, rule, steps, loss, supports, corner)
            for j, nudge in enumerate(np.eye(f.dimension, dtype=int) * Decimal("1e-35")):
                above, below = (
                    exact_step(game, rule, steps, loss, supports, corner + sign * nudge)
                    for sign in (1, -1)
                )
                for jet, value, rise in zip(found, values, above - below, strict=True):
                    slope = jet.slopes.get(j, ZERO)
                    assert holds(jet.value, Fraction(value), Fraction(1, 10**100))
                    assert holds(slope, Fraction(rise) * 10**35 / 2, Fraction(1, 10**65))
                    assert max(slope.radius, jet.value.radius) < 100 * span.radius + 10**4
