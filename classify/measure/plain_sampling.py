"""Plain sampling: decide some games, and count the members of each family.

A *pilot* sample comes first. It shows what a game costs, and whether a family is rare. A sample is
given as a range, which holds the first game of each chunk and stops where the games do.

Costs are in units of about a nanosecond. Sample sizes come from these figures and never from a
clock, so that a seed fixes the answer.
"""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from classify.forecasting.experiments import plan_experiments
from classify.games.learning import ENTROPY
from classify.games.numbers import Flags, Floats
from classify.games.stack import Stack
from classify.measure.ensembles import BOTH, LP_ONLY, OUTLOOK_FAMILIES, VERDICT_FAMILIES, Ensemble
from classify.outlook import outlooks
from classify.outlook.nondegeneracy import most_vertices
from classify.outlook.outlooks import NEVER_CONVERGES, OUTLOOKS, UNPROVEN
from classify.outlook.prover import prove_outlooks
from classify.outlook.traps import has_pure_equilibrium
from classify.verdict import decisions as words
from classify.verdict.bernstein import root_work
from classify.verdict.cascade import decide_in_floats, decide_stack
from classify.verdict.decisions import Codes, Columns
from classify.verdict.mean_cycle import karp_work

# Roughly where floats can no longer decide a game, and exact arithmetic takes over.
_LEAST_DELTA, _LEAST_DECORRELATION = 1e-20, 1e-10
_EXACT_WORK, _WITNESS_WORK, _SEMIDEFINITE_WORK, _TIE_WORK = 1e6, 2e6, 5e7, 2e5
# Under another regularizer than the entropy, what floats leave open is far harder.
_EXACT_FTRL_WORK = 1e7


def verdict_cost(ensemble: Ensemble, subdivided: float = 0, exact: float = 0) -> float:
    """Of one game, given the shares of games that need subdivision and exact arithmetic."""
    shape, correlation = ensemble.shape, ensemble.distribution.correlation
    cost = 200.0 + 10 * len(shape) * math.prod(shape)
    if ensemble.is_bimatrix:
        cost += karp_work(*ensemble.sorted_shape) / 8
    nearly_degenerate = 0 < 1 - abs(correlation) < _LEAST_DECORRELATION
    if min(shape) == 1 or ensemble.problem.proof_region.delta < _LEAST_DELTA or nearly_degenerate:
        exact = 1
    exact_work = _EXACT_WORK if ensemble.regularizer == ENTROPY else _EXACT_FTRL_WORK
    cost = (1 - exact) * cost + exact * (exact_work + 100 * cost)
    subdivision = root_work(shape) if ensemble.is_bimatrix else math.pow(root_work(shape), 1.15)
    return cost + subdivided * (1500 + subdivision)


def may_need_exact_arithmetic(ensemble: Ensemble) -> bool:
    """Whether only trying can show how often floats fail, as with ties in a user's games."""
    return not ensemble.distribution.is_generated or ensemble.regularizer != ENTROPY


def verdicts_work(ensemble: Ensemble, games: Floats, decisions: Columns) -> float:
    """What some games have cost, given how each was decided."""
    # A game has paid for every method up to the one that decided it.
    semidefinite = (decisions.method == words.SEMIDEFINITE) | (decisions.verdict == words.UNDECIDED)
    searched = semidefinite | (decisions.method == words.WITNESS_SEARCH)
    subdivided = searched | np.isin(
        decisions.method, (words.PAYMENT, words.SUBDIVISION, words.CURVED_SUBDIVISION)
    )
    exact = 0.0
    if may_need_exact_arithmetic(ensemble):
        exact = float((decide_in_floats(games, ensemble.problem).verdict < 0).mean())
    work = len(games) * verdict_cost(ensemble, float(subdivided.mean()), exact)
    return work + int(searched.sum()) * _WITNESS_WORK + int(semidefinite.sum()) * _SEMIDEFINITE_WORK


def outlook_cost(ensemble: Ensemble, walked: float = 0, tied: float = 0) -> float:
    """Of one game, given the shares whose best-reply polytopes are walked, and that have ties."""
    shape = ensemble.shape
    cost = 1500.0 + 20 * len(shape) * math.prod(shape) * max(shape)
    if ensemble.is_bimatrix:
        rows, columns = ensemble.sorted_shape
        vertices = most_vertices(rows, columns, ensemble.budget)
        if vertices:
            typical = min(math.isqrt(math.comb(rows + columns, rows)), vertices)
            cost += walked * 40 * typical * (rows + 1) * (columns + 1)
    return cost + tied * _TIE_WORK


def outlooks_work(ensemble: Ensemble, games: Floats, reasons: Codes) -> float:
    """What some games' outlooks have cost, given the reason for each."""
    walks = [outlooks.NONDEGENERATE, outlooks.DEGENERATE, outlooks.OUT_OF_BUDGET]
    ties = [outlooks.WEAK_EQUILIBRIUM, outlooks.DEGENERATE]
    walked, tied = (float(np.isin(reasons, each).mean()) for each in (walks, ties))
    return len(games) * outlook_cost(ensemble, walked, tied)


_MEMBERS_KEPT = 8


@dataclass
class Tally:
    """What was proven of `size` games, with the first few members of each verdict family.

    `undecided` counts the games that were left undecided, or among outlooks, unproven.
    """

    size: int = 0
    undecided: int = 0
    work: float = 0
    hits: Counter[str] = field(default_factory=Counter)
    members: dict[str, list[Floats]] = field(default_factory=dict)

    def unknown(self, family: str) -> int:
        """The games that may or may not be members. The paper's tests always decide."""
        return self.undecided if family in ("chaotic", *OUTLOOK_FAMILIES) else 0

    def possible(self, family: str) -> int:
        return self.hits[family] + self.unknown(family)


def memberships(decisions: Columns, rule: str) -> dict[str, Flags]:
    """For each verdict family, which games are in it."""
    code = words.RULES.index(rule)
    dominated, by_lp = decisions.domination == code, decisions.lp == code
    return {
        "domination": dominated,
        "lp": by_lp,
        "paper": dominated | by_lp,
        "chaotic": decisions.verdict == code,
        BOTH: dominated & by_lp,
        LP_ONLY: by_lp & ~dominated,
    }


def tally_verdicts(games: Floats, ensemble: Ensemble, keep: int = _MEMBERS_KEPT) -> Tally:
    decisions, _ = decide_stack(Stack(games), ensemble.problem.settings)
    within = memberships(decisions, ensemble.rule)
    return Tally(
        len(games),
        int((decisions.verdict == words.UNDECIDED).sum()),
        verdicts_work(ensemble, games, decisions),
        Counter({family: int(flags.sum()) for family, flags in within.items()}),
        {each: list(games[np.flatnonzero(within[each])[:keep]]) for each in VERDICT_FAMILIES},
    )


def tally_outlooks(games: Floats, ensemble: Ensemble) -> Tally:
    """The outlooks that `forecast` gives, each game at its own default step size."""
    settings = ensemble.forecast_settings()
    experiments, _ = plan_experiments(games, np.arange(len(games)), [settings])
    proven = prove_outlooks(games, settings.learning, experiments.step_sizes, ensemble.budget)
    found = proven.outlook
    has_density = ensemble.distribution.log_volume(ensemble.shape) is not None
    if has_density and ensemble.rule == "mwu" and ensemble.regularizer == ENTROPY:
        # Almost every game has only regular equilibria (Harsanyi, 1973), and MWU is repelled from
        # those that are not pure. That settles the measure, though it proves nothing of one game.
        found = np.where((found == UNPROVEN) & ~has_pure_equilibrium(games), NEVER_CONVERGES, found)
    counts = np.bincount(found, minlength=len(OUTLOOKS)).tolist()
    hits = Counter(dict(zip(map(str, OUTLOOKS), counts, strict=True)))
    return Tally(len(games), counts[UNPROVEN], outlooks_work(ensemble, games, proven.reason), hits)


def add_tallies(tallies: Iterable[Tally]) -> Tally:
    total = Tally()
    for tally in tallies:
        total.size += tally.size
        total.undecided += tally.undecided
        total.work += tally.work
        total.hits += tally.hits
        for name, games in tally.members.items():
            total.members[name] = (total.members.get(name, []) + games)[:_MEMBERS_KEPT]
    return total


_WORK, _PILOT_WORK, _CHUNK_WORK = 2e9, 1e8, 2e7
_MOST_TRIAL_GAMES, _MOST_PILOT_GAMES = 32, 20_000
_FEWEST_GAMES, _MOST_GAMES = 8, 2_000_000
# The pilot's games come from far along the data set, so the count that it sets is independent of
# the games counted, and the binomial interval is exact.
_PILOT_START = 2**60


def tally_chunk(ensemble: Ensemble, outlooks: bool, seed: int, sample: range, start: int) -> Tally:
    """The outlooks, or else the verdicts, of the chunk of a sample that begins at `start`."""
    stop = min(start + sample.step, sample.stop)
    games = ensemble.distribution.games(ensemble.shape, seed, start, stop)
    return tally_outlooks(games, ensemble) if outlooks else tally_verdicts(games, ensemble)


def _chunks(start: int, games: int, cost: float) -> range:
    return range(start, start + games, max(int(_CHUNK_WORK / cost), 1))


def trial_games(ensemble: Ensemble, outlooks: bool) -> range:
    """A few games that set the size of the pilot. Each is assumed to be a hard one."""
    cost = outlook_cost(ensemble, walked=1) if outlooks else verdict_cost(ensemble, subdivided=1)
    return _chunks(_PILOT_START, min(math.ceil(_PILOT_WORK / cost), _MOST_TRIAL_GAMES), cost)


def pilot_games(ensemble: Ensemble, trial: Tally) -> range:
    cost = trial.work / trial.size
    if may_need_exact_arithmetic(ensemble):
        # So few games can miss every slow one, so one is added.
        cost += verdict_cost(ensemble, exact=1) / trial.size
    return _chunks(_PILOT_START, min(math.ceil(_PILOT_WORK / cost), _MOST_PILOT_GAMES), cost)


def sample_games(pilot: Tally, effort: float) -> range:
    """The same games for every family, so that nested families get nested counts."""
    cost = pilot.work / pilot.size
    games = math.ceil(effort * min(_WORK / cost, _MOST_GAMES))
    return _chunks(0, max(games, _FEWEST_GAMES), cost)
