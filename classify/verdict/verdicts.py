"""The words in which results are stated."""

from classify.display import Word


class Verdict(Word):
    """What is proven of the volume rate C on the region. Each verdict equals its text.

    >>> Verdict.MWU_CHAOTIC == "mwu-chaotic"
    True
    """

    MWU_CHAOTIC = "mwu-chaotic"
    OMWU_CHAOTIC = "omwu-chaotic"
    NEUTRAL = "neutral"
    INDEFINITE = "indefinite"
    UNDECIDED = "undecided"


# Kernels and tables refer to verdicts, methods and rules by their places in these tuples. Resume
# folders store those codes, so a new name goes at the end.
VERDICTS = tuple(Verdict)
MWU_CHAOTIC, OMWU_CHAOTIC, NEUTRAL, INDEFINITE, UNDECIDED = range(len(VERDICTS))

METHODS = (
    "trivial",
    "domination",
    "lp",
    "corners",
    "corner-bound",
    "subdivision",
    "witness-search",
    "semidefinite",
    "zero-coefficients",
    "edges",
    "constant",
    # What ran out, for `undecided`.
    "budget",
    "size",
    "precision",
    "regularizer",
    # More proofs.
    "payment",
    "curved-subdivision",
)
(
    TRIVIAL,
    DOMINATION,
    LP,
    CORNERS,
    CORNER_BOUND,
    SUBDIVISION,
    WITNESS_SEARCH,
    SEMIDEFINITE,
    ZERO_COEFFICIENTS,
    EDGES,
    CONSTANT,
    OUT_OF_BUDGET,
    TOO_LARGE,
    OUT_OF_PRECISION,
    BEYOND_REGULARIZER,
    PAYMENT,
    CURVED_SUBDIVISION,
) = range(len(METHODS))

# The values of the columns `domination` and `lp`: the rule that a test proves chaotic.
RULES = ("mwu", "omwu")
MWU, OMWU = range(len(RULES))
# In any column of codes, a missing value.
NONE = -1

# The sign that C has throughout the region, for each chaotic verdict and for each chaotic rule.
VERDICT_SIGNS = {MWU_CHAOTIC: 1, OMWU_CHAOTIC: -1}
RULE_SIGNS = {MWU: 1, OMWU: -1}
VERDICT_OF_SIGN = {sign: verdict for verdict, sign in VERDICT_SIGNS.items()}
