"""Streamed coefficients and the payment test, against the definition and against the truth."""

import json
from fractions import Fraction
from itertools import product

import numpy as np
import oracle
import pytest
from samples import correlated
from scipy.optimize import minimize

import classify
from classify import CertificateError, Game, certify, verify
from classify.certificates.checker import coefficient_proofs
from classify.verdict import bimatrix_search, cells


def claims(games, method, **options):
    """The results of the games that a method proves chaotic."""
    table = classify.certify_many(games, **options)
    chosen = games[(table["method"] == method) & table["rate"].notna()]
    return [certify(Game(*payoffs), **options) for payoffs in chosen]


def near_the_edge(seed, shape, count, correlation=-0.85):
    random = np.random.default_rng(seed)
    return np.array([correlated(random, shape, correlation) for _ in range(count)])


def polar_form(u, v):
    return (np.diag(u + v) - np.outer(u, v) - np.outer(v, u)) / 2


def vertices(n, floor, halvings, with_centre):
    points = [np.array([floor + (1 - n * floor) * (j == a) for j in range(n)]) for a in range(n)]
    centre = np.array([Fraction(1, n)] * n)
    for a, b, lift in halvings:
        points[a] = (1 - lift) * (points[a] + points[b]) / 2 + lift * centre
    return [*points, centre] if with_centre else points


@pytest.mark.parametrize("with_centre", [False, True])
@pytest.mark.parametrize(("shape", "offset"), [((2, 3), 0), ((3, 4), 1e6)])
def test_coefficients_in_floats_and_in_the_checker_match_the_definition(shape, offset, with_centre):
    random, floors = np.random.default_rng(30), (Fraction(1, 7), Fraction(1, 19))
    floats = random.standard_normal((2, *shape)) + offset
    steps = [
        [player, *random.permutation(shape[player])[:2], with_centre * random.integers(2**37)]
        for player in random.integers(2, size=9)
    ]
    halvings = [
        tuple((a, b, Fraction(int(lift), 2**40)) for own, a, b, lift in steps if own == player)
        for player in range(2)
    ]
    sides = list(zip(shape, floors, halvings, strict=True))
    xs, ys = (vertices(*side, with_centre) for side in sides)
    path = cells.Path(shape, (len(xs), len(ys)), tuple(map(float, floors)), np.array(steps), 9)
    tables = cells.empty_tables(*path.vertices)
    noise, _ = bimatrix_search.load_game(floats, 1.0, tables[0])
    cells.prepare(*tables[:2], path)
    places, values = np.zeros((999, 4), int), np.empty(998)
    count, least = cells.collect_below(1e9, tables, path, places, values)
    streamed = dict(zip(map(tuple, places[:count].tolist()), values, strict=False))

    integers, denominator = Game(*floats).integer_payoffs()
    simplices = [coefficient_proofs.Simplex(n, floor, with_centre, own) for n, floor, own in sides]
    unit = 4 * (denominator * simplices[0].unit * simplices[1].unit) ** 2
    first, second = oracle.exact(floats)
    for (a, b, d), line in coefficient_proofs.coefficient_lines(*integers.tolist(), *simplices):
        for c, whole in enumerate(line):
            true = -(polar_form(xs[a], xs[b]) @ first @ polar_form(ys[c], ys[d]) @ second.T).trace()
            assert Fraction(whole, unit) == true
            assert abs(Fraction(streamed.pop((a, b, c, d))) - true) < noise / 4
            alone = cells.coefficient(*tables[:2], path, (a, b, c, d))
            assert abs(Fraction(alone) - true) < noise / 4
    assert not streamed and least == values[:count].min()


def least_rate(payoffs, delta, power=1.0):
    """The least C that a general optimiser finds, starting on each rectangle's face."""
    (first, second), shape = payoffs, payoffs.shape[1:]

    def rate(point):
        forms = []
        for part in np.split(point, [shape[0]]):
            weights = (delta + (1 - len(part) * delta) * part / part.sum()) ** power
            forms.append(np.diag(weights) - np.outer(weights, weights) / weights.sum())
        return -np.trace(forms[0] @ first @ forms[1] @ second.T)

    starts = [
        np.bincount([j, j2, shape[0] + k, shape[0] + k2], minlength=sum(shape)) + 1e-9
        for j, j2, k, k2 in oracle.rectangles(shape)
    ]
    bounds = [(1e-9, 1)] * sum(shape)
    return min(minimize(rate, x, bounds=bounds).fun for x in sorted(starts, key=rate)[:2])


@pytest.mark.parametrize("shape", [(4, 4), (3, 7), (6, 3), (9, 2)])
@pytest.mark.parametrize("ties", [False, True])
def test_a_rate_by_payment_is_below_the_least_value_and_verifies(shape, ties):
    games = near_the_edge(31, shape, 150)
    results = claims(np.rint(3 * games) if ties else games, "payment")[:5]
    assert len(results) == 5
    for result in results:
        assert verify(result.certificate, result.game)
        assert 0 < result.rate <= least_rate(result.game.payoffs, float(result.delta))


@pytest.mark.parametrize("regularizer", ["tsallis", "log-barrier", "tsallis:0.3"])
@pytest.mark.parametrize("shape", [(4, 4), (5, 3), (2, 6)])
def test_curved_subdivision_decides_what_lies_between_the_two_regions(shape, regularizer):
    power = {"tsallis": 1.5, "log-barrier": 2, "tsallis:0.3": 1.7}[regularizer]
    games, options = near_the_edge(32, shape, 400), {"delta": 0.08, "regularizer": regularizer}
    table = classify.certify_many(games, **options)
    assert (table["verdict"] == "undecided").mean() < 0.01
    curved = table["method"] == "curved-subdivision"
    chaotic, indefinite = (games[curved & (table["rate"].isna() == each)] for each in (False, True))
    assert len(chaotic) and len(indefinite)
    for payoffs in [*chaotic[:2], *indefinite[:2]]:
        result = certify(Game(*payoffs), **options)
        assert verify(result.certificate, result.game)
        least = least_rate(payoffs, 0.08, power)
        assert result.rate is None or 0 < result.rate <= least
        # An offset sends the game through the exact pass.
        shifted = certify(Game(*oracle.exact(payoffs) + 10**20), **options)
        assert shifted.verdict == result.verdict and verify(shifted.certificate)


def test_no_weights_can_pay_in_a_game_that_changes_sign():
    """The checker is offered every coefficient that could be a debt, under many weights."""
    random, games = np.random.default_rng(33), near_the_edge(33, (2, 3), 200, -0.7)
    model = json.loads(claims(games, "payment")[0].certificate.to_json())
    model |= {"rate": "1e-30", "max_step": None, "step_proof": None}
    table = classify.certify_many(games)
    refuted = games[(table["verdict"] == "indefinite") & (table["method"] == "subdivision")]
    pairs = ([(a, b) for b in range(n) for a in range(b + 1)] for n in (2, 3))
    places = [[*rows, *columns] for rows, columns in product(*pairs)]
    assert len(refuted) >= 5
    for payoffs in refuted[:5]:
        game = json.loads(certify(Game(*payoffs)).certificate.to_json())["game"]
        for _ in range(10):
            debts = [[*place, int(10 ** random.integers(9))] for place in places]
            proof = {"kind": "payment", "bound": "1e-30", "tree": [{"debts": debts[1:]}]}
            with pytest.raises(CertificateError, match=r"not paid|does not show"):
                verify(model | {"game": game, "proofs": [proof]})


def test_a_game_beyond_the_stored_coefficients_is_decided():
    payoffs = np.rint(20 * correlated(np.random.default_rng(34), (100, 90), -0.965))
    result = certify(Game(*payoffs))
    assert (result.verdict, result.method) == ("mwu-chaotic", "payment")
    thin = certify(Game(*np.rint(20 * correlated(np.random.default_rng(35), (300, 2), -0.97))))
    assert (thin.verdict, thin.method) == ("mwu-chaotic", "payment") and verify(thin.certificate)


def test_almost_no_game_near_the_edge_is_undecided():
    for shape, correlation, count in [((10, 10), -0.9, 500), ((24, 30), -0.94, 40)]:
        verdicts = classify.certify_many(near_the_edge(36, shape, count, correlation))["verdict"]
        assert set(verdicts) == {"mwu-chaotic", "indefinite"}
