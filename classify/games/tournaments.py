"""The zero-sum game of a tournament. Every source of results becomes `Meetings` first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from classify.errors import InputError
from classify.games.labelled import Matrix, Names, numbered
from classify.games.numbers import Array, Floats, as_integers, quoted, read_numbers, rounding_errors
from classify.games.shapes import MAX_STRATEGIES, check_shape

CURES = ("drop", "ratings")

_NO_ENTRY = {"", "nan", "<na>", "none"}
_AS_SHARES = "write each as a share of 1, or with a % sign"
_MOST_MATCHES = 10**12
_GROUPS_TRIED = 50
# A weak prior on the ratings, in log odds, keeps that of a player who never won finite.
_PRIOR_DEVIATION = 3.0
# How many matches a win rate stands for in the fit, if its table does not say.
_NOMINAL_MATCHES = 100


@dataclass(frozen=True)
class Meetings:
    """The pairs of players who met, each once, as indices of `names`.

    The `first` player's share of the points, less a half, is `tops / bottoms` out of `whole`. If
    they are known, `counts` holds each pair's matches, and `squares` the sum of (score − ½)².
    """

    names: Names
    first: Array
    second: Array
    tops: Array
    bottoms: Array
    counts: Floats | None = None
    squares: Floats | None = None
    whole: int = 1
    notes: tuple[str, ...] = ()

    def leads(self) -> Floats:
        """The first players' shares of the points, less a half."""
        return np.asarray(self.tops / (self.bottoms * self.whole), dtype=np.float64)


def added_up(
    names: Names, first: Array, second: Array, points: Array, unit: int, counts: Array
) -> Meetings:
    """Meetings from lines in which `first` took `points / unit` from `second`, `counts` times."""
    real = (first != second) & (counts > 0)
    first, second, counts = first[real], second[real], counts[real]
    leads = (2.0 * points[real] - unit) * np.where(first < second, 1, -1)
    keys = np.minimum(first, second) * len(names) + np.maximum(first, second)
    pairs, pair = np.unique(keys, return_inverse=True)
    totals, sums, squares = (
        np.bincount(pair, counts * each, len(pairs)).astype(np.float64)
        for each in (1, leads, (leads / 2 / unit) ** 2)
    )
    if totals.max(initial=0) * unit > _MOST_MATCHES * 1000:
        raise InputError("a pair has too many matches to add up exactly")
    # Counts may be halves, as when a tie was counted as half a win.
    tops, bottoms = (2 * sums).astype(np.int64), (4 * unit * totals).astype(np.int64)
    return Meetings(names, *np.divmod(pairs, len(names)), tops, bottoms, totals, squares)


def is_count(values: Floats) -> Array:
    """Which values can count wins. A tie may have been counted as half of one."""
    return np.asarray((values >= 0) & (values < _MOST_MATCHES) & (values % 0.5 == 0))


def _entries(table: Matrix, what: str) -> tuple[Names, Array, Floats, Array | None]:
    """A square table's names, which entries off the diagonal are given, and their numbers."""
    values = table.values.astype(object) if table.values.dtype.kind == "U" else table.values
    if values.dtype.kind in "biuf":
        missing = np.isnan(values)
    else:
        flat = [str(value).strip().lower() in _NO_ENTRY for value in values.flat]
        missing = np.reshape(flat, values.shape)
    given = ~np.eye(len(values), dtype=bool) & ~missing
    names = table.rows or numbered(len(values))
    return names, given, *read_numbers(np.where(given, values, 0), what)


def _first_pair(names: Sequence[str], where: Array) -> str:
    return " against ".join(quoted(names[index]) for index in np.argwhere(where)[0])


def counted_meetings(table: Matrix) -> Meetings:
    """Meetings from a table of how many times the row beat the column."""
    table = table.squared()
    names, given, wins, _ = _entries(table, "the counts of wins")
    if (odd := ~is_count(wins)).any():
        raise InputError(
            f"{wins[odd][0]:g}, for {_first_pair(names, odd)}, is not a count of wins. For shares "
            "or percentages, use --as win-rates"
        )
    if len(wins) > 1 and not (np.triu(given).any() and np.tril(given).any()):
        raise InputError(
            "only one triangle of the table is filled, so the losses are unknown. Fill in the "
            "other, or write each cell as wins and losses, such as 14-6"
        )
    draws = 0 * wins if table.matches is None else np.triu(table.matches - wins - wins.T, 1)
    tally = np.stack([draws, wins])
    won, first, second = np.nonzero(tally > 0)
    meetings = added_up(names, first, second, won + 1, 2, tally[won, first, second])
    if (blank := ~given & (wins.T > 0)).any():
        note = f"read empty cells, as for {_first_pair(names, blank)}, as no wins"
        return replace(meetings, notes=(note,))
    return meetings


def rated_meetings(table: Matrix) -> Meetings:
    """Meetings from win rates W, in which None or NaN marks a gap. The payoffs are (W − Wᵀ)/2."""
    table, notes = table.squared(), []
    names, given, rates, fractions = _entries(table, "the win rates")
    if (outside := (rates < 0) | (rates > 100)).any():
        raise InputError(
            f"a win rate is from 0 to 1, or to 100, but that of {_first_pair(names, outside)} is "
            f"{rates[outside][0]:g}. For counts of wins, use --as win-counts, and for margins or "
            "other payoffs, --as symmetric"
        )
    if table.matches is not None:
        given &= table.matches > 0
    given &= ~given.T | (rates + rates.T > 0)  # Rates of 0 both ways mark a pair who never met.
    for half in (below := np.tri(len(rates), k=-1, dtype=bool), below.T):
        unsure = ~np.isin(rates.T[half & given], (1, 10, 100))
        if unsure.any() and not rates[half].any() and not (half & given.T & ~given).any():
            notes.append("took the zeros that fill one triangle for empty cells")
            given &= ~half
    whole, uneven = _whole(rates, given, names)
    if uneven.any():
        notes.append(
            f"the win rates of {_first_pair(names, uneven)} and back sum to "
            f"{(rates + rates.T)[uneven][0]:g}, not {whole}; took half the difference of such rates"
        )
    wins, unit = as_integers(rates, fractions)
    wins = np.where(given, wins, whole * unit - wins.T)
    first, second = pairs = np.nonzero(np.triu(given | given.T))
    tops, bottoms = (wins - wins.T)[pairs], np.full(len(first), 2 * unit, dtype=object)
    meetings = Meetings(names, first, second, tops, bottoms, whole=whole, notes=tuple(notes))
    if table.matches is None:
        return meetings
    # Opposite cells usually count the same matches, so the counts are not added.
    matches = np.where(given, table.matches, np.inf)
    counts = np.minimum(matches, matches.T)[pairs]
    return replace(meetings, counts=counts, squares=counts / 4)


def _whole(rates: Floats, given: Array, names: Names) -> tuple[int, Array]:
    """What the rates are out of, and which opposite rates do not sum to that."""
    both, sums, errors = given & given.T, rates + rates.T, rounding_errors(rates)
    uneven = {whole: both & (np.abs(sums - whole) > errors + errors.T) for whole in (1, 10, 100)}
    top = rates.max()
    whole = next(whole for whole in uneven if top <= whole)
    if uneven[whole].any() and (rates == rates.T)[both].all():
        raise InputError(
            f"the win rate of {_first_pair(names, uneven[whole])} is the same both ways. If one "
            "triangle repeats the other, keep the one that says how often the row beats the column"
        )
    if whole == 1:
        return whole, uneven[whole]
    if uneven[whole].any() and is_count(rates).all():
        raise InputError(
            f"the entries of {_first_pair(names, uneven[whole])} and back sum to "
            f"{sums[uneven[whole]][0]:g}, not to 1, 10 or 100. If they count wins, use --as "
            f"win-counts. If they are win rates, {_AS_SHARES}"
        )
    if (small := (rates > 0) & (rates < 1) & (~both | uneven[whole])).any():
        raise InputError(
            f"the win rate {rates[small][0]:g} of {_first_pair(names, small)} looks like a share "
            f"of 1, but another is {top:g}. To put all on one scale, {_AS_SHARES}"
        )
    if whole == 10 and not (both & ~uneven[whole]).any():
        raise InputError(
            f"win rates up to {top:g} may be out of 10 or out of 100. To say which, {_AS_SHARES}"
        )
    return whole, uneven[whole]


def payoff_table(meetings: Meetings, unmet: str | None) -> tuple[Matrix, Floats | None]:
    """The first player's payoffs, exactly, and their standard errors if the matches are counted."""
    names, notes = meetings.names, meetings.notes
    gaps = len(names) * (len(names) - 1) // 2 - len(meetings.first)
    if not len(meetings.first):
        raise InputError("holds no result between two different players")
    if gaps and unmet is None:
        raise _never_met(meetings, gaps)
    kept = _largest_group(meetings) if gaps and unmet == "drop" else np.arange(len(names))
    check_shape([len(kept)] * 2)
    values = np.zeros((len(kept), len(kept)), dtype=object)
    # A filled entry is no surer than the result of one match.
    stderr = (1 - np.eye(len(kept))) * meetings.whole / 2
    if len(kept) < len(names):
        ranked = np.argsort(-_opponents(meetings), kind="stable")
        others = [quoted(names[index]) for index in ranked[~np.isin(ranked, kept)]]
        more = f" and {len(others) - 20:,} more" if len(others) > 20 else ""
        notes += (
            f"kept {len(kept):,} of the {len(names):,} players, who have all met each other, and "
            f"left out {', '.join(others[:20])}{more}",
        )
    elif gaps:
        values[:] = _fitted_leads(meetings)
        notes += (
            f"filled {2 * gaps:,} of the {len(names) * (len(names) - 1):,} entries off the "
            "diagonal, those of players who never met, from a Bradley–Terry fit. A fit ranks the "
            "players in one order, so it adds no cycles of its own, and may hide real ones",
        )
    inside, first, second = _among(meetings, kept)
    tops, bottoms = (each[inside].astype(object) for each in (meetings.tops, meetings.bottoms))
    values[first, second] = np.frompyfunc(Fraction, 2, 1)(tops, bottoms)
    values[second, first] = -values[first, second]
    labels = tuple(names[index] for index in kept)
    table = Matrix(values, labels, labels, notes=notes)
    if meetings.counts is None or meetings.squares is None:
        return table, None
    # One win and one loss are added to the variance, or a clean sweep would seem certain.
    counts, leads = meetings.counts, meetings.leads()
    variance = (meetings.squares + 0.5) / (counts + 2) - (leads * counts / (counts + 2)) ** 2
    errors = meetings.whole * np.sqrt(variance / counts)
    stderr[first, second] = stderr[second, first] = errors[inside]
    return table, stderr


def _among(meetings: Meetings, players: Array) -> tuple[Array, Array, Array]:
    """Which meetings were between these players, and their two sides as indices of `players`."""
    places = np.full(len(meetings.names), -1)
    places[players] = np.arange(len(players))
    first, second = places[meetings.first], places[meetings.second]
    inside = (first >= 0) & (second >= 0)
    return inside, first[inside], second[inside]


def _opponents(meetings: Meetings) -> Array:
    return np.bincount(np.append(meetings.first, meetings.second), minlength=len(meetings.names))


def _never_met(meetings: Meetings, gaps: int) -> InputError:
    names, opponents = meetings.names, _opponents(meetings)
    lonely, first, second = opponents.argmin(), meetings.first, meetings.second
    known = [[lonely], second[first == lonely], first[second == lonely]]
    stranger = np.setdiff1d(np.arange(len(names)), np.concatenate(known))[0]
    return InputError(
        f"{gaps:,} of the {gaps + len(first):,} pairs never met, among them "
        f"{quoted(names[lonely])} and {quoted(names[stranger])}, which leaves "
        f"{np.count_nonzero(opponents < len(names) - 1):,} of the {len(names):,} players with an "
        "unknown payoff. Use --unmet drop to keep a large set of players who have all met, or "
        "--unmet ratings to fill the gaps from a Bradley–Terry fit; in Python, unmet="
    )


def _largest_group(meetings: Meetings) -> Array:
    """Many players who have all met. The most is a maximum clique, so the search is greedy."""
    ranked = np.argsort(-_opponents(meetings), kind="stable")[:MAX_STRATEGIES]
    inside, first, second = _among(meetings, ranked)
    met = np.zeros((len(ranked), len(ranked)), dtype=bool)
    met[first, second] = met[second, first] = True
    groups = []
    for start in range(min(len(ranked), _GROUPS_TRIED)):
        group, candidates = [start], met[start]
        friends = met[candidates].sum(axis=0)
        while candidates.any():
            group.append(best := int(np.where(candidates, friends, -1).argmax()))
            friends -= met[candidates & ~met[best]].sum(axis=0)
            candidates = candidates & met[best]
        groups.append(group)

    def merit(group: list[int]) -> tuple[int, float]:
        within = np.isin(first, group) & np.isin(second, group)
        return len(group), 0 if meetings.counts is None else meetings.counts[inside][within].sum()

    return np.sort(ranked[max(groups, key=merit)])


def _fitted_leads(meetings: Meetings) -> Floats:
    """Each player's chance against each other under a Bradley–Terry fit, less a half."""
    from scipy.optimize import minimize
    from scipy.sparse import coo_array, csgraph
    from scipy.special import expit, log_expit

    names, first, second = meetings.names, meetings.first, meetings.second
    counts = np.full(len(first), _NOMINAL_MATCHES) if meetings.counts is None else meetings.counts
    shares, size = meetings.leads() + 0.5, len(names)
    _, part = csgraph.connected_components(coo_array((counts, (first, second)), (size, size)))
    if part.any():
        raise InputError(
            f"no chain of matches links {quoted(names[0])} to {quoted(names[part.argmax()])}, so "
            "ratings cannot compare them. Read each league apart, or use --unmet drop"
        )

    def misfit(ratings: Floats) -> tuple[float, Floats]:
        gaps, pull = ratings[first] - ratings[second], ratings / _PRIOR_DEVIATION**2
        likelihood = counts @ (shares * log_expit(gaps) + (1 - shares) * log_expit(-gaps))
        excess = counts * (expit(gaps) - shares)
        slope = np.bincount(first, excess, size) - np.bincount(second, excess, size) + pull
        return float(ratings @ pull / 2 - likelihood), slope

    ratings = minimize(misfit, np.zeros(size), jac=True, method="L-BFGS-B", tol=1e-13).x
    # Further digits would be the solver's noise.
    upper = np.triu(np.round((expit(ratings[:, None] - ratings) - 0.5) * meetings.whole, 4))
    return np.asarray(upper - upper.T)
