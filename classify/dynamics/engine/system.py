"""What a learning rule's compiled step works on.

`state[slot, row, strategy]` holds a number for each of eight orbits. Row 0 is the orbit itself.
Each later row is a tangent vector: the derivative of row 0 as the start moves in some direction.
`play` and `pay` keep that meaning. So a rule that is linear in their results gets its derivative
by treating all rows alike.
"""

from typing import Any, NamedTuple

from classify.compiled.elementary import exp
from classify.compiled.kernel import helper, inlined
from classify.compiled.lanes import larger, multiply_add
from classify.dynamics.engine.field import Layout, average_term
from classify.dynamics.engine.mixtures import mix
from classify.games.numbers import Array

# The slots of `state`. DUAL is p, the cumulative payoffs, and PAYOFF is εF. Only DUAL and PREVIOUS
# last from one step to the next. A rule may ask for more slots, which are numbered from SPARE.
DUAL, PREVIOUS, MIXTURE, WEIGHTS, PAYOFF, SPARE = range(6)
# The places in `parameters`. Player i's step size is at STEP + i.
MEMORY_LOSS, SUBSTEPS, STEP = range(3)


class System(NamedTuple):
    """Eight orbits. `payoffs` is one game for each, or plain floats if they share one."""

    layout: Layout
    power: float
    payoffs: Array
    parameters: Array
    state: Array
    scratch: Array


@inlined
def players_of(system: System) -> int:
    return len(system.layout.offsets) - 1


@inlined
def _softmax(state: Array, slot: int, first: int, last: int, top: Any) -> None:
    """The entropy's mixture, and its first tangent vector, in as few passes as may be."""
    total: Any = 0.0
    mean = total
    for j in range(first, last):
        state[slot, 0, j] = ratio = state[slot, 0, j] - top
        state[MIXTURE, 0, j] = weight = exp(ratio)
        total += weight
        mean = multiply_add(weight, state[slot, 1, j], mean)
    scale = 1 / total
    for j in range(first, last):
        state[MIXTURE, 0, j] = share = state[MIXTURE, 0, j] * scale
        state[MIXTURE, 1, j] = share * (state[slot, 1, j] - mean * scale)


@helper
def _move_mixtures(state: Array, slot: int, weights: int, first: int, last: int, row: int) -> None:
    """Multiply the tangent vectors from `row` on by ∂x/∂p, given w in the slot `weights`."""
    total: Any = 0.0
    for j in range(first, last):
        total += state[weights, 0, j]
    scale = 1 / total
    for vector in range(row, state.shape[1]):
        mean: Any = 0.0
        for j in range(first, last):
            mean = multiply_add(state[weights, 0, j], state[slot, vector, j], mean)
        mean = mean * scale
        for j in range(first, last):
            state[MIXTURE, vector, j] = state[weights, 0, j] * (state[slot, vector, j] - mean)


@inlined
def play(system: System, player: int, slot: int) -> None:
    """Set a player's MIXTURE from the cumulative payoffs in `slot`.

    They are shifted to a maximum of 0, which changes no play, so that nothing overflows.
    """
    state, offsets = system.state, system.layout.offsets
    first, last = offsets[player], offsets[player + 1]
    top = state[slot, 0, first]
    for j in range(first, last):
        top = larger(top, state[slot, 0, j])
    if system.power == 1:
        _softmax(state, slot, first, last, top)
        if state.shape[1] > 2:
            _move_mixtures(state, slot, MIXTURE, first, last, 2)
    else:
        for j in range(first, last):
            state[slot, 0, j] = state[slot, 0, j] - top
        mix(state[slot, 0], state[MIXTURE, 0], state[WEIGHTS, 0], first, last, system.power)
        _move_mixtures(state, slot, WEIGHTS, first, last, 1)


@inlined
def pay(system: System, player: int) -> None:
    """Set a player's PAYOFF from the others' MIXTURE. With no term, it stays 0."""
    layout, state, scratch = system.layout, system.state, system.scratch
    first, last = layout.offsets[player], layout.offsets[player + 1]
    step = system.parameters[STEP + player]
    for row in range(1, state.shape[1]):
        for term in range(layout.terms[player], layout.terms[player + 1]):
            average_term(
                layout, system.payoffs, term, state[MIXTURE, 0], state[MIXTURE, row], scratch
            )
            for j in range(first, last):
                value, slope = step * scratch[0, j - first], step * scratch[1, j - first]
                if term > layout.terms[player]:
                    value, slope = value + state[PAYOFF, 0, j], slope + state[PAYOFF, row, j]
                state[PAYOFF, 0, j], state[PAYOFF, row, j] = value, slope


@inlined
def evaluate(system: System, slot: int) -> None:
    """Set every MIXTURE and PAYOFF from the cumulative payoffs in `slot`."""
    for player in range(players_of(system)):
        play(system, player, slot)
    for player in range(players_of(system)):
        pay(system, player)


@inlined
def accumulate(system: System, target: int, first: int, last: int) -> None:
    """Put (1 − α)·DUAL + PAYOFF in the slot `target`, for the strategies `first:last`."""
    state, kept = system.state, 1 - system.parameters[MEMORY_LOSS]
    for row in range(state.shape[1]):
        for j in range(first, last):
            state[target, row, j] = multiply_add(kept, state[DUAL, row, j], state[PAYOFF, row, j])
