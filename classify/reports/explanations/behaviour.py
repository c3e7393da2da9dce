"""A forecast's runs in plain words. Everything here was measured, and is worded as such."""

from classify.forecasting.behaviours import Behaviour
from classify.forecasting.one_forecast import Forecast
from classify.forecasting.watching import START_DISTANCE
from classify.outlook.outlooks import Outlook
from classify.reports.explanations.layout import Entries
from classify.reports.explanations.wording import about, listed

_ROUNDING = 1e-14

# What runs did, and what that means.
_DEEDS = {
    Behaviour.SETTLES: ("settled", "Play came to rest at or near an equilibrium."),
    Behaviour.PERIODIC: ("repeated", "Play went round the same profiles again and again."),
    Behaviour.OSCILLATES: ("oscillated", "Play kept moving within bounds, with no sign of chaos."),
    Behaviour.DRIFTS: (
        "drifted",
        "Play kept switching between strategies, ever more slowly. It can look settled for a long "
        "time, and then move again.",
    ),
    Behaviour.CHAOTIC: (
        "looked chaotic",
        "Nearby starts parted exponentially. Chaos can last long and still settle in the end.",
    ),
    Behaviour.UNCLEAR: ("stayed unclear", "A longer run (--steps) or a larger step may tell more."),
}


def tally(found: Forecast) -> str:
    """How many runs did what, the commonest first."""
    total = found._settings.start_count
    counts = {each: round(total * getattr(found, f"share_{each}")) for each in Behaviour}
    shown = sorted((each for each in Behaviour if counts[each]), key=lambda each: -counts[each])
    if len(shown) == 1:
        return f"{'the one run' if total == 1 else f'all {total:,} runs'} {_DEEDS[shown[0]][0]}"
    return f"of {total:,} runs, " + listed(f"{counts[each]:,} {_DEEDS[each][0]}" for each in shown)


def summary(found: Forecast, behaviour: Behaviour) -> str:
    meaning = _DEEDS[behaviour][1]
    if behaviour == Behaviour.SETTLES and found.memory_loss:
        meaning = "Play came to rest, though with memory loss not in general at a Nash equilibrium."
    elif behaviour == Behaviour.PERIODIC and found.period == 1:
        meaning = "Play got stuck at a profile that is not an equilibrium. Try a smaller step."
    elif behaviour == Behaviour.PERIODIC and found.period:
        meaning = f"Play came back to the same profile every {found.period:,} steps."
    if getattr(found, f"share_{behaviour}") < 1:
        meaning = f"For those that {_DEEDS[behaviour][0]}: {meaning[0].lower()}{meaning[1:]}"
    sentences = [f"Seen in up to {found.steps:,} steps, and not proven: {tally(found)}.", meaning]
    return " ".join([*sentences, _beside_the_proof(found)]).strip()


def _beside_the_proof(found: Forecast) -> str:
    """Where the runs seem to say more than the outlook, or something else, how both are true."""
    settled = found.share_settles or 0
    if found.outlook == Outlook.CONVERGES and settled < 1:
        return "By the proof, every run converges in the end. It does not say how soon."
    if found.outlook == Outlook.CAN_CONVERGE and settled < 1:
        return (
            "The proof covers only starts near a strict equilibrium. A run from elsewhere may "
            "reach one later, or never."
        )
    if found.outlook == Outlook.NEVER_CONVERGES and settled > 0:
        return (
            "By the proof, only exceptional starts have a limit, such as an equilibrium itself. "
            "Almost any nudge to such a start would keep play from converging."
        )
    if found.outlook == Outlook.NEVER_CONVERGES and found.share_oscillates:
        return "At a small step, a slow spiral outwards looks just like a steady oscillation."
    if found.outlook == Outlook.NEVER_CONVERGES and found.share_unclear:
        return "By the proof, play does not converge, however still it may look for a while."
    if found.outlook != Outlook.CONVERGES and settled == 1:
        return "Other starts may behave differently."
    return ""


def measurements(found: Forecast) -> Entries:
    settings = found._settings
    origin = f"drawn with seed {settings.seed}" if isinstance(settings.starts, int) else "as given"
    yield (
        "Runs",
        f"The starts were {origin}, and the longest run took {found.steps:,} steps. The figures "
        "below are medians. The exponent and the horizon are of the commonest behaviour's runs.",
    )
    if found.exponent is not None and abs(found.exponent) < _ROUNDING:
        yield "Exponent", "The largest Lyapunov exponent was 0, to within rounding."
    elif found.exponent is not None:
        text = f"The largest Lyapunov exponent was {about(found.exponent, 2)} a step"
        if found.exponent_low is not None and found.exponent_high is not None:
            text += f", in an interval from {about(found.exponent_low, 2)}"
            text += f" to {about(found.exponent_high, 2)}"
        if found.exponent > 0 and found.behaviour != Behaviour.CHAOTIC:
            text += ". A finite run can give a positive figure without chaos"
        yield "Exponent", f"{text}."
    parting = f"Two starts {about(START_DISTANCE)} apart"
    if found.horizon is None:
        yield "Horizon", f"{parting} stayed within 0.1 in every probability for the whole run."
    else:
        yield (
            "Horizon",
            f"{parting} differed by 0.1 in a probability after {found.horizon:,} steps.",
        )
    if found.nash_gap is not None and found.average_nash_gap is not None:
        yield (
            "Nash gap",
            f"By switching to best replies, the players could gain {about(found.nash_gap, 2)} in "
            f"all at the last profile, and {about(found.average_nash_gap, 2)} at the average of "
            "the run. At an equilibrium they gain 0.",
        )
