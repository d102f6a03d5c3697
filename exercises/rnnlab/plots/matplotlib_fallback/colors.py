"""matplotlib's colour specifications and a few of its colormaps."""

import re
from typing import Any

import numpy as np

from rnnlab.plots.matplotlib_fallback.settings import TABLEAU_COLORS, rc_params
from rnnlab.plots.matplotlib_fallback.unsupported import (
    PartialObject,
    UnsupportedArgumentError,
    check_arguments,
)
from rnnlab.types import Array

_LETTER_COLORS = {
    "b": "#0000ff", "g": "#008000", "r": "#ff0000", "c": "#00bfbf", "m": "#bf00bf",
    "y": "#bfbf00", "k": "#000000", "w": "#ffffff",
}  # fmt: skip
_CSS_NAMES = """
aliceblue antiquewhite aqua aquamarine azure beige bisque black blanchedalmond blue blueviolet brown
burlywood cadetblue chartreuse chocolate coral cornflowerblue cornsilk crimson cyan darkblue
darkcyan darkgoldenrod darkgray darkgreen darkgrey darkkhaki darkmagenta darkolivegreen darkorange
darkorchid darkred darksalmon darkseagreen darkslateblue darkslategray darkslategrey darkturquoise
darkviolet deeppink deepskyblue dimgray dimgrey dodgerblue firebrick floralwhite forestgreen fuchsia
gainsboro ghostwhite gold goldenrod gray green greenyellow grey honeydew hotpink indianred indigo
ivory khaki lavender lavenderblush lawngreen lemonchiffon lightblue lightcoral lightcyan
lightgoldenrodyellow lightgray lightgreen lightgrey lightpink lightsalmon lightseagreen lightskyblue
lightslategray lightslategrey lightsteelblue lightyellow lime limegreen linen magenta maroon
mediumaquamarine mediumblue mediumorchid mediumpurple mediumseagreen mediumslateblue
mediumspringgreen mediumturquoise mediumvioletred midnightblue mintcream mistyrose moccasin
navajowhite navy oldlace olive olivedrab orange orangered orchid palegoldenrod palegreen
paleturquoise palevioletred papayawhip peachpuff peru pink plum powderblue purple rebeccapurple red
rosybrown royalblue saddlebrown salmon sandybrown seagreen seashell sienna silver skyblue slateblue
slategray slategrey snow springgreen steelblue tan teal thistle tomato turquoise violet wheat white
whitesmoke yellow yellowgreen
"""
# Equally spaced samples of each colormap. Blues, Greys, Reds and RdBu are ColorBrewer's, by
# Cynthia Brewer (Apache 2.0); viridis and magma are CC0; coolwarm is Kenneth Moreland's.
_COLORMAP_SAMPLES = {
    "viridis": "440154 48186a 472d7b 424086 3b528b 33638d 2c728e 26828e 21918c 1fa088 28ae80 "
    "3fbc73 5ec962 84d44b addc30 d8e219 fde725",
    "magma": "000004 0a0822 1d1147 36106b 51127c 6a1c81 832681 9c2e7f b73779 d0416f e75263 "
    "f56b5c fc8961 fea772 fec488 fde2a3 fcfdbf",
    "coolwarm": "3b4cc0 445acc 4d68d7 5775e1 6282ea 6c8ef1 779af7 82a5fb 8db0fe 98b9ff a3c2ff "
    "aec9fd b8d0f9 c2d5f4 ccd9ee d5dbe6 dddddd e5d8d1 ecd3c5 f1ccb9 f5c4ad f7bba0 f7b194 f7a687 "
    "f49a7b f18d6f ec7f63 e57058 de604d d55042 cb3e38 c0282f b40426",
    "Blues": "f7fbff deebf7 c6dbef 9ecae1 6baed6 4292c6 2171b5 08519c 08306b",
    "Reds": "fff5f0 fee0d2 fcbba1 fc9272 fb6a4a ef3b2c cb181d a50f15 67000d",
    "Greys": "ffffff f0f0f0 d9d9d9 bdbdbd 969696 737373 525252 252525 000000",
    "RdBu": "67001f b2182b d6604d f4a582 fddbc7 f7f7f7 d1e5f0 92c5de 4393c3 2166ac 053061",
    "bwr": "0000ff ffffff ff0000",
    "gray": "000000 ffffff",
    "binary": "ffffff 000000",
}


def parse_color(color: object) -> str | None:
    """Return the SVG colour for a matplotlib colour, or None if `color` is not a supported one."""
    if isinstance(color, tuple | list | np.ndarray):
        is_rgb = len(color) in (3, 4) and all(
            isinstance(channel, int | float | np.number) and 0 <= channel <= 1 for channel in color
        )
        return "#" + bytes(round(255 * channel) for channel in color).hex() if is_rgb else None
    if not isinstance(color, str):
        return None
    if re.fullmatch(r"C\d+", color):
        return get_cycle_color(int(color[1:]))
    if re.fullmatch(r"0|0?\.\d+|1(\.0*)?", color):
        return parse_color([float(color)] * 3)
    if re.fullmatch(r"#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|none", name := color.lower()):
        return name
    if name.startswith("tab:"):
        return TABLEAU_COLORS.get(name[4:].replace("grey", "gray"))
    return name if name in _CSS_NAMES.split() else _LETTER_COLORS.get(color)


def require_color(color: object) -> str:
    """Apply `parse_color`, and omit the current call if `color` is unsupported."""
    if not (parsed := parse_color(color)):
        raise UnsupportedArgumentError(f"color={color!r:.40}")
    return parsed


def require_colors(colors: object, count: int) -> list[str]:
    """Return `count` colours, from one colour or from a sequence that is repeated as needed."""
    if isinstance(colors, tuple | list | np.ndarray) and len(colors) and not parse_color(colors):
        return [require_color(colors[index % len(colors)]) for index in range(count)]
    return [require_color(colors)] * count


def get_cycle_color(index: int) -> str:
    """Return the colour at `index` in the property cycle, which repeats."""
    colors = rc_params["axes.prop_cycle"].colors
    return require_color(colors[index % len(colors)])


class Colormap(PartialObject):
    """A lookup table of N colours, interpolated from the samples for `name`."""

    N = 256

    def __init__(self, name: str) -> None:
        self.name = name
        samples = np.frombuffer(bytes.fromhex(_COLORMAP_SAMPLES[name.removesuffix("_r")]), np.uint8)
        channels = samples.reshape(-1, 3)[:: -1 if name.endswith("_r") else 1].T / 255
        positions, sample_positions = (
            np.linspace(0, 1, self.N),
            np.linspace(0, 1, channels.shape[1]),
        )
        columns = [np.interp(positions, sample_positions, channel) for channel in channels]
        self._table = np.stack([*columns, np.ones(self.N)], axis=1)

    def __call__(self, values: Array | float) -> Any:
        """Return RGBA for floats from 0 to 1, or for integer indices. NaN is transparent."""
        values = np.asarray(values)
        indices = values * self.N if values.dtype.kind == "f" else values
        rgba = self._table[np.nan_to_num(indices).clip(0, self.N - 1).astype(int)]
        rgba = np.where(np.isnan(values)[..., None], 0.0, rgba)
        return rgba if values.ndim else tuple(rgba.tolist())


COLORMAPS = {
    name: Colormap(name)
    for base_name in _COLORMAP_SAMPLES
    for name in (base_name, f"{base_name}_r")
}


def require_colormap(cmap: object) -> Colormap:
    """Return the colormap that `cmap` is or names, or omit the current call."""
    if isinstance(cmap, Colormap):
        return cmap
    if not isinstance(name := "viridis" if cmap is None else cmap, str) or name not in COLORMAPS:
        raise UnsupportedArgumentError(f"cmap={cmap!r}")
    return COLORMAPS[name]


@check_arguments()
def get_cmap(name: object = None) -> Colormap:
    return require_colormap(name)


class ColorScale:
    """Maps `values` linearly onto the colormap `cmap`, from `vmin` to `vmax`."""

    def __init__(self, values: Array, cmap: object, vmin: float | None, vmax: float | None) -> None:
        self.colormap = require_colormap(cmap)
        is_finite = np.isfinite(values)
        finite = values[is_finite] if is_finite.any() else np.zeros(1)
        self.vmin = float(finite.min() if vmin is None else vmin)
        self.vmax = float(finite.max() if vmax is None else vmax)
        if self.vmin > self.vmax:
            raise UnsupportedArgumentError(f"vmin={self.vmin:g} above vmax={self.vmax:g}")
        fractions = (values - self.vmin) / (self.vmax - self.vmin or np.inf)
        self.rgba: Array = self.colormap(np.where(is_finite, fractions, np.nan))
