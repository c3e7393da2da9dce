import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from plain_learning import GAMES

import classify
from classify import Game, GraphicalGame, Verdict, certify, confirm
from classify.dynamics import recording
from classify.dynamics.probes import Claim, VolumeMeter
from classify.games.learning import parse_regularizer
from classify.games.region import Region

REGULARIZERS = ["entropy", "euclidean", "log-barrier", "tsallis", "tsallis:0.9"]
OPPOSITE = {Verdict.MWU_CHAOTIC: Verdict.OMWU_CHAOTIC, Verdict.OMWU_CHAOTIC: Verdict.MWU_CHAOTIC}
SHAPES = [(2, 2), (2, 3), (3, 3), (4, 2), (3, 5), (5, 5), (7, 4), (2, 2, 2), (3, 2, 2), (2,) * 4]
MATRIX = np.array([[3, -1, 0, 2], [-2, 4, 1, 0], [1, 1, -3, 5]])
PENNIES = Game.zero_sum([[1, -1], [-1, 1]])
SHAPLEY = Game(np.roll(np.eye(3), 1, axis=1), np.roll(np.eye(3), 1, axis=0))


def flipped(result):
    return replace(result, verdict=OPPOSITE[result.verdict])


def seeded_game(seed):
    random, shape = np.random.default_rng(seed), SHAPES[seed % len(SHAPES)]
    if seed % 7 == 0:
        return classify.generate("integer", shape, seed=seed, high=3)[0]
    least = -1 / (len(shape) - 1)
    correlation = random.choice([0.98 * least, 0.8 * least, 0, 0.8, 0.98])
    return classify.generate("gaussian", shape, seed=seed, correlation=correlation)[0]


@pytest.fixture(scope="module")
def certified():
    results = (certify(seeded_game(seed), budget=100) for seed in range(210))
    return [result for result in results if result.verdict != "undecided"][:200]


def test_two_hundred_certified_games(certified):
    verdicts = Counter(result.verdict for result in certified)
    assert verdicts.total() == 200
    assert min(verdicts[each] for each in (*OPPOSITE, Verdict.INDEFINITE)) >= 30
    statuses = Counter(confirm(result, seed).status for seed, result in enumerate(certified))
    assert statuses["contradicted"] == 0 and statuses["confirmed"] >= 190


@given(
    st.sampled_from(SHAPES[:5]).flatmap(
        lambda shape: arrays(int, (2, *shape), elements=st.integers(-2, 2))
    ),
    st.sampled_from(REGULARIZERS[:3]),
)
def test_no_verdict_on_a_small_game_with_ties_is_contradicted(payoffs, regularizer):
    result = certify(Game(*payoffs), regularizer=regularizer, budget=20)
    assert confirm(result).status != "contradicted"


def test_every_flipped_verdict_is_contradicted(certified):
    chaotic = [result for result in certified if result.verdict in OPPOSITE]
    assert {confirm(flipped(result)).status for result in chaotic} == {"contradicted"}


@pytest.mark.parametrize("regularizer", REGULARIZERS)
@pytest.mark.parametrize(
    "game",
    [
        Game.zero_sum(MATRIX),
        Game.potential(MATRIX),
        GraphicalGame({(0, 1): (MATRIX, -MATRIX), (1, 3): (MATRIX.T, -2 * MATRIX.T)}),
    ],
)
def test_every_regularizer(game, regularizer):
    result = certify(game, regularizer=regularizer)
    assert confirm(result).status == "confirmed"
    assert confirm(flipped(result)).status == "contradicted"


@pytest.mark.parametrize("regularizer", ["entropy", "log-barrier", "tsallis"])
def test_indefinite_is_confirmed_at_its_witnesses(regularizer):
    result = certify(SHAPLEY, regularizer=regularizer)
    confirmation = confirm(result)
    assert (result.verdict, confirmation.status) == ("indefinite", "confirmed")
    for probe, witness in zip(confirmation.probes, result.witnesses, strict=True):
        rate = classify.volume_rate(SHAPLEY, witness, regularizer)
        assert probe.measured == pytest.approx(rate * probe.step_sizes[0] ** 2, rel=0.05)


def test_witnesses_of_the_wrong_signs_are_contradicted():
    result = certify(SHAPLEY)
    object.__setattr__(result, "witnesses", result.witnesses[::-1])
    assert confirm(result).status == "contradicted"


def test_a_witness_at_which_c_is_exactly_zero():
    signs = np.array([1, -1])
    confirmation = confirm(certify(Game.potential(np.einsum("i,j,k", signs, signs, signs))))
    assert confirmation.status == "confirmed" and "keeps" in confirmation.reason


@pytest.mark.parametrize(
    ("game", "changes"),
    [
        (PENNIES, {"verdict": Verdict.NEUTRAL}),
        # The least C of matching pennies is 16δ²(1 − δ)² = 0.0361.
        (PENNIES, {"rate": 0.037}),
        (SHAPLEY, {"verdict": Verdict.MWU_CHAOTIC}),
        (SHAPLEY, {"verdict": Verdict.OMWU_CHAOTIC}),
        (Game(MATRIX, 0 * MATRIX), {"verdict": Verdict.MWU_CHAOTIC, "rate": 1e-3}),
    ],
)
def test_other_false_claims_are_contradicted(game, changes):
    assert confirm(replace(certify(game), **changes)).status == "contradicted"


@pytest.mark.parametrize("regularizer", REGULARIZERS)
@pytest.mark.parametrize("name", ["7x5", "3x2x4", "graph"])
def test_a_probe_measures_what_the_compiled_engine_does(name, regularizer):
    game = GAMES[name]
    region, power = Region.for_shape(game.shape), parse_regularizer(regularizer).power
    start = [each[0] for each in classify.simulate(game, steps=1).strategies]
    meter = VolumeMeter(game, float(power), region)
    for rule, skipped in [("mwu", 0), ("omwu", 2)]:
        (probe,) = meter.probe(rule, "start", np.hstack(start)[None], 200, Claim(None))
        run = classify.simulate(game, rule, regularizer, probe.step_sizes[0], 200 + skipped, start)
        assert probe.steps == min(run.left_region or 999, run.steps) - skipped
        for volume, growth in [
            (run.log_volume, probe.measured),
            (run.predicted_log_volume(), probe.predicted),
        ]:
            expected = (volume[skipped + probe.steps] - volume[skipped]) / probe.steps
            assert growth == pytest.approx(expected, rel=1e-6)


def test_the_exact_least_rate_is_confirmed():
    assert confirm(replace(certify(PENNIES), rate=0.0361)).status == "confirmed"


def test_a_wrong_formula_for_c_cannot_vouch_for_a_wrong_verdict(monkeypatch):
    result, right = certify(Game.zero_sum(MATRIX)), recording.float_rates
    monkeypatch.setattr(recording, "float_rates", lambda *arguments: -right(*arguments))
    assert confirm(flipped(result)).status == "contradicted"
    assert confirm(result).status == "inconclusive"


@pytest.mark.parametrize("regularizer", REGULARIZERS[:4])
@pytest.mark.parametrize(
    ("first", "second", "offset"),
    [(1e170, 1e170, 0), (1e-170, 1e-170, 0), (1e170, 1e-170, 0), (1, 1, 1e15)],
)
def test_units_and_offsets(first, second, offset, regularizer):
    game = Game(MATRIX * first + offset, -MATRIX * second + offset)
    result = certify(game, regularizer=regularizer)
    assert confirm(result).status == "confirmed"
    assert confirm(flipped(result)).status == "contradicted"


def test_extremes_never_contradict_a_true_verdict():
    random, statuses = np.random.default_rng(0), Counter()
    for seed in range(60):
        payoffs = seeded_game(seed).rounded(1).exact_payoffs
        for player, tensor in enumerate(payoffs):
            # Each player has a unit, and a bonus for one strategy, that may swamp all else.
            tensor *= random.choice([1, 1, 10**5, 10**170])
            np.moveaxis(tensor, player, 0)[0] += random.choice([0, 0, 10**3, 10**7, 10**20])
        delta = [None, 1e-30, 0.999999 / max(payoffs.shape[1:])][seed % 3]
        game = Game(*payoffs / random.choice([1, 10**170]))
        statuses[confirm(certify(game, delta, budget=20), seed).status] += 1
    assert statuses["contradicted"] == 0 and statuses["confirmed"] >= 10


@pytest.mark.parametrize("regularizer", REGULARIZERS[:4])
@pytest.mark.parametrize(
    "game",
    [
        Game([[1]], [[2]]),
        Game([[1, 2, 3]], [[2, 0, 5]]),
        Game(0 * MATRIX, 0 * MATRIX),
        Game(np.arange(12).reshape(3, 4), MATRIX),
    ],
)
def test_neutral_games(game, regularizer):
    result = certify(game, regularizer=regularizer)
    assert (result.verdict, confirm(result).status) == ("neutral", "confirmed")


@pytest.mark.parametrize(
    ("game", "options", "reason"),
    [
        (Game.zero_sum(MATRIX), {"delta": 0.25 - 1e-12}, "too short"),
        (Game(MATRIX + np.array([[0], [0], [10**15]]), -MATRIX), {}, "under rounding"),
        (seeded_game(8), {"regularizer": "tsallis"}, "claims nothing"),
        (GraphicalGame({(i, i + 1): PENNIES for i in range(600)}), {}, "601 dimensions"),
    ],
)
def test_inconclusive(game, options, reason):
    confirmation = confirm(certify(game, **options))
    assert confirmation.status == "inconclusive" and reason in confirmation.summary


def test_a_confirmation_is_seeded_pickles_and_shows_its_numbers():
    result = certify(PENNIES)
    confirmation = confirm(result, seed=3)
    assert pickle.loads(pickle.dumps(confirmation)) == confirm(result, seed=3) != confirm(result)
    summary, _, header, plain, optimistic, _ = str(confirmation).splitlines()
    assert summary == confirmation.summary and "measured" in header
    assert float(plain.split()[4]) > 0 > float(optimistic.split()[4])


def test_a_game_is_not_a_result():
    with pytest.raises(classify.OptionError, match="what certify returns"):
        confirm(PENNIES)
