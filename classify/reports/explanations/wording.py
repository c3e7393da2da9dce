"""Numbers, rules and profiles in words. A bound is printed rounded to its safe side."""

from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction

from classify.games.graphical import AnyGame
from classify.games.region import Profile
from classify.reports.text import printable
from classify.verdict.problem import as_decimal, short_below

_DIGITS = 4


def about(value: Fraction | float, digits: int = _DIGITS) -> str:
    """A number to a few digits, however large or small."""
    rounded = Decimal(f"{as_decimal(Fraction(value)):.{digits - 1}e}").normalize()
    text = f"{rounded:f}" if -5 < rounded.adjusted() < 6 else f"{rounded:e}"
    return f"−{text[1:]}" if value < 0 else text


def at_least(value: Fraction | float) -> str:
    return about(short_below(Fraction(value), _DIGITS))


def capital(text: str) -> str:
    return text[0].upper() + text[1:]


def listed(items: Iterable[str]) -> str:
    """`a`, `a and b`, or `a, b and c`."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def estimate_warning(game: AnyGame) -> str | None:
    """For a game whose payoffs have standard errors: what a proof is then about."""
    if game.stderr is None:
        return None
    return (
        f"The payoffs are estimates, with standard errors of up to {about(game.stderr.max(), 2)}. "
        "Everything here is about the estimated table, not the true game. The outlook, a limit on "
        "the step size and which strategies die out can all change with the noise. In Python, "
        "resample(game, rule=..., step=...) gives the share of each outlook under that noise, and "
        "resample(game) the share of each verdict."
    )


def rule_names(regularizer: str) -> tuple[str, str]:
    """The plain rule and the optimistic one."""
    if regularizer == "entropy":
        return "MWU", "optimistic MWU"
    return f"FTRL ({regularizer})", f"optimistic FTRL ({regularizer})"


def strategy_text(game: AnyGame, player: int, strategy: int) -> str:
    """A strategy's label in quotes, or its number, counted from 1."""
    label = game.labels[player][strategy] if game.labels else ""
    return f'"{printable(label)}"' if label else str(strategy + 1)


def profile_text(game: AnyGame, profile: Profile, delta: Fraction) -> str:
    """Each player's mixture, naming only the strategies above the floor δ."""
    parts = []
    for player, mixture in enumerate(profile):
        raised = [(each, share) for each, share in enumerate(mixture) if share > delta]
        if len(mixture) > 1 and len(set(mixture)) == 1:
            play = "mixes evenly"
        elif len(raised) > 5:
            play = f"mixes {len(raised)} strategies"
        else:
            play = "puts " + " and ".join(
                f"{about(share)} on strategy {strategy_text(game, player, each)}"
                for each, share in raised
            )
        parts.append(f"player {player + 1} {play}")
    return "; ".join(parts)
