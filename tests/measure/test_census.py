"""The census against forecasts made one by one, and the published census against theory."""

from pathlib import Path

import numpy as np
import pytest
from measure.closed_forms import no_pure_equilibrium
from scipy import stats

import classify
from classify import Study, study
from classify.measure.confidence import percent_texts
from classify.measure.study_tables import where

REPORTS = Path(__file__).parents[2] / "reports"


@pytest.fixture(scope="module")
def published():
    return Study.load(REPORTS).census


def test_each_group_holds_the_first_of_its_members_with_their_own_forecasts():
    census = study("3x2", [], distributions="gaussian", census=24, seed=5).census
    games = classify.generate("gaussian", (3, 2), 400, 5)
    verdicts = classify.certify_many(games, delta=0.05)
    chaotic = verdicts["verdict"] == "mwu-chaotic"
    members = {
        "all": verdicts.index,
        "not-chaotic": verdicts.index[~chaotic],
        "chaotic": verdicts.index[chaotic],
        "paper": verdicts.index[verdicts[["domination", "lp"]].eq("mwu").any(axis=1)],
    }
    assert set(census["group"]) == set(members)
    for group, positions in members.items():
        forecasts = classify.forecast_many([games[i] for i in positions[:24]], starts=1, seed=5)
        for row in where(census, group=group).to_dict("records"):
            assert row["count"] == (forecasts[row["quantity"]] == row["value"]).sum()
            assert (row["games"], row["drawn"]) == (24, positions[23] + 1)
            exact = stats.binomtest(row["count"], 24).proportion_ci()
            assert (row["low"], row["high"]) == pytest.approx(tuple(exact))


def test_a_group_with_no_members_has_no_rows():
    census = study("2x2", [], distributions="potential", census=8).census
    assert set(census["group"]) == {"all", "not-chaotic"}
    assert where(census, value="settles")["share"].eq(1).all()


def test_only_none_prints_as_0_and_only_all_as_100():
    row = {"games": 5000, "low": 0.00001, "high": 0.00111}
    assert percent_texts(row | {"count": 1, "share": 1 / 5000}) == ("0.1%", "0 to 0.2%")
    assert percent_texts(row | {"count": 4999, "share": 4999 / 5000})[0] == "99.9%"
    assert percent_texts(row | {"count": 0, "share": 0})[0] == "0%"


def test_the_published_census_agrees_with_the_closed_form(published):
    rows = where(published, correlation=0, rule="mwu", group="all", value="never-converges")
    rows = rows.set_index("shape")
    for n in (2, 3, 5, 10):
        count, games = rows.loc[f"{n}x{n}", ["count", "games"]]
        assert stats.binomtest(count, games, no_pure_equilibrium(n, n)).pvalue > 0.005


def test_in_the_published_census_seven_in_eight_2x2_games_are_proven_to_converge(published):
    rows = where(published, shape="2x2", correlation=0, group="all", value="converges")
    counts = rows.set_index("rule")[["count", "games"]]
    assert stats.binomtest(*counts.loc["mwu"], 7 / 8).pvalue > 0.005
    assert counts.loc["omwu", "count"] == counts.loc["omwu", "games"]


def test_no_published_behaviour_goes_against_the_outlooks(published):
    settings = ["shape", "correlation", "rule", "group", "games"]
    counts = published.pivot(index=settings, columns="value", values="count")
    games = counts.index.get_level_values("games")
    assert (counts["settles"] <= games - counts["never-converges"]).all()
    assert (counts["settles"] + counts["unclear"] >= counts["converges"]).all()
    assert np.array_equal(counts.sum(axis=1), 2 * games)
    assert {"2x2", "20x20", "3x3x3"} <= set(published["shape"])
