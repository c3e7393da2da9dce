"""One forecast in plain words: what is proven, what was seen, and how MWU and OMWU compare."""

from dataclasses import replace

from classify.dynamics.rules import rule_name
from classify.forecasting.one_forecast import Forecast, with_rule
from classify.outlook.outlooks import Outlook
from classify.reports.explanations import behaviour
from classify.reports.explanations.layout import Entries, section, wrapped
from classify.reports.explanations.outlook import (
    claim,
    core_text,
    core_verdict_text,
    grounds,
    small_steps,
)
from classify.reports.explanations.wording import (
    about,
    capital,
    estimate_warning,
    listed,
    rule_names,
)
from classify.reports.text import printable

# One rule is said to settle more often only if its share of the runs is this much larger.
_CLEAR_LEAD = 0.25
_MOST_LISTED_STEPS = 6


def explain_forecast(found: Forecast) -> str:
    title = f"{printable(found.game_name or 'The game')} ({found.game_shape}): {found.outlook}"
    paragraphs = [
        f"This is about {_name(found)}{_options(found)}. {_proven(found)}",
        found.behaviour and behaviour.summary(found, found.behaviour),
        _comparison(found),
        estimate_warning(found.game),
    ]
    sections = [f"{title} under {_name(found)}", *(wrapped(text) for text in paragraphs if text)]
    sections.append(section("What is proven", _proof_entries(found)))
    if found.behaviour:
        sections.append(section("What was measured", behaviour.measurements(found)))
    return "\n\n".join(sections)


def _name(found: Forecast) -> str:
    if found.rule in ("mwu", "omwu"):
        return rule_names(found.regularizer)[found.rule == "omwu"]
    return rule_name(found.rule, found.regularizer)


def _options(found: Forecast) -> str:
    if not isinstance(found.step, tuple):
        steps = f"step size {about(found.step)}"
    elif len(found.step) <= _MOST_LISTED_STEPS:
        steps = f"step sizes {listed(map(about, found.step))}"
    else:
        steps = f"step sizes from {about(min(found.step))} to {about(max(found.step))}"
    memory = f" and memory loss {about(found.memory_loss)}" if found.memory_loss else ""
    return f"{' in self-play' * found.self_play}, with {steps}{memory}"


def _proven(found: Forecast) -> str:
    if found.outlook == Outlook.UNPROVEN:
        return "Nothing is proven of whether it converges."
    return f"Proven: it {claim(found._proven)}."


def _comparison(found: Forecast) -> str:
    """The other of MWU and OMWU, run in the same way. Any other rule gets both, but no runs."""
    if found.rule in ("mwu", "omwu"):
        other = with_rule(found, "omwu" if found.rule == "mwu" else "mwu")
        plain, optimistic = (found, other) if found.rule == "mwu" else (other, found)
        return f"{_beside(other, found)} {_advice(plain, optimistic)}".strip()
    unrun = replace(found, _settings=replace(found._settings, starts=0))
    plain, optimistic = with_rule(unrun, "mwu"), with_rule(unrun, "omwu")
    return f"{_beside(plain, found)} {_beside(optimistic, found)}"


def _beside(other: Forecast, found: Forecast) -> str:
    name = _name(other)
    if other.outlook == Outlook.UNPROVEN:
        text = f"Of {name} with the same options, nothing is proven."
    elif other.reason == found.reason:
        text = f"The same is proven of {name}."
    else:
        text = f"Proven of {name} with the same options: it {claim(other._proven)}."
    return (
        f"{text} Seen from the same starts: {behaviour.tally(other)}." if other.behaviour else text
    )


def _advice(plain: Forecast, optimistic: Forecast) -> str:
    """Which of the two to use, for someone who wants play to converge."""
    pair = plain, optimistic
    sure = [each for each in pair if each.outlook == Outlook.CONVERGES]
    if len(sure) == 2:
        return "So either rule will converge."
    if sure:
        choice = f"{_name(sure[0])} (--rule {sure[0].rule})"
        if any(each.outlook == Outlook.NEVER_CONVERGES for each in pair):
            return f"So if you want play to converge, use {choice}."
        return f"So {choice} is the safe choice: only it is proven to converge from every start."
    for each in pair:
        if each.reason == "step":
            return (
                f"For a proof of convergence, use {_name(each)} (--rule {each.rule}) "
                f"{small_steps(each._proven)}."
            )
    if plain.share_settles is None or optimistic.share_settles is None:
        return ""
    worse, better = sorted(pair, key=lambda each: each.share_settles or 0)
    if not better.share_settles:
        return "Neither rule settled in these runs."
    if better.share_settles - (worse.share_settles or 0) < _CLEAR_LEAD:
        return "The two rules settled about equally often."
    return (
        f"{capital(_name(better))} (--rule {better.rule}) settled more often, which suggests, "
        "but does not prove, that it is the better choice."
    )


def _proof_entries(found: Forecast) -> Entries:
    proven, unproven = found._proven, found.outlook == Outlook.UNPROVEN
    yield "Obstacle" if unproven else "Proof", f"{found.reason}. {grounds(proven)}"
    if not unproven:
        yield "Starts", "A start must give every strategy some probability."
    core = core_text(proven)
    if found.memory_loss and found.core.shape != found.game.shape:
        core += " With memory loss, dominated strategies need not die out."
    yield "Core", core
    # A verdict does not apply in self-play, or with memory loss.
    if found.reason != "elimination" and not (found.self_play or found.memory_loss):
        yield (
            "Verdict",
            f"{core_verdict_text(proven)} A verdict is about small steps inside one region, and "
            "not about how play ends. The certify command explains it.",
        )
