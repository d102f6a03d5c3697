"""Lookups that several packages share."""

from typing import TypeVar

from nbgrader import api

from rnncourse.database.schema import AssignmentSettings, StudentAssignmentRow
from rnncourse.errors import UnknownAssignmentError

Row = TypeVar("Row", bound=StudentAssignmentRow)


def find_assignment(gradebook: api.Gradebook, name: str) -> api.Assignment:
    """Return nbgrader's row for the assignment `name`, or raise UnknownAssignmentError."""
    try:
        return gradebook.find_assignment(name)
    except api.MissingEntry:
        raise UnknownAssignmentError(
            name, sorted(row.name for row in gradebook.assignments)
        ) from None


def get_assignment_settings(gradebook: api.Gradebook, name: str) -> AssignmentSettings:
    """Return the settings of the assignment `name` for reading. No row is added."""
    return gradebook.db.get(AssignmentSettings, name) or AssignmentSettings(assignment=name)


def get_or_create_assignment_settings(gradebook: api.Gradebook, name: str) -> AssignmentSettings:
    """Return the settings of the assignment `name` for writing, adding their row if needed."""
    gradebook.db.add(settings := get_assignment_settings(gradebook, name))
    return settings


def get_rows_by_student(gradebook: api.Gradebook, table: type[Row], name: str) -> dict[str, Row]:
    """Return the rows of `table` for the assignment `name`, by student id."""
    return {row.student_id: row for row in gradebook.db.query(table).filter_by(assignment=name)}
