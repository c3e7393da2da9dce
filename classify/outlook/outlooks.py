"""The words in which outlooks are stated."""

from classify.display import Word


class Outlook(Word):
    """What is proven of a whole run, from a start at which every strategy has some probability.

    `converges` holds for every such start, `can-converge` for an open set of them, and
    `never-converges` for all but a set of measure 0. `unproven` claims nothing.
    """

    CONVERGES = "converges"
    CAN_CONVERGE = "can-converge"
    NEVER_CONVERGES = "never-converges"
    UNPROVEN = "unproven"


# Arrays refer to outlooks and reasons by their places in these tuples.
OUTLOOKS = tuple(Outlook)
CONVERGES, CAN_CONVERGE, NEVER_CONVERGES, UNPROVEN = range(len(OUTLOOKS))

REASONS: tuple[str, ...] = ("elimination", "omwu-bound", "contraction", "potential", "trap")
ELIMINATION, OMWU_BOUND, CONTRACTION, POTENTIAL, TRAP = range(5)
REASONS += ("weak-trap", "regular-equilibrium", "nondegenerate", "stable-point")
WEAK_TRAP, REGULAR_EQUILIBRIUM, NONDEGENERATE, STABLE_POINT = range(5, 9)

_NO_TRAP = "No pure equilibrium is proven to hold the play near it"
# What can stand in the way of a proof. Of several obstacles, the earliest here is reported.
OBSTACLES = {
    "step": "The step size is too large for the proof that play converges.",
    "degenerate": "The game has no pure equilibrium, but it is degenerate: some mixture has more "
    "best replies than it has strategies. Play can converge in such a game.",
    "size": "The exact numbers of the proof are too long for a certificate. Rounding the payoffs "
    "would shorten them.",
    "budget": "The budget ran out, or was plainly too small for a game of this size. A larger "
    "--budget may settle it.",
    "weak-equilibrium": "The game has a pure equilibrium, but in each one some player has an "
    "equally good reply, which can become the better one nearby. No proof covers such a tie.",
    "not-zero-sum": f"{_NO_TRAP}, and the game is neither a zero-sum nor a potential game.",
    "players": f"{_NO_TRAP}, the game has no potential, and the other proofs are for two players.",
    "regularizer": "With this regularizer the only proof is by elimination, which leaves more than "
    "one profile.",
    "memory-loss": "With memory loss, dominated strategies and pure equilibria prove nothing, and "
    "no other proof covers this game under this rule and regularizer.",
    "rule": f"{_NO_TRAP}, and no other proof covers this game under this rule.",
    "self-play": "No pure equilibrium that self-play can reach is proven to hold it, and no other "
    "proof of convergence applies. The proofs that play never converges do not cover self-play.",
}
REASONS += tuple(OBSTACLES)
LARGE_STEP, DEGENERATE, TOO_LARGE, OUT_OF_BUDGET, WEAK_EQUILIBRIUM, NOT_ZERO_SUM = range(9, 15)
PLAYERS, REGULARIZER, MEMORY_LOSS, RULE, SELF_PLAY = range(15, len(REASONS))

# Two more answers of a single method, which are never reported. The first says that the game
# lacks what the method looks for, and the second that floats cannot tell.
ABSENT, TOO_CLOSE = len(REASONS), -1

# These rules add payoffs up, so a strategy that keeps earning less falls ever further behind.
# Linear MWU adds up their logarithms, and a mixture that earns more may gain less of those.
ADDITIVE_RULES = ("mwu", "omwu", "alternating", "extragradient", "replicator")
