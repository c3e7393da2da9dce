"""Workbooks. Those in `workbooks/` were saved by LibreOffice, unless they are named `script`."""

import datetime
import warnings
import zipfile
from pathlib import Path

import openpyxl
import pytest
from formats_support import LABELS, A, B, saved

from classify import ClassifyWarning, Game, InputError, load

pytestmark = pytest.mark.filterwarnings("error")

WORKBOOKS = Path(__file__).with_name("workbooks")
each_format = pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods"])


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "g.xlsx")
    return folder / "g.xlsx"


def sheet_of(table):
    rows = [[None, name, *map(float, row)] for name, row in zip(LABELS[0], table, strict=True)]
    return [[], [None, None, *LABELS[1]], *rows]


def test_workbooks(tmp_path):
    a, b = sheet_of(A), sheet_of(B)
    for sheets in ({"Row": a, "Column": b}, {"B": b, "Empty": [], "A": a}):
        (game,) = load(workbook(tmp_path, **sheets))
        assert (game, game.labels, game.name) == (Game(A, B), LABELS, "g")
    assert load(workbook(tmp_path, A=a), "zero-sum") == [Game.zero_sum(A)]
    long = [["s1", "s2", "u1", "u2"], [1, 1, 0.1, 2], [1, 2, 3, 4]]
    games = load(workbook(tmp_path, Pairs=[["0.1, 2", "(3, 4)"]], Long=long))
    assert games == [Game([[0.1, 3]], [[2, 4]])] * 2


def test_hidden_sheets_and_sheets_of_words_are_left_out_with_a_note(tmp_path):
    path = workbook(tmp_path, About=[["a game"]], A=sheet_of(A), Old=sheet_of(A), B=sheet_of(B))
    book = openpyxl.load_workbook(path)
    book["Old"].sheet_state = "hidden"
    book.save(path)
    with pytest.warns(ClassifyWarning):
        (game,) = load(path)
    assert game == Game(A, B) and "'Old'" in game.notes[0] and "'About'" in game.notes[1]


def test_workbook_refusals(tmp_path):
    a, dated = sheet_of(A), sheet_of(B)
    dated[3][3] = datetime.date(2024, 1, 2)
    with pytest.raises(InputError, match="sheet 'B': row 4, column 4: 'the date 2024-01-02"):
        load(workbook(tmp_path, A=a, B=dated), "zero-sum")
    with pytest.raises(InputError, match="each hold a matrix"):
        load(workbook(tmp_path, A=a, B=a, C=a))
    with pytest.raises(InputError, match="leave out --as"):
        load(workbook(tmp_path, Spring=a, Autumn=a), "zero-sum")
    with pytest.raises(InputError, match="stray cell"):
        load(workbook(tmp_path, A=[[1, 2], {"XFD": 3}]))
    with pytest.raises(InputError, match="is not a workbook"):
        load(saved(tmp_path, "g.xlsx", "1,2\n3,4"))


@each_format
def test_calculated_formulas_count_as_their_values(suffix):
    (game,) = load(WORKBOOKS / f"formulas{suffix}")
    assert (game, game.labels) == (Game.zero_sum(A), LABELS)


@each_format
def test_errors_on_the_diagonal_of_win_rates_are_ignored(suffix):
    (game,) = load(WORKBOOKS / f"rates{suffix}", "win-rates")
    assert game == Game.zero_sum([[0, 0.25], [-0.25, 0]])


@each_format
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("error_column", "cell C1 holds #DIV/0!. Correct its formula"),
        ("stray", "reaches row 60,000 and column 250; is there a stray cell"),
        ("date", "row 2, column 2: 'the date 2024-01-02"),
    ],
)
def test_saved_workbooks_are_refused_at_the_cell(suffix, name, message):
    with pytest.raises(InputError, match=message):
        load(WORKBOOKS / f"{name}{suffix}", "zero-sum")


def test_formulas_that_a_script_wrote_are_refused(tmp_path):
    written = workbook(tmp_path, A=[[1, 2], [3, 4], ["=A1-A2", "=B1"]])
    for path in (written, *WORKBOOKS.glob("script.*")):
        with pytest.raises(InputError, match=r"cell A3 holds a formula .* recalculate"):
            load(path, "zero-sum")


def test_repeated_cells_are_counted_before_they_are_expanded(tmp_path):
    with zipfile.ZipFile(WORKBOOKS / "stray.ods") as source:
        parts = {name: source.read(name) for name in source.namelist()}
    assert b'rows-repeated="59997"' in parts["content.xml"]
    parts["content.xml"] = parts["content.xml"].replace(b'"59997"', b'"999999997"')
    with zipfile.ZipFile(tmp_path / "g.ods", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match="reaches row 1,000,000,000"):
        load(tmp_path / "g.ods", "zero-sum")


def test_matches_in_a_workbook(tmp_path):
    path = workbook(tmp_path, Log=[["a", "b", "won by"], ["ash", "elm", "elm"]])
    assert load(path, "matches") == [Game.zero_sum([[0, -0.5], [0.5, 0]])]


def test_an_encrypted_workbook_is_called_so(tmp_path):
    # Excel wraps an encrypted workbook in the container of the older format.
    content = (WORKBOOKS / "rates.xls").read_bytes()
    stream, package = (name.encode("utf-16-le") for name in ("Workbook", "EncryptedPackage"))
    wrapped = content.replace(stream.ljust(len(package), b"\0"), package)
    with zipfile.ZipFile(tmp_path / "g.ods", "w") as archive:
        archive.writestr("content.xml", b"\x8f\x01")
        archive.writestr("META-INF/manifest.xml", "<manifest:encryption-data/>")
    for path in (saved(tmp_path, "g.xlsx", wrapped), tmp_path / "g.ods"):
        with pytest.raises(InputError, match="is encrypted"):
            load(path)


def test_inspection_leaves_the_warning_filters_of_other_threads_alone(monkeypatch):
    load(WORKBOOKS / "formulas.xlsx")
    with monkeypatch.context() as patch:
        patch.delattr(warnings, "catch_warnings")
        assert load(WORKBOOKS / "formulas.xlsx") == [Game.zero_sum(A)]


def test_each_sheet_of_results_is_a_game_with_its_own_notes(tmp_path):
    played = [["a", "b", "won by", "odds"], ["ash", "elm", "elm", "#N/A"]]
    path = workbook(tmp_path, Spring=[*played, ["ash", "elm"]], Autumn=played)
    with pytest.warns(match="no result"):
        games = load(path, "matches", columns="a,b,won by")
    assert [(game.name, len(game.notes)) for game in games] == [("Spring", 1), ("Autumn", 0)]
    rates = [[None, "ash", "elm"], ["ash", None, 0.75], ["elm", 0.25]]
    games = load(workbook(tmp_path, Spring=rates, Autumn=rates), "win-rates")
    assert games == [Game.zero_sum([[0, 0.25], [-0.25, 0]])] * 2
