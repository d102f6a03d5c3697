"""A course directory written by 8c0ded2, with every table filled, opens whole."""

import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from support.cli_runner import A, B, CourseCli
from support.helpers import run_command
from support.lms_simulators import Canvas, read_csv

pytestmark = pytest.mark.slow

ARCHIVE = Path(__file__).with_name("course_8c0ded2.tar.xz")
USER_DIRECTORIES = ("attempts", "submitted", "originals", "earlier")
USER_DATA_QUERIES = [
    "SELECT id, first_name, last_name, email FROM student",
    "SELECT id, name, duedate FROM assignment",
    "SELECT id, assignment_id, student_id, timestamp, extension FROM submitted_assignment",
    "SELECT id, auto_score, manual_score, extra_credit, needs_manual_grade FROM grade",
    "SELECT id, manual_comment FROM comment",
    "SELECT id, assignment, student, system, sender, folder, serial, clock FROM rnncourse_attempt",
    "SELECT assignment, student, attempt FROM rnncourse_placed",
    'SELECT assignment, student, "group" FROM rnncourse_member',
    "SELECT assignment, student, until FROM rnncourse_extension",
    "SELECT assignment, student, marks FROM rnncourse_sent",
    "SELECT space, value, student FROM rnncourse_alias",
    'SELECT assignment, on_time, "column", exports, solutions FROM rnncourse_terms',
    "SELECT grade, share, score FROM rnncourse_rescaled",
]


@pytest.fixture
def cli(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path, filter="data")
    return CourseCli(tmp_path / "course")


def query_gradebook(course, query):
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        return set(database.execute(query))


def read_user_data(course):
    paths = (path for name in USER_DIRECTORIES for path in (course / name).rglob("*"))
    files = {(path, path.read_bytes()) for path in paths if path.is_file()}
    return [files, *(query_gradebook(course, query) for query in USER_DATA_QUERIES)]


def read_grades(course):
    """Return grades.csv without the notes, whose wording may change."""
    return [row | {"note": bool(row["note"])} for row in read_csv(course / "grades.csv")]


def test_the_fixture_fills_every_table(cli):
    tables = query_gradebook(cli.course, "SELECT name FROM sqlite_master WHERE type = 'table'")
    assert sum(name.startswith("rnncourse_") for (name,) in tables) == 9
    for (name,) in tables:
        assert query_gradebook(cli.course, f"SELECT * FROM {name}"), name


def test_upgrading_and_regrading_keep_every_grade_row_and_file(cli):
    expected_grades, expected_data = read_grades(cli.course), read_user_data(cli.course)
    for arguments in ("due", "update", f"grade {A}", f"grade {B}", "grade Quiz"):
        assert "held" not in cli(arguments)
        cli("export")
        assert read_grades(cli.course) == expected_grades, arguments
        for expected, actual in zip(expected_data, read_user_data(cli.course)):
            assert expected <= actual, arguments
    assert cli("due") == (cli.course / "due.txt").read_text()
    assert "Well argued." in (cli.course / f"feedback/wli/{A}/{A}.html").read_text()
    assert "the instructor added" in (cli.course / f"release/{A}/{A}.ipynb").read_text()
    assert "the instructor added" in (cli.course / f"marking/{B}.md").read_text()


def test_the_stored_limit_and_plugins_apply_under_nbgrader(cli):
    expected_grades = read_grades(cli.course)
    endless_loop = cli.build_notebook().replace(
        b'"def lstm_step(', b'"def lstm_step(*_):\\n while 1: 0\\ndef x('
    )
    (cli.course / f"submitted/eq/{A}").mkdir(parents=True)
    (cli.course / f"submitted/eq/{A}/{A}.ipynb").write_bytes(endless_loop)
    run_command(cli.course, "nbgrader", "autograde", A, "--student", "eq")
    assert "limit of 9 s" in (cli.course / f"autograded/eq/{A}/{A}.ipynb").read_text()
    run_command(cli.course, "nbgrader", "export")
    changed_rows = [row for row in read_grades(cli.course) if row not in expected_grades]
    assert [(row["student_id"], row["status"]) for row in changed_rows] == [("eq", "graded")]


def test_exported_grades_and_rescaled_shares_are_remembered(cli, tmp_path):
    canvas = Canvas(tmp_path, {A: 19})
    canvas.upload_grades(cli.course / f"{A}-upload.csv")
    cli.grade_manually(A, "w_li2", 2)
    cli.upload_grades(canvas)
    assert canvas.get_scores(A) == {"wli": 17.5, "w_li2": 16.5}
    cli("points", A, "longer=2")
    cli("grade", A)
    assert cli.export_scores(A)["wli"] == 16
    cli("bundle", A)
    with zipfile.ZipFile(cli.course / f"{A}.zip") as bundle:
        assert b"test_bias_shape" in bundle.read(f"{A}/{A}.ipynb")
