"""The words in which outlooks are stated."""

from classify.display import Word


class Outlook(Word):
    """What is proven of a whole run, from a start at which every strategy has some probability.

    `converges` holds for every such start, `can-converge` for an open set of them, and
    `never-converges` for all but a set of measure 0. `unproven` claims nothing.

    >>> Outlook("can-converge") is Outlook.CAN_CONVERGE
    True
    """

    CONVERGES = "converges"
    CAN_CONVERGE = "can-converge"
    NEVER_CONVERGES = "never-converges"
    UNPROVEN = "unproven"


# Arrays refer to outlooks and reasons by their places in these tuples.
OUTLOOKS = tuple(Outlook)
CONVERGES, CAN_CONVERGE, NEVER_CONVERGES, UNPROVEN = range(len(OUTLOOKS))

REASONS = (
    # The proofs.
    "elimination",
    "omwu-bound",
    "contraction",
    "trap",
    "regular-equilibrium",
    "nondegenerate",
    # What stood in the way. Of several obstacles, the earliest in this list is reported.
    "weak-equilibrium",
    "degenerate",
    "size",
    "budget",
    "step",
    "not-zero-sum",
    "players",
    "regularizer",
    "memory-loss",
    "rule",
    "self-play",
)
(
    ELIMINATION,
    OMWU_BOUND,
    CONTRACTION,
    TRAP,
    REGULAR_EQUILIBRIUM,
    NONDEGENERATE,
    WEAK_EQUILIBRIUM,
    DEGENERATE,
    TOO_LARGE,
    OUT_OF_BUDGET,
    LARGE_STEP,
    NOT_ZERO_SUM,
    PLAYERS,
    REGULARIZER,
    MEMORY_LOSS,
    RULE,
    SELF_PLAY,
) = range(len(REASONS))

# Two more answers of a single method, which are never reported. The first says that the game
# lacks what the method looks for, and the second that floats cannot tell.
ABSENT, TOO_CLOSE = len(REASONS), -1
