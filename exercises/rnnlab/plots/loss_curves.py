"""The plot of training runs' losses."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING

from rnnlab.plots.style import COLOURS, GREY, axes
from rnnlab.training.loop import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def losses(
    runs: Mapping[str, Run | Sequence[Run]],
    baselines: Mapping[str, float] | None = None,
    ax: "Axes | None" = None,
    **properties: object,
) -> "Axes":
    """Plot each run's validation loss, or its training loss if it has none, against updates.

    A label in `runs` may have several runs, one for each seed, which share a colour. `baselines`
    are horizontal lines. `properties` are set on `ax`, which is a new one by default.
    """
    ax = ax or axes()
    ax.set(**({"xlabel": "updates", "ylabel": "loss"} | properties))
    for label, group in runs.items():
        color = COLOURS.get(label)
        for run in [group] if isinstance(group, Run) else group:
            curve = run.validation or dict(enumerate(run.losses))
            (line,) = ax.plot(list(curve), list(curve.values()), color=color, label=label)
            color, label = str(line.get_color()), "_nolegend_"
    for (label, loss), linestyle in zip((baselines or {}).items(), cycle(["--", ":", "-."])):
        ax.axhline(loss, color=GREY, linestyle=linestyle, linewidth=1.2, label=label)
    ax.legend()
    return ax
