"""The outlooks of a stack of games, each as `prove_outlook` would give it."""

from typing import NamedTuple

import numpy as np

from classify.errors import InputError
from classify.games.game import Game
from classify.games.learning import Learning
from classify.games.numbers import Floats
from classify.games.stack import Stack
from classify.outlook.cases import (
    Cases,
    Flags,
    as_flags,
    as_survivors,
    cores_by_shape,
    fits_floats,
)
from classify.outlook.kernels.dominance import COMPLETE, UNSURE
from classify.outlook.methods import OUTLOOK_OF, Method, find_reasons
from classify.outlook.one_game import exact_case
from classify.outlook.proofs.elimination import eliminate_exactly, eliminate_in_floats
from classify.verdict.cascade import decide_stack
from classify.verdict.decisions import NONE, Codes
from classify.verdict.problem import DEFAULT_BUDGET, Settings


class OutlookColumns(NamedTuple):
    """A row for each game. The codes are places in OUTLOOKS, REASONS and VERDICTS.

    `surviving` is (count, d), with the players' strategies side by side. `errors` says, by index,
    why some games' payoffs are unusable; their codes are NONE.
    """

    outlook: Codes
    reason: Codes
    surviving: Flags
    core_verdict: Codes
    core_is_complete: Flags
    errors: dict[int, str]


def prove_outlooks(
    payoffs: Floats,
    learning: Learning,
    step_sizes: Floats,
    budget: int = DEFAULT_BUDGET,
    *,
    memory_loss: Floats | None = None,
    core_verdicts: bool = True,
) -> OutlookColumns:
    """Prove where learning ends in each game of a stack, (count, players, n1, ..., nN).

    `step_sizes` is (count, players). `memory_loss`, (count,), gives each game its own: all must
    be positive if that of `learning` is, and 0 otherwise. Without `core_verdicts`, that column is
    left at NONE.

    >>> from classify.outlook.outlooks import OUTLOOKS
    >>> pennies, coordination = [[[1, 0], [0, 1]], [[0, 1], [1, 0]]], [np.eye(2), np.eye(2)]
    >>> found = prove_outlooks(np.array([pennies, coordination]), Learning(), np.ones((2, 2)))
    >>> [OUTLOOKS[code] for code in found.outlook]
    ['never-converges', 'can-converge']
    """
    payoffs, step_sizes = np.asarray(payoffs, np.float64), np.asarray(step_sizes, np.float64)
    count, shape, in_floats = len(payoffs), payoffs.shape[2:], fits_floats(payoffs)
    surviving, complete, errors = _eliminate(payoffs, in_floats, budget)
    usable = np.delete(np.arange(count), list(errors))
    losses = np.full(count, learning.memory_loss if memory_loss is None else memory_loss, float)
    if ((losses > 0) != (learning.memory_loss > 0)).any():
        raise ValueError("games with and without memory loss need separate calls")
    cases = Cases(payoffs, surviving, step_sizes, losses, budget).only(usable)

    def prove(method: Method, index: int) -> None:
        game, survivors = Game(*cases.payoffs[index]), as_survivors(cases.surviving[index], shape)
        steps, loss = cases.step_sizes[index], cases.memory_loss[index]
        method.prove(exact_case(game, survivors, steps, loss, budget))

    outlooks, reasons, verdicts = np.full((3, count), NONE, np.int8)
    reasons[usable] = find_reasons(learning, cases, in_floats[usable], complete[usable], prove)
    outlooks[usable] = OUTLOOK_OF[reasons[usable]]
    if core_verdicts:
        settings = Settings(regularizer=learning.regularizer, budget=budget)
        verdicts[usable] = _core_verdicts(cases, settings)
    return OutlookColumns(outlooks, reasons, surviving, verdicts, complete, errors)


def _eliminate(
    payoffs: Floats, in_floats: Flags, budget: int
) -> tuple[Flags, Flags, dict[int, str]]:
    count, shape = len(payoffs), payoffs.shape[2:]
    surviving, ends = np.ones((count, sum(shape)), np.bool_), np.full(count, UNSURE)
    if in_floats.any():
        surviving[in_floats], ends[in_floats] = eliminate_in_floats(payoffs[in_floats], budget)
    complete, errors = ends == COMPLETE, {}
    for index in np.flatnonzero(ends == UNSURE).tolist():
        try:
            survivors, complete[index], _ = eliminate_exactly(Game(*payoffs[index]), budget)
            surviving[index] = as_flags(survivors, shape)
        except InputError as error:
            errors[index] = str(error)
    return surviving, complete, errors


def _core_verdicts(cases: Cases, settings: Settings) -> Codes:
    verdicts = np.empty(len(cases), np.int8)
    for group, cores in cores_by_shape(cases.payoffs, cases.surviving):
        # Unless two players have a choice the volume rate is 0, so one core speaks for them all.
        alike = sum(count > 1 for count in cores.shape[2:]) < 2
        verdicts[group] = decide_stack(Stack(cores[:1] if alike else cores), settings)[0].verdict
    return verdicts
