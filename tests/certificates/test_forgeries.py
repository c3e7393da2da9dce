"""The checker refuses false horseshoes and stable points."""

import json
from decimal import ROUND_UP, Context, localcontext
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_learning import plain_run

from classify import CertificateError, Game, verify
from classify.certificates.verification import proven_claim

STORED = Path(__file__).parents[1] / "stored"
FILES = [STORED / "horseshoes-1.jsonl", STORED / "stable-points-2.jsonl"]
LINES = {
    json.loads(line)["game"]["name"]: line
    for file in FILES
    for line in file.read_text().splitlines()
}
HORSESHOES = ["self-play", "two players"]
RULES = ["mwu", "omwu", "alternating", "extragradient", "linear-mwu", "replicator"]


def opened(name):
    """A fresh copy of a stored certificate, and the proof inside it."""
    record = json.loads(LINES[name])
    return record, record["proofs"][0]


def refused(record, reason=None):
    with pytest.raises(CertificateError, match=reason):
        verify(record)


def nudged(text, by="1e-4"):
    return str(Fraction(text) + Fraction(by))


@pytest.mark.parametrize("name", LINES)
def test_a_stored_certificate_verifies_whatever_the_threads_decimal_context(name):
    with localcontext(Context(prec=1, rounding=ROUND_UP, Emin=-1, Emax=1)):
        assert verify(LINES[name])


def test_the_claim_names_the_step_and_the_bound():
    claim, nodes = proven_claim(LINES["self-play"]), sum(map(len, opened("self-play")[1]["loops"]))
    assert all(each in claim for each in ("horseshoe", "self-play", "step 40", f"ln(2)/{nodes}"))


@pytest.mark.parametrize("name", LINES)
def test_another_rule_or_way_of_playing_is_refused(name):
    record, _ = opened(name)
    for rule in {*RULES, "MWU"} - {record["rule"]}:
        refused(record | {"rule": rule})
    for step in None, "0", "-40", "8", ["40", "40", "40"]:
        refused(record | {"step": step})
    for loss in nudged(record["memory_loss"], "0.01"), "-0.1", "1.1":
        refused(record | {"memory_loss": loss})
    refused(record | {"self_play": not record["self_play"]})
    refused(record | {"self_play": int(record["self_play"])})
    refused(record | {"regularizer": "log-barrier"})
    for outlook in "converges", "never-converges":
        refused(record | {"outlook": outlook})


@pytest.mark.parametrize("name", [*HORSESHOES, "half-step", "memory loss"])
def test_a_nearby_step_is_refused(name):
    record, _ = opened(name)
    steps = np.broadcast_to(record["step"], 2).tolist()
    refused(record | {"step": list(map(nudged, steps))}, "too far")
    refused(record | {"step": [steps[0], nudged(steps[1])]}, "too far|one step size")


@pytest.mark.parametrize("name", LINES)
def test_a_nearby_game_is_refused(name):
    record, _ = opened(name)
    first, second = record["game"]["payoffs"]
    second[0][0] = nudged(second[0][0])
    refused(record, "symmetric" if record["self_play"] else "too far")
    first[0][0] = nudged(first[0][0])
    refused(record, "too far")


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize("radius", ["0", "-1e-5", "1e-59", "1e-9999", "0.9", "50", "1e9999"])
def test_another_radius_is_refused(name, radius):
    record, proof = opened(name)
    if (name, radius) != ("memory loss", "0.9"):  # That map contracts so strongly that 0.9 may do.
        refused(record | {"proofs": [proof | {"radius": radius}]})


@pytest.mark.parametrize("name", ["two players", "face"])
def test_every_centre_and_every_matrix_counts(name):
    for which, loop in enumerate(opened(name)[1]["loops"]):
        for place in range(len(loop)):
            record, proof = opened(name)
            node = proof["loops"][which][place]
            node["centre"][-1] = nudged(node["centre"][-1])
            refused(record, "too far|first nodes differ")
            record, proof = opened(name)
            node = proof["loops"][which][place]
            node["matrix"][0][0] = nudged(node["matrix"][0][0], "1e5")
            refused(record)


@pytest.mark.parametrize("name", LINES)
@pytest.mark.parametrize("factor", ["0", "-1", "1/100"])
def test_scaled_matrices_are_refused(name, factor):
    record, proof = opened(name)
    for node in (node for loop in proof["loops"] for node in loop):
        node["matrix"] = [[str(Fraction(x) * Fraction(factor)) for x in r] for r in node["matrix"]]
    refused(record, "cone|negative definite")


@pytest.mark.parametrize("name", ["two players", "face"])
def test_a_matrix_must_be_exactly_symmetric_and_of_the_right_size(name):
    record, proof = opened(name)
    node = proof["loops"][-1][-1]
    node["matrix"][0][1] = nudged(node["matrix"][0][1], "1e-99")
    refused(record, "not symmetric")
    node["matrix"].pop()
    refused(record, "dimension")
    record, proof = opened(name)
    proof["loops"][-1][-1]["centre"].append("0")
    refused(record, "dimension")


@pytest.mark.parametrize("name", HORSESHOES)
def test_a_horseshoe_needs_two_closed_loops_that_part(name):
    record, proof = opened(name)
    a, b = proof["loops"]
    shadow = [a[0], *a[1:], a[0] | {"centre": [nudged(x, "1e-30") for x in a[0]["centre"]]}, *a[1:]]
    farthest = np.argmax([abs(float(x["centre"][0]) - float(a[0]["centre"][0])) for x in b])
    for loops, reason in [
        ([a, a], "apart"),
        ([b, b], "apart"),
        ([b, b + b], "apart"),
        ([a, shadow], "apart"),
        ([b], "2 entries"),
        ([a, b, b], "2 entries"),
        ([[], b], "not empty"),
        ([a, b[1:] + b[:1]], "first nodes differ"),
        # Only the link from the last node to the first is broken.
        ([a, b[:farthest]], "too far"),
    ]:
        refused(record | {"proofs": [proof | {"loops": loops}]}, reason)
    assert verify(record | {"proofs": [proof | {"loops": [b, a + b]}]})


def test_one_claim_does_not_pass_for_another():
    horseshoe, loops = opened("two players")
    outlook, point = opened("face")
    refused(horseshoe | {"proofs": [loops | {"supports": [[0, 1], [0, 1]]}]}, "supports")
    refused(horseshoe | {"proofs": [loops | {"kind": "stable-point"}]}, "kind")
    refused(horseshoe | {"proofs": [loops, loops]})
    refused(horseshoe | {"format": "chaos-classify-horseshoe/2"}, "version")
    refused(horseshoe | {"entropy_bound": "1"}, "keys")
    refused(outlook | {"proofs": [point | {"kind": "horseshoe"}]})
    (loop,) = point["loops"]
    refused(outlook | {"proofs": [point | {"loops": [loop + loop]}]}, "one node")
    refused(outlook | {"proofs": [point | {"loops": [loop, loop]}]}, "1 entries")


def test_supports_are_checked():
    record, proof = opened("face")
    for supports in [[], [0, 1]], [[0, 0], [0, 1]], [[0, 3], [0, 1]], [[0, -1], [0, 1]], [[0, 2]]:
        refused(record | {"proofs": [proof | {"supports": supports}]}, "support")
    refused(record | {"memory_loss": "1e-50"}, "memory loss")
    record, proof = opened("half-step")
    refused(record | {"proofs": [proof | {"supports": [[0, 1], [1, 0]]}]}, "equal")


@pytest.mark.parametrize("payoff, loses", [("-1e-9", True), ("0", False), ("1e-9", False)])
def test_a_strategy_outside_the_support_must_earn_strictly_less(payoff, loses):
    record, _ = opened("face")
    record["game"]["payoffs"][0][1] = [payoff, payoff]
    assert verify(record) if loses else refused(record, "earn less") is None


def test_extragradient_compares_payoffs_at_the_half_step():
    record, proof = opened("half-step")
    matrix = np.array([[-5, 0, 0], [0, -5, 7], [-4, 3, 0]])
    duals = np.array([[float(proof["loops"][0][0]["centre"][0]), 0, -30]])
    path = plain_run(Game.symmetric(matrix), "extragradient", "entropy", 0.75, 5, duals, 0, True)
    first, *_, last = path[1][:, 0]
    # At the point itself the third strategy earns less than the second, and yet it grows.
    assert (matrix @ first)[2] < (matrix @ first)[1] and last[2] > 100 * first[2]
    record["game"]["payoffs"] = [each.astype(str).tolist() for each in (matrix, matrix.T)]
    refused(record, "earn less")


def test_linear_mwu_needs_positive_factors_in_the_whole_game():
    record, _ = opened("face")
    point = {"kind": "stable-point", "radius": "1e-9", "supports": [[0], [0]]}
    point["loops"] = [[{"centre": [], "matrix": []}]]
    record |= {"rule": "linear-mwu", "step": "1", "proofs": [point]}
    record["game"]["payoffs"] = [[["1", "0"], ["0", "-0.99"]]] * 2
    assert verify(record)
    record["game"]["payoffs"] = [[["1", "0"], ["0", "-1"]]] * 2
    refused(record, "above 0")


def test_an_absurdly_large_certificate_is_refused_before_its_nodes_are_read():
    record, proof = opened("two players")
    a, b = proof["loops"]
    refused(record | {"proofs": [proof | {"loops": [a, b + [None] * 10**6]}]}, "too large")
    wide = {"payoffs": [[["0"] * 1000] * 2] * 2}
    refused(record | {"game": wide}, "too large")
    refused(record | {"step": "1e9999"}, "too large")
    b[1]["matrix"][0][0] = "1e9999"
    refused(record, "too large")


ODD_VALUES = [None, True, -1, 1, "", "0", "1/0", "1e9999", "x", [], [[]], [None], {}, 0.5]


@given(st.sampled_from(list(LINES)), st.sampled_from(ODD_VALUES), st.data())
def test_damage_anywhere_in_a_proof_is_refused_and_never_crashes(name, odd, data):
    record, _ = opened(name)
    holder, key = record, "proofs"
    for _ in range(data.draw(st.integers(0, 5))):
        if not isinstance(inner := holder[key], str | int):
            keys = sorted(inner) if isinstance(inner, dict) else range(len(inner))
            holder, key = inner, data.draw(st.sampled_from(keys))
    if holder[key] != odd:
        holder[key] = odd
        refused(json.dumps(record))
