"""How a verdict, or an outlook, fares when the payoffs are estimates."""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from classify.errors import InputError, OptionError, whole_number
from classify.forecasting.experiments import ForecastSettings, check_forecast_settings
from classify.forecasting.forecast_rows import forecast_rows
from classify.games.game import Game, checked_stderr
from classify.games.numbers import LARGEST, Array, Exacts, Floats, Indices
from classify.games.region import Delta
from classify.games.stack import Stack
from classify.games.volume import strategic_floats
from classify.outlook.outlooks import OUTLOOKS
from classify.readers.adapters import as_game
from classify.verdict.cascade import decide_stack, plain_form
from classify.verdict.decisions import VERDICTS
from classify.verdict.problem import DEFAULT_BUDGET, check_settings

_CHUNK_PAYOFFS = 2**18


def resample(
    game: Any,
    stderr: Any = None,
    draws: int = 1000,
    seed: int = 0,
    *,
    delta: Delta = None,
    regularizer: str = "entropy",
    budget: int = DEFAULT_BUDGET,
    keep_structure: bool = True,
    rule: str | None = None,
    step: Any = None,
) -> dict[Any, float]:
    """The share of each verdict, or outlook, when Gaussian noise is added to the payoffs.

    This estimates how sensitive an answer is, and proves nothing.

    Parameters
    ----------
    game : anything that `as_game` takes
        A game in normal form.
    stderr : number or array, optional
        The standard errors: one number, one table for all players, or a table for each player.
        The default is `game.stderr`, which a game read from matches has.
    draws, seed : int
        How many noisy games to draw, and their seed.
    delta, regularizer, budget
        As in `certify`.
    keep_structure : bool
        Keep a game symmetric, constant-sum or of identical interest if it is so up to the error of
        floats. Payoffs that are one measurement then move together.
    rule, step : optional
        With a rule, count its outlooks at this step size, as `forecast` proves them without runs.

    Returns
    -------
    dict
        The share of the draws that got each verdict, or each outlook.

    Examples
    --------
    >>> pennies = Game.zero_sum([[1, -1], [-1, 1]])
    >>> resample(pennies, stderr=0.5, draws=20)["mwu-chaotic"]
    1.0
    >>> resample(pennies, stderr=0.1, draws=20, rule="omwu", step=0.1)["converges"]
    1.0
    """
    game = plain_form(as_game(game))
    if not isinstance(game, Game):
        raise InputError("resample needs a game in normal form, and this is a graphical game")
    if rule is None and step is not None:
        raise OptionError("a verdict has no step size: give a rule too, to resample its outlook")
    if rule is not None and delta is not None:
        raise OptionError("an outlook has no region: give either a rule or delta")
    settings, errors = check_settings(delta, "cycle", regularizer, budget), _errors(stderr, game)
    learning = rule and check_forecast_settings(rule, regularizer, step, starts=0, budget=budget)
    draws = whole_number("draws", draws, least=1)
    random = np.random.default_rng(whole_number("the seed", seed))
    payoffs, unit = game.integer_payoffs()
    slack = _float_error(payoffs, unit, errors)
    totals = payoffs.sum(axis=0)
    constant_sum = keep_structure and totals.max() - totals.min() <= slack
    leaders = _leaders(payoffs, slack) if keep_structure else np.arange(payoffs.size)
    # Offsets change no verdict, and would swallow the noise in floats.
    centre = game.payoffs if learning else strategic_floats(game)
    words = OUTLOOKS if learning else VERDICTS
    counts, chunk = np.zeros(len(words), np.int64), max(1, _CHUNK_PAYOFFS // payoffs.size)
    for start in range(0, draws, chunk):
        noise = random.standard_normal((min(chunk, draws - start), payoffs.size)) * errors.ravel()
        noise = noise[:, leaders].reshape(-1, *payoffs.shape)
        drawn = centre + (_summing_to_zero(noise) if constant_sum else noise)
        if learning:
            codes, failures = _outlooks(drawn, learning, bool(constant_sum))
        else:
            columns, failures = decide_stack(Stack(drawn), settings)
            codes = columns.verdict
        if failures:
            raise InputError(f"a resampled game is unusable: {next(iter(failures.values()))}")
        counts += np.bincount(codes, minlength=len(words))
    return {word: int(count) / draws for word, count in zip(words, counts, strict=True)}


def _outlooks(
    drawn: Floats, settings: ForecastSettings, constant_sum: bool
) -> tuple[Array, dict[int, str]]:
    if constant_sum:
        # The proofs for zero-sum games need the sum exactly, and rounding has broken it.
        drawn[:, -1] = -drawn[:, :-1].sum(axis=1)
    found = forecast_rows(Stack(drawn), settings)
    return found.columns["outlook"], found.errors


def _errors(stderr: Any, game: Game) -> Floats:
    if stderr is None and game.stderr is None:
        raise OptionError(
            "give stderr: this game does not carry the standard errors of its payoffs"
        )
    try:
        return checked_stderr(game.stderr if stderr is None else stderr, game.shape)
    except InputError as error:
        raise OptionError(str(error)) from None


def _float_error(payoffs: Exacts, unit: int, errors: Floats) -> int:
    """How far apart two payoffs may be, in units of 1/`unit`, and still be one measurement.

    That is a millionth of their range, which leaves room for float32, if the noise dwarfs it.
    """
    noise = Fraction(float(errors[errors > 0].min(initial=LARGEST))) * unit
    return int(min(max(table.max() - table.min() for table in payoffs) // 10**6, noise / 100))


def _leaders(payoffs: Exacts, slack: int) -> Indices:
    """For each payoff, the place of the first player's payoff that it repeats, or its own."""
    players, *shape = payoffs.shape
    flat, places = payoffs.ravel(), np.arange(payoffs.size)
    leaders = places
    if len(set(shape)) == 1:
        # In a symmetric game a payoff depends on one's own strategy and the others' in any order.
        profiles = np.indices(shape).reshape(players, -1)
        views = (
            [profiles[player], *np.sort(np.delete(profiles, player, axis=0), axis=0)]
            for player in range(players)
        )
        mirrors = np.concatenate([np.ravel_multi_index(view, shape) for view in views])
        if np.abs(flat[mirrors] - flat).max() <= slack:
            leaders = mirrors
    # A constant table is constant-sum too, and keeping both would leave no noise.
    if np.abs(payoffs - payoffs[0]).max() <= slack and (flat != flat[0]).any():
        leaders = leaders.reshape(players, -1).min(axis=0)[places % math.prod(shape)]
    return leaders


def _summing_to_zero(noise: Floats) -> Floats:
    players = noise.shape[1]
    centred: Floats = noise - noise.mean(axis=1, keepdims=True)
    centred *= math.sqrt(players / (players - 1))
    centred[:, -1] = -centred[:, :-1].sum(axis=1)
    return centred
