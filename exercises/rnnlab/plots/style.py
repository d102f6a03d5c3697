"""The course's colours and matplotlib settings."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from rnnlab.errors import RnnlabError

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Each meaning keeps its colour throughout. A GRU gate shares the colour of the LSTM part that
# it resembles: z keeps the state as f does, n is a candidate as g is, r filters as o does.
# Any two of the eight are distinguishable under deuteranopia and protanopia, as a test checks.
BLUE, ORANGE, GREEN, PURPLE = "#0072B2", "#E69F00", "#18A866", "#7A1FE0"
RED, SKY, INK, GREY = "#BD1A0A", "#56B4E9", "#22272E", "#7A828B"
COLOURS = {
    "f": ORANGE, "i": BLUE, "g": GREEN, "o": PURPLE,
    "z": ORANGE, "n": GREEN, "r": PURPLE,
    "forward": INK, "backward": RED, "state": SKY, "baseline": GREY,
    "RNN": RED, "LSTM": BLUE, "GRU": ORANGE, "GRU (reset before)": INK,
}  # fmt: skip
COLOR_CYCLE = [BLUE, ORANGE, GREEN, PURPLE, INK, SKY]  # for lines that have no colour of their own


def use_style() -> None:
    """Apply the book's style to every later figure."""
    if "matplotlib" not in sys.modules and not find_spec("matplotlib"):
        raise RnnlabError(
            "Plots need matplotlib. Run `%pip install matplotlib` in a cell, then retry."
        )
    from matplotlib import rcParams, rcsetup

    rcParams.update(
        {
            "figure.figsize": (7, 3.2),
            "figure.dpi": 130,
            "figure.constrained_layout.use": True,
            "font.size": 10,
            "axes.titlesize": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": rcsetup.cycler(color=COLOR_CYCLE),
            "legend.frameon": False,
            "legend.fontsize": 9,
            "lines.linewidth": 1.6,
        }
    )


def axes(**properties: object) -> "Axes":
    """Return new axes in the book's style, with `properties` such as xlabel="lag"."""
    use_style()
    import matplotlib.pyplot as plt

    ax = plt.subplots()[1]
    ax.set(**properties)
    return ax
