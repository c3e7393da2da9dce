"""What the pictures hold, read back from their artists and files."""

from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import classify
from classify import Game, GraphicalGame, certify, simulate
from classify.plots.figures import new_figure
from classify.plots.series import strategy_name

pytestmark = pytest.mark.filterwarnings("error", "ignore:both players start alike")

PENNIES = Game.zero_sum([[1, -1], [-1, 1]])
DILEMMA = Game.symmetric([[3, 0], [5, 1]])
OF_OTHER_THINGS = ("plot_sign_map", "plot_bifurcation", "plot_phases", "plot_basins")
CYCLE = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])


def normal_form(*shape, **details):
    return Game(*np.random.default_rng(3).normal(size=(len(shape), *shape)), **details)


@pytest.fixture
def ax():
    return new_figure(4, 3).add_subplot()


def line(ax, label):
    (found,) = (each for each in ax.lines if label in each.get_label())
    return found.get_xydata()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_strategies_differ_in_dashes_and_the_least_played_are_pooled(ax):
    run = simulate(normal_form(2, 9), steps=100)
    assert classify.plot_strategies(run, 1, ax) is ax
    mixtures = run.strategies[1]
    named = [int(label.split()[1]) - 1 for label in legend(ax)[:5]]
    assert set(named) == set(np.argsort(mixtures.mean(axis=0))[-5:])
    for strategy in named:
        assert (line(ax, f"strategy {strategy + 1}")[:, 1] == mixtures[:, strategy]).all()
    assert (line(ax, "top of 4")[:, 1] == np.delete(mixtures, named, axis=1).max(axis=1)).all()
    assert len({str(each._unscaled_dash_pattern) for each in ax.lines[:5]}) == 5


def test_crowded_strategies_stop_early_and_say_so(ax):
    run = simulate(PENNIES, steps=100_000, every=10)
    classify.plot_strategies(run, ax=ax)
    last = int(ax.get_xlim()[1])
    assert last < 50_000 and ax.get_title().endswith(f"to step {last:,}")
    ax.clear()
    assert classify.plot_strategies(run, ax=ax, steps=run.steps).get_xlim()[1] == run.steps


def test_the_orbit_in_the_square_and_the_triangle(ax):
    classify.plot_orbit(simulate(PENNIES, steps=9, start=[[0.2, 0.8], [0.7, 0.3]]), ax=ax)
    np.testing.assert_allclose(line(ax, "start"), [[0.2, 0.7]])
    np.testing.assert_allclose(np.unique(line(ax, "region")), [0.05, 0.95])
    ax.clear()
    run = simulate(normal_form(2, 3), steps=9, start=[[0.5, 0.5], [0.1, 0.3, 0.6]])
    classify.plot_orbit(run, 1, ax)
    vertices = {text.get_text(): np.array(text.xy) for text in ax.texts}
    expected = sum(x * vertices[f"strategy {j}"] for j, x in enumerate([0.1, 0.3, 0.6], 1))
    np.testing.assert_allclose(line(ax, "start"), [expected])


def test_the_region_of_three_players_is_called_a_projection(ax):
    classify.plot_orbit(simulate(normal_form(2, 2, 2), steps=9), ax=ax)
    assert "region, projected" in legend(ax)


@pytest.mark.parametrize(
    ("game", "rule", "side"),
    [(PENNIES, "mwu", 1), (PENNIES, "omwu", -1), (DILEMMA, "mwu", -1), (DILEMMA, "omwu", 1)],
)
def test_the_certified_bound_holds_all_along_and_ends_with_the_stay(ax, game, rule, side):
    run, result = simulate(game, rule, steps=5000), certify(game)
    classify.plot_log_volume(run, result, ax)
    times, bound = line(ax, "floor" if side > 0 else "ceiling").T
    assert times[-1] == (run.left_region or run.steps)
    assert (side * (np.interp(times, *line(ax, "measured").T) - bound) >= 0).all()
    np.testing.assert_allclose(np.diff(bound) / np.diff(times), side * result.rate * 0.01**2 / 2)
    assert ax.get_xscale() == ("symlog" if game is DILEMMA else "linear")


def test_the_cloud_grows_as_the_tangent_map_says(ax):
    run = simulate(PENNIES, step=0.1, steps=200, start=[[0.5, 0.5]] * 2)
    classify.plot_cloud(run, ax, count=20, radius=1e-4)
    radii = [np.linalg.norm(cloud.get_xydata(), axis=1) for cloud in ax.lines]
    growth = np.exp(run.log_volume[[0, 50, 100, 200]] / 2)
    np.testing.assert_allclose(radii / growth[:, None], 1e-4 / np.sqrt(2), rtol=1e-5)


def test_exponents_and_divergence(ax):
    run = simulate(Game.zero_sum(CYCLE), steps=300)
    classify.plot_exponents(run, ax)
    assert (line(ax, "largest")[-1, 1], line(ax, "smallest")[-1, 1]) == (*run.exponents[[0, -1]],)
    ax.clear()
    classify.plot_divergence(run, ax)
    assert (line(ax, "twin")[:, 1] == classify.twin_distance(run).dual).all()
    assert line(ax, "float32")[-1, 1] == classify.precision_drift(run).strategies.max()


@pytest.mark.parametrize("shape", [(3, 4), (2, 5), (2, 3, 2)])
def test_the_sign_map_has_c_of_the_witnesses_where_it_marks_them(ax, shape, monkeypatch):
    from scipy.interpolate import RegularGridInterpolator

    grids, shade = [], ax.contourf
    monkeypatch.setattr(ax, "contourf", lambda *a, **k: grids.append(a[:3]) or shade(*a, **k))
    result = certify(normal_form(*shape))
    classify.plot_sign_map(result, ax)
    xs, ys, values = grids[0]
    shown = RegularGridInterpolator((xs, ys), values.T, method="cubic")
    for witness, label in zip(result.witnesses, ["witness, C ≤", "witness, C ≥"], strict=True):
        expected = classify.volume_rate(result.game, witness)
        assert shown(line(ax, label))[0] == pytest.approx(expected, abs=1e-4)
    assert legend(ax)[-2:] == ["C > 0: MWU expands", "C < 0: OMWU expands"]


@pytest.mark.parametrize(
    ("game", "options"),
    [
        (Game([[1]], [[2]]), {"steps": 1}),
        (Game([[1, 2, 3]], [[2, 0, 5]]), {"rule": "omwu", "steps": 1}),
        (Game.zero_sum(CYCLE * 1e170), {"step": 1e-171}),
        (Game.potential(CYCLE * 1e-170), {"regularizer": "log-barrier"}),
        (Game.potential(np.eye(2)), {"step": 2, "start": [[0.5, 0.5]] * 2}),
        (PENNIES, {"regularizer": "log-barrier", "start": [[1e-200, 1], [0.5, 0.5]]}),
        (normal_form(7, 4), {"regularizer": "euclidean", "step": 0.5, "every": 7}),
        (GraphicalGame({(0, 1): PENNIES, (1, 3): DILEMMA}), {"tangent": False}),
    ],
)
def test_the_overview_of_awkward_runs_is_labelled_and_fits_its_page(game, options):
    figure = classify.overview_figure(simulate(game, **{"steps": 300} | options))
    figure.draw_without_rendering()
    assert len(figure.axes) == 6
    assert all(panel.get_title("left") and legend(panel) for panel in figure.axes)
    page, drawn = figure.bbox_inches.padded(0.05), figure.get_tightbbox()
    assert page.contains(*drawn.min) and page.contains(*drawn.max)


def test_labels_stay_text(tmp_path):
    labels = [["$x$", "<script>", "_low"], ["$\\frac{$", "a\nb", "", "x" * 500]]
    run = simulate(normal_form(3, 4, name="$y$ & <b>", labels=labels), steps=50)
    figure = new_figure(8, 3)
    for player, panel in enumerate(figure.subplots(1, 2)):
        classify.plot_strategies(run, player, panel)
    texts = set()
    for each in (figure, classify.overview_figure(run)):
        with matplotlib.rc_context({"svg.fonttype": "none"}):
            classify.save_figure(each, tmp_path / "run.svg")
        tree = ElementTree.parse(tmp_path / "run.svg")
        assert not tree.findall(".//{*}script")
        texts |= {(text.text or "").lstrip("\u200b") for text in tree.findall(".//{*}text")}
    assert {*labels[0], "$\\frac{$", "a b", "strategy 3", "x" * 12 + "…" + "x" * 7} <= texts
    assert any(text.startswith("$y$ & <b> (3×4)") for text in texts)


def test_labels_that_look_alike_get_their_numbers():
    labels = [["same", "same"], [f"a long name that ends in {each}" for each in "xyz"]]
    game = normal_form(2, 3, labels=labels)
    names = [strategy_name(game, i, j) for i in range(2) for j in range(game.shape[i])]
    assert names[:2] == ["same #1", "same #2"] and len(set(names)) == 5


@pytest.mark.parametrize(
    ("name", "mark"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_formats(ax, tmp_path, name, mark):
    classify.save_figure(classify.plot_orbit(simulate(PENNIES, steps=50), ax=ax), tmp_path / name)
    assert [each.name for each in tmp_path.iterdir()] == [name]
    assert (tmp_path / name).read_bytes().startswith(mark)


@pytest.mark.parametrize(
    "name",
    [
        *(
            name
            for name in classify.__all__
            if name.startswith("plot_") and name not in OF_OTHER_THINGS
        ),
        *["overview_figure", "twin_distance", "precision_drift"],
    ],
)
def test_a_result_is_not_a_run(name):
    with pytest.raises(classify.OptionError, match="the Run that simulate returns"):
        getattr(classify, name)(certify(PENNIES))


@pytest.mark.parametrize(("share", "beyond"), [(0.9, False), (1.1, True)])
def test_the_overview_says_when_the_step_is_beyond_the_proof(share, beyond):
    run = simulate(PENNIES, step=share * certify(PENNIES).max_step, steps=20)
    assert ("the proof covers steps" in classify.overview_figure(run).get_suptitle()) == beyond


def test_wrong_calls(ax, tmp_path):
    run = simulate(PENNIES, steps=5)
    calls = {
        "from 0 to 1": lambda: classify.plot_orbit(run, 2, ax),
        "tangent=True": lambda: classify.plot_exponents(simulate(PENNIES, tangent=False), ax),
        "same game": lambda: classify.plot_log_volume(run, certify(DILEMMA), ax),
        "delta": lambda: classify.overview_figure(run, certify(PENNIES, delta=0.2)),
        "what certify returns": lambda: classify.plot_sign_map(PENNIES, ax),
        ".svg or .pdf": lambda: classify.save_figure(ax, tmp_path / "a.gif"),
    }
    for message, call in calls.items():
        with pytest.raises(classify.OptionError, match=message):
            call()
