"""The methods of an axes that add data to it. Their signatures are subsets of matplotlib's."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from rnnlab.errors import RnnlabError
from rnnlab.plots.matplotlib_fallback.artists import (
    Artist,
    AxesImage,
    Line2D,
    Patch,
    PathCollection,
)
from rnnlab.plots.matplotlib_fallback.colors import ColorScale, get_cycle_color, require_colors
from rnnlab.plots.matplotlib_fallback.scale import Scale, to_floats
from rnnlab.plots.matplotlib_fallback.settings import rc_params
from rnnlab.plots.matplotlib_fallback.styles import LINE_KEYWORDS, normalize_style, parse_format
from rnnlab.plots.matplotlib_fallback.unsupported import (
    PartialObject,
    UnsupportedArgumentError,
    check_arguments,
    require_choice,
)
from rnnlab.types import Array

ArtistT = TypeVar("ArtistT", bound=Artist)

_PATCH_KEYWORDS = ("alpha", "label", "zorder")


class PlottingMethods(PartialObject):
    """The base class of Axes. Each public method implements a subset of matplotlib's."""

    def __init__(self, x_scale: Scale, y_scale: Scale) -> None:
        self.x_scale, self.y_scale = x_scale, y_scale
        self.artists: list[Artist] = []
        self.has_equal_aspect = False
        self._cycle_indices = {"lines": 0, "patches": 0}

    def _get_next_color(self, cycle: str) -> str:
        self._cycle_indices[cycle] += 1
        return get_cycle_color(self._cycle_indices[cycle] - 1)

    def _add_artist(self, artist: ArtistT, x: Array, y: Array) -> ArtistT:
        """Add `artist`, and extend the limits to the points (x, y)."""
        is_finite = np.isfinite(x) & np.isfinite(y)
        self.x_scale.add_data(x[is_finite])
        self.y_scale.add_data(y[is_finite])
        self.artists.append(artist)
        return artist

    @check_arguments(*LINE_KEYWORDS)
    def plot(self, *args: Any, **style: object) -> list[Line2D]:
        groups = []
        while args:
            length = 3 if len(args) > 2 and isinstance(args[2], str) else 2
            data, args = args[:length], args[length:]
            has_format = len(data) > 1 and isinstance(data[-1], str)
            overrides = {name: value for name, value in style.items() if value is not None}
            group_style = normalize_style(
                (parse_format(data[-1]) if has_format else {}) | overrides
            )
            groups.append((*self._pair_columns(data[:-1] if has_format else data), group_style))
        lines = []
        for xs, ys, group_style in groups:
            count = max(len(xs), len(ys)) if len(xs) and len(ys) else 0
            for index, label in enumerate(_split_labels(style.get("label"), count)):
                color = group_style.get("color") or self._get_next_color("lines")
                x, y = xs[index % len(xs)], ys[index % len(ys)]
                line = Line2D(x, y, group_style | {"color": color, "label": label})
                lines.append(self._add_artist(line, x, y))
        return lines

    def _pair_columns(self, data: tuple[object, ...]) -> tuple[Array, Array]:
        """Return the columns of x and of y, as rows, for `data` that is (y,) or (x, y)."""
        y = np.atleast_1d(self.y_scale.convert(data[-1]))
        x = np.atleast_1d(self.x_scale.convert(data[0] if len(data) == 2 else range(len(y))))
        if len(x) != len(y) or max(x.ndim, y.ndim) > 2:
            raise RnnlabError(
                "plot() needs x and y with the same first dimension and at most 2 dimensions, "
                f"but their shapes are {x.shape} and {y.shape}."
            )
        xs, ys = np.atleast_2d(x.T), np.atleast_2d(y.T)
        if min(len(xs), len(ys)) > 1 and len(xs) != len(ys):
            raise RnnlabError(f"plot() got {len(xs)} columns of x but {len(ys)} columns of y.")
        return xs, ys

    @check_arguments(*LINE_KEYWORDS)
    def semilogx(self, *args: Any, **style: object) -> list[Line2D]:
        self.x_scale.is_log = True
        return self.plot(*args, **style)

    @check_arguments(*LINE_KEYWORDS)
    def semilogy(self, *args: Any, **style: object) -> list[Line2D]:
        self.y_scale.is_log = True
        return self.plot(*args, **style)

    @check_arguments(*LINE_KEYWORDS)
    def loglog(self, *args: Any, **style: object) -> list[Line2D]:
        self.x_scale.is_log = self.y_scale.is_log = True
        return self.plot(*args, **style)

    @check_arguments(*LINE_KEYWORDS)
    def step(
        self, x: ArrayLike, y: ArrayLike, *args: Any, where: str = "pre", **style: object
    ) -> list[Line2D]:
        return self.plot(x, y, *args, **style | {"drawstyle": f"steps-{where}"})

    @check_arguments(*LINE_KEYWORDS)
    def errorbar(
        self,
        x: ArrayLike,
        y: ArrayLike,
        yerr: ArrayLike | None = None,
        xerr: ArrayLike | None = None,
        fmt: str = "",
        **style: object,
    ) -> Line2D:
        points = np.stack(
            _broadcast("errorbar", self.x_scale.convert(x), self.y_scale.convert(y)), 1
        )
        segments = [np.empty((0, 3, 2))]  # a low end, a high end and a gap
        for axis, errors in enumerate((xerr, yerr)):
            if errors is not None:
                errors = to_floats(errors)
                if errors.shape not in ((), (1,), (len(points),), (2, 1), (2, len(points))):
                    raise RnnlabError(f"errorbar() got errors of shape {errors.shape}.")
                if (errors < 0).any():
                    raise RnnlabError("errorbar() got a negative error.")
                below, above = np.broadcast_to(errors, (2, len(points)))
                segments.append(points[:, None].repeat(3, axis=1))
                segments[-1][..., axis] += np.stack([-below, above, above * np.nan], axis=1)
        is_hidden = fmt.lower() == "none"
        style = normalize_style(({"linestyle": "None"} if is_hidden else parse_format(fmt)) | style)
        (line,) = self.plot(*points.T, **style)
        line.is_container = True
        bar_style = {name: line.style[name] for name in ("color", "linewidth", "alpha")}
        bar_x, bar_y = np.concatenate(segments).reshape(-1, 2).T
        self._add_artist(Line2D(bar_x, bar_y, bar_style | {"label": "_nolegend_"}), bar_x, bar_y)
        return line

    @check_arguments(*LINE_KEYWORDS)
    def axhline(
        self, y: ArrayLike = 0, xmin: float = 0, xmax: float = 1, **style: object
    ) -> Line2D:
        values = self.y_scale.convert([y, y]).ravel()
        return self._add_reference_line(to_floats([xmin, xmax]), values, style, "x")

    @check_arguments(*LINE_KEYWORDS)
    def axvline(
        self, x: ArrayLike = 0, ymin: float = 0, ymax: float = 1, **style: object
    ) -> Line2D:
        values = self.x_scale.convert([x, x]).ravel()
        return self._add_reference_line(values, to_floats([ymin, ymax]), style, "y")

    @check_arguments(*LINE_KEYWORDS)
    def axline(
        self,
        xy1: ArrayLike,
        xy2: ArrayLike | None = None,
        *,
        slope: Any = None,
        **style: object,
    ) -> Line2D:
        if (xy2 is None) == (slope is None):
            raise RnnlabError("axline() needs exactly one of xy2 and slope.")
        if slope is not None and (self.x_scale.is_log or self.y_scale.is_log):
            raise RnnlabError("axline() cannot use slope on a logarithmic axis.")
        if xy2 is None:
            xy2 = np.add(xy1, (0, 1) if np.isinf(slope) else (1, slope))
        x, y = to_floats([xy1, xy2]).T
        if x[0] == x[1] and y[0] == y[1]:
            raise RnnlabError("axline() needs two different points.")
        line = Line2D(x, y, normalize_style({"color": "C0"} | style), "both")
        count = 2 if slope is None else 1
        return self._add_artist(line, x[:count], y[:count])

    def _add_reference_line(self, x: Array, y: Array, style: dict[str, Any], span: str) -> Line2D:
        if x.shape != (2,) or y.shape != (2,):
            raise RnnlabError("axhline() and axvline() take one position, not an array.")
        line = Line2D(x, y, {"color": get_cycle_color(0)} | normalize_style(style), span)
        self.artists.append(line)
        (self.y_scale if span == "x" else self.x_scale).add_data(y if span == "x" else x)
        return line

    @check_arguments(*_PATCH_KEYWORDS)
    def scatter(
        self,
        x: ArrayLike,
        y: ArrayLike,
        s: ArrayLike | None = None,
        c: Any = None,
        *,
        color: object = None,
        marker: object = None,
        cmap: object = None,
        vmin: float | None = None,
        vmax: float | None = None,
        **style: object,
    ) -> PathCollection:
        style = normalize_style(style | {"marker": marker})
        x, y = self.x_scale.convert(x).ravel(), self.y_scale.convert(y).ravel()
        if x.size != y.size:
            raise RnnlabError(f"scatter() got {x.size} values of x but {y.size} of y.")
        areas = to_floats(rc_params["lines.markersize"] ** 2 if s is None else s).ravel()
        color_scale = None
        if c is not None and np.asarray(c).dtype.kind in "biuf" and np.size(c) == x.size:
            color_scale = ColorScale(to_floats(c).ravel(), cmap, vmin, vmax)
            color = color_scale.rgba
        elif c is not None:
            color = c
            if isinstance(c, list | np.ndarray) and np.ndim(c) == 1 and isinstance(c[0], str):
                _broadcast("scatter", x, np.zeros(len(c)))
        colors = require_colors(self._get_next_color("patches") if color is None else color, x.size)
        points = PathCollection(x, y, _broadcast("scatter", x, areas)[1], colors, style)
        points.color_scale = color_scale
        return self._add_artist(points, x, y)

    @check_arguments("align", "color", *_PATCH_KEYWORDS)
    def bar(
        self,
        x: ArrayLike,
        height: ArrayLike,
        width: ArrayLike = 0.8,
        bottom: ArrayLike | None = None,
        **style: object,
    ) -> Patch:
        return self._add_bars(x, height, width, bottom, is_horizontal=False, **style)

    @check_arguments("align", "color", *_PATCH_KEYWORDS)
    def barh(
        self,
        y: ArrayLike,
        width: ArrayLike,
        height: ArrayLike = 0.8,
        left: ArrayLike | None = None,
        **style: object,
    ) -> Patch:
        return self._add_bars(y, width, height, left, is_horizontal=True, **style)

    def _add_bars(
        self,
        positions: ArrayLike,
        lengths: ArrayLike,
        widths: ArrayLike,
        bases: ArrayLike | None,
        *,
        is_horizontal: bool,
        align: object = "center",
        color: object = None,
        **style: Any,
    ) -> Patch:
        require_choice("align", align, "center", "edge")
        if np.ndim(style.get("label", "")):
            raise UnsupportedArgumentError("a label for each bar")
        style = normalize_style(style)
        order = -1 if is_horizontal else 1
        position_scale, length_scale = (self.x_scale, self.y_scale)[::order]
        sizes = map(to_floats, (lengths, widths, 0 if bases is None else bases))
        positions, lengths, widths, bases = _broadcast(
            "bar", position_scale.convert(positions), *sizes
        )
        starts = positions - widths / 2 if align == "center" else positions
        across = np.stack([starts, starts + widths, starts + widths, starts], axis=1)
        along = np.stack([bases, bases, bases + lengths, bases + lengths], axis=1)
        x, y = (across, along)[::order]
        default_color = self._get_next_color("patches") if color is None else color
        bars = Patch(list(np.stack([x, y], axis=2)), require_colors(default_color, len(x)), style)
        bars.is_container = True
        length_scale.add_data(np.empty(0), sticky_edges=bases)
        return self._add_artist(bars, x, y)

    @check_arguments("alpha", "zorder")
    def hist(
        self,
        x: ArrayLike,
        bins: Any = None,
        range: Any = None,
        density: bool = False,
        *,
        cumulative: bool = False,
        histtype: str = "bar",
        log: bool = False,
        rwidth: float | None = None,
        color: object = None,
        label: Any = None,
        **style: object,
    ) -> tuple[Array, Array, Any]:
        require_choice("cumulative", cumulative, False, True)
        require_choice("histtype", histtype, "bar")
        style, datasets = normalize_style(style), _split_datasets(x)
        try:
            edges = np.histogram_bin_edges(
                np.concatenate(datasets), 10 if bins is None else bins, range
            )
        except (TypeError, ValueError) as error:
            raise RnnlabError(f"hist() cannot make its bins: {error}.") from None
        widths = np.diff(edges)
        heights = np.array(
            [np.histogram(data, edges, density=density)[0] for data in datasets], float
        )
        if cumulative:
            heights = np.cumsum(heights * widths if density else heights, axis=1)
        if color is None:
            color = [self._get_next_color("lines") for _ in datasets]
        colors = require_colors(color, len(datasets))
        labels = [] if label is None else [label] if np.ndim(label) == 0 else list(label)
        fraction = np.clip(rwidth, 0, 1) if rwidth is not None else 0.8 if datasets[1:] else 1
        bar_widths, groups = fraction * widths / len(datasets), []
        self.y_scale.is_log |= bool(log)
        for index, row in enumerate(heights):
            starts = edges[:-1] + (1 - fraction) / 2 * widths + index * bar_widths
            style["label"] = labels[index] if index < len(labels) else None
            bars = self.bar(starts, row, bar_widths, align="edge", color=colors[index], **style)
            bars.is_container = not bars.get_label()  # matplotlib labels the first bar itself
            groups.append(bars)
        return (heights, edges, groups) if datasets[1:] else (heights[0], edges, groups[0])

    @check_arguments("color", *_PATCH_KEYWORDS)
    def fill_between(
        self, x: ArrayLike, y1: ArrayLike, y2: ArrayLike = 0, **style: object
    ) -> Patch:
        style = normalize_style(style)
        x, y1, y2 = _broadcast(
            "fill_between", self.x_scale.convert(x), to_floats(y1), to_floats(y2)
        )
        (indices,) = np.nonzero(np.isfinite(x) & np.isfinite(y1) & np.isfinite(y2))
        runs = np.split(indices, np.nonzero(np.diff(indices) > 1)[0] + 1)
        vertices = [
            np.c_[np.r_[x[run], x[run][::-1]], np.r_[y1[run], y2[run][::-1]]] for run in runs
        ]
        color = str(style.pop("color", None) or self._get_next_color("patches"))
        polygons = Patch(vertices, [color] * len(vertices), style)
        return self._add_artist(polygons, *np.concatenate(vertices).T)

    @check_arguments("alpha", "zorder")
    def imshow(
        self,
        X: ArrayLike,
        cmap: object = None,
        *,
        aspect: object = None,
        interpolation: object = None,
        vmin: float | None = None,
        vmax: float | None = None,
        origin: object = None,
        extent: ArrayLike | None = None,
        **style: object,
    ) -> AxesImage:
        require_choice("aspect", aspect, None, "equal", "auto", 1)
        require_choice("interpolation", interpolation, None, "auto", "nearest", "none")
        require_choice("origin", origin, None, "upper", "lower")
        values, color_scale = to_floats(X), None
        values = values[..., 0] if values.shape[2:] == (1,) else values
        if values.ndim == 2 and values.size:
            color_scale = ColorScale(values, cmap, vmin, vmax)
            rgba = color_scale.rgba
        elif values.shape[2:] in ((3,), (4,)) and values.size:
            rgba = np.ones((*values.shape[:2], 4))
            rgba[..., : values.shape[2]] = values / (255 if np.asarray(X).dtype.kind in "iu" else 1)
            rgba = np.where(np.isnan(rgba).any(axis=2, keepdims=True), 0, rgba.clip(0, 1))
        else:
            raise RnnlabError(f"imshow() needs a matrix or an RGB image, not shape {values.shape}.")
        row_order = -1 if origin == "lower" else 1
        if extent is None:
            extent = (-0.5, rgba.shape[1] - 0.5, *(len(rgba) - 0.5, -0.5)[::row_order])
        image = AxesImage(rgba[::row_order], to_floats(extent), normalize_style(style))
        image.color_scale, self.has_equal_aspect = color_scale, aspect != "auto"
        for scale, edges in zip((self.x_scale, self.y_scale), image.extent.reshape(2, 2)):
            scale.add_data(edges, sticky_edges=edges)
            if not scale.fixed_limits:
                scale.set_view(*edges)
        self.artists.append(image)
        return image

    @check_arguments("alpha", "aspect", "cmap", "extent", "interpolation", "origin", "vmax", "vmin")
    def matshow(self, Z: ArrayLike, **options: object) -> AxesImage:
        return self.imshow(Z, **options)


def _broadcast(call_name: str, *arrays: Array) -> tuple[Array, ...]:
    """Return `arrays` as vectors of one length."""
    shapes = [array.shape for array in arrays]
    if max(map(len, shapes)) > 1 or len(set(shapes) - {(), (1,)}) > 1:
        raise RnnlabError(
            f"{call_name}() needs vectors of one length, but got the shapes {shapes}."
        )
    return tuple(np.broadcast_arrays(*map(np.atleast_1d, arrays)))


def _split_labels(label: Any, count: int) -> list[str]:
    """Return one label for each of `count` lines, from one label or a sequence of them."""
    if isinstance(label, str) or not np.iterable(label):
        return ["" if label is None else str(label)] * count
    if len(labels := [str(item) for item in label]) != count:
        raise RnnlabError(f"plot() got {len(labels)} labels for {count} lines.")
    return labels


def _split_datasets(x: Any) -> list[Array]:
    """Return the data sets of `hist`, without NaN: a matrix's columns, or a list's sequences."""
    if isinstance(x, np.ndarray):
        datasets = list(np.atleast_2d(to_floats(x).T))
    else:
        is_nested = np.iterable(x) and any(np.ndim(item) for item in x)
        datasets = [np.atleast_1d(to_floats(data)) for data in (x if is_nested else [x])]
    if any(data.ndim > 1 for data in datasets):
        raise RnnlabError("hist() needs data with at most 2 dimensions.")
    return [data[~np.isnan(data)] for data in datasets]
