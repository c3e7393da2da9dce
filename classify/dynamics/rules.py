"""The learning rules, and orbits under them. α is the memory loss, and F the expected payoffs.

A rule is a compiled step and a line in `RULES`. Orbits wait in groups of eight, one in each
lane. No lane depends on its neighbours, so an orbit is the same in any company.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from classify.compiled.kernel import Kernel, inlined
from classify.compiled.lanes import (
    WIDTH,
    any_greater,
    log1p,
    multiply_add,
    where_greater,
    work_array,
)
from classify.dynamics.engine import (
    DUAL,
    MEMORY_LOSS,
    OPTIMISM,
    PAYOFF,
    PREVIOUS,
    SPARE,
    STEP,
    SUBSTEPS,
    System,
    accumulate,
    evaluate,
    pay,
    play,
)
from classify.dynamics.flat_games import Field
from classify.games.learning import Learning
from classify.games.numbers import Array, Floats

# Butcher's Runge–Kutta method of order six.
# Row i weighs the slopes so far, to give the point of slope i + 1. The last row gives the result.
_TABLEAU = (
    (1 / 3, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0),
    (0.0, 2 / 3, 0.0, 0.0, 0.0, 0.0, 0.0),
    (1 / 12, 1 / 3, -1 / 12, 0.0, 0.0, 0.0, 0.0),
    (-1 / 16, 9 / 8, -3 / 16, -3 / 8, 0.0, 0.0, 0.0),
    (0.0, 9 / 8, -3 / 8, -3 / 4, 1 / 2, 0.0, 0.0),
    (9 / 44, -9 / 11, 63 / 44, 18 / 11, 0.0, -16 / 11, 0.0),
    (11 / 120, 0.0, 27 / 40, 27 / 40, -4 / 15, -4 / 15, 11 / 120),
)
_STAGES = len(_TABLEAU)
_POINT, _SLOPES = SPARE, SPARE + 1
# The most that one substep may move a difference of cumulative payoffs.
_LONGEST_MOVE = 0.25


def take_step(system: System, time: int) -> None:
    """The form of a rule's step. Each kernel is compiled with the rule's own in this one's place.

    It moves every row of DUAL on from `time`: the orbit, and by the step's derivative its tangent
    vectors. On entry, MIXTURE and PAYOFF are those at DUAL.
    """
    raise NotImplementedError


@dataclass(frozen=True)
class Rule:
    """A learning rule, with its compiled `step`.

    Without memory loss, a small step multiplies dual volume by 1 + `volume_sign`·Cε². The first
    steps have the signs in `first_signs` instead.
    """

    name: str
    # What the rule is called with the entropy, and with any other regularizer if it takes one.
    title: str
    ftrl_title: str | None
    step: Callable[[System, int], None]
    volume_sign: int
    first_signs: tuple[int, ...] = ()
    # How many times narrower its trap is than MWU's, or None if no trap is proven.
    trap_narrowing: int | None = 1
    # Whether the players move together, without which there is no self-play.
    simultaneous: bool = True
    # Whether a step is a span of continuous time, which is integrated in substeps.
    continuous: bool = False
    # Whether adding a constant to the payoffs changes play. Then 1 + εu must be positive.
    feels_offsets: bool = False
    # How often a step, or a substep, finds the expected payoffs.
    evaluations: int = 1
    spare_slots: int = 0
    # Whether a step also uses the payoffs of the step before.
    optimistic: bool = False

    @property
    def lasting_slots(self) -> int:
        """How many slots last from step to step: DUAL, and perhaps PREVIOUS."""
        return 1 + self.optimistic


@inlined
def _simultaneous(system: System, time: int) -> None:
    """MWU, p ← (1 − α)p + εF(p), and OMWU, pᵗ⁺¹ = (1 − α)pᵗ + ε(2F(pᵗ) − F(pᵗ⁻¹)) with p¹ = p⁰.

    They are so often compared that they share a step, which is compiled once for both.
    """
    state, kept = system.state, 1 - system.parameters[MEMORY_LOSS]
    optimistic = any_greater(system.parameters[OPTIMISM], 0.0)
    for row in range(state.shape[1]):
        for j in range(state.shape[2]):
            move = now = state[PAYOFF, row, j]
            if optimistic:
                move = now + now - state[PREVIOUS, row, j]
                state[PREVIOUS, row, j] = now
            if time > 0 or not optimistic:
                state[DUAL, row, j] = multiply_add(kept, state[DUAL, row, j], move)


@inlined
def _alternating(system: System, time: int) -> None:
    """The players move in turn from the first, each against the latest mixtures."""
    offsets = system.layout.offsets
    for player in range(len(offsets) - 1):
        if player > 0:
            play(system.state, offsets, system.power, DUAL, range(player - 1, player))
            pay(system, range(player, player + 1))
        accumulate(system, DUAL, offsets[player], offsets[player + 1])


@inlined
def _extragradient(system: System, time: int) -> None:
    """Look ahead to q = (1 − α)p + εF(p), then move by p ← (1 − α)p + εF(q)."""
    size = system.state.shape[2]
    accumulate(system, _POINT, 0, size)
    evaluate(system, _POINT)
    accumulate(system, DUAL, 0, size)


@inlined
def _linear(system: System, time: int) -> None:
    """Multiply each weight by 1 + εF: p ← (1 − α)p + ln(1 + εF(p))."""
    state = system.state
    for j in range(state.shape[2]):
        derivative = 1 / (1 + state[PAYOFF, 0, j])
        state[PAYOFF, 0, j] = log1p(state[PAYOFF, 0, j])
        for row in range(1, state.shape[1]):
            state[PAYOFF, row, j] = derivative * state[PAYOFF, row, j]
    accumulate(system, DUAL, 0, state.shape[2])


@inlined
def _take_stage(system: System, stage: int, length: Any) -> None:
    """Note the slope at this stage's point, and find the next point."""
    state, forgetting = system.state, 0.0 - system.parameters[MEMORY_LOSS]
    source, target = _POINT if stage else DUAL, _POINT if stage + 1 < _STAGES else DUAL
    weights = _TABLEAU[stage]
    for row in range(state.shape[1]):
        for j in range(state.shape[2]):
            slope = multiply_add(forgetting, state[source, row, j], state[PAYOFF, row, j])
            state[_SLOPES + stage, row, j], total = slope, weights[stage] * slope
            for earlier in range(stage):
                total = multiply_add(weights[earlier], state[_SLOPES + earlier, row, j], total)
            state[target, row, j] = multiply_add(length, total, state[DUAL, row, j])


@inlined
def _replicator(system: System, time: int) -> None:
    """ṗ = F(p) − (α/ε)p for ε units of time, integrated in equal substeps."""
    count, done = system.parameters[SUBSTEPS], 0
    while any_greater(count, done):
        # An orbit that needs fewer substeps than its neighbours waits for them.
        length = where_greater(count, done, 1 / count, 0.0)
        for stage in range(_STAGES):
            if done or stage:
                evaluate(system, _POINT if stage else DUAL)
            _take_stage(system, stage, length)
        done += 1


_RULES = (
    Rule("mwu", "MWU", "FTRL", _simultaneous, volume_sign=1),
    # The first step does not move, and so the second is a step of MWU.
    Rule(
        "omwu",
        "OMWU",
        "optimistic FTRL",
        _simultaneous,
        volume_sign=-1,
        first_signs=(0, 1),
        trap_narrowing=3,
        optimistic=True,
    ),
    Rule(
        "alternating",
        "alternating MWU",
        "alternating FTRL",
        _alternating,
        volume_sign=0,
        simultaneous=False,
        evaluations=2,
    ),
    Rule(
        "extragradient",
        "extragradient MWU",
        "extragradient FTRL",
        _extragradient,
        volume_sign=-1,
        evaluations=2,
        spare_slots=1,
    ),
    Rule(
        "linear-mwu",
        "linear MWU",
        None,
        _linear,
        volume_sign=1,
        trap_narrowing=None,
        feels_offsets=True,
    ),
    Rule(
        "replicator",
        "the replicator",
        "continuous FTRL",
        _replicator,
        volume_sign=0,
        continuous=True,
        evaluations=_STAGES,
        spare_slots=1 + _STAGES,
    ),
)
RULES = {rule.name: rule for rule in _RULES}


def rule_name(rule: str, regularizer: str) -> str:
    """What a rule is called with this regularizer."""
    if regularizer == "entropy":
        return RULES[rule].title
    return f"{RULES[rule].ftrl_title} ({regularizer})"


def kernel_for(kernel: Kernel[..., None], learning: Learning) -> Kernel[..., None]:
    """A kernel that calls `take_step`, with this rule's step in its place."""
    return _with_step(kernel, RULES[learning.rule].step)


@cache
def _with_step(kernel: Kernel[..., None], step: Callable[..., None]) -> Kernel[..., None]:
    return kernel.with_helpers(take_step=step)


def step_parameters(rule: Rule, steps: Floats, spreads: Floats, memory_loss: Floats) -> Floats:
    """A row of `System.parameters` for each row of step sizes and of the players' spreads."""
    parameters = np.ones((len(steps), STEP + steps.shape[1]))
    parameters[:, MEMORY_LOSS], parameters[:, STEP:] = memory_loss, steps
    parameters[:, OPTIMISM] = rule.optimistic
    if rule.continuous:
        moves = (steps * spreads).max(axis=1) + memory_loss
        parameters[:, SUBSTEPS] = np.ceil(moves / _LONGEST_MOVE).clip(min=1)
    return parameters


def step_operations(field: Field, rule: Rule, substeps: float = 1, tangents: int = 1) -> int:
    """About what one step of one orbit costs, with this many tangent vectors."""
    size = sum(field.shape)
    evaluation = field.payoffs.shape[1] * tangents + 30 * size
    return int(rule.evaluations * substeps * evaluation + size * tangents**2)


def with_lane_axis(work: Array) -> Floats:
    """The same memory as floats, with one more axis for the lanes."""
    return work[..., None].view(np.float64)


def in_lanes(table: Floats) -> Array:
    """A table with a row for each orbit, as one with a row of lanes for each group of eight.

    Spare lanes repeat the last orbit.
    """
    groups = -(-len(table) // WIDTH)
    work = work_array((groups, *table.shape[1:]), wide=True)
    rows = np.arange(groups * WIDTH).reshape(groups, WIDTH)
    with_lane_axis(work)[:] = np.moveaxis(table.take(rows, axis=0, mode="clip"), 1, -1)
    return work


def by_orbit(work: Array, count: int) -> Floats:
    """The table that `in_lanes` made this of, as it is now."""
    return np.moveaxis(with_lane_axis(work), -1, 1).reshape(-1, *work.shape[1:])[:count]


def first_states(rule: Rule, duals: Floats, tangents: Floats) -> Floats:
    """States (orbits, slots, rows, d) at `duals` (orbits, d), with `tangents` (orbits, k, d)."""
    states = np.zeros(
        (len(duals), SPARE + rule.spare_slots, 1 + tangents.shape[-2], duals.shape[1])
    )
    states[:, DUAL, 0], states[:, DUAL, 1:] = duals, tangents
    return states


def in_groups(
    field: Field, learning: Learning, states: Floats, parameters: Floats, games: Array | None
) -> System:
    """All orbits as one System, whose payoffs, parameters and state have a first axis of groups.

    `games` says which of the field's games each orbit is in. With None, all share the first, which
    takes an eighth of the memory.
    """
    power = float(learning.regularizer.power)
    return System(
        field.layout,
        None if power == 1 else power,
        field.payoffs[:1] if games is None else in_lanes(field.payoffs[games]),
        in_lanes(parameters),
        in_lanes(states),
        work_array((2, field.scratch_size), wide=True),
    )
