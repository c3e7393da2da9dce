"""An outlook in plain words: its claim, its proof or what stood in the way, and the core."""

from classify.games.decomposition import anchored, require_bimatrix
from classify.games.graphical import AnyGame, shape_of
from classify.outlook.proven_outlook import OutlookResult
from classify.reports.explanations.wording import at_least, listed, strategy_text

_MOST_NAMED_PLAYERS, _MOST_NAMED_STRATEGIES = 6, 8
_NEARLY = 0.05

_PROOFS = {
    "elimination": "Removing strictly dominated strategies, again and again, leaves each player "
    "one. A dominated strategy dies out.",
    "omwu-bound": "The game is zero-sum, but for the players' units and for terms that affect no "
    "choice. In such a game optimism damps the cycles.",
    "contraction": "The memory loss is so strong, for this step size, that every step brings any "
    "two runs closer.",
    "trap": "At a strict equilibrium each player's strategy is its only best reply, so play that "
    "comes near enough is drawn in.",
    "nondegenerate": "Only an equilibrium could be a limit. The game has no pure one, and no ties "
    "among the best replies that matter, so every equilibrium is unstable.",
    "regular-equilibrium": "Only an equilibrium could be a limit. Among the strategies that "
    "survive the game is essentially zero-sum, and its one equilibrium is mixed and unstable.",
}
_NO_TRAP = "The game has no strict pure equilibrium"
_OBSTACLES = {
    "weak-equilibrium": "The game has a pure equilibrium, but in each one some player has another "
    "reply that is just as good. The proofs do not cover such a tie.",
    "degenerate": "The game has no pure equilibrium, but it is degenerate: some mixture has more "
    "best replies than it has strategies. Play can converge in such a game.",
    "size": "The exact numbers of the proof are too long for a certificate. Rounding the payoffs "
    "would shorten them.",
    "budget": "The budget ran out, or was plainly too small for a game of this size. A larger "
    "--budget may settle it.",
    "step": "The step size is too large for the proof that play converges.",
    "not-zero-sum": f"{_NO_TRAP}, and the only other proof for this rule needs a zero-sum game.",
    "players": f"{_NO_TRAP}, and the other proofs are for two players.",
    "regularizer": "With this regularizer the only proof is by elimination, which leaves more than "
    "one profile.",
    "memory-loss": "With memory loss, the only proof is for MWU with two players and the entropy.",
    "rule": f"{_NO_TRAP}, and no other proof covers this rule.",
    "self-play": "No proof covers self-play.",
}


def claim(found: OutlookResult) -> str:
    """What is proven, as the rest of a sentence whose subject is the rule. Not for `unproven`."""
    if found.reason == "elimination":
        return (
            "converges from every start, at any step size, to the one equilibrium, where "
            f"{_pure_profile(found)}"
        )
    if found.reason == "omwu-bound":
        return f"converges to an equilibrium from every start, {small_steps(found)}"
    if found.reason == "contraction":
        return (
            f"converges from every start, {small_steps(found)}. Its limit is the one logit "
            "equilibrium, a softened best reply for each player, which need not be a Nash "
            "equilibrium"
        )
    if found.reason == "trap":
        which = "the" if len(found.equilibria) == 1 else "a"
        example = "" if len(found.equilibria) == 1 else ", such as the one"
        return (
            f"converges, at any step size, if it starts near {which} strict equilibrium{example} "
            f"where {_pure_profile(found)}. Nothing is proven of other starts"
        )
    return "does not converge, at any step size, except from a negligible set of starts (measure 0)"


def grounds(found: OutlookResult) -> str:
    """The idea of the proof, or what stood in the way."""
    if found.learning.rule == "linear-mwu" and found.reason == "rule":
        return "No proof covers linear MWU."
    if found.reason == "step" and found.step_limit:
        return f"{_OBSTACLES['step']} That proof holds {small_steps(found)}."
    if found.reason == "not-zero-sum" and _nearly_zero_sum(found.game):
        return (
            f"{_OBSTACLES['not-zero-sum']} This one is only nearly zero-sum. If it is a table of "
            "win rates, --as win-rates reads it as an exactly zero-sum game."
        )
    return (_PROOFS | _OBSTACLES)[found.reason]


def _nearly_zero_sum(game: AnyGame) -> bool:
    first, second = require_bimatrix(game, "").payoffs
    return bool(abs(anchored(first + second)).max() < _NEARLY * abs(anchored(first)).max())


def small_steps(found: OutlookResult) -> str:
    if found.step_limit is None:
        return "at any step size"
    limit = at_least(found.step_limit)
    if len(set(found.step_sizes)) > 1:
        return f"if the geometric mean of the two step sizes is below {limit}"
    return f"at any step size below {limit}"


def _pure_profile(found: OutlookResult) -> str:
    game = found.game
    if game.players > _MOST_NAMED_PLAYERS:
        return "each player keeps to one strategy"
    names = [
        strategy_text(game, player, mixture.index(1))
        for player, mixture in enumerate(found.equilibria[0])
    ]
    if len(set(names)) == 1:
        return f"{'both' if game.players == 2 else 'all'} players use strategy {names[0]}"
    return listed(f"player {player} uses strategy {name}" for player, name in enumerate(names, 1))


def core_text(found: OutlookResult) -> str:
    """Which strategies outlast elimination."""
    game, kept = found.game, sum(map(len, found.survivors))
    if kept == sum(game.shape) and found.core_is_complete:
        return "No strategy is strictly dominated."
    text = f"Removing strictly dominated strategies leaves {kept:,} of the {sum(game.shape):,}"
    text += " that the players have between them"
    most = max(map(len, found.survivors))
    if game.players <= _MOST_NAMED_PLAYERS and most <= _MOST_NAMED_STRATEGIES:
        text += f": {_survivor_names(game, found.survivors)}"
    return f"{text}." if found.core_is_complete else f"{text}. The budget ran out, so more may go."


def core_verdict_text(found: OutlookResult) -> str:
    if found.core.shape == found.game.shape:
        return f"The game's verdict is {found.core_verdict}."
    return f"The verdict on the game that is left ({shape_of(found.core)}) is {found.core_verdict}."


def _survivor_names(game: AnyGame, survivors: tuple[tuple[int, ...], ...]) -> str:
    names = [
        listed(strategy_text(game, player, each) for each in kept)
        for player, kept in enumerate(survivors)
    ]
    if len(set(names)) == 1:
        return f"each player keeps {names[0]}"
    return "; ".join(f"player {player} keeps {own}" for player, own in enumerate(names, 1))
