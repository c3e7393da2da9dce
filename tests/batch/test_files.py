"""Result files hold the table of `certify_many`, and never replace an input."""

import os
import shutil
from pathlib import Path

import pytest
from batch_support import (
    DATA,
    PENNIES,
    assert_parquet_equals,
    read_rows,
    records,
    small_chunks,
    write_games,
)

import classify
from classify import Game, certify_many, certify_to

SUFFIXES = ["csv", "jsonl", "parquet"]


def varied_games():
    payoffs = classify.generate("gaussian", (2, 3), 80, correlation=-0.7).payoffs()
    names = ['a "b", c', "two\nlines", "NA", "007", "囚人; \\", "it's"]
    return [
        *(Game(*game, name=name) for game, name in zip(payoffs, names, strict=False)),
        None,
        payoffs[0] * 1e170,
        payoffs[1] * 1e-170,
        *payoffs,
    ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_keeps_every_digit_and_letter(tmp_path, suffix):
    games, path = varied_games(), tmp_path / f"out.{suffix}"
    with small_chunks(30):
        counts = certify_to(games, path, jobs=2)
    table = certify_many(games)
    assert read_rows(path) == records(table)
    assert counts == table.verdict.value_counts().to_dict() | {"error": 1}
    assert os.listdir(tmp_path) == [path.name]


@pytest.mark.parametrize("games", [[PENNIES], [None], classify.generate("uniform", "3x2", 3000)])
def test_parquet_keeps_the_dtypes(tmp_path, games):
    certify_to(games, tmp_path / "out.parquet")
    assert_parquet_equals(tmp_path / "out.parquet", certify_many(games))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_games_give_an_empty_table(tmp_path, suffix):
    certify_to([], tmp_path / f"out.{suffix}")
    assert read_rows(tmp_path / f"out.{suffix}") == []


def test_a_spreadsheet_runs_no_name(tmp_path):
    names = ["=1+1", "+1", "-1", "@A1", " =1", "\t=1", "\r=1", "'=1"]
    certify_to([Game(*PENNIES, name=name) for name in names], tmp_path / "out.csv")
    assert [row["game_name"] for row in read_rows(tmp_path / "out.csv")] == [f"'{n}" for n in names]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_name_that_is_not_unicode_stops_nothing(tmp_path, suffix):
    source = write_games(tmp_path / "in.jsonl", [("a\ud800", PENNIES)] * 2)
    certify_to(source, tmp_path / f"out.{suffix}", certificates=tmp_path / "proofs.jsonl")
    assert [row["game_name"][0] for row in read_rows(tmp_path / f"out.{suffix}")] == ["a", "a"]


def test_certificates_follow_the_decided_rows(tmp_path):
    undecided = classify.generate("gaussian", (2, 2, 2), 1)[0]
    games = [undecided, *varied_games()[3:12], *classify.generate("integer", (3, 2), 70)]
    options = {"regularizer": "log-barrier"}
    certify_to(games, tmp_path / "out.jsonl", certificates=tmp_path / "proofs.jsonl", **options)
    rows = read_rows(tmp_path / "out.jsonl")
    assert rows == records(certify_many(games, **options))
    pairs = zip(games, rows, strict=True)
    decided = [game for game, row in pairs if row["verdict"] not in (None, "undecided")]
    assert 20 < len(decided) < len(games) - 1
    lines = (tmp_path / "proofs.jsonl").read_text().splitlines()
    for line, game in zip(lines, decided, strict=True):
        assert classify.verify(line, classify.as_game(game))


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_only_an_empty_file_or_an_earlier_table_is_replaced(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    path.touch(0o600)
    for games in (1, 2):
        certify_to([PENNIES] * games, path)
        assert (len(read_rows(path)), path.stat().st_mode & 0o777) == (games, 0o600)
    path.write_text("a,b\n1,2\n")
    with pytest.raises(classify.OptionError, match="Choose another name"):
        certify_to([PENNIES], path)
    assert path.read_text() == "a,b\n1,2\n"


def test_a_file_that_is_yet_to_be_read_is_not_replaced(tmp_path):
    paths = [write_games(tmp_path / f"{name}.jsonl", [(name, PENNIES)]) for name in "ab"]
    for options in ({"path": paths[1]}, {"path": tmp_path / "out.csv", "certificates": paths[1]}):
        with pytest.raises(classify.OptionError, match="Choose another name"):
            certify_to((classify.load(path)[0] for path in paths), **options)
    assert classify.load(paths[1])[0].name == "b"


def test_a_file_that_appears_during_the_run_is_not_replaced(tmp_path):
    def games():
        yield from [PENNIES, None]
        if not moved.exists():
            path.write_text("mine")

    path, moved = tmp_path / "out.csv", tmp_path / "mine.csv"
    with pytest.raises(classify.OptionError, match="Choose another name"):
        certify_to(games(), path)
    assert path.rename(moved).read_text() == "mine"
    for others in ([None, PENNIES], [PENNIES, None, PENNIES]):
        with pytest.raises(classify.OptionError, match="other games"):
            certify_to(iter(others), path)
    assert certify_to(games(), path)["mwu-chaotic"] == len(read_rows(path)) - 1 == 1


@pytest.mark.parametrize("games", [[None, "text"], [], [[[[1] * 9] * 9] * 2]])
def test_a_run_without_an_answer_keeps_the_earlier_results(tmp_path, games):
    path, options = tmp_path / "out.csv", {"certificates": tmp_path / "c.jsonl", "delta": 0.2}
    certify_to([PENNIES], path, **options)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(classify.InputError, match="no game got an answer"):
        certify_to(games, path, **options)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_an_input_is_never_replaced(tmp_path):
    source = Path(shutil.copy(DATA / "demo-games.jsonl", tmp_path))
    (tmp_path / ".link.jsonl").symlink_to(source)
    for games, path, options in [
        (source, source, {}),
        (tmp_path, source, {}),
        (source, tmp_path / ".link.jsonl", {}),
        (source, tmp_path / "out.csv", {"certificates": source}),
        (DATA / "shapley.json", source, {"second": source}),
    ]:
        with pytest.raises(classify.OptionError, match="one of the inputs"):
            certify_to(games, path, **options)
    assert source.read_bytes() == (DATA / "demo-games.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("name", "proofs", "message"),
    [
        ("out.xlsx", None, "must end in .csv"),
        ("missing/out.csv", None, "no folder"),
        ("out.csv", "game.nfg", "must end in"),
        ("out.jsonl", "out.jsonl", "both"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(tmp_path, name, proofs, message):
    with pytest.raises(classify.OptionError, match=message):
        certify_to([PENNIES], tmp_path / name, certificates=proofs and tmp_path / proofs)
    assert os.listdir(tmp_path) == []
