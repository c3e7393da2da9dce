"""Play converges in a weighted potential game, at any step that is not too large.

Let D_ik be player i's largest second difference against player k. The spectral radius λ of the
matrix M = εᵢD_ik must be below the rule's bound b, and any `scales` v > 0 with Mv < bv prove that
it is. docs/outlooks.md gives the argument.
"""

from collections.abc import Callable
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np

from classify.games.decomposition import interactions, potential_weights
from classify.games.game import Game
from classify.games.numbers import Flags, Floats
from classify.outlook import outlooks as words
from classify.outlook.cases import Case, Cases, Method, Obstacle, Work, allowance, written_weights
from classify.outlook.contraction import compare_with_limit, exact_width, widths_in_floats
from classify.outlook.outlooks import LARGE_STEP, POTENTIAL, TOO_CLOSE
from classify.outlook.traps import strict_equilibria
from classify.outlook.zero_sum import zero_sum_in_floats
from classify.stopping import stop_if_abandoned
from classify.verdict.decisions import Proof
from classify.verdict.rounding import GREATEST_SIZE, LEAST_SIZE, SAFE

# A matrix by its entries other than 0.
Sparse = dict[tuple[int, int], Fraction]

# Under these rules every step raises the potential, however large it is.
_ANY_STEP_RULES = ("alternating", "replicator")
# Up to this many players, and so in every game in normal form, λ < b is decided exactly.
_MOST_SOLVED_PLAYERS = 32
_ROUNDS_A_STACK, _ROUNDS_A_GAME = 8, 300
_LEAST_SCALE = 1e-30


def _bound(rule: str, memory_loss: Any) -> Any:
    """b, as a Fraction or as floats, like the memory loss. OMWU has none of that."""
    return 4 * (2 - memory_loss) / (3 if rule == "omwu" else 1)


def _couplings(case: Case) -> tuple[list[Fraction], Sparse]:
    """The players' weights, and D."""
    if (weights := potential_weights(case.game)) is None:
        raise Obstacle(words.ABSENT)
    work, couplings = Work(case.budget), Sparse()
    if case.learning.rule not in _ANY_STEP_RULES:
        for i, k, table, _, denominator in interactions(case.game):
            couplings[i, k] = Fraction(exact_width(table, work), denominator)
            couplings[k, i] = couplings[i, k] * weights[k] / weights[i]
    return weights, couplings


def _balance(times: Callable[[Floats], Floats], shape: tuple[int, ...], rounds: int) -> Floats:
    """Scales, with the players on axis 0, that make the largest (Mv)ᵢ/vᵢ nearly least.

    The geometric mean of v and Mv is right at once for two players, and tends to it for more.
    """
    scales = np.ones(shape)
    for _ in range(rounds):
        stop_if_abandoned()
        image = times(scales)
        largest = (image / scales).max(axis=0) + np.finfo(float).tiny
        scales = np.sqrt(scales * (image / largest + _LEAST_SCALE))
    return scales


def _radius_above(matrix: Sparse, players: int) -> tuple[Fraction, list[Fraction]]:
    """A bound on the spectral radius that is nearly sharp, and the scales that prove it."""
    (rows, columns), unit = np.array(list(matrix)).T, max(matrix.values())
    entries = np.array([entry / unit for entry in matrix.values()], np.float64)

    def times(scales: Floats) -> Any:
        return np.bincount(rows, entries * scales[columns], players)

    floats = _balance(times, (players,), _ROUNDS_A_GAME)
    scales = [Fraction(f"{each:.11e}") for each in floats / floats.max()]
    image = [Fraction(0)] * players
    for (i, k), entry in matrix.items():
        image[i] += entry * scales[k]
    return max(each / scale for each, scale in zip(image, scales, strict=True)), scales


def _solved_scales(matrix: Sparse, players: int, bound: Fraction) -> list[Fraction]:
    """The solution of (bI − M)v = 1, which is positive exactly if λ < b."""
    import flint

    system = flint.fmpq_mat(players, players)
    for place, entry in ({(i, i): -bound for i in range(players)} | matrix).items():
        system[place] = flint.fmpq(-entry.numerator, entry.denominator)
    if system.det() != 0:
        solution: Any = system.solve(flint.fmpq_mat([[1]] * players))
        scales = [int(each) for each in solution.numer_denom()[0].entries()]
        if min(scales) > 0:
            return written_weights(scales)
    raise Obstacle(LARGE_STEP)


def _prove(case: Case) -> Proof:
    (weights, couplings), players = _couplings(case), case.game.players
    if case.learning.rule in _ANY_STEP_RULES:
        return {"weights": weights}
    matrix = {(i, k): case.step_sizes[i] * entry for (i, k), entry in couplings.items()}
    bound = _bound(case.learning.rule, case.memory_loss)
    radius, scales = _radius_above(matrix, players) if matrix else (0, [Fraction(1)] * players)
    if radius >= bound:
        if players > _MOST_SOLVED_PLAYERS:
            raise Obstacle(LARGE_STEP)
        scales = _solved_scales(matrix, players, bound)
    return {"weights": weights, "scales": scales}


def _step_limit(case: Case) -> Fraction | None:
    _, couplings = _couplings(case)
    bound: Fraction = _bound(case.learning.rule, case.memory_loss)
    if not couplings:
        return None
    if case.game.players == 2:
        return bound**2 / (couplings[0, 1] * couplings[1, 0])
    return (bound / _radius_above(couplings, case.game.players)[0]) ** 2


def _facing(payoffs: Floats, i: int, k: int) -> Floats:
    """Two players' payoffs, (count, 2, ..., nᵢ, n_k)."""
    return np.moveaxis(payoffs[:, [i, k]], (i + 2, k + 2), (-2, -1))


def _potential_in_floats(payoffs: Floats, whole: Flags) -> tuple[Flags, Flags]:
    """Which games certainly are weighted potential games, and which certainly are not."""
    sure, refuted = np.ones(len(payoffs), np.bool_), np.zeros(len(payoffs), np.bool_)
    for i, k in combinations(range(payoffs.shape[1]), 2):
        pair = _facing(payoffs, i, k)
        pair[:, 1] *= -1
        proportional, unlike, equal = zero_sum_in_floats(pair, whole)
        # With more players the pairs' proportions must agree, which exact arithmetic checks.
        sure &= equal | (proportional & (payoffs.shape[1] == 2))
        refuted |= unlike & ~equal
    return sure, refuted


def _in_floats(cases: Cases) -> Any:
    # A corner of the table refutes nearly every game, at a fraction of the cost.
    others = [slice(1)] * (cases.payoffs.shape[1] - 2)
    corner = cases.payoffs[(slice(None), slice(2), slice(2), slice(3), *others)]
    refuted = _potential_in_floats(corner.reshape(corner.shape[:4]), cases.whole)[1]
    reasons, left = np.full(len(cases), words.ABSENT), np.flatnonzero(~refuted)
    if len(cases := cases.only(left)):
        sure, refuted = _potential_in_floats(cases.payoffs, cases.whole)
        reasons[left[~refuted]] = TOO_CLOSE
        if sure.any():
            reasons[left[sure]] = _compare_steps(cases.only(np.flatnonzero(sure)))
    return reasons


def _compare_steps(cases: Cases) -> Any:
    """POTENTIAL, LARGE_STEP, OUT_OF_BUDGET or TOO_CLOSE for each weighted potential game."""
    count, players, *shape = cases.payoffs.shape
    if cases.learning.rule in _ANY_STEP_RULES:
        return POTENTIAL
    pairs = list(combinations(range(players), 2))
    work = cases.payoffs[0, 0].size * sum(min(shape[i], shape[k]) for i, k in pairs)
    if work > allowance(cases.budget):
        return words.OUT_OF_BUDGET
    bound, steps = _bound(cases.learning.rule, cases.memory_loss), cases.step_sizes.T
    if players == 2:
        return compare_with_limit(cases, *widths_in_floats(cases.payoffs), bound**2, POTENTIAL)
    high, low = np.zeros((2, players, players, count))
    for i, k in pairs:
        found = widths_in_floats(_facing(cases.payoffs, i, k))
        widths, errors = (each.reshape(count, 2, -1).max(axis=2).T for each in found)
        high[[i, k], [k, i]], low[[i, k], [k, i]] = widths + errors, np.maximum(widths - errors, 0)
    with np.errstate(all="ignore"):
        scales = _balance(lambda v: steps * (high * v).sum(axis=1), steps.shape, _ROUNDS_A_STACK)
        # λ lies between the least and the largest (Mv)ᵢ/vᵢ, for any v > 0.
        above, below = (steps * (each * scales).sum(axis=1) / scales for each in (high, low))
    ordinary = ((steps > LEAST_SIZE) & (steps < GREATEST_SIZE)).all(axis=0)
    answers = [~ordinary, above.max(axis=0) < bound * SAFE, below.min(axis=0) * SAFE > bound]
    return np.select(answers, [TOO_CLOSE, POTENTIAL, LARGE_STEP], TOO_CLOSE)


BY_POTENTIAL = Method(
    POTENTIAL,
    words.CONVERGES,
    "converges from every start, {steps}, to {equilibrium}. Where there are several, which one it "
    "reaches can depend on the start",
    "The game is a weighted potential game: one function, the potential, measures every player's "
    "gain from a change of strategy, in that player's own unit. Play climbs it, or with optimism "
    "or memory loss a function close to it, and so must come to rest.",
    _in_floats,
    _prove,
    ("mwu", "omwu", *_ANY_STEP_RULES),
    ("mwu", *_ANY_STEP_RULES),
    any_players=True,
    step_limit=_step_limit,
    equilibria=strict_equilibria,
)


def volume_remark(case: Case) -> str | None:
    """The paper's result beside this one, in a weighted potential game whose players interact."""
    game = case.game
    if potential_weights(game) is None or next(interactions(game), None) is None:
        return None
    # In normal form with more than two players, C ≤ 0 can touch 0.
    where = " and the volume rate is not 0" if isinstance(game, Game) and game.players > 2 else ""
    return (
        "This is a weighted potential game. As the paper shows, at small steps OMWU expands volume "
        f"while every strategy keeps some probability{where}. And yet, at a small enough step "
        "size, every run of MWU or OMWU converges."
    )
