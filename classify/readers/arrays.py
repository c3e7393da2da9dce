"""Games in .npy and .npz files."""

import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from math import prod
from pathlib import Path

from classify.errors import InputError
from classify.games.game import Game
from classify.games.numbers import quoted
from classify.games.shapes import check_shape
from classify.games.stack import Stack
from classify.games.tables.matrix import Matrix
from classify.readers.matrices import Item, Matrices, paired, paired_games
from classify.readers.npy import StoredArray
from classify.readers.options import Request
from classify.readers.text.files import at

ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    UnicodeError,
)
# 4 MB of float64.
_STACK_PAYOFFS = 2**19
_KEYS = "A and B (matrices or stacks), payoffs (one game) or games (a stack)"


def games_a_stack(shape: Sequence[int]) -> int:
    """How many games of this shape to hold at a time. Refuses a shape beyond the limits."""
    check_shape(shape)
    return max(1, _STACK_PAYOFFS // (len(shape) * prod(shape)))


def could_be_game(shape: Sequence[int]) -> bool:
    return len(shape) >= 3 and shape[0] == len(shape) - 1


def could_be_stack(shape: Sequence[int]) -> bool:
    return len(shape) >= 4 and shape[1] == len(shape) - 2


def read_npy(path: Path, request: Request) -> Iterator[Item]:
    with path.open("rb") as stream:
        yield from _by_shape(StoredArray(stream, path.stat().st_size), request)


def read_npz(path: Path, request: Request) -> Iterator[Item]:
    try:
        with zipfile.ZipFile(path) as archive, ExitStack() as streams:
            members = archive.infolist()
            keys = [member.filename.removesuffix(".npy") for member in members]
            lowered = [key.lower() for key in keys]

            def stored(key: str) -> StoredArray:
                member = members[lowered.index(key)]
                with at(f"key {keys[lowered.index(key)]}"):
                    stream = streams.enter_context(archive.open(member))
                    return StoredArray(stream, member.file_size)

            yield from _by_key(keys, stored, request)
    except ARCHIVE_ERRORS as error:
        raise InputError(
            f"is not a sound .npz archive ({error}); do not trust any game read from it"
        ) from None


def _by_key(
    keys: list[str], stored: Callable[[str], StoredArray], request: Request
) -> Iterator[Item]:
    known = sorted(key for key in map(str.lower, keys) if key in ("a", "b", "payoffs", "games"))
    if known == ["a", "b"]:
        return _pair(stored("a"), stored("b"))
    if known == ["a"]:
        return _lone_matrices(stored("a"))
    if known == ["payoffs"]:
        return _game(stored("payoffs"))
    if known == ["games"]:
        return _stacks(stored("games"))
    if len(keys) == 1 and not known:
        return _by_shape(stored(keys[0].lower()), request)
    raise InputError(f"the keys must be {_KEYS}; found {quoted(keys)}")


def _by_shape(array: StoredArray, request: Request) -> Iterator[Item]:
    shape = array.shape
    if could_be_game(shape) and could_be_stack(shape):
        raise InputError(
            f"an array shaped {shape} could be one game of {shape[0]} players or {shape[0]} games "
            f"of {shape[1]}. Save it in an .npz file under the key payoffs (one game) or games"
        )
    if could_be_stack(shape):
        return _stacks(array)
    if len(shape) == 3 and not could_be_game(shape) and request.kind == "potential":
        raise InputError(
            f"an array shaped {shape} could be one potential of three players or {shape[0]} of "
            "two. Save a stack of matrices in an .npz file under the key A, or a whole game "
            "under payoffs"
        )
    if could_be_game(shape):
        if len(shape) == 3 and request.matrix_expected:
            request.warn(
                f"read the array shaped {shape} as A and B of one game. For two lone matrices, "
                "save it in an .npz file under the key A"
            )
        return _game(array)
    if len(shape) in (2, 3):
        return _lone_matrices(array)
    raise InputError(
        f"an array shaped {shape} is not a matrix, a game (players, n1, ..., nN) or a stack of "
        "games (count, players, n1, ..., nN)"
    )


def _game(array: StoredArray) -> Iterator[Item]:
    if len(array.shape) == 2:
        yield from _lone_matrices(array)
        return
    if not could_be_game(array.shape):
        raise InputError(
            f"payoffs is one game, shaped (players, n1, ..., nN), but this array is {array.shape}; "
            "a stack goes under the key games"
        )
    check_shape(array.shape[1:])
    yield Game(*array.whole())


def _stacks(array: StoredArray) -> Iterator[Item]:
    if not could_be_stack(array.shape):
        raise InputError(
            f"games is a stack, shaped (count, players, n1, ..., nN), but this array is "
            f"{array.shape}; one game goes under the key payoffs"
        )
    yield from map(Stack, array.blocks(games_a_stack(array.shape[2:])))


def _matrices_a_stack(array: StoredArray) -> int:
    if len(array.shape) not in (2, 3):
        raise InputError(f"expected a matrix or a stack of matrices; the shape is {array.shape}")
    return games_a_stack(array.shape[-2:])


def _lone_matrices(array: StoredArray) -> Iterator[Item]:
    length = _matrices_a_stack(array)
    if len(array.shape) == 2:
        yield Matrix(array.whole())
    else:
        yield from map(Matrices, array.blocks(length))


def _pair(first: StoredArray, second: StoredArray) -> Iterator[Item]:
    length = min(_matrices_a_stack(first), _matrices_a_stack(second))
    if len(first.shape) == len(second.shape) == 2:
        yield paired(Matrix(first.whole()), Matrix(second.whole()))
    elif first.shape != second.shape:
        raise InputError(f"A is shaped {first.shape}, but B is {second.shape}")
    else:
        for blocks in zip(first.blocks(length), second.blocks(length), strict=True):
            yield from paired_games(*blocks)
