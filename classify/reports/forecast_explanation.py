"""A forecast in plain words: what is proven, what was seen, where play ends, and what to try."""

from dataclasses import replace
from decimal import ROUND_FLOOR

from classify.dynamics.rules import RULES, rule_name
from classify.forecasting.behaviours import Behaviour
from classify.forecasting.one_forecast import Forecast, with_rule
from classify.forecasting.watching import START_DISTANCE
from classify.games.graphical import largest_payoff
from classify.games.numbers import shortest_decimal
from classify.outlook.outlooks import Outlook
from classify.reports import text as words
from classify.reports.text import Entries, about, at_least, capital, counted, listed, percent
from classify.shadowing.rule_proofs import CHAOS_REASONS, prove_horseshoe

# One rule is said to settle more often only if its share of the runs is this much larger.
_CLEAR_LEAD = 0.25
_MOST_LISTED_PLAYERS = 6
# The short explanation names this many limits, each in so many letters.
_MOST_LIMITS, _LONGEST_DESCRIPTION = 3, 130
# A figure that is this much smaller than its scale is rounding error.
_ROUNDING = 1e-13

# What runs did, and what that means.
_DEEDS = {
    Behaviour.SETTLES: ("settled", ""),
    Behaviour.PERIODIC: ("repeated", "go round the same profiles again and again"),
    Behaviour.OSCILLATES: ("oscillated", "keep moving within bounds, with no sign of chaos"),
    Behaviour.DRIFTS: ("drifted", "keep switching, ever more slowly, so they can look settled"),
    Behaviour.CHAOTIC: ("looked chaotic", "separated exponentially fast, which may not last"),
    Behaviour.UNCLEAR: ("stayed unclear", ""),
}


def heading(found: Forecast) -> str:
    """What is proven, with every setting that it may depend on."""
    proven = str(found.outlook)
    if found.entropy_bound:
        proven = "chaos proven" if found.outlook == Outlook.UNPROVEN else f"chaos proven, {proven}"
    if not isinstance(found.step, tuple):
        steps = f"step size {_cut(found.step)}"
    elif len(found.step) <= _MOST_LISTED_PLAYERS:
        steps = f"step sizes {listed(map(_cut, found.step))}"
    else:
        steps = f"step sizes from {_cut(min(found.step))} to {_cut(max(found.step))}"
    memory = f" and memory loss {_cut(found.memory_loss)}" if found.memory_loss else ""
    return f"{proven} under {_name(found)}{' in self-play' * found.self_play}, at {steps}{memory}"


def _cut(value: float) -> str:
    """A setting is never rounded up, since a proof may fail just above it."""
    text = about(shortest_decimal(value), 6, ROUND_FLOOR)
    return text if float(text) == value else f"about {text}"


def _name(found: Forecast) -> str:
    return rule_name(found.rule, found.regularizer)


def sections(found: Forecast, full: bool) -> dict[str, Entries]:
    """The summary, which has no title, and the details. Each is worked out only if it is read."""
    others = _other_rules(found, full)
    return {
        "": _summary(found, others, full),
        "What is proven": _proof_details(found),
        "What was measured": _measurements(found),
        "Other rules, with the same options": _comparisons(others),
    }


def _summary(found: Forecast, others: list[Forecast], full: bool) -> Entries:
    proven = found._proven
    outlook = "Proven", f"{capital(_name(found))} {words.claim_text(proven)}."
    if found.outlook == Outlook.UNPROVEN:
        outlook = "Unproven", f"No proof says whether play converges. {proven.grounds}"
    # A horseshoe leads, with the typical runs right beside it.
    if not found.entropy_bound:
        yield outlook
    if found.chaos_reason:
        yield "Chaos", _chaos(found)
    if found.behaviour:
        yield "Seen", _seen(found, found.behaviour)
        yield from _limits(found, full)
    if found.entropy_bound:
        yield outlook
    for remark in proven.remarks:
        yield "Remark", remark
    yield from _advice(found, others)


def _chaos(found: Forecast) -> str:
    if found.entropy_bound is None:
        reason = found.chaos_reason or ""
        text = f"{capital(CHAOS_REASONS[reason])}."
        return text if reason in ("converges", "not-found") else f"{text} Chaos is not ruled out."
    pairs = " Each starts from two consecutive profiles, which need not be equal."
    typical = "repeat" if found.outlook == Outlook.NEVER_CONVERGES else "settle or repeat"
    return (
        "Proven at this very step size: a horseshoe. So the mixtures have Li–Yorke chaos, a "
        f"topological entropy of at least {at_least(found.entropy_bound)} a step, and infinitely "
        f"many periodic orbits.{pairs * RULES[found.rule].optimistic} The horseshoe may have "
        f"measure 0, so typical runs may still {typical}."
    )


def tally(found: Forecast) -> str:
    """How many runs did what, the commonest first."""
    total = found._settings.start_count
    counts = {each: round(total * getattr(found, f"share_{each}")) for each in Behaviour}
    shown = sorted((each for each in Behaviour if counts[each]), key=lambda each: -counts[each])
    if len(shown) == 1:
        return f"{'the one run' if total == 1 else f'all {total:,} runs'} {_DEEDS[shown[0]][0]}"
    return f"of {total:,} runs, " + listed(f"{counts[each]:,} {_DEEDS[each][0]}" for each in shown)


def _seen(found: Forecast, behaviour: Behaviour) -> str:
    deed, meaning = _DEEDS[behaviour]
    if behaviour == Behaviour.SETTLES and found.memory_loss:
        meaning = "need not be at a Nash equilibrium, because of the memory loss"
    elif behaviour == Behaviour.PERIODIC and found.period == 1:
        meaning = "are typically stuck at a profile that is not an equilibrium"
    elif behaviour == Behaviour.PERIODIC and found.period:
        meaning = f"typically come back every {found.period:,} steps"
    text = f"In up to {counted(found.steps or 0, 'step')}, {tally(found)}. "
    return f"{text}{meaning and f'Runs that {deed} {meaning}. '}{_beside_the_proof(found)}"


def _beside_the_proof(found: Forecast) -> str:
    """Where the runs seem to say more than the outlook, or something else, how both are true."""
    settled = found.share_settles or 0
    if found.outlook == Outlook.CONVERGES:
        return "By the proof, every run converges in the end, but perhaps late." * (settled < 1)
    if found.outlook == Outlook.NEVER_CONVERGES and settled:
        return "By the proof, only exceptional starts have a limit, such as an equilibrium itself."
    if found.outlook == Outlook.NEVER_CONVERGES and found.share_oscillates:
        return "At a small step, a slow spiral outwards looks just like a steady oscillation."
    if settled == 1:
        return "That is no proof: other starts may behave differently."
    return ""


def _limits(found: Forecast, full: bool) -> Entries:
    limits, tiny = found._limits, _ROUNDING * largest_payoff(found.game)
    shown = limits if full or len(limits) == _MOST_LIMITS + 1 else limits[:_MOST_LIMITS]
    drawn = isinstance(found._settings.starts, int)
    for limit in shown:
        text = limit.description
        if not full and len(text) > _LONGEST_DESCRIPTION:
            text = f"{text[:_LONGEST_DESCRIPTION]}…)"
        if not limit.continuum and len(limit.payoffs) <= _MOST_LISTED_PLAYERS:
            payoffs = (about(each if abs(each) > tiny else 0) for each in limit.payoffs)
            text += f", paying {listed(payoffs)}"
        interval = f" ({percent(limit.share_low)} to {percent(limit.share_high)})" if drawn else ""
        yield "Ends at", f"{text}, from {percent(limit.share)} of the starts{interval}."
    if rest := limits[len(shown) :]:
        share = sum(each.share for each in rest)
        yield "Ends at", f"{len(rest):,} other limits, from {percent(share)} in all."
    if limits and drawn:
        yield "Ends at", "Starting mixtures are uniformly random. The intervals are 95%."


def _other_rules(found: Forecast, full: bool) -> list[Forecast]:
    """MWU and OMWU with the same options. They are run only where their proofs leave a doubt."""
    if not full and found.outlook == Outlook.CONVERGES:
        return []
    unrun = replace(found, _settings=replace(found._settings, starts=0))
    others = [with_rule(unrun, rule) for rule in ("mwu", "omwu") if rule != found.rule]
    decided = others[0].outlook in (Outlook.CONVERGES, Outlook.NEVER_CONVERGES)
    if len(others) == 1 and (full or not (decided or found.share_settles == 1)):
        return [with_rule(found, others[0].rule)]
    return others


def _advice(found: Forecast, others: list[Forecast]) -> Entries:
    """For whoever wants play to converge, only what was proven or seen to work on this game."""
    converges = found.outlook == Outlook.CONVERGES
    if not converges and (cure := _cure(found, others)):
        yield "Try", cure
    if found.share_chaotic and not (found.chaos_reason or converges):
        learning, steps = found._settings.learning, list(map(float, found._proven.step_sizes))
        # With no budget the search ends at once, and says whether anything else stands in its way.
        if prove_horseshoe(found.game, learning, steps, found._starts, 0, 0).reason == "budget":
            yield "Try", "--prove-chaos searches for a proof of chaos at this step size."
    if (found.share_unclear or 0) >= _CLEAR_LEAD and found.steps:
        yield "Try", f"Longer runs, as with --steps {16 * found.steps}, may tell more."
    if len(found._limits) > 1 and found._limits[0].share_high - found._limits[0].share_low > 0.2:
        yield "Try", "--starts 1000 narrows the intervals."


def _cure(found: Forecast, others: list[Forecast]) -> str:
    def choice(each: Forecast) -> str:
        return capital(_name(each)) + ("" if each is found else f" (--rule {each.rule})")

    for each in others:
        if each.outlook == Outlook.CONVERGES:
            return f"{choice(each)} is proven to converge from every start, with these options."
    for each in (found, *others):
        if limit := each._proven.step_limit:
            steps = each._proven.small_steps.format(limit=at_least(limit))
            return f"{choice(each)} is proven to converge from every start, {steps}."
    for each in others:
        if (each.share_settles or 0) >= (found.share_settles or 0) + _CLEAR_LEAD:
            return f"{choice(each)} settled more often, which proves nothing: {tally(each)}."
    return ""


def _comparisons(others: list[Forecast]) -> Entries:
    for other in others:
        claim, name = words.claim_text(other._proven), _name(other)
        yield other.rule, f"Proven: {name} {claim}." if claim else f"No proof was found for {name}."
        if other.behaviour:
            yield other.rule, f"Seen from the same starts: {tally(other)}."


def _proof_details(found: Forecast) -> Entries:
    if found.outlook == Outlook.UNPROVEN:
        yield "Obstacle", f"{found.reason}, as above."
    else:
        yield "Proof", f"{found.reason}. {found._proven.grounds}"
        yield "Starts", "A start must give every strategy some probability."
    yield "Core", words.core_text(found._proven)


def _measurements(found: Forecast) -> Entries:
    if not found.behaviour:
        return
    yield "Medians", "The gaps are of all runs, and the rest of those with the commonest behaviour."
    if found.exponent is not None:
        exponent = about(found.exponent if abs(found.exponent) > _ROUNDING else 0, 2)
        text = f"The largest Lyapunov exponent of the cumulative payoffs was {exponent} a step"
        if found.exponent_low is not None and found.exponent_high is not None:
            low, high = about(found.exponent_low, 2), about(found.exponent_high, 2)
            text += f", and a far longer run is likely to give from {low} to {high}"
        if found.exponent > _ROUNDING and found.behaviour != Behaviour.CHAOTIC:
            text += ". A finite run can give a positive figure without chaos"
        yield "Exponent", f"{text}."
    fate = "stayed within 0.1 in every probability for the whole run"
    if found.horizon is not None:
        fate = f"differed by 0.1 in a probability after {found.horizon:,} steps"
    yield "Horizon", f"Two starts {about(START_DISTANCE)} apart {fate}."
    if found.nash_gap is not None and found.average_nash_gap is not None:
        yield (
            "Nash gap",
            f"By switching to best replies, the players could gain {about(found.nash_gap, 2)} in "
            f"all at the last profile, and {about(found.average_nash_gap, 2)} at the average of "
            "the run. At a Nash equilibrium they gain 0.",
        )
