"""Grids of relative errors, in the colours of the checks' own tables."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from rnnlab.gradient_check import TOLERANCE
from rnnlab.plots import INK

Rows = Mapping[str, Sequence[float]]
_PASS_FAIL_COLORS = ListedColormap(["#dcecf7", "#b84a00"])


def _plot_grid(ax: Axes, rows: Rows, columns: Sequence[str]) -> None:
    """Show a tick for a pass and the error for a failure, so colour is never the only cue."""
    errors = np.array(list(rows.values()))
    is_failure = errors > TOLERANCE
    ax.pcolormesh(
        is_failure, cmap=_PASS_FAIL_COLORS, vmin=0, vmax=1, edgecolor="white", linewidth=2
    )
    for (row, column), error in np.ndenumerate(errors):
        text, color = (f"{error:.2f}", "white") if is_failure[row, column] else ("✓", INK)
        ax.text(column + 0.5, row + 0.5, text, color=color, ha="center", va="center")
    ax.set_xticks(np.arange(len(columns)) + 0.5, columns)
    ax.set_yticks(np.arange(len(rows)) + 0.5, list(rows))
    ax.invert_yaxis()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)


def _plot_step_grid(ax: Axes, rows: Rows, title: str) -> None:
    _plot_grid(ax, rows, [str(t + 1) for t in range(len(next(iter(rows.values()))))])
    ax.set(title=title, xlabel="step (computed from right to left)")


def plot_errors_by_step(maps: Mapping[str, Rows]) -> None:
    """Plot the errors in `maps` by block and step, with a panel for each program."""
    axes = plt.subplots(1, len(maps), figsize=(7, 2.2))[1]
    for ax, (name, rows) in zip(axes, maps.items()):
        _plot_step_grid(ax, rows, name)
    plt.show()


def plot_error_fingerprint(
    figure: Figure, title: str, by_size: Mapping[str, Mapping[str, float]], steps: Rows
) -> None:
    """Plot one program's errors: `by_size` for each tensor, and `steps` for each block."""
    figure.suptitle(title, fontweight="bold")
    left, right = figure.subplots(1, 2)
    tensors = next(iter(by_size.values()))
    rows = {name: [errors[name] for errors in by_size.values()] for name in tensors}
    _plot_grid(left, rows, list(by_size))
    left.set(title="Each gradient", xlabel="size of the test")
    _plot_step_grid(right, steps, "The full test, split")
