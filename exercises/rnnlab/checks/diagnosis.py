"""Diagnose a task's outcomes on the public cases, for the notebook and the feedback page.

A catalogued mistake is reported only if its fingerprint matches in every case: the nearest match
would give a wrong cause for every mistake outside the catalogue. The error is localized either way.
"""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from textwrap import indent
from typing import NamedTuple

from rnnlab.checks import (
    comparison,
    output_conversion,
    output_errors,
    partial_credit,
    stored_formats,
)
from rnnlab.checks.error_table import ErrorTable
from rnnlab.checks.execution import CallOutcome, Failure, FailureKind, format_failure
from rnnlab.checks.fault_localization.findings import Finding, format_findings
from rnnlab.checks.fingerprint import compute_fingerprint, is_same_fingerprint
from rnnlab.checks.task_cases import Case, Task


class CheckStatus(Enum):
    """The overall result of a task's cases."""

    PASSED = auto()
    NOT_IMPLEMENTED = auto()  # the first failing case raised NotImplementedError
    FAILED = auto()


class Diagnosis(NamedTuple):
    """What a task's outcomes show. The fields after `mistake_id` are of the first failing case."""

    status: CheckStatus
    correct_outputs: set[str]  # in every case
    heading: str  # this and `details` are for display only
    details: tuple[str, ...] = ()
    mistake_id: str | None = None
    failure: Failure | None = None
    mismatch: comparison.Mismatch | None = None
    location: output_errors.Location | None = None
    error_table: ErrorTable | None = None
    output: str = ""  # what the function printed
    hints: Mapping[str, str] = {}  # of all the task's mistakes, by id

    @property
    def message(self) -> str:
        """The text for the student, without any findings."""
        return self.format_message()

    def format_message(self, source: str = "", findings: Sequence[Finding] = ()) -> str:
        """Return the text for the student, with any `findings` in the cell `source` first."""
        is_named = any(finding.mistake_id == self.mistake_id for finding in findings)
        paragraphs = format_findings(source, findings, self.hints)
        hints = [self.hints[self.mistake_id]] if self.mistake_id and not is_named else []
        printed = [f"It printed:\n{indent(self.output.rstrip(), '  ')}"] * bool(self.output.strip())
        body = "\n".join([*paragraphs, *self.details, *hints, *printed])
        return "\n".join(filter(None, [self.heading, indent(body, "  ")]))


def diagnose_outcomes(task: Task, outcomes: list[CallOutcome]) -> Diagnosis:
    """Diagnose `outcomes`, one for each case of `task`."""
    by_case = [
        partial_credit.find_correct_in_case(task, *pair)
        for pair in zip(task.cases, outcomes, strict=True)
    ]
    correct_outputs = set.intersection(*by_case)
    is_passed = [len(outputs) == len(task.output_names) for outputs in by_case]
    if all(is_passed):
        message = f"{stored_formats.format_pass_marker(task.name)} all {len(outcomes)} cases."
        return Diagnosis(CheckStatus.PASSED, correct_outputs, message, output=outcomes[0].output)
    index = is_passed.index(False)
    if (failure := outcomes[index].failure) and failure.kind is FailureKind.NOT_IMPLEMENTED:
        message = f"✗ {task.name} is not written yet. {format_failure(failure)}"
        return Diagnosis(CheckStatus.NOT_IMPLEMENTED, correct_outputs, message, failure=failure)

    outcomes = [
        output_conversion.normalize_outcome(task, *pair) for pair in zip(task.cases, outcomes)
    ]
    case, outcome = task.cases[index], outcomes[index]
    marker = stored_formats.format_fail_marker(task.name)
    heading = f"{marker} case {index + 1} of {len(outcomes)} ({case.title})."
    diagnosis = Diagnosis(CheckStatus.FAILED, correct_outputs, heading, failure=failure)
    if failure or not task.has_all_outputs(outcome.result):
        lines = [_format_missing_outputs(task, outcome)]
    else:
        diagnosis, lines = _compare_case(task, case, outcome, diagnosis)
    if passed_titles := [other.title for other, passed in zip(task.cases, is_passed) if passed]:
        lines.append(f"Cases that pass: {'; '.join(passed_titles)}.")
    fingerprint = compute_fingerprint(outcomes)
    matches = (
        known for known in task.mistakes if is_same_fingerprint(fingerprint, known.fingerprint)
    )
    return diagnosis._replace(
        details=tuple(lines),
        mistake_id=next((mistake.id for mistake in matches), None),
        output=outcome.output,
        hints={m.id: f"This matches a known mistake: {m.title}. {m.hint}" for m in task.mistakes},
    )


def _compare_case(
    task: Task, case: Case, outcome: CallOutcome, diagnosis: Diagnosis
) -> tuple[Diagnosis, list[str]]:
    """Add the findings on the outputs of a failing `case` to `diagnosis`, and report them."""
    actual, expected = task.name_outputs(outcome.result), task.name_outputs(case.expected)
    lines, location = [], None
    mismatches = (
        partial_credit.find_output_mismatch(name, actual[name], expected[name]) for name in expected
    )
    if mismatch := next(filter(None, mismatches), None):
        location = output_errors.locate_mismatch(mismatch)
        sentences = map(output_errors.format_pattern_match, location.matches)
        lines.append(" ".join([comparison.format_mismatch(mismatch), *sentences]))
    pairs = output_errors.list_array_pairs(task.layout, actual, expected)
    incorrect = {pair.path: pair for pair in pairs if not comparison.is_within_tolerance(*pair[1:])}
    if incorrect:
        first = output_errors.select_first_error(task.layout, list(incorrect.values()))
        value_location = output_errors.locate_error(task.layout, case, pairs, first)
        location = location or value_location
        lines.append(output_errors.format_location(task.layout, first, value_location))
        if other_paths := [path for path in incorrect if path != first.path]:
            lines.append(f"Also wrong, perhaps for the same reason: {', '.join(other_paths)}.")
    if correct_paths := [pair.path for pair in pairs if pair.path not in incorrect]:
        lines.append(f"Right in this case: {', '.join(correct_paths)}.")
    table = output_errors.build_error_table(task.layout, pairs)
    return diagnosis._replace(mismatch=mismatch, location=location, error_table=table), lines


def _format_missing_outputs(task: Task, outcome: CallOutcome) -> str:
    if outcome.failure:
        return format_failure(outcome.failure)
    names = ", ".join(task.output_names)
    if outcome.result is None:
        return f"It returned None instead of {names}. Is the `return` missing?"
    return (
        f"It should return {names}, but its result is {comparison.describe_value(outcome.result)}."
    )
