"""Files of many games: NumPy arrays, long tables, folders, and what `generate` writes."""

import os
import random
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from formats_support import FLOATS, A, B, exactly, heard, payoffs, saved

from classify import ClassifyWarning, Game, InputError, OptionError, generate, load
from classify.games.stack import Stack, Unreadable
from classify.readers.loading import find_files, read_entries
from classify.readers.writing import write_generated

pytestmark = pytest.mark.filterwarnings("error")

GAMES = np.random.default_rng(0).standard_normal((23, 2, 3, 4))
LONG = "game,s1,s2,u1,u2\npd,C,l,1.5,2\npd,C,r,3,1/3\npd,Dé,l,5,6\npd,Dé,r,7,-8\n"
LONG_GAME = Game([[1.5, 3], [5, 7]], [[2, "1/3"], [6, -8]])


@pytest.fixture(params=[0, 2**19], ids=["small", "large"])
def long_file(request, tmp_path):
    """Saves a long table. Large files take another parser, and blank lines make one large."""
    return lambda content: saved(tmp_path, "g.csv", content + "\n" * request.param)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda x: x.astype(">f4")])
def test_stacks_of_arrays(tmp_path, layout):
    games = np.arange(9 * 2 * 300 * 200).reshape(9, 2, 300, 200) % 251
    np.save(tmp_path / "bare.npy", layout(games))
    np.savez(tmp_path / "games.npz", games=layout(games), seed=1)
    np.savez_compressed(tmp_path / "ab.npz", B=layout(games[:, 1]), A=layout(games[:, 0]))
    for path in tmp_path.iterdir():
        stacks = list(read_entries(path))
        assert [stack.position for stack in stacks] == [0, 4, 8]
        assert np.array_equal(np.concatenate([stack.payoffs for stack in stacks]), games)


def test_single_arrays(tmp_path):
    np.save(tmp_path / "bare.npy", FLOATS)
    np.savez(tmp_path / "payoffs.npz", payoffs=np.asfortranarray(FLOATS))
    np.savez(tmp_path / "ab.npz", A=FLOATS[0], B=FLOATS[1].astype(np.float32))
    assert load(tmp_path) == [Game(A, B)] * 3
    with pytest.raises(InputError, match="one game, or two lone matrices"):
        load(tmp_path / "bare.npy", "zero-sum")


def test_dtypes_keep_their_numbers(tmp_path):
    path, big = tmp_path / "g.npz", np.full((3, 1, 2), 2**64 - 1, np.uint64)
    np.savez(path, A=big)
    assert payoffs(load(path, "zero-sum")[2])[1] == [[1 - 2**64] * 2]
    np.savez(path, A=np.full((3, 1, 2), -128, np.int8))
    assert payoffs(load(path, "zero-sum")[2])[1] == [[128, 128]]
    np.savez(path, A=np.full((3, 1, 2), 0.1, np.float32), B=big)
    assert payoffs(load(path)[1]) == exactly([[["0.1"] * 2], [[2**64 - 1] * 2]])


def test_stacks_of_lone_matrices(tmp_path):
    first, second = GAMES[:, 0, :, :3], GAMES[:, 1, :, :3]
    np.save(a := tmp_path / "a.npy", first)
    np.save(b := tmp_path / "b.npy", second)
    np.save(both := tmp_path / "both.npy", np.concatenate([first, second], axis=1))
    assert load(a, "symmetric") == [Game(matrix, matrix.T) for matrix in first]
    assert load(a, second=b) == load(both, "stacked") == list(map(Game, first, second))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"x": np.zeros((3, 2, 4, 4))}, "could be one game of 3 players or 3 games"),
        ({"A": np.array([[None]])}, "of type object"),
        ({"A": np.ones((2, 2), complex)}, "not real numbers"),
        ({"A": np.ones((3, 2, 2)), "B": np.ones((4, 2, 2))}, "but B is"),
        ({"x": FLOATS, "y": FLOATS}, "has the keys"),
        ({"games": FLOATS}, "does not fit.* payoffs one game"),
        ({"games": np.where(GAMES[7, 1, 2, 3] == GAMES, np.nan, GAMES)}, r"game 7: .*\[2, 3\]"),
    ],
)
def test_array_refusals(tmp_path, content, message):
    np.savez(tmp_path / "g.npz", **content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "g.npz")


def test_a_damaged_archive_is_noticed(tmp_path):
    np.savez(path := tmp_path / "g.npz", games=GAMES)
    content = bytearray(path.read_bytes())
    content[1000] ^= 1
    with pytest.raises(InputError, match="not a sound"):
        load(saved(tmp_path, "g.npz", bytes(content)))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_arrays_stream_in_bounded_memory(tmp_path, save):
    half = np.broadcast_to(1.0, (300_000, 5, 5))
    save(tmp_path / "g.npz", A=half, B=half)
    tracemalloc.start()
    try:
        count = sum(map(len, read_entries(tmp_path / "g.npz")))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        (tmp_path / "g.npz").unlink()
    assert count == len(half) and peak < half.nbytes / 2


@pytest.mark.parametrize(
    "content",
    [
        LONG,
        "Our games\n\n" + LONG.replace("game,s1", " Game , S1").replace("\npd", "\n\n pd "),
        LONG.replace(",", ";").replace(".", ","),
        LONG.replace(",", "\t").replace("-", "−").replace("1.5", "150%"),
        LONG.replace(",", " "),
        LONG.replace("Dé", "De\u0301", 1),
        LONG.replace("\npd", "\n").replace("u2\n", "u2\npd"),
        LONG.replace("\n", ",note\n"),
        LONG.replace("pd,Dé,l", "game,s1,s2,u1,u2\npd,Dé,l") + "Source: our lab\n",
        LONG + ",,,,\nSource: our lab,,,,\n",
    ],
)
def test_long_tables_as_people_save_them(long_file, content):
    (game,) = load(long_file(content))
    assert (game, game.name, game.labels) == (LONG_GAME, "pd", (("C", "Dé"), ("l", "r")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (LONG.replace("pd,C,r,3,1/3\n", ""), r"game 'pd': the profile \(C, r\) is missing"),
        (LONG + "pd,C,r,3,4\n", r"the profile \(C, r\) is repeated"),
        (LONG.replace("1.5", "inf"), r"u1 of the profile \(C, l\): 'inf' is not a finite"),
        (LONG.replace("1.5", "1,5"), "too many cells"),
        (LONG.replace("u2", "u2,note").replace("1/3", '1/3,"open'), "line 3: a quote is left open"),
        (LONG.replace("u2", "v"), "u2 is missing"),
    ],
)
def test_long_table_refusals(long_file, content, message):
    with pytest.raises(InputError, match=message):
        load(long_file(content))


def test_one_bad_game_of_a_long_table_stops_no_other(long_file):
    lines = LONG.partition("\n")[2]
    content = LONG + lines.replace("pd", "007").replace("7,-8", ",") + lines.replace("pd", "PD")
    content += lines.replace("pd", "last")
    (first, bad, *others), warnings = heard(long_file(content))
    assert [first, *others] == [LONG_GAME] * 3 and others[1].position == 3
    assert isinstance(bad, Unreadable) and (bad.name, bad.position) == ("007", 1)
    assert not warnings


def test_like_games_keep_their_own_orders_and_faults(long_file):
    lines = LONG.replace("1/3", "4").splitlines()[1:]
    games = {"": lines, "a": lines, "b": lines[::-1], "c": lines[:3], "d": lines[:3], "e": lines}
    content = "".join(f"{name}{line[2:]}\n" for name, own in games.items() for line in own)
    nameless, a, b, c, d, e = heard(long_file("game,s1,s2,u1,u2\n" + content))[0]
    assert a == e == Game(*b.payoffs[:, ::-1, ::-1]) and b.labels == (("Dé", "C"), ("r", "l"))
    assert "game column empty" in nameless.error and "missing" in c.error and "'d'" in d.error


def test_a_slip_in_a_name_does_not_part_a_game(long_file):
    with pytest.raises(InputError, match="'pd' and 'PD' may be two games, or two parts of one"):
        load(long_file(LONG.replace("pd,Dé", "PD,Dé")))


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
@pytest.mark.parametrize("shuffled", [False, True])
def test_long_tables_of_mixed_shapes_across_batches(tmp_path, suffix, shuffled):
    draw, games, lines = np.random.default_rng(1), {}, []
    for index in draw.permutation(40):
        games[name := f'a "{index}",\nb'] = draw.normal(size=(3, 2, 1 + index // 15, 3))
        for at in np.ndindex(games[name].shape[1:]):
            lines.append([name, *at, *games[name][:, *at]])
    if shuffled:
        random.Random(0).shuffle(lines)
    frame = pd.DataFrame(lines, columns=["game", "s1", "s2", "s3", "u1", "u2", "u3"])
    path = tmp_path / f"g{suffix}"
    if suffix == ".csv":
        frame.assign(filler="x" * 20_000).to_csv(path)
    else:
        path.mkdir()
        for start in range(0, len(frame), 31):
            frame[start : start + 31].to_parquet(path / f"part-{start}.parquet")
    found = load(path)
    assert [game.name for game in found] == list(frame.game.unique())
    assert all(game == Game(*games[game.name]) for game in found)
    assert any(isinstance(each, Stack) for each in read_entries(path))


def test_long_tables_are_exact(tmp_path, long_file):
    words = ["0.10000000000000001", "9007199254740993", "0.1", "1e-170"]
    lines = "".join(f"{index},1,1,{word},0\n" for index, word in enumerate(words))
    games = load(long_file("game,s1,s2,u1,u2\n" + lines))
    assert [payoffs(game)[0][0][0] for game in games] == exactly(words)
    columns = {"s1": [1], "s2": [1], "u1": np.float32([0.1]), "u2": [2**53 + 1]}
    pd.DataFrame(columns).to_parquet(tmp_path / "g.parquet")
    assert payoffs(load(tmp_path / "g.parquet")[0]) == exactly([[["0.1"]], [[2**53 + 1]]])


def test_decimal_commas_hold_to_the_end_of_a_long_table(tmp_path):
    words = ["0,5", *["7"] * 500, "1.200"]
    lines = "".join(
        f"{index}\t1\t1\t{word}\t0\t{'x' * 10_000}\n" for index, word in enumerate(words)
    )
    games = load(saved(tmp_path, "g.tsv", "game\ts1\ts2\tu1\tu2\tfiller\n" + lines))
    assert [game.payoffs[0, 0, 0] for game in games] == [0.5, *[7] * 500, 1200]


def test_a_folder_says_what_it_skipped(tmp_path):
    (tmp_path / "more").mkdir()
    games = [saved(tmp_path, "a.CSV", LONG), saved(tmp_path, "more/b.json", "[[[1]], [[2]]]")]
    others = {"README.txt": "2 games", "plot.png": "", "out.csv": "game_name,verdict", "x.py": ""}
    others |= {"proof.json": '{"format": "x", "proofs": []}', "setup.json": '{"depth": 3}'}
    others |= {"remarks.txt": "no numbers here"}
    for name, content in {**others, ".hidden.csv": ""}.items():
        saved(tmp_path, name, content)
    files, skipped = find_files([tmp_path])
    assert files == games and {path.name for path, _ in skipped} == set(others)
    with pytest.warns(ClassifyWarning, match="skipped"):
        assert [game.shape for game in load(tmp_path)] == [(2, 2), (1, 1)]
    with pytest.raises(OptionError, match="there is no file or folder"):
        load(tmp_path / "absent.csv")


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_a_pipe_can_be_read():
    source, sink = os.pipe()
    with open(source), open(sink, "wb") as writer:
        writer.write(LONG.encode())
        writer.close()
        assert load(f"/dev/fd/{source}") == [LONG_GAME]


def test_a_small_game_imports_nothing_heavy(tmp_path):
    saved(tmp_path, "g.json", '{"A": [[1]], "B": [[2]]}')
    saved(tmp_path, "g.nfg", 'NFG 1 R "" { "" "" } { 1 1 } 1 2')
    saved(tmp_path, "g.csv", ',L,R\nU,"1, 2","3, 4"')
    saved(tmp_path, "long.csv", LONG)
    script = (
        "import sys, classify; assert len(classify.load(sys.argv[1])) == 4;"
        "print(*{'pandas', 'pyarrow', 'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path]).strip() == b""


@pytest.mark.parametrize("suffix", [".npz", ".npy", ".json", ".jsonl", ".csv", ".parquet"])
def test_generated_games_read_back_exactly(tmp_path, suffix):
    for kind, shape in [("gaussian", (2, 3)), ("integer", (4, 1)), ("potential", (2, 3, 2))]:
        games, path = generate(kind, shape, count=30, seed=3), tmp_path / f"{kind}{suffix}"
        write_generated(games, path)
        assert load(path) == list(games)


@pytest.mark.parametrize("suffix", [".npz", ".npy", ".json", ".jsonl", ".csv", ".parquet"])
def test_generated_games_never_replace_a_users_file(tmp_path, suffix):
    own, games = saved(tmp_path, f"own{suffix}", LONG), generate("gaussian", (2, 3), count=5)
    with pytest.raises(OptionError, match="it exists"):
        write_generated(games, own)
    assert own.read_bytes() == LONG.encode()
    write_generated(games, path := tmp_path / f"g{suffix}")
    if suffix not in (".npy", ".csv"):
        games = generate("uniform", (3, 2), count=6)
    write_generated(games, path)
    assert load(path) == list(games)


def test_the_generate_command(tmp_path):
    def run(*words):
        command = [sys.executable, "-m", "classify", "generate", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    done = run(
        "integer", "--shape", "2x3", "--count", "7", "--seed", "5", "--low", "-4", "-o", "g.npz"
    )
    assert (done.returncode, done.stdout) == (0, "")
    expected = generate("integer", (2, 3), 7, 5, low=-4).payoffs()
    assert np.array_equal(np.load(tmp_path / "g.npz")["games"], expected)
    for words in (["-o", "g.xlsx"], ["-o", "g.npy", "--count", "3"], ["-o", "h.npz", "--low", "1"]):
        refused = run("gaussian", *words)
        assert refused.returncode == 2 and refused.stderr.startswith("error: ")
    assert os.listdir(tmp_path) == ["g.npz"]
