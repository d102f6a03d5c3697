"""`rnncourse points`: show and change the points of an assignment's tasks and questions."""

import copy

from nbgrader.api import Gradebook

from rnncourse.authoring.exercise_notebooks import serialize_notebook
from rnncourse.course.assignment import BaseAssignment, is_built_in
from rnncourse.course.course import Course
from rnncourse.course.instructor_notebook import get_grade_id, has_points, qualify_grade_id
from rnncourse.course_setup import assignment_sources
from rnncourse.errors import RnncourseError
from rnncourse.gradebook.cell_sync import sync_cells
from rnncourse.gradebook.repository import GradeRepository
from rnncourse.gradebook.stock_grades import record_stock_grades
from rnncourse.releasing import release_assignment
from rnncourse.storage.file_operations import write_atomically


def get_points(course: Course, name: str) -> dict[str, float]:
    """Return the points of every part of the assignment `name`, in all its notebooks."""
    instructor_points = {
        qualify_grade_id(source_notebook.name, get_grade_id(cell)): cell.metadata.nbgrader.get(
            "points", 0
        )
        for source_notebook in course.load_assignment(name).instructor_notebooks
        for cell in filter(has_points, source_notebook.solved.cells)
    }
    if not is_built_in(name):
        return instructor_points
    notebook = assignment_sources.read_source_notebook(course, name)
    return assignment_sources.get_notebook_points(notebook) | instructor_points


def change_points(
    course: Course, gradebook: Gradebook, name: str, changes: dict[str, float]
) -> list[str]:
    """Apply `changes` to `source/`, `release/` and the gradebook. Return the lines to print."""
    assignment, keys = course.load_assignment(name), list(get_points(course, name))
    changes = {_resolve_key(key, keys, name): changes[key] for key in changes}
    if assignment.instructor_notebooks:
        sync_cells(gradebook, assignment)  # or the release below would add a draft notebook
        record_stock_grades(course, assignment, GradeRepository(gradebook, name))
    _write_instructor_points(assignment, changes)
    course.clear_assignment_cache()
    if is_built_in(name):
        notebook = assignment_sources.read_source_notebook(course, name)
        assignment_sources.set_notebook_points(notebook, changes)
        return assignment_sources.save_and_release(course, name, notebook)
    sync_cells(gradebook, course.load_assignment(name))
    if course.get_directory("release", ".", name).exists():
        release_assignment(course, name)
    return []


def _resolve_key(typed_key: str, keys: list[str], assignment_name: str) -> str:
    """Return the one of `keys` that equals `typed_key`, with or without its notebook's name."""
    if typed_key in keys:
        return typed_key
    matches = [key for key in keys if key.partition("/")[2] == typed_key]
    if len(matches) == 1:
        return matches[0]
    raise RnncourseError(
        f"{assignment_name} has {'more than one' if matches else 'no'} {typed_key!r}. "
        f"Try {', '.join(matches or keys)}."
    )


def _write_instructor_points(assignment: BaseAssignment, changes: dict[str, float]) -> None:
    """Rewrite each instructor notebook in `source/` that has a cell with a key in `changes`."""
    for source_notebook in assignment.instructor_notebooks:
        notebook = copy.deepcopy(source_notebook.solved)
        for cell in filter(has_points, notebook.cells):
            if (key := qualify_grade_id(source_notebook.name, get_grade_id(cell))) in changes:
                cell.metadata.nbgrader.points = changes[key]
        if notebook != source_notebook.solved:
            write_atomically(source_notebook.path, serialize_notebook(notebook).encode())
