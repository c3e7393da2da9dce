"""The six behaviours, and how a stage of a run shows one. docs/forecasts.md has the reasons."""

from dataclasses import dataclass

import numpy as np

from classify.caching import cached_property
from classify.display import Word
from classify.forecasting.limits import Standing
from classify.forecasting.watching import RETURN_DISTANCE, Stage
from classify.games.numbers import Array, Floats
from classify.outlook.outlooks import CONVERGES, NEVER_CONVERGES


class Behaviour(Word):
    """What a run was seen to do. It is evidence, and never a proof.

    >>> Behaviour("drifts") is Behaviour.DRIFTS
    True
    """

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
_STEADINESS = 0.02, 0.1
# Movement under this is rounding.
_ROUNDING = 1e-13
# Shear stretches a tangent vector a few times over in a stage. Chaos must reach e¹⁰.
_CHAOTIC_GROWTH = 10.0
# How far a log-ratio must climb in a stage to count as unbounded. An orbit that may yet settle
# must go much further before it is given up.
_DEEP, _VERY_DEEP = 10.0, 5000.0
# No run but a settled one ends sooner than this. The first length is enough where settling is
# ruled out, or where memory loss keeps excursions short.
_PATIENCE = 2**13, 2**15


@dataclass(frozen=True, eq=False)
class History:
    """Of some orbits, the two stages before the latest, shaped (2, orbits), the older first.

    `switches` counts the blocks so far in which some probability moved by a half.
    """

    rises: Floats
    exponents: Floats
    swings: Floats
    switches: Array

    def after(self, stage: Stage) -> "History":
        return History(
            np.array([self.rises[1], stage.rise]),
            np.array([self.exponents[1], stage.exponent]),
            np.array([self.swings[1], stage.swings[-1]]),
            self.switches + (stage.swings > 0.5).sum(axis=0),
        )

    def of(self, orbits: Array) -> "History":
        return History(*(each[..., orbits] for each in vars(self).values()))


def empty_history(count: int) -> History:
    """NaN stands for a stage that has not been, and fails every test."""
    rises, exponents, swings = np.full((3, 2, count), np.nan)
    return History(rises, exponents, swings, np.zeros(count, np.int64))


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known of some orbits. `ended` says which have run their whole length.

    `standing` is of their latest profiles. `steps` is each one's largest step size, in the unit of
    its tables. `trap_narrowing` is the rule's, or None if no trap is proven for these learners.
    `expands` says whether the rule, like MWU, is repelled by mixed equilibria, and `drawn`
    whether the starts are random.
    """

    stage: Stage
    history: History
    standing: Standing
    ended: Array
    outlooks: Array
    steps: Floats
    memory_loss: Floats
    trap_narrowing: int | None
    expands: bool
    drawn: bool

    def by_end(self, early: float, ended: float) -> Floats:
        return np.where(self.ended, ended, early)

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
        slowing = (swing <= tolerance) & (swing < 0.8 * self.history.swings[1])
        still = ((swing <= _ROUNDING) | slowing) & self.may_stop & (stage.climb < tolerance**0.5)
        # Memory loss α would close a share α a step of any distance to a fixed point.
        closing = np.minimum(1, stage.lengths[-1] * self.memory_loss)
        fixed = still & forgets & (stage.reaches[-1] <= tolerance * closing)
        ends[fixed] = stage.profiles[fixed]
        if (resting := still & ~forgets).any():
            ends[resting] = self.standing.of(resting).equilibria(tolerance[resting])
        # Until the end a trapped orbit runs on, to show its limit.
        if self.trap_narrowing is not None and (asked := self.ended & ~forgets).any():
            # The margin takes in the profile before the latest too, which OMWU's trap needs.
            trapped = asked & self.standing.in_trap(2 * swing, self.trap_narrowing)
            ends[trapped] = self.standing.favourites[trapped]
        return ends


def periods(seen: Evidence) -> Floats:
    """The time in which each of the last four blocks came back to its beginning, or ∞."""
    stage = seen.stage
    returns = stage.returns[-4:]
    agreed = (returns == returns[-1]).all(axis=0) & (len(returns) == 4) & (stage.comeback == 0)
    moves = stage.reaches[-1] > 1000 * RETURN_DISTANCE
    # Period 1 is an orbit that stays put although a step should carry it towards a best reply.
    stuck = agreed & (returns[-1] == 1) & ~moves & (seen.memory_loss == 0) & seen.may_stop
    if stuck.any():
        stuck &= seen.steps * seen.standing.nash_gaps() > 1e-3
    return np.where(stuck | (agreed & moves & (returns[-1] > 1)), returns[-1], np.inf)


def _oscillates(seen: Evidence) -> Array:
    stage, (older, old) = seen.stage, seen.history.rises
    slack = seen.by_end(*_STEADINESS) * stage.rise
    steady = (abs(stage.rise - old) < slack) & (seen.ended | (abs(stage.rise - older) < slack))
    # Every block must cross much of the range, or the run has seen too few swings to tell.
    moving = (stage.reaches.min(axis=0) > 0.1 * stage.rise) & (stage.swings.min(axis=0) > 1e-6)
    # Shear can pass for a small positive exponent, but nothing passes for a negative one.
    shear = (stage.growth > -1) & (stage.growth <= _CHAOTIC_GROWTH)
    level = shear | (abs(stage.exponent) <= stage.exponent_error)
    # A rule that expands volume may be spiralling outwards, too slowly to have shown it yet.
    early = (stage.growth <= _CHAOTIC_GROWTH) & ((seen.memory_loss > 0) | (not seen.expands))
    oscillates: Array = steady & moving & level & (seen.ended | early)
    return oscillates


def _spreads(seen: Evidence) -> Array:
    """Whether log-ratios climb further with each doubling, which memory loss rules out."""
    rise, (older, old) = seen.stage.rise, seen.history.rises
    quickly = (rise > 1.2 * older) & (rise > old)
    # After one deep plunge, steady growth is a small share of the whole.
    steadily = (old > older) & (rise - old > np.maximum(old - older, 0.005 * rise))
    # A long rest can make one stage's rise dip, which at the end must not hide the trend.
    unevenly = seen.ended & (rise > older) & (np.maximum(rise, old) > 1.5 * np.minimum(old, older))
    spreads: Array = (quickly | steadily | unevenly) & (seen.memory_loss == 0)
    return spreads


def _drifts_and_chaos(seen: Evidence) -> tuple[Array, Array]:
    """Where log-ratios spread, a positive exponent is chaos only if it holds up to the very end."""
    stage, history, spreading = seen.stage, seen.history, _spreads(seen)
    positive = (stage.growth > _CHAOTIC_GROWTH) & (stage.exponent > stage.exponent_error)
    lasting = positive & np.where(
        spreading,
        stage.exponent > 0.8 * history.exponents[0],
        stage.exponent + stage.exponent_error > 0.8 * history.exponents[1],
    )
    last_word = seen.ended | (seen.outlooks == NEVER_CONVERGES)
    waiting = (stage.comeback > np.where(last_word, _DEEP, _VERY_DEEP)) & (seen.memory_loss == 0)
    # Other rules can make wide excursions, and then spiral in to a mixed equilibrium after all.
    depth = np.where(last_word | seen.expands, _DEEP, _VERY_DEEP)
    unbounded = (spreading & (stage.rise > depth)) | (waiting & ~positive)
    switching = history.after(stage).switches >= 3
    bounded = stage.rise < 1.1 * history.rises.min(axis=0)
    return unbounded & switching & ~lasting, lasting & (
        seen.ended | bounded | (seen.memory_loss > 0)
    )


def judge(seen: Evidence) -> Array:
    """Each orbit's behaviour. For one that has not ended, UNCLEAR means that it must run on."""
    patience = np.where((seen.outlooks == NEVER_CONVERGES) | (seen.memory_loss > 0), *_PATIENCE)
    # Where convergence is proven, whatever else a run shows is only the way there.
    ripe = (seen.ended | (seen.stage.end >= patience)) & (seen.outlooks != CONVERGES)
    behaviours = np.full(len(ripe), UNCLEAR, np.int8)
    if ripe.any():
        drifts, chaotic = _drifts_and_chaos(seen)
        signs = [np.isfinite(periods(seen)), chaotic, drifts, _oscillates(seen)]
        behaviours[ripe] = np.select(signs, [PERIODIC, CHAOTIC, DRIFTS, OSCILLATES], UNCLEAR)[ripe]
    behaviours[~np.isnan(seen.ends[:, 0])] = SETTLES
    return behaviours
