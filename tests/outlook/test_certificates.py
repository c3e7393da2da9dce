"""The checker refuses an outlook's certificate once anything in it has been made false."""

import copy
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import outlook_oracle as oracle
import pytest

from classify import Game, GraphicalGame, verify
from classify.certificates.certificate import game_record, to_text
from classify.certificates.verification import proven_claim
from classify.errors import CertificateError
from classify.games.learning import RULE_NAMES, Learning
from classify.outlook.outlooks import OUTLOOKS
from classify.outlook.prover import prove_outlook
from classify.shadowing.rule_proofs import prove_stable_point

STORED = Path(__file__).parents[1] / "stored"

PENNIES = Game.zero_sum([[1, -1], [-1, 1]])
REGULAR = Game.zero_sum([[2, -1, 1], [2, 0, -1], [-3, 1, 0]])
EXAMPLES = {
    "elimination": (Game([[3, 0], [0, 3], [1, 1]], [[1, 0], [1, 0], [0, 5]]), Learning()),
    "trap": (Game([[2, 0, 1], [0, 1, 0]], [[2, 0, 1], [0, 2, 1]]), Learning("extragradient")),
    "weak-trap": (Game([[1, 1], [1, 0]], [[1, 1], [0, 2]]), Learning()),
    "potential": (Game([[2, 0, 1], [0, 1, 0]], [[4, 0, 2], [1, 3, 1]]), Learning()),
    "nondegenerate": (Game(np.eye(3), np.roll(np.eye(3), 1, axis=1)), Learning()),
    "regular-equilibrium": (REGULAR, Learning()),
    "omwu-bound": (Game([[1, -1], [-1, 1]], [[-2, 2], [3, -1]]), Learning("omwu")),
    "contraction": (
        Game([[1, 0, 2], [0, 1, 0]], [[2, 0, 0], [0, 1, 1]]),
        Learning(memory_loss=0.2),
    ),
}


def record_of(game, learning=None):
    found = prove_outlook(game, learning or Learning(), [0.1] * game.players)
    return json.loads(found.certificate.to_json())


def example(kind):
    record = record_of(*EXAMPLES[kind])
    assert record["proofs"][-1]["kind"] == kind and accepts(record)
    return record


def accepts(record):
    try:
        return verify(record)
    except CertificateError:
        return False


def about(record, game):
    return record | {"game": json.loads(to_text(game_record(game)))}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_another_claim_rule_or_option_is_refused_unless_the_proof_covers_it(kind):
    record = example(kind)

    def accepted(key, values):
        return {value for value in values if accepts(record | {key: value})}

    assert accepted("outlook", [*OUTLOOKS, None]) == {record["outlook"]}
    rules = {record["rule"]}
    if kind in ("elimination", "trap", "weak-trap", "potential"):
        rules = set(RULE_NAMES) - {"linear-mwu", kind == "potential" and "extragradient"}
    assert accepted("rule", [*RULE_NAMES, "other"]) == rules
    regularizers = {"entropy", "tsallis", "euclidean"}
    covered = regularizers if kind == "elimination" else {"entropy"}
    assert accepted("regularizer", [*regularizers, "other"]) == covered
    losses = {"contraction": {"0.2", "1"}, "potential": {"0", "0.01", "0.2", "1"}}.get(kind, {"0"})
    assert accepted("memory_loss", ["-1", "0", "0.01", "0.2", "1", "2"]) == losses
    any_step = kind not in ("omwu-bound", "contraction", "potential")
    assert (record["step"] is None) == any_step
    steps = {"0.01", "100", None} if any_step else {"0.01"}
    assert accepted("step", ["-0.1", "0", "0.01", "100", None, 1]) == steps
    assert not accepts(record | {"self_play": True}) and not accepts(record | {"step": ["0.1"]})


@pytest.mark.parametrize("unit", ["0.5", "0.125", "2/3", "1e-30", "1e30", "10007"])
def test_the_inverse_is_right_in_any_unit(unit):
    assert accepts(record_of(Game(*REGULAR.exact_payoffs * Fraction(unit))))


def test_the_step_is_checked_to_the_last_digit():
    record = record_of(PENNIES, Learning("omwu"))
    assert accepts(record | {"step": "0.49999999999999999999"})
    assert not accepts(record | {"step": "0.5"}) and not accepts(record | {"step": ["1", "1/4"]})
    record = record_of(PENNIES, Learning(memory_loss=0.2))
    assert accepts(record | {"step": "0.19999999999999999999"})
    assert not accepts(record | {"step": "0.2"})


@pytest.mark.parametrize(
    "kind",
    ["elimination", "trap", "weak-trap", "nondegenerate", "regular-equilibrium", "potential"],
)
def test_a_proof_moved_to_another_game_is_accepted_only_if_it_holds_there(kind):
    random, record, answers = np.random.default_rng(1), example(kind), []
    for _ in range(100):
        payoffs = EXAMPLES[kind][0].exact_payoffs
        place = tuple(random.integers(payoffs.shape))
        payoffs[place] += Fraction(int(random.integers(-6, 7)), 2)
        answers.append(accepts(about(record, Game(*payoffs))))
        if answers[-1]:
            outlook = oracle.mwu_outlook(payoffs)[0]
            assert record["outlook"] == outlook or ("trap" in kind and outlook == "converges")
    assert any(answers) and not all(answers)


def test_the_bounds_on_the_step_follow_the_game():
    for kind in ("omwu-bound", "contraction", "potential"):
        assert not accepts(about(example(kind), Game(*100 * EXAMPLES[kind][0].payoffs)))
    same_interests = Game.potential([[1, -1], [-1, 1]])
    record = about(record_of(PENNIES, Learning("omwu")), same_interests)
    assert not accepts(record)
    record["proofs"][0]["weight"] = "-1"
    assert not accepts(record)


def test_a_walk_that_skips_a_degenerate_vertex_is_refused():
    first, second = np.array([[[3, 0, 0], [0, 3, 0], [2, 2, 1]], [[0, 0, 1], [0, 0, 2], [1, 1, 0]]])
    record = about(example("nondegenerate"), Game(first, second))
    for key, matrix in (("column_vertices", first), ("row_vertices", second.T)):
        record["proofs"][1][key] = [
            list(map(str, y))
            for y in oracle.vertices(matrix.astype(object))
            if len(oracle.best_replies(matrix, y)) == len(oracle.support(y))
        ]
    with pytest.raises(CertificateError, match="lacks its other end"):
        verify(record)


def test_an_equilibrium_that_is_one_of_many_is_refused():
    doubled = Game.zero_sum(np.kron([[1, -1], [-1, 1]], np.ones((2, 2))))
    record = about(example("regular-equilibrium"), doubled)
    proof = record["proofs"][1]
    proof |= {"equilibrium": [["1"] * 4] * 2, "inverse": np.eye(3, dtype=int).tolist()}
    with pytest.raises(CertificateError, match="inverse"):
        verify(record)
    proof |= {"equilibrium": [["1", "0", "1", "0"]] * 2, "modulus": 3, "inverse": [[2]]}
    with pytest.raises(CertificateError, match="best replies"):
        verify(record)


def places(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield (*path, key)
        if isinstance(child, dict | list):
            yield from places(child, (*path, key))


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_damaged_proof_is_refused_with_a_reason(kind):
    record = example(kind)
    for *path, last in places({"proofs": record["proofs"]}):
        for junk in [None, True, -1, "x", [[]], {}]:
            part = damaged = copy.deepcopy(record)
            for key in path:
                part = part[key]
            part[last] = junk
            assert not accepts(damaged), (path, last, junk)


def test_every_removal_and_every_vertex_is_needed():
    for kind, key in [("elimination", "removals"), ("nondegenerate", "row_vertices")]:
        for index in range(len(example(kind)["proofs"][-1][key])):
            record = example(kind)
            del record["proofs"][-1][key][index]
            assert not accepts(record)


def test_a_graphical_games_edges_are_added_before_they_are_compared():
    def star(second_edge):
        pulled = [[1, 1], [0, 0]], [[1, 0], [1, 0]]
        return GraphicalGame({(0, 1): pulled, (0, 2): ([[0, 0], second_edge], [[1, 0], [1, 0]])})

    record = record_of(star(["1/2", "2/3"]))
    assert record["outlook"] == "converges" and not accepts(about(record, star(["1/2", 1])))


def test_a_certificate_says_what_it_proves_and_of_which_game():
    assert proven_claim(example("trap")).endswith(
        "can-converge under extragradient, at every step size"
    )
    assert proven_claim(example("contraction")).endswith("mwu, memory loss 0.2, step 0.1")
    with pytest.raises(CertificateError, match="another game"):
        verify(example("trap"), PENNIES)


@pytest.mark.parametrize(("version", "kinds"), [(1, 6), (2, 3)])
def test_stored_certificates_still_verify(version, kinds):
    lines = (STORED / f"outlook-certificates-{version}.jsonl").read_text("utf-8").splitlines()
    records = list(map(json.loads, lines))
    assert len({record["proofs"][-1]["kind"] for record in records}) == kinds
    assert all(map(accepts, records))


@pytest.mark.parametrize("kind", EXAMPLES)
def test_the_first_version_is_written_wherever_it_suffices(kind):
    record, new = example(kind), kind in ("potential", "weak-trap")
    assert record["format"] == f"chaos-classify-outlook/{1 + new}"
    record.pop("self_play", None)
    assert accepts(record | {"format": "chaos-classify-outlook/1"}) != new
    assert not accepts(record | {"format": "chaos-classify-outlook/2"})
    assert accepts(record | {"format": "chaos-classify-outlook/2", "self_play": False})


def test_self_play_is_refused_where_the_proof_does_not_carry_over():
    def alone(record):
        return accepts(record | {"format": "chaos-classify-outlook/2", "self_play": True})

    assert alone(record_of(Game.symmetric([[3, 0], [5, 1]])))
    assert not alone(record_of(Game.symmetric([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])))
    assert not alone(record_of(Game.symmetric([[0, 1], [1, 0]]), Learning("extragradient")))
    record = record_of(Game.symmetric(np.eye(2)), Learning(self_play=True))
    assert record["self_play"] and accepts(record)
    assert not accepts(record | {"step": ["0.1", "0.2"]})
    assert not accepts(record | {"rule": "alternating"})


def test_a_potential_needs_its_true_weights_and_positive_scales():
    record = example("potential")

    def accepted(**changes):
        return accepts(record | {"proofs": [record["proofs"][0] | changes]})

    assert accepted(weights=["3", "6"], scales=["1", "1"])
    for weights in (["1", "1"], ["2", "1"], ["-1", "-2"], ["0", "0"], ["1", "2.0000001"]):
        assert not accepted(weights=weights)
    for scales in (["0", "0"], ["-1", "-1"], ["1", "1000"], ["1000", "1"]):
        assert not accepted(scales=scales)
    # With negative numbers, the inequalities would hold at a step that is too large.
    record["step"] = "100"
    assert not accepted(scales=["-1", "-1"])
    record = about(record | {"step": "0.1"}, PENNIES)
    assert not accepted(weights=["1", "-1"])


def test_each_rule_has_its_own_bound_in_a_potential_game():
    record = record_of(Game.potential(np.eye(2)))
    for rule, loss, limit in [("mwu", "0", 4), ("mwu", "0.5", 3), ("omwu", "0", Fraction(4, 3))]:
        claim = record | {"rule": rule, "memory_loss": loss}
        assert accepts(claim | {"step": str(limit - Fraction(1, 10**30))})
        assert not accepts(claim | {"step": str(limit)})
    assert not accepts(record | {"rule": "omwu", "memory_loss": "0.01"})
    record = record_of(Game.potential(np.eye(2)), Learning("alternating"))
    assert record["step"] is None and accepts(record) and not accepts(record | {"rule": "mwu"})


def test_a_weak_traps_sets_come_from_the_game_and_not_from_the_proof():
    record = example("weak-trap")
    record["proofs"][0]["sets"] = [[0], [0]]
    assert not accepts(about(record, Game([[1, 1], [2, 1]], [[1, 1], [0, 2]])))
    record["proofs"][0]["kind"] = "trap"
    assert not accepts(record)


def test_a_stable_point_holds_for_its_own_settings_only():
    game, learning = Game([[1, 0], [0, 1]], [[0, 1], [1.5, 0]]), Learning("extragradient")
    found = prove_outlook(game, learning, [0.5, 0.5])
    proof = prove_stable_point(game, learning, [0.5, 0.5], np.array([0.6, 0.4, 0.5, 0.5]), 1000)
    joined = found.with_stable_point(proof)
    assert (found.outlook, joined.outlook) == ("unproven", "can-converge")
    record = json.loads(joined.certificate.to_json())
    assert accepts(record) and record["step"] == "0.5" and "equilibrium" not in joined.claim
    forgeries = {"step": [None, "50"], "regularizer": ["tsallis"], "rule": ["mwu", "replicator"]}
    forgeries |= {"outlook": ["converges"], "self_play": [True], "memory_loss": ["0.5"]}
    assert not any(accepts(record | {key: v}) for key, values in forgeries.items() for v in values)
