"""Score the cells of an executed instructor notebook, with nbgrader's `determine_grade`."""

import builtins
from collections.abc import Collection, Mapping

from nbformat import NotebookNode
from nbgrader import utils

from rnncourse.course.instructor_notebook import (
    InstructorNotebook,
    get_grade_id,
    has_points,
    is_test,
    qualify_grade_id,
)
from rnncourse.database.results import CellOutcome, CellResult
from rnncourse.submissions.locked_cell_restoration import extract_answers, is_stub

MAX_ERROR_CHARACTERS = 500


def score_notebook(
    source_notebook: InstructorNotebook,
    cells: list[NotebookNode],
    missing_ids: Collection[str],
    review_causes: Mapping[str, str | None],
    hide_messages: bool,
) -> dict[str, CellResult]:
    """Return the result of each graded cell in `cells`, by its key in `source_notebook`.

    Cells in `missing_ids` go to manual review. So does a test that loses points, if it has an entry
    in `review_causes`. With `hide_messages`, no result contains text from the kernel.
    """
    answers, results = extract_answers(source_notebook, cells), {}
    for cell in filter(has_points, cells):
        cell_id = get_grade_id(cell)
        if is_test(cell) and cell_id in missing_ids:
            result = _request_review(answers[cell_id], "the test's cell was deleted")
        elif is_test(cell):
            result = _score_test(cell, answers[cell_id], review_causes.get(cell_id), hide_messages)
        elif cell_id in missing_ids and not utils.is_task(cell):
            result = CellResult(None, None)
        else:
            is_blank = utils.is_grade(cell) and is_stub(cell)
            result = CellResult(0.0 if is_blank else None, answers[cell_id])
        results[qualify_grade_id(source_notebook.name, cell_id)] = result
    return results


def _score_test(
    cell: NotebookNode, answer: str, review_cause: str | None, hide_messages: bool
) -> CellResult:
    try:
        score, max_score = utils.determine_grade(cell)
    except (ValueError, KeyError):
        return _request_review(answer, "the test's value is not a valid score")
    if score == max_score and (max_score or not utils.has_failed(cell)):
        return CellResult(
            float(max_score), answer, "✓ The test passes.", outcome=CellOutcome.PASSED
        )
    if review_cause:
        return _request_review(answer, review_cause)
    message = f"✗ {_describe_failure(cell, hide_messages)}"
    return CellResult(float(score or 0), answer, message, outcome=CellOutcome.FAILED)


def _request_review(answer: str, cause: str) -> CellResult:
    message = f"✗ This test goes to manual review: {cause}."
    return CellResult(None, answer, message, outcome=CellOutcome.UNDECIDED)


def _describe_failure(cell: NotebookNode, hide_messages: bool) -> str:
    errors = [output for output in cell.outputs if output.output_type == "error"]
    if any(error.ename in ("KeyboardInterrupt", "CellTimeoutError") for error in errors):
        return "The test exceeded its timeout."
    if errors and not hide_messages:
        message = f"{errors[0].ename}: {errors[0].evalue}".removesuffix(": ")
        return f"The test fails with {message[:MAX_ERROR_CHARACTERS]}"
    if errors:  # a student's code chooses the name of any other exception
        is_builtin = errors[0].ename.endswith("Error") and errors[0].ename in vars(builtins)
        return f"The test fails with {errors[0].ename if is_builtin else 'an exception'}."
    if utils.has_failed(cell):
        return "The test wrote to stderr, as a warning does, which counts as a failure."
    return "The test passes only in part."
