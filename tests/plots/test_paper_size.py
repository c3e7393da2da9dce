"""Three panels in 6.75 × 2.4 inches, and the gallery: no text is cut off or meets other text."""

import runpy
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import classify
from classify import Game, certify, simulate

pytestmark = pytest.mark.filterwarnings("error")

ROOT = Path(__file__).parents[2]
SMALL = {
    "period_doubling": {"points": 8, "steps": 200, "proof_every": 7},
    "stag_hunt": {"starts": 50},
    "order_and_chaos": {"steps": 1000},
    "random_games": {"strategies": 4, "points": 3, "steps": 200},
    "tournament": {"rules": ("mwu", "omwu"), "step_sizes": (1, 2), "starts": 1},
}


def texts_of(ax):
    yield from (ax.title, *ax.texts)
    if legend := ax.get_legend():
        yield from legend.get_texts()
    for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
        low, high = sorted(axis.get_view_interval())
        yield axis.label
        for tick in axis.get_major_ticks(len(axis.get_majorticklocs())):
            if low <= tick.get_loc() <= high:
                yield from (tick.label1, tick.label2)
    for child in ax.child_axes:
        yield from texts_of(child)


def check_clean(figure):
    figure.get_layout_engine().execute(figure)
    figure.draw_without_rendering()
    texts = [text for ax in figure.axes for text in texts_of(ax)]
    boxes = [(each.get_text(), each.get_window_extent()) for each in texts if each.get_visible()]
    boxes = [(text, box.padded(-1)) for text, box in boxes if text]
    page = figure.bbox
    assert [
        text for text, box in boxes if not (page.contains(*box.min) and page.contains(*box.max))
    ] == []
    assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []
    assert min(min(ax.bbox.size) for ax in figure.axes) > 0.65 * figure.dpi


@pytest.fixture(scope="module")
def plots(classic):
    game = classic("rock-paper-scissors")
    run, result = simulate(game, every=20), certify(game)
    both = [run, simulate(game, "omwu", step=0.05, every=20)]
    large = Game(*np.random.default_rng(3).normal(size=(2, 9, 4)))
    leaving = simulate(large, step=0.05, steps=3000, every=5)
    over = {"rule": ["mwu", "omwu"], "step": [0.1, 0.2, 0.4, 0.8]}
    table = classify.sweep(game, over, starts=1, steps=2000, jobs=1)
    return [
        partial(classify.plot_strategies, run),
        partial(classify.plot_orbit, run),
        partial(classify.plot_sign_map, result),
        partial(classify.plot_log_volume, run, result),
        partial(classify.plot_divergence, run),
        partial(classify.plot_cloud, run, count=20),
        partial(classify.plot_exponents, run),
        partial(classify.plot_nash_gap, both),
        partial(classify.plot_regret, both),
        partial(classify.plot_strategies, leaving),
        partial(classify.plot_orbit, leaving),
        partial(classify.plot_sign_map, certify(large)),
        partial(classify.plot_phases, table),
        partial(classify.plot_bifurcation, table),
        partial(classify.plot_log_volume, both, result),
    ]


@pytest.mark.parametrize("row", range(5))
def test_three_panels_are_clean(plots, row):
    with pyplot.rc_context({"font.size": 8}):
        check_clean(three_panels(plots[3 * row :]))


def three_panels(plots):
    figure = Figure(figsize=(6.75, 2.4), layout="constrained")
    for plot, ax in zip(plots, figure.subplots(1, 3), strict=False):
        plot(ax=ax)
    return figure


@pytest.mark.parametrize(
    "script", sorted((ROOT / "gallery").glob("*.py")), ids=lambda each: each.stem
)
def test_a_gallery_script_draws_a_clean_figure_that_the_manual_shows(script):
    with pyplot.rc_context({"font.size": 8}):
        figure = runpy.run_path(script)["draw"](**SMALL[script.stem])
        check_clean(figure)
    pyplot.close(figure)
    image = f"(images/{script.stem.replace('_', '-')}.png)"
    assert image in (ROOT / "docs" / "figures.md").read_text("utf-8")
