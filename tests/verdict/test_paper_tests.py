"""Theorems 9 and 11 against brute force."""

from fractions import Fraction

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import FAMILIES, SHAPES, small_games

import classify
from classify import Game, certify, dominates, trivial_distance, verify
from classify.verdict.lp import enclose_parts

SOLVERS = ["cycle", "highs", "cvxpy"]


def assert_matches_brute_force(result, payoffs):
    for name, value in oracle.paper_tests(*oracle.exact(payoffs), result.delta).items():
        if isinstance(value, Fraction):
            value = pytest.approx(float(value), rel=2e-6, abs=0)
        assert getattr(result, name) == value, (name, payoffs.tolist())


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("solver", SOLVERS)
def test_results_equal_exact_brute_force(family, solver):
    random = np.random.default_rng([1, len(family), len(solver)])
    for shape in SHAPES * (6 if solver == "cycle" else 1):
        payoffs = FAMILIES[family](random, shape)
        delta = random.choice([None, Fraction(1, max(shape) + 1)])
        result = certify(Game(*payoffs), delta, solver)
        assert_matches_brute_force(result, payoffs)
        assert result.verdict != "undecided"
        assert verify(result.certificate, Game(*payoffs))


@given(small_games(), st.integers(5, 40))
def test_both_tests_prove_the_rates_that_the_theorems_state(payoffs, inverse_delta):
    delta, exact = Fraction(1, inverse_delta), oracle.exact(payoffs)
    result, facts = certify(Game(*payoffs), delta), oracle.paper_tests(*exact, delta)
    assert_matches_brute_force(result, payoffs)
    rest, main = sorted([facts["r_zero_sum"], facts["r_coordination"]])
    rates = {
        "domination": (facts["theta"] or 0) ** 2 * delta**4,
        "lp": (delta * main) ** 2 - rest**2,
    }
    for test, rate in rates.items():
        if rule := facts[test]:
            assert result.verdict == f"{rule}-chaotic" and result.rate >= rate * (1 - 1e-9)
            for profile in oracle.region_points(
                payoffs.shape[1:], delta, np.random.default_rng(0), 3
            ):
                assert oracle.rate(exact, profile) * (1 if rule == "mwu" else -1) >= rate


@pytest.mark.parametrize("family", FAMILIES)
def test_a_stack_gives_each_game_its_own_answer(family):
    random = np.random.default_rng(2)
    for shape in [(2, 3), (4, 3)]:
        stack = np.array([FAMILIES[family](random, shape) for _ in range(19)])
        table = classify.certify_many(stack, delta=0.2)
        for payoffs, row in zip(stack, table.to_dict("records"), strict=True):
            alone = certify(Game(*payoffs), 0.2)
            for name in ["verdict", "method", "rate", "theta", "r_zero_sum", "max_step", "fragile"]:
                assert getattr(alone, name) == (row[name] if row[name] == row[name] else None)


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_lp_test_is_strict_at_its_threshold(solver, classic):
    game = classic("lp-example")
    at, above = (certify(game, delta, solver) for delta in ["1/4", "0.25000000000000000001"])
    assert (at.r_zero_sum, at.r_coordination) == pytest.approx((8, 2))
    assert (at.lp, above.lp) == (None, "mwu")
    assert verify(above.certificate)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("family", ["ties", "gaussian", "tiny", "huge", "offset", "unsigned"])
def test_trivial_distance_is_optimal_and_feasible(solver, family):
    random = np.random.default_rng(3)
    for shape in [(1, 4), (2, 2), (3, 5), (5, 3)]:
        stack = np.array([FAMILIES[family](random, shape)[0] for _ in range(5)])
        found = trivial_distance(stack, solver)
        for matrix, r, g, h in zip(stack, found.r, found.g, found.h, strict=True):
            assert r == pytest.approx(float(oracle.radius(oracle.exact(matrix))), rel=2e-6, abs=0)
            misses = np.abs(matrix - g[:, None] - h)
            assert misses.max() <= r * (1 + 1e-5) + 1e-14 * np.abs(matrix).max()


@given(small_games())
def test_the_terms_of_each_part_attain_its_radius(payoffs):
    first, second = payoffs
    for part, found in zip(
        [first - second, first + second], enclose_parts(Game(*payoffs), "cycle"), strict=True
    ):
        radius = pytest.approx(float(oracle.radius(oracle.exact(part) / 2)))
        trivial = np.add.outer(found.row_terms, found.column_terms).astype(float)
        assert float(found.low) == radius and np.abs(part / 2 - trivial).max() == radius


def test_the_cycle_solver_agrees_with_highs_on_larger_matrices():
    stack = np.random.default_rng(4).standard_normal((9, 31, 17))
    assert trivial_distance(stack).r == pytest.approx(trivial_distance(stack, "highs").r, rel=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_dominates_names_the_rectangle_that_attains_or_breaks_it(family):
    random = np.random.default_rng(5)
    for shape in SHAPES * 3:
        small, big = payoffs = FAMILIES[family](random, shape)
        found = dominates(big, small)
        small, big = oracle.exact(payoffs)
        theta = oracle.theta(big, small)
        assert found.holds == (theta is not None)
        assert found.theta == (None if theta is None else float(theta))
        if min(shape) > 1:
            sizes = [abs(oracle.second_difference(x, found.rectangle)) for x in (big, small)]
            assert sizes[0] - sizes[1] == theta if found.holds else sizes[0] < sizes[1]


def test_a_tie_in_one_matrix_does_not_hide_a_break():
    result = certify(Game([[0, 0, 1], [0, 0, 0]], [[0, 2, 1], [0, 0, 0]]))
    assert result.domination is None


@pytest.mark.parametrize("columns", [30, 200])
@pytest.mark.parametrize("whole", [True, False])
def test_long_rows_are_sorted_rightly(columns, whole):
    random = np.random.default_rng(6)
    row = np.sort(random.integers(0, 40, columns) if whole else random.lognormal(0, 3, columns))
    other, order = -(row**2), random.permutation(columns)
    zeros = np.zeros(columns)
    assert certify(Game([row[order], zeros], [other[order], zeros])).domination == "mwu"
    middle = np.flatnonzero(np.diff(row))[10]
    other[middle + 1] = other[middle] + 1
    assert certify(Game([row[order], zeros], [other[order], zeros])).domination is None


def test_the_fourth_power_of_delta_is_sharp():
    result = certify(Game(np.diag([0, 2, 0]), np.diag([0, 0, -2])), "1/10")
    assert result.theta == 2
    assert 4e-4 * (1 - 1e-9) < result.rate <= 4e-4


@pytest.mark.parametrize("digits", [17, 40, 200])
def test_ties_among_long_numbers(digits):
    random = np.random.default_rng(7)
    for turn in range(30):
        coarse, fine = random.integers(-1, 2, (2, 4, 5)).astype(object)
        matrix = coarse * (10**digits // 3) + fine * (turn % 2)
        other = matrix * (turn % 3 == 0) + np.eye(4, 5, turn % 5, int) * (turn % 4 == 1)
        found, theta = dominates(matrix, other), oracle.theta(matrix, other)
        assert found.holds == (theta is not None)
        sizes = [abs(oracle.second_difference(x, found.rectangle)) for x in (matrix, other)]
        assert sizes[0] - sizes[1] == theta if found.holds else sizes[0] < sizes[1]


def test_many_unlike_fractions_still_give_a_certificate():
    random = np.random.default_rng(8)
    tops, bottoms = random.integers(10**17, 10**18, (2, 2, 6, 7)).astype(object)
    first, noise = tops**20 / (bottoms**20 * Fraction(1) + tops**20)
    result = certify(Game(first, noise / 10**5 - first))
    assert result.lp == "mwu" and verify(result.certificate)
