"""Checking an outlook. docs/outlooks.md gives the argument of each proof."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, product
from math import prod
from typing import Any, NamedTuple

from .reading import (
    Block,
    Game,
    Matrix,
    as_integers,
    bimatrix,
    combine,
    dot,
    field,
    kind_of,
    largest_miss,
    read_game,
    read_indices,
    read_list,
    read_memory_loss,
    read_number,
    read_numbers,
    read_power,
    read_self_play,
    read_steps,
    require,
    slices,
    transposed,
    widest,
)
from .shadowing_proofs import check_stable_point

# The second version adds the key `self_play`, and these kinds of proof.
OUTLOOK_FORMATS = ("chaos-classify-outlook/1", "chaos-classify-outlook/2")
LATER_KINDS = ("potential", "weak-trap", "stable-point")
_KEYS = {"format", "game", "rule", "regularizer", "step", "memory_loss", "outlook", "proofs"}


class Play(NamedTuple):
    """A game, how it is played, and the strategies that elimination has left so far."""

    game: Game
    rule: str
    steps: list[Fraction] | None
    memory_loss: Fraction
    self_play: bool
    alive: list[list[int]]
    blocks_of: list[list[Block]]


def _weights(value: Any, length: int) -> list[int]:
    """A mixture, up to a positive factor."""
    weights, _ = as_integers(read_numbers(value, "a mixture", length))
    require(min(weights) >= 0 < max(weights), "a mixture has a negative weight, or only zeros")
    return weights


def _lead(
    play: Play, others: Sequence[Sequence[int]], player: int, mixture: dict[int, int], loser: int
) -> Fraction:
    """A mixture's least lead over `loser`, against the profiles of these strategies."""
    least = Fraction(0)
    for block in play.blocks_of[player]:
        strides = {p: prod(block.shape[axis + 1 :]) for axis, p in enumerate(block.players)}
        own, payoffs = strides.pop(player), block.payoffs[block.players.index(player)]
        starts = map(
            sum, product(*([s * stride for s in others[p]] for p, stride in strides.items()))
        )
        leads = (
            sum(w * (payoffs[at + j * own] - payoffs[at + loser * own]) for j, w in mixture.items())
            for at in starts
        )
        least += Fraction(min(leads), block.unit)
    return least


def _by_elimination(play: Play, proof: Any) -> str | None:
    removals, shape = field(proof, "removals"), play.game.shape
    require(isinstance(removals, list), "the removals must be a list")
    for removal in removals:
        (player,) = read_indices([field(removal, "player")], "a player", [len(shape)])
        (loser,) = read_indices([field(removal, "strategy")], "a strategy", [shape[player]])
        mixture = {j: w for j, w in enumerate(_weights(field(removal, "by"), shape[player])) if w}
        require(loser in play.alive[player], "a strategy is removed twice")
        require(_lead(play, play.alive, player, mixture, loser) > 0, "a strategy is not dominated")
        play.alive[player].remove(loser)
    return "converges" if all(len(strategies) == 1 for strategies in play.alive) else None


def _best_reply_sets(play: Play, proof: Any) -> Iterator[tuple[list[int], list[list[int]]]]:
    """Each listed profile, which must be an equilibrium, with every player's best replies to it."""
    for listed in read_list(field(proof, "profiles"), "the profiles"):
        profile, replies = read_indices(listed, "a profile", play.game.shape), []
        alike = not play.self_play or profile[0] == profile[1]
        require(alike, "in self-play both players must use one strategy")
        alone = [[own] for own in profile]
        for player, (own, count) in enumerate(zip(profile, play.game.shape, strict=True)):
            leads = [_lead(play, alone, player, {own: 1}, j) for j in range(count)]
            require(min(leads) == 0, "a profile is not an equilibrium")
            replies.append([j for j, lead in enumerate(leads) if lead == 0])
        yield profile, replies


def _by_trap(play: Play, proof: Any) -> str:
    for _, replies in _best_reply_sets(play, proof):
        require(max(map(len, replies)) == 1, "a profile is not a strict equilibrium")
    return "can-converge"


def _by_weak_trap(play: Play, proof: Any) -> str:
    for profile, replies in _best_reply_sets(play, proof):
        for player, own in enumerate(profile):
            least = min(_lead(play, replies, player, {own: 1}, j) for j in replies[player])
            require(least == 0, "a tied reply does better against the others' best replies")
    return "can-converge"


def _core(play: Play) -> tuple[Matrix, Matrix]:
    first, second, _ = bimatrix(play.game)
    rows, columns = play.alive
    first, second = ([[x[j][k] for k in columns] for j in rows] for x in (first, second))
    return first, second


def _best_replies(matrix: Matrix, weights: list[int]) -> list[int]:
    earned = [dot(row, weights) for row in matrix]
    best = max(earned)
    return [j for j, each in enumerate(earned) if each == best]


def _check_vertices(matrix: Matrix, listed: Any) -> None:
    """The mixtures, with the origin, must be all the vertices of the best-reply polytope.

    A vertex is known by its m tight inequalities: the unplayed columns and the best rows.
    """
    m = len(matrix[0])
    vertices = {2**m - 1}  # Each set of inequalities is held as the bits of an integer.
    for value in read_list(listed, "the vertices"):
        weights = _weights(value, m)
        unplayed = [k for k, weight in enumerate(weights) if weight == 0]
        tight = unplayed + [m + j for j in _best_replies(matrix, weights)]
        require(len(tight) == m, "a mixture's best replies are not as many as its strategies")
        vertices.add(sum(1 << each for each in tight))
    edges = Counter(v - (1 << i) for v in vertices for i in range(v.bit_length()) if v >> i & 1)
    require(set(edges.values()) == {2}, "an edge of a best-reply polytope lacks its other end")


def _by_nondegeneracy(play: Play, proof: Any) -> str:
    first, second = _core(play)
    tops = [max(column) for column in transposed(first)]
    for row, replies in zip(first, second, strict=True):
        best, cells = max(replies), zip(row, tops, replies, strict=True)
        require(all(a < top or b < best for a, top, b in cells), "there is a pure equilibrium")
    _check_vertices(first, field(proof, "column_vertices"))
    _check_vertices(transposed(second), field(proof, "row_vertices"))
    return "never-converges"


def _zero_sum_weight(first: Matrix, second: Matrix, proof: Any) -> Fraction:
    t = read_number(field(proof, "weight"))
    trivial = not widest(combine(first, t.numerator, second, t.denominator))
    require(t > 0 and trivial and widest(first), "the game is not strategically zero-sum")
    return t


def _by_regular_equilibrium(play: Play, proof: Any) -> str:
    first, second = _core(play)
    _zero_sum_weight(first, second, proof)
    mixtures = read_list(field(proof, "equilibrium"), "the equilibrium", 2)
    x, y = map(_weights, mixtures, map(len, play.alive))
    rows, columns = ([j for j, weight in enumerate(each) if weight] for each in (x, y))
    exact = _best_replies(first, y) == rows and _best_replies(transposed(second), x) == columns
    require(exact, "the strategies played are not exactly the best replies")
    require(len(rows) == len(columns) > 1, "the supports must have one size, of at least 2")
    top, left, size = first[rows[0]], columns[0], len(rows) - 1
    modulus = field(proof, "modulus")
    require(type(modulus) is int and modulus > 1, "the modulus must be an integer above 1")
    differences = [
        [(first[j][k] - first[j][left] - top[k] + top[left]) % modulus for j in rows[1:]]
        for k in columns[1:]
    ]
    for i, row in enumerate(read_list(field(proof, "inverse"), "the inverse", size)):
        entries = read_indices(row, "a row of the inverse", [modulus] * size)
        products = [dot(entries, column) % modulus for column in differences]
        require(products == [int(i == k) for k in range(size)], "the inverse is wrong")
    return "never-converges"


def _steps(play: Play) -> list[Fraction]:
    require(play.steps, "this proof does not hold at every step size")
    return play.steps or []


def _by_omwu_bound(play: Play, proof: Any) -> str:
    first, second, unit = bimatrix(play.game)
    t = _zero_sum_weight(first, second, proof)
    radius = largest_miss(first, unit, proof)  # At least r(A), and r(B) = t·r(A).
    require(4 * prod(_steps(play)) * t * radius**2 < 1, "the step size is too large")
    return "converges"


def _widest_rectangle(matrix: Matrix) -> int:
    pairs = combinations(matrix if len(matrix) <= len(matrix[0]) else transposed(matrix), 2)
    differences = ([a - b for a, b in zip(*pair, strict=True)] for pair in pairs)
    return max((max(each) - min(each) for each in differences), default=0)


def _by_contraction(play: Play, proof: Any) -> str:
    first, second, unit = bimatrix(play.game)
    stretch = prod(_steps(play)) * _widest_rectangle(first) * _widest_rectangle(second)
    require(stretch < 16 * (play.memory_loss * unit) ** 2, "the step size is too large")
    return "converges"


def _by_potential(play: Play, proof: Any) -> str:
    """Δuᵢ/wᵢ = Δu_k/w_k on every rectangle, and Σ_k εᵢ·D_ik·v_k < b·vᵢ for the `scales` v."""
    players, any_step = len(play.game.shape), play.rule in ("alternating", "replicator")
    weights = read_numbers(field(proof, "weights"), "the weights", players)
    scales = weights if any_step else read_numbers(field(proof, "scales"), "the scales", players)
    require(min(weights + scales) > 0, "every weight and every scale must be positive")
    pulls = [Fraction(0)] * players
    for block in play.game.blocks:
        for (one, i), (other, k) in combinations(enumerate(block.players), 2):
            ratio, width = weights[k] / weights[i], 0
            matrices = (slices(block, each, one, other) for each in (one, other))
            for (_, first), (_, second) in zip(*matrices, strict=True):
                misfit = widest(combine(first, ratio.numerator, second, -ratio.denominator))
                require(not misfit, "the game has no potential with these weights")
                width = 0 if any_step else max(width, _widest_rectangle(first))
            pulls[i] += Fraction(width, block.unit) * scales[k]
            pulls[k] += Fraction(width, block.unit) * ratio * scales[i]
    if not any_step:
        bound = Fraction(8, 3) if play.rule == "omwu" else 4 * (2 - play.memory_loss)
        for step, pull, scale in zip(_steps(play), pulls, scales, strict=True):
            require(step * pull < bound * scale, "the step size is too large")
    return "converges"


def _by_stable_point(play: Play, proof: Any) -> str:
    check_stable_point(play.game, play.rule, play.steps, play.memory_loss, play.self_play, proof)
    return "can-converge"


_DISCRETE = ["mwu", "omwu", "alternating", "extragradient", "linear-mwu"]
_ADDITIVE = ["mwu", "omwu", "alternating", "extragradient", "replicator"]
_CLIMBING = ["mwu", "alternating", "replicator"]
# Each kind of proof, with the rules that it covers without memory loss and with it. Its check
# returns the outlook that it shows.
_PROOFS: dict[str, tuple[list[str], list[str], Callable[[Play, Any], str | None]]] = {
    "elimination": (_ADDITIVE, [], _by_elimination),
    "omwu-bound": (["omwu"], [], _by_omwu_bound),
    "contraction": ([], ["mwu"], _by_contraction),
    "potential": ([*_CLIMBING, "omwu"], _CLIMBING, _by_potential),
    "trap": (_ADDITIVE, [], _by_trap),
    "weak-trap": (_ADDITIVE, [], _by_weak_trap),
    "regular-equilibrium": (["mwu"], [], _by_regular_equilibrium),
    "nondegenerate": (["mwu"], [], _by_nondegeneracy),
    "stable-point": (_DISCRETE, _DISCRETE, _by_stable_point),
}


def _read_play(certificate: dict[str, Any]) -> Play:
    game, rule, step = read_game(certificate["game"]), certificate["rule"], certificate["step"]
    steps = None if step is None else read_steps(step, len(game.shape))
    memory_loss = read_memory_loss(certificate["memory_loss"])
    self_play = read_self_play(certificate.get("self_play", False), game, rule, steps)
    blocks_of: list[list[Block]] = [[] for _ in game.shape]
    for block in game.blocks:
        for player in block.players:
            blocks_of[player].append(block)
    alive = [list(range(n)) for n in game.shape]
    return Play(game, rule, steps, memory_loss, self_play, alive, blocks_of)


def check_outlook(certificate: dict[str, Any]) -> Game:
    require(certificate["format"] in OUTLOOK_FORMATS, "the format's version is unknown")
    first_version = certificate["format"] == OUTLOOK_FORMATS[0]
    keys = _KEYS if first_version else _KEYS | {"self_play"}
    require(set(certificate) == keys, f"the keys must be {', '.join(sorted(keys))}")
    play, entropy = _read_play(certificate), read_power(certificate["regularizer"]) == 1
    for proof in read_list(certificate["proofs"], "the proofs"):
        kind = kind_of(proof)
        known = kind in _PROOFS and not (first_version and kind in LATER_KINDS)
        require(known, f"a proof of kind {kind[:40]!r} shows no outlook in this format")
        rules, forgetful_rules, check_proof = _PROOFS[kind]
        uncovered = f"a proof of kind {kind!r} does not cover this"
        require(play.rule in rules + forgetful_rules, f"{uncovered} rule")
        require(entropy or kind == "elimination", f"{uncovered} regularizer")
        covered = play.rule in (forgetful_rules if play.memory_loss else rules)
        require(covered, f"{uncovered} memory loss")
        shown = check_proof(play, proof)
    require(shown and shown == certificate["outlook"], "the proofs do not show this outlook")
    # The starts at which both players are alike have measure 0.
    require(not play.self_play or shown != "never-converges", "this proof does not cover self-play")
    return play.game
