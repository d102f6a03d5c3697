"""The experiments that take too long for the book's build.

`rnncourse reproduce NAME` runs one and writes book/results/NAME.json. That file stores the names of
the experiment, its arms, its settings (the trial's parameters) and its metrics, so renaming any of
them means running the experiment again.
"""

import pkgutil

from studies.experiments.registry import EXPERIMENTS, Experiment

for _module in pkgutil.iter_modules(__path__):
    pkgutil.resolve_name(f"{__name__}.{_module.name}")  # each registers its own experiments

__all__ = ["EXPERIMENTS", "Experiment"]
