"""Orbits that start together and part: twins, clouds, and one run in two precisions."""

from dataclasses import dataclass

import numpy as np

from classify.dynamics.field import Array
from classify.dynamics.profiles import centred
from classify.dynamics.run import Run, require_run
from classify.errors import OptionError
from classify.games.numbers import Floats
from classify.options import whole_number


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
    """How far from a run its twin gets, which starts `gap` away in a random dual direction."""
    require_run(run)
    return _separation(run, _neighbours(run, 1, gap, seed))


def precision_drift(run: Run) -> Separation:
    """How far from a run the same run gets when all its arithmetic is in float32."""
    require_run(run)
    # A barrier puts a tiny probability beyond the range of float32.
    start = np.maximum(run._start, np.finfo(np.float32).min / 2)
    return _separation(run, start[None].astype(np.float32))


def cloud_offsets(run: Run, times: Array, count: int, radius: float, seed: int) -> Floats:
    """Dual offsets from a run, (count, times, d), of orbits that start `radius` from it."""
    starts = np.vstack([run._start, _neighbours(run, count, radius, seed)])
    duals, _ = _replay(run, starts, times)
    return centred(duals[1:] - duals[0], run.game.shape)


def _neighbours(run: Run, count: int, distance: float, seed: int) -> Floats:
    if not 0 < distance < 1e100:
        raise OptionError(f"the distance between starts must be above 0; got {distance!r}")
    random = np.random.default_rng(whole_number("the seed", seed))
    directions = centred(random.standard_normal((count, len(run._start))), run.game.shape)
    lengths = np.linalg.norm(directions, axis=1, keepdims=True)
    # Where nobody has a choice, there is no direction.
    starts: Floats = run._start + distance * directions / np.where(lengths > 0, lengths, 1)
    return starts


def _replay(run: Run, starts: Array, times: Array) -> tuple[Floats, Floats]:
    """The duals and the profiles, each (starts, times, d), of a run's rule from other starts."""
    duals, profiles = np.empty((2, len(starts), len(times), starts.shape[1]))
    for leg in run._learner.legs(starts, int(times[-1])):
        kept, rows = leg.among(times)
        duals[:, kept], profiles[:, kept] = leg.duals[:, rows], leg.profiles[:, rows]
    return duals, profiles


def _separation(run: Run, start: Array) -> Separation:
    own_duals, _ = _replay(run, run._start[None], run.times)
    duals, profiles = _replay(run, start, run.times)
    dual = centred(duals[0] - own_duals[0], run.game.shape)
    mixed = profiles[0] - run._profiles
    return Separation(run.times, np.hypot.reduce(dual, axis=1), np.hypot.reduce(mixed, axis=1))
