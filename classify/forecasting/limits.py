"""Where runs end: whether a profile is an equilibrium, and which runs share a limit.

All of this is measured in floats, and proves nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import NamedTuple

import numpy as np

from classify.dynamics.flat_games import TableStack, max_by_player, shortfalls, sum_by_player
from classify.forecasting.experiments import Experiments
from classify.games.game import Labels
from classify.games.numbers import Array, Floats, by_player

# Runs that end closer together than this, in every probability, have found one limit.
SAME_LIMIT = 5e-3
# A description names at most this many players, and this many strategies of each.
_MOST_PLAYERS, _MOST_STRATEGIES = 12, 6


@dataclass(frozen=True, eq=False)
class Standing:
    """Flat profiles (count, d), each in the game of `gains` that `games` names.

    `gains` holds payoffs less the best reply's, so none is above 0.
    """

    gains: TableStack
    games: Array
    profiles: Floats

    def of(self, chosen: Array) -> "Standing":
        return Standing(self.gains, self.games[chosen], self.profiles[chosen])

    def expected(self) -> Floats:
        return self.gains.field.expected_payoffs(self.profiles, self.games)

    def nash_gaps(self) -> Floats:
        """In the tables' unit."""
        losses = self.profiles * shortfalls(self.expected(), self.gains.shape)
        gaps: Floats = losses.cumsum(axis=1)[:, -1]
        return gaps

    def equilibria(self, tolerance: Floats) -> Floats:
        """The equilibrium that each profile is closing in on, or NaN if it is near none.

        Worse replies with a probability under `tolerance` are dying out, so they are taken away,
        and what is left must be all best replies. "Worse" is measured against what is at stake
        for that player at that very profile. So an orbit that rests at a corner which some player
        would leave, however slowly, is near no equilibrium.
        """
        shape, allowed, left = self.gains.shape, tolerance[:, None], self
        while True:
            expected, profiles = left.expected(), left.profiles
            stakes = np.repeat(-sum_by_player(profiles * expected, shape), shape, axis=1)
            worse = (shortfalls(expected, shape) > allowed * stakes) & (profiles > 0)
            dying = worse & (profiles <= allowed) & ~left.favourites
            if not dying.any():
                return np.where(worse.any(axis=1, keepdims=True), np.nan, profiles)
            kept = np.where(dying, 0.0, profiles)
            scaled = kept / np.repeat(sum_by_player(kept, shape), shape, axis=1)
            left = replace(left, profiles=np.where(dying.any(axis=1)[:, None], scaled, profiles))

    @property
    def favourites(self) -> Array:
        """Which strategies are their players' most likely."""
        shape = self.gains.shape
        most: Array = self.profiles == np.repeat(max_by_player(self.profiles, shape), shape, axis=1)
        return most

    def in_trap(self, margin: Floats, narrowing: int) -> Array:
        """Whether all profiles within `margin` lie in the trap of a strict pure equilibrium.

        The condition is narrowing·(N − 1)·η·R < γ, with R bounded by twice the player's spread.
        """
        shape, favourites = self.gains.shape, self.favourites
        strays = (1 - max_by_player(self.profiles, shape)).max(axis=1) + margin
        leads = shortfalls(replace(self, profiles=favourites * 1.0).expected(), shape)
        swings = np.repeat(2 * self.gains.spreads[self.games], shape, axis=1)
        # In self-play the one mixture is its own opponent.
        needed = (narrowing * max(1, len(shape) - 1) * strays[:, None] + 1e-12) * swings
        safe = np.where(favourites, leads == 0, leads > needed).all(axis=1)
        trapped: Array = safe & (strays < 0.5)
        return trapped


class Limits(NamedTuple):
    """The limits of some experiments: a row for each, by experiment and then the commonest first.

    `reached`, shaped (experiments, starts), has each run's place among its own experiment's
    limits, or −1. `profiles` is where a typical run ended. `lows` and `highs` bound the ends of
    all runs on a continuum, and equal `profiles` for a single point.
    """

    reached: Array
    experiments: Array
    counts: Array
    profiles: Floats
    lows: Floats
    highs: Floats


def find_limits(experiments: Experiments, ends: Floats) -> Limits:
    """Group the runs by their `ends`, shaped (experiments, starts, d), which are NaN if none."""
    settled = ~np.isnan(ends[..., 0])
    owners, profiles = np.nonzero(settled)[0], ends[settled]
    if len(owners) == 0:
        nowhere = experiments.for_all_players(profiles)
        return Limits(np.full(settled.shape, -1), owners, owners, nowhere, nowhere, nowhere)
    centres, on_continuum = _continua(experiments, owners, profiles)
    groups = owners
    for column in centres.T:
        order = np.lexsort((column, groups))
        parted = (np.diff(groups[order], prepend=-1) != 0) | (
            np.diff(column[order], prepend=0.0) > SAME_LIMIT
        )
        groups = np.empty_like(groups)
        groups[order] = np.cumsum(parted) - 1
    _, firsts, counts = np.unique(groups, return_index=True, return_counts=True)
    # Of limits that are equally common, the one with the earlier strategies comes first.
    order = np.lexsort((-np.arange(len(counts)), -counts, owners[firsts]))
    groups, counts, cases = np.argsort(order)[groups], counts[order], owners[firsts[order]]
    reached = np.full(settled.shape, -1)
    reached[settled] = groups - np.searchsorted(cases, owners)

    lows, highs = _bounds(groups, profiles)
    distances = np.abs(profiles - (lows + highs)[groups] / 2).sum(axis=1)
    typical = profiles[np.lexsort((distances, groups))[np.cumsum(counts) - counts]]
    wide = np.bincount(groups, on_continuum)[:, None] > 0
    bounds = (np.where(wide, each, typical) for each in (lows, highs))
    return Limits(reached, cases, counts, *map(experiments.for_all_players, (typical, *bounds)))


def _bounds(groups: Array, profiles: Floats) -> tuple[Floats, Floats]:
    """Each group's least and greatest probabilities."""
    order = np.argsort(groups, kind="stable")
    firsts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    ordered = profiles[order]
    return np.minimum.reduceat(ordered, firsts), np.maximum.reduceat(ordered, firsts)


def _continua(experiments: Experiments, owners: Array, profiles: Floats) -> tuple[Floats, Array]:
    """The profiles, with those on one continuum moved to its centre, and which those are.

    With two players, all profiles between two equilibria of one support are equilibria too.
    """
    keys = np.column_stack([owners[:, None].view(np.uint8), np.packbits(profiles > 0, axis=1)])
    _, firsts, groups = np.unique(keys.view(f"V{keys.shape[1]}")[:, 0], True, True)
    (lows, highs), cases = _bounds(groups, profiles), owners[firsts]
    wide = ((highs - lows).max(axis=1) > SAME_LIMIT) & (experiments.memory_loss[cases] == 0)
    if len(experiments.gains.shape) > 2:
        for group in np.flatnonzero(wide):
            game = experiments.games[cases[group]]
            wide[group] = _is_singular(experiments.gains, game, profiles[firsts[group]])
    # Some runs can reach the very edge of a continuum, where part of its support has died out.
    hosts, continua, supports = np.arange(len(firsts)), np.flatnonzero(wide), highs > 0
    gains, games = experiments.played_tables()[1], experiments.games[cases]
    losses = shortfalls(Standing(gains, games, profiles[firsts]).expected(), gains.shape)
    replies = losses <= 1e-4 * np.repeat(gains.spreads[games], gains.shape, axis=1)
    for host in continua[np.argsort(supports[continua].sum(axis=1), kind="stable")]:
        own = np.flatnonzero(cases == cases[host])
        on_edge = (supports[own] <= supports[host]) & (supports[host] <= replies[own])
        hosts[own[on_edge.all(axis=1)]] = host
    groups = hosts[groups]
    return np.where(wide[groups, None], (lows + highs)[groups] / 2, profiles), wide[groups]


def _is_singular(gains: TableStack, game: int, profile: Floats) -> bool:
    """Whether an equilibrium can move within its support, to first order, and stay one."""
    players = np.repeat(np.arange(len(gains.shape)), gains.shape)
    support = np.flatnonzero(profile)
    pairs = np.flatnonzero(np.diff(players[support]) == 0)
    moves = np.zeros((len(pairs), len(profile)))
    moves[range(len(pairs)), support[pairs]], moves[range(len(pairs)), support[pairs + 1]] = 1, -1
    # Payoffs are linear in each player's mixture, so a whole move gives the derivative.
    expected = gains.field.expected_payoffs(np.vstack([profile, profile + moves]), game)
    slopes = moves @ (expected[1:] - expected[0]).T
    sizes = np.linalg.svd(slopes / np.abs(slopes).max(axis=1, keepdims=True).clip(1e-12))[1]
    return bool(sizes[-1] < SAME_LIMIT)


def describe(
    least: Sequence[float], most: Sequence[float], shape: Sequence[int], labels: Labels | None
) -> str:
    """A limit in the game's own words, such as `(stag, 25% left + 75% right)`."""
    nouns = ("row", "column") if len(shape) == 2 else ("strategy",) * len(shape)
    mixtures = []
    for player, end in enumerate(islice(accumulate(shape), _MOST_PLAYERS)):
        first = end - shape[player]
        played = sorted((j for j in range(first, end) if most[j] > 0), key=lambda j: -most[j])
        terms = []
        for j in sorted(played[:_MOST_STRATEGIES]):
            name = labels[player][j - first] if labels else f"{nouns[player]} {j - first + 1}"
            shares = " to ".join(dict.fromkeys(map(_percent, (least[j], most[j]))))
            if shares != "0%":
                terms.append(name if shares == "100%" else f"{shares} {name}")
        rest = sum(_percent(most[j]) != "0%" for j in played[_MOST_STRATEGIES:])
        mixtures.append(" + ".join(terms + [f"{rest} more"] * (rest > 0)))
    text = ", ".join(mixtures + ["…"] * (len(shape) > _MOST_PLAYERS))
    return f"({text})" if least == most else f"a continuum: ({text})"


def _percent(share: float) -> str:
    return f"{round(100 * share, 1):g}%"


class Limit(NamedTuple):
    """One row of `Forecast.limits`."""

    profile: tuple[tuple[float, ...], ...]
    description: str
    payoffs: tuple[float, ...]
    share: float
    share_low: float
    share_high: float
    continuum: bool


def limit_rows(
    limits: Limits, payoffs: TableStack, labels: Labels | None, drawn: bool
) -> tuple[Limit, ...]:
    """The limits of one experiment. Only starts that were `drawn` at random give an interval."""
    from scipy.special import betaincinv

    shape, hits, starts = payoffs.shape, limits.counts, limits.reached.size
    earned = (
        sum_by_player(limits.profiles * payoffs.field.expected_payoffs(limits.profiles), shape)
        + 0.0
    )
    # Clopper and Pearson's interval.
    lows = betaincinv(hits, starts - hits + 1, 0.025)
    highs = np.where(hits == starts, 1.0, betaincinv(hits + 1, starts - hits, 0.975))
    intervals = np.where(drawn, np.column_stack([lows, highs]), np.nan).tolist()
    return tuple(
        Limit(
            tuple(tuple(each.tolist()) for each in by_player(limits.profiles[row], shape)),
            describe(limits.lows[row].tolist(), limits.highs[row].tolist(), shape, labels),
            tuple(np.ldexp(earned[row], payoffs.exponents[0]).tolist()),
            int(hits[row]) / starts,
            share_low=intervals[row][0],
            share_high=intervals[row][1],
            continuum=bool((limits.lows[row] != limits.highs[row]).any()),
        )
        for row in range(len(hits))
    )
