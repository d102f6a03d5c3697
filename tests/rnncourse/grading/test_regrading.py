"""Manual scores survive a regrade, a resubmission, a changed assignment and a killed run."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from datetime import datetime

import nbformat
import psutil
import pytest
from nbformat.v4 import new_code_cell

from rnncourse.course.course import Course
from rnncourse.demo import synthetic_submissions
from rnncourse.gradebook.repository import BATCH_SIZE, GradeRepository
from rnncourse.gradebook.status import PendingReview, ReviewReason, iter_statuses
from rnnref.mistakes import MISTAKES_BY_ID
from support import helpers
from support.cli_runner import LSTM_MISTAKE, A, CourseCli
from support.helpers import (
    append_config,
    find_cell,
    get_max_scores,
    get_task_scores,
    insert_cells,
    list_answer_cells,
    open_gradebook,
    run_command,
)

pytestmark = pytest.mark.slow
ZERO_SCORE_MISTAKE = MISTAKES_BY_ID["lstm_step.sigmoid-on-the-candidate"]  # both outputs are wrong
ADDED_TEST = """\
params = {"U": np.zeros((4, 1)), "W": np.zeros((4, 1)), "b": np.zeros(4)}
(h, s), _ = lstm_step(params, np.ones((1, 1)), (np.ones((1, 1)), np.full((1, 1), 99.0)))
### BEGIN HIDDEN TESTS
assert h < 0.6180339
### END HIDDEN TESTS"""


def build_notebook(cli, *mistakes):
    return synthetic_submissions.build_answered_notebook(cli.course, A, mistakes)


def submit_notebook(cli, notebook, student_id="ada"):
    return helpers.submit_notebook(cli.course, student_id, A, notebook)


def grade_cell(cli, grade_id, score):
    """Save a score for ada as formgrader does."""
    with open_gradebook(cli.course) as gradebook:
        grade = gradebook.find_grade(grade_id, A, A, "ada")
        grade.manual_score, grade.needs_manual_grade = score, False
        gradebook.db.commit()


def export_score(cli, student_id="ada"):
    """Return the exported score, or the status if the score is blank."""
    return cli.export_scores()[student_id]


def get_pending_reviews(cli):
    with (course := Course.load_from_directory(cli.course)).open_gradebook() as gradebook:
        (status,) = iter_statuses(course, GradeRepository(gradebook, A), ["ada"])
        return status.pending_reviews


def force_regrade(cli, program, nbgrader_status=0):
    if program == "rnncourse":
        cli("grade", A, "--force")
    else:
        run_command(cli.course, "nbgrader", "autograde", A, "--force", status=nbgrader_status)


def edit_source(cli, change):
    notebook = synthetic_submissions.read_course_notebook(cli.course, "source", A)
    change(notebook)
    nbformat.write(notebook, cli.course / f"source/{A}/{A}.ipynb")


@pytest.fixture(scope="module")
def manually_graded_course(short_course, tmp_path_factory):
    """ada's correct notebook is graded, with 1.5 points for each of its two written answers."""
    cli = CourseCli(shutil.copytree(short_course, tmp_path_factory.mktemp("regrading") / "course"))
    submit_notebook(cli, build_notebook(cli))
    cli("grade", A)
    cli.grade_manually(A, "ada", 1.5, "Good <b>start</b>.")
    return cli.course


@pytest.fixture
def cli(manually_graded_course, tmp_path):
    return CourseCli(shutil.copytree(manually_graded_course, tmp_path / "rnn 101"))


@pytest.mark.parametrize("program", ["rnncourse", "nbgrader"])
def test_scores_and_comments_survive_a_regrade(cli, program):
    force_regrade(cli, program)
    assert export_score(cli) == 15
    cli("grade", A)
    page = (cli.course / f"feedback/ada/{A}/{A}.html").read_text()
    assert "15 of 16 points" in page
    assert "Good &lt;b&gt;start&lt;/b&gt;." in page


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ("Second thoughts.", ReviewReason.ANSWER_CHANGED),
        ("YOUR ANSWER HERE", ReviewReason.ANSWER_CHANGED),
        (None, ReviewReason.ANSWER_NOT_FOUND),
    ],
)
def test_a_changed_answer_needs_review_and_keeps_its_manual_score(cli, answer, reason):
    changed_cell, unchanged_cell = list_answer_cells(notebook := build_notebook(cli))
    if answer:
        changed_cell.source = answer
    else:
        notebook.cells.remove(changed_cell)
    submit_notebook(cli, notebook)
    assert export_score(cli) == "not graded"
    for _ in range(2):
        summary = cli("grade", A, "--force")
        assert changed_cell.id in summary and unchanged_cell.id not in summary
        assert get_pending_reviews(cli) == (PendingReview(changed_cell.id, reason, 1.5),)
    assert export_score(cli) == "to be marked"

    submit_notebook(cli, build_notebook(cli))
    cli("grade", A)
    assert export_score(cli) == 15


def test_a_manual_score_for_a_task_lasts_until_its_code_changes(cli):
    grade_cell(cli, "test_lstm_step", 2)
    insert_cells(notebook := build_notebook(cli), "setup", "scratch = 1")
    submit_notebook(cli, notebook)
    cli("grade", A)
    assert export_score(cli) == 14
    submit_notebook(cli, build_notebook(cli, ZERO_SCORE_MISTAKE))
    assert "test_lstm_step (changed since it was given 2)" in cli("grade", A)


@pytest.mark.parametrize("program", ["rnncourse", "nbgrader"])
def test_an_unreadable_resubmission_hides_the_score_and_loses_none(cli, program):
    (cli.course / f"submitted/ada/{A}/{A}.ipynb").write_text("{")
    force_regrade(cli, program, nbgrader_status=1)
    assert export_score(cli) == "not graded"
    submit_notebook(cli, build_notebook(cli))
    cli("grade", A)
    assert export_score(cli) == 15


def test_nbgrader_alone_never_exports_a_renamed_file_as_zero(cli):
    path = submit_notebook(cli, build_notebook(cli), "bo")
    path.rename(path.with_name("mine.ipynb"))
    run_command(cli.course, "nbgrader", "autograde", A, status=1)
    run_command(cli.course, "nbgrader", "export", "--to", "nbgrader.csv", "--assignment", A)
    assert export_score(cli, "bo") == "not graded"
    assert (cli.course / "nbgrader.csv").read_text() == (cli.course / "grades.csv").read_text()


@pytest.mark.parametrize("release_again", [False, True])
def test_a_test_can_be_added_after_grading(cli, release_again):
    def add_test(notebook):
        metadata = find_cell(notebook, "test_lstm_step").metadata.nbgrader
        metadata = {"nbgrader": metadata | {"grade_id": "test_own", "points": 4}}
        insert_cells(notebook, "test_lstm_init", new_code_cell(ADDED_TEST, metadata=metadata))
        find_cell(notebook, "test_memory_path").metadata.nbgrader.points = 1

    submit_notebook(cli, build_notebook(cli, LSTM_MISTAKE), "bo")  # its cache is correct
    cli("grade", A)
    edit_source(cli, add_test)
    assert export_score(cli) == "not graded"
    if release_again:
        run_command(cli.course, "nbgrader", "generate_assignment", A, "--force")
        assert "test_own" in (cli.course / f"release/{A}/{A}.ipynb").read_text()
    cli("grade", A)
    assert export_score(cli) == 18
    expected = get_max_scores(A) | {"lstm_step": 1.5, "memory_path": 1, "own": 0}
    assert get_task_scores(cli.course, A, "bo") == expected
    for step in ("feedback", "autograded"):
        assert "6180339" not in next((cli.course / step / "bo" / A).glob(f"{A}.*")).read_text()


def test_a_cell_can_be_removed_unless_it_has_a_manual_score(cli):
    edit_source(
        cli, lambda notebook: notebook.cells.remove(find_cell(notebook, "test_memory_path"))
    )
    cli("grade", A)
    assert export_score(cli) == 13
    edit_source(cli, lambda notebook: notebook.cells.remove(list_answer_cells(notebook)[0]))
    assert "has a manual score or comment" in cli("grade", A, status=1)
    with open_gradebook(cli.course) as gradebook:
        assert gradebook.find_submission(A, "ada").score == 13


def test_due_dates_extensions_and_late_penalty_plugins(cli):
    (cli.course / f"submitted/ada/{A}/timestamp.txt").write_text("2030-01-12 01:00:00.0 +0100")
    with open_gradebook(cli.course) as gradebook:
        gradebook.update_or_create_assignment(A, duedate=datetime(2030, 1, 10))
    append_config(cli.course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    force_regrade(cli, "nbgrader")
    with open_gradebook(cli.course) as gradebook:
        assert gradebook.find_submission(A, "ada").late_submission_penalty == 15
    grade_cell(cli, list_answer_cells(build_notebook(cli))[0].id, 2)
    assert export_score(cli) == 0

    (cli.course / "daily_penalty.py").write_text(
        "from nbgrader.plugins import BasePlugin\n"
        "class DailyPenalty(BasePlugin):\n"
        "    def late_submission_penalty(self, student_id, score, seconds_late):\n"
        "        return seconds_late / 86400\n"
    )
    append_config(cli.course, "c.AssignLatePenalties.plugin_class = 'daily_penalty.DailyPenalty'")
    assert export_score(cli) == 13.5
    with open_gradebook(cli.course) as gradebook:
        gradebook.grant_extension(A, "ada", days=1)
    cli("grade", A)
    assert "after a late penalty of 1." in (cli.course / f"feedback/ada/{A}/{A}.html").read_text()
    assert (cli.course / f"feedback/ada/{A}/timestamp.txt").exists()
    assert export_score(cli) == 14.5


@pytest.mark.parametrize(
    ("damage_course", "arguments", "expected"),
    [
        (lambda course: None, ["grade", "04"], "no assignment '04'"),
        (lambda course: None, ["export", "04"], "no assignment '04'"),
        (lambda course: (course / "secret_seed.txt").unlink(), ["grade", A], "secret_seed.txt"),
        (lambda course: (course / "nbgrader_config.py").unlink(), ["export"], "nbgrader_config.py"),
        (lambda course: append_config(course, "c.oops("), ["export"], "does not load"),
    ],
)
def test_an_invalid_command_prints_no_traceback(cli, damage_course, arguments, expected):
    damage_course(cli.course)
    output = run_command(cli.course, "rnncourse", *arguments, status=1)
    assert expected in output
    assert "Traceback" not in output


def submit_class(cli, student_count):
    """Every second student has a wrong answer, and every third has renamed the file."""
    texts = [
        nbformat.writes(build_notebook(cli, *mistakes)) for mistakes in ([], [ZERO_SCORE_MISTAKE])
    ]
    for index in range(student_count):
        (directory := cli.course / f"submitted/s{index}/{A}").mkdir(parents=True)
        (directory / (f"{A}.ipynb" if index % 3 else "mine.ipynb")).write_text(texts[index % 2])


def assert_class_is_graded(cli, student_count):
    with closing(sqlite3.connect(cli.course / "gradebook.db")) as database:
        assert database.execute("pragma integrity_check").fetchall() == [("ok",)]
    with open_gradebook(cli.course) as gradebook:
        scores = {row.student_id: row.code_score for row in gradebook.assignment_submissions(A)}
    assert scores == {"ada": 12} | {f"s{i}": 9 if i % 2 else 12 for i in range(student_count)}
    exported_scores = cli.export_scores()
    assert exported_scores.pop("ada") == 15
    assert set(exported_scores.values()) == {"to be marked"}
    originals = list(cli.course.glob(f"originals/*/{A}/*/mine.ipynb"))
    assert len(originals) == len(range(0, student_count, 3))
    assert len(list(cli.course.glob(f"feedback/*/{A}/{A}.html"))) == student_count + 1


def start_grading(cli):
    return subprocess.Popen(["rnncourse", "grade", A, "--force"], cwd=cli.course)


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_two_concurrent_runs_both_succeed(cli):
    submit_class(cli, BATCH_SIZE + 5)
    runs = [start_grading(cli) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert_class_is_graded(cli, BATCH_SIZE + 5)


def test_twenty_kills_lose_nothing_and_leave_no_process(cli):
    student_count, kill_count, rng = 40, 0, random.Random(0)
    submit_class(cli, student_count)

    def list_outputs():
        outputs = set()
        with suppress(FileNotFoundError):  # the run is undoing the previous one's files
            for path in cli.course.glob(f"autograded/*/{A}/{A}.ipynb"):
                outputs.add((path, path.stat().st_mtime_ns))
        return outputs

    while kill_count < 20:
        previous_outputs, output_count = list_outputs(), rng.randint(1, student_count)
        run = start_grading(cli)
        while run.poll() is None and len(list_outputs() - previous_outputs) < output_count:
            time.sleep(0.01)
        time.sleep(rng.random() * 0.05)
        if run.poll() is not None:
            continue
        processes = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        for process in processes if kill_count % 2 else processes[:1]:
            with suppress(ProcessLookupError):
                os.kill(process.pid, signal.SIGKILL)
        run.wait()
        kill_count += 1
        for _ in range(600):
            if not (running_processes := list(filter(is_running, processes))):
                break
            time.sleep(0.05)
        assert running_processes == []
        with open_gradebook(cli.course) as gradebook:
            assert gradebook.find_submission(A, "ada").score == 15
            assert {row.code_score for row in gradebook.assignment_submissions(A)} <= {9, 12}
    cli("grade", A)
    assert_class_is_graded(cli, student_count)
