"""The class report and the similarity files, and that no report writes to the gradebook."""

import ast
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
from bs4 import BeautifulSoup

from rnncourse.course.course import Course
from rnncourse.database.schema import AssignmentSettings
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.gradebook.status import GradeState, iter_statuses
from rnncourse.reports.class_report import (
    AttentionReason,
    Bug,
    ClassStatistics,
    compute_histogram,
    write_class_report,
)
from rnncourse.reports.csv_export import export_grades
from rnncourse.reports.feedback import FeedbackRenderer
from rnncourse.reports.similarity_files import write_similarity_files
from support.cli_runner import LSTM_MISTAKE, MAX_SCORES, CourseCli
from support.helpers import append_config, open_gradebook
from support.instructor_notebooks import copy_course
from support.lms_simulators import LATE, Canvas
from support.submission_variants import ASSIGNMENT, NOTEBOOK_FILE, write_submission

pytestmark = pytest.mark.xdist_group("class_report")


@pytest.fixture(scope="module")
def graded(short_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("report")
    cli, lms = CourseCli(copy_course(short_course, directory)), Canvas(directory, MAX_SCORES)
    lms.submit(ASSIGNMENT, "wli", cli.build_notebook(answer="So."))
    lms.submit(ASSIGNMENT, "w_li2", cli.build_notebook(mistakes=[LSTM_MISTAKE]), LATE)
    lms.submit(ASSIGNMENT, "zoe", cli.build_notebook(mistakes=[LSTM_MISTAKE]))
    lms.submit(ASSIGNMENT, "eq", cli.build_notebook().replace(b"    return ", b"    return ("))
    cli.import_download(lms)
    return cli


def render_report(cli):
    cli("report", ASSIGNMENT)
    return BeautifulSoup((cli.course / f"{ASSIGNMENT}-report.html").read_text(), "html.parser")


def dump_gradebook(course_directory):
    with closing(sqlite3.connect(course_directory / "gradebook.db")) as connection:
        return [line for line in connection.iterdump() if "rnncourse_last_commit" not in line]


@pytest.mark.parametrize(
    ("scores", "max_score", "expected"),
    [
        ([0, 0.99, 1, 9.99, 10, 12], 10, {0: 2, 10: 1, 90: 1, 100: 2}),
        ([0.3 * 3], 1, {90: 1}),  # just under 0.9 in floating point
        ([0], 0, {}),
    ],
)
def test_the_histogram_rounds_down_and_keeps_full_scores_apart(scores, max_score, expected):
    assert compute_histogram(scores, max_score) == dict.fromkeys(range(0, 101, 10), 0) | expected


@pytest.mark.slow
def test_an_empty_class_has_a_report(cli):
    assert "no students and no submissions" in render_report(cli).text


@pytest.mark.slow
def test_the_statistics_count_mistakes_by_id_and_flag_students(graded):
    with (course := Course.load_from_directory(graded.course)).open_gradebook() as gradebook:
        statistics = ClassStatistics(course, GradeRepository(gradebook, ASSIGNMENT))
    counts = {bug: len(student_ids) for bug, student_ids in statistics.students_by_bug.items()}
    assert counts == {Bug("lstm_step", LSTM_MISTAKE.id): 2}
    assert sorted(statistics.test_totals) == [0, 10.5, 10.5, 12]
    assert sorted(statistics.final_scores) == [0, 10.5, 10.5]
    flagged_ids = {
        reason: [student_id for student_id, _, _ in entries]
        for reason, entries in statistics.flagged_students.items()
        if entries
    }
    assert flagged_ids == {
        AttentionReason.LOW_SCORE: ["eq"],
        AttentionReason.LATE: ["w_li2"],
        AttentionReason.MISSING: ["ming"],
    }


@pytest.mark.slow
def test_the_page_shows_the_statistics_and_escapes_names(graded):
    page = render_report(graded)
    text = " ".join(page.get_text(" ").split())
    assert "3 graded, 1 missing, 1 to be marked." in text
    assert "4 students; median 10.5, mean 8.25, out of 12" in text
    assert "lstm_step 4 25% 1.5 of 3" in text
    assert page.select_one(".bar")["aria-label"] == "1 full, 2 partial"
    assert "memory_path 4 75%" in text
    assert f"2 lstm_step : {LSTM_MISTAKE.title}" in text
    (link,) = page.select("a")
    assert link["href"].startswith(f"https://example.org/rnn/book/{ASSIGNMENT}.html#")
    assert "chapter 4" in link.text
    assert "Low score (1) eq <b>x</b> =1+1 0 of 12" in text
    assert "Late (1) w_li2" in text
    assert "No submission (1) ming" in text
    assert not page.select("b, script, link")


@pytest.mark.slow
def test_similarity_files_are_valid_python_and_overwrite_nothing(graded):
    graded("report", ASSIGNMENT, "--code", "code")
    modules = {path.parent.name: path.read_text() for path in graded.course.glob("code/**/*.py")}
    assert modules.keys() == {"starter", "wli", "w_li2", "zoe", "eq"}
    assert all(ast.parse(text) and text.count("def lstm_step(") == 1 for text in modules.values())
    assert modules["zoe"] == modules["w_li2"] != modules["wli"]
    assert "np.tanh" not in modules["starter"]
    assert "is not empty" in graded("report", ASSIGNMENT, "--code", "code", status=1)


@pytest.mark.slow
def test_reports_leave_the_gradebook_unchanged(graded, tmp_path):
    cli = CourseCli(copy_course(graded.course, tmp_path))
    files = {NOTEBOOK_FILE: cli.build_notebook(), "timestamp.txt": b"2020-01-02 00:00:00 UTC"}
    write_submission(cli.course, "late", files)
    cli("grade", ASSIGNMENT)
    # These changes tempt a query to store a penalty, a student and a row of settings.
    append_config(cli.course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    write_submission(cli.course, "unenrolled", files)
    with open_gradebook(cli.course) as gradebook:
        gradebook.find_assignment(ASSIGNMENT).duedate = datetime(2020, 1, 1)
        gradebook.db.query(AssignmentSettings).delete()
        gradebook.db.commit()

    expected = dump_gradebook(cli.course)
    with (course := Course.load_from_directory(cli.course)).open_gradebook() as gradebook:
        write_class_report(course, gradebook, ASSIGNMENT, tmp_path / "report.html")
        write_similarity_files(course, gradebook, ASSIGNMENT, tmp_path / "code")
        export_grades(course, gradebook, tmp_path / "grades.csv")
        repository = GradeRepository(gradebook, ASSIGNMENT)
        renderer = FeedbackRenderer(course.load_assignment(ASSIGNMENT), repository)
        feedback = {
            status.student.id: renderer.render_html(status) + renderer.render_notebook(status)
            for status in iter_statuses(course, repository)
            if status.state is not GradeState.MISSING
        }
        gradebook.db.commit()
    assert feedback["late"].count(b"after a late penalty of 12") == 2
    assert dump_gradebook(cli.course) == expected
