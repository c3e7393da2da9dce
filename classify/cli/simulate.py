"""The `simulate` command."""

from pathlib import Path
from typing import Annotated

import typer

from classify.cli import shared
from classify.cli.shared import flag
from classify.errors import OptionError

_MOST_PROBABILITIES = 2**23


def simulate(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="The file of a game.")],
    kind: shared.Kind = None,
    second: shared.Second = None,
    columns: shared.Columns = None,
    scores: shared.Scores = None,
    unmet: shared.Unmet = None,
    encoding: shared.Encoding = None,
    position: Annotated[int | None, flag("N", "Which game of several, counted from 0.")] = None,
    rule: Annotated[
        str, flag("R", "mwu, omwu, alternating, extragradient, linear-mwu or replicator.")
    ] = "mwu",
    regularizer: shared.RegularizerName = "entropy",
    step: Annotated[str, flag("E", "The step size, or one a player, as in 0.1,0.02.")] = "0.01",
    memory_loss: Annotated[
        float, flag("A", "The share of past payoffs forgotten at each step.")
    ] = 0.0,
    self_play: Annotated[
        bool, typer.Option("--self-play", help="In a symmetric game, let one mixture play itself.")
    ] = False,
    steps: Annotated[int, flag("T", "How many steps to take.")] = 10_000,
    start: Annotated[
        list[str] | None,
        flag(
            "MIXTURE",
            "One player's first probabilities, as in 0.5,0.3,0.2 or 1/3,2/3. Give it once a "
            "player. By default the start is drawn from the seed, off the centre.",
        ),
    ] = None,
    seed: shared.Seed = 0,
    delta: shared.Delta = None,
    every: Annotated[
        int | None, flag("K", "Record every Kth step. By default all, if they fit.")
    ] = None,
    tangent: Annotated[
        bool | None,
        typer.Option(help="Measure log-volume and exponents. By default, up to 128 dimensions."),
    ] = None,
    plot: Annotated[Path | None, flag("FILE", "Draw an overview: .png, .svg or .pdf.")] = None,
    output: Annotated[
        Path | None, flag("FILE", "The record: .csv, .jsonl or .parquet.", "--output", "-o")
    ] = None,
) -> None:
    """Run a learning rule once, measure how it stretches volume, and draw the run."""
    from classify.dynamics import simulation
    from classify.dynamics.learning_options import parse_step
    from classify.dynamics.run import write_run
    from classify.files import PICTURE, RUN
    from classify.readers.loading import load

    inputs = [path] if second is None else [path, Path(second)]
    if plot is not None:
        PICTURE.check(plot, inputs)
    if output is not None:
        RUN.check(output, inputs)
    if path.is_dir():
        raise OptionError(f"simulate takes one file, and {path} is a folder")
    games = load(
        path, kind, second=second, columns=columns, scores=scores, unmet=unmet, encoding=encoding
    )
    if position not in range(len(games)) and (position is not None or len(games) > 1):
        raise OptionError(f"choose a game of {path} with --position, from 0 to {len(games) - 1:,}")
    game = games[position or 0]
    mixtures = [each.replace(",", " ").split() for each in ";".join(start or ()).split(";")]
    run = simulation.simulate(
        game,
        rule,
        regularizer,
        parse_step(step),
        steps,
        mixtures if start else None,
        memory_loss=memory_loss,
        self_play=self_play,
        seed=seed,
        every=steps * sum(game.shape) // _MOST_PROBABILITIES + 1 if every is None else every,
        delta=delta,
        tangent=tangent,
    )
    if output is not None:
        write_run(run, output)
    if plot is not None:
        from classify.plots.figures import save_figure
        from classify.plots.overviews import overview_figure

        save_figure(overview_figure(run), plot)
    print(run)
