"""Reports, listings and status queries leave the gradebook's SQL dump unchanged."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from rnncourse.course.course import Course
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.gradebook.status import iter_statuses
from support.cli_runner import A, B, CourseCli
from support.helpers import ROOT, append_config

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def stale_course(tmp_path_factory):
    """A migrated course that a write would change.

    Its stored penalties are out of date, no assignment has a settings row, stock nbgrader graded
    Quiz, and one submitter is not in the gradebook.
    """
    directory = tmp_path_factory.mktemp("stale")
    shutil.unpack_archive(
        ROOT / "tests/compatibility/course_8c0ded2.tar.xz", directory, filter="data"
    )
    with Course.load_from_directory(course := directory / "course").open_gradebook():
        pass
    append_config(course, "c.LateSubmissionPlugin.penalty_method = 'zero'")
    (course / "submitted/unenrolled" / A).mkdir(parents=True)
    with closing(sqlite3.connect(course / "gradebook.db")) as database, database:
        database.execute("UPDATE assignment SET duedate = '2000-01-01 00:00:00.000000'")
        database.execute("UPDATE submitted_assignment SET timestamp = '2001-01-01 00:00:00.000000'")
        database.execute("DELETE FROM rnncourse_terms")
    return course


@pytest.fixture
def cli(stale_course, tmp_path):
    return CourseCli(shutil.copytree(stale_course, tmp_path / "course"))


def dump_gradebook(course):
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        return list(database.iterdump())


def sum_stored_penalties(course):
    with closing(sqlite3.connect(course / "gradebook.db")) as database:
        query = "SELECT total(late_submission_penalty) FROM submitted_notebook"
        return database.execute(query).fetchone()[0]


@pytest.mark.parametrize(
    "command_line",
    [
        f"report {A} --code code",
        f"report {B}",
        "report Quiz",
        "roster",
        "due",
        f"points {A}",
        "points Quiz",
    ],
)
def test_a_report_or_a_listing_leaves_the_gradebook_unchanged(cli, command_line):
    dump = dump_gradebook(cli.course)
    cli(command_line)
    assert dump_gradebook(cli.course) == dump


def test_status_queries_leave_the_gradebook_unchanged(cli):
    dump, course = dump_gradebook(cli.course), Course.load_from_directory(cli.course)
    with course.open_gradebook() as gradebook:
        statuses = {
            name: list(iter_statuses(course, GradeRepository(gradebook, name)))
            for name in (A, B, "Quiz")
        }
        assert any(status.late_penalty for status in statuses[B])
        assert any(status.record for status in statuses["Quiz"])
        gradebook.db.commit()  # it would save any change that the queries left pending
    assert dump_gradebook(cli.course) == dump


@pytest.mark.parametrize("command_line", ["export", f"grade {B}"])
def test_export_and_grade_store_the_penalties(cli, command_line):
    previous_total = sum_stored_penalties(cli.course)
    cli(command_line)
    assert sum_stored_penalties(cli.course) > previous_total
