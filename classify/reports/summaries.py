"""The words for a batch's answers. Each question has one presenter, for terminals and pages."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Context
from typing import TYPE_CHECKING, Any, ClassVar

from classify.reports.text import aligned, counted, percent, printable

if TYPE_CHECKING:
    from classify.batch.summary import Summary
    from classify.dynamics.confirmation import Confirmation
    from classify.verdict.certify import Result

Row = Mapping[str, Any]

_LONGEST_CELL, _SHOWN_NOTES = 44, 3


class Presenter(ABC):
    template: ClassVar[str]
    # What one row of the table is called.
    noun = "game"

    @abstractmethod
    def cells(self, row: Row, index: int) -> dict[str, str | None]:
        """What a listing shows of the row with this index, by heading."""

    @abstractmethod
    def meaning(self, word: str) -> str: ...

    @abstractmethod
    def findings(self, summary: "Summary") -> Iterator[str]:
        """The lines that sum up the answers on a terminal."""

    @abstractmethod
    def certificate_count(self, summary: "Summary") -> int: ...

    def listing(self, rows: Sequence[Row], first: int = 0) -> list[list[str]]:
        """Headings, then the rows from the index `first` on. Files are named if they differ."""
        files = len({row["source"] for row in rows}) > 1
        lines = [
            {"game": row["game_name"] or f"#{row['position']}"}
            | self.cells(row, index)
            | ({"file": row["source"]} if files else {})
            for index, row in enumerate(rows, first)
        ]
        cells = ([printable(cell or "-") for cell in line.values()] for line in lines)
        return [list(lines[0]), *cells] if lines else []

    def table_lines(self, rows: Sequence[Row], first: int = 0) -> Iterator[str]:
        table = self.listing(rows, first)
        return aligned([list(map(_shortened, table[0], line)) for line in table])

    def count_lines(self, summary: "Summary") -> Iterator[str]:
        yield from self.findings(summary)
        for note, rows in summary.notes.most_common(_SHOWN_NOTES):
            yield f"Note on {counted(rows, self.noun)}: {printable(note)}"
        if len(summary.notes) > _SHOWN_NOTES:
            yield "There are more notes; the column notes of -o FILE has them all."

    def _counts(self, counts: Mapping[str, int]) -> Iterator[str]:
        """A line for each word that some rows have."""
        width = len(f"{sum(counts.values()):,}")
        found = [(f"  {n:>{width},}", word, self.meaning(word)) for word, n in counts.items() if n]
        return aligned(found)


_VERDICTS = {
    "mwu-chaotic": "{plain} expands volume throughout the region, and {optimistic} contracts it",
    "omwu-chaotic": "{optimistic} expands volume throughout the region, and {plain} contracts it",
    "neutral": "neither rule changes volume, to second order in the step",
    "indefinite": "in neither chaotic family, which does not mean that play is stable",
    "undecided": "nothing was proven either way",
    "error": "unreadable, or δ is too large for the game",
}


@dataclass
class VerdictPresenter(Presenter):
    """`delta` describes the region, unless each game has its default.

    `checked` is the sample that was simulated, or None if none was asked for.
    """

    regularizer: str
    delta: str | None
    seed: int = 0
    checked: "Sequence[tuple[Result, Confirmation]] | None" = None

    template = "verdicts.html"
    CERTIFIERS: ClassVar = {
        "domination": "by matrix domination",
        "lp": "by the linear program (LP) of Eqn. (8)",
        "potential": "as potential games",
        "ours": "only by this package's own methods",
    }
    POTENTIAL_CAVEAT = (
        "With three or more players, a potential shows only that OMWU does not contract volume, "
        "to second order. Our own methods proved the rest."
    )

    def cells(self, row: Row, index: int) -> dict[str, str | None]:
        return {
            "shape": row["game_shape"],
            "delta": row["delta"] and f"{row['delta']:.3g}",
            "verdict": (row["verdict"] or "error") + "*" * bool(row["fragile"]),
            "method": row["method"],
            "rate": None if row["rate"] is None else _rounded_down(row["rate"], 3),
            "domination": row["domination"],
            "lp": row["lp"],
        }

    def meaning(self, word: str) -> str:
        names = ("MWU", "OMWU") if self.regularizer == "entropy" else ("FTRL", "optimistic FTRL")
        return _VERDICTS[word].format(plain=names[0], optimistic=names[1])

    def findings(self, summary: "Summary") -> Iterator[str]:
        yield f"{counted(summary.rows)}:"
        yield from self._counts(summary.by_headline())
        yield "Verdicts are about small steps, in the region where all probabilities are ≥ delta."
        found = sum(self.certified(summary).values(), Counter[str]())
        if found:
            yield f"Certified chaotic: {counted(found['all'])}. One game can pass several tests."
            width = len(f"{summary.rows:,}")
            yield from (f"  {found[key]:>{width},}  {how}" for key, how in self.CERTIFIERS.items())
            yield from [self.POTENTIAL_CAVEAT] * bool(found["potential of many"])
        if summary.count(fragile=True):
            yield f"* {self.fragile_note(summary)}"
        if self.checked is not None:
            yield from self.confirmation_lines()
            for result, confirmation in self.checked:
                if confirmation.status != "confirmed":
                    yield f"  {self.label(result)} ({result.verdict}): {confirmation.summary}"

    def certified(self, summary: "Summary") -> dict[str, Counter[str]]:
        """For each chaotic verdict, `all` its games, and those of each key of CERTIFIERS."""
        table: dict[str, Counter[str]] = {"mwu-chaotic": Counter(), "omwu-chaotic": Counter()}
        found = summary.tally("game_shape", "verdict", "domination", "lp", "potential")
        for (shape, verdict, domination, lp, potential), games in found.items():
            passed = {"all": True, "domination": domination, "lp": lp, "potential": potential}
            passed["ours"] = not (domination or lp or potential)
            passed["potential of many"] = potential and shape.count("x") != 1
            if verdict in table:
                table[verdict].update({key: games for key, holds in passed.items() if holds})
        return {verdict: row for verdict, row in table.items() if row}

    def label(self, result: "Result") -> str:
        return printable(result.game_name or f"{result.source}#{result.position}")

    def fragile_note(self, summary: "Summary") -> str:
        games = counted(summary.count(fragile=True))
        return f"Fragile: in {games}, a result hangs on what may be float error. Try --digits 12."

    def confirmation_lines(self) -> list[str]:
        found = Counter(str(confirmation.status) for _, confirmation in self.checked or ())
        statuses = ("confirmed", "inconclusive", "contradicted")
        counts = ", ".join(f"{found[status]:,} {status}" for status in statuses)
        games = counted(found.total(), "decided game")
        heading = f"Simulated {games}, sampled from each verdict with seed {self.seed}:"
        return [heading, f"  {counts}."]

    def certificate_count(self, summary: "Summary") -> int:
        return summary.rows - summary.errors - summary.count(verdict="undecided")


_FORECASTS = {
    "converges": "play converges from every fully mixed start",
    "can-converge": "play converges from some starts, and perhaps not from others",
    "never-converges": "play has no limit, from almost every start",
    "unproven": "nothing was proven; the reason says what stood in the way",
    "error": "unreadable, or the options do not fit the game",
    "settles": "play reached an equilibrium or, with memory loss, a fixed point",
    "periodic": "play repeated itself without settling",
    "oscillates": "play kept moving within bounds, with no sign of chaos",
    "drifts": "play kept switching, ever more slowly, and ever nearer the boundary",
    "chaotic": "the largest exponent was clearly positive, and did not fade",
    "unclear": "the runs were too short to tell",
}


@dataclass
class ForecastPresenter(Presenter):
    """`options` has the values that the rule and its options take. A default step has none.

    `ran` and `sought_chaos` say whether any row has runs, and a search for a horseshoe. In a
    sweep, `swept` gives the swept values of the row with an index.
    """

    options: Mapping[str, Sequence[Any]]
    ran: bool
    sought_chaos: bool
    swept: Callable[[int], Mapping[str, Any]] | None = None

    template = "forecasts.html"
    HORSESHOES = (
        "A horseshoe may have measure 0, so typical runs can still settle. Finding none proves "
        "nothing."
    )

    def __post_init__(self) -> None:
        self.noun = "game" if self.swept is None else "forecast"

    def cells(self, row: Row, index: int) -> dict[str, str | None]:
        given = dict(self.swept(index)) if self.swept else {}
        given["step"] = row["player_steps"] or row["step"] or given.get("step")
        cells = {"shape": row["game_shape"]}
        cells |= {str(name).replace("_", " "): _value_text(value) for name, value in given.items()}
        cells |= {"outlook": row["outlook"] or "error", "reason": row["reason"]}
        if self.ran:
            cells |= self._measured(row)
        if self.sought_chaos:
            bound, reason = row["entropy_bound"], row["chaos_reason"]
            proven = bound and f"proven: entropy ≥ {_rounded_down(bound, 2)}"
            cells["chaos"] = proven or (reason and f"not proven: {reason}")
        return cells

    def _measured(self, row: Row) -> dict[str, str | None]:
        behaviour, limit, exponent = row["behaviour"], row["limit"], row["exponent"]
        period = f" ({row['period']})" * (behaviour == "periodic" and row["period"] is not None)
        return {
            "behaviour": behaviour and behaviour + period,
            "share": behaviour and percent(row[f"share_{behaviour}"]),
            # No run is long enough to measure an exponent to more places.
            "exponent": None if exponent is None else f"{round(exponent, 6) + 0.0:.3g}",
            **({"longest run": row["steps"] and f"{row['steps']:,}"} if self.swept else {}),
            "limits": limit and f"{row['limit_count']:,}",
            "commonest limit": limit and f"{percent(row['limit_share'])} {limit}",
        }

    def meaning(self, word: str) -> str:
        return _FORECASTS[word]

    def findings(self, summary: "Summary") -> Iterator[str]:
        yield f"{counted(summary.rows, self.noun)}, under {self.learning()}."
        yield "The outlook, which is proven for the step size in each row:"
        yield from self._counts(summary.by_headline())
        if any((behaviours := summary.by_category("behaviour")).values()):
            yield "The commonest behaviour over the starts, which is measured:"
            yield from self._counts(behaviours)
        if self.sought_chaos:
            found = counted(summary.count(chaos_reason="horseshoe"), self.noun)
            yield f"Chaos is proven by a horseshoe in {found}."
            yield self.HORSESHOES

    def learning(self) -> str:
        """How the players learn."""
        rules, regularizers, steps, losses, self_play = (
            self.options.get(name, ()) for name in LEARNING_OPTIONS
        )
        options = [
            f"the regularizer {_choices(regularizers)}" if set(regularizers) - {"entropy"} else "",
            f"a step size of {_choices(steps)}" if steps else "a step size scaled to each game",
            f"a memory loss of {_choices(losses)}" if any(losses) else "",
        ]
        playing = ", in self-play" * any(self_play) + " in some rows" * (len(self_play) > 1)
        return f"{_choices(rules) or 'no rule'} with {' and '.join(filter(None, options))}{playing}"

    def cores_bear_on_play(self) -> bool:
        """Whether, in every row, play ends up in the core and `certify` speaks of the rule."""
        rules, _, steps, losses, self_play = (self.options.get(n, ()) for n in LEARNING_OPTIONS)
        plain = all(isinstance(step, float) for step in steps) and not any([*losses, *self_play])
        return plain and list(rules) in (["mwu"], ["omwu"])

    def certificate_count(self, summary: "Summary") -> int:
        proven = summary.rows - summary.errors - summary.count(outlook="unproven")
        return proven + summary.count(chaos_reason="horseshoe")


LEARNING_OPTIONS = ("rule", "regularizer", "step", "memory_loss", "self_play")


def _shortened(heading: str, cell: str) -> str:
    fits = len(cell) <= _LONGEST_CELL or heading not in ("game", "commonest limit")
    return cell if fits else f"{cell[: _LONGEST_CELL - 3]}..."


def _rounded_down(number: float, digits: int) -> str:
    return f"{float(Context(digits, ROUND_FLOOR).create_decimal(repr(number))):.{digits}g}"


def _value_text(value: object) -> str | None:
    # Rounded up, a step size could pass the limit below which its outlook is proven.
    if isinstance(value, float):
        return _rounded_down(float(value), 6)
    return None if value is None else str(value)


def _choices(values: Sequence[Any]) -> str:
    if len(values) > 3 and all(isinstance(value, float) for value in values):
        return f"{_value_text(min(values))} to {_value_text(max(values))}"
    texts = (printable(str(_value_text(value))) for value in values[:6])
    return " or ".join(texts) + " or others" * (len(values) > 6)
