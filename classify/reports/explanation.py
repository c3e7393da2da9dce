"""`explain`, for either kind of answer."""

from typing import TYPE_CHECKING

from classify.errors import OptionError
from classify.reports.explanations.verdict import explain_verdict
from classify.verdict.certify import Result

if TYPE_CHECKING:
    from classify.forecasting.one_forecast import Forecast


def explain(result: "Result | Forecast", full: bool = False) -> str:
    """What `certify` or `forecast` found, in plain words, as the commands print it for one game.

    To compare MWU with OMWU, explaining a forecast of either also runs the other one.

    >>> from classify import Game, certify
    >>> print(explain(certify(Game.symmetric([[3, 0], [5, 1]], name="dilemma"))))
    dilemma (2x2): omwu-chaotic
    ...
    Also proven: the end of learning in this game is predictable...
    """
    if isinstance(result, Result):
        return explain_verdict(result)
    # Explaining a verdict should not wait for the learning rules to load.
    from classify.forecasting.one_forecast import Forecast
    from classify.reports.explanations.forecast import explain_forecast

    if not isinstance(result, Forecast):
        kind = type(result).__name__
        raise OptionError(f"explain takes what certify or forecast returns; got a {kind}")
    return explain_forecast(result)
