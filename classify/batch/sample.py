"""A seeded sample of a batch's decided games, whose verdicts are then checked by simulation.

Each row gets a random key that depends only on the seed and the row's index. The sample is the
rows with the lowest keys, so it is the same however the run is cut, spread or resumed.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from classify.batch.execution.executors import ordered_map
from classify.batch.output.rows import MISSING, Rows
from classify.caching import cached_property
from classify.certificates.certificate import game_record
from classify.games.game import Game
from classify.games.graphical import AnyGame, GraphicalGame
from classify.verdict.certify import Result, certify_with
from classify.verdict.decisions import UNDECIDED
from classify.verdict.problem import Settings

if TYPE_CHECKING:
    from classify.dynamics.confirmation import Confirmation


@dataclass(frozen=True)
class SampledGame:
    key: float
    row: int
    game: AnyGame

    @cached_property
    def record(self) -> dict[str, Any]:
        """As a checkpoint stores it, with the key under the name `ticket`."""
        place = {"source": self.game.source, "position": self.game.position}
        return {"ticket": self.key, "row": self.row, **place, **game_record(self.game)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "SampledGame":
        game: AnyGame
        if "edges" in record:
            edges = [(edge["players"], edge["payoffs"]) for edge in record["edges"]]
            game = GraphicalGame(edges, name=record["name"])
        else:
            game = Game(*record["payoffs"], name=record["name"])
        return cls(
            record["ticket"], record["row"], game._located(record["source"], record["position"])
        )


@dataclass(frozen=True)
class Sampling:
    """`size` games are wanted. A key above `cutoff` is already known to be too high."""

    size: int = 0
    seed: int = 0
    cutoff: float = 1.0

    def given(self, sample: Sequence[SampledGame]) -> "Sampling":
        """With the cutoff of a sample so far, sorted by key, so that workers send fewer games."""
        return replace(self, cutoff=sample[-1].key) if 0 < self.size == len(sample) else self

    def candidates(self, rows: Rows, first_row: int) -> list[tuple[float, int]]:
        """The keys, and the indices in `rows`, of the games that may end up in the sample."""
        if self.size == 0:
            return []
        stream = np.random.PCG64(self.seed).advance(first_row)
        keys = np.random.Generator(stream).random(len(rows))
        decided = ~np.isin(rows.arrays["verdict"], (MISSING, UNDECIDED))
        indices = np.flatnonzero(decided & (keys <= self.cutoff))
        indices = indices[np.argsort(keys[indices], kind="stable")[: self.size]]
        return list(zip(keys[indices].tolist(), indices.tolist(), strict=True))


Checked = tuple[Result, "Confirmation"]


def confirmations(
    sample: Sequence[SampledGame], settings: Settings, seed: int, jobs: int | None, scheduler: Any
) -> Iterator[Checked]:
    """Simulate the sample, in the input's order."""
    games = [each.game for each in sorted(sample, key=lambda each: each.row)]
    yield from ordered_map(partial(_confirm, settings, seed), games, jobs, scheduler)


def _confirm(settings: Settings, seed: int, game: AnyGame) -> Checked:
    from classify.dynamics.confirmation import confirm

    result = certify_with(game, settings)
    return result, confirm(result, seed)
