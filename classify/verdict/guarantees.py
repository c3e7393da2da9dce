"""How large a step, and how large a change of payoffs, a bimatrix game's rate survives.

The formulas run on arrays of floats, and on Decimals for games whose numbers would overflow.
docs/mathematics.md derives them.
"""

import decimal
import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from classify.games.numbers import ROUNDOFF, Floats, float_below
from classify.verdict.bounds.corner_bound import CornerBounds, corner_bounds
from classify.verdict.decisions import Proof
from classify.verdict.paper.cycles import solve_stack
from classify.verdict.settings import PRECISE, as_decimal, short_below

# Games go in groups of about this many payoffs, to stay in the cache.
_GROUP_PAYOFFS = 2**17


def _measured(stack: Floats, games: Any, with_rests: bool) -> CornerBounds:
    """The sizes that come with the corner bound, which do not depend on the region."""
    return corner_bounds(stack, games, 1.0, (1.0, 1.0), with_rests)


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


def float_guarantees(
    stack: Floats, games: NDArray[np.intp], rates: Floats, expanding: NDArray[np.bool_]
) -> tuple[Floats, Floats]:
    """The margins of some games of a stack with n ≤ m, and the steps of the `expanding` ones."""
    margins, steps = [], [np.empty(0)]
    size = max(1, _GROUP_PAYOFFS // stack[0].size)
    for group in (slice(start, start + size) for start in range(0, len(games), size)):
        chosen = np.flatnonzero(expanding[group])
        sizes = _measured(stack, games[group], with_rests=len(chosen) > 0)
        margins.append(_safe_margin(rates[group], sizes.radii[0] + sizes.radii[1]))
        if len(chosen):
            _, radii = _coordination(sizes, chosen, stack.shape[2:])
            coordination = radii * radii / (4 * sizes.balances[chosen])
            steps.append(
                _safe_step(rates[group][chosen], sizes.norms.take(chosen, 1), coordination)
            )
    return np.concatenate(margins), np.concatenate(steps)


def _measured_alone(floats: Floats) -> tuple[CornerBounds, Floats, float]:
    """One game's sizes, terms and radius, with its shorter side first as in a stack."""
    wide = floats if floats.shape[1] <= floats.shape[2] else floats.swapaxes(1, 2)
    sizes = _measured(wide[None], np.array([0]), with_rests=True)
    terms, radii = _coordination(sizes, slice(None), wide.shape[1:])
    return sizes, terms[0], radii[0]


def exact_guarantees(
    floats: Floats, units: tuple[Fraction, ...], rate: Fraction, expanding: bool
) -> dict[str, float]:
    """The same for one game, whose two matrices are the floats times their units."""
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
