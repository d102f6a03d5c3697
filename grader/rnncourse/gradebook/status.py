"""Each student's grade status for an assignment. Nothing here writes to the gradebook."""

from collections.abc import Collection, Iterator
from datetime import datetime
from enum import Enum, StrEnum
from pathlib import Path
from typing import NamedTuple

from nbgrader import api
from sqlalchemy import select

from rnncourse.course.assignment import is_built_in
from rnncourse.course.course import Course
from rnncourse.database.results import CellOutcome
from rnncourse.database.schema import Attempt, GradingRecord
from rnncourse.gradebook import active_attempts
from rnncourse.gradebook.late_penalties import LatePolicy, compute_seconds_late
from rnncourse.gradebook.repository import GradeRepository, split_batches
from rnncourse.gradebook.stock_grades import infer_stock_records
from rnncourse.roster import groups
from rnncourse.submissions import submitted_files, written_answers
from rnncourse.submissions.read_errors import UngradableSubmissionError


class GradeState(StrEnum):
    """The values of the exported `status` column. Only GRADED has a final score."""

    GRADED = "graded"
    NEEDS_MANUAL_GRADE = "to be marked"
    NOT_GRADED = "not graded"
    MISSING = "missing"


class NotGradedReason(Enum):
    """Why a submission has no current grade. A value is the template of its note."""

    SEVERAL_GROUP_SUBMISSIONS = "several members of their group have submitted: {detail}"
    ATTEMPT_SUPERSEDED = "another attempt now counts; grade again"
    NEVER_GRADED = "rnncourse grade has not seen it"
    GRADING_ERROR = "{detail}"
    ASSIGNMENT_CHANGED = "the assignment changed after it was graded"
    SUBMISSION_CHANGED = "the submission changed after it was graded"
    SUBMISSION_UNREADABLE = "the submission is no longer readable: {detail}"


class ReviewReason(Enum):
    """Why a cell needs a manual grade. A value is the template of its note."""

    MANUALLY_GRADED_CELL = "{cell_key}"
    ANSWER_NOT_FOUND = "{cell_key} (answer not found)"
    ANSWER_CHANGED = "{cell_key} (changed since it was given {manual_score:g})"
    ANSWER_TRUNCATED = "{cell_key} (answer truncated)"
    AUTOGRADER_UNDECIDED = "{cell_key} (the autograder could not decide)"


class PendingReview(NamedTuple):
    """A cell that needs a manual grade."""

    cell_key: str
    reason: ReviewReason
    manual_score: float | None = None  # given for an earlier answer


class GradeStatus(NamedTuple):
    """One student's state and scores. Its database rows expire at the next commit."""

    student: api.Student
    submission: api.SubmittedAssignment | None  # in a group, it may be another member's
    record: GradingRecord | None
    attempt: Attempt | None
    state: GradeState
    not_graded_reason: NotGradedReason | None = None
    detail: str = ""  # for the template of `not_graded_reason`
    pending_reviews: tuple[PendingReview, ...] = ()
    raw_score: float = 0  # so far, before the penalty
    late_penalty: float = 0
    submitted_at: datetime | None = None  # UTC
    due_at: datetime | None = None  # UTC, with any extension

    @property
    def score(self) -> float:
        """The score after the late penalty."""
        return max(0, self.raw_score - self.late_penalty)

    @property
    def seconds_late(self) -> float:
        """The seconds from the due date to the submission, or 0 if it was on time."""
        return compute_seconds_late(self.submitted_at, self.due_at)

    @property
    def is_from_group_member(self) -> bool:
        """Whether the submission is stored under another member of the student's group."""
        return self.submission is not None and self.submission.student_id != self.student.id

    @property
    def needs_attention(self) -> bool:
        """Whether a cell needs review for a reason other than that it is graded manually."""
        return any(
            review.reason is not ReviewReason.MANUALLY_GRADED_CELL
            for review in self.pending_reviews
        )

    @property
    def note(self) -> str:
        """The reason for the state, as text for display."""
        if self.not_graded_reason:
            return self.not_graded_reason.value.format(detail=self.detail)
        return "; ".join(r.reason.value.format_map(r._asdict()) for r in self.pending_reviews)

    def list_remarks(self) -> list[str]:
        """Return the facts that the CSV export appends to `note`."""
        remarks = []
        if self.submission and self.is_from_group_member:
            remarks.append(f"group work, held by {self.submission.student_id}")
        if self.attempt and self.attempt.is_late:
            remarks.append(f"late in {self.attempt.lms_name}")
        return remarks


def iter_statuses(
    course: Course, repository: GradeRepository, student_ids: Collection[str] = ()
) -> Iterator[GradeStatus]:
    """Yield the status of `student_ids`, or of everyone in the gradebook or `submitted/`, by id."""
    name, gradebook = repository.assignment_name, repository.gradebook
    assignment, policy = course.find_assignment(name), LatePolicy(course, repository)
    signature, needs_record = assignment.signature if assignment else None, is_built_in(name)
    members = groups.load_group_members(gradebook, name)
    superseded = active_attempts.plan_activations(course, gradebook, name)
    directories = course.find_submission_directories(name, () if members else student_ids)
    submitter_ids = directories.keys() | superseded.keys()
    student_ids = student_ids or {
        *repository.db.scalars(select(api.Student.id)),
        *course.list_submitting_students(),
    }
    for batch in split_batches(sorted(student_ids)):
        owner_ids = {
            key: groups.find_submission_owners(members.get(key, []), key, submitter_ids) or [key]
            for key in batch
        }
        submissions, records = repository.load_submissions([ids[0] for ids in owner_ids.values()])
        if assignment and submissions:
            records |= infer_stock_records(course, assignment, repository, submissions.keys())
        for student_id, student in repository.load_students(batch).items():
            owner_id, *other_owner_ids = owner_ids[student_id]
            submission, record = submissions.get(owner_id), records.get(owner_id)
            status = GradeStatus(
                student,
                submission,
                record,
                policy.attempts.get(owner_id),
                GradeState.NOT_GRADED,
                submitted_at=submission and submission.timestamp,
                due_at=(submission or repository.assignment).duedate,
            )
            if other_owner_ids:
                yield GradeStatus(
                    *(student, None, None, None, GradeState.NOT_GRADED),
                    not_graded_reason=NotGradedReason.SEVERAL_GROUP_SUBMISSIONS,
                    detail=", ".join(owner_ids[student_id]),
                    due_at=repository.assignment.duedate,
                )
            elif owner_id in superseded:
                yield status._replace(not_graded_reason=NotGradedReason.ATTEMPT_SUPERSEDED)
            elif not record and owner_id not in directories and (needs_record or not submission):
                yield status._replace(state=GradeState.MISSING)
            elif not submission or (needs_record and not record):
                yield status._replace(not_graded_reason=NotGradedReason.NEVER_GRADED)
            elif record and (fault := _check_record(record, signature, directories.get(owner_id))):
                yield status._replace(not_graded_reason=fault[0], detail=fault[1])
            else:
                yield _add_scores(status, repository.get_grades(submission), policy)


def _check_record(
    record: GradingRecord, signature: str | None, directory: Path | None
) -> tuple[NotGradedReason, str] | None:
    """Return why `record` gives no grade for the files in `directory`, or None if it does."""
    if record.error:
        return NotGradedReason.GRADING_ERROR, record.error
    if signature and record.signature != signature:
        return NotGradedReason.ASSIGNMENT_CHANGED, ""
    try:
        files = submitted_files.read_directory(directory) if directory else None
    except (UngradableSubmissionError, OSError) as error:
        return NotGradedReason.SUBMISSION_UNREADABLE, str(error)
    is_current = files is None or submitted_files.hash_files(files) == record.fingerprint
    return None if is_current else (NotGradedReason.SUBMISSION_CHANGED, "")


def _add_scores(
    status: GradeStatus, grades: dict[str, api.Grade], policy: LatePolicy
) -> GradeStatus:
    """Return `status` with the state, scores and times of a submission whose grades are current."""
    record = status.record
    version = record.grader_version if record else None
    submitted_at, due_at, penalties = policy.compute_lateness(status.submission, version)
    reviews = tuple(
        PendingReview(key, _get_review_reason(key, grade, record), grade.manual_score)
        for key, grade in sorted(grades.items())
        if grade.needs_manual_grade
    )
    return status._replace(
        state=GradeState.NEEDS_MANUAL_GRADE if reviews else GradeState.GRADED,
        pending_reviews=reviews,
        raw_score=sum(grade.score for grade in grades.values()),
        late_penalty=sum(filter(None, penalties.values())),
        submitted_at=submitted_at,
        due_at=due_at,
    )


def _get_review_reason(key: str, grade: api.Grade, record: GradingRecord | None) -> ReviewReason:
    result = record.get_cell_result(key) if record else None
    if result and result.answer is None:
        return ReviewReason.ANSWER_NOT_FOUND
    if grade.manual_score is not None:
        return ReviewReason.ANSWER_CHANGED
    if result and written_answers.is_truncated(result.answer):
        return ReviewReason.ANSWER_TRUNCATED
    if result and result.outcome is not CellOutcome.NOT_TESTED:
        return ReviewReason.AUTOGRADER_UNDECIDED
    return ReviewReason.MANUALLY_GRADED_CELL
