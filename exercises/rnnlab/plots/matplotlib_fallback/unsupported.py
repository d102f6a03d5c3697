"""The handling of calls and arguments that the fallback does not implement.

Each is reported under the cell, which continues. Only code that needs the value of one is stopped.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NoReturn

from rnnlab import browser
from rnnlab.errors import RnnlabError
from rnnlab.types import Function

_ALIASES = {"c": "color", "ls": "linestyle", "lw": "linewidth", "ms": "markersize"}
# These move or size text and margins. The caption of every figure says that its layout differs.
_LAYOUT_KEYWORDS = {
    "bbox_to_anchor", "constrained_layout", "dpi", "fontsize", "fontweight", "fraction",
    "frameon", "labelpad", "layout", "loc", "ncol", "ncols", "pad", "shrink", "tight_layout",
}  # fmt: skip
# These move no data, so the call is drawn without them. Any other keyword omits the whole call.
_COSMETIC_KEYWORDS = {
    "alpha", "capsize", "color", "ec", "ecolor", "edgecolor", "edgecolors", "facecolor", "fontdict",
    "ha", "hatch", "height_ratios", "interpolation", "linestyle", "linewidth", "linewidths",
    "markeredgecolor", "markerfacecolor", "markevery", "mec", "mfc", "rotation", "shadow", "title",
    "clip_on", "va", "width_ratios", "xerr", "yerr", "zorder",
}  # fmt: skip

_pending_names: dict[str, None] = {}  # an ordered set


class UnsupportedArgumentError(Exception):
    """Its message describes an argument, such as "marker='p'", for which the call is omitted."""


def report_unsupported(name: str) -> None:
    """Add `name` to the message that is printed when the current cell ends."""
    _pending_names[name] = None
    browser.defer_until_cell_end(_print_pending_names)


def _print_pending_names() -> None:
    print(f"Not supported in the browser, so left out: {', '.join(_pending_names)}.")
    _pending_names.clear()


class PartialObject:
    """A matplotlib object whose unimplemented attributes are placeholders.

    A subclass has the name of the matplotlib class that it replaces, which messages show.
    """

    _name: str

    def __init_subclass__(cls) -> None:
        cls._name = cls.__name__

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # probes by IPython, NumPy and the import system
            raise AttributeError(name)
        return Placeholder(f"{self._name}.{name}")

    def __repr__(self) -> str:
        return f"<{self._name}>"


class Placeholder(PartialObject):
    """An unsupported attribute or result. Calling it is reported; reading its value raises."""

    def __init__(self, name: str, is_reported: bool = False) -> None:
        self._name, self._is_reported = name, is_reported

    def __getattr__(self, name: str) -> Any:
        attribute = super().__getattr__(name)
        return self if self._is_reported else attribute

    def __call__(self, *_: object, **__: object) -> "Placeholder":
        return self if self._is_reported else omit_call(f"{self._name}()")

    def __getitem__(self, key: object) -> "Placeholder":
        return self

    def __setitem__(self, key: object, value: object) -> None:
        report_unsupported(self._name)

    def __enter__(self) -> "Placeholder":
        return self

    def __exit__(self, *_: object) -> None:
        pass

    def _ipython_display_(self) -> None:
        if not self._is_reported:
            report_unsupported(self._name)

    def _raise_no_value(self, *_: object, **__: object) -> NoReturn:
        raise RnnlabError(f"{self._name} is not supported in the browser, so it has no value.")

    __iter__ = __len__ = __bool__ = __float__ = __index__ = __array__ = __neg__ = _raise_no_value
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _raise_no_value
    __truediv__ = __rtruediv__ = __lt__ = __le__ = __gt__ = __ge__ = __format__ = _raise_no_value


def omit_call(description: str) -> Placeholder:
    """Report the call `description` as unsupported, and return a placeholder for its result."""
    report_unsupported(description)
    return Placeholder(description, is_reported=True)


def check_arguments(*keywords: str) -> Callable[[Function], Function]:
    """Decorate a call that implements its named parameters, and `keywords` in its `**kwargs`."""

    def decorate(function: Function) -> Function:
        signature, name = inspect.signature(function), function.__name__
        supported = {*keywords, *signature.parameters}

        @wraps(function, updated=())  # `function` may be a class, whose methods must not be copied
        def call(*args: object, **kwargs: object) -> object:
            accepted = {}
            for keyword, value in kwargs.items():
                full_name = keyword if keyword in supported else _ALIASES.get(keyword, keyword)
                if full_name in supported:
                    accepted[full_name] = value
                elif full_name in _COSMETIC_KEYWORDS:
                    report_unsupported(f"the argument {keyword} of {name}()")
                elif full_name not in _LAYOUT_KEYWORDS:
                    return omit_call(f"{name}({keyword}=...)")
            try:
                signature.bind(*args, **accepted)
            except TypeError as error:
                return omit_call(f"{name}({error})")
            try:
                return function(*args, **accepted)
            except UnsupportedArgumentError as error:
                return omit_call(f"{name}({error})")

        return call

    return decorate


def require_choice(name: str, value: object, *choices: object) -> None:
    """Omit the current call unless the argument `name` is one of `choices`."""
    if not isinstance(value, str | int | float | None) or value not in choices:
        raise UnsupportedArgumentError(f"{name}={value!r:.40}")


def ignore_layout_call(*_: object, **__: object) -> None:
    """Accept a call such as `tight_layout`, which changes nothing but matplotlib's own layout."""
