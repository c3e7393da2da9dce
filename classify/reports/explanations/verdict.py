"""One result in plain words: the verdict, what it covers, and how each test went."""

import math
from fractions import Fraction

from classify.games.game import Game
from classify.games.learning import Learning
from classify.games.numbers import number_text
from classify.games.volume import exact_rate
from classify.outlook.outlooks import Outlook
from classify.outlook.proven_outlook import OutlookResult
from classify.outlook.prover import prove_outlook
from classify.reports.explanations.layout import Entries, section, wrapped
from classify.reports.explanations.outlook import claim, core_text, core_verdict_text, grounds
from classify.reports.explanations.paper_tests import domination_text, lp_text
from classify.reports.explanations.stay import stay_entries
from classify.reports.explanations.wording import (
    about,
    at_least,
    capital,
    estimate_warning,
    profile_text,
    rule_names,
)
from classify.reports.text import printable
from classify.verdict.bernstein import fits_budget, fits_memory, least_budget
from classify.verdict.cascade import plain_form
from classify.verdict.certify import Result
from classify.verdict.decisions import Verdict

# Rectangles, witnesses and the escape bound take exact arithmetic, which is slow past this size.
_MOST_DETAILED_PROFILES = 100 * 100
_MOST_DETAILED_PLAYERS = 6
# The outlook is only an aside here, so it gets little time.
_OUTLOOK_BUDGET = 1000
# A verdict is about small steps. The outlook is asked for one, and then says how small will do.
_VANISHING_STEP = 1e-305
_TRUSTED_DIGITS = 12
_CHAOTIC = (Verdict.MWU_CHAOTIC, Verdict.OMWU_CHAOTIC)

_PROOFS = {
    "trivial": "In each pair of players, one's payoffs are trivial: the other's choice never "
    "changes which of its strategies leads, or by how much.",
    "domination": "The paper's domination test.",
    "lp": "The paper's linear program.",
    "corners": "C was evaluated at corners of the region, or at a few points inside it.",
    "corner-bound": "A bound on C that is weakest at a corner of the region holds at every corner.",
    "subdivision": "The region was cut into cells, and C was bounded on each.",
    "payment": "C is a weighted average of its coefficients, and the positive ones were shown to "
    "outweigh the few negative ones, on the whole region or on each of a few cells.",
    "curved-subdivision": "The weights that this regularizer gives to the profiles of the region "
    "were covered with cells, and C was bounded on each.",
    "witness-search": "A search found the points, and C was evaluated exactly there.",
    "semidefinite": "C is a constant plus sums of squares with weights that are not negative.",
    "zero-coefficients": "Every coefficient of the polynomial C is 0.",
    "edges": "C is the sum of the edges' rates, and their bounds add up to this one.",
    "constant": "With this regularizer C is one constant, which was computed.",
}
_OBSTACLES = {
    "budget": "The budget ran out. A larger --budget or --delta may decide the game.",
    "size": "The game is too large for its coefficients to fit in memory, and neither the cheap "
    "tests nor a search for points of both signs settled it.",
    "precision": "C comes too close to 0 for a bound, and no point with an exact 0 or the other "
    "sign was found. Another --delta may decide the game.",
    "regularizer": "The proofs for this regularizer do not reach this game. They cover two "
    "players, and graphical games edge by edge.",
}


def explain_verdict(result: Result) -> str:
    game = plain_form(result.game)
    name = printable(result.game_name or "The game")
    outlooks = _outlooks(result)
    converges = bool(outlooks) and outlooks[0].outlook == Outlook.CONVERGES
    sections = [f"{name} ({result.game_shape}): {result.verdict}", wrapped(_headline(result))]
    if converges:
        sections.append(wrapped(_predictability(result)))
    if warning := estimate_warning(result.game):
        sections.append(wrapped(warning))
    if outlooks:
        sections.append(section("Where learning ends", _endings(result, outlooks)))
    sections.append(section("What the verdict covers", _coverage(result, converges)))
    sections.append(section("Why", _reasons(result)))
    if isinstance(game, Game) and game.players == 2:
        sections.append(section("The paper's tests (sufficient only)", _tests(result, game)))
    if result.fragile:
        sections.append(wrapped(_fragility(result)))
    return "\n\n".join(sections)


def _fragility(result: Result) -> str:
    tables = [result.game] if isinstance(result.game, Game) else result.game.edges.values()
    size = max(float(abs(table.payoffs).max()) for table in tables)
    digits = _TRUSTED_DIGITS - math.ceil(math.log10(size))
    cure = f"with --digits {digits}, or game.rounded({digits})"
    if digits < 0:
        cure = f"by rounding to {_TRUSTED_DIGITS} significant digits, which is beyond --digits"
    what = "Warning: this result is fragile. It"
    if (result.payoff_margin or 0) > size / 10**_TRUSTED_DIGITS:
        what = "The verdict is safe, but whether the game passes domination or has a potential"
    return (
        f"{what} hangs on payoff differences under 1e-13 of the payoffs' size, which may be "
        f"rounding error. If the table was computed in floats, restore its ties {cure}."
    )


def _obstacle(result: Result) -> str:
    shape = result.game.shape
    started = not fits_memory(shape) or fits_budget(shape, result._problem.settings.budget)
    if result.method != "budget" or started:
        return _OBSTACLES[result.method]
    return f"Subdivision needs a --budget of {least_budget(shape):,} to start on a game this size."


def _detailed(result: Result) -> bool:
    shape = result.game.shape
    return len(shape) <= _MOST_DETAILED_PLAYERS and math.prod(shape) <= _MOST_DETAILED_PROFILES


def _headline(result: Result) -> str:
    plain, optimistic = names = rule_names(result.regularizer)
    if result.verdict in _CHAOTIC:
        rule = _CHAOTIC.index(result.verdict)
        return (
            f"Proven: {names[rule]} is Lyapunov chaotic in the region below. While play stays "
            f"there{', past its first two steps' * rule}, it expands volume among the players' "
            "cumulative payoffs, so those of some nearby starts drift apart exponentially. Their "
            f"mixtures need not. {capital(names[1 - rule])} contracts volume there, which does "
            "not mean that it converges, or that nearby starts stay close."
        )
    if result.verdict == Verdict.NEUTRAL:
        return (
            f"Proven: neither {plain} nor {optimistic} changes volume at second order in the step "
            "size, so this test finds no chaos. That alone does not show that play converges."
        )
    if result.verdict == Verdict.INDEFINITE:
        return (
            f"Proven: to second order in the step size, neither {plain} nor {optimistic} expands "
            "volume throughout the region below. That alone does not mean that learning is "
            "stable: at least one of them expands volume in part of it. A larger δ or a "
            "simulation can say more."
        )
    return "Nothing is proven of chaos, either way."


def _predictability(result: Result) -> str:
    passing = " The chaos is only a passing phase." * (result.verdict in _CHAOTIC)
    return (
        "Also proven: the end of learning in this game is predictable. Both rules converge to "
        f"its one equilibrium, from every start and at any step size.{passing}"
    )


def _coverage(result: Result, converges: bool) -> Entries:
    region = f"Every strategy has probability at least δ = {number_text(result.delta)}."
    yield "Region", f"{region} The verdict says nothing once play is outside."
    if result.verdict not in _CHAOTIC:
        yield "Steps", "Small steps only. The verdict says nothing of large ones."
        return
    if result.max_step:
        steps = f"Step sizes ε up to {at_least(result.max_step)} are proven small enough for MWU."
        yield "Steps", f"Small steps only. {steps}"
    else:
        yield "Steps", "Small steps only, with no proven bound on how small."
    if result.game.players == 2 and result.regularizer == "entropy" and _detailed(result):
        yield from stay_entries(result, converges)
    if result.payoff_margin:
        margin = at_least(result.payoff_margin)
        yield "Payoffs", f"The verdict survives a change of up to {margin} in every payoff."


def _outlooks(result: Result) -> list[OutlookResult]:
    """The outlooks of the plain rule and the optimistic one, or none if the game is large."""
    game, settings = result.game, result._problem.settings
    tables = [game] if isinstance(game, Game) else game.edges.values()
    if max(game.players, sum(math.prod(each.shape) for each in tables)) > _MOST_DETAILED_PROFILES:
        return []
    steps, budget = [_VANISHING_STEP] * game.players, min(settings.budget, _OUTLOOK_BUDGET)
    return [
        prove_outlook(game, Learning(rule, settings.regularizer), steps, budget)
        for rule in ("mwu", "omwu")
    ]


def _endings(result: Result, outlooks: list[OutlookResult]) -> Entries:
    plain, optimistic = outlooks
    labels = ["MWU", "OMWU"] if result.regularizer == "entropy" else ["FTRL", "Optimistic"]
    if plain.reason == optimistic.reason:
        yield "Each rule", _ending(plain)
    else:
        yield from zip(labels, map(_ending, outlooks), strict=True)
    if plain.outlook != Outlook.CONVERGES and plain.core.shape != result.game.shape:
        yield "Core", f"{core_text(plain)} {core_verdict_text(plain)}"
    yield "More", "The forecast command also runs the rules, and reports what they do."


def _ending(found: OutlookResult) -> str:
    if found.reason == "budget":
        return "unproven. A quick search found no proof. The forecast command has a --budget."
    if found.outlook == Outlook.UNPROVEN:
        return f"unproven. {grounds(found)}"
    return f"{found.outlook}. It {claim(found)}. {grounds(found)}"


def _reasons(result: Result) -> Entries:
    plain, optimistic = rule_names(result.regularizer)
    yield (
        "Volume",
        f"A step of size ε multiplies the volume of a set of starts (as cumulative payoffs) by "
        f"about 1 + Cε² under {plain}, and by 1 − Cε² under {optimistic}.",
    )
    if rate := result._decision.exact_rate:
        bound = "C ≥ " if result.verdict == Verdict.MWU_CHAOTIC else "C ≤ −"
        exponent = at_least(rate / (2 * sum(result.game.shape)))
        yield (
            "Rate",
            f"{bound}{at_least(rate)} on the whole region, so the Lyapunov exponent of the "
            f"cumulative payoffs is at least {exponent}·ε² while play stays there. All these "
            "bounds are safe, not sharp.",
        )
    elif result.verdict == Verdict.NEUTRAL:
        yield "Rate", "C = 0 everywhere."
    elif result.verdict == Verdict.INDEFINITE:
        yield from _witnesses(result)
    if result.verdict == Verdict.UNDECIDED:
        yield "Obstacle", _obstacle(result)
    elif result.verdict == Verdict.INDEFINITE and result.method.endswith("subdivision"):
        yield "Proof", f"{result.method}. Cutting the region into cells found the two points."
    else:
        yield "Proof", f"{result.method}. {_PROOFS[result.method]}"
    if result.potential:
        yield "Potential", "This is an exact potential game, so C is never positive."


def _witnesses(result: Result) -> Entries:
    yield "Rate", "C ≤ 0 at one point of the region and C ≥ 0 at another."
    if not _detailed(result):
        return
    names, power = rule_names(result.regularizer), result._problem.power
    for profile in result.witnesses or ():
        weights = tuple(tuple(Fraction(x**power) for x in mixture) for mixture in profile)
        value = exact_rate(result.game, profile, weights)
        effect = (
            f"{names[value < 0]} expands volume and {names[value > 0]} contracts it"
            if value
            else "neither rule changes volume at second order"
        )
        place = profile_text(result.game, profile, result.delta)
        yield "Witness", f"C = {about(value)}, so {effect}, where {place}."


def _tests(result: Result, game: Game) -> Entries:
    yield (
        "Parts",
        "Z = (A − B)/2 is the zero-sum part and K = (A + B)/2 the coordination part. A matrix is "
        "trivial if it is a row term plus a column term; Δ, its second difference on two rows and "
        "two columns, is then always 0.",
    )
    yield "Domination", domination_text(result, game, _detailed(result))
    yield "Eqn. (8)", lp_text(result)
