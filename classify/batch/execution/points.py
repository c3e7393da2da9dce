"""Forecasts at the points of a sweep, which are run many at a time."""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from classify.batch.execution.answering import game_columns
from classify.batch.execution.executors import job_count, ordered_map
from classify.batch.execution.progress import progress_bar
from classify.batch.output.rows import Rows
from classify.batch.questions.forecasts import ForecastQuestion, certificate_line, is_proven
from classify.batch.questions.question import Answers
from classify.compiled.lanes import WIDTH
from classify.errors import InputError
from classify.forecasting.columns import blank_columns
from classify.forecasting.experiments import ForecastSettings
from classify.forecasting.forecast_rows import forecast_points
from classify.games.graphical import AnyGame
from classify.games.stack import Unreadable

# A game with its options. Either may be the reason why the point has no forecast.
Point = tuple[AnyGame | Unreadable, ForecastSettings | InputError]

# A point's late orbit has this many profiles, and at least this many from each start, unless a
# sweep's would then hold too many numbers.
_LATE_PROFILES, _LEAST_LATE_STEPS, _MOST_LATE_NUMBERS = 256, 32, 2**25
# Several chunks a worker even out their costs, and a limit on their size keeps progress moving.
_CHUNKS_A_WORKER, _MOST_ORBITS = 4, 1024
# The size of a cluster can change, so its chunks are cut for this many workers.
_CLUSTER_WORKERS = 32


class PointAnswers(NamedTuple):
    """For each point, its row, and if they were asked for, its late orbit and certificate.

    A late orbit is a list with an array for each strategy: its probabilities, start after start.
    """

    rows: Rows
    late_orbits: list[Any]
    certificates: list[str | None]


def answer_points(
    points: Sequence[Point],
    jobs: int | None,
    scheduler: Any,
    *,
    progress: bool,
    late_orbits: bool,
    certificates: bool = False,
) -> PointAnswers:
    columns, errors = blank_columns(len(points)), {}
    runnable: dict[int, tuple[AnyGame, ForecastSettings]] = {}
    for index, (game, settings) in enumerate(points):
        if isinstance(game, Unreadable):
            errors[index] = game.error
        elif isinstance(settings, InputError):
            errors[index] = str(settings)
        else:
            runnable[index] = game, settings
    late_steps = _late_steps(list(runnable.values())) if late_orbits else 0
    chunks = _chunks(runnable, job_count(jobs) if scheduler is None else _CLUSTER_WORKERS)
    tasks = ([runnable[index] for index in chunk] for chunk in chunks)
    late: list[Any] = [None] * len(points)
    lines: list[str | None] = [None] * len(points)
    with (
        progress_bar("sweeping", len(runnable), show=progress) as advance,
        closing(
            ordered_map(partial(_answer, late_steps, certificates), tasks, jobs, scheduler)
        ) as results,
    ):
        for chunk, (found, proofs) in zip(chunks, results, strict=True):
            for name, values in found.columns.items():
                columns[name][chunk] = values
            errors.update({chunk[at]: why for at, why in found.errors.items()})
            for at, orbits in found.late_orbits.items():
                late[chunk[at]] = list(np.ascontiguousarray(np.concatenate(orbits).T))
            for at, line in proofs.items():
                lines[chunk[at]] = line
            advance(len(chunk))
    columns |= game_columns([game for game, _ in points])
    return PointAnswers(ForecastQuestion.rows(Answers(len(points), columns, errors)), late, lines)


def _late_steps(points: list[tuple[AnyGame, ForecastSettings]]) -> int:
    numbers = sum(each.start_count * sum(game.shape) for game, each in points)
    if numbers == 0:
        return 0
    wanted = max(_LEAST_LATE_STEPS, _LATE_PROFILES // max(each.start_count for _, each in points))
    return min(wanted, max(1, _MOST_LATE_NUMBERS // numbers))


def _chunks(points: dict[int, tuple[AnyGame, ForecastSettings]], workers: int) -> list[list[int]]:
    """Indices of points that can run side by side: all but payoffs, step and memory loss agree."""
    alike: dict[Any, list[int]] = defaultdict(list)
    for index, (game, each) in points.items():
        rule = each.learning.rule, each.learning.regularizer.name, each.learning.self_play
        alike[game.shape, rule, each.starts, each.steps, each.seed, each.budget].append(index)
    chunks = []
    for indices in alike.values():
        game, settings = points[indices[0]]
        starts = max(settings.start_count, 1)
        efficient = min(ForecastQuestion(settings).games_at_once(game.shape), len(points) / workers)
        size = max(efficient, len(points) / (_CHUNKS_A_WORKER * workers))
        # The orbits of a chunk should fill whole vector registers.
        multiple = WIDTH // math.gcd(starts, WIDTH)
        size = multiple * math.ceil(min(size, _MOST_ORBITS / starts) / multiple)
        chunks += [indices[first : first + size] for first in range(0, len(indices), size)]
    return chunks


def _answer(
    late_steps: int, certificates: bool, points: list[tuple[AnyGame, ForecastSettings]]
) -> tuple[Any, dict[int, str | None]]:
    found = forecast_points(points, late_steps)
    outlooks = found.columns["outlook"] if certificates else ()
    proven = (at for at, outlook in enumerate(outlooks) if is_proven(outlook))
    return found, {at: certificate_line(*points[at]) for at in proven}
