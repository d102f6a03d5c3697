"""A new release never lowers a score until the instructor accepts the change."""

import pytest

from rnncourse.database.results import CellOutcome, CellResult
from rnncourse.gradebook.held_scores import get_held_scores
from rnncourse.grading import grader_version, task_scoring
from rnncourse.grading.gradebook_update import store_results
from support.cli_runner import LSTM_MISTAKE, MAX_SCORES, A
from support.helpers import append_config, run_command
from support.lms_simulators import Canvas
from support.quiz_course import TEST

LOWER_RESULT = CellResult(1.0, "a = 1", "It fails.", outcome=CellOutcome.FAILED)
NEW_RELEASE, NEW_SETTINGS = "b" * 32 + "a" * 32, "a" * 32 + "b" * 32


def regrade(quiz, version=NEW_RELEASE, accepted_ids=(), **fields):
    results = [quiz.build_result({TEST: LOWER_RESULT}, **fields)]
    store_results(quiz.repository, results, quiz.assignment.signature, version, accepted_ids)


def test_a_held_cell_keeps_its_previous_result(quiz):
    quiz.save_result()
    for _ in range(2):
        regrade(quiz)
        assert get_held_scores(quiz.repository) == {"ada": [(TEST, 3, 1)]}
        assert quiz.get_status().record.get_cell_result(TEST).outcome is CellOutcome.PASSED
    quiz.grade_manually(TEST, 2)
    assert get_held_scores(quiz.repository) == {}


@pytest.mark.parametrize(
    "options", [{"version": NEW_SETTINGS}, {"accepted_ids": ["ada"]}, {"text": "second version"}]
)
def test_new_settings_acceptance_or_a_resubmission_lowers_the_score(quiz, options):
    quiz.save_result()
    regrade(quiz, **options)
    assert (quiz.get_grade(TEST).auto_score, get_held_scores(quiz.repository)) == (1, {})


@pytest.fixture
def canvas(cli, tmp_path, monkeypatch):
    """Two exported grades, and then a release that gives no partial credit."""
    canvas = Canvas(tmp_path, dict(MAX_SCORES))
    for login in ("wli", "zoe"):
        canvas.submit(A, login, cli.build_notebook(A, [LSTM_MISTAKE]))
    cli.import_download(canvas)
    cli.upload_grades(canvas)
    assert canvas.get_scores(A) == {"wli": 10.5, "zoe": 10.5}
    monkeypatch.setattr(task_scoring, "compute_points", lambda *_: 0.0)
    monkeypatch.setattr(grader_version, "compute_grader_version", lambda limits: "f" * 64)
    return canvas


@pytest.mark.slow
def test_a_lower_score_is_held_and_listed_until_it_is_accepted(cli, canvas):
    for output in (cli("grade", A), cli("grade", A, "--force"), cli.upload_grades(canvas)):
        assert canvas.get_scores(A) == {"wli": 10.5, "zoe": 10.5}
        assert "'wli': test_lstm_step from 1.5 to 0" in output
    assert "1.5 of 3" in (cli.course / f"feedback/wli/{A}/{A}.html").read_text()

    assert "'wli'" not in cli("grade", A, "--accept-lower", "WLI")
    assert cli.export_scores()["zoe"] == 10.5
    assert "no held score" in cli("grade", A, "--accept-lower", "wli", status=1)
    assert "held" not in cli("grade", A, "--accept-lower", "all")
    cli.upload_grades(canvas)
    assert canvas.get_scores(A) == {"wli": 9, "zoe": 9}


@pytest.mark.slow
def test_a_held_score_follows_the_points_and_ends_with_a_resubmission(cli, canvas):
    cli("points", A, "lstm_step=6")
    assert "test_lstm_step from 3 to 0" in cli("grade", A)
    canvas.submit(A, "zoe", cli.build_notebook(A, [LSTM_MISTAKE]) + b"\n")
    cli.import_download(canvas)
    scores = cli.export_scores()
    assert (scores["wli"], scores["zoe"]) == (12, 9)


@pytest.mark.slow
def test_nbgrader_holds_a_lower_score_too(cli, canvas):
    append_config(
        cli.course,
        "from rnncourse.grading import grader_version, task_scoring",
        "grader_version.compute_grader_version = lambda limits: 'f' * 64",
        "task_scoring.compute_points = lambda *_: 0.0",
    )
    output = run_command(cli.course, "nbgrader", "autograde", A, "--force", "--student", "wli")
    assert cli.export_scores()["wli"] == 10.5
    assert "test_lstm_step from 1.5 to 0" in output
