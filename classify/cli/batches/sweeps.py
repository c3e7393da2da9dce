"""What `forecast` prints, writes and draws when an option has several values."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from classify.batch.execution.points import Point, PointAnswers, answer_points
from classify.batch.input.sources import Files
from classify.batch.output.files import OutputFiles, line_format, write_table
from classify.batch.output.summary import LISTED_ERRORS
from classify.batch.sweeps import MOST_POINTS, Axes, settings_over, sweep_table
from classify.cli.streams import print_lines, tell, write_rows
from classify.errors import InputError, OptionError
from classify.files import atomic
from classify.games.graphical import AnyGame
from classify.games.stack import Stack, Unreadable
from classify.reports.batches.forecasts import sweep_lines
from classify.reports.text import counted


def run_sweep(
    source: Files,
    digits: int | None,
    axes: Axes,
    fixed: Mapping[str, Any],
    files: OutputFiles,
    layout: str | None,
    plot: Path | None,
    jobs: int | None,
    scheduler: str | None,
) -> bool:
    """Whether every combination was answered, in every game."""
    settings = settings_over(axes, fixed)
    tell(f"warning: skipped {file}: {reason}" for file, reason in source.skipped)
    games = list(islice(_games(source, digits), MOST_POINTS // len(settings) + 1))
    if not games:
        raise InputError("found no game files")
    if len(games) * len(settings) > MOST_POINTS:
        raise OptionError(f"a sweep may have {MOST_POINTS:,} rows; forecast one setting at a time")
    if plot and len(games) > 1:
        raise OptionError(f"--plot draws one game, and these paths hold {len(games):,}")
    if len(games) == 1 and isinstance(games[0], Unreadable):
        raise InputError(games[0].error)
    points: list[Point] = [(game, each) for game in games for each in settings]
    answers = answer_points(
        points,
        jobs,
        scheduler,
        progress=True,
        late_orbits=plot is not None,
        certificates=files.certificates is not None,
    )
    table = sweep_table(answers, axes)
    written = list(_write(answers, files))
    with suppress(BrokenPipeError):
        if files.table is None:
            _print(answers, table, layout)
    if any(not isinstance(game, Unreadable) and game.stderr is not None for game in games):
        tell(["note: the payoffs are estimates, and these answers take them as exact"])
    errors = table["error"].dropna().unique().tolist()
    tell(f"error: {error}" for error in errors[:LISTED_ERRORS])
    if len(errors) > LISTED_ERRORS:
        tell(["error: and more; see the error column of -o or --format csv"])
    tell(written)
    if plot is not None and not isinstance(games[0], Unreadable):
        from classify.plots.figures import save_figure
        from classify.plots.overviews import sweep_figure

        save_figure(sweep_figure(table, games[0]), plot)
        tell([f"wrote the picture to {plot}"])
    return not errors


def _games(source: Files, digits: int | None) -> Iterator[AnyGame | Unreadable]:
    for _, part in source.parts():
        games: Any = (
            map(_game_at, [part] * len(part), range(len(part)))
            if isinstance(part, Stack)
            else [part]
        )
        for game in games:
            yield game if digits is None or isinstance(game, Unreadable) else game.rounded(digits)


def _game_at(stack: Stack, index: int) -> AnyGame | Unreadable:
    try:
        return stack.game(index)
    except InputError as error:
        position = stack.position + index
        return Unreadable(f"{stack.source}: game {position}: {error}", None, stack.source, position)


def _write(answers: PointAnswers, files: OutputFiles) -> Iterator[str]:
    """Write each file, and say so."""
    if files.table is not None:
        write_table(answers.rows, files.table)
        yield f"wrote {counted(len(answers.rows), 'row')} to {files.table}"
    if files.certificates is not None:
        lines = [f"{line}\n" for line in answers.certificates if line]
        with atomic(files.certificates) as temporary:
            temporary.write_bytes("".join(lines).encode())
        yield f"wrote {counted(len(lines), 'certificate')} to {files.certificates}"


def _print(answers: PointAnswers, table: pd.DataFrame, layout: str | None) -> None:
    if layout in (None, "table"):
        swept = table.attrs["swept"]
        values = table[swept].astype(object).where(table[swept].notna(), None).to_dict("records")
        rows = [row | given for row, given in zip(answers.rows.records(), values, strict=True)]
        print_lines(sweep_lines(rows, swept))
    else:
        header, encode = line_format(str(layout), answers.rows.schema)
        write_rows(header + encode(answers.rows))
