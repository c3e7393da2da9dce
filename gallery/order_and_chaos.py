"""Order and chaos in rock-paper-scissors under the replicator: one game, two starts.

The game and the starts are from Sato, Akiyama and Farmer, "Chaos in learning a simple two-person
game", PNAS 99(7), 2002. The numbers are our own.
"""

import matplotlib.pyplot as plt

import classify

# What the first player gains from a tie, and the second loses.
TIE = 0.25
STEP = 0.1


def draw(steps=200_000):
    payoffs = [[TIE, -1, 1], [1, TIE, -1], [-1, 1, TIE]]
    game = classify.Game.zero_sum(payoffs, labels=[["rock", "paper", "scissors"]] * 2)
    starts = [[[0.5, 0.01 * k, 0.5 - 0.01 * k], [0.5, 0.25, 0.25]] for k in (5, 1)]
    options = {"rule": "replicator", "step": STEP, "starts": starts}
    short = classify.simulate_many(game, steps=steps // 50, **options)
    long = classify.simulate_many(game, steps=steps, every=100, **options)

    figure, axes = plt.subplots(1, 3, figsize=(6.75, 2.3), layout="constrained")
    names, colors = ["paper starts at 0.05", "paper starts at 0.01"], ["C0", "C1"]
    for ax, run, name, color in zip(axes, short, names, colors, strict=False):
        with plt.rc_context({"lines.linewidth": 0.6}):
            classify.plot_orbit(run, ax=ax, color=color, label=name)
    classify.plot_exponents(long, axes[2], color=colors, label=names)
    return figure


if __name__ == "__main__":
    plt.rc("font", size=8)
    classify.save_figure(draw(), "order-and-chaos.png")
