"""Results as leagues, arenas and engines record them, held against a plain count."""

import itertools
import json
import warnings
from collections import Counter
from fractions import Fraction
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formats_support import heard, padded, payoffs, saved
from hypothesis import given, settings
from hypothesis import strategies as st

from classify import Game, InputError, OptionError, load, local_game

pytestmark = pytest.mark.filterwarnings("ignore::classify.ClassifyWarning")

NAMES = ["Ash Vale", "Elm", "Oak, FC", "Yew"]
PAIRS = list(itertools.combinations(NAMES, 2))
GOALS = st.integers(0, 12)
MATCH = st.tuples(st.sampled_from([*PAIRS, *(pair[::-1] for pair in PAIRS)]), GOALS, GOALS)
# Every pair meets at least once.
SEASONS = st.lists(MATCH, max_size=12).map(
    lambda more: [
        (*pair, x, y) for pair, x, y in [*more, (PAIRS[0], 0, 1), *((pair, 1, 0) for pair in PAIRS)]
    ]
)


def counted(season):
    """Each ordered pair's share of the points, less a half."""
    points, met = Counter(), Counter()
    for home, away, x, y in season:
        met.update([(home, away), (away, home)])
        points[home, away] += Fraction(int(np.sign(x - y)), 2)
        points[away, home] += Fraction(int(np.sign(y - x)), 2)
    return {pair: points[pair] / met[pair] for pair in met}


def by_pair(game):
    names, table = game.labels[0], payoffs(game)[0]
    assert game == Game.zero_sum(table)
    return {
        (names[i], names[k]): table[i][k] for i, k in itertools.permutations(range(len(names)), 2)
    }


def pick(x, y, win, tie, loss):
    return win if x > y else tie if x == y else loss


# The headings after the two sides, a line's cells, and `scores`.
FORMS = {
    "points": (["hg", "ag"], lambda h, a, x, y: [x / 2, y / 2], None),
    "flags": (["home won", "away won"], lambda h, a, x, y: [x > y, y > x], None),
    "dash": (["ft"], lambda h, a, x, y: [f"{x}–{y}"], None),
    "colon": (["ft"], lambda h, a, x, y: [f"{x} : {y}"], None),
    "loser": (["losing team"], lambda h, a, x, y: [pick(x, y, a, "tie", h)], None),
    "losing side": (["loser"], lambda h, a, x, y: [pick(x, y, "away", "tie", "home")], None),
    "letters": (["ftr"], lambda h, a, x, y: [pick(x, y, *"HDA")], "H=1,D=0.5,A=0"),
    "toto": (["tip"], lambda h, a, x, y: [pick(x, y, 1, 0, 2)], {1: 1, 0: 0.5, 2: 0}),
    "reversed": (["r"], lambda h, a, x, y: [pick(x, y, *"LDW")], {"L": 1, "D": "1/2", "W": 0}),
}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=6)
@given(season=SEASONS)
def test_each_form_of_result_in_each_format(tmp_path_factory, form, season):
    headings, cells, scores = FORMS[form]
    columns, folder = ["home", "away", *headings], tmp_path_factory.mktemp("log")
    lines = [[*match[:2], *cells(*match)] for match in season]
    lines.insert(1, ["Elm", "Newcomer", *[None] * len(headings)])
    frame = pd.DataFrame(lines, columns=columns).iloc[:, ::-1]
    frame.to_csv(folder / "a.csv")
    frame.to_csv(folder / "b.csv", sep=";", decimal=",", index=False)
    frame.to_parquet(folder / "c.parquet")
    frame.to_json(folder / "d.json", orient="records", indent=1)
    frame.to_json(folder / "e.jsonl", orient="records", lines=True)
    games = load(folder, "matches", columns=columns, scores=scores)
    for game in [*games, Game.from_matches(frame, columns, scores=scores)]:
        assert by_pair(game) == counted(season)
        assert game.notes == ("left out 1 match that has no result",)
    assert len(games) == 5


@settings(max_examples=10)
@given(season=SEASONS)
def test_counts_and_rates_give_the_game_and_errors_of_their_matches(tmp_path_factory, season):
    folder = tmp_path_factory.mktemp("counts")
    season = [match for match in season if match[2] != match[3]]
    log = pd.DataFrame([pick(x, y, (h, a), None, (a, h)) for h, a, x, y in season])
    expected = Game.from_matches(log, [0, 1])
    assert by_pair(expected) == counted(season)
    names = list(expected.labels[0])
    wins = pd.crosstab(log[0], log[1]).reindex(index=names, columns=names).fillna(0).astype(int)
    wins.iloc[:, ::-1].to_csv(folder / "a.csv")
    wins.where(wins > 0).to_csv(folder / "b.csv", sep="\t")
    records = wins.astype(str) + "-" + wins.T.astype(str)
    records.to_csv(folder / "c.csv")
    records.where(~np.tri(4, dtype=bool)).to_excel(folder / "d.xlsx")
    np.save(folder / "e.npy", wins.to_numpy())
    games = load(folder, "win-counts")
    # One pair a line, and half of each pair's matches on each of two lines.
    lines = [[a, b, wins[b][a], 0] for a in names for b in names if a != b]
    pd.DataFrame(lines, columns=list("abxy")).to_csv(folder / "f.csv")
    for game in games + load(folder / "f.csv", "win-counts", columns="a,b,x,y"):
        assert game == expected and game.stderr == pytest.approx(expected.stderr)
    cells = wins.astype(str) + "/" + (wins + wins.T).astype(str)
    cells = cells.map(
        lambda cell: "" if cell == "0/0" else f"{float(Fraction(cell))} ({cell.split('/')[1]})"
    )
    cells.to_csv(folder / "g.csv")
    cells.stack().rename_axis(["a", "b"]).rename("rate").to_csv(folder / "h.csv")
    rated = load(folder / "g.csv", "win-rates")
    for game in rated + load(folder / "h.csv", "win-rates", columns="a,b,rate"):
        assert game.payoffs == pytest.approx(expected.payoffs)
        assert game.stderr == pytest.approx(expected.stderr)


def test_lines_add_up_across_the_pieces_of_a_large_file(tmp_path):
    draw = np.random.default_rng(0)
    season = [
        (*draw.permutation(NAMES[: 2 + n // 70])[:2], *draw.integers(3, size=2)) for n in range(210)
    ]
    content = pd.DataFrame(season, columns=list("abxy")).to_csv(index=False) + "Elm,Yew,,\n"
    (game,) = load(
        saved(tmp_path, "g.csv", padded(content, 9 * 2**20)), "matches", columns="a,b,x,y"
    )
    assert by_pair(game) == counted(season) and game.labels[0][2:] == ("Oak, FC", "Yew")


@pytest.mark.parametrize(
    ("content", "share"),
    [
        (",a,b\na,-,5-1-2\nb,1-5-2,-", "1/4"),
        (",a,b\na,-,5-2-1\nb,1-2-5,-", "1/4"),
        ("-,5-1-2\n1-5-2,-", "1/4"),
        ("Head to head\n\nteam;A;E\nAsh Vale;x;5:1\nElm Park;1:5;x", "1/3"),
        (",4-4-2,4-3-3\n4-4-2,,5-1\n4-3-3,1-5,", "1/3"),
        (",a,b\na,,3½\nb,2.5,", "1/12"),
    ],
)
def test_tables_of_wins_as_people_type_them(tmp_path, content, share):
    (game,) = load(saved(tmp_path, "g.csv", content), "win-counts")
    assert payoffs(game)[0] == [[0, Fraction(share)], [-Fraction(share), 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",a,b\na,,2-1\nb,0-0,", "disagree with the opposite cell"),
        (",a,b\na,,5-3-2\nb,,", "second or third"),
        (",a,b\na,,.6\nb,.4,", "not a count of wins.*--as win-rates"),
        (",a,b\na,,14/7\nb,7/14,", "may be a fraction"),
        (",a,b,c\na,,1,2\nb,,,3\nc,,,", "the losses are unknown"),
        (",a,b\na,,2-1\nb,1,", "not written like the other cells"),
        (",a,b\na,,#REF!\nb,1,", "'#REF!' is not a number"),
        ("a,b,x,y\nash,elm,1,2\nelm,oak,3,4", "the columns a,b,x,y.*--columns"),
    ],
)
def test_doubtful_counts_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        load(saved(tmp_path, "g.csv", content), "win-counts")


@pytest.mark.parametrize(
    "header",
    [
        "a,b,winner",
        "a,b,b_won",
        "team1,team2,score2",
        "home,away,neutral",
        "home,away,awayWin",
        "player_0,player_1,result",
        "a,b,lost",
    ],
)
def test_zeros_and_ones_need_a_heading_that_makes_them_the_first_sides_score(tmp_path, header):
    path = saved(tmp_path, "g.csv", f"{header}\nash,elm,1\nash,elm,0\nelm,ash,0\nash,elm,1")
    with pytest.raises(InputError, match=r"--scores 1=\?,0=\?"):
        load(path, "matches")
    assert load(path, "matches", scores="0=1,1=0")[0].payoffs[0, 0, 1] == -0.25
    path.write_text(path.read_text().replace(header, "team_a,team_b,a_won"))
    assert load(path, "matches")[0].payoffs[0, 0, 1] == 0.25


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("w,loser\nash,elm", "loser,w", "'loser' wins"),
        ("loser,winner,score\nash,elm,6-4", None, "'loser' wins"),
        ("a,b,x,y\nash,elm,1,", "a,b,x,y", "expected a number under 'y'"),
        ("a,b,x,y\nash,elm,1,2", "a,x,b,y", "expected a number under 'b'"),
        ("a;b;x;y\nash;elm;1.200;950", "a,b,x,y", "may part thousands"),
        ("a,b,away_result\nash,ash,tie", "a,b,away_result", "no result between two different"),
        ("home,away,away_result\nash,elm,W", "home,away,away_result", "need not be the score"),
        ("home,away,r\nash,elm,0-1", "home,away", "do not say who won"),
        ("a,b,x,y\nash,elm,180/5,170/2", "a,b,x,y", "found '180/5'"),
        ("a,b,x,y\nash,elm,2,1\nelm,ash,-1,-1", "a,b,x,y", "a match that was not played"),
        ("a,b,r\nash,elm,2:1\nelm,ash,15:30", "a,b,r", "--scores 15:30=,"),
        ("black,white,r\nash,elm,1-0", "black,white,r", r"--scores 1-0=\?"),
        ("black,white,r\nash,elm,W", "black,white,r", r"--scores W=\?"),
        ("left,right,r\nash,elm,L", "left,right,r", r"--scores L=\?"),
    ],
)
def test_columns_that_cannot_mean_what_was_said(tmp_path, content, columns, message):
    with pytest.raises(InputError, match=message):
        load(
            saved(tmp_path, "g.csv", content + "\nash,elm,1-0" * (not columns)),
            "matches",
            columns=columns,
        )


@pytest.mark.parametrize(
    ("kind", "wrong", "right"),
    [
        ("matches", "home,away,away_goals,home_goals", "home,away,home_goals,away_goals"),
        ("matches", "a,b,place_a,place_b", "a,b,place_b,place_a"),
        ("win-counts", "a,b,losses,wins", "a,b,wins,losses"),
        ("win-counts", "a,b,wins,games", "a,b,a_wins,a_losses"),
        ("win-counts", "a,b,wins,draws,losses", "a,b,wins,losses,draws"),
        ("win-counts", "a,b,W,D,L", "a,b,W,L,D"),
        ("win-rates", "deck,rival,rival_rate", "deck,rival,rate_vs_rival"),
    ],
)
def test_headings_must_not_contradict_their_places(tmp_path, kind, wrong, right):
    def read(columns):
        line = ",".join(["ash", "elm", "1", "0", "0"][: columns.count(",") + 1])
        return load(saved(tmp_path, "g.csv", f"{columns}\n{line}"), kind, columns=columns)[0]

    assert read(right).payoffs[0, 0, 1] == 0.5
    with pytest.raises(InputError, match="seem to be something else"):
        read(wrong)


@pytest.mark.parametrize(
    ("content", "scores"),
    [
        ("a,b,beaten_by\nash,elm,ash", None),
        ("a,b,won/lost\nash,elm,ash", None),
        ("a,b,rejected\nash,elm,elm", None),
        ("a,b,winner\n7,12,7.0\n12,7,\n12,7,7.0", None),
        ("a,b,winner\nash,elm,ash\nash,elm,no result", "no result="),
        ("a,b,score\nash,elm,2:1\nash,elm,15:30", "15:30="),
        ("a,b,score\nash,elm,31:28\nelm,ash,22:30", None),
    ],
)
def test_logs_in_which_the_first_player_always_won(tmp_path, content, scores):
    (game,) = load(saved(tmp_path, "g.csv", content), "matches", scores=scores)
    assert game.payoffs[0, 0, 1] == 0.5


def test_scores_replace_the_usual_meanings(tmp_path):
    lines = "a,b,r\nash,elm,W\nash,elm,OT\nash,elm,\nash,elm,void\nelm,ash,+1.0\n"
    path, scores = saved(tmp_path, "g.csv", lines), {"w": 1, "OT": "2/3", 1: 1, "void": None}
    (game,) = load(path, "matches", scores=scores)
    assert payoffs(game)[0][0][1] == Fraction(1, 18) and "2 matches" in game.notes[0]
    assert payoffs(load(path, "matches", scores=scores | {"": 1})[0])[0][0][1] == Fraction(1, 6)
    with pytest.raises(InputError, match=r"'W' of 'ash'.*--scores .*OT=1,.*W=\?"):
        load(path, "matches", scores="OT=1,void=,1=1")
    for faulty in ("W=3,D=1,L=0", "W", "W=1,W=0", {"W": 1 / 3}, 5, {}):
        with pytest.raises(OptionError, match="--scores"):
            load(path, "matches", scores=faulty)
    for options in ({"scores": "W=1"}, {"unmet": "drop"}):
        with pytest.raises(OptionError, match="needs --as matches"):
            load(path, "zero-sum", **options)


@pytest.mark.parametrize("results", [("ash", "elm", "tie"), ("2-1", "0-3", "1-1")])
def test_the_scores_that_a_refusal_asks_for_are_enough(results):
    log = pd.DataFrame([["ash", "elm", result] for result in [*results, "no result", "walkover"]])
    with pytest.raises(InputError, match=r"--scores 'no result=\?,walkover=\?'"):
        Game.from_matches(log)
    assert Game.from_matches(log, scores="no result=,walkover=1").payoffs[0, 0, 1] == 0.125


def test_points_follow_the_files_notation(tmp_path):
    path = saved(tmp_path, "g.csv", "a;b;x;y\nash;elm;1.200;950,5\n")
    assert load(path, "matches", columns="a,b,x,y")[0].payoffs[0, 0, 1] == 0.5


def test_names_that_differ_in_case_are_two_players_only_if_they_meet():
    log = pd.DataFrame([["C", "D", "C"], ["c", "d", "d"], ["c", "C", "c"]])
    assert by_pair(game := Game.from_matches(log))["c", "C"] == 0.5
    assert game.labels[0] == ("C", "D", "c") and "'D' and 'd' as one player" in game.notes[0]


def test_nested_json(tmp_path):
    matches = [
        {"team1": {"name": "ash"}, "team2": {"name": "elm"}},
        {"team1": {"name": "ash"}, "team2": {"name": "elm"}, "score": {"ft": [10, 9]}},
    ]
    path = saved(tmp_path, "g.json", json.dumps({"name": "League", "matches": matches}))
    columns = "team1.name,team2.name,score.ft.0,score.ft.1"
    assert load(path, "matches", columns=columns)[0].payoffs[0, 0, 1] == 0.5
    with pytest.raises(InputError, match=f"the columns {columns}"):
        load(path, "matches")
    profiles = [{"s1": "a", "s2": s2, "u1": 0.1, "u2": "1/3"} for s2 in "lr"]
    path = saved(tmp_path, "g.json", json.dumps(profiles))
    assert load(path) == [Game([[0.1] * 2], [["1/3"] * 2])]


def test_pgn_is_read_by_its_tags_alone(tmp_path):
    def game(white, black, result, moves):
        return f'[Result "{result}"]\n[White "{white}"] [Black "{black}"]\n\n{moves}\n\n'

    ann, bob = "Ash, Ann", 'Bob \\"Rook\\" Elm'
    games = [
        game(ann, bob, "1-0", '1. e4 {[%clk 0:03:00] compare\n[White "Nobody"]\n} e5 1-0'),
        game(bob, ann, "1/2-1/2", ""),
        game(bob, ann, "*", "1. d4 *"),
    ]
    (found,) = load(saved(tmp_path, "g.pgn", "".join(games)))
    assert by_pair(found)[ann, 'Bob "Rook" Elm'] == 0.25 and "1 match" in found.notes[0]
    with pytest.raises(InputError, match="lacks a side"):
        load(saved(tmp_path, "g.pgn", game(ann, "?", "1-0", "1-0")))


def test_one_entry_a_line(tmp_path):
    content = "game,row,col,x\np,b,b,4\np,b,a,1/3\np,a,a,1\np,a,b,2\nq,a,a,7\n"
    games = load(path := saved(tmp_path, "g.csv", content), "symmetric", columns="row,col,x")
    assert games == [Game.symmetric([[4, "1/3"], [2, 1]]), Game.symmetric([[7]])]
    assert [game.name for game in games] == ["p", "q"]
    with pytest.raises(InputError, match=r"\(a, b\) is missing"):
        load(
            saved(tmp_path, "h.csv", content.replace("p,a,b,2\n", "")),
            "zero-sum",
            columns="row,col,x",
        )
    with pytest.raises(InputError, match="'a' against 'a' has two win rates"):
        load(saved(tmp_path, "h.csv", content), "win-rates", columns="row,col,x")
    with pytest.raises(OptionError, match="give --as"):
        load(path, columns="row,col,x")


def log_of(pairs):
    return pd.DataFrame([[f"p{winner}", f"p{loser}"] for winner, loser in pairs])


def test_the_refusal_of_unmet_pairs_counts_them_and_names_both_cures():
    log = log_of([*itertools.combinations(range(4), 2), (4, 0), (4, 1)])
    with pytest.raises(InputError, match=r"2 of the 10 pairs.*3 of the 5.*drop.*ratings") as error:
        Game.from_matches(log, [0, 1])
    assert "tie" not in str(error.value).replace("ties", "")


@given(st.sets(st.sampled_from(list(itertools.combinations(range(7), 2))), min_size=1))
def test_drop_keeps_as_many_players_as_brute_force(pairs):
    game = Game.from_matches(log_of(pairs), [0, 1], unmet="drop")
    kept = sorted(int(name[1:]) for name in game.labels[0])
    groups = (group for size in range(8) for group in itertools.combinations(range(7), size))
    cliques = [group for group in groups if set(itertools.combinations(group, 2)) <= pairs]
    assert tuple(kept) in cliques and len(kept) == len(cliques[-1])
    assert all(by_pair(game)[f"p{a}", f"p{b}"] == 0.5 for a, b in itertools.combinations(kept, 2))
    for left in {player for pair in pairs for player in pair} - set(kept):
        assert f"'p{left}'" in game.notes[0]


def test_drop_takes_more_players_than_a_game_may_have():
    pairs = [*((n, n + 1) for n in range(6000)), *itertools.combinations(range(50, 55), 2)]
    game = Game.from_matches(log_of(pairs), [0, 1], unmet="drop")
    assert game.labels[0] == tuple(f"p{n}" for n in range(50, 55)) and "5,976 more" in game.notes[0]


def test_ratings_recover_a_bradley_terry_model(tmp_path):
    strength = np.array([1, 2, 4, 9, 3])
    met = [(0, 1), (1, 2), (2, 3), (3, 4), (0, 2)]
    lines = [f"p{i},p{k},{1000 * strength[i]},{1000 * strength[k]}\n" for i, k in met]
    path = saved(tmp_path, "g.csv", "a,b,x,y\n" + "".join(lines))
    (game,) = load(path, "win-counts", columns="a,b,x,y", unmet="ratings")
    true = strength[:, None] / (strength[:, None] + strength) - 0.5
    assert game.payoffs[0] == pytest.approx(true, abs=2e-4)
    assert by_pair(game)["p0", "p1"] == Fraction(-1, 6)
    assert game.stderr[0, 0, 4] > 50 * game.stderr[0, 0, 1]
    assert "filled 10 of the 20 entries" in game.notes[0] and "no cycles" in game.notes[0]
    rates = np.where(game.stderr[0] < 0.1, 100 * true + 50, np.nan)
    assert Game.from_win_rates(rates, unmet="ratings").payoffs[0] == pytest.approx(
        100 * true, abs=0.5
    )


def test_ratings_survive_a_player_who_never_won_but_not_two_leagues():
    game = Game.from_matches(log_of([(0, 1), (1, 2), (2, 3)] * 50), [0, 1], unmet="ratings")
    assert (np.triu(game.payoffs[0], 1) > 0.4).sum() == 6 and np.abs(game.payoffs).max() <= 0.5
    with pytest.raises(InputError, match="no chain of matches links 'p0' to 'p2'"):
        Game.from_matches(log_of([(0, 1), (2, 3)]), [0, 1], unmet="ratings")


def test_notes_belong_to_their_own_game_and_stay_with_it(tmp_path):
    gap, whole = ([[None, 0.6, rate], [None, None, 0.7], [None] * 3] for rate in (None, 0.2))
    path = saved(tmp_path, "g.json", json.dumps([{"A": whole}, {"A": gap}, {"A": whole}]))
    games, told = heard(path, "win-rates", unmet="ratings")
    assert [len(game.notes) for game in games] == [0, 1, 0] and len(told) == 1
    assert (
        games[1].rounded(2).notes == local_game(games[1], [[1, 0, 0]] * 2).notes == games[1].notes
    )
    with warnings.catch_warnings(action="error"), pytest.raises(Warning, match="left out"):
        Game.from_win_rates(gap, unmet="drop")


def test_the_example_season_has_a_cycle_at_the_top():
    path = Path(__file__).parents[2] / "data" / "season.log"
    (game,) = load(path, "matches", columns="home,away,home_goals,away_goals")
    shares, top = by_pair(game), ["Ashford", "Brookvale", "Cliffside"]
    assert shares == counted(pd.read_csv(path).dropna().iloc[:, 1:].to_numpy())
    assert all(shares[top[i - 1], top[i]] > 0 for i in range(3))
