"""`simulate`: checking its arguments, and recording what the learner does."""

import math
import warnings
from collections.abc import Iterable, Sequence
from fractions import Fraction
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from classify.criteria.verdicts import RULES
from classify.dynamics.field import Array
from classify.dynamics.learner import Learner
from classify.dynamics.profiles import first_outside, flat_profile, random_start
from classify.dynamics.rules import duals_of
from classify.dynamics.run import Run
from classify.dynamics.tables import scaled_tables
from classify.dynamics.tangent import dimension
from classify.errors import ClassifyWarning, InputError, OptionError
from classify.formats.adapters import as_game
from classify.games.numbers import Floats, nearest_float
from classify.games.region import Delta, delta_for
from classify.games.regularizers import Regularizer, parse_regularizer
from classify.games.volume import read_profile
from classify.options import one_of, whole_number

# A step of the tangent map costs the cube of its dimension.
_DEFAULT_TANGENT_DIMENSION = 128
_LARGEST_TANGENT_DIMENSION = 2000
_MOST_NUMBERS = 2**28
# Beyond this, one step's change of payoffs leaves too few digits of the state.
_LARGEST_MOVE = 1e12


class _Recording(NamedTuple):
    """Arrays shaped (starts, times, ...), and each start's first step outside the region."""

    profiles: Array
    stretches: Array | None
    exits: Array


def _record(
    learner: Learner, starts: Array, times: Array, tangent: bool, delta: float
) -> _Recording:
    """Run from dual `starts`, keeping the states at `times`. An exit past the end means none."""
    steps, free = int(times[-1]), dimension(learner.tables.shape) * tangent
    profiles = np.empty((len(starts), len(times), starts.shape[1]))
    stretches = np.zeros((len(starts), len(times), free))
    total = np.zeros((len(starts), 1, free))
    exits = np.zeros(len(starts), dtype=np.int64)
    for leg in learner.legs(starts, steps, tangent):
        kept, rows = leg.among(times)
        profiles[:, kept] = leg.profiles.take(rows, axis=1)
        if (inside := exits == leg.time).any():
            exits[inside] += first_outside(leg.profiles, delta)[inside]
        if leg.growth is not None:
            sums = np.concatenate([total, leg.growth], axis=1).cumsum(axis=1)
            stretches[:, kept], total = sums.take(rows, axis=1), sums[:, -1:]
    return _Recording(profiles, stretches if tangent else None, exits)


def simulate(
    game: Any,
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: float = 0.01,
    steps: int = 10_000,
    start: Any = None,
    *,
    seed: int = 0,
    every: int = 1,
    delta: Delta = None,
    tangent: bool | None = None,
) -> Run:
    """Run a learning rule, and measure how it stretches the dual space.

    `rule` is `mwu` or `omwu`: with another regularizer, plain or optimistic FTRL. `start` is one
    mixture a player; by default it is drawn from `seed`, inside the region and off its centre.
    Every `every`th step is recorded, and the last. `tangent` says whether to carry the tangent
    map, which gives the log-volume and the exponents; by default it is, up to 128 dimensions.

    >>> from classify import Game
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), steps=1000)
    >>> run.strategies[0].shape, bool(run.log_volume[-1] > 0)
    ((1001, 2), True)
    """
    options: dict[str, Any] = {"seed": seed, "every": every, "delta": delta, "tangent": tangent}
    starts = 1 if start is None else [start]
    return simulate_many(game, rule, regularizer, step, steps, starts, **options)[0]


def simulate_many(
    game: Any,
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: float = 0.01,
    steps: int = 10_000,
    starts: int | Iterable[Any] = 8,
    *,
    seed: int = 0,
    every: int = 1,
    delta: Delta = None,
    tangent: bool | None = None,
) -> list[Run]:
    """`simulate` from each of several `starts`, or from that many seeded ones, in one batch."""
    game, rule = as_game(game), one_of("the rule", rule, RULES)
    parsed, region = parse_regularizer(regularizer), delta_for(game.shape, delta)
    steps, every = whole_number("steps", steps, least=1), whole_number("every", every, least=1)
    random = np.random.default_rng(whole_number("the seed", seed))
    learner = _learner(game, rule, parsed, step)
    tangent = _carries_tangent(game.shape, tangent)
    if isinstance(starts, Iterable):
        profiles = [_read_start(game.shape, start, parsed) for start in starts]
        _check_memory(game.shape, len(profiles), steps // every + 2, tangent)
    else:
        count = whole_number("starts", starts)
        _check_memory(game.shape, count, steps // every + 2, tangent)
        depths = (random.uniform(0.35, 0.65, game.players) for _ in range(count))
        profiles = [random_start(game.shape, float(region), each, random) for each in depths]
    if not profiles:
        return []
    duals = duals_of(np.array(profiles), learner.power)
    times = np.append(np.arange(0, steps, min(every, steps)), steps)
    recording = _record(learner, duals, times, tangent, float(region))
    for array in (times, *recording):
        if array is not None:
            array.flags.writeable = False
    return [
        Run(
            game=game,
            rule=rule,
            regularizer=parsed.name,
            step=float(step),
            delta=region,
            times=times,
            left_region=int(left) if left <= steps else None,
            _learner=learner,
            _start=duals[index],
            _profiles=recording.profiles[index],
            _stretches=None if recording.stretches is None else recording.stretches[index],
        )
        for index, left in enumerate(recording.exits)
    ]


def _learner(game: Any, rule: str, regularizer: Regularizer, step: object) -> Learner:
    if isinstance(step, bool) or not isinstance(step, Real) or not 0 < float(step) < math.inf:
        raise OptionError(f"the step must be a positive number; got {step!r}")
    tables = scaled_tables(game)
    scaled = nearest_float(Fraction(float(step)) * tables.units[0])
    if scaled > _LARGEST_MOVE:
        raise OptionError(
            f"a step of {float(step):g} is too large for these payoffs: rounding would swamp the "
            f"run. Try {nearest_float(1 / (100 * tables.units[0])):.0e}"
        )
    return Learner(tables, rule == "omwu", float(regularizer.power), scaled)


def _carries_tangent(shape: Sequence[int], asked: bool | None) -> bool:
    size = dimension(shape)
    if asked is None and size > _DEFAULT_TANGENT_DIMENSION:
        message = (
            f"log-volume and exponents are not measured: the tangent map has {size:,} dimensions"
        )
        if size <= _LARGEST_TANGENT_DIMENSION:
            message += ", which is slow. Ask for it with --tangent or tangent=True"
        warnings.warn(message, ClassifyWarning, stacklevel=3)
        return False
    if asked and size > _LARGEST_TANGENT_DIMENSION:
        raise OptionError(
            f"the tangent map is dense: it would have {size:,} dimensions, "
            f"and the limit is {_LARGEST_TANGENT_DIMENSION:,}"
        )
    return asked is None or bool(asked)


def _check_memory(shape: Sequence[int], starts: int, rows: int, tangent: bool) -> None:
    numbers = starts * sum(shape) * (2 * rows + 4 * tangent * dimension(shape))
    if numbers > _MOST_NUMBERS:
        raise OptionError(
            f"the record would take {numbers // 2**27:,} GiB or more, and the limit is "
            f"{_MOST_NUMBERS // 2**27}: thin it with a larger 'every', or use fewer starts"
        )


def _read_start(shape: Sequence[int], start: Any, regularizer: Regularizer) -> Floats:
    try:
        profile = read_profile(shape, start, "the start")
    except InputError as error:
        raise OptionError(str(error)) from None
    flat = flat_profile(profile)
    if regularizer.power and flat.min() == 0:
        raise OptionError(
            f"the start needs every probability above 0: with the {regularizer.name} "
            "regularizer, no cumulative payoffs give a strategy probability 0"
        )
    return flat
