"""The checker accepts true certificates of verdicts, and refuses false ones."""

import copy
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import oracle
import pytest

import classify
from classify import CertificateError, verify

# One certificate of each kind of proof, as the format that brought it wrote it. Never regenerate
# these files.
STORED = [Path(__file__).parents[1] / "stored" / f"certificates-{n}.jsonl" for n in (1, 2)]
LINES = [line for file in STORED for line in file.read_text().splitlines()]
RECORDS = {(r := json.loads(line))["game"]["name"]: r for line in LINES}
CHAOTIC = [name for name, record in RECORDS.items() if record["rate"]]
POWERS = {"entropy": 1, "log-barrier": 2, "euclidean": 0, "tsallis": 1.5}


def game_of(record):
    game = record["game"]
    if "payoffs" in game:
        return classify.Game(*game["payoffs"])
    return classify.GraphicalGame([(edge["players"], edge["payoffs"]) for edge in game["edges"]])


def payoffs_of(record):
    game = game_of(record)
    return game.exact_payoffs if "payoffs" in record["game"] else oracle.normal_form(game)


def test_stored_certificates_cover_every_kind_of_proof_and_still_verify():
    kinds = {proof["kind"] for record in RECORDS.values() for proof in record["proofs"]}
    assert kinds == {
        *["domination", "lp", "corner-bound", "subdivision", "semidefinite", "ftrl", "edges"],
        *["trivial", "constant", "zero-coefficients", "witnesses", "payment", "curved-subdivision"],
    }
    assert all(verify(record, game_of(record)) for record in RECORDS.values())


@pytest.mark.parametrize("name", RECORDS)
def test_the_stored_games_get_the_same_verdicts_and_fresh_proofs(name):
    record = RECORDS[name]
    result = classify.certify(game_of(record), record["delta"], regularizer=record["regularizer"])
    assert result.verdict == record["verdict"]
    assert verify(result.certificate.to_json(), game_of(record))


@pytest.mark.parametrize("name", RECORDS)
def test_another_verdict_is_refused(name):
    record = RECORDS[name]
    for verdict in set(classify.Verdict) - {record["verdict"]}:
        for rate in [None, "1e-300"]:
            with pytest.raises(CertificateError):
                verify(record | {"verdict": verdict.value, "rate": rate})


@pytest.mark.parametrize("name", CHAOTIC)
def test_a_rate_above_a_true_value_is_refused(name):
    record, payoffs = RECORDS[name], payoffs_of(RECORDS[name])
    points = oracle.region_points(
        payoffs.shape[1:], Fraction(record["delta"]), np.random.default_rng(0), 10
    )
    least = min(abs(oracle.rate(payoffs, x, POWERS[record["regularizer"]])) for x in points)
    with pytest.raises(CertificateError, match="rate"):
        verify(record | {"rate": str(Fraction(least) * Fraction(1_000_001, 1_000_000))})


@pytest.mark.parametrize("name", [name for name in CHAOTIC if name != "constant"])
def test_a_much_larger_region_is_refused(name):
    with pytest.raises(CertificateError):
        verify(RECORDS[name] | {"delta": "1e-9"})


def with_proof(name, **changes):
    record = RECORDS[name]
    return record | {"proofs": [record["proofs"][0] | changes]}


@pytest.mark.parametrize("name", ["payment", "curved-subdivision"])
def test_every_debt_must_be_listed_and_paid(name):
    tree = RECORDS[name]["proofs"][0]["tree"]
    with pytest.raises(CertificateError, match=r"does not show|more than"):
        verify(with_proof(name, tree=[node if isinstance(node, list) else None for node in tree]))
    with pytest.raises(CertificateError, match="not paid"):
        verify(with_proof(name, bound="1000"))
    twice = [{"debts": 2 * node["debts"]} if isinstance(node, dict) else node for node in tree]
    with pytest.raises(CertificateError, match="twice"):
        verify(with_proof(name, tree=twice))


def test_plain_subdivision_has_no_debts():
    with pytest.raises(CertificateError, match="cannot be paid"):
        verify(with_proof("payment", kind="subdivision"))


def test_cells_may_not_be_lifted_or_shrunk_into_the_region():
    name = "curved-subdivision"
    (*ends, lift), *rest = RECORDS[name]["proofs"][0]["tree"]
    with pytest.raises(CertificateError, match="lifted into"):
        verify(with_proof(name, tree=[[*ends, str(Fraction(lift) + Fraction(1, 2**20))], *rest]))
    with pytest.raises(CertificateError, match="does not contain"):
        verify(with_proof(name, deltas=["0.08", "0.08"]))


def test_a_step_size_needs_its_proof():
    record = RECORDS["step"]
    for changes in [
        {"max_step": repr(1.001 * float(record["max_step"]))},
        {"step_proof": record["step_proof"] | {"balance": "9"}},
        {"step_proof": None},
        {"format": "chaos-classify-certificate/1"},
    ]:
        with pytest.raises(CertificateError):
            verify(record | changes)
    step = {key: record[key] for key in ("max_step", "step_proof")}
    with pytest.raises(CertificateError, match="only MWU"):
        verify(RECORDS["curved-subdivision"] | step)


def test_witnesses_must_lie_in_the_region():
    with pytest.raises(CertificateError, match="outside the region"):
        verify(RECORDS["witnesses"] | {"delta": "0.3"})


def test_a_valid_certificate_of_another_game_is_refused(classic):
    with pytest.raises(CertificateError, match="another game"):
        verify(classify.certify(classic("shapley")).certificate, classic("rock-paper-scissors"))


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


ODD_VALUES = [None, True, -1, 0, 1, 2, 10**30, "", "0", "-1", "1", "1/0", "1/7", "9", "1e9999"]
ODD_VALUES += ["x", [], [[]], [None], [0, 0, 1], {}, {"kind": "trivial"}, "trivial", 0.5]


@pytest.mark.parametrize("name", RECORDS)
def test_a_damaged_certificate_is_refused_or_still_true(name):
    random, refused = np.random.default_rng(len(name)), 0
    everywhere = list(places(RECORDS[name]))
    shallow = [path for path in everywhere if len(path) <= 3]
    for turn in range(120):
        record, paths = copy.deepcopy(RECORDS[name]), everywhere if turn % 2 else shallow
        *path, key = paths[random.integers(len(paths))]
        holder = record
        for step in path:
            holder = holder[step]
        if turn % 7 == 0:
            del holder[key]
        else:
            holder[key] = ODD_VALUES[random.integers(len(ODD_VALUES))]
        try:
            verify(json.dumps(record))
        except CertificateError:
            refused += 1
            continue
        if "1e9999" not in json.dumps(record["game"]) + record["delta"]:
            again = classify.certify(
                game_of(record), record["delta"], "cycle", record["regularizer"]
            )
            assert again.verdict in (record["verdict"], "undecided")
    assert refused > 60


@pytest.mark.parametrize(
    "text", ["", " \n", "{}", "[]", "null", "{", "[" * 100_000, '{"a": 1, "a": 2}', "1" * 5000]
)
def test_what_is_no_certificate_is_refused(text):
    with pytest.raises(CertificateError):
        verify(text)
