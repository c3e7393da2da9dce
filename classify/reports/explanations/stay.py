"""How long play can stay in a chaotic verdict's region, and how much growth that allows for."""

from fractions import Fraction

from classify.games.numbers import shortest_decimal
from classify.reports.explanations.layout import Entries
from classify.reports.explanations.wording import about, at_least, rule_names
from classify.robustness.escape import escape
from classify.verdict.certify import Result
from classify.verdict.decisions import Verdict

_EXAMPLE_STEP = 0.01


def stay_entries(result: Result, converges: bool) -> Entries:
    """For a chaotic game of two players, with the entropy. `converges` is of the chaotic rule."""
    found, optimistic = escape(result.game, result.delta), result.verdict == Verdict.OMWU_CHAOTIC
    name = rule_names(result.regularizer)[optimistic]
    if found.leaves:
        # The example should be a step size that the verdict covers.
        step = max(min(_EXAMPLE_STEP, float(at_least(result.max_step or _EXAMPLE_STEP))), 1e-300)
        steps = found.steps(step, "omwu" if optimistic else "mwu") or 0
        count = f"{steps:,}" if steps < 10**15 else f"about {about(steps)}"
        later = "In the end it stays out." if converges else "It may or may not come back."
        yield (
            "Duration",
            f"Play leaves the region, which holds no equilibrium. From any start, {name} with "
            f"ε = {about(step)} is outside within {count} steps. {later}",
        )
        yield "Growth", _growth(result, shortest_decimal(step), steps)
    elif found.equilibrium:
        yield (
            "Duration",
            f"The region holds a fully mixed equilibrium, and {name} is unstable at it. "
            "Play may still leave the region.",
        )
    else:
        yield "Duration", "Play may leave the region. No bound on how soon is proven."


def _growth(result: Result, step: Fraction, steps: int) -> str:
    """The rate is a lower bound and the stay an upper one, so their product bounds nothing."""
    a_step = (result._decision.exact_rate or 0) * step**2 / 2
    if result.max_step and step <= result.max_step:
        start = f"At ε = {about(step)}, log-volume grows"
    else:
        start = f"If ε = {about(step)} is small enough, log-volume grows"
    return (
        f"{start} by at least {at_least(a_step)} a step inside the region. Even over the longest "
        f"possible stay, that guarantee adds up to {'only ' * (a_step * steps < 1)}about "
        f"{about(a_step * steps, 2)}, and a shorter stay or a smaller step is guaranteed less. "
        "The true growth may be larger."
    )
