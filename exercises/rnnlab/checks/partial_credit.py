"""The points for a task's outcomes, by the rule that the notebook and the autograder share.

Each output of a task is worth an equal share of its points, and earns that share if it is correct
in every case. A call that raises an exception or modifies an input has no correct output.
"""

import math

import numpy as np

from rnnlab.checks.comparison import Mismatch, MismatchKind, find_mismatch, is_within_tolerance
from rnnlab.checks.execution import CallOutcome, TaskFunction, call_function
from rnnlab.checks.output_conversion import normalize_outcome
from rnnlab.checks.task_cases import Case, Task
from rnnlab.pytree import Tree


def run_cases(task: Task, function: TaskFunction) -> list[CallOutcome]:
    """Call `function` on each case of `task`, and return the normalized outcomes."""
    return [
        normalize_outcome(task, case, call_function(function, case.args)) for case in task.cases
    ]


def find_output_mismatch(name: str, actual: Tree, expected: Tree) -> Mismatch | None:
    """Return why the output `name` cannot be compared with `expected`, or None if it can.

    An expected output is float32 only where the task promises to keep the dtype of its input.
    """
    mismatch = find_mismatch(name, actual, expected)
    if not mismatch and getattr(expected, "dtype", None) == np.float32 != actual.dtype:
        return Mismatch(MismatchKind.NOT_FLOAT32, name, actual, expected)
    return mismatch


def find_correct_in_case(task: Task, case: Case, outcome: CallOutcome) -> set[str]:
    """Return the names of the outputs that `outcome` has correct for `case`."""
    if outcome.failure or not task.has_all_outputs(outcome.result):
        return set()
    correct_outputs = _compare_outputs(task, case, outcome.result)
    if len(correct_outputs) == len(task.output_names):  # the common path needs no conversion
        return correct_outputs
    return _compare_outputs(task, case, normalize_outcome(task, case, outcome).result)


def find_correct_outputs(task: Task, outcomes: list[CallOutcome]) -> set[str]:
    """Return the names of the outputs that are correct in all `outcomes`, one for each case."""
    pairs = zip(task.cases, outcomes, strict=True)
    return set.intersection(*(find_correct_in_case(task, *pair) for pair in pairs))


def passes_all_cases(task: Task, function: TaskFunction) -> bool:
    """Return whether `function` earns full points for `task`. Stops at the first failing case."""
    return all(
        find_correct_in_case(task, case, call_function(function, case.args)) == {*task.output_names}
        for case in task.cases
    )


def compute_points(task: Task, correct_outputs: set[str], max_points: float) -> float:
    """Return the share of `max_points` for `correct_outputs`.

    It is rounded down to hundredths, so that only a fully correct answer earns `max_points`.
    """
    if len(correct_outputs) == len(task.output_names):
        return float(max_points)
    hundredths = 100 * max_points * len(correct_outputs) / len(task.output_names)
    return math.floor(round(hundredths, 6)) / 100


def format_partial_credit(task: Task, correct_outputs: set[str]) -> str:
    """Return a suffix for the points that names `correct_outputs`; empty for all or none."""
    if not 0 < len(correct_outputs) < (output_count := len(task.output_names)):
        return ""
    names = " and ".join(name for name in task.output_names if name in correct_outputs)
    return f" (for {names}, right in every case; each of the {output_count} outputs has a share)"


def _compare_outputs(task: Task, case: Case, result: Tree) -> set[str]:
    actual = task.name_outputs(result)
    return {
        name
        for name, expected in task.name_outputs(case.expected).items()
        if not find_output_mismatch(name, actual[name], expected)
        and is_within_tolerance(actual[name], expected)
    }
