"""How the players learn. Proofs and simulations both start from this one description."""

from dataclasses import dataclass
from fractions import Fraction

from classify.errors import InputError, OptionError
from classify.games.numbers import number_text, parse_number

_POWERS = {"entropy": 1, "log-barrier": 2, "euclidean": 0}
# The checker takes integer roots of this degree.
_LARGEST_DENOMINATOR = 1000
RULE_NAMES = ("mwu", "omwu", "alternating", "extragradient", "linear-mwu", "replicator")


@dataclass(frozen=True)
class Regularizer:
    """h(x) = Σ φ(x_j), known by the `power` s for which 1/φ''(x) = xˢ.

    Tsallis with parameter q has s = 2 − q.
    """

    name: str
    power: Fraction


def parse_regularizer(text: str) -> Regularizer:
    """`entropy`, `log-barrier`, `euclidean`, `tsallis` (q = ½) or `tsallis:Q`."""
    name, colon, parameter = str(text).strip().lower().partition(":")
    if name in _POWERS and not colon:
        return Regularizer(name, Fraction(_POWERS[name]))
    if name != "tsallis":
        raise OptionError(
            f"the regularizer must be {', '.join(_POWERS)}, tsallis or tsallis:Q; got {text!r}"
        )
    try:
        q = parse_number(parameter) if colon else Fraction(1, 2)
    except InputError as error:
        raise OptionError(f"the Tsallis parameter: {error}") from None
    if not 0 < q < 1 or q.denominator > _LARGEST_DENOMINATOR:
        raise OptionError(
            "the Tsallis parameter must be above 0 and below 1, with at most three decimal "
            f"places or a denominator of at most {_LARGEST_DENOMINATOR}; got {parameter}"
        )
    return Regularizer("tsallis" if q == Fraction(1, 2) else f"tsallis:{number_text(q)}", 2 - q)


ENTROPY = parse_regularizer("entropy")


@dataclass(frozen=True)
class Learning:
    """A learning rule, by one of `RULE_NAMES`, with everything that it needs but the step sizes.

    Those travel beside it, one a player, because by default they depend on the game. Like a
    payoff, a step size or `memory_loss` stands for the shortest decimal of its float.
    """

    rule: str = "mwu"
    regularizer: Regularizer = ENTROPY
    memory_loss: float = 0.0
    self_play: bool = False
