"""Cells can change after grading, as long as no manual grade is lost."""

import pytest

from rnncourse.gradebook.cell_sync import GradedCellRemovedError, sync_cells
from support.quiz_course import ESSAY, QUIZ, TEST, write_first_notebook


@pytest.fixture
def quiz(quiz):
    quiz.save_result()
    quiz.grade_manually(ESSAY, 1.5)
    return quiz


def change_points(quiz, **points):
    write_first_notebook(quiz.course.root, **points)
    sync_cells(quiz.gradebook, quiz.assignment)


def test_scores_are_rescaled_and_a_manual_one_survives_zero_points(quiz):
    for essay_points, expected in [(4, 3), (0, 0), (2, 1.5)]:
        change_points(quiz, test_points=6, essay_points=essay_points)
        assert (quiz.get_grade(TEST).auto_score, quiz.get_grade(ESSAY).manual_score) == (
            6,
            expected,
        )


def test_a_score_entered_after_rescaling_replaces_the_stored_fraction(quiz):
    change_points(quiz, essay_points=4)
    quiz.grade_manually(ESSAY, 1)
    change_points(quiz, essay_points=8)
    assert quiz.get_grade(ESSAY).manual_score == 2


def test_only_a_cell_without_a_manual_score_can_be_removed(quiz):
    change_points(quiz, test_points=None)
    assert quiz.get_submission().score == 2.5
    with pytest.raises(GradedCellRemovedError, match="'why'"):
        change_points(quiz, test_points=None, essay_points=None)


def test_a_graded_notebook_cannot_be_removed(quiz):
    (quiz.course.root / f"source/{QUIZ}/two.ipynb").unlink()
    with pytest.raises(GradedCellRemovedError, match=r"two\.ipynb"):
        sync_cells(quiz.gradebook, quiz.assignment)
