"""Simulations of MWU and OMWU, against plain NumPy and finite differences of it."""

import pickle

import numpy as np
import pytest
from plain_learning import (
    GAMES,
    PENNIES,
    ROCK_PAPER_SCISSORS,
    finite_difference_maps,
    first_duals,
    plain_run,
)

import classify
from classify import Game, GraphicalGame
from classify.stopping import Abandoned, abandoned_when

RULES = ["mwu", "omwu"]
REGULARIZERS = ["entropy", "euclidean", "log-barrier", "tsallis", "tsallis:0.9"]


@pytest.mark.parametrize("regularizer", REGULARIZERS)
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", GAMES)
def test_orbit_and_volume_match_a_plain_implementation(name, rule, regularizer):
    run = classify.simulate(GAMES[name], rule, regularizer, step=0.15, steps=16)
    maps, profiles = finite_difference_maps(run)
    np.testing.assert_allclose(np.hstack(run.strategies), profiles, atol=1e-11)
    np.testing.assert_allclose(run.log_volume, np.linalg.slogdet(maps)[1], atol=1e-6)


def test_the_euclidean_rule_reaches_a_face_and_comes_back():
    run = classify.simulate(Game.zero_sum(ROCK_PAPER_SCISSORS), "mwu", "euclidean", 0.3, 40)
    unplayed = run.strategies[0] == 0
    assert (unplayed[:-1] & ~unplayed[1:]).any()
    maps, profiles = finite_difference_maps(run)
    np.testing.assert_allclose(np.hstack(run.strategies), profiles, atol=1e-11)
    np.testing.assert_allclose(run.log_volume, np.linalg.slogdet(maps)[1], atol=1e-6)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("name", ["7x5", "3x2x4", "graph"])
def test_exponents_are_the_qr_diagonal_of_the_whole_map(name, rule):
    from scipy.linalg import block_diag, helmert

    game = GAMES[name]
    run = classify.simulate(game, rule, step=0.3, steps=25)
    basis = block_diag(*(helmert(count).T for count in game.shape))
    maps = basis.T @ finite_difference_maps(run)[0] @ basis
    stretches = np.log(np.abs(np.diagonal(np.linalg.qr(maps)[1], axis1=1, axis2=2)))
    expected = -np.sort(-np.pad(stretches, ((0, 0), (0, game.players))))
    np.testing.assert_allclose(run.exponent_history * run.times[:, None], expected, atol=1e-6)
    np.testing.assert_array_equal(run.exponents, run.exponent_history[-1])


def test_exponents_at_an_equilibrium_are_known_exactly():
    # There J has the eigenvalues ±i, and the optimistic rule solves λ² = (1 + 2iε)λ − iε.
    centre, step = [[0.5, 0.5]] * 2, 0.2
    plain = classify.simulate(PENNIES, step=step, steps=1000, start=centre)
    growth = np.log1p(step**2) / 2
    np.testing.assert_allclose(plain.exponents, [growth, growth, 0, 0], atol=1e-12)
    optimistic = classify.simulate(PENNIES, "omwu", step=step, steps=100_000, start=centre)
    decay = np.log(np.abs(np.roots([1, -1 - 2j * step, 1j * step])).max())
    np.testing.assert_allclose(optimistic.exponents, [0, 0, decay, decay], atol=1e-5)


@pytest.mark.parametrize("regularizer", REGULARIZERS)
@pytest.mark.parametrize("rule", RULES)
def test_the_prediction_sums_c_and_is_the_limit_of_small_steps(rule, regularizer):
    game, step = GAMES["3x2x4"], 1e-4
    run = classify.simulate(game, rule, regularizer, step, steps=12)
    profiles = list(zip(*run.strategies, strict=True))[:-1]
    rates = np.array([classify.volume_rate(game, each, regularizer) for each in profiles])
    signs = 1 if rule == "mwu" else np.array([0, 1] + [-1] * 10)
    expected = np.append(0, np.cumsum(step**2 * signs * rates))
    np.testing.assert_allclose(run.predicted_log_volume(), expected, rtol=1e-8, atol=1e-18)
    np.testing.assert_allclose(run.log_volume, expected, atol=0.01 * np.abs(expected).max())


@pytest.mark.parametrize("rule", RULES)
def test_thinning_and_batching_change_nothing(rule):
    options = {"game": GAMES["2x3"], "rule": rule, "step": 0.02, "steps": 503}
    whole = classify.simulate_many(**options, starts=3)
    assert len({run.left_region for run in whole}) == 3
    predictions = [run.predicted_log_volume() for run in whole]
    for run, predicted in zip(whole, predictions, strict=True):
        start = [mixtures[0] for mixtures in run.strategies]
        thin = classify.simulate(**options, start=start, every=50)
        assert thin.times.tolist() == [*range(0, 501, 50), 503]
        assert thin.left_region == run.left_region
        assert run.left_region == np.argmax(np.hstack(run.strategies).min(axis=1) < 1 / 30)
        np.testing.assert_allclose(thin.to_frame(), run.to_frame().loc[thin.times], atol=1e-11)
        np.testing.assert_allclose(thin.predicted_log_volume(), predicted[thin.times], atol=1e-11)


def test_a_run_that_takes_several_calls_and_replays_is_seamless():
    # At the equilibrium of matching pennies, every step multiplies volume by 1 + ε².
    options = {"step": 0.2, "start": [[0.5, 0.5]] * 2}
    run = classify.simulate(PENNIES, **options, steps=2 * 10**6, every=99_991)
    np.testing.assert_allclose(run.log_volume, run.times * np.log(1.04), rtol=1e-9)
    run = classify.simulate(PENNIES, steps=40_000)
    means = np.cumsum(run.strategies[0], axis=0) / (run.times[:, None] + 1)
    np.testing.assert_allclose(run.average_strategies[0], means, rtol=1e-9)


def test_the_default_start_is_seeded_inside_the_region_and_off_the_centre():
    runs = [classify.simulate(PENNIES, steps=5, seed=seed) for seed in (0, *range(20))]
    starts = np.array([np.hstack(run.strategies)[0] for run in runs])
    assert (starts[0] == starts[1]).all() and len(np.unique(starts, axis=0)) == 20
    assert starts.min() > 0.05 and np.abs(starts - 0.5).min() > 0.1


def test_leaving_the_region():
    def left(first):
        return classify.simulate(PENNIES, steps=3, start=[first, [0.9, 0.1]]).left_region

    assert [left([0.01, 0.99]), left([0.95, 0.05]), left([0.05, 0.95])] == [0, 1, None]


@pytest.mark.parametrize(
    ("rule", "regularizer"),
    [("omwu", "entropy"), *zip(RULES * 2, REGULARIZERS, strict=False)],
)
def test_a_million_steps_with_payoffs_near_a_thousand(rule, regularizer):
    game = Game(1000 * ROCK_PAPER_SCISSORS + 7, 990 - 997 * ROCK_PAPER_SCISSORS)
    run = classify.simulate(game, rule, regularizer, steps=10**6, every=1000)
    assert np.isfinite(run.to_frame()).all(axis=None)
    for mixtures in run.strategies:
        assert mixtures.min() >= 0
        np.testing.assert_allclose(mixtures.sum(axis=1), 1)


@pytest.mark.parametrize(("scale", "offset"), [(1e170, 0), (1e-170, 0), (1, 1e15)])
def test_units_and_offsets_change_no_run(scale, offset):
    payoffs = np.random.default_rng(0).integers(-9, 9, (2, 3, 4))
    expected = classify.simulate(Game(*payoffs), steps=200)
    run = classify.simulate(Game(*payoffs * scale + offset), step=0.01 / scale, steps=200)
    table = run.to_frame()
    table[table.filter(regex="gap|regret").columns] /= scale
    np.testing.assert_allclose(table, expected.to_frame(), atol=1e-11)


@pytest.mark.parametrize("row", [0, 3])
def test_a_huge_penalty_on_one_strategy_leaves_the_others_their_digits(row):
    first = np.insert(0.1 * ROCK_PAPER_SCISSORS, row, -1e13, axis=0)
    game = Game(first, np.insert(-0.1 * ROCK_PAPER_SCISSORS, row, 0, axis=0))
    run = classify.simulate(game, steps=30)
    _, profiles = plain_run(game, "mwu", "entropy", 0.01, 30, first_duals(run))
    np.testing.assert_allclose(np.hstack(run.strategies), profiles[:, 0], atol=1e-12)


@pytest.mark.filterwarnings("ignore:both players start alike")
def test_a_singular_step_gives_minus_infinity_and_no_nan():
    run = classify.simulate(Game.potential(np.eye(2)), step=2, steps=5, start=[[0.5, 0.5]] * 2)
    assert run.log_volume[-1] < -30
    assert not run.to_frame().isna().any(axis=None)


def test_twins_part_as_two_plain_runs_do():
    # With one direction to differ in, the twin is known up to a sign that does not matter.
    run = classify.simulate(Game([[1, 2]], [[0, 1]]), steps=50)
    np.testing.assert_allclose(classify.twin_distance(run, 1e-6).dual, 1e-6, rtol=1e-6)
    # At the equilibrium of matching pennies, every direction grows by √(1 + ε²) a step.
    run = classify.simulate(PENNIES, step=0.2, steps=200, start=[[0.5, 0.5]] * 2, every=7)
    twin = classify.twin_distance(run, 1e-7)
    np.testing.assert_allclose(twin.dual, 1e-7 * 1.04 ** (twin.times / 2), rtol=1e-5)
    np.testing.assert_allclose(twin.strategies, twin.dual / 2, rtol=1e-5)


@pytest.mark.parametrize("regularizer", REGULARIZERS)
def test_float32_starts_one_rounding_away(regularizer):
    run = classify.simulate(GAMES["3x2x4"], "omwu", regularizer, steps=10)
    assert 1e-9 < classify.precision_drift(run).strategies.max() < 1e-5


def test_float32_drifts_away_only_under_the_chaotic_rule():
    game = Game.zero_sum(np.random.default_rng(5).normal(size=(6, 5)))
    plain, optimistic = (
        classify.precision_drift(classify.simulate(game, rule, step=0.2, steps=20_000)).strategies
        for rule in RULES
    )
    assert plain.max() > 0.5 and optimistic.max() < 1e-3


def test_a_large_graph_runs_without_its_tangent_map():
    ring = GraphicalGame({(i, (i + 1) % 1000): PENNIES for i in range(1000)})
    with pytest.warns(classify.ClassifyWarning, match="1,000 dimensions"):
        run = classify.simulate(ring, steps=20)
    assert run.log_volume is None and run.exponents is None and "not measured" in str(run)
    _, profiles = plain_run(ring, "mwu", "entropy", 0.01, 1, first_duals(run))
    np.testing.assert_allclose(np.hstack(run.strategies)[:2], profiles[:, 0], atol=1e-12)


def test_a_run_pickles_and_says_when_its_step_does_not_suit():
    run = classify.simulate(Game(*PENNIES.payoffs, name="a\x1b[31m"), steps=10)
    copy = pickle.loads(pickle.dumps(run))
    assert copy.to_frame().equals(run.to_frame()) and str(copy) == str(run)
    assert "\x1b" not in str(run) and "the step is" not in str(run)
    assert "the step is large" in str(classify.simulate(PENNIES, step=5, steps=10))
    assert "the step is tiny" in str(classify.simulate(Game(*PENNIES.payoffs * 1e-170), steps=10))
    assert "hardly" not in str(classify.simulate(PENNIES, step=1e-12, steps=10, memory_loss=0.5))


def test_an_abandoned_run_stops():
    with abandoned_when(lambda: True):
        with pytest.raises(Abandoned):
            classify.simulate(PENNIES, steps=10**11, every=10**10)
        with pytest.raises(Abandoned):
            classify.confirm(classify.certify(PENNIES))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "sgd"}, "mwu, omwu"),
        ({"step": 0}, "positive"),
        ({"step": float("nan")}, "positive"),
        ({"step": 1e13}, "too large for these payoffs"),
        ({"steps": 0}, "at least 1"),
        ({"steps": 10**10}, "thin it"),
        ({"steps": 10**12, "every": 10**11}, "at most 100,000,000,000"),
        ({"every": 0}, "at least 1"),
        ({"delta": 0.5}, "below 1/2"),
        ({"start": [0.5, 0.5]}, "one list of probabilities a player"),
        ({"start": [[0.5, 0.5]]}, "needs 2 mixtures, one a player; got 1"),
        ({"start": [[0.5, 0.6], [0.5, 0.5]]}, "sum to 1"),
        ({"start": [[0, 1], [0.5, 0.5]]}, "above 0"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(classify.OptionError, match=message):
        classify.simulate(PENNIES, **options)
