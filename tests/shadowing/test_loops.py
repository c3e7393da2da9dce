"""The search and the cone check on Hénon's map, which has nothing to do with games."""

from fractions import Fraction

import numpy as np
import pytest

from classify.certificates.checker.intervals import constant
from classify.certificates.checker.reading import Refusal
from classify.certificates.checker.shadowing_proofs import check_one_node, check_two_loops
from classify.shadowing.loops import System, horseshoe, stable_point


def searched(tenths):
    def step(points):
        x, y = points.T
        return np.stack([1 - tenths * x * x / 10 + y, 3 * x / 10], axis=1)

    return System(step, cost=10, budget=10_000)


def checked(tenths):
    a, b = constant(Fraction(tenths) / 10), constant(Fraction(3, 10))
    return lambda z: [constant(1) - a * z[0] * z[0] + z[1], b * z[0]]


def first_loops(tenths):
    random = np.random.default_rng(0)
    # Some of these starts escape to infinity.
    return horseshoe(searched(tenths), random.uniform(-1, 1, (64, 2)), random, lambda _: True)


def test_the_classical_map_has_a_horseshoe():
    proof = first_loops(14)
    check_two_loops(checked(14), 2, proof)
    # Its true entropy is 0.465.
    assert np.log(2) / sum(map(len, proof["loops"])) < 0.465
    with pytest.raises(Refusal):
        check_two_loops(checked("14.001"), 2, proof)


def test_a_tame_map_has_a_stable_point_and_no_horseshoe():
    assert first_loops(2) is None
    proof = stable_point(searched(2), np.array([1.0, 0.3]))
    check_one_node(checked(2), 2, proof)
    x = (np.sqrt(0.49 + 0.8) - 0.7) / 0.4
    assert list(map(float, proof["loops"][0][0]["centre"])) == pytest.approx([x, 0.3 * x])


def test_a_saddle_is_no_stable_point():
    assert stable_point(searched(14), np.array([0.63, 0.19])) is None


def node(centre, matrix):
    return {"centre": [str(centre)], "matrix": [[str(matrix)]]}


@pytest.mark.parametrize(
    "radius, centre, matrix, refusal",
    [
        ("1", 0, -4, None),
        # DᵀQD − Q − 1 is −3Q/4 − 1.
        ("1", 0, "-4/3", "cone"),
        ("1", 0, "-1.334", None),
        # K = 4, M = 1 and ρ = c/2, so r must exceed 32c.
        ("0.32", "0.01", -4, "too far"),
        ("0.3201", "0.01", -4, None),
    ],
)
def test_the_conditions_are_sharp_for_a_map_that_halves(radius, centre, matrix, refusal):
    def check():
        proof = {"radius": radius, "loops": [[node(centre, matrix)]]}
        return check_one_node(lambda z: [constant(Fraction(1, 2)) * z[0]], 1, proof)

    if refusal:
        with pytest.raises(Refusal, match=refusal):
            check()
    else:
        assert len(check()) == 1


def test_a_repelling_point_passes_the_cone_condition_but_is_not_stable():
    with pytest.raises(Refusal, match="negative definite"):
        check_one_node(lambda z: [z[0] + z[0]], 1, {"radius": "1", "loops": [[node(0, 1)]]})


def test_the_derivative_counts_throughout_the_cube():
    proof = {"radius": "0.4", "loops": [[node(0, -4)]]}
    check_one_node(lambda z: [z[0] * z[0]], 1, proof)
    with pytest.raises(Refusal, match="cone"):
        check_one_node(lambda z: [z[0] * z[0]], 1, proof | {"radius": "0.44"})
