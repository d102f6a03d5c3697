"""What an axes holds: lines, markers, polygons and images, in data coordinates."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rnnlab.plots.matplotlib_fallback.colors import ColorScale
from rnnlab.plots.matplotlib_fallback.settings import rc_params
from rnnlab.plots.matplotlib_fallback.styles import LINE_KEYWORDS, normalize_style
from rnnlab.plots.matplotlib_fallback.unsupported import PartialObject, check_arguments
from rnnlab.types import Array


class Artist(PartialObject):
    """The base class. `style` holds its validated keyword arguments."""

    color_scale: ColorScale | None = None
    is_container = False  # matplotlib lists these last in a legend

    def __init__(self, style: dict[str, Any]) -> None:
        self.style: dict[str, Any] = {"label": "", "alpha": 1.0, "zorder": 1.0} | style

    def __iter__(self) -> Iterator[object]:
        return iter(self.elements)  # a placeholder, which raises

    def __getitem__(self, index: object) -> object:
        return self.elements

    def get_label(self) -> str:
        return self.style["label"]

    def set_label(self, label: object) -> None:
        self.style["label"] = "" if label is None else str(label)


class Line2D(Artist):
    """`span` is "x" or "y" if that coordinate is a fraction of the axes, as in `axhline`, and
    "both" for an unbounded line through the two points."""

    def __init__(self, x: Array, y: Array, style: dict[str, Any], span: str = "") -> None:
        defaults = {"linestyle": "-", "marker": "None", "drawstyle": "default", "zorder": 2.0}
        defaults |= {name: rc_params[f"lines.{name}"] for name in ("linewidth", "markersize")}
        super().__init__(defaults | style)
        self.x, self.y, self.span = x, y, span

    def get_color(self) -> str:
        return self.style["color"]

    @check_arguments(*LINE_KEYWORDS)
    def set(self, **style: object) -> None:
        self.style |= normalize_style(style)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("set_") and name[4:] in LINE_KEYWORDS:
            return lambda value: self.set(**{name[4:]: value})
        return super().__getattr__(name)

    def compute_vertices(self) -> tuple[Array, Array]:
        """Return the points that the line joins, which for steps include the corners."""
        drawstyle = self.style["drawstyle"]
        if drawstyle == "default" or not len(self.x):
            return self.x, self.y
        x, y = self.x.repeat(2), self.y.repeat(2)
        if drawstyle == "steps-mid":
            return np.r_[x[0], ((self.x[:-1] + self.x[1:]) / 2).repeat(2), x[-1]], y
        return (x[1:], y[:-1]) if drawstyle == "steps-post" else (x[:-1], y[1:])


class PathCollection(Artist):
    """The markers of a scatter plot, each with its area in `sizes` and its colour."""

    def __init__(
        self, x: Array, y: Array, sizes: Array, colors: list[str], style: dict[str, Any]
    ) -> None:
        super().__init__({"marker": "o"} | style)
        self.x, self.y, self.sizes, self.colors = x, y, sizes, colors


class Patch(Artist):
    """`vertices` has one (n, 2) array for each polygon, and `colors` one colour."""

    def __init__(self, vertices: list[Array], colors: list[str], style: dict[str, Any]) -> None:
        super().__init__(style)
        self.vertices, self.colors = vertices, colors


class AxesImage(Artist):
    """`rgba` has the row at `extent`'s top first. `extent` is (left, right, bottom, top)."""

    def __init__(self, rgba: Array, extent: Array, style: dict[str, Any]) -> None:
        super().__init__({"zorder": 0.0} | style)
        self.rgba, self.extent = rgba, extent
