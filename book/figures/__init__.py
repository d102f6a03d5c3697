"""The book's figures, in a subpackage for each chapter, and the calls that all pages share."""

import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from IPython import get_ipython
from IPython.core.pylabtools import print_figure
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from myst_nb import glue
from PIL import Image

from rnnlab.plots import use_style
from rnnlab.training import progress

Runs = Mapping[str, Sequence[Mapping[str, Any]]]  # a result file's metrics, by arm and seed


def configure_page() -> None:
    """Set the plot style and NumPy's print options, and turn the progress line off."""
    use_style()
    progress.ENABLED = False
    np.set_printoptions(precision=4, suppress=True, legacy="1.25")
    if shell := get_ipython():
        plt.close(plt.figure())  # the first figure installs the formatter that ours replaces
        shell.display_formatter.formatters["image/png"].for_type(Figure, encode_small_png)


def encode_small_png(figure: Figure) -> bytes:
    """Return `figure` in 256 colours, which looks the same at about a third of the size."""
    image, file = Image.open(io.BytesIO(print_figure(figure))), io.BytesIO()
    quantized = image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    quantized.save(file, "png", dpi=image.info["dpi"])
    return file.getvalue()


def load_results(name: str) -> dict[str, Any]:
    """Return the settings, seeds and runs that `rnncourse reproduce` stored for `name`."""
    path = Path(__file__).parents[1] / "results" / f"{name}.json"
    return json.loads(path.read_text(encoding="utf-8"))


def record_values(**values: Any) -> None:
    """Store `values` from this run for {glue:text} in the prose and for the tests of its claims."""
    for name, value in values.items():
        glue(name, np.asarray(value).tolist(), display=False)
