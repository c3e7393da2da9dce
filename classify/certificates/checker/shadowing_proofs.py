"""Checking a stable point or a horseshoe, by a shadowing theorem. docs/chaos.md proves it.

Let f be a smooth map of ℝᵈ. A *loop* is a cyclic list of *nodes*, each a centre c with a symmetric
matrix Q. All loops have the same first node. For each node, let (c′, Q′) be the next, and let [D]
hold f's derivative throughout the cube of half-width r about c. Suppose that, with one K ≥ 1, one
M ≥ 1 and one ρ for all the nodes,

1. |f(c) − c′| ≤ ρ, |Q| ≤ K, and |D| ≤ M for every D in [D];
2. DᵀQ′D − Q − I is positive definite for every D in [D];
3. r > 8·K^(3/2)·M·ρ.

Then for every way of going round the loops, exactly one orbit stays within r of the centres.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import islice, product
from math import prod
from operator import mul
from typing import Any, NamedTuple

from .intervals import (
    ONE,
    ZERO,
    Interval,
    Jet,
    constant,
    enclose,
    inner_products,
    is_positive_definite,
    norm_above,
    weighted_sum,
)
from .reading import (
    Block,
    Game,
    dot,
    field,
    kind_of,
    read_game,
    read_indices,
    read_list,
    read_memory_loss,
    read_number,
    read_self_play,
    read_steps,
    require,
)

HORSESHOE_FORMAT = "chaos-classify-horseshoe/1"
_HORSESHOE_KEYS = {"format", "game", "rule", "step", "memory_loss", "self_play", "proofs"}
_RULES = ["mwu", "omwu", "alternating", "extragradient", "linear-mwu"]
# These keep a check to minutes. `_read_loops` says how work is counted.
_MOST_DIMENSIONS, _MOST_WORK = 200, 5 * 10**8

Vector = list[Jet]
SmoothMap = Callable[[Vector], Vector]


class Node(NamedTuple):
    centre: list[Fraction]
    matrix: list[list[Fraction]]


# The theorem, for any smooth map.


def _cube(node: Node, radius: Fraction) -> Vector:
    """The coordinates, as functions on the cube about the node's centre."""
    r = enclose(radius)
    span = Interval(0, r.mid + r.radius)
    return [Jet(enclose(c) + span, {index: ONE}) for index, c in enumerate(node.centre)]


def _check_cones(f: SmoothMap, radius: Fraction, loops: Sequence[list[Node]]) -> None:
    """The conditions of the theorem. Its K, M and ρ are `size`, `stretch` and `error`."""
    require(radius > 0, "the radius must be positive")
    require(all(loop[0] == loops[0][0] for loop in loops), "the loops' first nodes differ")
    size, stretch, error = Fraction(1), Fraction(1), Fraction(0)
    for loop in loops:
        # The last node leads to the first.
        for node, following in zip(loop, loop[1:] + loop[:1], strict=True):
            axes = range(len(node.centre))
            q, next_q = ([list(map(enclose, row)) for row in x.matrix] for x in (node, following))
            image = f(list(map(constant, node.centre)))
            miss = [y.value - enclose(c) for y, c in zip(image, following.centre, strict=True)]
            on_cube = f(_cube(node, radius))
            columns = [[y.slopes.get(j, ZERO) for y in on_cube] for j in axes]  # Of [D].

            # Condition 1.
            error = max(error, norm_above([miss]))
            size = max(size, norm_above(q))
            stretch = max(stretch, norm_above(columns))

            # Condition 3, squared. K, M and ρ only grow, and the last node's test has them all.
            close = radius**2 > 64 * size**3 * stretch**2 * error**2
            require(close, "the centres are too far from an orbit for this radius")

            # Condition 2. Q′ is symmetric, so its rows are its columns.
            pulled = inner_products(inner_products(columns, next_q), columns)
            gain = [
                [pulled[i][j] - q[i][j] - (ONE if i == j else ZERO) for j in axes] for i in axes
            ]
            require(is_positive_definite(gain), "the cone condition fails")


def _read_node(record: Any, dimension: int) -> Node:
    def entries(value: Any) -> list[Any]:
        fits = isinstance(value, list) and len(value) == dimension
        require(fits, f"a node does not have the dimension of the state, which is {dimension}")
        return list(value)

    centre = list(map(read_number, entries(field(record, "centre"))))
    matrix = [list(map(read_number, entries(row))) for row in entries(field(record, "matrix"))]
    symmetric = all(matrix[i][j] == matrix[j][i] for i in range(dimension) for j in range(i))
    require(symmetric, "a node's matrix is not symmetric")
    return Node(centre, matrix)


def _read_loops(proof: Any, count: int, dimension: int, terms: int) -> list[list[Node]]:
    """`terms` is about how many products one value of the map takes."""
    loops = [read_list(x, "a loop") for x in read_list(field(proof, "loops"), "the loops", count)]
    work = sum(map(len, loops)) * (dimension**3 + (dimension + 2) * terms + 500)
    require(dimension <= _MOST_DIMENSIONS and work <= _MOST_WORK, "the proof is too large to check")
    return [[_read_node(node, dimension) for node in loop] for loop in loops]


def check_two_loops(f: SmoothMap, dimension: int, proof: Any, terms: int = 0) -> None:
    """A horseshoe of any map: every sequence of choices between AB and BA has its own orbit."""
    radius = read_number(field(proof, "radius"))
    a, b = _read_loops(proof, 2, dimension, terms)
    apart = any(
        abs(x - y) > 2 * radius
        for one, other in zip(a + b, b + a, strict=True)
        for x, y in zip(one.centre, other.centre, strict=True)
    )
    require(apart, "the two ways round the loops are never more than twice the radius apart")
    _check_cones(f, radius, [a, b])


def check_one_node(f: SmoothMap, dimension: int, proof: Any, terms: int = 0) -> Vector:
    """An attracting fixed point of any map. Returns the cube that holds it."""
    radius = read_number(field(proof, "radius"))
    (loop,) = _read_loops(proof, 1, dimension, terms)
    require(len(loop) == 1, "a stable point has one node")
    negated = [[enclose(-entry) for entry in row] for row in loop[0].matrix]
    require(is_positive_definite(negated), "a stable point's matrix must be negative definite")
    _check_cones(f, radius, [loop])
    return _cube(loop[0], radius)


# The map of a learning rule.


def _softmax(ratios: Vector) -> Vector:
    """The mixture with these log-ratios against its last strategy."""
    logs = [*ratios, constant(0)]
    # Subtracting any one number changes nothing, and this one keeps the weights small.
    greatest = Jet(Interval(max(each.value.mid for each in logs)), {})
    weights = [(each - greatest).exp() for each in logs]
    scale = sum(weights[1:], weights[0]).reciprocal()
    return [weight * scale for weight in weights]


def _own_rows(block: Block, player: int, played: Sequence[Sequence[int]]) -> list[list[int]]:
    """A row for each of the player's strategies, over the others' profiles within `played`."""
    strides = {p: prod(block.shape[axis + 1 :]) for axis, p in enumerate(block.players)}
    axis, own = block.players.index(player), strides.pop(player)
    starts = [dot(each, strides.values()) for each in product(*(played[p] for p in strides))]
    return [[block.payoffs[axis][at + j * own] for at in starts] for j in range(block.shape[axis])]


class RuleMap:
    """One step of a rule, in the game restricted to `supports`.

    The state lists each learner's log-ratios against the last strategy of their support. Under
    OMWU those of the step before follow. In self-play there is one learner.
    """

    def __init__(
        self,
        game: Game,
        rule: Any,
        steps: Sequence[Fraction],
        memory_loss: Fraction,
        self_play: bool,
        supports: Sequence[Sequence[int]],
    ) -> None:
        require(rule in _RULES, "this proof does not cover this rule")
        self.rule, self.kept = rule, constant(1 - memory_loss)
        self.supports = supports[:1] if self_play else supports
        self.counts = game.shape[: len(self.supports)]
        self.dimension = sum(len(each) - 1 for each in self.supports) * (1 + (rule == "omwu"))
        self.terms = 20 * sum(game.shape) + sum(sum(map(len, b.payoffs)) for b in game.blocks)
        # For each learner and each of their blocks: the opponents, and rows of step × payoff.
        self.tables: list[list[tuple[list[int], list[list[Interval]]]]] = [[] for _ in self.counts]
        for block in game.blocks:
            for player in block.players[:1] if self_play else block.players:
                rows = _own_rows(block, player, supports)
                if rule != "linear-mwu":
                    # Only differences of payoffs matter, and taking them now keeps them exact.
                    last = rows[supports[player][-1]]
                    rows = [[u - v for u, v in zip(row, last, strict=True)] for row in rows]
                scale = steps[player] / block.unit
                opponents = [0] if self_play else [p for p in block.players if p != player]
                table = [[enclose(scale * u) for u in row] for row in rows]
                self.tables[player].append((opponents, table))
        if rule == "linear-mwu":
            _check_positive_factors(game, steps)

    def __call__(self, state: Vector) -> Vector:
        z, before = self._by_learner(state)
        if self.rule == "alternating":
            mixtures = list(map(_softmax, z))
            for i in range(len(z)):
                z[i] = self._moved(z[i], self._pull(i, mixtures))
                mixtures[i] = _softmax(z[i])
            return [ratio for ratios in z for ratio in ratios]
        pulls = self._pulls(self._half_step(z) if self.rule == "extragradient" else z)
        if self.rule == "omwu":
            pulls = [
                [now + now - then for now, then in zip(*pair, strict=True)]
                for pair in zip(pulls, self._pulls(before), strict=True)
            ]
        moved = list(map(self._moved, z, pulls)) + (z if self.rule == "omwu" else [])
        return [ratio for ratios in moved for ratio in ratios]

    def check_outsiders_lose(self, cube: Vector) -> None:
        """Each strategy outside a support must earn less than the last one inside."""
        z, _ = self._by_learner(cube)
        # Extragradient moves by the payoffs at its half-step, even from a fixed point.
        mixtures = list(map(_softmax, self._half_step(z) if self.rule == "extragradient" else z))
        for i, support in enumerate(self.supports):
            outside = sorted(set(range(self.counts[i])) - set(support))
            last, *others = self._payoffs(i, [support[-1], *outside], mixtures)
            lose = all((last.value - other.value).is_positive() for other in others)
            require(lose, "a strategy outside a support does not certainly earn less")

    def _by_learner(self, state: Vector) -> tuple[list[Vector], list[Vector]]:
        """The log-ratios now, and those of the step before, which only OMWU has."""
        rest = iter(state)
        now, before = ([list(islice(rest, len(s) - 1)) for s in self.supports] for _ in range(2))
        return now, before

    def _payoffs(self, i: int, strategies: Sequence[int], mixtures: list[Vector]) -> Vector:
        """εF for some of learner i's strategies."""
        totals = [constant(0)] * len(strategies)
        for opponents, table in self.tables[i]:
            chances = [reduce(mul, each) for each in product(*(mixtures[p] for p in opponents))]
            earned = (weighted_sum(table[j], chances) for j in strategies)
            totals = [total + more for total, more in zip(totals, earned, strict=True)]
        return totals

    def _pull(self, i: int, mixtures: list[Vector]) -> Vector:
        """What the payoffs add to learner i's log-ratios."""
        gains = self._payoffs(i, self.supports[i], mixtures)
        if self.rule == "linear-mwu":
            gains = [(constant(1) + gain).log() for gain in gains]
        return [gain - gains[-1] for gain in gains[:-1]]

    def _pulls(self, z: list[Vector]) -> list[Vector]:
        mixtures = list(map(_softmax, z))
        return [self._pull(i, mixtures) for i in range(len(z))]

    def _moved(self, ratios: Vector, pull: Vector) -> Vector:
        return [self.kept * ratio + more for ratio, more in zip(ratios, pull, strict=True)]

    def _half_step(self, z: list[Vector]) -> list[Vector]:
        return list(map(self._moved, z, self._pulls(z)))


def _check_positive_factors(game: Game, steps: Sequence[Fraction]) -> None:
    """Linear MWU needs 1 + εu > 0 for every payoff of the whole game."""
    everything = list(map(range, game.shape))
    least = [[Fraction(0)] * n for n in game.shape]
    for block in game.blocks:
        for player in block.players:
            for j, row in enumerate(_own_rows(block, player, everything)):
                least[player][j] += Fraction(min(row), block.unit)
    positive = all(1 + step * min(each) > 0 for step, each in zip(steps, least, strict=True))
    require(positive, "linear MWU needs 1 + step × payoff above 0")


# The two claims.


def _read_supports(listed: Any, game: Game, self_play: bool) -> list[list[int]]:
    supports = []
    for value, n in zip(
        read_list(listed, "the supports", len(game.shape)), game.shape, strict=True
    ):
        supports.append(read_indices(value, "a support", [n] * len(read_list(value, "a support"))))
        require(len(set(value)) == len(value), "a support repeats a strategy")
    require(not self_play or supports[0] == supports[1], "in self-play the supports must be equal")
    return supports


def check_stable_point(
    game: Game,
    rule: Any,
    steps: list[Fraction] | None,
    memory_loss: Fraction,
    self_play: bool,
    proof: Any,
) -> None:
    """Play with the entropy converges from an open set of starts, at these very steps."""
    require(steps, "this proof does not hold at every step size")
    supports = [list(range(n)) for n in game.shape]
    if "supports" in proof:
        require(memory_loss == 0, "with memory loss, play does not settle on a face")
        supports = _read_supports(proof["supports"], game, self_play)
    f = RuleMap(game, rule, steps or [], memory_loss, self_play, supports)
    f.check_outsiders_lose(check_one_node(f, f.dimension, proof, f.terms))


def check_horseshoe(certificate: dict[str, Any], pause: Callable[[], None] = lambda: None) -> Game:
    """With loops of a and b nodes, the rule's topological entropy is at least ln 2/(a + b).

    `pause` is called at every node, so that a caller can stop a long check by raising there.
    """
    require(certificate["format"] == HORSESHOE_FORMAT, "the format's version is unknown")
    keys = ", ".join(sorted(_HORSESHOE_KEYS))
    require(set(certificate) == _HORSESHOE_KEYS, f"the keys must be {keys}")
    game, rule = read_game(certificate["game"]), certificate["rule"]
    steps = read_steps(certificate["step"], len(game.shape))
    memory_loss = read_memory_loss(certificate["memory_loss"])
    self_play = read_self_play(certificate["self_play"], game, rule, steps)
    (proof,) = read_list(certificate["proofs"], "the proofs", 1)
    require(kind_of(proof) == "horseshoe", "the proof's kind must be 'horseshoe'")
    require("supports" not in proof, "a horseshoe takes no supports")
    f = RuleMap(game, rule, steps, memory_loss, self_play, list(map(range, game.shape)))

    def step(state: Vector) -> Vector:
        pause()
        return f(state)

    check_two_loops(step, f.dimension, proof, f.terms)
    return game
