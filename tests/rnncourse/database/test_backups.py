"""A lost gradebook is refused before anything is overwritten, and can be restored."""

import os
import re
import shutil

import pytest

from support.cli_runner import LSTM_MISTAKE, A, B, CourseCli
from support.fault_injection import read_state
from support.helpers import open_gradebook, run_command

pytestmark = pytest.mark.slow
COMMENT = "The only copy of this comment."
FEEDBACK = f"feedback/ada/{A}/{A}.html"


@pytest.fixture(scope="module")
def commented_course(short_course, tmp_path_factory):
    """A course with one manually graded submission, and its feedback."""
    cli = CourseCli(shutil.copytree(short_course, tmp_path_factory.mktemp("backups") / "course"))
    (directory := cli.course / "submitted/ada" / A).mkdir(parents=True)
    (directory / f"{A}.ipynb").write_bytes(cli.build_notebook(A, [LSTM_MISTAKE], "An answer."))
    cli("grade", A)
    cli.grade_manually(A, "ada", 1.5, COMMENT)
    cli("grade", A)
    return cli.course


@pytest.fixture
def cli(commented_course, tmp_path):
    return CourseCli(shutil.copytree(commented_course, tmp_path / "course"))


def delete_gradebook(course):
    (course / "gradebook.db").unlink()


def recreate_gradebook(course):
    delete_gradebook(course)
    with open_gradebook(course) as gradebook:
        gradebook.add_assignment(A)


def overwrite_gradebook(course):
    (course / "gradebook.db").write_text("Not a database. " * 100)


def truncate_gradebook(course):
    os.truncate(course / "gradebook.db", 0)


@pytest.mark.parametrize(
    "lose_gradebook",
    [delete_gradebook, recreate_gradebook, overwrite_gradebook, truncate_gradebook],
)
def test_a_lost_gradebook_is_refused_and_then_restored(cli, lose_gradebook):
    lose_gradebook(cli.course)
    for command_line in (f"grade {A}", "export", "update"):
        assert "rnncourse restore" in cli(command_line, status=1)
    assert COMMENT in (cli.course / FEEDBACK).read_text()

    cli(re.search(r"rnncourse (restore backups/\S+)", cli("restore"))[1])
    cli("grade", A)
    assert cli.export_scores() == {"ada": 13.5}
    assert COMMENT in (cli.course / FEEDBACK).read_text()


def test_nbgrader_refuses_a_missing_gradebook_before_it_deletes_feedback(cli):
    delete_gradebook(cli.course)
    output = run_command(cli.course, "nbgrader", "generate_feedback", A, "--force", status=1)
    assert "rnncourse restore" in output
    assert COMMENT in (cli.course / FEEDBACK).read_text()


def test_an_empty_gradebook_can_be_started_and_the_old_feedback_is_kept(cli):
    delete_gradebook(cli.course)
    cli("restore --empty")
    cli("grade", A)
    assert cli.export_scores() == {"ada": "to be marked"}
    assert cli.export_scores(B) == {"ada": "missing"}
    assert COMMENT in next(cli.course.glob(f"earlier/feedback/*/*/{A}/{A}.html")).read_text()


def test_a_file_that_is_not_a_gradebook_is_not_restored(cli):
    (cli.course / "roster.csv").write_text("id\nada\n")
    state_before = read_state(cli.course)
    assert "roster.csv" in cli("restore roster.csv", status=1)
    assert read_state(cli.course) == state_before


def test_backups_keep_the_ten_newest_states_and_the_first_of_fourteen_days(cli):
    path, first_time = cli.course / "gradebook.db", 4_102_444_800  # 2100-01-01
    for day in range(16):
        for second in range(12 if day == 15 else 2):
            os.utime(path, (first_time + 86_400 * day + second,) * 2)
            cli("due")
    cli("due")
    expected = [f"2100-01-{day:02}_00-00-00" for day in range(3, 17)]
    expected += [f"2100-01-16_00-00-{second:02}" for second in range(2, 12)]
    assert sorted(path.name[10:29] for path in (cli.course / "backups").iterdir()) == expected
