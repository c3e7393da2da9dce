"""What an estimate says when it knows little, and that a seed fixes it."""

import math
import pickle
import warnings
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

from classify import ClassifyWarning, OptionError, estimate_measure
from classify.cli.main import app
from classify.measure.confidence import (
    Interval,
    add_intervals,
    binomial_interval,
    bounds_text,
    power_text,
    share_interval,
)
from classify.stopping import Abandoned, abandoned_when

CASES = [
    {"shape": "3x3", "family": "chaotic", "effort": 0.05},
    {"shape": "4x3", "family": "paper", "effort": 0.01, "method": "splitting"},
    {
        "shape": "3x3",
        "family": "lp",
        "effort": 0.01,
        "method": "radial",
        "distribution": "gaussian",
    },
]


@pytest.mark.parametrize(
    "options",
    [
        {"shape": (5, 5), "family": "lp", "method": "plain"},
        {"shape": (1, 3)},
        {"shape": (3, 3), "distribution": "gaussian", "correlation": 1},
        {"shape": (2, 3), "distribution": "potential"},
    ],
)
def test_no_hit_gives_an_upper_bound(options):
    found = estimate_measure(**options, effort=0.005)
    assert (found.fraction, found.log10_volume, found.low, found.hits) == (None, None, 0, 0)
    assert found.high == pytest.approx(1 - 0.025 ** (1 / found.samples))
    assert "upper bound" in repr(found)


@pytest.mark.parametrize("method", ["plain", "splitting"])
def test_undecided_games_widen_the_interval(method):
    options = {"shape": (3, 3), "method": method, "effort": 2e-4}
    starved, decided = estimate_measure(**options, budget=0), estimate_measure(**options)
    assert decided.undecided == 0 < starved.undecided
    assert starved.low < decided.low < decided.high <= starved.high * (1 + 1e-9)
    assert "undecided" in starved.note


def test_a_collapsed_estimator_says_so_and_its_bounds_hold():
    with pytest.warns(ClassifyWarning, match="collapsed"):
        found = estimate_measure((8, 8), "domination", distribution="gaussian", effort=1e-3)
    assert found.collapsed
    assert found.relative_error is None
    assert found.low < 2.6e-58 < found.high < 1e-10
    assert ": < " in repr(found)


@pytest.mark.filterwarnings("ignore::classify.ClassifyWarning")
def test_the_radial_estimator_is_never_trusted_where_it_misses_its_tail():
    """Splitting gives about 4e-44. These give far less, some from replicates that look close."""
    options = {"distribution": "gaussian", "method": "radial", "effort": 0.05}
    assert all(estimate_measure("8x8", "lp", seed=seed, **options).collapsed for seed in range(20))


def test_a_run_that_stops_short_gives_a_bound():
    with pytest.warns(ClassifyWarning, match="collapsed"):
        found = estimate_measure((2, 2), "lp", distribution="gaussian", delta=1e-200, effort=1e-3)
    assert found.fraction is None
    assert 1e-200 < found.high < 1e-6


def test_fractions_below_the_smallest_float_keep_their_logarithms():
    options = {"distribution": "gaussian", "method": "radial", "effort": 0.01}
    near, far = (estimate_measure("3x3", "lp", delta=each, **options) for each in (1e-10, 1e-200))
    assert far.log10_fraction == pytest.approx(near.log10_fraction - 4 * 190)
    assert far.high > 0
    assert "e-800" in repr(far)


def test_volumes():
    cube = estimate_measure((2, 3), effort=0.001)
    ball = estimate_measure((2, 2), distribution="gaussian", effort=0.001)
    assert 10**cube.log10_volume == pytest.approx(cube.fraction * 2**12)
    assert 10**ball.log10_volume == pytest.approx(ball.fraction * math.pi**4 / 24)
    tilted = estimate_measure((2, 2), distribution="gaussian", correlation=0.6, effort=0.001)
    # Each cell's ellipse has the axes √1.6 and √0.4.
    assert 10**tilted.log10_volume == pytest.approx(tilted.fraction * math.pi**4 / 24 * 0.8**4)
    flat = estimate_measure((2, 2), distribution="gaussian", correlation=-1, effort=0.001)
    assert (flat.fraction, flat.log10_volume) == (1, None)


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_one_answer_whatever_the_jobs(case):
    first = estimate_measure(**case, seed=3, jobs=1)
    assert first == estimate_measure(**case, seed=3, jobs=3) == pickle.loads(pickle.dumps(first))
    assert first.fraction != estimate_measure(**case, seed=4).fraction


@pytest.mark.parametrize("family", ["domination", "lp"])
def test_an_abandoned_replicate_stops(family):
    with abandoned_when(lambda: True), pytest.raises(Abandoned):
        method = "splitting" if family == "lp" else "sequential"
        estimate_measure("4x4", family, method=method, effort=1000, jobs=1)


def executed(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_dask_workers_give_the_local_answer():
    distributed = pytest.importorskip("distributed")
    local = [estimate_measure(**case) for case in CASES]
    with (
        warnings.catch_warnings(action="ignore"),
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        assert [estimate_measure(**case, scheduler=client) for case in CASES] == local
        before = executed(client)
        command = "measure --shape 3x3 --family chaotic --effort 0.05 --scheduler"
        printed = CliRunner().invoke(app, [*command.split(), cluster.scheduler_address]).stdout
        assert bounds_text(local[0].log10_low, local[0].log10_high) in printed
        assert executed(client) > before > 60


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shape": "3by3"}, "a shape looks like"),
        ({"family": "both"}, "the family must be one of"),
        ({"rule": "ftrl"}, "the rule must be one of"),
        ({"distribution": "cauchy"}, "the distribution must be one of"),
        ({"correlation": 0.5}, "needs gaussian"),
        ({"correlation": math.nan, "distribution": "gaussian"}, "from -1 to 1"),
        ({"shape": (20, 2)}, "below 1/20"),
        ({"seed": -1}, "the seed"),
        ({"jobs": 0}, "jobs"),
        *(({"effort": effort}, "the effort") for effort in (0, math.nan, math.inf, "high")),
        ({"shape": (2, 2, 2), "family": "lp"}, "is for two players"),
        ({"shape": (2, 2, 2), "method": "splitting"}, "needs two players"),
        ({"method": "sequential"}, "takes the methods auto, plain, splitting"),
        ({"family": "lp", "method": "radial"}, "needs gaussian games"),
        ({"distribution": "potential", "method": "splitting"}, "needs uniform or gaussian"),
        ({"shape": (30, 30), "delta": None, "method": "splitting"}, "at most 400 cells"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(OptionError, match=message):
        estimate_measure(**{"shape": (3, 3)} | options)


def interval(value, low, high, error=math.nan, collapsed=False):
    with np.errstate(divide="ignore"):
        return Interval(*np.log([value, low, high]), error, collapsed)


def test_a_sum_is_collapsed_only_if_the_collapsed_term_matters():
    sound = interval(0.01, 0.009, 0.011, 0.05)
    slight = add_intervals(sound, interval(1e-9, 1e-11, 1e-6, collapsed=True))
    assert not slight.collapsed
    assert np.exp(slight[:3]) == pytest.approx([0.01, 0.009, 0.011], rel=1e-4)
    grave = add_intervals(sound, interval(1e-9, 1e-11, 0.1, collapsed=True))
    assert grave.collapsed
    assert np.exp(grave.high) > 0.11


def test_a_share_of_an_unknown_whole_is_unknown():
    sound, unseen = interval(0.01, 0.009, 0.011, 0.05), interval(0, 0, 9e-6)
    assert share_interval(sound, unseen) is None
    assert share_interval(sound, sound._replace(collapsed=True)) is None
    assert np.exp(share_interval(unseen, sound)[:3]) == pytest.approx([0, 0, 1e-3])


@given(st.floats(-2000, -1e-9))
def test_printed_bounds_hold_the_value_closely(log10):
    low, high = (float(Decimal(each).log10()) for each in bounds_text(log10, log10).split(" to "))
    assert log10 - 0.005 < low <= log10 + 1e-12 and log10 - 1e-12 <= high < min(log10 + 0.005, 0)


@given(st.integers(1, 10**6), st.floats(0, 1), st.floats(0, 1))
def test_a_binomial_interval_is_scipys_for_the_sure_and_the_possible_hits(size, first, second):
    hits, possible = sorted(round(size * share) for share in (first, second))
    low, high = np.exp(binomial_interval(hits, possible, size)[1:3])
    assert low == pytest.approx(stats.binomtest(hits, size).proportion_ci().low, abs=1e-9)
    assert high == pytest.approx(stats.binomtest(possible, size).proportion_ci().high, abs=1e-9)


def test_printed_bounds_round_outwards_and_never_to_one():
    assert bounds_text(math.log10(0.012349), math.log10(0.012341)) == "0.0123 to 0.0124"
    assert bounds_text(math.log10(0.25), math.log10(0.5)) == "0.250 to 0.500"
    assert power_text(math.log10(0.99996)) == "0.999960"
    assert power_text(-1234.5) == "3.16e-1235"
