"""The figure that suits a sweep's table."""

from typing import TYPE_CHECKING

from classify.errors import OptionError
from classify.games.graphical import AnyGame
from classify.plots.figures import literal, new_figure, style
from classify.plots.sweeps.bifurcation import (
    has_late_orbits,
    most_varied_strategy,
    plot_bifurcation,
)
from classify.plots.sweeps.parameters import (
    check_table,
    groups,
    is_numeric,
    parameters,
    setting_text,
)
from classify.plots.sweeps.phases import plot_phases

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

# With fewer values of its one number, a sweep over rules is a comparison, and no diagram.
_FINE = 20
_MOST_PANELS = 36


def sweep_figure(table: "DataFrame", game: AnyGame | None = None) -> "Figure":
    """Bifurcation diagrams if one number varies, and otherwise phase diagrams.

    There is a panel for each combination of the parameters that a diagram has no axis for.
    """
    check_table(table)
    names = parameters(table)
    numeric = [name for name in names if is_numeric(table, name)]
    counts = {name: len(groups(table, [name])) for name in names}
    one_number = len(numeric) == 1 and (names == numeric or counts[numeric[0]] >= _FINE)
    bifurcation = one_number and has_late_orbits(table)
    drawn = numeric if bifurcation else sorted(names, key=lambda name: -counts[name])[:2]
    others = [name for name in names if name not in drawn]
    panels = groups(table, others)
    if len(panels) > _MOST_PANELS:
        raise OptionError(
            f"the picture would have {len(panels):,} panels, one for each {' and '.join(others)}; "
            f"the limit is {_MOST_PANELS}"
        )
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = -(-len(panels) // columns)
    with style():
        figure = new_figure(2.4 + 4 * columns, 0.8 + 3.4 * rows)
        for index, (values, members) in enumerate(panels.items(), 1):
            ax, part = figure.add_subplot(rows, columns, index), table.iloc[members]
            if bifurcation and has_late_orbits(part):
                # Every panel shows the same strategy.
                strategy = most_varied_strategy(table)
                plot_bifurcation(part, ax, x=numeric[0], strategy=strategy, game=game)
            else:
                plot_phases(part, ax)
            if others:
                ax.set_title(setting_text(others, values))
        if game is not None and game.name:
            figure.suptitle(literal(game.name))
    return figure
