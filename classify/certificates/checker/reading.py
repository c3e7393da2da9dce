"""Reading numbers, games and matrices from a certificate, exactly."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import product
from math import lcm, prod
from operator import mul
from typing import Any, NamedTuple

_NUMBER = re.compile(r"-?[0-9]+(/[0-9]+|(\.[0-9]+)?(e[+-]?[0-9]{1,4})?)")
LONGEST_NUMBER = 20_000
MOST_PLAYERS, _MOST_GRAPH_PLAYERS = 30, 1_000_000

Matrix = list[list[int]]


class Refusal(ValueError):
    """The certificate does not prove its claim."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Refusal(reason)


def read_number(text: Any) -> Fraction:
    require(not isinstance(text, str) or len(text) <= LONGEST_NUMBER, "a number is too long")
    if not (isinstance(text, str) and _NUMBER.fullmatch(text)):
        raise Refusal(f"{repr(text)[:40]} is not an exact number in a string")
    top, _, bottom = text.partition("/")
    require(not bottom or bottom.strip("0"), "a number divides by zero")
    return Fraction(Decimal(top)) / int(Decimal(bottom)) if bottom else Fraction(Decimal(top))


def read_list(value: Any, what: str, length: int | None = None) -> list[Any]:
    require(isinstance(value, list) and value, f"{what} must be a list that is not empty")
    require(length in (None, len(value)), f"{what} must have {length} entries")
    return list(value)


def read_numbers(value: Any, what: str, length: int) -> list[Fraction]:
    return [read_number(text) for text in read_list(value, what, length)]


def read_indices(value: Any, what: str, limits: Sequence[int]) -> list[int]:
    indices = read_list(value, what, len(limits))
    valid = all(type(i) is int and 0 <= i < n for i, n in zip(indices, limits, strict=True))
    require(valid, f"{what} is out of range")
    return indices


def field(record: Any, key: str) -> Any:
    require(isinstance(record, dict) and key in record, f"'{key}' is missing")
    return record[key]


def kind_of(proof: Any) -> str:
    kind = field(proof, "kind")
    require(isinstance(kind, str), "a proof's kind must be a string")
    return str(kind)


def as_integers(values: Sequence[Fraction]) -> tuple[list[int], int]:
    """The values as integers over their least common denominator."""
    unit = lcm(*{value.denominator for value in values})
    return [value.numerator * (unit // value.denominator) for value in values], unit


class Block(NamedTuple):
    """A normal-form game among some players: flat tensors, last axis fastest, over `unit`."""

    players: tuple[int, ...]
    shape: tuple[int, ...]
    payoffs: list[list[int]]
    unit: int


class Game(NamedTuple):
    """One block for a game in normal form, and one an edge for a graphical game."""

    shape: tuple[int, ...]
    blocks: list[Block]


def _read_block(payoffs: Any, players: Sequence[int]) -> Block:
    entries, shape = read_list(payoffs, "the payoffs", len(players)), []
    for _ in players:
        shape.append(len(read_list(entries[0], "a row of payoffs")))
        entries = [
            each for row in entries for each in read_list(row, "a row of payoffs", shape[-1])
        ]
    whole, unit = as_integers([read_number(text) for text in entries])
    return Block(tuple(players), tuple(shape), in_rows(whole, prod(shape)), unit)


def read_game(record: Any) -> Game:
    require(isinstance(record, dict), "the game must be an object")
    require(("payoffs" in record) != ("edges" in record), "the game needs payoffs or edges")
    if "payoffs" in record:
        players = len(read_list(record["payoffs"], "the payoffs"))
        require(2 <= players <= MOST_PLAYERS, f"a game has 2 to {MOST_PLAYERS} players")
        block = _read_block(record["payoffs"], range(players))
        return Game(block.shape, [block])
    blocks, counts = [], dict[int, int]()
    for edge in read_list(record["edges"], "the edges"):
        i, k = read_indices(field(edge, "players"), "an edge", [_MOST_GRAPH_PLAYERS] * 2)
        require(i < k, "an edge must name its lower player first")
        blocks.append(_read_block(field(edge, "payoffs"), (i, k)))
        for player, n in zip((i, k), blocks[-1].shape, strict=True):
            require(counts.setdefault(player, n) == n, "edges disagree on a player's strategies")
    require(len({b.players for b in blocks}) == len(blocks), "two edges join the same players")
    return Game(tuple(counts.get(player, 1) for player in range(max(counts) + 1)), blocks)


def read_power(name: Any) -> Fraction:
    """The s for which the regularizer has weights x**s."""
    powers = {"entropy": "1", "log-barrier": "2", "euclidean": "0", "tsallis": "3/2"}
    require(isinstance(name, str), "the regularizer must be a string")
    if name in powers:
        return Fraction(powers[name])
    require(name.startswith("tsallis:"), "the regularizer is unknown")
    q = read_number(name.removeprefix("tsallis:"))
    require(0 < q < 1 and q.denominator <= 1000, "the Tsallis parameter is out of range")
    return 2 - q


def read_steps(value: Any, players: int) -> list[Fraction]:
    """Each player's step size, from one number or a list."""
    steps = read_numbers(
        value if isinstance(value, list) else [value] * players, "the step", players
    )
    require(min(steps) > 0, "a step size must be positive")
    return steps


def read_memory_loss(value: Any) -> Fraction:
    memory_loss = read_number(value)
    require(0 <= memory_loss <= 1, "the memory loss is out of range")
    return memory_loss


def read_self_play(value: Any, game: Game, rule: Any, steps: list[Fraction] | None) -> bool:
    """Whether one mixture plays itself, which it can only if the two players are alike."""
    require(isinstance(value, bool), "self_play must be true or false")
    if value:
        require(len(game.shape) == 2, "self-play needs two players")
        first, second, _ = bimatrix(game)
        require(first == transposed(second), "self-play needs a symmetric game")
        require(steps is None or steps[0] == steps[1], "self-play needs one step size")
        require(rule != "alternating", "the alternating rule has no self-play")
    return bool(value)


def in_rows(flat: list[int], length: int) -> Matrix:
    return [flat[start : start + length] for start in range(0, len(flat), length)]


def dot(first: Any, second: Any) -> Any:
    return sum(map(mul, first, second))


def transposed(matrix: Matrix) -> Matrix:
    return [list(column) for column in zip(*matrix, strict=True)]


def combine(first: Matrix, p: int, second: Matrix, q: int) -> Matrix:
    rows = zip(first, second, strict=True)
    return [[p * a + q * b for a, b in zip(one, other, strict=True)] for one, other in rows]


def widest(matrix: Matrix) -> int:
    """The largest second difference against the first row and column: 0 only if trivial."""
    top = matrix[0]
    return max(
        abs(x - row[0] - t + top[0]) for row in matrix for x, t in zip(row, top, strict=True)
    )


def slices(block: Block, player: int, i: int, k: int) -> Iterator[tuple[tuple[int, ...], Matrix]]:
    """A player's matrix over the strategies of i and k, at each pure profile of the others."""
    strides = [prod(block.shape[axis + 1 :]) for axis in range(len(block.shape))]
    ranges = [range(1 if axis in (i, k) else n) for axis, n in enumerate(block.shape)]
    payoffs, width = block.payoffs[player], block.shape[k] * strides[k]
    for others in product(*ranges):
        starts = (dot(others, strides) + j * strides[i] for j in range(block.shape[i]))
        yield others, [payoffs[start : start + width : strides[k]] for start in starts]


def bimatrix(game: Game) -> tuple[Matrix, Matrix, int]:
    require(len(game.shape) == 2, "this proof is for two players only")
    (block,) = game.blocks
    first, second = (in_rows(payoffs, game.shape[1]) for payoffs in block.payoffs)
    return first, second, block.unit


def largest_miss(matrix: Matrix, unit: int, proof: Any) -> Fraction:
    """max |M - g - h|, for M = matrix/unit and the proof's terms g and h."""
    n, m = len(matrix), len(matrix[0])
    terms, fine = as_integers(
        read_numbers(field(proof, "g"), "g", n) + read_numbers(field(proof, "h"), "h", m)
    )
    misses = (
        abs(fine * x - unit * (g + h))
        for row, g in zip(matrix, terms[:n], strict=True)
        for x, h in zip(row, terms[n:], strict=True)
    )
    return Fraction(max(misses), unit * fine)
