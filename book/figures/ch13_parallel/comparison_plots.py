"""Losses, time and memory of the four architectures, over seeds."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from figures import Runs
from rnnlab.plots import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY

STYLES: dict[str, dict[str, Any]] = {
    "Kneser-Ney": {"color": GREY, "linestyle": "--"},
    "LSTM": {"color": BLUE, "marker": "o"},
    "LSTM in blocks": {"color": SKY, "marker": "v"},
    "minGRU in blocks": {"color": GREEN, "marker": "s"},
    "Transformer": {"color": PURPLE, "marker": "D"},
}


def plot_seed_range(ax: Axes, positions: Any, rows: Any, label: str, **style: Any) -> None:
    """Plot the median of `rows` at `positions`, in a band from their minimum to their maximum."""
    ax.plot(positions, np.median(rows, axis=0), label=label, markersize=4, **style)
    low, high = np.min(rows, axis=0), np.max(rows, axis=0)
    ax.fill_between(positions, low, high, color=style["color"], alpha=0.2, linewidth=0)


def _set_length_axis(ax: Axes, lengths: Sequence[int], **settings: Any) -> None:
    ax.set(xscale="log", **settings)
    ax.set_xticks(lengths[::2], map(str, lengths[::2]))
    ax.set_xticks([], minor=True)


def add_legend(figure: Figure, columns: int) -> None:
    """Put the first axes' legend above `figure`, in that many `columns`."""
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=columns, fontsize=10)


def plot_costs(
    result: dict[str, Any], panels: Mapping[str, tuple[str, float]], xlabel: str
) -> None:
    """Plot a panel of `result` for each metric in `panels`, which has its label and unit factor."""
    figure, axes = plt.subplots(1, len(panels), figsize=(7, 3.3))
    lengths = result["settings"]["lengths"]
    for ax, (metric, (label, factor)) in zip(axes, panels.items()):
        for name, runs in result["runs"].items():
            rows = factor * np.array([run[metric] for run in runs])
            plot_seed_range(ax, lengths, rows, name, **STYLES[name])
        _set_length_axis(ax, lengths, xlabel=xlabel, ylabel=label, yscale="log")
    add_legend(figure, 4)
    plt.show()


def plot_scan_times(result: dict[str, Any]) -> None:
    """Plot the times of the loop and the scan in `result`, in a panel for each state size."""
    figure, axes = plt.subplots(1, len(result["runs"]), figsize=(7, 3), sharey=True)
    lengths = result["settings"]["lengths"]
    for ax, (width, runs) in zip(axes, result["runs"].items()):
        for name, color, marker in (("loop", BLUE, "o"), ("scan", ORANGE, "s")):
            rows = [1000 * np.array(run[name]) for run in runs]
            plot_seed_range(ax, lengths, rows, name, color=color, marker=marker)
        _set_length_axis(ax, lengths, title=f"$BH$ = {width}", xlabel="$T$", yscale="log")
    axes[0].set(ylabel="milliseconds")
    add_legend(figure, 2)
    plt.show()


def plot_metric(runs: Runs, metric: str, positions: Any, every: int = 1, **settings: Any) -> Axes:
    """Plot `metric` of `runs` at `positions`, with a marker at each `every` points."""
    figure, ax = plt.subplots(figsize=(7, 3.5))
    for name, values in runs.items():
        if metric in values[0]:
            rows = [run[metric] for run in values]
            plot_seed_range(ax, positions, rows, name, markevery=every, **STYLES[name])
    ax.set(**settings)
    add_legend(figure, 3)
    return ax
