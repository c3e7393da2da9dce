"""How often does a stag hunt end in stag? The starts of MWU, coloured by where they end."""

import matplotlib.pyplot as plt

import classify


def draw(starts=4000):
    hunt = classify.Game.symmetric([[4, 0], [3, 2]], labels=[["stag", "hare"]] * 2)
    figure, ax = plt.subplots(figsize=(3.3, 3.4), layout="constrained")
    classify.plot_basins(hunt, starts=starts, ax=ax)
    return figure


if __name__ == "__main__":
    plt.rc("font", size=8)
    classify.save_figure(draw(), "stag-hunt.png")
