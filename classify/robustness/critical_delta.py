"""The critical δ. Regions nest, so a game is chaotic for every δ above one threshold."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from classify.errors import whole_number
from classify.games.graphical import AnyGame
from classify.games.region import Region
from classify.readers.adapters import as_game
from classify.verdict import decisions as words
from classify.verdict.cascade import decide, plain_form, run_methods
from classify.verdict.decisions import Verdict
from classify.verdict.exact_case import ExactCase
from classify.verdict.problem import DEFAULT_BUDGET, Settings, entropy_problem, short_below

_HALVINGS = 24
# An undecided δ spends the whole budget, so each end of the bracket tries only a few.
_MOST_UNDECIDED = 3


@dataclass(frozen=True)
class CriticalDelta:
    """What `critical_delta` returns."""

    verdict: Verdict | None
    low: float | None
    high: float | None


def critical_delta(game: Any, *, budget: int = DEFAULT_BUDGET) -> CriticalDelta:
    """Bracket the δ above which MWU or OMWU is chaotic, with a proof at each end.

    Parameters
    ----------
    game : anything that `as_game` takes
    budget : int
        The work allowed for each δ that is tried, as in `certify`.

    Returns
    -------
    CriticalDelta
        Its `verdict` holds for every δ ≥ `high`, and for no δ ≤ `low`. Both ends are 0 if the game
        passes domination. All three are None if no δ makes it chaotic. If only `high` and
        `verdict` are None, the budget did not settle what happens above `low`.

    Examples
    --------
    >>> from classify import Game
    >>> critical_delta(Game.zero_sum([[1, -1], [-1, 1]]))
    CriticalDelta(verdict='mwu-chaotic', low=0.0, high=0.0)
    """
    game, budget = plain_form(as_game(game)), whole_number("the budget", budget)
    first = decide(game, Settings(budget=budget))
    if first.domination != words.NONE:
        return CriticalDelta(words.VERDICTS[first.verdict], 0.0, 0.0)
    limit = Fraction(1, max(game.shape))
    if first.verdict == words.NEUTRAL or (
        first.verdict not in words.VERDICT_SIGNS and _vanishes_at_limit(game, limit, budget)
    ):
        return CriticalDelta(None, None, None)
    tried: dict[Fraction, int] = {}

    def verdict_at(delta: Fraction) -> int:
        if delta not in tried:
            tried[delta] = decide(game, Settings(delta, budget=budget)).verdict
        return tried[delta]

    _bisect(limit, verdict_at, undecided_is_above=False)
    _bisect(limit, verdict_at, undecided_is_above=True)
    low = max((delta for delta, verdict in tried.items() if verdict == words.INDEFINITE), default=0)
    high = min(
        (delta for delta, verdict in tried.items() if verdict in words.VERDICT_SIGNS), default=None
    )
    if high is None:
        return CriticalDelta(None, float(low), None)
    return CriticalDelta(words.VERDICTS[tried[high]], float(low), float(high))


def _vanishes_at_limit(game: AnyGame, limit: Fraction, budget: int) -> bool:
    """Whether C is proven to have a zero among the profiles that every region contains."""
    problem = entropy_problem(Region(game.shape, limit), Settings(limit, budget=budget))
    return run_methods(ExactCase(game, problem)).verdict in (words.INDEFINITE, words.NEUTRAL)


def _bisect(
    limit: Fraction, verdict_at: Callable[[Fraction], int], undecided_is_above: bool
) -> None:
    low, high, undecided = Fraction(0), limit, 0
    for _ in range(_HALVINGS):
        # A short decimal is the same number when a user passes it back as a float.
        middle = short_below((low + high) / 2, 9)
        verdict = verdict_at(middle)
        undecided += verdict == words.UNDECIDED
        if undecided == _MOST_UNDECIDED:
            return
        if verdict in words.VERDICT_SIGNS or (verdict == words.UNDECIDED and undecided_is_above):
            high = middle
        else:
            low = middle
