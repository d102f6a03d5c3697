"""Convert equivalent representations of a task's outputs to the one that the reference returns."""

from functools import wraps

import numpy as np

from rnnlab.checks.execution import CallOutcome, TaskFunction, call_function
from rnnlab.checks.task_cases import Case, Task
from rnnlab.pytree import Tree, flatten_tree, rebuild_sequence
from rnnlab.types import Array

LOG_ZERO_THRESHOLD = -1e29  # the CTC tasks represent ln 0 as -1e30


def normalize_outcome(task: Task, case: Case, outcome: CallOutcome) -> CallOutcome:
    """Return `outcome` with the same values in the representation of `case.expected`."""
    templates = task.name_outputs(case.expected)
    return outcome._replace(result=_convert_result(task, outcome.result, templates))


def wrap_answer(task: Task, function: TaskFunction) -> TaskFunction:
    """Wrap `function` to return arrays where it passes the check with lists, so callers can index.

    A function that needs no conversion on the public cases is returned itself.
    """
    templates: dict[str, Tree] = {}
    for case in task.cases:
        result = call_function(function, case.args).result
        if task.has_all_outputs(result):
            actual = task.name_outputs(result)
            for name, expected in task.name_outputs(case.expected).items():
                if _get_dtypes(_convert_tree(actual[name], expected)) != _get_dtypes(actual[name]):
                    templates.setdefault(name, expected)

    @wraps(function)
    def call_and_convert(*args: object, **kwargs: object) -> Tree:
        return _convert_result(task, function(*args, **kwargs), templates)

    return call_and_convert if templates else function


def _get_dtypes(tree: Tree) -> dict[str, object]:
    return {path: getattr(leaf, "dtype", None) for path, leaf in flatten_tree({"": tree}).items()}


def _convert_result(task: Task, result: Tree, templates: dict[str, Tree]) -> Tree:
    if not task.has_all_outputs(result):
        return result
    outputs = [
        _convert_tree(output, templates.get(name))
        for name, output in task.name_outputs(result).items()
    ]
    return tuple(outputs) if len(outputs) > 1 else outputs[0]


def _convert_tree(actual: Tree, template: Tree) -> Tree:
    """Convert each part of `actual` for which `template` has an array.

    Outside the cases, sizes and keys differ from the template's, so its last child applies to
    any further index or key.
    """
    if isinstance(template, np.ndarray):
        return _convert_array(actual, template) if template.ndim else actual
    if isinstance(template, dict) and template and isinstance(actual, dict):
        default = list(template.values())[-1]
        return {key: _convert_tree(actual[key], template.get(key, default)) for key in actual}
    if isinstance(template, tuple | list) and template and isinstance(actual, tuple | list):
        templates = [*template, *[template[-1]] * len(actual)]
        return rebuild_sequence(actual, list(map(_convert_tree, actual, templates)))
    return actual


def _convert_array(actual: Tree, template: Array) -> Tree:
    # A tuple of arrays is a state or several outputs, and stacking it would obscure that error.
    if not isinstance(actual, np.ndarray | list | tuple) or (
        isinstance(actual, tuple) and any(getattr(item, "ndim", 0) for item in actual)
    ):
        return actual
    try:
        array = np.asarray(actual)
    except ValueError:  # ragged
        return actual
    if array.dtype.kind not in "biuf":
        return actual
    if not array.size:  # np.array([]) is float64, whatever it was meant to hold
        return array.astype(template.dtype)
    if array.shape == template.shape and template.min() < LOG_ZERO_THRESHOLD:
        is_log_zero = (array < LOG_ZERO_THRESHOLD) & (template < LOG_ZERO_THRESHOLD)
        return np.where(is_log_zero, template, array) if is_log_zero.any() else array
    return array
