"""Keep the grades that stock nbgrader gave to the instructor's own notebooks.

Such a submission has grades but no `GradingRecord`, or one for the built-in notebook alone. Its
notebooks in `autograded/` show which answers the manual scores were given for.
"""

from collections.abc import Collection
from contextlib import suppress

from nbformat import NotebookNode
from nbgrader import api, utils
from sqlalchemy import select

from rnncourse.course.assignment import Assignment, BaseAssignment
from rnncourse.course.course import Course
from rnncourse.course.instructor_notebook import (
    InstructorNotebook,
    get_grade_id,
    has_points,
    is_test,
    qualify_grade_id,
    read_notebook,
)
from rnncourse.database.results import CellResult
from rnncourse.database.schema import GradingRecord
from rnncourse.errors import RnncourseError
from rnncourse.gradebook.repository import (
    STALE_STOCK_VERSION,
    STOCK_VERSION,
    GradeRepository,
    split_batches,
)
from rnncourse.submissions import (
    instructor_notebook_matching,
    locked_cell_restoration,
    submitted_files,
)


def record_stock_grades(
    course: Course, assignment: BaseAssignment, repository: GradeRepository
) -> None:
    """Save the records that `infer_stock_records` returns for `assignment`."""
    for record in infer_stock_records(course, assignment, repository).values():
        repository.db.merge(record)
    repository.db.commit()


def infer_stock_records(
    course: Course,
    assignment: BaseAssignment,
    repository: GradeRepository,
    student_ids: Collection[str] = (),
) -> dict[str, GradingRecord]:
    """Return an unsaved record for each of `student_ids`, or anyone, whom stock nbgrader graded."""
    if not assignment.instructor_notebooks:
        return {}
    query = select(GradingRecord.student_id).filter_by(assignment=assignment.name)
    if isinstance(assignment, Assignment):  # these records cover only the built-in notebook
        query = query.filter_by(signature=assignment.built_in_signature)
    else:
        query = (
            select(api.SubmittedAssignment.student_id)
            .filter_by(assignment_id=repository.assignment.id)
            .where(api.SubmittedAssignment.student_id.not_in(query))
        )
    candidate_ids, inferred = set(repository.db.scalars(query)), {}
    for batch in split_batches(sorted(candidate_ids.intersection(student_ids or candidate_ids))):
        submissions, records = repository.load_submissions(batch)
        for student_id, submission in submissions.items():
            grades, previous = repository.get_grades(submission), records.get(student_id)
            with suppress(RnncourseError, OSError):  # its grades stay, and the next run regrades it
                if record := _infer_record(course, assignment, submission, grades, previous):
                    inferred[student_id] = record
    return inferred


def _infer_record(
    course: Course,
    assignment: BaseAssignment,
    submission: api.SubmittedAssignment,
    grades: dict[str, api.Grade],
    previous: GradingRecord | None,
) -> GradingRecord | None:
    """Return a record that extends `previous`, or None if stock nbgrader did not grade this."""
    submitted_directory, autograded_directory = (
        course.get_directory(step, submission.student_id, assignment.name)
        for step in ("submitted", "autograded")
    )
    files = submitted_files.read_directory(submitted_directory)
    results = dict(previous.cell_results) if previous else {}
    timestamp = submitted_files.parse_timestamp(files)
    has_same_answers = previous is not None or timestamp in (None, submission.timestamp)
    has_same_points = has_same_tests = True
    for notebook in assignment.instructor_notebooks:
        zero_results = locked_cell_restoration.score_missing_notebook(notebook, is_certain=True)
        has_all_grades = zero_results.keys() <= grades.keys()
        if previous and not has_all_grades:
            return None  # the notebook was added after grading
        has_same_tests &= has_all_grades
        path, data = autograded_directory / notebook.file_name, files.get(notebook.file_name)
        if data is None and not path.exists():
            results |= zero_results
            continue
        document = read_notebook(path)
        if "rnncourse" in document.metadata or not (cells := document.cells):
            return None
        has_same_answers &= data is None or _has_same_answers(notebook, data, cells)
        for cell in filter(has_points, cells):
            has_same_tests &= _matches_source_cell(notebook, cell)
            if grade := grades.get(qualify_grade_id(notebook.name, get_grade_id(cell))):
                has_same_points &= grade.max_score == cell.metadata.nbgrader.points
        locked_cell_restoration.restore_missing_cells(notebook, cells)  # for their manual scores
        for grade_id, answer in locked_cell_restoration.extract_answers(notebook, cells).items():
            if grade := grades.get(key := qualify_grade_id(notebook.name, grade_id)):
                results[key] = CellResult(grade.auto_score, answer)

    if previous:
        fingerprint = previous.fingerprint
        version = previous.grader_version if has_same_tests and has_same_answers else ""
    else:
        fingerprint = submitted_files.hash_files(files) if has_same_answers else ""
        version = STOCK_VERSION if has_same_tests else STALE_STOCK_VERSION
    return GradingRecord(
        assignment=assignment.name,
        student_id=submission.student_id,
        fingerprint=fingerprint,
        signature=assignment.signature if has_same_points else "",
        grader_version=version,
        error=previous.error if previous else "",
        note=previous.note if previous else "",
        cell_results=results,
        reviewed_answers=previous.reviewed_answers if previous else {},
    )


def _has_same_answers(
    notebook: InstructorNotebook, data: bytes, graded_cells: list[NotebookNode]
) -> bool:
    """Return whether each unlocked cell of the submitted file `data` is among `graded_cells`."""
    matches = instructor_notebook_matching.match_notebooks({notebook.file_name: data}, [notebook])
    submitted = matches.notebooks.get(notebook.name)
    cells = locked_cell_restoration.sanitize_notebook(notebook, submitted) if submitted else []
    graded_lines = [cell.source.splitlines() for cell in graded_cells]
    unlocked_cells = (cell for cell in cells if not get_grade_id(cell) or utils.is_solution(cell))
    return all(cell.source.splitlines() in graded_lines for cell in unlocked_cells)


def _matches_source_cell(notebook: InstructorNotebook, graded_cell: NotebookNode) -> bool:
    """Return whether `graded_cell` has the points, and if it is a test the code, of `source/`."""
    cell = notebook.cells_by_id.get(get_grade_id(graded_cell))
    return (
        cell is not None
        and cell.metadata.nbgrader.get("points") == graded_cell.metadata.nbgrader.points
        and (not is_test(graded_cell) or cell.source == graded_cell.source)
    )
