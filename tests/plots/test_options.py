"""Plots of several runs, of every kind of learner, and under the user's settings."""

import matplotlib
import numpy as np
import pytest
from matplotlib.colors import same_color
from matplotlib.text import Text

import classify
from classify import Game, certify, simulate
from classify.plots.figures import new_figure

pytestmark = pytest.mark.filterwarnings("error")

PENNIES = Game.zero_sum([[1, -1], [-1, 1]])
ROADS = Game.symmetric([[-0.7, 0], [0, -0.3]])
OF_RUNS = ["strategies", "orbit", "log_volume", "exponents", "divergence", "nash_gap", "regret"]


@pytest.fixture
def ax():
    return new_figure(4, 3).add_subplot()


@pytest.fixture(scope="module")
def runs():
    return [simulate(PENNIES, rule, step=0.1, steps=200) for rule in ("mwu", "omwu")]


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_gaps_regret_and_averages_are_those_of_their_definitions():
    row, column = np.random.default_rng(0).normal(size=(2, 2, 3))
    run = simulate(Game(row, column), step=0.2, steps=40)
    x, y = run.strategies
    counts = np.arange(1, 42)[:, None]

    def gap(x, y):
        best = (y @ row.T).max(axis=1) + (x @ column).max(axis=1)
        return best - np.einsum("tj,jk,tk->t", x, row + column, y)

    gaps, regrets, averages = new_figure(9, 3).subplots(1, 3)
    drawn = lines(classify.plot_nash_gap(run, gaps))
    drawn |= lines(classify.plot_regret(run, 1, regrets))
    drawn |= lines(classify.plot_strategies(run, 1, averages, average=True))
    earned = np.einsum("tj,jk,tk->t", x, column, y).cumsum()
    expected = {
        "current play": gap(x, y),
        "time average": gap(x.cumsum(axis=0) / counts, y.cumsum(axis=0) / counts),
        "player 2": (x @ column).cumsum(axis=0).max(axis=1) - earned,
        "strategy 3": (y.cumsum(axis=0) / counts)[:, 2],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(drawn[name].get_ydata(), values, atol=1e-12)


@pytest.mark.parametrize("name", OF_RUNS)
def test_several_runs_get_the_axes_colours_or_those_given(name, runs):
    plot = getattr(classify, f"plot_{name}")
    with matplotlib.rc_context({"axes.prop_cycle": matplotlib.cycler(color=["teal", "navy"])}):
        together, in_turn = new_figure(8, 3).subplots(1, 2)
    plot(runs, ax=together)
    plot(runs[0], ax=in_turn, color="red", label="mine")
    plot(runs[1], ax=in_turn, label="yours")
    assert legend(together)[:2] == ["MWU", "OMWU"]
    assert len(set(legend(in_turn))) == len(legend(in_turn)) and "mine" in legend(in_turn)
    drawn = lines(together) | lines(in_turn)
    colors = [drawn[label].get_color() for label in ("MWU", "OMWU", "mine", "yours")]
    assert same_color(colors, ["teal", "navy", "red", "teal"])


def test_a_shorter_run_added_later_hides_none_of_the_first(ax, runs):
    classify.plot_nash_gap(runs[1], ax, label="long")
    classify.plot_nash_gap(simulate(PENNIES, steps=5), ax, label="short")
    assert ax.get_xlim() == (0, 200) and ax.get_ylim()[0] < runs[1].nash_gap.min()


def test_fonts_and_widths_are_the_users(runs):
    settings = {"font.family": "serif", "axes.titlesize": 13, "axes.labelsize": 7}
    with matplotlib.rc_context(settings | {"legend.fontsize": 5, "lines.linewidth": 3}):
        own = classify.plot_regret(runs[0], ax=new_figure(2.25, 2.1).add_subplot())
        page = classify.overview_figure(runs[0]).axes[0]
    for ax in (own, page):
        title = next(
            text
            for text in ax.findobj(Text)
            if " of player" in text.get_text() or text.get_text() == "Regret"
        )
        texts = [title, ax.xaxis.label, ax.get_legend().get_texts()[0]]
        assert [text.get_fontsize() for text in texts] == [13, 7, 5]
        assert {text.get_fontfamily()[0] for text in texts} == {"serif"}
        assert ax.lines[0].get_linewidth() == 3


@pytest.mark.parametrize(
    ("game", "options", "prediction"),
    [
        (PENNIES, {"memory_loss": 0.1}, []),
        (PENNIES, {"memory_loss": 1}, []),
        (ROADS, {"self_play": True}, []),
        (PENNIES, {"rule": "alternating"}, ["predicted, 0"]),
        (PENNIES, {"rule": "replicator"}, ["predicted, 0"]),
        (PENNIES, {"rule": "extragradient"}, ["predicted, −ε² Σ C"]),
        (PENNIES, {"rule": "linear-mwu"}, ["predicted, ε² Σ C"]),
        (PENNIES, {"step": 50, "steps": 2}, ["predicted, ε² Σ C"]),
        (PENNIES, {"rule": "omwu", "step": 0.6}, ["predicted, −ε² Σ C"]),
        (
            classify.GraphicalGame({(0, 1): PENNIES, (1, 2): PENNIES}),
            {"step": [0.01, 0.02, 0.01]},
            ["predicted, ε² Σ C"],
        ),
    ],
)
def test_no_bound_is_drawn_for_a_run_that_the_proof_does_not_cover(ax, game, options, prediction):
    result = certify(game)
    assert result.rate
    classify.plot_log_volume(simulate(game, **{"steps": 50} | options), result, ax)
    assert [line.get_label() for line in ax.lines] == ["measured", *prediction]


def test_two_unequal_steps_enter_the_bound_as_their_product(ax):
    run, result = simulate(PENNIES, step=[0.001, 0.04], steps=40), certify(PENNIES)
    bound = lines(classify.plot_log_volume(run, result, ax))["proven floor"].get_ydata()
    assert bound[-1] == pytest.approx(result.rate * 0.001 * 0.04 * 40 / 2)
    assert bound[-1] < run.log_volume[-1]


def test_the_overview_claims_no_verdict_in_self_play():
    run = simulate(ROADS, step=10, steps=41, every=2, self_play=True)
    figure = classify.overview_figure(run)
    assert "no verdict applies in self-play" in figure.get_suptitle()
    assert figure.axes[2].get_title("left") == "Nash gap"
    assert not any("region" in key for panel in figure.axes for key in legend(panel))
    # The last record follows after one step, and so is no point of the two-step map.
    np.testing.assert_array_equal(
        lines(figure.axes[1])["end"].get_xydata(), [run.strategies[0][-3:-1, 0]]
    )


def test_wrong_calls(ax, runs):
    other = simulate(Game.zero_sum(np.eye(3)), steps=5)
    calls = {
        "list of runs is empty": lambda: classify.plot_regret([], ax=ax),
        "list of 2; got 1": lambda: classify.plot_nash_gap(runs, ax, label=["one"]),
        "no colour 'reed'": lambda: classify.plot_nash_gap(runs, ax, color="reed"),
        "same strategies": lambda: classify.plot_strategies([*runs, other], ax=ax),
        "shape": lambda: classify.plot_orbit([*runs, other], ax=ax),
    }
    for message, call in calls.items():
        with pytest.raises(classify.OptionError, match=message):
            call()
