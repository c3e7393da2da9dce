"""Nash averages, against cases solved by hand and against cvxpy."""

import cvxpy
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.stats import norm

from classify import Game, InputError, nash_average

CYCLE = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])
TIED = arrays(
    int,
    array_shapes(min_dims=2, max_dims=2, max_side=6),
    elements=st.integers(-1, 2),
    fill=st.nothing(),
)


def tournament(matrix):
    upper = np.triu(matrix[: min(matrix.shape), : min(matrix.shape)], 1)
    return upper - upper.T


def by_cvxpy(matrix):
    x = cvxpy.Variable(len(matrix), nonneg=True)
    value = cvxpy.Problem(cvxpy.Maximize(cvxpy.min(x @ matrix)), [sum(x) == 1]).solve("HIGHS")
    optimal = [sum(x) == 1, x @ matrix >= value - 1e-7]
    cvxpy.Problem(cvxpy.Maximize(sum(cvxpy.entr(x))), optimal).solve("CLARABEL")
    return x.value, value


def test_a_weighted_cycle_and_an_agent_that_loses_to_it():
    matrix = [[0, 1, -2, 1], [-1, 0, 3, 1], [2, -3, 0, -2], [-1, -1, 2, 0]]
    table = nash_average(Game.zero_sum(matrix, labels=["wxyz", "wxyz"]))
    assert list(table) == ["weight", "payoff"] and list(table.index) == list("wxyz")
    assert table.weight.tolist() == pytest.approx([1 / 2, 1 / 3, 1 / 6, 0])
    assert table.payoff.tolist() == [0, 0, 0, -0.5]


def test_entropy_is_greatest_at_the_edge_of_the_equilibria():
    # The first two are level. The third keeps the second to at most a quarter.
    table = nash_average(Game.zero_sum([[0, 0, 1], [0, 0, -3], [-1, 3, 0]]))
    assert table.weight.tolist() == pytest.approx([3 / 4, 1 / 4, 0])


@pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
@given(TIED, st.booleans())
def test_games_with_ties_agree_with_cvxpy(matrix, square):
    matrix = np.unique(np.unique(matrix, axis=0), axis=1)
    if square:
        matrix = tournament(matrix)
        kept = np.unique(matrix, axis=0, return_index=True)[1]
        matrix = matrix[np.ix_(kept, kept)]
    table = nash_average(Game.zero_sum(matrix))
    (x, value), (y, _) = by_cvxpy(matrix), by_cvxpy(-matrix.T)
    assert table.weight.tolist() == pytest.approx([*x, *y][: len(table)], abs=1e-3)
    assert table.payoff.iloc[: len(x)].max() == pytest.approx(value)


@given(TIED, st.integers(0, 5))
def test_a_copy_splits_a_weight_and_changes_nothing_else(matrix, agent):
    matrix = tournament(matrix)
    order = [*range(len(matrix)), agent % len(matrix)]
    before = nash_average(Game.zero_sum(matrix))
    after = nash_average(Game.zero_sum(matrix[np.ix_(order, order)]))
    twins = (matrix == matrix[order[-1]]).all(axis=1)
    share = np.where(twins, twins.sum() / (twins.sum() + 1), 1)
    assert after.weight.tolist() == pytest.approx((before.weight * share).iloc[order].tolist())
    assert after.payoff.tolist() == pytest.approx(before.payoff.iloc[order].tolist())


@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e200, 0), (0.1, 0.5), (1, 10**15)])
def test_units_do_not_matter(scale, offset):
    table = nash_average(Game.symmetric(CYCLE * scale + offset))
    assert table.weight.tolist() == pytest.approx([1 / 3] * 3)


def test_agents_against_tasks_are_rated_on_both_sides():
    table = nash_average(Game.zero_sum([[3, 0, 4], [0, 1, 4]], labels=["ab", "xyz"]))
    assert table.loc[1].weight.to_dict() == pytest.approx({"a": 1 / 4, "b": 3 / 4})
    assert table.loc[2].payoff.to_dict() == {"x": -0.75, "y": -0.75, "z": -4}


def test_the_support_share_of_two_agents_is_a_normal_tail():
    lead = np.array([[0, 0.1], [-0.1, 0]])
    game = Game(lead, -lead, stderr=0.1)
    table = nash_average(game, draws=600)
    assert table.support_share.tolist() == pytest.approx([norm.cdf(1), norm.sf(1)], abs=0.04)
    assert (table.weight_low.tolist(), table.weight_high.tolist()) == ([0, 0], [1, 1])
    assert nash_average(game, draws=9).equals(nash_average(game, draws=9))


def test_intervals_follow_the_errors():
    # A weight is one lead over the sum of all three, so its error is √6/9 of theirs.
    table = nash_average(Game(CYCLE, -CYCLE, stderr=0.01), draws=600)
    width = 2 * 1.96 * 0.01 * 6**0.5 / 9
    assert (table.weight_high - table.weight_low).tolist() == pytest.approx([width] * 3, rel=0.12)


@pytest.mark.parametrize("game", [Game.symmetric([[3, 0], [5, 1]]), np.zeros((3, 2, 2, 2))])
def test_other_games_are_refused(game):
    with pytest.raises(InputError, match="Nash average"):
        nash_average(game)
