"""The resolution at which figures are saved, and what they may replace."""

import matplotlib
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from classify import OptionError, save_figure


@pytest.mark.parametrize(
    ("setting", "given", "expected"), [("figure", None, 150), (300, None, 300), (300, 72, 72)]
)
def test_the_argument_comes_before_the_users_setting(tmp_path, setting, given, expected):
    with matplotlib.rc_context({"savefig.dpi": setting}):
        save_figure(Figure((2, 1), layout="constrained"), tmp_path / "figure.png", given)
    assert imread(tmp_path / "figure.png").shape[:2] == (expected, 2 * expected)


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_a_picture_replaces_only_an_earlier_plot(tmp_path, name):
    path = tmp_path / name
    for width in (1, 2):
        save_figure(Figure((width, 1), layout="constrained"), path)
    path.write_bytes(b"a photograph")
    with pytest.raises(OptionError, match=name):
        save_figure(Figure((1, 1)), path)
    assert path.read_bytes() == b"a photograph" and list(tmp_path.iterdir()) == [path]


def test_a_figure_without_a_layout_keeps_what_hangs_outside(tmp_path):
    figure = Figure((2, 1))
    figure.add_subplot().text(0, -2, "a legend")
    save_figure(figure, tmp_path / "figure.png", dpi=100)
    assert imread(tmp_path / "figure.png").shape[0] > 200
