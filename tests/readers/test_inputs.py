"""The files in `inputs/`, each of a kind that people keep, against the answers in cases.json."""

import json
from pathlib import Path

import pytest
from formats_support import exactly, payoffs

from classify import InputError, load

FOLDER = Path(__file__).with_name("inputs")
CASES = json.loads((FOLDER / "cases.json").read_text("utf-8"))


@pytest.mark.filterwarnings("ignore::classify.ClassifyWarning")
@pytest.mark.parametrize("name", CASES)
def test_each_file_gives_its_game_or_names_the_cause(name):
    case = CASES[name]
    if cause := case.get("refusal_naming", case.get("or_refusal_naming")):
        with pytest.raises(InputError) as refusal:
            load(FOLDER / name, **case.get("options", {}))
        assert cause in str(refusal.value).partition(name)[2]
        return
    (game,) = load(FOLDER / name, **case.get("options", {}))
    assert payoffs(game) == exactly(case["payoffs"])
    if "labels" in case:
        assert list(map(list, game.labels)) == case["labels"]
