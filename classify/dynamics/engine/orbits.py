"""Any number of orbits as plain arrays, and their passage through the lanes, eight at a time.

A lane's arithmetic does not depend on its neighbours, so an orbit is the same in any company.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classify.compiled.kernel import helper
from classify.compiled.lanes import WIDTH, by_lane, work_array
from classify.dynamics.engine.field import Field
from classify.dynamics.engine.system import DUAL, MEMORY_LOSS, SPARE, STEP, SUBSTEPS, System
from classify.dynamics.rules import RULES
from classify.dynamics.rules.replicator import substeps_for
from classify.dynamics.rules.rule import Rule
from classify.games.learning import Learning
from classify.games.numbers import Array, Floats


class Buffers(NamedTuple):
    """Arrays with a row an orbit or a game, each beside a float view of the lanes that it fills."""

    games: Array  # Each orbit's game.
    group_games: Array  # Scratch space for those of the eight orbits in the lanes.
    payoffs: Floats
    payoff_lanes: Floats
    parameters: Floats
    parameter_lanes: Floats
    states: Floats
    state_lanes: Floats


@dataclass(frozen=True, eq=False)
class Orbits:
    """Orbits under one rule. Kernels advance `states` (orbits, slots, rows, d) in place."""

    rule: Rule
    states: Floats
    system: System
    buffers: Buffers


def step_parameters(rule: Rule, steps: Floats, spreads: Floats, memory_loss: Floats) -> Floats:
    """A row of `System.parameters` for each row of step sizes and of the players' spreads."""
    parameters = np.ones((len(steps), STEP + steps.shape[1]))
    parameters[:, MEMORY_LOSS], parameters[:, STEP:] = memory_loss, steps
    if rule.continuous:
        parameters[:, SUBSTEPS] = substeps_for((steps * spreads).max(axis=1), memory_loss)
    return parameters


def step_operations(field: Field, rule: Rule, substeps: float = 1, tangents: int = 1) -> int:
    """About what one step of one orbit costs, with this many tangent vectors."""
    size = sum(field.shape)
    evaluation = field.payoffs.shape[1] * tangents + 30 * size
    return int(rule.evaluations * substeps * evaluation + size * tangents**2)


def start_orbits(
    field: Field,
    learning: Learning,
    duals: Floats,
    tangents: Floats,
    games: Array | None,
    parameters: Floats,
) -> Orbits:
    """Orbits from `duals` (orbits, d), with `tangents` (orbits, vectors, d) and `parameters`.

    `games` says which of the field's games each is in. With None, all share the first, which takes
    an eighth of the memory.
    """
    rule, (count, size), rows = RULES[learning.rule], duals.shape, 1 + tangents.shape[-2]
    states = np.zeros((count, rule.lasting_slots, rows, size))
    states[:, DUAL, 0], states[:, DUAL, 1:] = duals, tangents
    system = System(
        field.layout,
        float(learning.regularizer.power),
        field.payoffs[0] if games is None else work_array(field.payoffs.shape[1:], wide=True),
        work_array(parameters.shape[-1:], wide=True),
        work_array((SPARE + rule.spare_slots, rows, size), wide=True),
        work_array((2, field.scratch_size), wide=True),
    )
    buffers = Buffers(
        np.zeros(count, np.int64) + (0 if games is None else games),
        np.zeros(WIDTH, np.int64),
        field.payoffs,
        np.empty((0, WIDTH)) if games is None else by_lane(system.payoffs),
        np.zeros((count, 1)) + parameters,
        by_lane(system.parameters),
        states.reshape(count, -1),
        by_lane(system.state)[: states[0].size],
    )
    return Orbits(rule, states, system, buffers)


@helper
def to_lanes(table: Floats, rows: Array, lanes: Floats) -> None:
    """Put up to eight rows of a table in the lanes. Spare lanes repeat the last."""
    for lane in range(WIDTH):
        row = table[rows[min(lane, len(rows) - 1)]]
        for entry in range(len(lanes)):
            lanes[entry, lane] = row[entry]


@helper
def from_lanes(lanes: Floats, rows: Array, table: Floats) -> None:
    for lane in range(len(rows)):
        row = table[rows[lane]]
        for entry in range(len(row)):
            row[entry] = lanes[entry, lane]


@helper
def load(buffers: Buffers, group: Array) -> None:
    """Put up to eight orbits in the lanes, with their games and their parameters."""
    to_lanes(buffers.states, group, buffers.state_lanes)
    to_lanes(buffers.parameters, group, buffers.parameter_lanes)
    games = buffers.group_games[: len(group)]
    for lane in range(len(group)):
        games[lane] = buffers.games[group[lane]]
    to_lanes(buffers.payoffs, games, buffers.payoff_lanes)
