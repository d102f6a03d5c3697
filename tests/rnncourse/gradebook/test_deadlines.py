"""An extension keeps its end time, and covers the student's whole group."""

from datetime import datetime, timedelta

import pytest

from rnncourse.database.schema import GroupMember
from rnncourse.gradebook import deadlines
from support.quiz_course import QUIZ


def set_due_date(quiz, day, *student_ids):
    text = day and f"2030-01-{day:02} 00:00 UTC"
    deadlines.set_due_date(quiz.course, quiz.gradebook, QUIZ, text, student_ids)


def get_extension_days(quiz):
    extensions = deadlines.get_extensions(quiz.gradebook, QUIZ)
    return {student_id: due_at.day for student_id, due_at in extensions.items()}


def test_an_extension_needs_an_earlier_due_date(quiz):
    quiz.gradebook.add_student("ada")
    with pytest.raises(deadlines.DueDateError):
        set_due_date(quiz, 12, "ada")
    set_due_date(quiz, 10)
    assert deadlines.require_due_date(quiz.gradebook, QUIZ) == datetime(2030, 1, 10)
    with pytest.raises(deadlines.DueDateError):
        set_due_date(quiz, 9, "ada")
    set_due_date(quiz, 12, "ada")
    assert get_extension_days(quiz) == {"ada": 12}


def test_nbgraders_extension_keeps_its_end_time_when_the_due_date_moves(quiz):
    quiz.save_result()
    set_due_date(quiz, 10)
    quiz.gradebook.grant_extension(QUIZ, "ada", days=5)
    set_due_date(quiz, 12)
    assert get_extension_days(quiz) == {"ada": 15}
    assert quiz.get_submission().extension == timedelta(days=3)
    set_due_date(quiz, 20)
    assert get_extension_days(quiz) == {"ada": 20}
    set_due_date(quiz, None, "ada")
    assert (get_extension_days(quiz), quiz.get_submission().extension) == ({}, None)


def test_a_group_has_its_latest_extension_until_that_is_removed(quiz):
    quiz.save_result()
    quiz.gradebook.add_student("bo")
    quiz.db.add_all(
        GroupMember(assignment=QUIZ, student_id=key, group="g") for key in ("ada", "bo")
    )
    set_due_date(quiz, 10)
    set_due_date(quiz, 12, "ada")
    set_due_date(quiz, 14, "bo")
    assert get_extension_days(quiz) == {"ada": 14, "bo": 14}
    deadlines.replace_extensions(quiz.gradebook, QUIZ, {"bo": None})
    assert get_extension_days(quiz) == {"ada": 12, "bo": 12}
