"""The resolution at which figures are saved."""

import matplotlib
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from classify import save_figure


@pytest.mark.parametrize(
    ("setting", "given", "expected"), [("figure", None, 150), (300, None, 300), (300, 72, 72)]
)
def test_the_argument_comes_before_the_users_setting(tmp_path, setting, given, expected):
    with matplotlib.rc_context({"savefig.dpi": setting}):
        save_figure(Figure((2, 1)), tmp_path / "figure.png", given)
    assert imread(tmp_path / "figure.png").shape[:2] == (expected, 2 * expected)
