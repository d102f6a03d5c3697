"""The task declarations (function, points and case generator), in a module for each exercise."""

import pkgutil

from rnnref.tasks.spec import TASKS, CaseSampler, TaskSpec

for _module in pkgutil.iter_modules(__path__):
    pkgutil.resolve_name(f"{__name__}.{_module.name}")  # each declares its own tasks

__all__ = ["TASKS", "CaseSampler", "TaskSpec"]
