"""The cascade on one game, in exact arithmetic: for whatever was too close for floats."""

from itertools import combinations

from classify.games.decomposition import anchored, potential_gaps
from classify.games.game import Game
from classify.games.numbers import Exacts
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.table import LOOSE_CODES, methods_for
from classify.verdict.decisions import Decision, Finding, Proof, decision_from
from classify.verdict.guarantees import exact_guarantees
from classify.verdict.rounding import is_fragile, largest_entry
from classify.verdict.settings import Problem
from classify.verdict.verdicts import BEYOND_REGULARIZER, MWU_CHAOTIC, UNDECIDED


def run_methods(case: ExactCase) -> Finding:
    """Try the methods in order until one gives a verdict, and a rate that is not loose."""
    for method in methods_for(case.problem):
        best = case.finding
        if best and best.method not in LOOSE_CODES:
            break
        if method.exactly and (best is None or method.sharpens):
            finding = method.exactly(case)
            if finding and (best is None or (finding.rate or 0) > (best.rate or 0)):
                case.finding = finding
    return case.finding or Finding(UNDECIDED, case.obstacle)


def decide_exactly(game: Game, problem: Problem) -> Decision:
    case = ExactCase(game, problem)
    if problem.is_bimatrix:
        return _decide_bimatrix(case)
    # With three players FTRL averages over x but weighs by xˢ, so no region reduces it to MWU.
    finding = run_methods(case) if problem.power == 1 else Finding(UNDECIDED, BEYOND_REGULARIZER)
    payoffs, _ = game.integer_payoffs()
    miss = potential_gaps(payoffs, game.players)[1]
    fragile = is_fragile(int(miss), largest_entry(payoffs)) or _hangs_on_rounding(payoffs)
    return decision_from(finding, potential=bool(miss == 0), fragile=fragile)


def for_regularizer(proof: Proof, problem: Problem) -> Proof:
    """Carry a bound on MWU's C over to FTRL. Two kinds of proof are about FTRL already."""
    if problem.power == 1 or proof["kind"] in ("constant", "curved-subdivision"):
        return proof
    delta, factor = problem.proof_region.delta, problem.rate_factor
    return {"kind": "ftrl", "delta": delta, "factor": factor, "proof": proof}


def _hangs_on_rounding(payoffs: Exacts) -> bool:
    """Whether some pair's share of C looks like float error, and no pair's share is plain."""
    sizes, faint = [largest_entry(tensor) for tensor in payoffs], False
    for pair in combinations(range(len(payoffs)), 2):
        widest = {each: largest_entry(anchored(payoffs[each], *pair)) for each in pair}
        if all(widest.values()):
            if not any(is_fragile(widest[each], sizes[each]) for each in pair):
                return False
            faint = True
    return faint


def _decide_bimatrix(case: ExactCase) -> Decision:
    problem, finding = case.problem, run_methods(case)
    columns = case.paper_tests.columns()
    if finding.rate and finding.proof and problem.power == 1:
        block, expanding = case.scaled.blocks[0], finding.verdict == MWU_CHAOTIC
        columns |= exact_guarantees(block.floats, block.units, finding.rate, expanding)
    elif finding.rate and finding.proof and problem.power > 1:
        proof = for_regularizer(finding.proof, problem)
        finding = finding._replace(rate=finding.rate * problem.rate_factor, proof=proof)
    return decision_from(finding, **columns)
