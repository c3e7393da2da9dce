"""The outlook of one game, its certificate, and `core`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from classify.caching import cached_property
from classify.certificates.certificate import Certificate, game_record, to_text
from classify.certificates.checker.outlook_proofs import OUTLOOK_FORMAT
from classify.errors import OptionError, whole_number
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.learning import Learning
from classify.games.numbers import number_text, shortest_decimal
from classify.games.region import Profile
from classify.outlook import outlooks as words
from classify.outlook.cases import Case, Cases, Survivors, as_flags, as_survivors, fits_floats
from classify.outlook.kernels.dominance import COMPLETE, UNSURE
from classify.outlook.methods import METHOD_OF, METHODS, OUTLOOK_OF, Method, find_reasons
from classify.outlook.outlooks import OUTLOOKS, REASONS, Outlook
from classify.outlook.proofs import nondegeneracy
from classify.outlook.proofs.elimination import eliminate_exactly, eliminate_in_floats, restricted
from classify.readers.adapters import as_game
from classify.verdict.cascade import decide, plain_form
from classify.verdict.decisions import VERDICTS, Proof, Verdict
from classify.verdict.problem import DEFAULT_BUDGET, Settings


@dataclass(frozen=True)
class OutlookResult:
    """What is proven of where learning ends in one game.

    `survivors` holds each player's strategies in the core, counted from 0. `core_is_complete` is
    False only if the budget ran out first, so that `core` may still hold dominated strategies.
    The properties are computed at first use.
    """

    game: AnyGame
    learning: Learning
    outlook: Outlook
    reason: str
    survivors: Survivors
    core_is_complete: bool
    _case: Case = field(repr=False, compare=False)
    _found_proof: Proof | None = field(repr=False, compare=False)

    @cached_property
    def core(self) -> AnyGame:
        return restricted(self.game, self.survivors)

    @cached_property
    def core_verdict(self) -> Verdict:
        """The verdict of `certify` on the core, at the core's default δ."""
        settings = Settings(regularizer=self.learning.regularizer, budget=int(self._case.budget))
        return VERDICTS[decide(self.core, settings).verdict]

    @cached_property
    def equilibria(self) -> tuple[Profile, ...]:
        """The exact equilibria that the proof finds, over all of the game's strategies."""
        reason, found = REASONS.index(self.reason), list[Any]()
        if reason == words.ELIMINATION:
            found = [[[1]] * self.game.players]
        elif reason == words.TRAP:
            found = [
                [
                    [each == own for each in kept]
                    for own, kept in zip(pure, self.survivors, strict=True)
                ]
                for pure in self._proof["profiles"]
            ]
        elif reason == words.NONDEGENERATE:
            found = nondegeneracy.equilibria(self._case, self._proof)
        elif reason == words.REGULAR_EQUILIBRIUM:
            found = [self._proof["equilibrium"]]
        return tuple(tuple(map(_mixture, self.game.shape, self.survivors, each)) for each in found)

    @property
    def step_sizes(self) -> tuple[Fraction, ...]:
        return self._case.step_sizes

    @cached_property
    def step_limit(self) -> Fraction | None:
        """Where the proof of convergence needs small steps, it holds if √(ε₁ε₂) is below this.

        None unless the reason is such a proof, or `step`.
        """
        if self.reason not in ("omwu-bound", "contraction", "step"):
            return None
        covering = (each for each in METHODS if each.covers(self.learning, self.game.players))
        (limit,) = (each.step_limit(self._case) for each in covering if each.step_limit)
        if limit is None:
            return None
        # Enough decimal places that the root has 20 digits, even when it is tiny.
        places = 20 + limit.denominator.bit_length() // 3
        return Fraction(math.isqrt(math.floor(limit * 100**places)), 10**places)

    @cached_property
    def certificate(self) -> Certificate | None:
        """The proof, which `classify.verify` checks. An unproven outlook has none."""
        if self.outlook == Outlook.UNPROVEN:
            return None
        method, case, proofs = self._method, self._case, []
        if method.on_core:
            removals = eliminate_exactly(case.game, math.inf, self.survivors).removals
            proofs.append({"kind": REASONS[words.ELIMINATION], "removals": removals})
        if method.reason != words.ELIMINATION:
            proofs.append({"kind": self.reason, **self._proof})
        steps = [number_text(step) for step in case.step_sizes]
        step = steps[0] if len(set(steps)) == 1 else steps
        record = {
            "format": OUTLOOK_FORMAT,
            "game": game_record(self.game),
            "rule": self.learning.rule,
            "regularizer": self.learning.regularizer.name,
            "step": step if method.step_limit else None,
            "memory_loss": number_text(case.memory_loss),
            "outlook": self.outlook.value,
            "proofs": proofs,
        }
        return Certificate(to_text(record))

    @property
    def _method(self) -> Method:
        return METHOD_OF[REASONS.index(self.reason)]

    @cached_property
    def _proof(self) -> Proof:
        # What floats have proven is sure to be found again, so the search needs no budget.
        if self._found_proof is None:
            return self._method.prove(replace(self._case, budget=math.inf))
        return self._found_proof


def _mixture(count: int, strategies: Sequence[int], weights: Sequence[Any]) -> tuple[Fraction, ...]:
    mixture, total = [Fraction(0)] * count, sum(weights)
    for strategy, weight in zip(strategies, weights, strict=True):
        mixture[strategy] = Fraction(weight) / total
    return tuple(mixture)


def exact_case(
    game: AnyGame, survivors: Survivors, steps: Sequence[float], memory_loss: float, budget: int
) -> Case:
    step_sizes = tuple(map(shortest_decimal, steps))
    return Case(game, survivors, step_sizes, shortest_decimal(memory_loss), budget)


def _float_payoffs(game: AnyGame) -> Any:
    """The game as a stack of one, or None if floats may not decide it."""
    if isinstance(game, Game) and game.floats_are_exact and fits_floats(game.payoffs[None])[0]:
        return game.payoffs[None]
    return None


def _eliminate(game: AnyGame, budget: int) -> tuple[Survivors, bool]:
    """The surviving strategies, and whether the budget sufficed."""
    if (payoffs := _float_payoffs(game)) is not None:
        (surviving,), (end,) = eliminate_in_floats(payoffs, budget)
        if end != UNSURE:
            return as_survivors(surviving, game.shape), bool(end == COMPLETE)
    return eliminate_exactly(game, budget)[:2]


def prove_outlook(
    game: AnyGame, learning: Learning, step_sizes: Sequence[float], budget: int = DEFAULT_BUDGET
) -> OutlookResult:
    """Prove where learning ends. `step_sizes` holds one positive float a player.

    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> prove_outlook(pennies, Learning("mwu"), [0.1, 0.1]).outlook
    'never-converges'
    >>> prove_outlook(pennies, Learning("omwu"), [0.1, 0.1]).reason
    'omwu-bound'
    """
    plain = plain_form(game)
    survivors, complete = _eliminate(plain, budget)
    case, proofs = exact_case(plain, survivors, step_sizes, learning.memory_loss, budget), {}

    def prove(method: Method, _: int) -> None:
        proofs[method.reason] = method.prove(case)

    payoffs = _float_payoffs(plain)
    cases = Cases(
        np.empty(1) if payoffs is None else payoffs,
        as_flags(survivors, game.shape)[None],
        np.array([step_sizes], np.float64),
        np.array([learning.memory_loss]),
        budget,
    )
    in_floats = np.array([payoffs is not None])
    (reason,) = find_reasons(learning, cases, in_floats, np.array([complete]), prove)
    outlook = OUTLOOKS[OUTLOOK_OF[reason]]
    return OutlookResult(
        game, learning, outlook, REASONS[reason], survivors, complete, case, proofs.get(reason)
    )


def core(game: Any, budget: int = DEFAULT_BUDGET) -> AnyGame:
    """The game that is left when strictly dominated strategies are removed, again and again.

    `game` is anything that `as_game` takes. A strategy is dominated if some mixture earns strictly
    more against every profile of the others' remaining strategies. The core has the same Nash
    equilibria as the game. Its strategies keep their labels; in a game without labels they are
    labelled with their old numbers, counted from 1. Raises OptionError if `budget` runs out.

    >>> labels = [["cooperate", "defect"]] * 2
    >>> core(Game.symmetric([[3, 0], [5, 1]], labels=labels)).labels
    (('defect',), ('defect',))
    """
    game = as_game(game)
    survivors, complete = _eliminate(plain_form(game), whole_number("the budget", budget))
    if not complete:
        raise OptionError(f"a budget of {budget:,} ran out before the core was found: raise it")
    return restricted(game, survivors)
