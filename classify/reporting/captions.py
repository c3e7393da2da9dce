"""The names and legends that the plots of a game share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from classify.dynamics.run import player_number
from classify.errors import OptionError
from classify.games.graphical import AnyGame
from classify.options import whole_number
from classify.reporting.figures import literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

REGION_STYLE: dict[str, Any] = {"color": "black", "linestyle": (0, (4, 2)), "linewidth": 0.9}


def strategy_name(game: AnyGame, player: int, strategy: int) -> str:
    """A strategy's label as literal text, or its number, counted from 1."""
    label = game.labels[player][strategy] if game.labels else ""
    if label.isdigit() and len(label) < 10:
        return f"strategy {label}"
    return literal(label, 20) or f"strategy {strategy + 1}"


def player_name(game: AnyGame, player: int) -> str:
    return f"player {player_number(game, player)}"


def checked_player(game: AnyGame, player: int) -> int:
    index = whole_number("the player", player)
    if index >= game.players:
        raise OptionError(f"the player must be from 0 to {game.players - 1}; got {player}")
    return index


def players_with_a_choice_first(game: AnyGame) -> list[int]:
    return sorted(range(game.players), key=lambda player: game.shape[player] == 1)


def legend_below(ax: "Axes", columns: int, extra: Sequence[Any] = (), drop: float = 30) -> None:
    """A legend `drop` points under the axes, where it hides no data."""
    from matplotlib.transforms import offset_copy

    figure: Any = ax.figure
    anchor = offset_copy(ax.transAxes, figure, y=-drop, units="points")
    ax.legend(
        handles=[*ax.get_legend_handles_labels()[0], *extra],
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=anchor,
        ncols=columns,
        columnspacing=1.2,
        handletextpad=0.5,
        borderaxespad=0,
    )
