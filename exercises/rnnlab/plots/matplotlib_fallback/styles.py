"""The style of an artist, from keyword arguments and from format strings such as "r--"."""

import re
from typing import Any

from rnnlab.plots.matplotlib_fallback.colors import parse_color, require_color
from rnnlab.plots.matplotlib_fallback.unsupported import UnsupportedArgumentError, require_choice

# SVG paths around the origin, in units of half the marker's size.
MARKER_PATHS = {
    "o": "M-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0",
    ".": "M-.5 0a.5 .5 0 0 0 1 0a.5 .5 0 0 0-1 0",
    "s": "M-1-1h2v2h-2z",
    "^": "M0-1l1 2h-2z",
    "v": "M0 1l1-2h-2z",
    "<": "M-1 0l2 1v-2z",
    ">": "M1 0l-2 1v-2z",
    "D": "M0-1.4L1.4 0 0 1.4-1.4 0z",
    "d": "M0-1.4L.85 0 0 1.4-.85 0z",
    "*": "M0-1L.59 .81-.95-.31H.95L-.59 .81z",
    "x": "M-1-1l2 2M1-1l-2 2",
    "+": "M-1 0h2M0-1v2",
    "|": "M0-1v2",
    "_": "M-1 0h2",
}
DASH_PATTERNS = {"-": (), "--": (3.7, 1.6), "-.": (6.4, 1.6, 1, 1.6), ":": (1, 1.65)}
LINE_KEYWORDS = (
    "alpha", "color", "drawstyle", "label", "linestyle", "linewidth", "marker", "markersize",
    "zorder", "clip_on",
)  # fmt: skip
# Each group is named for the keyword that its token sets.
_FORMAT_TOKEN_PATTERN = re.compile(
    r"(?P<linestyle>--|-\.|[-:])|(?P<color>[bgrcmykw]|C\d+)|(?P<marker>.)", re.S
)
_NONE_SPELLINGS = dict.fromkeys(("", " ", "none", "None"), "None")
# The accepted values of each keyword, and their normal forms.
_SPELLINGS = {
    "linestyle": {name: name for name in DASH_PATTERNS}
    | {"solid": "-", "dashed": "--", "dashdot": "-.", "dotted": ":"}
    | _NONE_SPELLINGS,
    "marker": {name: name for name in MARKER_PATHS} | _NONE_SPELLINGS,
    "drawstyle": {
        name: name for name in ("default", "steps", "steps-pre", "steps-mid", "steps-post")
    },
}


def parse_format(fmt: str) -> dict[str, str]:
    """Return the keyword arguments that are equivalent to the format string `fmt`."""
    if fmt not in ("0", "1") and parse_color(fmt):
        return {"color": fmt}
    style: dict[str, str] = {}
    for match in _FORMAT_TOKEN_PATTERN.finditer(fmt):
        keyword, token = str(match.lastgroup), match[0]
        if keyword in style or (keyword == "marker" and token not in MARKER_PATHS):
            raise UnsupportedArgumentError(f"format {fmt!r}")
        style[keyword] = token
    return {"linestyle": "None"} | style if "marker" in style else style


def normalize_style(style: dict[str, Any]) -> dict[str, Any]:
    """Validate `style` and give each value one spelling. A value of None means the default."""
    style = {keyword: value for keyword, value in style.items() if value is not None}
    for keyword, value in style.items():
        if keyword == "color":
            style[keyword] = require_color(value)
        elif keyword in _SPELLINGS:
            require_choice(keyword, value, *_SPELLINGS[keyword])
            style[keyword] = _SPELLINGS[keyword][value]
        elif keyword == "label":
            style[keyword] = str(value)
        else:
            try:
                style[keyword] = float(value)
            except (TypeError, ValueError):
                raise UnsupportedArgumentError(f"{keyword}={value!r:.40}") from None
    return style
