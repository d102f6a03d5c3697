"""Render a figure as SVG. Lengths are in pixels."""

import base64
import struct
import zlib
from collections.abc import Iterator
from html import escape
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from rnnlab.plots.matplotlib_fallback.artists import (
    Artist,
    AxesImage,
    Line2D,
    Patch,
    PathCollection,
)
from rnnlab.plots.matplotlib_fallback.axes import Axes, Colorbar, FigureContents, Legend
from rnnlab.plots.matplotlib_fallback.scale import Scale
from rnnlab.plots.matplotlib_fallback.styles import DASH_PATTERNS, MARKER_PATHS
from rnnlab.plots.matplotlib_fallback.unsupported import report_unsupported
from rnnlab.types import Array

_PIXELS_PER_INCH = 96
_PIXELS_PER_POINT = _PIXELS_PER_INCH / 72
_CHARACTER_WIDTH, _LINE_HEIGHT, _COLORBAR_WIDTH = 7, 18, 84
_MAX_COORDINATE = 1e5  # renderers drop paths that reach much further


class Box(NamedTuple):
    """A rectangle, in pixels from the figure's top left corner."""

    left: float
    top: float
    width: float
    height: float


def render_figure(figure: FigureContents) -> str:
    """Return the SVG document for `figure`."""
    width, height = (_PIXELS_PER_INCH * inches for inches in figure.size_inches)
    top = _LINE_HEIGHT + 4 if figure.title else 0
    parts = [_render_text(width / 2, 16, figure.title)]
    # Each legend is under its axes, and moves the rows below it down.
    legend_heights: dict[float, float] = {}
    for axes, box in sorted(
        ((axes, _get_cell_box(axes, Box(0, top, width, height))) for axes in figure.axes),
        key=lambda pair: pair[1].top,
    ):
        end = box.top + box.height
        offset = sum(extra for edge, extra in legend_heights.items() if edge <= box.top + 0.5)
        parts += _render_axes(axes, box._replace(top=box.top + offset))
        if axes.legend_:
            markup, extra = _render_legend(axes.legend_, box.left, end + offset, box.width)
            parts.append(markup)
            legend_heights[end] = max(legend_heights.get(end, 0), extra)
    bottom = top + height + sum(legend_heights.values())
    for legend in figure.legends:
        markup, extra = _render_legend(legend, 0, bottom, width)
        parts.append(markup)
        bottom += extra
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom:.0f}" '
        f'viewBox="0 0 {width:.0f} {bottom:.0f}" font-family="sans-serif" font-size="12">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def _get_cell_box(axes: Axes, grid: Box) -> Box:
    row_count, column_count, index = axes.cell
    row, column = divmod(index, column_count)
    width, height = grid.width / column_count, grid.height / row_count
    return Box(column * width, grid.top + row * height, width, height)


def _render_axes(axes: Axes, cell: Box) -> Iterator[str]:
    texts = axes.texts_by_role
    y_ticks = axes.y_scale.compute_ticks(int(np.clip(cell.height // 40, 3, 8)))
    label_width = _CHARACTER_WIDTH * max((len(label) for _, label in y_ticks), default=0)
    left = 12 + (label_width + _LINE_HEIGHT * bool(texts["ylabel"])) * axes.axison
    top = 10 + _LINE_HEIGHT * bool(texts["title"])
    bottom = 6 + _LINE_HEIGHT * (1 + bool(texts["xlabel"])) * axes.axison
    right = _COLORBAR_WIDTH if axes.colorbar_ else 16
    width, height = max(cell.width - left - right, 10), max(cell.height - top - bottom, 10)
    box = Box(cell.left + left, cell.top + top, width, height)
    if axes.has_equal_aspect:
        x_range, y_range = (
            np.ptp(np.log10(scale.get_limits()) if scale.is_log else scale.get_limits())
            for scale in (axes.x_scale, axes.y_scale)
        )
        unit = min(width / x_range, height / y_range)
        box = Box(box.left + (width - unit * x_range) / 2, box.top, unit * x_range, unit * y_range)
    x_ticks = axes.x_scale.compute_ticks(int(np.clip(box.width // 55, 3, 8)))

    artists = list(axes.artists)
    for axis, style in axes.grid_styles.items() if axes.axison else ():
        for fraction, _ in x_ticks if axis == "x" else y_ticks:
            ends = [np.full(2, fraction), np.arange(2.0)][:: 1 if axis == "x" else -1]
            artists.append(Line2D(ends[0], ends[1], style | {"zorder": 1.5}, span="xy"))
    artists.sort(key=lambda artist: artist.style["zorder"])
    for is_clipped, group in groupby(artists, lambda artist: artist.style.get("clip_on", True)):
        yield (
            f'<svg x="{box.left:.1f}" y="{box.top:.1f}" width="{box.width:.1f}" '
            f'height="{box.height:.1f}" overflow="{"hidden" if is_clipped else "visible"}">'
        )
        for artist in group:
            markup = "".join(_render_artist(artist, axes, box))
            yield f'<g opacity="{artist.style["alpha"]}">{markup}</g>'
        yield "</svg>"

    middle, base = box.left + box.width / 2, box.top + box.height
    yield _render_text(middle, box.top - 9, texts["title"])
    if axes.colorbar_:
        yield from _render_colorbar(axes.colorbar_, box)
    if not axes.axison:
        return
    path = (
        f"M{box.left:.1f} {box.top:.1f}v{box.height:.1f}h{box.width:.1f}"
        f"{'l' if axes.has_spine['right'] else 'm'}0 {-box.height:.1f}"
    ) + (f"h{-box.width:.1f}" if axes.has_spine["top"] else "")
    for fraction, label in x_ticks:
        path += f"M{box.left + fraction * box.width:.1f} {base:.1f}v4"
        yield _render_text(box.left + fraction * box.width, base + 17, label)
    for fraction, label in y_ticks:
        path += f"M{box.left:.1f} {base - fraction * box.height:.1f}h-4"
        yield _render_text(box.left - 7, base - fraction * box.height + 4, label, "end")
    yield f'<path d="{path}" fill="none" stroke="black"/>'
    yield _render_text(middle, base + 35, texts["xlabel"])
    yield _render_vertical_text(box.left - label_width - 14, box, texts["ylabel"])


def _render_artist(artist: Artist, axes: Axes, box: Box) -> Iterator[str]:
    x_limits, y_limits = axes.get_xlim(), axes.get_ylim()

    def to_pixels(x: Array, y: Array, span: str = "") -> Array:
        x = x if "x" in span else axes.x_scale.to_fractions(x, x_limits)
        y = y if "y" in span else axes.y_scale.to_fractions(y, y_limits)
        with np.errstate(over="ignore"):
            return np.stack([box.width * x, box.height * (1 - y)], axis=1)

    if isinstance(artist, Line2D):
        vertices = to_pixels(*artist.compute_vertices(), artist.span)
        if artist.span == "both":
            direction = (vertices[1] - vertices[0]) / np.linalg.norm(vertices[1] - vertices[0])
            nearest = vertices[0] - direction * (vertices[0] @ direction)  # to the box's corner
            vertices = nearest + np.outer([-1, 1], direction) * (box.width + box.height)
        yield from _render_line(vertices, to_pixels(artist.x, artist.y, artist.span), artist.style)
    elif isinstance(artist, PathCollection):
        points = to_pixels(artist.x, artist.y)
        for point, area, color in zip(points, artist.sizes, artist.colors):
            yield _render_marker(point, artist.style["marker"], max(area, 0) ** 0.5, color)
    elif isinstance(artist, Patch):
        for vertices, color in zip(artist.vertices, artist.colors):
            if np.isfinite(vertices).all():
                yield f'<path d="{_format_path(to_pixels(*vertices.T))}" fill="{color}"/>'
    elif isinstance(artist, AxesImage):
        if axes.x_scale.is_log or axes.y_scale.is_log:
            return report_unsupported("an image on a logarithmic axis")
        (left, bottom), (right, top) = to_pixels(artist.extent[:2], artist.extent[2:])
        yield _render_image(artist.rgba, Box(left, top, right - left, bottom - top))


def _format_path(points: Array) -> str:
    """A point that is not finite leaves a gap."""
    is_finite = np.isfinite(points).all(axis=1)
    is_joined = np.r_[False, is_finite][:-1][is_finite]
    visible = points[is_finite].clip(-_MAX_COORDINATE, _MAX_COORDINATE)
    return "".join(f"{'ML'[int(join)]}{x:.1f} {y:.1f}" for join, (x, y) in zip(is_joined, visible))


def _render_line(vertices: Array, points: Array, style: dict[str, Any]) -> Iterator[str]:
    """Yield the line through `vertices`, and then a marker at each of `points`."""
    if style["linestyle"] != "None":
        width = style["linewidth"] * _PIXELS_PER_POINT
        dashes = " ".join(f"{width * length:.1f}" for length in DASH_PATTERNS[style["linestyle"]])
        yield (
            f'<path d="{_format_path(vertices)}" fill="none" stroke="{style["color"]}" '
            f'stroke-width="{width:.2f}" stroke-dasharray="{dashes or "none"}" '
            'stroke-linejoin="round"/>'
        )
    for point in points if style["marker"] != "None" else ():
        yield _render_marker(point, style["marker"], style["markersize"], style["color"])


def _render_marker(point: Array, marker: str, size: float, color: str) -> str:
    if marker == "None" or not size > 0 or not (np.abs(point) < _MAX_COORDINATE).all():
        return ""
    radius = size * _PIXELS_PER_POINT / 2
    return (
        f'<path transform="translate({point[0]:.1f} {point[1]:.1f})scale({radius:.3g})" '
        f'd="{MARKER_PATHS[marker]}" fill="{color}" stroke="{color}" '
        f'stroke-width="{_PIXELS_PER_POINT / radius:.2g}"/>'
    )


def _render_image(rgba: Array, box: Box) -> str:
    """A negative width or height of `box` mirrors the image."""
    matrix = f"{box.width:.2f} 0 0 {box.height:.2f} {box.left:.2f} {box.top:.2f}"
    return (
        f'<image transform="matrix({matrix})" '
        'width="1" height="1" preserveAspectRatio="none" style="image-rendering:pixelated" '
        f'href="data:image/png;base64,{base64.b64encode(_encode_png(rgba)).decode()}"/>'
    )


def _encode_png(rgba: Array) -> bytes:
    """The browser's Python has no Pillow."""
    rows = np.round(255 * rgba).astype(np.uint8).reshape(len(rgba), -1)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", rgba.shape[1], len(rgba), 8, 6, 0, 0, 0),
        b"IDAT" + zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes()),  # filter 0 for each row
        b"IEND",
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _render_colorbar(colorbar: Colorbar, box: Box) -> Iterator[str]:
    color_scale, left = colorbar.color_scale, box.left + box.width + 10
    gradient = color_scale.colormap(np.linspace(1, 0, 256))[:, None]
    yield _render_image(gradient, Box(left, box.top, 12, box.height))
    scale = Scale()
    scale.set_limits(color_scale.vmin, color_scale.vmax)
    for fraction, label in scale.compute_ticks():
        yield _render_text(left + 16, box.top + (1 - fraction) * box.height + 4, label, "start")
    yield _render_vertical_text(left + _COLORBAR_WIDTH - 16, box, colorbar.label)


def _render_legend(legend: Legend, left: float, top: float, width: float) -> tuple[str, float]:
    """Return the legend's markup and its height."""
    if not legend.entries:
        return "", 0
    start, y = left + 16, top + _LINE_HEIGHT / 2
    parts = [_render_text(start, y + 4, legend.title, "start")]
    x = start + (_CHARACTER_WIDTH * len(legend.title) + 10 if legend.title else 0)
    for artist, label in legend.entries:
        entry_width = 42 + _CHARACTER_WIDTH * len(label)
        if x > start and x + entry_width > left + width:
            x, y = start, y + _LINE_HEIGHT
        key, style = np.array([[x, y], [x + 12, y], [x + 24, y]]), artist.style
        if isinstance(artist, Line2D):
            markup = "".join(_render_line(key, key[1:2], style))
        else:
            color = (
                artist.colors[0]
                if isinstance(artist, PathCollection | Patch) and artist.colors
                else "none"
            )
            markup = _render_marker(key[1], style.get("marker", "s"), 7, color)
        parts += [
            f'<g opacity="{style["alpha"]}">{markup}</g>',
            _render_text(x + 30, y + 4, label, "start"),
        ]
        x += entry_width
    return "".join(parts), y - top + _LINE_HEIGHT


def _render_text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    if not text:
        return ""
    if text.replace(r"\$", "").count("$") > 1:
        report_unsupported("typesetting of $...$")
    printable = "".join(character if character.isprintable() else " " for character in text)
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(printable)}</text>'


def _render_vertical_text(x: float, box: Box, text: str) -> str:
    return f'<g transform="rotate(-90)">{_render_text(-box.top - box.height / 2, x, text)}</g>'
