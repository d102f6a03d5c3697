"""An axes: its labels, limits, ticks, legend and colour bar. `plot_methods` adds its data."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rnnlab.plots.matplotlib_fallback.artists import Artist, AxesImage
from rnnlab.plots.matplotlib_fallback.colors import ColorScale
from rnnlab.plots.matplotlib_fallback.plot_methods import PlottingMethods
from rnnlab.plots.matplotlib_fallback.scale import Scale
from rnnlab.plots.matplotlib_fallback.settings import rc_params
from rnnlab.plots.matplotlib_fallback.styles import normalize_style
from rnnlab.plots.matplotlib_fallback.unsupported import (
    PartialObject,
    Placeholder,
    UnsupportedArgumentError,
    check_arguments,
    ignore_layout_call,
    require_choice,
)

GridCell = tuple[int, int, int]  # the number of rows, the number of columns, and an index from 0


class Text(PartialObject):
    """The result of a title or label call, of which no method is supported."""


class Legend(PartialObject):
    """`entries` pairs each artist with its label."""

    def __init__(
        self,
        axes_list: list["Axes"],
        args: tuple[Any, ...],
        handles: Any,
        labels: Any,
        title: object,
    ) -> None:
        """`args` is (), (labels,) or (handles, labels). The default handles are in `axes_list`."""
        if len(args) > 2:
            raise UnsupportedArgumentError("more than 2 positional arguments")
        if args:
            handles, labels = (handles, *args)[-2:]
        if handles is None:
            handles = [
                handle for axes in axes_list for handle in axes.list_handles(labels is not None)
            ]
        handles = list(handles)
        if not all(isinstance(handle, Artist) for handle in handles):
            raise UnsupportedArgumentError("handles that are not plotted data")
        if labels is None:
            labels = [handle.get_label() for handle in handles]
        self.entries = list(zip(handles, map(str, labels)))
        self.title = "" if title is None else str(title)

    def remove(self) -> None:
        self.entries, self.title = [], ""


class Colorbar(PartialObject):
    """The key to an artist's `color_scale`."""

    def __init__(self, color_scale: ColorScale, label: object) -> None:
        self.color_scale, self.label = color_scale, str(label)

    @check_arguments()
    def set_label(self, label: object) -> None:
        self.label = str(label)


class FigureContents(PartialObject):
    """What a figure holds. `Figure` adds the methods that create it."""

    size_inches: tuple[float, float]

    def clear(self) -> None:
        self.axes: list[Axes] = []
        self.current_axes: Axes | None = None
        self.legends: list[Legend] = []
        self.title = ""


class Axes(PlottingMethods):
    """A subset of matplotlib's Axes, with the same method names and meanings."""

    minorticks_off = ignore_layout_call

    def __init__(
        self, figure: FigureContents, cell: GridCell, x_scale: Scale, y_scale: Scale
    ) -> None:
        super().__init__(x_scale, y_scale)
        self.figure, self.cell = figure, cell
        self.texts_by_role = {"title": "", "xlabel": "", "ylabel": ""}
        self.legend_: Legend | None = None
        self.colorbar_: Colorbar | None = None
        self.grid_styles: dict[str, dict[str, Any]] = {}
        self.axison = True
        self.has_spine = {side: rc_params[f"axes.spines.{side}"] for side in ("top", "right")}

    def get_figure(self) -> FigureContents:
        return self.figure

    def set(self, **properties: object) -> None:
        for name, value in properties.items():
            getattr(self, f"set_{name}")(value)

    def _set_text(self, role: str, text: object) -> Text:
        self.texts_by_role[role] = "" if text is None else str(text)
        return Text()

    @check_arguments()
    def set_title(self, label: object, *, loc: object = None) -> Text:
        require_choice("loc", loc, None, "center")
        return self._set_text("title", label)

    @check_arguments()
    def set_xlabel(self, xlabel: object) -> Text:
        return self._set_text("xlabel", xlabel)

    @check_arguments()
    def set_ylabel(self, ylabel: object) -> Text:
        return self._set_text("ylabel", ylabel)

    def get_xlim(self) -> tuple[float, float]:
        return self.x_scale.get_limits()

    def get_ylim(self) -> tuple[float, float]:
        return self.y_scale.get_limits()

    @check_arguments()
    def set_xlim(
        self,
        left: ArrayLike | None = None,
        right: ArrayLike | None = None,
        *,
        xmin: ArrayLike | None = None,
        xmax: ArrayLike | None = None,
    ) -> tuple[float, float]:
        return _set_limits(self.x_scale, left, right, xmin, xmax)

    @check_arguments()
    def set_ylim(
        self,
        bottom: ArrayLike | None = None,
        top: ArrayLike | None = None,
        *,
        ymin: ArrayLike | None = None,
        ymax: ArrayLike | None = None,
    ) -> tuple[float, float]:
        return _set_limits(self.y_scale, bottom, top, ymin, ymax)

    def invert_xaxis(self) -> None:
        self.x_scale.set_view(*self.get_xlim()[::-1])

    def invert_yaxis(self) -> None:
        self.y_scale.set_view(*self.get_ylim()[::-1])

    @check_arguments()
    def set_xscale(self, value: str) -> None:
        self.x_scale.set_type(value)

    @check_arguments()
    def set_yscale(self, value: str) -> None:
        self.y_scale.set_type(value)

    @check_arguments()
    def set_xticks(self, ticks: ArrayLike, labels: Iterable[object] | None = None) -> None:
        self.x_scale.set_ticks(ticks, labels)

    @check_arguments()
    def set_yticks(self, ticks: ArrayLike, labels: Iterable[object] | None = None) -> None:
        self.y_scale.set_ticks(ticks, labels)

    @check_arguments()
    def set_xticklabels(self, labels: Iterable[object]) -> None:
        self.x_scale.set_tick_labels(labels)

    @check_arguments()
    def set_yticklabels(self, labels: Iterable[object]) -> None:
        self.y_scale.set_tick_labels(labels)

    @check_arguments()
    def set_aspect(self, aspect: object) -> None:
        require_choice("aspect", aspect, "auto", "equal", 1)
        self.has_equal_aspect = aspect != "auto"

    def set_axis_off(self) -> None:
        self.axison = False

    @check_arguments()
    def axis(self, option: Any = None, /) -> tuple[float, ...]:
        if isinstance(option, list | tuple | np.ndarray) and len(option) == 4:
            self.set(xlim=option[:2], ylim=option[2:])
        elif option is not None:
            require_choice("option", option, "on", "off", True, False)
            self.axison = option in ("on", True)
        return *self.get_xlim(), *self.get_ylim()

    @check_arguments("alpha", "color", "linestyle", "linewidth")
    def grid(
        self, visible: object = None, which: str = "major", axis: str = "both", **style: object
    ) -> None:
        require_choice("which", which, "major")
        require_choice("axis", axis, "both", "x", "y")
        style = normalize_style(style)
        for name in "xy" if axis == "both" else axis:
            was_visible = self.grid_styles.pop(name, None) is not None
            if style or (not was_visible if visible is None else visible):
                self.grid_styles[name] = {"color": "#b0b0b0", "linewidth": 0.8} | style

    def list_handles(self, include_unlabelled: bool) -> list[Artist]:
        """Return the artists that a legend can show, in matplotlib's order."""
        return [
            artist
            for artist in sorted(self.artists, key=lambda artist: artist.is_container)
            if not isinstance(artist, AxesImage)
            and artist.get_label() != "_nolegend_"
            and (include_unlabelled or artist.get_label()[:1] not in ("", "_"))
        ]

    def get_legend_handles_labels(self) -> tuple[list[Artist], list[str]]:
        handles = self.list_handles(include_unlabelled=False)
        return handles, [handle.get_label() for handle in handles]

    @check_arguments()
    def legend(
        self, *args: Any, handles: Any = None, labels: Any = None, title: object = None
    ) -> Legend:
        self.legend_ = Legend([self], args, handles, labels, title)
        return self.legend_

    def get_legend(self) -> Legend | None:
        return self.legend_

    def clear(self) -> None:
        peers = [axes for axes in self.figure.axes if axes is not self]
        if any(axes.x_scale is self.x_scale or axes.y_scale is self.y_scale for axes in peers):
            Placeholder("Axes.clear with a shared axis")()
        else:
            Axes.__init__(self, self.figure, self.cell, Scale(), Scale())

    cla = clear


def _set_limits(scale: Scale, start: Any, end: Any, low: Any, high: Any) -> tuple[float, float]:
    if end is None and np.iterable(start) and not isinstance(start, str):
        start, end = start
    return scale.set_limits(start if low is None else low, end if high is None else high)
