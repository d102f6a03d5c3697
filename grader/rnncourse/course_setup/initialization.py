"""`rnncourse init`: create a standard nbgrader course, with the autograder plugged in."""

import os
import re
import secrets
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import PyFileConfigLoader

from rnncourse.authoring import exercise_notebooks
from rnncourse.config_guard import CONFIG_FILE_NAME, write_guard_config
from rnncourse.course.assignment import require_built_in
from rnncourse.course.course import SEED_FILE_NAME, Course
from rnncourse.course.settings import COURSE_FORMAT, CourseSettings
from rnncourse.course_setup import assignment_sources
from rnncourse.database.transaction import INIT_TRANSACTION_ID, begin_transaction
from rnncourse.errors import RnncourseError
from rnncourse.storage.file_operations import move_path, report_write_errors
from rnncourse.storage.journal import Journal, recover_journals, use_journal
from rnnlab.answer_store.answers_file import ANSWERS_FILE

_CONFIG_TEMPLATE = """\
from rnncourse import brackets

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = {course_id!r}

# Running a solved notebook in source/ saves its answers beside it. They must never be released.
c.CourseDirectory.ignore = {ignore!r}

# The sandboxed autograder runs under `nbgrader autograde` and formgrader's button.
c.Autograde.sanitize_preprocessors = ["rnncourse.plugins.Sanitize"]
c.Autograde.autograde_preprocessors = ["rnncourse.plugins.Grade"]

# nbgrader would misread a path or a student's id that has [ or ?, and replace a missing gradebook.
brackets.take_literally()

# A grade that is not final is exported as a blank with a status, never as 0.
c.ExportApp.plugin_class = "rnncourse.plugins.Export"

# nbgrader's own steps, with two changes. RefuseCopies keeps an export of a solved notebook out of
# release/, and SyncCells lets you add a test after grading has begun.
c.GenerateAssignment.preprocessors = [
{preprocessors}]
"""


def create_course(directory: Path, site_url: str | None = None, only: Sequence[str] = ()) -> None:
    """Create a course in the new or empty `directory`. An empty `only` means all assignments."""
    directory = directory.resolve()
    if directory.is_dir() and not (directory / CONFIG_FILE_NAME).exists():
        recover_journals(directory, committed_ids=())
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise RnncourseError(
            f"{directory} is not an empty directory. Choose a new or empty directory."
        )
    names = [require_built_in(name) for name in only] or exercise_notebooks.list_assignment_names()
    # nbgrader runs `alembic` to stamp a new gradebook, and this environment may not be activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    is_new, journal = not directory.exists(), Journal(directory, INIT_TRANSACTION_ID)
    try:
        with report_write_errors(directory):
            directory.mkdir(parents=True, exist_ok=True)
            with suppress(PermissionError):  # another user may own it, as with a container's volume
                directory.chmod(0o700)  # students may have accounts on this machine
            with use_journal(journal):
                (draft := journal.allocate_path()).mkdir()
                _write_course_files(draft, re.sub(r"[^\w-]+", "-", directory.name), site_url, names)
                # The directory is a course once it has its configuration, so that moves last.
                for entry in sorted(
                    draft.iterdir(), key=lambda path: path.name == CONFIG_FILE_NAME
                ):
                    move_path(entry, directory / entry.name)
    except BaseException:
        if is_new:
            with suppress(OSError):
                directory.rmdir()
        raise


def _write_course_files(
    directory: Path, course_id: str, site_url: str | None, names: Sequence[str]
) -> None:
    ignore = [*CourseDirectory().ignore, f"{ANSWERS_FILE.stem}*"]
    steps = [
        f"nbgrader.preprocessors.{step.__name__}"
        for step in GenerateAssignment.preprocessors.default() or []
    ]
    steps[steps.index("nbgrader.preprocessors.SaveCells")] = "rnncourse.plugins.SyncCells"
    preprocessors = "".join(
        f'    "{step}",\n' for step in ["rnncourse.releasing.RefuseCopies", *steps]
    )
    text = _CONFIG_TEMPLATE.format(course_id=course_id, ignore=ignore, preprocessors=preprocessors)
    (directory / CONFIG_FILE_NAME).write_text(text, encoding="utf-8")
    write_guard_config(directory)
    (directory / SEED_FILE_NAME).touch(mode=0o600)
    (directory / SEED_FILE_NAME).write_text(secrets.token_hex(16) + "\n", encoding="utf-8")
    CourseSettings(COURSE_FORMAT, site_url).write_file(directory)
    # Unlike `Course.load_from_directory`, this ignores the user's Jupyter settings.
    config = PyFileConfigLoader(CONFIG_FILE_NAME, str(directory)).load_config()
    course = Course(config, str(directory.resolve()))
    with begin_transaction(course.root, course.layout.db_url, course_id):
        for name in names:
            assignment_sources.install_assignment(course, name)
