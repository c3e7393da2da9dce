"""The checker stands alone, and the `verify` command reports what it finds."""

import ast
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from classify import verify
from classify.certificates import checker

FOLDER = Path(checker.__file__).parent
STORED = Path(__file__).parents[1] / "stored"
# What every release wrote, and the first certificates of a horseshoe and of a stable point.
FILES = [*sorted(STORED.rglob("*certificates*.jsonl")), *Path(__file__).parent.glob("*.jsonl")]


def run(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)


def test_the_checker_imports_only_the_standard_library_and_has_no_floats():
    nodes = [
        n for file in FOLDER.glob("*.py") for n in ast.walk(ast.parse(file.read_text("utf-8")))
    ]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    modules = [node.module for node in imports if node.level == 0]
    modules += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    assert {module.split(".")[0] for module in modules} <= sys.stdlib_module_names
    assert {node.level for node in imports} == {0, 1}
    assert not any(isinstance(getattr(node, "value", None), float) for node in nodes)
    assert not any(getattr(node, "id", None) == "float" for node in nodes)


def test_a_copy_of_the_checker_accepts_every_stored_certificate(tmp_path):
    copy = shutil.copytree(FOLDER, tmp_path / "my checker-1.0")
    (tmp_path / "fractions.py").write_text("raise SystemExit('a neighbour was imported')")
    done = run("-I", "-S", copy, *FILES)
    counts = [f"{file}: {len(file.read_bytes().splitlines())} valid" for file in FILES]
    assert done.returncode == 0 and done.stdout.splitlines() == counts
    (tmp_path / "empty.json").touch()
    done = run("-I", "-S", copy, tmp_path / "empty.json")
    assert done.returncode == 1 and "REFUSED" in done.stdout


@pytest.mark.parametrize(
    "name", ["0.1.0/certificates", "0.2.0/certificates", "0.2.0/outlook-certificates"]
)
def test_the_certificates_of_a_release_still_verify(name):
    lines = (STORED / f"{name}.jsonl").read_text("utf-8").splitlines()
    assert lines and all(map(verify, lines))


def test_the_verify_command(tmp_path):
    lines = (STORED / "certificates-1.jsonl").read_text().splitlines()
    good = next(record for record in map(json.loads, lines) if record["game"]["name"] == "lp")
    files = {
        "laid-out.json": json.dumps(good, indent=2),
        "mixed.jsonl": f"\n{json.dumps(good | {'rate': '999'})}\n{json.dumps(good)}\n",
        "empty.jsonl": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-16", newline="\r\n")
    done = run("-m", "classify", "verify", tmp_path / "laid-out.json")
    assert done.returncode == 0 and "1 valid, 0 invalid" in done.stdout
    done = run("-m", "classify", "verify", *(tmp_path / name for name in [*files, "absent"]))
    assert done.returncode == 1 and "2 valid, 3 invalid" in done.stdout
    assert "mixed.jsonl:2: INVALID: the rate is more" in done.stdout
