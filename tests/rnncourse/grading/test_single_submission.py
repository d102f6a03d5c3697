"""A bug in the autograder is logged, and never becomes a score of 0."""

import pytest

from rnncourse.gradebook.status import GradeState, NotGradedReason
from rnncourse.grading.single_submission import SubmissionGrader
from rnncourse.sandbox.limits import SandboxError
from rnncourse.storage.file_operations import StorageError
from rnncourse.submissions import instructor_notebook_matching
from support.quiz_course import QUIZ, TEST, VERSION, open_quiz


@pytest.fixture(scope="module")
def reset_quiz(tmp_path_factory):
    with open_quiz(tmp_path_factory.mktemp("quiz")) as reset:
        yield reset


@pytest.fixture
def quiz(reset_quiz):
    (quiz := reset_quiz()).save_result()
    return quiz


def grade_submission(quiz):
    """Grade ada's file, which is not a notebook, so no sandbox is reached."""
    directory = quiz.course.get_directory("submitted", "ada", QUIZ)
    return SubmissionGrader(quiz.course, quiz.assignment, None).grade_submission("ada", directory)


def inject_error(monkeypatch, error):
    def raise_error(*_):
        raise error

    monkeypatch.setattr(instructor_notebook_matching, "match_notebooks", raise_error)


def test_a_bug_is_logged_with_its_traceback_and_gives_no_score(quiz, monkeypatch, caplog):
    inject_error(monkeypatch, error := KeyError("bug"))
    quiz.repository.save_results([grade_submission(quiz)], quiz.assignment.signature, VERSION)
    (record,) = caplog.records
    assert record.exc_info[1] is error and "raise_error" in caplog.text
    status = quiz.get_status()
    assert status.state is GradeState.NOT_GRADED
    assert status.not_graded_reason is NotGradedReason.GRADING_ERROR
    assert quiz.get_grade(TEST).auto_score is None
    assert quiz.repository.get_current_fingerprints(quiz.assignment.signature, VERSION) == {}


def test_an_unreadable_submission_is_not_logged_as_a_bug(quiz, caplog):
    result = grade_submission(quiz)
    assert result.error and result.cell_results == {}
    assert caplog.records == []


@pytest.mark.parametrize("error_type", [SandboxError, StorageError])
def test_a_fault_of_the_machine_stops_the_run(quiz, monkeypatch, error_type):
    inject_error(monkeypatch, error_type("fault"))
    with pytest.raises(error_type):
        grade_submission(quiz)
