"""How often chaos is proven, and how fast; and how often a stable point is.

`python benchmarks/horseshoes.py 10` tries ten games of each rule and size, in place of one.
"""

import statistics
import sys
import time

import numpy as np

import classify
from classify.games.learning import Learning
from classify.shadowing.rule_proofs import prove_horseshoe
from classify.verdict.problem import DEFAULT_BUDGET

# Each is a rule, a step size and a memory loss under which many games are chaotic.
SETTINGS = [
    ("mwu", 1, 0.25),
    ("omwu", 0.6, 0.25),
    ("extragradient", 1, 0.25),
    ("alternating", 2, 0.25),
]
SMALL_STEPS = [("mwu", 0.3, 0.03)]
SHARE_TARGET, STABLE_TARGET = 0.9, 0.95
SECONDS_TARGETS = {3: 10, 5: 30}


def chaotic_games(n, count, rule, step, memory_loss):
    """Games whose long runs are all chaotic. The two players' payoffs have correlation −0.7."""
    random, found = np.random.default_rng(n), []
    while len(found) < count:
        games = random.normal(scale=3, size=(40, 2, n, n))
        games[:, 1] = 0.714 * games[:, 1] - 0.7 * games[:, 0]
        games = games.round(1)
        options = {"step": step, "memory_loss": memory_loss, "starts": 8, "steps": 32_000}
        table = classify.forecast_many(games, rule, budget=0, **options)
        found += list(games[table["share_chaotic"] == 1])
    return [classify.Game(*payoffs) for payoffs in found[:count]]


def horseshoes(n, count, settings):
    """Print the median time to find and check a horseshoe. Returns whether each game has one."""
    reasons, seconds = [], []
    for rule, step, memory_loss in settings:
        learning = Learning(rule, memory_loss=memory_loss)
        for game in chaotic_games(n, count, rule, step, memory_loss):
            began, starts = time.process_time(), np.empty((0, 2 * n))
            found = prove_horseshoe(game, learning, [step] * 2, starts, 0, DEFAULT_BUDGET)
            seconds.append(time.process_time() - began)
            reasons.append(found.reason)
    counts = ", ".join(f"{reasons.count(each)} {each}" for each in sorted(set(reasons)))
    target = SECONDS_TARGETS.get(n) if settings is SETTINGS else None
    print(
        f"  {n}x{n}: {counts}; median {statistics.median(seconds):.1f} s, most {max(seconds):.0f} s"
        + (f" (target: a median under {target} s)" if target else ""),
        flush=True,
    )
    return [reason == "horseshoe" for reason in reasons]


def stable_points(rule, count=300):
    """Gaussian payoffs have no ties, so a point at which a run settles is surely hyperbolic."""
    games = np.random.default_rng(0).standard_normal((count, 2, 5, 5))
    games = games[classify.forecast_many(games, rule, starts=0)["outlook"] == "unproven"]
    table = classify.forecast_many(games, rule)
    settled, proven = (table["share_settles"] > 0).sum(), (table["reason"] == "stable-point").sum()
    print(
        f"  {rule}: {len(games)} of {count} unproven without runs; a run settles in {settled}; "
        f"{proven} proven ({proven / settled:.0%}, target {STABLE_TARGET:.0%})"
    )


def main(count):
    print("Stable points, in Gaussian 5x5 games at the default step")
    for rule in "omwu", "extragradient":
        stable_points(rule)
    print("Horseshoes under four rules with memory loss, in seconds of one processor")
    proven = [each for n in (3, 4, 5) for each in horseshoes(n, count, SETTINGS)]
    print(f"  proven: {np.mean(proven):.0%} of {len(proven)} (target {SHARE_TARGET:.0%})")
    print("Larger games, under MWU")
    for n in 7, 10:
        horseshoes(n, count, SETTINGS[:1])
    print("Small steps, at which MWU is nearly a flow")
    horseshoes(4, count, SMALL_STEPS)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
