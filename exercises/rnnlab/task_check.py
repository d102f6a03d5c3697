"""`rnnlab.check`, which the test cell of every task calls."""

import os
from contextlib import suppress
from textwrap import indent
from typing import Any

from rnnlab import gradient_check
from rnnlab.answer_store import store
from rnnlab.checks import comparison, error_table, execution, partial_credit, stored_formats
from rnnlab.checks.diagnosis import CheckStatus, diagnose_outcomes
from rnnlab.checks.fault_localization.findings import Finding, render_source
from rnnlab.checks.task_cases import GradientCheckSpec, Task, load_task
from rnnlab.errors import RnnlabError
from rnnlab.pytree import Tree, flatten_tree


def check(name: str, namespace: dict[str, Any], worth: float | None = None) -> float:
    """Check the function `name` in `namespace`, print the diagnosis, and return the points earned.

    Call it as `check("affine", globals())`. `worth` overrides the task's maximum points. The result
    is a built-in float, because nbgrader reads a test cell's last value as its score, and gives
    full points for a value that it cannot parse.
    """
    task, function = load_task(name), namespace.get(name)
    max_points = task.points if worth is None else worth
    if not callable(function):
        print(f"✗ {name} is not defined. Run the cell above, and fix any error that it shows.")
        print(stored_formats.format_points_line(0, max_points))
        return 0.0
    outcomes = partial_credit.run_cases(task, function)
    diagnosis = diagnose_outcomes(task, outcomes)
    is_passed = diagnosis.status is CheckStatus.PASSED
    source, findings = "", list[Finding]()
    # Where this output is a score, the search must not use up a time limit.
    if diagnosis.status is CheckStatus.FAILED and "NBGRADER_EXECUTION" not in os.environ:
        with suppress(Exception):  # nor may a bug in the search cost the points
            source, findings = find_faulty_lines(task, namespace, outcomes)
    print(diagnosis.format_message(source, findings))
    if "get_ipython" in namespace and (findings or diagnosis.error_table):
        from IPython.display import HTML, display

        if findings:
            display(HTML(render_source(source, findings)))
        if diagnosis.error_table:
            display(HTML(error_table.render_error_table(diagnosis.error_table)))
    store.record_check_result(name, function if is_passed else None)
    if task.gradient_check and (is_passed or _has_incorrect_values(task, outcomes[0])):
        report = _check_gradients(task, task.gradient_check, outcomes[0].result, is_passed)
        print(indent(report, "  "))
    if is_passed and (message := store.save_answer(name, namespace)):
        print(indent(message, "  "))
    points = partial_credit.compute_points(task, diagnosis.correct_outputs, max_points)
    suffix = partial_credit.format_partial_credit(task, diagnosis.correct_outputs)
    print(stored_formats.format_points_line(points, max_points) + suffix)
    return points


def find_faulty_lines(
    task: Task, namespace: dict[str, Any], outcomes: list[execution.CallOutcome]
) -> tuple[str, list[Finding]]:
    """Return the cell that defines the answer, and its faulty lines."""
    # Imported here, so that a correct answer does not pay for it.
    from rnnlab.checks.fault_localization import cell_source, locator, reference_values

    source = cell_source.find_cell_source(task.name, namespace)
    intermediates = reference_values.load_intermediates(task.name)
    answer_globals = getattr(namespace[task.name], "__globals__", namespace)
    return source, locator.locate_faults(task, intermediates, source, answer_globals, outcomes)


def _has_incorrect_values(task: Task, outcome: execution.CallOutcome) -> bool:
    """Return whether the first case's `outcome` is well-formed but incorrect.

    After any other failure, a numerical check of that case is impossible or misleading.
    """
    case = task.cases[0]
    return not comparison.find_mismatch("", outcome.result, case.expected) and (
        partial_credit.find_correct_in_case(task, case, outcome) != set(task.output_names)
    )


def _check_gradients(task: Task, spec: GradientCheckSpec, result: Tree, is_passed: bool) -> str:
    """Compare the gradients in `result` with central differences, and return the report.

    It never affects the score. The student's forward function is called only once it has passed its
    own check, so that its bugs, such as an infinite loop, cost nothing here.
    """
    gradients = {
        spec.input_paths[path]: gradient
        for path, gradient in flatten_tree(task.name_outputs(result)).items()
        if path in spec.input_paths
    }
    is_own_forward = spec.forward_task == task.name
    note = "" if is_own_forward else " (yours is used once it has passed its check)"
    derivatives, source = spec.derivatives, f"a correct {spec.forward_task}{note}"
    if (is_passed or not is_own_forward) and (forward := store.find_answer(spec.forward_task)):
        with suppress(RnnlabError), execution.capture_output():
            derivatives = gradient_check.measure_derivatives(
                lambda **inputs: forward(*inputs.values()),
                spec.inputs,
                list(gradients),
                spec.upstream,
            )
            source = f"your own {spec.forward_task}"
    report = gradient_check.compare_derivatives(derivatives, gradients)
    return (
        f"Numerical check of case 1, along {gradient_check.DIRECTION_COUNT} random directions, "
        f"against {source}:\n{indent(repr(report), '  ')}"
    )
