"""Plots in the course's style. matplotlib is imported only when something is drawn."""

from rnnlab.plots.loss_curves import losses
from rnnlab.plots.matplotlib_fallback import import_hook
from rnnlab.plots.style import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    axes,
    use_style,
)

__all__ = [
    "BLUE", "COLOURS", "GREEN", "GREY", "INK", "ORANGE", "PURPLE", "RED", "SKY",
    "axes", "losses", "use_style",
]  # fmt: skip

import_hook.install_fallback()
