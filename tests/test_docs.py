"""The examples in the manual and in docstrings run, and print what they show."""

import doctest
import importlib
import os
import pkgutil
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import classify

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# A command goes on past a backslash, or to the end of a here-document.
COMMAND = re.compile(r"^\$ ([^\n]*<<'?EOF'?\n.*?^EOF|(?:[^\n]*\\\n)*[^\n]*)\n", re.M | re.S)


def run_console(block):
    _, *parts = COMMAND.split(block)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        done = subprocess.run(
            ["bash", "-c", command],
            capture_output=True,
            encoding="utf-8",
            env=os.environ | {"PATH": path, "COLUMNS": "100"},
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        matches = doctest.OutputChecker().check_output(shown, done.stdout, FLAGS)
        assert matches or not shown.strip(), f"{command}\n{done.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run_and_its_links_lead_somewhere(page, tmp_path, monkeypatch):
    for folder in ["data", "classify/certificates/checker"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text("utf-8"), {}
    for language, block in BLOCK.findall(text):
        if language == "console":
            run_console(block)
            continue
        example = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
        outcome = doctest.DocTestRunner(optionflags=FLAGS).run(example, clear_globs=False)
        assert outcome.failed == 0
        names = example.globs
    for target in re.findall(r"\]\((?!https?:|#)([\w./-]+)[)#]", text):
        assert (page.parent / target).exists(), target


def test_docstring_examples():
    modules = pkgutil.walk_packages(classify.__path__, "classify.")
    names = [module.name for module in modules if not module.name.endswith("__main__")]
    outcomes = [doctest.testmod(importlib.import_module(name), optionflags=FLAGS) for name in names]
    assert sum(each.failed for each in outcomes) == 0 < sum(each.attempted for each in outcomes)


def test_the_reference_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in classify.__all__ if not re.search(rf":: {name}\b", page)] == []
