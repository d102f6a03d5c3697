"""The shapes that all diagrams share. One unit is half an inch, and y points up."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch, Patch
from matplotlib.text import Text

from figures.label_scaling import LabelScaler
from rnnlab.plots import BLUE, COLOURS, INK, ORANGE

Point = tuple[float, float]
End = Patch | Point
LINE_STYLES = [(INK, "-"), (ORANGE, "--"), (BLUE, ":")]  # distinguishable without colour


def tint(color: str, strength: float = 0.22) -> tuple[float, ...]:
    """Return `color` mixed with white. `strength` runs from 0, white, to 1, the colour itself."""
    return tuple(1 - strength * (1 - np.array(to_rgb(COLOURS.get(color, color)))))


class Canvas:
    """A drawing surface. A colour is a key of `rnnlab.plots.COLOURS` or any matplotlib colour."""

    def __init__(self, width: float, height: float, ax: Axes | None = None) -> None:
        """Create a figure, or draw in the existing axes `ax`. A `width` of 14 fills the page.

        In a new figure a label's size is a minimum: it grows to fill the space around it.
        """
        self.ax = ax or plt.subplots(figsize=(width / 2, height / 2))[1]
        self.ax.set(xlim=(0, width), ylim=(0, height), aspect="equal")
        self.ax.axis("off")
        self._centers: dict[Patch, Point] = {}
        self._nodes: dict[Text, Patch] = {}
        if ax is None:
            self.ax.add_artist(LabelScaler(self.ax, self._nodes))

    def add_text(
        self, center: Point, text: str, color: str = INK, size: float = 10, **options: Any
    ) -> None:
        """Add `text` at `center`. `options` go to `Axes.text`."""
        style: dict[str, Any] = {"ha": "center", "va": "center", "zorder": 5} | options
        self.ax.text(*center, text, color=COLOURS.get(color, color), fontsize=size, **style)

    def add_tensor(
        self, center: Point, text: str, color: str = "baseline", radius: float = 0.45
    ) -> Patch:
        """Add and return a round node, for a tensor."""
        return self._add_node(Circle(center, radius), center, text, color, tint(color))

    def add_operator(
        self, center: Point, symbol: str, color: str = INK, radius: float = 0.24
    ) -> Patch:
        """Add and return a small white node, for an element-wise + or ×."""
        return self._add_node(Circle(center, radius), center, symbol, color, "white")

    def add_box(
        self, center: Point, text: str, color: str = "baseline", size: Point = (1.2, 0.7)
    ) -> Patch:
        """Add and return a box, for a layer or a function."""
        corner = (center[0] - size[0] / 2, center[1] - size[1] / 2)
        patch = FancyBboxPatch(corner, *size, boxstyle="round,pad=0,rounding_size=0.12")
        return self._add_node(patch, center, text, color, tint(color))

    def add_region(self, corner: Point, size: Point, color: str = "baseline") -> None:
        """Add a pale panel behind a group of nodes. `corner` is its lower left corner."""
        style = "round,pad=0,rounding_size=0.25"
        fill = tint(color, 0.09)
        self.ax.add_patch(FancyBboxPatch(corner, *size, boxstyle=style, fc=fill, lw=0, zorder=0))

    def add_arrow(
        self,
        start: End,
        end: End,
        label: str = "",
        *,
        via: Sequence[Point] = (),
        color: str = "forward",
        bend: float = 0.0,
        offset: Point = (0, 0.28),
        width: float = 1.2,
        head: bool = True,
    ) -> None:
        """Add an arrow between nodes or points: straight, through the corners `via`, or bent.

        `label` is drawn at `offset` from the middle. Backward arrows are dashed as well as red.
        """
        points = np.array([self._get_center(start), *via, self._get_center(end)], dtype=float)
        line: dict[str, Any] = {
            "color": COLOURS.get(color, color),
            "linewidth": width,
            "zorder": 2,
        }
        line["linestyle"] = (0, (4, 1.5)) if color == "backward" else "-"
        if via:  # nodes are opaque and on top, so a line may start from a centre
            self.ax.plot(*points[:-1].T, **line)
        arrow = FancyArrowPatch(
            tuple(points[-2]),
            tuple(points[-1]),
            patchB=end if isinstance(end, Patch) else None,
            shrinkA=0,
            shrinkB=0,
            arrowstyle="-|>" if head else "-",
            mutation_scale=9 + 1.5 * width,
            connectionstyle=f"arc3,rad={bend}",
            **line,
        )
        self.ax.add_patch(arrow)
        if label:
            a, b = points[len(points) // 2 - 1], points[len(points) // 2]
            x, y = (a + b) / 2 + bend / 2 * np.array([b[1] - a[1], a[0] - b[0]]) + offset
            self.add_text((x, y), label, color, size=9)

    def add_path(
        self, *nodes: End, backward: bool, via: Sequence[Point] = (), width: float = 1.2
    ) -> None:
        """Add an arrow from each of `nodes` to the next, or the gradient's arrows if `backward`."""
        order, color = (-1, "backward") if backward else (1, "forward")
        for start, end in pairwise(nodes[::order]):
            self.add_arrow(start, end, via=via[::order], color=color, width=width)

    def _get_center(self, end: End) -> Point:
        return self._centers[end] if isinstance(end, Patch) else end

    def _add_node(self, patch: Patch, center: Point, text: str, color: str, fill: Any) -> Patch:
        patch.set(facecolor=fill, edgecolor=COLOURS.get(color, color), linewidth=1.3, zorder=3)
        self.ax.add_patch(patch)
        self.add_text(center, text)
        self._centers[patch], self._nodes[self.ax.texts[-1]] = center, patch
        return patch
