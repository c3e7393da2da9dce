"""The paper's two tests on one bimatrix game, in words: their numbers, and why they went so."""

from fractions import Fraction

from classify.games.game import Game
from classify.reports.explanations.wording import about, rule_names, strategy_text
from classify.verdict.certify import Result
from classify.verdict.decisions import RULE_SIGNS, RULES
from classify.verdict.domination import PaperTests, Rectangle

_PARTS = ("Z", "K")


def domination_text(result: Result, game: Game, with_rectangles: bool) -> str:
    if min(game.shape) == 1:
        return "Fails: a player has one strategy, so there is no rectangle of payoffs to compare."
    outcomes = PaperTests(game, result._problem).outcomes if with_rectangles else []
    if result.domination is not None:
        rule = RULES.index(result.domination)
        text = (
            f"Passes for {rule_names(result.regularizer)[rule]}, at every δ: on every rectangle "
            f"of payoffs |Δ{_PARTS[rule]}| ≥ |Δ{_PARTS[1 - rule]}|"
        )
        if outcomes and (rectangle := outcomes[rule].rectangle):
            return f"{text}, by θ = {about(result.theta or 0)} {_on(game, rectangle, rule)}."
        return f"{text}, by θ = {about(result.theta or 0)} on one."
    if outcomes and all(outcome.theta == 0 for outcome in outcomes):
        return "Fails: |ΔZ| = |ΔK| on every rectangle of payoffs, so θ = 0."
    reasons = [
        f"{_PARTS[rule]} falls short of {_PARTS[1 - rule]} {_on(game, outcome.rectangle, rule)}"
        for rule, outcome in enumerate(outcomes)
        if outcome.rectangle
    ]
    return " ".join(
        ["Fails: neither part outweighs the other on every rectangle of payoffs."]
        + [f"{reason}." for reason in reasons]
    )


def _on(game: Game, rectangle: Rectangle, rule: int) -> str:
    """Where a rectangle is, and the sizes of both parts' second differences there."""
    j, j2, k, k2 = rectangle
    payoffs, denominator = game.integer_payoffs()
    first, second = payoffs[:, j, k] + payoffs[:, j2, k2] - payoffs[:, j, k2] - payoffs[:, j2, k]
    sizes = [Fraction(abs(first - sign * second), 2 * denominator) for sign in RULE_SIGNS.values()]
    rows, columns = (
        ", ".join(strategy_text(game, player, each) for each in pair)
        for player, pair in enumerate([(j, j2), (k, k2)])
    )
    numbers = ", ".join(f"|Δ{_PARTS[each]}| = {about(sizes[each])}" for each in (rule, 1 - rule))
    return f"on rows {rows} and columns {columns} ({numbers})"


def lp_text(result: Result) -> str:
    radii = result.r_zero_sum or 0.0, result.r_coordination or 0.0
    text = (
        f"The parts lie r(Z) = {about(radii[0])} and r(K) = {about(radii[1])} "
        "from the trivial matrices"
    )
    if result.regularizer != "entropy":
        return f"Does not apply: it is for MWU's regularizer, the entropy. {text}."
    rule = int(radii[1] > radii[0]) if result.lp is None else RULES.index(result.lp)
    main = f"δ·r({_PARTS[rule]}) = {about(result.delta * Fraction(radii[rule]))}"
    if result.lp is None:
        return f"Fails. {text}, and {main} does not exceed r({_PARTS[1 - rule]})."
    name = rule_names(result.regularizer)[rule]
    return f"Passes for {name}. {text}, and {main} exceeds r({_PARTS[1 - rule]})."
