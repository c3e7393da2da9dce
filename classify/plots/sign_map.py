"""The sign of the volume rate C on a plane of profiles, with the region and the witnesses."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from classify.dynamics.flat_games import flat_profile, scaled_tables
from classify.dynamics.learning_options import random_corners
from classify.dynamics.recording import rates_at
from classify.dynamics.run import player_number
from classify.errors import OptionError
from classify.games.decomposition import strategic_part
from classify.games.graphical import AnyGame
from classify.games.learning import parse_regularizer
from classify.games.numbers import Floats
from classify.games.region import Region, uniform_profile
from classify.plots import series
from classify.plots.figures import BLUE, ORANGE, drawing_on, finish, ink, line_width, marker_size
from classify.reports.text import player_name
from classify.verdict.certify import Result

_GRID_OPERATIONS = 200_000_000
_GRID_NUMBERS = 2**23
_CORNERS_TRIED = 200
# With payoffs scaled to about 1, a smaller value may be rounding, and has no sign.
_ROUNDING = 1e-13
_HATCH = "///"


class _Line(NamedTuple):
    """One axis: some players' mixtures move as `origin + t·direction`, which is 0 elsewhere."""

    origin: Floats
    direction: Floats
    label: str

    def span(self, least: float) -> tuple[float, float]:
        """The range of t in which every probability is at least `least`."""
        moving = self.direction != 0
        if not moving.any():
            return 0.0, 1.0
        ends = (least - self.origin[moving]) / self.direction[moving]
        rising = self.direction[moving] > 0
        return float(ends[rising].max()), float(ends[~rising].min())

    def place(self, profile: Floats) -> float:
        length = self.direction @ self.direction
        return float((profile - self.origin) @ self.direction / length) if length else 0.5


def plot_sign_map(
    result: Result, ax: Axes | None = None, *, color: Any = None, label: str | None = None
) -> Axes:
    """Draw the volume rate C, hatched where it is negative, with the region and the witnesses.

    A 2×2 game is shown whole. A larger one is cut along a plane, on which each side goes from its
    mixtures at a point of low C (0) to those at a point of high C (1). These points are the
    witnesses or, if there are none, the extremes among the centre and a sample of corners.

    Parameters
    ----------
    result : Result
        What `certify` returns.
    ax, color, label : optional
        As in `plot_strategies`, but `color` is that of positive C, and `label` heads the legend.

    Examples
    --------
    >>> from classify import Game, certify
    >>> plot_sign_map(certify(Game.zero_sum([[1, -1], [-1, 1]]))).get_title()
    'Volume rate C'
    """
    if not isinstance(result, Result):
        raise OptionError(f"a sign map takes what certify returns; got a {type(result).__name__}")
    game, region = result.game, Region(result.game.shape, result.delta)
    positive = ORANGE if color is None else series.checked_color(color)
    power = float(parse_regularizer(result.regularizer).power)
    tables = scaled_tables(game, strategic_part, balance=True)
    witnesses = [flat_profile(witness) for witness in result.witnesses or ()]
    if witnesses:
        low, high = witnesses
    else:
        corners = random_corners(region, _CORNERS_TRIED, np.random.default_rng(0))
        points = np.vstack([corners, flat_profile(uniform_profile(game.shape))])
        sample = rates_at(tables, points, power)
        low = points[sample.argmin()]
        high = low if np.ptp(sample) < _ROUNDING else points[sample.argmax()]
    players = series.players_with_a_choice_first(game)
    across, up = (_line(game, players[first::2], low, high, region) for first in (0, 1))
    cells = sum(part.size for part in tables.parts.values())
    affordable = min(_GRID_OPERATIONS // cells, _GRID_NUMBERS // len(low))
    # Just inside the simplex: on its faces the Euclidean regularizer's C jumps.
    fractions = np.linspace(1e-9, 1 - 1e-9, np.clip(math.isqrt(affordable), 9, 121))
    xs, ys = (np.interp(fractions, (0, 1), line.span(0)) for line in (across, up))
    plane = across.origin + up.origin + xs[:, None] * across.direction
    rates = rates_at(tables, np.maximum(plane + ys[:, None, None] * up.direction, 0), power)
    rates[np.abs(rates) < _ROUNDING] = 0
    with drawing_on(ax) as ax:
        colors = LinearSegmentedColormap.from_list("signs", [BLUE, ax.get_facecolor(), positive])
        rules = ("MWU", "OMWU") if result.regularizer == "entropy" else ("plain", "optimistic")
        keys = _draw_rates(ax, (xs, ys), rates, tables.rate_unit, rules, colors)
        (left, right), (bottom, top) = (line.span(float(region.delta)) for line in (across, up))
        series.draw_region(ax, [(left, bottom), (right, bottom), (right, top), (left, top)])
        whole = sum(game.shape) - game.players <= 2 and max(game.shape) <= 2
        names: tuple[str, ...] = ("witness, C ≤ 0", "witness, C ≥ 0")
        if not witnesses:
            names = () if whole or low is high else ("low C", "high C")
        marks: dict[str, Any] = {"color": ink(), "mfc": ax.get_facecolor(), "ms": marker_size(1)}
        for point, marker, name in zip((low, high), "v^", names, strict=False):
            place = across.place(point), up.place(point)
            ax.plot(*place, marker, clip_on=False, label=name, zorder=4, **marks)
        ax.set_box_aspect(1)
        ax.spines[:].set_visible(True)
        ax.locator_params(nbins=2, steps=[1, 2, 5, 10])
        title = "Volume rate C" if whole else "A slice of C"
        finish(ax, title, across.label, up.label, keys=keys, heading=label)
    return ax


def _line(game: AnyGame, players: list[int], low: Floats, high: Floats, region: Region) -> _Line:
    """The line along which these players go from `low` to `high`."""
    owned = np.isin(np.repeat(np.arange(game.players), game.shape), players)
    first, count = players[0], game.shape[players[0]]
    name = player_name(game, first)
    if owned.sum() == 2 == count:
        origin, direction = np.zeros((2, len(low)))
        origin[owned], direction[owned] = (0, 1), (1, -1)
        return _Line(origin, direction, f"{name}: P({series.strategy_name(game, first, 0)})")
    if count == 1:
        return _Line(owned * low, 0 * low, f"{name} has one strategy")
    if len(players) > 1:
        numbers = ", ".join(str(player_number(game, player)) for player in players[:2])
        name = f"players {numbers}{', …' * (len(players) > 2)}"
    if np.abs(high - low)[owned].max() > 1e-9:
        return _Line(owned * low, owned * (high - low), f"{name}: low to high")
    # These players are the same at both, so one heads for the corner of a neglected strategy.
    own = slice(start := sum(game.shape[:first]), start + count)
    neglected, direction = int(low[own].argmin()), np.zeros(len(low))
    corner = region.mixture((np.arange(count) == neglected).tolist())
    direction[own] = np.array(corner, float) - low[own]
    label = f"{player_name(game, first)}: towards {series.strategy_name(game, first, neglected)}"
    return _Line(owned * low, direction, label)


def _draw_rates(
    ax: Axes, grid: tuple[Floats, Floats], rates: Floats, unit: Fraction, rules: Any, colors: Any
) -> list[Any]:
    """Shade and hatch the plane, and return the legend's keys. `rules` expand where C > 0, < 0."""
    ax.set(xlim=grid[0][[0, -1]].round(7), ylim=grid[1][[0, -1]].round(7))
    if not rates.any():
        note = "C = 0, up to\nrounding"
        ax.text(0.5, 0.5, note, ha="center", va="center", size="small", transform=ax.transAxes)
        return []
    # C itself may be beyond the range of floats, so a power of ten goes in the label.
    size = math.log10(unit.numerator) - math.log10(unit.denominator)
    decades = math.floor(size + math.log10(np.abs(rates).max()))
    decades = 0 if -3 < decades < 4 else decades
    values = rates * 10 ** (size - decades)
    reach = np.abs(values).max()
    levels = MaxNLocator(10).tick_values(values.min(initial=0), values.max(initial=0))
    shades = ax.contourf(*grid, values, levels, cmap=colors, vmin=-reach, vmax=reach)
    label = f"C / $10^{{{decades}}}$" if decades else "C"
    beside = ax.inset_axes((1.05, 0.1, 0.04, 0.8))
    ax.figure.colorbar(shades, cax=beside, label=label, ticks=MaxNLocator(3, steps=[1, 2, 5, 10]))
    keys = []
    if values.max() > 0:
        keys.append(Patch(facecolor=colors(0.8), label=f"C > 0: {rules[0]} expands"))
    if values.min() < 0:
        ax.contourf(*grid, values, [-2 * reach, -reach * 1e-12], colors="none", hatches=[_HATCH])
        keys.append(Patch(facecolor=colors(0.25), hatch=_HATCH, label=f"C < 0: {rules[1]} expands"))
    if len(keys) == 2:
        ax.contour(*grid, values, [0], colors=[ink()], linewidths=line_width(0.5))
    return keys
