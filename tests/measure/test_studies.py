"""`study` from Python: its tables, its folder, and how it looks in Jupyter."""

import re
import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from classify import InputError, OptionError, Study, estimate_measure, study
from classify.cli.main import app
from classify.display import html_card
from classify.measure.confidence import percent_texts
from classify.measure.study_tables import where

STORED = Path(__file__).parents[1] / "stored"
QUICK = {"effort": 0.001, "method": "plain", "jobs": 1}


def scaled(rng, count, factor):
    return rng.standard_normal((count, 2, 2, 2)) * [[[1]], [[factor]]]


def names(folder):
    return {each.name for each in folder.iterdir()}


@pytest.fixture(scope="module")
def with_census(tmp_path_factory):
    families, folder = ["chaotic", "converges"], tmp_path_factory.mktemp("study")
    found = study(["2x2", (2, 3)], families, ["mwu", "omwu"], "gaussian", census=24, **QUICK)
    found.save(folder)
    return found, folder


def test_the_table_has_the_estimates_once_each():
    found = study([(2, 2), (2, 3)], ["lp", "never-converges"], deltas=[0.05, "1/10"], **QUICK)
    assert found.table["family"].value_counts().to_dict() == {"lp": 4, "never-converges": 2}
    for row in found.table.to_dict("records"):
        delta = None if pd.isna(row["delta"]) else row["delta"]
        assert (delta is None) == (row["family"] == "never-converges")
        alone = estimate_measure(row["shape"], row["family"], delta=delta, **QUICK)
        assert (row["fraction"], row["low"], row["high"]) == (alone.fraction, alone.low, alone.high)


def test_families_are_measured_only_where_they_are_defined():
    found = study((2, 2), regularizers=["entropy", "euclidean"], **QUICK).table
    assert where(found, regularizer="euclidean")["family"].tolist() == ["domination", "chaotic"]
    assert len(found) == 6


def test_drawing_functions_get_distinct_and_harmless_names(tmp_path):
    def hostile(rng, count):
        return scaled(rng, count, 1)

    hostile.__name__ = "=<b>$x$|*"
    draws = [partial(scaled, factor=1), partial(scaled, factor=-2), hostile]
    study("2x2", "chaotic", distributions=draws, **QUICK).save(tmp_path)
    assert Study.load(tmp_path).table["distribution"].tolist() == ["scaled", "scaled_2", "b_x"]


def test_a_saved_study_opens_as_it_was(with_census):
    found, folder = with_census
    loaded = Study.load(folder)
    pd.testing.assert_frame_equal(loaded.census, found.census, check_dtype=False, rtol=1e-6)
    assert loaded.table["fraction"].tolist() == pytest.approx(found.table["fraction"].tolist())


def test_the_report_opens_with_findings_from_the_tables(with_census):
    found, folder = with_census
    page = BeautifulSoup((folder / "study.html").read_text("utf-8"), "html.parser")
    findings = page.find("h2").find_next("ul").get_text()
    rows = where(found.census, shape="2x3", rule="mwu", group="chaotic", value="drifts")
    assert "{} ({}) drift".format(*percent_texts(rows.iloc[0])) in findings
    for text in page.get_text(), (folder / "study.md").read_text("utf-8"):
        assert not re.search(r"\b(nan|None|inf)\b", text)


def test_every_figure_is_also_a_pdf_that_fits_a_page(with_census):
    pictures = list(with_census[1].glob("*.png"))
    assert len(pictures) == 3
    for picture in pictures:
        box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", picture.with_suffix(".pdf").read_bytes())
        assert float(box[1]) <= 6.5 * 72 and float(box[2]) <= 9 * 72


def test_a_used_folder_loses_what_the_last_study_wrote_and_nothing_else(with_census, tmp_path):
    folder = Path(shutil.copytree(with_census[1], tmp_path / "used"))
    # The last of these has taken the place of one of the study's own.
    mine = {"coverage.png", "notes.md", "plot.pdf", "census.csv"}
    for name in mine:
        (folder / name).write_text("mine")
    with (folder / "study.md").open("a", encoding="utf-8") as report:
        report.write("\n![mine](plot.pdf)\n")
    study("2x2", "converges", **QUICK).save(folder)
    written = {"fractions.csv", "shares.csv", "confirmations.csv", "study.md", "study.html"}
    assert names(folder) == written | mine


@pytest.mark.parametrize(
    "name", ["fractions.csv", "census.csv", "study.md", "study.html", "by-shape.png", "census.pdf"]
)
def test_a_users_file_in_the_way_is_refused_before_any_work(with_census, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(OptionError, match=name):
        with_census[0].save(tmp_path)
    line = ["measure", "--effort=1000000", "--census=1000000", "-o", str(tmp_path)]
    with pytest.raises(OptionError, match=name):
        CliRunner().invoke(app, line, catch_exceptions=False)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_released_study_opens_whole_and_is_replaced_whole(tmp_path, release):
    folder = Path(shutil.copytree(STORED / release / "study", tmp_path / "old"))
    found = Study.load(folder)
    for file in folder.glob("*.csv"):
        table = getattr(found, file.stem.replace("fractions", "table"))
        stored = pd.read_csv(file, dtype={"delta": str})
        stored = stored.drop(columns=["section", "format_version"], errors="ignore")
        pd.testing.assert_frame_equal(table[list(stored)], stored, check_dtype=False)
    assert set(found.table["regularizer"]) == {"entropy"}
    assert found.census.empty == (release == "0.1.0")
    assert "0.474 to 0.520" in found.save(folder).read_text("utf-8")

    study("2x2", "converges", **QUICK).save(folder)
    assert not {"census.csv", "by-shape.png"} & names(folder)


def test_a_study_in_format_2_opens():
    found = Study.load(STORED / "study-2")
    assert found.table["family"].tolist() == ["domination", "chaotic", "converges"]
    assert where(found.census, group="all", quantity="outlook")["count"].sum() == 8


def test_what_is_not_a_study_does_not_open(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*fractions\.csv"):
        Study.load(tmp_path)
    table = pd.read_csv(STORED / "0.1.0" / "study" / "fractions.csv")
    table.assign(format_version=99).to_csv(tmp_path / "fractions.csv")
    with pytest.raises(InputError, match="a later version"):
        Study.load(tmp_path)
    for other in table[["shape"]], table.assign(distribution="<script>"):
        other.to_csv(tmp_path / "fractions.csv")
        with pytest.raises(InputError, match="not a table of a study"):
            Study.load(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shapes": []}, "the grid is empty"),
        ({"families": []}, "at least one family, or a census"),
        ({"census": -1}, "the census"),
        ({"shapes": "2x2x2", "families": ["chaotic", "lp"]}, "is for two players"),
        ({"shapes": "20x20", "families": "converges", "census": 1}, "below 1/20"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(OptionError, match=message):
        study(**options)


def test_the_command_prints_outlooks_and_a_census():
    line = "--shape 2x2 --family converges --distribution symmetric --effort 1e-3 --census 8"
    printed = CliRunner().invoke(app, ["measure", *line.split()], catch_exceptions=False).stdout
    assert re.search(r"symmetric.*\n\n.*\n2x2 +converges +[01]", printed)
    assert re.search(r"2x2 +all +8 +settles +100% +63 to 100%", printed)


def test_answers_show_as_tables_in_jupyter(with_census):
    found = with_census[0]
    assert len(BeautifulSoup(found._repr_html_(), "html.parser").select("tbody tr")) == 8
    assert repr(found).startswith("Study with 8 estimates and a census of 4 settings\n")
    estimate = estimate_measure((5, 5), "lp", **QUICK)
    card = BeautifulSoup(estimate._repr_html_(), "html.parser")
    assert card.td.get_text().startswith("< ") and estimate.note in card.get_text()


def test_a_card_keeps_text_as_text():
    text = '<script>alert("x")</script> & $1$'
    card = BeautifulSoup(html_card(text, {text: text, "absent": None}, text), "html.parser")
    assert card.script is None and card.get_text() == 4 * text
