"""What a batch can ask of each game, and the columns in which it answers."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np

from classify.certificates.certificate import certify_stack
from classify.errors import InputError, whole_number
from classify.forecasting.experiments import ForecastSettings
from classify.forecasting.forecast_rows import COLUMNS, Forecasts, forecast_rows
from classify.forecasting.one_forecast import Forecast, forecast_with
from classify.games.game import Game
from classify.games.graphical import AnyGame
from classify.games.stack import Stack, Unreadable
from classify.verdict.cascade import decide_stack
from classify.verdict.certify import FIELDS, Result, certify_with
from classify.verdict.decisions import METHODS, RULES, VERDICTS, exponent_bound
from classify.verdict.problem import Settings, problem_for

# "text", "flag", "integer" or "float", or the words of a category.
ColumnType = str | tuple[str, ...]
Games = Stack | list[Any]
# The columns that say which game a row is about.
GAME_COLUMNS = {"game_name": "text", "game_shape": "text", "source": "text", "position": "integer"}


class Schema:
    """The columns of one kind of table: the game's, `answers`, `error`, `notes`, and `later`.

    Columns are only ever added at the end, and a category only gains words. The category
    `headline` is missing only in rows with an error. A summary counts the rows by the columns
    `counted`, and bins the positive values of `histogram[1]` by the category `histogram[0]`.
    """

    def __init__(
        self,
        answers: Mapping[str, ColumnType],
        later: Mapping[str, ColumnType],
        *,
        headline: str,
        counted: tuple[str, ...],
        histogram: tuple[str, str],
    ) -> None:
        self.types = {**GAME_COLUMNS, **answers, "error": "text", "notes": "text", **later}
        self.answers = [*answers, *later]
        # Tables of format version 1 lack these.
        self.added = ["notes", *later]
        self.categories = {
            name: words for name, words in self.types.items() if isinstance(words, tuple)
        }
        self.headline, self.counted, self.histogram = headline, counted, histogram

    def columns_of(self, records: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Answers given as dictionaries, with None for what is missing, as `Answers.columns`."""
        columns: dict[str, Any] = {}
        for name in self.answers:
            kind, values = self.types[name], [record[name] for record in records]
            if isinstance(kind, tuple):
                values = [None if value is None else kind.index(value) for value in values]
            if kind == "text":
                columns[name] = values
            elif kind == "float":
                columns[name] = np.array(values, np.float64)
            else:
                columns[name] = np.array([-1 if value is None else value for value in values])
        return columns


class Answers(NamedTuple):
    """The answers for the first `games` games of those that were asked about.

    A column is an array, in which a category is the index of its word, and NaN or −1 is missing.
    A column of text is a sequence, or one text for all games. `errors` says by index why some
    games have no answer; their columns may hold anything. Two columns are for no table:
    `certificates` has each game's lines of JSON, and `late_orbit` has what a sweep's plot draws.
    """

    games: int
    columns: dict[str, Any]
    errors: dict[int, str]


class Point(NamedTuple):
    """A game of a sweep with its settings. Either may be the reason why it has no forecast."""

    game: AnyGame | Unreadable
    settings: ForecastSettings | InputError


class Effort(NamedTuple):
    """The settings that decide what a forecast costs."""

    rule: str
    starts: int
    steps: int | None
    prove_chaos: bool

    @classmethod
    def of(cls, each: ForecastSettings) -> "Effort":
        return cls(each.learning.rule, each.start_count, each.steps, each.prove_chaos)


class Kind(NamedTuple):
    """Games that are likely to cost the same. Those `in_floats` can share a stack.

    What one `source`'s games cost says nothing of the next one's. The points of a sweep have an
    `effort` of their own.
    """

    shape: tuple[int, ...]
    in_floats: bool
    source: str | None = None
    effort: Effort | None = None


class Question(ABC):
    """A question with its options. It must pickle, since it travels to the workers.

    A game's answer must not depend on the games that are asked about with it.
    """

    settings: Any
    schema: ClassVar[Schema]
    # The label of the progress bar.
    activity: ClassVar[str]
    # How long a chunk should take, so that what each call costs anyway hardly counts.
    chunk_seconds: ClassVar[float] = 0.1

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Every option that bears on the answers, as JSON, by its name in a refusal to resume.

        Resume folders store this, so names never change. An option that is added later must be
        None at its default, which is what an older folder then gives for it.
        """

    @abstractmethod
    def answer(self, games: Games, kind: Kind, deadline: float, certificates: bool) -> Answers:
        """Answer at least one game, and stop early once `time.monotonic()` is past `deadline`.

        The games are of one `kind`. Raises InputError if the options fit no game of their shape.
        """

    @abstractmethod
    def result(self, game: AnyGame) -> Any:
        """What the public function gives for one game."""

    @abstractmethod
    def answers_of(self, results: Sequence[Any], certificates: bool) -> Answers: ...

    def first_chunk_games(self, kind: Kind) -> int:
        """How many games in floats are sure to take only a moment."""
        return self.games_at_once(kind)

    def games_at_once(self, kind: Kind) -> int:
        """How many games in floats take hardly longer than one, because they run side by side."""
        return 1


@dataclass(frozen=True)
class Job:
    """What to ask of every game, and what to bring back beside the table.

    `lines` names a text format for the rows. A `lone` game's whole result is brought back, and
    options that do not fit it are raised. The sample has `sample_size` games of each verdict, and
    `cutoffs` are those of the sample so far, so that workers send fewer games.
    """

    question: Question
    digits: int | None = None
    lines: str | None = None
    certificates: bool = False
    summarised: bool = False
    lone: bool = False
    sample_size: int = 0
    seed: int = 0
    cutoffs: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.digits is not None:
            object.__setattr__(self, "digits", whole_number("digits", self.digits))


_VERDICT_TYPES: dict[str, ColumnType] = {
    "regularizer": "text",
    "verdict": tuple(map(str, VERDICTS)),
    "method": METHODS,
    "domination": RULES,
    "lp": RULES,
    "potential": "flag",
    "fragile": "flag",
}
# Limits on a first chunk of n×m games, each of which costs about (nm)² operations.
_FIRST_GAMES, _FIRST_OPERATIONS = 2**11, 2**21


@dataclass(frozen=True)
class VerdictQuestion(Question):
    settings: Settings

    activity = "certifying"
    schema = Schema(
        {
            name: _VERDICT_TYPES.get(name, "float")
            for name in FIELDS[FIELDS.index("delta") : FIELDS.index("fragile") + 1]
        },
        {},
        headline="verdict",
        counted=("game_shape", "verdict", "method", "domination", "lp", "potential", "fragile"),
        histogram=("verdict", "rate"),
    )

    def identity(self) -> dict[str, Any]:
        return {
            "delta": self.settings.delta and str(self.settings.delta),
            "the solver": self.settings.solver,
            "the regularizer": self.settings.regularizer.name,
            "the budget": self.settings.budget,
        }

    def answer(self, games: Games, kind: Kind, deadline: float, certificates: bool) -> Answers:
        if isinstance(games, list):
            if not all(isinstance(game, Game) and game.floats_are_exact for game in games):
                return self._answer_each(games, deadline, certificates)
            names = tuple(game.name for game in games)
            games = Stack(np.array([game.payoffs for game in games]), names=names)
        delta = problem_for(games.shape, self.settings).delta
        lines = None
        if certificates:
            decided, errors, lines = certify_stack(games, self.settings, deadline)
        else:
            decided, errors = decide_stack(games, self.settings, deadline=deadline)
        columns = decided._asdict() | {
            "exponent_bound": exponent_bound(decided.rate, sum(games.shape)),
            "delta": np.full(len(decided.rate), float(delta)),
            "regularizer": self.settings.regularizer.name,
            "certificates": lines,
        }
        return Answers(len(decided.rate), columns, errors)

    def _answer_each(self, games: list[AnyGame], deadline: float, certificates: bool) -> Answers:
        results: list[Result] = []
        for game in games:
            results.append(self.result(game))
            if certificates:
                _ = results[-1].certificate  # It is made now, so that the clock sees its cost.
            if time.monotonic() > deadline:
                break
        return self.answers_of(results, certificates)

    def result(self, game: AnyGame) -> Result:
        return certify_with(game, self.settings)

    def answers_of(self, results: Sequence[Result], certificates: bool) -> Answers:
        names = self.schema.answers
        columns = self.schema.columns_of([{n: getattr(each, n) for n in names} for each in results])
        if certificates:
            proofs = (each.certificate for each in results)
            columns["certificates"] = [proof and proof.to_json() for proof in proofs]
        return Answers(len(results), columns, {})

    def first_chunk_games(self, kind: Kind) -> int:
        if self.settings.solver != "cycle" or len(kind.shape) > 2:
            return 1
        return min(_FIRST_GAMES, _FIRST_OPERATIONS // math.prod(kind.shape) ** 2)


# A call has a fixed cost, which so many orbits outweigh if their games are small. Short runs need
# more company, up to so many steps in all.
_ORBITS_AT_ONCE, _STEPS_AT_ONCE, _MOST_SMALL_PROFILES = (128, 512), 2**23, 400
# The same without runs. Larger games can need a long walk over their vertices.
_OUTLOOKS_AT_ONCE, _MOST_QUICK_PROFILES = 4096, 49
# The clock is read after this many orbits, or, if nothing is run, after this many games.
_ORBITS_A_SLICE, _GAMES_A_SLICE, _CERTIFICATES_A_SLICE = 1024, 8192, 32
_FIRST_LATER = list(COLUMNS).index("limit")


@dataclass(frozen=True)
class ForecastQuestion(Question):
    settings: ForecastSettings

    activity = "forecasting"
    chunk_seconds = 0.4
    schema = Schema(
        dict(list(COLUMNS.items())[:_FIRST_LATER]),
        dict(list(COLUMNS.items())[_FIRST_LATER:]),
        headline="outlook",
        counted=("game_shape", "outlook", "reason", "core_verdict", "behaviour", "chaos_reason"),
        histogram=("behaviour", "exponent"),
    )

    def identity(self) -> dict[str, Any]:
        settings, learning = self.settings, self.settings.learning
        return {
            "the rule": learning.rule,
            "the regularizer": learning.regularizer.name,
            "the step": settings.step,
            "the memory loss": learning.memory_loss,
            "self-play": learning.self_play,
            "the starts": settings.starts,
            "the steps": settings.steps,
            "the seed": settings.seed,
            "the budget": settings.budget,
            "proving chaos": settings.prove_chaos or None,
        }

    def answer(self, games: Games, kind: Kind, deadline: float, certificates: bool) -> Answers:
        _, starts, _, prove_chaos = kind.effort or Effort.of(self.settings)
        size = math.ceil(_ORBITS_A_SLICE / starts) if starts else _GAMES_A_SLICE
        size = 1 if prove_chaos else min(size, _CERTIFICATES_A_SLICE) if certificates else size
        slices, errors = [], {}
        for first in range(0, len(games), size):
            stop = min(first + size, len(games))
            some = games.part(first, stop) if isinstance(games, Stack) else games[first:stop]
            found = self._forecasts(some, certificates)
            slices.append(found.columns)
            errors.update({first + row: why for row, why in found.errors.items()})
            if certificates:
                lines = ("\n".join(found.certificates.get(row, ())) for row in range(len(some)))
                found.columns["certificates"] = np.array([text or None for text in lines], object)
            if time.monotonic() > deadline:
                break
        columns = {name: np.concatenate([each[name] for each in slices]) for name in slices[0]}
        return Answers(stop, columns, errors)

    def _forecasts(self, games: Any, certificates: bool) -> Forecasts:
        return forecast_rows(games, self.settings, certificates=certificates)

    def result(self, game: AnyGame) -> Forecast:
        return forecast_with(game, self.settings)

    def answers_of(self, results: Sequence[Forecast], certificates: bool) -> Answers:
        columns = self.schema.columns_of([each._row for each in results])
        if certificates:
            proofs = (filter(None, (each.certificate, each.chaos_certificate)) for each in results)
            columns["certificates"] = [
                "\n".join(p.to_json() for p in own) or None for own in proofs
            ]
        return Answers(len(results), columns, {})

    def games_at_once(self, kind: Kind) -> int:
        _, starts, steps, prove_chaos = kind.effort or Effort.of(self.settings)
        profiles = math.prod(kind.shape)
        if prove_chaos or profiles > _MOST_SMALL_PROFILES:
            return 1
        if starts == 0:
            return _OUTLOOKS_AT_ONCE if profiles <= _MOST_QUICK_PROFILES else 1
        orbits = int(np.clip(_STEPS_AT_ONCE // steps if steps else 0, *_ORBITS_AT_ONCE))
        return math.ceil(orbits / starts)
