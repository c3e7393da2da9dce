"""Bifurcation and phase diagrams, read back from their artists."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

import classify
from classify import Game
from classify.plots.figures import BEHAVIOUR_COLORS, new_figure
from classify.plots.overviews import sweep_figure

pytestmark = pytest.mark.filterwarnings("error")

PENNIES = Game.zero_sum([[1, -1], [-1, 1]])


def axes():
    return new_figure(4, 3).add_subplot()


@pytest.fixture(scope="module")
def roads():
    game = Game.symmetric([[-0.7, 0], [0, -0.3]])
    return classify.sweep(game, {"step": [8, 10, 18]}, self_play=True, starts=1, steps=3000, jobs=1)


@pytest.fixture(scope="module")
def rules():
    over = {"rule": ["omwu", "mwu"], "step": [0.1, 0.4, 0.7]}
    return classify.sweep(PENNIES, over, starts=1, steps=4000, jobs=1)


def shown_at(ax, x, y):
    """The behaviour of the cells that cover a point, and the proofs marked at that very point."""
    seen = [
        cells.get_gid()
        for cells in ax.collections
        if any(path.contains_point((x, y)) for path in cells.get_paths())
    ]
    return seen + [line.get_gid() for line in ax.lines if [x, y] in line.get_xydata().tolist()]


def test_the_dots_are_the_cycles_and_the_strip_has_their_exponents(roads):
    ax = classify.plot_bifurcation(roads.iloc[::-1], axes())
    steps, shares = ax.lines[0].get_data()
    assert steps.tolist() == [8, 10, 10, 18, 18, 18]
    # Over any cycle, the first road's mean share is that of the equilibrium.
    np.testing.assert_allclose(pd.Series(shares).groupby(steps).mean(), 0.3, atol=1e-5)
    exponents = ax.child_axes[0].lines[-1].get_ydata()
    np.testing.assert_allclose(exponents, [-0.386, -0.234, -0.237], atol=0.005)


def test_a_player_and_a_strategy_pick_their_own_probabilities():
    game = Game(
        [[1, 1, 1], [0, 0, 0]], [[0, 0, 1], [0, 0, 1]], labels=[["a", "b"], ["c", "d", "e"]]
    )
    table = classify.sweep(game, {"step": [1, 2]}, starts=1, jobs=1)
    for player, strategy, share, name in [(0, 1, 0, "b"), (1, 0, 0, "c"), (1, 2, 1, "e")]:
        ax = classify.plot_bifurcation(table, axes(), player=player, strategy=strategy, game=game)
        np.testing.assert_allclose(ax.lines[0].get_ydata(), share, atol=1e-3)
        assert ax.get_ylabel() == f"P({name})"


def through_parquet(table):
    return pd.read_parquet(io.BytesIO(table.to_parquet()))


def through_csv(table):
    return pd.read_csv(io.StringIO(table.to_csv()))


def shuffled(table):
    return table.sample(frac=1, random_state=0)


@pytest.mark.parametrize("change", [pd.DataFrame.copy, shuffled, through_csv, through_parquet])
def test_each_cell_shows_its_own_row(rules, change):
    ax = classify.plot_phases(change(rules), axes())
    places = {text.get_text(): text.get_position()[1] for text in ax.get_yticklabels()}
    assert list(places) == ["mwu", "omwu"] and ax.get_xlabel() == "step size ε"
    for row in rules.itertuples():
        proven = [] if row.outlook == "unproven" else [row.outlook]
        assert shown_at(ax, row.step, places[row.rule]) == [row.behaviour, *proven]
    assert rules.outlook.nunique() == 3


def test_convergence_is_not_shown_at_a_step_above_its_bound():
    # OMWU is proven to converge below 0.5, and the cell of 0.49 reaches past that.
    table = classify.sweep(PENNIES, {"step": np.linspace(0.09, 0.89, 9)}, rule="omwu", starts=0)
    ax = classify.plot_phases(table, axes())
    marked = [x for line in ax.lines if line.get_gid() == "converges" for x in line.get_xdata()]
    assert max(marked) == pytest.approx(0.49) and not any(
        each.get_hatch() for each in ax.collections
    )


def test_a_tick_does_not_round_a_step_up_past_its_bound():
    # The bound is 4/6, and 0.66666 would round to 0.6667.
    game = Game.potential(3 * np.eye(2))
    table = classify.sweep(game, {"step": [0.1 + 0.2, 0.66666, 5]}, starts=0)
    assert table.outlook[1] == "converges"
    ticks = classify.plot_phases(table, axes()).get_xticklabels()
    assert [each.get_text() for each in ticks] == ["0.3", "0.6666", "5"]


def test_horseshoes_are_marked_at_their_own_steps(roads):
    table = roads.assign(entropy_bound=[None, None, 0.01])
    for plot in (classify.plot_bifurcation, classify.plot_phases):
        ax = plot(shuffled(table), axes())
        (marks,) = (line for line in ax.lines if line.get_gid() == "horseshoe")
        place = 18 if plot is classify.plot_bifurcation else ax.get_xticks()[-1]
        assert marks.get_xdata().tolist() == [place]
        assert "proven: horseshoe" in [text.get_text() for text in ax.get_legend().get_texts()]
        assert "horseshoe" not in [line.get_gid() for line in plot(roads, axes()).lines]


def grid(losses):
    rows = [(loss, size, None, "settles", "unproven") for loss in losses for size in (1, 2)]
    return pd.DataFrame(rows, columns=["memory_loss", "size", "game_name", "behaviour", "outlook"])


@pytest.mark.parametrize(("space", "scale"), [(np.linspace, "linear"), (np.geomspace, "log")])
def test_rows_that_were_filtered_out_leave_a_gap(space, scale):
    losses = space(0.001, 1, 30)
    ax = classify.plot_phases(grid(np.delete(losses, range(10, 16))), axes())
    assert ax.get_xscale() == scale
    covered = [bool(shown_at(ax, loss, 1)) for loss in losses]
    assert covered == [index not in range(10, 16) for index in range(30)]


def test_a_few_uneven_values_get_equal_cells_that_are_named():
    table = grid([0.5, 0, 0.01]).assign(behaviour=np.repeat(["settles", "chaotic", "drifts"], 2))
    ax = classify.plot_phases(table, axes())
    shown = {
        text.get_text(): shown_at(ax, text.get_position()[0], 1) for text in ax.get_xticklabels()
    }
    assert shown == {"0": ["chaotic"], "0.01": ["drifts"], "0.5": ["settles"]}


def test_a_row_without_a_forecast_is_blank_and_named(rules):
    table = rules.copy()
    table.loc[0, ["behaviour", "outlook"]] = None
    ax = classify.plot_phases(table, axes(), y="step", color={"settles": "red"})
    assert shown_at(ax, 1, 0.1) == [] and shown_at(ax, 1, 0.4) == ["settles", "converges"]
    assert "no forecast" in [text.get_text() for text in ax.get_legend().get_texts()]
    assert tuple(ax.collections[0].get_facecolor()[0]) == (1, 0, 0, 1)


def test_joined_tables_are_told_apart_by_their_settings(roads):
    joined = pd.concat([roads, through_parquet(roads).assign(rule="omwu")])
    ax = classify.plot_bifurcation(joined, axes())
    assert ax.get_legend_handles_labels()[1] == ["mwu", "omwu"]


@pytest.mark.parametrize("missing_cone", [0, 1])
def test_behaviours_differ_without_the_red_or_the_green_cone(missing_cone):
    # What is left to such an eye is lightness, and blue against yellow.
    weights = [(0.11, 0.89, 0), (0.29, 0.71, 0)][missing_cone]
    linear = np.array([to_rgb(color) for color in BEHAVIOUR_COLORS.values()]) ** 2.2
    seen = np.column_stack([linear @ weights, linear[:, 2]]) ** (1 / 2.2)
    assert min(np.linalg.norm(one - other) for one, other in combinations(seen, 2)) > 0.2


def test_the_figure_suits_the_table(roads, rules):
    def kinds(table):
        return ["bifurcation" if ax.child_axes else "phases" for ax in sweep_figure(table).axes]

    fine = rules.loc[[0, 3] * 20].assign(step=np.repeat(np.linspace(0.1, 2, 20), 2))
    assert kinds(roads) == ["bifurcation"] and kinds(fine) == ["bifurcation"] * 2
    for table in (rules, rules[:1], rules[rules.step == 0.1], roads.drop(columns="late_orbit")):
        assert kinds(table) == ["phases"]
    assert kinds(pd.concat([rules, rules.assign(memory_loss=0.5)])) == ["phases"] * 2


def test_tables_that_cannot_be_drawn(roads, rules):
    phases, bifurcation = classify.plot_phases, classify.plot_bifurcation
    three = pd.concat([rules, rules.assign(memory_loss=0.5)])
    cases = [
        (phases, [1], {}, "the table that sweep returns"),
        (phases, rules[:0], {}, "no rows"),
        (phases, rules.drop(columns="outlook"), {}, "column 'outlook'"),
        (phases, pd.concat([rules, rules]), {}, "same parameters"),
        (phases, three, {}, "one value of memory_loss"),
        (phases, rules, {"x": "step", "y": "step"}, "different columns"),
        (phases, rules, {"color": "red"}, "must map"),
        (bifurcation, through_csv(roads), {}, "only Parquet"),
        (bifurcation, rules[rules.step == 0.1], {}, "use plot_phases"),
        (bifurcation, rules, {"x": "rule"}, "a number in every row"),
        (bifurcation, roads, {"strategy": 2}, "strategy must be from 0 to 1"),
        (bifurcation, roads, {"player": 2}, "player must be from 0 to 1"),
    ]
    ax = axes()
    for plot, table, options, message in cases:
        with pytest.raises(classify.OptionError, match=message):
            plot(table, ax, **options)
