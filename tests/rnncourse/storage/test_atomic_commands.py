"""After a failure or a kill at any write, the course is as it was before the command, or after."""

import errno
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from rnncourse.cli import main
from rnncourse.config_guard import CONFIG_FILE_NAME
from rnncourse.course.course import Course
from rnncourse.course_setup import initialization
from rnncourse.errors import RnncourseError
from rnncourse.grading import process_pool
from support.cli_runner import A, B, CourseCli
from support.fault_injection import read_state, run_with_write_hook
from support.helpers import open_gradebook

pytestmark = pytest.mark.slow

BOOK_COMMANDS = {"build", "serve", "generate", "reproduce"}  # they never open a course
WRITING_COMMANDS = [
    f"init new --only {A}",
    "roster downloads/roster.csv",
    f"due {A} 2020-03-02 --zone Europe/Berlin",
    f"points {A} longer=4",
    f"update --drop {B} --replace {A} --site https://example.org/rnn",
    f"bundle {A}",
    f"bundle {A} --solutions",
    f"grade {A} --from downloads/submissions.zip",
    "export",
    f"export {A} --into downloads/sheet.csv --no-penalty",
    f"report {A} --code copying",
    f"gradescope {A}",
    "restore --empty",
]


@pytest.fixture
def cli(graded_course, tmp_path):
    return CourseCli(shutil.copytree(graded_course, tmp_path / "course"))


def copy_course(source, target):
    """Copy the files that are written in place, and link the others, which is faster."""
    subprocess.run(["cp", "-al", source, target], check=True)
    for path in [*target.glob("gradebook.db*"), *target.glob("**/.rnncourse-journal-*/log")]:
        path.unlink()
        shutil.copy2(source / path.relative_to(target), path)
    return target


def recover_course(directory):
    """Do what the next command does before its own work."""
    if (directory / "new" / CONFIG_FILE_NAME).exists():
        directory /= "new"
    elif (directory / "new").exists():
        with pytest.raises(RnncourseError, match="no assignment"):
            initialization.create_course(directory / "new", only=["none"])
        (directory / "new").rmdir()
    with Course.load_from_directory(directory).open_gradebook():
        pass


def remove_unused_files(course):
    """Shorten the snapshots: keep one copy of the student library, which `points` compares."""
    shutil.rmtree(course / "backups")
    for step in ("source", "release"):
        shutil.rmtree(course / step / B / "rnnlab")
    (course / "downloads/sheet.csv").touch()


def test_every_course_command_is_covered():
    assert {line.split()[0] for line in WRITING_COMMANDS} == main.commands.keys() - BOOK_COMMANDS


@pytest.mark.parametrize("command_line", WRITING_COMMANDS)
def test_a_kill_or_a_failure_at_each_write_leaves_the_course_before_or_after(
    cli, tmp_path, command_line
):
    """A copy of the directory taken just before a write is what a kill there would leave."""
    remove_unused_files(cli.course)
    initial_course = copy_course(cli.course, tmp_path / "initial")
    state_before, arguments = read_state(cli.course), command_line.split()

    def take_snapshot(index, path):
        copy_course(cli.course, tmp_path / f"snapshot-{index:04}")

    exit_code, output = run_with_write_hook(cli.course, arguments, take_snapshot)
    assert exit_code == 0, output
    state_after, is_committed = read_state(cli.course), []
    assert state_after != state_before
    for snapshot in sorted(tmp_path.glob("snapshot-*")):
        recover_course(snapshot)
        state = read_state(snapshot)
        assert state in (state_before, state_after), (snapshot, state.keys() ^ state_before.keys())
        is_committed.append(state == state_after)
        shutil.rmtree(snapshot)
    assert is_committed == sorted(is_committed) and set(is_committed) == {False, True}

    for failing_index in range(0, commit_index := is_committed.index(True), 1 + commit_index // 3):

        def fail_write(index, path, failing_index=failing_index):
            if index == failing_index:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), path)

        course = copy_course(initial_course, tmp_path / f"failure-{failing_index}")
        exit_code, output = run_with_write_hook(course, arguments, fail_write)
        if exit_code == 0:  # a link or a rename has failed, and a copy has replaced it
            assert len(read_state(course)) == len(state_after)
        else:
            assert read_state(course) == state_before
            (line,) = output.splitlines()
            assert line.startswith("Error: Cannot ") and line.endswith("No space left on device.")


@pytest.mark.parametrize(
    "command_line",
    [f"grade {A} --force", "roster downloads/roster.csv", f"points {A} longer=4", "update"],
)
def test_a_locked_gradebook_gives_one_sentence_and_changes_nothing(cli, command_line):
    with (cli.course / CONFIG_FILE_NAME).open("a") as config:
        config.write(f"c.CourseDirectory.db_url = 'sqlite:///{cli.course}/gradebook.db?timeout=0'")
    state_before = read_state(cli.course)
    with closing(sqlite3.connect(cli.course / "gradebook.db")) as other_connection:
        other_connection.execute("BEGIN IMMEDIATE")
        output = cli(command_line, status=1)
    assert output == f"Error: Cannot use {cli.course}/gradebook.db: database is locked.\n"
    assert read_state(cli.course) == state_before


def test_a_file_edited_between_a_kill_and_the_recovery_survives(cli, tmp_path):
    def take_snapshot(index, path):
        if path.endswith("gradebook.db"):
            copy_course(cli.course, tmp_path / "killed")

    source = f"source/{A}/{A}.ipynb"
    original = (cli.course / source).read_text()
    run_with_write_hook(cli.course, ["points", A, "longer=4"], take_snapshot)
    (tmp_path / "killed" / source).write_text(edited := original.replace("LSTM", "edited LSTM"))
    recover_course(tmp_path / "killed")
    assert (tmp_path / "killed" / source).read_text() == edited
    assert [p.read_text() for p in tmp_path.glob("killed/earlier/interrupted/*/*")] == [original]


def test_a_marker_can_save_while_submissions_are_being_graded(cli, monkeypatch):
    grade_submissions = process_pool.GraderPool.grade_submissions

    def save_comment_then_grade(*arguments):
        with closing(sqlite3.connect(cli.course / "gradebook.db", timeout=0)) as database, database:
            database.execute("UPDATE comment SET manual_comment = 'Saved meanwhile.'")
        return grade_submissions(*arguments)

    monkeypatch.setattr(process_pool.GraderPool, "grade_submissions", save_comment_then_grade)
    cli(f"grade {A} --from downloads/submissions.zip --sheet downloads/sheet.csv")
    assert "Saved meanwhile." in (cli.course / f"feedback/wli/{A}/{A}.html").read_text()
    with open_gradebook(cli.course) as gradebook:
        assert gradebook.find_submission(A, "wli").code_score == 12
