"""How often MWU's outlook stays unproven, at the default step size, in games with ties.

`python benchmarks/unproven.py [FOLDER]` also counts the games in every file under a folder. A lone
matrix there is read as a symmetric game.
"""

import sys
import warnings
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

import classify
from classify import Game


def from_rule(strategies, players, payoff):
    """The symmetric game in which `payoff(own, others)` is what a player earns."""
    profiles = list(product(strategies, repeat=players))
    tables = [
        [payoff(each[i], each[:i] + each[i + 1 :]) for each in profiles] for i in range(players)
    ]
    return Game(*np.reshape(tables, (players, *[len(strategies)] * players)))


def share(own, others):
    """A bidder's share of a prize that the highest bidders split."""
    return (own >= max(others)) / (1 + others.count(own))


def blotto(soldiers, fields):
    plans = [each for each in product(range(soldiers + 1), repeat=fields) if sum(each) == soldiers]
    return Game.zero_sum(np.sign(np.array(plans)[:, None] - plans).sum(axis=2))


def cyclic(*gains):
    return Game.zero_sum([np.roll(gains, row) for row in range(len(gains))])


def hotelling(own, others):
    return sum(1 + np.sign(abs(others[0] - voter) - abs(own - voter)) for voter in range(5))


def guess_two_thirds(own, others):
    def closeness(guess):
        return -abs(9 * guess - 2 * (own + sum(others)))

    return 6 * share(closeness(own), tuple(map(closeness, others)))


def commons(own, others):
    return own * max(0, 8 - own - sum(others))


TEXTBOOK = {
    "prisoner's dilemma": Game.symmetric([[3, 0], [5, 1]]),
    "stag hunt": Game.symmetric([[4, 0], [3, 3]]),
    "chicken": Game.symmetric([[0, -1], [1, -10]]),
    "hawk, dove, retaliator": Game.symmetric([[-1, 2, -1], [0, 1, 1], [-1, 1, 1]]),
    "battle of the sexes": Game([[2, 0], [0, 1]], [[1, 0], [0, 2]]),
    "pure coordination": Game.potential(np.eye(3)),
    "matching pennies": Game.zero_sum([[1, -1], [-1, 1]]),
    "rock-paper-scissors": cyclic(0, -1, 1),
    "rock-paper-scissors-lizard-Spock": cyclic(0, -1, 1, -1, 1),
    "rock-paper-scissors-well": Game.zero_sum(
        [[0, -1, 1, -1], [1, 0, -1, 1], [-1, 1, 0, -1], [1, -1, 1, 0]]
    ),
    "Shapley's game": Game(np.eye(3), np.roll(np.eye(3), 1, axis=1)),
    "inspection": Game([[0, 4], [2, 2]], [[-1, -4], [1, 2]]),
    "entry deterrence": Game([[0, 0], [-1, 1]], [[2, 2], [-1, 1]]),
    "trust": Game([[1, 1], [0, 2]], [[1, 1], [3, 2]]),
    "centipede": Game([[1, 1, 1], [0, 3, 3], [0, 2, 5]], [[0, 0, 0], [2, 1, 1], [2, 4, 3]]),
    "ultimatum": Game(*(np.tri(5) * np.c_[gains] for gains in ([4, 3, 2, 1, 0], [0, 1, 2, 3, 4]))),
    "Morra": Game.zero_sum([[0, 2, -3, 0], [-2, 0, 0, 3], [3, 0, 0, -4], [0, -3, 4, 0]]),
    "Colonel Blotto": blotto(4, 3),
    "Nash demand": from_rule(range(5), 2, lambda a, b: a * (a + b[0] <= 4)),
    "traveller's dilemma": from_rule(
        range(2, 9), 2, lambda a, b: min(a, *b) + 2 * np.sign(b[0] - a)
    ),
    "Cournot": from_rule(range(7), 2, lambda a, b: a * (12 - a - b[0])),
    "Bertrand": from_rule(range(6), 2, lambda a, b: a * (6 - a) * share(-a, (-b[0],))),
    "Hotelling": from_rule(range(5), 2, hotelling),
    "first-price auction": from_rule(range(5), 2, lambda a, b: (4 - a) * share(a, b)),
    "second-price auction": from_rule(range(5), 2, lambda a, b: (3 - b[0]) * share(a, b)),
    "all-pay auction": from_rule(range(5), 2, lambda a, b: 4 * share(a, b) - a),
    "war of attrition": from_rule(range(5), 2, lambda a, b: 4 * share(a, b) - min(a, *b)),
    "minimum effort": from_rule(range(4), 3, lambda a, b: 2 * min(a, *b) - a),
    "public goods": from_rule(range(3), 3, lambda a, b: 2 * (a + sum(b)) - 3 * a),
    "volunteer's dilemma": from_rule(range(2), 3, lambda a, b: 2 * max(a, *b) - a),
    "minority game": from_rule(range(2), 3, lambda a, b: int(a not in b)),
    "majority voting": from_rule(range(2), 3, lambda a, b: int(a + sum(b) > 1)),
    "congestion": from_rule(range(3), 3, lambda a, b: -(1 + a) * (1 + b.count(a))),
    "tragedy of the commons": from_rule(range(4), 3, commons),
    "guess two thirds": from_rule(range(4), 3, guess_two_thirds),
}


def games_under(folder):
    for path in sorted(each for each in Path(folder).rglob("*") if each.is_file()):
        with warnings.catch_warnings(action="ignore"):
            try:
                yield from classify.load(path)
            except classify.InputError:
                yield from classify.load(path, kind="symmetric")


def report(title, table):
    reasons = Counter(table["reason"][table["outlook"] == "unproven"])
    count, causes = reasons.total(), ", ".join(f"{k} {n:,}" for k, n in reasons.most_common())
    print(f"| {title} | {len(table):,} | {count:,} ({count / len(table):.1%}) | {causes} |")


def main(folder=None):
    print("| games | count | unproven | reasons |\n|---|---:|---:|---|")
    if folder:
        report("in the folder", classify.forecast_many(list(games_under(folder)), starts=0))
    textbook = classify.forecast_many(list(TEXTBOOK.values()), starts=0)
    report("from textbooks", textbook)
    integers = np.random.default_rng(0).integers(0, 4, (50_000, 2, 5, 5))
    report("5×5, with payoffs from 0 to 3", classify.forecast_many(integers, starts=0))
    left = np.array(list(TEXTBOOK))[textbook["outlook"] == "unproven"]
    print(f"\nThe textbook games left unproven: {'; '.join(left)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
