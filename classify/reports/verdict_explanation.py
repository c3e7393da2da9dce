"""A verdict in plain words: the paper's two tests, what is proven, and what that covers."""

import math
from collections.abc import Iterable
from fractions import Fraction

from classify.games.game import Game
from classify.games.graphical import largest_payoff, tables_in
from classify.games.learning import Learning
from classify.games.numbers import number_text
from classify.games.region import Profile
from classify.games.volume import exact_rate
from classify.outlook.proven_outlook import OutlookResult
from classify.outlook.prover import prove_outlook
from classify.reports import text as words
from classify.reports.text import Entries, about, at_least, capital
from classify.robustness.escape import escape
from classify.verdict.bernstein import fits_budget, fits_memory, least_budget
from classify.verdict.cascade import plain_form
from classify.verdict.certify import Result, certify
from classify.verdict.decisions import RULES, Verdict
from classify.verdict.domination import DominationTest
from classify.verdict.lp import enclose_parts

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

_OBSTACLES = {
    "budget": "The budget ran out. A larger --budget or --delta may decide the game.",
    "size": "The game is too large for its coefficients to fit in memory, and neither the cheap "
    "tests nor a search for points of both signs settled it.",
    "precision": "C comes too close to 0 for a bound, and no point with an exact 0 or the other "
    "sign was found. Another --delta may decide the game.",
    "regularizer": "The proofs for this regularizer do not reach this game. They cover two "
    "players, and graphical games edge by edge.",
}


def sections(result: Result) -> dict[str, Entries]:
    """The summary, which has no title, and the details. Each is worked out only if it is read."""
    outlooks = _outlooks(result)
    return {
        "": _summary(result, outlooks),
        "The paper's tests": _test_details(result),
        "The volume rate C": _rate_details(result),
        "What the verdict covers": _coverage(result, outlooks),
        "Where learning ends": _ending_details(result, outlooks),
    }


def _names(result: Result) -> tuple[str, str]:
    """The plain rule and the optimistic one."""
    if result.regularizer == "entropy":
        return "MWU", "OMWU"
    return f"FTRL ({result.regularizer})", f"optimistic FTRL ({result.regularizer})"


def _detailed(result: Result) -> bool:
    shape = result.game.shape
    return len(shape) <= _MOST_DETAILED_PLAYERS and math.prod(shape) <= _MOST_DETAILED_PROFILES


def _summary(result: Result, outlooks: list[OutlookResult]) -> Entries:
    if result.game.players == 2:
        yield "Domination", _domination(result)
        yield "Eqn. (8)", _linear_program(result)
    if result.verdict == Verdict.UNDECIDED:
        yield "Undecided", f"Nothing is proven of chaos, either way. {_obstacle(result)}"
    else:
        yield "Proven", _claim(result)
        if not (result.domination or result.lp):
            yield "Proof", _proof(result)
    if result.potential:
        yield "Potential", "This is an exact potential game."
    if result.fragile:
        yield "Warning", _fragility(result)
    for name, claim in _by_rule(result, map(words.claim_text, outlooks)):
        unproven = f"For {name}, a quick search proved nothing about convergence."
        yield "In the end", f"{capital(name)} {claim}." if claim else unproven
    for remark in dict.fromkeys(remark for each in outlooks for remark in each.remarks):
        yield "Remark", remark
    if not outlooks or outlooks[0].reason != "elimination":
        yield "Try", "The forecast command runs a rule, and says where play ends."
    delta = Fraction(f"{0.9 / max(result.game.shape):.2g}")
    if result.verdict == Verdict.INDEFINITE and _detailed(result) and delta > result.delta:
        # A larger δ is suggested only if it works.
        budget = min(result._problem.settings.budget, _ASIDE_BUDGET)
        verdict = certify(result.game, delta, regularizer=result.regularizer, budget=budget).verdict
        if verdict in _CHAOTIC:
            yield "Try", f"On the smaller region of --delta {about(delta)}, the game is {verdict}."


def _domination(result: Result) -> str:
    parts = "the zero-sum part Z", "the coordination part K"
    if result.domination is None:
        return f"Fails: neither {parts[0]} nor {parts[1]} θ-dominates the other."
    rule = RULES.index(result.domination)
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


def _proof(result: Result) -> str:
    shown = "bounded the volume rate C away from 0 on the whole region."
    if result.verdict == Verdict.NEUTRAL:
        shown = "showed that the volume rate C is 0 everywhere."
    elif result.verdict == Verdict.INDEFINITE:
        shown = "found two points of the region, with volume rates C ≤ 0 and C ≥ 0."
    elif result.game.players == 2:
        shown += " The paper's tests are only sufficient, and miss this game."
    return f'The method "{result.method}" {shown}'


def _obstacle(result: Result) -> str:
    shape = result.game.shape
    started = not fits_memory(shape) or fits_budget(shape, result._problem.settings.budget)
    if result.method != "budget" or started:
        return _OBSTACLES[result.method]
    return f"Subdivision needs a --budget of {least_budget(shape):,} to start on a game this size."


def _fragility(result: Result) -> str:
    size = largest_payoff(result.game)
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


def _outlooks(result: Result) -> list[OutlookResult]:
    """The outlooks of the plain rule and the optimistic one, or none if the game is large."""
    game, settings = result.game, result._problem.settings
    if sum(math.prod(each.shape) for each in tables_in(game).values()) > _MOST_DETAILED_PROFILES:
        return []
    steps, budget = [_VANISHING_STEP] * game.players, min(settings.budget, _ASIDE_BUDGET)
    return [
        prove_outlook(game, Learning(rule, settings.regularizer), steps, budget) for rule in RULES
    ]


def _by_rule(result: Result, texts: Iterable[str]) -> list[tuple[str, str]]:
    """Each rule's name and text. Two rules with one proof can still differ in their step limits."""
    named = list(zip(_names(result), texts, strict=False))
    if named and named[0][1] == named[1][1]:
        return [(f"each of {' and '.join(_names(result))}", named[0][1])]
    return named


def _test_details(result: Result) -> Entries:
    if not isinstance(game := plain_form(result.game), Game) or game.players != 2:
        return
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
    for part, radius in zip(_PARTS, enclose_parts(game, "cycle"), strict=True):
        yield part, f"r = {about(radius.low, 6)}"
        for name, terms in (("g", radius.row_terms), ("h", radius.column_terms)):
            yield part, f"{name} = ({', '.join(about(each, 6) for each in terms)})"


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
            ", ".join(words.strategy_text(game, player, each) for each in pair)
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
    for profile in (_detailed(result) and result.witnesses) or ():
        yield "Witness", _witness(result, profile)


def _witness(result: Result, profile: Profile) -> str:
    from classify.forecasting.limits import describe

    names, power = _names(result), result._problem.power
    weights = tuple(tuple(Fraction(x**power) for x in mixture) for mixture in profile)
    value = exact_rate(result.game, profile, weights)
    effect = f"{names[value < 0]} expands volume" if value else "neither rule changes volume"
    shares = [float(share) for mixture in profile for share in mixture]
    place = describe(shares, shares, result.game.shape, result.game.labels)
    return f"C = {about(value)}, so to second order {effect}, at about {place}."


def _coverage(result: Result, outlooks: list[OutlookResult]) -> Entries:
    if result.verdict == Verdict.UNDECIDED:
        return
    if result.max_step:
        yield "Steps", f"Step sizes ε up to {at_least(result.max_step)} are small enough for MWU."
    else:
        yield "Steps", "Small steps only, with no proven bound on how small."
    bimatrix = result.game.players == 2 and result.regularizer == "entropy"
    if result.verdict in _CHAOTIC and bimatrix and _detailed(result):
        yield "Duration", _stay(result, stays_out=outlooks[0].reason == "elimination")
    if result.payoff_margin:
        margin = at_least(result.payoff_margin)
        yield "Payoffs", f"The verdict survives a change of up to {margin} in every payoff."


def _stay(result: Result, stays_out: bool) -> str:
    """How long play can stay in the region."""
    found, rule = escape(result.game, result.delta), _CHAOTIC.index(result.verdict)
    name = _names(result)[rule]
    if not found.leaves:
        text = "No bound is proven on how soon play leaves the region, if it does."
        unstable = f" There is an equilibrium in it, at which {name} is unstable at small steps."
        return text + (unstable if found.equilibrium else "")
    # The example should be a step size that the verdict covers.
    step = max(min(_EXAMPLE_STEP, float(at_least(result.max_step or _EXAMPLE_STEP))), 1e-300)
    steps = found.steps(step, RULES[rule]) or 0
    return (
        f"Play leaves the region, which holds no equilibrium. From any start, {name} with "
        f"ε = {about(step)} is outside within "
        f"{f'{steps:,}' if steps < 10**15 else f'about {about(steps)}'} steps. "
        + ("In the end it stays out." if stays_out else "The verdict does not say if it returns.")
    )


def _ending_details(result: Result, outlooks: list[OutlookResult]) -> Entries:
    quick = "A quick search found no proof. The forecast command has a --budget."
    reasons = (
        f"{each.outlook}, {each.reason}. {quick if each.reason == 'budget' else each.grounds}"
        for each in outlooks
    )
    for name, text in _by_rule(result, reasons):
        yield "Outlook", f"{capital(name)}: {text}"
    if outlooks and outlooks[0].core.shape != result.game.shape:
        yield "Core", words.core_text(outlooks[0])
