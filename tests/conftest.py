import json
from pathlib import Path

import pytest

# Real files from other projects, with their known answers. They are not part of this project.
CORPUS = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def corpus():
    """The folder of third-party games, and the expected answers by relative path."""
    if not (CORPUS / "expected.json").exists():
        pytest.skip("the third-party games are not here")
    return CORPUS / "games", json.loads((CORPUS / "expected.json").read_text())
