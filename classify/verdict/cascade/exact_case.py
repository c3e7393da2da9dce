"""One game on its way through the exact pass."""

from collections.abc import Iterable

from classify.caching import cached_property
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.numbers import Floats
from classify.games.region import Profile
from classify.verdict.bounds.costs import fits_memory
from classify.verdict.decisions import Finding
from classify.verdict.paper.exact_tests import PaperTests
from classify.verdict.scaled_game import ScaledGame
from classify.verdict.settings import Problem
from classify.verdict.verdicts import (
    BEYOND_REGULARIZER,
    INDEFINITE,
    OUT_OF_BUDGET,
    TOO_LARGE,
    VERDICT_SIGNS,
)
from classify.verdict.witnesses.points import Witnesses


class ExactCase:
    """A game, what the methods have learnt of it, and the work that they share.

    A graphical game here has three players or more. Rates are MWU's, on the problem's
    `proof_region`.
    """

    def __init__(self, game: AnyGame, problem: Problem) -> None:
        self.game, self.problem = game, problem
        # The best finding so far.
        self.finding: Finding | None = None
        # Points where subdivision stopped, as weights on the region's corners.
        self.hints: list[Floats] = []
        # The method that the result names if the game stays undecided.
        self.obstacle = OUT_OF_BUDGET if fits_memory(game.shape) else TOO_LARGE
        if not problem.reduces_to_mwu:
            self.obstacle = BEYOND_REGULARIZER

    @property
    def normal_form(self) -> Game:
        assert isinstance(self.game, Game)
        return self.game

    @property
    def sign(self) -> int:
        """The only sign that a bound on C could prove, or 0 if C has shown none yet."""
        return VERDICT_SIGNS[self.finding.verdict] if self.finding else self.witnesses.sign

    @cached_property
    def witnesses(self) -> Witnesses:
        return Witnesses(self.game, self.problem)

    @cached_property
    def scaled(self) -> ScaledGame:
        return ScaledGame(self.game)

    @cached_property
    def paper_tests(self) -> PaperTests:
        return PaperTests(self.normal_form, self.problem)

    def refute(self, method: int, profiles: Iterable[Profile] = ()) -> Finding | None:
        """Evaluate C at more points. The verdict is `indefinite` once both signs have been seen."""
        if not self.witnesses.examine(profiles):
            return None
        return Finding(INDEFINITE, method, None, self.witnesses.proof())
