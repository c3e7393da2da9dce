"""The words for a batch of forecasts."""

from collections.abc import Iterator, Sequence
from typing import Any

from classify.batch.output.summary import Summary
from classify.reports.batches import listing
from classify.reports.text import aligned, counted, printable

MEANINGS = {
    "converges": "play converges from every start",
    "can-converge": "play converges from some starts, and perhaps not from others",
    "never-converges": "play has no limit, from almost every start",
    "unproven": "nothing was proven; the reason says what stood in the way",
    "error": "unreadable, or the options do not fit the game",
    "settles": "play came to rest",
    "periodic": "play repeated itself",
    "oscillates": "play kept moving within bounds, with no sign of chaos",
    "drifts": "play kept switching, ever more slowly, and ever nearer the boundary",
    "chaotic": "the largest exponent was clearly positive, and did not fade",
    "unclear": "the run was too short to tell",
}
HEADINGS = ("shape", "outlook", "reason", "core", "behaviour", "share", "exponent", "nash gap")
TIES = "A game in which just as many starts did something else does not count as settling."
LEGEND = (
    "The outlook is proven. The behaviour is measured: it is the commonest one, seen from that "
    "share of the starts."
)


def cells(row: listing.Row) -> tuple[str, ...]:
    """A row under HEADINGS."""
    behaviour, share = row["behaviour"], None
    if behaviour is not None:
        share = listing.share_text(row[f"share_{behaviour}"], digits=0)
        if behaviour == "periodic" and row["period"] is not None:
            behaviour = f"periodic ({row['period']})"
    # No run is long enough to measure an exponent to more places.
    exponent = None if row["exponent"] is None else round(row["exponent"], 6) + 0.0
    numbers = (None if each is None else f"{each:.3g}" for each in (exponent, row["nash_gap"]))
    proven = row["outlook"] or "error", row["reason"], row["core_shape"]
    return tuple(cell or "-" for cell in (row["game_shape"], *proven, behaviour, share, *numbers))


def count_lines(summary: Summary, learning: str) -> Iterator[str]:
    yield f"{counted(summary.games)}, under {learning}."
    yield "The outlook, which is proven:"
    yield from listing.count_lines(summary.by_headline(), MEANINGS.__getitem__)
    behaviours = summary.by_category("behaviour")
    if any(behaviours.values()):
        yield "The commonest behaviour over the starts, which is measured:"
        yield from listing.count_lines(behaviours, MEANINGS.__getitem__)
        yield TIES


def sweep_lines(rows: Sequence[listing.Row], swept: Sequence[str]) -> Iterator[str]:
    """A line for each combination, which names its game if there are several."""
    # A default step size depends on the game, and is worth knowing.
    shown = list(dict.fromkeys([*swept, "step"]))
    headings = (*(name.replace("_", " ") for name in shown), *HEADINGS[1:], "longest run")

    def line(row: listing.Row) -> tuple[str, ...]:
        values = {**row, "step": row["player_steps"] or row["step"]}
        length = "-" if row["steps"] is None else f"{row['steps']:,}"
        return (*(value_text(values[name]) for name in shown), *cells(row)[1:], length)

    if len({(row["source"], row["position"]) for row in rows}) > 1:
        yield from listing.table_lines(rows, headings, line)
    else:
        yield from aligned([headings, *map(line, rows)])
    yield ""
    yield LEGEND
    yield "Where play settles, the longest run shows how many steps that took."


def value_text(value: object) -> str:
    return (
        "-"
        if value is None
        else f"{value:.6g}"
        if isinstance(value, float)
        else printable(str(value))
    )


def learning_text(
    rules: Sequence[str],
    regularizers: Sequence[str],
    steps: Sequence[object],
    memory_losses: Sequence[float],
    self_play: Sequence[bool],
) -> str:
    """How the players learn, from the values that each option takes. No `steps` is the default."""
    step = f"a step size of {_choices(steps)}" if steps else "a step size scaled to each game"
    options = [
        f"the regularizer {_choices(regularizers)}" if set(regularizers) - {"entropy"} else "",
        step,
        f"a memory loss of {_choices(memory_losses)}" if any(memory_losses) else "",
    ]
    playing = ", in self-play" * any(self_play) + " in some rows" * (len(self_play) > 1)
    return f"{_choices(rules) or 'no rule'} with {' and '.join(filter(None, options))}{playing}"


def _choices(values: Sequence[Any]) -> str:
    if len(values) > 3 and all(isinstance(value, float) for value in values):
        return f"{value_text(min(values))} to {value_text(max(values))}"
    return " or ".join(map(value_text, values[:6])) + " or others" * (len(values) > 6)
