"""Do the behaviours last? Each run's default label is held against a run 16 times as long.

The games go from Gaussian to exactly zero-sum. Every rule is tried at a quarter of the default
step, at the default and at four times it, and half of the runs have memory loss. A run that settled
is carried on regardless, by up to a million steps, and must still be at its limit. Last comes the
time against release 0.2.0.

Usage: python benchmarks/labels.py [runs of each rule] [shape] [seed]
It takes about five minutes.
"""

import sys
import time
from dataclasses import replace

import numpy as np
import pandas as pd
from baselines import ROOT, called_with, release

import classify

RULES = ("mwu", "omwu", "alternating", "extragradient", "linear-mwu", "replicator")
# How much of the players' common interest a game keeps: 0 makes it zero-sum.
COMMON_SHARES = (1, 0.2, 0.05, 0)
STEP, STEP_FACTORS, MEMORY_LOSSES = 0.5, (0.25, 1, 4), (0, 0, 0, 0.001, 0.01, 0.1)
LONGER, MOST_SETTLED = 16, 2**20


def ensemble(rule, count=150, shape="5x5", seed=0):
    """Payoffs, scaled so that STEP is the step wanted, and each game's memory loss."""
    shape, count = tuple(map(int, shape.split("x"))), int(count)
    random = np.random.default_rng([int(seed), RULES.index(rule)])
    games = random.normal(size=(count, len(shape), *shape))
    for payoffs in games:
        payoffs -= (1 - random.choice(COMMON_SHARES)) * payoffs.mean(axis=0)
        # Linear MWU takes any step once no payoff is negative.
        payoffs -= payoffs.min()
        spread = max(np.ptp(own, axis=player).max() for player, own in enumerate(payoffs))
        payoffs *= random.choice(STEP_FACTORS) / spread
    return games, random.choice(MEMORY_LOSSES, count)


def both_labels(rule, games, losses):
    """A row for each run. Package internals let runs with all memory losses share the lanes."""
    from classify.forecasting.behaviours import BEHAVIOURS, SETTLES, UNCLEAR
    from classify.forecasting.experiments import check_forecast_settings, plan_experiments
    from classify.forecasting.runs import observe
    from classify.outlook.outlooks import NEVER_CONVERGES
    from classify.outlook.prover import prove_outlooks

    each = [check_forecast_settings(rule, step=STEP, memory_loss=a, starts=1) for a in losses]
    plan, _ = plan_experiments(games, np.arange(len(games)), each)
    outlooks = prove_outlooks(games, each[0].learning, plan.step_sizes, memory_loss=losses).outlook
    first, rows = observe(plan, outlooks), []
    labels, steps = first.behaviour[:, 0], first.steps[:, 0]
    # Under this outlook no run is stopped for having settled.
    outlooks = np.where(labels == SETTLES, NEVER_CONVERGES, outlooks)
    lengths = LONGER * steps * (labels != UNCLEAR)
    lengths = np.where(labels == SETTLES, np.minimum(lengths, steps + MOST_SETTLED), lengths)
    for length in np.unique(lengths[lengths > 0]).tolist():
        chosen = np.flatnonzero(lengths == length)
        longer = replace(plan.select(chosen), settings=replace(each[0], steps=length))
        seen = observe(longer, outlooks[chosen])
        for place, run in enumerate(chosen):
            label, later = labels[run], seen.behaviour[place, 0]
            if label == SETTLES:
                stayed = np.abs(seen.profiles[place] - first.ends[run]).max() < 0.01
                later = SETTLES if stayed else UNCLEAR
            covers = first.exponent_low[run] <= seen.exponent[place] <= first.exponent_high[run]
            rows.append((BEHAVIOURS[label], later == label, later == UNCLEAR != label, covers[0]))
    rows += [("unclear", np.nan, np.nan, np.nan)] * (labels == UNCLEAR).sum()
    return pd.DataFrame(rows, columns=["label", "agrees", "unclear later", "interval covers"])


def default_seconds(arguments):
    """The CPU time of the default forecasts, without compiling, in whichever release is loaded."""
    total = 0.0
    for rule in RULES:
        games, losses = ensemble(rule, *arguments)
        for loss in set(MEMORY_LOSSES):
            options = {"step": STEP, "memory_loss": loss, "starts": 1, "jobs": 1}
            classify.forecast_many(games[losses == loss], rule, steps=1, **options)
            start = time.process_time()
            classify.forecast_many(games[losses == loss], rule, **options)
            total += time.process_time() - start
    return total


def main(arguments):
    runs = pd.concat([both_labels(rule, *ensemble(rule, *arguments)) for rule in RULES])
    by_label = runs.set_index("label").astype(float).groupby("label")
    table = by_label.mean().map("{:.1%}".format, na_action="ignore").fillna("")
    table.insert(0, "runs", by_label.size())
    print(table.to_string())
    print(f"unclear: {(runs.label == 'unclear').mean():.1%} (target: at most 3%; agreement: 98%)")
    with release("0.2.0") as source:
        old, new = (called_with(each, default_seconds, arguments) for each in (source, ROOT))
    print(f"{new:.1f} s, against {old:.1f} s in 0.2.0: {new / old:.2f} times (target: at most 2)")


if __name__ == "__main__":
    main(sys.argv[1:])
