"""A row of `certify_many` is what `certify` says of that game, however the games arrive."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from batch_support import (
    COLUMNS,
    DATA,
    PENNIES,
    expected_row,
    records,
    sizes_asked,
    small_chunks,
    write_games,
)
from hypothesis import given
from hypothesis import strategies as st
from samples import FAMILIES, many_players

import classify
from classify import Game, certify_many
from classify.batch.questions import VerdictQuestion


def stack_of(family, shape, count, seed=0):
    random = np.random.default_rng(seed)
    return np.stack([family(random, shape) for _ in range(count)])


@pytest.mark.parametrize("family", FAMILIES)
def test_rows_of_an_array_equal_certify_to_the_bit(family):
    stack = stack_of(FAMILIES[family], (3, 2), 24)
    with small_chunks(17):
        table = certify_many(stack, jobs=2)
    assert records(table) == [expected_row(game, i) for i, game in enumerate(stack)]


@pytest.mark.parametrize(
    "options",
    [{}, {"delta": "1/7", "budget": 0}, {"regularizer": "tsallis:0.3"}, {"solver": "highs"}],
)
def test_a_mixed_list_keeps_its_order(options):
    random = np.random.default_rng(1)
    games = [
        *(FAMILIES["ties"](random, shape) for shape in [(2, 3), (3, 2), (1, 3)] * 4),
        Game([["1/3", 0], [0, 1]], [[0, 1], ["2/7", 0]], name="thirds"),
        Game(*many_players(random, (2, 3, 2)), name="three"),
        classify.GraphicalGame({(0, 1): PENNIES, (1, 2): PENNIES}),
        classify.GraphicalGame({(0, 1): PENNIES}),
        classify.GraphicalGame({(i, i + 1): PENNIES for i in range(13)}),
    ]
    games = [games[index] for index in random.permutation(len(games))]
    expected = [expected_row(game, index, **options) for index, game in enumerate(games)]
    assert records(certify_many(games, jobs=2, **options)) == expected
    assert records(certify_many(iter(games), jobs=1, **options)) == expected


def test_generated_games_are_the_same_for_any_jobs_and_cuts():
    games = classify.generate("gaussian", (4, 5), 6000, seed=3, correlation=-0.5)
    whole = certify_many(games.payoffs(), jobs=1)
    with small_chunks(1700):
        pd.testing.assert_frame_equal(certify_many(games, jobs=3), whole, check_exact=True)
    pd.testing.assert_frame_equal(certify_many(iter(games)), whole, check_exact=True)
    assert records(whole.iloc[[4321]]) == [expected_row(games[4321], 4321)]


@pytest.mark.parametrize("shape", [(39, 40), (2, 900)])
def test_large_games_are_shared_among_threads(shape):
    table = certify_many(classify.generate("potential", shape, count=3), jobs=2)
    assert table.verdict.tolist() == ["omwu-chaotic"] * 3


def test_dtypes_are_fixed():
    tables = [
        certify_many([]),
        certify_many(np.empty((0, 2, 3, 3))),
        certify_many(classify.generate("uniform", "2x2", 0)),
        certify_many([None]),
        certify_many(Game(*PENNIES, name="NA")),
    ]
    for table in tables:
        assert list(table) == COLUMNS
        assert table.dtypes.equals(tables[0].dtypes)
    dtypes = tables[0].dtypes
    assert list(dtypes["verdict"].categories) == list(classify.Verdict)
    assert list(dtypes["lp"].categories) == list(dtypes["domination"].categories) == ["mwu", "omwu"]
    assert [dtypes[n] for n in ["delta", "position", "fragile"]] == ["float64", "int64", "boolean"]
    assert dtypes["game_name"].storage == "pyarrow"


def test_the_table_can_be_edited():
    table = certify_many([PENNIES, None])
    table.loc[1, ["potential", "rate", "source"]] = [True, 2.0, "x"]
    assert table.fragile.isna().tolist() == [False, True]


@pytest.mark.parametrize("digits", [None, 3, 40])
def test_a_bad_game_keeps_its_place(digits):
    stack = stack_of(FAMILIES["ties"], (2, 3), 5).astype(float)
    stack[1, 0, 1, 2], stack[3, 1, 0, 0] = np.nan, 1e-310
    rows = records(certify_many(stack, digits=digits))
    assert [rows[i] for i in (0, 2, 4)] == [expected_row(stack[i], i) for i in (0, 2, 4)]
    assert rows[1]["error"].startswith("game 1: player 1's payoffs, entry [1, 2]")
    assert "out of range" in rows[3]["error"]
    known = {name for name, value in rows[3].items() if value is not None}
    assert known == {"game_shape", "position", "error"}


def test_a_masked_payoff_is_an_error_of_its_game():
    stack = np.ma.masked_array(np.array([PENNIES] * 3))
    stack[1, 0, 0, 0] = np.ma.masked
    assert certify_many(stack).error.notna().tolist() == [False, True, False]


def test_a_delta_too_large_is_an_error_of_that_game():
    large = Game.zero_sum(np.eye(4), name="large")
    rows = records(certify_many([large, PENNIES, "text"], delta=0.3))
    assert (rows[0]["game_name"], rows[0]["game_shape"]) == ("large", "4x4")
    assert "below 1/4" in rows[0]["error"]
    assert rows[1] == expected_row(PENNIES, 1, delta=0.3)
    assert rows[2]["error"].startswith("game 2: cannot make a game of a str")
    assert certify_many(np.ones((3, 2, 4, 4)), delta=0.3).error.notna().all()


def test_small_files_of_one_shape_are_answered_together(tmp_path):
    for index, game in enumerate(stack_of(FAMILIES["gaussian"], (2, 3), 20)):
        write_games(tmp_path / f"{index:02}.json", [(None, (game, game.mT)[index % 2].tolist())])
    with sizes_asked(VerdictQuestion) as sizes:
        table = certify_many(tmp_path, jobs=1)
    assert sizes == [10, 10]
    assert records(table) == [expected_row(game, 0) for game in classify.load(tmp_path)]


@pytest.mark.parametrize("copies", [1, 70])
def test_notes_and_estimates_reach_the_rows(copies):
    plain, noted = Game(*PENNIES, name="a"), Game(*PENNIES)
    noted.notes = ("two matches were left out",)
    games = [plain] * copies + [noted] * copies + [Game(*PENNIES, stderr=0.1)] * copies
    rows = records(certify_many(games, digits=3))
    assert rows[copies - 1] == expected_row(plain, copies - 1)
    assert {row["notes"] for row in rows[copies : 2 * copies]} == set(noted.notes)
    assert all("estimates" in row["notes"] for row in rows[2 * copies :])


def test_estimates_on_one_edge_of_a_graphical_game_reach_its_row():
    game = classify.GraphicalGame({(0, 1): PENNIES, (1, 2): Game(*PENNIES, stderr=0.1)})
    assert "estimates" in certify_many([game]).notes[0]


def test_a_mixed_folder_says_what_it_skipped(tmp_path):
    np.savez(tmp_path / "a.npz", games=stack_of(FAMILIES["ties"], (2, 3), 3))
    (tmp_path / "b.nfg").write_text('NFG 1 R "t" {"1" "2"} {2 2} 1 2 3')
    (tmp_path / "c.csv").write_text("1,2,0\n3,1,1\n")
    (tmp_path / "d.json").write_bytes((DATA / "congestion.json").read_bytes())
    (tmp_path / "e.docx").write_text("minutes")
    with pytest.warns(classify.ClassifyWarning, match="skipped .*e.docx"):
        table = certify_many(tmp_path, kind="zero-sum")
    assert table.position.tolist() == [0, 1, 2, 0, 0, 0]
    assert table.error.notna().tolist() == [False, False, False, True, False, False]
    assert table.game_shape.tolist()[-2:] == ["2x3", "2x2x2"]
    named = certify_many(iter(sorted(tmp_path.iterdir())[:4]), kind="zero-sum")
    pd.testing.assert_frame_equal(named, table)


def test_loaded_games_keep_their_place_in_their_file():
    games = classify.load(DATA / "demo-games.jsonl")[:4][::-1]
    assert certify_many(games).position.tolist() == [3, 2, 1, 0]


@given(st.integers(0, 12), st.integers(-(10**6), 10**6), st.sampled_from([-np.inf, 0, np.inf]))
def test_rounding_a_stack_is_exact_near_a_half(digits, whole, towards):
    half = (10 * whole + 5) / 10 ** (digits + 1)
    payoff = float(np.nextafter(half, towards) if towards else half)
    matrix = np.array([[payoff, 0], [0, 0]])
    # The one rectangle's second difference is the payoff, so θ shows how it was rounded.
    theta = certify_many(np.array([[matrix, -matrix]]), digits=digits).theta.fillna(0)[0]
    assert theta == pytest.approx(abs(round(Fraction(repr(payoff)), digits)), rel=1e-9, abs=0)


@pytest.mark.parametrize("digits", [1, 12, 15, 30])
def test_digits_equal_rounding_each_game(digits):
    stack = stack_of(FAMILIES["float-error"], (2, 3), 8)
    expected = [expected_row(Game(*game).rounded(digits), i) for i, game in enumerate(stack)]
    assert records(certify_many(stack, digits=digits)) == expected
    assert records(certify_many(list(stack), digits=digits)) == expected


@pytest.mark.parametrize(
    ("games", "options", "message"),
    [
        (5, {}, "iterable of games"),
        ({"a": PENNIES}, {}, "got a dict"),
        (pd.DataFrame({"a": [1]}), {}, "got a DataFrame"),
        (np.ones((2, 3, 3)), {}, "count, players"),
        ("no-such-file.nfg", {}, "no file or folder"),
        ([DATA, PENNIES], {}, "all paths or all games"),
        ([PENNIES], {"kind": "zero-sum"}, "not files"),
        ([], {"jobs": 0}, "jobs"),
        ([], {"digits": -1}, "digits"),
        ([], {"delta": 2}, "delta"),
        ([], {"scheduler": 8786}, "scheduler"),
    ],
)
def test_a_wrong_call_is_refused(games, options, message):
    with pytest.raises(classify.InputError, match=message):
        certify_many(games, **options)
