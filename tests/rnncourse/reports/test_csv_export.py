"""The columns, values and escaping of the CSV export."""

import csv
from datetime import datetime
from types import SimpleNamespace

import pytest
from nbgrader import api

from rnncourse.gradebook.status import (
    GradeState,
    GradeStatus,
    NotGradedReason,
    PendingReview,
    ReviewReason,
)
from rnncourse.reports import csv_export

DUE_AT, SUBMITTED_AT = datetime(2030, 1, 31, 23, 59), datetime(2030, 2, 1, 8, 0)
STUDENT = api.Student(id="ada", last_name="Doe, Jr.", first_name="Zoë", email="a@example.org")


def create_status(state, **fields):
    status = GradeStatus(STUDENT, None, None, None, state, raw_score=10, late_penalty=1.5)
    return status._replace(**fields)


@pytest.fixture
def export(monkeypatch, tmp_path):
    """A function that exports the same statuses for the assignments "a" and "b"."""

    def create_repository(gradebook, name):
        return SimpleNamespace(assignment=SimpleNamespace(name=name, max_score=16))

    def export_statuses(statuses, *selection):
        def iter_statuses(course, repository, student_ids):
            return [s for s in statuses if not student_ids or s.student.id in student_ids]

        monkeypatch.setattr(csv_export, "GradeRepository", create_repository)
        monkeypatch.setattr(csv_export, "iter_statuses", iter_statuses)
        gradebook = SimpleNamespace(assignments=[SimpleNamespace(name=name) for name in "ba"])
        counts = csv_export.export_grades(None, gradebook, tmp_path / "grades.csv", *selection)
        with (tmp_path / "grades.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file)), counts

    return export_statuses


def test_a_final_grade_fills_the_documented_columns_in_order(export):
    status = create_status(GradeState.GRADED, due_at=DUE_AT, submitted_at=SUBMITTED_AT)
    (row,), _ = export([status], ["a"])
    assert list(row.items()) == [
        ("assignment", "a"),
        ("duedate", "2030-01-31 23:59:00"),
        ("timestamp", "2030-02-01 08:00:00"),
        ("student_id", "ada"),
        ("last_name", "Doe, Jr."),
        ("first_name", "Zoë"),
        ("email", "a@example.org"),
        ("raw_score", "10.0"),
        ("late_submission_penalty", "1.5"),
        ("score", "8.5"),
        ("max_score", "16.0"),
        ("status", "graded"),
        ("note", ""),
    ]


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (GradeState.NEEDS_MANUAL_GRADE, "to be marked"),
        (GradeState.NOT_GRADED, "not graded"),
        (GradeState.MISSING, "missing"),
    ],
)
def test_only_a_final_grade_has_scores(export, state, expected):
    (row,), _ = export([create_status(state)], ["a"])
    assert (row["raw_score"], row["late_submission_penalty"], row["score"]) == ("", "", "")
    assert (row["status"], row["max_score"]) == (expected, "16.0")


@pytest.mark.parametrize(
    "fields",
    [
        {"pending_reviews": (PendingReview("q1", ReviewReason.ANSWER_NOT_FOUND),)},
        {"not_graded_reason": NotGradedReason.SUBMISSION_CHANGED},
    ],
)
def test_the_note_has_the_reason_and_then_the_remarks(export, fields):
    attempt = SimpleNamespace(is_late=True, lms_name="Toy")
    status = create_status(GradeState.NOT_GRADED, attempt=attempt, **fields)
    (row,), _ = export([status], ["a"])
    assert row["note"] == f"{status.note}; late in Toy"


def test_an_empty_selection_exports_everything_and_counts_each_state(export):
    statuses = [
        create_status(GradeState.GRADED),
        create_status(GradeState.MISSING, student=api.Student(id="bo")),
    ]
    rows, counts = export(statuses)
    keys = [(row["assignment"], row["student_id"]) for row in rows]
    assert keys == [("a", "ada"), ("a", "bo"), ("b", "ada"), ("b", "bo")]
    assert counts == {GradeState.GRADED: 2, GradeState.MISSING: 2}
    assert export(statuses, ["b"], ["bo"]) == (rows[3:], {GradeState.MISSING: 1})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("=1+1", "'=1+1"),
        (" +1", "' +1"),
        ("-1", "'-1"),
        ("@SUM(A1)", "'@SUM(A1)"),
        ("-", "-"),
        ("a=b", "a=b"),
        (-1, "-1.0"),
        (0.1 + 0.2, "0.3"),
        (None, ""),
        ("a;b", '"a;b"'),
    ],
)
def test_formulas_are_escaped_and_numbers_are_rounded(value, expected):
    assert csv_export.format_csv([["x", value]], ";") == f"x;{expected}\r\n"
