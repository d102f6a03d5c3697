"""Score each test cell of a built-in notebook. Expected values never enter a worker."""

from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from rnncourse.course.assignment import Assignment, TestCell
from rnncourse.database.results import CellOutcome, CellResult, FaultReport
from rnncourse.grading import manual_review, shared_worker
from rnncourse.grading.case_runner import get_case_runners
from rnncourse.grading.custom_tests import run_custom_test
from rnncourse.grading.fault_search import search_faults
from rnncourse.grading.job_builder import JobBuilder, LoadSubmission
from rnncourse.sandbox.job_runner import Sandbox
from rnncourse.sandbox.termination import WorkerTerminated
from rnncourse.submissions.code_extraction import notebook_program
from rnncourse.submissions.code_extraction.uncertainty import Uncertainty
from rnncourse.submissions.file_selection import SelectedNotebook
from rnnlab.answer_store.program_slicing import Statement
from rnnlab.checks.diagnosis import CheckStatus, Diagnosis
from rnnlab.checks.partial_credit import compute_points, format_partial_credit
from rnnlab.checks.task_cases import Task

_REVIEW_NOTICE = "\n  The autograder cannot be sure of this result, so it goes to manual review."
_FRACTION_TOLERANCE = 0.001


class _Run(NamedTuple):
    """The result of testing one selection of a notebook's statements."""

    result: CellResult
    is_implemented: bool = True  # False for the released stub, or if there is no definition
    public_fraction: float = 0.0  # of the outputs, that are correct in every public case
    log: manual_review.RunLog = manual_review.RunLog()
    diagnosis: Diagnosis | None = None  # if it returns a wrong result in a public case
    statements: tuple[Statement, ...] = ()

    @property
    def has_passed(self) -> bool:
        """Whether every output is correct in every case."""
        return self.result.outcome is CellOutcome.PASSED

    def is_worse_than(self, saved_fraction: float) -> bool:
        """Return whether a saved check that shows `saved_fraction` of the points did better."""
        return saved_fraction > self.public_fraction + _FRACTION_TOLERANCE


def score_tests(
    assignment: Assignment,
    submission: SelectedNotebook,
    sandbox: Sandbox,
    load_submission: LoadSubmission | None = None,
    locate_faults: bool = True,
) -> Iterator[tuple[str, CellResult]]:
    """Yield each test cell's id and result. `load_submission` finds the student's earlier work.

    Without `locate_faults`, the report on a wrong answer is left without findings.
    """
    program = notebook_program.NotebookProgram(
        assignment.setup_code,
        submission.notebook.cells,
        {path: data for path, data in submission.files.items() if path != submission.path},
        _get_experiments(assignment),
        submission.notebook.python_version,
    )
    builder = JobBuilder(program, sandbox, load_submission)
    passing_slices = dict(shared_worker.find_passing_slices(assignment.tests, builder))
    for test in assignment.tests:
        yield (
            test.id,
            _score_test(assignment, test, builder, passing_slices.get(test), locate_faults),
        )


@lru_cache(maxsize=16)
def _get_experiments(assignment: Assignment) -> notebook_program.Experiments:
    return notebook_program.find_experiments(assignment.released)


def _score_test(
    assignment: Assignment,
    test: TestCell,
    builder: JobBuilder,
    passing_slice: tuple[Statement, ...] | None,
    locate_faults: bool,
) -> CellResult:
    """Score the task of `test`, if it has one, and then any code that the instructor added."""
    result = CellResult(test.points, "", "✓ The test passes.", outcome=CellOutcome.PASSED)
    if test.public and passing_slice:
        result = _build_pass(test, test.public.name, builder.program.format_code(passing_slice))
    elif test.public:
        run = _score_task(test, test.public.name, builder)
        result = _add_fault_report(run, test.public, builder, locate_faults)
    if test.custom_code and result.score:
        outcome, message, statements = run_custom_test(assignment, test, builder)
        result = result._replace(answer=result.answer or builder.program.format_code(statements))
        if outcome is not CellOutcome.PASSED:
            prefix = "" if result.score == test.points else result.message + "\n"
            result = result._replace(score=0.0, message=prefix + message, outcome=outcome)
    if result.outcome is CellOutcome.UNDECIDED:
        return result._replace(score=None, message=result.message + _REVIEW_NOTICE)
    return result


def _add_fault_report(
    run: _Run, task: Task, builder: JobBuilder, locate_faults: bool
) -> CellResult:
    """Return the result of `run`, whose score is final, with its faulty lines."""
    diagnosis, result = run.diagnosis, run.result
    if not diagnosis or not (source := builder.program.find_cell_source(task.name, run.statements)):
        return result
    if not locate_faults:
        return result._replace(faults=FaultReport(source, None))
    findings = search_faults(task, source, builder.build_job(run.statements), builder.sandbox)
    remarks = result.message.removeprefix(diagnosis.message)  # on hidden cases, points and review
    message = diagnosis.format_message(source, findings) + remarks
    return result._replace(message=message, faults=FaultReport(source, findings))


def _score_task(test: TestCell, name: str, builder: JobBuilder) -> _Run:
    """Try the small slices first, and analyse the notebook only if none of them passes."""
    program, runs = builder.program, []
    run_statements = cache(partial(_run_statements, test, builder))  # equal selections run once
    for statements in program.iterate_slices(name):
        runs.append(run_statements(statements))
        if runs[-1].has_passed:
            return runs[-1]
    is_defined, saved_fraction = bool(runs), program.find_saved_fraction(name)
    undefined = _Run(_build_failure(f"{name} is not defined."), is_implemented=False)

    uncertainties = []  # each with the name that its sentence may need
    for extraction in program.extract_task(name):
        runs.append(
            run := run_statements(extraction.statements) if extraction.statements else undefined
        )
        uncertainty = manual_review.find_uncertainty(extraction, run.log)
        if not uncertainty and (saved_fraction is None or run.is_worse_than(saved_fraction)):
            uncertainty = manual_review.find_session_uncertainty(
                extraction, run.log, program.python_version
            )
        if uncertainty:
            uncertainties.append((uncertainty, extraction.redefined_name))
            if not run.has_passed and extraction.all_statements:
                runs.append(run_statements(extraction.all_statements))
        if runs[-1].has_passed:
            return runs[-1]

    if not is_defined:  # then only code such as `exec` or `%run` can have defined it
        runs = [run for run in runs if run.log.has_function]
    if broken_cell := program.find_syntax_error(name):
        source, error = broken_cell
        message = f"{name} has a syntax error on line {error.lineno}: {error.msg}."
        runs.append(_Run(_build_failure(message, source)))
    runs.append(undefined)
    if all(run.is_worse_than(saved_fraction or 0.0) for run in runs):
        uncertainties.append((Uncertainty.SAVED_SCORE_IS_HIGHER, ""))
    if not is_defined and program.has_inactive_definition(name):
        uncertainties.append((Uncertainty.INACTIVE_DEFINITION, ""))
    run = max(runs, key=_rank_run)
    if not uncertainties:
        return run
    message = f"{run.result.message}\n  {Uncertainty.format_sentence(*uncertainties[0])}"
    result = run.result._replace(score=None, message=message, outcome=CellOutcome.UNDECIDED)
    return run._replace(result=result)


def _rank_run(run: _Run) -> tuple[float, bool, bool]:
    """Prefer a higher score, then an implemented function, then one whose names are defined."""
    lacks_name = any(failure.error_type == "NameError" for failure in run.log.call_failures)
    return run.result.score or 0, run.is_implemented, not lacks_name


def _run_statements(test: TestCell, builder: JobBuilder, statements: tuple[Statement, ...]) -> _Run:
    """Test the function that `statements` define.

    The message comes from the public cases alone, which finish before a hidden case is sent.
    """
    public_runner, hidden_runner = get_case_runners(test)
    task, sandbox = public_runner.task, builder.sandbox
    code = builder.program.format_code(statements)
    diagnosis, public_fraction = None, 0.0
    try:
        sandbox.start_worker(builder.build_job(statements))
        diagnosis = public_runner.run_cases(sandbox)
        public_correct = diagnosis.correct_outputs
        public_fraction = len(public_correct) / len(task.output_names)
        correct = public_correct and public_correct & hidden_runner.run_cases(sandbox)
        if len(correct) == len(task.output_names):
            return _Run(_build_pass(test, task.name, code))
        log = manual_review.fetch_run_log(sandbox)
    except WorkerTerminated as error:
        termination = error.termination
        if diagnosis:  # the public cases used a part of the limits, and the check has no limits
            termination = termination._replace(is_conclusive=False)
        result = _build_failure(f"{termination.format_clause(task.name)}.", code)
        return _Run(
            result, True, public_fraction, manual_review.create_run_log(sandbox, termination)
        )

    score, message = compute_points(task, correct, test.points), diagnosis.message
    if diagnosis.status is CheckStatus.PASSED:
        message = f"✗ {task.name} passes only the cases in the notebook."
    if hidden_wrong := [name for name in task.output_names if name in public_correct - correct]:
        message += (
            "\n  With other sizes and numbers than the notebook's, it goes wrong in: "
            f"{', '.join(hidden_wrong)}. Look for a size or a value that is written into the code."
        )
    if score:
        message += f"\n  Points: {score:g}{format_partial_credit(task, correct)}."
    result = CellResult(
        score, code, message, diagnosis.error_table, diagnosis.mistake_id, CellOutcome.FAILED
    )
    run = _Run(result, diagnosis.status is not CheckStatus.NOT_IMPLEMENTED, public_fraction, log)
    if diagnosis.status is CheckStatus.FAILED and not log.call_failures:
        return run._replace(diagnosis=diagnosis, statements=statements)
    return run


def _build_pass(test: TestCell, name: str, code: str) -> CellResult:
    return CellResult(test.points, code, f"✓ {name} passes every case.", outcome=CellOutcome.PASSED)


def _build_failure(message: str, code: str = "") -> CellResult:
    return CellResult(0.0, code, f"✗ {message}", outcome=CellOutcome.FAILED)
