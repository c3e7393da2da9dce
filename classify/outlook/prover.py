"""The table of proofs, and the one driver that runs it on a stack of games."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from classify.caching import cached_property
from classify.errors import OptionError, whole_number
from classify.games.game import Game
from classify.games.graphical import AnyGame, shape_of
from classify.games.learning import Learning
from classify.games.numbers import Array, Flags, Floats, by_player, shortest_decimal
from classify.games.shapes import shape_text
from classify.games.stack import Stack
from classify.outlook import elimination
from classify.outlook import outlooks as words
from classify.outlook.cases import Case, Cases, Method, Obstacle, cores_by_shape, in_whole_numbers
from classify.outlook.contraction import BY_CONTRACTION
from classify.outlook.elimination import BY_ELIMINATION, COMPLETE, UNSURE
from classify.outlook.nondegeneracy import BY_NONDEGENERACY
from classify.outlook.potential import BY_POTENTIAL
from classify.outlook.proven_outlook import OutlookResult
from classify.outlook.traps import BY_TRAP, BY_WEAK_TRAP
from classify.outlook.zero_sum import BY_OMWU_BOUND, BY_REGULAR_EQUILIBRIUM
from classify.readers.adapters import as_game
from classify.stopping import stop_if_abandoned
from classify.verdict.cascade import decide_stack, plain_form
from classify.verdict.decisions import VERDICTS, Codes
from classify.verdict.problem import DEFAULT_BUDGET, Settings
from classify.verdict.rounding import ordinary

# The proofs are tried in this order, so the strongest claims come first. One more, a stable point,
# is found from a run, and joins a result by `with_stable_point`.
PROOFS = (
    BY_ELIMINATION,
    BY_OMWU_BOUND,
    BY_CONTRACTION,
    BY_POTENTIAL,
    BY_TRAP,
    BY_WEAK_TRAP,
    BY_REGULAR_EQUILIBRIUM,
    BY_NONDEGENERACY,
)


class Outlooks:
    """What `prove_outlooks` finds, with a row for each game.

    `outlook`, `reason` and `core_verdict` hold places in OUTLOOKS, REASONS and VERDICTS.
    `surviving` is (count, d), with the players' strategies side by side.
    """

    def __init__(
        self,
        source: Floats | AnyGame,
        learning: Learning,
        step_sizes: Floats,
        memory_loss: Floats,
        budget: int,
    ) -> None:
        count, self._steps = len(step_sizes), step_sizes
        self._shared = None if isinstance(source, np.ndarray) else source
        self._payoffs, in_floats = _float_form(source)
        self._shape = self._payoffs.shape[2:] if self._shared is None else self._shared.shape
        with np.errstate(all="ignore"):
            scaled, whole, factors = in_whole_numbers(self._payoffs)
        surviving, complete = self._eliminate(scaled, whole, in_floats, budget)
        # A game that all the rows share is examined once, and then seen from every row.
        found: tuple[Any, ...] = scaled, whole, in_floats, surviving, complete
        scaled, whole, self._in_floats, self.surviving, self.core_is_complete = (
            np.broadcast_to(each, (count, *each.shape[1:])) for each in found
        )
        steps = step_sizes / factors[:, None]
        self._cases = Cases(learning, budget, scaled, whole, self.surviving, steps, memory_loss)
        self.outlook = np.full(count, words.UNPROVEN, np.int8)
        self.reason = np.full(count, words.SELF_PLAY, np.int8)
        self._covered = np.full(count, not learning.self_play or self._are_symmetric())
        for chosen in (memory_loss > 0, memory_loss == 0):
            if len(rows := np.flatnonzero(chosen & self._covered)):
                self._try_proofs(rows)

    def result(self, row: int, game: AnyGame | None = None) -> OutlookResult:
        """One row in full. For a stack, `game` may give the row's game with its name and labels."""
        case = self._case(row, game)
        return OutlookResult(
            **vars(case),
            outlook=words.OUTLOOKS[self.outlook[row]],
            reason=words.REASONS[self.reason[row]],
            core_is_complete=bool(self.core_is_complete[row]),
            _methods=_covering(case.learning, len(self._shape)) if self._covered[row] else [],
        )

    @cached_property
    def core_verdict(self) -> Codes:
        cases, verdicts = self._cases, np.empty_like(self.reason)
        if self._shared is not None:
            return np.full_like(verdicts, VERDICTS.index(self.result(0).core_verdict))
        settings = Settings(regularizer=cases.learning.regularizer, budget=cases.budget)
        for group, cores in cores_by_shape(self._payoffs, self.surviving):
            # Unless two players have a choice the volume rate is 0, so one core speaks for all.
            alike = sum(count > 1 for count in cores.shape[2:]) < 2
            stack = Stack(cores[:1] if alike else cores)
            verdicts[group] = decide_stack(stack, settings)[0].verdict
        return verdicts

    @cached_property
    def core_shape(self) -> Array:
        if self._shared is not None:
            return np.full(len(self.reason), shape_of(self.result(0).core), object)
        counts = np.array([own.sum(axis=1) for own in by_player(self.surviving, self._shape)])
        _, firsts, places = np.unique(np.ravel_multi_index(counts - 1, self._shape), True, True)
        return np.array([shape_text(each) for each in counts.T[firsts].tolist()], object)[places]

    def _game(self, row: int) -> AnyGame:
        return self._shared or Game(*self._payoffs[row])

    def _case(self, row: int, game: AnyGame | None = None) -> Case:
        cases, kept = self._cases, by_player(self.surviving[row], self._shape)
        return Case(
            game or self._game(row),
            replace(cases.learning, memory_loss=float(cases.memory_loss[row])),
            tuple(tuple(np.flatnonzero(own).tolist()) for own in kept),
            tuple(map(shortest_decimal, self._steps[row])),
            shortest_decimal(cases.memory_loss[row]),
            cases.budget,
        )

    def _eliminate(
        self, scaled: Floats, whole: Flags, in_floats: Flags, budget: int
    ) -> tuple[Flags, Flags]:
        """The surviving strategies of each distinct game, and whether the budget sufficed."""
        surviving = np.zeros((len(in_floats), sum(self._shape)), np.bool_)
        ends = np.full(len(in_floats), UNSURE)
        if in_floats.any():
            found = elimination.eliminate_in_floats(scaled[in_floats], whole[in_floats], budget)
            surviving[in_floats], ends[in_floats] = found
        complete = ends == COMPLETE
        for row in np.flatnonzero(ends == UNSURE).tolist():
            stop_if_abandoned()
            survivors, complete[row], _ = elimination.eliminate_exactly(self._game(row), budget)
            surviving[row] = False
            for own, kept in zip(by_player(surviving[row], self._shape), survivors, strict=True):
                own[list(kept)] = True
        return surviving, complete

    def _are_symmetric(self) -> Any:
        """Self-play is a run of two players who start alike only if B = Aᵀ exactly."""
        if self._shared is None:
            return (self._payoffs[:, 0] == self._payoffs[:, 1].swapaxes(1, 2)).all(axis=(1, 2))
        first, second, _ = self._case(0).matrices()
        return (first == second.T).all()

    def _try_proofs(self, waiting: Array) -> None:
        """The first proof that holds, or the obstacle. All rows have memory loss, or none."""
        learning = replace(self._cases.learning, memory_loss=self._cases.memory_loss[waiting[0]])
        methods = _covering(learning, len(self._shape))
        self.reason[waiting] = _limit_of_proofs(learning, len(self._shape))
        for method in methods:
            found, by_floats = np.full(len(waiting), words.TOO_CLOSE), self._in_floats[waiting]
            if by_floats.any():
                found[by_floats] = method.in_floats(self._cases.only(waiting[by_floats]))
            for place in np.flatnonzero(found == words.TOO_CLOSE):
                stop_if_abandoned()
                try:
                    method.prove(self._case(waiting[place]))
                    found[place] = method.reason
                except Obstacle as obstacle:
                    (found[place],) = obstacle.args
            if learning.self_play:
                found[found == words.NOT_ZERO_SUM] = words.ABSENT
            self.reason[waiting] = np.minimum(self.reason[waiting], found)
            self.outlook[waiting[found == method.reason]] = method.outlook
            waiting = waiting[found != method.reason]
        if any(method.on_core for method in methods):
            self.reason[waiting[~self.core_is_complete[waiting]]] = words.OUT_OF_BUDGET


def _float_form(source: Floats | AnyGame) -> tuple[Floats, Flags]:
    """The distinct games as a stack, and which of them floats may decide."""
    if not isinstance(source, np.ndarray):
        game = plain_form(source)
        if not (isinstance(game, Game) and game.floats_are_exact):
            return np.zeros(1), np.zeros(1, np.bool_)
        source = game.payoffs[None]
    payoffs = np.asarray(source, np.float64)
    return payoffs, ordinary(payoffs).all(axis=tuple(range(1, payoffs.ndim)))


def _covering(learning: Learning, players: int) -> list[Method]:
    return [
        method
        for method in PROOFS
        if learning.rule in (method.forgetful_rules if learning.memory_loss else method.rules)
        and (method.self_play or not learning.self_play)
        and (method.any_regularizer or learning.regularizer.power == 1)
        and (method.any_players or players == 2)
    ]


def _limit_of_proofs(learning: Learning, players: int) -> int:
    """The obstacle to report when no method names a more particular one."""
    if learning.rule not in words.ADDITIVE_RULES:
        return words.RULE
    if learning.memory_loss > 0:
        return words.MEMORY_LOSS
    if learning.regularizer.power != 1:
        return words.REGULARIZER
    if learning.self_play:
        return words.SELF_PLAY
    return words.PLAYERS if players > 2 and learning.rule in ("mwu", "omwu") else words.RULE


def prove_outlooks(
    source: Floats | AnyGame,
    learning: Learning,
    step_sizes: Any,
    budget: int = DEFAULT_BUDGET,
    *,
    memory_loss: Floats | None = None,
) -> Outlooks:
    """Prove where learning ends, once for each row of `step_sizes`, which is (count, players).

    `source` is a stack (count, players, n1, ..., nN), or one game that all the rows share.
    `memory_loss`, (count,), gives each row its own, in place of that of `learning`.
    """
    loss = learning.memory_loss if memory_loss is None else memory_loss
    steps, losses = np.asarray(step_sizes, float), np.full(len(step_sizes), loss, float)
    return Outlooks(source, learning, steps, losses, budget)


def prove_outlook(
    game: AnyGame, learning: Learning, step_sizes: Sequence[float], budget: int = DEFAULT_BUDGET
) -> OutlookResult:
    return prove_outlooks(game, learning, [step_sizes], budget).result(0)


def core(game: Any, budget: int = DEFAULT_BUDGET) -> AnyGame:
    """The game that is left when strictly dominated strategies are removed, again and again.

    A strategy is dominated if some mixture earns strictly more against every profile of the
    others' remaining strategies. The core has the same Nash equilibria as the game.

    Parameters
    ----------
    game : Game or GraphicalGame
        Anything that `as_game` takes.
    budget : int
        A limit on the work, as in `forecast`. If it runs out, `OptionError` is raised.

    Returns
    -------
    Game or GraphicalGame
        The strategies keep their labels. In a `Game` without labels they are labelled with their
        old numbers, counted from 1.

    Notes
    -----
    Strategies outside the core die out under every regularizer, and every rule but linear MWU,
    provided that there is no memory loss. Otherwise they can live on, and even take over.

    Examples
    --------
    >>> labels = [["cooperate", "defect"]] * 2
    >>> core(Game.symmetric([[3, 0], [5, 1]], labels=labels)).labels
    (('defect',), ('defect',))
    """
    game, budget = as_game(game), whole_number("the budget", budget)
    # No proof covers this rule, so only elimination is run.
    found = prove_outlook(game, Learning("linear-mwu"), [1.0] * game.players, budget)
    if not found.core_is_complete:
        raise OptionError(f"a budget of {budget:,} ran out before the core was found: raise it")
    return found.core
