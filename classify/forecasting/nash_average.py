"""Nash averaging (Balduzzi, Tuyls, Pérolat and Graepel, 2018): which agents matter.

Everything here is computed in floats, and proves nothing.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from classify.errors import ClassifyError, InputError, whole_number
from classify.games.decomposition import require_bimatrix
from classify.games.game import Game
from classify.games.numbers import Array, Floats
from classify.readers.adapters import as_game
from classify.verdict.lp import minimize_with_highs

if TYPE_CHECKING:
    from pandas import DataFrame

DEFAULT_DRAWS = 1000
# Payoffs that differ by less than this share of their range count as equal.
_TIE = 1e-9
# The solver's own tolerance can give a strategy less weight than this.
_LEAST_WEIGHT = 1e-6


def nash_average(game: Any, *, draws: int = DEFAULT_DRAWS, seed: int = 0) -> "DataFrame":
    """Rate the agents of a tournament by its maximum-entropy equilibrium.

    An agent that is listed twice counts once, and its copies share its weight. So copying an agent
    changes nothing for the others.

    Parameters
    ----------
    game : anything that `as_game` takes
        A game of two players whose payoffs add up to a constant.
    draws : int
        If the payoffs are estimates, how many tables to draw from their standard errors.
    seed : int
        The seed of those draws.

    Returns
    -------
    pandas.DataFrame
        Each agent's ``weight`` in the equilibrium, and its ``payoff`` against it. With standard
        errors, ``weight_low`` and ``weight_high`` span the central 95% of the draws, and
        ``support_share`` is the share of draws in which the agent has any weight.
        A symmetric game is indexed by label. Any other has rows for both players, indexed by
        player (1 or 2) and label. ``attrs["notes"]`` repeats the game's notes.

    Examples
    --------
    >>> wins = [[0, 1, -1, -1], [-1, 0, 1, 1], [1, -1, 0, 0], [1, -1, 0, 0]]
    >>> nash_average(Game.zero_sum(wins)).weight.round(3).tolist()
    [0.333, 0.333, 0.167, 0.167]
    """
    import pandas as pd

    game = require_bimatrix(as_game(game), "a Nash average")
    found = pd.DataFrame(
        nash_columns(game, whole_number("draws", draws), whole_number("the seed", seed))
    )
    table = found.set_index([key for key in ("player", "label") if key in found])
    table.attrs["notes"] = game.notes
    return table


def nash_columns(game: Game, draws: int, seed: int = 0) -> dict[str, Any]:
    """The table as plain columns, so that an explanation need not wait for pandas to load."""
    matrix, unit = _zero_sum_matrix(game)
    names = game.labels or [[str(k + 1) for k in range(count)] for count in game.shape]
    symmetric = bool(names[0] == names[1] and np.ptp(matrix + matrix.T) <= _TIE)
    x, y = _equilibrium(matrix)
    payoffs = np.concatenate([game.payoffs[0] @ y, x @ game.payoffs[1]])
    columns: dict[str, Any] = {
        "label": [*names[0], *names[1]],
        "weight": np.concatenate([x, y]),
        # Without the rounding, float error would rank agents that are level.
        "payoff": np.round(payoffs, 11 - round(np.log10(unit))) + 0,
    }
    if game.stderr is not None and draws:
        weights = _drawn_weights(matrix, game.stderr.max(axis=0) / unit, symmetric, draws, seed)
        columns["weight_low"], columns["weight_high"] = np.quantile(weights, [0.025, 0.975], axis=0)
        columns["support_share"] = (weights > 0).mean(axis=0)
    if symmetric:
        return {name: values[: len(x)] for name, values in columns.items()}
    return columns | {"player": np.repeat([1, 2], game.shape)}


def _zero_sum_matrix(game: Game) -> tuple[Floats, float]:
    """The first player's payoffs, shifted and scaled to lie from 0 to 1, and their range."""
    (first, second), denominator = game.integer_payoffs()
    spread, mismatch = (each.max() - each.min() for each in (first, first + second))
    if mismatch * round(1 / _TIE) > spread:
        raise InputError(
            "a Nash average needs a zero-sum game, in which the two payoffs of every outcome have "
            "the same sum. For margins A that were measured from both sides, use "
            "Game.zero_sum((A - A.T) / 2)"
        )
    spread = spread or denominator
    return ((first - first.min()) / spread).astype(np.float64), spread / denominator


def _drawn_weights(
    matrix: Floats, stderr: Floats, symmetric: bool, draws: int, seed: int
) -> Floats:
    random, weights = np.random.default_rng(seed), []
    for _ in range(draws):
        noise = random.standard_normal(matrix.shape)
        if symmetric:  # A pair's two entries are one measurement.
            noise = np.triu(noise * np.maximum(stderr, stderr.T), 1)
        drawn = matrix + (noise - noise.T if symmetric else noise * stderr)
        weights.append(np.concatenate(_equilibrium(drawn / (np.ptp(drawn) or 1))))
    return np.array(weights)


def _equilibrium(matrix: Floats) -> tuple[Floats, Floats]:
    """Both players' mixtures of greatest entropy, with copies of a strategy counted once."""
    distinct, row, row_copies = np.unique(matrix, False, True, True, axis=0)
    distinct, column, column_copies = np.unique(distinct, False, True, True, axis=1)
    y, x = _maximize(
        np.ones(distinct.shape[1]), distinct - distinct.min() + 1, np.ones(len(distinct))
    )
    earned, conceded = distinct @ y, x @ distinct
    best_replies = (earned > earned.max() - _TIE).sum(), (conceded < conceded.min() + _TIE).sum()
    # A vertex whose best replies are just its support is the only equilibrium.
    if len({*best_replies, (x > 0).sum(), (y > 0).sum()}) > 1:
        x, y = _widest(distinct, x), _widest(-distinct.T, y)
        x, y = _greatest_entropy(distinct, x, y > 0), _greatest_entropy(-distinct.T, y, x > 0)
    return (x / row_copies)[row.ravel()], (y / column_copies)[column.ravel()]


def _maximize(gains: Array, rows: Array, limits: Array) -> tuple[Floats, Floats]:
    """The best variables ≥ 0 with rows @ variables ≤ limits, and the duals, each as a mixture."""
    count = len(gains)
    point, duals = minimize_with_highs(
        -gains.astype(np.float64),
        (np.zeros(count), np.full(count, np.inf)),
        (np.full(len(rows), -np.inf), limits),
        np.tile(np.arange(count), (len(rows), 1)),
        rows,
    )
    return _mixture(point), _mixture(-duals)


def _mixture(weights: Floats) -> Floats:
    kept = np.where(weights > _TIE, weights, 0)
    mixture: Floats = kept / (kept.sum() or 1)
    return mixture


def _widest(matrix: Floats, x: Floats) -> Floats:
    """An optimal mixture of the row player that uses every row that any optimal mixture uses."""
    positive, found = matrix - matrix.min() + 1, [x]
    rows = np.vstack([-positive.T, np.ones(len(x))])
    limits = np.append(np.full(matrix.shape[1], -(x @ positive).min()), 1)
    while (unused := ~np.any(found, axis=0)).any():
        other, _ = _maximize(unused, rows, limits)
        if other[unused].sum() < _LEAST_WEIGHT:
            break
        found.append(other)
    return _mixture(np.mean(found, axis=0))


def _greatest_entropy(matrix: Floats, x: Floats, tight: Array) -> Floats:
    """Move within the row player's optimal mixtures. Each earns the same in the `tight` columns."""
    from scipy.linalg import null_space
    from scipy.optimize import minimize

    played = x > 0
    gains, start = matrix[played] - (x @ matrix).min(), x[played]
    moves = null_space(np.vstack([gains[:, tight].T, np.ones(len(start))]), _TIE)
    if moves.size == 0:
        return x
    limits = np.column_stack([gains[:, ~tight], np.eye(len(start))]).T

    def negentropy(move: Floats) -> tuple[float, Floats]:
        mixture = start + moves @ move
        logs = np.log(np.maximum(mixture, 1e-30))
        return float(mixture @ logs), logs @ moves

    inside: Any = {
        "type": "ineq",
        "fun": lambda move: limits @ (start + moves @ move),
        "jac": lambda _: limits @ moves,
    }
    options: Any = {"ftol": 1e-14, "maxiter": 1000}
    first = np.zeros(moves.shape[1])
    found = minimize(
        negentropy, first, jac=True, method="SLSQP", constraints=inside, options=options
    )
    # Status 8 means that rounding allows no further progress.
    if found.status not in (0, 8):
        raise ClassifyError(f"the search for the greatest entropy failed: {found.message}")
    best = np.zeros(len(x))
    best[played] = start + moves @ found.x
    return _mixture(best)
