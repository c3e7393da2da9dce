"""Symmetric games, drawing functions, regularizers and outlooks, against closed forms."""

import math

import numpy as np
import pytest
from measure.closed_forms import no_pure_equilibrium
from scipy import stats

import classify
from classify import InputError, OptionError, estimate_measure
from classify.measure.ensembles import Distribution
from classify.measure.moves import CORNERS, MIDPOINTS
from classify.measure.splitting import score_width


def estimate(*arguments, effort=0.01, **options):
    return estimate_measure(*arguments, effort=effort, jobs=1, **options)


def assert_counts(found, truth):
    """The sure members are as many as the closed form says, and there are no others."""
    assert found.method == "plain" and found.undecided == 0 and found.samples > 150
    assert stats.binomtest(found.hits, found.samples, truth).pvalue > 1e-3


def heavy_tails(rng, count):
    return rng.standard_cauchy((count, 2, 3, 4))


@pytest.mark.parametrize(
    ("shape", "distribution"),
    [
        ((2, 2), "uniform"),
        ((5, 3), "gaussian"),
        ((3, 4), heavy_tails),
        ((2, 25), "uniform"),
        ((20, 20), "gaussian"),
    ],
)
def test_mwu_never_converges_as_often_as_there_is_no_pure_equilibrium(shape, distribution):
    found = estimate(shape, "never-converges", distribution=distribution, effort=0.03)
    assert_counts(found, no_pure_equilibrium(*shape))
    assert found.delta is None and "default step" in repr(found)


@pytest.mark.parametrize(
    ("family", "rule", "truth"),
    [
        ("converges", "mwu", 7 / 8),
        ("converges", "omwu", 1),
        ("can-converge", "mwu", 0),
        ("can-converge", "omwu", 0),
    ],
)
def test_the_outlooks_of_2x2_games(family, rule, truth):
    assert_counts(estimate((2, 2), family, rule), truth)


def test_at_least_the_games_that_pure_strategies_solve_converge():
    solved = math.prod(range(1, 8, 2)) / (2**3 * math.factorial(4))
    assert estimate((2, 4), "converges").low > solved


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((3, 3), {"rule": "omwu"}),
        ((3, 3), {"regularizer": "tsallis"}),
        # These have no density on all the payoffs, so the theorem on almost every game is silent.
        ((20, 20), {"distribution": "symmetric"}),
        ((2, 2, 2), {"distribution": "gaussian", "correlation": -0.5}),
    ],
)
def test_unproven_games_widen_the_interval(shape, options):
    found = estimate(shape, "never-converges", **options)
    assert (found.fraction, found.low) == (None, 0)
    assert 0 < found.undecided / found.samples < found.high < 0.7
    assert "unproven games" in found.note


def test_mwu_never_converges_in_almost_every_game_of_three_without_a_pure_equilibrium():
    found = estimate((2, 3, 2), "never-converges", effort=0.002)

    def is_equilibrium(payoffs, profile):
        return all(
            payoffs[i][profile] >= payoffs[i][(*profile[:i], other, *profile[i + 1 :])]
            for i, count in enumerate((2, 3, 2))
            for other in range(count)
        )

    games = classify.generate("uniform", (2, 3, 2), found.samples, 0)
    pure = sum(any(is_equilibrium(each.payoffs, p) for p in np.ndindex(2, 3, 2)) for each in games)
    assert (found.hits, found.undecided) == (found.samples - pure, 0) and found.hits


def test_outlooks_are_counted_only_below_their_step_bounds():
    """Six players who all gain by an even count of ones have a potential, but λ = 5 > 8/3."""

    def parity(rng, count):
        return np.broadcast_to(np.indices((2,) * 6).sum(axis=0) % 2, (count, 6, *(2,) * 6))

    game = classify.Game(*parity(None, 1)[0])
    assert classify.forecast(game, "omwu", step=0.01, starts=0).outlook == "converges"
    options = {"distribution": parity, "effort": 1e-6}
    assert estimate(game.shape, "converges", "mwu", **options).fraction == 1
    assert estimate(game.shape, "converges", "omwu", **options).hits == 0


def test_the_outlooks_counted_are_those_of_forecasts():
    found = estimate((3, 2, 2), "can-converge", "omwu", seed=3, effort=1e-3)
    games = classify.generate("uniform", (3, 2, 2), found.samples, 3)
    outlooks = classify.forecast_many(games, "omwu", starts=0)["outlook"].value_counts()
    assert (found.hits, found.undecided) == (outlooks["can-converge"], outlooks["unproven"])


def test_a_drawing_function_reproduces_closed_forms():
    def opposed(rng, count):
        cells = rng.multivariate_normal([0, 0], [[1, -0.6], [-0.6, 1]], (count, 2, 2))
        return np.moveaxis(cells, -1, 1)

    def wide(rng, count):
        return rng.uniform(3, 5, (count, 2, 2, 4)).tolist()

    found = estimate((2, 2), distribution=opposed)
    assert_counts(found, math.acos(-0.6) / math.pi)
    assert (found.distribution, found.log10_volume) == ("opposed", None)
    assert_counts(estimate((2, 2), "lp", distribution=opposed), 2 / math.pi * math.atan(0.1))
    assert_counts(estimate((2, 4), "domination", distribution=wide), 1 / 24)


def test_a_seed_fixes_a_drawing_functions_answer_whatever_the_jobs():
    options = {"shape": (3, 4), "distribution": heavy_tails, "effort": 0.03}
    first = estimate_measure(**options, jobs=1)
    assert first == estimate_measure(**options, jobs=2)
    assert first.fraction != estimate_measure(**options, seed=1).fraction


def test_a_rare_family_of_ones_own_is_sampled_plainly():
    found = estimate((3, 4), "lp", distribution=heavy_tails)
    assert found.method == "plain"
    with pytest.raises(OptionError, match="needs uniform or gaussian"):
        estimate((3, 4), "lp", distribution=heavy_tails, method="splitting")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda rng, count: np.zeros((count, 2, 3, 2)), r"shaped \(\d+, 2, 2, 3\).*\d+, 2, 3, 2\)"),
        (lambda rng, count: np.zeros((2, 2, 3)), r"returned the shape \(2, 2, 3\)"),
        (lambda rng, count: None, "returned NoneType"),
        (lambda rng, count: [[1], [2, 3]], "unequal shapes"),
        (lambda rng, count: np.full((count, 2, 2, 3), np.nan), "the payoff nan"),
        (lambda rng, count: np.full((count, 2, 2, 3), -np.inf), "the payoff -inf"),
        (lambda rng, count: np.full((count, 2, 2, 3), 1j), "returned complex128"),
        (lambda rng, count: np.ma.masked_all((count, 2, 2, 3)), "masked"),
    ],
)
@pytest.mark.parametrize("family", ["chaotic", "converges"])
def test_a_faulty_drawing_function_gets_a_clear_error(draw, message, family):
    with pytest.raises(InputError, match=f"the drawing function lambda.*{message}"):
        estimate_measure((2, 3), family, distribution=draw)


@pytest.mark.parametrize("rho", [-1, -0.4, 0, 0.7])
def test_symmetric_games_have_the_correlation_asked_for(rho):
    first, second = Distribution("symmetric", rho).games((3, 3), 0, 0, 20_000).swapaxes(0, 1)
    assert (first == second.swapaxes(1, 2)).all()
    covariances = np.cov(first[:, 0, 1], first[:, 1, 0])
    assert covariances == pytest.approx(np.array([[1, rho], [rho, 1]]), abs=0.04)
    assert first[:, 2, 2].var() == pytest.approx(1 + rho, abs=0.05)


def test_closed_forms_for_symmetric_games():
    symmetric = {"distribution": "symmetric"}
    # Both players have the same second difference, so the volume rate is negative.
    assert estimate((2, 2), rule="omwu", **symmetric).fraction == 1
    # So the game has a potential.
    assert_counts(estimate((2, 2), "converges", **symmetric), 1)
    # Two of the eight tournaments on three strategies are cycles.
    assert_counts(estimate((3, 3), "never-converges", correlation=-1, **symmetric), 1 / 4)


@pytest.mark.parametrize(("method", "rho"), [("plain", 0.3), ("auto", 0.99)])
def test_the_euclidean_regularizer_compares_the_lengths_of_the_two_parts(method, rho):
    options = {"distribution": "gaussian", "correlation": rho, "method": method}
    found = estimate((3, 4), regularizer="euclidean", effort=0.05, **options)
    truth = stats.f.cdf((1 - rho) / (1 + rho), 6, 6)
    assert found.method == {"auto": "splitting"}.get(method, method)
    assert abs(math.log(found.fraction / truth)) < 4 * found.relative_error < 0.4


def test_splitting_agrees_with_plain_sampling_under_the_log_barrier():
    options = {"shape": (2, 3), "regularizer": "log-barrier", "delta": 0.15}
    split, plain = (estimate(**options, method=each) for each in ("splitting", "plain"))
    assert split.low < plain.high and plain.low < split.high
    assert plain.high < estimate((2, 3), delta=0.15).low


@pytest.mark.parametrize("power", [0, 1.5, 2])
@pytest.mark.parametrize("count", [2, 3, 7])
@pytest.mark.parametrize("kind", [CORNERS, MIDPOINTS])
def test_splitting_under_ftrl_looks_only_at_points_of_the_region(kind, count, power):
    width = score_width(count, 0.04, power, kind)
    corners = width / count + (1 - width) * np.eye(count)
    weights = (corners + corners[:, None]).reshape(-1, count) / 2 if kind == MIDPOINTS else corners
    if power == 0:
        assert weights == pytest.approx(1 / count)
    else:
        mixtures = weights ** (1 / power)
        assert (mixtures / mixtures.sum(axis=1, keepdims=True)).min() == pytest.approx(0.04)


def test_domination_is_the_same_under_every_regularizer():
    entropy, other = (
        estimate((2, 9), "domination", regularizer=each) for each in ("entropy", "tsallis")
    )
    assert entropy.method == other.method == "sequential"
    assert entropy.fraction == other.fraction and "with tsallis" in repr(other)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": (2, 3), "distribution": "symmetric"}, "a square shape"),
        ({"shape": (2, 2, 2), "distribution": "symmetric"}, "two players"),
        ({"distribution": heavy_tails, "correlation": 0.5}, "not heavy_tails ones"),
        ({"distribution": "symmetric", "method": "splitting"}, "needs uniform or gaussian"),
        ({"family": "lp", "regularizer": "tsallis"}, "only for the entropy"),
        ({"family": "paper", "regularizer": "euclidean"}, "only for the entropy"),
        ({"regularizer": "l2"}, "the regularizer must be"),
        ({"family": "converges", "method": "splitting"}, "takes the methods auto, plain;"),
        ({"family": "converges", "delta": -1}, "delta must be above 0"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(OptionError, match=message):
        estimate_measure(**{"shape": (3, 3)} | options)
