"""The corner bound on a bimatrix game's C, which costs O(nm), and the guarantees that come with it.

For any balance t > 0, sign·C = (‖tA − sign·B‖² − ‖tA + sign·B‖²)/4t. The first norm is concave in
each mixture and the second is below a bilinear function, so the difference is least at a corner.

The sizes measured on the way also show how large a step, and how large a change of payoffs, a rate
survives. docs/mathematics.md derives those formulas. They run on arrays of floats, and on Decimals
for games whose numbers would overflow.
"""

import decimal
import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from classify.compiled.kernel import helper
from classify.compiled.lanes import LaneKernel, larger, numbers, smaller, square_root
from classify.games.numbers import ROUNDOFF, Array, Floats, Indices, float_below
from classify.verdict.decisions import (
    CORNER_BOUND,
    MWU_CHAOTIC,
    VERDICT_OF_SIGN,
    Decision,
    Finding,
    Method,
    Proof,
)
from classify.verdict.exact_case import ExactCase
from classify.verdict.float_stack import FloatStack, centre, fill_means, variance_at
from classify.verdict.mean_cycle import largest_size, solve_stack
from classify.verdict.problem import PRECISE, as_decimal, short_below
from classify.verdict.rounding import SAFE, UNDERFLOW, centring_error, corner_error

# Where each answer is. `_ERRORS`, `_NORMS` and `_RADII` take two places each.
_BOUND, _BALANCE, _ERRORS, _NORMS, _RADII, _RESTS = 0, 1, 2, 4, 6, 8
# Games go in groups of about this many payoffs, to stay in the cache.
_GROUP_PAYOFFS = 2**17


class CornerBounds(NamedTuple):
    """An entry for each game; or for `errors`, `norms` and `radii`, a row for A and one for B."""

    bounds: Floats  # On sign·C over the region. They may be negative.
    balances: Floats  # t = ‖B̃‖_F/‖Ã‖_F.
    errors: Floats  # Of an entry of Ã or B̃, as computed.
    norms: Floats  # Upper bounds on ‖Ã‖_F and ‖B̃‖_F.
    radii: Floats  # Upper bounds on r(A) and r(B).
    rests: Floats  # tÃ + sign·B̃, if it was asked for.


@helper
def _centre_and_measure(game: Array, rows: Array, columns: Array, out: Array) -> None:
    _, n, m = game.shape
    for side in range(2):
        error = centring_error(n, m, largest_size(game[side]))
        centre(game[side], rows, columns)
        squares = 0 * error
        for j in range(n):
            across = 0 * error
            for k in range(m):
                across = across + game[side, j, k] * game[side, j, k]
            squares = squares + across
        out[_ERRORS + side], out[_RADII + side] = error, largest_size(game[side]) + error
        out[_NORMS + side] = square_root(squares)
    out[_BALANCE] = out[_NORMS + 1] / out[_NORMS]
    for side in range(2):
        out[_NORMS + side] = out[_NORMS + side] + 2 * math.sqrt(n * m) * out[_ERRORS + side]


@helper
def _bound_by_corners(work: tuple[Array, ...], widths: tuple[float, ...]) -> None:
    """For a game (A, sign·B). The rests follow the other answers, if there is room for them."""
    game, planes, out = numbers(work[0]), numbers(work[1]), numbers(work[4])
    rows, columns = numbers(work[2]), numbers(work[3])
    _centre_and_measure(game, rows[0], columns[0], out)
    (_, n, m), (alpha, beta), balance = game.shape, widths, out[_BALANCE]
    main_peak = rest_peak = 0 * balance
    for j in range(n):
        for k in range(m):
            main = balance * game[0, j, k] - game[1, j, k]
            rest = balance * game[0, j, k] + game[1, j, k]
            if len(out) > _RESTS:
                out[_RESTS + j * m + k] = rest
            planes[0, j, k], planes[1, j, k] = main * main, rest * rest
            main_peak, rest_peak = larger(abs(main), main_peak), larger(abs(rest), rest_peak)
    main_mean = fill_means(planes[0], rows[0], columns[0])
    rest_mean = fill_means(planes[1], rows[1], columns[1])
    least = 0 * balance + math.inf
    for j in range(n):
        for k in range(m):
            main = variance_at(main_mean, rows[0, j], columns[0, k], planes[0, j, k], alpha, beta)
            all_rows = beta * rest_mean + (1 - beta) * columns[1, k]
            own_row = beta * rows[1, j] + (1 - beta) * planes[1, j, k]
            least = smaller(alpha * beta * main - (alpha * all_rows + (1 - alpha) * own_row), least)
    error = 2 * (balance * out[_ERRORS] + out[_ERRORS + 1])
    least = least - alpha * beta * corner_error(main_peak, error, main_peak, error)
    least = (least - corner_error(rest_peak, error, rest_peak, error) - UNDERFLOW) / (4 * balance)
    out[_BOUND] = smaller(least * SAFE, least / SAFE)


_CORNER_BOUNDS = LaneKernel(_bound_by_corners)


def _corner_bounds(
    stack: Floats, widths: tuple[float, ...] = (1.0, 1.0), with_rests: bool = False
) -> CornerBounds:
    """Bound C in games with no trivial matrix. Only `bounds` depends on the widths α and β."""
    count, _, n, m = stack.shape
    table = np.empty((_RESTS + n * m * with_rests, count))
    shapes = (2, n, m), (2, n), (2, m), (len(table),)
    _CORNER_BOUNDS.run(stack, shapes, table, 60 * n * m, widths[:2])
    errors, norms, radii = table[_ERRORS:_RESTS].reshape(3, 2, count)
    return CornerBounds(table[_BOUND], table[_BALANCE], errors, norms, radii, table[_RESTS:].T)


def _in_floats(stack: FloatStack, games: Indices) -> None:
    signs, payoffs = stack.corner_signs(games), stack.payoffs.take(games, 0)
    payoffs[:, 1] *= signs[:, None, None]
    bounds, stack.out.balance[games], *_ = _corner_bounds(payoffs, stack.widths)
    stack.offer_rates(games, signs, bounds, CORNER_BOUND)


def _prove(_: ExactCase, decision: Decision) -> Proof:
    return {"kind": "corner-bound", "balance": Fraction(decision.balance)}


def lower_bound(case: ExactCase, sign: int) -> tuple[Fraction, Proof]:
    """A lower bound on sign·C, which may be negative."""
    block = case.scaled.blocks[0]
    answer = _corner_bounds(block.floats[None] * [[[1]], [[sign]]], case.problem.widths)
    balance = Fraction(answer.balances[0]) * block.units[1] / block.units[0]
    bound = Fraction(answer.bounds[0]) * case.scaled.unit
    return bound, {"kind": "corner-bound", "balance": balance}


def _exactly(case: ExactCase) -> Finding | None:
    if (sign := case.sign) == 0:
        return None
    bound, proof = lower_bound(case, sign)
    return Finding(VERDICT_OF_SIGN[sign], CORNER_BOUND, bound, proof) if bound > 0 else None


METHOD = Method(
    (CORNER_BOUND,),
    applies=lambda problem: problem.is_bimatrix and problem.power != 0,
    in_floats=_in_floats,
    prove=_prove,
    exactly=_exactly,
    sharpens=True,
)


def _coordination(
    sizes: CornerBounds, chosen: Any, shape: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Terms g and h, side by side, and a radius with |tÃ + B̃ − g − h| ≤ radius throughout.

    The balance t gives the players equal norms. That is within a few percent of the best one.
    """
    answers = solve_stack(sizes.rests[chosen].reshape(-1, *shape))
    # The errors of Ã and B̃ are twice what the sum adds. No term exceeds four times its size.
    inherited = 2 * (sizes.balances * sizes.errors[0] + sizes.errors[1])[chosen]
    return answers[:, :-3], answers[:, -3] + inherited + 64 * ROUNDOFF * answers[:, -1]


def _rounded_down(value: Any) -> Any:
    return value * (10**12 - 1) / 10**12


def _safe_step(rate: Any, norms: Any, coordination: Any) -> Any:
    """A step at which MWU's map is injective and gains at least rate·ε²/2 in log-volume.

    `coordination` is at least r(tA + B)²/4t for some t > 0. The larger of two bounds is taken.
    """
    root = np.sqrt(rate)
    expanding = 4 * np.sqrt(rate / 2) / (norms[0] * norms[1])
    by_norms = np.minimum(expanding, 1 / np.maximum(norms[0], norms[1]))
    by_parts = root / (2 * np.sqrt(coordination) * np.sqrt(rate + coordination))
    return _rounded_down(np.maximum(by_norms, np.minimum(by_parts, 1 / root)))


def _safe_margin(rate: Any, radii: Any) -> Any:
    """An e with e² + e·radii < rate, where `radii` is at least r(A) + r(B)."""
    return _rounded_down(2 * rate / (radii + np.sqrt(radii * radii + 4 * rate)))


def add_guarantees(stack: FloatStack) -> None:
    """Fill in the margin of each game that has a rate, and its step if MWU is the chaotic rule."""
    out, size = stack.out, max(1, _GROUP_PAYOFFS // stack.payoffs[0].size)
    rated = np.flatnonzero(out.rate > 0)
    for games in (rated[start : start + size] for start in range(0, len(rated), size)):
        rates, chosen = out.rate[games], np.flatnonzero(out.verdict[games] == MWU_CHAOTIC)
        sizes = _corner_bounds(stack.payoffs.take(games, 0), with_rests=len(chosen) > 0)
        out.payoff_margin[games] = _safe_margin(rates, sizes.radii[0] + sizes.radii[1])
        if len(chosen):
            _, radii = _coordination(sizes, chosen, stack.payoffs.shape[2:])
            coordination = radii * radii / (4 * sizes.balances[chosen])
            out.max_step[games[chosen]] = _safe_step(
                rates[chosen], sizes.norms[:, chosen], coordination
            )


def _measured_alone(floats: Floats) -> tuple[CornerBounds, Floats, float]:
    """One game's sizes, terms and radius, with its shorter side first as in a stack."""
    wide = floats if floats.shape[1] <= floats.shape[2] else floats.swapaxes(1, 2)
    sizes = _corner_bounds(wide[None], with_rests=True)
    terms, radii = _coordination(sizes, slice(None), wide.shape[1:])
    return sizes, terms[0], radii[0]


def exact_guarantees(
    floats: Floats, units: tuple[Fraction, ...], rate: Fraction, expanding: bool
) -> dict[str, float]:
    """The margin and the step of one game, whose two matrices are the floats times their units."""
    sizes, _, radius = _measured_alone(floats)
    norms, radii = (
        [as_decimal(Fraction(size) * unit) for size, unit in zip(each[:, 0], units, strict=True)]
        for each in (sizes.norms, sizes.radii)
    )
    with decimal.localcontext(PRECISE):
        bounds = {"payoff_margin": _safe_margin(as_decimal(rate), sum(radii))}
        if expanding:
            coordination = (
                Fraction(radius) ** 2 / (4 * Fraction(sizes.balances[0])) * math.prod(units)
            )
            bounds["max_step"] = _safe_step(as_decimal(rate), norms, as_decimal(coordination))
    return {name: float_below(Fraction(value)) for name, value in bounds.items()}


def step_terms(floats: Floats, units: tuple[Fraction, ...]) -> Proof:
    """The balance and the terms from which a checker can confirm the step of such a game."""
    sizes, terms, _ = _measured_alone(floats)
    # Units can be long. Rounding to 25 digits is lost in the reserve for the floats' error.
    ratio, unit = short_below(units[1] / units[0], 25), short_below(units[1], 25)
    exact, short_side = [Fraction(term) * unit for term in terms.tolist()], min(floats.shape[1:])
    g, h = exact[:short_side], exact[short_side:]
    if floats.shape[1] > floats.shape[2]:
        g, h = h, g
    return {"balance": Fraction(sizes.balances[0]) * ratio, "g": g, "h": h}
