"""The files in `inputs/`, each of a kind that people keep, against the answers in cases.json."""

import json
from pathlib import Path

import pytest
from formats_support import exactly, payoffs

from classify import InputError, load

CASES = {
    listing.with_name(name): case
    for listing in sorted(Path(__file__).with_name("inputs").rglob("cases.json"))
    for name, case in json.loads(listing.read_text("utf-8")).items()
}


@pytest.mark.filterwarnings("ignore::classify.ClassifyWarning")
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name)
def test_each_file_gives_its_game_or_names_the_cause(path):
    case = CASES[path]
    try:
        (game,) = load(path, **case.get("options", {}))
    except InputError as refusal:
        message = str(refusal).partition(path.name)[2]
        assert case.get("refusal_naming", case.get("or_refusal_naming", "no refusal")) in message
        assert "never_saying" not in case or case["never_saying"] not in message
        return
    assert payoffs(game) == exactly(case["payoffs"])
    if "labels" in case:
        assert list(map(list, game.labels)) == case["labels"]
