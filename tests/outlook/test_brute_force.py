"""Outlooks against the definitions, on games with ties, in floats and in exact arithmetic."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
import outlook_oracle as oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from classify import Game, GraphicalGame, certify, verify
from classify.games.learning import Learning, parse_regularizer
from classify.outlook.outlooks import OUTLOOKS, REASONS
from classify.outlook.prover import prove_outlook, prove_outlooks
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


def weighted_potential(random, shape):
    potential, weights = random.integers(0, 3, shape), random.integers(1, 4, len(shape))
    offsets = tied(random, shape)
    return np.stack([w * potential + offsets[i].take([0], axis=i) for i, w in enumerate(weights)])


def nearly_tied(random, shape):
    """Ties broken, or kept, in the last binary place of a float."""
    payoffs = opposed(random, shape) + 5.0
    return payoffs + np.spacing(payoffs) * random.integers(-1, 2, payoffs.shape)


FAMILIES = [tied, opposed, disguised_zero_sum, weighted_potential, nearly_tied]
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
        assert (
            bool(found.equilibria) == (found.outlook != "unproven") or found.reason == "potential"
        )
        for x, y in found.equilibria:
            assert sum(x) == sum(y) == 1 and oracle.is_equilibrium(*game.exact_payoffs, x, y)
    own = "potential" if family is weighted_potential else "regular-equilibrium"
    assert reasons["elimination"] and reasons[own]


SMALL_SHAPES = st.sampled_from([(2, 2), (3, 2), (3, 4), (2, 2, 2), (3, 2, 2), (2, 1, 3)])


@given(SMALL_SHAPES.flatmap(lambda s: arrays(int, (len(s), *s), elements=st.integers(0, 2))))
def test_games_full_of_ties_in_floats_and_in_fractions(payoffs):
    game = Game(*payoffs)
    found = check_against_definitions(game, game.exact_payoffs)
    assert prove(Game(*game.exact_payoffs / 7)).reason == found.reason
    open_question = found.outlook == "unproven" and not oracle.pure_equilibria(payoffs, False)
    assert any("almost every game" in each for each in found.remarks) == open_question


def test_games_of_three_players():
    random, reasons = np.random.default_rng(2), set()
    for shape in [(2, 2, 2), (3, 2, 2), (2, 1, 4), (1, 3, 2)] * 8:
        for game in (Game(*family(random, shape)) for family in (tied, weighted_potential)):
            reasons.add(check_against_definitions(game, game.exact_payoffs).reason)
    assert reasons == {"elimination", "potential", "trap", "weak-trap", "players"}


def test_self_play_keeps_convergence_and_the_traps_on_the_diagonal():
    random, reasons = np.random.default_rng(7), set()
    payoffs = np.array([(a, a.T) for a in random.integers(0, 3, (150, 3, 3))], float)
    together = prove_outlooks(payoffs, Learning(self_play=True), np.full((150, 2), 0.1))
    for row, game in enumerate(Game(*each) for each in payoffs):
        exact, found = game.exact_payoffs, together.result(row)
        pure = oracle.pure_equilibria(exact, strict=False)
        trapped = any(j == k and oracle.is_weak_trap(exact, (j, k)) for j, k in pure)
        expected = "can-converge" if trapped else "unproven"
        assert found.outlook == ("converges" if prove(game).outlook == "converges" else expected)
        assert all(x == y for x, y in found.equilibria) and not found.remarks
        assert found.certificate is None or verify(found.certificate, game)
        reasons.add(found.reason)
    assert reasons == {"elimination", "potential", "trap", "weak-trap", "self-play"}


def test_graphical_games_get_the_outlook_of_their_full_tensors():
    random, reasons = np.random.default_rng(3), set()
    for shape in [(2, 2, 2), (3, 2, 4), (4, 3, 1, 3), (3, 3, 2, 2, 3)] * 20:
        pairs = [ends for ends in combinations(range(len(shape)), 2) if random.random() < 0.6]
        family = weighted_potential if random.random() < 0.3 else tied
        edges = {
            (i, k): family(random, (shape[i], shape[k])) * Fraction(1, int(random.integers(1, 4)))
            for i, k in [*pairs, (0, len(shape) - 1)]
        }
        graph = GraphicalGame(edges)
        found, expected = prove(graph), prove(Game(*oracle.full_tensors(graph)))
        assert (found.reason, found.survivors) == (expected.reason, expected.survivors)
        assert found.remarks[:1] == expected.remarks[:1] or found.outlook == "converges"
        assert found.reason == "weak-trap" or set(found.equilibria) <= set(expected.equilibria)
        assert Game(*oracle.full_tensors(found.core)) == expected.core
        assert found.certificate is None or verify(found.certificate, graph)
        reasons.add(found.reason)
    assert reasons == {"elimination", "potential", "trap", "weak-trap", "players"}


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
    stacks = [[family(random, (4, 3)) for family in FAMILIES for _ in range(8)]]
    stacks += [[weighted_potential(random, (2, 3, 2)) for _ in range(8)]]
    stacks += [[[random.normal(size=(3, 2, 3))] * 3 for _ in range(12)]]
    stacks += [random.normal(size=(12, 2, 2, 6)) * 1e100, random.integers(0, 5, (20, 3, 2, 1, 3))]
    for stack in stacks:
        payoffs = np.array(stack, float)
        steps = random.uniform(0.05, 1.5, payoffs.shape[:2])
        columns = prove_outlooks(payoffs, learning, steps)
        for index, game in enumerate(Game(*each) for each in payoffs):
            alone = prove_outlook(game, learning, steps[index])
            assert OUTLOOKS[columns.outlook[index]] == alone.outlook
            assert REASONS[columns.reason[index]] == alone.reason
            assert columns.result(index).survivors == alone.survivors
            verdict = certify(alone.core, regularizer=learning.regularizer.name).verdict
            assert VERDICTS[columns.core_verdict[index]] == alone.core_verdict == verdict


def test_rows_that_share_a_game_get_the_answers_that_they_get_alone():
    ring = GraphicalGame({(i, (i + 1) % 3): Game.potential(np.eye(2)) for i in range(3)})
    for game in (
        Game.potential(np.eye(2)),
        Game.potential([["4/3", 0], [0, "2/3"], [-1, -1]]),
        ring,
    ):
        steps, losses = np.outer([0.1, 0.1, 9, 9], [1] * game.players), np.array([0, 0.5, 0, 0.5])
        together = prove_outlooks(game, Learning(), steps, memory_loss=losses)
        for row, loss in enumerate(losses):
            alone = prove_outlook(game, Learning(memory_loss=loss), steps[row])
            assert together.result(row) == alone
            assert VERDICTS[together.core_verdict[row]] == alone.core_verdict
        assert [REASONS[each] for each in together.reason[[0, 2, 3]]] == [
            "potential",
            "trap",
            "step",
        ]


def test_the_kernels_agree_with_exact_arithmetic_on_larger_games():
    random = np.random.default_rng(6)
    for shape in [(8, 7), (6, 9), (12, 4), (3, 25)] * 3:
        first = random.normal(size=shape)
        game = Game(first, 0.5 * random.normal(size=shape) - first)
        found, exact = prove(game), prove(Game(*game.exact_payoffs / 7))
        assert (found.reason, found.survivors) == (exact.reason, exact.survivors)
        assert found.equilibria == exact.equilibria and verify(found.certificate, game)
        assert found.reason != "nondegenerate" or len(found.equilibria) % 2 == 1
