"""A correct answer to every task, written unlike the reference, under the task's own name."""

import importlib
import pkgutil

from rnnref.tasks import TASKS

ALTERNATIVES = {
    name: function
    for module in pkgutil.iter_modules(__path__)
    for name, function in vars(importlib.import_module(f"{__name__}.{module.name}")).items()
    if name in TASKS
}
