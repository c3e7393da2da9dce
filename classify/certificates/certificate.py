"""Writing certificates. docs/certificates.md specifies the format."""

import json
import math
import time
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from classify.certificates.checker.verdict_proofs import FORMAT
from classify.games.decomposition import require_bimatrix
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.numbers import LARGEST, SMALLEST, Floats, as_floats
from classify.games.stack import Stack
from classify.stopping import stop_if_abandoned
from classify.verdict import decisions as words
from classify.verdict.cascade import decide_stack, main_proof, plain_form
from classify.verdict.corner_bound import step_terms
from classify.verdict.corners import opposite_corners
from classify.verdict.decisions import Columns, Decision, Proof, proof_in
from classify.verdict.domination import domination_exactly
from classify.verdict.exact_case import ExactCase, ScaledGame
from classify.verdict.lp import lp_exactly
from classify.verdict.problem import Problem, Settings, as_decimal, problem_for, short_below


@dataclass(frozen=True, repr=False)
class Certificate:
    """A self-contained proof of a verdict, an outlook or a horseshoe, which `verify` checks.

    Examples
    --------
    >>> import classify
    >>> classify.certify(Game.zero_sum([[1, -1], [-1, 1]])).certificate
    <Certificate: mwu-chaotic at delta 1/20, by corner-bound, domination, lp>
    """

    _text: str

    def to_json(self) -> str:
        """One line of JSON."""
        return self._text

    def __repr__(self) -> str:
        claim = json.loads(self._text)
        kinds = ", ".join(proof["kind"] for proof in claim["proofs"])
        if "outlook" in claim:
            return f"<Certificate: {claim['outlook']} under {claim['rule']}, by {kinds}>"
        if "verdict" in claim:
            return f"<Certificate: {claim['verdict']} at delta {claim['delta']}, by {kinds}>"
        return f"<Certificate: a horseshoe under {claim['rule']} at step {claim['step']}>"


def _exact_text(value: Fraction) -> str:
    # Decimal, because str() refuses long integers.
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    return str(top) if bottom == 1 else f"{top}/{bottom}"


_ENCODER = json.JSONEncoder(default=_exact_text, separators=(",", ":"), check_circular=False)


def _float_texts(payoffs: Floats) -> Any:
    texts = [repr(payoff).removesuffix(".0") for payoff in payoffs.ravel().tolist()]
    return np.array(texts, object).reshape(payoffs.shape).tolist()


def _payoff_texts(game: Game) -> Any:
    return _float_texts(game.payoffs) if game.floats_are_exact else game.exact_payoffs.tolist()


def game_record(game: AnyGame) -> dict[str, Any]:
    """The certificate's `game`, but for Fractions that `to_text` turns into strings."""
    if isinstance(game, Game):
        return {"name": game.name, "payoffs": _payoff_texts(game)}
    edges = [{"players": ends, "payoffs": _payoff_texts(edge)} for ends, edge in game.edges.items()]
    return {"name": game.name, "edges": edges}


def to_text(record: dict[str, Any]) -> str:
    return _ENCODER.encode(record)


def _rate_text(decision: Decision) -> str | None:
    """The reported rate, or where that has overflowed or underflowed, the real one."""
    if decision.exact_rate is None:
        return None
    if SMALLEST < decision.rate < LARGEST:
        return repr(decision.rate)
    return f"{as_decimal(short_below(decision.exact_rate)):.14e}"


def _text(
    game: dict[str, Any],
    problem: Problem,
    decision: Decision,
    proofs: list[Proof],
    step: Proof | None,
) -> str:
    record = {
        "format": FORMAT,
        "game": game,
        "delta": problem.delta,
        "regularizer": problem.settings.regularizer.name,
        "verdict": words.VERDICTS[decision.verdict].value,
        "rate": _rate_text(decision),
        "proofs": proofs,
        "max_step": None if step is None else repr(decision.max_step),
        "step_proof": step,
    }
    return to_text(record)


def _step_proof(game: AnyGame, decision: Decision) -> Proof | None:
    """The proof of `max_step`, from the same floats that gave it."""
    if not decision.max_step > 0:
        return None
    game = require_bimatrix(game, "a step size")
    if decision.proof is None:
        return step_terms(game.payoffs, (Fraction(1), Fraction(1)))
    block = ScaledGame(game).blocks[0]
    return step_terms(block.floats, block.units)


def _all_proofs(game: AnyGame, problem: Problem, decision: Decision) -> list[Proof]:
    """The main proof, then those of the paper's tests that passed."""
    proofs, case = [main_proof(game, problem, decision)], ExactCase(plain_form(game), problem)
    if decision.domination != words.NONE and decision.method != words.DOMINATION:
        proofs.append(proof_in(domination_exactly(case)))
    if decision.lp != words.NONE and decision.method != words.LP:
        proofs.append(proof_in(lp_exactly(case)))
    return proofs


def make_certificate(game: AnyGame, problem: Problem, decision: Decision) -> Certificate:
    """The certificate of any decision but `undecided`."""
    proofs, step = _all_proofs(game, problem, decision), _step_proof(game, decision)
    return Certificate(_text(game_record(game), problem, decision, proofs, step))


def certify_stack(
    stack: Stack, settings: Settings, deadline: float = math.inf
) -> tuple[Columns, dict[int, str], list[str | None]]:
    """`decide_stack`, and each game's certificate as a line of JSON, or None if it has none.

    The deadline also stops the writing of certificates, after at least one.
    """
    problem, exact_decisions = problem_for(stack.shape, settings), dict[int, Decision]()
    columns, errors = decide_stack(stack, settings, deadline, exact_decisions)
    by_corners = columns.method == words.CORNERS
    by_corners[list(exact_decisions)] = False
    ready = _corner_certificates(stack, np.flatnonzero(by_corners), problem)
    texts: list[str | None] = []
    for index, verdict in enumerate(columns.verdict.tolist()):
        if index in ready or verdict in (words.NONE, words.UNDECIDED):
            texts.append(ready.get(index))
        elif index and time.monotonic() > deadline:
            return columns.head(index), {i: why for i, why in errors.items() if i < index}, texts
        else:
            stop_if_abandoned()
            decision = exact_decisions.get(index) or columns.decision(index)
            texts.append(make_certificate(stack.game(index), problem, decision).to_json())
    return columns, errors, texts


def _corner_certificates(stack: Stack, games: Any, problem: Problem) -> dict[int, str]:
    """A short cut for the commonest case, bimatrix games whose corners plainly differ in sign."""
    floats = as_floats(stack.payoffs[games]) if problem.is_bimatrix and len(games) else None
    if floats is None:
        return {}
    floats, decision, texts = floats + 0.0, Decision(words.INDEFINITE, words.CORNERS), {}

    @cache
    def corner(number: int) -> list[list[str]]:
        profile = problem.region.corner(divmod(number, problem.shape[1]))
        return [list(map(_exact_text, mixture)) for mixture in profile]

    for index, payoffs, ends in zip(
        games.tolist(), floats, opposite_corners(floats, problem), strict=True
    ):
        if ends is not None:
            game = {"name": stack.names and stack.names[index], "payoffs": _float_texts(payoffs)}
            proof = {"kind": "witnesses", "low": corner(ends[0]), "high": corner(ends[1])}
            texts[index] = _text(game, problem, decision, [proof], None)
    return texts
