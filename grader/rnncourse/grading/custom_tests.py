"""Run an instructor's custom test in one worker, and relay its calls to the student's worker."""

import builtins
from functools import lru_cache
from itertools import cycle, takewhile
from typing import NamedTuple

from rnncourse.course.assignment import Assignment, TestCell
from rnncourse.database.results import CellOutcome
from rnncourse.grading import manual_review
from rnncourse.grading.job_builder import JobBuilder
from rnncourse.sandbox.child.exception_classification import MISSING_RESOURCE_ERRORS
from rnncourse.sandbox.job_runner import (
    Job,
    Sandbox,
    WorkerRestarted,
    decode_reply,
    encode_request,
)
from rnncourse.sandbox.termination import ProtocolError, Termination, WorkerTerminated
from rnncourse.submissions import notebook_parser
from rnncourse.submissions.code_extraction.notebook_program import (
    NotebookProgram,
    collect_bound_names,
    collect_used_names,
)
from rnnlab.answer_store.program_slicing import Statement, parse_statements


class _TestPlan(NamedTuple):
    job: Job  # the test, after the instructor's statements that it needs
    student_names: list[str]  # the variables that it takes from the student
    model_program: NotebookProgram  # the notebook in `source/`


class _TestRun(NamedTuple):
    error_type: str = ""  # of the exception that ended the test, if one did
    has_modified_argument: bool = False
    termination: Termination | None = None


_CLEAN_RUN = _TestRun()


def run_custom_test(
    assignment: Assignment, test: TestCell, builder: JobBuilder
) -> tuple[CellOutcome, str, tuple[Statement, ...]]:
    """Run the custom code of `test` against the notebook of `builder`.

    Returns the outcome, a message unless it passed, and the student's statements that ran. No
    student fails a test that the notebook in `source/` does not pass in the same way.
    """
    plan, program, sandbox = _plan_test(assignment, test), builder.program, builder.sandbox
    statements = program.slice_statements(plan.student_names)
    if (run := _run_test(plan, builder, statements)) == _CLEAN_RUN:
        return CellOutcome.PASSED, "", statements
    extraction = program.extract_names(plan.student_names)
    if (
        extraction.statements != statements
        and (run := _run_test(plan, builder, extraction.statements)) == _CLEAN_RUN
    ):
        return CellOutcome.PASSED, "", extraction.statements
    if run.termination and not run.termination.is_conclusive:
        cause = run.termination.format_clause("it")
        message = f"✗ The instructor's own test did not finish: {cause}."
        return CellOutcome.UNDECIDED, message, statements
    log = _fetch_definition_log(sandbox, run.termination)

    model_statements = plan.model_program.slice_statements(plan.student_names)
    model_run = _run_test(plan, JobBuilder(plan.model_program, sandbox), model_statements)
    if model_run.error_type or model_run.termination:
        message = "✗ The instructor's own test fails, even for its author."
    elif run.error_type or run.termination:
        message = "✗ The instructor's own test fails."
        if uncertainty := (
            manual_review.find_uncertainty(extraction, log)
            or manual_review.find_session_uncertainty(extraction, log, program.python_version)
        ):
            message += f"\n  {uncertainty.format_sentence(extraction.redefined_name)}"
        elif run.error_type not in MISSING_RESOURCE_ERRORS:
            return CellOutcome.FAILED, message, statements
    elif model_run.has_modified_argument:
        return CellOutcome.PASSED, "", statements
    else:
        message = "✗ The code changes an input of the instructor's own test."
    return CellOutcome.UNDECIDED, message, statements


@lru_cache(maxsize=32)
def _plan_test(assignment: Assignment, test: TestCell) -> _TestPlan:
    """Take the names that answer cells define from the student.

    Every other name, such as `np` or a helper, comes from the instructor's cells above `test`.
    """
    cells = notebook_parser.parse_document(assignment.solved).cells
    answer_cells = [cell for cell in cells if cell.grade_id in assignment.answer_ids]
    cells_above = takewhile(lambda cell: cell.grade_id != test.id, cells)
    provided = NotebookProgram("", [cell for cell in cells_above if cell not in answer_cells], {})
    answer_names = collect_bound_names(NotebookProgram("", answer_cells, {}).statements)
    answer_names -= collect_bound_names(parse_statements(assignment.setup_code))
    test_statements = parse_statements(test.custom_code)
    helpers = provided.slice_statements(collect_used_names(test_statements) - answer_names)
    local_names = {*collect_bound_names(helpers + test_statements), *vars(builtins)} - answer_names
    return _TestPlan(
        Job((*(statement.source for statement in helpers), test.custom_code)),
        sorted(collect_used_names(helpers + test_statements) - local_names),
        NotebookProgram("", cells, {}),
    )


def _fetch_definition_log(
    sandbox: Sandbox, termination: Termination | None
) -> manual_review.RunLog:
    """Run the student's statements in a new worker, since the last one only serves the test."""
    if not termination:
        try:
            sandbox.start_worker(sandbox.job)
            return manual_review.fetch_run_log(sandbox)
        except WorkerTerminated as error:
            termination = error.termination
    return manual_review.create_run_log(sandbox, termination)


def _run_test(plan: _TestPlan, builder: JobBuilder, statements: tuple[Statement, ...]) -> _TestRun:
    try:
        builder.sandbox.test_sandbox.start_worker(plan.job)
        builder.sandbox.start_worker(builder.build_job(statements))
        return _relay_messages(builder.sandbox.test_sandbox, builder.sandbox, plan.student_names)
    except WorkerTerminated as error:
        return _TestRun(termination=error.termination)


def _relay_messages(tester: Sandbox, student: Sandbox, student_names: list[str]) -> _TestRun:
    while True:
        request = encode_request("test", student_names)
        for recipient, other in cycle([(tester, student), (student, tester)]):
            try:
                reply = decode_reply(recipient.send_request(request))
            except WorkerRestarted:  # it has lost its state, so both start again
                other.start_worker(other.job)
                break
            match reply:
                case ("rpc", str(message)):
                    request = encode_request("rpc", message)
                case ("tested", str(error_type), bool(is_modified)) if recipient is tester:
                    return _TestRun(error_type, is_modified)
                case _:
                    raise ProtocolError
