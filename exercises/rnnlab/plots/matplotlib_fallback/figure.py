"""A figure: a grid of axes, and how a notebook displays it."""

import base64
from html import escape
from typing import Any

import numpy as np

from rnnlab.errors import RnnlabError
from rnnlab.plots.matplotlib_fallback import svg
from rnnlab.plots.matplotlib_fallback.artists import Artist
from rnnlab.plots.matplotlib_fallback.axes import Axes, Colorbar, FigureContents, GridCell, Legend
from rnnlab.plots.matplotlib_fallback.scale import Scale
from rnnlab.plots.matplotlib_fallback.settings import rc_params
from rnnlab.plots.matplotlib_fallback.unsupported import (
    UnsupportedArgumentError,
    check_arguments,
    ignore_layout_call,
    require_choice,
)

CAPTION = "Drawn without matplotlib: fonts, spacing, ticks and the legend's position differ."
AXES_KEYWORDS = (
    "title",
    "xlabel",
    "ylabel",
    "xlim",
    "ylim",
    "xscale",
    "yscale",
    "xticks",
    "yticks",
)


class Figure(FigureContents):
    """A subset of matplotlib's Figure, with the same method names and meanings."""

    tight_layout = subplots_adjust = show = ignore_layout_call

    def __init__(self, figsize: Any = None) -> None:
        self.set_size_inches(rc_params["figure.figsize"] if figsize is None else figsize)
        self.clear()

    clf = FigureContents.clear

    @check_arguments()
    def set_size_inches(self, w: Any, h: Any = None) -> None:
        width, height = w if h is None else (w, h)
        self.size_inches = float(width), float(height)

    def gca(self) -> Axes:
        return self.current_axes or self.add_subplot()

    @check_arguments(*AXES_KEYWORDS)
    def add_subplot(
        self,
        *args: Any,
        sharex: Axes | None = None,
        sharey: Axes | None = None,
        **properties: object,
    ) -> Axes:
        if not all(isinstance(other, Axes | None) for other in (sharex, sharey)):
            raise UnsupportedArgumentError("sharex or sharey that is not an Axes")
        scales = sharex.x_scale if sharex else Scale(), sharey.y_scale if sharey else Scale()
        self.current_axes = axes = Axes(self, parse_grid_cell(args), *scales)
        self.axes.append(axes)
        axes.set(**properties)
        return axes

    @check_arguments()
    def subplots(
        self,
        nrows: int = 1,
        ncols: int = 1,
        *,
        sharex: object = False,
        sharey: object = False,
        squeeze: bool = True,
    ) -> Any:
        for name, sharing in (("sharex", sharex), ("sharey", sharey)):
            require_choice(name, sharing, True, False, "all", "none", "row", "col")
        grid = np.empty((nrows, ncols), object)
        for index, (row, column) in enumerate(np.ndindex(grid.shape)):
            peers = {
                True: grid[0, 0],
                "all": grid[0, 0],
                "row": grid[row, 0],
                "col": grid[0, column],
            }
            grid[row, column] = self.add_subplot(
                nrows, ncols, index + 1, sharex=peers.get(sharex), sharey=peers.get(sharey)
            )
        return grid.squeeze()[()] if squeeze else grid

    @check_arguments()
    def suptitle(self, t: object) -> None:
        self.title = str(t)

    @check_arguments()
    def legend(
        self, *args: Any, handles: Any = None, labels: Any = None, title: object = None
    ) -> Legend:
        self.legends.append(Legend(self.axes, args, handles, labels, title))
        return self.legends[-1]

    @check_arguments()
    def colorbar(self, mappable: object, *, ax: Any = None, label: object = "") -> Colorbar:
        if not isinstance(mappable, Artist) or not mappable.color_scale:
            raise UnsupportedArgumentError("no image or scatter with a colormap")
        owners = [axes for axes in self.axes if mappable in axes.artists]
        targets = owners if ax is None else list(np.ravel(ax))
        if not targets or not isinstance(targets[-1], Axes) or targets[-1].colorbar_:
            raise UnsupportedArgumentError("no axes without a colour bar")
        targets[-1].colorbar_ = colorbar = Colorbar(mappable.color_scale, label)
        return colorbar

    def _repr_html_(self) -> str:
        image = base64.b64encode(svg.render_figure(self).encode()).decode()
        alt_text = escape(" ".join(_describe_axes(axes) for axes in self.axes))
        return (
            f'<div><img src="data:image/svg+xml;base64,{image}" alt="{alt_text}"></div>'
            f"<small>{CAPTION}</small>"
        )


def parse_grid_cell(args: tuple[Any, ...]) -> GridCell:
    """Return the grid cell for the arguments of `subplot`: (), (211,) or (2, 1, 1)."""
    numbers = args or (1, 1, 1)
    if len(numbers) == 1 and str(numbers[0]).isdecimal():
        numbers = tuple(map(int, str(numbers[0])))
    if len(numbers) != 3 or not all(isinstance(number, int | np.integer) for number in numbers):
        raise UnsupportedArgumentError(", ".join(map(repr, args)))
    row_count, column_count, position = numbers
    if min(numbers) < 1 or position > row_count * column_count:
        raise RnnlabError(f"A grid of {row_count} by {column_count} has no subplot {position}.")
    return row_count, column_count, position - 1


def _describe_axes(axes: Axes) -> str:
    texts = axes.texts_by_role
    subject = f"A plot of {texts['ylabel'] or 'y'} against {texts['xlabel'] or 'x'}"
    parts = [texts["title"], subject, ", ".join(axes.get_legend_handles_labels()[1])]
    return ". ".join(filter(None, parts)) + "."
