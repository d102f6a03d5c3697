"""One axis of a plot: its categories, limits and ticks, and where a value falls on it."""

from collections.abc import Iterable, KeysView, ValuesView

import numpy as np

from rnnlab.errors import RnnlabError
from rnnlab.plots.matplotlib_fallback.unsupported import (
    UnsupportedArgumentError,
    report_unsupported,
    require_choice,
)
from rnnlab.types import Array

_MARGIN = 0.05
_MAX_MAGNITUDE = 1e307  # so that the length of an axis does not overflow
_LOG_OF_NON_POSITIVE = -1000  # as in matplotlib, so that a line to 0 leaves through the bottom


def to_array(values: object) -> Array:
    """Return a copy of `values` as floats or strings. Masked entries and None become NaN."""
    try:
        array: Array = np.ma.array(
            list(values) if isinstance(values, KeysView | ValuesView) else values
        )
        if array.dtype.kind == "U":
            return np.array(array)
        if array.dtype.kind in "biufO":
            return np.array(np.ma.filled(array.astype(float), np.nan))
    except RnnlabError:
        raise
    except (TypeError, ValueError):
        raise UnsupportedArgumentError("data that is not an array of numbers") from None
    raise UnsupportedArgumentError(f"data of type {array.dtype}")


def to_floats(values: object) -> Array:
    """Apply `to_array`, and omit the current call if `values` holds strings."""
    if (array := to_array(values)).dtype.kind == "U":
        raise UnsupportedArgumentError("strings in place of numbers")
    return array


class Scale:
    """Axes that share an axis hold the same `Scale`."""

    def __init__(self) -> None:
        self.is_log = False
        self.is_inverted = False
        self.categories: dict[str, int] = {}
        self.fixed_limits: tuple[float, float] | None = None
        self.ticks: Array | None = None
        self.tick_labels: list[str] | None = None
        self._data: list[Array] = []
        self._sticky_edges: list[float] = []  # which no margin crosses, such as a bar's base
        self._view: tuple[float, float] | None = None  # holds until more data arrives

    def convert(self, values: object) -> Array:
        """Return `values` as floats. Strings are categories, numbered in order of appearance."""
        array = to_array(values)
        if array.dtype.kind != "U":
            return array
        indices = [
            self.categories.setdefault(str(name), len(self.categories)) for name in array.flat
        ]
        return np.array(indices, float).reshape(array.shape)

    def add_data(self, values: Array, sticky_edges: Iterable[float] = ()) -> None:
        """Include `values` in autoscaling. No margin crosses one of `sticky_edges`."""
        self._data.append(values[np.isfinite(values)])
        self._sticky_edges.extend(sticky_edges)
        self._view = None

    def set_view(self, start: float, end: float) -> None:
        """Set the limits without turning autoscaling off."""
        self._view, self.is_inverted = (start, end), start > end
        if self.fixed_limits:
            self.fixed_limits = self._view

    def set_limits(self, start: object, end: object) -> tuple[float, float]:
        """Fix the limits and return them. A `start` or `end` of None keeps its value."""
        limits = list(self.get_limits())
        for index, limit in enumerate((start, end)):
            if limit is not None:
                value = self.convert(limit)
                if value.size != 1 or not np.isfinite(value).all():
                    raise RnnlabError(f"An axis limit must be a finite number, not {limit}.")
                if value.item() > 0 or not self.is_log:
                    limits[index] = value.item()
        start, end = self._widen(*limits)
        self.fixed_limits, self.is_inverted = (start, end), start > end
        return start, end

    def set_type(self, name: str) -> None:
        """Make the axis "linear" or "log"."""
        require_choice("value", name, "linear", "log")
        self.is_log = name == "log"

    def set_ticks(self, ticks: object, labels: Iterable[object] | None) -> None:
        """Fix the tick positions and any `labels`, and extend the view to include the ticks."""
        self.ticks, self.tick_labels = self.convert(ticks).ravel(), None
        visible = [*self.get_limits(), *self.ticks[(self.ticks > 0) | (not self.is_log)]]
        self.set_view(*self._orient(min(visible), max(visible)))
        if labels is not None:
            self.set_tick_labels(labels)

    def set_tick_labels(self, labels: Iterable[object]) -> None:
        """Set one of `labels` for each fixed tick or category."""
        texts = [str(label) for label in labels]
        if texts and self.ticks is None and not self.categories:
            # The automatic ticks differ from matplotlib's, so the labels would mark other values.
            raise UnsupportedArgumentError("labels without tick positions")
        if texts and self.ticks is not None and len(texts) != len(self.ticks):
            raise RnnlabError(
                f"There are {len(self.ticks)} tick positions but {len(texts)} labels."
            )
        self.tick_labels = texts

    def get_limits(self) -> tuple[float, float]:
        """Return the fixed limits, or else the range of the data with margins."""
        limits = self.fixed_limits or self._view
        if limits and not (self.is_log and min(limits) <= 0):
            return float(limits[0]), float(limits[1])
        values = np.concatenate([np.empty(0), *self._data])
        values = values[values > 0] if self.is_log else values
        if not values.size:
            return self._orient(*((1, 10) if self.is_log else (0, 1)))
        if np.abs(values).max() > _MAX_MAGNITUDE:
            report_unsupported(f"values beyond {_MAX_MAGNITUDE:g}")
            values = values.clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)
        low, high = self._widen(values.min(), values.max())
        start, end = self._transform(np.array([low, high]))
        ends = np.array([start - _MARGIN * (end - start), end + _MARGIN * (end - start)])
        with np.errstate(over="ignore"):
            start, end = np.nan_to_num(10**ends if self.is_log else ends)
        tolerance = 1e-5 * (high - low)
        edges = [edge for edge in self._sticky_edges if edge > 0 or not self.is_log]
        start = max([start, *(edge for edge in edges if edge <= low + tolerance)])
        end = min([end, *(edge for edge in edges if edge >= high - tolerance)])
        return self._orient(start, end)

    def _orient(self, low: float, high: float) -> tuple[float, float]:
        return (float(high), float(low)) if self.is_inverted else (float(low), float(high))

    def _widen(self, start: float, end: float) -> tuple[float, float]:
        """Return an interval of non-zero length."""
        if abs(end - start) > 1e-13 * max(abs(start), abs(end)):
            return start, end
        if self.is_log:
            return 10 ** (np.ceil(np.log10(start)) - 1), 10 ** (np.floor(np.log10(start)) + 1)
        return start - _MARGIN * (abs(start) or 1), start + _MARGIN * (abs(start) or 1)

    def _transform(self, values: Array) -> Array:
        if not self.is_log:
            return values
        with np.errstate(all="ignore"):
            return np.where(values <= 0, _LOG_OF_NON_POSITIVE, np.log10(values))

    def to_fractions(self, values: object, limits: tuple[float, float]) -> Array:
        """Map `values` to 0 at the start of `limits` and 1 at their end."""
        start, end = self._transform(np.array(limits))
        with np.errstate(all="ignore"):
            return (self._transform(np.asarray(values, float)) - start) / (end - start)

    def compute_ticks(self, max_count: int = 6) -> list[tuple[float, str]]:
        """Return each visible tick's fraction of the axis, and its label."""
        limits, names = self.get_limits(), dict(enumerate(self.categories))
        if self.ticks is not None:
            values = self.ticks
        else:
            values = np.arange(len(names)) if names else self._choose_ticks(limits, max_count)
        labels = [names.get(value, "") for value in values] if names else _format_ticks(values)
        if self.tick_labels is not None:
            labels = self.tick_labels + [""] * len(values)
        ticks = zip(self.to_fractions(values, limits), labels)
        return [(fraction, label) for fraction, label in ticks if -1e-9 < fraction < 1 + 1e-9]

    def _choose_ticks(self, limits: tuple[float, float], max_count: int) -> Array:
        low, high = np.sort(self._transform(np.array(limits)))
        if self.is_log and high - low > 2:
            return 10 ** np.arange(np.ceil(low), high + 1e-9, np.ceil((high - low) / max_count))
        if self.is_log and high - low > 0.7:
            return np.outer(10 ** np.arange(np.floor(low), high), [1, 2, 5]).ravel()
        low, high = sorted(limits)
        min_step = high / max_count - low / max_count
        steps = 10 ** np.floor(np.log10(min_step)) * np.array([1, 2, 5, 10])
        step = steps[steps >= min_step * 0.9999][0]
        return step * np.arange(np.ceil(low / step), np.floor(high / step + 1e-9) + 1) + 0.0


def _format_ticks(values: Array) -> list[str]:
    """Use at least six significant digits, and enough to distinguish `values`."""
    for digits in range(6, 17):
        labels = [f"{value:.{digits}g}" for value in values]
        if len(set(labels)) == len(set(values)):
            break
    return labels
