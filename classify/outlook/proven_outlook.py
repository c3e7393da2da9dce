"""What is proven of one game: its core, its certificate, and the sentences that explain it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from classify.caching import cached_property
from classify.certificates.certificate import Certificate, game_record, to_text
from classify.certificates.checker.outlook_proofs import LATER_KINDS, OUTLOOK_FORMATS
from classify.compiled.kernel import read_only
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.learning import Learning
from classify.games.numbers import number_text
from classify.games.region import Profile
from classify.outlook.cases import Case, Method, Obstacle, Survivors
from classify.outlook.elimination import eliminate_exactly
from classify.outlook.outlooks import ADDITIVE_RULES, OBSTACLES, REASONS, STABLE_POINT, Outlook
from classify.outlook.potential import volume_remark
from classify.outlook.traps import lacks_pure_equilibrium
from classify.verdict.cascade import decide
from classify.verdict.decisions import VERDICTS, Proof, Verdict
from classify.verdict.problem import Settings

_STABLE_CLAIM = (
    "converges, at this very step size, if it starts near enough to a point at which a run "
    "settled. Nothing is proven of other starts, or of other step sizes"
)
_STABLE_GROUNDS = (
    "Interval arithmetic shows that the rule has a fixed point there, which attracts all the "
    "states round it."
)
_NEARBY_GAMES = (
    "The game has no pure equilibrium. So in almost every game with nearly the same payoffs, MWU "
    "does not converge, except from a negligible set of starts. That is no proof for this game "
    "itself, but it matters if every payoff is a separate measurement."
)


@dataclass(frozen=True)
class OutlookResult(Case):
    """What is proven of where learning ends in one game.

    `core_is_complete` is False only if the budget ran out, so that `core` may still hold dominated
    strategies. `_methods` are those that cover this game and this way of learning.
    """

    outlook: Outlook
    reason: str
    core_is_complete: bool
    _methods: Sequence[Method] = field(repr=False, compare=False)
    _stable_point: Proof | None = field(default=None, repr=False, compare=False)

    def with_stable_point(self, proof: Proof) -> "OutlookResult":
        """An unproven outlook, once a point that attracts has been proven at these step sizes."""
        reason = REASONS[STABLE_POINT]
        return replace(self, outlook=Outlook.CAN_CONVERGE, reason=reason, _stable_point=proof)

    @cached_property
    def core(self) -> AnyGame:
        return restricted(self.game, self.survivors)

    @cached_property
    def core_verdict(self) -> Verdict:
        settings = Settings(regularizer=self.learning.regularizer, budget=int(self.budget))
        return VERDICTS[decide(self.core, settings).verdict]

    @property
    def core_caveat(self) -> str:
        """Why the strategies outside the core may live on. Empty if all of them die out."""
        if tuple(map(len, self.survivors)) == self.game.shape:
            return ""
        if self.memory_loss:
            return "With memory loss, dominated strategies need not die out."
        if self.learning.rule not in ADDITIVE_RULES:
            return "Under linear MWU, a strategy that only a mixture dominates need not die out."
        return ""

    @property
    def core_verdict_applies(self) -> bool:
        """Whether the core's verdict says how this way of learning changes volume in the end."""
        learning = self.learning
        # The other two rules keep volume exactly, in every game.
        by_rate = learning.rule not in ("alternating", "replicator")
        # With more than two players, unequal steps can change the sign of the volume rate.
        by_rate &= self.game.players == 2 or len(set(self.step_sizes)) == 1
        return by_rate and not (self.core_caveat or learning.memory_loss or learning.self_play)

    @cached_property
    def equilibria(self) -> tuple[Profile, ...]:
        """The exact equilibria that the proof finds, over all of the game's strategies."""
        if self._method is None or self._method.equilibria is None:
            return ()
        found = self._method.equilibria(self, self._proof)
        return tuple(tuple(map(_mixture, self.game.shape, self.survivors, each)) for each in found)

    @cached_property
    def step_limit(self) -> Fraction | None:
        """A step size below which `converges` is proven; for two players, √(ε₁ε₂) may be.

        Where the outlook is `converges` this is the limit of its own proof, and None means that
        any step will do. Elsewhere None means that no step is known to.
        """
        methods, case, limits = self._methods, self, list[Fraction | None]()
        if self._method and self.outlook == Outlook.CONVERGES:
            methods, case = [self._method], replace(case, budget=math.inf)
        for method in methods:
            with suppress(Obstacle):
                limits.append(method.step_limit(case) if method.step_limit else None)
        if (limit := max(filter(None, limits), default=None)) is None:
            return None
        # Enough decimal places that the root has 20 digits, even when it is tiny.
        places = 20 + limit.denominator.bit_length() // 3
        return Fraction(math.isqrt(math.floor(limit * 100**places)), 10**places)

    @property
    def small_steps(self) -> str:
        """The step sizes that `step_limit` allows, with {limit} standing for it."""
        if self.step_limit is None:
            return "at any step size"
        if len(set(self.step_sizes)) == 1:
            return "at any step size below {limit}"
        if self.game.players == 2:
            return "if the geometric mean of the two step sizes is below {limit}"
        if self.outlook == Outlook.CONVERGES:
            return "at these step sizes or at any that are all below {limit}"
        return "at any step sizes that are all below {limit}"

    @property
    def claim(self) -> str:
        """What is proven, as the rest of a sentence about the rule. Empty if nothing is.

        {limit} stands for `step_limit`, and {profile} for the first of `equilibria`.
        """
        if self._method is None:
            return _STABLE_CLAIM if self._stable_point else ""
        steps = self.small_steps if self.outlook == Outlook.CONVERGES else "at any step size"
        limit = "a Nash equilibrium"
        if self.memory_loss:
            limit = "a logit equilibrium, in which each player plays a softened best reply"
        return self._method.claim.format(steps=steps, equilibrium=limit, profile="{profile}")

    @property
    def grounds(self) -> str:
        """The idea of the proof, or what stood in the way."""
        if self._method or self._stable_point:
            return self._method.grounds if self._method else _STABLE_GROUNDS
        if self.learning.rule not in ADDITIVE_RULES:
            return "Under linear MWU only a point at which a run settles can be proven to attract."
        return OBSTACLES[self.reason]

    @cached_property
    def remarks(self) -> tuple[str, ...]:
        """What else is known: of nearby games, or of volume in a potential game."""
        if self.learning not in (Learning("mwu"), Learning("omwu")):
            return ()
        open_question = self.outlook == Outlook.UNPROVEN and self.learning.rule == "mwu"
        if open_question and lacks_pure_equilibrium(self):
            return (_NEARBY_GAMES,)
        return tuple(filter(None, [volume_remark(self)]))

    @cached_property
    def certificate(self) -> Certificate | None:
        if self.outlook == Outlook.UNPROVEN:
            return None
        method, learning, proofs = self._method, self.learning, []
        if method and method.on_core:
            removals = eliminate_exactly(self.game, math.inf, self.survivors)[2]
            proofs.append({"kind": "elimination", "removals": removals})
        if self.reason != "elimination":
            proofs.append({"kind": self.reason, **self._proof})
        steps = [number_text(step) for step in self.step_sizes]
        any_step = method and not (method.step_limit and learning.rule in ("mwu", "omwu"))
        # The first version is written wherever it suffices, so that older checkers can read it.
        extended = learning.self_play or self.reason in LATER_KINDS
        record = {
            "format": OUTLOOK_FORMATS[extended],
            "game": game_record(self.game),
            "rule": learning.rule,
            "regularizer": learning.regularizer.name,
            "step": None if any_step else steps[0] if len(set(steps)) == 1 else steps,
            "memory_loss": number_text(self.memory_loss),
            **({"self_play": learning.self_play} if extended else {}),
            "outlook": self.outlook.value,
            "proofs": proofs,
        }
        return Certificate(to_text(record))

    @property
    def _method(self) -> Method | None:
        return next((each for each in self._methods if REASONS[each.reason] == self.reason), None)

    @cached_property
    def _proof(self) -> Proof:
        if self._method is None:
            return self._stable_point or {}
        # What has been proven is sure to be found again, so the search needs no budget.
        return self._method.prove(replace(self, budget=math.inf))


def _mixture(count: int, strategies: Sequence[int], weights: Sequence[Any]) -> tuple[Fraction, ...]:
    mixture, total = [Fraction(0)] * count, sum(weights)
    for strategy, weight in zip(strategies, weights, strict=True):
        mixture[strategy] = Fraction(weight) / total
    return tuple(mixture)


def restricted(game: AnyGame, survivors: Survivors) -> AnyGame:
    """The game on these strategies. Those without labels get their old numbers, counted from 1."""
    if tuple(map(len, survivors)) == game.shape:
        return game
    smaller: AnyGame
    if isinstance(game, GraphicalGame):
        edges = {
            (i, k): restricted(edge, (survivors[i], survivors[k]))
            for (i, k), edge in game.edges.items()
        }
        smaller = GraphicalGame(edges, name=game.name)
    else:
        payoffs = game.payoffs if game.floats_are_exact else game.exact_payoffs
        labels = [
            [game.labels[player][each] if game.labels else str(each + 1) for each in strategies]
            for player, strategies in enumerate(survivors)
        ]
        chosen = np.ix_(*survivors)
        smaller = Game(*(tensor[chosen] for tensor in payoffs), name=game.name, labels=labels)
        if game.stderr is not None:
            smaller.stderr = read_only(np.stack([tensor[chosen] for tensor in game.stderr]))
    smaller.source, smaller.position, smaller.notes = game.source, game.position, game.notes
    return smaller
