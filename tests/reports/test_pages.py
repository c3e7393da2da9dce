"""`report` gives the command's page for a table that is at hand."""

from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from batch_support import DATA, PENNIES, Page, run_command

import classify
from classify import forecast_many, report


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("call", [["certify"], ["forecast", "--starts", 2, "--steps", 500]])
def test_a_table_read_from_any_file_gives_the_commands_tables(call, capsys):
    paths = [DATA / "matching-pennies.json", DATA / "prisoners-dilemma.json", "torn.json"]
    Path("torn.json").write_text("{")
    readers = {
        "parquet": pd.read_parquet,
        "csv": pd.read_csv,
        "jsonl": lambda path: pd.read_json(path, lines=True, precise_float=True),
    }
    for suffix, read in readers.items():
        run_command(capsys, *call, *paths, "-o", f"out.{suffix}", "--report", "command.html")
        report(read(f"out.{suffix}"), "page.html")
        assert Page("page.html").tables == Page("command.html").tables


def test_outlooks_are_crossed_with_behaviours_in_a_selection_of_rows():
    games = classify.generate("gaussian", "2x3", 40, correlation=-0.8)
    table = forecast_many(games, step=0.5, starts=2, steps=2000)[::2].assign(game_name="<b>")
    report(table, "page.html")
    page = Page("page.html")
    head, *rows = next(each for each in page.tables if {"outlook", "settles"} <= set(each[0]))
    shown = {
        (row[0], word): int(n) for row in rows for word, n in zip(head[1:-1], row[1:], strict=False)
    }
    assert +Counter(shown) == Counter(zip(table.outlook, table.behaviour, strict=True))
    assert "b" not in page.tags
    assert "mwu with a step size of 0.5" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize("many", [classify.certify_many, forecast_many])
@pytest.mark.parametrize("games", [[], [None]])
def test_a_table_without_answers_gets_a_page(many, games):
    report(many(games), "page.html")
    assert f"in {len(games)} game" in Path("page.html").read_text("utf-8")


def test_a_wrong_call_is_refused():
    table = classify.certify_many([PENNIES])
    for given, path, message in [
        (table, "page.pdf", "must end in .html"),
        ("out.csv", "page.html", "not a str"),
        (table.drop(columns=["lp", "rate"]), "page.html", "lacks the columns rate, lp"),
        (table.assign(verdict="maybe"), "page.html", "verdict holds 'maybe'"),
    ]:
        with pytest.raises(classify.OptionError, match=message):
            report(given, path)


def test_a_sweeps_page_shows_what_was_swept():
    def scaled(size):
        return classify.Game.zero_sum([[size, -size], [-size, size]])

    over = {"size": [1, 9], "step": [0.1, [0.1, 0.2]], "steps": [10]}
    table = classify.sweep(scaled, over, rule="omwu", starts=0)
    report(table, "page.html")
    shown = [(row["size"], row["step"], row["outlook"]) for row in Page("page.html").table("size")]
    assert shown == list(zip("1199", ["0.1", "0.1 0.2"] * 2, table.outlook, strict=True))


@pytest.mark.parametrize("options", [{}, {"rule": "linear-mwu"}, {"memory_loss": 0.1}])
def test_the_cores_verdict_is_offered_only_where_play_ends_up_in_the_core(options):
    report(forecast_many([PENNIES], starts=1, steps=100).assign(**options), "page.html")
    headings = [table[0][0] for table in Page("page.html").tables]
    assert ("core's verdict" in headings) == (not options)
