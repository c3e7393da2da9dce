"""The six behaviours, and how the stages of a run show one.

The thresholds are chosen so that labels survive far longer runs: see benchmarks/labels.py.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classify.caching import cached_property
from classify.display import Word
from classify.forecasting.limits import Standing
from classify.forecasting.watching import RETURN_DISTANCE, Stage
from classify.games.numbers import Array, Floats
from classify.outlook.outlooks import CONVERGES, NEVER_CONVERGES


class Behaviour(Word):
    """What a run was seen to do. It is evidence, and never a proof."""

    SETTLES = "settles"
    PERIODIC = "periodic"
    OSCILLATES = "oscillates"
    DRIFTS = "drifts"
    CHAOTIC = "chaotic"
    UNCLEAR = "unclear"


# Arrays refer to behaviours by their places in this tuple.
BEHAVIOURS = tuple(Behaviour)
SETTLES, PERIODIC, OSCILLATES, DRIFTS, CHAOTIC, UNCLEAR = range(len(BEHAVIOURS))

# Pairs hold what ends a run early, then what is enough once it has ended anyway.
_STILLNESS = 1e-6, 1e-3
# How much the rise may vary from stage to stage in an oscillation, in chaos, and in chaos with
# memory loss.
_STEADINESS, _CHAOTIC_STEADINESS, _HELD_STEADINESS = (0.02, 0.1), (0.15, 0.12), (0.3, 0.5)
# The logarithm of a stage's stretching in chaos. Shear stretches only a few times over, and
# transient chaos seldom lasts for hundreds of Lyapunov times.
_CHAOTIC_GROWTH = 500.0, 10.0
# Movement under this is rounding.
_ROUNDING = 1e-13
# How far a log-ratio must climb in a stage to count as unbounded. An orbit that may yet settle
# must go much further before it is given up.
_DEEP, _VERY_DEEP = 10.0, 5000.0
# No run but a settled one ends sooner than this. The first length is enough where settling is
# ruled out, or where memory loss keeps excursions short.
_PATIENCE = 2**13, 2**15
# Memory loss α needs some multiple of 1/α steps to make the start forgotten.
_MEMORY_SPANS = 32


class History(NamedTuple):
    """The last four stages of some orbits, shaped (4, orbits), the oldest first.

    NaN stands for a stage that has not been, and fails every test. `switches` counts the blocks so
    far in which some probability moved by a half.
    """

    rises: Floats
    exponents: Floats
    swings: Floats
    switches: Array

    @classmethod
    def empty(cls, count: int) -> "History":
        rises, exponents, swings = np.full((3, 4, count), np.nan)
        return cls(rises, exponents, swings, np.zeros(count, np.int64))

    def after(self, stage: Stage) -> "History":
        return History(
            np.vstack([self.rises[1:], stage.rise]),
            np.vstack([self.exponents[1:], stage.exponent]),
            np.vstack([self.swings[1:], stage.swings[-1]]),
            self.switches + (stage.swings > 0.5).sum(axis=0),
        )

    def of(self, orbits: Array) -> "History":
        return History(*(each[..., orbits] for each in self))


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known of some orbits. `ended` says which have run their whole length.

    `history` ends with `stage`, and `standing` is of the latest profiles. `steps` is each orbit's
    largest step size, in the unit of its tables. `trap_narrowing` is the rule's, or None if no trap
    is proven for these learners. `volume_sign` is 1 for a rule that mixed equilibria repel, like
    MWU, and −1 for one that they can attract. `drawn` says whether the starts are random. For two
    players under a rule that keeps volume, `conserves` says whose games are zero-sum, so that a
    conserved quantity bounds their orbits.
    """

    stage: Stage
    history: History
    standing: Standing
    ended: Array
    outlooks: Array
    steps: Floats
    memory_loss: Floats
    trap_narrowing: int | None
    volume_sign: int
    drawn: bool
    conserves: Array | None

    def by_end(self, early: float, ended: float) -> Floats:
        return np.where(self.ended, ended, early)

    def is_steady(self, early: float, ended: float) -> Array:
        """Whether the last four rises, or at the end three, are within this share of each other."""
        rises, slack = self.history.rises.copy(), self.by_end(early, ended)
        rises[0] = np.where(self.ended, rises[1], rises[0])
        steady: Array = np.ptp(rises, axis=0) < slack * rises.max(axis=0)
        return steady

    @property
    def may_stop(self) -> Array:
        """A random start is not among the few exceptions to `never-converges`."""
        still = (self.stage.swings[-1] <= _ROUNDING) & (not self.drawn)
        allowed: Array = still | (self.outlooks != NEVER_CONVERGES)
        return allowed

    @cached_property
    def ends(self) -> Floats:
        """The profile that each orbit has settled at or is bound for, or NaN."""
        stage, tolerance = self.stage, self.by_end(*_STILLNESS)
        ends, swing, forgets = stage.profiles * np.nan, stage.swings[-1], self.memory_loss > 0
        # Near an equilibrium that repels, an orbit moves little too, but more and more.
        slowing = (swing <= tolerance) & (swing < 0.8 * self.history.swings[-2])
        still = ((swing <= _ROUNDING) | slowing) & self.may_stop & (stage.climb < tolerance**0.5)
        # Memory loss α would close a share α a step of any distance to a fixed point.
        closing = np.minimum(1, stage.lengths[-1] * self.memory_loss)
        fixed = (
            still & forgets & (np.maximum(stage.reaches[-1], stage.climb) <= tolerance * closing)
        )
        ends[fixed] = stage.profiles[fixed]
        if (resting := still & ~forgets).any():
            ends[resting] = self.standing.of(resting).equilibria(tolerance[resting])
        # Until the end a trapped orbit runs on, to show its limit.
        if self.trap_narrowing is not None and (asked := self.ended & ~forgets).any():
            # The margin takes in the profile before the latest too, which OMWU's trap needs.
            trapped = asked & self.standing.in_trap(2 * swing, self.trap_narrowing)
            ends[trapped] = self.standing.favourites[trapped]
        return ends

    @cached_property
    def periods(self) -> Floats:
        """The time in which each of the last four blocks came back to its beginning, or ∞."""
        stage, returns = self.stage, self.stage.returns[-4:]
        agreed = (returns == returns[-1]).all(axis=0) & (len(returns) == 4) & (stage.comeback == 0)
        moves = stage.reaches[-1] > 1000 * RETURN_DISTANCE
        # Period 1 is an orbit that stays put although a step should carry it towards a best reply.
        stuck = agreed & (returns[-1] == 1) & ~moves & (self.memory_loss == 0) & self.may_stop
        if stuck.any():
            stuck &= self.steps * self.standing.nash_gaps() > 1e-3
        return np.where(stuck | (agreed & moves & (returns[-1] > 1)), returns[-1], np.inf)


def _oscillates(seen: Evidence) -> Array:
    stage, changes = seen.stage, np.diff(seen.history.rises, axis=0)
    # A slow spiral changes its size more with each doubling of the run.
    spiral = (changes[1:] / changes[:-1] > 1.1).all(axis=0) & (abs(changes[-1]) > 1e-3 * stage.rise)
    steady = seen.is_steady(*_STEADINESS) & ~spiral
    # Unless the rise repeats closely, every block must cross much of the range.
    busy = (stage.reaches.min(axis=0) > 0.1 * stage.rise) & (stage.swings.min(axis=0) > 1e-6)
    moving = busy | (seen.is_steady(1e-3, 1e-3) & (stage.swings.max(axis=0) > 0.5))
    # Shear can pass for a small positive exponent, but nothing passes for a negative one.
    shear = (stage.growth > -1) & (stage.growth <= seen.by_end(2, _CHAOTIC_GROWTH[1]))
    level = shear | (seen.ended & (abs(stage.exponent) <= stage.exponent_error))
    # A rule that expands volume may be spiralling outwards, too slowly to have shown it yet.
    early = (seen.memory_loss > 0) | (seen.volume_sign <= 0)
    oscillates: Array = steady & moving & level & (seen.ended | early)
    return oscillates


def _is_chaotic(seen: Evidence) -> Array:
    stage, exponents = seen.stage, seen.history.exponents
    error, rises = stage.exponent_error, seen.history.rises
    positive = (stage.growth > seen.by_end(*_CHAOTIC_GROWTH)) & (stage.exponent > error)
    if seen.volume_sign < 0:
        # On its way in to an equilibrium, such a rule passes through weak chaos.
        positive &= (stage.growth > _CHAOTIC_GROWTH[0] / 5) | (seen.memory_loss > 0)
    lasting = stage.exponent + error > 0.8 * exponents[-2]
    # Chaos whose range wanders is mostly on its way to settling or drifting, unless memory loss
    # holds it in, or it is very strong and shows no sign of fading.
    held = (seen.memory_loss > 0) & seen.is_steady(*_HELD_STEADINESS)
    strong = (stage.growth > 4 * _CHAOTIC_GROWTH[0]) & (
        stage.exponent + error > 0.95 * exponents.max(axis=0)
    )
    bounded = seen.is_steady(*_CHAOTIC_STEADINESS)
    if seen.conserves is not None:
        # With nothing conserved, chaos leaks away in the end, however steady it has looked.
        bounded = seen.conserves & (bounded | (seen.ended & (stage.rise < 1.8 * rises[0])))
    chaotic: Array = positive & lasting & (bounded | held | (strong & seen.ended))
    return chaotic


def _drifts(seen: Evidence) -> Array:
    """Log-ratios climb further with each doubling, which memory loss rules out."""
    stage, history = seen.stage, seen.history
    oldest, older, old, rise = history.rises
    last_word = seen.ended | (seen.outlooks == NEVER_CONVERGES)
    quickly = (rise > 1.2 * older) & (rise > 1.01 * old)
    # After one deep plunge, steady growth is a small share of the whole.
    steadily = (old > older) & (rise - old > np.maximum(old - older, 0.005 * rise))
    # A long rest can make one stage's rise dip, which at the end must not hide the trend.
    unevenly = seen.ended & (np.maximum(rise, old) > 1.5 * np.maximum(older, oldest))
    # Other rules can make a wide excursion, and then repeat it or spiral in after all.
    deep = np.where(
        last_word | (seen.volume_sign > 0), rise > _DEEP, (rise > _VERY_DEEP) & (rise < 8 * old)
    )
    farthest = np.fmax.reduce(history.rises[:-1], initial=_DEEP)
    waiting = last_word & (stage.comeback > 1.05 * farthest)
    # Between its rests a drifting orbit can stretch much, but at a rate that fades.
    fading = (stage.exponent < 0.7 * history.exponents.max(axis=0)) & (rise > 1.8 * oldest)
    spreads = np.where(
        stage.growth < 3 * _CHAOTIC_GROWTH[1],
        ((quickly | steadily | unevenly) & deep) | waiting,
        fading & deep,
    )
    if seen.volume_sign < 0:
        # While such a rule closes in, rarely played strategies can wander widely. When it does
        # drift, it rests between full switches, and the rests lengthen in proportion to the time.
        rests = (stage.swings.min(axis=0) < 0.01) | (stage.swings.max(axis=0) > 0.9)
        spreads &= rests & ((np.maximum(rise, old) > 4 * oldest) | waiting)
    drifts: Array = spreads & (history.switches >= 3) & (seen.memory_loss == 0)
    return drifts


def may_yet_settle(seen: Evidence, further: Array) -> Array:
    """Whether an orbit that keeps closing in at its rate is still after `further` more steps."""
    _, older, old, rise = seen.history.rises
    with np.errstate(all="ignore"):
        left = seen.stage.swings[-1] * (rise / old) ** (4 * further / seen.stage.end)
    closing: Array = (rise < old) & (old < older) & (left < _STILLNESS[1]) & (further > 0)
    return closing


def judge(seen: Evidence) -> Array:
    """Each orbit's behaviour. For one that has not ended, UNCLEAR means that it must run on."""
    forgets, end = seen.memory_loss > 0, seen.stage.end
    patience = np.where((seen.outlooks == NEVER_CONVERGES) | forgets, *_PATIENCE)
    waited = (end >= patience) & (~forgets | (end * seen.memory_loss >= _MEMORY_SPANS))
    # Where convergence is proven, whatever else a run shows is only the way there.
    ripe = (seen.ended | waited) & (seen.outlooks != CONVERGES)
    behaviours = np.full(len(ripe), UNCLEAR, np.int8)
    if ripe.any():
        with np.errstate(divide="ignore", invalid="ignore"):
            signs = [np.isfinite(seen.periods), _is_chaotic(seen), _drifts(seen), _oscillates(seen)]
        behaviours[ripe] = np.select(signs, [PERIODIC, CHAOTIC, DRIFTS, OSCILLATES], UNCLEAR)[ripe]
    behaviours[~np.isnan(seen.ends[:, 0])] = SETTLES
    return behaviours


def exponent_bounds(seen: Evidence, behaviours: Array) -> tuple[Floats, Floats]:
    """An interval for the long-run exponent, which the scatter of the blocks alone would miss.

    It allows for a trend from the stage before, and for where in its cycle the tangent vector was
    caught at the stage's two ends. An exponent that is neither chaotic nor that of a point or a
    cycle fades as the run goes on, so its interval reaches 0.
    """
    stage, exponent = seen.stage, seen.stage.exponent
    with np.errstate(invalid="ignore"):
        trend = np.nan_to_num(abs(exponent - seen.history.exponents[-2]), posinf=0)
    ends = 1 / stage.lengths.sum()
    error = np.maximum(stage.exponent_error, trend) + ends
    fades = np.isin(behaviours, (OSCILLATES, DRIFTS, UNCLEAR))
    low, high = exponent - error, exponent + error
    low[fades], high[fades] = np.minimum(low, -ends)[fades], np.maximum(high, ends)[fades]
    return low, high
