"""The words in which results are stated."""

from enum import StrEnum


class Verdict(StrEnum):
    """What is proven of the volume rate C on the region."""

    MWU_CHAOTIC = "mwu-chaotic"
    OMWU_CHAOTIC = "omwu-chaotic"
    NEUTRAL = "neutral"
    INDEFINITE = "indefinite"
    UNDECIDED = "undecided"

    def __repr__(self) -> str:
        return repr(self.value)


# Kernels and tables refer to verdicts, methods and rules by their places in these tuples.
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
) = range(len(METHODS))

# A rule has the same code as the verdict that it is chaotic.
RULES = ("mwu", "omwu")
NONE = -1
