"""pyplot's state, with the behaviour of the inline backend, and the fallback's modules.

A function with one of pyplot's names implements a subset of that function.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from rnnlab import browser
from rnnlab.errors import RnnlabError
from rnnlab.plots.matplotlib_fallback import colors, settings
from rnnlab.plots.matplotlib_fallback.axes import Axes
from rnnlab.plots.matplotlib_fallback.figure import AXES_KEYWORDS, Figure, parse_grid_cell
from rnnlab.plots.matplotlib_fallback.unsupported import (
    PartialObject,
    UnsupportedArgumentError,
    check_arguments,
    ignore_layout_call,
    omit_call,
)

_INLINE_BACKEND = "matplotlib_inline.backend_inline"
_AXES_METHODS = (
    "axhline", "axis", "axline", "axvline", "bar", "barh", "cla", "errorbar", "fill_between",
    "grid", "hist", "imshow", "legend", "loglog", "plot", "scatter", "semilogx", "semilogy", "step",
)  # fmt: skip
_AXES_SETTERS = ("title", "xlabel", "ylabel", "xscale", "yscale")

_open_figures: dict[int | str, Figure] = {}  # by number or name, in order of creation
_activation_order: list[Figure] = []  # the current figure is last


@check_arguments()
def figure(num: object = None, figsize: Any = None, *, clear: bool = False) -> Figure:
    if num is None:
        num = 1 + max((key for key in _open_figures if isinstance(key, int)), default=0)
    if isinstance(num, Figure):
        num = next((key for key, other in _open_figures.items() if other is num), num)
    if not isinstance(num, int | str):
        raise UnsupportedArgumentError(f"num={num!r}")
    selected = _open_figures.setdefault(num, Figure(figsize))
    _activation_order.append(selected)
    if clear:
        selected.clear()
    if browser.get_ipython_shell():
        browser.defer_until_cell_end(show)
    return selected


def gcf() -> Figure:
    open_figures = (item for item in reversed(_activation_order) if item in _open_figures.values())
    return next(open_figures, None) or figure()


def gca() -> Axes:
    return gcf().gca()


@check_arguments()
def sca(ax: object) -> None:
    if not isinstance(ax, Axes):
        raise UnsupportedArgumentError(repr(ax))
    figure(ax.figure).current_axes = ax


@check_arguments("sharex", "sharey", "squeeze")
def subplots(
    nrows: int = 1, ncols: int = 1, *, num: object = None, figsize: Any = None, **options: object
) -> tuple[Figure, Any]:
    created = figure(num, figsize)
    return created, created.subplots(nrows, ncols, **options)


@check_arguments("sharex", "sharey", *AXES_KEYWORDS)
def subplot(*args: Any, **options: object) -> Axes:
    current, cell = gcf(), parse_grid_cell(args)
    existing = [axes for axes in current.axes if axes.cell == cell and not options]
    current.current_axes = existing[0] if existing else current.add_subplot(*args, **options)
    return current.gca()


def matshow(A: object, **options: object) -> object:
    return figure().gca().matshow(A, **options)


def colorbar(mappable: object = None, **options: object) -> object:
    if mappable is None:
        artists = [artist for axes in [*gcf().axes, gca()] for artist in axes.artists]
        mappable = next((artist for artist in reversed(artists) if artist.color_scale), None)
    return gcf().colorbar(mappable, **options)


@check_arguments()
def close(fig: object = None) -> None:
    if fig is None and _open_figures:
        fig = gcf()
    for key, other in list(_open_figures.items()):
        if fig in ("all", key, other):
            del _open_figures[key]


@check_arguments()
def show(*, block: object = None) -> None:
    """Display and close every open figure."""
    from IPython.display import display

    figures = list(_open_figures.values())
    _open_figures.clear()
    _activation_order.clear()
    display(*(item for item in figures if item.axes))


def run_matplotlib_magic(line: str) -> None:
    """Accept `%matplotlib inline`, and report any other backend in `line`."""
    if line.partition("#")[0].strip() not in ("", "inline"):
        omit_call(f"%matplotlib {line}")


def run_pylab_magic(line: str) -> None:
    """Reject `%pylab`."""
    raise RnnlabError("%pylab is not supported in the browser: import numpy and matplotlib.pyplot.")


def _call_current(
    get_current: Callable[[], object], method_name: str, /, *args: object, **kwargs: object
) -> object:
    return getattr(get_current(), method_name)(*args, **kwargs)


def _access_limits(axis: str, /, *args: object, **kwargs: object) -> object:
    """Implement `xlim` and `ylim`, which read the limits when they have no arguments."""
    return getattr(gca(), f"{'set' if args or kwargs else 'get'}_{axis}lim")(*args, **kwargs)


def _set_ticks(
    axis: str, /, ticks: object = None, labels: object = None, **kwargs: object
) -> object:
    if ticks is None:
        return omit_call(f"plt.{axis}ticks() without tick positions")
    return getattr(gca(), f"set_{axis}ticks")(ticks, labels, **kwargs)


class ColormapRegistry(PartialObject):
    """`matplotlib.colormaps`."""

    def __getitem__(self, name: str) -> object:
        return colors.get_cmap(name)


def create_modules() -> dict[str, dict[str, object]]:
    """Return the supported attributes of each module, by the module's name."""
    shared: dict[str, object] = {
        "colormaps": ColormapRegistry(),
        "cycler": settings.cycler,
        "get_backend": lambda: f"module://{_INLINE_BACKEND}",
        "rcParams": settings.rc_params,
    }
    create_unmanaged_figure = check_arguments()(Figure)
    functions = (close, colorbar, figure, gca, gcf, matshow, sca, show, subplot, subplots)
    pyplot = {
        **shared,
        **{function.__name__: function for function in functions},
        **{name: partial(_call_current, gca, name) for name in _AXES_METHODS},
        **{name: partial(_call_current, gca, f"set_{name}") for name in _AXES_SETTERS},
        **{name: partial(_call_current, gcf, name) for name in ("clf", "suptitle")},
        **{f"{axis}lim": partial(_access_limits, axis) for axis in "xy"},
        **{f"{axis}ticks": partial(_set_ticks, axis) for axis in "xy"},
        **dict.fromkeys(("minorticks_off", "subplots_adjust", "tight_layout"), ignore_layout_call),
        "Axes": Axes,
        "Figure": create_unmanaged_figure,
        "get_cmap": colors.get_cmap,
    }
    return {
        "matplotlib": shared,
        "matplotlib.axes": {"Axes": Axes},
        "matplotlib.cm": dict(colors.COLORMAPS),
        "matplotlib.figure": {"Figure": create_unmanaged_figure},
        "matplotlib.pyplot": pyplot,
        "matplotlib.rcsetup": {"cycler": settings.cycler},
        # ipywidgets' interact calls this.
        _INLINE_BACKEND: {"flush_figures": browser.run_deferred_actions},
    }
