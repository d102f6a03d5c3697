"""Record the values that fault localization compares an answer's with, and strip their labels."""

import ast
import inspect
import sys

import numpy as np

from rnnlab.checks.fault_localization.instrumentation import InstrumentedAnswer
from rnnlab.checks.fault_localization.reference_values import (
    Entry,
    ReferenceValues,
    list_leaves,
    list_views,
    pack_arrays,
)
from rnnlab.checks.fault_localization.tracing import Recording, Tracer
from rnnlab.checks.task_cases import Task
from rnnlab.types import Array
from rnnref.tasks import TASKS

MAX_CASE_ELEMENTS = 12_000  # a case with more intermediate elements ships none of them
_COMPUTING_NODES = ast.BinOp, ast.UnaryOp, ast.Call, ast.Compare, ast.Subscript, ast.IfExp


def record_intermediates(task: Task) -> list[Entry]:
    """Return the value of each subexpression of the reference in the cases of `task`.

    No entry is a view of another, of an input or of an output. They are sorted by their numbers, so
    that their order says nothing about the code.
    """
    function = TASKS[task.name].function
    source = inspect.getsource(sys.modules[function.__module__])
    source = source.replace("np.empty", "np.zeros")  # uninitialised memory differs between runs
    answer = InstrumentedAnswer(task.name, source, function.__globals__)
    tracer = Tracer(answer, task)
    sites = [
        site for site in answer.sites if isinstance(site.node, _COMPUTING_NODES) or site.is_root
    ]
    recordings = [Recording(tracer, index, sites, {}) for index in range(len(task.cases))]
    entries = [[pack_arrays(item.values.get(site)) for item in recordings] for site in sites]

    given, kept = ReferenceValues(task, []).entries, list[Entry]()
    for entry in sorted(entries, key=_get_sort_key, reverse=True):
        if not any(_is_view(entry, other) for other in given + kept):
            kept.append(entry)
    sizes = [sum(leaf.size for leaf in list_leaves(arrays)) for arrays in zip(*kept)]
    return [
        [array if size <= MAX_CASE_ELEMENTS else None for array, size in zip(entry, sizes)]
        for entry in kept
    ]


def _get_sort_key(entry: Entry) -> tuple[int, str]:
    arrays = list_leaves(entry)
    projection = sum(np.cos(np.arange(a.size)) @ np.arctan(a.ravel().astype(float)) for a in arrays)
    return sum(array.size for array in arrays), f"{projection + 10:.4f}"


def _is_view(entry: Entry, other: Entry) -> bool:
    """Return whether one view of `other` gives `entry` in every case."""
    pairs = [(a, source) for a, source in zip(entry, other) if a is not None and source is not None]
    if not pairs or len(pairs) < len(list_leaves(entry)):
        return not list_leaves(entry)
    return any(
        all(
            view in list_views(source.shape, array.shape) and _is_close(array, view.apply(source))
            for array, source in pairs
        )
        for view in list_views(pairs[0][1].shape, pairs[0][0].shape)
    )


def _is_close(first: Array, second: Array) -> bool:
    is_same_kind = (first.dtype.kind == "f") == (second.dtype.kind == "f")
    return is_same_kind and np.allclose(first.ravel(), second.ravel(), 1e-9, 0, equal_nan=True)
