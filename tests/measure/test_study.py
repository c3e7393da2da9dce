"""The `measure` command, the report that it writes, and the published study."""

import math
import re
from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from classify import OptionError, estimate_measure
from classify.cli.main import app
from classify.measure.confidence import power_text
from classify.measure.studies import read_tables
from classify.measure.study_report import contents
from classify.reports.pages import render_page

REPORTS = Path(__file__).parents[2] / "reports"

# An independent prototype's estimates at δ = 0.05, each with its relative standard error.
PROTOTYPE = {
    ("3x3", "gaussian"): [(1.105e-2, 0.003), (2.010e-5, 0.001), (9.80e-2, 0.005)],
    ("3x3", "uniform"): [(1.126e-2, 0.002), (2.24e-5, 0.02), (9.84e-2, 0.005)],
    ("4x4", "gaussian"): [(1.17e-6, 0.007), (2.241e-10, 0.002), (1.46e-2, 0.008)],
    ("4x4", "uniform"): [(1.32e-6, 0.006), (2.13e-10, 0.02), (1.45e-2, 0.008)],
    ("5x5", "gaussian"): [(1.03e-13, 0.015), (6.44e-17, 0.005), (2.27e-3, 0.01)],
    ("5x5", "uniform"): [(1.52e-13, 0.01), (2.7e-17, 0.06), (2.10e-3, 0.01)],
    ("6x6", "gaussian"): [(2.2e-24, 0.04), None, (3.5e-4, 0.12)],
}


def measure(line, *more):
    return CliRunner().invoke(
        app, ["measure", *line.split(), *map(str, more)], catch_exceptions=False
    )


@pytest.fixture(scope="module")
def published():
    fractions = read_tables(REPORTS).fractions
    return fractions[fractions["section"] == "shape"].set_index(["shape", "distribution", "family"])


def test_the_published_study_agrees_with_the_prototype(published):
    for setting, values in PROTOTYPE.items():
        for family, known in zip(["domination", "lp", "chaotic"], values, strict=True):
            if known:
                row = published.loc[(*setting, family)]
                error = math.hypot(row["relative_error"], known[1])
                assert abs(math.log(row["fraction"] / known[0])) < 3 * error, (setting, family)


@pytest.mark.parametrize(
    ("family", "largest", "target"), [("domination", 6, 0.05), ("lp", 5, 0.05), ("chaotic", 8, 0.1)]
)
def test_the_published_study_has_the_promised_precision(published, family, largest, target):
    shapes = [f"{n}x{n}" for n in range(2, largest + 1)]
    rows = published.loc[shapes, ["uniform", "gaussian"], family]
    assert len(rows) == 2 * len(shapes)
    assert (rows["effort"] == 1).all()
    assert (rows["relative_error"] <= target).all()


def test_the_published_families_nest(published):
    low, high = (published[f"log10_{bound}"].unstack() for bound in ("low", "high"))
    for part, whole in [
        ("both", "lp"),
        ("lp", "paper"),
        ("domination", "paper"),
        ("paper", "chaotic"),
    ]:
        assert (low[part] <= high[whole]).all()
    assert (high["both"] <= high["domination"]).all()


def test_the_published_report_is_made_from_the_published_tables():
    study = read_tables(REPORTS)
    files = [f"{name}.csv" for name in study._fields]
    page = render_page("study.md", **contents(study)[0], files=files)
    assert page == (REPORTS / "study.md").read_text("utf-8")
    assert study.confirmations["contradicted"].sum() == 0 < study.confirmations["confirmed"].sum()


def test_the_terminal_names_shared_settings_once_and_explains_each_family():
    lines = measure("--shape 2x3 --effort 0.01").stdout.splitlines()
    assert len(lines) < 15 and max(map(len, lines)) <= 100
    assert all(word in lines[0] for word in ("uniform", "0.05", "mwu"))
    shape, family, fraction, low, _, high, _ = lines[3].split()
    assert (shape, family) == ("2x3", "domination")
    assert float(low) < 1 / 6 < float(high) and float(low) < float(fraction) < float(high)
    assert {"domination:", "lp:", "paper:", "chaotic:"} <= {each.split(" ")[0] for each in lines}


def test_a_users_grid_gets_a_whole_report(tmp_path):
    folder = tmp_path / "new" / "study"
    grid = "--shape 4x3 --shape 2x2x2 --delta 0.05 --delta 1/30 --seed 7 --effort 0.01 -o"
    printed = measure(grid, folder)
    assert printed.exit_code == 0
    assert len(re.findall(r"(?m)^(4x3|2x2x2) +(0.05|1/30) ", printed.stdout)) == 2 * 4 + 2
    fractions, shares, confirmations, _ = read_tables(folder)
    assert set(fractions["section"]) == {"delta", "players"}
    assert set(fractions["seed"]) == {7}

    rows = fractions[fractions["shape"] == "4x3"].set_index(["delta", "family"]).loc["1/30"]
    for family in ["domination", "lp", "paper", "chaotic"]:
        alone = estimate_measure("4x3", family, delta="1/30", seed=7, effort=0.01)
        assert rows.loc[family, "method"] == alone.method
        assert rows.loc[family, ["fraction", "low", "high"]].tolist() == pytest.approx(
            [alone.fraction, alone.low, alone.high], abs=0, rel=1e-6
        )
    coverage = shares.set_index(["delta", "part", "whole"]).loc["1/30", "paper", "chaotic"]
    expected = rows.loc["paper", "fraction"] / rows.loc["chaotic", "fraction"]
    assert 10 ** coverage["log10_share"] == pytest.approx(expected)
    assert confirmations["confirmed"].sum() >= 0.9 * confirmations["members"].sum() > 0

    markdown = (folder / "study.md").read_text(encoding="utf-8")
    page = BeautifulSoup((folder / "study.html").read_text(encoding="utf-8"), "html.parser")
    for text in markdown, page.get_text():
        assert power_text(rows.loc["lp", "log10_fraction"]) in text
        assert not re.search(r"\b(nan|None|inf)\b", text)
    figures = re.findall(r"!\[.*\]\((.*)\)", markdown)
    assert sorted(figures) == sorted(each.name for each in folder.glob("*.png"))
    sources = [tag["src"] for tag in page.find_all(src=True)]
    assert len(sources) == len(figures) == 2
    assert all(source.startswith("data:image/png") for source in sources)


@pytest.mark.parametrize(
    "grid",
    [
        "--shape 5x5 --method plain --family lp --family domination",
        "--shape 2x3 --family lp --distribution gaussian --method radial",
        "--shape 2x2x2 --distribution potential --rule mwu --rule omwu",
        "--shape 2x2 --distribution=uniform --distribution=gaussian --correlation=1 "
        "--correlation -1",
    ],
)
def test_reports_of_grids_with_little_to_say(grid, tmp_path):
    assert measure(f"{grid} --effort 0.001 -o", tmp_path).exit_code == 0
    text = (tmp_path / "study.md").read_text(encoding="utf-8")
    assert "| 2×" in text or "| 5×5 | **< " in text or "| −1 | **1**" in text
    assert not re.search(r"\b(nan|None|inf)\b|\*\*0\*\*", text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--shape 2x2 --shape 25x2", "below 1/25"),
        ("--shape 2x2 --shape 2x2x2 --family lp", "is for two players"),
        ("--shape 3x3,4x4", "one shape at a time"),
        ("--shape 3", "a shape looks like 5x5"),
        ("--correlation 0.5", "needs gaussian"),
        ("--method sequential", "the family lp takes"),
    ],
)
def test_a_wrong_grid_is_refused_before_any_work(line, message, tmp_path):
    with pytest.raises(OptionError, match=message):
        measure(f"{line} -o", tmp_path / "study")
    assert not list(tmp_path.iterdir())


def test_estimates_make_a_table():
    found = [estimate_measure(shape, "domination", effort=0.01) for shape in [(2, 2), (2, 3)]]
    table = pd.DataFrame(found)
    assert table["fraction"].tolist() == pytest.approx([1 / 2, 1 / 6], abs=0.05)
    assert (table["low"] < table["high"]).all() and table["note"].isna().all()


def test_a_file_is_not_a_folder(tmp_path):
    with pytest.raises(OptionError, match="looks like one file"):
        measure("-o", tmp_path / "out.csv")
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(OptionError, match="cannot make the folder"):
        measure("-o", tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"
