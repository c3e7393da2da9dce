"""The estimators against closed forms and against each other."""

import math

import numpy as np
import pytest
from scipy import integrate, special, stats

import classify
from classify import estimate_measure
from classify.compiled.lanes import WIDTH
from classify.measure.ensembles import CellLaw, Grid
from classify.measure.estimation import Sampler
from classify.measure.moves import CORNERS, MIDPOINTS, RADII, Score, move_cells
from classify.measure.particles import draw_between, draw_games, mass_between
from classify.measure.splitting import log_f_distribution

GAUSSIAN = {"distribution": "gaussian"}


def estimate(*arguments, effort=0.05, **options):
    return estimate_measure(*arguments, effort=effort, jobs=1, **options)


def lp_2x2(delta, rho=0.0):
    return 2 / math.pi * math.atan(delta * math.sqrt((1 - rho) / (1 + rho)))


def assert_near(found, truth, within=0.1):
    assert found.relative_error < within
    assert abs(math.log(found.fraction / truth)) < 4 * found.relative_error


def assert_agree(first, second, within=0.12):
    error = math.hypot(first.relative_error, second.relative_error)
    assert error < within
    assert abs(math.log(first.fraction / second.fraction)) < 4 * error


@pytest.mark.parametrize("distribution", ["uniform", "gaussian"])
@pytest.mark.parametrize(
    ("shape", "method"), [((2, 3), "plain"), ((7, 2), "sequential"), ((2, 12), "sequential")]
)
def test_domination_with_two_strategies_is_one_over_a_factorial(shape, method, distribution):
    found = estimate(shape, "domination", distribution=distribution)
    assert found.method == method
    assert_near(found, 1 / math.factorial(max(shape)))


def test_sweeps_keep_the_factorial():
    found = estimate((2, 30), "domination", "omwu", delta=0.01, effort=0.1)
    assert_near(found, 1 / math.factorial(30), within=0.15)


@pytest.mark.parametrize(("rule", "rho"), [("mwu", -0.8), ("mwu", 0.95), ("omwu", -0.6)])
@pytest.mark.parametrize(
    ("family", "method"),
    [
        ("domination", "sequential"),
        ("chaotic", "splitting"),
        ("chaotic", "plain"),
        ("paper", "sequential"),
        ("lp", "plain"),
        ("lp", "splitting"),
    ],
)
def test_correlated_2x2_games(family, method, rule, rho):
    found = estimate((2, 2), family, rule, "gaussian", rho, 0.2, method=method)
    rho = rho if rule == "mwu" else -rho
    assert_near(found, lp_2x2(0.2, rho) if family == "lp" else math.acos(rho) / math.pi)


def test_radial_is_exact_on_2x2_games():
    found = estimate((2, 2), "lp", "omwu", "gaussian", 0.3, method="radial", effort=0.01)
    assert found.fraction == pytest.approx(lp_2x2(0.05, -0.3), rel=1e-9)
    assert found.low <= lp_2x2(0.05, -0.3) <= found.high


@pytest.mark.parametrize(("shape", "rho"), [((3, 3), 0.0), ((5, 3), 0.5), ((5, 5), -0.5)])
def test_splitting_agrees_with_the_radial_estimator(shape, rho):
    options = {"correlation": rho, "effort": 0.1} | GAUSSIAN
    splitting = estimate(shape, "lp", **options)
    assert splitting.method == "splitting"
    assert_agree(splitting, estimate(shape, "lp", method="radial", **options))


@pytest.mark.parametrize(
    ("shape", "family", "method", "options"),
    [
        ((3, 2), "lp", "splitting", {"delta": 0.1}),
        ((3, 3), "lp", "splitting", {"delta": 0.3, "rule": "omwu"}),
        ((4, 3), "chaotic", "splitting", {"rule": "omwu"}),
        ((3, 4), "chaotic", "splitting", {"correlation": 0.3} | GAUSSIAN),
        ((3, 3), "paper", "splitting", {"delta": 0.3}),
        # Large enough to be swept, with the correlation that makes the sweeps draw in every box.
        ((5, 6), "domination", "sequential", {"correlation": -0.995} | GAUSSIAN),
    ],
)
def test_rare_event_estimators_agree_with_plain_sampling(shape, family, method, options):
    forced = estimate(shape, family, method=method, **options)
    assert_agree(forced, estimate(shape, family, method="plain", effort=0.1, **options), 0.08)


def test_the_chaotic_family_shrinks_to_domination_with_delta():
    assert_agree(estimate((4, 4), delta=1e-9, effort=0.1), estimate((4, 4), "domination"))


@pytest.mark.parametrize(
    ("shape", "family", "method", "truth"),
    [
        ((2, 2), "chaotic", "plain", 0.5),
        ((2, 4), "domination", "sequential", 1 / 24),
        ((2, 2), "lp", "splitting", lp_2x2(0.2)),
    ],
)
def test_intervals_cover_closed_forms(shape, family, method, truth):
    options = {"delta": 0.2, "method": method, "effort": 1e-4} | GAUSSIAN
    runs = [estimate(shape, family, seed=seed, **options) for seed in range(200)]
    assert 180 <= sum(run.low <= truth <= run.high for run in runs) < 200


def test_the_share_of_2x2x2_potential_games():
    """C touches 0 if each pair's mean second difference is under 1 − 2δ of the third difference."""

    def touching(third):
        return 2 * stats.norm.pdf(third) * special.erf(0.8 * third / math.sqrt(2)) ** 3

    found = estimate((2, 2, 2), "chaotic", "omwu", "potential", delta=0.1, effort=0.4)
    assert_near(found, 1 - integrate.quad(touching, 0, 10)[0], within=0.02)
    assert found.undecided <= found.samples / 100


@pytest.mark.parametrize("family", ["domination", "lp", "chaotic"])
def test_every_two_player_potential_game_is_chaotic_for_omwu(family):
    found = estimate((3, 4), family, "omwu", "potential", effort=0.001)
    assert (found.fraction, found.high) == (1, 1)
    assert found.low == pytest.approx(0.025 ** (1 / found.samples))


@pytest.mark.parametrize("shape", [(4, 3), (2, 2, 3)])
def test_plain_sampling_counts_the_generated_games(shape):
    found = estimate(shape, rule="omwu", seed=5, effort=0.002, method="plain")
    table = classify.certify_many(classify.generate("uniform", shape, found.samples, 5), delta=0.05)
    assert found.hits == (table["verdict"] == "omwu-chaotic").sum() > 0
    exact = stats.binomtest(found.hits, found.samples).proportion_ci()
    assert (found.low, found.high) == pytest.approx(tuple(exact))


@pytest.mark.parametrize("family", ["domination", "lp", "chaotic"])
def test_sampled_members_have_the_shape_and_the_rule_asked_for(family):
    (ensemble,) = Grid([(5, 3)], rules=["omwu"], deltas=[0.002]).ensembles()
    measured = Sampler(0, "auto", 0.01, 1, False).measure(ensemble, family)
    assert measured.method != "plain"
    assert len(measured.tally.members[family]) == 8
    for payoffs in measured.tally.members[family]:
        assert payoffs.shape == (2, 5, 3)
        assert np.abs(payoffs).max() <= 1
        result = classify.certify(classify.Game(*payoffs), delta=0.002)
        assert result.verdict == "omwu-chaotic"
        assert family == "chaotic" or getattr(result, family) == "omwu"


@pytest.mark.parametrize("kind", [RADII, CORNERS, MIDPOINTS])
def test_scores_match_their_definitions(kind):
    delta, random, law = 0.07, np.random.default_rng(0), CellLaw(False, 0.0)
    games = draw_games(law, (3, 4), WIDTH + 3, random)
    scores = move_cells(games, (law, Score(kind, 3 * delta, 4 * delta), 0.0), (1.0, 1.0), 5, random)

    def covariances(n):
        corners = delta + (1 - n * delta) * np.eye(n)
        points = (corners + corners[:, None]).reshape(-1, n) / 2 if kind == MIDPOINTS else corners
        return np.array([np.diag(x) - np.outer(x, x) for x in points])

    def size(part):
        if kind == RADII:
            return classify.trivial_distance(part, solver="highs").r
        return np.einsum("pab,bc,qcd,ad->pq", covariances(3), part, covariances(4), part) ** 0.5

    assert scores == pytest.approx([np.min(size(a - b) / size(a + b)) for a, b in games])


@pytest.mark.parametrize("ends", [(-math.inf, math.inf), (-0.3, 2), (9, 9.5), (-math.inf, -20)])
def test_truncated_normals_keep_their_digits_in_the_tails(ends):
    reference = stats.truncnorm(*ends)
    draws = sorted(draw_between(False, *ends, chance) for chance in (0.001, 0.5, 0.999))
    assert draws == pytest.approx(reference.ppf([0.001, 0.5, 0.999]), abs=1e-6)
    mass = stats.norm.pdf(draws[1]) / reference.pdf(draws[1])
    assert mass_between(False, *ends) == pytest.approx(mass, rel=1e-9, abs=0)


@pytest.mark.parametrize("dimension", [1, 6, 49])
def test_the_f_distribution_in_logarithms(dimension):
    logs = np.array([-9, -2, -0.01, 0, 0.3, 4])
    expected = stats.f.logcdf(np.exp(logs), dimension, dimension)
    assert log_f_distribution(logs, dimension) == pytest.approx(expected)
    far = log_f_distribution(np.array([-2000.0, -2001.0]), dimension)
    assert far[0] - far[1] == pytest.approx(dimension / 2)
