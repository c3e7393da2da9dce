"""Real files from other projects get their known answers."""

from fractions import Fraction

import pytest

import classify


@pytest.mark.filterwarnings("ignore::classify.ClassifyWarning")
def test_every_game_gets_its_known_answers_and_a_valid_certificate(corpus):
    folder, expected = corpus
    for path, known in expected.items():
        (game,) = classify.load(folder / path, known.get("as"))
        result = classify.certify(game)
        assert result.verdict == known["verdict"], path
        assert classify.verify(result.certificate, game)
        if game.players == 2:
            assert (result.domination, result.lp) == (known["domination"], known["lp"]), path
            for name in ["theta", "r_zero_sum", "r_coordination"]:
                value = known[name] and pytest.approx(float(Fraction(known[name])), rel=1e-9)
                assert getattr(result, name) == value, (path, name)
