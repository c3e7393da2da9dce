"""Stable points and horseshoes of a learning rule. Each is returned only once it is checked."""

import json
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal, localcontext
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from classify.certificates.certificate import Certificate, game_record, to_text
from classify.certificates.checker.reading import Refusal, read_game, read_self_play
from classify.certificates.checker.shadowing_proofs import (
    HORSESHOE_FORMAT,
    check_horseshoe,
    check_stable_point,
)
from classify.games.graphical import AnyGame, tables_in
from classify.games.learning import ENTROPY, Learning
from classify.games.numbers import (
    Array,
    Floats,
    by_player,
    float_below,
    number_text,
    shortest_decimal,
)
from classify.shadowing import loops
from classify.shadowing.loops import PRECISE, OutOfBudget, System
from classify.stopping import stop_if_abandoned

# Each value of `chaos_reason`, with a clause that explains it.
CHAOS_REASONS = {
    "horseshoe": "the rule has a horseshoe at this step size",
    "not-found": "the search found no horseshoe, which does not show that there is none",
    "budget": "the budget ran out before a horseshoe was proven, and a larger one may help",
    "size": "the game has too many strategies for the search",
    "rule": "the proof does not cover the replicator, whose time is continuous",
    "regularizer": "the proof covers only the entropy",
    "converges": "there is no horseshoe to seek, since play is proven to converge",
}
_MOST_DIMENSIONS = 40
_RUNS = 128
_LN_2_BELOW = Fraction("0.693147180559945")

Supports = Sequence[Sequence[int]]


class Chaos(NamedTuple):
    """The outcome of a search for a horseshoe. `reason` is a key of CHAOS_REASONS."""

    entropy_bound: float | None
    reason: str
    certificate: Certificate | None


def _payoff_count(game: AnyGame) -> int:
    return sum(block.payoffs.size for block in tables_in(game).values())


class _Term(NamedTuple):
    """Step × payoff for one player in one block, with that player's axis first."""

    opponents: list[int]
    decimals: Array
    floats: Floats


class LearningMap:
    """One step of a rule in the game restricted to `supports`, on floats or Decimals.

    A row of states holds each learner's log-ratios against their last strategy, and under OMWU
    then those of the step before.
    """

    def __init__(
        self, game: AnyGame, learning: Learning, step_sizes: Sequence[float], supports: Supports
    ) -> None:
        self.rule = learning.rule
        self.counts = [len(each) for each in (supports[:1] if learning.self_play else supports)]
        ends = np.cumsum([count - 1 for count in self.counts]).tolist()
        self._spans = list(map(slice, [0, *ends], ends))
        self._width = ends[-1]
        self._terms: list[list[_Term]] = [[] for _ in self.counts]
        with localcontext(PRECISE):
            self._kept = 1 - Decimal(str(learning.memory_loss))
            for players, block in tables_in(game).items():
                tops, unit = block.integer_payoffs()
                cells = np.ix_(*(supports[p] for p in players))
                for axis, player in enumerate(players[:1] if learning.self_play else players):
                    table = np.moveaxis(tops[axis][cells], axis, 0)
                    if self.rule != "linear-mwu":
                        table = table - table[-1]  # So that a large offset costs no digits.
                    table = loops.as_decimals(table) * (Decimal(str(step_sizes[player])) / unit)
                    opponents = [0] if learning.self_play else [p for p in players if p != player]
                    self._terms[player].append(_Term(opponents, table, table.astype(float)))
        sizes = sum(term.floats.size for own in self._terms for term in own)
        self.cost = (sizes + 20 * sum(self.counts)) * (1 if self.rule == "mwu" else 2)

    def states(self, mixtures: Sequence[Floats]) -> Floats:
        """The states at which runs from these mixtures begin."""
        logs = [np.log(each.clip(min=1e-300)) for each in mixtures]
        ratios = [each[:, :-1] - each[:, -1:] for each in logs]
        return np.hstack(ratios * (2 if self.rule == "omwu" else 1))

    def likely_support(self, player: int, mixtures: Sequence[Floats]) -> list[int]:
        """Near an equilibrium, a strategy has either little probability or little regret."""
        (shares,), (earned,) = mixtures[player], self._payoffs(player, mixtures)
        spread = sum(np.ptp(term.floats) for term in self._terms[player])
        return np.flatnonzero(shares * spread >= earned.max() - earned).tolist()

    def _payoffs(self, player: int, mixtures: Sequence[Array]) -> Array:
        """The step times each strategy's expected payoff, perhaps less a constant."""
        total = np.zeros_like(mixtures[player])
        for opponents, decimals, floats in self._terms[player]:
            *others, last = (mixtures[each] for each in opponents)
            table = decimals if last.dtype == object else floats
            earned = last @ table.reshape(-1, last.shape[1]).T
            for other in reversed(others):
                earned = earned.reshape(len(other), -1, other.shape[1]) @ other[..., None]
            total += earned.reshape(total.shape)
        return total

    def __call__(self, states: Array) -> Array:
        now = states[:, : self._width]
        moved: Array = now * (self._kept if states.dtype == object else float(self._kept))
        if self.rule == "alternating":
            mixtures = [_softmax(now[:, span]) for span in self._spans]
            for player, span in enumerate(self._spans):
                moved[:, span] += self._pull(player, mixtures)
                mixtures[player] = _softmax(moved[:, span])
            return moved
        if self.rule == "omwu":
            before = states[:, self._width :]
            return np.hstack([moved + 2 * self._pulls(now) - self._pulls(before), now])
        if self.rule == "extragradient":
            now = moved + self._pulls(now)
        moved += self._pulls(now)
        return moved

    def _pull(self, player: int, mixtures: Sequence[Array]) -> Array:
        gains = self._payoffs(player, mixtures)
        if self.rule == "linear-mwu":
            log = np.frompyfunc(PRECISE.ln, 1, 1) if gains.dtype == object else np.log
            gains = log(1 + gains)
        return np.asarray(gains[:, :-1] - gains[:, -1:])

    def _pulls(self, ratios: Array) -> Array:
        mixtures = [_softmax(ratios[:, span]) for span in self._spans]
        return np.hstack([self._pull(player, mixtures) for player in range(len(mixtures))])


def _softmax(ratios: Array) -> Array:
    logs = np.full((len(ratios), ratios.shape[1] + 1), Decimal(0), ratios.dtype)
    logs[:, :-1] = ratios
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _obstacle(learning: Learning) -> str | None:
    if learning.rule == "replicator":
        return "rule"
    return None if learning.regularizer == ENTROPY else "regularizer"


def _checking_cost(game: AnyGame, nodes: int, d: int) -> int:
    """The checker's work, which is in plain Python, as operations on entries of arrays."""
    return 400 * nodes * (d**3 + (d + 2) * _payoff_count(game) + 500)


def prove_stable_point(
    game: AnyGame, learning: Learning, step_sizes: Sequence[float], profile: Floats, budget: int
) -> dict[str, Any] | None:
    """A proof that a point near `profile` attracts the play around it, or None.

    `profile` holds the mixtures at which a run settled, end to end; in self-play, the one mixture.
    The proof goes in an outlook's certificate, and holds for these step sizes only.
    """
    # This proof is sought unasked, so it gets a tenth of the budget. Even 0 pays for a small game.
    allowed = budget / 10 + 1
    if _obstacle(learning) or _payoff_count(game) > 100 * allowed:
        return None
    supports = [list(range(count)) for count in game.shape]
    proof: dict[str, Any] = {"kind": "stable-point"}
    step = LearningMap(game, learning, step_sizes, supports)
    mixtures = list(by_player(profile[None], step.counts))
    if not learning.memory_loss:
        supports = [step.likely_support(i % len(mixtures), mixtures) for i in range(game.players)]
        mixtures = [x[:, support] for x, support in zip(mixtures, supports, strict=False)]
        step, proof["supports"] = LearningMap(game, learning, step_sizes, supports), supports
    system, (guess,) = System(step, step.cost, allowed), step.states(mixtures)
    with suppress(Refusal, OutOfBudget, np.linalg.LinAlgError):
        system.spend(_checking_cost(game, 1, len(guess)))
        if found := loops.stable_point(system, guess):
            exact = read_game(json.loads(to_text(game_record(game))))
            *steps, loss = map(shortest_decimal, [*step_sizes, learning.memory_loss])
            self_play = read_self_play(learning.self_play, exact, learning.rule, steps)
            check_stable_point(exact, learning.rule, steps, loss, self_play, proof | found)
            return proof | found
    return None


def prove_horseshoe(
    game: AnyGame,
    learning: Learning,
    step_sizes: Sequence[float],
    starts: Floats,
    seed: int,
    budget: int,
) -> Chaos:
    """Seek a horseshoe at these step sizes, from `starts` (flat profiles) and from seeded ones."""
    if obstacle := _obstacle(learning):
        return Chaos(None, obstacle, None)
    counts = game.shape[:1] if learning.self_play else game.shape
    dimension = (sum(counts) - len(counts)) * (2 if learning.rule == "omwu" else 1)
    if not 0 < dimension <= _MOST_DIMENSIONS:
        return Chaos(None, "size" if dimension else "not-found", None)
    if _payoff_count(game) > 10 * budget:
        return Chaos(None, "budget", None)
    step = LearningMap(game, learning, step_sizes, list(map(range, game.shape)))
    system, random = System(step, step.cost, budget), np.random.default_rng(seed)
    given = by_player(starts[: _RUNS // 2], counts)
    mixtures = [np.vstack([x, random.dirichlet([1] * x.shape[1], _RUNS - len(x))]) for x in given]
    steps = [number_text(shortest_decimal(size)) for size in step_sizes]
    claim = {
        "format": HORSESHOE_FORMAT,
        "game": json.loads(to_text(game_record(game))),
        "rule": learning.rule,
        "step": steps[0] if len(set(steps)) == 1 else steps,
        "memory_loss": number_text(shortest_decimal(learning.memory_loss)),
        "self_play": learning.self_play,
    }

    def accepts(proof: dict[str, Any]) -> bool:
        system.spend(_checking_cost(game, sum(map(len, proof["loops"])), dimension))
        claim["proofs"] = [{"kind": "horseshoe", **proof}]
        try:
            check_horseshoe(claim, stop_if_abandoned)
        except Refusal:
            return False
        return True

    try:
        proof = loops.horseshoe(system, step.states(mixtures), random, accepts)
    except OutOfBudget:
        return Chaos(None, "budget", None)
    if proof is None:
        return Chaos(None, "not-found", None)
    bound = float_below(_LN_2_BELOW / sum(map(len, proof["loops"])))
    return Chaos(bound, "horseshoe", Certificate(to_text(claim)))
