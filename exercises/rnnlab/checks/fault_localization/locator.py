"""`locate_faults`: from a cell's source and its outcomes to findings."""

import numpy as np

from rnnlab.checks import partial_credit
from rnnlab.checks.execution import CallOutcome, FailureKind, capture_output
from rnnlab.checks.fault_localization.findings import Finding, ValueFault
from rnnlab.checks.fault_localization.instrumentation import (
    InstrumentationError,
    InstrumentedAnswer,
)
from rnnlab.checks.fault_localization.line_ranges import (
    MAX_NEARBY_LINES,
    Repair,
    count_lines,
    group_repairs,
)
from rnnlab.checks.fault_localization.mistake_naming import identify_mistake
from rnnlab.checks.fault_localization.patches import Edit
from rnnlab.checks.fault_localization.reference_values import Entry, ReferenceValues
from rnnlab.checks.fault_localization.repair_search import find_repairs
from rnnlab.checks.fault_localization.scoring import Scorer
from rnnlab.checks.fault_localization.tracing import DeadlineExceeded, Tracer
from rnnlab.checks.fault_localization.value_faults import describe_fault
from rnnlab.checks.fingerprint import compute_fingerprint, is_same_fingerprint
from rnnlab.checks.task_cases import Task

BUDGET = 900_000  # of `Tracer.cost`
MIN_RUNS = 700  # that the budget allows, however long the answer is
MAX_SECONDS = 4.0  # of CPU time, for code whose calls are slow
_MAX_LINE_FRACTION = 0.75  # of an answer that a wide finding may cover, and still be of use


def locate_faults(
    task: Task,
    intermediates: list[Entry],
    source: str,
    namespace: dict[str, object],
    outcomes: list[CallOutcome],
) -> list[Finding]:
    """Return the bugs of the answer to `task` in the cell `source`, which gave `outcomes`.

    `namespace` holds the cell's globals, and `intermediates` the reference's values. The list is
    empty unless reruns show that, with those lines repaired, the answer is correct.
    """
    if any(outcome.error_type for outcome in outcomes):
        return []
    with capture_output(), np.errstate(all="ignore"):
        try:
            tracer = Tracer(InstrumentedAnswer(task.name, source, namespace), task, MAX_SECONDS)
            scorer = Scorer(task, ReferenceValues(task, intermediates), tracer)
            if not _reproduces_outcomes(scorer, outcomes):
                return []
            return _build_findings(scorer, find_repairs(scorer, _compute_budget(scorer)))
        except (InstrumentationError, DeadlineExceeded, RecursionError, MemoryError):
            return []


def _reproduces_outcomes(scorer: Scorer, outcomes: list[CallOutcome]) -> bool:
    """Return whether the instrumented copy is the same function, and a deterministic one."""
    reruns = [scorer.compute_outcome(index, []) for index in range(len(outcomes))]
    fingerprint = compute_fingerprint([outcome for outcome in reruns if outcome])
    return is_same_fingerprint(fingerprint, compute_fingerprint(outcomes))


def _compute_budget(scorer: Scorer) -> int:
    case_index, start_cost = scorer.find_failing_case([]) or 0, scorer.tracer.cost
    scorer.compute_outcome(case_index, [])
    return max(BUDGET, MIN_RUNS * (scorer.tracer.cost - start_cost))


def _build_findings(scorer: Scorer, repairs: list[Repair]) -> list[Finding]:
    patches = [repair.patch for repair in repairs]
    # A case for which a substitution has no value proves nothing, so one that failed must pass.
    is_proved = any(
        scorer.compute_outcome(index, patches) and scorer.is_failing(index, [])
        for index in range(len(scorer.task.cases))
    )
    if not (repairs and is_proved and scorer.is_repaired(patches)):
        return []
    groups = group_repairs(repairs)
    (first, last), *_ = groups
    max_lines = _MAX_LINE_FRACTION * count_lines(scorer.tracer.answer.sites)
    if len(groups) == 1 and last - first + 1 > max(MAX_NEARBY_LINES, max_lines):
        return []
    return [_build_finding(scorer, lines, group, repairs) for lines, group in groups.items()]


def _build_finding(
    scorer: Scorer, lines: tuple[int, int], group: list[Repair], repairs: list[Repair]
) -> Finding:
    """Describe the bug that `group` repairs, with the rest of `repairs` applied."""
    task, others = scorer.task, [repair.patch for repair in repairs if repair not in group]
    outcomes = [scorer.compute_outcome(index, others) for index in range(len(task.cases))]
    correct_outputs = set(task.output_names).intersection(
        *(
            partial_credit.find_correct_in_case(task, c, o)
            for c, o in zip(task.cases, outcomes)
            if o
        )
    )
    wrong_outputs = tuple(name for name in task.output_names if name not in correct_outputs)
    fault, detail = ValueFault.OTHER, ""
    if any(o and o.failure and o.failure.kind is FailureKind.INPUT_MODIFIED for o in outcomes):
        fault, detail = ValueFault.INPUT_MODIFIED, "This code changes an input in place."
    elif len(group) == 1 and lines[1] - lines[0] < MAX_NEARBY_LINES:
        fault, detail = describe_fault(scorer, others, group[0].patch)
        if detail and lines[0] < lines[1]:
            detail = f"At line {group[0].patch.site.node.lineno}: {detail[0].lower()}{detail[1:]}"
    is_masked = not all(isinstance(patch, Edit) for patch in others)
    mistake_id = identify_mistake(task, outcomes, is_masked)
    return Finding(*lines, wrong_outputs, fault, detail, mistake_id)
