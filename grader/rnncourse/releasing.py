"""Generate `release/A` for nbgrader's exchange, with the student library and no answers."""

import copy
import logging
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, ValidationError
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import NbGraderPreprocessor

from rnncourse.authoring.handout_files import BUNDLED_DATA_PATH, LIBRARY_DIRECTORY
from rnncourse.authoring.leak_detection import find_answer_copies
from rnncourse.course.assignment import BaseAssignment, is_built_in
from rnncourse.course.course import Course
from rnncourse.course.marking_guide import update_marking_guide
from rnncourse.errors import RnncourseError
from rnncourse.storage.file_operations import copy_directory, move_path, report_write_errors
from rnncourse.storage.journal import get_active_journal

_NULL_LOGGER = logging.Logger(__name__, logging.CRITICAL + 1)


def release_assignment(course: Course, name: str) -> None:
    """Update the student library in `source/`, and regenerate `release/` from `source/`.

    The datasets that `rnncourse bundle` put in `release/` are kept.
    """
    source, target = (course.get_directory(step, ".", name) for step in ("source", "release"))
    if is_built_in(name):
        copy_directory(LIBRARY_DIRECTORY, source / LIBRARY_DIRECTORY.name)
    generated = generate_assignment(course, name)
    if (target / BUNDLED_DATA_PATH).is_dir():
        copy_directory(target / BUNDLED_DATA_PATH, generated / BUNDLED_DATA_PATH)
    if target.exists():
        copy_directory(generated, target)
    else:
        move_path(generated, target)


def generate_assignment(course: Course, name: str) -> Path:
    """Run `nbgrader generate_assignment` into a temporary directory, and return that."""
    journal, config = get_active_journal(), copy.deepcopy(course.config)
    assert journal
    _check_source_directory(course.get_directory("source", ".", name), name, course.layout)
    config.CourseDirectory.update(
        root=str(course.root),
        assignment_id=name,
        release_directory=str(journal.allocate_path().relative_to(course.root)),
    )
    layout = CourseDirectory(config=config)
    try:
        with report_write_errors(course.get_directory("release", ".", name)):
            _RaisingGenerateAssignment(layout, config=config, log=_NULL_LOGGER).start()
    except RnncourseError:
        raise
    except Exception as error:  # nbgrader's preprocessors raise many types for a faulty notebook
        cause = error.__context__ if isinstance(error, ValidationError) else None
        raise RnncourseError(f"nbgrader cannot release {name}: {cause or error}") from None
    return Path(layout.format_path(layout.release_directory, ".", name))


def refuse_copies(source_directory: Path, name: str, ignore: list[str]) -> None:
    """Raise RnncourseError if `source_directory` has a copy of the built-in notebook's answers.

    nbgrader would release an export as it is, and count a copy's points a second time.
    """
    _refuse_answer_files(find_answer_copies(source_directory, name, ignore))


def _check_source_directory(source_directory: Path, name: str, layout: CourseDirectory) -> None:
    refuse_copies(source_directory, name, layout.ignore)
    _refuse_answer_files(BaseAssignment(name, source_directory, layout).list_solved_exports())


def _refuse_answer_files(paths: list[Path]) -> None:
    if paths:
        raise RnncourseError(
            f"{paths[0]} looks like a copy of the answers, and students would get it. "
            "Move it out of that directory, or rename it if it is something else."
        )


class _RaisingGenerateAssignment(GenerateAssignment):
    """nbgrader's converter, which by itself logs each exception's traceback and discards it."""

    def convert_notebooks(self) -> None:
        ((source, notebook_paths),) = self.assignments.items()
        self.notebooks = sorted(notebook_paths)
        self.run_pre_convert_hook()  # type: ignore[no-untyped-call]
        self.init_assignment(name := Path(source).name, ".")
        for notebook_path in self.notebooks:
            self.convert_single_notebook(notebook_path)
        self.set_permissions(name, ".")
        self.run_post_convert_hook()  # type: ignore[no-untyped-call]


class RefuseCopies(NbGraderPreprocessor):
    """A step of `nbgrader generate_assignment`. Every course's nbgrader_config.py names it."""

    def preprocess(
        self, nb: NotebookNode, resources: dict[str, Any]
    ) -> tuple[NotebookNode, dict[str, Any]]:
        """Refuse copies of the answers, and update the marking guide."""
        if not get_active_journal():  # `rnncourse`'s own commands do both themselves
            source, name = Path(resources["metadata"]["path"]), resources["nbgrader"]["assignment"]
            _check_source_directory(source, name, CourseDirectory(config=self.config))
            if is_built_in(name) and resources["nbgrader"]["notebook"] == name:
                with (course := Course(self.config, str(Path.cwd()))).open_gradebook():
                    update_marking_guide(course, name, nb)
        return nb, resources
