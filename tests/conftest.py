import json
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import classify

# Property tests draw the same examples on every run. A first call may compile, so none is timed.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# Real files from other projects, with their known answers. They are not part of this project.
CORPUS = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def corpus():
    """The folder of third-party games, and the expected answers by relative path."""
    if not (CORPUS / "expected.json").exists():
        pytest.skip("the third-party games are not here")
    return CORPUS / "games", json.loads((CORPUS / "expected.json").read_text())


@pytest.fixture(scope="session")
def classic():
    """Load one of the example games in data/ by its file's stem."""
    return lambda stem: classify.load(Path(__file__).parents[1] / "data" / f"{stem}.json")[0]
