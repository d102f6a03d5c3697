"""Due dates and extensions. All times are in UTC.

nbgrader stores an extension as a duration, which would move with the due date. So an `Extension`
row takes precedence, and nbgrader's value is a copy of it.
"""

from collections.abc import Mapping
from datetime import datetime

from nbgrader import api
from sqlalchemy import select

from rnncourse.course import date_parsing
from rnncourse.course.course import Course
from rnncourse.database.queries import find_assignment, get_assignment_settings, get_rows_by_student
from rnncourse.database.schema import Extension
from rnncourse.errors import RnncourseError
from rnncourse.roster import groups
from rnncourse.roster.student_index import StudentIndex


class DueDateError(RnncourseError):
    """An assignment has no due date, or an extension ends before it."""


def require_due_date(gradebook: api.Gradebook, name: str) -> datetime:
    """Return the due date of the assignment `name`, or raise DueDateError if it has none."""
    due_at: datetime | None = gradebook.find_assignment(name).duedate
    if due_at is None:
        raise DueDateError(f"{name} has no due date. Set one with: rnncourse due {name} WHEN")
    return due_at


def get_extensions(gradebook: api.Gradebook, name: str) -> dict[str, datetime]:
    """Return each extended due date of `name`, by student id. A group has its members' latest."""
    assignment, table = gradebook.find_assignment(name), api.SubmittedAssignment
    if assignment.duedate is None:
        return {}
    query = select(table.student_id, table.extension).filter_by(assignment_id=assignment.id)
    durations = gradebook.db.execute(query.where(table.extension.is_not(None)))
    due_dates = {student_id: assignment.duedate + duration for student_id, duration in durations}
    rows = get_rows_by_student(gradebook, Extension, name)
    due_dates |= {student_id: row.due_at for student_id, row in rows.items()}
    for member_ids in groups.load_groups(gradebook, name).values():
        if member_due_dates := [due_dates[key] for key in member_ids if key in due_dates]:
            due_dates |= dict.fromkeys(member_ids, max(member_due_dates))
    return {student_id: max(due_at, assignment.duedate) for student_id, due_at in due_dates.items()}


def replace_extensions(
    gradebook: api.Gradebook, name: str, due_dates: Mapping[str, datetime | None]
) -> None:
    """Give each student id in `due_dates` that extension for `name`, or remove theirs if None."""
    rows = get_rows_by_student(gradebook, Extension, name)
    members, shortened_ids = groups.load_group_members(gradebook, name), set()
    for student_id, due_at in due_dates.items():
        if (row := rows.get(student_id)) and (due_at is None or due_at < row.due_at):
            shortened_ids.update(members.get(student_id, [student_id]))
        if due_at:
            gradebook.db.merge(Extension(assignment=name, student_id=student_id, due_at=due_at))
        elif row:
            gradebook.db.delete(row)
    for submission in gradebook.find_assignment(name).submissions if shortened_ids else []:
        if submission.student_id in shortened_ids:
            submission.extension = None  # `get_extensions` would read this copy back


def set_due_date(
    course: Course, gradebook: api.Gradebook, name: str, text: str | None, students: tuple[str, ...]
) -> None:
    """Set the due date of `name`, or the extension of `students`, to `text`. None removes it."""
    assignment, settings = find_assignment(gradebook, name), course.settings
    due_at, zone = date_parsing.parse_deadline(text, settings.time_zone) if text else (None, None)
    student_ids = list(map(StudentIndex(course, gradebook).resolve_student_id, students))
    if student_ids and due_at and due_at < (class_due_at := require_due_date(gradebook, name)):
        raise DueDateError(
            f"An extension must end after the due date of {name}, which is "
            f"{date_parsing.format_time(class_due_at, settings.time_zone)}. {text!r} is earlier."
        )

    # An extension that only nbgrader has becomes a row, so that it keeps its end time.
    extended_ids = set(get_rows_by_student(gradebook, Extension, name))
    members = groups.load_group_members(gradebook, name)
    for submission in assignment.submissions:
        student_id = submission.student_id
        is_copy = extended_ids.intersection(members.get(student_id, [student_id]))
        if submission.extension and assignment.duedate and not is_copy:
            row = Extension(assignment=name, student_id=student_id, due_at=submission.duedate)
            gradebook.db.add(row)
        submission.extension = None

    if student_ids:
        replace_extensions(gradebook, name, dict.fromkeys(student_ids, due_at))
    else:
        assignment.duedate, settings.time_zone = due_at, settings.time_zone or zone
    extensions = get_extensions(gradebook, name)
    for submission in assignment.submissions:
        if submission.student_id in extensions:
            submission.extension = extensions[submission.student_id] - assignment.duedate
    gradebook.db.commit()


def describe_deadlines(course: Course, gradebook: api.Gradebook, name: str) -> list[str]:
    """Return the lines that list the due date, extensions and solution release of `name`."""
    due_at, zone = find_assignment(gradebook, name).duedate, course.settings.time_zone
    lines = [
        f"{name}: {f'due {date_parsing.format_time(due_at, zone)}' if due_at else 'no due date'}"
    ]
    lines += [
        f"  {student_id!r} has until {date_parsing.format_time(extended_at, zone)}"
        for student_id, extended_at in sorted(get_extensions(gradebook, name).items())
    ]
    if bundled_at := get_assignment_settings(gradebook, name).solutions_released_at:
        lines.append(
            f"  Its solutions were bundled on {date_parsing.format_time(bundled_at, zone)}."
        )
    return lines
