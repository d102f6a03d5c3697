"""Each state and reason of a grade status."""

import shutil

import pytest

from rnncourse.database.results import CellOutcome, CellResult
from rnncourse.database.schema import Attempt, GroupMember
from rnncourse.gradebook.status import (
    GradeState,
    NotGradedReason,
    PendingReview,
    ReviewReason,
    iter_statuses,
)
from support.quiz_course import ESSAY, QUIZ, TEST, write_first_notebook


def test_a_submission_is_graded_once_its_written_answer_has_a_score(quiz):
    quiz.gradebook.add_student("ada")
    assert quiz.get_status().state is GradeState.MISSING
    quiz.submit()
    assert quiz.get_status().not_graded_reason is NotGradedReason.NEVER_GRADED

    quiz.save_result()
    status = quiz.get_status()
    assert (status.state, status.raw_score) == (GradeState.NEEDS_MANUAL_GRADE, 4)
    assert status.pending_reviews == (PendingReview(ESSAY, ReviewReason.MANUALLY_GRADED_CELL),)
    assert not status.needs_attention

    quiz.grade_manually(ESSAY, 1.5)
    status = quiz.get_status()
    assert (status.state, status.score, status.note) == (GradeState.GRADED, 5.5, "")


def fail_grading(quiz):
    quiz.save_result(cell_results={}, error="no {notebook}")


def change_points(quiz):
    write_first_notebook(quiz.course.root, test_points=4)
    quiz.course.clear_assignment_cache()


def change_submission(quiz):
    quiz.submit(text="second version")


def replace_directory_with_link(quiz):
    shutil.rmtree(directory := quiz.course.get_directory("submitted", "ada", QUIZ))
    directory.symlink_to(quiz.course.root / "source")


def import_attempt(quiz):
    names = ["lms_name", "submitter_id", "submitter_name", "feedback_name", "digest", "directory"]
    quiz.db.add(
        Attempt(assignment=QUIZ, student_id="ada", is_late=False, **dict.fromkeys(names, ""))
    )


@pytest.mark.parametrize(
    ("invalidate_grade", "expected"),
    [
        (fail_grading, NotGradedReason.GRADING_ERROR),
        (change_points, NotGradedReason.ASSIGNMENT_CHANGED),
        (change_submission, NotGradedReason.SUBMISSION_CHANGED),
        (replace_directory_with_link, NotGradedReason.SUBMISSION_UNREADABLE),
        (import_attempt, NotGradedReason.ATTEMPT_SUPERSEDED),
    ],
)
def test_an_outdated_grade_has_a_reason_and_no_score(quiz, invalidate_grade, expected):
    quiz.save_result()
    quiz.grade_manually(ESSAY, 2)
    invalidate_grade(quiz)
    status = quiz.get_status()
    assert (status.state, status.not_graded_reason) == (GradeState.NOT_GRADED, expected)
    assert status.score == 0 and status.note and status.detail in status.note


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (CellResult(None, None), ReviewReason.ANSWER_NOT_FOUND),
        (CellResult(None, "a", outcome=CellOutcome.UNDECIDED), ReviewReason.AUTOGRADER_UNDECIDED),
    ],
)
def test_an_unusual_review_needs_attention(quiz, result, expected):
    quiz.save_result({TEST: result})
    status = quiz.get_status()
    assert status.pending_reviews[0] == PendingReview(TEST, expected)
    assert status.needs_attention


def test_a_changed_answer_is_listed_with_its_earlier_score(quiz):
    quiz.save_result()
    quiz.grade_manually(ESSAY, 1.5)
    quiz.save_result({ESSAY: CellResult(None, "No.")}, text="second version")
    status = quiz.get_status()
    assert status.pending_reviews == (PendingReview(ESSAY, ReviewReason.ANSWER_CHANGED, 1.5),)
    assert status.note == "one/why (changed since it was given 1.5)"


def test_a_parenthesis_in_a_cell_key_does_not_need_attention(quiz):
    quiz.save_result()
    review = PendingReview("part (b)/why", ReviewReason.MANUALLY_GRADED_CELL)
    assert not quiz.get_status()._replace(pending_reviews=(review,)).needs_attention


def test_a_group_member_shares_the_grade_unless_several_others_submitted(quiz):
    quiz.db.add_all(GroupMember(assignment=QUIZ, student_id=key, group="g") for key in "abc")
    quiz.save_result(student_id="a")
    status = quiz.get_status("c")
    assert (status.raw_score, status.is_from_group_member) == (4, True)
    assert not quiz.get_status("a").is_from_group_member

    quiz.submit("b")
    status = quiz.get_status("c")
    assert status.not_graded_reason is NotGradedReason.SEVERAL_GROUP_SUBMISSIONS
    assert (status.detail, status.submission) == ("a, b", None)


def test_every_enrolled_or_submitting_student_is_listed_and_none_is_added(quiz):
    quiz.gradebook.add_student("enrolled")
    quiz.submit("unenrolled")
    quiz.save_result()
    dump = quiz.dump_database()
    statuses = list(iter_statuses(quiz.course, quiz.repository))
    assert [status.student.id for status in statuses] == ["ada", "enrolled", "unenrolled"]
    assert quiz.dump_database() == dump
