"""Saving results never changes a manual score, and flags one whose answer has changed."""

import json

import pytest
from sqlalchemy import text

from rnncourse.database import queries
from rnncourse.database.results import CellOutcome, CellResult, FaultReport
from rnncourse.errors import UnknownAssignmentError
from rnncourse.gradebook.repository import (
    ANSWER_NOT_FOUND,
    BATCH_SIZE,
    NO_RESPONSE,
    GradeRepository,
    split_batches,
)
from rnnlab.checks.error_table import ErrorTable
from rnnlab.checks.fault_localization.findings import Finding, ValueFault
from support.quiz_course import DEFAULT_RESULTS, ESSAY, QUIZ, TEST, VERSION

UNDECIDED = CellResult(None, "import missing", "No such module.", outcome=CellOutcome.UNDECIDED)


def load_record(quiz):
    return quiz.repository.load_submissions(["ada"])[1]["ada"]


def test_a_result_is_stored_under_named_keys_and_read_back(quiz):
    table = ErrorTable("gate", ["i", "f"], {"dW": [0.0, 0.5]})
    result = CellResult(1.5, "a = 2", "It fails.", table, "task.slug", CellOutcome.FAILED)
    finding = Finding(1, 2, ("dW",), ValueFault.SIGN, "A detail.", "task.slug")
    result = result._replace(faults=FaultReport("a = 2", (finding,)))
    quiz.save_result({TEST: result})
    assert json.loads(quiz.db.scalar(text("SELECT cell_results FROM rnncourse_record")))[TEST] == {
        "score": 1.5,
        "answer": "a = 2",
        "message": "It fails.",
        "error_table": {"heading": "gate", "columns": ["i", "f"], "rows": {"dW": [0.0, 0.5]}},
        "mistake_id": "task.slug",
        "outcome": "failed",
        "faults": {
            "source": "a = 2",
            "findings": [
                {
                    "first_line": 1,
                    "last_line": 2,
                    "outputs": ["dW"],
                    "fault": "sign",
                    "detail": "A detail.",
                    "mistake_id": "task.slug",
                }
            ],
        },
    }
    record = load_record(quiz)
    assert record.cell_results == DEFAULT_RESULTS | {TEST: result}
    assert record.cell_results[TEST].outcome is CellOutcome.FAILED
    assert record.cell_results[TEST].error_table.rows == table.rows
    assert quiz.get_submission().score == 2.5


def test_a_changed_answer_is_flagged_until_the_reviewed_one_returns(quiz):
    quiz.save_result()
    quiz.grade_manually(ESSAY, 1.5)
    for answer, expected in [
        ("Because.", False),
        ("No.", True),
        ("No.", True),
        ("Because.", False),
    ]:
        quiz.save_result({ESSAY: CellResult(None, answer)}, text=answer)
        grade = quiz.get_grade(ESSAY)
        assert (grade.manual_score, grade.needs_manual_grade) == (1.5, expected), answer


@pytest.mark.parametrize(("key", "expected"), [(ESSAY, False), (TEST, True)])
def test_another_extraction_of_the_same_files_is_flagged_only_for_code(quiz, key, expected):
    quiz.save_result()
    quiz.grade_manually(key, 1)
    quiz.save_result({key: DEFAULT_RESULTS[key]._replace(answer="extracted differently")})
    assert quiz.get_grade(key).needs_manual_grade is expected


def test_an_error_clears_the_autograded_scores_and_keeps_the_manual_ones(quiz):
    quiz.save_result()
    quiz.grade_manually(ESSAY, 1.5)
    quiz.save_result(cell_results={}, fingerprint="", error="unreadable")
    assert (quiz.get_grade(TEST).auto_score, quiz.get_grade(ESSAY).manual_score) == (None, 1.5)
    assert quiz.get_grade(TEST).needs_manual_grade and quiz.get_grade(ESSAY).needs_manual_grade
    quiz.save_result()
    assert not quiz.get_submission().needs_manual_grade


@pytest.mark.parametrize(
    ("answer", "expected"), [(None, ANSWER_NOT_FOUND), ("", NO_RESPONSE), ("Because.", None)]
)
def test_the_automatic_comment_reports_a_missing_answer(quiz, answer, expected):
    quiz.save_result({ESSAY: CellResult(None, answer)}, unanswered_keys=("one/a",))
    comments = quiz.repository.get_comments(quiz.get_submission())
    assert (comments[ESSAY].auto_comment, comments["one/a"].auto_comment) == (expected, NO_RESPONSE)


def test_only_a_conclusive_result_of_this_version_and_signature_is_current(quiz):
    quiz.save_result()
    quiz.save_result({TEST: UNDECIDED}, student_id="undecided")
    quiz.save_result(student_id="unreadable", cell_results={}, error="unreadable")
    quiz.save_result(student_id="earlier", version="b" * 64)
    fingerprints = quiz.repository.get_current_fingerprints(quiz.assignment.signature, VERSION)
    assert fingerprints == {"ada": quiz.submit()}
    assert quiz.repository.get_current_fingerprints("another signature", VERSION) == {}


def test_a_note_lasts_until_the_files_change(quiz):
    quiz.save_result(note="renamed")
    quiz.save_result()
    assert load_record(quiz).note == "renamed"
    quiz.save_result(text="second version")
    assert load_record(quiz).note == ""


def test_lookups_add_no_rows(quiz):
    dump = quiz.dump_database()
    assert queries.get_assignment_settings(quiz.gradebook, QUIZ).column_id is None
    assert quiz.repository.load_students(["unknown"])["unknown"].id == "unknown"
    assert quiz.repository.load_submissions(["unknown"]) == ({}, {})
    with pytest.raises(UnknownAssignmentError):
        GradeRepository(quiz.gradebook, "unknown")
    assert quiz.dump_database() == dump

    queries.get_or_create_assignment_settings(quiz.gradebook, QUIZ).column_id = "7"
    assert queries.get_assignment_settings(quiz.gradebook, QUIZ).column_id == "7"


def test_batches_cover_every_item_once():
    items = list(range(2 * BATCH_SIZE + 1))
    assert list(split_batches(items)) == [items[:BATCH_SIZE], items[BATCH_SIZE:-1], items[-1:]]
