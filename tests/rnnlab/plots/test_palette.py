"""The course's colours are distinguishable, also with a colour vision deficiency."""

import itertools

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from rnnlab import plots

NAMES = ["BLUE", "ORANGE", "GREEN", "PURPLE", "RED", "SKY", "INK", "GREY"]
# Machado et al. (2009) at full severity, on linear RGB, as tabulated in the package colorspacious.
VISION_MATRICES = {
    "typical": np.eye(3),
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
}
XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def to_cielab(color, vision):
    rgb = np.array(to_rgb(color))
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    x, y, z = np.cbrt(XYZ @ (vision @ linear).clip(0, 1) / XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION_MATRICES)
def test_any_two_colors_are_distinguishable(vision):
    coordinates = {name: to_cielab(getattr(plots, name), VISION_MATRICES[vision]) for name in NAMES}
    for a, b in itertools.combinations(NAMES, 2):
        assert np.linalg.norm(coordinates[a] - coordinates[b]) > 24, (a, b)


def test_no_two_cells_share_a_color_or_are_red_and_green():
    cells = {plots.COLOURS[name] for name in ("RNN", "LSTM", "GRU", "GRU (reset before)")}
    assert len(cells) == 4
    assert not {plots.RED, plots.GREEN} <= cells
