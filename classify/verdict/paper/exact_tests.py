"""The paper's two tests on one bimatrix game, in exact arithmetic."""

from fractions import Fraction
from typing import Any

from classify.caching import cached_property
from classify.games.decomposition import anchored
from classify.games.game import Game
from classify.verdict.decisions import Finding
from classify.verdict.paper.distance import Enclosure, enclose, lp_rate
from classify.verdict.paper.domination import DominationTest, Outcome, domination_rate
from classify.verdict.rounding import is_fragile, largest_entry
from classify.verdict.settings import Problem, short_below
from classify.verdict.verdicts import DOMINATION, LP, MWU, NONE, OMWU, RULE_SIGNS, VERDICT_OF_SIGN

# Many unlike fractions have a common denominator that is too long for a certificate.
_LONGEST_DENOMINATOR_BITS = 4000


class PaperTests:
    """Theorems 9 and 11. Rules index both `radii` (Z, then K) and `outcomes`."""

    def __init__(self, game: Game, problem: Problem) -> None:
        self._problem = problem
        self._payoffs, self._denominator = game.integer_payoffs()

    @cached_property
    def outcomes(self) -> list[Outcome]:
        test = DominationTest(*self._payoffs)
        return [test.run(sign) for sign in RULE_SIGNS.values()]

    @cached_property
    def radii(self) -> list[Enclosure]:
        return self._enclose(self._problem.settings.solver)

    def _enclose(self, solver: str | None) -> list[Enclosure]:
        first, second = self._payoffs
        return [
            enclose(first - s * second, 2 * self._denominator, solver) for s in RULE_SIGNS.values()
        ]

    @property
    def dominant_rule(self) -> int:
        return next((rule for rule, outcome in enumerate(self.outcomes) if outcome.theta), NONE)

    @property
    def _wider_rule(self) -> int:
        """The only rule that can pass Theorem 11: the one whose part has the greater radius."""
        return MWU if self.radii[MWU].low > self.radii[OMWU].low else OMWU

    def _theta(self, rule: int) -> Fraction:
        return Fraction(self.outcomes[rule].theta or 0, self._denominator)

    def by_domination(self) -> Finding | None:
        if (rule := self.dominant_rule) == NONE:
            return None
        theta = self._theta(rule)
        proof = {"kind": "domination", "theta": theta, "rectangle": self.outcomes[rule].rectangle}
        rate = domination_rate(theta, self._problem.proof_region.delta)
        return Finding(VERDICT_OF_SIGN[RULE_SIGNS[rule]], DOMINATION, rate, proof)

    def by_lp(self, at_least: Fraction = Fraction(0)) -> Finding | None:
        """Theorem 11, solving exactly if the solver's bounds do not settle it or miss a rate."""
        if self._problem.power != 1:
            return None
        rule = self._wider_rule
        main, rest, delta = self.radii[rule], self.radii[1 - rule], self._problem.delta
        if all(delta * one.high <= other.low for one, other in [(main, rest), (rest, main)]):
            return None
        rate = lp_rate(main.low, rest.high, delta)
        if (rate <= 0 or rate < at_least) and (main.low, rest.low) != (main.high, rest.high):
            self.radii = self._enclose(None)
            return self.by_lp()
        if rate <= 0:
            return None
        g, h = rest.row_terms, rest.column_terms
        if self._denominator.bit_length() > _LONGEST_DENOMINATOR_BITS:
            grid = short_below((delta * main.low - rest.high) / 10**20, 1)
            g, h = ([round(term / grid) * grid for term in terms] for terms in (g, h))
            rate = lp_rate(main.low, rest.high + grid, delta)
        proof = {"kind": "lp", "cycle": main.cycle, "g": g, "h": h}
        return Finding(VERDICT_OF_SIGN[RULE_SIGNS[rule]], LP, rate, proof)

    def columns(self) -> dict[str, Any]:
        """What a result says of the paper's tests."""
        passes_lp = self.by_lp() is not None  # First, since it may solve for the radii exactly.
        first, second = self._payoffs
        sizes = largest_entry(first), largest_entry(second)
        widest = [largest_entry(anchored(each)) for each in (first, second, first - second)]
        facts: dict[str, Any] = {
            "r_zero_sum": float(self.radii[0].low),
            "r_coordination": float(self.radii[1].low),
            "potential": widest[2] == 0,
            "fragile": any(map(is_fragile, widest, (*sizes, 2 * max(sizes))))
            or (self.dominant_rule == NONE and any(each.fragile for each in self.outcomes)),
        }
        if (rule := self.dominant_rule) != NONE:
            facts |= {"domination": rule, "theta": float(self._theta(rule))}
        if passes_lp:
            facts["lp"] = self._wider_rule
        return facts
