"""One of the instructor's own notebooks in `source/`, and its versions for grading and release."""

import copy
from collections.abc import Iterable
from contextlib import chdir
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import nbformat
from nbgrader import utils
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import SaveCells
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from rnncourse.errors import RnncourseError

# The preprocessors in this module validate the course, and change no notebook.
_COURSE_CHECK_MODULE = "rnncourse.releasing"


def get_grade_id(cell: nbformat.NotebookNode) -> str:
    """Return the nbgrader id of `cell`, or "" if it has none."""
    return cast(str, cell.metadata.get("nbgrader", {}).get("grade_id", ""))


def has_points(cell: nbformat.NotebookNode) -> bool:
    """Return whether `cell` is a test, a manually graded answer or a task."""
    return utils.is_grade(cell) or utils.is_task(cell)


def is_test(cell: nbformat.NotebookNode) -> bool:
    """Return whether `cell` is an autograded test."""
    return utils.is_grade(cell) and not utils.is_solution(cell)


def qualify_grade_id(notebook_name: str, cell_id: str) -> str:
    """Return the key of an instructor notebook's cell. Grade ids are unique only in a notebook."""
    return f"{notebook_name}/{cell_id}"


def read_notebook(path: Path) -> nbformat.NotebookNode:
    """Return the instructor's notebook at `path`. Raises RnncourseError if it is invalid."""
    try:
        return cast(nbformat.NotebookNode, nbformat.read(path, 4))
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise RnncourseError(f"Cannot read {path}: {error}") from None


def apply_preprocessors(
    steps: Iterable[Any], notebook: nbformat.NotebookNode, config: Config, resources: dict[str, Any]
) -> nbformat.NotebookNode:
    """Apply the enabled nbconvert preprocessors in `steps` (classes or callables) to `notebook`."""
    for step in steps:
        preprocessor = step(config=config) if isinstance(step, type) else step
        notebook, resources = preprocessor(notebook, resources)
    return notebook


class InstructorNotebook:
    """The instructor's notebook at `path`. `solved` is its content, with the solutions."""

    def __init__(self, path: Path, assignment_name: str, layout: CourseDirectory) -> None:
        self.path, self.name, self.file_name = path, path.stem, path.name
        self._assignment_name, self._layout = assignment_name, layout
        self.solved = read_notebook(path)

    @property
    def language(self) -> str:
        """The language of the notebook's kernel."""
        return str(self.solved.metadata.get("kernelspec", {}).get("language", "python"))

    @cached_property
    def with_tests(self) -> nbformat.NotebookNode:
        """The notebook as nbgrader stores it in the gradebook: no solutions, all tests."""
        return self._apply_steps(self._release_steps[0], self.solved)

    @cached_property
    def released(self) -> nbformat.NotebookNode:
        """The notebook as `nbgrader generate_assignment` releases it."""
        return self._apply_steps(self._release_steps[1], self.with_tests)

    @cached_property
    def cells_by_id(self) -> dict[str, nbformat.NotebookNode]:
        """The nbgrader cells of `with_tests`, in order."""
        return {
            get_grade_id(cell): cell
            for cell in self.with_tests.cells
            if has_points(cell) or utils.is_solution(cell) or utils.is_locked(cell)
        }

    @cached_property
    def answer_ids_by_test(self) -> dict[str, list[str]]:
        """For each test, the nearest run of code solution cells above it."""
        answer_ids_by_test, answer_ids, follows_test = {}, list[str](), False
        for cell_id, cell in self.cells_by_id.items():
            if is_test(cell):
                answer_ids_by_test[cell_id], follows_test = answer_ids, True
            elif utils.is_solution(cell) and cell.cell_type == "code":
                answer_ids, follows_test = [*([] if follows_test else answer_ids), cell_id], False
        return answer_ids_by_test

    @cached_property
    def has_hidden_tests(self) -> bool:
        """Whether any test differs from its released version."""
        released_sources = {cell.source for cell in self.released.cells}
        tests = filter(is_test, self.cells_by_id.values())
        return any(cell.source not in released_sources for cell in tests)

    @cached_property
    def _release_steps(self) -> tuple[list[Any], list[Any]]:
        """The course's release preprocessors before SaveCells, and those after it."""
        configured = GenerateAssignment(self._layout, config=copy.deepcopy(self._layout.config))
        before, after = list[Any](), list[Any]()
        steps = before
        for step in configured.preprocessors:
            step = import_item(step) if isinstance(step, str) else step
            if isinstance(step, type) and issubclass(step, SaveCells):
                steps = after
            elif step.__module__ != _COURSE_CHECK_MODULE:
                steps.append(step)
        return before, after

    def _apply_steps(
        self, steps: list[Any], notebook: nbformat.NotebookNode
    ) -> nbformat.NotebookNode:
        resources = {
            "metadata": {"path": str(self.path.parent)},
            "nbgrader": {"assignment": self._assignment_name, "notebook": self.name},
        }
        try:
            with chdir(self._layout.root):  # a header or footer is named relative to the course
                config = self._layout.config
                return apply_preprocessors(steps, copy.deepcopy(notebook), config, resources)
        except Exception as error:  # nbgrader's preprocessors raise many types
            cause = error.__context__ if isinstance(error, nbformat.ValidationError) else None
            raise RnncourseError(f"nbgrader cannot release {self.path}: {cause or error}") from None
