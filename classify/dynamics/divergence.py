"""Orbits that start together and part: twins, clouds, and one run in two precisions."""

from dataclasses import dataclass

import numpy as np

from classify.dynamics.flat_games import centred
from classify.dynamics.recording import Recorder
from classify.dynamics.run import Run, require_run
from classify.errors import OptionError, whole_number
from classify.games.numbers import Array, Floats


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
    """How far from a run its twin gets, which starts `gap` away in a seeded dual direction.

    The answer's `dual` and `strategies` each hold a distance for every step in `run.times`.

    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), "omwu", step=0.2, steps=500)
    >>> bool(twin_distance(run, gap=1e-3).strategies[-1] < 1e-6)
    True
    """
    require_run(run)
    return _separation(run, run._learner.recorder(_neighbours(run, 1, gap, seed)))


def precision_drift(run: Run) -> Separation:
    """How far from a run it gets if payoffs and cumulative payoffs are stored as in float32.

    The answer's `dual` and `strategies` each hold a distance for every step in `run.times`.

    >>> from classify import Game, simulate
    >>> run = simulate(Game.zero_sum([[1, -1], [-1, 1]]), steps=100)
    >>> bool(0 < precision_drift(run).strategies[-1] < 1e-5)
    True
    """
    require_run(run)
    # A barrier puts a tiny probability beyond the range of float32.
    start = np.maximum(run._start, np.finfo(np.float32).min / 2).astype(np.float32)
    return _separation(run, run._learner.recorder(start[None].astype(float), single_precision=True))


def cloud_offsets(run: Run, times: Array, count: int, radius: float, seed: int) -> Floats:
    """Dual offsets from a run, (count, times, d), of orbits that start `radius` from it."""
    starts, learner = np.vstack([run._start, _neighbours(run, count, radius, seed)]), run._learner
    distinct, places = np.unique(times, return_inverse=True)
    duals = learner.recorder(starts).record(distinct, with_duals=True).duals[:, places]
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
    own = run._learner.recorder(run._start[None]).record(run.times, with_duals=True)
    theirs = other.record(run.times, with_duals=True)
    dual = centred(theirs.duals[0] - own.duals[0], run._learner.shape)
    mixed = theirs.profiles[0] - own.profiles[0]
    return Separation(run.times, np.hypot.reduce(dual, axis=1), np.hypot.reduce(mixed, axis=1))
