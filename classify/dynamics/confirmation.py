"""`confirm`: holding a verdict against the growth of volume that simulation measures."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

import numpy as np

from classify.display import Word
from classify.dynamics.engine import dimension
from classify.dynamics.flat_games import flat_profile
from classify.dynamics.learning_options import random_corners, random_start
from classify.dynamics.probes import SHORTEST_STAY, VOLUME_SIGNS, Claim, Probe, VolumeMeter
from classify.dynamics.rules import rule_name
from classify.errors import OptionError, whole_number
from classify.games.learning import parse_regularizer
from classify.games.region import Profile, Region
from classify.games.volume import exact_rate
from classify.verdict.certify import Result
from classify.verdict.decisions import Verdict

_LARGEST_DIMENSION = 500
# Small games get all these starts and steps; large ones, what this many operations pay for.
_STARTS, _FEWEST_STARTS, _STEPS = 8, 3, 200
_OPERATIONS = 200_000_000

_SIGNS = {Verdict.MWU_CHAOTIC: 1, Verdict.OMWU_CHAOTIC: -1, Verdict.NEUTRAL: 0}
_START, _CORNER, _LOW, _HIGH = "start", "boundary point", "low witness", "high witness"
_UNCLEAR = "the signal is under rounding before any step size makes it match the prediction"


class Status(Word):
    """What simulation says of a verdict."""

    CONFIRMED = "confirmed"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, repr=False)
class Confirmation:
    """What `confirm` gives. Print it to see the measurements that matter most.

    Attributes
    ----------
    status : str
        `confirmed`, `contradicted` or `inconclusive`.
    reason : str
        Why, in words.
    verdict, regularizer : str
        Those of the result that was tested.
    probes : tuple
        Every measurement of the mean growth of log-volume per step. Each has the fields `rule`,
        `place`, `step_sizes`, `steps`, `measured`, `predicted`, `error`, `least` and `most` (the
        range that the verdict claims), and `agrees` (True if clearly as claimed and as predicted,
        False if clearly not at two step sizes in a row, and otherwise None).
    """

    status: Status
    reason: str
    verdict: Verdict
    regularizer: str
    probes: tuple[Probe, ...]

    @property
    def summary(self) -> str:
        """The status and its reason, on one line."""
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

    MWU and OMWU run from seeded starts in the region, at a step size that is halved until the
    growth matches ε²C. An `indefinite` verdict is tested at its two witnesses. This is evidence in
    floating point, and it says nothing of play after it has left the region.

    Parameters
    ----------
    result : Result
        What `certify` returned.
    seed : int
        Fixes the starts.

    Returns
    -------
    Confirmation
        Its status is `inconclusive` where floats cannot tell, for an `undecided` verdict, and for
        a game with more than 500 dimensions.

    Examples
    --------
    >>> from classify import Game, certify
    >>> confirm(certify(Game.zero_sum([[1, -1], [-1, 1]]))).status
    'confirmed'
    """
    if not isinstance(result, Result):
        raise OptionError(f"confirm takes what certify returns; got a {type(result).__name__}")
    random = np.random.default_rng(whole_number("the seed", seed))
    verdict, shape = Verdict(result.verdict), result.game.shape
    # Players without a choice add no dimension, but they do take up room.
    size = max(dimension(shape), sum(shape) // 2)
    probes: list[Probe] = []
    if size > _LARGEST_DIMENSION:
        status = Status.INCONCLUSIVE
        reason = (
            f"not simulated: the dense tangent map would have {size:,} dimensions, "
            f"and the limit is {_LARGEST_DIMENSION}"
        )
    else:
        region = Region(shape, result.delta)
        meter = VolumeMeter(result.game, float(parse_regularizer(result.regularizer).power), region)
        if verdict == Verdict.INDEFINITE and result.witnesses:
            status, reason, probes = _at_witnesses(result, result.witnesses, meter)
        else:
            status, reason, probes = _across_region(result, meter, random)
    return Confirmation(status, reason, verdict, result.regularizer, tuple(probes))


def _across_region(
    result: Result, meter: VolumeMeter, random: np.random.Generator
) -> tuple[Status, str, list[Probe]]:
    shape, sign = result.game.shape, _SIGNS.get(result.verdict)
    claim = Claim(sign, Fraction(result.rate or 0))
    affordable = _OPERATIONS // meter.step_operations
    count = int(np.clip(affordable // SHORTEST_STAY, _FEWEST_STARTS, _STARTS))
    steps = int(np.clip(affordable // count, SHORTEST_STAY, _STEPS))
    depths = random.uniform(0.2, 0.95, (count, len(shape)))
    starts = np.array([random_start(meter.region, each, random) for each in depths])
    orbits = [meter.probe(rule, _START, starts, steps, claim) for rule in VOLUME_SIGNS]
    probes = [*orbits[0], *orbits[1]]
    if sign is None:
        return Status.INCONCLUSIVE, "the result claims nothing to test", probes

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
    expands, contracts = (
        rule_name(rule, result.regularizer) for rule in [*VOLUME_SIGNS][:: sign or 1]
    )
    finding = f"{expands} expands volume and {contracts} contracts it, as predicted,"
    if sign == 0:
        finding = "neither rule changes volume at the order of the step squared,"
    return Status.CONFIRMED, f"{finding} from {clear} of {count} starts", probes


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
