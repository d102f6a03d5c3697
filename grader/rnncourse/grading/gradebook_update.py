"""The writes before and after grading, for `rnncourse grade` and `nbgrader autograde` alike."""

from collections.abc import Collection, Sequence

from nbgrader.api import Gradebook

from rnncourse.course.assignment import Assignment, BaseAssignment
from rnncourse.course.course import Course
from rnncourse.course.marking_guide import update_marking_guide
from rnncourse.database.results import SubmissionResult
from rnncourse.gradebook import cell_sync, held_scores, stock_grades
from rnncourse.gradebook.repository import GradeRepository, split_batches
from rnncourse.releasing import refuse_copies


def prepare_gradebook(
    course: Course, gradebook: Gradebook, assignment: BaseAssignment
) -> list[str]:
    """Update the gradebook's cells and the marking guide from `source/`, and return notes."""
    cell_sync.sync_cells(gradebook, assignment)
    stock_grades.record_stock_grades(
        course, assignment, GradeRepository(gradebook, assignment.name)
    )
    if not isinstance(assignment, Assignment):
        return []
    if assignment.instructor_notebooks:  # their kernels get the other files in `source/`
        refuse_copies(assignment.source_directory, assignment.name, course.layout.ignore)
    return update_marking_guide(course, assignment.name, assignment.solved)


def store_results(
    repository: GradeRepository,
    results: Sequence[SubmissionResult],
    signature: str,
    grader_version: str,
    accepted_ids: Collection[str] = (),
) -> None:
    """Save `results`, holding any score that a new release lowers, except for `accepted_ids`."""
    for batch in split_batches(results):
        adjusted = held_scores.hold_lower_scores(repository, batch, grader_version, accepted_ids)
        repository.save_results(adjusted, signature, grader_version)
