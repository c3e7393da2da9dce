"""Outlooks by brute force, in Fractions and from the definitions. For small games only."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np


def solve(matrix, values):
    """The solution of a square system, or None if it is singular."""
    rows = [[*map(Fraction, row), Fraction(v)] for row, v in zip(matrix, values, strict=True)]
    for k in range(len(rows)):
        found = next((j for j in range(k, len(rows)) if rows[j][k]), None)
        if found is None:
            return None
        rows[k], rows[found] = rows[found], rows[k]
        top = [x / rows[k][k] for x in rows[k]]
        rows = [[x - row[k] * t for x, t in zip(row, top, strict=True)] for row in rows]
        rows[k] = top
    return [row[-1] for row in rows]


def vertices(matrix):
    """Each mixture of the columns that is fixed by making some rows equal best replies."""
    n, m = matrix.shape
    for size in range(1, min(n, m) + 1):
        for rows, columns in product(combinations(range(n), size), combinations(range(m), size)):
            system = [[1] * size, *(matrix[np.ix_(rows[1:], columns)] - matrix[rows[0], columns])]
            shares = solve(system, [1] + [0] * (size - 1))
            if shares and min(shares) >= 0:
                mixture = np.zeros(m, object)
                mixture[list(columns)] = shares
                if rows[0] in best_replies(matrix, mixture):
                    yield mixture


def best_replies(matrix, mixture):
    earned = matrix @ np.array(mixture, object)
    return set(np.flatnonzero(earned == earned.max()).tolist())


def support(mixture):
    return {k for k, share in enumerate(mixture) if share}


def own_table(payoffs, player, alive):
    tensor = payoffs[player][np.ix_(*alive)]
    return np.moveaxis(tensor, player, 0).reshape(len(alive[player]), -1)


def survivors(payoffs):
    """A strategy is undominated exactly if it is a best reply to some belief about the others."""
    alive, changed = [list(range(n)) for n in payoffs.shape[1:]], True
    while changed:
        changed = False
        for player in range(len(alive)):
            table, replies = own_table(payoffs, player, alive), set()
            for belief in vertices(table):
                replies |= best_replies(table, belief)
                if len(replies) == len(table):
                    break
            changed |= len(replies) < len(table)
            alive[player] = [alive[player][j] for j in sorted(replies)]
    return tuple(map(tuple, alive))


def pure_equilibria(payoffs, strict):
    def stays(profile, player):
        line = payoffs[player][(*profile[:player], slice(None), *profile[player + 1 :])]
        others = np.delete(line, profile[player])
        return all(others < line[profile[player]] if strict else others <= line[profile[player]])

    profiles = product(*map(range, payoffs.shape[1:]))
    return [each for each in profiles if all(stays(each, i) for i in range(len(payoffs)))]


def is_nondegenerate(first, second):
    mixtures = ((matrix, y) for matrix in (first, second.T) for y in vertices(matrix))
    return all(len(best_replies(matrix, y)) <= len(support(y)) for matrix, y in mixtures)


def second_differences(matrix):
    pairs = product(*(combinations(range(n), 2) for n in matrix.shape))
    return [matrix[j, k] + matrix[i, h] - matrix[j, h] - matrix[i, k] for (j, i), (k, h) in pairs]


def is_strategically_zero_sum(first, second):
    pairs = list(zip(second_differences(first), second_differences(second), strict=True))
    ratios = {Fraction(b, a) if a else 1 for a, b in pairs if a or b}
    return len(ratios) == 1 and ratios.pop() < 0


def is_equilibrium(first, second, x, y):
    return support(x) <= best_replies(first, y) and support(y) <= best_replies(second.T, x)


def has_regular_equilibrium(first, second):
    for x, y in product(list(vertices(second.T)), list(vertices(first))):
        rows, columns = sorted(support(x)), sorted(support(y))
        exact = set(rows) == best_replies(first, y) and set(columns) == best_replies(second.T, x)
        if exact and len(rows) == len(columns) > 1:
            part = first[np.ix_(rows, columns)]
            differences = (part - part[0] - part[:, :1] + part[0, 0])[1:, 1:]
            if solve(differences, [0] * len(differences)) is not None:
                return True
    return False


def moved(profile, player, strategy):
    return (*profile[:player], strategy, *profile[player + 1 :])


def is_weak_trap(payoffs, profile):
    """For a pure equilibrium."""
    replies = [
        [j for j in range(n) if own[moved(profile, i, j)] == own[profile]]
        for i, (n, own) in enumerate(zip(payoffs.shape[1:], payoffs, strict=True))
    ]
    return all(
        own[moved(other, i, profile[i])] >= own[other]
        for other in product(*replies)
        for i, own in enumerate(payoffs)
    )


def rectangles(payoffs):
    """Every two players, with their second differences on each of their rectangles."""
    for profile in product(*map(range, payoffs.shape[1:])):
        for i, k in combinations(range(len(payoffs)), 2):
            for j, h in product(range(profile[i]), range(profile[k])):
                one, other = moved(profile, i, j), moved(profile, k, h)
                a, b = (
                    u[profile] + u[moved(one, k, h)] - u[one] - u[other] for u in payoffs[[i, k]]
                )
                yield i, k, a, b


def is_weighted_potential(payoffs):
    """Whether the ratios wᵢ/w_k that the rectangles ask for agree along every path."""
    ratios = {(i, i, 1) for i in range(len(payoffs))}
    for i, k, a, b in rectangles(payoffs):
        if a * b > 0:
            ratios |= {(i, k, Fraction(a, b)), (k, i, Fraction(b, a))}
        elif a or b:
            return False
    for _ in payoffs:
        if len({(i, k) for i, k, _ in ratios}) < len(ratios):
            return False
        ratios = {(i, k, r * s) for i, j, r in ratios for h, k, s in ratios if j == h}
    return True


def coupling_radius(payoffs, steps):
    """λ, in floats."""
    widths = np.zeros((len(payoffs),) * 2)
    for i, k, a, b in rectangles(payoffs):
        widths[i, k], widths[k, i] = max(widths[i, k], abs(a)), max(widths[k, i], abs(b))
    return abs(np.linalg.eigvals(np.reshape(steps, (-1, 1)) * widths)).max()


def mwu_outlook(payoffs):
    """The outlook at a small step, and the surviving strategies."""
    alive = survivors(payoffs)
    core = [tensor[np.ix_(*alive)] for tensor in payoffs]
    if core[0].size == 1 or is_weighted_potential(payoffs):
        return "converges", alive
    if any(is_weak_trap(payoffs, each) for each in pure_equilibria(payoffs, strict=False)):
        return "can-converge", alive
    if len(payoffs) == 2 and not pure_equilibria(payoffs, strict=False):
        regular = is_strategically_zero_sum(*core) and has_regular_equilibrium(*core)
        if regular or is_nondegenerate(*core):
            return "never-converges", alive
    return "unproven", alive


def full_tensors(graph):
    """A graphical game's exact payoffs in normal form."""
    payoffs = np.zeros((graph.players, *graph.shape), object)
    for profile in product(*map(range, graph.shape)):
        for (i, k), edge in graph.edges.items():
            first, second = edge.exact_payoffs[:, profile[i], profile[k]]
            payoffs[(i, *profile)] += first
            payoffs[(k, *profile)] += second
    return payoffs
