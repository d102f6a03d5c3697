"""A course directory, as nbgrader's configuration describes it."""

import glob
import logging
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.apps.baseapp import NbGrader
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config

from rnncourse.authoring.exercise_notebooks import list_assignment_names
from rnncourse.config_guard import CONFIG_FILE_NAME, write_guard_config
from rnncourse.course.assignment import Assignment, BaseAssignment, is_built_in, require_built_in
from rnncourse.course.nbgrader_paths import patch_path_handling
from rnncourse.course.settings import CourseSettings
from rnncourse.database import backups
from rnncourse.database.transaction import begin_transaction
from rnncourse.errors import RnncourseError, UnknownAssignmentError
from rnncourse.storage.file_operations import StorageError, report_write_errors
from rnncourse.storage.journal import Journal

SEED_FILE_NAME = "secret_seed.txt"
RESTORE_TRANSACTION_ID = "restore"
_logger = logging.getLogger(__name__)


class Course:
    """The course that `config` describes. `root` overrides its `CourseDirectory.root`."""

    def __init__(self, config: Config, root: str | None = None) -> None:
        patch_path_handling()  # a course's own configuration may not have done so
        self.config, self.layout = config, CourseDirectory(config=config)
        self.layout.root = root or self.layout.root
        self.root = Path(self.layout.root)
        self.excluded_student_ids = self.layout.student_id_exclude.split(",")
        self.settings = CourseSettings.read_file(self.root)
        self.clear_assignment_cache()

    @classmethod
    def load_from_directory(cls, directory: Path) -> "Course":
        """Return the course that nbgrader would find if it were run in `directory`."""
        if not (directory / CONFIG_FILE_NAME).exists():
            raise RnncourseError(f"Run this in the course directory, beside {CONFIG_FILE_NAME}.")
        sys.path.append(str(directory.resolve()))  # a late-penalty plugin may be there
        with chdir(directory):
            app = NbGrader(raise_config_file_errors=True)
            try:
                app.load_config_file(suppress_errors=False)
            except Exception as error:
                raise RnncourseError(f"{CONFIG_FILE_NAME} does not load: {error!r}") from None
            return cls(app.config)

    def get_directory(self, step: str, student_id: str, assignment_name: str) -> Path:
        """Return the directory for one of nbgrader's steps. A `student_id` of "." means none."""
        step_directory = getattr(self.layout, f"{step}_directory", step)
        return Path(self.layout.format_path(step_directory, student_id, assignment_name))

    def load_built_in_assignment(self, name: str) -> Assignment:
        """Return the built-in assignment `name`, as this course's `source/` has it."""
        if require_built_in(name) not in self._assignments:
            if not (source := self.get_directory("source", ".", name)).exists():
                raise RnncourseError(
                    f"This course has no {name}. Run: rnncourse update --add {name}"
                )
            self._assignments[name] = Assignment(name, source, self._read_seed(), self.layout)
        return self._assignments[name]

    def load_assignment(self, name: str) -> BaseAssignment:
        """Return the built-in or instructor assignment `name`."""
        if assignment := self.find_assignment(name):
            return assignment
        raise UnknownAssignmentError(
            name, [*self.list_built_in_assignments(), *self.list_instructor_assignments()]
        )

    def find_assignment(self, name: str) -> BaseAssignment | None:
        """Like `load_assignment`, but return None for an instructor assignment not in `source/`."""
        if is_built_in(name):
            return self.load_built_in_assignment(name)
        if name not in self._instructor_assignments and name in self.list_instructor_assignments():
            source = self.get_directory("source", ".", name)
            self._instructor_assignments[name] = BaseAssignment(name, source, self.layout)
        return self._instructor_assignments.get(name)

    def clear_assignment_cache(self) -> None:
        """Make the next lookup read `source/` again."""
        self._assignments: dict[str, Assignment] = {}
        self._instructor_assignments: dict[str, BaseAssignment] = {}

    def list_instructor_assignments(self) -> list[str]:
        """Return the names of the instructor's own assignments in `source/`."""
        prefix, suffix = str(self.get_directory("source", ".", "\0")).split("\0")
        paths = glob.glob(f"{glob.escape(prefix)}*{glob.escape(suffix)}/*.ipynb")
        names = {str(Path(path).parent).removeprefix(prefix).removesuffix(suffix) for path in paths}
        return sorted(name for name in names if not is_built_in(name))

    def list_built_in_assignments(self) -> list[str]:
        """Return the names of the built-in assignments that this course has."""
        names = list_assignment_names()
        return [name for name in names if self.get_directory("source", ".", name).exists()]

    def list_submitting_students(self) -> list[str]:
        """Return the id of every student with a directory in `submitted/`."""
        return sorted({student_id for student_id, _, _ in self._iterate_submissions()})

    def find_submission_directories(
        self, assignment_name: str, student_ids: Collection[str] = ()
    ) -> dict[str, Path]:
        """Return each student's directory for the assignment, whose name may have any letter case.

        An empty `student_ids` means all students.
        """
        directories: dict[str, Path] = {}
        for student_id, name, path in self._iterate_submissions(student_ids):
            is_fallback = name.lower() == assignment_name.lower() and student_id not in directories
            if name == assignment_name or is_fallback:
                directories[student_id] = path
        return directories

    @contextmanager
    def open_gradebook(self, min_backup_interval_seconds: float = 0) -> Iterator[Gradebook]:
        """Yield the gradebook inside the command's transaction, with a backup before and after."""

        def prepare_transaction() -> None:
            self.settings = CourseSettings.read_file(self.root)
            self.clear_assignment_cache()
            backups.refuse_empty_gradebook(self.layout)
            backups.back_up_gradebook(self.layout, min_backup_interval_seconds)

        with self.hold_lock():
            backups.require_gradebook(self.layout)
            with begin_transaction(
                self.root, self.layout.db_url, self.layout.course_id, prepare_transaction
            ) as gradebook:
                write_guard_config(self.root)  # a course from release 0.2.0 has none
                yield gradebook
            try:
                backups.back_up_gradebook(self.layout, min_backup_interval_seconds)
            except StorageError as error:
                _logger.warning("The changes are saved, but not backed up. %s", error)

    @contextmanager
    def hold_lock(self) -> Iterator[None]:
        """Exclude other commands. The kernel releases the lock however its holder ends."""
        import fcntl  # Windows lacks it, and may still create a course

        with report_write_errors(path := self.root / ".rnncourse.lock"):
            lock_file = path.open("a")
        with lock_file:
            try:
                fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                _logger.warning("Another command is using this course. Waiting for it to end ...")
                fcntl.flock(lock_file, fcntl.LOCK_EX)
            if (journal := Journal(self.root, RESTORE_TRANSACTION_ID)).directory.exists():
                journal.roll_back()  # it needs no gradebook, and may change which one there is
            yield

    def _iterate_submissions(
        self, student_ids: Collection[str] = ()
    ) -> Iterator[tuple[str, str, Path]]:
        """Yield the student id, assignment name and path of each directory in `submitted/`."""
        template = str(self.get_directory("submitted", "\0student\0", "\0name\0"))
        pattern = re.compile(re.sub(r"\0(\w+)\0", r"(?P<\1>.*)", re.escape(template)), re.DOTALL)
        glob_template = glob.escape(template).replace("\0name\0", "*")
        paths = (
            path
            for student_glob in [*map(glob.escape, student_ids)] or ["*"]
            for path in glob.glob(glob_template.replace("\0student\0", student_glob))
        )
        for path in sorted(paths):
            match = pattern.fullmatch(path)
            if match and match["student"] not in self.excluded_student_ids:
                yield match["student"], match["name"], Path(path)

    def _read_seed(self) -> int:
        try:
            return int((self.root / SEED_FILE_NAME).read_text(encoding="utf-8-sig"), 16)
        except (OSError, ValueError):
            raise RnncourseError(
                f"{SEED_FILE_NAME} is missing or damaged. Restore it, so that a regrade gives the "
                "same scores, or put a new secret in it: 32 hexadecimal digits."
            ) from None
