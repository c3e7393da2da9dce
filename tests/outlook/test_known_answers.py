"""Outlooks that theory gives, the edges of what the proofs cover, and the budget."""

import math
import pickle
import warnings
from fractions import Fraction

import numpy as np
import pytest

import classify
from classify import Game, GraphicalGame, verify
from classify.errors import OptionError
from classify.games.learning import RULE_NAMES, Learning, parse_regularizer
from classify.outlook.outlooks import CONVERGES, NEVER_CONVERGES, UNPROVEN
from classify.outlook.prover import core, prove_outlook, prove_outlooks
from classify.stopping import Abandoned, abandoned_when

DILEMMA = Game.symmetric([[3, 0], [5, 1]])
COORDINATION = Game.potential(np.eye(2))
PENNIES = Game.zero_sum([[1, -1], [-1, 1]])
ROCK_PAPER_SCISSORS = Game.zero_sum([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
SHAPLEY = Game(np.eye(3), np.roll(np.eye(3), 1, axis=1))


def prove(game, rule="mwu", step=0.1, budget=10_000, **options):
    steps = step if isinstance(step, list) else [step] * game.players
    found = prove_outlook(game, Learning(rule, **options), steps, budget)
    assert pickle.loads(pickle.dumps(found)) == found
    assert found.certificate is None or verify(found.certificate, game)
    return found


@pytest.mark.parametrize(
    ("game", "plain", "optimistic"),
    [
        (DILEMMA, "converges", "converges"),
        (COORDINATION, "converges", "converges"),
        (PENNIES, "never-converges", "converges"),
        (ROCK_PAPER_SCISSORS, "never-converges", "converges"),
        (SHAPLEY, "never-converges", "unproven"),
    ],
)
def test_the_classic_games(game, plain, optimistic):
    assert (prove(game).outlook, prove(game, "omwu").outlook) == (plain, optimistic)


def test_simple_polytopes_do_not_make_a_game_nondegenerate():
    game = Game([[3, 0, 0], [0, 3, 0], [2, 2, 1]], [[0, 0, 1], [0, 0, 2], [1, 1, 0]])
    for unit in [1, Fraction(1, 7)]:
        assert prove(Game(*game.exact_payoffs * unit)).reason == "degenerate"


def test_the_equilibrium_of_a_alone_is_not_the_games():
    found = prove(Game([[1, -1], [-1, 1]], [[2, 1], [4, -1]]))
    assert found.outlook == "converges" and found.equilibria == (((1, 0), (1, 0)),)


@pytest.mark.parametrize(("claims", "unit"), [(60, 1), (25, Fraction(1, 7))])
def test_the_travellers_dilemma_unravels_though_no_pure_strategy_dominates(claims, unit):
    own, other = np.indices((claims, claims))
    game = Game.symmetric((np.minimum(own, other) + 2 * np.sign(other - own)) * unit)
    assert prove(game).survivors == ((0,), (0,))


def test_weak_domination_removes_nothing():
    assert prove(Game.symmetric([[1, 0], [0, 0]])).survivors == ((0, 1), (0, 1))
    # The even mixture of the first two rows only ties with the third.
    tie, less = (Game([[2, 0], [0, 2], [1, x]], np.zeros((3, 2))) for x in (1, 1 - 1e-16))
    assert core(tie).shape == (3, 2) and core(less).shape == (2, 2)


@pytest.mark.parametrize("game", [PENNIES, ROCK_PAPER_SCISSORS])
def test_the_bound_for_omwu_is_strict_and_takes_both_steps(game):
    below = math.nextafter(0.5, 0)
    steps = [below, 0.5, [0.1, 2.4], [0.1, 2.5], [1e-200, 1e199]]
    reasons = ["omwu-bound", "step", "omwu-bound", "step", "omwu-bound"]
    assert [prove(game, "omwu", step).reason for step in steps] == reasons
    assert prove(game, "omwu", 3).step_limit == Fraction(1, 2)


def test_the_contraction_ends_where_the_logit_equilibria_multiply():
    game = Game.potential([[1, -1], [-1, 1]])
    reasons = [prove(game, step=each, memory_loss=0.3).reason for each in (0.2999999999999999, 0.3)]
    assert reasons == ["contraction", "potential"]
    assert prove(Game([[1, 1], [0, 0]], np.eye(2)), step=1e9, memory_loss=0.1).step_limit is None


def test_each_game_of_a_stack_may_have_its_own_memory_loss():
    payoffs, steps = np.array([PENNIES.payoffs] * 3), np.full((3, 2), 0.3)
    losses = np.array([0.1, 0.3, 0.30000000000000004])
    found = prove_outlooks(payoffs, Learning(memory_loss=1), steps, memory_loss=losses)
    assert found.outlook.tolist() == [UNPROVEN, UNPROVEN, CONVERGES]


def test_a_large_games_step_limit_is_safe_and_sharp():
    game = Game(*np.random.default_rng(0).normal(size=(2, 101, 102)))
    learning = Learning(memory_loss=0.1)
    limit = float(prove_outlook(game, learning, [1, 1]).step_limit)
    steps = [[limit * factor] * 2 for factor in (1 - 1e-9, 1 + 1e-9)]
    assert [prove_outlook(game, learning, each).reason for each in steps] == ["contraction", "step"]


@pytest.mark.parametrize("rule", RULE_NAMES)
def test_nothing_is_claimed_beyond_what_the_proofs_cover(rule):
    def reasons(**options):
        return [prove(game, rule, **options).reason for game in (DILEMMA, COORDINATION, PENNIES)]

    if rule == "linear-mwu":
        assert reasons() == reasons(memory_loss=0.5) == ["rule"] * 3
        return
    cycling = {"mwu": "regular-equilibrium", "omwu": "omwu-bound"}.get(rule, "rule")
    assert reasons() == ["elimination", "trap" if rule == "extragradient" else "potential", cycling]
    forgetful = ["memory-loss"] * 3
    if rule not in ("omwu", "extragradient"):
        forgetful = ["contraction"] * 3 if rule == "mwu" else ["potential"] * 2 + ["memory-loss"]
    assert reasons(memory_loss=0.5) == forgetful
    for regularizer in map(parse_regularizer, ["tsallis", "log-barrier", "euclidean"]):
        assert reasons(regularizer=regularizer) == ["elimination", "regularizer", "regularizer"]
        assert reasons(regularizer=regularizer, memory_loss=0.5) == ["memory-loss"] * 3


def test_self_play_gets_what_carries_over_and_no_more():
    def reason(game, rule="mwu", **options):
        return prove(game, rule, self_play=True, **options).reason

    assert [reason(each) for each in (DILEMMA, COORDINATION)] == ["elimination", "potential"]
    assert reason(COORDINATION, step=9) == "trap"
    assert reason(ROCK_PAPER_SCISSORS) == "self-play"
    assert reason(ROCK_PAPER_SCISSORS, "omwu") == "omwu-bound"
    assert reason(ROCK_PAPER_SCISSORS, memory_loss=0.5) == "contraction"
    # Its only strict equilibria need the players to differ.
    apart = Game.symmetric([[0, 3, 0], [2, 0, 0], [1, 1, -1]])
    assert prove(apart).reason == "trap" and reason(apart) == reason(apart, "omwu") == "self-play"
    assert reason(Game([[3, 0], [5, 1]], [[3, 5], [0, "1.00000000000000000001"]])) == "self-play"


def test_a_weak_trap_needs_its_equilibrium_to_hold_against_all_the_tied_replies():
    held = Game([[1, 1], [1, 0]], [[1, 1], [0, 2]])
    assert prove(held).reason == "weak-trap" and prove(held).equilibria == (((1, 0), (0, 1)),)
    # Row 2 ties at the only pure equilibrium, and wins against the column that also ties there.
    slippery = Game([[1, 0, 1], [1, 1, 0]], [[1, 1, 0], [0, 1, 2]])
    assert prove(slippery).reason == "weak-equilibrium"


def test_the_budget_bounds_the_search_for_a_weak_trap():
    # Every row is in an equilibrium with the first column, but only the last is in a trap.
    game = Game(np.outer(range(200), [0, 1]), np.zeros((200, 2)))
    assert [prove(game, budget=each).reason for each in (0, 10)] == ["budget", "weak-trap"]


def test_the_core_is_offered_only_where_the_rest_dies_out():
    game = Game([[1, -1], [-1, 1], [-0.05, -0.05]], [[-1, 1], [1, -1], [0, 0]])
    (first, second), x, y, most = game.payoffs, np.array([0.4, 0.3, 0.3]), np.array([0.6, 0.4]), 0
    for _ in range(5000):
        x, y = x * (1 + 0.25 * first @ y), y * (1 + 0.25 * x @ second)
        x, y, most = x / x.sum(), y / y.sum(), max(most, x[2] / x.sum())
    assert core(game).shape == (2, 2) and most > 0.99
    for found in (prove(game, "linear-mwu"), prove(game, memory_loss=0.1)):
        assert found.core_caveat and not found.core_verdict_applies
    for found in (prove(game), prove(game, "extragradient"), prove(PENNIES, "linear-mwu")):
        assert not found.core_caveat and found.core_verdict_applies
    assert not prove(game, "replicator").core_verdict_applies


def test_one_listed_strict_equilibrium_is_not_called_the_only_one():
    chain = GraphicalGame({(0, 1): COORDINATION, (1, 2): COORDINATION})
    found = prove(chain, "extragradient")
    assert len(found.equilibria) == 1 and "the strict equilibrium" not in found.claim


def test_an_abandoned_search_stops():
    first = np.random.default_rng(0).normal(size=(50, 3, 3))
    for source in (np.stack([first, -first], axis=1), Game(*SHAPLEY.exact_payoffs / 7)):
        with abandoned_when(lambda: True), pytest.raises(Abandoned):
            prove_outlooks(source, Learning(), np.ones((50, 2)))


def gaussian_share(shape, outlook, rule="mwu", count=20_000):
    payoffs = np.random.default_rng(7).normal(size=(count, 2, *shape))
    found = prove_outlooks(payoffs, Learning(rule), np.full((count, 2), 1e-3))
    assert UNPROVEN not in found.outlook
    return pytest.approx((found.outlook == outlook).mean(), abs=4 * 0.5 / math.sqrt(count))


@pytest.mark.parametrize(("n", "m"), [(2, 2), (2, 5), (4, 3), (5, 5)])
def test_the_share_of_gaussian_games_that_never_converge(n, m):
    terms = (math.perm(n, k) * math.comb(m, k) / (-n * m) ** k for k in range(n + 1))
    assert sum(terms) == gaussian_share((n, m), NEVER_CONVERGES)


def test_the_share_of_gaussian_games_that_converge():
    assert gaussian_share((2, 2), CONVERGES) == 7 / 8
    assert gaussian_share((2, 2), CONVERGES, "omwu") == 1
    by_pure_strategies = math.prod(range(1, 12, 2)) / (2**5 * math.factorial(6))
    assert gaussian_share((2, 6), CONVERGES).expected > by_pure_strategies


def test_a_large_zero_sum_game_is_proven_by_its_regular_equilibrium():
    random = np.random.default_rng(8)
    first = random.integers(-999, 1000, (40, 50))
    game = Game(first, -3 * first + random.integers(0, 99, (40, 1)) + random.integers(0, 99, 50))
    found = prove(game)
    ((x, y),) = found.equilibria
    earned = game.exact_payoffs[0] @ y
    assert found.reason == "regular-equilibrium" and x @ earned == max(earned)
    # A repeated strategy makes a segment of equilibria.
    repeated = Game(*game.payoffs[:, [*range(40), x.index(max(x))]])
    assert prove(repeated).reason == "degenerate"


def test_the_budget_bounds_the_walk_and_the_elimination():
    random = np.random.default_rng(9)
    first = random.normal(size=(7, 7))
    game = Game(first, 0.1 * random.normal(size=(7, 7)) - first)
    for each in (game, Game(*game.exact_payoffs / 7)):
        assert [prove(each, budget=b).reason for b in (20, 1000)] == ["budget", "nondegenerate"]
    first = random.normal(size=(150, 150))
    large = Game(first, 0.1 * random.normal(size=(150, 150)) - first)
    hurried = prove(large, "omwu", budget=0)
    assert hurried.reason == "budget" and not hurried.core_is_complete
    assert prove(large).core_is_complete and prove(large).reason == "budget"
    with pytest.raises(OptionError, match="budget"):
        core(large, budget=0)
    assert prove(DILEMMA, budget=0).outlook == "converges"


def test_a_long_chain_needs_no_full_tensor():
    leader, follower = ([[1, 1], [0, 0]], np.eye(2)), (np.zeros((2, 2)), np.eye(2))
    chain = GraphicalGame({(i + 1, i): follower for i in range(300)} | {(301, 300): leader})
    assert prove(chain).outlook == "converges" and core(chain).shape == (1,) * 302
    ring = GraphicalGame({(i, (i + 1) % 300): COORDINATION for i in range(300)})
    assert [prove(ring, step=each).reason for each in (1.999, 2)] == ["potential", "trap"]


def test_the_core_keeps_labels_exact_payoffs_and_standard_errors():
    game = Game.symmetric([["1/3", 0, 2], [0, 1, 2], [-1, 0, 1]], name="g", labels=["abc", "xyz"])
    game.stderr = np.arange(18.0).reshape(2, 3, 3)
    found = core(game)
    assert found == Game.symmetric([["1/3", 0], [0, 1]]) and found.name == "g"
    assert found.labels == (("a", "b"), ("x", "y")) and found.stderr[1, 1, 1] == 13
    assert core(DILEMMA).labels == (("2",), ("2",)) and core(PENNIES) is PENNIES


def test_real_games_get_their_outlooks(corpus):
    folder, expected = corpus
    for path, answer in expected.items():
        with warnings.catch_warnings(action="ignore"):
            (game,) = classify.load(folder / path, kind=answer.get("as"))
        found = prove(game)
        met = (found.outlook, "unproven", found.outlook == "converges" and "can-converge")
        assert answer["outlook"] in met, path
        assert not path.endswith("soccer.txt") or found.core.shape == (3, 3)
