"""The proofs behind a decision. The float pass keeps none, so its methods make them on demand."""

from fractions import Fraction

from classify.games.decomposition import require_bimatrix
from classify.games.graphical import AnyGame, GraphicalGame
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.exact_pass import for_regularizer
from classify.verdict.cascade.graphical import (
    decide_edges,
    edge_problem,
    opposed_bound,
    plain_form,
)
from classify.verdict.cascade.method import proof_in
from classify.verdict.cascade.table import methods_for
from classify.verdict.decisions import Decision, Proof
from classify.verdict.guarantees import step_terms
from classify.verdict.scaled_game import ScaledGame
from classify.verdict.settings import Problem
from classify.verdict.verdicts import DOMINATION, LP, NEUTRAL, NONE, VERDICT_SIGNS


def main_proof(game: AnyGame, problem: Problem, decision: Decision) -> Proof:
    """The proof of a decided verdict and its rate."""
    game = plain_form(game)
    if decision.proof is not None:
        return decision.proof
    if isinstance(game, GraphicalGame):
        return _edges_proof(game, problem, decision.verdict)
    methods = (each for each in methods_for(problem) if decision.method in each.codes)
    prove = next(each.prove for each in methods if each.prove)
    proof = prove(ExactCase(game, problem), decision)
    return for_regularizer(proof, problem) if decision.verdict in VERDICT_SIGNS else proof


def _edges_proof(game: GraphicalGame, problem: Problem, verdict: int) -> Proof:
    proofs = []
    for edge, decision in zip(game.edges.values(), decide_edges(game, problem), strict=True):
        own_problem = edge_problem(edge, problem)
        if decision.verdict in (verdict, NEUTRAL):
            proofs.append(main_proof(edge, own_problem, decision))
        else:
            proofs.append(opposed_bound(edge, own_problem, VERDICT_SIGNS[verdict])[1])
    return {"kind": "edges", "proofs": proofs}


def step_proof(game: AnyGame, decision: Decision) -> Proof | None:
    """The proof of `max_step`, from the same floats that gave it."""
    if not decision.max_step > 0:
        return None
    game = require_bimatrix(game, "a step size")
    if decision.proof is None:
        return step_terms(game.payoffs, (Fraction(1), Fraction(1)))
    block = ScaledGame(game).blocks[0]
    return step_terms(block.floats, block.units)


def all_proofs(game: AnyGame, problem: Problem, decision: Decision) -> list[Proof]:
    """The main proof, then those of the paper's tests that passed."""
    proofs, case = [main_proof(game, problem, decision)], ExactCase(plain_form(game), problem)
    if decision.domination != NONE and decision.method != DOMINATION:
        proofs.append(proof_in(case.paper_tests.by_domination()))
    if decision.lp != NONE and decision.method != LP:
        proofs.append(proof_in(case.paper_tests.by_lp()))
    return proofs
