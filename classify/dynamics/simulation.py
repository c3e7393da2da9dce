"""`simulate`: running a rule and recording it; and how far from a run its neighbours get."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from classify.dynamics.engine import dimension, duals_of
from classify.dynamics.flat_games import centred, tables_for
from classify.dynamics.learning_options import (
    check_learning,
    check_length,
    check_step,
    least_share,
    player_steps,
    random_start,
    read_start,
    refusals,
    warn_of_mirrored_starts,
)
from classify.dynamics.recording import Learner, Recorder
from classify.dynamics.rules import RULES
from classify.dynamics.run import Run, require_run
from classify.errors import ClassifyWarning, OptionError, whole_number
from classify.games.numbers import Array, Floats
from classify.games.region import Delta, Region
from classify.readers.adapters import as_game

# A step of the tangent map costs the cube of its dimension.
_DEFAULT_TANGENT_DIMENSION = 128
_LARGEST_TANGENT_DIMENSION = 2000
_MOST_NUMBERS = 2**28


def simulate(
    game: Any,
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: float | Sequence[float] = 0.01,
    steps: int = 10_000,
    start: Any = None,
    *,
    memory_loss: float = 0.0,
    self_play: bool = False,
    seed: int = 0,
    every: int = 1,
    delta: Delta = None,
    tangent: bool | None = None,
) -> Run:
    """Run a learning rule, and measure how it stretches the dual space.

    Parameters
    ----------
    game : Game or GraphicalGame
        Or anything that `as_game` takes.
    rule : str
        `mwu`, `omwu`, `alternating`, `extragradient`, `linear-mwu` or `replicator`.
    regularizer : str
        As in `certify`. Any but the entropy gives the rule's FTRL form.
    step : float or sequence of float
        The step size, or one for each player. It multiplies the payoffs, so large payoffs need a
        small one.
    steps : int
        How many steps to take.
    start : sequence, optional
        One mixture for each player. By default it is drawn from `seed`, inside the region and off
        its centre. Only `euclidean` can start at a probability of 0.
    memory_loss : float
        The share of the cumulative payoffs that is forgotten at each step, from 0 to 1.
    self_play : bool
        Let one mixture play itself, in a symmetric game.
    seed : int
        Fixes the default start.
    every : int
        Record only the steps that are multiples of this, and the last. No measurement changes.
    delta : number or str, optional
        The region whose exit is reported, as in `certify`.
    tangent : bool, optional
        Whether to measure the log-volume and the exponents. By default that is done up to 128
        dimensions, and on request up to 2,000.

    Returns
    -------
    Run
        A measurement in floating point. To learn what a rule does in the end, use `forecast`.

    Examples
    --------
    >>> from classify import Game
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), steps=1000)
    >>> run.strategies[0].shape, bool(run.log_volume[-1] > 0)
    ((1001, 2), True)
    """
    options: dict[str, Any] = {"seed": seed, "every": every, "delta": delta, "tangent": tangent}
    options |= {"memory_loss": memory_loss, "self_play": self_play}
    starts = 1 if start is None else [start]
    return simulate_many(game, rule, regularizer, step, steps, starts, **options)[0]


def simulate_many(
    game: Any,
    rule: str = "mwu",
    regularizer: str = "entropy",
    step: float | Sequence[float] = 0.01,
    steps: int = 10_000,
    starts: int | Iterable[Any] = 8,
    *,
    memory_loss: float = 0.0,
    self_play: bool = False,
    seed: int = 0,
    every: int = 1,
    delta: Delta = None,
    tangent: bool | None = None,
) -> list[Run]:
    """Run `simulate` from several starts, and return a list of runs.

    `starts` holds the starts, or says how many to draw from `seed`. The other arguments are those
    of `simulate`. Eight runs cost about as much as one.

    Examples
    --------
    >>> from classify import Game
    >>> runs = simulate_many(Game.zero_sum([[1, -1], [-1, 1]]), "omwu", step=0.2, starts=3)
    >>> [run.strategies[0][-1].round(6).tolist() for run in runs]
    [[0.5, 0.5], [0.5, 0.5], [0.5, 0.5]]
    """
    learning, game = check_learning(rule, regularizer, memory_loss, self_play), as_game(game)
    region, step = Region.for_shape(game.shape, delta), check_step(step)
    steps, every = check_length(steps), whole_number("every", every, least=1)
    random = np.random.default_rng(whole_number("the seed", seed))
    tables = tables_for(game, keep_offsets=RULES[learning.rule].feels_offsets)
    sizes = np.array([player_steps(step, game.players)])
    for reason in refusals(tables.stack, learning, sizes).values():
        raise OptionError(reason)
    learner = Learner(tables, learning, tuple(np.ldexp(sizes[0], tables.stack.exponents).tolist()))
    tangent = _carries_tangent(learner.shape, tangent)
    if isinstance(starts, Iterable):
        profiles = [read_start(game.shape, start, learning) for start in starts]
        _check_memory(game.shape, len(profiles), steps // every + 2, tangent)
    else:
        count = whole_number("starts", starts)
        _check_memory(game.shape, count, steps // every + 2, tangent)
        depths = (random.uniform(0.35, 0.65, game.players) for _ in range(count))
        profiles = [random_start(region, each, random)[: sum(learner.shape)] for each in depths]
    if not profiles:
        return []
    first = np.array(profiles)
    if tangent:
        warn_of_mirrored_starts(tables.stack, learning, sizes, first)
    duals = duals_of(first, learner.power)
    times = np.append(np.arange(0, steps, min(every, steps)), steps)
    trace = Recorder(learner, duals, tangent).record(times, least_share=least_share(region))
    for array in trace:
        array.flags.writeable = False
    return [
        Run(
            game=game,
            rule=learning.rule,
            regularizer=learning.regularizer.name,
            step=step,
            memory_loss=learning.memory_loss,
            self_play=learning.self_play,
            delta=region.delta,
            times=trace.times,
            left_region=None if left < 0 else int(left),
            _learner=learner,
            _start=duals[index],
            _profiles=trace.profiles[index],
            _stretches=trace.stretches[index] if tangent else None,
        )
        for index, left in enumerate(trace.exits)
    ]


def _carries_tangent(shape: Sequence[int], asked: bool | None) -> bool:
    size = dimension(shape)
    if asked is None and size > _DEFAULT_TANGENT_DIMENSION:
        message = (
            f"log-volume and exponents are not measured: the tangent map has {size:,} dimensions"
        )
        if size <= _LARGEST_TANGENT_DIMENSION:
            message += ", which is slow. Ask for it with --tangent or tangent=True"
        warnings.warn(message, ClassifyWarning, stacklevel=4)
        return False
    if asked and size > _LARGEST_TANGENT_DIMENSION:
        raise OptionError(
            f"the tangent map is dense: it would have {size:,} dimensions, "
            f"and the limit is {_LARGEST_TANGENT_DIMENSION:,}"
        )
    return asked is None or bool(asked)


def _check_memory(shape: Sequence[int], starts: int, rows: int, tangent: bool) -> None:
    numbers = starts * sum(shape) * (2 * rows + 16 * tangent * dimension(shape))
    if numbers > _MOST_NUMBERS:
        raise OptionError(
            f"the record would take {numbers // 2**27:,} GiB or more, and the limit is "
            f"{_MOST_NUMBERS // 2**27}: thin it with a larger 'every', or use fewer starts"
        )


@dataclass(frozen=True, eq=False)
class Separation:
    """The Euclidean distance between two orbits, in the dual space and in the mixtures."""

    times: Array
    dual: Floats
    strategies: Floats

    def __repr__(self) -> str:
        return (
            f"<Separation in the dual space: {self.dual[0]:.3g} at first, "
            f"{self.dual[-1]:.3g} after {self.times[-1]:,} steps>"
        )


def twin_distance(run: Run, gap: float = 1e-9, seed: int = 0) -> Separation:
    """Measure how far from a run its twin gets, which starts very close to it.

    Parameters
    ----------
    run : Run
    gap : float
        The distance between the two starts, in the dual space.
    seed : int
        Fixes the direction of the gap.

    Returns
    -------
    Separation
        Its `dual` and `strategies` each hold a Euclidean distance for every step in `times`.

    Examples
    --------
    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), "omwu", step=0.2, steps=500)
    >>> bool(twin_distance(run, gap=1e-3).strategies[-1] < 1e-6)
    True
    """
    require_run(run)
    return _separation(run, Recorder(run._learner, _neighbours(run, 1, gap, seed)))


def precision_drift(run: Run) -> Separation:
    """Measure how far a run moves if payoffs and cumulative payoffs are rounded as in float32.

    The answer is a `Separation`, as from `twin_distance`.
    """
    require_run(run)
    # A barrier puts a tiny probability beyond the range of float32.
    start = np.maximum(run._start, np.finfo(np.float32).min / 2).astype(np.float32)
    return _separation(
        run, Recorder(run._learner, start[None].astype(float), single_precision=True)
    )


def cloud_offsets(run: Run, times: Array, count: int, radius: float, seed: int) -> Floats:
    """Dual offsets from a run, (count, times, d), of orbits that start `radius` from it."""
    starts, learner = np.vstack([run._start, _neighbours(run, count, radius, seed)]), run._learner
    distinct, places = np.unique(times, return_inverse=True)
    duals = Recorder(learner, starts).record(distinct, with_duals=True).duals[:, places]
    return learner.for_all_players(centred(duals[1:] - duals[0], learner.shape))


def _neighbours(run: Run, count: int, distance: float, seed: int) -> Floats:
    if not 0 < distance < 1e100:
        raise OptionError(f"the distance between starts must be above 0; got {distance!r}")
    random = np.random.default_rng(whole_number("the seed", seed))
    directions = centred(random.standard_normal((count, len(run._start))), run._learner.shape)
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    # Where nobody has a choice, there is no direction.
    starts: Floats = run._start + distance * directions / np.where(lengths > 0, lengths, 1)
    return starts


def _separation(run: Run, other: Recorder) -> Separation:
    own = Recorder(run._learner, run._start[None]).record(run.times, with_duals=True)
    theirs = other.record(run.times, with_duals=True)
    dual = centred(theirs.duals[0] - own.duals[0], run._learner.shape)
    mixed = theirs.profiles[0] - own.profiles[0]
    return Separation(run.times, np.hypot.reduce(dual, axis=1), np.hypot.reduce(mixed, axis=1))
