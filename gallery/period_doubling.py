"""Period doubling in a congestion game, as the step size of MWU grows.

The game is from Chotibut, Falniowski, Misiurewicz and Piliouras, "The route to chaos in routing
games: When is price of anarchy too optimistic?", NeurIPS 2020. The numbers are our own.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import classify

# At the equilibrium, this share of the traffic takes the first road.
SHARE = 0.3


def draw(points=601, steps=4000, proof_every=10):
    roads = classify.Game.symmetric(
        [[SHARE - 1, 0], [0, -SHARE]], labels=[["road 1", "road 2"]] * 2
    )
    start = [[0.4, 0.6]] * 2
    options = {"self_play": True, "starts": [start], "steps": steps}
    # A search for a horseshoe takes far longer than a run, so only some step sizes get one.
    sizes = np.linspace(4, 44, points).round(6)
    searched = np.arange(points) % proof_every == 0
    table = pd.concat(
        classify.sweep(roads, {"step": sizes[searched == each]}, prove_chaos=each, **options)
        for each in (False, True)
    )
    run = classify.simulate(roads, step=40, steps=60, start=start, self_play=True)

    figure, (left, right) = plt.subplots(
        1, 2, figsize=(6.75, 2.8), width_ratios=[2, 1], layout="constrained"
    )
    classify.plot_bifurcation(table, left, game=roads)
    left.set_title("The late orbit")
    classify.plot_strategies(run, ax=right, average=True)
    right.set_title("The time average, ε = 40")
    return figure


if __name__ == "__main__":
    plt.rc("font", size=8)
    classify.save_figure(draw(), "period-doubling.png")
