"""An own assignment that stock nbgrader graded under release 0.2.0 keeps its grades."""

import shutil

import pytest

from support.cli_runner import CourseCli
from support.helpers import ROOT, open_gradebook
from support.instructor_notebooks import (
    read_scores,
    run_nbgrader,
    set_manual_grade,
    submit_notebook,
)

pytestmark = pytest.mark.slow
QUIZ = "Quiz"


@pytest.fixture
def course(tmp_path):
    shutil.unpack_archive(
        ROOT / "tests/compatibility/course_8c0ded2.tar.xz", tmp_path, filter="data"
    )
    return tmp_path / "course"


def read_final_scores(course):
    scores = CourseCli(course).export_scores(QUIZ)
    return scores["wli"], scores["zoe"]


def test_manual_grades_and_comments_survive_a_regrade_with_new_points(course):
    cli = CourseCli(course)
    set_manual_grade(course, QUIZ, "zoe", "one/check_a", 1)
    cli("points quiz why=4")
    assert read_final_scores(course) == ("not graded", "not graded")
    assert "Looked at 2 new" in cli("grade quiz")
    assert read_final_scores(course) == (3 + 3 + 1, 1 + 3 + 1)
    assert "Say more." in (course / "feedback/zoe/Quiz/one.html").read_text()


def test_a_penalty_is_kept_and_a_resubmission_is_not_final(course):
    with open_gradebook(course) as gradebook:
        gradebook.update_or_create_assignment(QUIZ, duedate="2030-01-01 00:00:00 UTC")
        gradebook.update_or_create_submission(QUIZ, "wli", timestamp="2030-01-02 00:00:00 UTC")
        gradebook.find_submission_notebook("one", QUIZ, "wli").late_submission_penalty = 3
        gradebook.db.commit()
    submit_notebook(course, "zoe", QUIZ, "one", a="a = 2", why="Because.")
    assert read_final_scores(course) == (5.5 - 3, "not graded")


def test_grades_are_exported_and_reported_without_the_autograded_notebooks(course):
    shutil.rmtree(course / "autograded/wli/Quiz")
    CourseCli(course)("report quiz")
    shutil.rmtree(course / "source/Quiz")
    assert read_final_scores(course) == (5.5, 2.5)


def test_formgraders_button_does_not_silently_lower_a_stock_score(course):
    with open_gradebook(course) as gradebook:
        gradebook.find_grade("check_a", "one", QUIZ, "zoe").auto_score = 3
        gradebook.db.commit()
    result = run_nbgrader(course, "autograde", QUIZ, "zoe")
    assert result["success"], result
    assert read_scores(course, QUIZ, "zoe")["one/check_a"] == 3
    assert "one/check_a from 3 to 0" in CourseCli(course)("export quiz")
