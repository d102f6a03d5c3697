"""A status computes its penalty, and only `apply_late_penalties` stores it."""

from datetime import datetime, timedelta

import pytest
from nbgrader.plugins import BasePlugin

from rnncourse.database.results import CellResult, SubmissionResult
from rnncourse.gradebook import deadlines
from rnncourse.gradebook.late_penalties import apply_late_penalties, compute_seconds_late
from rnncourse.gradebook.repository import STOCK_VERSION, GradeRepository
from support.quiz_course import ESSAY, QUIZ, VERSION

DUE_AT, DAY = datetime(2030, 1, 10), timedelta(days=1)


def configure_penalty(quiz, points_per_day):
    class DailyPenalty(BasePlugin):
        def late_submission_penalty(self, student_id, score, seconds_late):
            return points_per_day * seconds_late / DAY.total_seconds()

    quiz.course.config.AssignLatePenalties.plugin_class = DailyPenalty


@pytest.fixture
def quiz(quiz):
    """ada scored 5 and 1 in the two notebooks, two days late, at 0.25 points for each day."""
    quiz.repository.assignment.duedate = DUE_AT
    quiz.save_result(timestamp=DUE_AT + 2 * DAY)
    quiz.grade_manually(ESSAY, 2)
    configure_penalty(quiz, 0.25)
    return quiz


def get_stored_penalties(submission):
    return {notebook.name: notebook.late_submission_penalty for notebook in submission.notebooks}


@pytest.mark.parametrize(
    ("submitted_at", "due_at", "expected"),
    [
        (DUE_AT + DAY, DUE_AT, 86_400),
        (DUE_AT - DAY, DUE_AT, 0),
        (None, DUE_AT, 0),
        (DUE_AT, None, 0),
    ],
)
def test_lateness_needs_both_times_and_is_never_negative(submitted_at, due_at, expected):
    assert compute_seconds_late(submitted_at, due_at) == expected


def test_a_status_has_the_penalty_before_it_is_stored(quiz):
    dump = quiz.dump_database()
    status = quiz.get_status()
    assert (status.raw_score, status.late_penalty, status.score) == (6, 1, 5)
    assert quiz.dump_database() == dump
    apply_late_penalties(quiz.course, quiz.repository)
    assert get_stored_penalties(quiz.get_submission()) == {"one": 0.5, "two": 0.5}


@pytest.mark.parametrize(("points_per_day", "expected"), [(-1, 0), (1, 2 + 1), (99, 5 + 1)])
def test_a_penalty_is_clamped_to_each_notebooks_score(quiz, points_per_day, expected):
    configure_penalty(quiz, points_per_day)
    assert quiz.get_status().late_penalty == expected


@pytest.mark.parametrize(("day_count", "expected"), [(1, 0.25), (3, None)])
def test_an_extension_replaces_a_stored_penalty(quiz, day_count, expected):
    apply_late_penalties(quiz.course, quiz.repository)
    deadlines.replace_extensions(quiz.gradebook, QUIZ, {"ada": DUE_AT + day_count * DAY})
    status = quiz.get_status()
    assert (status.due_at, status.late_penalty) == (DUE_AT + day_count * DAY, 2 * (expected or 0))
    apply_late_penalties(quiz.course, quiz.repository)
    assert get_stored_penalties(quiz.get_submission()) == {"one": expected, "two": expected}
    assert quiz.get_submission().extension == day_count * DAY


def test_only_the_selected_students_are_updated(quiz):
    quiz.save_result(student_id="bo", timestamp=DUE_AT + DAY)
    apply_late_penalties(quiz.course, quiz.repository, ["bo"])
    assert [quiz.get_submission(key).late_submission_penalty for key in ("ada", "bo")] == [0, 0.5]


def test_stock_nbgraders_penalty_is_kept(quiz):
    quiz.save_result(version=STOCK_VERSION)
    quiz.gradebook.find_submission_notebook("one", QUIZ, "ada").late_submission_penalty = 3
    apply_late_penalties(quiz.course, quiz.repository)
    assert get_stored_penalties(quiz.get_submission()) == {"one": 3, "two": None}
    assert quiz.get_status().late_penalty == 3


def test_a_built_in_assignment_is_penalized_once_on_its_total(quiz):
    name, gradebook = "04_lstm", quiz.gradebook
    gradebook.add_assignment(name, duedate=DUE_AT)
    for notebook_name in ("00_extra", name):
        gradebook.add_notebook(notebook_name, name)
        gradebook.add_grade_cell("check", notebook_name, name, max_score=2, cell_type="code")
    repository = GradeRepository(gradebook, name)
    results = dict.fromkeys(repository.cell_keys.values(), CellResult(2.0, "code"))
    repository.save_results([SubmissionResult("ada", "", DUE_AT + 12 * DAY, results)], "", VERSION)
    apply_late_penalties(quiz.course, repository)
    submission = gradebook.find_submission(name, "ada")
    assert get_stored_penalties(submission) == {"00_extra": None, name: 3}
