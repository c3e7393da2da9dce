"""Every name, argument, attribute, column and flag of a release keeps working."""

import json
from pathlib import Path

import pytest
from interface import describe

RELEASES = sorted(Path(__file__).parent.glob("stored/*/interface.json"))
# Defaults that were changed on purpose. Without a setting of the user's, a PNG still gets 150 dpi.
NEW_DEFAULTS = {("save_figure", "dpi"): "None"}


@pytest.fixture(scope="module")
def today():
    return describe()


@pytest.fixture(params=RELEASES, ids=lambda path: path.parent.name)
def released(request):
    return json.loads(request.param.read_text("utf-8"))


def check_arguments(name, before, now):
    """Old calls mean the same: places and defaults stay, and a new argument is optional."""
    placed = [each[:2] for each in before if "POSITIONAL" in each[1]]
    assert [each[:2] for each in now[: len(placed)]] == placed, name
    defaults = {argument: default for argument, _, default in now}
    for argument, _, default in before:
        # An argument that had to be given may gain a default.
        expected = NEW_DEFAULTS.get((name, argument), default)
        assert expected in (defaults.pop(argument), None), (name, argument)
    assert None not in defaults.values(), name


def test_a_release_is_on_record():
    assert RELEASES


def test_functions_take_their_arguments(released, today):
    for name, before in released["arguments"].items():
        check_arguments(name, before, today["arguments"][name])


def test_classes_keep_their_bases(released, today):
    for name, bases in released["bases"].items():
        assert set(bases) <= set(today["bases"][name]), name


def test_answers_keep_their_attributes(released, today):
    for owner, attributes in released["attributes"].items():
        for name, before in attributes.items():
            now = today["attributes"][owner][name]
            assert (before is None) == (now is None), (owner, name)
            check_arguments((owner, name), before or [], now or [])


def test_tables_keep_their_columns_in_order(released, today):
    for table, columns in released["columns"].items():
        assert today["columns"][table][: len(columns)] == columns


def test_commands_keep_their_flags(released, today):
    for command, flags in released["flags"].items():
        for flag, before in flags.items():
            assert today["flags"][command][flag] == before, (command, flag)
