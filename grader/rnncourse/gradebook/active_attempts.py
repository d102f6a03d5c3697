"""Select each student's active attempt, which is the one to grade, and copy it to `submitted/`."""

from datetime import datetime
from zoneinfo import ZoneInfo

from nbgrader.api import Gradebook

from rnncourse.course import date_parsing
from rnncourse.course.course import Course
from rnncourse.database import queries
from rnncourse.database.schema import ActiveAttempt, Attempt
from rnncourse.errors import RnncourseError
from rnncourse.gradebook import deadlines
from rnncourse.storage.file_operations import archive_path, copy_directory, create_directory
from rnncourse.submissions.attempts import group_attempts, select_latest_attempt


def get_submission_time(course: Course, attempt: Attempt) -> datetime | None:
    """Return when `attempt` was submitted, in UTC, or None if that is unknown."""
    if attempt.local_time and course.settings.time_zone:
        return date_parsing.convert_to_utc(attempt.local_time, ZoneInfo(course.settings.time_zone))
    return attempt.utc_time


def require_time_zone(course: Course, gradebook: Gradebook, assignment_name: str) -> None:
    """Raise RnncourseError if `assignment_name` has a due date and `course` has no time zone.

    Call this if an attempt has a local time, which cannot be compared with a due date otherwise.
    """
    if gradebook.find_assignment(assignment_name).duedate:
        reason = f"{assignment_name} has a due date"
        date_parsing.require_time_zone(course.settings.time_zone, reason)


def set_on_time_policy(gradebook: Gradebook, assignment_name: str, prefers_on_time: bool) -> None:
    """Store whether the last attempt before the deadline is graded, rather than the last of all.

    That needs a due date, unless the attempts have attachment ids, and so their LMS's late flags.
    """
    query = gradebook.db.query(Attempt).filter_by(assignment=assignment_name)
    if prefers_on_time and not query.where(Attempt.attachment_id.is_not(None)).first():
        deadlines.require_due_date(gradebook, assignment_name)
    settings = queries.get_or_create_assignment_settings(gradebook, assignment_name)
    settings.prefers_on_time = prefers_on_time


def get_active_attempts(gradebook: Gradebook, assignment_name: str) -> dict[str, Attempt]:
    """Return the attempt at `assignment_name` that is in `submitted/`, by student id."""
    attempts = dict(
        gradebook.db.query(ActiveAttempt.student_id, Attempt)
        .join(Attempt, Attempt.id == ActiveAttempt.attempt_id)
        .filter(ActiveAttempt.assignment == assignment_name)
        .all()
    )
    for attempt in set(attempts.values()):
        gradebook.db.expunge(attempt)  # so that no commit expires it
    return attempts


def plan_activations(
    course: Course, gradebook: Gradebook, assignment_name: str
) -> dict[str, Attempt | None]:
    """Return the attempt to activate for each student whose `submitted/` directory is out of date.

    The value is None if the directory has the attempt of a group that the student has left.
    """
    attempts_by_group = group_attempts(gradebook, assignment_name)
    active_rows = queries.get_rows_by_student(gradebook, ActiveAttempt, assignment_name)
    if not (attempts_by_group or active_rows):
        return {}
    if any(attempt.local_time for attempts in attempts_by_group.values() for attempt in attempts):
        require_time_zone(course, gradebook, assignment_name)
    due_at = gradebook.find_assignment(assignment_name).duedate
    extensions = deadlines.get_extensions(gradebook, assignment_name)
    prefers_on_time = queries.get_assignment_settings(gradebook, assignment_name).prefers_on_time
    directories = course.find_submission_directories(assignment_name)

    def is_late(attempt: Attempt, student_id: str) -> bool:
        if (submitted_at := get_submission_time(course, attempt)) and due_at:
            return submitted_at > extensions.get(student_id, due_at)
        return attempt.is_late and student_id not in extensions

    selected: dict[str, Attempt | None] = dict.fromkeys(active_rows)
    for member_ids, attempts in attempts_by_group.items():
        on_time = [a for a in attempts if prefers_on_time and not is_late(a, member_ids[0])]
        owner_ids = [key for key in member_ids if key in directories] or [attempts[0].student_id]
        selected |= dict.fromkeys(owner_ids, select_latest_attempt(on_time or attempts))
    return {
        student_id: attempt
        for student_id, attempt in selected.items()
        if student_id not in course.excluded_student_ids
        if student_id not in active_rows
        or active_rows[student_id].attempt_id != (attempt and attempt.id)
        or (attempt and student_id not in directories)
    }


def activate_attempts(course: Course, gradebook: Gradebook, assignment_name: str) -> None:
    """Apply `plan_activations`, and archive each replaced directory in `originals/`.

    A directory changes only when its active attempt does, so an instructor's repairs are kept.
    """
    plan = plan_activations(course, gradebook, assignment_name)
    directories = course.find_submission_directories(assignment_name) if plan else {}
    rows = queries.get_rows_by_student(gradebook, ActiveAttempt, assignment_name)
    for student_id, attempt in plan.items():
        if attempt and not (course.root / attempt.directory).is_dir():
            raise RnncourseError(
                f"The attempt directory {attempt.directory} is missing. "
                "Restore it, or import its download again."
            )
        if student_id in directories:
            originals_directory = course.get_directory("originals", student_id, assignment_name)
            archive_path(directories[student_id], originals_directory)
        target = course.get_directory("submitted", student_id, assignment_name)
        if attempt:
            copy_directory(course.root / attempt.directory, target)
        else:
            create_directory(target)
        row = rows.get(student_id) or ActiveAttempt(
            assignment=assignment_name, student_id=student_id
        )
        row.attempt_id = attempt.id if attempt else None
        gradebook.db.add(row)
    gradebook.db.commit()
