"""Outlooks against the definitions, on games with ties, in floats and in exact arithmetic."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import outlook_oracle as oracle
import pytest

from classify import Game, GraphicalGame, certify, verify
from classify.games.learning import Learning, parse_regularizer
from classify.outlook.cases import as_survivors
from classify.outlook.many_games import prove_outlooks
from classify.outlook.one_game import prove_outlook
from classify.outlook.outlooks import OUTLOOKS, REASONS
from classify.verdict.decisions import VERDICTS


def prove(game, learning=None, step=0.1):
    return prove_outlook(game, learning or Learning(), [step] * game.players)


def tied(random, shape):
    return random.integers(0, 4, (len(shape), *shape))


def opposed(random, shape):
    """Few of these have a pure equilibrium, so they reach the later proofs."""
    first = random.integers(-3, 4, shape)
    return np.stack([first, -first + random.integers(-1, 2, shape)])


def disguised_zero_sum(random, shape):
    first = random.integers(-2, 3, shape)
    rows, columns = random.integers(-1, 2, (shape[0], 1)), random.integers(-1, 2, shape[1])
    return np.stack([first, -2 * first + rows + columns])


def nearly_tied(random, shape):
    """Ties broken, or kept, in the last binary place of a float."""
    payoffs = opposed(random, shape) + 5.0
    return payoffs + np.spacing(payoffs) * random.integers(-1, 2, payoffs.shape)


FAMILIES = [tied, opposed, disguised_zero_sum, nearly_tied]
SHAPES = [(1, 3), (2, 2), (2, 5), (3, 3), (4, 3), (3, 4), (4, 4)]


def check_against_definitions(game, payoffs):
    found = prove(game)
    assert (found.outlook, found.survivors) == oracle.mwu_outlook(payoffs), payoffs
    assert found.core_is_complete and (found.certificate is None) == (found.outlook == "unproven")
    assert found.certificate is None or verify(found.certificate, game)
    return found


@pytest.mark.parametrize("family", FAMILIES)
def test_bimatrix_games(family):
    random, reasons = np.random.default_rng(1), Counter()
    for shape in SHAPES * 12:
        game = Game(*family(random, shape))
        found = check_against_definitions(game, game.exact_payoffs)
        reasons[found.reason] += 1
        assert bool(found.equilibria) == (found.outlook != "unproven")
        for x, y in found.equilibria:
            assert sum(x) == sum(y) == 1 and oracle.is_equilibrium(*game.exact_payoffs, x, y)
    assert reasons["elimination"] and reasons["regular-equilibrium"] and len(reasons) >= 3


def test_games_of_three_players():
    random, reasons = np.random.default_rng(2), set()
    for shape in [(2, 2, 2), (3, 2, 2), (2, 1, 4), (1, 3, 2)] * 12:
        game = Game(*tied(random, shape))
        reasons.add(check_against_definitions(game, game.exact_payoffs).reason)
    assert reasons == {"elimination", "trap", "players"}


def test_graphical_games_get_the_outlook_of_their_full_tensors():
    random, reasons = np.random.default_rng(3), set()
    for shape in [(2, 2, 2), (3, 2, 4), (4, 3, 1, 3), (3, 3, 2, 2, 3)] * 20:
        pairs = [ends for ends in combinations(range(len(shape)), 2) if random.random() < 0.6]
        edges = {
            (i, k): tied(random, (shape[i], shape[k])) * Fraction(1, int(random.integers(1, 4)))
            for i, k in [*pairs, (0, len(shape) - 1)]
        }
        graph = GraphicalGame(edges)
        found, expected = prove(graph), prove(Game(*oracle.full_tensors(graph)))
        assert (found.reason, found.survivors) == (expected.reason, expected.survivors)
        assert set(found.equilibria) <= set(expected.equilibria)
        assert Game(*oracle.full_tensors(found.core)) == expected.core
        assert found.certificate is None or verify(found.certificate, graph)
        reasons.add(found.reason)
    assert reasons == {"elimination", "trap", "players"}


@pytest.mark.parametrize("family", FAMILIES)
def test_neither_the_unit_nor_the_order_of_strategies_matters(family):
    """Sevenths are not floats, so this also compares the kernels with exact arithmetic."""
    random = np.random.default_rng(4)
    for n, m in [(3, 5), (5, 4), (6, 6), (7, 3)] * 5:
        game = Game(*family(random, (n, m)))
        rows, columns = random.permutation(n), random.permutation(m)
        for learning, step in [(Learning(), 1), (Learning("omwu"), 0.25), (FORGETFUL, 0.25)]:
            found = prove(game, learning, step)
            for unit in [Fraction(1, 7), Fraction(1, 1000), Fraction(10**200)]:
                moved = Game(*game.exact_payoffs[:, rows][:, :, columns] * unit)
                again = prove(moved, learning, float(Fraction(step) / unit))
                assert again.reason == found.reason
                assert sorted(rows[list(again.survivors[0])]) == list(found.survivors[0])
                assert sorted(columns[list(again.survivors[1])]) == list(found.survivors[1])


FORGETFUL = Learning(memory_loss=0.5)
LEARNINGS = [
    Learning(),
    Learning("omwu"),
    Learning("replicator", parse_regularizer("log-barrier")),
    Learning(regularizer=parse_regularizer("euclidean")),
    FORGETFUL,
]


@pytest.mark.parametrize("learning", LEARNINGS)
def test_a_stack_gives_each_game_the_answer_that_it_gets_alone(learning):
    random = np.random.default_rng(5)
    stacks = [[family(random, (4, 3)) for family in FAMILIES for _ in range(12)]]
    stacks += [random.normal(size=(12, 2, 2, 6)) * 1e100, random.integers(0, 5, (20, 3, 2, 1, 3))]
    for stack in stacks:
        payoffs = np.array(stack, float)
        steps = random.uniform(0.05, 0.5, payoffs.shape[:2])
        columns = prove_outlooks(payoffs, learning, steps)
        for index, game in enumerate(Game(*each) for each in payoffs):
            alone = prove_outlook(game, learning, steps[index])
            assert OUTLOOKS[columns.outlook[index]] == alone.outlook
            assert REASONS[columns.reason[index]] == alone.reason
            assert as_survivors(columns.surviving[index], game.shape) == alone.survivors
            verdict = certify(alone.core, regularizer=learning.regularizer.name).verdict
            assert VERDICTS[columns.core_verdict[index]] == alone.core_verdict == verdict


def test_an_unusable_game_does_not_stop_its_stack():
    payoffs = np.array([[np.eye(2)] * 2] * 3)
    payoffs[1, 0, 0, 0] = np.nan
    columns = prove_outlooks(payoffs, Learning(), np.ones((3, 2)))
    assert list(columns.errors) == [1] and columns.outlook.tolist() == [1, -1, 1]
    assert len(prove_outlooks(payoffs[:0], Learning(), np.ones((0, 2))).outlook) == 0


def test_the_kernels_agree_with_exact_arithmetic_on_larger_games():
    random = np.random.default_rng(6)
    for shape in [(8, 7), (6, 9), (12, 4), (3, 25)] * 3:
        first = random.normal(size=shape)
        game = Game(first, 0.5 * random.normal(size=shape) - first)
        found, exact = prove(game), prove(Game(*game.exact_payoffs / 7))
        assert (found.reason, found.survivors) == (exact.reason, exact.survivors)
        assert found.equilibria == exact.equilibria and verify(found.certificate, game)
        assert found.reason != "nondegenerate" or len(found.equilibria) % 2 == 1
