"""Verdicts against values of C, and against the symmetries that C has."""

import json
from collections import Counter
from fractions import Fraction
from itertools import permutations, product

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import (
    FAMILIES,
    SHAPES,
    correlated,
    many_players,
    small_games,
    ties,
    with_trivial_terms,
)

import classify
from classify import Game, GraphicalGame, certify, verify

POWERS = {"entropy": 1, "log-barrier": 2, "euclidean": 0, "tsallis": 1.5, "tsallis:0.3": 1.7}
FLIPPED = {"mwu-chaotic": "omwu-chaotic", "omwu-chaotic": "mwu-chaotic"}


def assert_true_of_the_region(result, payoffs, random, points=8):
    power = POWERS[result.regularizer]
    slack = 0 if isinstance(power, int) else 1e-11
    if result.verdict == "undecided":
        assert result.certificate is None
        return
    assert verify(result.certificate, result.game)
    if result.verdict == "indefinite":
        assert min(min(map(min, each)) for each in result.witnesses) >= result.delta
        low, high = (oracle.rate(payoffs, each, power) for each in result.witnesses)
        assert low <= slack and high >= -slack and low != high
        return
    for profile in oracle.region_points(payoffs.shape[1:], result.delta, random, points):
        value = oracle.rate(payoffs, profile, power)
        if result.verdict == "neutral":
            assert abs(value) <= slack
        else:
            signed = value if result.verdict == "mwu-chaotic" else -value
            assert signed > 0 and signed + slack >= result.rate


@pytest.mark.parametrize("family", FAMILIES)
def test_no_point_contradicts_a_bimatrix_verdict(family):
    random = np.random.default_rng(10)
    for shape in SHAPES * 2:
        payoffs = FAMILIES[family](random, shape)
        assert_true_of_the_region(certify(Game(*payoffs)), oracle.exact(payoffs), random, 4)


def test_games_that_the_paper_misses_are_decided():
    random, methods = np.random.default_rng(11), Counter()
    for shape in [(3, 4), (5, 3), (4, 4)] * 15:
        payoffs = correlated(random, shape, random.choice([-0.8, 0.8]))
        result = certify(Game(*payoffs), 0.05)
        assert_true_of_the_region(result, oracle.exact(payoffs), random, 4)
        methods[result.method, result.verdict] += 1
    assert {("subdivision", verdict) for verdict in [*FLIPPED, "indefinite"]} <= set(methods)
    assert all(verdict != "undecided" for _, verdict in methods)


@pytest.mark.parametrize("regularizer", [*POWERS][1:])
def test_no_point_contradicts_an_ftrl_verdict(regularizer):
    random, verdicts = np.random.default_rng(12), Counter()
    for shape in [(2, 2), (2, 3), (4, 2), (3, 3), (1, 2)] * 4:
        for payoffs in [ties(random, shape), correlated(random, shape, -0.8)]:
            result = certify(Game(*payoffs), 0.15, regularizer=regularizer)
            assert_true_of_the_region(result, oracle.exact(payoffs), random, 4)
            assert result.lp is result.max_step is result.payoff_margin is None
            verdicts[result.verdict] += 1
    assert {"mwu-chaotic", "omwu-chaotic", "neutral"} <= set(verdicts)
    assert verdicts["undecided"] <= 4


@pytest.mark.parametrize("delta", [1e-8, 1e-12, 1e-19])
def test_tsallis_witnesses_exist_in_very_wide_regions(delta):
    for game in classify.generate("gaussian", (4, 3), 5, seed=1):
        result = certify(game, delta, regularizer="tsallis:0.99")
        assert result.verdict == "indefinite" and verify(result.certificate)


def test_an_mwu_verdict_does_not_carry_over_to_ftrl(classic):
    game = classic("shapley")
    assert certify(game, 0.1).verdict == "mwu-chaotic"
    result = certify(game, 0.1, regularizer="log-barrier")
    assert result.verdict == "indefinite"
    assert_true_of_the_region(result, game.exact_payoffs, None)


@pytest.mark.parametrize("shape", [(2, 2, 2), (3, 2, 2), (2, 1, 3), (2, 2, 2, 2)])
def test_no_point_contradicts_a_verdict_on_many_players(shape):
    random, verdicts = np.random.default_rng(13), Counter()
    for _ in range(16):
        payoffs = many_players(random, shape)
        result = certify(Game(*payoffs))
        assert_true_of_the_region(result, oracle.exact(payoffs), random, 3)
        assert result.potential == (classify.find_potential(result.game) is not None)
        # An offset sends the game down the exact path.
        shifted = certify(Game(*oracle.exact(payoffs) + Fraction(10**30, 3)))
        assert (shifted.verdict, shifted.potential) == (result.verdict, result.potential)
        assert verify(shifted.certificate)
        verdicts[result.verdict] += 1
    assert len(verdicts) >= 3 and "undecided" not in verdicts


def test_ftrl_is_not_certified_for_three_players_in_normal_form(classic):
    result = certify(classic("congestion"), regularizer="tsallis")
    assert (result.verdict, result.method) == ("undecided", "regularizer")


def test_a_potential_game_of_three_players_can_touch_zero():
    signs = np.array([1, -1])
    result = certify(Game.potential(np.einsum("i,j,k->ijk", signs, signs, signs)))
    assert result.potential and result.verdict == "indefinite"
    assert verify(result.certificate)


@pytest.mark.parametrize("kind", ["coordination", "potential"])
@pytest.mark.parametrize("shape", [(2, 2, 2), (2, 1, 2, 2)])
def test_random_potential_games_that_touch_zero_are_decided(kind, shape):
    results = [certify(game) for game in classify.generate(kind, shape, 25)]
    assert {each.verdict for each in results} == {"omwu-chaotic", "indefinite"}
    for result in results:
        assert result.potential and verify(result.certificate)


def test_three_players_can_be_neutral_with_and_without_trivial_pairs():
    r, s, t = np.meshgrid(*[[1, -1]] * 3, indexing="ij")
    games = {
        "trivial": Game(r * s, s * t, t * r),
        # Each pair's term is a multiple of the product of the three variances, and they cancel.
        "zero-coefficients": Game(
            r * (s + t + s * t), s * (r + t - r * t) / 2, t * (s - r + r * s)
        ),
    }
    for method, game in games.items():
        result = certify(game)
        assert (result.verdict, result.method) == ("neutral", method)
        assert_true_of_the_region(result, game.exact_payoffs, np.random.default_rng(0))


@given(small_games(), st.integers(0, 99))
def test_symmetries_keep_or_flip_the_verdict(payoffs, seed):
    random, verdict = np.random.default_rng(seed), certify(Game(*payoffs)).verdict
    (first, second), (rows, columns) = payoffs, map(random.permutation, payoffs.shape[1:])
    for same in [
        with_trivial_terms(random, payoffs),
        payoffs[:, rows][:, :, columns],
        (second.T, first.T),
        (first * 1000, second),
        (first, oracle.exact(second) / 7**40),
    ]:
        assert certify(Game(*same)).verdict == verdict
    assert certify(Game(first, -second)).verdict == FLIPPED.get(verdict, verdict)


def test_a_result_shows_what_the_reader_assumed_and_that_payoffs_are_estimates():
    game = Game([[1, -1], [-1, 1]], [[-1, 1], [1, -1]], stderr=0.1)
    game.notes = ("left out 3 matches <not yet played>",)
    result = certify(game)
    for text in (repr(result), result._repr_html_()):
        assert "estimates" in text and "left out 3 matches" in text
    assert "notes" not in repr(certify(game.payoffs))


def test_the_strict_ordinal_two_by_two_games():
    ranks = np.array(list(permutations([1, 2, 3, 4]))).reshape(-1, 2, 2)
    games = np.array([(first, second) for first in ranks for second in ranks])
    counts = Counter(classify.certify_many(games)["verdict"])
    assert counts == {"mwu-chaotic": 128, "omwu-chaotic": 128, "neutral": 320}


@pytest.mark.parametrize("delta", [Fraction(1, 20), Fraction(49, 100), Fraction(1, 10**60)])
def test_matching_pennies_gets_its_true_least_rate(delta):
    result, least = certify(Game.zero_sum([[1, -1], [-1, 1]]), delta), 16 * (delta - delta**2) ** 2
    assert (result.theta, result.r_zero_sum, result.r_coordination) == (4, 1, 0)
    assert least / 17 < result.rate <= least
    assert result.exponent_bound == pytest.approx(result.rate / 8)
    assert verify(result.certificate)


def test_a_small_budget_says_what_ran_out():
    game = Game(*correlated(np.random.default_rng(3), (7, 6), -0.8))
    assert certify(game, 0.05).method == "payment"
    result = certify(game, 0.05, budget=0)
    assert (result.verdict, result.method, result.certificate) == ("undecided", "budget", None)


def test_a_game_too_large_for_coefficients_is_searched_then_left_undecided():
    random = np.random.default_rng(15)
    game = Game(*correlated(random, (90, 80), -0.9))
    assert certify(game, budget=100).method == "witness-search"
    result = certify(game, 0.003, budget=100)
    assert (result.verdict, result.method) == ("undecided", "budget")
    result = certify(Game.potential(random.integers(99, size=(2,) * 13)), budget=100)
    assert (result.verdict, result.method) == ("undecided", "size")
    result = certify(Game(*random.standard_normal((4, 9, 9, 9, 9))))
    assert result.verdict == "indefinite"
    assert verify(result.certificate)


def test_float_error_is_fragile_and_rounding_mends_it():
    rows, columns = np.array([[0.1], [0.7], [0.2]]), np.array([0.2, 0.1, 0.4, 0.3])
    game = Game(rows + columns, np.arange(12).reshape(3, 4) ** 2)
    broken, mended = certify(game), certify(game.rounded(12))
    assert broken.fragile and broken.verdict != "neutral"
    assert not mended.fragile and mended.verdict == "neutral"


def random_graph(random, sign):
    shape, edges = random.integers(2, 4, 4), {}
    for i, k in [(0, 1), (2, 1), (1, 2), (3, 0)]:
        first, noise = random.integers(-4, 5, (2, shape[i], shape[k]))
        edges[i, k] = (first, sign * first) if random.integers(4) else (first, noise / 4)
    return GraphicalGame(edges)


@pytest.mark.parametrize("regularizer", ["entropy", "log-barrier", "tsallis", "euclidean"])
def test_no_point_contradicts_a_graphical_verdict(regularizer):
    random, verdicts = np.random.default_rng(16), set()
    for sign in [-1, 1] * 5:
        graph = random_graph(random, sign)
        result, payoffs = certify(graph, 0.2, regularizer=regularizer), oracle.normal_form(graph)
        assert_true_of_the_region(result, payoffs, random, 2)
        if regularizer == "entropy":
            assert result.verdict == certify(Game(*payoffs), 0.2).verdict
        verdicts.add(result.verdict)
    assert set(FLIPPED) <= verdicts


def test_strong_edges_pay_for_an_opposed_one():
    pennies = np.array([[1, -1], [-1, 1]])
    for weight, verdict in [(0.01, "mwu-chaotic"), (1, "indefinite"), (100, "omwu-chaotic")]:
        graph = GraphicalGame({(0, 1): (pennies, -pennies), (1, 2): (weight * pennies,) * 2})
        result = certify(graph)
        assert result.verdict == verdict
        assert verify(result.certificate)


def test_two_edges_on_one_pair_are_added_first():
    pennies = np.array([[1, -1], [-1, 1]])
    graph = GraphicalGame({(0, 1): (pennies, -pennies), (1, 0): (pennies, -pennies)})
    assert certify(graph).verdict == "neutral"


def test_a_ring_of_ten_thousand_players():
    matrices = np.random.default_rng(17).standard_normal((10_000, 2, 2))
    graph = GraphicalGame({(i, (i + 1) % 10_000): (a, -a) for i, a in enumerate(matrices)})
    result = certify(graph, 0.1)
    differences = matrices[:, 0, 0] + matrices[:, 1, 1] - matrices[:, 0, 1] - matrices[:, 1, 0]
    assert result.verdict == "mwu-chaotic"
    assert result.rate == pytest.approx(0.09**2 * (differences**2).sum(), rel=1e-6)
    assert verify(result.certificate)


@pytest.mark.parametrize("last", [2, 64, 5000])
def test_players_on_no_edge_change_nothing(last):
    pennies = np.array([[1, -1], [-1, 1]])
    graph = GraphicalGame({(0, 1): (pennies, -pennies), (1, last): (pennies, pennies / 2)})
    result = certify(graph, 0.2)
    assert (result.verdict, result.method) == ("mwu-chaotic", "subdivision")
    assert verify(result.certificate)


def test_edges_of_a_large_graph_get_budget_enough_for_subdivision(classic):
    graph = GraphicalGame({(i, i + 1): classic("shapley") for i in range(600)})
    assert certify(graph, 0.07).verdict == "mwu-chaotic"
    short = GraphicalGame({(i, i + 1): classic("shapley") for i in range(20)})
    assert certify(short, 0.07, budget=0).method == "budget"


def test_float_error_is_fragile_with_three_players_too():
    i, j, k = np.indices((2, 2, 2))
    game = Game(
        0.3 * (i == j) + 0.1 * k + 0.7 * j,
        0.3 * (j == k) + 0.2 * i + 0.1 * k,
        0.3 * (k != i) + 0.1 * j + 0.7 * i,
    )
    broken, mended = certify(game), certify(game.rounded(12))
    assert broken.fragile and broken.verdict != "neutral"
    assert not mended.fragile and mended.verdict == "neutral"


@pytest.mark.parametrize("solver", ["cycle", "highs"])
@pytest.mark.parametrize("regularizer", ["entropy", "log-barrier"])
def test_a_dominated_game_is_not_left_with_the_papers_weak_rate(solver, regularizer):
    # Every ΔA·ΔB is negative, yet no balance of the players gives a corner bound.
    payoffs = np.array([[[0, 1, 10], [0, 0, 0]], [[0, -9, -10], [0, 0, 0]]])
    game, options = Game(*payoffs), {"solver": solver, "regularizer": regularizer}
    weak, result = certify(game, budget=0, **options), certify(game, **options)
    assert (weak.method, result.method, result.domination) == ("domination", "subdivision", "mwu")
    assert result.rate > 100 * weak.rate
    for each in (weak, result):
        assert_true_of_the_region(each, oracle.exact(payoffs), np.random.default_rng(0))


@pytest.mark.parametrize("solver", ["cycle", "highs"])
@pytest.mark.parametrize("delta", ["1/40", "1e-9", "1e-30"])
@pytest.mark.parametrize(
    ("exponent", "offset"), [(0, 0), (0, 10**15), (-170, 0), (-50, 0), (50, 0), (170, 0)]
)
def test_a_sharpened_rate_holds_at_every_corner(exponent, offset, delta, solver):
    # The last two columns tie, so |ΔZ| = |ΔK| = 0 on their rectangle.
    whole = np.array([[[0, 1, 10, 10], [0, 0, 0, 0]], [[0, -9, -10, -10], [0, 0, 0, 0]]]) + offset
    payoffs = np.vectorize(lambda each: float(f"{each}e{exponent}"))(whole)
    result, exact = certify(Game(*payoffs), delta, solver), oracle.exact(payoffs)
    assert (result.verdict, result.domination) == ("mwu-chaotic", "mwu")
    assert result.method == "subdivision" or delta != "1/40"
    assert verify(result.certificate, result.game)
    mixtures = [
        [[result.delta + (1 - n * result.delta) * (j == k) for j in range(n)] for k in range(n)]
        for n in (2, 4)
    ]
    least = min(oracle.rate(exact, corner) for corner in product(*mixtures))
    assert 0 < Fraction(json.loads(result.certificate.to_json())["rate"]) <= least
    assert result.rate <= least


def test_semidefinite_blocks_decide_a_flat_valley():
    # A race: 4 for moving first, 3 for moving second, and 1 for a dead heat.
    row, column = np.indices((8, 8))
    payoffs = np.select([row < column, row > column], [4, 3], 1)
    result = certify(Game.symmetric(payoffs), 0.01, budget=2600)
    assert (result.verdict, result.method) == ("omwu-chaotic", "semidefinite")
    assert_true_of_the_region(result, result.game.exact_payoffs, np.random.default_rng(0), 2)
