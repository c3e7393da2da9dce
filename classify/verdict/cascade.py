"""The cascade: the methods in order, until one proves the sign of the volume rate C.

The *float pass* takes a whole stack, and a method answers only outside its proven error bound. The
*exact pass* takes each game that was too close for floats. The float pass keeps no proofs, so the
method that decided a game makes its proof on demand. One game is a stack of one, so it gets the
same answer alone and in a batch.
"""

import math
import time
from collections import defaultdict
from fractions import Fraction
from functools import lru_cache
from itertools import combinations

import numpy as np

from classify.errors import InputError
from classify.games.decomposition import anchored, potential_gaps, require_bimatrix
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame
from classify.games.numbers import Exacts, Floats, as_floats
from classify.games.stack import Stack
from classify.stopping import stop_if_abandoned
from classify.verdict import (
    bimatrix_search,
    corner_bound,
    corners,
    domination,
    lp,
    neutral,
    semidefinite,
    subdivision,
    witnesses,
)
from classify.verdict.bernstein import can_store
from classify.verdict.decisions import (
    BEYOND_REGULARIZER,
    EDGES,
    METHODS,
    MWU_CHAOTIC,
    NEUTRAL,
    OUT_OF_BUDGET,
    UNDECIDED,
    VERDICT_SIGNS,
    Columns,
    Decision,
    Finding,
    Method,
    Proof,
    decision_from,
    empty_columns,
)
from classify.verdict.exact_case import ExactCase
from classify.verdict.float_stack import OPEN, FloatStack, admit
from classify.verdict.problem import Problem, Settings, problem_for, short_below
from classify.verdict.rounding import SAFE, is_fragile, largest_entry

# Cheapest first, but the paper's tests come early, since every result reports them.
CASCADE = (
    corners.FAR_APART,
    neutral.TRIVIAL_PAYOFFS,
    domination.METHOD,
    lp.METHOD,
    neutral.EUCLIDEAN,
    corners.METHOD,
    corners.SAMPLED,
    corner_bound.METHOD,
    neutral.CANCELLING_PAIRS,
    witnesses.FLAT_POINTS,
    bimatrix_search.METHOD,
    bimatrix_search.CURVED,
    subdivision.FIRST_VERTICES,
    subdivision.METHOD,
    witnesses.DESCENT,
    subdivision.IN_FRACTIONS,
    semidefinite.METHOD,
)

_LOOSE_CODES = frozenset(code for method in CASCADE if method.loose for code in method.codes)

# Below this δ, powers of it come near underflow.
_LEAST_DELTA = 1e-20
# Below this one, C at a corner can be smaller than the slack of a Tsallis witness.
_LEAST_TSALLIS_DELTA = 1e-9
# By method code. The last entry is for NONE.
_IS_LOOSE = np.array([*(code in _LOOSE_CODES for code in range(len(METHODS))), False])
# The edges share the budget, but however many they are, each gets a twentieth of it.
_MOST_SHARES = 20


def decide(game: AnyGame, settings: Settings) -> Decision:
    """The decision on a game of either kind. Raises OptionError if δ is too large for it."""
    game, problem = plain_form(game), problem_for(game.shape, settings)
    if not isinstance(game, Game):
        return _decide_graph(game, problem)
    fractions = None if game.floats_are_exact else game.exact_payoffs[None]
    columns = decide_in_floats(game.payoffs[None], problem, fractions)
    return columns.decision(0) if columns.verdict[0] >= 0 else decide_exactly(game, problem)


def decide_stack(
    stack: Stack,
    settings: Settings,
    deadline: float = math.inf,
    exact_decisions: dict[int, Decision] | None = None,
) -> tuple[Columns, dict[int, str]]:
    """The decisions, and by index the reasons why some games' payoffs are unusable.

    Once `time.monotonic()` passes the deadline, the work stops between two games, and the answer
    covers only the leading ones, at least one. `exact_decisions` collects the decisions that were
    made one by one, with their proofs. Raises OptionError if δ is too large for the shape.
    """
    problem, floats = problem_for(stack.shape, settings), as_floats(stack.payoffs)
    if floats is None:
        columns = empty_columns(len(stack))
    else:
        columns = decide_in_floats(floats, problem, deadline=deadline)
    errors: dict[int, str] = {}
    for turn, index in enumerate(np.flatnonzero(columns.verdict < 0).tolist()):
        if turn and time.monotonic() > deadline:
            return columns.head(index), errors
        stop_if_abandoned()
        try:
            game = stack.game(index)
        except InputError as error:
            errors[index] = str(error)
            columns.store(index, empty_columns(1).decision(0))
            continue
        decision = decide(game, settings) if floats is None else decide_exactly(game, problem)
        columns.store(index, decision)
        if exact_decisions is not None:
            exact_decisions[index] = decision
    return columns, errors


@lru_cache(maxsize=256)
def _methods_for(problem: Problem) -> tuple[Method, ...]:
    return tuple(method for method in CASCADE if method.applies(problem))


def decide_in_floats(
    payoffs: Floats, problem: Problem, fractions: Exacts | None = None, deadline: float = math.inf
) -> Columns:
    """The decisions that floats can prove. The other games keep a negative verdict code.

    `fractions` holds the stack exactly, if its floats do not. Once `time.monotonic()` passes the
    deadline, the slow methods stop, and the columns cover only the leading games, at least one.
    """
    if len(payoffs) == 0 or not _suits_floats(problem):
        return empty_columns(len(payoffs))
    stack = FloatStack(payoffs, problem, fractions)
    # Unusable payoffs overflow or give NaN on the way to being turned down.
    with np.errstate(all="ignore"):
        admit(stack)
        finished = _run_in_floats(stack, deadline)
    if problem.power != 1:
        stack.out.rate[:] *= float(problem.rate_factor) * SAFE
    elif problem.is_bimatrix:
        corner_bound.add_guarantees(stack)
    return stack.out.head(finished)


def _suits_floats(problem: Problem) -> bool:
    least = _LEAST_DELTA if problem.power.denominator == 1 else _LEAST_TSALLIS_DELTA
    if problem.proof_region.delta < least:
        return False
    return problem.settings.solver == "cycle" if problem.is_bimatrix else problem.power == 1


def _run_in_floats(stack: FloatStack, deadline: float) -> int:
    """Returns how many of the leading games went through every method."""
    out, finished = stack.out, len(stack.payoffs)
    unfinished = without_verdict = np.flatnonzero(out.verdict == OPEN)
    for method in _methods_for(stack.problem):
        games = unfinished if method.sharpens else without_verdict
        if method.in_floats is None or len(games) == 0:
            continue
        step = method.group_size(stack.problem) if method.group_size else len(games)
        for start in range(0, len(games), step):
            if start and time.monotonic() > deadline:
                finished = int(games[start])
                unfinished = unfinished[unfinished < finished]
                break
            stop_if_abandoned()
            method.in_floats(stack, games[start : start + step])
        is_open = out.verdict[unfinished] == OPEN
        without_verdict = unfinished[is_open]
        unfinished = unfinished[is_open | _IS_LOOSE[out.method[unfinished]]]
    stack.give_up(without_verdict)
    return finished


def run_methods(case: ExactCase) -> Finding:
    """Try the methods in order until one gives a verdict, and a rate that is not loose."""
    for method in _methods_for(case.problem):
        stop_if_abandoned()
        best = case.finding
        if best and best.method not in _LOOSE_CODES:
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


def _for_regularizer(proof: Proof, problem: Problem) -> Proof:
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
    columns = domination.domination_columns(case) | lp.lp_columns(case)
    first, second = case.normal_form.integer_payoffs()[0]
    sizes = largest_entry(first), largest_entry(second)
    widest = [largest_entry(anchored(each)) for each in (first, second, first - second)]
    columns["potential"] = widest[2] == 0
    columns["fragile"] |= any(map(is_fragile, widest, (*sizes, 2 * max(sizes))))
    if finding.rate and finding.proof and problem.power == 1:
        block, expanding = case.scaled.blocks[0], finding.verdict == MWU_CHAOTIC
        columns |= corner_bound.exact_guarantees(block.floats, block.units, finding.rate, expanding)
    elif finding.rate and finding.proof and problem.power > 1:
        proof = _for_regularizer(finding.proof, problem)
        finding = finding._replace(rate=finding.rate * problem.rate_factor, proof=proof)
    return decision_from(finding, **columns)


def plain_form(game: AnyGame) -> AnyGame:
    """A graphical game of two players is its one edge."""
    return require_bimatrix(game, "") if game.players == 2 else game


def _decide_graph(game: GraphicalGame, problem: Problem) -> Decision:
    """Theorem 12: a graphical game's C is the sum of its edges' C."""
    edges = _decide_edges(game, problem)
    return decision_from(
        _decide_sign(game, problem, edges),
        potential=all(edge.potential for edge in edges),
        fragile=any(edge.fragile for edge in edges),
    )


def _edge_problem(edge: Game, problem: Problem) -> Problem:
    """The graph's region, for one edge, and that edge's share of the budget."""
    budget = -(-problem.settings.budget // min(len(problem.shape), _MOST_SHARES))
    return problem_for(
        edge.shape, Settings(problem.delta, "cycle", problem.settings.regularizer, budget)
    )


def _decide_edges(game: GraphicalGame, problem: Problem) -> list[Decision]:
    edges, decisions = list(game.edges.values()), {}
    groups = defaultdict(list)
    for index, edge in enumerate(edges):
        if edge.floats_are_exact:
            groups[edge.shape].append(index)
    for group in groups.values():
        stack = np.stack([edges[index].payoffs for index in group])
        columns = decide_in_floats(stack, _edge_problem(edges[group[0]], problem))
        for place in np.flatnonzero(columns.verdict >= 0).tolist():
            decisions[group[place]] = columns.decision(place)
    return [
        decisions.get(index) or decide_exactly(edge, _edge_problem(edge, problem))
        for index, edge in enumerate(edges)
    ]


def _opposed_bound(edge: Game, problem: Problem, sign: int) -> tuple[Fraction, Proof]:
    """A lower bound, at most 0, on sign·C for an edge that is not in the family."""
    case = ExactCase(edge, problem)
    bounds = [corner_bound.lower_bound(case, sign)]
    if can_store(edge.shape, problem.settings.budget):
        roots, noise = case.scaled.float_coefficients(problem.proof_region)
        least = Fraction((sign * roots).min()) - Fraction(noise[0])
        bounds.append((least * case.scaled.unit, {"kind": "subdivision", "tree": [None]}))
    bound, proof = max(bounds, key=lambda each: each[0])
    return min(bound, Fraction(0)), _for_regularizer(proof, problem)


def _by_edge_bounds(game: GraphicalGame, problem: Problem, edges: list[Decision]) -> Finding | None:
    """Let the edges in a family pay for the rest."""
    for verdict, sign in VERDICT_SIGNS.items():
        total = Fraction(sum(each.exact_rate or 0 for each in edges if each.verdict == verdict))
        for edge, decision in zip(game.edges.values(), edges, strict=True):
            if total > 0 and decision.verdict not in (verdict, NEUTRAL):
                total += _opposed_bound(edge, _edge_problem(edge, problem), sign)[0]
        if total > 0:
            return Finding(verdict, EDGES, short_below(total, 17))
    return None


def _decide_sign(game: GraphicalGame, problem: Problem, edges: list[Decision]) -> Finding:
    case = ExactCase(game, problem)
    if problem.power == 0:
        return neutral.constant_rate(case)
    if all(edge.verdict == NEUTRAL for edge in edges):
        return neutral.TRIVIAL_FINDING
    finding = _by_edge_bounds(game, problem, edges) or run_methods(case)
    if finding.verdict == UNDECIDED and any(edge.method == OUT_OF_BUDGET for edge in edges):
        return Finding(UNDECIDED, OUT_OF_BUDGET)
    return finding


def main_proof(game: AnyGame, problem: Problem, decision: Decision) -> Proof:
    """The proof of a decided verdict and its rate."""
    game = plain_form(game)
    if decision.proof is not None:
        return decision.proof
    if isinstance(game, GraphicalGame):
        return _edges_proof(game, problem, decision.verdict)
    methods = (each for each in _methods_for(problem) if decision.method in each.codes)
    prove = next(each.prove for each in methods if each.prove)
    proof = prove(ExactCase(game, problem), decision)
    return _for_regularizer(proof, problem) if decision.verdict in VERDICT_SIGNS else proof


def _edges_proof(game: GraphicalGame, problem: Problem, verdict: int) -> Proof:
    proofs = []
    for edge, decision in zip(game.edges.values(), _decide_edges(game, problem), strict=True):
        own_problem = _edge_problem(edge, problem)
        if decision.verdict in (verdict, NEUTRAL):
            proofs.append(main_proof(edge, own_problem, decision))
        else:
            proofs.append(_opposed_bound(edge, own_problem, VERDICT_SIGNS[verdict])[1])
    return {"kind": "edges", "proofs": proofs}
