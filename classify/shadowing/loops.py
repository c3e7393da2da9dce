"""Finding the loops of the shadowing theorem, for any smooth map. Nothing here is trusted.

docs/chaos.md states the theorem, whose letters are used here. A map takes an array with a
point in each row. It must work on floats, on complex numbers, which give its derivative, and on
Decimals, which give the centres their last digits.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Context, Decimal, localcontext
from typing import Any, NamedTuple

import numpy as np

from classify.games.numbers import Array, Floats
from classify.stopping import stop_if_abandoned

PRECISE = Context(prec=60, traps=[])
as_decimals: Callable[[Array], Array] = np.frompyfunc(Decimal, 1, 1)

_LONGEST_PERIOD = 80
# A run has returned if its distance has fallen to this share of the greatest so far.
_CLOSE_RETURN = 0.3
# Loops grow as the reciprocal of the exponent that is nearest 0.
_WEAKEST_EXPONENT = 0.002
# The most entries that the matrices of one loop may have, which bounds the memory.
_MOST_ENTRIES = 2**22
# Beyond this K, floats no longer give the matrices to within 1.
_LARGEST_MATRIX = 1e13
# The work that one unit of budget pays for, in operations on entries of arrays.
_OPERATIONS_A_UNIT = 2**21
_OPERATIONS_A_CALL = 20_000


class OutOfBudget(Exception):
    """The search may do no more work."""


@dataclass
class System:
    """A smooth map, with an account of the work done on it.

    `cost` is about how many operations the image of one point takes.
    """

    step: Callable[[Array], Array]
    cost: int
    budget: float

    def spend(self, operations: float) -> None:
        stop_if_abandoned()
        self.budget -= (operations + _OPERATIONS_A_CALL) / _OPERATIONS_A_UNIT
        if self.budget < 0:
            raise OutOfBudget

    def __call__(self, points: Array) -> Array:
        price = {"f": 1, "c": 4, "O": 200}[points.dtype.kind] * self.cost
        # Pieces keep the memory small, and let the work be stopped.
        rows, images = max(1, 2**24 // price), []
        for start in range(0, len(points), rows):
            self.spend(price * min(rows, len(points) - start))
            images.append(self.step(points[start : start + rows]))
        return np.concatenate(images)

    def derivatives(self, points: Floats) -> Floats:
        """f(z + ih·v) has the imaginary part h·Dv, to full precision if h is tiny."""
        count, d = points.shape
        nudged = (points[:, None] + 1e-40j * np.eye(d)).reshape(count * d, d)
        return np.asarray(self(nudged).imag.reshape(count, d, d).mT * 1e40)

    def runs(self, starts: Floats, length: int) -> Floats:
        """Shaped (length, starts, d)."""
        points = [starts]
        while len(points) < length:
            points.append(self(points[-1]))
        return np.array(points)


# Periodic orbits, by Newton's method on all their points at once.


def _misses(system: System, loop: Array) -> Floats:
    return np.asarray(system(loop) - np.roll(loop, -1, axis=0), np.float64)


def _correction(system: System, derivatives: Floats, misses: Floats) -> Floats:
    """The offsets v with v′ = Dv + miss all round the loop."""
    count, d = misses.shape
    system.spend(count * d * d * (d + 30))
    if count == 1:
        return np.linalg.solve(np.eye(d) - derivatives[0], misses[0])[None]
    from scipy.linalg import solve_banded

    # In the order first, last, second, ... the cyclic system is banded. Elimination is then
    # stable, which in the plain order it is not.
    nodes, width = np.arange(count), 3 * d - 1
    places = np.minimum(2 * nodes, 2 * (count - nodes) - 1)[:, None] * d + np.arange(d)
    rows, columns = np.roll(places, -1, axis=0), places[:, None, :]
    bands, right = np.zeros((2 * width + 1, count * d)), np.empty(count * d)
    bands[width] = 1
    bands[width + rows[:, :, None] - columns, columns] = -derivatives
    right[rows] = misses
    return np.asarray(solve_banded((width, width), bands, right, check_finite=False)[places])


def _periodic_orbit(system: System, loop: Floats) -> Floats | None:
    """A periodic orbit near these points, if damped Newton steps reach one."""
    if len(loop) * (loop.shape[1] ** 2 + 100) > _MOST_ENTRIES:
        return None
    misses = _misses(system, loop)
    with suppress(np.linalg.LinAlgError):
        for _ in range(25):
            if np.abs(misses).max() < 1e-14 * (1 + np.abs(loop).max()):
                break
            correction = _correction(system, system.derivatives(loop), misses)
            for share in 1, 1 / 2, 1 / 4, 1 / 8, 1 / 32:
                after = _misses(system, loop + share * correction)
                if np.linalg.norm(after) < np.linalg.norm(misses):
                    loop, misses = loop + share * correction, after
                    break
            else:
                break
    return loop if np.abs(misses).max() < 1e-10 else None


def _centres(system: System, loop: Floats, derivatives: Floats, places: int) -> list[list[str]]:
    """A periodic orbit to this many decimal places. Each round gains about ten."""
    with localcontext(PRECISE):
        precise = as_decimals(loop)
        for _ in range(places // 8):
            correction = _correction(system, derivatives, _misses(system, precise))
            precise = precise + as_decimals(correction)
            if np.abs(correction).max() < 10.0 ** (6 - places):
                break
        return [[f"{each:z.{places}f}" for each in centre] for centre in precise]


def _nodes(centres: list[list[str]], matrices: Floats, stretch: float) -> list[dict[str, Any]]:
    """Rounding the matrices changes DᵀQ′D − Q by less than 0.1."""
    places = math.ceil(math.log10(10 * len(centres[0]) * stretch**2))
    return [
        {"centre": centre, "matrix": [[f"{each:z.{places}f}" for each in row] for row in matrix]}
        for centre, matrix in zip(centres, ((matrices + matrices.mT) / 2).tolist(), strict=True)
    ]


def _norm(matrices: Floats) -> float:
    """The largest Frobenius norm, and at least 1. It is NaN if any entry is."""
    return float(np.linalg.norm(matrices, axis=(-2, -1)).max(initial=1))


def _scales(size: float, stretch: float, caution: int) -> tuple[int, int]:
    """The decimal places of r and of ρ, given K and M.

    DᵀQ′D varies over a cube by about K·M·r times the map's curvature. That is taken to be M, times
    10 to the power of `caution`.
    """
    radius = math.ceil(math.log10(size * stretch**2)) + caution
    return radius, radius + math.ceil(math.log10(10 * size**1.5 * stretch))


@np.errstate(all="ignore")
def stable_point(system: System, guess: Floats) -> dict[str, Any] | None:
    """The radius and the loop for an attracting fixed point near `guess`, if there is one."""
    if not len(guess):
        return {"radius": "1e-9", "loops": [[{"centre": [], "matrix": []}]]}
    if (point := _periodic_orbit(system, guess[None])) is None:
        return None
    derivatives = system.derivatives(point)
    # H = 2·Σ (Dᵀ)ⁿDⁿ has H − DᵀHD = 2I. Each round doubles the number of its terms.
    total, power = 2 * np.eye(len(guess))[None], derivatives
    while _norm(total) < _LARGEST_MATRIX and np.abs(power).max() > 1e-9:
        total, power = total + power.mT @ total @ power, power @ power
    if not _norm(total) < _LARGEST_MATRIX:
        return None
    radius, error = _scales(_norm(total), _norm(derivatives), caution=9)
    centres = _centres(system, point, derivatives, error + 3)
    return {"radius": f"1e-{radius}", "loops": [_nodes(centres, -total, _norm(derivatives))]}


# Horseshoes: an unstable cycle A, and a loop B that leaves it and comes back.


class _Cycle(NamedTuple):
    """A hyperbolic periodic orbit with `unstable` positive exponents.

    A loop that leaves it is e times closer to it `lead` steps earlier. One that comes back is e
    times closer `tail` steps later.
    """

    points: Floats
    unstable: int
    lead: float
    tail: float

    def around(self, excursion: Floats, depth: float) -> Floats:
        """A loop of the excursion between copies of the cycle, which gain `depth` powers of e."""
        before, after = (
            np.tile(self.points, (math.ceil(depth * steps / len(self.points)), 1))
            for steps in (self.lead, self.tail)
        )
        return np.concatenate([before, excursion, after])

    def distances(self, points: Floats) -> tuple[Floats, Array]:
        """How far each point is from the cycle, and which of the cycle's points is nearest."""
        from scipy.spatial import KDTree

        distances, nearest = KDTree(self.points).query(np.nan_to_num(points).clip(-1e99, 1e99))
        return np.asarray(distances), np.asarray(nearest)


def _unstable_cycle(system: System, guess: Floats) -> _Cycle | None:
    if (points := _periodic_orbit(system, guess)) is None:
        return None
    repeats = np.flatnonzero(np.abs(points - points[0]).max(axis=1) < 1e-7)
    points = points[: repeats[1]] if len(repeats) > 1 else points
    product = np.eye(points.shape[1])
    for derivative in system.derivatives(points):
        product = derivative @ product
    if not np.isfinite(product).all():
        return None
    exponents = np.log(np.abs(np.linalg.eigvals(product))) / len(points)
    if exponents.max() < 0 or np.abs(exponents).min() < _WEAKEST_EXPONENT:
        return None
    growth = exponents[exponents > 0].min()
    decay = -exponents[exponents < 0].max(initial=-np.inf)
    # The matrices must converge too, and each side's do so at the other side's rate.
    lead, tail = 1 / min(growth, 3 * decay), 1 / min(decay, 3 * growth)
    return _Cycle(points, int((exponents > 0).sum()), lead, tail)


def _cycles(system: System, runs: Floats) -> list[_Cycle]:
    """Unstable cycles near the runs' closest returns, those that promise short loops first."""
    found, length = {}, len(runs) - _LONGEST_PERIOD
    reach = np.zeros((length, runs.shape[1]))
    for period in range(1, _LONGEST_PERIOD + 1):
        system.spend(runs.size)
        moves = runs[period : period + length] - runs[:length]
        distances = np.sqrt(np.einsum("tsi,tsi->ts", moves, moves))
        reach = np.maximum(reach, distances)
        # A return counts by how far the run has been. One that is exact is to an attractor.
        scores = distances / (reach if period > 1 else 1)
        scores[~(distances > 1e-6) | np.isnan(scores)] = np.inf
        # A horseshoe need not attract, so the early steps get their own turn.
        for start, stop in (0, 10), (10, 100), (100, length):
            time, run = divmod(int(scores[start:stop].argmin()), runs.shape[1])
            if period > 1 and scores[start + time, run] > _CLOSE_RETURN:
                continue
            if cycle := _unstable_cycle(system, runs[start + time :, run][:period]):
                found[len(cycle.points), round(cycle.points.sum(), 5)] = cycle
    return sorted(found.values(), key=lambda each: each.lead + each.tail + len(each.points) / 10)


def _excursions(
    system: System, cycle: _Cycle, count: int, random: np.random.Generator
) -> Iterator[Floats]:
    """Periodic orbits that begin beside the cycle's first point, and go far from the cycle."""
    first = cycle.points[0]
    nudges = random.normal(size=(count, len(first))) * 10 ** random.uniform(-4, -2, (count, 1))
    runs = system.runs(first + nudges, 400 + int(4 * cycle.lead))
    system.spend(10 * runs.size)
    distances, nearest = cycle.distances(runs)
    reach = np.maximum.accumulate(distances)
    scores = np.where(reach > 0.1, distances / reach, np.inf)
    # Short excursions come first: they give a better bound, and smaller matrices.
    for length in np.geomspace(4, len(runs), 12).astype(int):
        for run in scores[:length].min(axis=0).argsort()[:2]:
            time = scores[:length, run].argmin()
            if not scores[time, run] < _CLOSE_RETURN:
                break
            stretch = np.concatenate([runs[:time, run], cycle.points[nearest[time, run] :]])
            scores[: time + 1, run] = np.inf
            loop = _periodic_orbit(system, cycle.around(stretch, depth=5))
            if loop is None:
                continue
            # Newton's method may have moved off the cycle, or have pulled the excursion onto it.
            if math.dist(loop[0], first) < 0.02 < cycle.distances(loop)[0].max():
                yield loop


def _cone_matrices(system: System, derivatives: Floats, cycle: _Cycle) -> Floats:
    """Matrices with DᵀQ′D − Q ≥ 2I round a loop that begins and ends on the cycle.

    U and S are orthonormal bases of the unstable and stable directions, with DU = U′g and
    DS = S′h. Then Q is G on U and −H on S, where gᵀG′g = G + 4I and H = hᵀH′h + 4I.
    """
    count, d, _ = derivatives.shape
    u, warm_up = cycle.unstable, int(15 * max(cycle.lead, cycle.tail)) + d
    bases, forms = np.zeros((2, count, d, d))
    generic = np.linalg.qr(np.random.default_rng(0).normal(size=(d, d))).Q

    basis, form = generic[:, :u], np.zeros((u, u))
    for time in range(-warm_up, count):
        system.spend(d**3)
        bases[time % count, :, :u], forms[time % count, :u, :u] = basis, form
        basis, g = np.linalg.qr(derivatives[time % count] @ basis)
        inverse = np.linalg.inv(g)
        form = inverse.T @ (form + 4 * np.eye(u)) @ inverse

    # The stable directions are orthogonal to those that Dᵀ stretches most, going backwards.
    basis, form = generic, np.zeros((d - u, d - u))
    for time in reversed(range(count + warm_up)):
        system.spend(d**3)
        derivative = derivatives[time % count]
        earlier = np.linalg.qr(derivative.T @ basis[:, :u], "complete").Q
        h = basis[:, u:].T @ derivative @ earlier[:, u:]
        basis, form = earlier, h.T @ form @ h + 4 * np.eye(d - u)
        bases[time % count, :, u:], forms[time % count, u:, u:] = basis[:, u:], -form

    coordinates = np.linalg.inv(bases)
    return np.asarray(coordinates.mT @ forms @ coordinates)


def _two_loops(system: System, cycle: _Cycle, loop: Floats, caution: int) -> dict[str, Any] | None:
    """Lengthen a loop until it can share the cycle's first node, and write both."""
    derivatives = system.derivatives(loop)
    size, stretch = _norm(_cone_matrices(system, derivatives, cycle)), _norm(derivatives)
    if not size * stretch**2 < _LARGEST_MATRIX:
        return None
    radius, error = _scales(size, stretch, caution)
    gap = max(math.dist(loop[0], cycle.points[0]), 1e-9)
    padded = cycle.around(loop, depth=math.log1p(10 * stretch * gap * 10.0**error))
    if (longer := _periodic_orbit(system, padded)) is None:
        return None
    orbits = cycle.points, longer
    slopes = [system.derivatives(orbit) for orbit in orbits]
    cones = [_cone_matrices(system, each, cycle) for each in slopes]
    cones[1][0] = cones[0][0]
    for d, q in zip(slopes, cones, strict=True):
        if not np.linalg.eigvalsh(d.mT @ np.roll(q, -1, axis=0) @ d - q).min() > 1.5:
            return None
    places = error + math.ceil(math.log10(stretch)) + 1
    a, b = (
        _nodes(_centres(system, orbit, d, places), q, stretch)
        for orbit, d, q in zip(orbits, slopes, cones, strict=True)
    )
    return {"radius": f"1e-{radius}", "loops": [a, [a[0], *b[1:]]]}


@np.errstate(all="ignore")
def horseshoe(
    system: System,
    starts: Floats,
    random: np.random.Generator,
    accepts: Callable[[dict[str, Any]], bool],
) -> dict[str, Any] | None:
    """The first radius and pair of loops that `accepts` takes. Raises OutOfBudget.

    The loops have passed in floats, so a refusal most likely means that the radius was too large.
    """
    caution = 2
    for cycle in _cycles(system, system.runs(starts, 1000))[:20]:
        for loop in _excursions(system, cycle, len(starts), random):
            with suppress(np.linalg.LinAlgError):
                if proof := _two_loops(system, cycle, loop, caution):
                    if accepts(proof):
                        return proof
                    caution += 2
    return None
