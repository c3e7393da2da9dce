"""Tables of results: win rates, and the totals, ratings and notes that come with them."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from formats_support import exactly, heard, payoffs, saved

from classify import ClassifyWarning, Game, InputError, load

pytestmark = pytest.mark.filterwarnings("error")

NAMES = ["ash", "elm", "oak", "Yew"]
CROSS = ",ash,elm,oak\nash,0,-1,2\nelm,1,0,-3\noak,-2,3,0\n"
CROSS_GAME = Game.zero_sum([[0, -1, 2], [1, 0, -3], [-2, 3, 0]])


def random_rates(draw):
    """The text of a table of win rates in a random style, and its exact A."""
    count, whole = draw.integers(2, 5), int(draw.choice([1, 100]))
    percent = whole == 1 and draw.random() < 0.4
    upper = np.triu(draw.integers(110, 890, (count, count)), 1)
    wins = (upper + np.tril(1000 - upper.T, -1)).astype(object) * Fraction(whole, 1000)
    cells = np.vectorize(lambda w: f"{float(w * 100):g}%" if percent else f"{float(w):g}")(wins)
    cells = cells.astype(object)
    half = draw.choice(["both", "upper", "lower"])
    if half != "both":
        below = np.tri(count, k=-1, dtype=bool)
        cells[below if half == "upper" else below.T] = draw.choice(["", "", "-", "NaN"])
    labelled = bool(draw.random() < 0.7 or (count == 2 and half != "both"))
    marks = ["", "NaN", "*", "X", "—", "0", f"{whole / 2:g}", *["self", "0.49"] * labelled]
    np.fill_diagonal(cells, draw.choice(marks))
    rows = cells.tolist()
    if labelled:
        top = [str(draw.choice(["", "deck"])), *NAMES[:count]]
        rows = [top, *([name, *row] for name, row in zip(NAMES, rows, strict=False))]
        rows = [["Season 3"], [], *rows] if draw.random() < 0.3 else rows
    delimiter = str(draw.choice([",", "\t", ";"]))
    lines = [delimiter.join(row) for row in rows]
    if labelled and draw.random() < 0.5:
        lines = [line.rstrip(delimiter) for line in lines]
    text = "\n".join(lines) + "\n"
    return text.replace(".", ",") if delimiter == ";" else text, ((wins - wins.T) / 2).tolist()


def test_win_rates_in_any_style(tmp_path):
    draw, wrong = np.random.default_rng(0), []
    for _ in range(300):
        content, expected = random_rates(draw)
        (game,), warnings = heard(saved(tmp_path, "g.csv", content), "win-rates")
        if warnings or not isinstance(game, Game) or payoffs(game)[0] != expected:
            wrong.append((content, warnings, getattr(game, "error", "misread")))
    assert wrong == []


def test_win_rates_from_arrays_frames_and_their_files(tmp_path):
    rates = np.array([[np.nan, 0.1, 0.7], [np.nan, 9, np.nan], [0.3, 2 / 3, np.inf]])
    sixth = Fraction("0.6666666666666666") - Fraction(1, 2)
    expected = Game.zero_sum([[0, "-0.4", "0.2"], ["0.4", 0, -sixth], ["-0.2", sixth, 0]])
    frame = pd.DataFrame(rates, NAMES[:3], NAMES[:3]).iloc[:, ::-1]
    listed = np.where(np.isfinite(rates), rates, None).tolist()
    for table in (rates, frame, frame.astype("Float64"), listed, np.ma.masked_invalid(rates)):
        assert Game.from_win_rates(table) == expected
    assert Game.from_win_rates(frame).labels == (("ash", "elm", "oak"),) * 2
    np.save(tmp_path / "one.npy", rates)
    np.save(tmp_path / "three.npy", [rates] * 3)
    saved(tmp_path, "g.json", json.dumps(listed))
    frame.to_csv(tmp_path / "g.csv")
    saved(tmp_path, "h.csv", ",c,b,a\na,.7,.1\nb,.3333333333333334\nc")
    assert load(tmp_path, "win-rates") == [expected] * 7


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b,c\na,,.6,\nb,.4,,.5\nc,,.5,", "1 of the 3 pairs never met.*'a' and 'c'"),
        (",a,b,c\na,0,.6,0\nb,.4,0,.5\nc,0,.5,0", "never met, among them 'a' and 'c'"),
        (",a,b\na,,14\nb,6,", "--as win-counts. If they are win rates"),
        (",a,b,c\na,,6,3\nb,,,5.5\nc,,,", "out of 10 or out of 100"),
        (",a,b,c\na,,.6,30\nb,.4,,55\nc,70,45,", "0.6 of 'a' against 'b'.*another is 70"),
        (",a,b\na,,60%\nb,40,", "'40' has no % sign"),
        (",a,b\na,,.6\nb,.6,", "the same both ways"),
        (",a,b\na,,14/6\nb,6/14,", "a fraction, or the two sides' shares"),
        (",a,b,c\na,,40/60,30/70\nb,,,45/55\nc,,,", "a fraction, or the two sides' shares"),
        (",a,b\na,,60% (20)\nb,40%,", "line 3, column 2 is not written like"),
        (CROSS, "but that of 'ash' against 'elm' is -1"),
        (",a,b,c\na,.6,.3\nb,.4,.55\nc,.7,.45", "a cell for the diagonal"),
        ("  a b c\na .6 .3\nb .4 .55\nc .7 .45", "needs a square matrix"),
        (".4\n.7,.45", "whether this triangle includes the diagonal"),
        (",ash,elm,oak\nash,,.6,.3\nelm,,,.55", "but for the column 'oak'"),
        ("1,2,3\n4,5,6", "needs a square matrix"),
    ],
)
def test_doubtful_win_rates_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(saved(tmp_path, "g.csv", content), "win-rates")


@pytest.mark.parametrize(
    ("content", "kind", "first", "message"),
    [
        ("0,.6,.3\n0,0,.55\n0,0,0", "win-rates", [0, 0.1, -0.2], "zeros that fill one triangle"),
        (",a,b\na,,.6\nb,.3,", "win-rates", [0, 0.15], "sum to 0.9, not 1"),
        ("*,67,56\n34,*,13\n45,88,*", "symmetric", ["50.5", 67, 56], "to be 50.5"),
        ("*,67,56\n33,*,13\n45,88,*", "symmetric", [50, 67, 56], "to be 50,"),
        (f"nan,{1 / 3},.1\n{1 - 1 / 3},nan,.2\n.9,.8,nan", "symmetric", [0.5, 1 / 3, 0.1], "0.5"),
    ],
)
def test_an_assumption_about_results_is_told(tmp_path, content, kind, first, message):
    (game,), warnings = heard(saved(tmp_path, "g.csv", content), kind)
    assert payoffs(game)[0][0] == exactly(first)
    assert len(warnings) == 1 and message in warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b,c\na,,.667,.286\nb,.343,,.563\nc,.714,.437,", "1.01 at line 2.*--as win-rates"),
        (",a,b,c\na,,.6,.3\nb,,,.55\nc,,,", "only one triangle.*--as win-rates"),
        (",a,b,c\na\nb,.4\nc,.7,.45", "only one triangle.*--as win-rates"),
        (".5\n.4,.5\n.7,.45,.5", "a triangle.*--as win-rates"),
        (",a,b\na,,1-0\nb,0-1,", "'1-0' is not a number"),
        (",a,b,c\na,1,2,3\nb,4,5,6\nsea,7,8,0", "the row 'sea'"),
    ],
)
def test_a_symmetric_table_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(saved(tmp_path, "g.csv", content), "symmetric")


def cross_frame():
    return pd.DataFrame(CROSS_GAME.payoffs[0], NAMES[:3], NAMES[:3])


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("turned", [False, True])
def test_a_rating_is_no_strategy(tmp_path, place, turned):
    frame = cross_frame().T if turned else cross_frame()
    frame.insert(place, "Elo", [1500, 1410, 1620])
    path = saved(tmp_path, "g.csv", (frame.T if turned else frame).to_csv())
    with pytest.warns(ClassifyWarning, match=f"left out the {'row' if turned else 'column'} 'Elo'"):
        assert load(path, "symmetric") == [CROSS_GAME]
    with pytest.raises(InputError, match="'Elo'"):
        load(path, "zero-sum")


@pytest.mark.parametrize("summary", ["sum", "mean"])
@pytest.mark.parametrize("rows", [["ash", "elm", "oak"], ["up", "mid", "down"]])
@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_sums_and_means_are_refused_in_any_language(tmp_path, summary, rows, order):
    frame = pd.DataFrame([[5, 1, 2], [3, 8, 0], [1, 1, 9]], rows, NAMES[:3], dtype=float)
    frame["合計"] = frame.agg(summary, axis=1)
    one_side = frame.round(2).iloc[order, order]
    frame.loc["合計"] = frame.agg(summary)
    for table in (one_side, frame.round(2).iloc[order, order]):
        with pytest.raises(InputError, match="合計"):
            load(saved(tmp_path, "g.csv", table.to_csv()), "zero-sum")
    with pytest.raises(InputError, match="合計"):
        Game.zero_sum(frame)


@pytest.mark.parametrize("top", ["s1,s2,s3", "0,1,2", "A,B,C", "bid 5,bid 10,bid 15"])
def test_a_series_of_labels_may_be_longer_for_one_player(tmp_path, top):
    first, second, _ = top.split(",")
    path = saved(tmp_path, "g.csv", f"labels,{top}\n{first},1,2,3\n{second},2,4,6\n")
    assert load(path, "zero-sum") == [Game.zero_sum([[1, 2, 3], [2, 4, 6]])]


@pytest.mark.parametrize(
    ("content", "left_out"),
    [
        ("ash,elm,oak,\n0,-1,2,ash\n1,0,-3,elm\n-2,3,0,oak", 0),
        ("0,-1,2,ash\n1,0,-3,elm\n-2,3,0,oak", 0),
        ("by,ash,elm,oak,name\nAl,0,-1,2,ash\nBo,1,0,-3,elm\nCy,-2,3,0,oak", 1),
        (",by,ash,elm,oak\nash,Al,0,-1,2\nelm,Al,1,0,-3\noak,,-2,3,0", 1),
        (",ash,elm,oak\nash,0,-1,2,old build\nelm,1,0,-3\noak,-2,3,0", 1),
        (",L,C,R,Notes\nash,0,-1,2\nelm,1,0,-3,rerun\noak,-2,3,0", 1),
        (",ash,elm,oak,Notes\nash,0,-1,2\nelm,1,0,-3\noak,-2,3,0", 1),
        ("#,name,ash,elm,oak,Pts\n1,ash,0,-1,2,1½\n2,elm,1,0,-3,1\n3,oak,-2,3,0,½", 1),
    ],
)
def test_labels_and_notes_in_any_column(tmp_path, content, left_out):
    (game,), warnings = heard(saved(tmp_path, "g.csv", content), "symmetric")
    assert game == CROSS_GAME and game.labels[0] == ("ash", "elm", "oak")
    assert len(warnings) == left_out


def test_a_fault_is_placed_in_the_files_own_columns(tmp_path):
    path = saved(tmp_path, "g.csv", "ash,elm,name\n0,1,ash\n1O,0,elm")
    with pytest.raises(InputError, match="line 3, column 1: '1O'"):
        load(path, "symmetric")


def test_frames_are_matched_by_label():
    frame = cross_frame()
    turned = frame.iloc[:, [2, 0, 1]]
    assert Game.symmetric(turned) == Game(frame, -turned.iloc[::-1]) == CROSS_GAME
    assert Game(frame, -frame.to_numpy()) == Game(frame, pd.DataFrame(-frame.to_numpy()))
    assert Game.symmetric(frame.reset_index(drop=True)).labels[0] == tuple(frame.columns)
    assert Game.zero_sum(turned).labels == (("ash", "elm", "oak"), ("oak", "ash", "elm"))
    with pytest.raises(InputError, match="same labels"):
        Game(frame, frame.rename(columns={"oak": "yew"}))


@pytest.mark.parametrize(
    ("columns", "readable"),
    [
        (["X3.Oak", "Red.Ash", "Old.Elm"], True),
        (["3_oak", "red_ash", "old_elm"], True),
        (["Oak", "Ash", "Elm"], False),
        (["3O", "RA", "OE"], False),
    ],
)
def test_respelt_columns_in_another_order_are_never_taken_by_position(tmp_path, columns, readable):
    table = CROSS_GAME.payoffs[0][:, [2, 0, 1]]
    frame = pd.DataFrame(table, ["Red Ash", "Old Elm", "3 Oak"], columns)
    path = saved(tmp_path, "g.csv", frame.to_csv())
    if readable:
        assert load(path, "symmetric") == [Game.symmetric(frame)] == [CROSS_GAME]
        return
    with pytest.raises(InputError, match="different places"):
        load(path, "symmetric")
    assert Game.symmetric(frame.iloc[:, [1, 2, 0]]) == CROSS_GAME


def test_a_stack_of_win_rates_is_not_taken_for_payoffs(tmp_path):
    np.save(tmp_path / "g.npy", [[[0, 0.6], [0.4, 0]]] * 3)
    with pytest.raises(InputError, match="--as win-rates"):
        load(tmp_path / "g.npy", "symmetric")
