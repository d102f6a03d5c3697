"""The fallback's `rcParams`."""

from collections.abc import Iterable
from typing import Any

from rnnlab.plots.matplotlib_fallback.unsupported import (
    PartialObject,
    check_arguments,
    report_unsupported,
)

TABLEAU_COLORS = {
    "blue": "#1f77b4", "orange": "#ff7f0e", "green": "#2ca02c", "red": "#d62728",
    "purple": "#9467bd", "brown": "#8c564b", "pink": "#e377c2", "gray": "#7f7f7f",
    "olive": "#bcbd22", "cyan": "#17becf",
}  # fmt: skip
_LAYOUT_SUFFIXES = ("size", ".dpi", "layout.use", ".autolayout", ".frameon")


class Cycler(PartialObject):
    """A property cycle of `colors` only."""

    def __init__(self, colors: Iterable[object]) -> None:
        self.colors = list(colors)

    def by_key(self) -> dict[str, list[object]]:
        return {"color": list(self.colors)}


@check_arguments()
def cycler(*, color: Iterable[object]) -> Cycler:
    return Cycler(color)


DEFAULTS = {
    "axes.prop_cycle": Cycler(TABLEAU_COLORS.values()),
    "axes.spines.right": True,
    "axes.spines.top": True,
    "figure.figsize": (6.4, 4.8),
    "lines.linewidth": 1.5,
    "lines.markersize": 6.0,
}


class RcParams(PartialObject):
    """Accepts the keys of DEFAULTS and layout settings, and reports any other as unsupported."""

    def __init__(self) -> None:
        self._name, self._values = "rcParams", dict(DEFAULTS)

    def __getitem__(self, key: str) -> Any:
        return self._values[key] if key in self._values else getattr(self, key)

    def __setitem__(self, key: str, value: object) -> None:
        is_valid = key != "axes.prop_cycle" or isinstance(value, Cycler)
        if is_valid and (key in DEFAULTS or key.endswith(_LAYOUT_SUFFIXES)):
            self._values[key] = value
        else:
            report_unsupported(f"rcParams[{key!r}]")

    def update(self, values: Any = (), **named_values: object) -> None:
        for key, value in dict(values, **named_values).items():
            self[key] = value


rc_params = RcParams()
