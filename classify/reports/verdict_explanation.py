"""A verdict in plain words: the paper's two tests, what is proven, and what that covers."""

import math
from collections.abc import Iterable
from fractions import Fraction

from classify.games.game import Game
from classify.games.learning import Learning
from classify.games.numbers import number_text
from classify.games.region import Profile
from classify.games.volume import exact_rate
from classify.outlook.outlooks import Outlook
from classify.outlook.proven_outlook import OutlookResult
from classify.outlook.prover import prove_outlook
from classify.reports.text import (
    Entries,
    about,
    at_least,
    capital,
    claim_text,
    core_text,
    player_name,
    strategy_text,
)
from classify.robustness.escape import escape
from classify.verdict.bernstein import fits_budget, fits_memory, least_budget
from classify.verdict.cascade import plain_form
from classify.verdict.certify import Result, certify
from classify.verdict.decisions import RULES, Verdict
from classify.verdict.domination import DominationTest
from classify.verdict.lp import part_distances

# Rectangles, witnesses and the escape bound take exact arithmetic, which is slow past this size.
_MOST_DETAILED_PROFILES = 100 * 100
_MOST_DETAILED_PLAYERS = 6
# The outlook and the verdict on a smaller region are only asides here, so they get little time.
_ASIDE_BUDGET = 1000
# A verdict is about small steps. The outlook is asked for one, and then says how small will do.
_VANISHING_STEP = 1e-305
_EXAMPLE_STEP = 0.01
_TRUSTED_DIGITS = 12
_CHAOTIC = (Verdict.MWU_CHAOTIC, Verdict.OMWU_CHAOTIC)
# The part of the game that makes each of the two rules expand volume.
_PARTS = ("Z", "K")

_PROOFS = {
    "trivial": "In each pair of players, one's payoffs are trivial: the other's choice never "
    "changes which of its strategies leads, or by how much.",
    "domination": "The paper's domination test.",
    "lp": "The paper's linear program.",
    "corners": "The volume rate C was evaluated at the region's corners, or at a few other points.",
    "corner-bound": "A bound on the volume rate C that is weakest at a corner of the region "
    "holds at every corner.",
    "subdivision": "The region was cut into cells, and the volume rate C was bounded on each.",
    "payment": "The volume rate C is a weighted average of its coefficients, and those of one sign "
    "were shown to outweigh the few others, on the whole region or on each of a few cells.",
    "curved-subdivision": "The weights that this regularizer gives to the profiles of the region "
    "were covered with cells, and C was bounded on each.",
    "witness-search": "A search found two points, and the volume rate C was computed at each.",
    "semidefinite": "Up to its sign, the volume rate C is a positive constant plus sums of squares "
    "with weights that are not negative.",
    "zero-coefficients": "The volume rate C is a polynomial, and all its coefficients are 0.",
    "edges": "The volume rate C is the sum of the edges' rates, each of which was bounded.",
    "constant": "With this regularizer the volume rate C is one constant, which was computed.",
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


def sections(result: Result, full: bool) -> list[tuple[str, Entries]]:
    """The summary, and if `full` the details, each under its title."""
    game, outlooks = plain_form(result.game), _outlooks(result)
    bimatrix = game if isinstance(game, Game) and game.players == 2 else None
    found = [("", _summary(result, bimatrix, outlooks))]
    if full and bimatrix:
        found.append(("The paper's tests", _test_details(result, bimatrix)))
    if full:
        found.append(("The volume rate C", _rate_details(result)))
        found.append(("What the verdict covers", _coverage(result, outlooks)))
        found.append(("Where learning ends", _ending_details(result, outlooks)))
    return found


def _names(result: Result) -> tuple[str, str]:
    """The plain rule and the optimistic one."""
    if result.regularizer == "entropy":
        return "MWU", "OMWU"
    return f"FTRL ({result.regularizer})", f"optimistic FTRL ({result.regularizer})"


def _detailed(result: Result) -> bool:
    shape = result.game.shape
    return len(shape) <= _MOST_DETAILED_PLAYERS and math.prod(shape) <= _MOST_DETAILED_PROFILES


def _summary(result: Result, bimatrix: Game | None, outlooks: list[OutlookResult]) -> Entries:
    if bimatrix:
        yield "Domination", _domination(result)
        yield "Eqn. (8)", _linear_program(result)
    if result.verdict == Verdict.UNDECIDED:
        yield "Undecided", f"Nothing is proven of chaos, either way. {_obstacle(result)}"
    else:
        yield "Proven", _claim(result)
        if not (result.domination or result.lp):
            yield "Proof", _proof(result, missed=bimatrix is not None)
    if result.potential:
        yield "Potential", "This is an exact potential game, so its volume rate is never positive."
    if result.fragile:
        yield "Warning", _fragility(result)
    yield from _endings(result, outlooks)
    if result.verdict == Verdict.INDEFINITE and _detailed(result):
        yield from _smaller_region(result)


def _domination(result: Result) -> str:
    if min(result.game.shape) == 1:
        return "Fails: a player has one strategy, so there is no rectangle of payoffs to compare."
    if result.domination is None:
        return (
            "Fails: neither the zero-sum part Z nor the coordination part K θ-dominates the other."
        )
    rule = RULES.index(result.domination)
    parts = "the zero-sum part Z", "the coordination part K"
    return (
        f"Passes for {_names(result)[rule]}, at every δ: {parts[rule]} dominates "
        f"{parts[1 - rule]}, with θ = {about(result.theta or 0)}."
    )


def _linear_program(result: Result) -> str:
    if result.regularizer != "entropy":
        return "Does not apply: it is for MWU's regularizer, the entropy."
    radii = result.r_zero_sum or 0.0, result.r_coordination or 0.0
    rule = int(radii[1] > radii[0]) if result.lp is None else RULES.index(result.lp)
    main = f"δ·r({_PARTS[rule]}) = {about(result.delta)} × {about(radii[rule])}"
    other = f"r({_PARTS[1 - rule]}) = {about(radii[1 - rule])}"
    if result.lp is None:
        return f"Fails: {main} does not exceed {other}."
    return f"Passes for {_names(result)[rule]}: {main} exceeds {other}."


def _claim(result: Result) -> str:
    plain, optimistic = names = _names(result)
    region = f"where every probability is at least δ = {number_text(result.delta)}"
    if result.verdict in _CHAOTIC:
        rule = _CHAOTIC.index(result.verdict)
        return (
            f"At small steps, {names[rule]} is Lyapunov chaotic in the region {region}. While play "
            f"stays there{', past its first two steps' * rule}, volume grows among the cumulative "
            "payoffs, so those of some nearby starts separate exponentially fast. Their mixtures "
            "need not."
        )
    if result.verdict == Verdict.NEUTRAL:
        return (
            f"To second order in the step size, neither {plain} nor {optimistic} changes volume "
            f"{region}. That alone does not show that play converges."
        )
    return (
        f"To second order in the step size, neither {plain} nor {optimistic} expands volume "
        f"throughout the region {region}. That does not mean that learning is stable: at least "
        "one of them expands volume in part of it."
    )


def _proof(result: Result, missed: bool = False) -> str:
    text = f"{result.method}. {_PROOFS[result.method]}"
    if result.verdict == Verdict.INDEFINITE and result.method.endswith("subdivision"):
        text = f"{result.method}. Cutting the region into cells found two points that show it."
    if missed and result.verdict in _CHAOTIC:
        text += " The paper's tests are only sufficient, and miss this game."
    return text


def _obstacle(result: Result) -> str:
    shape = result.game.shape
    started = not fits_memory(shape) or fits_budget(shape, result._problem.settings.budget)
    if result.method != "budget" or started:
        return _OBSTACLES[result.method]
    return f"Subdivision needs a --budget of {least_budget(shape):,} to start on a game this size."


def _fragility(result: Result) -> str:
    tables = [result.game] if isinstance(result.game, Game) else result.game.edges.values()
    size = max(float(abs(table.payoffs).max()) for table in tables)
    digits = _TRUSTED_DIGITS - math.ceil(math.log10(size))
    cure = f"with --digits {digits}, or game.rounded({digits})"
    if digits < 0:
        cure = f"by rounding to {_TRUSTED_DIGITS} significant digits, which is beyond --digits"
    what = "This result is fragile. It"
    if (result.payoff_margin or 0) > size / 10**_TRUSTED_DIGITS:
        what = "The verdict is safe, but whether the game passes domination or has a potential"
    return (
        f"{what} hangs on payoff differences under 1e-13 of the payoffs' size, which may be "
        f"rounding error. If the table was computed in floats, restore its ties {cure}."
    )


def _smaller_region(result: Result) -> Entries:
    """A larger δ is suggested only if it works."""
    delta = Fraction(f"{0.9 / max(result.game.shape):.2g}")
    if delta > result.delta:
        budget = min(result._problem.settings.budget, _ASIDE_BUDGET)
        verdict = certify(result.game, delta, regularizer=result.regularizer, budget=budget).verdict
        if verdict in _CHAOTIC:
            yield "Try", f"On the smaller region of --delta {about(delta)}, the game is {verdict}."


def _outlooks(result: Result) -> list[OutlookResult]:
    """The outlooks of the plain rule and the optimistic one, or none if the game is large."""
    game, settings = result.game, result._problem.settings
    tables = [game] if isinstance(game, Game) else game.edges.values()
    if max(game.players, sum(math.prod(each.shape) for each in tables)) > _MOST_DETAILED_PROFILES:
        return []
    steps, budget = [_VANISHING_STEP] * game.players, min(settings.budget, _ASIDE_BUDGET)
    return [
        prove_outlook(game, Learning(rule, settings.regularizer), steps, budget) for rule in RULES
    ]


def _by_rule(result: Result, texts: Iterable[str]) -> list[tuple[str, str]]:
    """Each rule's name and text. Two rules with one proof can still differ in their step limits."""
    named = list(zip(_names(result), texts, strict=False))
    return [("each rule", named[0][1])] if named and named[0][1] == named[1][1] else named


def _endings(result: Result, outlooks: list[OutlookResult]) -> Entries:
    for name, claim in _by_rule(result, map(claim_text, outlooks)):
        unproven = f"For {name}, a quick search proved nothing about convergence."
        yield "In the end", f"{capital(name)} {claim}." if claim else unproven
    converging = [each.outlook == Outlook.CONVERGES for each in outlooks]
    if (result.verdict, True) in zip(_CHAOTIC, converging, strict=False):
        yield "In the end", "So volume grows while play is in the region, and yet play converges."
    if not outlooks or outlooks[0].reason != "elimination":
        yield "Try", "The forecast command runs a rule, and says where play ends."


def _test_details(result: Result, game: Game) -> Entries:
    yield (
        "Parts",
        "Z = (A − B)/2 and K = (A + B)/2. One dominates the other if its second difference Δ is at "
        "least as large in size on every rectangle of two rows and two columns. θ is its largest "
        "lead, and must be positive.",
    )
    if min(game.shape) > 1 and _detailed(result):
        yield from _rectangles(result, game)
    yield (
        "Eqn. (8)",
        "r(M) is the least r for which some g and h keep every |M[j,k] − g[j] − h[k]| within r. "
        "The test asks that δ·r of one part exceed r of the other.",
    )
    for part, distance in zip(_PARTS, part_distances(game), strict=True):
        yield part, f"r = {about(distance.r, 6)}"
        for name, terms in (("g", distance.g), ("h", distance.h)):
            yield part, f"{name} = ({', '.join(about(each, 6) for each in terms.tolist())})"


def _rectangles(result: Result, game: Game) -> Entries:
    """Where the dominant part leads by θ, or else where each part falls short."""
    payoffs, denominator = game.integer_payoffs()
    test = DominationTest(*payoffs)
    for rule in [RULES.index(result.domination)] if result.domination else [0, 1]:
        outcome, part, other = test.run(1 - 2 * rule), _PARTS[rule], _PARTS[1 - rule]
        if outcome.theta == 0 or outcome.rectangle is None:
            yield "Domination", "|ΔZ| = |ΔK| on every rectangle, so θ = 0."
            return
        j, j2, k, k2 = outcome.rectangle
        a, b = payoffs[:, j, k] + payoffs[:, j2, k2] - payoffs[:, j, k2] - payoffs[:, j2, k]
        sizes = [about(Fraction(abs(each), 2 * denominator)) for each in (a - b, a + b)]
        rows, columns = (
            ", ".join(strategy_text(game, player, each) for each in pair)
            for player, pair in enumerate([(j, j2), (k, k2)])
        )
        how = f"leads {other} by θ" if result.domination else f"falls short of {other}"
        place = f"on rows {rows} and columns {columns}"
        yield "Domination", f"{part} {how} {place}: |ΔZ| = {sizes[0]} and |ΔK| = {sizes[1]}."


def _rate_details(result: Result) -> Entries:
    plain, optimistic = names = _names(result)
    yield (
        "Volume",
        "A small step ε multiplies the volume of a set of cumulative payoffs by about 1 + Cε² "
        f"under {plain}, and by 1 − Cε² under {optimistic}.",
    )
    if rate := result._decision.exact_rate:
        rule = _CHAOTIC.index(result.verdict)
        exponent = at_least(rate / (2 * sum(result.game.shape)))
        yield (
            "Rate",
            f"{('C ≥ ', 'C ≤ −')[rule]}{at_least(rate)} on the whole region. So at a small step, "
            f"the Lyapunov exponent of the cumulative payoffs under {names[rule]} is at least "
            f"{exponent}·ε² while play stays there. These bounds are safe, not sharp. "
            f"{capital(names[1 - rule])} contracts volume there, which does not mean that it "
            "converges, or that nearby starts stay close.",
        )
        if result.domination or result.lp:
            yield "Proof", _proof(result)
    elif result.verdict == Verdict.NEUTRAL:
        yield "Rate", "C = 0 on the whole region."
    elif result.verdict == Verdict.INDEFINITE:
        yield "Rate", "C ≤ 0 at one point of the region and C ≥ 0 at another."
        for profile in (_detailed(result) and result.witnesses) or ():
            yield "Witness", _witness(result, profile)


def _witness(result: Result, profile: Profile) -> str:
    names, power = _names(result), result._problem.power
    weights = tuple(tuple(Fraction(x**power) for x in mixture) for mixture in profile)
    value = exact_rate(result.game, profile, weights)
    effect = f"{names[value < 0]} expands volume" if value else "neither rule changes volume"
    parts = []
    for player, mixture in enumerate(profile):
        raised = [
            f"{about(share)} on strategy {strategy_text(result.game, player, each)}"
            for each, share in enumerate(mixture)
            if share > result.delta
        ]
        play = f"puts {' and '.join(raised)}" if len(raised) < 6 else "mixes widely"
        play = "mixes evenly" if len(set(mixture)) == 1 else play
        parts.append(f"{player_name(result.game, player)} {play}")
    return f"C = {about(value)}, so to second order {effect}, where {'; '.join(parts)}."


def _coverage(result: Result, outlooks: list[OutlookResult]) -> Entries:
    yield "Region", "The verdict says nothing once any probability is below δ."
    if result.max_step:
        yield "Steps", f"Step sizes ε up to {at_least(result.max_step)} are small enough for MWU."
    else:
        yield "Steps", "Small steps only, with no proven bound on how small."
    bimatrix = result.game.players == 2 and result.regularizer == "entropy"
    if result.verdict in _CHAOTIC and bimatrix and _detailed(result):
        yield from _stay(result, stays_out=outlooks[0].reason == "elimination")
    if result.payoff_margin:
        margin = at_least(result.payoff_margin)
        yield "Payoffs", f"The verdict survives a change of up to {margin} in every payoff."


def _stay(result: Result, stays_out: bool) -> Entries:
    """How long play can stay in the region."""
    found, rule = escape(result.game, result.delta), _CHAOTIC.index(result.verdict)
    name = _names(result)[rule]
    if not found.leaves:
        yield "Duration", "No bound is proven on how soon play leaves the region, if it does."
        if found.equilibrium:
            yield "Duration", f"It holds a fully mixed equilibrium, at which {name} is unstable."
        return
    # The example should be a step size that the verdict covers.
    step = max(min(_EXAMPLE_STEP, float(at_least(result.max_step or _EXAMPLE_STEP))), 1e-300)
    steps = found.steps(step, RULES[rule]) or 0
    yield (
        "Duration",
        f"Play leaves the region, which holds no equilibrium. From any start, {name} with "
        f"ε = {about(step)} is outside within "
        f"{f'{steps:,}' if steps < 10**15 else f'about {about(steps)}'} steps. "
        + ("In the end it stays out." if stays_out else "The verdict does not say if it returns."),
    )


def _ending_details(result: Result, outlooks: list[OutlookResult]) -> Entries:
    quick = "A quick search found no proof. The forecast command has a --budget."
    reasons = (
        f"{each.outlook}, {each.reason}. {quick if each.reason == 'budget' else each.grounds}"
        for each in outlooks
    )
    for name, text in _by_rule(result, reasons):
        yield "Outlook", f"{capital(name)}: {text}"
    for remark in dict.fromkeys(remark for each in outlooks for remark in each.remarks):
        yield "Remark", remark
    if outlooks and outlooks[0].core.shape != result.game.shape:
        yield "Core", core_text(outlooks[0])
