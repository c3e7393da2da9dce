"""Basins of attraction, and the figure of a forecast."""

import numpy as np
import pytest
from matplotlib.colors import same_color

import classify
from classify import Game, GraphicalGame, forecast
from classify.plots.figures import new_figure
from classify.plots.overviews import forecast_figure

pytestmark = pytest.mark.filterwarnings("error")

HUNT = Game.symmetric([[4, 0], [3, 3]], labels=[["stag", "hare"]] * 2)
PENNIES = Game.zero_sum([[1, -1], [-1, 1]])


def basins(game, **options):
    ax = classify.plot_basins(game, ax=new_figure(4, 4).add_subplot(), **options)
    return ax, {line.get_gid(): line for line in ax.lines if line.get_gid()}


def test_the_border_of_a_stag_hunt_is_where_the_replicator_puts_it():
    ax, dots = basins(HUNT, rule="replicator", starts=300, color=["red", "blue"])

    def side(points):
        # The replicator conserves the difference of 3 ln x + ln(1 − x) between the players.
        heights = 3 * np.log(points) + np.log1p(-points)
        x, y = points.T > 0.75
        return np.where(x == y, x, (heights[:, 0] < heights[:, 1]) == x)

    assert side(dots["(stag, stag)"].get_xydata()).all()
    assert not side(dots["(hare, hare)"].get_xydata()).any()
    share = len(dots["(hare, hare)"].get_xdata()) / 300
    assert ax.get_legend().get_texts()[0].get_text() == f"(hare, hare): {share:.0%}"
    assert same_color(dots["(hare, hare)"].get_color(), "red")


def test_in_self_play_the_commonest_strategy_takes_over():
    ax, dots = basins(Game.symmetric(np.eye(3), labels=["abc"] * 2), self_play=True, starts=60)
    vertices = np.array([text.xy for text in ax.texts])
    for index, name in enumerate("abc"):
        distances = np.linalg.norm(
            dots[f"({name}, {name})"].get_xydata()[:, None] - vertices, axis=2
        )
        assert (distances.argmin(axis=1) == index).all()
    starts, ends = basins(HUNT, self_play=True, starts=40)[1]["(stag, stag)"].get_data()
    assert starts.min() > 0.75 and ends.min() > 0.99


def test_every_start_is_drawn_once_whatever_its_end():
    dots = basins(Game.potential(np.eye(9)), starts=90)[1]
    assert sum(len(each.get_xdata()) for each in dots.values()) == 90 and "5 other limits" in dots
    assert list(basins(PENNIES, starts=3)[1]) == ["drifts"]
    with pytest.raises(classify.OptionError, match="starts must be at least 1"):
        basins(HUNT, starts=0)


def test_the_bars_of_a_forecast_are_its_shares():
    found = forecast(HUNT, starts=40)
    bars = forecast_figure(found).axes[0]
    assert [each.get_width() for each in bars.patches] == found.limits.share.tolist()
    intervals = found.limits[["share_low", "share_high"]].to_numpy()
    np.testing.assert_array_equal([line.get_xdata() for line in bars.lines], intervals)


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (Game([[1]], [[2]]), {}),
        (PENNIES, {"rule": "omwu", "step": 0.7, "memory_loss": 0.1, "starts": [[[0.4, 0.6]] * 2]}),
        (
            Game.symmetric(np.eye(7), labels=[[f"$a long name {k}" * 5 for k in range(7)]] * 2),
            {"self_play": True},
        ),
        (GraphicalGame({(0, 1): PENNIES, (1, 3): HUNT}), {"steps": 500}),
    ],
)
def test_the_figure_of_an_awkward_forecast_fits_its_page(game, options):
    found = forecast(game, **options)
    figure = forecast_figure(found)
    figure.draw_without_rendering()
    page, drawn = figure.bbox_inches.padded(0.05), figure.get_tightbbox()
    assert page.contains(*drawn.min) and page.contains(*drawn.max)
    assert ("converge" in figure.get_suptitle()) == (found.outlook != "unproven")
