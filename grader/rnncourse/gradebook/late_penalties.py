"""Compute late penalties with the course's nbgrader plugin, and store them for formgrader.

A due date, an extension or a manual score may change after grading, so a stored penalty is only a
copy. Statuses and exports compute their own.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from nbgrader import api
from nbgrader.preprocessors import AssignLatePenalties
from sqlalchemy import func, select, true
from sqlalchemy.orm import selectinload

from rnncourse.course.assignment import is_built_in
from rnncourse.course.course import Course
from rnncourse.database.schema import GradingRecord
from rnncourse.gradebook import active_attempts, deadlines
from rnncourse.gradebook.repository import STALE_STOCK_VERSION, STOCK_VERSION, GradeRepository
from rnncourse.submissions import submitted_files


def compute_seconds_late(submitted_at: datetime | None, due_at: datetime | None) -> float:
    """Return the seconds from `due_at` to `submitted_at`; 0 if on time, or if either is None."""
    return max(0, (submitted_at - due_at).total_seconds()) if submitted_at and due_at else 0


class LatePolicy:
    """One assignment's due dates, active attempts and penalty plugin. It never writes."""

    def __init__(self, course: Course, repository: GradeRepository) -> None:
        self._course, self._name = course, repository.assignment_name
        self._due_at = repository.assignment.duedate
        self.extensions = deadlines.get_extensions(repository.gradebook, self._name)
        self.attempts = active_attempts.get_active_attempts(repository.gradebook, self._name)
        preprocessor = AssignLatePenalties(config=course.config)
        self._plugin: Any = preprocessor.plugin_class(parent=preprocessor)

    def compute_lateness(
        self, submission: api.SubmittedAssignment, grader_version: str | None
    ) -> tuple[datetime | None, datetime | None, dict[api.SubmittedNotebook, float | None]]:
        """Return the time of `submission`, its due date, and the penalty of each of its notebooks.

        A built-in assignment is penalized once, and an own one for each notebook, as in nbgrader.
        If `grader_version` is stock nbgrader's or None, the penalties that it gave are kept.
        """
        student_id, submitted_at = submission.student_id, submission.timestamp
        if attempt := self.attempts.get(student_id):
            directory = self._course.get_directory("submitted", student_id, self._name)
            if not (directory / submitted_files.TIMESTAMP_FILE).exists():
                submitted_at = active_attempts.get_submission_time(self._course, attempt)
        due_at = self.extensions.get(student_id, self._due_at)
        seconds_late = compute_seconds_late(submitted_at, due_at)
        penalties = dict.fromkeys(notebooks := submission.notebooks)
        if not seconds_late:
            return submitted_at, due_at, penalties
        if grader_version in (None, STOCK_VERSION, STALE_STOCK_VERSION):
            return submitted_at, due_at, {row: row.late_submission_penalty for row in notebooks}
        groups = [[notebook] for notebook in notebooks]
        if is_built_in(self._name):
            groups = [sorted(notebooks, key=lambda row: row.notebook.name != self._name)]
        for group in groups:
            score = sum(grade.score for notebook in group for grade in notebook.grades)
            penalty = self._plugin.late_submission_penalty(student_id, score, seconds_late)
            penalties[group[0]] = None if penalty is None else min(max(penalty, 0), score)
        return submitted_at, due_at, penalties


def apply_late_penalties(
    course: Course, repository: GradeRepository, student_ids: Collection[str] = ()
) -> None:
    """Store the timestamp, extension and penalties of `student_ids`, or of every submission."""
    policy, table = LatePolicy(course, repository), api.SubmittedAssignment
    query = (
        select(table, GradingRecord.grader_version)
        .filter_by(assignment_id=repository.assignment.id)
        .where(table.student_id.in_(student_ids) if student_ids else true())
        .outerjoin(
            GradingRecord,
            (GradingRecord.student_id == table.student_id)
            & (GradingRecord.assignment == repository.assignment_name),
        )
        .where(func.coalesce(GradingRecord.error, "") == "")
        .options(selectinload(table.notebooks))
    )
    for submission, grader_version in repository.db.execute(query).all():
        submission.timestamp, due_at, penalties = policy.compute_lateness(
            submission, grader_version
        )
        for notebook, penalty in penalties.items():
            notebook.late_submission_penalty = penalty
        if submission.student_id in policy.extensions:
            submission.extension = due_at - repository.assignment.duedate
    repository.db.commit()
