"""Payoff grids in text and workbooks, as people save them."""

import pytest
from formats_support import LABELS, A, B, exactly, heard, payoffs, saved

from classify import ClassifyWarning, Game, InputError, OptionError, load

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*read as Windows-1252")

CLEAN = ",Left,Centre,Right\nUp,1.5,-2.25,1200\nCafé,0.125,4,-6.5\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "named corner": "strategy" + CLEAN,
    "no corner": CLEAN[1:],
    "semicolons": SEMICOLONS,
    "declared": "sep=;\n" + SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs under a numbered title": "Table 2\n" + CLEAN.replace(",", "\t"),
    "tabs and commas": SEMICOLONS.replace(";", "\t"),
    "blanks": CLEAN.replace(",", "   "),
    "markdown": "".join(f"| {line.replace(',', ' | ')} |\n" for line in CLEAN.split()).replace(
        "\n", "\n|---|---|---|---|\n", 1
    ),
    "fenced": f"```csv\n{CLEAN}```\n",
    "titles": "Payoffs for 2024,,,\nYear,2024\n,,,\n" + CLEAN,
    "notes": CLEAN + "\nSource: our lab\n",
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,\n"),
    "empty columns": "".join(f",,{line},,\n" for line in CLEAN.split()),
    "players' names": ",,Player 2,,\n,,Left,Centre,Right\nPlayer 1,Up,1.5,-2.25,1200\n"
    ",Café,0.125,4,-6.5\n",
    "spaces": CLEAN.replace(",", " ,\u00a0 "),
    "minus": CLEAN.replace("-", "−"),
    "fractions": CLEAN.replace("0.125", "1/8").replace("-2.25", "-2 1/4"),
    "percentages": CLEAN.replace("0.125", "12.5%").replace("1.5", "150 %"),
    "currency": CLEAN.replace("-6.5", "-$6.50").replace("1200", "1.2E+03"),
}


def read(folder, content, kind="zero-sum"):
    (game,) = load(saved(folder, "g.csv", content), kind)
    return game


@pytest.mark.parametrize("form", SAVED)
def test_a_saved_table_equals_the_clean_one(tmp_path, form):
    game = read(tmp_path, SAVED[form])
    assert (game, game.labels) == (Game.zero_sum(A), LABELS)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_labels_survive_each_encoding(tmp_path, encoding):
    assert read(tmp_path, SEMICOLONS.replace("\n", "\r\n").encode(encoding)).labels == LABELS


@pytest.mark.parametrize(
    ("cell", "delimiter"),
    [('"{}, {}"', ","), ("({}, {})", ","), ("({},{})", ","), ("{}, {}", "\t"), ("{};{}", ",")],
)
def test_pairs(tmp_path, cell, delimiter):
    rows = [
        [cell.format(*pair) for pair in zip(*row, strict=True)] for row in zip(A, B, strict=True)
    ]
    bare = "\n".join(map(delimiter.join, rows))
    assert read(tmp_path, bare, None) == Game(A, B)
    rows = [["", *LABELS[1]], *([name, *row] for name, row in zip(LABELS[0], rows, strict=True))]
    game = read(tmp_path, "\n".join(map(delimiter.join, rows)), None)
    assert (game, game.labels) == (Game(A, B), LABELS)


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "header",
    [
        ",Left,Left,Centre,Centre,Right,Right",
        "Table 2\n\nStrategy,Left,,Centre,,Right,",
        ",Left,,Centre,,Right,\n,u1,u2,u1,u2,u1,u2",
        ",Left,Left,Centre,Centre,Right,Right\n,Ann,Bob,Ann,Bob,Ann,Bob",
    ],
)
def test_two_columns_an_outcome(tmp_path, header, delimiter):
    rows = [
        ",".join([label, *map(",".join, zip(first, second, strict=True))])
        for label, first, second in zip(LABELS[0], A, B, strict=True)
    ]
    content = "\n".join([header, *rows]).replace(",", delimiter)
    with pytest.warns(ClassifyWarning, match="two columns under 'Left'"):
        game = read(tmp_path, content, None)
    assert (game, game.labels) == (Game(A, B), LABELS)
    with pytest.raises(InputError, match="with no --as"):
        read(tmp_path, content, "zero-sum")


@pytest.mark.parametrize("labels", [("NA", "007", "1"), ("1", "2", "3"), ("10", "5", "0.5")])
def test_labels_that_look_like_values(tmp_path, labels):
    rows = [f"{label},{3 * i},{3 * i + 1},{3 * i + 2}" for i, label in enumerate(labels)]
    game = read(tmp_path, "\n".join([",".join(["", *labels]), *rows]), "symmetric")
    assert game == Game.symmetric([[0, 1, 2], [3, 4, 5], [6, 7, 8]])
    assert game.labels == (labels, labels)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('"3,3","0,5"\n"5,0","1,1"', "ambiguous: it may be two payoffs"),
        ("1.200;3\n4;5", "may part thousands"),
        ("1.5;2,5\n4;5", "use one mark throughout"),
        (",10,20\n5,1,2\n15,3,4", "may be labels or payoffs"),
        ("id,L,R\n1,5,6\n2,7,8", "may be labels or payoffs"),
        ("id,L,R\n007,5,6\n010,7,8\n003,1,1", "may be labels or payoffs"),
        (",L,R\nU,1,5,2,5\nD,3,5,4,5", "needs quotes or brackets"),
        (",L,R\nU,,\nD,5,1", "line 2: expected payoffs under the header"),
        (",L,R\nU,lost,won\nD,5,1", "line 2: expected payoffs under the header"),
        (",L,R\n,u1,u2\nU,3,3\nD,5,1", "one line of labels"),
        ("deck,L,R\n,-,-\nU,3,3\nD,5,1", "one line of labels"),
        ("game,s2,u1,u2\npd,l,3,3\npd,r,5,1", "a long table has the columns"),
        (",L,R,L,R\nU,3,0,3,5\nD,5,1,0,1", "If B stands beside A"),
        ("A,L,R,,B,L,R\nU,3,0,,U,3,5\nD,5,1,,D,0,1", "If B stands beside A"),
        (",L,R\nU,3,0\nU,3,5\nD,5,1\nD,0,1", "the labels repeat"),
        (",L,R\nU,3,0\n,3,5\nD,5,1\n,0,1", "the labels repeat"),
        (",Low,,High,\n,1,2,3,4\nU,5,6,7,8", "the labels repeat"),
        (",L,L,R,R\nU,NA,NA,NA,NA\nD,5,0,1,1", "expected payoffs under the header"),
        (",L,,C,,R,\nU,1,NaN,3,4,5,6\nD,1,2,3,4,5,6", "the labels repeat"),
        (",1,,2,\n,5,6,7,8", "the rows differ in length"),
        ("U,3\nM,1,2\nD,3,4", "the rows differ in length"),
        ("1,2,3\n4,5", "line 2 ends at cell 2"),
        ("1,2\n3,NaN", "line 2, column 2: 'NaN' is not a finite number"),
        ("1,,3\n4,5,6", "line 1, column 2: the payoff is missing"),
        ("1O,2\n3,4", "line 1, column 1: '1O' is not a number"),
        (CLEAN + "Total,1,2,3", "looks like a summary"),
        ('"1, 2",3\n"4, 5","6, 7"', "line 1, column 2: expected two payoffs"),
        (",a,b,c\na,,1,2\nb,0,,3\nc,-1,0,", "do not all sum to one constant"),
        ("1," * 5000 + "1\n", "the limit is 5,000"),
        ("price,L,R\n10,1,2\n25,7,3\n60,0,4", "first column.* may be labels or payoffs"),
        ("seed,L,R\n71,1,2\n25,7,3", "first column.* may be labels or payoffs"),
        ("0,1\n0.5,0.7\n0.2,0.1", "first row.* may be labels or payoffs"),
        ("0,1,2\n1,5,6\n2,7,4", "may be labels or payoffs"),
        ("bid,L,R\nU,x,y\nD,5,1", "If line 1 is a title"),
        ("3,000,2,500", "'000' may be a payoff, or the end of a number"),
        ("5,2\n3,4\n\n7,6\n7,8", "--as stacked.*delete the blank line"),
        ("1,4,5\n3,2,5\n4,6,10", "the sums, or the means"),
        ("0,60,25\n30,0,50\n70,45,0", "--as win-rates. For payoffs"),
        (",b,c,a\na,.6,.3,0\nb,0,.55,.4\nc,.45,0,.7", "--as win-rates. For payoffs"),
        ("0,6,3\n4,0,7\n7,3,0", "--as win-rates. For payoffs"),
        ("5/5,6/4\n4/6,5/5", "a fraction, or the two sides' shares"),
        (",a,b\na,,14-6\nb,6-14,", "use --as win-counts"),
        (",a,b\na,,60% (20)\nb,40% (20),", "use --as win-rates"),
        ("", "is empty"),
    ],
)
def test_doubt_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "kind", "first", "message"),
    [
        ("1,5;2,5\n3,5;4,5", "zero-sum", [[1.5, 2.5], [3.5, 4.5]], "as one number"),
        ("1 1/2,2 1/4", "zero-sum", [[1.5, 2.25]], "as one number"),
        ('"3,3","0,5"\n"5,0","1,1"', None, [[3, 0], [5, 1]], "as two payoffs"),
        (",a,b\na,-,70%\nb,30%,-", "symmetric", [[0.5, 0.7], [0.3, 0.5]], "took it to be 0.5"),
        (",3,1\n-3,,2\n-1,-2,", "symmetric", [[0, 3, 1], [-3, 0, 2], [-1, -2, 0]], "to be 0,"),
    ],
)
def test_an_assumption_is_told(tmp_path, content, kind, first, message):
    (game,), warnings = heard(saved(tmp_path, "g.csv", content), kind)
    assert payoffs(game)[0] == exactly(first)
    assert len(warnings) == 1 and message in warnings[0] and message in game.notes[0]


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("s1,s2,s3\n1,5,9\n2,6,7\n4,0,3", "zero-sum"),
        ("low,mid,high\n1,5,9\n2,6,7\n4,0,3", "symmetric"),
        ("labels,low,mid,high\n10,1,5,9\n20,2,6,7\n30,4,0,3", "zero-sum"),
    ],
)
def test_numbers_that_can_only_be_payoffs_are_read_without_a_word(tmp_path, content, kind):
    assert payoffs(read(tmp_path, content, kind))[0] == [[1, 5, 9], [2, 6, 7], [4, 0, 3]]


def test_text_that_is_a_matrix_or_lrsnash_input_is_refused(tmp_path):
    path = saved(tmp_path, "g.txt", "2 2\n1 2\n3 4\n5 6\n7 8\n")
    assert load(path) == [Game([[1, 2], [3, 4]], [[5, 6], [7, 8]])]
    with pytest.raises(InputError, match=r"one matrix, or .* lrsnash"):
        load(path, "zero-sum")


def test_each_kind_of_lone_matrix(tmp_path):
    with pytest.raises(InputError, match=r"--as zero-sum, symmetric, potential or stacked.*--with"):
        read(tmp_path, CLEAN, None)
    assert read(tmp_path, CLEAN, "Potential") == Game(A, A)
    with pytest.raises(InputError, match="needs a square matrix"):
        read(tmp_path, CLEAN, "symmetric")
    with pytest.raises(OptionError, match="--as must be one of"):
        read(tmp_path, CLEAN, "zero")
    upper, lower = ("".join(",".join(row) + "\n" for row in table) for table in (A, B))
    for content in (upper + lower, f"{upper}\n{lower}", f"A\n{upper}\nB\n{lower}"):
        assert read(tmp_path, content, "stacked") == Game(A, B)


def test_columns_follow_their_labels(tmp_path):
    assert read(tmp_path, ",B,A\na,2,1\nb,4,3", "symmetric") == Game.symmetric([[1, 2], [3, 4]])
    first = saved(tmp_path, "a.csv", CLEAN)
    second = saved(tmp_path, "b.csv", ",right,LEFT,Centre\nCafe\u0301,2.75,9,11\nUp,-3,7,0.1\n")
    assert load(first, second=second) == [Game(A, B)]
    with pytest.raises(InputError, match="need the same labels"):
        load(first, second=saved(tmp_path, "b.csv", CLEAN.replace("Up", "Top")))
    with pytest.raises(InputError, match=r"B's file .*b\.csv: line 2, column 2"):
        load(first, second=saved(tmp_path, "b.csv", CLEAN.replace("1.5", "nan")))
    with pytest.raises(OptionError, match="not both"):
        load(first, "zero-sum", second=second)
