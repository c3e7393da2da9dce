"""The cascade on graphical games (Theorem 12): C is the sum of the edges' C."""

from collections import defaultdict
from fractions import Fraction

import numpy as np

from classify.games.decomposition import require_bimatrix
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame
from classify.verdict.bounds.costs import can_store
from classify.verdict.cascade.exact_case import ExactCase
from classify.verdict.cascade.exact_pass import decide_exactly, for_regularizer, run_methods
from classify.verdict.cascade.float_pass import decide_in_floats
from classify.verdict.decisions import Decision, Finding, Proof, decision_from
from classify.verdict.methods import constant, corner_bound, neutral
from classify.verdict.settings import Problem, Settings, problem_for, short_below
from classify.verdict.verdicts import EDGES, NEUTRAL, OUT_OF_BUDGET, UNDECIDED, VERDICT_SIGNS

# The edges share the budget, but however many they are, each gets a twentieth of it.
_MOST_SHARES = 20


def plain_form(game: AnyGame) -> AnyGame:
    """A graphical game of two players is its one edge."""
    return require_bimatrix(game, "") if game.players == 2 else game


def decide_graph(game: GraphicalGame, problem: Problem) -> Decision:
    edges = decide_edges(game, problem)
    return decision_from(
        _decide_sign(game, problem, edges),
        potential=all(edge.potential for edge in edges),
        fragile=any(edge.fragile for edge in edges),
    )


def edge_problem(edge: Game, problem: Problem) -> Problem:
    """The graph's region, for one edge, and that edge's share of the budget."""
    budget = -(-problem.settings.budget // min(len(problem.shape), _MOST_SHARES))
    return problem_for(
        edge.shape, Settings(problem.delta, "cycle", problem.settings.regularizer, budget)
    )


def decide_edges(game: GraphicalGame, problem: Problem) -> list[Decision]:
    edges, decisions = list(game.edges.values()), {}
    groups = defaultdict(list)
    for index, edge in enumerate(edges):
        if edge.floats_are_exact:
            groups[edge.shape].append(index)
    for group in groups.values():
        stack = np.stack([edges[index].payoffs for index in group])
        columns = decide_in_floats(stack, edge_problem(edges[group[0]], problem))
        for place in np.flatnonzero(columns.verdict >= 0).tolist():
            decisions[group[place]] = columns.decision(place)
    return [
        decisions.get(index) or decide_exactly(edge, edge_problem(edge, problem))
        for index, edge in enumerate(edges)
    ]


def opposed_bound(edge: Game, problem: Problem, sign: int) -> tuple[Fraction, Proof]:
    """A lower bound, at most 0, on sign·C for an edge that is not in the family."""
    case = ExactCase(edge, problem)
    bounds = [corner_bound.lower_bound(case, sign)]
    if can_store(edge.shape, problem.settings.budget):
        roots, noise = case.scaled.float_coefficients(problem.proof_region)
        least = Fraction((sign * roots).min()) - Fraction(noise[0])
        bounds.append((least * case.scaled.unit, {"kind": "subdivision", "tree": [None]}))
    bound, proof = max(bounds, key=lambda each: each[0])
    return min(bound, Fraction(0)), for_regularizer(proof, problem)


def _by_edge_bounds(game: GraphicalGame, problem: Problem, edges: list[Decision]) -> Finding | None:
    """Let the edges in a family pay for the rest."""
    for verdict, sign in VERDICT_SIGNS.items():
        total = Fraction(sum(each.exact_rate or 0 for each in edges if each.verdict == verdict))
        for edge, decision in zip(game.edges.values(), edges, strict=True):
            if total > 0 and decision.verdict not in (verdict, NEUTRAL):
                total += opposed_bound(edge, edge_problem(edge, problem), sign)[0]
        if total > 0:
            return Finding(verdict, EDGES, short_below(total, 17))
    return None


def _decide_sign(game: GraphicalGame, problem: Problem, edges: list[Decision]) -> Finding:
    case = ExactCase(game, problem)
    if problem.power == 0:
        return constant.evaluate(case)
    if all(edge.verdict == NEUTRAL for edge in edges):
        return neutral.TRIVIAL_FINDING
    finding = _by_edge_bounds(game, problem, edges) or run_methods(case)
    if finding.verdict == UNDECIDED and any(edge.method == OUT_OF_BUDGET for edge in edges):
        return Finding(UNDECIDED, OUT_OF_BUDGET)
    return finding
