"""Decide which grades are safe to upload to an LMS. Nothing here reads or writes any state."""

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

from rnncourse.database.schema import Attempt
from rnncourse.gradebook.status import GradeState, GradeStatus
from rnncourse.lms.adapter_protocol import CellStatus, LmsAdapter, SheetRow
from rnncourse.lms.staleness import may_postdate_download

OVERWRITE_ALL = "all"


class SkipReason(Enum):
    """Why a grade is not uploaded. `grade_export` fills in each value's fields."""

    UNCHANGED = "{lms} already has this grade"
    NO_SUBMISSION = "nothing was submitted"
    NOT_IMPORTED = "{lms} has a submission that no imported download contained"
    NOT_IN_SHEET = "no row of the sheet has any of their ids"
    NOT_FINAL = "{state} ({note})"
    EXCUSED = "excused"
    UNAVAILABLE = (
        "{lms} shows N/A and would discard a grade: the assignment is not assigned to them, or it "
        "is anonymous and its grades are not posted"
    )
    LOCKED = "the grade is locked in {lms}"
    RESUBMITTED = "they have resubmitted since your download. Import a new one, with --sheet"
    POSSIBLY_RESUBMITTED = (
        "they may have resubmitted since your download. Import a new one, with --sheet, or set "
        "{lms}'s time zone with `due --zone`"
    )
    PENALTY_UNDECIDED = (
        "late, but not imported from {lms}. Add --no-penalty if {lms} will deduct for that, and "
        "--penalty if it will not"
    )
    LATENESS_DISPUTED = (
        "late by the due date here, but not clearly so in {lms} ({submitted_at:%F %R}, read as "
        "{time_zone}). Correct the due date or `due --zone`, or add --penalty to deduct anyway"
    )
    EXTRA_CREDIT_REJECTED = "{lms} would skip {score:g}, which is over its maximum of {max_score:g}"
    EXTRA_CREDIT_UNCONFIRMED = (
        "{score:g} is over the maximum of {max_score:g}. Correct the extra credit in formgrader, "
        "or add --allow-extra-credit to your next export"
    )
    FOREIGN_GRADE = (
        "the sheet has {cell!r}, which was not exported from here. To replace it with {score:g}, "
        "add --overwrite {student_id} to your next export"
    )


_UNGRADABLE_CELLS = {
    CellStatus.EXCUSED: SkipReason.EXCUSED,
    CellStatus.UNAVAILABLE: SkipReason.UNAVAILABLE,
}


class ExportPolicy(NamedTuple):
    """The LMS's rules and the instructor's options, for one export."""

    adapter: LmsAdapter
    max_score: float  # in the LMS
    sheet_saved_at: float  # POSIX time
    scale_factor: float = 1
    apply_penalty: bool | None = None  # None until the instructor has chosen
    overwrite_ids: Collection[str] = ()  # student ids, or OVERWRITE_ALL
    allow_extra_credit: bool = False
    time_zone: str | None = None


class ExportCandidate(NamedTuple):
    """What the gradebook and the sheet show about one student."""

    status: GradeStatus
    row: SheetRow | None
    attempt: Attempt | None = None  # the latest from this LMS, which need not be the graded one
    downloaded_at: float | None = None  # of the newest download with `attempt`
    exported_scores: Collection[float] = ()


class ExportDecision(NamedTuple):
    """What to export for one student."""

    candidate: ExportCandidate  # its status has the late penalty that is exported
    skip_reason: SkipReason | None
    score: float | None = None  # on the LMS's scale; None unless there is a final grade

    @property
    def new_score(self) -> float | None:
        """The score to upload, if any."""
        return None if self.skip_reason else self.score

    @property
    def has_feedback(self) -> bool:
        """Whether the LMS has this grade after the upload, so that its feedback is exported."""
        return self.skip_reason in (None, SkipReason.UNCHANGED)


def decide_export(policy: ExportPolicy, candidate: ExportCandidate) -> ExportDecision:
    """Return the score of `candidate` under `policy`, and the first reason not to upload it."""
    status, row = candidate.status, candidate.row
    if row and row.cell.status in _UNGRADABLE_CELLS:
        return ExportDecision(candidate, _UNGRADABLE_CELLS[row.cell.status])
    if not row:
        return ExportDecision(candidate, SkipReason.NOT_IN_SHEET)
    if status.state is GradeState.MISSING:
        is_in_lms = row.cell.status is CellStatus.NEEDS_GRADING or row.submitted_at
        reason = SkipReason.NOT_IMPORTED if is_in_lms else SkipReason.NO_SUBMISSION
        return ExportDecision(candidate, reason)
    if status.state is not GradeState.GRADED:
        return ExportDecision(candidate, SkipReason.NOT_FINAL)
    if policy.apply_penalty is False or (policy.adapter.applies_late_policy and candidate.attempt):
        candidate = candidate._replace(status=status._replace(late_penalty=0))
    score = round(candidate.status.score * policy.scale_factor, 2)
    return ExportDecision(
        candidate,
        _check_submission(policy, candidate, row) or _check_score(policy, candidate, row, score),
        score,
    )


def _check_submission(
    policy: ExportPolicy, candidate: ExportCandidate, row: SheetRow
) -> SkipReason | None:
    """Check that the LMS accepts a grade, shows the graded attempt, and agrees on lateness."""
    has_unconfirmed_penalty = candidate.status.late_penalty and policy.apply_penalty is None
    if has_unconfirmed_penalty and policy.adapter.applies_late_policy:
        return SkipReason.PENALTY_UNDECIDED
    if row.is_locked:
        return SkipReason.LOCKED
    if row.submitted_at and (attempt := candidate.attempt):
        if attempt.local_time and row.submitted_at > attempt.local_time:
            return SkipReason.RESUBMITTED
        if not attempt.local_time and may_postdate_download(
            row.submitted_at, policy.time_zone, policy.sheet_saved_at, candidate.downloaded_at
        ):
            return SkipReason.RESUBMITTED if policy.time_zone else SkipReason.POSSIBLY_RESUBMITTED
        if has_unconfirmed_penalty and row.may_be_on_time:
            return SkipReason.LATENESS_DISPUTED
    return None


def _check_score(
    policy: ExportPolicy, candidate: ExportCandidate, row: SheetRow, score: float
) -> SkipReason | None:
    """Check that `score` is new and in range, and would not replace someone else's grade."""
    if row.cell.score == score:
        return SkipReason.UNCHANGED
    if score > round(policy.max_score, 2):
        if not policy.adapter.accepts_extra_credit:
            return SkipReason.EXTRA_CREDIT_REJECTED
        if not policy.allow_extra_credit:
            return SkipReason.EXTRA_CREDIT_UNCONFIRMED
    is_foreign = row.cell.has_grade and row.cell.score not in candidate.exported_scores
    is_protected = {candidate.status.student.id, OVERWRITE_ALL}.isdisjoint(policy.overwrite_ids)
    return SkipReason.FOREIGN_GRADE if is_foreign and is_protected else None
