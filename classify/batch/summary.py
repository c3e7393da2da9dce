"""What is kept of a batch's rows once they have streamed past. Its size is bounded."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from classify.batch.questions import Question, Schema
from classify.batch.result_tables import numbers_in
from classify.caching import cached_property
from classify.certificates.certificate import game_record
from classify.games.game import Game
from classify.games.graphical import ESTIMATES, AnyGame, GraphicalGame

LISTED_ROWS, LISTED_ERRORS, _LISTED_NOTES = 1000, 100, 100
BINS_A_DECADE = 8
# The column `notes` has this between two notes.
NOTE_SEPARATOR = " | "


@dataclass(frozen=True)
class SampledGame:
    """A game whose verdict is to be checked by simulation.

    Each row gets a random key that depends only on the seed and the row's index. The sample is
    each verdict's rows with the lowest keys, so it is the same however the run is cut or resumed.
    """

    key: float
    row: int
    verdict: str
    game: AnyGame

    @cached_property
    def record(self) -> dict[str, Any]:
        """As a checkpoint stores it."""
        place = {"row": self.row, "source": self.game.source, "position": self.game.position}
        return {"ticket": self.key, "verdict": self.verdict, **place, **game_record(self.game)}

    @classmethod
    def from_record(cls, record: dict[str, Any], question: Question) -> "SampledGame":
        game: AnyGame
        if "edges" in record:
            edges = [(edge["players"], edge["payoffs"]) for edge in record["edges"]]
            game = GraphicalGame(edges, name=record["name"])
        else:
            game = Game(*record["payoffs"], name=record["name"])
        # Folders of version 1 did not store the verdict.
        verdict = record.get("verdict") or str(question.result(game).verdict)
        game = game._located(record["source"], record["position"])
        return cls(record["ticket"], record["row"], verdict, game)


@dataclass
class Summary:
    """`groups` counts the rows by their values in the schema's `counted` columns.

    `bins` is the schema's `histogram`, by category and by floor(BINS_A_DECADE · log₁₀ value).
    `notes` counts the rows that have each of the first notes, and `errors_seen` each error.
    """

    schema: Schema
    groups: Counter[tuple[Any, ...]] = field(default_factory=Counter)
    bins: Counter[tuple[str, int]] = field(default_factory=Counter)
    first_rows: list[dict[str, Any]] = field(default_factory=list)
    errors_seen: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    sample: list[SampledGame] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return self.groups.total()

    @property
    def errors(self) -> int:
        return self.count(**{self.schema.headline: None})

    def tally(self, *names: str) -> Counter[tuple[Any, ...]]:
        """The rows, by their values in some of the counted columns."""
        places = [self.schema.counted.index(name) for name in names]
        found: Counter[tuple[Any, ...]] = Counter()
        for values, rows in self.groups.items():
            found[tuple(values[place] for place in places)] += rows
        return found

    def count(self, **values: object) -> int:
        """The rows that have these values."""
        return self.tally(*values)[tuple(values.values())]

    def by_category(self, name: str) -> dict[str, int]:
        return {word: self.count(**{name: word}) for word in self.schema.categories[name]}

    def by_headline(self) -> dict[str, int]:
        return self.by_category(self.schema.headline) | {"error": self.errors}

    def crossed(self, down: str, across: str) -> dict[str, Counter[str]]:
        """The rows that have a value in both columns, by the two values."""
        found = self.tally(down, across)
        words = self.schema.categories.get(down) or sorted(row for row, _ in found if row)
        table: dict[str, Counter[str]] = {word: Counter() for word in words}
        for (row, column), count in found.items():
            if row and column:
                table[row][column] += count
        return {word: row for word, row in table.items() if row}

    def add(self, later: "Summary", sample_size: int) -> None:
        self.groups.update(later.groups)
        self.bins.update(later.bins)
        self.first_rows += later.first_rows[: LISTED_ROWS - len(self.first_rows)]
        _add_within(self.errors_seen, later.errors_seen, LISTED_ERRORS)
        _add_within(self.notes, later.notes, _LISTED_NOTES)
        candidates, taken = sorted(self.sample + later.sample, key=lambda g: g.key), Counter[str]()
        self.sample = []
        for each in candidates:
            taken[each.verdict] += 1
            self.sample += [each] * (taken[each.verdict] <= sample_size)

    def cutoffs(self, sample_size: int) -> dict[str, float]:
        """For each verdict whose sample is full, the key that a game must beat to get in."""
        counts = Counter(each.verdict for each in self.sample)
        return {g.verdict: g.key for g in self.sample if counts[g.verdict] == sample_size}

    def to_record(self) -> dict[str, Any]:
        """As a checkpoint stores it."""
        return {
            "groups": list(self.groups.items()),
            "rates": list(self.bins.items()),
            "first_rows": self.first_rows,
            "first_errors": list(self.errors_seen.items()),
            "notes": list(self.notes.items()),
            "sample": [each.record for each in self.sample],
        }

    @classmethod
    def from_record(cls, record: dict[str, Any], question: Question) -> "Summary":
        """A folder of version 1 has fewer columns, no notes, and its errors without counts."""
        schema, errors = question.schema, record["first_errors"]
        blanks = [None] * len(schema.counted)
        return cls(
            schema,
            Counter({(*values, *blanks[len(values) :]): n for values, n in record["groups"]}),
            Counter({(word, step): rows for (word, step), rows in record["rates"]}),
            [dict.fromkeys(schema.types) | row for row in record["first_rows"]],
            Counter(dict(errors) if "notes" in record else errors),
            Counter(dict(record.get("notes", ()))),
            [SampledGame.from_record(each, question) for each in record["sample"]],
        )


def _add_within(counts: Counter[str], later: Counter[str], most: int) -> None:
    for text, rows in later.items():
        if text in counts or len(counts) < most or text == ESTIMATES:
            counts[text] += rows


def summarise(table: Any, schema: Schema, listed: int = LISTED_ROWS) -> Summary:
    """The summary of an Arrow table in one piece, with its first `listed` rows and no sample."""
    summary = Summary(schema, first_rows=table.slice(0, max(listed, 0)).to_pylist())
    if len(table):
        summary.groups, summary.bins = _groups(table, schema), _bins(table, schema)
    summary.errors_seen.update(dict(_texts_counted(table["error"])))
    for notes, rows in _texts_counted(table["notes"]):
        summary.notes.update(dict.fromkeys(notes.split(NOTE_SEPARATOR), rows))
    return summary


def _texts_counted(column: Any) -> Iterator[tuple[str, int]]:
    for each in column.drop_null().value_counts().to_pylist():
        yield each["values"], each["counts"]


def _groups(table: Any, schema: Schema) -> Counter[tuple[Any, ...]]:
    """Each row's values become the digits of one number, which NumPy counts quickly."""
    keys, choices = np.zeros(len(table), np.int64), []
    for name in schema.counted:
        coded = table[name].chunk(0).dictionary_encode()
        choices.append([None, *coded.dictionary.to_pylist()])
        keys *= len(choices[-1])
        keys += numbers_in(coded) + 1
    distinct, counts = np.unique(keys, return_counts=True)
    indices = np.unravel_index(distinct, [len(values) for values in choices])
    columns = [[values[i] for i in column] for values, column in zip(choices, indices, strict=True)]
    return Counter(dict(zip(zip(*columns, strict=True), counts.tolist(), strict=True)))


def _bins(table: Any, schema: Schema) -> Counter[tuple[str, int]]:
    category, number = schema.histogram
    words, values = schema.categories[category], numbers_in(table[number].chunk(0))
    chosen = np.flatnonzero((values > 0) & (values < np.inf))
    steps = np.floor(BINS_A_DECADE * np.log10(values[chosen])).astype(np.int64)
    keys = steps * len(words) + numbers_in(table[category].chunk(0))[chosen]
    distinct, counts = (each.tolist() for each in np.unique(keys, return_counts=True))
    pairs = ((words[key % len(words)], key // len(words)) for key in distinct)
    return Counter(dict(zip(pairs, counts, strict=True)))
