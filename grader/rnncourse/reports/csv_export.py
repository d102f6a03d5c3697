"""Export grades as CSV, with nbgrader's columns, a status and a note."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from nbgrader.api import Gradebook

from rnncourse.course.course import Course
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.gradebook.status import GradeState, GradeStatus, iter_statuses
from rnncourse.storage.file_operations import write_atomically

# Users' spreadsheets and scripts depend on these names, and on GradeState's values in `status`.
COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "status", "note"),
)


def export_grades(
    course: Course,
    gradebook: Gradebook,
    path: Path,
    assignment_names: Collection[str] = (),
    student_ids: Collection[str] = (),
) -> Counter[GradeState]:
    """Write a row for each assignment and student to `path`, and count the rows in each state.

    An empty `assignment_names` or `student_ids` selects all. Only a final grade has scores.
    """
    rows, state_counts = [], Counter[GradeState]()
    for name in assignment_names or sorted(assignment.name for assignment in gradebook.assignments):
        repository = GradeRepository(gradebook, name)
        for status in iter_statuses(course, repository, student_ids):
            rows.append(_build_row(repository, status))
            state_counts[status.state] += 1
    write_atomically(path, format_csv([COLUMNS, *rows]).encode(errors="replace"))
    return state_counts


def format_csv(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """Return `rows` as CSV text, with numbers rounded and spreadsheet formulas escaped."""
    writer = csv.writer(buffer := io.StringIO(), delimiter=delimiter)
    writer.writerows(map(_format_value, row) for row in rows)
    return buffer.getvalue()


def _build_row(repository: GradeRepository, status: GradeStatus) -> list[object]:
    """Return the values of COLUMNS."""
    assignment, student = repository.assignment, status.student
    scores = [status.raw_score, status.late_penalty, status.score]
    return [
        *(assignment.name, status.due_at, status.submitted_at),
        *(student.id, student.last_name, student.first_name, student.email),
        *(scores if status.state is GradeState.GRADED else [None] * len(scores)),
        assignment.max_score,
        status.state,
        "; ".join(filter(None, [status.note, *status.list_remarks()])),
    ]


def _format_value(value: object) -> object:
    """Escape text that a spreadsheet would evaluate. A lone dash is an LMS's empty value."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) and value != "-":
        return f"'{value}"
    return round(float(value), 6) if isinstance(value, int | float) else value
