"""Gradient descent on a loss of two parameters."""

from collections.abc import Callable, Mapping

import numpy as np
from matplotlib.figure import Figure

from rnnlab import Array
from rnnlab.plots import GREEN, GREY


def make_descent_plotter(
    loss: Callable[[Array], float], paths: Mapping[float, Array]
) -> Callable[[Figure, float], None]:
    """Return a function for `explore` that plots `paths[rate]` on the contours of `loss`."""
    xs, ys = np.linspace(-1.6, 1.2, 40), np.linspace(-0.5, 2.1, 40)
    heights = np.array([[loss(np.array([a, b])) for a in xs] for b in ys])

    def plot_frame(figure: Figure, rate: float) -> None:
        left, right = figure.subplots(1, 2)
        path = paths[rate]
        levels = heights.min() + np.array([0.01, 0.05, 0.15, 0.4, 0.8, 1.6, 3.2])
        left.contour(xs, ys, heights, levels, colors=GREY, linewidths=0.6)
        left.plot(*path.T, ".-", color=GREEN, linewidth=1, ms=4)
        left.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]])
        left.set(xlabel="weight of the year before last", ylabel="weight of last year")
        right.plot([loss(point) for point in path], color=GREEN)
        right.set(xlabel="updates", ylabel="mean training loss", ylim=(0, 2))

    return plot_frame
