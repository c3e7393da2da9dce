"""`certify`, and the `Result` that it gives for one game."""

import math
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any

from classify.caching import cached_property
from classify.certificates.certificate import Certificate, make_certificate
from classify.display import html_card, record_text
from classify.games.graphical import AnyGame, notes_of, shape_of
from classify.games.numbers import number_text
from classify.games.region import Delta, Profile
from classify.readers.adapters import as_game
from classify.verdict import decisions as words
from classify.verdict.cascade import decide, main_proof
from classify.verdict.decisions import Decision, Verdict, exponent_bound
from classify.verdict.problem import DEFAULT_BUDGET, Problem, Settings, check_settings, problem_for


@dataclass(frozen=True, repr=False)
class Result:
    """What `certify` proves of one game, on one region. What does not apply is None.

    The fields up to `fragile` are also the columns of a table of results, and :doc:`/verdicts`
    says what each means. `game` is the game itself. `explain` puts a result into words.
    """

    game_name: str | None
    game_shape: str
    source: str | None
    position: int | None
    delta: Fraction
    regularizer: str
    verdict: Verdict
    method: str
    rate: float | None
    exponent_bound: float | None
    domination: str | None
    theta: float | None
    lp: str | None
    r_zero_sum: float | None
    r_coordination: float | None
    potential: bool
    max_step: float | None
    payoff_margin: float | None
    fragile: bool
    game: AnyGame
    _problem: Problem = field(compare=False)
    _decision: Decision = field(compare=False)

    @cached_property
    def certificate(self) -> Certificate | None:
        """The proofs, made at first use. An undecided result has none."""
        if self._decision.verdict == words.UNDECIDED:
            return None
        return make_certificate(self.game, self._problem, self._decision)

    @cached_property
    def witnesses(self) -> tuple[Profile, Profile] | None:
        """For `indefinite`, exact profiles of the region with C ≤ 0 and with C ≥ 0."""
        if self._decision.verdict != words.INDEFINITE:
            return None
        proof = main_proof(self.game, self._problem, self._decision)
        return proof["low"], proof["high"]

    def _shown(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in FIELDS} | {"delta": number_text(self.delta)}
        return values | {"notes": "; ".join(notes_of(self.game)) or None}

    def __repr__(self) -> str:
        return record_text("Result", self._shown())

    def _repr_html_(self) -> str:
        note = "A verdict is about small steps inside the region, not about where learning ends."
        return html_card(f"Result: {self.verdict}", self._shown(), note)


FIELDS = tuple(each.name for each in fields(Result))[:-3]


def certify(
    game: Any,
    delta: Delta = None,
    solver: str = "cycle",
    regularizer: str = "entropy",
    budget: int = DEFAULT_BUDGET,
) -> Result:
    """Prove whether MWU or OMWU is chaotic in a game, or that neither is.

    This runs the paper's two tests, matrix domination and the LP of Eqn. (8), and then sharper
    ones, until the sign of the volume rate on the region is proven.

    Parameters
    ----------
    game : Game, GraphicalGame or array_like
        Anything that `as_game` takes.
    delta : float, str or Fraction, optional
        The region is where every strategy has at least this probability. The default is a tenth
        of 1/n, where n is the most strategies that a player has.
    solver : {"cycle", "highs", "cvxpy"}
        How to solve Eqn. (8). It never changes a verdict.
    regularizer : str
        FTRL's regularizer: `entropy` (which gives MWU), `log-barrier`, `euclidean`, `tsallis` or
        `tsallis:q`.
    budget : int
        A limit on work and memory. One unit pays for one cell of subdivision in a game of up to
        18×18.

    Returns
    -------
    Result
        The verdict, with the outcome of each of the paper's tests. It speaks of small steps while
        play stays in the region. For where learning ends, see `forecast`.

    Examples
    --------
    >>> from classify import Game
    >>> certify(Game.zero_sum([[1, -1], [-1, 1]])).verdict
    'mwu-chaotic'
    """
    return certify_with(as_game(game), check_settings(delta, solver, regularizer, budget))


def certify_with(game: AnyGame, settings: Settings) -> Result:
    problem, decision = problem_for(game.shape, settings), decide(game, settings)
    names = "rate", "theta", "r_zero_sum", "r_coordination", "max_step", "payoff_margin"
    numbers = {name: getattr(decision, name) for name in names}
    numbers["exponent_bound"] = exponent_bound(decision.rate, sum(game.shape))
    optional: dict[str, Any] = {name: None if math.isnan(x) else x for name, x in numbers.items()}
    return Result(
        game_name=game.name,
        game_shape=shape_of(game),
        source=game.source,
        position=game.position,
        delta=problem.delta,
        regularizer=settings.regularizer.name,
        verdict=words.VERDICTS[decision.verdict],
        method=words.METHODS[decision.method],
        domination=None if decision.domination == words.NONE else words.RULES[decision.domination],
        lp=None if decision.lp == words.NONE else words.RULES[decision.lp],
        potential=decision.potential,
        fragile=decision.fragile,
        game=game,
        _problem=problem,
        _decision=decision,
        **optional,
    )
