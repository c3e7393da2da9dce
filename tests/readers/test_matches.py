"""Logs of matches, and long tables with their own column names."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from formats_support import heard, padded, payoffs, saved

from classify import Game, InputError, OptionError, load, resample

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*read as Windows-1252")

COLUMNS = ["white", "black", "result"]
# A loss, a tie and a win of the first side.
STYLES = {
    "names": lambda white, black: [black, "Draw", white],
    "columns": lambda white, black: ["black", "tie (bothbad)", "White"],
    "scores": lambda white, black: [0.0, 0.5, 1.0],
    "savetxt": lambda white, black: ["0.000e+00", "5.000e-01", "1E+00"],
    "halves": lambda white, black: ["0", "½", "1"],
    "chess": lambda white, black: ["0-1", "1/2-1/2", "1-0"],
    "letters": lambda white, black: ["L", "D", "W"],
}


def random_log(style, names=("oak", "ash", "Café", "elm"), count=300):
    """A log, and each ordered pair's scores."""
    draw, lines, scores = np.random.default_rng(3), [], {}
    for number in range(count):
        white, black = (names[index] for index in draw.integers(len(names), size=2))
        outcome = int(draw.choice(3, p=[0.3, 0.2, 0.5]))
        lines.append([number, white, black, STYLES[style](white, black)[outcome]])
        scores.setdefault((white, black), []).append(Fraction(outcome, 2))
        scores.setdefault((black, white), []).append(1 - Fraction(outcome, 2))
    return pd.DataFrame(lines, columns=["game", *COLUMNS]), scores


def check(game, frame, scores):
    names = list(dict.fromkeys(frame[COLUMNS[:2]].to_numpy().ravel()))
    assert game.labels == (tuple(map(str, names)),) * 2
    means = [[sum(scores[a, b]) / len(scores[a, b]) - Fraction(1, 2) for b in names] for a in names]
    assert game == Game.zero_sum(means)


@pytest.mark.parametrize("style", STYLES)
def test_a_log_gives_each_pairs_mean_score(tmp_path, style):
    frame, scores = random_log(style)
    check(Game.from_matches(frame, COLUMNS), frame, scores)
    frame.to_csv(tmp_path / "a.csv")
    frame.to_csv(tmp_path / "b.csv", sep=";", decimal=",", encoding="cp1252", index=False)
    frame.astype({"white": "category"}).to_parquet(tmp_path / "c.parquet")
    frame.to_json(tmp_path / "d.json", orient="records")
    frame.to_json(tmp_path / "e.jsonl", orient="records", lines=True)
    frame.to_excel(tmp_path / "f.xlsx")
    saved(tmp_path, "g.csv", padded(frame.to_csv(), 5 * 2**20))
    games = load(tmp_path, "matches", columns="White, black,result")
    assert len(games) == 7
    for game in games:
        check(game, frame, scores)


@pytest.mark.parametrize("style", ["names", "scores"])
def test_players_may_be_numbered(style):
    frame, scores = random_log(style, names=(0, 1, 2, 3))
    check(Game.from_matches(frame[COLUMNS]), frame, scores)


def test_standard_errors_are_those_of_the_mean_and_are_kept():
    frame, scores = random_log("scores", count=8000)
    game = Game.from_matches(frame, COLUMNS)
    for i, k in np.ndindex(game.shape):
        own = np.array(scores[game.labels[0][i], game.labels[0][k]], float)
        expected = 0 if i == k else own.std() / np.sqrt(len(own))
        assert game.stderr[:, i, k] == pytest.approx([expected] * 2, rel=0.005)
    for kept in (pickle.loads(pickle.dumps(game)), game.rounded(2)):
        assert np.array_equal(kept.stderr, game.stderr) and not kept.stderr.flags.writeable
    assert resample(game, draws=50) == resample(game, game.stderr, 50)
    assert Game(*game.payoffs).stderr is None
    with pytest.raises(OptionError, match="give stderr"):
        resample(Game(*game.payoffs))


def test_a_clean_sweep_is_not_certain():
    game = Game.from_matches(pd.DataFrame([["ash", "elm", 1]] * 2))
    assert game.payoffs[0, 0, 1] == 0.5 and game.stderr[0, 0, 1] > 0.25


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_resampling_keeps_a_constant_sum_that_floats_blurred(dtype):
    strength = np.random.default_rng(1).normal(size=(6, 6)).astype(dtype)
    game = Game.symmetric(1 / (1 + np.exp(strength.T - strength)))
    assert len(set(game.exact_payoffs.sum(axis=0).flat)) > 1
    assert resample(game, 0.02, 50)["mwu-chaotic"] == 1
    assert resample(game, 0.3, 50, keep_structure=False)["mwu-chaotic"] < 0.1


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("ash,elm,1\nelm,oak,0\nash,yew,1\nelm,yew,1", "2 of the 6 pairs.*3 of the 4 players"),
        ("ash,elm,1\nash,elm,2", r"'2' of 'ash' .*--scores 1=\?,2=\?,"),
        ("ash,elm,ash\nash,elm,0", "'0' of 'ash' .* is not written like the others"),
        ("ash,elm,2-1\nash,elm,19:45", "is not written like the others"),
        ("ash,elm,15:00", "is not understood"),
        ("ash,elm,\nelm,ash,NA", "no matches that have a result"),
        ("ash,elm,oak", "'oak' of 'ash' against 'elm'.* is not understood"),
        ("ash,elm,1\nash,elm,0,5", "line 3 has too many cells"),
        ("0,1,1\n1,0,1", "a player's name, or a score"),
        ("ash,,1\nash,elm,0", "lacks a side"),
        ("", "holds no matches"),
    ],
)
def test_a_faulty_log_is_refused(tmp_path, lines, message):
    with pytest.raises(InputError, match=message):
        load(saved(tmp_path, "g.csv", f"white,black,result\n{lines}"), "matches", columns=COLUMNS)


def test_a_log_as_people_type_it(tmp_path):
    content = "Club night\n\nwhite;black;result\nAsh;elm;1-0\n;;\nwhite;black;result\n"
    content += "elm; ash ;½–½\nash;elm;*\n\nSource: the club\n"
    (game,), warnings = heard(saved(tmp_path, "g.csv", content), "matches")
    assert payoffs(game)[0] == [[0, 0.25], [-0.25, 0]]
    assert (
        "1 match that has no result" in warnings[0]
        and "'Ash' and 'ash' as one player" in warnings[1]
    )


def test_a_first_match_is_never_taken_for_the_header(tmp_path):
    with pytest.raises(InputError, match="With --columns, name"):
        load(saved(tmp_path, "g.csv", "ash,elm,ash\nelm,ash,ash\nash,elm,tie"), "matches")


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("kind", [None, "zero-sum", "matches"])
def test_without_the_flags_a_log_is_refused_with_its_columns(tmp_path, style, kind):
    random_log(style, count=30)[0].to_csv(tmp_path / "g.csv", index=False)
    with pytest.raises(InputError, match=r"the columns game,white,black,result.*--columns"):
        load(tmp_path / "g.csv", kind)


TENSORS = np.random.default_rng(0).integers(-9, 99, (3, 2, 3, 2))
OWN = ["row", "col", "layer", "pay A", "pay B", "pay C"]


def own_table():
    lines = [[*at, *TENSORS[:, *at]] for at in np.ndindex(TENSORS.shape[1:])]
    return pd.DataFrame(lines, columns=OWN)


@pytest.mark.parametrize(
    "change", ["none", "index", "shuffled", "words", "payoffs first", "in turn"]
)
def test_a_long_table_with_its_own_names(tmp_path, change):
    frame = own_table()
    frame = frame.sample(frac=1, random_state=0) if change == "shuffled" else frame
    frame = frame[OWN[3:] + OWN[:3]] if change == "payoffs first" else frame
    frame = frame.iloc[:, [0, 3, 1, 4, 2, 5]] if change == "in turn" else frame
    if change == "words":
        frame[OWN[:3]] = frame[OWN[:3]].map(["hawk", "dove", "crow"].__getitem__)
    frame.to_csv(tmp_path / "g.csv", index=change == "index")
    frame.to_parquet(tmp_path / "g.parquet")
    assert load(tmp_path, columns=OWN) == [Game(*TENSORS)] * 2
    with pytest.raises(InputError, match=r"row,.*col,.*layer.*--columns"):
        load(tmp_path / "g.csv", "zero-sum")
    with pytest.raises(InputError, match=r"row,.*col,.*layer.*--columns"):
        load(tmp_path / "g.parquet")
    for name in ("g.csv", "g.parquet"):
        with pytest.raises(InputError, match=r"no column 'pay D'.*pay A"):
            load(tmp_path / name, columns=[*OWN[:5], "pay D"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("p,q,x,y\n1,1,3,1\n0,0,4,2\n0,1,5,7\n1,0,-1,0", "the columns p,q,x,y"),
        ("a,b,won\n1,2,1\n2,3,0\n3,1,0.5\n1,3,1", "the columns a,b,won"),
        ("ash,elm,1\nelm,oak,0.5\noak,ash,1\nelm,ash,0", "with no header"),
        ("0,0,3,3\n0,1,0,5\n1,0,5,0\n1,1,1,1", "s1,s2,u1,u2"),
    ],
)
def test_short_tables_are_recognised_too(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(saved(tmp_path, "g.csv", content), "zero-sum")


@pytest.mark.parametrize(
    ("kind", "columns"), [(None, "a,b,c"), ("matches", "a"), ("win-rates", "a,b,c,d"), (None, 4)]
)
def test_the_count_of_columns_is_checked(tmp_path, kind, columns):
    with pytest.raises(OptionError, match="--columns"):
        load(saved(tmp_path, "g.csv", ""), kind, columns=columns)


def test_parquet_in_half_precision_and_in_parts(tmp_path):
    frame = pd.concat([own_table().assign(game=name) for name in ("007", "a b")])
    frame[OWN[3:]] = (frame[OWN[3:]] / 10).astype(np.float16)
    frame.to_parquet(tmp_path / "by_game", partition_cols=["game"])
    frame.to_parquet(tmp_path / "by_row.parquet", partition_cols=["row", "col"])
    (tmp_path / "dask").mkdir()
    saved(tmp_path, "dask/_SUCCESS", "")
    for number, start in enumerate(range(0, 24, 2)):
        frame[start : start + 2].to_parquet(tmp_path / f"dask/part.{number}.parquet")
    games = load(tmp_path, columns=OWN)
    assert games == [Game(*TENSORS / 10)] * 6
    assert [game.name for game in games] == ["007", "a b"] * 3
    assert load(tmp_path / "by_game", columns=OWN) == games[:2]
