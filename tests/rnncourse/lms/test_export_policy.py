"""Which grades are uploaded, decided from plain records, without a course or a gradebook."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from nbgrader.api import Student

from rnncourse.database.schema import Attempt
from rnncourse.gradebook.status import GradeState, GradeStatus
from rnncourse.lms.adapter_protocol import SheetRow, parse_grade_cell
from rnncourse.lms.adapters import blackboard, canvas, moodle
from rnncourse.lms.export_policy import (
    ExportCandidate,
    ExportDecision,
    ExportPolicy,
    SkipReason,
    decide_export,
)
from rnncourse.lms.grade_export import report_decisions
from rnncourse.roster.identity import Person

NOON = datetime(2030, 3, 1, 12)
HOUR = timedelta(hours=1)
POLICY = ExportPolicy(blackboard.ADAPTER, max_score=16, sheet_saved_at=2e9)
CANVAS_POLICY = POLICY._replace(adapter=canvas.ADAPTER)
MOODLE_POLICY = POLICY._replace(adapter=moodle.ADAPTER, time_zone="UTC")


def build_candidate(cell="", state=GradeState.GRADED, score=12, penalty=0, row=None, **fields):
    status = GradeStatus(
        Student(id="zoe"), None, None, None, state, raw_score=score, late_penalty=penalty
    )
    sheet_row = SheetRow(Person(2, []), parse_grade_cell(cell), **(row or {}))
    return ExportCandidate(status, sheet_row, **fields)


def decide(policy=POLICY, **fields):
    """Return the score to upload, or else the reason to skip it."""
    decision = decide_export(policy, build_candidate(**fields))
    return decision.skip_reason or decision.new_score


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("", 12),
        ("-", 12),
        ("Needs Grading", 12),
        ("In Progress(0.00)", 12),
        ("12,00", SkipReason.UNCHANGED),
        ("Ready to Post(12.00)", SkipReason.UNCHANGED),
        ("0", SkipReason.FOREIGN_GRADE),
        ("Needs Grading(7.00)", SkipReason.FOREIGN_GRADE),
        ("B+", SkipReason.FOREIGN_GRADE),
        ("EX", SkipReason.EXCUSED),
        ("N/A", SkipReason.UNAVAILABLE),
    ],
)
def test_only_a_cell_without_a_grade_is_filled(cell, expected):
    assert decide(cell=cell) == expected


def test_a_grade_is_replaced_if_it_was_exported_or_the_instructor_overwrites_it():
    assert decide(cell="5", exported_scores=[5]) == 12
    assert decide(cell="5", exported_scores=[4]) is SkipReason.FOREIGN_GRADE
    assert decide(POLICY._replace(overwrite_ids={"wli"}), cell="5") is SkipReason.FOREIGN_GRADE
    for overwrite_ids in ({"zoe"}, {"all"}):
        policy = POLICY._replace(overwrite_ids=overwrite_ids)
        assert decide(policy, cell="5") == 12
        assert decide(policy, cell="Exempt") is SkipReason.EXCUSED
        assert decide(policy, cell="5", row={"is_locked": True}) is SkipReason.LOCKED


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"state": GradeState.NOT_GRADED}, SkipReason.NOT_FINAL),
        ({"state": GradeState.NEEDS_MANUAL_GRADE}, SkipReason.NOT_FINAL),
        ({"state": GradeState.MISSING}, SkipReason.NO_SUBMISSION),
        ({"state": GradeState.MISSING, "cell": "EX"}, SkipReason.EXCUSED),
        ({"state": GradeState.MISSING, "cell": "Needs Grading"}, SkipReason.NOT_IMPORTED),
        ({"state": GradeState.MISSING, "row": {"submitted_at": NOON}}, SkipReason.NOT_IMPORTED),
    ],
)
def test_only_a_final_grade_is_uploaded(fields, expected):
    assert decide(**fields) is expected


def test_a_student_needs_a_row():
    candidate = build_candidate()._replace(row=None)
    assert decide_export(POLICY, candidate).skip_reason is SkipReason.NOT_IN_SHEET


def test_a_score_is_scaled_after_the_penalty_and_rounded_to_hundredths():
    assert decide(POLICY._replace(scale_factor=1 / 3), penalty=2) == 3.33
    assert decide(penalty=12) == 0


def test_extra_credit_needs_the_option_and_an_lms_that_accepts_it():
    assert decide(score=16) == 16
    assert decide(score=17) is SkipReason.EXTRA_CREDIT_UNCONFIRMED
    assert decide(score=17, cell="17") is SkipReason.UNCHANGED
    assert decide(POLICY._replace(allow_extra_credit=True), score=17) == 17
    policy = MOODLE_POLICY._replace(allow_extra_credit=True)
    assert decide(policy, score=17) is SkipReason.EXTRA_CREDIT_REJECTED


@pytest.mark.parametrize(
    ("policy", "attempt", "expected"),
    [
        (POLICY, Attempt(), [10, 10, 12]),
        (CANVAS_POLICY, Attempt(), [12, 12, 12]),
        (CANVAS_POLICY, None, [SkipReason.PENALTY_UNDECIDED, 10, 12]),
    ],
    ids=["no late policy", "from the LMS", "from elsewhere"],
)
def test_lateness_is_penalized_once(policy, attempt, expected):
    policies = (policy._replace(apply_penalty=option) for option in (None, True, False))
    assert [decide(variant, penalty=2, attempt=attempt) for variant in policies] == expected


def test_feedback_shows_the_penalty_that_is_exported():
    decision = decide_export(CANVAS_POLICY, build_candidate(penalty=2, attempt=Attempt()))
    assert decision.has_feedback and decision.candidate.status.late_penalty == 0


def test_a_penalty_that_the_sheet_contradicts_needs_the_option():
    row = {"submitted_at": NOON, "may_be_on_time": True}
    fields = {"row": row, "attempt": Attempt(local_time=NOON)}
    assert decide(MOODLE_POLICY, **fields) == 12
    assert decide(MOODLE_POLICY, penalty=2, **fields) is SkipReason.LATENESS_DISPUTED
    assert decide(MOODLE_POLICY._replace(apply_penalty=True), penalty=2, **fields) == 10


@pytest.mark.parametrize(
    ("local_time", "time_zone", "downloaded_at", "expected"),
    [
        (NOON, "UTC", NOON - HOUR, 12),
        (NOON - HOUR, "UTC", NOON + HOUR, SkipReason.RESUBMITTED),
        (None, "UTC", NOON + HOUR, 12),
        (None, "UTC", NOON - HOUR, SkipReason.RESUBMITTED),
        (None, None, NOON + 11 * HOUR, SkipReason.POSSIBLY_RESUBMITTED),
        (None, None, NOON + 13 * HOUR, 12),
    ],
)
def test_a_grade_is_for_the_attempt_in_the_sheet(local_time, time_zone, downloaded_at, expected):
    actual = decide(
        MOODLE_POLICY._replace(time_zone=time_zone),
        row={"submitted_at": NOON},
        attempt=Attempt(local_time=local_time),
        downloaded_at=downloaded_at.replace(tzinfo=UTC).timestamp(),
    )
    assert actual == expected


@pytest.mark.parametrize("reason", SkipReason)
def test_every_reason_but_an_unchanged_grade_is_reported(reason):
    decision = ExportDecision(build_candidate("5", row={"submitted_at": NOON}), reason, 12)
    sheet = SimpleNamespace(is_draft=lambda person: False)
    lines = list(map(str, report_decisions(sheet, MOODLE_POLICY, [decision])))
    assert ["zoe" in line for line in lines] == ([] if reason is SkipReason.UNCHANGED else [True])
    assert decision.has_feedback == (reason is SkipReason.UNCHANGED)
