"""`confirm`: holding a verdict against the growth of volume that simulation measures.

The step size is halved until the answer is clear. A measurement's error is taken as twice its gap
to the prediction ±ε²C, plus rounding. While the formula for C is right, the true value is then
inside the error whatever the step size, so a true claim cannot be contradicted. A gap that does not
shrink with the step is no error of the measurement, though: it is then the measurement that counts.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, groupby

import numpy as np

from classify.caching import cached_property
from classify.display import Word
from classify.dynamics.engine import dimension, duals_of
from classify.dynamics.flat_games import Tables, flat_profile, scaled_tables
from classify.dynamics.learning_options import least_share, random_corners, random_start
from classify.dynamics.recording import Learner
from classify.dynamics.rules import rule_name
from classify.errors import OptionError, whole_number
from classify.games.decomposition import strategic_part
from classify.games.graphical import AnyGame
from classify.games.learning import Learning
from classify.games.numbers import ROUNDOFF, Floats, nearest_float
from classify.games.region import Profile, Region
from classify.games.regularizers import Regularizer, parse_regularizer
from classify.games.volume import exact_rate
from classify.verdict.certify import Result
from classify.verdict.verdicts import Verdict

# Step sizes for payoffs scaled to about 1. At the last, ε² is near the rounding of a logarithm.
_STEP_SIZES = [2.0**-halvings for halvings in range(4, 21)]
# The share of a measurement, or for a claim of no growth the share of ε², that its error may be.
_AGREEMENT = 0.05
_FLATNESS = 1e-3
SHORTEST_STAY = 4


@dataclass(frozen=True)
class Probe:
    """The mean growth of log-volume a step, over `steps` steps in the region from one place.

    `step_sizes` holds one size, or one a player. The verdict says that the growth lies between
    `least` and `most`. `agrees` is True if it was clearly so, and as predicted; False if clearly
    not, at this step size and at twice it; None if it could not be told.
    """

    rule: str
    place: str
    step_sizes: tuple[float, ...]
    steps: int
    measured: float
    predicted: float
    error: float
    least: float
    most: float
    agrees: bool | None


@dataclass(frozen=True)
class Claim:
    """That C has a sign, and at least this size; that it is 0; or, for no sign, nothing."""

    sign: int | None
    rate: Fraction = Fraction(0)


@dataclass(frozen=True)
class _Reading:
    steps: int
    measured: float
    predicted: float

    @property
    def gap(self) -> float:
        return self.measured - self.predicted


@dataclass(frozen=True)
class VolumeMeter:
    """Measures how fast log-volume grows in one game, inside a region."""

    game: AnyGame
    regularizer: Regularizer
    region: Region

    @cached_property
    def tables(self) -> Tables:
        return scaled_tables(self.game, balance=True)

    @cached_property
    def _rounding(self) -> float:
        """A generous bound on the rounding of one step's growth: a sum of logarithms of norms."""
        size = dimension(self.game.shape) + 1
        return float(16 * ROUNDOFF * size**1.5)

    @cached_property
    def _natural_rate(self) -> float:
        """The size of C if nothing in it cancelled, or 1 if no two players interact."""
        strategic, total = scaled_tables(self.game, strategic_part, balance=True), 0.0
        for part in strategic.parts.values():
            total += sum(a * b for a, b in combinations([np.abs(each).max() for each in part], 2))
        if total == 0:
            return 1.0
        return nearest_float(Fraction(total) * strategic.rate_unit / self.tables.rate_unit)

    def learner(self, rule: str, step: float) -> Learner:
        return Learner(self.tables, Learning(rule, self.regularizer), (step,) * self.game.players)

    def probe(self, rule: str, place: str, starts: Floats, steps: int, claim: Claim) -> list[Probe]:
        """Test a claim from each flat profile. One whose stay is always too short is left out."""
        duals = duals_of(starts, float(self.regularizer.power))
        found: dict[int, Probe] = {}
        gaps: dict[int, list[float]] = {index: [] for index in range(len(starts))}
        doubted: set[int] = set()
        for step in _STEP_SIZES:
            if not (pending := list(gaps)):
                break
            learner = self.learner(rule, step)
            least, most = self._limits(claim, learner)
            readings = self._read(learner, duals[pending], steps)
            for index, reading in zip(pending, readings, strict=True):
                if reading is None:
                    continue
                gaps[index].append(reading.gap / step**2)
                measured, error = reading.measured, self._error(reading, gaps[index])
                outside = not least - error <= measured <= most + error
                agrees = None
                if outside:
                    agrees = False if index in doubted else None
                    doubted.add(index)
                else:
                    doubted.discard(index)
                    agrees = self._is_clear(reading, claim, step) or None
                found[index] = Probe(
                    rule=rule,
                    place=place,
                    step_sizes=self._step_sizes(step),
                    steps=reading.steps,
                    measured=measured,
                    predicted=reading.predicted,
                    error=error,
                    least=least,
                    most=most,
                    agrees=agrees,
                )
                # Once rounding is the larger error, a smaller step only weakens the signal.
                if agrees is not None or (not outside and abs(reading.gap) < self._rounding):
                    del gaps[index]
        return [found[index] for index in sorted(found)]

    def _read(self, learner: Learner, duals: Floats, steps: int) -> list[_Reading | None]:
        skipped = len(learner.rule.first_signs)
        # A lone step is taken at a given point of the region, which rounding must not rule out.
        least = least_share(self.region) / (1 if steps > 1 else 2)
        times = np.arange(skipped + steps + 1)
        trace = learner.recorder(duals, tangent=True).record(times, least_share=least)
        with np.errstate(invalid="ignore"):
            measured = np.diff(trace.stretches, axis=1).sum(axis=-1)
        predicted = learner.predicted_growth(trace.profiles[:, :-1], 0)
        stays = np.where(trace.exits < 0, times[-1], trace.exits)
        readings: list[_Reading | None] = []
        for ours, theirs, stay in zip(measured, predicted, stays, strict=True):
            ours, theirs = ours[skipped:stay], theirs[skipped:stay]
            usable = len(ours) >= min(steps, SHORTEST_STAY) and np.isfinite([ours, theirs]).all()
            readings.append(
                _Reading(len(ours), float(ours.mean()), float(theirs.mean())) if usable else None
            )
        return readings

    def _limits(self, claim: Claim, learner: Learner) -> tuple[float, float]:
        if claim.sign is None:
            return -np.inf, np.inf
        if claim.sign == 0:
            return 0.0, 0.0
        bound = nearest_float(claim.rate / self.tables.rate_unit) * learner.steps[0] ** 2
        expands = claim.sign == learner.rule.volume_sign
        return (bound, np.inf) if expands else (-np.inf, 0.0 - bound)

    def _error(self, reading: _Reading, gaps: list[float]) -> float:
        gap, recent = abs(reading.gap), gaps[-4:]
        stuck = len(recent) == 4 and np.ptp(recent) < abs(gaps[-1]) / 100
        return self._rounding + gap * (0.1 if stuck and gap > 100 * self._rounding else 2)

    def _is_clear(self, reading: _Reading, claim: Claim, step: float) -> bool:
        error = self._rounding + 2 * abs(reading.gap)
        if claim.sign == 0:
            return abs(reading.measured) + error <= _FLATNESS * self._natural_rate * step**2
        return error <= _AGREEMENT * abs(reading.measured)

    def _step_sizes(self, step: float) -> tuple[float, ...]:
        units = dict.fromkeys(self.tables.units[:2])
        return tuple(nearest_float(Fraction(step) / unit) for unit in units)


_LARGEST_DIMENSION = 500
# Small games get all these starts and steps; large ones, what this many operations pay for.
_STARTS, _FEWEST_STARTS, _STEPS = 8, 3, 200
_OPERATIONS = 200_000_000

# The rules that verdicts speak of.
_RULES = ("mwu", "omwu")
SIGNS = {Verdict.MWU_CHAOTIC: 1, Verdict.OMWU_CHAOTIC: -1, Verdict.NEUTRAL: 0}
_START, _CORNER, _LOW, _HIGH = "start", "boundary point", "low witness", "high witness"
_UNCLEAR = "the signal is under rounding before any step size makes it match the prediction"


class Status(Word):
    """What simulation says of a verdict."""

    CONFIRMED = "confirmed"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, repr=False)
class Confirmation:
    """What `confirm` gives: a `status`, the `reason` for it, and the `probes` behind it.

    >>> from classify import Game, certify
    >>> confirm(certify(Game.potential([[1, 0], [0, 1]]))).summary
    'confirmed: OMWU expands volume and MWU contracts it, as predicted, from 8 of 8 starts'
    """

    status: Status
    reason: str
    verdict: Verdict
    regularizer: str
    probes: tuple[Probe, ...]

    @property
    def summary(self) -> str:
        return f"{self.status}: {self.reason}"

    def __repr__(self) -> str:
        return f"<Confirmation of {self.verdict}, {self.summary}>"

    def __str__(self) -> str:
        if not self.probes:
            return self.summary
        rows = [("rule", "from", "step size", "steps", "measured", "error", "predicted", "claimed")]
        for _, group in groupby(self.probes, lambda probe: (probe.rule, probe.place)):
            probe = min(group, key=_support)
            rows.append(
                (
                    rule_name(probe.rule, self.regularizer),
                    probe.place,
                    ", ".join(f"{size:.3g}" for size in probe.step_sizes),
                    str(probe.steps),
                    f"{probe.measured:+.3e}",
                    f"{probe.error:.0e}",
                    f"{probe.predicted + 0.0:+.3e}",
                    _claimed(probe),
                )
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        caption = "Growth of log-volume a step, where it was least favourable to the verdict:"
        return "\n".join([self.summary, caption, *table])


def _support(probe: Probe) -> tuple[int, float]:
    """Orders probes: those against the verdict, then the clear ones, each by the room it leaves."""
    room = min(probe.measured - probe.least, probe.most - probe.measured)
    first, last = probe.step_sizes[0], probe.step_sizes[-1]
    return (False, True, None).index(probe.agrees), room / first / last


def _claimed(probe: Probe) -> str:
    if probe.least == probe.most:
        return "0"
    if math.isfinite(probe.least):
        return f">= {probe.least:.3g}"
    return f"<= {probe.most:.3g}" if math.isfinite(probe.most) else "nothing"


def confirm(result: Result, seed: int = 0) -> Confirmation:
    """Hold a result's verdict and rate against the volume growth that simulation measures.

    Both rules run from seeded starts in the region, at a step size that is halved until the
    growth matches ε²C. An `indefinite` verdict is tested at its witnesses. The status is
    `inconclusive` where floats cannot tell, and for `undecided`, which claims nothing.

    >>> from classify import Game, certify
    >>> confirm(certify(Game.zero_sum([[1, -1], [-1, 1]]))).status
    'confirmed'
    """
    if not isinstance(result, Result):
        raise OptionError(f"confirm takes what certify returns; got a {type(result).__name__}")
    random = np.random.default_rng(whole_number("the seed", seed))
    verdict, size = Verdict(result.verdict), dimension(result.game.shape)
    probes: list[Probe] = []
    if size > _LARGEST_DIMENSION:
        status = Status.INCONCLUSIVE
        reason = (
            f"not simulated: the dense tangent map would have {size:,} dimensions, "
            f"and the limit is {_LARGEST_DIMENSION}"
        )
    else:
        region = Region(result.game.shape, result.delta)
        meter = VolumeMeter(result.game, parse_regularizer(result.regularizer), region)
        if verdict == Verdict.INDEFINITE and result.witnesses:
            status, reason, probes = _at_witnesses(result, result.witnesses, meter)
        else:
            status, reason, probes = _across_region(result, meter, random)
    return Confirmation(status, reason, verdict, result.regularizer, tuple(probes))


def _across_region(
    result: Result, meter: VolumeMeter, random: np.random.Generator
) -> tuple[Status, str, list[Probe]]:
    shape, sign = result.game.shape, SIGNS.get(result.verdict)
    claim = Claim(sign, Fraction(result.rate or 0))
    affordable = _OPERATIONS // meter.learner("mwu", 0).operations(tangent=True)
    count = int(np.clip(affordable // SHORTEST_STAY, _FEWEST_STARTS, _STARTS))
    steps = int(np.clip(affordable // count, SHORTEST_STAY, _STEPS))
    depths = random.uniform(0.2, 0.95, (count, len(shape)))
    starts = np.array([random_start(meter.region, each, random) for each in depths])
    orbits = [meter.probe(rule, _START, starts, steps, claim) for rule in _RULES]
    probes = [*orbits[0], *orbits[1]]
    if result.verdict == Verdict.UNDECIDED:
        return Status.INCONCLUSIVE, "an undecided result claims nothing to test", probes
    if sign is None:
        return (*_without_witnesses(orbits[0], count), probes)

    # A rate is usually tightest at a corner. These can contradict, but need not be clear.
    corners = random_corners(meter.region, count, random)
    points = np.vstack([corners, *map(flat_profile, result.witnesses or ())])
    probes += meter.probe("mwu", _CORNER, points, 1, claim)
    if against := [probe for probe in probes if probe.agrees is False]:
        return Status.CONTRADICTED, _objection(against[0], result), probes
    if 2 * min(map(len, orbits)) < count:
        return Status.INCONCLUSIVE, "the stay in the region is too short at every step size", probes
    clear = min(sum(probe.agrees is True for probe in orbit) for orbit in orbits)
    if 2 * clear < count:
        return Status.INCONCLUSIVE, _UNCLEAR, probes
    expands, contracts = (rule_name(rule, result.regularizer) for rule in _RULES[:: sign or 1])
    finding = f"{expands} expands volume and {contracts} contracts it, as predicted,"
    if sign == 0:
        finding = "neither rule changes volume at the order of the step squared,"
    return Status.CONFIRMED, f"{finding} from {clear} of {count} starts", probes


def _without_witnesses(probes: list[Probe], count: int) -> tuple[Status, str]:
    """`certify` always names witnesses, so this judges a result that has been altered."""
    signs = [probe.measured > 0 for probe in probes if probe.agrees]
    if len(set(signs)) == 2:
        return Status.CONFIRMED, "volume grows from some starts and shrinks from others"
    if len(signs) == count:
        return Status.CONTRADICTED, "the result names no witnesses, and all starts show one sign"
    return Status.INCONCLUSIVE, "the result names no witnesses"


def _at_witnesses(
    result: Result, witnesses: tuple[Profile, Profile], meter: VolumeMeter
) -> tuple[Status, str, list[Probe]]:
    """One step of the plain rule shows C at the very point; an orbit would leave it."""
    probes, findings = [], []
    for place, witness, sign in zip((_LOW, _HIGH), witnesses, (-1, 1), strict=True):
        point = flat_profile(witness)[None]
        found = meter.probe("mwu", place, point, 1, Claim(sign))
        finding = "expands" if sign > 0 else "contracts"
        if found and found[0].agrees is None and _is_exact_zero(result, witness):
            found, finding = meter.probe("mwu", place, point, 1, Claim(0)), "keeps"
        probes += found
        findings.append(finding)
    if against := [probe for probe in probes if probe.agrees is False]:
        return Status.CONTRADICTED, _objection(against[0], result), probes
    if [probe.agrees for probe in probes] != [True, True] or findings == ["keeps", "keeps"]:
        return Status.INCONCLUSIVE, f"at a witness, {_UNCLEAR}", probes
    rule = rule_name("mwu", result.regularizer)
    reason = f"{rule} {findings[0]} volume at one witness and {findings[1]} it at the other"
    return Status.CONFIRMED, reason, probes


def _is_exact_zero(result: Result, witness: Profile) -> bool:
    power = parse_regularizer(result.regularizer).power
    if power.denominator > 1:
        return False
    weights = tuple(tuple(share**power.numerator for share in mixture) for mixture in witness)
    return exact_rate(result.game, witness, weights) == 0


def _objection(probe: Probe, result: Result) -> str:
    return (
        f"{rule_name(probe.rule, result.regularizer)} changes log-volume by {probe.measured:+.3g} "
        f"a step from a {probe.place}, where {result.verdict} claims {_claimed(probe)}"
    )
