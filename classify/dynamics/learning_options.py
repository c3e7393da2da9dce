"""How players are to learn and where they start: the checks that all simulations share."""

import math
import warnings
from collections.abc import Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np

from classify.dynamics.flat_games import TableStack, flat_profile
from classify.dynamics.rules import RULES
from classify.errors import ClassifyWarning, InputError, OptionError, one_of, whole_number
from classify.games.learning import ENTROPY, Learning, parse_regularizer
from classify.games.numbers import Array, Floats, by_player, exact
from classify.games.region import Region
from classify.games.volume import read_profile

# One step size for all players, or one for each.
Step = float | tuple[float, ...]

# Even the smallest game would run for hours at this length.
_MOST_STEPS = 10**11
# Beyond this, one step's change of payoffs leaves too few digits of the state.
_LARGEST_MOVE = 1e12
# A continuous rule's cost grows with its step.
_LARGEST_CONTINUOUS_MOVE = 1e6
# A start on the region's edge may come back from the dual space a rounding below it.
_EDGE_SLACK = 1 - 1e-13
_ONLY_GAME = np.zeros(1, np.int64)


def check_learning(rule: str, regularizer: str, memory_loss: Any, self_play: Any) -> Learning:
    """Raises OptionError for a combination that is not defined."""
    chosen, parsed = RULES[one_of("the rule", rule, RULES)], parse_regularizer(regularizer)
    if not (_is_number(memory_loss) and 0 <= memory_loss <= 1):
        raise OptionError(f"the memory loss must be a number from 0 to 1; got {memory_loss!r}")
    if self_play not in (True, False):
        raise OptionError(f"self_play must be True or False; got {self_play!r}")
    if parsed != ENTROPY and chosen.ftrl_title is None:
        raise OptionError(f"{chosen.name} is defined for the entropy only, not for {parsed.name}")
    if self_play and not chosen.simultaneous:
        raise OptionError(
            f"the {chosen.name} rule has no self-play: one mixture cannot take turns with itself"
        )
    return Learning(chosen.name, parsed, _as_float(memory_loss), bool(self_play))


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def _as_float(value: Any) -> float:
    """Like a payoff, a float32 stands for its shortest decimal."""
    return float(str(value) if isinstance(value, np.floating) else value)


def check_step(step: Any) -> Step:
    """A positive step size, or a tuple of them."""
    several = isinstance(step, Iterable) and not isinstance(step, str | bytes)
    sizes = (
        list(np.asarray(step).flat if isinstance(step, np.ndarray) else step) if several else [step]
    )
    if not sizes or not all(_is_number(size) and 1e-320 < size < math.inf for size in sizes):
        raise OptionError(f"the step must be a positive number, or one a player; got {step!r}")
    return tuple(map(_as_float, sizes)) if several else _as_float(step)


def parse_step(text: str) -> Step:
    """A step as the command line gives it: one number, or one a player with commas between."""
    try:
        sizes = [float(exact(word)) for word in text.split(",")]
    except InputError as error:
        raise OptionError(f"the step must be a positive number, or one a player: {error}") from None
    return check_step(sizes if len(sizes) > 1 else sizes[0])


def check_length(steps: object) -> int:
    count = whole_number("steps", steps, least=1)
    if count > _MOST_STEPS:
        raise OptionError(f"steps may be at most {_MOST_STEPS:,}; got {count:,}")
    return count


def player_steps(step: Step, players: int) -> tuple[float, ...]:
    if not isinstance(step, tuple):
        return (step,) * players
    if len(step) != players:
        raise OptionError(f"give one step, or one for each of {players} players; got {len(step)}")
    return step


def refusals(
    tables: TableStack, learning: Learning, step_sizes: Floats, games: Array = _ONLY_GAME
) -> dict[int, str]:
    """Why the rule cannot run with some rows of `step_sizes`, each in its one of `games`."""
    rule, exponents = RULES[learning.rule], tables.exponents[games]
    limit, cause = _LARGEST_MOVE, "rounding would swamp the run"
    if rule.continuous:
        limit, cause = _LARGEST_CONTINUOUS_MOVE, "integrating it would take too long"
    reasons: dict[int, str] = {}
    with np.errstate(all="ignore"):
        steps = np.ldexp(step_sizes, exponents[:, None])
        for row in np.flatnonzero(~((steps * tables.spreads[games]).max(axis=1) <= limit)).tolist():
            reasons[row] = (
                f"a step of {step_sizes[row].max():g} is too large for these payoffs: {cause}. "
                f"Try {np.ldexp(0.01, -exponents[row]):.0e}"
            )
        if rule.feels_offsets:
            # The margin keeps 1 + εF positive in spite of rounding.
            for row, player in np.argwhere(1 + steps * tables.lowest[games] < 1e-12).tolist():
                least = np.ldexp(tables.lowest[games[row], player], exponents[row])
                reasons[row] = (
                    f"{rule.name} needs 1 + step × payoff above 0, and one payoff is {least:g}: "
                    f"use a step under {-1 / least:g} for its player, or raise all payoffs"
                )
    if learning.self_play:
        for row in np.flatnonzero(np.ptp(step_sizes, axis=1)).tolist():
            reasons[row] = "in self-play one mixture plays itself, so give one step"
        for row in np.flatnonzero(~tables.symmetric[games]).tolist():
            reasons[row] = (
                "self-play needs a symmetric game of two players, in which B is the transpose "
                "of A: see Game.symmetric and --as symmetric"
            )
    return reasons


def read_start(shape: Sequence[int], start: Any, learning: Learning) -> Floats:
    """A user's start as a flat profile. In self-play that is one mixture, given once or twice."""
    if learning.self_play and isinstance(start, Iterable):
        given = list(start)
        lone = all(_is_number(share) or isinstance(share, str) for share in given)
        start = [given] * 2 if lone else given * 2 if len(given) == 1 else given
    try:
        profile = read_profile(shape, start, "the start")
    except InputError as error:
        raise OptionError(str(error)) from None
    if learning.self_play:
        if profile[0] != profile[1]:
            raise OptionError("in self-play one mixture plays itself, so give one as the start")
        profile = profile[:1]
    flat = flat_profile(profile)
    if learning.regularizer.power and flat.min() == 0:
        raise OptionError(
            f"the start needs every probability above 0: with the {learning.regularizer.name} "
            "regularizer, no cumulative payoffs give a strategy probability 0"
        )
    return flat


def warn_of_mirrored_starts(
    tables: TableStack,
    learning: Learning,
    step_sizes: Floats,
    starts: Floats,
    games: Array = _ONLY_GAME,
) -> None:
    """Warn if the two players of a symmetric game start alike, and so stay alike."""
    if len(starts) == 0 or learning.self_play or tables.shape[0] == 1:
        return
    if not RULES[learning.rule].simultaneous:
        return
    if (tables.symmetric[games] & (np.ptp(step_sizes, axis=1) == 0)).any():
        first, second = np.split(starts, 2, axis=1)
        if (first == second).all(axis=1).any():
            message = (
                "both players start alike in a symmetric game, so they stay alike. The exponents "
                "then include directions that break the symmetry, and can be positive on an orbit "
                "that has converged. To follow one mixture that plays itself, use self_play=True "
                "or --self-play"
            )
            warnings.warn(message, ClassifyWarning, stacklevel=4)


def least_share(region: Region) -> float:
    """The probability under which a simulated profile counts as outside the region."""
    return float(region.delta) * _EDGE_SLACK


def random_start(region: Region, depths: Floats, random: np.random.Generator) -> Floats:
    """A flat profile, in which player i is `depths[i]` of the way from the centre to the edge."""
    mixtures, delta = [], float(region.delta)
    for count, depth in zip(region.shape, depths, strict=True):
        weights = random.exponential(size=count)
        weights -= weights.min()
        edge = delta + (1 - count * delta) * weights / weights.sum() if count > 1 else np.ones(1)
        mixtures.append((1 - depth) / count + depth * edge)
    return np.concatenate(mixtures)


def random_corners(region: Region, count: int, random: np.random.Generator) -> Floats:
    """Corners of the region, shaped (count, d)."""
    shape, delta = region.shape, float(region.delta)
    corners = np.full((count, sum(shape)), delta)
    for mixtures, size in zip(by_player(corners, shape), shape, strict=True):
        mixtures[np.arange(count), random.integers(size, size=count)] = 1 - (size - 1) * delta
    return corners
