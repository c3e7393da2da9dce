"""`explain`, and what it says of the game whatever the question: its notes and its leaders."""

from typing import TYPE_CHECKING

import numpy as np

from classify.errors import OptionError
from classify.games.game import Game
from classify.games.graphical import AnyGame, tables_in
from classify.reports import text as words
from classify.reports import verdict_explanation
from classify.reports.text import Entries, about, capital, counted, labelled, listed, percent
from classify.verdict.certify import Result

if TYPE_CHECKING:
    from classify.forecasting.one_forecast import Forecast

# A table is a tournament's if A + B varies by less than this share of A's range.
_NEARLY = 0.05
_MOST_LEADERS = 5
# A Nash average takes about a second at the first size, and its intervals do at the second.
_MOST_AGENTS, _MOST_REDRAWN_AGENTS = 300, 12


def explain(result: "Result | Forecast", full: bool = False) -> str:
    """Put what `certify` or `forecast` found into plain words, as the commands do for one game.

    Parameters
    ----------
    result : Result or Forecast
    full : bool
        By default the text fits one screen. The full text adds the proofs and their limits: for a
        verdict the LP's g and h, and for a forecast the measurements.

    Notes
    -----
    To say which rule to try, a forecast's explanation may run MWU or OMWU from the same starts.

    Examples
    --------
    >>> from classify import certify
    >>> print(explain(certify(Game.symmetric([[3, 0], [5, 1]], name="dilemma"))))
    dilemma (2x2): omwu-chaotic
    <BLANKLINE>
    Domination  Passes for OMWU...
    """
    if isinstance(result, Result):
        heading, sections = str(result.verdict), verdict_explanation.sections(result)
    else:
        # Explaining a verdict should not wait for the learning rules to load.
        from classify.forecasting.one_forecast import Forecast
        from classify.reports import forecast_explanation

        if not isinstance(result, Forecast):
            kind = type(result).__name__
            raise OptionError(f"explain takes what certify or forecast returns; got a {kind}")
        heading = forecast_explanation.heading(result)
        sections = forecast_explanation.sections(result, full)
    summary = [*sections.pop(""), *_leaders(result.game, full), *_notes(result.game)]
    summary.sort(key=lambda entry: entry[0] == "Try")
    if not full:
        summary.append(("More", "Add --full, or full=True, for the details."))
    name = words.printable(result.game_name or "The game")
    parts = [f"{name} ({result.game_shape}): {heading}", labelled(summary)]
    if full:
        parts += (f"{title}\n{text}" for title in sections if (text := labelled(sections[title])))
    return "\n\n".join(parts)


def _notes(game: AnyGame) -> Entries:
    for note in game.notes:
        yield "Notes", f"{capital(note)}."
    tables = tables_in(game).values()
    if errors := [table.stderr.max() for table in tables if table.stderr is not None]:
        text = f"The payoffs are estimates, with standard errors of up to {about(max(errors), 2)}."
        yield "Notes", f"{text} Every proof here is about the estimated table, not the true game."


def _leaders(game: AnyGame, full: bool) -> Entries:
    """For a tournament: a symmetric game of three agents or more that is zero-sum, or nearly."""
    if not isinstance(game, Game) or game.players != 2 or not 3 <= game.shape[0] <= _MOST_AGENTS:
        return
    first, second = game.payoffs / 4  # So that no sum overflows.
    if not np.array_equal(first, second.T) or np.ptp(first + second) >= _NEARLY * np.ptp(first):
        return
    from classify.forecasting.nash_average import DEFAULT_DRAWS, nash_columns

    margins = Game.zero_sum(2 * (first - second))
    margins.stderr = game.stderr
    table = nash_columns(margins, DEFAULT_DRAWS if len(first) <= _MOST_REDRAWN_AGENTS else 0)
    weights, shown = table["weight"], []
    for agent in np.argsort(-weights.round(9), kind="stable")[: np.count_nonzero(weights)].tolist():
        name, weight = words.strategy_text(game, 0, agent), percent(weights[agent])
        text = f"strategy {name} at {weight}" if name.isdigit() else f"{name} {weight}"
        if "weight_low" in table:
            text += f" ({table['weight_low'][agent]:.0%} to {table['weight_high'][agent]:.0%})"
        shown.append(text)
    if not full and len(shown) > _MOST_LEADERS + 1:
        shown[_MOST_LEADERS:] = [f"{len(shown) - _MOST_LEADERS} more"]
    exact = np.ptp(first + second) <= 1e-9 * np.ptp(first)
    text = f"The Nash average{'' if exact else ' of the zero-sum part, (A − B)/2,'} weighs "
    text += f"{listed(shown)}{', with 95% intervals' * ('weight_low' in table)}."
    if others := len(first) - int(np.count_nonzero(weights)):
        text += f" It gives no weight to {counted(others, 'other agent')}."
    if game.stderr is not None and "weight_low" not in table:
        text += " In Python, nash_average gives intervals."
    yield "Leaders", text
