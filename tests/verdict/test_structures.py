"""Tables whose structure gives exact ties stay in the float pass, and get the exact answers."""

import time
from fractions import Fraction

import numpy as np
import oracle
import pytest
from samples import correlated

import classify
from classify import Game, certify, verify
from classify.certificates.certificate import certify_stack
from classify.games.stack import Stack
from classify.verdict.cascade import decide_exactly, decide_in_floats, decide_stack
from classify.verdict.mean_cycle import iterate_policies, solve_stack
from classify.verdict.problem import Settings, check_settings, problem_for
from classify.verdict.rounding import shortest_digits


def win_rates(random, shape):
    wins = random.integers(1, 7, shape) / 7
    return wins, 1 - wins


def potential(random, shape):
    shared = random.standard_normal(shape)
    return shared + random.standard_normal(shape[1]), shared + random.standard_normal((shape[0], 1))


def twin_rows(random, shape):
    first = random.standard_normal(shape)
    first[-1] = first[0]
    return first, -1.7 * first


STRUCTURES = {
    "constant-sum": lambda random, shape: (wins := random.random(shape), 1 - wins),
    "win-rates-with-ties": win_rates,
    "symmetric": lambda random, _: (first := random.standard_normal((2, 2)), first.T),
    "potential": potential,
    "twin-rows": twin_rows,
    "indifferent": lambda random, shape: (random.random(shape), np.full(shape, random.random())),
}


@pytest.mark.parametrize("structure", STRUCTURES)
@pytest.mark.parametrize("shape", [(3, 4), (5, 3)])
def test_floats_decide_a_structure_as_exact_arithmetic_does(structure, shape):
    random = np.random.default_rng(40)
    games = np.array([STRUCTURES[structure](random, shape) for _ in range(25)])
    problem = problem_for(games.shape[2:], Settings())
    columns = decide_in_floats(games, problem)
    assert (columns.verdict >= 0).all()
    for index, payoffs in enumerate(games):
        quick, exact = columns.decision(index), decide_exactly(Game(*payoffs), problem)
        for name in ["verdict", "domination", "lp", "potential", "fragile"]:
            assert getattr(quick, name) == getattr(exact, name), name
        for name in ["theta", "r_zero_sum", "r_coordination"]:
            expected = pytest.approx(getattr(exact, name), rel=1e-6, abs=0, nan_ok=True)
            assert getattr(quick, name) == expected, name
    assert verify(certify(Game(*games[0])).certificate)


def test_the_digits_of_a_float_are_those_that_python_prints():
    random = np.random.default_rng(41)
    edges = np.concatenate([2.0 ** np.arange(-19, 49), [float(f"1e{e}") for e in range(-6, 15)]])
    floats = np.concatenate(
        [
            10 ** random.uniform(-6, 15, 20_000),
            random.integers(0, 10**6, 5000) / 10.0 ** random.integers(0, 7, 5000),
            1 - random.integers(1, 1000, 1000) / 1000,
            random.random(2000).astype(np.float32),
            *(np.nextafter(edges, towards) for towards in (0, edges, np.inf)),
        ]
    )
    digits, places, known = shortest_digits(floats)
    assert known.mean() > 0.97
    for value, whole, place in zip(
        *(each[known].tolist() for each in (floats, digits, places)), strict=True
    ):
        assert Fraction(whole, 10**place) == Fraction(repr(value))
    assert not shortest_digits(np.array([1e-7, 1e15, 1e-300]))[2].any()


def test_fractions_with_many_denominators_need_no_common_one(monkeypatch):
    random = np.random.default_rng(42)
    games = [random.integers(10**5, 10**6, (2, 2, 3, 4)) for _ in range(6)]
    tables = [np.frompyfunc(Fraction, 2, 1)(*each.astype(object)) for each in games]
    tables += [np.stack([a, offset - a]) for (a, _), offset in zip(tables, [0, 1], strict=False)]
    with monkeypatch.context() as patch:
        patch.delattr(Game, "integer_payoffs")
        results = [certify(Game(*table)) for table in tables]
    for result, table in zip(results, tables, strict=True):
        assert verify(result.certificate, result.game)
        for name, value in oracle.paper_tests(*table, result.delta).items():
            exact = isinstance(value, Fraction)
            assert getattr(result, name) == (
                pytest.approx(float(value), 1e-9, 0) if exact else value
            )


def test_floats_that_hide_a_difference_between_fractions_are_not_trusted():
    hair = Fraction(1, 10**30)
    result = certify(Game([[1, 1], [1, 1 + hair]], [[1, 0], [0, 1]]))
    assert (result.verdict, result.fragile) == ("omwu-chaotic", True)
    result = certify(Game([[1, 0], [0, 1 + hair]], [[1, 0], [0, 1]]))
    assert not result.potential and result.r_zero_sum == pytest.approx(1.25e-31, abs=0)


@pytest.mark.parametrize("kind", ["gaussian", "ties", "trivial", "sparse"])
def test_policy_iteration_agrees_with_karp(kind):
    random = np.random.default_rng(43)
    for n, m in [(1, 3), (2, 2), (7, 9), (30, 31), (40, 90)]:
        matrix = {
            "gaussian": random.standard_normal((n, m)),
            "ties": random.integers(3, size=(n, m)) * 1.0,
            "trivial": random.integers(99, size=(n, 1)) + random.integers(99, size=m) * 1.0,
            "sparse": (random.random((n, m)) < 0.03) * random.random((n, m)),
        }[kind]
        row, cycle = iterate_policies(matrix)
        g, h, (high, radius, _) = np.split(row, [n, n + m])
        expected = pytest.approx(solve_stack(matrix[None])[0, -2], rel=1e-11, abs=0)
        steps = zip(cycle, cycle[1:] + cycle[:1], strict=True)
        weight = sum(matrix[j, k] - matrix[following, k] for (j, k), (following, _) in steps)
        assert radius == expected and high == expected
        assert weight / (2 * len(cycle)) == expected
        assert np.abs(matrix - g[:, None] - h).max() == expected


def test_a_large_game_gets_the_radii_of_its_core():
    """Repeating rows and columns changes neither radius, and sends the game to policy iteration."""
    core = np.rint(99 * correlated(np.random.default_rng(44), (5, 6), -0.9999)) / 10
    small, large = certify(Game(*core)), certify(Game(*np.tile(core, (1, 41, 40))))
    assert (large.r_zero_sum, large.r_coordination) == pytest.approx(
        (small.r_zero_sum, small.r_coordination)
    )
    assert large.verdict == "mwu-chaotic" and verify(large.certificate)


def test_many_players_are_decided_and_checked_quickly():
    random = np.random.default_rng(45)
    result = certify(Game(*random.standard_normal((10, *[2] * 10))))
    assert (result.verdict, result.method) == ("indefinite", "corners")
    assert verify(result.certificate)
    # A congestion game: the potential falls with the square of each road's load.
    load = np.indices([2] * 8).sum(axis=0)
    result = certify(Game.potential(-(load**3) - 2 * (8 - load) ** 2))
    assert (result.verdict, result.method) == ("omwu-chaotic", "subdivision")
    assert verify(result.certificate)


@pytest.mark.parametrize("regularizer", ["entropy", "log-barrier", "tsallis"])
@pytest.mark.parametrize("shape", [(4, 3), (2, 2, 2)])
def test_a_stack_gets_the_certificates_that_its_games_get_alone(shape, regularizer):
    payoffs = classify.generate("gaussian", shape, 12, seed=3).payoffs()
    payoffs[3, 1], payoffs[5], payoffs[7, 0, 0] = -payoffs[3, 0], payoffs[5] * 1e99, np.nan
    stack = Stack(payoffs, names=tuple("abcdefghijkl"))
    _, errors, texts = certify_stack(stack, check_settings(regularizer=regularizer))
    assert list(errors) == [7] and texts.pop(7) is None
    for index, text in zip(sorted(set(range(12)) - {7}), texts, strict=True):
        alone = certify(stack.game(index), regularizer=regularizer).certificate
        assert text == (alone and alone.to_json())
        assert text is None or verify(text)


@pytest.mark.parametrize("scale", [1, 1e99])
def test_a_passed_deadline_leaves_the_leading_games_fully_decided(scale):
    count = 2000 if scale == 1 else 5
    stack = Stack(classify.generate("gaussian", (10, 10), count, 1, -0.9).payoffs() * scale)
    (whole, _), (part, _) = (decide_stack(stack, Settings(), time.monotonic() + s) for s in (99, 0))
    assert 0 < len(part.verdict) < count
    for column, head in zip(whole, part, strict=True):
        np.testing.assert_array_equal(column[: len(head)], head)
