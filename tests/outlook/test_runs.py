"""No run contradicts an outlook. `simulate` knows nothing of outlooks, so it is independent."""

from collections import Counter

import numpy as np
import pytest

from classify import Game, simulate
from classify.games.learning import RULE_NAMES, Learning, parse_regularizer
from classify.outlook.prover import prove_outlook

STEP = 0.1


def games(seed):
    random = np.random.default_rng(seed)
    for shape in [(2, 2), (2, 4), (3, 3), (4, 3), (2, 3, 2)] * 4:
        yield Game(*random.integers(-4, 5, (len(shape), *shape)))
    for shape in [(2, 2), (3, 3), (3, 4), (4, 4)] * 3:
        first = random.integers(-3, 4, shape)
        yield Game(first, random.integers(-1, 2, shape[1]) - 2 * first)


def orbit(game, rule, step=STEP, steps=3000, **options):
    return np.hstack(
        simulate(game, rule, step=step, steps=steps, tangent=False, **options).strategies
    )


def survivors(game, found):
    kept = zip(game.shape, found.survivors, strict=True)
    return np.concatenate([np.isin(np.arange(n), strategies) for n, strategies in kept])


@pytest.mark.parametrize("rule", [rule for rule in RULE_NAMES if rule != "linear-mwu"])
def test_dominated_strategies_die_out_and_traps_hold(rule):
    reasons = Counter()
    for game in games(1):
        found = prove_outlook(game, Learning(rule), [0.5] * game.players)
        reasons[found.reason] += 1
        assert (orbit(game, rule, 0.5)[-1, ~survivors(game, found)] < 1e-6).all()
        for pure in found.equilibria if found.reason == "trap" else ():
            start = [0.99 * np.array(x, float) + 0.01 / len(x) for x in pure]
            for step in (STEP, 5):
                end = orbit(game, rule, step, 300, start=start)[-1]
                assert end == pytest.approx(np.concatenate(pure).astype(float), abs=1e-6)
    assert min(reasons["elimination"], reasons["trap"]) >= 3


@pytest.mark.parametrize("regularizer", ["tsallis", "log-barrier", "euclidean"])
def test_elimination_holds_for_other_regularizers(regularizer):
    for game in games(2):
        found = prove_outlook(
            game, Learning("mwu", parse_regularizer(regularizer)), [2] * game.players
        )
        end = orbit(game, "mwu", 2, regularizer=regularizer)[-1]
        assert (end[~survivors(game, found)] < 0.01).all()


def test_mwu_reaches_no_equilibrium_where_it_never_converges():
    proven = [
        g
        for g in games(3)
        if prove_outlook(g, Learning(), [STEP] * g.players).outlook == "never-converges"
    ]
    for game in proven:
        assert simulate(game, step=STEP, steps=5000, tangent=False).nash_gap[-1000:].max() > 0.05
    assert len(proven) >= 5


def test_play_converges_just_below_the_limits_on_the_step():
    reasons = Counter()
    for game in (each for each in games(4) if each.players == 2):
        for rule, loss in [("omwu", 0.0), ("mwu", 0.2)]:
            found = prove_outlook(game, Learning(rule, memory_loss=loss), [1e-3, 1e-3])
            if found.step_limit:
                reasons[found.reason] += 1
                steps = [0.95 * float(found.step_limit) * factor for factor in (2, 0.5)]
                late = orbit(game, rule, steps, 30_000, memory_loss=loss, every=29)[-30:]
                assert np.ptp(late, axis=0).max() < 1e-3
    assert min(reasons["omwu-bound"], reasons["contraction"]) >= 3


@pytest.mark.parametrize(
    ("rule", "loss"),
    [("mwu", 0), ("mwu", 0.3), ("omwu", 0), ("alternating", 0), ("alternating", 0.3)],
)
def test_potential_games_come_to_rest_just_below_their_limits(rule, loss):
    random = np.random.default_rng(5)
    for shape in [(2, 2), (3, 4), (2, 3, 2), (2, 2, 2, 2)] * 2:
        weights, potential = random.integers(1, 4, len(shape)), random.integers(0, 3, shape)
        game = Game(*(weight * potential for weight in weights))
        limit = prove_outlook(game, Learning(rule, memory_loss=loss), [99] * len(shape)).step_limit
        step = 0.95 * float(limit) if limit else 2
        found = prove_outlook(game, Learning(rule, memory_loss=loss), [step] * len(shape))
        late = orbit(game, rule, step, 10_000, memory_loss=loss, every=7)[-100:]
        assert found.outlook == "converges" and np.ptp(late, axis=0).max() < 1e-3


@pytest.mark.parametrize("rule", [rule for rule in RULE_NAMES if rule != "linear-mwu"])
def test_play_that_starts_near_a_weak_trap_comes_to_rest_near_it(rule):
    random = np.random.default_rng(6)
    shapes = [(3, 3), (4, 3), (2, 3, 2)] * 10
    tied = (Game(*random.integers(0, 3, (len(shape), *shape))) for shape in shapes)
    proven = [prove_outlook(game, Learning(rule), [1] * game.players) for game in tied]
    trapped = [found for found in proven if found.reason == "weak-trap"]
    for found in trapped:
        (pure,) = found.equilibria
        start = [0.999 * np.array(x, float) + 0.001 / len(x) for x in pure]
        run = orbit(found.game, rule, 1, 2000, start=start)
        assert abs(run - np.concatenate(pure).astype(float)).max() < 0.01
        assert np.ptp(run[-100:], axis=0).max() < 1e-4
    assert len(trapped) >= 5


def test_two_players_who_start_alike_fail_to_converge_just_past_the_bound():
    congestion = Game.symmetric([[-0.5, 0], [0, -0.5]])
    for step, outlook in [(7.9, "converges"), (8.1, "unproven")]:
        found = prove_outlook(congestion, Learning(self_play=True), [step, step])
        late = orbit(congestion, "mwu", step, self_play=True, start=[0.4, 0.6])[-10:]
        assert found.outlook == outlook and found.step_limit == 8
        assert (np.ptp(late, axis=0).max() < 1e-6) == (outlook == "converges")
