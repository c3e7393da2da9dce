"""`as_game`, against the real libraries where they are installed."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from formats_support import LABELS, A, B, exactly, payoffs

from classify import Game, GraphicalGame, InputError, as_game, load

TWO = np.random.default_rng(0).permutation(12).reshape(2, 2, 3)
THREE = np.random.default_rng(0).permutation(72).reshape(3, 2, 3, 4)
both = pytest.mark.parametrize("tensors", [TWO, THREE], ids=["2x3", "2x3x4"])


@both
def test_arrays_and_lists(tensors):
    assert (
        as_game(tensors) == as_game(tensors.tolist()) == as_game(tuple(tensors)) == Game(*tensors)
    )


def test_dataframes_are_aligned_by_label():
    first, second = (pd.DataFrame(table, *map(list, LABELS)).astype(float) for table in (A, B))
    game = as_game((first, second.iloc[::-1, [2, 0, 1]].astype(np.float32)))
    assert (payoffs(game), game.labels) == (exactly([A, B]), LABELS)
    with pytest.raises(InputError, match="same labels"):
        as_game((first.iloc[:, :2], second.iloc[:, :2].T))
    with pytest.raises(InputError, match="lone matrix"):
        as_game(first)


@pytest.mark.parametrize(
    "other", [TWO[0], TWO[0].tolist(), "g.nfg", None, {}, [], [1, 2], np.array(1), (TWO[0], None)]
)
def test_what_is_no_game_is_refused(other):
    with pytest.raises(InputError):
        as_game(other)


def test_nashpy():
    nashpy = pytest.importorskip("nashpy")
    assert as_game(nashpy.Game(*TWO)) == Game(*TWO)
    assert as_game(nashpy.Game(TWO[0])) == Game(TWO[0], -TWO[0])


@both
def test_quantecon(tensors):
    theory = pytest.importorskip("quantecon.game_theory")
    game = theory.NormalFormGame(tensors.shape[1:])
    for at in np.ndindex(tensors.shape[1:]):
        game[at] = tensors[:, *at]
    assert as_game(game) == Game(*tensors)


def test_quantecon_polymatrix():
    theory = pytest.importorskip("quantecon.game_theory")
    draw, counts = np.random.default_rng(1), (2, 3, 4)
    pairs = [(i, k) for i in range(3) for k in range(3) if i != k]
    theirs = theory.PolymatrixGame(
        {(i, k): draw.integers(9, size=(counts[i], counts[k])) for i, k in pairs}
    )
    ours, normal_form = as_game(theirs), theirs.to_nfg()
    assert isinstance(ours, GraphicalGame) and ours.shape == counts
    for at in np.ndindex(counts):
        totals = np.zeros(3)
        for (i, k), edge in ours.edges.items():
            totals[[i, k]] += edge.payoffs[:, at[i], at[k]]
        assert totals.tolist() == list(normal_form[at])


@both
def test_pygambit(tensors, tmp_path):
    pygambit = pytest.importorskip("pygambit")
    thirds = tensors.astype(object) * Fraction(1, 3)
    theirs = getattr(pygambit, "StrategicGame", pygambit.Game).from_arrays(*thirds, title="thirds")
    ours = as_game(theirs)
    assert (payoffs(ours), ours.name) == (thirds.tolist(), "thirds")
    (tmp_path / "g.nfg").write_text(theirs.to_nfg())
    (read,) = load(tmp_path / "g.nfg")
    assert (read, read.labels) == (ours, ours.labels)


def test_open_spiel():
    pyspiel = pytest.importorskip("pyspiel")
    matrix = pyspiel.create_matrix_game("g", "Ours", *map(list, LABELS), *TWO.tolist())
    game = as_game(matrix)
    assert (game, game.labels, game.name) == (Game(*TWO), LABELS, "Ours")
    assert as_game(pyspiel.create_tensor_game(list(THREE.astype(float)))) == Game(*THREE)
    assert as_game(pyspiel.load_game("matching_pennies_3p")).shape == (2, 2, 2)
    for name in ("kuhn_poker", "oshi_zumo"):
        with pytest.raises(InputError, match="not a one-shot"):
            as_game(pyspiel.load_game(name))
    with pytest.raises(InputError, match="cannot make a game of a State"):
        as_game(matrix.new_initial_state())


def test_cells_are_never_taken_for_a_pair_of_matrices():
    cells, dilemma = [[(3, 3), (0, 5)], [(5, 0), (1, 1)]], Game.symmetric([[3, 0], [5, 1]])
    for table in (cells, cells * 2):
        with pytest.raises(InputError, match=r"Game\.from_cells"):
            as_game(table)
    assert as_game(np.array(cells).tolist()) == as_game(np.array(cells)) == Game(*cells)
    frame = pd.DataFrame(cells, ["C", "D"], ["c", "d"])
    assert Game.from_cells(cells) == Game.from_cells(frame) == dilemma
    assert Game.from_cells(frame).labels == (("C", "D"), ("c", "d"))
    assert Game.from_cells(np.moveaxis(THREE, 0, -1)) == Game(*THREE)
    with pytest.raises(InputError, match="one payoff a player"):
        Game.from_cells(THREE)
