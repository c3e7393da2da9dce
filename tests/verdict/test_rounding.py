"""The error bounds that floats rely on, against the same kernels run on Fractions."""

from fractions import Fraction
from functools import reduce
from itertools import product

import numpy as np
import oracle
import pytest
from samples import correlated

from classify import Game, certify, verify
from classify.certificates.certificate import game_record
from classify.certificates.checker import coefficient_proofs
from classify.certificates.checker.reading import read_game
from classify.compiled.kernel import read_only
from classify.games.numbers import as_integers, float_below, shortest_decimal
from classify.games.region import Region, uniform_profile
from classify.verdict.bernstein import exact_coefficients, float_coefficients, pair_number
from classify.verdict.corners import corner_values
from classify.verdict.float_stack import measure
from classify.verdict.mean_cycle import solve_stack
from classify.verdict.rounding import radius_error


@pytest.mark.parametrize("offset", [0, 1e3, 1e6])
def test_corner_values_and_radii_are_within_their_bounds(offset):
    random, delta = np.random.default_rng(20), Fraction(1, 7)
    for n, m in [(2, 3), (4, 4), (3, 5)]:
        floats = random.standard_normal((2, n, m)) + offset
        payoffs, widths = oracle.exact(floats), (float(n * delta), float(m * delta))
        (values,), (error,) = corner_values(floats[None], *widths)
        statistics, exact_values = measure(read_only(floats[None]), widths, True), []
        for place in product(range(n), range(m)):
            value = oracle.rate(payoffs, Region((n, m), delta).corner(place)) / (n * m * delta**2)
            assert abs(Fraction(values[place]) - value) < error / 4
            exact_values.append(value)
        for extreme, pick in zip(statistics.corners[:, 0], (min, max), strict=True):
            assert abs(Fraction(extreme) - pick(exact_values)) < statistics.corner_error[0] / 4
        miss = Fraction(solve_stack(floats[:1])[0, -2]) - oracle.radius(payoffs[0])
        assert abs(miss) < radius_error(n, np.abs(floats[0]).max()) / 4


@pytest.mark.parametrize("shape", [(3, 4), (2, 3, 2), (2, 2, 2, 2)])
def test_coefficients_at_vertices_are_values_of_the_rate(shape):
    floats = np.random.default_rng(21).standard_normal((len(shape), *shape)) + 1000
    delta = Fraction(1, 9)
    coefficients, noise = float_coefficients(floats[None], Region(shape, delta))
    table = coefficients.reshape([n * (n + 1) // 2 for n in shape])
    for place in product(*map(range, shape)):
        value = oracle.rate(oracle.exact(floats), Region(shape, delta).corner(place))
        assert abs(Fraction(table[tuple(pair_number(a, a) for a in place)]) - value) < noise[0] / 4


@pytest.mark.parametrize("shape", [(3, 2), (2, 1, 3), (2, 3, 2), (2,) * 6])
def test_stored_coefficients_agree_in_floats_in_fractions_and_in_the_checker(shape):
    game = Game(*np.random.default_rng(24).standard_normal((len(shape), *shape)))
    region, (integers, denominator) = Region(shape, Fraction(1, 9)), game.integer_payoffs()
    exact = exact_coefficients(integers, region) / denominator**2
    (floats,), (noise,) = float_coefficients(game.payoffs[None], region)
    assert max(abs(Fraction(x) - y) for x, y in zip(floats, exact, strict=True)) < noise / 4
    wholes, unit = coefficient_proofs.root_coefficients(read_game(game_record(game)), region.delta)
    assert [Fraction(whole, unit) for whole in wholes] == list(exact)
    # The coefficients are C's: with the right weights they average to its value at the centre.
    weights = reduce(
        np.multiply.outer, (2 - np.eye(n, dtype=int)[np.tril_indices(n)] for n in shape)
    )
    at_centre = oracle.rate(game.exact_payoffs, uniform_profile(shape))
    assert (weights.ravel() * exact).sum() == at_centre * weights.sum()


def test_verdicts_within_a_rounding_error_of_the_threshold_are_proven():
    """Slide from zero-sum towards coordination until floats cannot tell the two sides apart."""
    random = np.random.default_rng(22)
    for shape in [(2, 3), (3, 2), (3, 3)]:
        first, noise = correlated(random, shape, 0)
        low, high = 0.0, 1.0
        for _ in range(64):
            middle = (low + high) / 2
            result = certify(Game(first, middle * (2 * first + noise / 3) - first), 0.1, budget=300)
            assert result.verdict == "undecided" or verify(result.certificate)
            low, high = (middle, high) if result.verdict == "mwu-chaotic" else (low, middle)
        assert 0 < low < 1 and high - low < 1e-14 * high


def test_reported_bounds_overflow_and_underflow_to_the_safe_side():
    pennies = np.array([[1, -1], [-1, 1]])
    tiny, huge = (certify(Game.zero_sum(pennies * size)) for size in (1e-170, 1e170))
    assert (tiny.verdict, tiny.rate, tiny.exponent_bound) == ("mwu-chaotic", 0, 0)
    assert 1e300 < huge.rate < np.inf and huge.max_step == pytest.approx(1e-170 / 0.19, 1e-9, 0)
    assert verify(tiny.certificate) and verify(huge.certificate)


def test_floats_become_their_shortest_decimals():
    random = np.random.default_rng(23)
    for floats in [
        random.standard_normal(50) * 10.0 ** random.integers(-250, 250, 50),
        np.array([0.1, 0.25, 3, 1e15, 1e22, 1e23, 0, -123456.789]),
        random.integers(-999, 999, 50) / 1000,
    ]:
        tops, unit = as_integers(floats, None)
        assert [Fraction(top, unit) for top in tops] == list(oracle.exact(floats))
        for value in oracle.exact(floats) / 3:
            assert float_below(value) <= value and shortest_decimal(float_below(value)) <= value
